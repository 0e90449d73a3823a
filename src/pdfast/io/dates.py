"""Dates as instruments write them. One that is unset or ambiguous is None, and never an error."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*"
_DAY = re.compile(
    rf"(?<![\d:])(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d{{1,4}}[-/ .]+{_MONTH}[-/ ,]+\d{{1,4}})"
    rf"(?![\d:])|{_MONTH} +\d\d?(?:,? +\d\d:\d\d:\d\d)?,? +\d{{4}}",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d?)(?::(\d\d?(?:[.,]\d+)?)|(?![\d.,])) ?([ap]m)? ?"
    r"(z\b|utc\b|gmt\b)?([-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)
_FIRST_YEAR = 1981  # A clock that was never set counts from 1904, 1970 or 1980.


def has_day(text: str) -> bool:
    return _DAY.search(text) is not None


def parse_date(text: str) -> datetime | None:
    """The date in a text, at midnight if it gives no time. It is aware if it names its zone."""
    if not (day := _DAY.search(text)):
        return None
    clock = _CLOCK.search(text)
    parts = re.findall(r"\d+|[a-z]+", _CLOCK.sub("", day[0]).casefold())
    if not (numbers := _year_month_day(parts)):
        return None
    if not clock:
        return date_of(*numbers)
    hour, minute, second, half, utc, offset = clock.groups()
    hours = int(hour) % 12 + 12 * (half.casefold() == "pm") if half else int(hour)
    date = date_of(*numbers, hours, int(minute), float((second or "0").replace(",", ".")))
    if date is None or not (utc or offset):
        return date
    try:
        return date.replace(tzinfo=datetime.strptime(offset or "Z", "%z").tzinfo)
    except ValueError:
        return None


def _year_month_day(parts: list[str]) -> tuple[int, int, int] | None:
    month = next((_MONTHS.index(part[:3]) + 1 for part in parts if part.isalpha()), None)
    numbers = [part for part in parts if part.isdigit()]
    if len(numbers[0]) == 4:
        return int(numbers[0]), month or int(numbers[1]), int(numbers[-1])
    if len(numbers[-1]) != 4:  # A year of two digits may be the day.
        return None
    year, first, second = int(numbers[-1]), int(numbers[0]), int(numbers[-2])
    if month:
        return year, month, first
    if first != second and max(first, second) <= 12:
        return None
    return year, min(first, second), max(first, second)


def date_of(
    year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: float = 0
) -> datetime | None:
    if year < _FIRST_YEAR or not 0 <= second < 61:
        return None
    try:
        return datetime(year, month, day, hour, minute) + timedelta(seconds=second)
    except (ValueError, OverflowError):
        return None


def utc_date(seconds: float, since_year: int) -> datetime | None:
    """The date that lies this many seconds after the start of a year in UTC, or None if unset."""
    try:
        date = datetime(since_year, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    except (ValueError, OverflowError):
        return None
    return date if date.year >= _FIRST_YEAR else None
