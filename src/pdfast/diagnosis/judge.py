"""From what was observed on each channel to a diagnosis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pdfast.data.pulses import Pulses
from pdfast.diagnosis import crosstalk, events
from pdfast.diagnosis.calibrator import ChargeScale
from pdfast.diagnosis.capture_events import capture_events
from pdfast.diagnosis.examiner import Examiner
from pdfast.diagnosis.magnitudes import magnitudes_of
from pdfast.diagnosis.nature import NATURES
from pdfast.diagnosis.observation import Observation
from pdfast.diagnosis.result import Diagnosis, Source
from pdfast.diagnosis.ruling import verdict_on
from pdfast.diagnosis.separation import Indices, separate
from pdfast.diagnosis.shapes import shapes
from pdfast.diagnosis.sources import Finding, findings_of
from pdfast.diagnosis.verdict import gravity
from pdfast.finding.folding import folded, with_frequency

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

_EXAMPLES = 300
_STRONGEST = 4
_ALSO_SEEN = 0.2  # of a source's pulses, on another channel


def judge(
    observations: Sequence[Observation],
    *,
    mains: float | None = None,
    kinds: "PatternClassifier | None" = None,
    scale: ChargeScale | None = None,
) -> Diagnosis:
    grouped = [_phased_groups(observation.pulses, mains) for observation in observations]
    channels = _on_one_mains([pulses for pulses, _ in grouped])
    owners = crosstalk.owners(channels, [groups for _, groups in grouped])
    names = [", ".join(pulses.acquisition.channels) for pulses in channels]

    parts: list[Diagnosis] = []
    for index, (observation, pulses) in enumerate(zip(observations, channels, strict=True)):
        # A model's events promise phases from a zero crossing, unless folding was asked for.
        asked = mains is not None or observation.pulses.acquisition.phase_from == "times"
        with_folded_phases = asked or observation.scored is None
        observation, owner = replace(observation, pulses=pulses), owners[index][0]
        groups = [own for rows in grouped[index][1] if len(own := rows[owner[rows] == index])]
        examiner = Examiner(pulses, observation.health, kinds)
        findings, tally = findings_of(observation, groups, examiner)
        seen_on = {
            names[other]: row[channel == index]
            for other, (channel, row) in enumerate(owners)
            if other != index
        }
        factor, unit = (float(scale), "pC") if scale else (1.0, pulses.unit)
        first_number = 1 + sum(len(part.sources) for part in parts)
        sources = _sources(findings, pulses, factor, unit, seen_on, first_number)
        elsewhere = [names[other] for other in np.unique(owner) if other != index]
        verdict = verdict_on(observation, sources, tally, elsewhere, factor, unit)
        table = capture_events(observation, sources, with_folded_phases)
        strongest = _strongest_flagged(observation)
        parts.append(
            Diagnosis(pulses, sources, verdict, observation.health, factor, unit, strongest, table)
        )
    return parts[0] if len(parts) == 1 else _combined(parts)


def _phased_groups(pulses: Pulses, mains: float | None) -> tuple[Pulses, list[Indices]]:
    """The pulses with phases, if their times can give any, and their groups by shape."""
    if mains is None and pulses.acquisition.phase_from == "times":
        mains = pulses.acquisition.mains_hz
    pulses = with_frequency(folded(pulses, mains), mains)
    live = np.flatnonzero(pulses.height)
    if pulses.waveforms is None or len(live) == 0:
        return pulses, [live] if len(live) else []
    points = shapes(pulses.waveforms)[live]

    def groups_of(phased: Pulses) -> list[Indices]:
        return [
            live[rows] for rows in separate(points, phased.phase_deg[live], phased.height[live])
        ]

    groups = groups_of(pulses)
    # One source may show the mains where all together do not.
    again = folded(pulses, mains, groups) if len(groups) > 1 else pulses
    gained_phases = again.acquisition.phase_from != pulses.acquisition.phase_from
    return again, groups_of(again) if gained_phases else groups


def _on_one_mains(channels: list[Pulses]) -> list[Pulses]:
    """All channels share one mains, so one whose times show it serves the others."""
    hertz = next(filter(None, (pulses.acquisition.mains_hz for pulses in channels)), None)
    return [
        pulses
        if pulses.acquisition.phase_from or np.isnan(pulses.time_s).any() or not hertz
        else folded(pulses, hertz)
        for pulses in channels
    ]


def _sources(
    findings: Sequence[Finding],
    pulses: Pulses,
    scale: float,
    unit: str,
    seen_on: dict[str, Indices],
    first_number: int,
) -> tuple[Source, ...]:
    def order(finding: Finding) -> tuple[int, int]:
        return NATURES.index(finding.judgement.nature), -len(finding.rows)

    duration, hertz = pulses.duration_s, pulses.acquisition.mains_hz
    return tuple(
        Source(
            number,
            rows := finding.rows,
            finding.judgement.nature,
            finding.kind,
            finding.judgement.reasons,
            magnitudes_of(scale * pulses.height[rows], pulses.clipped[rows], unit, duration, hertz),
            ", ".join(pulses.acquisition.channels),
            tuple(
                name for name, seen in seen_on.items() if np.isin(rows, seen).mean() >= _ALSO_SEEN
            ),
            finding.is_new,
            pulses[rows[:: -(-len(rows) // _EXAMPLES)]],
        )
        for number, finding in enumerate(sorted(findings, key=order), first_number)
    )


def _strongest_flagged(observation: Observation) -> Pulses | None:
    if observation.scored is None:
        return None
    flagged = np.flatnonzero(observation.scored.scores <= 0)
    order = np.argsort(-abs(observation.pulses.height[flagged]), kind="stable")
    return observation.pulses[flagged[order[:_STRONGEST]]]


def _combined(parts: list[Diagnosis]) -> Diagnosis:
    """Several channels as one: their pulses in turn, and the gravest verdict."""
    gravest = min(parts, key=lambda part: gravity(part.verdict))
    starts = np.cumsum([0, *(len(part.pulses) for part in parts)])
    sources = [
        replace(source, rows=source.rows + start)
        for part, start in zip(parts, starts, strict=False)
        for source in part.sources
    ]
    alike = [part.pulses.with_(cutting=gravest.pulses.cutting) for part in parts]
    names = [part.channel for part in parts]
    pulses = Pulses.joined(alike).with_(acquisition=gravest.pulses.acquisition)
    verdict = gravest.verdict
    return replace(
        gravest,
        pulses=pulses.acquired(channels=tuple(names)),
        sources=tuple(sorted(sources, key=lambda source: NATURES.index(source.nature))),
        verdict=replace(verdict, reason=f"on channel {verdict.channel}, {verdict.reason}"),
        table=events.joined_by_channel([part.table for part in parts], names),
        parts=tuple(parts),
    )
