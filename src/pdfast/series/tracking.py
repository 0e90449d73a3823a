"""Follows the sources of one channel from capture to capture, for files and histories alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pdfast.pipeline.result import Diagnosis
from pdfast.series.captures import Place
from pdfast.series.matching import Track, matched
from pdfast.series.sighting import Sighting
from pdfast.series.standing import Standing, standing_of

# A capture is compared with this many of the most recent sources, by whether they are announced.
CANDIDATES = {True: 64, False: 16}
_SAME_RATE = 1e-3


class Channel(NamedTuple):
    """Another name may be another sensor, and another rate or unit gives other sizes."""

    name: str
    fs: float  # 0 if unknown
    unit: str

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Channel":
        pulses = diagnosis.pulses
        return cls(valid_text(diagnosis.channel), pulses.fs or 0, valid_text(pulses.unit))

    def among(self, known: Iterable["Channel"]) -> "Channel":
        """The first known channel that is the same as this one, or else this one."""
        for other in known:
            is_same_rate = abs(other.fs - self.fs) <= _SAME_RATE * other.fs
            if is_same_rate and (other.name, other.unit) == (self.name, self.unit):
                return other
        return self


def valid_text(name: str) -> str:
    """Escapes what is not valid Unicode, which a name from a file may hold and SQLite refuses."""
    return name.encode(errors="backslashreplace").decode()


def follow(
    tracks: list[Track],
    sightings: Sequence[Sighting],
    place: Place,
    neighbours: Iterable[Place],
    new_ids: Iterator[int],
) -> list[tuple[Track, Sighting]]:
    """Add one capture's sightings to a channel's tracks, and judge those tracks again.

    Args:
        tracks: the channel's known sources. They are updated, and new ones are appended.
        sightings: the sources in this capture.
        place: this capture's.
        neighbours: the channel's captures around this one, which are judged together with it.
        new_ids: gives each new source its id.

    Returns:
        Each track that the capture shows, with its sighting.
    """
    run, seen = sorted([place, *neighbours]), []
    for track, sighting in matched(sightings, _candidates(tracks)):
        if track is None:
            tracks.append(track := Track(next(new_ids)))
        in_run = [sighting if at == place else track.sightings.get(at) for at in run]
        now = standing_of(in_run, Standing(track.nature, track.kind, False))
        track.nature, track.kind = now.nature, now.kind
        track.is_announced |= now.deserves_alarm
        track.sightings[place] = sighting.rounded()
        seen.append((track, sighting))
    return seen


def _candidates(tracks: Sequence[Track]) -> list[Track]:
    """The tracks that were seen last, in the order of their ids."""
    recent = [track for track in tracks if track.sightings]
    recent.sort(key=lambda track: (next(reversed(track.sightings)), track.id))
    chosen = []
    for is_announced, most in CANDIDATES.items():
        chosen += [track for track in recent if track.is_announced == is_announced][-most:]
    return sorted(chosen, key=lambda track: track.id)
