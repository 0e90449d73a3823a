"""Excel workbooks, whose one sheet of numbers is read as a text table is."""

import csv
import io
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, CellError

from pdfast.data.recording import Recording
from pdfast.io.left_out import leave_out
from pdfast.io.pulse_list import PulseList
from pdfast.io.tables import Table
from pdfast.io.text.dialect import is_number
from pdfast.io.text.reader import content_of as content_of
from pdfast.io.text.reader import table_in

_FEW_NUMBERS = 0.01  # A sheet with this share of the largest one's numbers holds only settings.


def read(path: Path, layout: str | None) -> Recording | PulseList:
    return content_of(read_table(path), layout)


def read_table(path: Path) -> Table:
    with (
        path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as book,
    ):
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in book.sheet_names
        }
    sizes = {
        name: sum(_is_number(cell) for row in rows for cell in row) for name, rows in sheets.items()
    }
    largest = max(sizes, key=lambda name: (sizes[name], len(sheets[name])))
    if len(tables := [n for n in sizes if sizes[n] > max(_FEW_NUMBERS * sizes[largest], 8)]) > 1:
        raise ValueError(
            f"the sheets {tables[0]!r} and {tables[1]!r} both hold numbers: "
            "save each to a file of its own"
        )
    for name, rows in sheets.items():
        if rows and name != largest:
            leave_out(name, "a sheet with few numbers", sizes[name])
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_written, row) for row in sheets.pop(largest))
    size = text.tell()
    text.seek(0)
    return table_in(text, size)


def _is_number(cell: Any) -> bool:
    return is_number(cell.strip()) if isinstance(cell, str) else isinstance(cell, float | int)


def _written(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join((cell.value if isinstance(cell, CellError) else str(cell)).split())
