"""Checks of the simulator's arguments, and the generator that a seed stands for."""

import math
from collections.abc import Collection
from numbers import Real

import numpy as np

from pdfast._arguments import whole_number


def check_finite(name: str, value: object) -> None:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def generator(seed: int, purpose: str) -> np.random.Generator:
    """One stream for each purpose, so that training and test data never share a draw."""
    whole_number(seed, "seed", 0)
    return np.random.default_rng([seed, *purpose.encode()])
