"""Adding one capture: match its sources, judge each again, and raise the alarms."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from datetime import UTC, datetime

from pdfast.pipeline.result import Diagnosis
from pdfast.series import alarms, growth, records, sensor, standing
from pdfast.series.alarms import Alarm
from pdfast.series.database import Database
from pdfast.series.matching import matched
from pdfast.series.records import Place
from pdfast.series.sighting import Sighting, sightings_of


def add_capture(
    database: Database, diagnosis: Diagnosis, stated: datetime | None, guessed: datetime, name: str
) -> tuple[int | None, list[Alarm]]:
    """Its id, or None if it was there already; and its alarms. Call it in a transaction."""
    when, key = stated or guessed, _key(diagnosis, stated, guessed)
    if database.rows("SELECT 1 FROM captures WHERE key = ?", key):
        return None, []
    review = records.review_text(diagnosis.review)
    capture = database.insert("captures", None, key, when.isoformat(), records.text(name), review)
    place, raised = Place(seconds_of(when), capture), list[Alarm]()
    for channel, sightings in zip(diagnosis.channels, sightings_of(diagnosis), strict=True):
        raised += _Adding(database, channel, place, when).alarms(sightings)
    return capture, raised


def remove_capture(database: Database, capture: int) -> None:
    for table, column in (("sightings", "capture"), ("readings", "capture"), ("captures", "id")):
        database.rows(f"DELETE FROM {table} WHERE {column} = ?", capture)


def seconds_of(when: datetime) -> float:
    """A time with no zone is taken as UTC."""
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def _key(diagnosis: Diagnosis, stated: datetime | None, guessed: datetime) -> bytes:
    """Noise never repeats, so the figures identify a capture. Those of a dead signal do not."""
    digest = hashlib.sha256()
    for channel in diagnosis.channels:
        pulses = channel.pulses
        digest.update(ascii((channel.channel, pulses.fs, astuple(channel.health))).encode())
        for column in (pulses.time_s, pulses.height):
            digest.update(column.tobytes())
    has_noise = len(diagnosis.pulses) or any(c.health.noise_rms > 0 for c in diagnosis.channels)
    when = stated or (None if has_noise else guessed)
    digest.update(repr(when and seconds_of(when)).encode())
    return digest.digest()[:16]


class _Adding:
    """One channel of the capture."""

    def __init__(self, database: Database, channel: Diagnosis, place: Place, when: datetime):
        self._database, self._channel, self._place, self._when = database, channel, place, when
        self._id = records.channel_id(
            database, channel.channel, channel.pulses.fs, channel.pulses.unit
        )
        self._around = records.neighbours(database, self._id, place, standing.CAPTURES - 1)

    def alarms(self, sightings: Sequence[Sighting]) -> Iterator[Alarm]:
        database = self._database
        yield from self._of_sensor()
        for id_, sighting in matched(sightings, records.known_on(database, self._id)):
            id_ = id_ or database.insert(
                "sources", None, self._id, "unclear", None, False, self._place.time_s, None
            )
            records.add_sighting(database, id_, self._place, sighting)
            yield from self._of_source(id_, sighting)

    def _of_sensor(self) -> Iterator[Alarm]:
        database, channel = self._database, self._channel
        earlier = database.rows(
            "SELECT noise_rms FROM readings INDEXED BY sound_readings WHERE channel = ? AND "
            "time_s <= ? AND fault IS NULL AND noise_rms IS NOT NULL ORDER BY time_s DESC LIMIT ?",
            *(self._id, self._place.time_s, sensor.SOUND_CAPTURES),
        )
        fault = sensor.fault_of(channel, [rms for [rms] in earlier])
        reading = channel.verdict.outcome, records.text(channel.unit), fault and fault.name
        database.insert("readings", self._id, *self._place, *reading, channel.health.noise_rms)
        near = records.neighbours(database, self._id, self._place, sensor.SAME_FAULT_CAPTURES)
        if fault and fault.name not in [name for _, name in near]:
            summary = alarms.of_fault(fault, channel.channel, self._when)
            yield Alarm("sensor", None, summary, channel.channel, self._when, self._when)

    def _of_source(self, id_: int, sighting: Sighting) -> Iterator[Alarm]:
        database, name = self._database, self._channel.channel
        [[nature, kind, is_announced, grown_s]] = database.rows(
            "SELECT nature, kind, is_announced, grown_s FROM sources WHERE id = ?", id_
        )
        run = sorted([self._place, *(place for place, _ in self._around)])
        seen = records.sightings(
            database, id_, "AND time_s BETWEEN ? AND ? ORDER BY time_s DESC, capture DESC LIMIT ?",
            *(run[0].time_s, run[-1].time_s, len(run)),
        )  # fmt: skip
        seen[self._place] = sighting
        before = standing.Standing(nature, kind, False)
        now = standing.standing_of([seen.get(place) for place in run], before)
        database.rows(
            "UPDATE sources SET nature = ?, kind = ?, is_announced = ? WHERE id = ?",
            *(now.nature, now.kind and records.text(now.kind), is_announced or now.deserves_alarm),
            id_,
        )
        if now.deserves_alarm and not is_announced:
            since = records.known_sources(database, id_)[0].first_seen
            summary = alarms.of_new(id_, now, sighting, name, since)
            yield Alarm("new", id_, summary, name, since, self._when)
        if (is_announced or now.deserves_alarm) and now.nature != "interference":
            yield from self._of_growth(id_, grown_s)

    def _of_growth(self, id_: int, grown_s: float | None) -> Iterator[Alarm]:
        """It is judged at its latest sightings, whichever capture has just come."""
        database, name = self._database, self._channel.channel
        latest = records.latest_sightings(database, id_, growth.LATEST)
        first = min(latest)
        earliest = records.sightings(
            database, id_,
            "AND time_s >= ? AND (time_s, capture) < (?, ?) ORDER BY time_s, capture LIMIT ?",
            *(-float("inf") if grown_s is None else grown_s, *first, growth.EARLIEST),
        )  # fmt: skip
        if grown_s is not None and len(earliest) < growth.LATEST:
            return  # The sightings that raised the last alarm are still among the latest.
        if growths := growth.growths_of(list(earliest.values()), list(latest.values())):
            database.rows("UPDATE sources SET grown_s = ? WHERE id = ?", first.time_s, id_)
            since = records.time_of(database, first.capture)
            summary = alarms.of_growth(id_, growths, latest[max(latest)].unit, name, since)
            yield Alarm("growing", id_, summary, name, since, self._when)
