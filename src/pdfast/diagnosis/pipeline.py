"""From captures to a diagnosis. Each stage decides its own thing once, and passes plain values on.

samples -> intake -> Capture -> phases -> sources -> evidence -> verdict -> Diagnosis
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pdfast.data.pulses import TRUE_PHASES, Pulses
from pdfast.diagnosis import events
from pdfast.diagnosis.calibrator import ChargeScale
from pdfast.diagnosis.capture import Capture, with_phases
from pdfast.diagnosis.result import Diagnosis, combined
from pdfast.evidence.magnitudes import Magnitudes, magnitudes_of
from pdfast.evidence.model import ModelEvidence, model_evidence, with_scores
from pdfast.evidence.source import Evidence, evidence_of
from pdfast.finding.folding import common_rhythm, with_frequency
from pdfast.pattern.points import Points
from pdfast.sources import crosstalk
from pdfast.sources.grouping import Group, rejoined, split, with_flagged_apart, without_echoes
from pdfast.sources.repeats import originals_of
from pdfast.sources.separation import Clusters, Indices
from pdfast.verdict.kinds import kind_of
from pdfast.verdict.nature import NATURES, judgement_of, machine_in
from pdfast.verdict.ruling import Channel, verdict_on
from pdfast.verdict.source import Source

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

_EXAMPLES = 300
_STRONGEST = 4


@dataclass(frozen=True)
class Settings:
    mains: float | None = None
    kinds: "PatternClassifier | None" = None
    scale: ChargeScale | None = None


def diagnosis_of(captures: Sequence[Capture], settings: Settings) -> Diagnosis:
    """One capture for each channel."""
    captures = [replace(c, originals=originals_of(c.pulses)) for c in captures]
    clusters = [Clusters.of(capture.pulses, capture.originals) for capture in captures]
    captures = _phased(captures, clusters, settings.mains)
    by_shape = [own.groups(c.pulses) for own, c in zip(clusters, captures, strict=True)]
    shares = crosstalk.shares_of([capture.pulses for capture in captures], by_shape)

    parts: list[Diagnosis] = []
    for capture, share in zip(captures, shares, strict=True):
        groups, echoes = _groups(capture, share.groups)
        evidence, model = _evidence(capture, groups, share.is_alone)
        first_number = 1 + sum(len(part.sources) for part in parts)
        sources = _sources(capture, groups, evidence, model, share, settings, first_number)
        channel = _channel(capture, sources, model, share.elsewhere, settings)
        table = _events(capture, sources, echoes, settings)
        parts.append(
            Diagnosis(
                capture.pulses,
                sources,
                verdict_on(channel),
                capture.watch,
                model,
                channel.scale,
                channel.unit,
                _strongest_flagged(capture),
                table,
            )
        )
    return combined(parts)


def _phased(
    captures: Sequence[Capture], clusters: Sequence[Clusters], mains: float | None
) -> list[Capture]:
    """All channels share one mains. One source may show it where all the pulses together do not."""
    candidates = [
        capture.pulses.with_(waveforms=None)[rows]
        for capture, own in zip(captures, clusters, strict=True)
        if capture.needs_phases
        for rows in own.candidates(capture.pulses)
    ]
    rhythm = common_rhythm(candidates, mains) if candidates else None
    captures = [replace(c, pulses=with_frequency(c.pulses, mains)) for c in captures]
    return [with_phases(c, rhythm if c.needs_phases else None) for c in captures]


def _groups(capture: Capture, by_shape: Sequence[Indices]) -> tuple[list[Group], Indices]:
    pulses, scored = capture.pulses, capture.scored
    everything = Points.of(pulses, capture.watch)
    everything = everything[capture.originals[everything.rows] == everything.rows]
    groups, echoes = without_echoes(by_shape, pulses, everything)
    groups = rejoined(split(groups), everything)
    if scored and scored.model.noise_:
        groups = with_flagged_apart(
            groups,
            everything,
            scored.scores <= 0,
            lambda rows: scored.tally_of(pulses, _even(capture, rows)).has_excess(),
        )
    return groups, capture.with_copies(echoes)


def _evidence(
    capture: Capture, groups: Sequence[Group], is_alone: bool
) -> tuple[list[Evidence], ModelEvidence | None]:
    pulses, scored = capture.pulses, capture.scored
    evidence = evidence_of([group.points for group in groups], pulses, capture.watch)
    if scored is None:
        return evidence, None
    rows = [group.points.rows for group in groups]
    evidence = with_scores(evidence, rows, scored, pulses)
    open_ = [its for its, e in zip(rows, evidence, strict=True) if not (e.is_new and machine_in(e))]
    has_copies = capture.windows is None and np.any(capture.originals != np.arange(len(pulses)))
    if len(open_) == len(rows) and is_alone and not has_copies:
        return evidence, model_evidence(scored, pulses, None, capture.originals)
    unexplained = np.concatenate([np.flatnonzero(pulses.height == 0), *open_])
    return evidence, model_evidence(scored, pulses, _even(capture, unexplained), capture.originals)


def _even(capture: Capture, rows: Indices) -> Indices:
    return rows if capture.is_even is None else rows[capture.is_even[rows]]


def _scale(capture: Capture, settings: Settings) -> tuple[float, str]:
    return (float(settings.scale), "pC") if settings.scale else (1.0, capture.pulses.unit)


def _sources(
    capture: Capture,
    groups: Sequence[Group],
    evidence: Sequence[Evidence],
    model: ModelEvidence | None,
    share: crosstalk.Share,
    settings: Settings,
    first_number: int,
) -> tuple[Source, ...]:
    pulses, sources = capture.pulses, []
    for group, shown in zip(groups, evidence, strict=True):
        rows = capture.with_copies(group.points.rows)
        nature, reasons, doubt = judgement_of(
            shown, capture.watch, bool(model and model.has_excess)
        )
        kind = _kind(pulses, rows, shown, settings) if nature == "pd" else None
        sources.append(
            Source(
                0,
                rows,
                nature,
                kind,
                reasons,
                _magnitudes(capture, rows, settings),
                ", ".join(pulses.acquisition.channels),
                share.also_on(group.points.rows),
                shown.is_new,
                pulses[rows[:: -(-len(rows) // _EXAMPLES)]],
                group.echo_delay_s,
                shown,
                doubt,
            )
        )
    sources.sort(key=lambda s: (NATURES.index(s.nature), -len(s.rows)))
    return tuple(replace(source, number=n) for n, source in enumerate(sources, first_number))


def _kind(pulses: Pulses, rows: Indices, evidence: Evidence, settings: Settings) -> str | None:
    if pulses.acquisition.phase_from not in TRUE_PHASES:
        return None  # The kinds differ by where they lie on the voltage's wave.
    if settings.kinds is not None:
        return str(settings.kinds.predict([pulses.with_(waveforms=None)[rows]])[0])
    least = min(np.quantile(abs(pulses.height), 0.01), pulses.acquisition.floor or np.inf)
    return kind_of(evidence, float(least))


def _magnitudes(capture: Capture, rows: Indices, settings: Settings) -> Magnitudes:
    pulses, (scale, unit) = capture.pulses, _scale(capture, settings)
    even = None if capture.is_even is None else capture.is_even[rows] / capture.even_share
    weights = even if even is not None and even.any() else np.ones(len(rows))
    heights, hertz = scale * pulses.height[rows], pulses.acquisition.mains_hz
    return magnitudes_of(heights, pulses.clipped[rows], weights, unit, pulses.duration_s, hertz)


def _channel(
    capture: Capture,
    sources: Sequence[Source],
    model: ModelEvidence | None,
    elsewhere: Sequence[str],
    settings: Settings,
) -> Channel:
    pulses = capture.pulses
    level = pulses.cutting.level if pulses.cutting and not model else None
    facts = sources, capture.watch, pulses.acquisition, model, level, elsewhere
    return Channel(*facts, *_scale(capture, settings))


def _events(
    capture: Capture, sources: Sequence[Source], echoes: Indices, settings: Settings
) -> events.Table:
    pulses, scored, table, rhythm = capture.pulses, capture.scored, capture.windows, capture.rhythm
    # A model's events promise phases from a zero crossing, unless folding was asked for.
    hides_fold = rhythm is not None and scored is not None and settings.mains is None
    numbers = np.zeros(len(pulses), np.int64)
    names = [*NATURES, "crosstalk", "echo", events.FLAT]
    labels = np.where(pulses.height == 0, names.index(events.FLAT), names.index("crosstalk"))
    labels[echoes] = names.index("echo")
    for source in sources:
        numbers[source.rows], labels[source.rows] = source.number, names.index(source.nature)
    if scored and table is not None:
        events.mark_windows(table, scored.model.cutting_, pulses, numbers)
        if rhythm and not hides_fold:
            table["phase_deg"] = rhythm.phases(table["time_s"])
        return table
    if scored:
        table = events.events_of(pulses, scored.scores, scored.labels, scored.model.label_names)
    else:
        table = events.unscored_events(pulses, labels, np.array(names))
    table["source"] = numbers
    if hides_fold:
        table["phase_deg"] = np.nan
    return table


def _strongest_flagged(capture: Capture) -> Pulses | None:
    if capture.scored is None:
        return None
    flagged = np.flatnonzero(capture.scored.scores <= 0)
    order = np.argsort(-abs(capture.pulses.height[flagged]), kind="stable")
    return capture.pulses[flagged[order[:_STRONGEST]]]
