"""Makes a review's edits to one channel's sources: splits, merges, ignored pulses, and rulings.

Sources keep their numbers, and a part that is split off takes the next one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats
from pdfast.decide.nature import NATURES, Nature
from pdfast.decide.source import Source
from pdfast.review.edits import Edit
from pdfast.review.ranges import Quantities, is_within
from pdfast.review.record import AppliedEdit
from pdfast.separate.clusters import Indices

DEGREES = np.arange(720) / 2
_FULLER = 1.3  # A range of phases is a lobe if it holds this many times its share of the pulses.
_NATURES = {"pd": "a discharge", "interference": "interference", "unclear": "unclear"}


@dataclass(frozen=True, eq=False)
class Piece:
    """A source after the edits."""

    rows: Indices
    origin: Source  # the one that pdfast had found; of several, the gravest
    # At each of DEGREES, the share of its pulses that no edit took. A gap is no pattern of its own.
    kept: Floats
    nature: Nature | None = None
    kind: str | None = None
    reason: str = ""


class Editor:
    """`pieces` are by their numbers, and `is_ignored` has a value for each pulse."""

    def __init__(self, sources: Sequence[Source], quantities: Quantities, channel: str) -> None:
        self._sources, self._quantities, self._channel = sources, quantities, channel
        self.pieces = {s.number: Piece(s.rows, s, np.ones(len(DEGREES))) for s in sources}
        self.is_ignored = ~quantities.within({})
        self.applied: list[AppliedEdit] = []

    def split(self, edit: Edit, number: int) -> None:
        [old] = edit.numbers
        piece, inside = self.pieces[old], self._quantities.within(edit.ranges)
        rows = piece.rows[inside[piece.rows]]
        if len(rows) in (0, len(piece.rows)):
            raise ValueError(
                f"the review's {edit.name} splits nothing: {'all' if len(rows) else 'none'} of "
                f"the pulses of source {old} lie in its range"
            )
        kept = piece.kept
        if phases := edit.ranges.get("phase_deg"):
            in_range = is_within(DEGREES, "phase_deg", phases)
            is_lobe = len(rows) > _FULLER * in_range.mean() * len(piece.rows)
            kept = kept if is_lobe and piece.origin.evidence.dependence else kept * in_range
        self.pieces[old] = self._without(piece, inside, edit)
        self.pieces[number] = Piece(rows, piece.origin, kept)
        words = self._quantities.words(edit.ranges)
        self._note(f"Split source {number} off source {old}: the pulses with {words}", edit, rows)

    def merge(self, edit: Edit) -> None:
        [number], target = edit.numbers, edit.merge_with
        assert target is not None
        joining, other = self.pieces.pop(number), self.pieces[target]
        origin = min(other.origin, joining.origin, key=lambda source: NATURES.index(source.nature))
        rows, kept = np.union1d(joining.rows, other.rows), np.maximum(joining.kept, other.kept)
        self.pieces[target] = Piece(rows, origin, kept)
        self._note(f"Merged source {number} into source {target}", edit, joining.rows)

    def ignore(self, edit: Edit) -> None:
        inside = self._quantities.within(edit.ranges) & ~self.is_ignored
        words = f" with {self._quantities.words(edit.ranges)}" if edit.ranges else ""
        if edit.numbers:
            numbers = np.zeros(len(inside), int)
            for number, piece in self.pieces.items():
                numbers[piece.rows] = number
            inside &= np.isin(numbers, edit.numbers)
            names = [f"source {n}" if n else "no source" for n in edit.numbers]
            words = f" of {' or '.join(names)}{words}"
        self.is_ignored |= inside
        self.pieces = {n: self._without(piece, inside, edit) for n, piece in self.pieces.items()}
        self._note(f"Ignored the pulses{words}", edit, np.flatnonzero(inside))

    def rule(self, edit: Edit, number: int) -> None:
        piece = self.pieces[number]
        if piece.reason:
            raise ValueError(f"the review's {edit.name} is a second ruling on source {number}")
        self.pieces[number] = replace(piece, nature=edit.nature, kind=edit.kind, reason=edit.reason)
        what = f"{edit.kind} discharge" if edit.kind else _NATURES[edit.nature or "pd"]
        self._note(f"Ruled that source {number} is {what}", edit, piece.rows)

    def _without(self, piece: Piece, inside: NDArray[np.bool_], edit: Edit) -> Piece:
        is_taken, kept = inside[piece.rows], piece.kept
        if is_taken.any() and (phases := edit.ranges.get("phase_deg")):
            there = is_within(self._quantities["phase_deg"][piece.rows], "phase_deg", phases)
            # What is left in the range is as dense as it was elsewhere, at most.
            in_range = is_within(DEGREES, "phase_deg", phases)
            usual = np.sum(~there) * in_range.sum() / max(np.sum(~in_range), 1)
            left = np.sum(there & ~is_taken) / max(min(usual, np.sum(there)), 1)
            kept = np.where(in_range, min(left, 1) * kept, kept)
        return replace(piece, rows=piece.rows[~is_taken], kept=kept)

    def _note(self, action: str, edit: Edit, rows: Indices) -> None:
        before = "; ".join(self._said_of(rows)) or ("in no source" if len(rows) else "")
        self.applied.append(AppliedEdit(action, edit.reason, self._channel, len(rows), before))

    def _said_of(self, rows: Indices) -> Iterator[str]:
        for source in self._sources:
            if count := np.count_nonzero(np.isin(rows, source.rows, kind="table")):
                what = f"{source.kind} discharge" if source.kind else _NATURES[source.nature]
                yield f"{count:,} in source {source.number}, {what}"
