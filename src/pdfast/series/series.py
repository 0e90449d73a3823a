"""A series of captures, from files or from a history. Reports and plots read only this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from pdfast.measure.inception import SAME_VOLTAGE
from pdfast.pipeline.files import FileResult
from pdfast.series import records
from pdfast.series.captures import Capture, captures_of, in_time_order
from pdfast.series.history import History
from pdfast.series.testing import WholeTest, whole_test
from pdfast.series.trend import Line, matched_lines


class Steps(NamedTuple):
    """A test whose voltage goes up in steps and down again. The top step is on both sides."""

    rising: list[Capture]
    falling: list[Capture]
    inception: Capture | None  # the first with discharges, if all before it are clear
    extinction: Capture | None  # the last with discharges, if all after it are clear


@dataclass(frozen=True, eq=False)
class Series:
    """Captures that were each judged on their own, and what they show together."""

    captures: list[Capture]  # in the order of their numbers
    is_dated: bool
    stored_lines: list[Line] | None = None  # a history has matched its sources already

    @classmethod
    def of_files(cls, results: Sequence[FileResult]) -> Self:
        captures = captures_of(results)
        return cls(captures, any(capture.time for capture in captures))

    @classmethod
    def of_history(cls, history: History) -> Self:
        """Only the sources that have raised an alarm get a line."""
        with history.database.transaction(writes=False):
            captures = records.captures(history.database)
            return cls(captures, True, records.lines(history.database, captures))

    @cached_property
    def lines(self) -> list[Line]:
        """Each source through the captures. Files are matched on first use, which takes time."""
        return matched_lines(self.captures) if self.stored_lines is None else self.stored_lines

    @cached_property
    def voltage_unit(self) -> str | None:
        """None if no capture has a sync, or if the syncs' units differ."""
        units = {capture.voltage_unit for capture in self.captures if capture.has_voltage}
        return units.pop() if len(units) == 1 else None

    @cached_property
    def voltage_varies(self) -> bool:
        """Whether the test voltages can be compared, and differ by more than a supply wanders."""
        known = [capture.voltage for capture in self.captures if capture.has_voltage]
        return self.voltage_unit is not None and max(known) > SAME_VOLTAGE * min(known)

    @cached_property
    def steps(self) -> Steps | None:
        """None unless the voltage varies, and has a single peak over time."""
        if not self.voltage_varies:
            return None
        order = in_time_order(capture for capture in self.captures if capture.has_voltage)
        top = order.index(max(order, key=lambda capture: capture.voltage))
        rising, falling = order[: top + 1], order[top:]
        for side in (rising, falling[::-1]):
            if any(a.voltage > SAME_VOLTAGE * b.voltage for a, b in pairwise(side)):
                return None
        return Steps(rising, falling, _onset(rising), _onset(falling[::-1]))

    @cached_property
    def test(self) -> WholeTest | None:
        """None unless the captures were tested against a limit."""
        return whole_test(self.captures, are_steps=self.steps is not None)


def _onset(upwards: Sequence[Capture]) -> Capture | None:
    """The first capture with discharges, if there are earlier ones and all of them are clear."""
    outcomes = [capture.outcome for capture in upwards]
    first = outcomes.index("found") if "found" in outcomes else 0
    return upwards[first] if set(outcomes[:first]) == {"clear"} else None
