"""A long two-channel capture: the sensor's signal, and the mains voltage beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number, whole_number
from pdfast.simulate._arguments import check_choice, check_finite, generator
from pdfast.simulate._sites import SITES, noise_stream
from pdfast.simulate._waveforms import (
    DISCHARGE_SHAPES,
    DISCHARGES,
    INTERFERENCE,
    Floats,
    Integers,
    log_uniform,
    signs,
    waveforms,
)

TRIGGER = 0.01
"""Volts: 10 standard deviations of the white site's noise, and 40% of the weakest pulse."""

_PEAK_VOLTS = (0.025, 0.08)
_PULSE_SAMPLES = 200
_SLOT_SAMPLES = 600  # one pulse a slot, with at least 100 quiet samples at each end
_MARGIN = 100
_SYNC_BLOCK = 1 << 16

# (centre, standard deviation) in degrees. Corona sits on the negative crest; voids discharge
# while the voltage rises, and surfaces nearer the crests.
_PHASE_CLUSTERS = {
    "corona": ((270, 12),),
    "surface": ((65, 18), (245, 18)),
    "internal": ((35, 16), (215, 16)),
}


@dataclass(frozen=True, eq=False)
class Record:
    """A simulated capture, and the truth about its pulses in time order."""

    signal: NDArray[np.float32]
    """The sensor's voltage."""
    sync: NDArray[np.float32]
    """The mains voltage, as a noisy sine of 1 V peak."""
    fs: float
    """The sample rate in hertz."""
    peaks: Integers
    """The index of each pulse's largest magnitude in `signal`."""
    phases_deg: Floats
    """The mains phase at each peak; 0 is the rising zero crossing."""
    labels: NDArray[np.str_]
    """A kind of discharge, or "noise" for an interference pulse."""


def record(
    samples: int,
    *,
    fs: float = 200e6,
    discharges: int = 0,
    interference: int = 0,
    kinds: Sequence[str] = DISCHARGES,
    site: str = "white",
    mains: float = 50.0,
    sync_noise: float = 0.01,
    seed: int = 0,
) -> Record:
    """A site's background noise with isolated discharges and ringing interference pulses.

    The discharges are shared evenly among `kinds`, and fall at the phases typical of their
    kind, or as near to them as a short record allows. Interference falls at any phase. All
    pulses peak at 25 to 80 mV, last 200 samples, and start at least 400 samples apart.

    `fs` and `mains` are in hertz, and set only the length of a mains cycle: pulses and noise
    keep the shape in samples that they have at 200 MS/s. `sync_noise` is in volts RMS.
    """
    kinds = (kinds,) if isinstance(kinds, str) else tuple(kinds)
    _check_pulses(samples, discharges, interference, kinds)
    _check_mains(fs, mains, sync_noise)
    check_choice("site", site, SITES)
    rng = generator(seed, "record")

    first_phase, step = rng.uniform(0, 2 * np.pi), 2 * np.pi * mains / fs
    labels = np.array(
        [kinds[i % len(kinds)] for i in range(discharges)] + ["noise"] * interference, dtype=np.str_
    )
    slot_centres = (np.arange(samples // _SLOT_SAMPLES) + 0.5) * _SLOT_SAMPLES
    slots = _choose_slots(rng, labels, first_phase + step * slot_centres)
    order = np.argsort(slots)
    labels = labels[order]
    offsets = rng.integers(_MARGIN, _SLOT_SAMPLES - _PULSE_SAMPLES - _MARGIN, len(labels))
    starts = slots[order] * _SLOT_SAMPLES + offsets

    signal = noise_stream(rng, site, samples).astype(np.float32)
    spans = starts[:, None] + np.arange(_PULSE_SAMPLES)
    signal[spans] += _pulses(rng, labels, first_phase + step * starts)
    peaks = starts + np.abs(signal[spans]).argmax(axis=1)
    sync = _sync(rng, samples, first_phase, step, sync_noise)
    phases_deg = np.degrees(first_phase + step * peaks) % 360
    return Record(signal, sync, float(fs), peaks, phases_deg, labels)


def _check_pulses(samples: int, discharges: int, interference: int, kinds: Sequence[str]) -> None:
    whole_number(samples, "samples", 1)
    whole_number(discharges, "discharges", 0)
    whole_number(interference, "interference", 0)
    if not kinds:
        raise ValueError("kinds must name at least one kind of discharge")
    for kind in kinds:
        check_choice("each of kinds", kind, DISCHARGES)
    pulses = discharges + interference
    if pulses * _SLOT_SAMPLES > samples:
        raise ValueError(
            f"{pulses} pulses need {pulses * _SLOT_SAMPLES} samples to stay apart, not {samples}"
        )


def _check_mains(fs: float, mains: float, sync_noise: float) -> None:
    number(fs, "fs")
    number(mains, "mains")
    if mains >= fs / 2:
        raise ValueError(f"mains must be below half of fs ({fs / 2:g} Hz), not {mains!r}")
    check_finite("sync_noise", sync_noise)
    if sync_noise < 0:
        raise ValueError(f"sync_noise must not be negative, not {sync_noise!r}")


def _choose_slots(rng: np.random.Generator, labels: NDArray[np.str_], phases: Floats) -> Integers:
    """A slot of its own for each pulse, given the slots' phases in radians."""
    slots = np.empty(len(labels), dtype=np.int64)
    free = np.arange(len(phases))
    for label in (*DISCHARGES, "noise"):
        chosen = labels == label
        # The k largest of log density + Gumbel noise are k draws without replacement.
        keys = _log_density(label, phases[free]) + rng.gumbel(size=len(free))
        slots[chosen], free = np.split(free[np.argsort(-keys)], [chosen.sum()])
    return slots


def _log_density(label: str, phases: Floats) -> Floats:
    """A von Mises mixture, up to a constant; flat for interference."""
    if label not in _PHASE_CLUSTERS:
        return np.zeros(len(phases))
    centre, width = np.radians(_PHASE_CLUSTERS[label]).T[:, :, None]
    return np.logaddexp.reduce((np.cos(phases - centre) - 1) / width**2, axis=0)


def _pulses(rng: np.random.Generator, labels: NDArray[np.str_], phases: Floats) -> Floats:
    n = len(labels)
    pulses = np.empty((n, _PULSE_SAMPLES))
    for label, shape in {**DISCHARGE_SHAPES, "noise": INTERFERENCE}.items():
        chosen = labels == label
        pulses[chosen] = waveforms(rng, shape, np.zeros(chosen.sum(), np.int64), _PULSE_SAMPLES)
    # A discharge takes the sign of its half cycle.
    polarity = np.where(labels == "noise", signs(rng, n), np.copysign(1, np.sin(phases)))
    return pulses * (polarity * log_uniform(rng, *_PEAK_VOLTS, n))[:, None]


def _sync(
    rng: np.random.Generator, samples: int, first_phase: float, step: float, noise_volts: float
) -> NDArray[np.float32]:
    sync = rng.standard_normal(samples, dtype=np.float32)
    sync *= noise_volts
    for start in range(0, samples, _SYNC_BLOCK):
        stop = min(start + _SYNC_BLOCK, samples)
        sync[start:stop] += np.sin(first_phase + step * np.arange(start, stop))
    return sync
