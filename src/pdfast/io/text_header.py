"""Find the column labels and the settings among the header rows of a text table."""

import itertools
import re

from pdfast.io.labels import Label, key, parse_label
from pdfast.io.settings import Settings
from pdfast.io.text_dialect import is_number
from pdfast.io.text_table import Table
from pdfast.io.units import in_seconds, in_volts

# Header cells that stand over no data: Rigol's time base, and LabVIEW's comments.
_SPARE = re.compile(r"start|increment|comment|t0.*|tinc.*")


def read_header(table: Table) -> tuple[list[Label] | None, Settings]:
    settings = Settings()
    rows = [row for row in map(_uncommented, table.above) if row]
    labelled = [row for row in rows if not _take_settings(row, settings)]
    for row in table.beside:
        _take_settings(row, settings)
    for names, values in itertools.pairwise(rows):
        for name, value in zip(names, values, strict=False):
            if key(name) == "increment" and is_number(value):
                settings.take(name, [value])
    return _labels(labelled, table.columns), settings


def _uncommented(row: list[str]) -> list[str]:
    if row[0] in ("#", "%") and len(row) > 1 and row[1].endswith((":", "=")):
        return row[1:]
    return [re.sub(r"^[#%]\s+", "", row[0]), *row[1:]]


def _take_settings(row: list[str], settings: Settings) -> bool:
    """Keep the settings in a row, and say whether it starts with one."""
    if re.fullmatch(r"#\d+", row[0]) and len(row) > 2 and is_number(row[-1]):  # a LeCroy segment
        settings.frame_times.append(float(row[-1].replace(",", ".")))
        return True
    taken = []
    for i, cell in enumerate(row[:64]):
        name, *value = re.split(r"[=:]", cell, maxsplit=1)
        if not any(value):
            value = [*row[i + 1 : 64], ""]
            value = value[: value.index("")]
        taken.append(settings.take(name, value))
    return taken[0]


def _labels(rows: list[list[str]], columns: list[int]) -> list[Label] | None:
    # A note may stand between the header and the numbers.
    while len(rows) > 1 and len(rows[-1]) == 1 < len(columns):
        _refuse_lost_header(rows.pop(), columns)
    if not rows:
        return None
    last = _cells_over(rows[-1], columns)
    if last is None:
        _refuse_lost_header(rows[-1], columns)
        return None
    labels = [parse_label(cell) for cell in last]
    names = _cells_over(rows[-2], columns) if len(rows) > 1 else None
    if _are_units(last):
        units = [label.unit or label.name for label in labels]
        names = names or [label.name for label in labels]
        return [Label(parse_label(n).name, unit) for n, unit in zip(names, units, strict=True)]
    for row in rows:  # Rigol names the channels above a header of "Voltage (V)"
        if key(row[0]) == "channeldata" and (names := _cells_over(row, columns)):
            return labels[:1] + [Label(n, b.unit) for n, b in zip(names, labels, strict=True)][1:]
    return labels


def _cells_over(row: list[str], columns: list[int]) -> list[str] | None:
    """The row's cells over the data, if it is a header of the table's width."""
    width = columns[-1] + 1
    if row[0] in ("#", "%") and len(row) == width + 1:
        row = row[1:]
    spare = all(not cell or is_number(cell) or _SPARE.fullmatch(key(cell)) for cell in row[width:])
    if len(row) < width or not spare:
        return None
    cells = [row[i] for i in columns]
    if any(is_number(cell) and not cell.isdigit() for cell in cells):
        if len(cells) > 2 and all(map(is_number, cells[1:])) and not parse_label(cells[0]).unit:
            raise ValueError(f"the row that starts with {cells[0][:40]!r} is not all numbers")
        return None
    return cells


def _are_units(cells: list[str]) -> bool:
    def is_unit(cell: str) -> bool:
        return bool(in_volts(cell) or in_seconds(cell) or re.fullmatch(r"[(\[].*[)\]]", cell))

    others = ("", "a", "amp", "ampere", "w", "watt", "counts", "sequence", "unknown")
    return any(map(is_unit, cells)) and all(is_unit(c) or key(c) in others for c in cells)


def _refuse_lost_header(row: list[str], columns: list[int]) -> None:
    """A title may be skipped, but a header that does not fit would take its units with it."""
    named = len(row) > 1 and not any(is_number(cell) and not cell.isdigit() for cell in row)
    starts_with_time = parse_label(row[0]).is_time and not re.search(r"\d[:/-]\d", "".join(row))
    timed = re.search(r"[(\[][mun\u00b5\u03bc]s[)\]]", "".join(row), re.IGNORECASE)
    if timed or (named and starts_with_time):
        raise ValueError(
            f"the header that starts with {row[0][:40]!r} has {len(row)} cells, "
            f"but the rows have {len(columns)} values"
        )
