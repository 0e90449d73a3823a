"""Checks of the simulator's arguments, and the generator that a seed stands for."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

MIN_LENGTH = 8


def check_count(name: str, value: object, minimum: int = 0) -> None:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}")


def check_finite(name: str, value: object) -> None:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")


def check_positive(name: str, value: float) -> None:
    check_finite(name, value)
    if value <= 0:
        raise ValueError(f"{name} must be above zero, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def generator(seed: int, purpose: str) -> np.random.Generator:
    """One stream for each purpose, so that training and test data never share a draw."""
    check_count("seed", seed)
    return np.random.default_rng([seed, *purpose.encode()])
