"""A survey in words, and its map of panels against phases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pdfast._units import quantity
from pdfast.decide.verdict import HEADLINES
from pdfast.report import totals, wording
from pdfast.series.series import Series
from pdfast.series.survey import Finding


class Cell(NamedTuple):
    outcome: str
    texts: list[str]
    is_origin: bool  # whether a finding is largest here


@dataclass(frozen=True, eq=False)
class SurveyPart:
    findings: Sequence[Finding]
    channels: list[str]
    panels: list[tuple[str, list[Cell | None], str]]  # the path, a cell for each channel, any error


def finding_line(finding: Finding) -> str:
    sizes = finding.source.magnitudes
    what = "a discharge" if finding.source.nature == "pd" else "a possible discharge"
    also = f", also seen in {wording.counted(len(finding.also_in), 'other file')}" * bool(
        finding.also_in
    )
    kind = f" ({finding.kind})" * bool(finding.kind)
    size = quantity(sizes.q95, sizes.unit)
    return f"{finding.path} on {finding.channel}: {what}{kind} of {size}{also}"


def look_first(series: Series, findings: Sequence[Finding]) -> list[str]:
    """The paths with the gravest outcome: where each finding is largest, and then the others."""
    outcome = min((capture.outcome for capture in series.captures), key=list(HEADLINES).index)
    gravest = [capture for capture in series.captures if capture.outcome == outcome]
    sizes = {
        c.path: max((totals.total(one, "q95") for one in c.channels), default=math.nan, key=_known)
        for c in gravest
    }
    by_size = sorted(sizes, key=lambda path: -_known(sizes[path]))
    return list(dict.fromkeys([*(f.path for f in findings if f.path in sizes), *by_size]))


def _known(size: float) -> float:
    return 0 if math.isnan(size) else size


def survey_part(series: Series, findings: Sequence[Finding]) -> SurveyPart:
    names = list(dict.fromkeys(one.channel for c in series.captures for one in c.channels))
    origins = {(finding.path, finding.channel) for finding in findings}
    texts: dict[tuple[str, str], list[str]] = {}
    for number, finding in enumerate(findings, 1):
        for location, source in finding.sightings.items():
            size = wording.figure(source.magnitudes.q95, source.magnitudes.unit)
            texts.setdefault(location, []).append(f"No. {number}: {size}")
    panels = []
    for capture in series.captures:
        cells = {
            one.channel: Cell(
                one.verdict.outcome,
                texts.get((capture.path, one.channel), [wording.OUTCOMES[one.verdict.outcome]]),
                (capture.path, one.channel) in origins,
            )
            for one in capture.channels
        }
        panels.append((capture.path, [cells.get(name) for name in names], capture.error or ""))
    return SurveyPart(findings, names, panels)
