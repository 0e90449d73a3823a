"""The first lines of a text table: where its numbers start, and in which columns they stand."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pdfast.io.dates import has_day
from pdfast.io.labels import NOTES, key, parse_label
from pdfast.io.text.dialect import Dialect, find_dialect, is_number, split

MAX_HEADER_LINES = 100_000  # LeCroy writes a line for each segment
MAX_LINE = 2**24  # characters, also of the whole header
_PROBE_LINES = 100
_PROBE_SIZE = 2**18  # characters
_ONLY_NUMBERS = re.compile(r'(?=.*[\dn])(?:[-+0-9.,;|e"\s]++|nan|inf(?:inity)?)*+', re.IGNORECASE)
_NUMBER_FIRST = re.compile(r'[\s,;|"]*+[-+]?\.?\d[-+\d.eE]*+"?(?: *+[,;|\t]| ++[-+.]?\d)')
_NUMBER_LATER = re.compile(r'[,;|\t] *+"?[-+]?\.?\d')
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0e-\x19]")
_QUANTITY = re.compile(r"\W{0,2}\d[-+\d.,:/eET ]*+\S{0,8}")  # "5 mV", "(0.5)" or "10:00:01"
_DAMAGED_NUMBER = re.compile(
    r"[-+.,]*\d.*|#[A-Z/0]+[!?]?|n/?a|null|none|-+|over(load|flow|range)?|ovl?d|ol|err(or)?",
    re.IGNORECASE,
)
OVER_RANGE = "Infinity"  # as PicoScope writes it, where it does not write the sign

Row = list[str]


@dataclass(frozen=True)
class Head:
    dialect: Dialect
    above: list[Row]  # The cells of the lines before the numbers,
    beside: list[Row]  # and of settings that are written next to them.
    columns: list[int]  # Which cells of a line hold the numbers,
    texts: dict[int, str]  # and which hold text, with the first of it.
    width: int  # The cells of a line, empty ones too.
    first_line: int  # The number of the first line of numbers, from 1.
    body: str  # The lines from there on that have been read.
    rows: list[Row]  # The cells of the first of them.

    @property
    def last_cells(self) -> list[str]:
        return [row[self.columns[-1]] for row in self.rows]

    def name_over(self, column: int) -> str:
        """The header's cell over a column. A row of units may stand between them."""
        cells = (row[column] for row in reversed(self.above[-2:]) if column < len(row))
        return next((cell for cell in cells if cell.strip("-()[] ")), "")


def open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # UTF-8, or UTF-16 as Excel saves it.
    return path.open(encoding=encoding, errors="replace")


def plain(text: str) -> str:
    """Spreadsheets write a true minus sign, and PicoScope marks overload with infinity's sign."""
    return (
        text.replace("\u2212", "-")
        .replace("\u221e", OVER_RANGE)
        .replace("\xa0", " ")
        .replace("\u202f", " ")
    )


def read_line(file: TextIO) -> str:
    line = file.readline(MAX_LINE)
    if _CONTROL_CHARACTER.search(line, 0, 256):
        raise ValueError("a binary file of a kind that pdfast does not read: export it as CSV")
    if len(line) >= MAX_LINE:
        raise ValueError(f"a line is longer than {MAX_LINE} characters")
    return plain(line)


def read_head(file: TextIO) -> Head:
    lines, numeric = _read_lines(file)
    before = next((line for line in reversed(lines[: numeric[0]]) if line.strip()), "")
    dialect = find_dialect([lines[i] for i in numeric], before)
    rows = [split(line, dialect.separator) for line in lines[: numeric[-1] + 1]]
    probe = [rows[n] for n in numeric]
    shapes = Counter(tuple(i for i, cell in enumerate(row) if is_number(cell)) for row in probe)
    del shapes[()]
    if not shapes:
        raise _no_numbers(lines)
    columns = list(max(shapes, key=lambda cells: (shapes[cells], len(cells))))
    texts = _text_columns(probe, columns)
    start = next((n for n, r in enumerate(rows) if _starts_data(r, columns, texts)), numeric[0])
    if _numbers_columns(rows[start:]):
        start += 1
    above = [cells for row in rows[:start] if (cells := _uncommented(row, dialect, columns))]
    beside = []
    for n in range(start, len(rows)):
        if aside := _setting_beside(rows[n], columns, texts):
            beside.append(aside)
            rows[n] = ["" if cell else rows[n][i] for i, cell in enumerate(aside)]
            lines[n] = dialect.separator.join(c and f'"{c}"' for c in rows[n]) + "\n"
    data = [row for row in rows[start:] if len(row) > columns[-1]]
    last_line = lines[numeric[-1]]
    head = Head(
        dialect,
        above,
        beside,
        columns,
        {i: _first_text(data, i) for i in texts},
        len(probe[-1]) if dialect.separator == " " else last_line.count(dialect.separator) + 1,
        start + 1,
        "".join(lines[start:]),
        data,
    )
    _check_texts(head)
    return head


