"""Units as instruments write them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Letter case is ignored: no scope measures megavolts, or samples at millihertz.
_SMALL = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "\u03bc": 1e-6, r"\xb5": 1e-6, "m": 1e-3, "": 1.0}
_SMALL |= {"pico": 1e-12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3}
_LARGE = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


def in_volts(unit: str) -> float | None:
    """The size of `unit` in volts, or None if it is not a voltage."""
    return _size(unit, "v|volts?", _SMALL | {"k": 1e3, "kilo": 1e3})


def in_seconds(unit: str) -> float | None:
    return _size(unit, "s|secs?|seconds?", _SMALL)


def in_hertz(unit: str) -> float | None:
    return _size(unit, "hz|hertz|sa?/s|sps|samples/s", _LARGE)


def _size(unit: str, base: str, prefixes: dict[str, float]) -> float | None:
    match = re.fullmatch(f"(.{{0,5}}?)(?:{base})", "".join(unit.casefold().split()))
    return prefixes.get(match[1]) if match else None


def converted(values: NDArray[Any], unit: str) -> tuple[NDArray[Any], str]:
    """Turn any voltage into volts, and leave other units as they are."""
    if (volts := in_volts(unit)) is not None:
        return (values if volts == 1 else values * np.float64(volts)), "V"
    return values, unit or ("counts" if values.dtype.kind in "iu" else "")


def scaled(codes: NDArray[Any], gain: float, offset: float, unit: str) -> tuple[NDArray[Any], str]:
    """Turn a digitiser's codes into `gain * code + offset`."""
    if gain == 0 or not np.isfinite([gain, offset]).all():
        raise ValueError(f"damaged: the vertical gain is {gain} and the offset {offset}")
    values = np.multiply(codes, gain, dtype=np.float64)
    values += offset
    return converted(values, unit)
