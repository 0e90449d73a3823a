"""Units as instruments write them."""

import math
import re
from typing import Any

from numpy.typing import NDArray

# Letter case is ignored: no scope measures megavolts, or samples at millihertz.
_SMALL = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "\u03bc": 1e-6, "m": 1e-3, "": 1.0}
_SMALL |= {"pico": 1e-12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3}
_LARGE = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


def in_volts(unit: str) -> float | None:
    """The size of `unit` in volts, or None if it is not a voltage."""
    return _size(unit, "v|volts?", _SMALL | {"k": 1e3, "kilo": 1e3})


def in_seconds(unit: str) -> float | None:
    return _size(unit, "s|secs?|seconds?", _SMALL)


def in_hertz(unit: str) -> float | None:
    return _size(unit, "hz|hertz|sa?/s|sps|samples/s", _LARGE)


def in_picocoulombs(unit: str) -> float | None:
    size = _size(unit, "c|coulombs?", _SMALL | {"f": 1e-15})
    return size and float(f"{size * 1e12:g}")


def in_degrees(unit: str) -> float | None:
    # Unicode's normal form turns the ordinal mark, often typed for a degree sign, into an "o".
    if re.fullmatch("\u00b0|o|degs?|degrees?", unit.casefold()):
        return 1.0
    return 180 / math.pi if re.fullmatch("rads?|radians?", unit.casefold()) else None


def unknown_unit(quantity: str, unit: str) -> ValueError:
    advice = ": save the file as UTF-8" if "\ufffd" in unit else ""
    return ValueError(f"{quantity} has an unknown unit, {unit!r}{advice}")


def _size(unit: str, base: str, prefixes: dict[str, float]) -> float | None:
    match = re.fullmatch(f"(.{{0,5}}?)(?:{base})", "".join(unit.casefold().split()))
    return prefixes.get(match[1]) if match else None


def converted(values: NDArray[Any], unit: str) -> tuple[NDArray[Any], str]:
    """Turn any voltage into volts, and leave other units as they are."""
    if (volts := in_volts(unit)) is not None:
        return (values if volts == 1 else values * volts), "V"
    if "\ufffd" in unit:  # The lost letter may be a micro sign.
        unit = ""
    return values, unit or ("counts" if values.dtype.kind in "iu" else "")
