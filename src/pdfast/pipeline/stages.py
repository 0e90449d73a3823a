"""From measurements to a diagnosis. Each stage decides its own thing once.

Measurement -> phases -> labels -> figures -> natures -> verdict -> Diagnosis
                           \\-- a review edits the labels, and the same stages run again
"""

from collections.abc import Sequence
from dataclasses import replace

from pdfast._progress import report
from pdfast.acquire.folding import common_mains, with_frequency
from pdfast.acquire.measurement import Measurement
from pdfast.data.pulses import TRUE_PHASES
from pdfast.measure.points import Points
from pdfast.pipeline.concluding import concluded
from pdfast.pipeline.judging import judged, numbered
from pdfast.pipeline.result import Diagnosis, combined
from pdfast.pipeline.reviewing import (
    editors_for,
    with_review,
    without_ignored_time,
    without_phase_edits,
)
from pdfast.separate import crosstalk
from pdfast.separate.clusters import Clusters
from pdfast.separate.edges import without_ringing
from pdfast.separate.labels import labels_of
from pdfast.separate.repeats import originals_of
from pdfast.setup import Setup


def diagnosis_of(
    measurements: Sequence[Measurement], setup: Setup, *, is_stream: bool = False
) -> Diagnosis:
    """One measurement for each channel. A stream whose sync is lost goes on without it."""
    gates = [one for one in measurements if one.is_gate]
    measurements = [one.under(setup.voltage) for one in measurements if not one.is_gate]
    measurements = [
        one.on_own_voltage(
            setup.divider,
            0
            if setup.is_one_of_many and one.pulses.acquisition.phase_from not in TRUE_PHASES
            else offset,
        )
        for one, offset in zip(measurements, setup.phase_offsets(len(measurements)), strict=True)
    ]
    measurements = [without_ringing(one) for one in measurements]
    originals = [originals_of(one.pulses, one.figures) for one in measurements]
    clusters = [
        Clusters.of(one.pulses, one.figures.get("shape"), own)
        for one, own in zip(measurements, originals, strict=True)
    ]
    measurements = _phased(measurements, clusters, setup.mains)
    report(0.4)
    groups = [own.groups(one.pulses) for own, one in zip(clusters, measurements, strict=True)]
    shares = crosstalk.shares_of([*measurements, *gates], groups, setup.wave_speed)

    channels, parts = [], list[Diagnosis]()
    for measurement, copies, share in zip(measurements, originals, shares, strict=True):
        points = Points.of(measurement.pulses, measurement.coverage)
        labels = labels_of(measurement, points, copies, share)
        sources, model = judged(measurement, points, labels, {}, setup)
        sources = numbered(sources, 1 + sum(len(part.sources) for part in parts))
        parts.append(concluded(measurement, labels, sources, model, setup))
        channels.append((measurement, points, labels))
        report(0.4 + 0.5 * len(parts) / len(measurements))
    alone = combined(parts)
    if not (review := setup.review):
        return alone

    if is_stream and alone.pulses.acquisition.phase_from not in TRUE_PHASES:
        review = without_phase_edits(review)
    editors = editors_for(review, alone, [(one, labels) for one, _, labels in channels], setup)
    for index, ((measurement, points, _), editor) in enumerate(zip(channels, editors, strict=True)):
        measurement, labels = without_ignored_time(measurement, review), editor.labels
        sources, model = judged(measurement, points, labels, editor.rulings, setup)
        edited = concluded(measurement, labels, sources, model, setup)
        parts[index] = with_review(edited, review, editor.applied, parts[index])
    edits = [edit for editor in editors for edit in editor.applied]
    return with_review(combined(parts), review, edits, alone) if len(parts) > 1 else parts[0]


def _phased(
    measurements: Sequence[Measurement], clusters: Sequence[Clusters], mains: float | None
) -> list[Measurement]:
    """All channels share one mains. One source may show it where all the pulses together do not."""
    candidates = [
        one.pulses.with_(waveforms=None)[rows]
        for one, own in zip(measurements, clusters, strict=True)
        if one.needs_phases
        for rows in own.candidates(one.pulses)
    ]
    fold = common_mains(candidates, mains) if candidates else None
    return [
        one.folded(fold)
        if fold and one.needs_phases
        else replace(one, pulses=with_frequency(one.pulses, mains))
        for one in measurements
    ]
