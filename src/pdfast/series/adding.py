"""Adds one capture to a history: follows its sources, stores them, and raises the alarms."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from datetime import datetime

from pdfast.pipeline.result import Diagnosis
from pdfast.series import alarms, growth, records, sensor, standing
from pdfast.series.alarms import Alarm
from pdfast.series.captures import Place, seconds_of
from pdfast.series.database import Database
from pdfast.series.sighting import Sighting, sightings_of
from pdfast.series.tracking import follow


def add_capture(
    database: Database, diagnosis: Diagnosis, stated: datetime | None, guessed: datetime, name: str
) -> tuple[int | None, list[Alarm]]:
    """Its id, or None if it was there already; and its alarms. Call it in a transaction."""
    when, key = stated or guessed, _key(diagnosis, stated, guessed)
    if (capture := records.add_capture(database, key, when, name, diagnosis.review)) is None:
        return None, []
    place, raised = Place(seconds_of(when), capture), list[Alarm]()
    for channel, sightings in zip(diagnosis.channels, sightings_of(diagnosis), strict=True):
        adding = _Adding(database, channel, place, when)
        raised += [*adding.reading(), *adding.sources(sightings)]
    return capture, raised


def _key(diagnosis: Diagnosis, stated: datetime | None, guessed: datetime) -> bytes:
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
        self._id = records.channel_id(database, channel)

    def reading(self) -> Iterator[Alarm]:
        database, channel, place = self._database, self._channel, self._place
        backgrounds = records.backgrounds(database, self._id, place, sensor.SOUND_CAPTURES)
        fault = sensor.fault_of(channel, backgrounds)
        records.add_reading(database, self._id, place, channel, fault and fault.name)
        near = records.neighbours(database, self._id, place, sensor.SAME_FAULT_CAPTURES)
        if fault and fault.name not in near.values():
            summary = alarms.of_fault(fault, channel.channel, self._when)
            yield Alarm("sensor", None, summary, channel.channel, self._when, self._when)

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
            if track.is_announced and track.nature != "interference":
                yield from self._growth(track.id)

    def _growth(self, id_: int) -> Iterator[Alarm]:
        """Growth is judged at the latest sightings, even if an older capture has just come."""
        database, name = self._database, self._channel.channel
        [[grown_s]] = database.rows("SELECT grown_s FROM sources WHERE id = ?", id_)
        latest = records.latest_sightings(database, id_, growth.LATEST)
        first = min(latest)
        earliest = records.earliest_sightings(database, id_, grown_s, first, growth.EARLIEST)
        if grown_s is not None and len(earliest) < growth.LATEST:
            return  # The sightings that raised the last alarm are still among the latest.
        if growths := growth.growths_of(list(earliest.values()), list(latest.values())):
            database.rows("UPDATE sources SET grown_s = ? WHERE id = ?", first.time_s, id_)
            since = records.time_of(database, first.capture)
            summary = alarms.of_growth(id_, growths, latest[max(latest)].unit, name, since)
            yield Alarm("growing", id_, summary, name, since, self._when)
