"""How a text table separates its cells and writes its decimals."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)(?:e[-+]?[0-9]++)?|nan|inf(?:inity)?)",
    re.IGNORECASE,
)
# With both marks in it, the last one marks the decimals and the other groups the thousands.
_GROUPED = re.compile(
    r"[-+]?[1-9][0-9]{0,2}(?:(?:(?:,[0-9]{3})++\.|(?:\.[0-9]{3})++,)[0-9]++"
    r"|(?:[ '][0-9]{3})++(?:[.,][0-9]++)?)"
)
_MAY_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SEPARATORS = "\t;|, "
_SPACED_CELL = re.compile(r'"[^"]*+"|[^\s(\[]++(?: [(\[][^\s)\]]*+[)\]](?=\s|$))?(?:\S++)?|\S++')


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def decimal_mark(cell: str) -> str:
    """Of a cell that is a number: a point, a comma or none."""
    return max(".,", key=cell.rfind) if "." in cell or "," in cell else ""


def number_in(cell: str) -> float:
    """The value of a cell that is a number, with a decimal point or a decimal comma."""
    groups = "[. ']" if decimal_mark(cell) == "," else "[, ']"
    return float(re.sub(groups, "", cell).replace(",", "."))


def split(line: str, separator: str) -> list[str]:
    """A line's cells, without their quotes and padding, or the empty ones at its end."""
    if separator == " ":
        cells = [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            cells = [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal_comma: bool | None  # None until a number with decimals is seen


def find_dialect(lines: list[str], above: str) -> Dialect:
    """The dialect of some lines of numbers. `above` is the line before them."""
    separator = Counter(map(_separator_of, reversed(lines))).most_common(1)[0][0]
    is_grouped = all(is_number(line.strip()) for line in lines)  # such as "1,499.7"
    if separator == "," and (is_grouped or not any("." in line or '"' in line for line in lines)):
        separator = _comma_as_separator([line.strip() for line in lines], above)
    return Dialect(
        separator, has_decimal_comma([split(line, separator) for line in lines], separator)
    )


def has_decimal_comma(rows: list[list[str]], separator: str) -> bool | None:
    """None if no number has a mark. Refuses a mark that may group thousands, as in "1.200"."""
    numbers = [(i, cell) for row in rows for i, cell in enumerate(row) if is_number(cell)]
    points, commas = ([n for n in numbers if decimal_mark(n[1]) == mark] for mark in ".,")
    # With fixed decimals no number is written whole, and otherwise not all have three decimals.
    whole = {i for i, cell in numbers if cell.lstrip("+-0").isdigit()}
    is_english = separator == "," and any(len(row) > 1 for row in rows)
    for marked in (commas, [] if is_english else points):
        if not (marked and all(_MAY_BE_GROUPED.fullmatch(cell) for _, cell in marked)):
            continue
        is_unusual = (marked is commas) != (separator == ";") and len(marked) < len(numbers)
        is_unusual = is_unusual and not (commas and points and separator == ";")
        if is_unusual or whole.intersection(i for i, _ in marked):
            raise ValueError(
                f"{marked[0][1]!r} may hold a decimal {'comma' if marked is commas else 'point'} "
                "or a thousands separator: export it with decimal points and no digit grouping"
            )
    return len(commas) > len(points) if commas or points else None


def _separator_of(line: str) -> str:
    splits = {s: split(line, s) for s in _SEPARATORS if s in line.strip(" \n")}
    for enough in (all, any):  # The line may have a column of text.
        for separator, cells in splits.items():
            # In "0,5 200" the comma marks a decimal, and the space groups no thousands.
            if enough(is_number(c) and not (separator == "," and " " in c) for c in cells if c):
                return separator
    return "," if "," in line and not re.search(r"[\t;|]", line) else _present(line)


def _present(line: str) -> str:
    return next((separator for separator in _SEPARATORS if separator in line.strip()), ",")


def _comma_as_separator(lines: list[str], above: str) -> str:
    """Lines such as "12,5" are two integers or one decimal. Returns ";" for the latter."""
    if not any("," in line.strip(",") for line in lines):
        return ","
    decimal = any(re.search(r"^-0,\d|\d,0\d", line) for line in lines)
    if not all(is_number(line) for line in lines):
        if any(re.search(r"(^|,)-?0,0\d", line) for line in lines):
            raise ValueError("commas mark both cells and decimals: export with another separator")
        return ","
    if decimal or ("." in "".join(lines) and not all("," in line for line in lines)):
        return ";"
    numbered = [line.partition(",")[0] for line in lines[:3]] in (list("012"), list("123"))
    if numbered or len(split(above, ",")) == 2:
        return ","
    raise ValueError(
        f"{lines[-1]!r} may be two numbers, or one with a decimal comma or grouped thousands: "
        "add a header that names both columns, or export with decimal points"
    )
