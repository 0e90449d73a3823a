"""Applies a review to the labels of a capture, and notes in the result what it changed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from pdfast.acquire.coverage import Ticks
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.measurement import Measurement
from pdfast.data.pulses import TRUE_PHASES
from pdfast.decide.kinds import KINDS
from pdfast.decide.thresholds import UNWATCHED_DEGREES
from pdfast.pipeline.result import Diagnosis
from pdfast.review.editing import DEGREES, Editor
from pdfast.review.edits import Edit, Review
from pdfast.review.ranges import Quantities, is_within
from pdfast.review.record import AppliedEdit, Reviewed
from pdfast.separate.labels import Labels
from pdfast.setup import Setup


def without_phase_edits(review: Review) -> Review:
    """For a stream whose sync is lost. The pulses that phases would excuse then count."""
    return replace(review, edits=tuple(e for e in review.edits if "phase_deg" not in e.ranges))


def editors_for(
    review: Review,
    alone: Diagnosis,
    channels: Sequence[tuple[Measurement, Labels]],
    setup: Setup,
) -> list[Editor]:
    """One for each channel, with the edits made."""
    _require_fit(review, alone, [*KINDS, *(map(str, setup.kinds.classes_) if setup.kinds else ())])
    editors = [
        Editor(
            labels,
            part.sources,
            # A calibrated capture's sizes are in pC, so heights must not stand in for them.
            Quantities(
                part.pulses, part.sizes * (np.nan if part.no_charge else 1), part.unit, one.figures
            ),
            part.channel,
        )
        for part, (one, labels) in zip(alone.channels, channels, strict=True)
    ]

    def owner(edit: Edit, number: int) -> Editor:
        for editor in editors:
            if number in editor.rulings:
                return editor
        numbers = sorted(n for editor in editors for n in editor.rulings)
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
        for part in alone.channels if "size" in edit.ranges and not review.is_for_many else ():
            if part.no_charge and edit.channel in (None, part.channel):
                raise ValueError(
                    f"{where} gives a size in pC, and there is no charge, since {part.no_charge}. "
                    "Give a height"
                )
        origin = alone.pulses.acquisition.phase_from
        is_arbitrary = origin and origin not in TRUE_PHASES
        if "phase_deg" in edit.ranges and is_arbitrary and review.is_for_many:
            raise ValueError(
                f"{where} gives phases, and with no sync their zero differs from one capture to "
                "the next"
            )


def without_ignored_time(measurement: Measurement, review: Review) -> Measurement:
    """A span in which every pulse is ignored was not watched. Nor was a cycle of such phases."""
    pulses, observed, channel = measurement.pulses, measurement.observation, measurement.channel
    limits = [
        {key: ends for key, ends in edit.ranges.items() if not _takes_any(key, ends, len(pulses))}
        for edit in review.edits
        if edit.action == "ignore" and not edit.numbers and edit.channel in (None, channel)
    ]
    blanket = [ranges for ranges in limits if len(ranges) == 1]
    is_left = np.ones(len(DEGREES), bool)
    for ends in (ranges["phase_deg"] for ranges in blanket if "phase_deg" in ranges):
        is_left &= ~is_within(DEGREES, "phase_deg", ends)
    is_blind = 360 * is_left.mean() < UNWATCHED_DEGREES or not all(limits)
    spans = sorted(ranges["time_s"] for ranges in blanket if "time_s" in ranges)
    if spans and (seconds := pulses.duration_s) and observed.is_continuous:
        start = 0 if pulses.acquisition.searched else float(np.nanmin(pulses.time_s))
        reached, end, lost = start, start + seconds + observed.lost_s, 0.0
        for low, high in spans:
            lost += max(min(high, end) - max(low, reached), 0)
            reached = max(reached, high)
        left = seconds * (1 - lost / (end - start))
        is_blind |= left * (pulses.acquisition.mains_hz or min(USUAL_MAINS_HZ)) < 1
        pulses = pulses.acquired(duration_s=max(left, 1e-12))
        observed = replace(observed, lost_s=observed.lost_s + seconds - left)
    if is_blind:
        none = np.empty(0)
        ticks, observed = Ticks(0, none, none, none, none), replace(observed, is_continuous=False)
        return replace(measurement, pulses=pulses, observation=observed, ticks=ticks)
    return replace(measurement, pulses=pulses, observation=observed)


def _takes_any(key: str, ends: tuple[float, float], count: int) -> bool:
    """Whether no pulse could lie outside this range."""
    if key == "phase_deg":
        return bool(is_within(DEGREES, key, ends).all())
    least = -np.inf if key in ("height", "time_s") else 0
    return ends[0] <= least and ends[1] >= (count if key == "row" else np.inf)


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
