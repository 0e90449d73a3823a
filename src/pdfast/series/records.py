"""Sightings, sources and alarms as rows of the database. No query here grows with the history."""

import json
from collections import Counter
from dataclasses import astuple, dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from pdfast.decide.nature import Nature
from pdfast.decide.verdict import Outcome
from pdfast.review.record import AppliedEdit, Reviewed
from pdfast.series.alarms import Alarm
from pdfast.series.database import Database
from pdfast.series.matching import Known
from pdfast.series.sighting import Sighting
from pdfast.series.signature import Signature

_POINT = np.dtype([("phase_deg", "<f2"), ("sizes", "<f4")])
_SAME_RATE = 1e-3
_MOST_EDITS, _WORDS = 10, 200  # of a capture's review: edits, and characters of each text
# A capture is compared with this many sightings of each source; and with the latest of those
# that have raised an alarm, and of the others.
_COMPARED, _ANNOUNCED, _OTHERS = 3, 64, 16


@dataclass(frozen=True)
class KnownSource:
    """A source that a history has seen.

    Attributes:
        id: from 1. It never changes, and is not the source's number in any one capture.
        nature, kind: as for a capture's source, from its latest captures together.
        first_seen, last_seen: the times of the first and the last capture that show it.
        channel: the name of its channel.
    """

    id: int
    nature: Nature
    kind: str | None
    first_seen: datetime
    last_seen: datetime
    channel: str


class Place(NamedTuple):
    """Where a capture lies in the order of time."""

    time_s: float
    capture: int


def text(name: str) -> str:
    """SQLite takes only valid Unicode, which a file's name need not be."""
    return name.encode(errors="backslashreplace").decode()


def channel_id(database: Database, name: str, fs: float | None, unit: str) -> int:
    """Another name may be another sensor, and another rate or unit gives other sizes."""
    rows = database.rows(
        "SELECT id FROM channels WHERE name = ? AND unit = ? AND abs(fs - ?3) <= ? * fs",
        *(text(name), text(unit), fs or 0, _SAME_RATE),
    )
    return (
        rows[0][0] if rows else database.insert("channels", None, text(name), fs or 0, text(unit))
    )


def add_sighting(database: Database, source: int, place: Place, sighting: Sighting) -> None:
    figures = {f.name: getattr(sighting, f.name) for f in fields(sighting) if f.repr}
    points = np.rec.fromarrays([sighting.phase_deg, sighting.sizes], _POINT)
    database.insert("sightings", source, *place, json.dumps(figures), points.tobytes())
    database.rows("UPDATE sources SET last_s = max(last_s, ?) WHERE id = ?", place.time_s, source)


def sightings(database: Database, source: int, rest: str, *values: object) -> dict[Place, Sighting]:
    """`rest` ends the query."""
    query = f"SELECT time_s, capture, figures, pattern FROM sightings WHERE source = ? {rest}"
    rows = database.rows(query, source, *values)
    return {Place(*row[:2]): _sighting(*row[2:]) for row in sorted(rows)}


def latest_sightings(database: Database, source: int, count: int) -> dict[Place, Sighting]:
    return sightings(database, source, "ORDER BY time_s DESC, capture DESC LIMIT ?", count)


def _sighting(figures: str, pattern: bytes) -> Sighting:
    values, points = json.loads(figures), np.frombuffer(pattern, _POINT)
    values["signature"] = values["signature"] and Signature(*values["signature"])
    columns = {name: points[name].astype(float) for name in ("phase_deg", "sizes")}
    return Sighting(**values | columns)


def known_on(database: Database, channel: int) -> list[Known]:
    """The oldest first."""
    query = (
        "SELECT id, nature FROM sources WHERE channel = ? AND is_announced = ? "
        "ORDER BY last_s DESC LIMIT ?"
    )
    rows = database.rows(query, channel, 1, _ANNOUNCED) + database.rows(query, channel, 0, _OTHERS)
    return [
        Known(id_, nature, list(latest_sightings(database, id_, _COMPARED).values()))
        for id_, nature in sorted(rows)
    ]


