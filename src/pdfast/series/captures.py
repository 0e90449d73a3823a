"""One capture of a series: when it was recorded, at which test voltage, and with what outcome."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from pdfast.decide.verdict import Outcome
from pdfast.io.units import in_volts
from pdfast.pipeline.files import FileResult
from pdfast.pipeline.result import Diagnosis


class Place(NamedTuple):
    """Sorts captures by their time, and then by their number."""

    time_s: float
    capture: int


FIRST, LAST = Place(-math.inf, 0), Place(math.inf, 0)


@dataclass(frozen=True, eq=False)
class Capture:
    """A file, or a capture that a history has stored."""

    number: int  # from 1: the file's position, or the capture's id in the history
    path: str
    time: datetime | None
    outcome: Outcome
    voltage: float = math.nan  # RMS
    voltage_unit: str | None = None  # None if there is no sync
    diagnosis: Diagnosis | None = None  # None if the file failed, and in a history
    error: str | None = None  # why the file failed
    faults: Sequence[tuple[str, str]] = ()  # a history's faulty channels: name and fault

    @property
    def place(self) -> Place:
        return Place(seconds_of(self.time) if self.time else 0, self.number)

    @property
    def has_voltage(self) -> bool:
        return not math.isnan(self.voltage)

    @property
    def channels(self) -> Sequence[Diagnosis]:
        return self.diagnosis.channels if self.diagnosis else ()


def seconds_of(when: datetime) -> float:
    """The Unix time. A time with no zone is taken as UTC."""
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def in_time_order(captures: Iterable[Capture]) -> list[Capture]:
    return sorted(captures, key=lambda capture: capture.place)


def captures_of(results: Sequence[FileResult]) -> list[Capture]:
    """They have times only if every file that was read has a date, and the dates differ."""
    dates = [result.diagnosis.pulses.acquisition.date for result in results if result.diagnosis]
    is_dated = all(dates) and len({seconds_of(date) for date in dates if date}) > 1
    return [_capture(number, result, is_dated) for number, result in enumerate(results, 1)]


def _capture(number: int, result: FileResult, is_dated: bool) -> Capture:
    if (diagnosis := result.diagnosis) is None:
        return Capture(number, result.path, None, "unknown", error=str(result.error))
    acquisition, voltage, unit = diagnosis.pulses.acquisition, math.nan, None
    if acquisition.sync_rms:
        volts = in_volts(acquisition.sync_unit)
        voltage = acquisition.sync_rms * acquisition.divider * (volts or 1)
        unit = "V" if volts else acquisition.sync_unit
    time = acquisition.date if is_dated else None
    return Capture(number, result.path, time, diagnosis.verdict.outcome, voltage, unit, diagnosis)
