"""Adds one capture to a history: follows its sources, stores them, and raises the alarms."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from datetime import datetime
from itertools import pairwise

from pdfast.pipeline.result import Diagnosis
from pdfast.series import alarms, growth, pace, records, sensor, standing
from pdfast.series.alarms import Alarm
from pdfast.series.captures import FIRST, LAST, Place, seconds_of
from pdfast.series.database import Database
from pdfast.series.sighting import Sighting, sightings_of
from pdfast.series.tracking import follow, valid_text

# A source is back if it was absent from this many captures in a row, and for a day.
_ABSENT_CAPTURES = 10
_FALLEN_CAPTURES = 3
_OTHER_SETTINGS = sensor.Fault(
    "settings",
    "the sample rate or the unit is another",
    "Its sources cannot be compared with the earlier ones. Go back to the same settings.",
)


def add_capture(
    database: Database,
    diagnosis: Diagnosis,
    stated: datetime | None,
    guessed: datetime,
    name: str,
    *,
    is_sent: bool,
) -> tuple[int | None, list[Alarm]]:
    """Its id, or None if it was there already; and its alarms. Call it in a transaction."""
    when, key = stated or guessed, key_of(diagnosis, stated, guessed)
    if (capture := records.add_capture(database, key, when, name, diagnosis.review)) is None:
        return None, []
    place, raised = Place(seconds_of(when), capture), list[Alarm]()
    for channel, sightings in zip(diagnosis.channels, sightings_of(diagnosis), strict=True):
        adding = _Adding(database, channel, place, when)
        raised += [*adding.reading(), *adding.sources(sightings)]
    raised += pace.left_behind(database, [valid_text(c.channel) for c in diagnosis.channels], when)
    return capture, [records.add_alarm(database, alarm, is_sent=is_sent) for alarm in raised]


def key_of(diagnosis: Diagnosis, stated: datetime | None, guessed: datetime) -> bytes:
    """Noise never repeats, so its figures identify a capture. A flat signal needs its time too."""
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
    """Stores one channel of the capture. Each method yields the alarms that its part raises."""

    def __init__(self, database: Database, channel: Diagnosis, place: Place, when: datetime):
        self._database, self._channel, self._place, self._when = database, channel, place, when
        self._id, self._has_other_settings = records.channel_id(database, channel)

    def reading(self) -> Iterator[Alarm]:
        database, channel, place = self._database, self._channel, self._place
        recent, first = records.sound_readings(database, self._id, sensor.SOUND_CAPTURES)
        # A change that creeps shows only against the first captures.
        fault = sensor.fault_of(channel, recent) or sensor.fault_of(channel, first)
        if not fault and channel.verdict.outcome == "unknown":
            is_long = records.is_long_unjudged(database, self._id, place, standing.CAPTURES)
            fault = sensor.unjudged(channel) if is_long else None
        jump = pace.jump_to(database, self._id, self._when)
        records.add_reading(database, self._id, place, channel, fault and fault.name)
        begun = fault if fault and not self._goes_on(fault.name) else None
        for one in (begun, jump, _OTHER_SETTINGS if self._has_other_settings else None):
            if one:
                yield alarms.of_fault(one, channel.channel, self._when, self._when)

    def _goes_on(self, fault: str) -> bool:
        """A fault that comes and goes is the same one for as long as its alarm stands."""
        database, name = self._database, valid_text(self._channel.channel)
        stands = records.alarms(
            database, "cause = ? AND channel = ? AND reason IS NULL", fault, name
        )
        most = sensor.SAME_FAULT_CAPTURES if stands else 1
        return fault in records.neighbours(database, self._id, self._place, most).values()

    def sources(self, sightings: Sequence[Sighting]) -> Iterator[Alarm]:
        database, name, place = self._database, self._channel.channel, self._place
        near = records.neighbours(database, self._id, place, standing.CAPTURES - 1)
        tracks = records.recent_tracks(database, self._id, [place, *near])
        announced = {track.id for track in tracks if track.is_announced}
        for track, sighting in follow(tracks, sightings, place, near, records.new_ids(database)):
            records.add_sighting(database, self._id, track, place)
            if track.is_announced and track.id not in announced:
                since = records.known_sources(database, track.id)[0].first_seen
                summary = alarms.of_new(track, sighting, name, since)
                yield Alarm("new", track.id, summary, name, since, self._when)
            elif track.is_announced and sighting.is_suspect:
                yield from self._return(track.id)
            if track.is_announced and (
                track.nature != "interference" or self._is_ruled_in(track.id)
            ):
                yield from self._growth(track.id)

    def _is_ruled_in(self, id_: int) -> bool:
        """Whether an engineer has ruled that it is a discharge, or may be one."""
        ruled = {source: nature for source, nature, _ in records.rulings(self._database)}
        return ruled.get(id_, "interference") != "interference"

    def _return(self, id_: int) -> Iterator[Alarm]:
        database, place, name = self._database, self._place, self._channel.channel
        near = records.neighbours(database, self._id, place, _ABSENT_CAPTURES)
        if sum(at < place for at in near) < _ABSENT_CAPTURES:
            return
        seen = records.latest_sightings(database, id_, 3 * _ABSENT_CAPTURES, max(place, *near))
        # A few stray pulses that match it do not end an absence.
        others = [at for at in seen if at != place]
        others = [at for at in others if seen[at].is_suspect] or others[:1]
        if others and others[-1] < min(near) and place.time_s - others[-1].time_s >= pace.DAY_S:
            summary = alarms.of_return(id_, name, records.time_of(database, others[-1].capture))
            yield Alarm("new", id_, summary, name, self._when, self._when)

    def _growth(self, id_: int) -> Iterator[Alarm]:
        database, name = self._database, self._channel.channel
        for earliest, latest in self._comparisons(id_):
            if growths := growth.growths_of(earliest, latest):
                capture = max(one.since for one in growths).capture
                began = records.time_of(database, capture)
                database.rows(
                    "UPDATE sources SET grown_s = ?, grown_capture = ? WHERE id = ?",
                    *(seconds_of(began), capture, id_),
                )
                summary = alarms.of_growth(id_, growths, latest[max(latest)].unit, name, began)
                yield Alarm("growing", id_, summary, name, began, self._when)
                return

    def _comparisons(self, id_: int) -> Iterator[tuple[records.Sightings, records.Sightings]]:
        """Growth is judged at the latest capture and at this one, so no wrong date can stop it."""
        database = self._database
        [[grown_s, capture]] = database.rows(
            "SELECT grown_s, grown_capture FROM sources WHERE id = ?", id_
        )
        grown = FIRST if grown_s is None else Place(grown_s, capture)
        ends = sorted({self._place, *records.latest_sightings(database, id_, 1, LAST)})[::-1]
        for end in ends:
            # Before the time of the last alarm, as when a clock has fallen back, the order in
            # which the captures came tells which are since that alarm.
            since, after = (grown, 0) if end >= grown else (FIRST, capture)
            yield (
                records.earliest_sightings(
                    database, id_, self._id, (since, end), after, growth.EARLIEST
                ),
                records.latest_sightings(database, id_, growth.LATEST, end, since),
            )
        if len(ends) == 1:
            return
        # Captures that follow one another behind the latest may be from a clock that fell back.
        latest = records.sightings_as_they_came(database, id_, capture, growth.LATEST, latest=True)
        run = [*sorted(latest, key=lambda at: at.capture)[-_FALLEN_CAPTURES:], ends[0]]
        if len(run) > _FALLEN_CAPTURES and all(a < b for a, b in pairwise(run)):
            first = records.sightings_as_they_came(
                database, id_, capture, growth.EARLIEST, latest=False
            )
            yield _by_arrival(first), _by_arrival(latest)


def _by_arrival(sightings: records.Sightings) -> records.Sightings:
    return {Place(0, at.capture): sighting for at, sighting in sightings.items()}
