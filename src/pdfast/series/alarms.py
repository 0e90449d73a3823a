"""An alarm, and its words: what changed, since when, and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from pdfast._units import date_text, quantity
from pdfast.decide import advice
from pdfast.series.growth import Growth
from pdfast.series.matching import Track
from pdfast.series.sensor import Fault
from pdfast.series.sighting import Sighting

_GROWN = {"q95": "95th percentile", "q75": "upper quartile", "rate_hz": "rate"}
_AFTER_GROWTH = (
    "Check that the sensor, its settings and the voltage are as they were. "
    "If so, locate the source and bring its inspection forward."
)


class Note(NamedTuple):
    """Why an engineer acknowledged an alarm or ruled on a source, who did, and when."""

    reason: str
    engineer: str
    when: datetime


@dataclass(frozen=True)
class Alarm:
    """Something that has changed.

    Attributes:
        kind: "new" or "growing", of a source; or "sensor".
        source_id: that of the source, or None for a sensor.
        summary: what changed, since when, and what to do.
        channel: the name of the channel.
        since: the time of the first capture that shows it.
        when: the time of the capture that raised it.
        id: its number in the history, from 1.
        acknowledged: the engineer's note, or None while it stands.
    """

    kind: Literal["new", "growing", "sensor"]
    source_id: int | None
    summary: str
    channel: str
    since: datetime
    when: datetime
    id: int = 0
    acknowledged: Note | None = None
    cause: str = field(default="", repr=False)  # the name of a sensor's fault


def of_return(id_: int, channel: str, last: datetime) -> str:
    absence = f"It had not been seen since {date_text(last)}"
    return f"{_source(id_, channel)} is back. {absence}. If it was repaired, inspect the repair."


def of_new(track: Track, seen: Sighting, channel: str, since: datetime) -> str:
    size = quantity(seen.q95, seen.unit)
    figures = f"Its 95th percentile is {'at least ' * ('q95' in seen.lower_bounds)}{size}"
    if track.nature == "pd":
        like = f", and looks like {track.kind} discharge" if track.kind else ""
        what, next_step = f"is a new discharge{like}", advice.FOR_KIND.get(track.kind)
    else:
        what = "is new and persists, and could be a discharge or interference"
        next_step = advice.SWITCH_OFF if seen.has_true_phases else advice.GIVE_PHASE
    first = f"It was first seen on {date_text(since)}"
    return f"{_source(track.id, channel)} {what}. {first}. {figures}. {next_step or advice.LOCATE}"


def of_growth(id_: int, growths: Sequence[Growth], unit: str, channel: str, since: datetime) -> str:
    def change(growth: Growth) -> str:
        before, now = (quantity(v, unit * (growth.figure != "rate_hz")) for v in growth[1:3])
        a_second = " pulses a second" * (growth.figure == "rate_hz")
        return f"its {_GROWN[growth.figure]} from {before} to {now}{a_second}"

    changes = ", and ".join(map(change, growths))
    shown = f"Captures have shown this since {date_text(since)}"
    return f"{_source(id_, channel)} has grown: {changes}. {shown}. {_AFTER_GROWTH}"


def of_fault(fault: Fault, channel: str, since: datetime, when: datetime) -> Alarm:
    where = f" on channel {channel}" if channel else ""
    summary = f"Since {date_text(since)}, {fault.change}{where}. {fault.advice}"
    return Alarm("sensor", None, summary, channel, since, when, cause=fault.name)


def _source(id_: int, channel: str) -> str:
    return f"Source {id_}" + (f" on channel {channel}" if channel else "")
