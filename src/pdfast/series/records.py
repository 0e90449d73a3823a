"""Captures, sources and alarms as rows of the database.

The queries that add a capture take a time that does not grow with the history.
"""

import json
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import count

import numpy as np

from pdfast.decide.judgement import Nature
from pdfast.decide.verdict import HEADLINES
from pdfast.pipeline.result import Diagnosis
from pdfast.review.record import AppliedEdit, Reviewed
from pdfast.series.alarms import Alarm, Note
from pdfast.series.captures import FIRST, LAST, Capture, Place
from pdfast.series.database import Database
from pdfast.series.matching import COMPARED, Track
from pdfast.series.sensor import OTHER_GAIN, Reading
from pdfast.series.sighting import PATTERN, Sighting
from pdfast.series.signature import Signature
from pdfast.series.tracking import CANDIDATES, Channel, valid_text
from pdfast.series.trend import Line, Point, channel_lines

_MOST_EDITS, _MOST_CHARACTERS = 10, 200  # that are kept of a review, and of each text in it
_SIGHTINGS = "SELECT time_s, capture, figures, pattern FROM sightings WHERE source = ?"
_LATEST = "ORDER BY time_s DESC, capture DESC LIMIT ?"

Sightings = dict[Place, Sighting]  # in time order


@dataclass(frozen=True)
class KnownSource:
    """A source that a history has seen.

    Attributes:
        id: from 1. It never changes, and is not the source's number in any one capture.
        nature, kind: as for a capture's source, from its latest captures together.
        first_seen, last_seen: the times of the first and the last capture that show it.
        channel: the name of its channel.
        ruling: the note of an engineer who has ruled on its nature, or None.
    """

    id: int
    nature: Nature
    kind: str | None
    first_seen: datetime
    last_seen: datetime
    channel: str
    ruling: Note | None = None


def add_capture(
    database: Database, key: bytes, when: datetime, name: str, review: Reviewed | None
) -> int | None:
    """Its id, or None if there is a capture with this key already."""
    if database.rows("SELECT 1 FROM captures WHERE key = ?", key):
        return None
    return database.insert(
        "captures", None, key, when.isoformat(), valid_text(name), _review_text(review), time.time()
    )


def has_other_review(database: Database, key: bytes, review: Reviewed | None) -> bool:
    """Whether this capture is stored, and without these edits."""
    stored, text = (
        database.rows("SELECT review FROM captures WHERE key = ?", key),
        _review_text(review),
    )
    return bool(stored and text and stored != [(text,)])


def remove_capture(database: Database, capture: int) -> None:
    for table, column in (("sightings", "capture"), ("readings", "capture"), ("captures", "id")):
        database.rows(f"DELETE FROM {table} WHERE {column} = ?", capture)


def channel_id(database: Database, diagnosis: Diagnosis) -> tuple[int, bool]:
    """A channel that is new is added. It says too if its name had another rate or unit before."""
    rows = database.rows("SELECT id, name, fs, unit FROM channels ORDER BY id")
    ids = {Channel(*row): id_ for id_, *row in rows}
    if (channel := Channel.of(diagnosis).among(ids)) in ids:
        return ids[channel], False
    return database.insert("channels", None, *channel, 0), any(c.name == channel.name for c in ids)


def add_reading(
    database: Database, channel: int, place: Place, diagnosis: Diagnosis, fault: str | None
) -> None:
    outcome, unit = diagnosis.verdict.outcome, valid_text(diagnosis.unit)
    database.insert("readings", channel, *place, outcome, unit, fault, *Reading.of(diagnosis))


def sound_readings(database: Database, channel: int, most: int) -> list[list[Reading]]:
    """The last and the first to come with no fault, since a change was last accepted."""
    query = (
        "SELECT noise_rms, scale, has_sync, pulses FROM readings INDEXED BY sound_readings "
        "WHERE channel = ? AND fault IS NULL AND capture > ? ORDER BY capture {} LIMIT ?"
    )
    [[after]] = database.rows("SELECT usual_after FROM channels WHERE id = ?", channel)
    ends = (database.rows(query.format(order), channel, after, most) for order in ("DESC", "ASC"))
    return [[Reading(*row) for row in rows] for rows in ends]


