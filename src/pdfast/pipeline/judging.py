"""Gives each group of pulses its nature, its kind and its magnitudes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pdfast.acquire.calibration import Charges
from pdfast.data.pulses import TRUE_PHASES, Pulses
from pdfast.decide.kinds import kind_of
from pdfast.decide.nature import NATURES, Judgement, judgement_of
from pdfast.decide.source import Source
from pdfast.measure.evidence import Evidence
from pdfast.measure.magnitudes import Magnitudes, magnitudes_of
from pdfast.measure.model_evidence import ModelEvidence
from pdfast.pipeline.capture import Capture
from pdfast.separate.clusters import Indices
from pdfast.separate.crosstalk import Share
from pdfast.separate.grouping import Group

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

_EXAMPLES = 300


def judged(
    capture: Capture,
    groups: Sequence[Group],
    evidence: Sequence[Evidence],
    model: ModelEvidence | None,
    share: Share,
    kinds: "PatternClassifier | None",
    first_number: int,
) -> tuple[Source, ...]:
    sources, exceeds_false_alarm_rate = [], bool(model and model.exceeds_false_alarm_rate)
    for group, shown in zip(groups, evidence, strict=True):
        rows = capture.with_copies(group.points.rows)
        judgement = judgement_of(shown, capture.watch, exceeds_false_alarm_rate)
        kind = kind_for(capture.pulses, rows, shown, kinds) if judgement.nature == "pd" else None
        source = described(capture, rows, shown, judgement, kind)
        also_on = share.also_on(group.points.rows)
        sources.append(replace(source, also_on=also_on, echo_delay_s=group.echo_delay_s))
    sources.sort(key=lambda source: (NATURES.index(source.nature), -len(source.rows)))
    return tuple(replace(source, number=n) for n, source in enumerate(sources, first_number))


def described(
    capture: Capture, rows: Indices, evidence: Evidence, judgement: Judgement, kind: str | None
) -> Source:
    """With its magnitudes and examples, and no number yet."""
    pulses, charges = capture.pulses, capture.charges
    no_charge = charges.fault_of(pulses, rows) if isinstance(charges, Charges) else ""
    return Source(
        number=0,
        rows=rows,
        nature=judgement.nature,
        kind=kind,
        reasons=judgement.reasons,
        magnitudes=_magnitudes(capture, rows, has_charge=not no_charge),
        channel=", ".join(pulses.acquisition.channels),
        also_on=(),
        is_new=evidence.is_new,
        examples=pulses[rows[:: -(-len(rows) // _EXAMPLES)]],
        echo_delay_s=None,
        evidence=evidence,
        doubt=judgement.doubt,
        no_charge=no_charge,
    )


def kind_for(
    pulses: Pulses, rows: Indices, evidence: Evidence, kinds: "PatternClassifier | None"
) -> str | None:
    if pulses.acquisition.phase_from not in TRUE_PHASES:
        return None  # The kinds differ by where they lie on the voltage's wave.
    if kinds is not None:
        return str(kinds.predict([pulses.with_(waveforms=None)[rows]])[0])
    least = min(np.quantile(abs(pulses.height), 0.01), pulses.acquisition.floor or np.inf)
    return kind_of(evidence, float(least))


def _magnitudes(capture: Capture, rows: Indices, *, has_charge: bool) -> Magnitudes:
    pulses, charges = capture.pulses, capture.charges
    sizes, unit, overlapped = pulses.height[rows], pulses.unit, np.zeros(len(rows), bool)
    if isinstance(charges, Charges) and has_charge:
        sizes, unit, overlapped = charges.pc[rows], "pC", charges.overlapped(pulses.time_s)[rows]
    even = None if capture.is_even is None else capture.is_even[rows] / capture.even_share
    weights = even if even is not None and even.any() else np.ones(len(rows))
    marks = pulses.clipped[rows], overlapped, weights
    return magnitudes_of(sizes, *marks, unit, pulses.duration_s, pulses.acquisition.mains_hz)
