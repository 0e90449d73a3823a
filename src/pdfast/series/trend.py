"""Each source's figures from capture to capture, of a history or of many files."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from pdfast.decide.verdict import Outcome
from pdfast.pipeline.files import FileResult
from pdfast.series import records
from pdfast.series.adding import add_capture
from pdfast.series.database import Database
from pdfast.series.files import dates_of
from pdfast.series.records import KnownSource
from pdfast.series.sighting import Sighting

FIGURES = {"q95": "95th percentile", "largest": "Largest", "qm": "Qm", "rate_hz": "Rate"}


class Point(NamedTuple):
    number: int  # from 0: of the file, or of the capture as it was added
    time: datetime
    outcome: Outcome
    unit: str
    sighting: Sighting | None

    def value(self, figure: str) -> float:
        """0 where the source was not there, and NaN where the capture cannot tell."""
        if self.sighting is None:
            return math.nan if self.outcome == "unknown" else 0
        is_comparable = figure == "rate_hz" or self.sighting.unit == self.unit
        return getattr(self.sighting, figure) if is_comparable else math.nan


@dataclass(frozen=True, eq=False)
class Line:
    """Through every capture of one channel at one sample rate, in order."""

    source: KnownSource | None  # None on a channel that has none
    channel: str
    points: list[Point]

    @property
    def name(self) -> str:
        source = self.source
        what = f"Source {source.id} ({source.kind or source.nature})" if source else "No source"
        return what.replace("(pd)", "(discharge)") + (f" on {self.channel}" * bool(self.channel))


def lines_of(database: Database, *, announced_only: bool = True) -> list[Line]:
    """Of the sources that have raised an alarm, or also of those that a suspicion rested on."""
    with database.transaction(writes=False):
        sources, lines = {source.id: source for source in records.known_sources(database)}, []
        for channel, name in database.rows("SELECT id, name FROM channels ORDER BY id"):
            readings = database.rows(
                "SELECT time_s, capture, time, outcome, unit FROM readings JOIN captures "
                "ON id = capture WHERE channel = ? ORDER BY time_s, capture",
                channel,
            )
            blank = {
                records.Place(*row[:2]): Point(
                    row[1] - 1, datetime.fromisoformat(row[2]), row[3], row[4], None
                )
                for row in readings
            }
            own = []
            for id_, is_announced in database.rows(
                "SELECT id, is_announced FROM sources WHERE channel = ? AND (is_announced OR ?) "
                "ORDER BY id",
                *(channel, not announced_only),
            ):
                seen = records.sightings(database, id_, "")
                points = [point._replace(sighting=seen.get(at)) for at, point in blank.items()]
                if seen and (is_announced or any(map(_is_suspected, points))):
                    own.append(Line(sources[id_], name, points))
            lines += own or [Line(None, name, list(blank.values()))] * bool(blank)
    return lines


def _is_suspected(point: Point) -> bool:
    return point.outcome == "suspected" and bool(point.sighting and point.sighting.is_suspect)


def lines_of_files(results: Sequence[FileResult]) -> list[Line]:
    """Matched as in a history, by date or else in the files' order."""
    dates = dates_of(results)
    judged = [index for index, result in enumerate(results) if result.diagnosis]
    order = sorted(judged, key=lambda index: (dates[index] if dates else 0, index))
    with closing(Database(None)) as database:
        for rank, index in enumerate(order):
            diagnosis, when = results[index].diagnosis, datetime.fromtimestamp(rank, UTC)
            assert diagnosis
            add_capture(database, diagnosis, when, when, "")
        lines = lines_of(database, announced_only=False)
    for line in lines:
        line.points[:] = [point._replace(number=order[point.number]) for point in line.points]
    return lines
