"""Parquet tables, with one signal a column or one pulse a row."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import parquet

from pdfast.data.recording import MAX_CHANNELS, Recording
from pdfast.io.labels import Label, parse_label
from pdfast.io.left_out import leave_out, leave_out_text, probed
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.tables import Table, from_table

_MOST_CELLS, _INDEX = 2**30, "__index_level"


def read(path: Path, layout: str | None) -> Recording | PulseList:
    return content_of(read_table(path), layout)


def content_of(table: Table, layout: str | None) -> Recording | PulseList:
    """Interpret the table. A wide one needs a layout, as Parquet may hold thousands of signals."""
    is_numbered = all(label.name.isdecimal() for label, _ in table.columns)
    if layout is None and is_numbered and table.values.shape[1] > MAX_CHANNELS:
        raise ValueError(
            "its numbered columns may be signals, or the samples of one pulse a row: "
            "give --layout channels or --layout pulses"
        )
    return from_table(table, layout)


def read_table(path: Path) -> Table:
    with path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        if (cells := file.metadata.num_rows * file.metadata.num_columns) > _MOST_CELLS:
            raise ValueError(
                f"it holds {cells:,} values, and {_MOST_CELLS:,} is the most: "
                "save the columns that you need to a file of their own"
            )
        table = file.read(use_threads=False)
    columns = [_numbers(*pair) for pair in _labelled(table)]
    if not (kept := [column for column in columns if column]) or table.num_rows == 0:
        raise ValueError("it holds no column of numbers")
    labels, values = zip(*kept, strict=True)
    return Table(np.stack(values).T, list(labels), Settings())


def _labelled(table: Any) -> list[tuple[Label, Any]]:
    """The columns, after pandas' index if that gives times or shows that rows are missing."""
    columns, first = list(zip(table.column_names, table.columns, strict=True)), []
    indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
    for index in indices:
        if isinstance(index, str):
            name, column = "" if index.startswith(_INDEX) else index, table[index]
        else:  # pandas saves an even index as its range.
            name = str(index["name"] or "")
            column = pyarrow.array(index["start"] + index["step"] * np.arange(table.num_rows))
        label = _label(name)
        if not pyarrow.types.is_integer(column.type) or label.is_time or label.is_phase:
            first.append((label, column))
        elif label.names_capture:
            first.append((label, column.cast(pyarrow.string())))
        elif (not name or label.is_index) and 0.8 < np.mean(np.diff(column) == 1) < 1:
            first.append((Label("index"), column))
        elif name:
            leave_out(name, "an index")
    return first + [(_label(name), column) for name, column in columns if name not in indices]


def _label(name: str) -> Label:
    """pandas writes a column under two rows of names as "('CH1', 'mV')"."""
    return parse_label(re.sub(r"^\('(.*)', '(.*)'\)$", r"\1 (\2)", name))


def _numbers(label: Label, column: Any) -> tuple[Label, NDArray[Any]] | None:
    """A column's label and numbers, or None for text. Refuses text that names several captures."""
    types = pyarrow.types
    if types.is_nested(column.type):
        raise ValueError(
            f"its column {label.name!r} holds lists or structs: save each signal as a column of "
            "plain numbers, or leave that column out"
        )
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = types.is_string(column.type) or types.is_large_string(column.type)
    if types.is_decimal(column.type) or (is_text and len(column.unique()) > 1):
        with suppress(pyarrow.ArrowInvalid):  # Text that is all numbers is a column of numbers.
            column = column if label.names_capture else column.cast(pyarrow.float64())
    if types.is_time(column.type):
        column = (
            column.cast(pyarrow.time64("ns")).cast(pyarrow.int64()).cast(pyarrow.duration("ns"))
        )
    kind = column.type
    is_time = types.is_timestamp(kind) or types.is_duration(kind)
    if not (types.is_integer(kind) or types.is_floating(kind) or is_time):
        if label.names_capture and len(column.unique()) > 1:
            raise ValueError(
                f"it pools several captures or channels, which its column {label.name!r} tells "
                "apart: save each to a file of its own"
            )
        if types.is_boolean(kind):
            leave_out(label.name, "true/false values")
        else:
            leave_out_text(label, column.take(probed(len(column))).to_pylist(), len(column))
        return None
    if column.null_count == len(column) or (
        is_time and not label.is_time and len(column.unique()) == 1
    ):
        leave_out(label.name, "a column that is empty, or holds one date")
        return None
    if column.null_count:
        raise ValueError(f"its column {label.name!r} has {column.null_count:,} empty cells")
    values = column.to_numpy()
    if is_time:
        return Label("time", "s"), (values - values[:1]) / np.timedelta64(1, "s")
    if label.is_time and types.is_integer(kind) and (values[:1] > 2**53).any():
        values = values - values.min()  # float64 would round nanoseconds since 1970.
    return label, values
