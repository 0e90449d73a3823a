"""When captures are due: a clock that jumps, and captures that stop coming."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from pdfast.series import alarms, records
from pdfast.series.alarms import Alarm
from pdfast.series.captures import seconds_of
from pdfast.series.database import Database
from pdfast.series.sensor import Fault

HOUR_S, DAY_S = 3600, 86400
ZONE_S = 14 * HOUR_S  # A time with no zone may be this far from UTC.
_TIMES = 21  # that the usual interval comes from
# In usual intervals: a capture is overdue; and it lies too far from all the others. Captures may be
# added in any order, so the second is wider.
_OVERDUE, _JUMP = 3, 10
_WITH_NO_INTERVAL_S = 31 * DAY_S
_ARCHIVE_S = 90 * DAY_S  # Older captures are an archive, whose dates do not show a logger's end.
_LOGGER = "Check the logger, its clock and its link."


class Due(NamedTuple):
    """A channel's next capture, by the captures' own times and by when they were added."""

    channel: str
    last: datetime
    dated_s: float
    added_s: float

    @property
    def first_s(self) -> float:
        return min(self.dated_s + ZONE_S, self.added_s)


def _usual_interval(times: Sequence[float]) -> float:
    """The longest but one, so that nights count and a single outage does not; 0 if unknown."""
    gaps = np.sort(abs(np.diff(times)))
    return float(gaps[-2 if len(gaps) > 2 else -1]) if len(gaps) > 1 else 0


def jump_to(database: Database, channel: int, when: datetime) -> Fault | None:
    """Call it before the capture's reading is stored."""
    at = seconds_of(when)
    sides = [records.times_from(database, channel, at, _TIMES, later=x) for x in (False, True)]
    times = sorted({*sides[0], *sides[1]})
    if not (usual := _usual_interval(times)):
        return None
    gap = min((at - time for time in times), key=abs)
    if abs(gap) <= max(_JUMP * usual, DAY_S):
        return None
    what = "jumped, or captures are missing" if gap > 0 else "fallen back"
    change = f"the clock has {what}: the nearest capture is {abs(gap) / DAY_S:,.0f} days away"
    return Fault("clock", change, _LOGGER)


def dues(database: Database, now_s: float) -> list[Due]:
    """For each channel's name. A date in the future does not put it off."""
    latest = dict[str, Due]()
    for id_, name in database.rows("SELECT id, name FROM channels"):
        if times := records.times_from(database, id_, now_s + ZONE_S, _TIMES, later=False):
            usual = _usual_interval(times)
            wait = max(_OVERDUE * usual, HOUR_S) if usual else _WITH_NO_INTERVAL_S
            last, added_s = records.capture_at(database, id_, times[0])
            due = Due(name, last, times[0] + wait, added_s + wait)
            if name not in latest or seconds_of(latest[name].last) < times[0]:
                latest[name] = due
    return list(latest.values())


def raise_overdue(database: Database, *, is_sent: bool) -> list[Alarm]:
    if not any(_overdue(database, now := present())) or are_unreadable(database):
        return []
    with database.transaction():
        raised = list(_overdue(database, now))
        return [records.add_alarm(database, alarm, is_sent=is_sent) for alarm in raised]


def unreadable_since(database: Database) -> list[Alarm]:
    """The alarms for files that cannot be judged, since the last capture came."""
    last = database.rows("SELECT added_s FROM captures ORDER BY id DESC LIMIT 1")
    earlier = records.alarms(database, "cause = 'unreadable'")
    return [one for one in earlier if seconds_of(one.when) >= (last[0][0] if last else 0)]


def are_unreadable(database: Database) -> bool:
    return any(not alarm.acknowledged for alarm in unreadable_since(database))


def _overdue(database: Database, now: datetime) -> Iterator[Alarm]:
    """One alarm for each silence. A logger whose clock is far behind gets one while it stands."""
    all_due = dues(database, now_s := seconds_of(now))
    has_only_future = not all_due and database.rows("SELECT 1 FROM captures LIMIT 1")
    if has_only_future and not records.alarms(database, "cause = 'clock'"):
        fault = Fault("clock", "every capture is dated in the future", _LOGGER)
        yield alarms.of_fault(fault, "", now, now)
    for due in all_due:
        is_late = due.first_s < now_s < seconds_of(due.last) + _ARCHIVE_S
        if now_s > due.added_s or (is_late and not _told(database, due, standing=True)):
            yield from _silence(database, due, now)


def left_behind(database: Database, names: Sequence[str], when: datetime) -> Iterator[Alarm]:
    """The channels that have stopped, by the time of a capture that has only these."""
    for due in dues(database, at := seconds_of(when)):
        if due.channel not in names and at > due.dated_s:
            yield from _silence(database, due, when)


def _silence(database: Database, due: Due, now: datetime) -> Iterator[Alarm]:
    if not _told(database, due):
        fault = Fault("overdue", "no capture has come", _LOGGER)
        yield alarms.of_fault(fault, due.channel, due.last, now)


def _told(database: Database, due: Due, *, standing: bool = False) -> bool:
    earlier = records.alarms(database, "cause = 'overdue' AND channel = ?", due.channel)
    return any(a.since == due.last or (standing and not a.acknowledged) for a in earlier)


def present() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