def _read_lines(file: TextIO) -> tuple[list[str], list[int]]:
    """The first lines, and which of them look like rows of the table."""
    lines: list[str] = []
    numeric: list[int] = []
    size = numeric_size = 0
    while len(numeric) < _PROBE_LINES and numeric_size < _PROBE_SIZE and (line := read_line(file)):
        if _ONLY_NUMBERS.fullmatch(line) or _NUMBER_FIRST.match(line):
            numeric.append(len(lines))
            numeric_size += len(line)
        lines.append(line)
        size += len(line)
        if len(lines) > MAX_HEADER_LINES or size > MAX_LINE:
            break
    if len(numeric) < 2:  # Each row may start with a name or a date.
        later = range(numeric[0] + 1 if numeric else 0, len(lines))
        named = [n for n in later if _NUMBER_LATER.search(lines[n])]
        numeric = named[:_PROBE_LINES] if len(named) > 2 else numeric
    if not numeric:
        raise _no_numbers(lines)
    return lines, numeric


def _no_numbers(lines: list[str]) -> ValueError:
    last = next((line.strip() for line in reversed(lines) if line.strip()), "")
    return ValueError(
        "it holds no rows of numbers: export it as CSV, with units in the header and not in the "
        f"cells (read {len(lines)} lines, up to {last[:60]!r})"
    )


def _text_columns(probe: list[Row], columns: list[int]) -> set[int]:
    filled = Counter(i for row in probe for i, cell in enumerate(row) if cell)
    return {i for i, count in filled.items() if 2 * count > len(probe)} - set(columns)


def _first_text(rows: list[Row], column: int) -> str:
    cells = (row[column] for row in rows if column < len(row))
    return next((cell for cell in cells if cell and not is_number(cell)), "")


def _check_texts(head: Head) -> None:
    """Refuse a column of text that may hold a channel, the time or units. Others are left out."""
    for column, cell in head.texts.items():
        name = head.name_over(column)
        is_code = re.fullmatch(r"0x[\da-f]+", cell, re.I) or (has_day(cell) and ":" not in cell)
        is_measured = (_QUANTITY.fullmatch(cell) and not is_code) or parse_label(cell).unit == cell
        if is_measured and not _is_remark(head, column):
            raise ValueError(
                f"column {column + 1} holds cells such as {cell[:40]!r}, which is not a plain "
                "number: put units in the header and give times in seconds, or remove the column"
            )
        if not name:
            raise ValueError(f"column {column + 1} is a column of text: remove it, or name it")


def _is_remark(head: Head, column: int) -> bool:
    """Whether it is a note, a value that every row repeats, or a clock beside the times."""
    label, cell = parse_label(head.name_over(column)), head.texts[column]
    if re.search(r"\d:\d", cell):
        return any(parse_label(head.name_over(other)).is_named_time for other in head.columns)
    is_quantity = label.is_channel or label.is_time or label.is_phase or label.is_amplitude
    is_quantity = is_quantity or label.is_charge or parse_label(cell).unit == cell
    is_quantity = is_quantity or len(label.name) < 2  # PicoScope's channels are "A" and "B".
    is_constant = len(head.rows) > 8 and all(row[column:][:1] == [cell] for row in head.rows)
    return bool(NOTES.fullmatch(key(label.name))) or (is_constant and not is_quantity)


def _uncommented(row: Row, dialect: Dialect, columns: list[int]) -> Row:
    """Drop the mark from "# time,CH1". A "#" alone may also head a column of sample numbers."""
    if dialect.separator == " " and row[:1] in (["#"], ["%"]) and len(row) != len(columns):
        return row[1:]
    return [re.sub(r"^[#%]\s*(?=[^\d\s])", "", cell) for cell in row[:1]] + row[1:]


def _starts_data(row: Row, columns: list[int], texts: set[int]) -> bool:
    """Whether the data start at this row. A damaged row counts, so that it is refused later."""
    cells = [row[i] for i in columns if i < len(row) and row[i]]
    numbers = sum(map(is_number, cells))
    if not numbers:
        return False
    if any(cell for i, cell in enumerate(row[: columns[0]]) if i not in texts):
        # A setting beside the numbers has room for its name and its value. Otherwise the numbers
        # are its values, one for each channel.
        return columns[0] >= 2 and numbers == len(columns)
    if is_number(cells[0]):
        return 2 * numbers >= len(cells)
    return numbers == len(columns) - 1 and _DAMAGED_NUMBER.fullmatch(cells[0]) is not None


def _numbers_columns(rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2, ... or 1, 2, 3, ..., as pandas heads its columns."""
    numbers = [cell for cell in rows[0] if is_number(cell)]
    later = [row for row in rows[1:] if row]
    if not later or numbers not in ([str(i + j) for i in range(len(numbers))] for j in (0, 1)):
        return False
    if len(numbers) < sum(map(bool, rows[0])):  # Other columns have names, such as "phase".
        return len(numbers) >= 8
    if not rows[0][0] and later[0][0]:
        return True
    return len(numbers) > 1 and not any(cell.lstrip("-").isdigit() for row in later for cell in row)


def _setting_beside(row: Row, columns: list[int], texts: set[int]) -> Row | None:
    """The row's cells outside the numbers, if they are a setting's name and its value."""
    free = set(range(columns[-1])).difference(columns, texts)
    has_room = any(i + 1 in free and row[i] and not is_number(row[i]) for i in free if i < len(row))
    return [cell if i in free else "" for i, cell in enumerate(row)] if has_room else None
