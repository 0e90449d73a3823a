"""Many captures side by side: each one's discharges, date and voltage. Nothing is pooled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from pdfast.decide.source import Source
from pdfast.decide.verdict import Outcome
from pdfast.io.units import in_volts
from pdfast.measure.inception import SAME_VOLTAGE
from pdfast.pipeline.files import FileResult
from pdfast.pipeline.result import Diagnosis


@dataclass(frozen=True, eq=False)
class Reading:
    """The discharges of one channel of one file."""

    index: int  # of the file
    diagnosis: Diagnosis

    @property
    def unit(self) -> str:
        return self.diagnosis.unit

    @property
    def sources(self) -> list[Source]:
        """Its discharges or, failing those, the unclear sources behind a verdict of PD."""
        sources = self.diagnosis.sources if self.diagnosis.verdict.pd_present else ()
        discharges = [source for source in sources if source.nature == "pd"]
        return discharges or [source for source in sources if source.nature == "unclear"]

    def value(self, figure: str) -> float:
        """The sum of the sources' rates, or the greatest of their sizes. NaN if there is none."""
        if self.diagnosis.verdict.outcome == "clear":
            return 0
        values = [
            getattr(source.magnitudes, figure)
            for source in self.sources
            if figure == "rate_hz" or source.magnitudes.unit == self.unit
        ]
        if not (known := [value for value in values if not math.isnan(value)]):
            return math.nan
        return sum(known) if figure == "rate_hz" else max(known)

    def is_lower_bound(self, figure: str) -> bool:
        return any(figure in source.magnitudes.lower_bounds for source in self.sources)


class Voltages(NamedTuple):
    rms: list[float]  # of each file's sync, or NaN
    unit: str

    @property
    def differ(self) -> bool:
        known = [rms for rms in self.rms if not math.isnan(rms)]
        return max(known) > SAME_VOLTAGE * min(known)


def outcome_of(result: FileResult) -> Outcome:
    """A file that failed has no verdict."""
    return result.diagnosis.verdict.outcome if result.diagnosis else "unknown"


def readings_of(results: Sequence[FileResult]) -> list[Reading]:
    return [
        Reading(index, channel)
        for index, result in enumerate(results)
        if result.diagnosis
        for channel in result.diagnosis.channels
    ]


def dates_of(results: Sequence[FileResult]) -> list[datetime | None] | None:
    """Each file's date, if every file that was read has one and they are not all the same."""
    dates = [r.diagnosis.pulses.acquisition.date if r.diagnosis else None for r in results]
    if any(result.diagnosis and not date for result, date in zip(results, dates, strict=True)):
        return None
    # A date with no zone cannot be compared with one that has a zone, so it is taken as UTC.
    dates = [date and date.replace(tzinfo=date.tzinfo or UTC) for date in dates]
    return dates if len(set(dates) - {None}) > 1 else None


def voltage_of(result: FileResult) -> tuple[float, str] | None:
    """The RMS of its test voltage, in volts if the sync's unit is a voltage."""
    acquisition = result.diagnosis.pulses.acquisition if result.diagnosis else None
    if not (acquisition and acquisition.sync_rms):
        return None
    volts = in_volts(acquisition.sync_unit)
    return acquisition.sync_rms * acquisition.divider * (
        volts or 1
    ), "V" if volts else acquisition.sync_unit


def voltages_of(results: Sequence[FileResult]) -> Voltages | None:
    """None if no file has a sync, or if the syncs' units differ."""
    voltages = [voltage_of(result) for result in results]
    units = {voltage[1] for voltage in voltages if voltage}
    if len(units) != 1:
        return None
    return Voltages([voltage[0] if voltage else math.nan for voltage in voltages], units.pop())


class Steps(NamedTuple):
    """A test that goes up in steps and down again, by the files' indices. The top is in both."""

    rising: list[int]
    falling: list[int]
    inception: int | None  # the first file with discharges, after one that is clear
    extinction: int | None  # the last file with discharges, before one that is clear


def steps_of(results: Sequence[FileResult]) -> Steps | None:
    """None unless the voltages, by date or else in the files' order, have one top."""
    voltages, dates = voltages_of(results), dates_of(results)
    if voltages is None or not voltages.differ:
        return None
    known = [index for index, rms in enumerate(voltages.rms) if not math.isnan(rms)]
    order = sorted(known, key=lambda index: (dates[index] if dates else 0, index))
    top = max(range(len(order)), key=lambda place: voltages.rms[order[place]])
    rising, falling = order[: top + 1], order[top:]
    for side in (rising, falling[::-1]):
        if any(voltages.rms[a] > SAME_VOLTAGE * voltages.rms[b] for a, b in pairwise(side)):
            return None

    def edge(side: list[int]) -> int | None:
        outcomes = [outcome_of(results[index]) for index in side]
        first = outcomes.index("found") if "found" in outcomes else 0
        return side[first] if first and set(outcomes[:first]) == {"clear"} else None

    return Steps(rising, falling, edge(rising), edge(falling[::-1]))
