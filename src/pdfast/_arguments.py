"""Checks on the arguments that kernels and models share."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._threads import usable_threads

MAX_PULSE_SAMPLES = 2**20
_KERNEL_TYPES = frozenset(map(np.dtype, "bBhHiIqQfd"))


def real_array(values: ArrayLike, name: str) -> NDArray[Any]:
    """`values` in a type that the kernels read, copied only if it is not in one already."""
    if type(values) is np.ndarray and values.dtype in _KERNEL_TYPES and values.dtype.char != "g":
        return (
            values  # On Windows a long double equals float64, and is another type to the kernels.
        )
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values, which have no meaning as samples")
    array = rectangular(values, name)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.dtype.kind == "b" or array.dtype.char == "e":
        return array.astype(np.float32)
    if array.dtype.char == "g":
        return array.astype(np.float64)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def real_pairs(pairs: ArrayLike) -> NDArray[Any]:
    array = real_array(pairs, "pairs")
    if array.ndim != 3 or array.shape[1] != 2:
        raise ValueError(f"pairs must have shape (n, 2, samples), not {array.shape}")
    return array


def rectangular(values: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        shapes = [rectangular(row, f"row {i} of {name}").shape for i, row in enumerate(values)]
        odd = next((i for i, shape in enumerate(shapes) if shape != shapes[0]), 0)
        raise ValueError(
            f"the rows of {name} have unequal lengths: "
            f"row {odd} has shape {shapes[odd]} and row 0 has {shapes[0]}"
        ) from None


def require_pulse_length(length: int, least: int) -> None:
    if not least <= length <= MAX_PULSE_SAMPLES:
        raise ValueError(
            f"a pulse's length must be from {least} to {MAX_PULSE_SAMPLES:,} samples, "
            f"not {length:,}"
        )


def require_finite_rows(values: NDArray[Any], results: NDArray[Any], name: str) -> None:
    """Name the first row of `values` that is not finite; its entry in `results` is NaN."""
    for row in np.flatnonzero(np.isnan(results)):
        if not np.isfinite(values[row]).all():
            raise ValueError(f"row {row} of {name} holds NaN or infinity")


def number(value: object, name: str, low: float = 0, high: float = math.inf) -> float:
    """A number strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        bounds = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise ValueError(f"{name} must be a finite number {bounds}, not {value!r}")
    return float(value)


def whole_number(value: object, name: str, low: int, high: float = math.inf) -> int:
    """An integer from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def same_rate(first: float | None, second: float | None) -> bool:
    """Whether two rates agree to 0.1%, as rounded times allow. An unknown rate matches any."""
    return first is None or second is None or math.isclose(first, second, rel_tol=1e-3)


def thread_count(threads: int | None) -> int:
    """None stands for all the cores that this process may use."""
    return usable_threads() if threads is None else whole_number(threads, "threads", 1, 4096)
