"""The page of a history: its alarms, and a trend and a pattern for each source."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from pdfast import plots
from pdfast._units import date_text
from pdfast.data.pulses import Pulses
from pdfast.decide.judgement import NATURES
from pdfast.decide.kinds import gravity_of_kind
from pdfast.decide.verdict import HEADLINES, Outcome
from pdfast.plots.trends import draw_lines, line_colours
from pdfast.report import wording
from pdfast.report.figures import Picture, pattern_plot, picture
from pdfast.report.rendering import rendered
from pdfast.series import pace, records
from pdfast.series.alarms import Alarm
from pdfast.series.captures import Capture, in_time_order, seconds_of
from pdfast.series.history import History
from pdfast.series.records import KnownSource
from pdfast.series.sensor import FAULTS
from pdfast.series.series import Series
from pdfast.series.sighting import Sighting
from pdfast.series.trend import Line

_MOST_PICTURED, _POOLED_CAPTURES = 12, 5
_RULED: dict[str, Outcome] = {"pd": "found", "unclear": "suspected"}


@dataclass(frozen=True, eq=False)
class SourcePart:
    line: Line
    colour: str
    facts: dict[str, str]
    pictures: list[Picture]


def render_history(history: History, *, asset: str = "") -> str:
    """The text of the page."""
    series = Series.of_history(history)
    colours = line_colours(series.lines)
    lines = sorted((line for line in series.lines if line.source), key=_gravity)
    shown = {line.source.id for line in lines if line.source}
    now_s, alarms, known = pace.present().timestamp(), history.alarms, history.sources
    captures = in_time_order(series.captures)
    dated = [capture for capture in captures if capture.place.time_s <= now_s + pace.ZONE_S]
    # If the last to come lies in the future, the clock is wrong, and it is still the latest.
    newest = series.captures[-1] if captures else None
    latest = dated[-1] if newest in dated else newest
    due_s = max((due.first_s for due in pace.dues(history.database, now_s)), default=0)
    is_stale = due_s < now_s or latest not in dated or bool(pace.unreadable_since(history.database))
    standing = [alarm for alarm in alarms if not alarm.acknowledged]
    outcome, headline = _headline(latest, newest, known, standing, is_stale=is_stale)
    return rendered(
        "history.html",
        asset=asset,
        outcome=outcome,
        headline=headline,
        latest=latest and latest.time,
        due=datetime.fromtimestamp(int(due_s), UTC) if due_s else None,
        is_stale=is_stale,
        in_future=len(captures) - len(dated),
        standing=standing[::-1],
        rulings=records.rulings(history.database),
        acceptances=records.acceptances(history.database),
        ruled={source.id: source for source in known if source.ruling},
        faults=[(name, FAULTS[fault]) for name, fault in latest.faults] if latest else [],
        count=len(series.captures),
        alarms=[alarm for alarm in alarms[::-1] if alarm.acknowledged],
        reviews=records.reviews(history.database),
        sources=[
            _part(series, line, colours[line], i < _MOST_PICTURED) for i, line in enumerate(lines)
        ],
        others=[source for source in known if source.id not in shown],
    )


def _headline(
    latest: Capture | None,
    newest: Capture | None,
    sources: list[KnownSource],
    standing: list[Alarm],
    *,
    is_stale: bool,
) -> tuple[Outcome, str]:
    """Green has to be earned by a fresh and sound capture, with no alarm standing."""
    if latest is None or newest is None:
        return "unknown", "No capture yet"
    outcome = latest.outcome
    for source in sources:
        if source.ruling and seconds_of(source.last_seen) >= latest.place.time_s:
            ruled = _RULED.get(source.nature, outcome)
            outcome = min(outcome, ruled, key=list(HEADLINES).index)
    if outcome != "clear":
        return outcome, f"{HEADLINES[outcome]} in the latest capture"
    if standing:
        is_source = any(alarm.kind != "sensor" for alarm in standing)
        stands = f"{len(standing):,} alarms stand" if len(standing) > 1 else "An alarm stands"
        return "suspected" if is_source else "unknown", stands
    if is_stale:
        return "unknown", "No recent capture"
    if latest.faults:
        return "unknown", "The sensor is in doubt"
    # A clock that has fallen back dates the newest captures before the others.
    if newest.outcome != "clear" or newest.faults:
        return "unknown", "The last capture to come is not clear, and has an older date"
    return outcome, f"{HEADLINES[outcome]} in the latest capture"


def _gravity(line: Line) -> tuple[bool, int, float]:
    """Those that are still active come first."""
    assert line.source
    nature, kind = NATURES.index(line.source.nature), gravity_of_kind(line.source.kind)
    return line.points[-1].sighting is None, nature, kind


def _part(series: Series, line: Line, colour: str, is_pictured: bool) -> SourcePart:
    seen = [point.sighting for point in line.points if point.sighting]
    times = [point.capture.time for point in line.points if point.sighting]
    last = seen[-1]
    facts = {
        "First seen": date_text(times[0]),
        "Last seen": date_text(times[-1]),
        "Captures that show it": f"{len(seen):,} of {len(line.points):,}",
        "95th percentile, last": wording.figure(last.q95, last.unit, "q95" in last.lower_bounds),
        "Pulses a second, last": wording.figure(last.rate_hz, ""),
    }
    if not is_pictured:
        return SourcePart(line, colour, facts, [])
    pictures = [
        picture(caption, draw_lines, series, {line: colour}, figure, "date", unit=last.unit)
        for caption, figure in (("Magnitude over time", "q95"), ("Rate over time", "rate_hz"))
        if getattr(last, figure) > 0
    ]
    return SourcePart(line, colour, facts, [*pictures, _pattern(seen)])


def _pattern(seen: list[Sighting]) -> Picture:
    """The last captures' pulses. They are pooled only if their phases follow the voltage."""
    last = seen[-1]
    pooled = [s for s in seen[-_POOLED_CAPTURES:] if s.has_true_phases and s.unit == last.unit]
    pooled = pooled if last.has_true_phases else [last]
    sizes, phases = (
        np.concatenate([getattr(s, n) for s in pooled]) for n in ("sizes", "phase_deg")
    )
    pulses = Pulses(amplitude=sizes, phase_deg=phases, unit=last.unit)
    title, plot = pattern_plot(phases)
    options: dict[str, Any] = {"sine": last.has_true_phases} if plot is plots.prpd else {}
    captures = wording.counted(len(pooled), "capture") if len(pooled) > 1 else "capture"
    return picture(f"{title}: a sample from its last {captures}", plot, pulses, **options)
