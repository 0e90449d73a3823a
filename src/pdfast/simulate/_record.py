"""A long two-channel capture: the sensor's signal, and the mains voltage beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number, whole_number
from pdfast._arrays import Floats
from pdfast.simulate._arguments import check_choice, check_finite, generator
from pdfast.simulate._emitters import DISCHARGERS, EMITTERS, INTERFERERS, Emitter
from pdfast.simulate._machines import MACHINES, TIMINGS
from pdfast.simulate._sites import SITES, noise_stream
from pdfast.simulate._waveforms import (
    DISCHARGE_SHAPES,
    DISCHARGES,
    INTERFERENCE,
    Integers,
    signs,
    waveforms,
)

TRIGGER = 0.01
"""Volts: 10 standard deviations of the white site's noise, and 40% of the weakest pulse."""

_PULSE_SAMPLES = 200
_SLOT_SAMPLES = 600  # one pulse a slot, with at least 100 quiet samples at each end
_MARGIN = 100
_SYNC_BLOCK = 1 << 16
_MACHINE_VOLTS, _RIDER_VOLTS = 0.05, 0.02

_RADIO_CYCLES = (0.011, 0.037, 0.093)  # of each added carrier, in one sample


@dataclass(frozen=True, eq=False)
class Simulation:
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
    rectifier: int = 0,
    switching: int = 0,
    carriers: float = 0.0,
    machines: Sequence[str] = (),
    riding: float = 0.0,
    hum: float = 0.0,
    kinds: Sequence[str] = DISCHARGES,
    site: str = "white",
    mains: float = 50.0,
    sync_noise: float = 0.01,
    seed: int = 0,
) -> Simulation:
    """A site's background noise with isolated discharges and ringing interference pulses.

    Pulses last 200 samples and start at least 400 samples apart. They fall at the phases typical
    of their kind, or as near to them as a short record allows.

    Args:
        samples: the record's length.
        fs, mains: the sample rate and the mains frequency, in hertz. They set only the length of
            a cycle: pulses and noise keep the shape in samples that they have at 200 MS/s.
        discharges: how many; they are shared evenly among `kinds`, and peak at 25 to 80 mV.
        interference: how many pulses of 25 to 80 mV, at any phase and of either sign.
        rectifier: how many pulses of 35 to 50 mV, in a comb of six narrow lines.
        switching: how many negative pulses of 25 to 35 mV, in two lobes.
        carriers: the peak volts of each of three radio carriers, which swell twice a cycle.
        machines: any of `MACHINES`. Each repeats one pulse of about 50 mV in its own time, which
            may fall on other pulses.
        riding: the share of the machines' pulses that carry an internal discharge of about 20 mV,
            5 to 30 samples after their start. Its label is "internal".
        hum: the peak volts of the mains in the signal itself.
        kinds: any of `DISCHARGES`, and "floating", whose sparks are of 100 to 120 mV.
        site: one of `SITES`, for the background.
        sync_noise: in volts RMS.
        seed: the same one gives the same samples.

    Returns:
        `.signal`, `.sync` and `.fs`; and each pulse's true `.peaks`, `.phases_deg` and `.labels`.
    """
    kinds = (kinds,) if isinstance(kinds, str) else tuple(kinds)
    others = {"interference": interference, "rectifier": rectifier, "switching": switching}
    _check_pulses(samples, {"discharges": discharges} | others, kinds)
    _check_mains(fs, mains, sync_noise)
    check_finite("carriers", carriers)
    check_finite("hum", hum)
    if not 0 <= riding <= 1:
        raise ValueError(f"riding must be a share from 0 to 1, not {riding!r}")
    check_choice("site", site, SITES)
    machines = (machines,) if isinstance(machines, str) else machines
    for machine in machines:
        check_choice("each of machines", machine, MACHINES)
    rng = generator(seed, "record")

    first_phase, step = rng.uniform(0, 2 * np.pi), 2 * np.pi * mains / fs
    names = [kinds[i % len(kinds)] for i in range(discharges)] + ["noise"] * interference
    labels = np.array(names + ["rectifier"] * rectifier + ["switching"] * switching, dtype=np.str_)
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
    if carriers:
        _add_radio(rng, signal, carriers, step)
    labels[np.isin(labels, list(INTERFERERS))] = "noise"
    for machine in machines:
        added, own = _add_machine(
            generator(seed, machine), signal, machine, first_phase, step, riding
        )
        order = np.argsort(peaks := np.append(peaks, added), kind="stable")
        peaks, labels = peaks[order], np.append(labels, own)[order]
    if hum:
        signal += hum * _sync(rng, samples, first_phase, step, 0)
    phases_deg = np.degrees(first_phase + step * peaks) % 360
    return Simulation(signal, sync, float(fs), peaks, phases_deg, labels)


