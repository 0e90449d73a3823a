"""Events as CSV."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from pdfast.scanning import FileResult

_COLUMNS = ("time_s", "phase_deg", "amplitude", "score", "label", "baseline", "frame", "sample")
_BLOCK_ROWS = 2**16
_FORMULA = re.compile(r"(?!-?[0-9.]+\Z)(\s*[=+\-@]|[\t\r\n])")


def write_events(
    file: TextIO, results: Iterable[FileResult], progress: Callable[[float], object]
) -> None:
    """One row a pulse, with the name of its file last. An unknown value is empty."""
    writer = csv.writer(file)
    writer.writerow([*_COLUMNS, "file"])
    blocks = [
        (as_text(result.path), result.events[start : start + _BLOCK_ROWS])
        for result in results
        if result.events is not None
        for start in range(0, len(result.events), _BLOCK_ROWS)
    ]
    for done, (name, block) in enumerate(blocks, 1):
        columns = [_cells(block[column]) for column in _COLUMNS]
        writer.writerows(zip(*columns, [name] * len(block), strict=True))
        progress(done / len(blocks))


def as_text(name: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind == "U":
        names, which = np.unique(column, return_inverse=True)
        return np.array([as_text(name) for name in names.tolist()], dtype=object)[which].tolist()
    cells = column.astype(object)
    cells[np.isnan(column)] = None
    return cells.tolist()
