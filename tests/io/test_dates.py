from datetime import UTC, datetime

import pytest

from pdfast.io.dates import parse_date


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-21T14:05:09",
        "2024/3/21 14:5:9,000",
        "21-Mar-2024 14:05:09",
        "21 MARCH 2024 14:05:09:00",
        "21.03.2024 14:05:09",
        "3/21/2024 2:05:09 PM",
        "Thu Mar 21 14:05:09 2024",
        "14:05:09 March 21, 2024",
    ],
)
def test_spellings(text):
    assert parse_date(text) == datetime(2024, 3, 21, 14, 5, 9)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "01/02/2024 10:00",
        "21-Mar-24",
        "0000-00-00 00:00:00",
        "1970-01-01 00:00:00",
        "2024-02-30",
        "2024-03-21 25:00",
        "2024-03-21 10:00+99:00",
    ],
)
def test_an_unset_or_ambiguous_date_is_none(text):
    assert parse_date(text) is None


@pytest.mark.parametrize("text", ["2024-03-21T14:05:09Z", "2024-03-21 15:05:09+01:00"])
def test_a_zone_is_kept(text):
    assert parse_date(text) == datetime(2024, 3, 21, 14, 5, 9, tzinfo=UTC)
