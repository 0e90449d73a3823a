"""Find the column labels and the settings among the header rows of any text table."""

import re

from pdfast.data.recording import MAX_CHANNELS
from pdfast.io.dates import has_day
from pdfast.io.labels import NOTES, Label, key, parse_label
from pdfast.io.settings import Settings
from pdfast.io.text.dialect import is_number
from pdfast.io.text.head import Head, Row
from pdfast.io.units import in_degrees, in_picocoulombs, in_seconds, in_volts

MAX_HEADER_ROWS = 2000
_OTHER_UNITS = ("", "-", "a", "amp", "ampere", "w", "watt", "counts", "sequence", "unknown")
_STATES_VALUE = re.compile(r"^[-+]?\.?\d[-+\d.,eE]*+ ?[^\W\d]{0,3}(/div)?$|[=:]\s*[-+]?\.?\d")


def read_header(head: Head) -> tuple[list[Label] | None, Settings]:
    if len(head.above) > MAX_HEADER_ROWS:
        raise ValueError(f"more than {MAX_HEADER_ROWS} lines of text come before the numbers")
    settings = Settings()
    labelled = [row for row in head.above if not _take_settings(row, settings)]
    for row in head.beside:
        _take_settings(row, settings)
    return _labels(labelled, head), settings


def _take_settings(row: Row, settings: Settings) -> bool:
    """Keep the settings in a row, and say whether it starts with one."""
    cells = [cell for cell in row[:64] if cell not in ("=", ":")]
    taken: list[bool] = []
    for i, cell in enumerate(cells):
        name, *values = re.split(r"[=:]", cell, maxsplit=1)
        later = cells[i + 1 :]
        if key(name) == "source" and i and cells[i - 1] and cell != cells[0]:
            later = []  # It heads a column, and names no channel.
        if not any(values):  # The name may come again, before the next channel's value.
            values = later[: later.index(cell)] if cell in later else later
        elif has_day(values[0]):
            values += later[:1]  # A space may part the day from the time.
        # Where spaces separate cells, they also split a name such as "Sample Interval".
        if i == 1 and not taken[0] and settings.take(f"{cells[0]} {name}", values):
            taken = [True, True]
        else:
            taken.append(settings.take(name, values))
    return any(taken[:1]) or row[0].endswith((":", "="))


def _labels(rows: list[Row], head: Head) -> list[Label] | None:
    columns = head.columns
    rows = [row for row in rows if any(cell.strip("-=") for cell in row)]  # A rule, or no units.
    if rows and _are_units(rows[-1]):
        rows[-1] = rows[-1] + [""] * (columns[-1] + 1 - len(rows[-1]))
    while len(rows) > 1 and len(rows[-1]) == 1 < len(columns):  # a note under the header
        _refuse_lost_header(rows.pop(), columns)
    if not rows:
        return None
    lower = _cells_over(rows[-1], head)
    if lower is None:
        _refuse_lost_header(rows[-1], columns)
        if len(rows) > 1 and any(map(is_number, rows[-1])) and _is_header(rows[:-1], head):
            raise _damaged(rows[-1])
        return None
    labels = [parse_label(cell) for cell in lower]
    upper = [parse_label(cell) for cell in (rows[1:] and _cells_over(rows[-2], head)) or []]
    if _are_units(lower):
        units = [label.unit or label.name.strip("-") for label in labels]
        pairs = zip(upper or labels, units, strict=True)
        return [Label(label.name, unit or (label.unit if upper else "")) for label, unit in pairs]
    if not any(label.unit for label in labels) and any(in_volts(b.unit) for b in upper[1:]):
        return upper
    return labels


def _cells_over(row: Row, head: Head) -> Row | None:
    """The row's cells over the numbers, if it is a header of the table's width."""
    # Rows need no cell under a name such as "Comment".
    spare = row[max(head.width, head.columns[-1] + 1) :]
    if len(row) <= head.columns[-1] or not all(not c or NOTES.fullmatch(key(c)) for c in spare):
        return None
    cells = [row[i] for i in head.columns]
    first = parse_label(cells[0])
    heads_axis = first.is_named_time or first.is_index or key(first.name) in ("", "x")
    numbers = [cell for cell in cells if is_number(cell)]
    if all(map(str.isdigit, numbers)) and numbers == sorted(set(numbers), key=float):
        # Channels and samples may be numbered, but "Range (mV),50" is a setting.
        is_setting = not (heads_axis or cells[0][0].isdigit()) and any(
            map(_STATES_VALUE.search, cells)
        )
        return None if is_setting and len(numbers) < min(len(cells), 8) else cells
    if len(cells) > 2 and len(numbers) >= len(cells) - 1 and not first.unit and not head.columns[0]:
        raise _damaged(cells)
    return None


def _is_header(rows: list[Row], head: Head) -> bool:
    """Whether the last of these is the header, so that the numbers must start right under it."""
    names = _cells_over(rows[-1], head) or []
    labels = [] if any(map(_STATES_VALUE.search, names)) else list(map(parse_label, names))
    # A block of settings has several rows as wide as the table, and a header is alone.
    if len(labels) > 1 and sum(len(row) >= len(labels) for row in head.above) == 2:
        return True
    return any(label.is_named_time or label.is_phase or label.unit for label in labels)


def _damaged(row: Row) -> ValueError:
    return ValueError(f"the row that starts with {row[0][:40]!r} is not all numbers")


def _are_units(cells: Row) -> bool:
    units = [cell for cell in cells if _is_unit(cell)]
    others = sum(cell.casefold() in _OTHER_UNITS for cell in cells)
    return bool(units) and (
        len(units) + others == len(cells) or len(units) > max(len(cells) / 2, 1)
    )


def _is_unit(cell: str) -> bool:
    # One letter, such as "C", is more often a channel's name.
    of_pulses = (len(cell) > 1 or cell == "\u00b0") and (in_degrees(cell) or in_picocoulombs(cell))
    return bool(
        in_volts(cell) or in_seconds(cell) or of_pulses or re.fullmatch(r"[(\[].*[)\]]", cell)
    )


def _refuse_lost_header(row: Row, columns: list[int]) -> None:
    """Refuse a header that does not fit the table: skipping it as a title would lose its units."""
    text = " ".join(row)
    names_only = len(row) > 1 and not re.search(r"\d[:/.,-]\d", text)
    labels = [parse_label(cell) for cell in row[:64]]
    has_time = any(label.is_time for label in labels[:2])
    has_phase = len(row) >= len(columns) and any(label.is_phase for label in labels)
    has_volts = sum(bool(in_volts(label.unit)) for label in labels) > 1
    too_wide = len(row) > len(columns) > MAX_CHANNELS
    timed = re.search(r"[(\[][mun\u00b5\u03bc\ufffd]s[)\]]", text, re.IGNORECASE)
    if timed or (names_only and (has_time or has_phase or has_volts or too_wide)):
        raise ValueError(
            f"the header that starts with {row[0][:40]!r} has {len(row)} cells, "
            f"but the rows have {len(columns)} values"
        )
