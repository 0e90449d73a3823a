"""Recordings from the two loops of a magnetic antenna."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pdfast._arguments import number, whole_number
from pdfast._arrays import Floats
from pdfast.data.cutting import MIN_PULSE_SAMPLES
from pdfast.simulate._arguments import generator
from pdfast.simulate._waveforms import (
    NOMINAL_FS,
    Integers,
    Shape,
    energy,
    log_uniform,
    signs,
    waveforms,
)

# Three antenna positions, nearest first: distance slows the edge and weakens the pulse.
_POSITIONS = (
    (Shape(1, 8, ((8, 200, 0.7), (23, 160, 1.0), (52, 110, 0.9)), 0.1, 45, 0.4), 1.0),
    (Shape(2, 12, ((7, 220, 0.8), (19, 170, 1.0), (44, 100, 0.6)), 0.1, 90, -0.35), 0.7),
    (Shape(4, 18, ((6, 240, 1.0), (16, 180, 0.9), (37, 90, 0.4)), 0.1, 140, 0.3), 0.5),
)
_PEAK_VOLTS = (0.02, 0.06)  # at the nearest position
_BACKGROUND_VOLTS = 5e-4
_MAX_DELAY = 0.4e-9  # seconds: 9 degrees at 60 MHz
_NOISE_KINDS = ("common", "shifted", "independent", "one loop")
_BLOCK = 512  # pairs made together, which bounds the working memory


def pairs(
    n: int,
    *,
    discharge: bool,
    length: int = 2564,
    fs: float = 1.25e9,
    seed: int = 0,
    dtype: DTypeLike = np.float32,
) -> NDArray[np.floating[Any]]:
    """Two-loop recordings of one pulse each: `(n, 2, length)`, in volts at `fs` hertz.

    A discharge reaches the loops with opposite signs, gains up to 40% apart and a delay of up
    to 0.4 ns. Noise is an even mix of a common-mode pulse, one shifted by 30 to 120 degrees,
    unrelated ringing in each loop, and a pulse that is mostly in one loop. Both classes draw
    their waveforms and energies alike, from three antenna positions, and each loop has 0.5 mV
    RMS of white noise of its own.

    The pulses ring at 6 to 52 MHz. Below 200 MS/s they slow down with `fs`, so as not to alias.
    """
    whole_number(n, "n", 0)
    whole_number(length, "length", MIN_PULSE_SAMPLES)
    number(fs, "fs")
    if discharge not in (True, False):
        raise ValueError(f"discharge must be True or False, not {discharge!r}")
    if np.dtype(dtype).kind != "f":
        raise ValueError(f"dtype must be a floating type, to hold volts, not {np.dtype(dtype)}")
    rng = generator(seed, "mirrored pairs" if discharge else "noise pairs")

    recordings = np.empty((n, 2, length), dtype=dtype)
    for start in range(0, n, _BLOCK):
        block = recordings[start : start + _BLOCK]
        kinds = rng.choice(["mirror"] if discharge else _NOISE_KINDS, len(block))
        block[:] = _clean_pairs(rng, kinds, length, max(fs, NOMINAL_FS))
        block += rng.normal(0, _BACKGROUND_VOLTS, block.shape)
    return recordings


def _clean_pairs(
    rng: np.random.Generator, kinds: NDArray[np.str_], length: int, fs: float
) -> Floats:
    n = len(kinds)
    positions = rng.integers(len(_POSITIONS), size=n)
    onsets = rng.integers(int(0.1 * length), int(0.25 * length), n)
    first = _arrivals(rng, positions, onsets, length, fs)

    second = first.copy()
    unrelated = kinds == "independent"
    own_onsets = rng.permutation(onsets)[unrelated]
    second[unrelated] = _arrivals(rng, positions[unrelated], own_onsets, length, fs)
    phase = np.select(
        [kinds == "mirror", kinds == "shifted"],
        [np.pi, signs(rng, n) * np.radians(rng.uniform(30, 120, n))],
    )
    second = _shift(second, phase, rng.uniform(-_MAX_DELAY, _MAX_DELAY, n) * fs)
    gain = np.where(kinds == "one loop", rng.uniform(0.1, 0.4, n), log_uniform(rng, 1 / 1.4, 1, n))
    second *= gain[:, None]

    # Every kind holds the energy of two equal loops, so that its size says nothing of its class.
    balance = np.sqrt(2 * energy(first) / (energy(first) + energy(second)))
    volts = balance * signs(rng, n) * log_uniform(rng, *_PEAK_VOLTS, n)
    loops = np.stack([first, second], axis=1) * volts[:, None, None]
    swapped = rng.random(n) < 0.5
    loops[swapped] = loops[swapped, ::-1]
    return loops


def _arrivals(
    rng: np.random.Generator, positions: Integers, onsets: Integers, length: int, fs: float
) -> Floats:
    pulses = np.empty((len(positions), length))
    for position, (shape, gain) in enumerate(_POSITIONS):
        chosen = positions == position
        pulses[chosen] = gain * waveforms(rng, shape, onsets[chosen], length, fs)
    return pulses


def _shift(rows: Floats, phase: Floats, delay: Floats) -> Floats:
    """Multiply each row's spectrum by exp(i (phase - w delay)), with the delay in samples."""
    length = rows.shape[1]
    padded = 1 << (length + length // 2).bit_length()  # the tail must not wrap round to the start
    angle = phase[:, None] - 2 * np.pi * np.outer(delay, np.fft.rfftfreq(padded))
    return np.fft.irfft(np.fft.rfft(rows, padded) * np.exp(1j * angle), padded)[:, :length]