def neighbours(database: Database, channel: int, place: Place, count: int) -> list[Any]:
    """The place and the fault of up to this many captures on each side of a channel's."""
    query = (
        "SELECT time_s, capture, fault FROM readings WHERE channel = ? AND (time_s, capture) {} "
        "(?, ?) ORDER BY time_s {order}, capture {order} LIMIT ?"
    )
    sides = query.format("<", order="DESC"), query.format(">", order="ASC")
    rows = [row for side in sides for row in database.rows(side, channel, *place, count)]
    return [(Place(*row[:2]), row[2]) for row in sorted(rows, key=lambda row: row[:2])]


class Reading(NamedTuple):
    channel: str
    capture: int
    time: datetime
    outcome: Outcome
    fault: str | None


def latest_readings(database: Database) -> list[Reading]:
    """The last of each channel, with the very latest first."""
    query = (
        "SELECT time_s, capture, outcome, fault FROM readings WHERE channel = ? "
        "ORDER BY time_s DESC, capture DESC LIMIT 1"
    )
    rows = [
        (*row, name)
        for id_, name in database.rows("SELECT id, name FROM channels")
        for row in database.rows(query, id_)
    ]
    return [
        Reading(name, capture, time_of(database, capture), outcome, fault)
        for _, capture, outcome, fault, name in sorted(rows, key=lambda row: (-row[0], -row[1]))
    ]


def time_of(database: Database, capture: int) -> datetime:
    [[time]] = database.rows("SELECT time FROM captures WHERE id = ?", capture)
    return datetime.fromisoformat(time)


def known_sources(database: Database, only: int | None = None) -> list[KnownSource]:
    seen = (
        "(SELECT time FROM sightings JOIN captures ON captures.id = capture "
        "WHERE source = sources.id ORDER BY time_s {0}, capture {0} LIMIT 1)"
    )
    rows = database.rows(
        f"SELECT sources.id, nature, kind, {seen.format('ASC')}, {seen.format('DESC')}, name "
        "FROM sources JOIN channels ON channels.id = channel "
        "WHERE sources.id BETWEEN ? AND ? ORDER BY sources.id",
        *((only, only) if only else (0, 2**62)),
    )
    parse = datetime.fromisoformat
    return [
        KnownSource(id_, nature, kind, parse(first), parse(last), channel)
        for id_, nature, kind, first, last, channel in rows
        if first
    ]


def review_text(review: Reviewed | None) -> str | None:
    """The engineer, and each edit that touched a pulse. What would be too long is cut short."""
    edits = [edit for edit in review.edits if edit.pulses] if review else []
    if not (review and edits):
        return None
    kept = [[e.action[:_WORDS], e.reason[:_WORDS], e.pulses] for e in edits[:_MOST_EDITS]]
    return text(json.dumps([review.engineer[:_WORDS], kept], ensure_ascii=False))


def reviews(database: Database) -> list[tuple[str, AppliedEdit]]:
    """Each engineer's edits, with the pulses that they touched in all the captures."""
    touched = Counter[tuple[str, str, str]]()
    for [review] in database.rows("SELECT review FROM captures WHERE review IS NOT NULL"):
        engineer, edits = json.loads(review)
        for action, reason, pulses in edits:
            touched[engineer, action, reason] += pulses
    return [(who, AppliedEdit(what, why, "", n, "")) for (who, what, why), n in touched.items()]


def add_alarm(database: Database, alarm: Alarm, *, is_sent: bool) -> None:
    values = [v.isoformat() if isinstance(v, datetime) else v for v in astuple(alarm)]
    database.insert(
        "alarms", None, *(text(v) if isinstance(v, str) else v for v in values), is_sent
    )


def alarms(database: Database, condition: str = "1") -> dict[int, Alarm]:
    """By their numbers, in the order in which they were raised."""
    rows = database.rows(f"SELECT * FROM alarms WHERE {condition} ORDER BY id")
    return {
        id_: Alarm(kind, source, summary, channel, *map(datetime.fromisoformat, (since, when)))
        for id_, kind, source, summary, channel, since, when, _ in rows
    }
