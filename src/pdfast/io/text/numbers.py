"""The numbers of a text table, and what is wrong with a line that does not fit it."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._progress import report
from pdfast.data.recording import MAX_CHANNELS
from pdfast.io.labels import parse_label
from pdfast.io.left_out import PROBE
from pdfast.io.text.dialect import (
    Dialect,
    decimal_mark,
    has_decimal_comma,
    is_number,
    number_in,
    split,
)
from pdfast.io.text.head import OVER_RANGE, Head, Row, plain, read_line

_BLOCK = 2**17  # characters parsed at a time


def read_numbers(
    file: TextIO, size: int, head: Head, skips: Callable[[Row, int], bool]
) -> tuple[NDArray[np.float64], bool]:
    """The table in a file of about `size` characters, and whether it marks samples as over range.

    `skips` gets each row that does not fit, and the count of rows before it. It says whether the
    row is one that holds no samples.
    """
    texts = _expected_texts(head)
    columns = [(i not in texts, texts.get(i)) for i in range(max(*head.columns, *texts, 0) + 1)]
    parser = _core.TextFormat(head.dialect.separator, bool(head.dialect.decimal_comma), columns)
    table = np.empty((0, len(head.columns)))
    rows, line, characters, has_over_range = 0, head.first_line, 0, False
    for block in itertools.chain([head.body], _blocks(file)):
        if head.dialect.decimal_comma is None and (marked := _marked_rows(block, head)):
            separator = head.dialect.separator
            is_comma = has_decimal_comma(head.rows + marked, separator)
            head = replace(head, dialect=Dialect(separator, is_comma))
            parser = _core.TextFormat(separator, bool(is_comma), columns)
        text, position = block.encode(), 0
        report((characters := characters + len(block)) / size)
        has_over_range |= OVER_RANGE[0] in block and OVER_RANGE in block  # One letter is quicker.
        while position < len(text):
            if rows == len(table):
                table = _enlarged(table, block, size)
            added, lines, position = parser.parse(text, position, table[rows:])
            rows, line = rows + added, line + lines
            if position < len(text) and rows < len(table):
                end = text.find(b"\n", position) + 1 or len(text)
                row = split(text[position:end].decode(), head.dialect.separator)
                if row and not skips(row, rows):
                    table[rows] = _numbers_in(row, f"line {line}", head, texts)
                    rows += 1
                position, line = end, line + 1
    if not block.endswith("\n"):
        _check_last_cell(split(block.rpartition("\n")[2], head.dialect.separator), head, line - 1)
    if not rows:
        raise ValueError("it holds no rows of numbers")
    return table[:rows], has_over_range


def _marked_rows(block: str, head: Head) -> list[Row]:
    """The first rows with a point or a comma, in a table that began with whole numbers."""
    separator = head.dialect.separator
    if not any(mark in block for mark in ".," if mark != separator):
        return []
    lines = (line for line in block.splitlines() if "." in line or "," in line)
    return [split(line, separator) for line in itertools.islice(lines, PROBE)]


def _expected_texts(head: Head) -> dict[int, str | None]:
    """What each column without numbers must say, or None where any text may stand."""
    texts: dict[int, str | None] = dict.fromkeys(set(range(head.columns[-1])) - set(head.columns))
    texts |= dict.fromkeys(range(head.columns[0]), "")
    for column, first in head.texts.items():
        texts[column] = first if parse_label(head.name_over(column)).names_capture else None
    return dict.fromkeys(range(head.columns[-1] + 1, max(texts, default=0))) | texts


def _blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(_BLOCK):
        yield plain(block) + read_line(file)


def _enlarged(table: NDArray[np.float64], block: str, size: int) -> NDArray[np.float64]:
    """A larger array, sized for the whole file from this block. Unused pages cost no memory."""
    rows, width = table.shape
    in_block = min(block.count("\n"), len(block) // (2 * width)) + 1
    room = max(int(1.1 * in_block * size / len(block)), 3 * rows // 2) + 1
    # A channel, or else a waveform, lies in one stretch of memory.
    larger = np.empty((room, width), order="F" if width <= MAX_CHANNELS else "C")
    larger[:rows] = table
    return larger


def _numbers_in(row: Row, line: str, head: Head, texts: dict[int, str | None]) -> list[float]:
    """The values of a row that the parser left, such as one with 1e999. Most are faulty."""
    numeric = set(head.columns)
    for column, cell in enumerate(row):
        where, expected = f"{line}, column {column + 1}", texts.get(column)
        if expected and cell != expected:
            raise ValueError(
                f"{where}: it pools several captures or channels, {expected[:40]!r} and "
                f"{cell[:40]!r}: save each to a file of its own"
            )
        if cell and not is_number(cell) and (column in numeric or expected == ""):
            raise ValueError(f"{where}: {cell[:40]!r} is not a number")
        if is_number(cell) and decimal_mark(cell) == ("." if head.dialect.decimal_comma else ","):
            raise ValueError(
                f"{where}: {cell[:40]!r} mixes decimal points and commas, or groups thousands"
            )
    filled = [i for i, cell in enumerate(row) if is_number(cell)]
    if filled == head.columns:
        return [number_in(row[i]) for i in filled]
    if empty := numeric.intersection(range(len(row))).difference(filled):
        raise ValueError(f"{line}, column {min(empty) + 1}: the cell is empty")
    cause = "truncated, or an empty cell" if len(filled) < len(numeric) else "ragged rows"
    raise ValueError(f"{line} has {len(filled)} values where others have {len(numeric)} ({cause})")


def _check_last_cell(row: Row, head: Head, line: int) -> None:
    """Refuse a file that ends inside a number: "-2.01E-06" cut to "-2.01" would be a huge pulse."""

    def ending(cell: str) -> str:
        return re.sub(r"\d", "0", cell.lower().lstrip("+-0123456789")).replace("-", "+")

    others = head.last_cells[:-1]
    endings = set(map(ending, others))
    if len(row) != head.columns[-1] + 1 or len(others) < 8 or (last := ending(row[-1])) in endings:
        return
    regular = len(endings) == 1 or all("e" in other for other in endings)
    if regular and any(other.startswith(last) for other in endings):
        raise ValueError(f"truncated: line {line} ends inside a number, {row[-1]!r}")
