"""What a reader passes over. Whatever a file holds is read, or is named here."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import LeftOut
from pdfast.io.labels import NOTES, Label, key

_NOTED = ContextVar[list[LeftOut] | None]("left_out", default=None)
_HAS_NUMBER = re.compile(r"[^:\d]*+\d[^:]*+")  # A time of day is none.
PROBE = 100  # cells that show what a column of text holds


@contextmanager
def noting() -> Iterator[list[LeftOut]]:
    token = _NOTED.set(noted := list[LeftOut]())
    try:
        yield noted
    finally:
        _NOTED.reset(token)


def leave_out(name: str, what: str, numbers: int = 0) -> None:
    """`numbers` is how many it holds that could be the samples of a sensor."""
    if (noted := _NOTED.get()) is not None:
        noted.append(LeftOut(name[:80], what, numbers))


def probed(length: int) -> NDArray[np.intp]:
    """Rows from all along a column."""
    return np.arange(0, length, length // PROBE + 1)


def leave_out_text(label: Label, some: Iterable[object], length: int) -> None:
    """A column of text, by some of its cells. They may be numbers in a form that is not read."""
    cells = set(map(str, some))
    numbers = sum(bool(_HAS_NUMBER.fullmatch(cell)) for cell in cells)
    is_other = label.is_time or label.is_index or NOTES.fullmatch(key(label.name))
    if 2 * numbers > max(len(cells), 2) and not is_other:
        leave_out(label.name, "numbers as text", length)
    else:
        leave_out(label.name, "text")
