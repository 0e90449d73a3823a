"""Periodic interference: the times and sizes of each machine's pulses."""

from collections.abc import Callable

import numpy as np

from pdfast._arrays import Floats

# From a generator and a number of mains cycles, to the pulses' times in cycles and signed sizes.
Machine = Callable[[np.random.Generator, int], tuple[Floats, Floats]]


def _beats(rng: np.random.Generator, cycles: int, low: float, high: float) -> Floats:
    """Evenly spaced times. Their number a cycle is random, so they are not locked to the mains."""
    rate = rng.uniform(low, high)
    return (np.arange(int(cycles * rate)) + rng.random()) / rate


def _clock(rng: np.random.Generator, cycles: int) -> tuple[Floats, Floats]:
    times = _beats(rng, cycles, 35, 70)
    return times, np.ones(len(times))


def _dimmer(rng: np.random.Generator, cycles: int) -> tuple[Floats, Floats]:
    """It fires once in each half-cycle, at an angle that jitters and is slowly turned."""
    halves = np.arange(2 * cycles)
    degrees = rng.uniform(50, 110) + np.linspace(0, rng.uniform(-20, 20), len(halves))
    times = halves / 2 + rng.normal(degrees, rng.uniform(0, 4)) / 360
    return times, np.sin(2 * np.pi * times)


def _corrector(rng: np.random.Generator, cycles: int) -> tuple[Floats, Floats]:
    """A power factor corrector switches evenly, and its pulses follow the voltage's wave."""
    times = _beats(rng, cycles, 60, 120)
    return times, np.sin(2 * np.pi * times)


def _pwm(rng: np.random.Generator, cycles: int) -> tuple[Floats, Floats]:
    """A drive's rising and falling edges. Their spacing and their sizes follow its output."""
    middles = _beats(rng, cycles, 20, 40)
    output = np.sin(2 * np.pi * middles + rng.uniform(0, 1))
    half_width = (middles[1] - middles[0]) * (1 + 0.6 * output) / 4
    times = np.concatenate([middles - half_width, middles + half_width])
    return times, np.concatenate([1 + output / 4, output / 4 - 1])


TIMINGS: dict[str, Machine] = {
    "clock": _clock,
    "dimmer": _dimmer,
    "corrector": _corrector,
    "pwm": _pwm,
}
MACHINES = tuple(TIMINGS)
