"""The text layouts of makers, where they differ from a plain table under a header."""

import re
from dataclasses import replace

import numpy as np

from pdfast._arrays import Floats
from pdfast.io.labels import Label, key
from pdfast.io.left_out import leave_out
from pdfast.io.settings import Settings
from pdfast.io.tables import Table
from pdfast.io.text.dialect import is_number, number_in
from pdfast.io.text.head import Head, Row
from pdfast.io.text.header import read_header
from pdfast.io.text.labview import LabView
from pdfast.io.text.layout import Layout


class GwInstek(Layout):
    """Each channel repeats every setting's name. "Fast" mode saves counts and no times."""

    COUNTS_A_DIVISION = 25

    def is_recognised(self) -> bool:
        return {"memorylength", "waveformdata"} <= self.named.keys()

    def table(self, values: Floats) -> Table:
        settings = Settings()
        for name in ("memorylength", "samplingperiod", "horizontalunits", "time"):
            for value in self._values(name):
                settings.take("points" if name == "memorylength" else name, [value])
        names, units = self._values("source"), self._values("verticalunits")
        units = units if len(units) == len(names) else [""] * len(names)
        if values.shape[1] == 2 * len(names):
            pairs = [(Label("time"), Label(*label)) for label in zip(names, units, strict=True)]
            return Table(values, [label for pair in pairs for label in pair], settings)
        if values.shape[1] != len(names):
            raise ValueError(f"it names {len(names)} channels, but has {values.shape[1]} columns")
        scales = [number_in(cell) for cell in self._values("verticalscale") if is_number(cell)]
        is_fast = {key(mode) for mode in self._values("mode")} == {"fast"}
        is_8_bit = np.array_equal(values, np.rint(values)) and np.ptp(values, axis=0).max() < 256
        if is_fast and is_8_bit and len(scales) == len(names):
            values *= np.array(scales) / self.COUNTS_A_DIVISION
        else:
            units = [""] * len(names)
        return Table(values, list(map(Label, names, units)), settings)

    def _values(self, name: str) -> Row:
        return [cell for cell in self.named.get(name, []) if cell and key(cell) != name]


class Hantek(Layout):
    """The header's units are those of its own settings, and the columns have no names."""

    def is_recognised(self) -> bool:
        return (
            bool(re.search(r"timebase=\d.*voltbase=\d", self._text()))
            and len(self.head.columns) == 2
        )

    def table(self, values: Floats) -> Table:
        settings = Settings()
        if size := re.search(r"size=(\d+)", self._text()):
            settings.take("points", [size[1]])
        # Firmware that gives the scale in "mv/100" is said to save volts, which is not confirmed.
        unit = "mV" if re.search(r"voltbase=\d+\(uv\)", self._text()) else ""
        return Table(values, [Label("time", "s"), Label("", unit)], settings)

    def _text(self) -> str:
        return " ".join(cell for row in self.head.above[-4:] for cell in row[:4]).casefold()


class Keysight(Layout):
    """The first and last rows may hold a time and no samples."""

    def is_recognised(self) -> bool:
        return "xaxis" in self.named

    def skips(self, row: Row, rows_before: int) -> bool:
        return len(row) == 1 < len(self.head.columns) and is_number(row[0])


class LeCroy(Layout):
    """A row for each segment gives its number, its date and the seconds since the first."""

    def is_recognised(self) -> bool:
        return any(map(self._lists_segment, self.head.above))

    def table(self, values: Floats) -> Table:
        segments = list(filter(self._lists_segment, self.head.above))
        others = [row for row in self.head.above if not self._lists_segment(row)]
        labels, settings = read_header(replace(self.head, above=others))
        settings.frame_times = [number_in(row[-1]) for row in segments]
        settings.day = " ".join(segments[0][1:-1])
        return Table(values, labels, settings)

    @staticmethod
    def _lists_segment(row: Row) -> bool:
        return bool(re.fullmatch(r"#\d+", row[0])) and len(row) > 2 and is_number(row[-1])


