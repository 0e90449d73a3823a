"""Clean pulses: a double-exponential current through a few resonances, and its reflection."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast._arrays import Floats

Integers = NDArray[np.int64]

NOMINAL_FS = 200e6
_BLOCK = 4096  # pulses filtered together: their state stays in cache
_LIFETIME = 3e-6  # seconds after which every shape has fallen by over 200 dB


@dataclass(frozen=True)
class Shape:
    """A family of pulses. Each pulse varies the times and weights by about 20%."""

    rise_ns: float
    fall_ns: float
    resonances: tuple[tuple[float, float, float], ...]  # (MHz, decay in ns, weight)
    detuning: float  # standard deviation of a resonance's log frequency
    echo_ns: float = 0.0
    echo_gain: float = 0.0


DISCHARGE_SHAPES = {
    "corona": Shape(6, 40, ((6, 60, 1.0), (14, 70, 0.7), (31, 40, 0.3)), 0.06, 110, 0.2),
    "surface": Shape(3, 18, ((11, 40, 0.5), (24, 60, 1.0), (43, 45, 0.7)), 0.08, 150, -0.3),
    "internal": Shape(1, 6, ((18, 25, 0.4), (39, 40, 0.8), (62, 45, 1.0)), 0.05, 80, 0.3),
}
DISCHARGES = tuple(DISCHARGE_SHAPES)

# A switching edge rings for longer than a discharge, in the same band.
INTERFERENCE = Shape(8, 30, ((9, 100, 0.6), (19, 110, 1.0), (50, 60, 0.25)), 0.06)

# Only a record has these: a floating part's spark, a rectifier, and a switching supply.
SPARK = Shape(1, 5, ((28, 30, 0.5), (52, 35, 0.7), (78, 40, 1.0)), 0.03)
COMMUTATION = Shape(10, 50, ((3, 120, 1.0), (7, 90, 0.3)), 0.03)
SUPPLY = Shape(4, 20, ((33, 70, 1.0),), 0.02)


def waveforms(
    rng: np.random.Generator,
    shape: Shape,
    onsets: Integers,
    length: int,
    fs: float = NOMINAL_FS,
) -> Floats:
    """One pulse a row, starting at the sample in `onsets`, with its largest value at +1."""
    pulses = np.empty((len(onsets), length))
    for start in range(0, len(onsets), _BLOCK):
        block = slice(start, start + _BLOCK)
        pulses[block] = _draw_block(rng, shape, onsets[block], length, fs)
    return pulses


def log_uniform(rng: np.random.Generator, low: float, high: float, n: int) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), n))


def signs(rng: np.random.Generator, n: int) -> Floats:
    return rng.choice([-1.0, 1.0], n)


def energy(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _draw_block(
    rng: np.random.Generator, shape: Shape, onsets: Integers, length: int, fs: float
) -> Floats:
    n = len(onsets)
    rows = np.arange(n)
    alive = min(length, round(_LIFETIME * fs))
    padded = np.zeros((n, 2 * length))
    padded[:, length : length + alive] = _ring(rng, shape, n, alive, fs).T
    shifted = sliding_window_view(padded, length, axis=1)  # [i, length - d]: row i, delayed by d

    pulses = shifted[rows, length - onsets]
    if shape.echo_gain:
        lags = np.rint(shape.echo_ns * 1e-9 * fs * rng.lognormal(0, 0.1, n)).astype(np.int64)
        gains = shape.echo_gain * rng.lognormal(0, 0.2, (n, 1))
        pulses += gains * shifted[rows, np.maximum(length - onsets - lags, 0)]
    pulses /= pulses[rows, np.abs(pulses).argmax(axis=1), None]
    return pulses


def _ring(rng: np.random.Generator, shape: Shape, n: int, length: int, fs: float) -> Floats:
    """The resonances' summed response to the current, as (length, n)."""
    megahertz, decay_ns, weight = np.array(shape.resonances).T[:, :, None]
    size = (len(shape.resonances), n)
    step_ns = 1e9 / fs
    cycles = np.minimum(megahertz * 1e6 / fs * rng.lognormal(0, shape.detuning, size), 0.45)
    radius = np.exp(-step_ns / (decay_ns * rng.lognormal(0, 0.2, size)))
    gain = weight * rng.lognormal(0, 0.2, size) * (1 - radius**2)
    feedback, damping = 2 * radius * np.cos(2 * np.pi * cycles), radius**2

    speed = rng.lognormal(0, 0.2, n)
    time_ns = np.array([[shape.fall_ns], [shape.rise_ns]])
    fade = np.exp(-step_ns * speed / time_ns)
    exponentials = fade ** rng.uniform(0.1, 1, n)  # the onset falls between two samples

    response = np.empty((length, n))
    i1 = i2 = np.zeros(n)
    y1 = y2 = np.zeros(size)
    for t in range(length):
        i0 = exponentials[0] - exponentials[1]  # i(t) = exp(-t / fall) - exp(-t / rise)
        y0 = gain * (i0 - i2) + feedback * y1 - damping * y2  # two-pole band-pass
        y0.sum(axis=0, out=response[t])
        i1, i2, y1, y2 = i0, i1, y0, y1
        exponentials *= fade
    return response