def is_long_unjudged(database: Database, channel: int, place: Place, most: int) -> bool:
    """Whether so many captures before this one have no verdict, and no source that has an alarm."""
    rows = database.rows(
        f"SELECT time_s, outcome FROM readings WHERE channel = ? AND time_s <= ? {_LATEST}",
        *(channel, place.time_s, most),
    )
    followed = "SELECT 1 FROM sources WHERE channel = ? AND is_announced = 1 AND last_s >= ?"
    is_unjudged = [outcome for _, outcome in rows] == ["unknown"] * most
    return is_unjudged and not database.rows(followed, channel, rows[-1][0])


def times_from(
    database: Database, channel: int, time_s: float, most: int, *, later: bool
) -> list[float]:
    """A channel's distinct times on one side of this one, the nearest first."""
    side, order = (">", "ASC") if later else ("<=", "DESC")
    query = f"SELECT DISTINCT time_s FROM readings WHERE channel = ? AND time_s {side} ?"
    rows = database.rows(f"{query} ORDER BY time_s {order} LIMIT ?", channel, time_s, most)
    return [seconds for [seconds] in rows]


def capture_at(database: Database, channel: int, time_s: float) -> tuple[datetime, float]:
    """The date of a channel's last capture with this time, and when it was added."""
    [[date, added_s]] = database.rows(
        "SELECT time, added_s FROM readings JOIN captures ON id = capture "
        "WHERE channel = ? AND time_s = ? ORDER BY capture DESC LIMIT 1",
        *(channel, time_s),
    )
    return datetime.fromisoformat(date), added_s


def neighbours(
    database: Database, channel: int, place: Place, most: int
) -> dict[Place, str | None]:
    """Up to this many of a channel's captures on each side of a place, each with its fault."""
    query = (
        "SELECT time_s, capture, fault FROM readings WHERE channel = ? AND (time_s, capture) {} "
        "(?, ?) ORDER BY time_s {order}, capture {order} LIMIT ?"
    )
    sides = query.format("<", order="DESC"), query.format(">", order="ASC")
    rows = [row for side in sides for row in database.rows(side, channel, *place, most)]
    return {Place(time_s, capture): fault for time_s, capture, fault in rows}


def new_ids(database: Database) -> Iterator[int]:
    [[last]] = database.rows("SELECT max(id) FROM sources")
    return count((last or 0) + 1)


def add_sighting(database: Database, channel: int, track: Track, place: Place) -> None:
    """Store the track's sighting at this place, and what the track is now judged to be."""
    database.rows(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, NULL, 0) ON CONFLICT (id) DO UPDATE SET "
        "nature = excluded.nature, kind = excluded.kind, is_announced = excluded.is_announced, "
        "last_s = max(last_s, excluded.last_s)",
        *(track.id, channel, track.nature, track.kind and valid_text(track.kind)),
        *(track.is_announced, place.time_s),
    )
    sighting = track.sightings[place]
    figures = {f.name: getattr(sighting, f.name) for f in fields(sighting) if f.repr}
    pattern = np.rec.fromarrays([sighting.phase_deg, sighting.sizes], PATTERN)
    database.insert("sightings", track.id, *place, json.dumps(figures), pattern.tobytes())


def latest_sightings(
    database: Database, source: int, most: int, until: Place = LAST, since: Place = FIRST
) -> Sightings:
    between = "AND (time_s, capture) BETWEEN (?, ?) AND (?, ?)"
    return _sightings(database, source, f"{between} {_LATEST}", *since, *until, most)