def _check_pulses(samples: int, counts: dict[str, int], kinds: Sequence[str]) -> None:
    whole_number(samples, "samples", 1)
    pulses = sum(whole_number(count, name, 0) for name, count in counts.items())
    if not kinds:
        raise ValueError("kinds must name at least one kind of discharge")
    for kind in kinds:
        check_choice("each of kinds", kind, DISCHARGERS)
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
    for label in _drawn(labels):
        chosen = labels == label
        # The k largest of log density + Gumbel noise are k draws without replacement.
        keys = _log_density(EMITTERS[label], phases[free]) + rng.gumbel(size=len(free))
        slots[chosen], free = np.split(free[np.argsort(-keys)], [chosen.sum()])
    return slots


def _drawn(labels: NDArray[np.str_]) -> list[str]:
    """The usual emitters always use random numbers, so omitting one changes none of the others."""
    return [name for name in EMITTERS if name in (*DISCHARGES, "noise") or name in labels]


def _log_density(emitter: Emitter, phases: Floats) -> Floats:
    """A von Mises mixture, up to a constant; flat if there are no lobes."""
    if not emitter.lobes:
        return np.zeros(len(phases))
    centre, width = np.radians(emitter.lobes).T[:, :, None]
    return np.logaddexp.reduce((np.cos(phases - centre) - 1) / width**2, axis=0)


def _pulses(rng: np.random.Generator, labels: NDArray[np.str_], phases: Floats) -> Floats:
    n = len(labels)
    pulses, drawn = np.empty((n, _PULSE_SAMPLES)), _drawn(labels)
    for label in drawn:
        chosen, shape = labels == label, EMITTERS[label].shape
        pulses[chosen] = waveforms(rng, shape, np.zeros(chosen.sum(), np.int64), _PULSE_SAMPLES)
    polarity, size = signs(rng, n), rng.uniform(0, 1, n)
    for label in drawn:
        chosen, emitter = labels == label, EMITTERS[label]
        if emitter.polarity is not None:
            field = np.sin(phases[chosen] + np.radians(emitter.lead))
            polarity[chosen] = emitter.polarity or np.copysign(1, field)
        low, high = np.log(emitter.volts)
        size[chosen] = np.exp(low + (high - low) * size[chosen])
    return pulses * (polarity * size)[:, None]


def _add_machine(
    rng: np.random.Generator,
    signal: NDArray[np.float32],
    name: str,
    first_phase: float,
    step: float,
    riding: float,
) -> tuple[Integers, list[str]]:
    """Gives the peaks and the labels of its pulses, and of the discharges that ride on them."""
    [pulse] = waveforms(rng, INTERFERENCE, np.zeros(1, np.int64), _PULSE_SAMPLES)
    times, sizes = TIMINGS[name](rng, int(len(signal) * step / (2 * np.pi)) + 2)
    starts = np.rint((2 * np.pi * times - first_phase) / step).astype(np.int64)
    inside = (starts >= 0) & (starts <= len(signal) - _PULSE_SAMPLES)
    spans = starts[inside, None] + np.arange(_PULSE_SAMPLES)
    np.add.at(signal, spans, np.outer(_MACHINE_VOLTS * sizes[inside], pulse).astype(np.float32))
    carries = rng.random(len(spans)) < riding
    count = int(carries.sum())
    riders = waveforms(
        rng, DISCHARGE_SHAPES["internal"], rng.integers(5, 31, count), _PULSE_SAMPLES
    )
    volts = _RIDER_VOLTS * rng.lognormal(0, 0.35, count) * np.sign(sizes[inside][carries])
    np.add.at(signal, spans[carries], (volts[:, None] * riders).astype(np.float32))
    peaks = np.append(spans[:, np.argmax(pulse)], spans[carries, 0] + riders.argmax(axis=1))
    return peaks, ["noise"] * len(spans) + ["internal"] * count


def _add_radio(
    rng: np.random.Generator, signal: NDArray[np.float32], volts: float, step: float
) -> None:
    offsets = rng.uniform(0, 2 * np.pi, len(_RADIO_CYCLES) + 1)
    for start in range(0, len(signal), _SYNC_BLOCK):
        n = np.arange(start, min(start + _SYNC_BLOCK, len(signal)))
        waves = sum(
            np.sin(2 * np.pi * f * n + at) for f, at in zip(_RADIO_CYCLES, offsets, strict=False)
        )
        signal[n] += volts * (0.75 + 0.25 * np.sin(2 * step * n + offsets[-1])) * waves


def _sync(
    rng: np.random.Generator, samples: int, first_phase: float, step: float, noise_volts: float
) -> NDArray[np.float32]:
    sync = rng.standard_normal(samples, dtype=np.float32)
    sync *= noise_volts
    for start in range(0, samples, _SYNC_BLOCK):
        stop = min(start + _SYNC_BLOCK, samples)
        sync[start:stop] += np.sin(first_phase + step * np.arange(start, stop))
    return sync
