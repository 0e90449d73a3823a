"""Quantities in words."""

import math
from datetime import datetime, time

_PREFIXES = {-12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}
_TAKE_PREFIXES = ("V", "A", "s", "Hz", "S/s")


def quantity(value: float, unit: str) -> str:
    """To three figures, such as "4.52 mV" or "1,230 pC"; "unknown" for NaN."""
    if math.isnan(value):
        return "unknown"
    value = float(f"{value:.3g}")
    if unit in _TAKE_PREFIXES and 0 < abs(value) < math.inf:
        power = min(max(3 * math.floor(math.log10(abs(value)) / 3), -12), 9)
        value, unit = value / 10.0**power, _PREFIXES[power] + unit
    digits = f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return f"{digits} {unit}".strip()


def date_text(when: datetime | None) -> str:
    """The date and time. Midnight is left out, since it means that a file gave only the day."""
    if when is None:
        return ""
    return when.strftime("%Y-%m-%d" if when.time() == time() else "%Y-%m-%d %H:%M:%S %Z").strip()