def sightings_as_they_came(
    database: Database, source: int, after: int, most: int, *, latest: bool
) -> Sightings:
    """The first or the last to be added, from this capture on."""
    rest = f"AND capture >= ? ORDER BY capture {'DESC' if latest else 'ASC'} LIMIT ?"
    return _sightings(database, source, rest, after, most)


def earliest_sightings(
    database: Database, source: int, channel: int, span: tuple[Place, Place], after: int, most: int
) -> Sightings:
    """Those that the span's last can be compared with: not clipped, and at no higher gain."""
    [[rms, scale]] = database.rows(
        "SELECT noise_rms, scale FROM readings WHERE (channel, time_s, capture) = (?, ?, ?)",
        *(channel, *span[1]),
    )
    rest = (
        "AND (time_s, capture) BETWEEN (?, ?) AND (?, ?) AND capture >= ? AND NOT EXISTS ("
        "SELECT 1 FROM readings AS r WHERE channel = ? AND r.time_s = sightings.time_s "
        "AND r.capture = sightings.capture "
        "AND (fault = 'clipped' OR noise_rms * coalesce(scale, ?) > ?)) "
        "ORDER BY time_s, capture LIMIT ?"
    )
    highest = OTHER_GAIN * (rms or math.inf) * (scale or math.inf)
    values = *span[0], *span[1], after, channel, scale, highest, most
    return _sightings(database, source, rest, *values)


def _sightings(database: Database, source: int, rest: str = "", *values: object) -> Sightings:
    """`rest` ends the query."""
    rows = database.rows(f"{_SIGHTINGS} {rest}", source, *values)
    return {Place(*row[:2]): _sighting(*row[2:]) for row in sorted(rows)}


def _sighting(figures: str, pattern: bytes) -> Sighting:
    values, points = json.loads(figures), np.frombuffer(pattern, PATTERN)
    values["signature"] = values["signature"] and Signature(*values["signature"])
    columns = {name: points[name].astype(float) for name in ("phase_deg", "sizes")}
    return Sighting(**values | columns)


def recent_tracks(database: Database, channel: int, run: Sequence[Place]) -> list[Track]:
    """What `follow` needs: the recent sources, with their sightings in the run and their latest."""
    query = (
        "SELECT id, nature, kind FROM sources WHERE channel = ? AND is_announced = ? "
        "ORDER BY last_s DESC LIMIT ?"
    )
    in_run_or_latest = (
        "AND (time_s, capture) BETWEEN (?, ?) AND (?, ?) "
        f"UNION SELECT * FROM ({_SIGHTINGS} {_LATEST})"
    )
    tracks = []
    for is_announced, most in CANDIDATES.items():
        for id_, nature, kind in database.rows(query, channel, is_announced, most):
            seen = _sightings(database, id_, in_run_or_latest, *min(run), *max(run), id_, COMPARED)
            tracks.append(Track(id_, nature, kind, is_announced, seen))
    return tracks


def captures(database: Database) -> list[Capture]:
    """In the order in which they were added. Each has the gravest outcome of its channels."""
    outcomes, faults = defaultdict(list), defaultdict(list)
    for id_, name, outcome, fault in database.rows(
        "SELECT capture, name, outcome, fault FROM readings JOIN channels ON id = channel "
        "ORDER BY channel"
    ):
        outcomes[id_].append(outcome)
        if fault:
            faults[id_].append((name, fault))
    gravest = {id_: min(some, key=list(HEADLINES).index) for id_, some in outcomes.items()}
    return [
        Capture(id_, name, datetime.fromisoformat(date), gravest[id_], faults=faults[id_])
        for id_, name, date in database.rows("SELECT id, name, time FROM captures ORDER BY id")
    ]


