"""A calibration, and the signals that it holds for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from pdfast._arguments import same_rate
from pdfast._units import date_text, quantity
from pdfast.acquire.meter import Band, band_text
from pdfast.data.recording import folded_name, is_named


@dataclass(frozen=True)
class Calibration:
    """What a calibrator's pulses read on one channel. `charge_scale` makes one.

    Attributes:
        channel, fs, unit: the channel's name, the sample rate and the samples' unit.
        is_counts: whether the samples were a converter's counts, or integers with no unit.
        band: the corners of the band-pass, in hertz.
        charge_pc: of each of the calibrator's pulses.
        background_pc: a typical peak between those pulses.
        file, date: of the recording; "" and None where they are unknown.
        pc_per_height: the calibrator's picocoulombs for each unit of its pulses' height.
        pc_per_area: picocoulombs for each unit of a reading in the band.
        level_pc: the background's median level, which does not depend on the record's length.
        tilt: the calibrator's spectrum high in the band, over that low in it.
        trace, trace_halvings: if it has echoes, its mean pulse with them, at a rate that is halved
            so many times. The crest is 1, and lies an eighth of the way along.
    """

    channel: str
    fs: float
    unit: str
    is_counts: bool = field(repr=False)
    band: Band
    charge_pc: float
    background_pc: float
    file: str
    date: datetime | None
    pc_per_height: float = field(repr=False)
    pc_per_area: float = field(repr=False)
    level_pc: float = field(repr=False)
    tilt: float = field(repr=False)
    trace: tuple[float, ...] = field(default=(), repr=False)
    trace_halvings: int = field(default=0, repr=False)

    def description(self) -> dict[str, str]:
        """Its settings in words, by their titles. What is unknown is left out."""
        facts = {
            "Channel": self.channel * is_named(self.channel),
            "Calibrator": quantity(self.charge_pc, "pC"),
            "Band": band_text(self.band),
            "Background": quantity(self.background_pc, "pC"),
            "Sample rate": quantity(self.fs, "S/s"),
            "Unit": self.unit,
            "File": self.file,
            "Recorded": date_text(self.date),
        }
        return {title: text for title, text in facts.items() if text}

    def require_fit(self, fs: float | None, unit: str, dtype: np.dtype[Any] | None) -> None:
        """Another rate or unit means other settings, which the calibrator did not pass through."""
        if not same_rate(self.fs, fs):
            raise ValueError(
                f"the sample rate is {fs:g} Hz, but the calibrator's is {self.fs:g} Hz: "
                "record both with the same settings"
            )
        if self.unit and unit and self.unit != unit:
            raise ValueError(f"the samples are in {unit}, but the calibrator's in {self.unit}")
        if dtype is not None and are_counts(unit, dtype) != self.is_counts:
            whose, other = ("calibrator", "capture")[:: 1 if self.is_counts else -1]
            raise ValueError(
                f"the {whose}'s samples are a converter's counts, and the {other}'s are not: "
                "give both in one unit, and as one type"
            )


# A plain number scales heights.
Scale: TypeAlias = Calibration | float | None
Scales: TypeAlias = tuple[Calibration, ...] | float | None


def are_counts(unit: str, dtype: np.dtype[Any]) -> bool:
    return unit == "counts" if unit else dtype.kind in "iu"


def band_of(scale: Scale) -> Band | None:
    return scale.band if isinstance(scale, Calibration) else None


def per_height(scale: Scale) -> float:
    """What turns a height into a size."""
    return scale.pc_per_height if isinstance(scale, Calibration) else scale or 1


def scales_for(scales: Scales, names: Sequence[str]) -> list[Scale]:
    """One for each of the signals with these names. Refuses a signal that has none."""
    if not isinstance(scales, tuple):
        return [scales] * len(names)
    if len(scales) == len(names) == 1 and not (is_named(scales[0].channel) and is_named(names[0])):
        return [scales[0]]
    by_name = {folded_name(scale.channel): scale for scale in scales}
    if len(by_name) < len(scales):
        raise ValueError(
            "two calibrations are of one channel: make each from a recording that names its own"
        )
    if missing := [name for name in names if folded_name(name) not in by_name]:
        have = ", ".join(scale.channel or "one with no name" for scale in scales)
        raise ValueError(
            f"channel {missing[0] or 0} has no calibration. A calibration holds for one channel, "
            f"here for {have}: give one for each, or choose with channel= (--channel)"
        )
    return [by_name[folded_name(name)] for name in names]
