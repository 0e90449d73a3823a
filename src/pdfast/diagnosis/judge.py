"""From what was observed on each channel to a diagnosis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pdfast.data.pulses import Pulses
from pdfast.diagnosis import crosstalk, events
from pdfast.diagnosis.calibrator import ChargeScale
from pdfast.diagnosis.examiner import Examiner
from pdfast.diagnosis.magnitudes import magnitudes_of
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

_NATURES = ("pd", "unclear", "interference")  # in the order of the sources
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
    # All channels share one mains, so one that shows it serves the others.
    hertz = next((p.acquisition.mains_hz for p, _ in grouped if p.acquisition.mains_hz), None)
    channels = [
        folded(p, hertz)
        if hertz and not p.acquisition.phase_from and np.isfinite(p.time_s).all()
        else p
        for p, _ in grouped
    ]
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
        table = _events(observation, sources, with_folded_phases)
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
    return again, groups_of(
        again
    ) if again.acquisition.phase_from != pulses.acquisition.phase_from else groups


def _sources(
    findings: Sequence[Finding],
    pulses: Pulses,
    scale: float,
    unit: str,
    seen_on: dict[str, Indices],
    first_number: int,
) -> tuple[Source, ...]:
    def order(finding: Finding) -> tuple[int, int]:
        return _NATURES.index(finding.judgement.nature), -len(finding.rows)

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


def _events(
    observation: Observation, sources: Sequence[Source], with_folded_phases: bool
) -> events.Table:
    pulses, scored = observation.pulses, observation.scored
    is_folded = pulses.acquisition.phase_from == "times"
    if is_folded and not with_folded_phases:
        pulses = pulses.with_(phase_deg=np.full(len(pulses), np.nan))
    numbers = np.zeros(len(pulses), np.int64)
    for source in sources:
        numbers[source.rows] = source.number
    if (table := observation.window_events) is not None:
        assert pulses.cutting
        window = pulses.cutting.window
        a_frame = (pulses.cutting.frame_length or 0) // window
        inside = pulses.sample < a_frame * window
        table["source"][(pulses.frame * a_frame + pulses.sample // window)[inside]] = numbers[
            inside
        ]
        if is_folded and with_folded_phases:
            table["phase_deg"] = _phases_like(pulses, table["time_s"])
        return table
    if scored:
        table = events.events_of(pulses, scored.scores, scored.labels, scored.model.label_names)
    else:
        names = np.array([*_NATURES, "crosstalk", events.FLAT])
        labels = np.where(pulses.height == 0, len(names) - 1, len(names) - 2)
        for source in sources:
            labels[source.rows] = _NATURES.index(source.nature)
        table = events.unscored_events(pulses, labels, names)
    table["source"] = numbers
    return table


def _phases_like(pulses: Pulses, times: np.ndarray) -> np.ndarray:
    """The phases at other times, on the folding that these pulses were given."""
    steady = 360 * (pulses.acquisition.mains_hz or 0)
    lead = np.unwrap(pulses.phase_deg - steady * pulses.time_s % 360, period=360)
    return (steady * times + (np.interp(times, pulses.time_s, lead) if len(pulses) else 0)) % 360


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
        sources=tuple(sorted(sources, key=lambda source: _NATURES.index(source.nature))),
        verdict=replace(verdict, reason=f"on channel {verdict.channel}, {verdict.reason}"),
        table=events.joined_by_channel([part.table for part in parts], names),
        parts=tuple(parts),
    )
