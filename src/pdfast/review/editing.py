"""Makes a review's edits to one channel's labels: splits, merges, ignored pulses, and rulings.

Sources keep their numbers, and a part that is split off takes the next one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Indices
from pdfast.decide.judgement import NATURES, Judgement, Nature
from pdfast.decide.source import Source
from pdfast.measure.evidence import Evidence
from pdfast.review.edits import Edit
from pdfast.review.ranges import Quantities, is_within
from pdfast.review.record import AppliedEdit
from pdfast.separate.labels import IGNORED, Labels, Ties

DEGREES = np.arange(720) / 2
_FULLER = 1.3  # A range of phases is a lobe if it holds this many times its share of the pulses.
_NATURES = {"pd": "a discharge", "interference": "interference", "unclear": "unclear"}


@dataclass(frozen=True, eq=False)
class Ruling:
    """What a review says of one source, beside which pulses it has."""

    origin: Source  # the one that pdfast had found; of several, the gravest
    # At each of DEGREES, the share of its pulses that no edit took. A gap is no pattern of its own.
    kept: Floats
    nature: Nature | None = None
    kind: str | None = None
    reason: str = ""

    def inherited(self, evidence: Evidence) -> Evidence:
        """Keep the evidence that depends on other sources, even if the review ignores those."""
        before = self.origin.evidence
        return replace(evidence, follows_others=before.follows_others, is_rare=before.is_rare)

    def applied_to(
        self, judgement: Judgement, evidence: Evidence
    ) -> tuple[Judgement, tuple[str, ...]]:
        """Return the final judgement, and which of "nature" and "kind" the review has set."""
        origin = self.origin
        # Interference that was cut by phase has lobes, which are no sign of a discharge.
        if origin.nature == "interference" and self.kept.min() < 1 and not evidence.dependence:
            judgement = Judgement(origin.nature, origin.reasons, origin.doubt)
        nature = self.nature or ("pd" if self.kind else judgement.nature)
        is_ruled = bool(self.nature) or nature != judgement.nature
        if is_ruled:
            reasons = (f"by the review: {self.reason}",)
            judgement = Judgement(nature, reasons, "pattern" if nature == "unclear" else "")
        return judgement, ("nature",) * is_ruled + ("kind",) * bool(self.kind)


class Editor:
    """Edits one channel's labels, from which `sources` came. `rulings` are by source number."""

    def __init__(
        self, labels: Labels, sources: Sequence[Source], quantities: Quantities, channel: str
    ) -> None:
        self._before, self._sources, self._quantities, self._channel = (
            labels,
            sources,
            quantities,
            channel,
        )
        self._numbers = labels.of_pulses.copy()
        for source in sources:
            self._numbers[source.rows] = source.number
        self.rulings = {source.number: Ruling(source, np.ones(len(DEGREES))) for source in sources}
        self.applied: list[AppliedEdit] = []

    @property
    def labels(self) -> Labels:
        ties = {
            n: Ties(*(getattr(r.origin, name) for name in Ties._fields))
            for n, r in self.rulings.items()
        }
        return replace(self._before, of_pulses=self._numbers, sources=ties)

    def split(self, edit: Edit, number: int) -> None:
        [old] = edit.numbers
        ruling, is_own = self.rulings[old], self._numbers == old
        inside = self._quantities.within(edit.ranges) & is_own
        if inside.sum() in (0, is_own.sum()):
            raise ValueError(
                f"the review's {edit.name} splits nothing: {'all' if inside.any() else 'none'} of "
                f"the pulses of source {old} lie in its range"
            )
        kept = ruling.kept
        if phases := edit.ranges.get("phase_deg"):
            in_range = is_within(DEGREES, "phase_deg", phases)
            is_lobe = inside.sum() > _FULLER * in_range.mean() * is_own.sum()
            kept = kept if is_lobe and ruling.origin.evidence.dependence else kept * in_range
        self._relabel(inside, number, edit)
        self.rulings[number] = Ruling(ruling.origin, kept)
        words = self._quantities.words(edit.ranges)
        self._note(f"Split source {number} off source {old}: the pulses with {words}", edit, inside)

    def merge(self, edit: Edit) -> None:
        [number], target = edit.numbers, edit.merge_with
        assert target is not None
        joining, other, is_own = (
            self.rulings.pop(number),
            self.rulings[target],
            self._numbers == number,
        )
        origin = min(other.origin, joining.origin, key=lambda source: NATURES.index(source.nature))
        self.rulings[target] = Ruling(origin, np.maximum(joining.kept, other.kept))
        self._numbers[is_own] = target
        self._note(f"Merged source {number} into source {target}", edit, is_own)

    def ignore(self, edit: Edit) -> None:
        inside = self._quantities.within(edit.ranges) & (self._numbers != IGNORED)
        words = f" with {self._quantities.words(edit.ranges)}" if edit.ranges else ""
        if edit.numbers:
            inside &= np.isin(np.maximum(self._numbers, 0), edit.numbers)
            names = [f"source {n}" if n else "no source" for n in edit.numbers]
            words = f" of {' or '.join(names)}{words}"
        self._relabel(inside, IGNORED, edit)
        self._note(f"Ignored the pulses{words}", edit, inside)

    def rule(self, edit: Edit, number: int) -> None:
        ruling = self.rulings[number]
        if ruling.reason:
            raise ValueError(f"the review's {edit.name} is a second ruling on source {number}")
        self.rulings[number] = replace(
            ruling, nature=edit.nature, kind=edit.kind, reason=edit.reason
        )
        what = f"{edit.kind} discharge" if edit.kind else _NATURES[edit.nature or "pd"]
        self._note(f"Ruled that source {number} is {what}", edit, self._numbers == number)

    def _relabel(self, inside: NDArray[np.bool_], label: int, edit: Edit) -> None:
        """Relabel these pulses, and record the gap that this leaves in each source's phases."""
        phases = edit.ranges.get("phase_deg")
        for number, ruling in self.rulings.items():
            is_taken = inside[is_own := self._numbers == number]
            if phases and is_taken.any():
                there = is_within(self._quantities["phase_deg"][is_own], "phase_deg", phases)
                # What is left in the range is as dense as it was elsewhere, at most.
                in_range = is_within(DEGREES, "phase_deg", phases)
                usual = np.sum(~there) * in_range.sum() / max(np.sum(~in_range), 1)
                left = min(np.sum(there & ~is_taken) / max(min(usual, np.sum(there)), 1), 1)
                self.rulings[number] = replace(
                    ruling, kept=np.where(in_range, left, 1) * ruling.kept
                )
        self._numbers[inside] = label

    def _note(self, action: str, edit: Edit, touched: NDArray[np.bool_]) -> None:
        rows = np.flatnonzero(touched)
        before = "; ".join(self._said_of(rows)) or ("in no source" if len(rows) else "")
        self.applied.append(AppliedEdit(action, edit.reason, self._channel, len(rows), before))

    def _said_of(self, rows: Indices) -> Iterator[str]:
        for source in self._sources:
            if count := np.count_nonzero(np.isin(rows, source.rows, kind="table")):
                what = f"{source.kind} discharge" if source.kind else _NATURES[source.nature]
                yield f"{count:,} in source {source.number}, {what}"
