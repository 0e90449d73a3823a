"""Discharges whose chance lies in their timing: corona, and voids under DC and impulses."""

import numpy as np

from pdfast._arguments import number
from pdfast._arrays import Floats
from pdfast.simulate._arguments import generator
from pdfast.simulate._record import Simulation
from pdfast.simulate._waveforms import DISCHARGE_SHAPES, waveforms

_PULSE_SAMPLES, _NOISE_VOLTS, _PULSE_VOLTS = 200, 1e-3, 0.04
_BURST_DEGREES, _STEP_DEGREES, _JITTER_DEGREES = (240, 300), 4, 4
_WAIT_S, _LEVEL_VOLTS, _RIPPLE = 4e-3, 3, 0.01


def steady_corona(
    seconds: float = 0.4, *, fs: float = 4e6, mains: float = 50, seed: int = 0
) -> Simulation:
    """Trichel pulses of nearly -40 mV, in a burst about each negative crest, on 1 mV of noise.

    The record lasts `seconds`, and `fs` and `mains` are in hertz. The count in a burst varies.
    """
    rng, cycles = (
        generator(seed, "steady corona"),
        int(number(seconds, "seconds") * number(mains, "mains")) + 1,
    )
    first, last = rng.normal(np.c_[list(_BURST_DEGREES)], _JITTER_DEGREES, (2, cycles))[..., None]
    degrees = first + np.cumsum(rng.gamma(6, _STEP_DEGREES / 6, (cycles, 30)), axis=1)
    times = (np.c_[:cycles] + degrees / 360)[degrees < last] / mains
    volts = -_PULSE_VOLTS * rng.lognormal(0, 0.04, len(times))
    return _simulation(rng, "corona", times, volts, seconds, fs, mains)


def direct_voltage(
    seconds: float = 1, *, fs: float = 4e6, mains: float = 50, seed: int = 0
) -> Simulation:
    """A void under direct voltage, on 1 mV of noise. A longer wait gives a larger discharge.

    The record lasts `seconds`, and `fs` is in hertz. `.sync` is 3 V, with 1% of ripple at `mains`.
    """
    rng = generator(seed, "direct voltage")
    waits = 1 + rng.exponential(1, int(number(seconds, "seconds") / _WAIT_S))
    volts = _PULSE_VOLTS / 2 * waits * rng.lognormal(0, 0.1, len(waits))
    made = _simulation(rng, "internal", _WAIT_S * np.cumsum(waits), volts, seconds, fs, mains)
    made.sync[:] = _LEVEL_VOLTS * (1 + _RIPPLE * made.sync)
    return made


def impulses(
    seconds: float = 0.3,
    *,
    fs: float = 20e6,
    hertz: float = 1000,
    volts: tuple[float, float] = (1, 2),
    inception_v: float = 1.5,
    seed: int = 0,
) -> Simulation:
    """A square wave of `hertz` whose peak rises evenly through `volts`, with 1 mV of noise.

    Each edge rings at 40 mV for each volt. Half of the edges at `inception_v` carry a discharge of
    about 20 mV, none from an eighth under it, and all from an eighth over it.
    """
    rng, half = generator(seed, "impulses"), 0.5 / number(hertz, "hertz")
    edges = np.arange(0.5, number(seconds, "seconds") / half - 1) * half
    peaks, signs = np.interp(edges, [0, seconds], volts), (-1.0) ** np.arange(len(edges))
    fires = rng.random(len(edges)) < 4 * (peaks / number(inception_v, "inception_v") - 1) + 0.5
    sizes = _PULSE_VOLTS / 2 * signs * rng.lognormal(0, 0.35, len(edges))
    times = edges + rng.uniform(2, 40, len(edges)) / fs
    made = _simulation(rng, "internal", times[fires], sizes[fires], seconds, fs, hertz)
    steps = np.arange(_PULSE_SAMPLES)
    ring = np.sin(2 * np.pi * steps / 25) * np.exp(-steps / 30)
    spans = (edges * fs).astype(np.int64)[:, None] + steps
    np.add.at(made.signal, spans, np.outer(_PULSE_VOLTS * peaks * signs, ring).astype(np.float32))
    time = np.arange(len(made.sync)) / fs
    made.sync[:] = np.interp(time, [0, seconds], volts) * (
        2 * (np.searchsorted(edges, time) % 2) - 1
    )
    made.phases_deg[:] = np.nan
    return made


def _simulation(
    rng: np.random.Generator,
    kind: str,
    times: Floats,
    volts: Floats,
    seconds: float,
    fs: float,
    mains: float,
) -> Simulation:
    samples, step = round(seconds * number(fs, "fs")), number(mains, "mains") / fs
    starts = (times * fs).astype(np.int64)
    inside = starts <= samples - _PULSE_SAMPLES
    pulses = waveforms(rng, DISCHARGE_SHAPES[kind], 0 * starts[inside], _PULSE_SAMPLES)
    signal = _NOISE_VOLTS * rng.standard_normal(samples, np.float32)
    spans = starts[inside, None] + np.arange(_PULSE_SAMPLES)
    np.add.at(signal, spans, (volts[inside, None] * pulses).astype(np.float32))
    peaks, sync = (
        starts[inside] + pulses.argmax(axis=1),
        np.sin(2 * np.pi * step * np.arange(samples)),
    )
    truth = peaks, peaks * step % 1 * 360, np.full(len(peaks), kind)
    return Simulation(signal, sync.astype(np.float32), float(fs), *truth)
