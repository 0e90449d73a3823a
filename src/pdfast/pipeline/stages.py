"""From captures to a diagnosis. Each stage decides its own thing once, and passes plain values on.

samples -> intake -> Capture -> phases -> sources -> evidence -> verdict -> Diagnosis
                                                    \\-- a review --/
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._progress import report
from pdfast.acquire.calibration import Charges
from pdfast.acquire.folding import common_mains, with_frequency
from pdfast.data.pulses import Pulses
from pdfast.decide.acceptance import acceptance_of
from pdfast.decide.nature import NATURES, machine_in
from pdfast.decide.ruling import Channel, verdict_on
from pdfast.decide.source import Source
from pdfast.measure.evidence import Evidence, evidence_of
from pdfast.measure.inception import inception_and_extinction
from pdfast.measure.model_evidence import ModelEvidence, model_evidence, with_scores
from pdfast.measure.points import Points
from pdfast.pipeline import events
from pdfast.pipeline.capture import UNCALIBRATED, Capture, on_own_voltage, with_phases
from pdfast.pipeline.judging import judged
from pdfast.pipeline.result import Diagnosis, combined
from pdfast.pipeline.reviewing import editors_for, judged_again, with_review, without_ignored_time
from pdfast.review.edits import Review
from pdfast.separate import crosstalk
from pdfast.separate.clusters import Clusters, Indices
from pdfast.separate.grouping import Group, rejoined, split, with_flagged_apart, without_echoes
from pdfast.separate.repeats import originals_of

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

_STRONGEST = 4
_OVER_BACKGROUND = 1.5  # A charge this far above the background's peaks would have been among them.


@dataclass(frozen=True)
class Settings:
    """The options of `diagnose` that bear on judging."""

    mains: float | None = None
    kinds: "PatternClassifier | None" = None
    limit_pc: float | None = None
    divider: float = 1
    phase_offsets: Sequence[float] = (0,)  # one for all the channels, or one for each
    review: Review | None = None


class _Judged(NamedTuple):
    """One channel, up to its verdict."""

    capture: Capture
    share: crosstalk.Share
    echoes: Indices
    sources: tuple[Source, ...]
    model: ModelEvidence | None
    is_ignored: NDArray[np.bool_]


def diagnosis_of(captures: Sequence[Capture], settings: Settings) -> Diagnosis:
    """One capture for each channel."""
    captures = _prepared(captures, settings)
    clusters = [Clusters.of(capture.pulses, capture.originals) for capture in captures]
    captures = _phased(captures, clusters, settings.mains)
    report(0.4)
    by_shape = [own.groups(c.pulses) for own, c in zip(clusters, captures, strict=True)]
    shares = crosstalk.shares_of([capture.pulses for capture in captures], by_shape)

    channels: list[_Judged] = []
    for capture, share in zip(captures, shares, strict=True):
        groups, echoes = _groups(capture, share.groups)
        evidence, model = _evidence(capture, groups, share.is_alone)
        first_number = 1 + sum(len(channel.sources) for channel in channels)
        sources = judged(capture, groups, evidence, model, share, settings.kinds, first_number)
        report(0.4 + 0.5 * (1 + len(channels)) / len(captures))
        none = np.zeros(len(capture.pulses), bool)
        channels.append(_Judged(capture, share, echoes, sources, model, none))
    alone = combined([_concluded(channel, settings) for channel in channels])
    return _reviewed(channels, alone, settings.review, settings) if settings.review else alone


def _prepared(captures: Sequence[Capture], settings: Settings) -> list[Capture]:
    offsets = settings.phase_offsets
    if len(offsets) not in (1, len(captures)):
        raise ValueError(
            f"phase_offset has {len(offsets)} values, and there are {len(captures)} channels to "
            "judge: give one for all, or one for each"
        )
    return [
        replace(on_own_voltage(c, settings.divider, offset), originals=originals_of(c.pulses))
        for c, offset in zip(captures, cycle(offsets))
    ]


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
    estimate = common_mains(candidates, mains) if candidates else None
    captures = [replace(c, pulses=with_frequency(c.pulses, mains)) for c in captures]
    return [with_phases(c, estimate if c.needs_phases else None) for c in captures]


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
            lambda rows: scored.tally_of(pulses, _even(capture, rows)).exceeds_false_alarm_rate(),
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
    return evidence, _model_evidence(capture, rows, evidence, is_alone)


def _model_evidence(
    capture: Capture, sources: Sequence[Indices], evidence: Sequence[Evidence], is_all: bool
) -> ModelEvidence:
    """Of what neither a machine nor a copy explains. `is_all` if no pulse is in another source."""
    pulses, scored = capture.pulses, capture.scored
    assert scored
    open_ = [
        its for its, e in zip(sources, evidence, strict=True) if not (e.is_new and machine_in(e))
    ]
    has_copies = capture.windows is None and np.any(capture.originals != np.arange(len(pulses)))
    if len(open_) == len(sources) and is_all and not has_copies:
        return model_evidence(scored, pulses, None, capture.originals)
    unexplained = np.concatenate([np.flatnonzero(pulses.height == 0), *open_])
    return model_evidence(scored, pulses, _even(capture, unexplained), capture.originals)


def _reviewed(
    channels: Sequence[_Judged], alone: Diagnosis, review: Review, settings: Settings
) -> Diagnosis:
    """Each channel is concluded again from its edited sources."""
    parts, editors = [], editors_for(review, alone, settings.kinds)
    for channel, editor, before in zip(channels, editors, alone.channels, strict=True):
        capture, model = (
            without_ignored_time(channel.capture, review, before.channel),
            channel.model,
        )
        sources = judged_again(
            capture, editor, bool(model and model.exceeds_false_alarm_rate), settings.kinds
        )
        open_ = [s for s in sources if not (s.ruled and s.nature == "interference")]
        if model and (editor.is_ignored.any() or len(open_) < len(sources)):
            rows = [s.rows[capture.originals[s.rows] == s.rows] for s in open_]
            model = _model_evidence(capture, rows, [s.evidence for s in open_], False)
        edited = _Judged(capture, channel.share, channel.echoes, sources, model, editor.is_ignored)
        parts.append(with_review(_concluded(edited, settings), review, editor.applied, before))
    edits = [edit for editor in editors for edit in editor.applied]
    return with_review(combined(parts), review, edits, alone) if len(parts) > 1 else parts[0]


def _even(capture: Capture, rows: Indices) -> Indices:
    return rows if capture.is_even is None else rows[capture.is_even[rows]]


def _concluded(channel: _Judged, settings: Settings) -> Diagnosis:
    """The verdict on one channel, the outcome of any test, and the voltages of any ramp."""
    capture, share, _, sources, model, is_ignored = channel
    pulses, watch, limit = capture.pulses, capture.watch, settings.limit_pc
    charges = capture.charges
    for source in sources[:1]:
        if source.no_charge and source.nature != "interference" and source.doubt != "faint":
            charges = source.no_charge  # The plots and the trends are about this source.
    sizes, unit, scale, least = pulses.height, pulses.unit, 1.0, 0.0
    if isinstance(charges, Charges):
        sizes, unit, scale = charges.pc, "pC", float(charges.scale or 1)
        least = _OVER_BACKGROUND * charges.background[1].max(initial=0)
    level = pulses.cutting.level if pulses.cutting and not model else None
    facts = sources, watch, pulses.acquisition, model, level, share.elsewhere, scale, unit, least
    is_excused = is_ignored.copy()
    for source in sources:
        is_excused[source.rows] = bool(source.ruled) and source.nature == "interference"
    test = (
        acceptance_of(limit, pulses, sources, watch, capture.charges, is_excused) if limit else None
    )
    rows = np.concatenate([np.empty(0, np.intp), *(s.rows for s in sources if s.nature == "pd")])
    hertz = pulses.acquisition.mains_hz or math.nan
    voltages = inception_and_extinction(
        pulses.time_s[rows], pulses.voltage_v[rows], watch.voltage, hertz
    )
    return Diagnosis(
        pulses=pulses,
        sources=sources,
        verdict=verdict_on(Channel(*facts, int(is_ignored.sum()))),
        acceptance=test,
        inception_v=voltages[0],
        extinction_v=voltages[1],
        watch=watch,
        model_evidence=model,
        sizes=sizes,
        unit=unit,
        calibration=charges.scale if isinstance(charges, Charges) else None,
        no_charge="" if isinstance(charges, Charges) or charges == UNCALIBRATED else charges,
        strongest_flagged=_strongest_flagged(capture),
        table=_events(channel, settings),
    )


def _events(channel: _Judged, settings: Settings) -> events.Table:
    capture, _, echoes, sources, _, is_ignored = channel
    pulses, scored, table, estimate = (
        capture.pulses,
        capture.scored,
        capture.windows,
        capture.estimate,
    )
    # A model's events promise phases from a zero crossing, unless folding was asked for.
    hides_fold = estimate is not None and scored is not None and settings.mains is None
    numbers = np.zeros(len(pulses), np.int64)
    names = [*NATURES, "crosstalk", "echo", "ignored", events.FLAT]
    labels = np.where(pulses.height == 0, names.index(events.FLAT), names.index("crosstalk"))
    labels[echoes] = names.index("echo")
    labels[is_ignored] = names.index("ignored")
    for source in sources:
        numbers[source.rows], labels[source.rows] = source.number, names.index(source.nature)
    if scored and table is not None:
        events.mark_windows(table, scored.model.cutting_, pulses, numbers)
        if estimate and not hides_fold:
            table["phase_deg"] = estimate.phases(table["time_s"])
        return table
    if scored:
        table = events.events_of(pulses, scored.scores, scored.labels, scored.model.label_names)
    else:
        table = events.unscored_events(pulses, labels, np.array(names))
    table["source"] = numbers
    if isinstance(capture.charges, Charges):
        has_none = np.isin(numbers, [source.number for source in sources if source.no_charge])
        table["charge_pc"] = np.where(has_none, np.nan, capture.charges.pc)
    if hides_fold:
        table["phase_deg"] = np.nan
    return table


def _strongest_flagged(capture: Capture) -> Pulses | None:
    if capture.scored is None:
        return None
    flagged = np.flatnonzero(capture.scored.scores <= 0)
    order = np.argsort(-abs(capture.pulses.height[flagged]), kind="stable")
    return capture.pulses[flagged[order[:_STRONGEST]]]
