"""Ranges of phase, time, height and shape, and the pulses that lie in them."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._units import quantity
from pdfast.acquire.shapes import lengths_and_bandwidths
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses

Ranges = Mapping[str, tuple[float, float]]

# Each key's name in a sentence, and its unit. None stands for a unit of the capture's own.
QUANTITIES = {
    "phase_deg": ("a phase", "°"),
    "time_s": ("a time", "s"),
    "height": ("a height", None),
    "size": ("a size", None),
    "bandwidth_hz": ("a bandwidth", "Hz"),
    "length_s": ("a length", "s"),
    "bandwidth_per_sample": ("a bandwidth", "cycles a sample"),
    "length_samples": ("a length", "samples"),
    "row": ("a row", ""),
}
_LACKS = {
    "phase_deg": "have no phase: give a sync, or the mains frequency",
    "time_s": "have no times",
}


class Quantities:
    """The quantities by which a range selects pulses. `sizes` are charges, or else heights.

    A stream has dropped some waveforms, and so has each pulse's length among its `figures`.
    """

    def __init__(
        self, pulses: Pulses, sizes: Floats, unit: str, figures: Columns | None = None
    ) -> None:
        self._pulses, self._sizes, self._figures = pulses, sizes, figures or {}
        self._units = {"height": pulses.unit, "size": unit}

    def __getitem__(self, key: str) -> Floats:
        pulses = self._pulses
        if key in ("size", "row"):
            return abs(self._sizes) if key == "size" else np.arange(len(pulses), dtype=float)
        if key in ("phase_deg", "time_s", "height"):
            values = getattr(pulses, key)
            if len(values) and np.isnan(values).all():
                raise ValueError(f"the review gives {key}, and the pulses {_LACKS[key]}")
            return values % 360 if key == "phase_deg" else values
        if pulses.waveforms is None and "length" not in self._figures:
            raise ValueError(f"the review gives {key}, and the pulses have no waveforms")
        fs = pulses.fs if key in ("bandwidth_hz", "length_s") else 1
        if fs is None:
            raise ValueError(f"the review gives {key}, and the sample rate is unknown (--fs)")
        return self._shapes[0] / fs if key.startswith("length") else self._shapes[1] * fs

    @cached_property
    def _shapes(self) -> tuple[Floats, Floats]:
        if "length" in self._figures:
            return self._figures["length"], self._figures["bandwidth"]
        return lengths_and_bandwidths(np.asarray(self._pulses))

    def within(self, ranges: Ranges) -> NDArray[np.bool_]:
        """Which pulses lie in every one of the ranges."""
        inside = np.ones(len(self._pulses), bool)
        for key, ends in ranges.items():
            inside &= is_within(self[key], key, ends)
        return inside

    def words(self, ranges: Ranges) -> str:
        """Describe the ranges, as in "a phase of 80° to 100°, and a height from 5 mV up"."""
        return ", and ".join(self._words(key, *ends) for key, ends in ranges.items())

    def _words(self, key: str, low: float, high: float) -> str:
        name, unit = QUANTITIES[key]
        unit = self._units[key] if unit is None else unit
        first, last = (_exactly(end, unit) for end in (low, high))
        if math.isinf(low) != math.isinf(high):
            return f"{name} of up to {last}" if math.isinf(low) else f"{name} from {first} up"
        return f"{name} of {first} to {last}"


def is_within(values: Floats, key: str, ends: tuple[float, float]) -> NDArray[np.bool_]:
    """Which values lie in the range, ends included. A range of phases may wrap past 360."""
    low, high = ends
    if key != "phase_deg":
        return (low <= values) & (values <= high)
    if high - low >= 360:
        return np.isfinite(values)
    low, high = low % 360, high % 360
    above, below = low <= values, values <= high
    return above & below if low <= high else above | below


def _exactly(value: float, unit: str) -> str:
    """Format the value exactly, with an SI prefix only if three figures are enough."""
    text = quantity(value, unit) if float(f"{value:.3g}") == value else f"{value:.10g} {unit}"
    return text.replace(" °", "°").strip()
