"""CSV and other text exports."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.labels import parse_label
from pdfast.io.left_out import leave_out, leave_out_text
from pdfast.io.pulse_list import PulseList
from pdfast.io.tables import Table, from_table
from pdfast.io.text.head import Head, open_text, read_head
from pdfast.io.text.makers import layout_of
from pdfast.io.text.numbers import read_numbers
from pdfast.io.traces import with_over_range
from pdfast.io.units import in_volts


def read(path: Path, layout: str | None) -> Recording | PulseList:
    return content_of(read_table(path), layout)


def read_table(path: Path) -> Table:
    with open_text(path) as file:
        return table_in(file, path.stat().st_size)


def table_in(file: TextIO, size: int) -> Table:
    """The table in a text of about `size` characters."""
    head = read_head(file)
    layout = layout_of(head)
    values, has_over_range = read_numbers(file, size, head, layout.skips)
    _name_other_columns(head, len(values))
    has_decimals = any(re.search(r"[.,a-zA-Z]", cell) for cell in head.last_cells)
    return layout.table(values)._replace(has_decimals=has_decimals, has_over_range=has_over_range)


def _name_other_columns(head: Head, length: int) -> None:
    for column in sorted(set(range(head.columns[0], head.width)).union(head.texts)):
        if column in head.texts:
            cells = (row[column] for row in head.rows if column < len(row))
            leave_out_text(parse_label(head.name_over(column)), cells, length)
        elif column not in head.columns and parse_label(name := head.name_over(column)).is_channel:
            leave_out(name, "an empty column")


def content_of(table: Table, layout: str | None) -> Recording | PulseList:
    content = _with_units(table, layout)
    if table.has_over_range and isinstance(content, Recording):
        return with_over_range(content)
    return content


def _with_units(table: Table, layout: str | None) -> Recording | PulseList:
    if table.has_decimals:
        return from_table(table, layout)
    # Whole numbers under a setting of volts are more often a converter's counts than volts.
    samples = table.values[:, min(1, table.values.shape[1] - 1) :]
    if _are_whole(samples) and samples.any():
        table.settings.units = ["" if in_volts(u) == 1 else u for u in table.settings.units]
    content = from_table(table, layout)
    if isinstance(content, PulseList):
        return content
    channels = zip(content.units, content.samples.swapaxes(0, 1), strict=True)
    units = tuple(unit or ("counts" if _are_whole(values) else "") for unit, values in channels)
    return replace(content, units=units)


def _are_whole(values: NDArray[Any]) -> bool:
    return np.array_equal(values, np.rint(values))
