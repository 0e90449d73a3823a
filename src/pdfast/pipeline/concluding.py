"""The diagnosis of one channel, from its judged sources."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pdfast.acquire.calibration import per_height
from pdfast.acquire.charges import UNCALIBRATED, Charges
from pdfast.acquire.measurement import Measurement
from pdfast.data import events
from pdfast.data.pulses import Pulses
from pdfast.decide.advice import FOUND_IN_A_TEST
from pdfast.decide.judgement import NATURES
from pdfast.decide.ruling import Channel, verdict_on
from pdfast.decide.source import Source
from pdfast.decide.testing import acceptance_of
from pdfast.decide.thresholds import OVER_BACKGROUND
from pdfast.measure.inception import Voltages, lowest
from pdfast.measure.loops import wiring_fault
from pdfast.measure.model_evidence import ModelEvidence
from pdfast.measure.supply import carrying
from pdfast.pipeline.judging import voltages_for
from pdfast.pipeline.result import Diagnosis, Impulses
from pdfast.separate.labels import ECHO, IGNORED, NAMES, Labels
from pdfast.setup import PARTICULARS, Setup

_STRONGEST = 4


def concluded(
    measurement: Measurement,
    labels: Labels,
    sources: Sequence[Source],
    model: ModelEvidence | None,
    setup: Setup,
) -> Diagnosis:
    """With the verdict, the outcome of any test, and the voltages of any ramp."""
    pulses, coverage, charges = measurement.pulses, measurement.coverage, measurement.charges
    for source in sources[:1]:
        if source.no_charge and source.nature != "interference" and source.doubt != "faint":
            charges = source.no_charge  # The plots and the trends are about this source.
    sizes, unit, scale, least = pulses.height, pulses.unit, 1.0, 0.0
    if isinstance(charges, Charges):
        sizes, unit, scale = charges.pc, "pC", per_height(charges.scale)
        least = OVER_BACKGROUND * charges.largest_between
    level = pulses.cutting.level if pulses.cutting and not model else None
    cable = measurement.traces.cable if measurement.traces else None
    is_excused = labels.of_pulses == IGNORED
    facts = (
        sources,
        coverage,
        pulses.acquisition,
        model,
        level,
        labels.elsewhere,
        scale,
        unit,
        least,
    )
    verdict = verdict_on(Channel(*facts, int(is_excused.sum()), cable, wiring_fault(measurement)))

    for source in sources:
        is_excused[source.rows] = bool(source.ruled) and source.nature == "interference"
    test = acceptance_of(
        setup, pulses, sources, coverage, measurement.charges, is_excused, labels.of_pulses == ECHO
    )
    if test and verdict.outcome == "found":  # The usual advice is for equipment in service.
        verdict = replace(verdict, advice=FOUND_IN_A_TEST)
    each = [(s.rows, Voltages(s.inception_v, s.extinction_v)) for s in sources if s.nature == "pd"]
    voltages = lowest(pulses, each, coverage.voltage)
    impulses = None
    if (on := measurement.on_edges) and coverage.edges is not None:
        rows = np.concatenate([np.empty(0, np.intp), *(own for own, _ in each)])
        impulses = Impulses(coverage.edges.peak_v, carrying(measurement, rows), on.after_s)
        voltages = voltages_for(measurement, rows)
    return Diagnosis(
        impulses=impulses,
        pulses=pulses,
        sources=tuple(sources),
        verdict=verdict,
        acceptance=test,
        inception_v=voltages[0],
        extinction_v=voltages[1],
        watch=coverage,
        model_evidence=model,
        sizes=sizes,
        unit=unit,
        calibration=metered.scale if isinstance(metered := measurement.charges, Charges) else None,
        no_charge="" if isinstance(charges, Charges) or charges == UNCALIBRATED else charges,
        strongest_flagged=_strongest_flagged(measurement),
        table=_events(measurement, labels, sources, setup),
        asset=setup.asset,
        cable=cable,
        particulars={name: getattr(setup, name) for name in PARTICULARS},
    )


def _events(
    measurement: Measurement, labels: Labels, sources: Sequence[Source], setup: Setup
) -> events.Table:
    pulses, scored, fold = measurement.pulses, measurement.scored, measurement.fold
    # A model's events promise phases from a zero crossing, unless folding was asked for.
    hides_fold = fold is not None and scored is not None and setup.mains is None
    names = np.array([*NAMES.values(), *NATURES])
    numbers, named = np.zeros(len(pulses), np.int64), np.maximum(-labels.of_pulses, 0)
    for source in sources:
        numbers[source.rows], named[source.rows] = (
            source.number,
            len(NAMES) + NATURES.index(source.nature),
        )
    if scored and (table := measurement.windows) is not None:
        events.mark_windows(table, scored.model.cutting_.window, pulses, numbers)
        if fold and not hides_fold:
            table["phase_deg"] = fold.phases(table["time_s"])
        return table
    if scored:
        table = events.events_of(pulses, scored.scores, scored.labels, scored.model.label_names)
    else:
        table = events.unscored_events(pulses, named, names)
    table["source"] = numbers
    if isinstance(measurement.charges, Charges):
        has_none = np.isin(numbers, [source.number for source in sources if source.no_charge])
        table["charge_pc"] = np.where(has_none, np.nan, measurement.charges.pc)
    if hides_fold:
        table["phase_deg"] = np.nan
    return table


def _strongest_flagged(measurement: Measurement) -> Pulses | None:
    if measurement.scored is None:
        return None
    flagged = np.flatnonzero(measurement.scored.scores <= 0)
    order = np.argsort(-abs(measurement.pulses.height[flagged]), kind="stable")
    return measurement.examples(flagged[order[:_STRONGEST]])
