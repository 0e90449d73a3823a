"""A review as plain values, from a TOML file or a dict. An invalid edit is refused by name."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from pdfast._atomic import FilePath
from pdfast._toml import toml_file
from pdfast.decide.judgement import NATURES, Nature
from pdfast.review.ranges import QUANTITIES, Ranges

NOTES = ("engineer", "test_voltage", "sensor", "comment")
_KEYS = {
    "ignore": ("reason", "number", "channel", *QUANTITIES),
    "split": ("reason", "number", "nature", "kind", *QUANTITIES),
    "source": ("reason", "number", "nature", "kind", "merge_with"),
}
_MOST_EDITS = 200


@dataclass(frozen=True)
class Edit:
    action: str  # "ignore", "split" or "source"
    name: str  # for messages, such as "ignore 2"
    reason: str
    numbers: tuple[int, ...]
    channel: str | None
    ranges: Ranges
    nature: Nature | None
    kind: str | None
    merge_with: int | None


@dataclass(frozen=True)
class Review:
    notes: Mapping[str, str]  # for each of NOTES
    captures: frozenset[str]  # the capture ids that the review or its edits name
    edits: tuple[Edit, ...]
    is_for_many: bool = False

    def for_many(self) -> "Review":
        """Mark the review as for many captures. Refuses one that names a source or a capture."""
        if numbered := next((edit for edit in self.edits if edit.numbers), None):
            raise ValueError(
                f"the review's {numbered.name} names source {numbered.numbers[0]}, and that number "
                "means another source in each capture. Review one capture at a time, or ignore "
                "those pulses by ranges of phase, height or bandwidth"
            )
        if self.captures:
            raise ValueError(f"the review is for capture {min(self.captures)} alone, not for many")
        return replace(self, is_for_many=True)

    def counted_from(self, seconds: float) -> "Review":
        """The same review, for samples that start this far into a stream."""

        def moved(edit: Edit) -> Edit:
            low, high = edit.ranges["time_s"]
            return replace(edit, ranges={**edit.ranges, "time_s": (low - seconds, high - seconds)})

        return replace(
            self, edits=tuple(moved(e) if "time_s" in e.ranges else e for e in self.edits)
        )


ReviewSource = Review | Mapping[str, Any] | FilePath


def review_of(source: ReviewSource) -> Review:
    if isinstance(source, Review):
        return source
    if isinstance(source, Mapping):
        return _review(source)
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"review takes a dict or a TOML file, not {type(source).__name__}")
    with toml_file(source, "a review") as given:
        return _review(given)


def _review(given: Mapping[str, Any]) -> Review:
    _require_known(given, (*NOTES, "capture", *_KEYS), "the review")
    edits, captures = [], {_text(given, "capture", "the review")}
    for action in _KEYS:
        tables = given.get(action, [])
        tables = [tables] if isinstance(tables, Mapping) else tables
        if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
            raise ValueError(f"the review's {action} must be a list of tables, as [[{action}]]")
        if len(tables) > _MOST_EDITS:
            raise ValueError(
                f"the review has {len(tables):,} of {action}; {_MOST_EDITS} is the most"
            )
        edits += [_edit(action, f"{action} {n}", table) for n, table in enumerate(tables, 1)]
        captures |= {_text(table, "capture", f"the review's {action}") for table in tables}
    notes = {key: _text(given, key, "the review") for key in NOTES}
    return Review(notes, frozenset(captures - {""}), tuple(edits))


def _edit(action: str, name: str, table: Mapping[str, Any]) -> Edit:
    where = f"the review's {name}"
    _require_known(table, (*_KEYS[action], "capture"), where)
    if not (isinstance(table.get("reason"), str) and table["reason"].strip()):
        raise ValueError(f"{where} needs a reason, in words")
    ranges = {key: _ends(table[key], key, where) for key in QUANTITIES if key in table}
    given = table.get("number", [])
    is_list = isinstance(given, list | tuple) and (action == "ignore" or "number" not in table)
    numbers = tuple(_number(one, "number", where) for one in (given if is_list else [given]))
    nature, kind = _text(table, "nature", where).lower(), _text(table, "kind", where)
    merge_with = (
        _number(table["merge_with"], "merge_with", where) if "merge_with" in table else None
    )
    if action != "ignore" and not numbers:
        raise ValueError(f"{where} needs the number of a source")
    if action != "source" and not ranges and not (action == "ignore" and numbers):
        raise ValueError(f"{where} needs a range of one of {', '.join(QUANTITIES)}")
    if action == "source" and not (nature or kind or merge_with is not None):
        raise ValueError(f"{where} needs a nature, a kind or merge_with")
    if nature and nature not in NATURES:
        raise ValueError(f"{where} has the nature {nature!r}: give {', '.join(NATURES)}")
    if kind and nature not in ("", "pd"):
        raise ValueError(f"{where} gives a kind of discharge to a source that it calls {nature}")
    ruled: Any = nature or None
    channel = _text(table, "channel", where) if "channel" in table else None
    reason = table["reason"].strip()
    return Edit(action, name, reason, numbers, channel, ranges, ruled, kind or None, merge_with)


def _require_known(table: Mapping[str, Any], keys: Collection[str], where: str) -> None:
    for key in table:
        if key not in keys:
            raise ValueError(f"{where} has the unknown key {key!r}: it takes {', '.join(keys)}")


def _text(table: Mapping[str, Any], key: str, where: str) -> str:
    value = table.get(key, "")
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise ValueError(f"{where} needs text in quotes as its {key}, not {value!r}")
    return str(value).strip()


def _number(value: object, key: str, where: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{where} needs a source's number as its {key}, not {value!r}")
    return int(value)


def _ends(value: Any, key: str, where: str) -> tuple[float, float]:
    ends = list(value) if isinstance(value, list | tuple | np.ndarray) else []
    if len(ends) != 2 or any(isinstance(end, bool) or not isinstance(end, Real) for end in ends):
        raise ValueError(f"{where} needs two numbers as its {key}, as [from, to], not {value!r}")
    low, high = map(float, ends)
    if key == "phase_deg" and not (abs(low) <= 720 and abs(high) <= 720):
        raise ValueError(f"{where} needs degrees from 0 to 360 as its {key}, not {value!r}")
    if math.isnan(low) or math.isnan(high) or (low > high and key != "phase_deg"):
        raise ValueError(f"{where} needs its {key} from the lower end to the higher, not {value!r}")
    return low, high
