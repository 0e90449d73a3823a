"""Surrogate discharges, for training without real ones: a noise pulse plus a damped sine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_COUNT = 500


def surrogates(
    noise: NDArray[Any], decibels: float
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The pulses, and the row of `noise` under each, whose energy `decibels` is relative to."""
    rng = np.random.default_rng(0)
    length = noise.shape[1]

    def log_uniform(low: float, high: float) -> NDArray[np.float64]:
        return np.exp(rng.uniform(np.log(low), np.log(high), (_COUNT, 1)))

    frequency = log_uniform(2 / length, 0.45)  # cycles a sample
    decay = log_uniform(0.02 * length, 0.25 * length)
    t = np.maximum(np.arange(length) - rng.uniform(0.1, 0.5, (_COUNT, 1)) * length, 0)
    sines = np.exp(-t / decay) * np.sin(2 * np.pi * frequency * t)
    rows = rng.integers(len(noise), size=_COUNT)
    return unit_energy(noise[rows]) + 10 ** (decibels / 20) * unit_energy(sines), rows


def unit_energy(pulses: NDArray[Any]) -> NDArray[np.float64]:
    centred = pulses - pulses.mean(axis=1, keepdims=True, dtype=np.float64)
    centred /= abs(centred).max(axis=1, keepdims=True)  # so that the squares cannot overflow
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
