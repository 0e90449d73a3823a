"""Split a text file into its header rows and its table of numbers."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from pdfast.io.text_dialect import Dialect, find_dialect, is_number, split

MAX_HEADER_LINES = 100_000  # LeCroy writes a line for each segment
MAX_LINE = 2**24  # characters, also of the whole header
_PROBE_LINES = 100
_BLOCK = 2**18  # characters parsed at a time
_NUMERIC_LINE = re.compile(r'(?=.*[\dn])(?:[-+0-9.,;|e"\s]++|nan|inf(?:inity)?)*+', re.IGNORECASE)


@dataclass
class Table:
    above: list[list[str]]  # the cells of the lines before the numbers
    beside: list[list[str]]  # and of settings written next to them
    columns: list[int]  # which cells of a line hold the numbers
    values: NDArray[np.float64]
    has_decimals: bool


def read_table(file: TextIO) -> Table:
    lines, numeric = _read_head(file)
    before = next((line for line in reversed(lines[: numeric[0]]) if line.strip()), "")
    dialect = find_dialect([lines[i] for i in numeric], before)
    rows = [split(line, dialect.separator) for line in lines]
    filled = Counter(tuple(i for i, cell in enumerate(rows[n]) if cell) for n in numeric)
    columns = list(max(filled, key=lambda cells: (filled[cells], len(cells))))
    start = next((n for n, row in enumerate(rows) if _starts_data(row, columns)), numeric[0])
    if _numbers_columns(rows[start:]):
        start += 1
    above = [cells for row in rows[:start] if (cells := _uncommented(row, dialect, columns))]
    beside = []
    for n in range(start, len(rows)):
        if aside := _setting_beside(rows[n], columns):
            beside.append(aside)
            rows[n] = ["" if cell else rows[n][i] for i, cell in enumerate(aside)]
            quote = '"' if dialect == Dialect(",", True) else ""
            cells = [quote + cell + quote if cell else "" for cell in rows[n]]
            lines[n] = dialect.separator.join(cells) + "\n"
    # Keysight's first and last rows may hold a time and no samples.
    timed_blanks = len(columns) > 1 and any(row[0].casefold() == "x-axis" for row in above)
    probe = [row[-1] for row in rows[start:] if row]
    parts = []
    number = start + 1
    for block in itertools.chain(["".join(lines[start:])], _blocks(file)):
        parts.append(_parse(block, number, dialect, columns, timed_blanks))
        number += block.count("\n")
    if not block.endswith("\n"):
        _check_last_cell(split(block.rpartition("\n")[2], dialect.separator), probe[:-1], number)
    values = np.concatenate(parts)
    if not len(values):
        raise ValueError("it holds no rows of numbers")
    has_decimals = any(re.search(r"[.,a-zA-Z]", cell) for cell in probe)
    return Table(above, beside, columns, values, has_decimals)


def _plain(text: str) -> str:
    """Spreadsheets write a true minus sign, and PicoScope marks overload with infinity's sign."""
    if "\0" in text:
        raise ValueError("not UTF-8 text, nor a .npy, .mat, .wfm, .trc or .tdms file")
    return text.replace("\u2212", "-").replace("\u221e", "inf").replace("\xa0", " ")


def _read_line(file: TextIO) -> str:
    line = _plain(file.readline(MAX_LINE))
    if len(line) >= MAX_LINE:
        raise ValueError(f"a line is longer than {MAX_LINE} characters")
    return line


def _read_head(file: TextIO) -> tuple[list[str], list[int]]:
    """The first lines, and which of them hold only numbers."""
    lines: list[str] = []
    numeric: list[int] = []
    size = numeric_size = 0
    while len(numeric) < _PROBE_LINES and numeric_size < _BLOCK and (line := _read_line(file)):
        if _NUMERIC_LINE.fullmatch(line):
            numeric.append(len(lines))
            numeric_size += len(line)
        lines.append(line)
        size += len(line)
        if len(lines) > MAX_HEADER_LINES or size > MAX_LINE:
            break
    if not numeric:
        last = next((line.strip() for line in reversed(lines) if line.strip()), "")
        raise ValueError(
            f"no row holds only numbers: remove any column of text, and units in cells "
            f"(read {len(lines)} lines, up to {last[:60]!r})"
        )
    return lines, numeric


def _blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(_BLOCK):
        yield _plain(block) + _read_line(file)


def _uncommented(row: list[str], dialect: Dialect, columns: list[int]) -> list[str]:
    """Drop the mark from "# time,CH1". A "#" alone may also head a column of sample numbers."""
    if dialect.separator == " " and row[:1] in (["#"], ["%"]) and len(row) != len(columns):
        return row[1:]
    return [re.sub(r"^[#%]\s*(?=[^\d\s])", "", cell) for cell in row[:1]] + row[1:]


