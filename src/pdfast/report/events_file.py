"""Events as CSV."""

import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from pdfast._progress import report
from pdfast.pipeline.files import FileResult

_COLUMNS = (
    *("time_s", "phase_deg", "amplitude", "score", "label", "baseline", "frame", "sample"),
    *("file", "height", "source", "channel", "voltage_v", "charge_pc"),
)
_BLOCK_ROWS = 2**16
_FORMULA = re.compile(r"(?!-?[0-9.]+\Z)(\s*[=+\-@]|[\t\r\n])")
# A spreadsheet may split at semicolons or tabs too, and would take what follows for a new cell.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def write_events(file: TextIO, results: Iterable[FileResult]) -> None:
    """One row a pulse, file by file and channel by channel. An unknown value is empty."""
    file.write(",".join(_COLUMNS) + "\r\n")
    blocks = [
        ({"file": str(result.path), "channel": part.channel}, part.table[row : row + _BLOCK_ROWS])
        for result in results
        if result.diagnosis
        for part in result.diagnosis.channels
        for row in range(0, len(part.table), _BLOCK_ROWS)
    ]
    for done, (names, block) in enumerate(blocks, 1):
        columns = [
            repeat(_text_cell(names[column]), len(block))
            if column in names
            else _cells(block[column])
            for column in _COLUMNS
        ]
        file.write("\r\n".join(map(",".join, zip(*columns, strict=True))) + "\r\n")
        report(done / len(blocks))


def _text_cell(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula."""
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(column: NDArray[Any]) -> list[str]:
    """Each distinct value is written out once: a digitiser's samples take few values."""
    values, which = np.unique(column, return_inverse=True)
    write = _text_cell if column.dtype.kind == "U" else repr
    cells = np.array(list(map(write, values.tolist())), dtype=object)
    if column.dtype.kind == "f":
        cells[np.isnan(values)] = ""
    return cells[which].tolist()
