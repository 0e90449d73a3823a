"""Parquet tables, with one signal a column or one pulse a row."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import parquet

from pdfast.data.recording import MAX_CHANNELS, Recording
from pdfast.io.labels import Label, parse_label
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
    named = [
        (parse_label(name), column)
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    # pandas saves its index last. Whole numbers there count the rows, and others are their times.
    index = [
        (Label(), column)
        for label, column in named
        if label.name.startswith(_INDEX) and not pyarrow.types.is_integer(column.type)
    ]
    others = [pair for pair in named if not pair[0].name.startswith(_INDEX)]
    columns = [_numbers(*pair) for pair in (*index, *others)]
    if not (kept := [column for column in columns if column]) or table.num_rows == 0:
        raise ValueError("it holds no column of numbers")
    labels, values = zip(*kept, strict=True)
    return Table(np.stack(values).T, list(labels), Settings())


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
    kind = column.type
    is_time = types.is_timestamp(kind) or types.is_duration(kind)
    if not (types.is_integer(kind) or types.is_floating(kind) or is_time):
        if label.names_capture and len(column.unique()) > 1:
            raise ValueError(
                f"it pools several captures or channels, which its column {label.name!r} tells "
                "apart: save each to a file of its own"
            )
        return None
    if column.null_count:
        raise ValueError(f"its column {label.name!r} has {column.null_count:,} empty cells")
    values = column.to_numpy()
    if is_time:
        return Label("time", "s"), (values - values[:1]) / np.timedelta64(1, "s")
    return label, values