class Rigol(Layout):
    """The time base stands right of the channels' names. Logic lines are left out."""

    TIME_BASE = re.compile(r"start|increment|(t0|tinc) *=.*", re.IGNORECASE)
    WRAPPED_NAME = re.compile(r"X\((CH ?\d)\)", re.IGNORECASE)
    LOGIC = re.compile(r"D\d+(-D\d+)?|LA", re.IGNORECASE)

    def is_recognised(self) -> bool:
        rows = [row[:64] for row in self.head.above[-2:]]
        wraps_names = any(self.WRAPPED_NAME.fullmatch(cell) for row in rows for cell in row)
        return wraps_names or "channeldata" in self.named or self._names_row() is not None

    def table(self, values: Floats) -> Table:
        above = [[self.WRAPPED_NAME.sub(r"\1", cell) for cell in row] for row in self.head.above]
        if (n := self._names_row()) is not None:
            names, under = above[n], above[n + 1] if n + 1 < len(above) else []
            first = next(i for i, cell in enumerate(names) if self.TIME_BASE.fullmatch(cell))
            pairs = zip(names[first:], under[first:], strict=False)
            time_base = [list(pair) for pair in pairs] or [[cell] for cell in names[first:] if cell]
            time_base = [row for row in time_base if re.match("inc|tinc", row[0], re.IGNORECASE)]
            above = above[:n] + time_base + [row[:first] for row in above[n:]]
        labels, settings = read_header(replace(self.head, above=above))
        if labels is None:
            return Table(values, None, settings)
        names = self.cells_of("channeldata")
        labels = [Label(name or b.name, b.unit) for name, b in zip(names, labels, strict=True)]
        kept = [i for i, label in enumerate(labels) if not self.LOGIC.fullmatch(label.name)]
        if len(kept) < len(labels) and not any(labels[i].is_channel for i in kept):
            raise ValueError("a digital record, not a voltage trace")
        if len(kept) < len(labels):
            leave_out("", "logic lines")
        return Table(
            values if len(kept) == len(labels) else values[:, kept],
            [labels[i] for i in kept],
            settings,
        )

    def _names_row(self) -> int | None:
        above = self.head.above
        for n in range(max(len(above) - 2, 0), len(above)):
            if any(re.fullmatch(r"increment|tinc *=.*", cell, re.I) for cell in above[n][2:64]):
                return n if not self.TIME_BASE.fullmatch(above[n][0]) else None
        return None


class Siglent(Layout):
    """A setting's value follows the name of its channel: "CH1:V CH2:V", or "Analog:14000"."""

    PREFIX = re.compile(r"\b(?:analog|digital|ch?\d|math)\s*:", re.IGNORECASE)

    def is_recognised(self) -> bool:
        settings = (self.named.get(name, []) for name in ("recordlength", "sampleinterval"))
        return any(self.PREFIX.match(cell) for row in settings for cell in row[1:2])

    def table(self, values: Floats) -> Table:
        above = [row[:1] + self._values(row[1:]) for row in self.head.above]
        return Table(values, *read_header(replace(self.head, above=above)))

    def _values(self, cells: Row) -> Row:
        parts = (self.PREFIX.split(cell)[bool(self.PREFIX.match(cell)) :] for cell in cells)
        return [value.strip() for values in parts for value in values]


class TektronixDat(Layout):
    """One column starts with the length, the interval, the trigger's sample and its fraction."""

    def is_recognised(self) -> bool:
        cells = self.head.last_cells[:8]
        if len(self.head.columns) > 1 or len(cells) < 8 or not all(map(is_number, cells)):
            return False
        length, interval, trigger = map(number_in, cells[:3])
        is_length = length >= 16 and length.is_integer() and abs(trigger) <= length
        return is_length and 0 < interval < 1 and trigger.is_integer() and length > 100 * interval

    def table(self, values: Floats) -> Table:
        length, interval = int(values[0, 0]), float(values[1, 0])
        # Later scopes add the horizontal offset.
        if len(values) - length not in (4, 5):
            raise ValueError(
                f"truncated, or several frames: it starts as a Tektronix .dat file of {length} "
                f"samples does, but holds {len(values)} numbers in all, so export it as CSV"
            )
        settings = Settings()
        settings.take("dt", [repr(interval)])
        return Table(values[-length:], None, settings)


class Yokogawa(Layout):
    """Each setting has a value over each channel. The first column is empty, or holds the time."""

    def is_recognised(self) -> bool:
        return {"tracename", "hresolution"} <= self.named.keys()

    def table(self, values: Floats) -> Table:
        settings = Settings()
        for row, name in [
            ("hunit", "x unit"),
            ("samplerate", "fs"),
            ("hresolution", "dt"),
            ("blocksize", "points"),
            ("date", "date"),
            ("time", "time"),
        ]:
            for cell in self.cells_of(row):
                settings.take(name, [cell])
        settings.take("segments", self.named.get("blocknumber", [])[1:2])
        labels = list(map(Label, self.cells_of("tracename"), self.cells_of("vunit")))
        if self.head.columns[0] == 0:
            labels[0] = Label("time")
        return Table(values, labels, settings)


_LAYOUTS = (
    LabView,
    Yokogawa,
    GwInstek,
    Hantek,
    LeCroy,
    Siglent,
    Rigol,
    Keysight,
    TektronixDat,
    Layout,
)


def layout_of(head: Head) -> Layout:
    return next(layout for maker in _LAYOUTS if (layout := maker(head)).is_recognised())
