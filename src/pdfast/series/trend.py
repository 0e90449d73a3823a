"""Each source's figures from capture to capture."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from pdfast.decide.verdict import Outcome
from pdfast.series import standing
from pdfast.series.captures import Capture, in_time_order
from pdfast.series.matching import Track
from pdfast.series.sighting import Sighting, sightings_of
from pdfast.series.tracking import Channel, follow

FIGURES = {"q95": "95th percentile", "largest": "Largest", "qm": "Qm", "rate_hz": "Rate"}


class Point(NamedTuple):
    """One channel of one capture, with the line's source if it was there."""

    capture: Capture
    outcome: Outcome
    unit: str
    sighting: Sighting | None = None

    @property
    def is_suspected(self) -> bool:
        """Whether the source caused a verdict of possible PD."""
        return self.outcome == "suspected" and bool(self.sighting and self.sighting.is_suspect)

    def value(self, figure: str) -> float:
        """0 where the source was not there, and NaN where the capture cannot tell."""
        if self.sighting is None:
            return math.nan if self.outcome == "unknown" else 0
        is_comparable = figure == "rate_hz" or self.sighting.unit == self.unit
        return getattr(self.sighting, figure) if is_comparable else math.nan


@dataclass(frozen=True, eq=False)
class Line:
    """One source through every capture of its channel, in time order."""

    source: Track | None  # None on a channel that has no source to show
    channel: str
    points: list[Point]

    @property
    def name(self) -> str:
        source = self.source
        what = f"Source {source.id} ({source.kind or source.nature})" if source else "No source"
        return what.replace("(pd)", "(discharge)") + (f" on {self.channel}" * bool(self.channel))


def channel_lines(name: str, points: list[Point], tracks: Iterable[Track]) -> list[Line]:
    """A line for each source that is announced or was suspected, or else one with no source."""
    lines, places = [], [point.capture.place for point in points]
    for track in tracks:
        sightings = map(track.sightings.get, places)
        own = [p._replace(sighting=seen) for p, seen in zip(points, sightings, strict=True)]
        if track.sightings and (track.is_announced or any(point.is_suspected for point in own)):
            lines.append(Line(track, name, own))
    return lines or ([Line(None, name, points)] if points else [])


def matched_lines(captures: Sequence[Capture]) -> list[Line]:
    """The lines of diagnosed files, whose sources are matched in time order."""
    points = defaultdict[Channel, list[Point]](list)
    tracks = defaultdict[Channel, list[Track]](list)
    ids = count(1)
    for capture in in_time_order(captures):
        sightings = sightings_of(capture.diagnosis) if capture.diagnosis else []
        for part, own in zip(capture.channels, sightings, strict=True):
            channel = Channel.of(part).among(points)
            earlier = [point.capture.place for point in points[channel][1 - standing.CAPTURES :]]
            follow(tracks[channel], own, capture.place, earlier, ids)
            points[channel].append(Point(capture, part.verdict.outcome, part.unit))
    return [line for c in points for line in channel_lines(c.name, points[c], tracks[c])]
