"""Find the column labels and the settings among the header rows of a text table."""

import itertools
import re

from pdfast.io.columns import MAX_CHANNELS
from pdfast.io.labels import Label, key, parse_label
from pdfast.io.settings import Settings
from pdfast.io.text_dialect import is_number
from pdfast.io.text_table import Table
from pdfast.io.units import in_seconds, in_volts

# Header cells that stand over no data: Rigol's time base, and LabVIEW's comments.
_SPARE = re.compile(r"start|increment|comment|t0.*|tinc.*")
_OTHER_UNITS = ("", "-", "a", "amp", "ampere", "w", "watt", "counts", "sequence", "unknown")
MAX_HEADER_ROWS = 2000  # not counting LeCroy's list of segments


def read_header(table: Table) -> tuple[list[Label] | None, Settings]:
    settings = Settings()
    rows = []
    for row in table.above:
        if re.fullmatch(r"#\d+", row[0]) and len(row) > 2 and is_number(row[-1]):  # LeCroy segment
            settings.frame_times.append(float(row[-1].replace(",", ".")))
        else:
            rows.append(row)
    if len(rows) > MAX_HEADER_ROWS:
        raise ValueError(f"more than {MAX_HEADER_ROWS} lines of text come before the numbers")
    labelled = [row for row in rows if not _take_settings(row, settings)]
    for row in table.beside:
        _take_settings(row, settings)
    for names, values in itertools.pairwise(rows):  # Rigol puts the value under its name
        for name, value in zip(names[:64], values, strict=False):
            if key(name) == "increment" and is_number(value):
                settings.take(name, [value])
    return _labels(labelled, table.columns), settings


def _take_settings(row: list[str], settings: Settings) -> bool:
    """Keep the settings in a row, and say whether it starts with one."""
    cells = [cell for cell in row[:64] if cell not in ("=", ":")]
    taken: list[bool] = []
    for i, cell in enumerate(cells):
        name, *values = re.split(r"[=:]", cell, maxsplit=1)
        if not any(values):
            values = list(itertools.takewhile(bool, cells[i + 1 :]))
        # Where spaces separate cells, they also split a name such as "Sample Interval".
        if i == 1 and not taken[0] and settings.take(f"{cells[0]} {name}", values):
            taken = [True, True]
        else:
            taken.append(settings.take(name, values))
    return any(taken[:1]) or row[0].endswith((":", "="))


def _labels(rows: list[list[str]], columns: list[int]) -> list[Label] | None:
    if rows and _are_units(rows[-1]):
        rows[-1] = rows[-1] + [""] * (columns[-1] + 1 - len(rows[-1]))
    while len(rows) > 1 and len(rows[-1]) == 1 < len(columns):  # a note under the header
        _refuse_lost_header(rows.pop(), columns)
    if not rows:
        return None
    lower = _cells_over(rows[-1], columns)
    if lower is None:
        _refuse_lost_header(rows[-1], columns)
        return None
    labels = [parse_label(cell) for cell in lower]
    upper = [parse_label(cell) for cell in (rows[1:] and _cells_over(rows[-2], columns)) or []]
    if _are_units(lower):
        units = [label.unit or label.name.strip("-") for label in labels]
        pairs = zip(upper or labels, units, strict=True)
        return [Label(label.name, unit or (label.unit if upper else "")) for label, unit in pairs]
    if not any(label.unit for label in labels) and any(in_volts(b.unit) for b in upper[1:]):
        return upper
    for row in rows:  # Rigol names the channels above a header of "Voltage (V)"
        if key(row[0]) == "channeldata" and (names := _cells_over(row, columns)):
            return labels[:1] + [Label(n, b.unit) for n, b in zip(names, labels, strict=True)][1:]
    return labels


def _cells_over(row: list[str], columns: list[int]) -> list[str] | None:
    """The row's cells over the data, if it is a header of the table's width."""
    width = columns[-1] + 1
    spare = all(not cell or is_number(cell) or _SPARE.fullmatch(key(cell)) for cell in row[width:])
    if len(row) < width or not spare:
        return None
    cells = [row[i] for i in columns]
    numbers = [cell for cell in cells if is_number(cell)]
    if all(map(str.isdigit, numbers)) and numbers == sorted(set(numbers), key=float):
        return cells  # channel or sample numbers, if any
    if len(cells) > 2 and len(numbers) >= len(cells) - 1 and not parse_label(cells[0]).unit:
        raise ValueError(f"the row that starts with {cells[0][:40]!r} is not all numbers")
    return None


def _are_units(cells: list[str]) -> bool:
    units = [c for c in cells if in_volts(c) or in_seconds(c) or re.fullmatch(r"[(\[].*[)\]]", c)]
    others = sum(cell.casefold() in _OTHER_UNITS for cell in cells)
    return bool(units) and (
        len(units) + others == len(cells) or len(units) > max(len(cells) / 2, 1)
    )


def _refuse_lost_header(row: list[str], columns: list[int]) -> None:
    """A title may be skipped, but a header that does not fit would take its units with it."""
    text = " ".join(row)
    names_only = len(row) > 1 and not re.search(r"\d[:/.,-]\d", text)
    labels = [parse_label(cell) for cell in row[:64]]
    has_time = any(label.is_time for label in labels[:2])
    has_volts = sum(bool(in_volts(label.unit)) for label in labels) > 1
    too_wide = len(row) > len(columns) > MAX_CHANNELS
    timed = re.search(r"[(\[][mun\u00b5\u03bc]s[)\]]", text, re.IGNORECASE)
    if timed or (names_only and (has_time or has_volts or too_wide)):
        raise ValueError(
            f"the header that starts with {row[0][:40]!r} has {len(row)} cells, "
            f"but the rows have {len(columns)} values"
        )