def lines(database: Database, captures: Sequence[Capture]) -> list[Line]:
    """The lines of the sources that have raised an alarm, through these stored captures."""
    by_id, found = {capture.number: capture for capture in captures}, []
    for channel, name in database.rows("SELECT id, name FROM channels ORDER BY id"):
        readings = database.rows(
            "SELECT capture, outcome, unit FROM readings WHERE channel = ? "
            "ORDER BY time_s, capture",
            channel,
        )
        sources = database.rows(
            "SELECT id, nature, kind FROM sources WHERE channel = ? AND is_announced ORDER BY id",
            channel,
        )
        points = [Point(by_id[id_], outcome, unit) for id_, outcome, unit in readings]
        tracks = [
            Track(id_, nature, kind, True, _sightings(database, id_))
            for id_, nature, kind in sources
        ]
        found += channel_lines(name, points, tracks)
    return found


def time_of(database: Database, capture: int) -> datetime:
    [[date]] = database.rows("SELECT time FROM captures WHERE id = ?", capture)
    return datetime.fromisoformat(date)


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
    parse, known = datetime.fromisoformat, []
    ruled = {source: (nature, note) for source, nature, note in rulings(database)}
    for id_, own, kind, first, last, channel in rows:
        if first:
            nature, note = ruled.get(id_, (own, None))
            kind = kind if nature == own else None
            known.append(KnownSource(id_, nature, kind, parse(first), parse(last), channel, note))
    return known


def rulings(database: Database) -> list[tuple[int, Nature, Note]]:
    """In the order in which they were made. The last on a source holds."""
    query = "SELECT source, nature, reason, engineer, time FROM notes WHERE source ORDER BY id"
    return [(source, nature, _note(*note)) for source, nature, *note in database.rows(query)]


def acceptances(database: Database) -> list[Note]:
    query = "SELECT reason, engineer, time FROM notes WHERE alarm IS NULL AND source IS NULL"
    return [_note(*note) for note in database.rows(query)]


def _note(reason: str, engineer: str, when: str) -> Note:
    return Note(reason, engineer, datetime.fromisoformat(when))


def _review_text(review: Reviewed | None) -> str | None:
    """The engineer, and each edit that touched a pulse. Long texts are cut short."""
    edits = [edit for edit in review.edits if edit.pulses] if review else []
    if not (review and edits):
        return None
    kept = [
        [e.action[:_MOST_CHARACTERS], e.reason[:_MOST_CHARACTERS], e.pulses]
        for e in edits[:_MOST_EDITS]
    ]
    return valid_text(json.dumps([review.engineer[:_MOST_CHARACTERS], kept], ensure_ascii=False))


def reviews(database: Database) -> list[tuple[str, AppliedEdit]]:
    """Each engineer's edits, with the pulses that they touched in all the captures."""
    touched = Counter[tuple[str, str, str]]()
    for [review] in database.rows("SELECT review FROM captures WHERE review IS NOT NULL"):
        engineer, edits = json.loads(review)
        for action, reason, pulses in edits:
            touched[engineer, action, reason] += pulses
    return [(who, AppliedEdit(what, why, "", n, "")) for (who, what, why), n in touched.items()]


def add_alarm(database: Database, alarm: Alarm, *, is_sent: bool) -> Alarm:
    """Gives it with its id."""
    texts = valid_text(alarm.summary), valid_text(alarm.channel)
    times = alarm.since.isoformat(), alarm.when.isoformat()
    values = alarm.kind, alarm.source_id, *texts, *times, is_sent, alarm.cause, False
    return replace(alarm, id=database.insert("alarms", None, *values))


def alarms(database: Database, condition: str = "1", *values: object) -> list[Alarm]:
    """In the order in which they were raised."""
    rows = database.rows(
        "SELECT kind, alarms.source, summary, channel, since, alarms.time, alarms.id, cause, "
        "reason, engineer, notes.time FROM alarms LEFT JOIN notes ON alarm = alarms.id "
        f"WHERE {condition} ORDER BY alarms.id",
        *values,
    )
    parse = datetime.fromisoformat
    return [
        Alarm(
            kind,
            source,
            summary,
            channel,
            parse(since),
            parse(when),
            id_,
            _note(*note) if note[0] else None,
            cause,
        )
        for kind, source, summary, channel, since, when, id_, cause, *note in rows
    ]
