"""One signal's pulses as they arrive. Each keeps its row, and a stream only some waveforms."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Indices
from pdfast.acquire import shapes
from pdfast.acquire.measurement import Examples
from pdfast.acquire.mirror import mirror_figures
from pdfast.data.clipping import clipped_pulses, is_near_end
from pdfast.data.measures import Columns, figures_of, joined_columns, measure, shuffled_keys
from pdfast.models.scores import SAMPLE

KEPT_SAMPLES = 2**24  # in the waveforms of one signal of a stream
_FEWEST_KEPT = 16


class Batch(NamedTuple):
    """The engine's next rows. Their waveforms come later while the window is being chosen."""

    rows: Columns
    waveforms: NDArray[Any]  # (n, window), or (n, 2, window)


class Finished(NamedTuple):
    rows: Columns
    figures: Columns
    examples: Examples


class PulseTable:
    """Gathers the batches of one take.

    Args:
        place: that of the crest in a window, or None for a quarter of the way along.
        has_shapes, has_spreads, has_mirror: whether to work out shapes; lengths and bandwidths; and
            how far two loops mirror each other.
        is_bounded: whether to keep no more than `KEPT_SAMPLES` of waveforms.
    """

    def __init__(
        self,
        place: int | None,
        *,
        has_shapes: bool,
        has_spreads: bool,
        has_mirror: bool,
        is_bounded: bool,
    ) -> None:
        self._place, self._is_bounded = place, is_bounded
        self._has_shapes, self._has_spreads, self._has_mirror = has_shapes, has_spreads, has_mirror
        self._rows: list[Columns] = []
        self._new: list[NDArray[Any]] = []  # the waveforms that have no figures yet
        self._new_count = self.count = 0
        # Once there have been too many waveforms:
        self._figures: list[Columns] = []
        self._described = 0
        self._taps: NDArray[np.float64] | None = None
        self._kept: Columns = {}
        self._quota = math.inf

    def add(self, batch: Batch) -> None:
        self._rows.append(batch.rows)
        self.count += len(batch.rows["sample"])
        if len(batch.waveforms):
            self._new.append(batch.waveforms)
            self._new_count += len(batch.waveforms)
        if len(self._rows) > 256:  # Small chunks would otherwise leave an array for each pulse.
            self._rows[128:] = [joined_columns(self._rows[128:])]
        room = _capacity(batch.waveforms) - len(self._kept.get("row", ()))
        if self._is_bounded and self._new_count > room:
            self._thin()

    def finished(self, last: Batch) -> Finished:
        """All the pulses, with these last ones. The table itself stays as it is."""
        rows = joined_columns([*self._rows, last.rows])
        parts = [part for part in (*self._new, last.waveforms) if len(part)] or [last.waveforms]
        new = parts[0] if len(parts) == 1 else np.concatenate(parts)
        figures = joined_columns([*self._figures, self._describe(rows, new, self._taps_for(new))])
        examples = Examples(new)
        if self._kept:
            kept = self._sampled(self._candidates(rows, figures["shape"][self._described :], new))[
                0
            ]
            examples = Examples(kept["waveforms"], kept["row"], kept["row"][_fair(kept)])
        rows["clipped"] = figures.pop("flat_top")
        rows["clipped"] = clipped_pulses(rows, figures, np.asarray(examples.waveforms))
        return Finished(rows, figures, examples)

    def _thin(self) -> None:
        """The latest pulse waits, since its shape depends on when the next one comes."""
        self._rows = [rows := joined_columns(self._rows)]
        new = np.concatenate(self._new)
        self._taps = self._taps_for(new)
        self._figures.append(figures := self._describe(rows, new[:-1], self._taps))
        self._kept, self._quota = self._sampled(self._candidates(rows, figures["shape"], new[:-1]))
        self._described += len(new) - 1
        self._new, self._new_count = [new[-1:].copy()], 1

    def _taps_for(self, new: NDArray[Any]) -> NDArray[np.float64]:
        if self._taps is not None or not self._has_shapes:
            return np.ones(1) if self._taps is None else self._taps
        return shapes.background_filter(new[: _capacity(new)])

    def _describe(
        self, rows: Columns, waveforms: NDArray[Any], taps: NDArray[np.float64]
    ) -> Columns:
        own = slice(self._described, self._described + len(waveforms))
        figures, is_near = figures_of(waveforms), is_near_end(rows["amplitude"])[own]
        figures["flat_top"] = np.zeros(len(waveforms), bool)
        figures["flat_top"][is_near] = measure(waveforms[is_near])["clipped"]
        if self._has_shapes:
            place = waveforms.shape[-1] // 4 if self._place is None else self._place
            neighbours = shapes.neighbours_of(rows["frame"], rows["sample"], place)[:, own]
            figures["shape"] = shapes.shapes(waveforms, taps, neighbours)
        if self._has_spreads:
            figures["length"], figures["bandwidth"] = shapes.lengths_and_bandwidths(waveforms)
        return figures | (mirror_figures(waveforms, taps) if self._has_mirror else {})

    def _candidates(self, rows: Columns, shape: shapes.Shapes, waveforms: NDArray[Any]) -> Columns:
        """The waveforms that are kept and these new ones, each in a class of like pulses."""
        row: Indices = self._described + np.arange(len(waveforms))
        band = np.rint(3 * np.log2(1 + shape**2 @ np.arange(shape.shape[1])))
        octave = np.frexp(rows["height"][row])[1]
        is_flagged = rows["score"][row] <= 0 if "score" in rows else 0
        new = {"row": row, "waveforms": waveforms, "class": (octave * 64 + band) * 2 + is_flagged}
        return joined_columns([self._kept, new] if self._kept else [new])

    def _sampled(self, candidates: Columns) -> tuple[Columns, float]:
        """A fair sample, and up to a quota of each class, so that a rare source keeps examples."""
        order = np.lexsort((shuffled_keys(candidates["row"]), candidates["class"]))
        classes, rank = candidates["class"][order], np.empty(len(order), np.intp)
        rank[order] = np.arange(len(order)) - np.searchsorted(classes, classes)
        most = _capacity(candidates["waveforms"]) // 4
        quota = min(
            self._quota, max(np.partition(rank, most)[most], 1) if len(rank) > most else math.inf
        )
        rank[_fair(candidates)] = -1
        return {name: column[rank < quota] for name, column in candidates.items()}, quota


def _fair(pulses: Columns) -> Indices:
    """Some of them, taken as if at random."""
    count = min(_capacity(pulses["waveforms"]) // 4, SAMPLE)
    return np.sort(np.argsort(shuffled_keys(pulses["row"]))[:count])


def _capacity(waveforms: NDArray[Any]) -> int:
    return max(KEPT_SAMPLES // max(math.prod(waveforms.shape[1:]), 1), _FEWEST_KEPT)