def _starts_data(row: list[str], columns: list[int]) -> bool:
    """True for a damaged row too, so that it is refused and not skipped as a header."""
    cells = [row[i] for i in columns if i < len(row) and row[i]]
    numbers = sum(map(is_number, cells))
    if not numbers:
        return False
    if is_number(cells[0]):
        return 2 * numbers >= len(cells) and (
            len(cells) == len(columns) or not any(row[: columns[0]])
        )
    return (
        numbers == len(columns) - 1 and re.match(r"[-+.,]*\d|#[A-Z/]+[!?]?$", cells[0]) is not None
    )


def _numbers_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is 0, 1, 2, ... or 1, 2, 3, ..., as pandas heads its columns."""
    first = [cell for cell in rows[0] if cell]
    later = [row for row in rows[1:] if row]
    if not later or first not in ([str(i + j) for i in range(len(first))] for j in (0, 1)):
        return False
    if not rows[0][0] and later[0][0]:
        return True
    return len(first) > 1 and not any(cell.lstrip("-").isdigit() for row in later for cell in row)


def _setting_beside(row: list[str], columns: list[int]) -> list[str] | None:
    if len(columns) == columns[-1] + 1:
        return None
    taken = set(columns)
    aside = ["" if i in taken or i > columns[-1] else cell for i, cell in enumerate(row)]
    return aside if any(cell and not is_number(cell) for cell in aside) else None


def _parse(
    block: str, number: int, dialect: Dialect, columns: list[int], timed_blanks: bool
) -> NDArray[np.float64]:
    """The numbers of a block of whole lines, of which the first is line `number`."""
    separator = dialect.separator
    padding = separator + " \t"
    text = dialect.with_points(block).replace('"', "")
    lines = [bare for line in text.split("\n") if (bare := line.rstrip(padding)).strip()]
    if timed_blanks and separator != " ":
        lines = [line for line in lines if separator in line or not is_number(line)]
    try:
        if not dialect.decimal_comma and re.search(r'"[^",]*\d,\d', block if '"' in block else ""):
            _explain(block, number, dialect, columns, timed_blanks)  # a comma inside quotes
        return _load(lines, None if separator == " " else separator, columns)
    except ValueError as error:
        _explain(block, number, dialect, columns, timed_blanks)
        raise ValueError(f"unreadable numbers from line {number} on: {error}") from error


def _load(lines: list[str], separator: str | None, columns: list[int]) -> NDArray[np.float64]:
    width = columns[-1] + 1
    if not lines:
        return np.empty((0, len(columns)))
    if width == len(columns):
        values = np.loadtxt(lines, delimiter=separator, comments=None, ndmin=2)
        return values.reshape(len(lines), width)
    taken = set(columns)
    fields = [(str(i), "f8" if i in taken else "U4") for i in range(width)]
    cells = np.loadtxt(lines, dtype=fields, delimiter=separator, comments=None, ndmin=1)
    if any(np.strings.strip(cells[str(i)]).any() for i in range(width) if i not in taken):
        raise ValueError("a column is filled in some rows only")
    return np.stack([cells[str(i)] for i in columns], axis=1)


def _explain(
    block: str, first: int, dialect: Dialect, columns: list[int], timed_blanks: bool
) -> None:
    """Raise an error for the first faulty line of a block."""
    for number, line in enumerate(block.split("\n"), first):
        row = split(line, dialect.separator)
        for column, cell in enumerate(row, 1):
            where = f"line {number}, column {column}"
            if cell and not is_number(cell):
                raise ValueError(f"{where}: {cell[:40]!r} is not a number")
            if ("." if dialect.decimal_comma else ",") in cell:
                raise ValueError(f"{where}: {cell[:40]!r} mixes decimal points and commas")
        filled = [i for i, cell in enumerate(row) if cell]
        if not row or filled == columns or (timed_blanks and filled == [0]):
            continue
        if empty := set(columns).intersection(range(len(row))).difference(filled):
            raise ValueError(f"line {number}, column {min(empty) + 1}: the cell is empty")
        cause = "truncated, or an empty cell" if len(filled) < len(columns) else "ragged rows"
        raise ValueError(
            f"line {number} has {len(filled)} values where others have {len(columns)} ({cause})"
        )


def _check_last_cell(row: list[str], others: list[str], number: int) -> None:
    """With no line end after it, "-2.01E-06" cut to "-2.01" would pass for a huge pulse."""

    def ending(cell: str) -> str:
        return re.sub(r"\d", "0", cell.lower().lstrip("+-0123456789")).replace("-", "+")

    endings = set(map(ending, others))
    if not row or len(others) < 8 or (last := ending(row[-1])) in endings:
        return
    regular = len(endings) == 1 or all("e" in other for other in endings)
    if regular and any(other.startswith(last) for other in endings):
        raise ValueError(f"truncated: line {number} ends inside a number, {row[-1]!r}")
