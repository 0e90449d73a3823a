"""LabVIEW's .lvm layout."""

import re
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from pdfast.io.dates import parse_date
from pdfast.io.labels import Label, key, parse_label
from pdfast.io.settings import Settings
from pdfast.io.tables import Table
from pdfast.io.text.dialect import is_number, number_in
from pdfast.io.text.head import Head, Row
from pdfast.io.text.layout import Layout
from pdfast.io.timebase import agreed_rate

_SAME_IN_EACH_SEGMENT = ("yunitlabel", "xunitlabel", "xdimension", "deltax", "xvalue")
_SEGMENT_ROWS = (*_SAME_IN_EACH_SEGMENT, "notes", "channels", "samples", "date", "time", "x0")


class LabView(Layout):
    """Each setting has a value over each channel, and each write may repeat that header."""

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self._segments = {0: self.named}  # Their headers, by the row at which they start.

    def is_recognised(self) -> bool:
        return {"endofheader", "xvalue"} <= self.named.keys()

    def skips(self, row: Row, rows_before: int) -> bool:
        name = key(row[0])
        if name in _SAME_IN_EACH_SEGMENT and row != self.named.get(name):
            raise ValueError(f"its segments differ in {row[0]}: save each to a file of its own")
        if name not in (*_SEGMENT_ROWS, "endofheader"):
            return False
        self._segments.setdefault(rows_before, {})[name] = row
        return True

    def table(self, values: NDArray[np.float64]) -> Table:
        if other := {key(cell) for cell in self.cells_of("xdimension")} - {"", "time"}:
            raise ValueError(f"not a trace in time: it runs over {other.pop()}")
        settings = Settings()
        for name in ("date", "time"):
            settings.take(name, [self._first(self.named, name)])
        for step in self.cells_of("deltax"):
            if is_number(step) and number_in(step) != 1:  # LabVIEW writes 1 when it has none.
                settings.take("dt", [step])
        fs = agreed_rate(settings.rates)
        names = self.cells_of("xvalue")
        labels = list(map(self._label, names, self.cells_of("yunitlabel")))
        if self.head.columns[0] == 0:
            labels[0] = Label("time")
            settings.rates = []  # The times have more digits than Delta_X.
        elif len(self._segments) > 1:
            self._join_segments(len(values), fs, settings)
        return Table(values, labels, settings)

    @staticmethod
    def _label(name: str, unit: str) -> Label:
        if re.match("xvalue", key(name)):
            return Label("time")
        label = parse_label(name)  # A name may end in "(Filtered)" or "(Trigger)".
        return Label(name, unit or (label.unit if label.is_channel else ""))

    def _join_segments(self, rows: int, fs: float | None, settings: Settings) -> None:
        """Join segments that have no time column into one trace, if their dates leave no gaps."""
        starts = np.array([start for start in self._segments if start < rows])
        seconds = self._seconds_since_first([self._segments[start] for start in starts])
        # Dates are read to the microsecond.
        if fs and seconds and np.abs(seconds - starts / fs).max() < 0.5 / fs + 1e-6:
            return
        if np.ptp(np.diff(starts, append=rows)):
            raise ValueError("its segments have gaps between them, and differ in length")
        settings.frames, settings.frame_times = len(starts), seconds if any(seconds) else []

    def _seconds_since_first(self, headers: list[dict[str, Row]]) -> list[float]:
        dates: list[datetime] = []
        for header in headers:
            date = parse_date(f"{self._first(header, 'date')} {self._first(header, 'time')}")
            if date is None:
                return []
            dates.append(date.replace(tzinfo=None))
        return [(date - dates[0]).total_seconds() for date in dates]

    @staticmethod
    def _first(header: dict[str, Row], name: str) -> str:
        return next(filter(None, header.get(name, [])[1:]), "")
