"""Gives each labelled source its figures, its nature, its kind and its magnitudes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pdfast._arrays import Indices
from pdfast.acquire.charges import Charges
from pdfast.acquire.coverage import PHASE_BINS, harmonic_sums
from pdfast.acquire.measurement import Measurement
from pdfast.decide.judgement import NATURES, Judgement
from pdfast.decide.kinds import kind_for
from pdfast.decide.nature import judgement_of, machine_in, outside
from pdfast.decide.source import Source
from pdfast.decide.thresholds import SURE_LOG_P
from pdfast.measure.behind import Behind, behind
from pdfast.measure.distance import place_on_cable
from pdfast.measure.evidence import EdgeRole, Evidence, evidence_of
from pdfast.measure.inception import Voltages, voltages_of
from pdfast.measure.loops import behind_outside, mirroring_of
from pdfast.measure.magnitudes import Magnitudes, magnitudes_of
from pdfast.measure.model_evidence import ModelEvidence, model_evidence, with_scores
from pdfast.measure.points import Points
from pdfast.measure.supply import Counts, carrying, half_carrying, supply_of
from pdfast.review.editing import DEGREES, Ruling
from pdfast.separate.labels import IGNORED, Labels
from pdfast.setup import Setup

_EXAMPLES = 300


def judged(
    measurement: Measurement,
    points: Points,
    labels: Labels,
    rulings: Mapping[int, Ruling],
    setup: Setup,
) -> tuple[list[Source], ModelEvidence | None]:
    """The sources, gravest first, with their labels' numbers; and the model's evidence."""
    pulses, coverage = measurement.pulses, measurement.coverage
    members = {n: rows for n in labels.sources if len(rows := labels.rows(n))}
    distinct = [labels.distinct(rows) for rows in members.values()]
    own = [
        _watched(points.among(rows), measurement, rulings.get(n))
        for n, rows in zip(members, distinct, strict=True)
    ]
    shown = with_scores(
        evidence_of(own, pulses, measurement.figures, coverage, measurement.busy_s),
        distinct,
        measurement,
    )
    shown = _with_supply(shown, own, measurement)
    shown = [
        _completed(its, measurement, rows, labels.sources[n].log_choices)
        for n, its, rows in zip(members, shown, distinct, strict=True)
    ]
    evidence = {
        n: rulings[n].inherited(its) if n in rulings else its
        for n, its in zip(members, shown, strict=True)
    }
    unexplained = [
        rows
        for (n, its), rows in zip(evidence.items(), distinct, strict=True)
        if not (its.is_new and machine_in(its))
        and not labels.sources[n].place.is_outside
        and not (n in rulings and rulings[n].nature == "interference")
    ]
    model = _model_evidence(measurement, labels, unexplained, len(unexplained) == len(members))

    sources = []
    for number, rows in members.items():
        judgement = judgement_of(
            evidence[number], coverage, bool(model and model.exceeds_false_alarm_rate)
        )
        ties = labels.sources[number]
        if ties.place.is_outside:
            judgement = outside(evidence[number])
        elif measurement.traces:
            along = place_on_cable(measurement, rows)
            ties = ties._replace(place=replace(along, arrival_s=ties.place.arrival_s))
        kind, ruled = None, tuple[str, ...]()
        if ruling := rulings.get(number):
            (judgement, ruled), kind = ruling.applied_to(judgement, evidence[number]), ruling.kind
        if judgement.nature == "pd":
            kind = kind or kind_for(pulses, rows, evidence[number], setup.kinds)
        source = _source(measurement, number, rows, evidence[number], judgement)
        sources.append(replace(source, kind=kind, ruled=ruled, **ties._asdict()))
    return sorted(
        sources, key=lambda source: (NATURES.index(source.nature), -len(source.rows))
    ), model


def _with_supply(
    shown: list[Evidence], sources: Sequence[Points], measurement: Measurement
) -> list[Evidence]:
    """Adds what two loops, a direct voltage or impulses show."""
    shown = [
        replace(its, loops=mirroring_of(measurement, points.rows))
        for its, points in zip(shown, sources, strict=True)
    ]
    if measurement.observation.voltage_kind == "ac":
        return shown
    shown = [
        _at_edges(
            replace(its, supply=supply_of(measurement, points.rows[points.event_starts()])),
            points.rows,
            measurement,
        )
        for its, points in zip(shown, sources, strict=True)
    ]
    offs = [
        its.supply.against_off
        for its in shown
        if its.supply and not (machine_in(its) or its.edge_role)
    ]
    offs = [counts for counts in offs if counts.log_p > SURE_LOG_P]
    everything = Counts(
        sum(c.on for c in offs), sum(c.other for c in offs), offs[0].share if offs else 1
    )
    return [
        replace(its, supply=its.supply and replace(its.supply, everything=everything))
        for its in shown
    ]


def _at_edges(evidence: Evidence, rows: Indices, measurement: Measurement) -> Evidence:
    on = measurement.on_edges
    if on is None or not (on.is_ringing | on.is_rider)[rows].all():
        return evidence
    share = on.examined / int(np.sum(on.is_ringing | on.is_rider))
    role = EdgeRole(bool(on.is_rider[rows].any()), on.threshold, share, on.doubt)
    blinded = float(measurement.busy_s[:, rows].sum()) / (measurement.pulses.duration_s or np.nan)
    seen = Behind(
        blinded, round(share * len(rows)), measurement.observation.sensitivity, until_s=on.until_s
    )
    return replace(evidence, edge_role=role, behind=None if role.rides else seen)


def _completed(
    evidence: Evidence, measurement: Measurement, rows: Indices, log_choices: float
) -> Evidence:
    """Adds what a source could hide. A pattern that was the best of many is less firm."""
    if dependence := evidence.dependence:
        margin = max(dependence.log_p_margin - log_choices, 0)
        evidence = replace(evidence, dependence=replace(dependence, log_p_margin=margin))
    if evidence.loops and not (evidence.loops.is_mirrored or evidence.edge_role):
        return replace(evidence, behind=behind_outside(measurement, rows))
    return replace(evidence, behind=behind(measurement, rows)) if machine_in(evidence) else evidence


def numbered(sources: Sequence[Source], first: int) -> list[Source]:
    return [replace(source, number=n) for n, source in enumerate(sources, first)]


def _watched(points: Points, measurement: Measurement, ruling: Ruling | None) -> Points:
    """The gap that an edit has left in a source's phases is no pattern of its own."""
    if ruling is None or ruling.kept.min() == 1 or not ruling.kept.any():
        return points
    watched = np.nan_to_num(measurement.coverage.watched_by_phase, nan=1)
    weights = watched.repeat(len(DEGREES) // PHASE_BINS) * ruling.kept
    return replace(points, harmonics=harmonic_sums(DEGREES, weights / weights.sum()))


def _model_evidence(
    measurement: Measurement, labels: Labels, sources: Sequence[Indices], is_every_source: bool
) -> ModelEvidence | None:
    """The model's statistics, without periodic interference, duplicates and reviewed pulses."""
    if measurement.scored is None:
        return None
    has_copies = measurement.windows is None and labels.has_copies
    is_whole = is_every_source and not (
        has_copies or labels.elsewhere or IGNORED in labels.of_pulses
    )
    rows = np.concatenate([np.flatnonzero(measurement.pulses.height == 0), *sources])
    return model_evidence(measurement, None if is_whole else rows, labels.originals)


def _source(
    measurement: Measurement, number: int, rows: Indices, evidence: Evidence, judgement: Judgement
) -> Source:
    pulses, charges = measurement.pulses, measurement.charges
    no_charge = (
        charges.fault_of(pulses, measurement.figures.get("area"), rows)
        if isinstance(charges, Charges)
        else ""
    )
    is_pd = judgement.nature == "pd"
    voltages = voltages_for(measurement, rows) if is_pd else Voltages()
    return Source(
        number=number,
        rows=rows,
        nature=judgement.nature,
        kind=None,
        reasons=judgement.reasons,
        magnitudes=_magnitudes(measurement, rows, has_charge=not no_charge),
        channel=measurement.channel,
        also_on=(),
        is_new=evidence.is_new,
        examples=measurement.examples(rows, _EXAMPLES),
        echo_delay_s=None,
        log_choices=0,
        evidence=evidence,
        doubt=judgement.doubt,
        no_charge=no_charge,
        inception_v=voltages.inception_v,
        extinction_v=voltages.extinction_v,
    )


def voltages_for(measurement: Measurement, rows: Indices) -> Voltages:
    """Where the discharges with these rows start and stop."""
    edges = measurement.observation.edges
    if measurement.on_edges is None or edges is None:
        return voltages_of(measurement.pulses, rows, measurement.observation)
    return half_carrying(edges.peak_v, carrying(measurement, rows))


def _magnitudes(measurement: Measurement, rows: Indices, *, has_charge: bool) -> Magnitudes:
    pulses, charges = measurement.pulses, measurement.charges
    sizes, unit, overlapped = pulses.height[rows], pulses.unit, np.zeros(len(rows), bool)
    if isinstance(charges, Charges) and has_charge:
        sizes, unit, overlapped = charges.pc[rows], "pC", charges.overlapped(pulses.time_s)[rows]
    return magnitudes_of(
        sizes,
        pulses.clipped[rows],
        overlapped,
        unit,
        pulses.duration_s,
        pulses.acquisition.mains_hz,
    )
