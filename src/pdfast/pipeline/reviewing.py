"""Applies a review to the sources that pdfast found, and judges again what it changed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from pdfast.acquire.coverage import PHASE_BINS, harmonic_sums
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.data.pulses import TRUE_PHASES
from pdfast.decide.kinds import KINDS
from pdfast.decide.nature import NATURES, Doubt, Judgement, judgement_of
from pdfast.decide.ruling import UNWATCHED_DEGREES
from pdfast.decide.source import Source
from pdfast.measure.evidence import Evidence, evidence_of
from pdfast.measure.model_evidence import with_scores
from pdfast.measure.points import Points
from pdfast.pipeline.capture import Capture
from pdfast.pipeline.judging import described, kind_for
from pdfast.pipeline.result import Diagnosis
from pdfast.review.editing import DEGREES, Editor, Piece
from pdfast.review.edits import Edit, Review
from pdfast.review.ranges import Quantities, is_within
from pdfast.review.record import AppliedEdit, Reviewed

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier


def editors_for(
    review: Review, alone: Diagnosis, kinds: "PatternClassifier | None"
) -> list[Editor]:
    """One for each channel, with the edits made."""
    _require_fit(review, alone, [*KINDS, *(map(str, kinds.classes_) if kinds else ())])
    editors = [
        Editor(part.sources, Quantities(part.pulses, part.sizes, part.unit), part.channel)
        for part in alone.channels
    ]

    def owner(edit: Edit, number: int) -> Editor:
        for editor in editors:
            if number in editor.pieces:
                return editor
        numbers = sorted(n for editor in editors for n in editor.pieces)
        there = f"the sources are {', '.join(map(str, numbers))}" if numbers else "there is none"
        raise ValueError(f"the review's {edit.name} names source {number}, but {there}")

    rulings, free = [], count(len(alone.sources) + 1)
    for edit in sorted(review.edits, key=lambda e: ("split", "source", "ignore").index(e.action)):
        owners = [owner(edit, n) for n in edit.numbers if n or edit.action != "ignore"]
        number = edit.numbers[0] if edit.numbers else 0
        if edit.action == "split":
            owners[0].split(edit, number := next(free))
        elif edit.action == "ignore":
            for editor, part in zip(editors, alone.channels, strict=True):
                is_meant = not edit.numbers or 0 in edit.numbers or editor in owners
                if is_meant and edit.channel in (None, part.channel):
                    editor.ignore(edit)
        elif edit.merge_with is not None:
            if owner(edit, edit.merge_with) is not owners[0] or edit.merge_with == number:
                raise ValueError(f"the review's {edit.name} needs two sources of one channel")
            owners[0].merge(edit)
            number = edit.merge_with
        if edit.nature or edit.kind:
            rulings.append((edit, number))
    for edit, number in rulings:
        owner(edit, number).rule(edit, number)
    return editors


def _require_fit(review: Review, alone: Diagnosis, kinds: Sequence[str]) -> None:
    if others := review.captures - {alone.capture_id}:
        raise ValueError(
            f"the review is for capture {min(others)}, and this is {alone.capture_id}: another "
            "recording, or one that other options have parted into other sources"
        )
    names = [part.channel for part in alone.channels]
    for edit in review.edits:
        where = f"the review's {edit.name}"
        if edit.channel is not None and edit.channel not in names:
            raise ValueError(f"{where} names channel {edit.channel}, not one of {', '.join(names)}")
        if edit.kind and edit.kind not in kinds:
            raise ValueError(f"{where} has the kind {edit.kind!r}: give {', '.join(kinds)}")
        origin = alone.pulses.acquisition.phase_from
        is_arbitrary = origin and origin not in TRUE_PHASES
        if "phase_deg" in edit.ranges and is_arbitrary and review.is_for_many:
            raise ValueError(
                f"{where} gives phases, and with no sync their zero differs from one capture to "
                "the next"
            )


def without_ignored_time(capture: Capture, review: Review, channel: str) -> Capture:
    """A span in which every pulse is ignored was not watched. Nor was a cycle of such phases."""
    pulses, watch = capture.pulses, capture.watch
    blanket = [
        edit.ranges
        for edit in review.edits
        if edit.action == "ignore" and not edit.numbers and edit.channel in (None, channel)
        if len(edit.ranges) == 1
    ]
    is_left = np.ones(len(DEGREES), bool)
    for ends in (ranges["phase_deg"] for ranges in blanket if "phase_deg" in ranges):
        is_left &= ~is_within(DEGREES, "phase_deg", ends)
    is_blind = 360 * is_left.mean() < UNWATCHED_DEGREES
    spans = sorted(ranges["time_s"] for ranges in blanket if "time_s" in ranges)
    if spans and (seconds := pulses.duration_s) and watch.is_continuous:
        start = 0 if pulses.acquisition.searched else float(np.nanmin(pulses.time_s))
        reached, end, lost = start, start + seconds + watch.lost_s, 0.0
        for low, high in spans:
            lost += max(min(high, end) - max(low, reached), 0)
            reached = max(reached, high)
        left = seconds * (1 - lost / (end - start))
        is_blind |= left * (pulses.acquisition.mains_hz or min(USUAL_MAINS_HZ)) < 1
        pulses = pulses.acquired(duration_s=max(left, 1e-12))
        watch = replace(watch, lost_s=watch.lost_s + seconds - left)
    watch = replace(watch, unwatched_deg=360, is_continuous=False) if is_blind else watch
    return replace(capture, pulses=pulses, watch=watch)


def judged_again(
    capture: Capture,
    editor: Editor,
    exceeds_false_alarm_rate: bool,
    kinds: "PatternClassifier | None",
) -> tuple[Source, ...]:
    sources = []
    for number, piece in editor.pieces.items():
        if len(piece.rows) == 0:
            continue
        origin, pulses = piece.origin, capture.pulses
        evidence, judgement = (
            origin.evidence,
            Judgement(origin.nature, origin.reasons, origin.doubt),
        )
        if not np.array_equal(piece.rows, origin.rows):
            evidence = _evidence(capture, piece)
            # Interference that was cut by phase has lobes, which show nothing.
            if origin.nature != "interference" or evidence.dependence or piece.kept.min() == 1:
                judgement = judgement_of(evidence, capture.watch, exceeds_false_alarm_rate)
        nature = piece.nature or ("pd" if piece.kind else judgement.nature)
        is_ruled = bool(piece.nature) or nature != judgement.nature
        if is_ruled:
            doubt: Doubt = "pattern" if nature == "unclear" else ""
            judgement = Judgement(nature, (f"by the review: {piece.reason}",), doubt)
        kind = kind_for(pulses, piece.rows, evidence, kinds) if nature == "pd" else None
        source = described(capture, piece.rows, evidence, judgement, piece.kind or kind)
        ruled = ("nature",) * is_ruled + ("kind",) * bool(piece.kind)
        source = replace(source, also_on=origin.also_on, echo_delay_s=origin.echo_delay_s)
        sources.append(replace(source, number=number, ruled=ruled))
    return tuple(sorted(sources, key=lambda s: (NATURES.index(s.nature), -len(s.rows))))


def with_review(
    diagnosis: Diagnosis, review: Review, edits: Sequence[AppliedEdit], alone: Diagnosis
) -> Diagnosis:
    """A verdict or a test that rests on edits says so, wherever it is shown."""
    record = Reviewed(
        **review.notes, edits=tuple(edits), verdict=alone.verdict, acceptance=alone.acceptance
    )
    diagnosis = replace(diagnosis, review=record, _reviewed_id=alone.capture_id)
    if diagnosis.parts or not any(edit.pulses for edit in edits):
        return diagnosis
    by = f"After the review{f' by {record.engineer}' * bool(record.engineer)}; pdfast alone said"
    verdict, test = diagnosis.verdict, diagnosis.acceptance
    verdict = replace(verdict, reason=f'{verdict.reason}. {by} "{alone.verdict.headline}"')
    if test and alone.acceptance:
        test = replace(test, reason=f'{test.reason}. {by} "{alone.acceptance.headline}"')
    return replace(diagnosis, verdict=verdict, acceptance=test)


def _evidence(capture: Capture, piece: Piece) -> Evidence:
    pulses, watch = capture.pulses, capture.watch
    firsts = np.unique(capture.originals[piece.rows], return_index=True)[1]
    points = Points.of(pulses, watch).among(piece.rows[firsts])
    if piece.kept.min() < 1 and piece.kept.any():
        watched = np.nan_to_num(watch.watched_by_phase, nan=1).repeat(len(DEGREES) // PHASE_BINS)
        weights = watched * piece.kept
        points = replace(points, harmonics=harmonic_sums(DEGREES, weights / weights.sum()))
    evidence = evidence_of([points], pulses, watch)
    if capture.scored:
        evidence = with_scores(evidence, [points.rows], capture.scored, pulses)
    before = piece.origin.evidence
    return replace(evidence[0], follows_others=before.follows_others, is_rare=before.is_rare)
