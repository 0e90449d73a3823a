"""Patterns that are saved as cells, each with a count of pulses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.io.labels import Column, key
from pdfast.io.timebase import counts, is_ramp

_MOST_PULSES = 10**7
_PROBE = 2**20  # values
_EMPTY_SHARE = 0.25  # of a pattern's cells, at least. No waveform has so many exact zeros.


def refuse_matrix_of_counts(table: NDArray[Any]) -> None:
    """Refuse a table that looks like a pattern's counts. Its first row and column may be axes."""
    cells = table[1 :: 1 + table.size // _PROBE, 1:]
    if cells.size and _are_counts(cells) and _EMPTY_SHARE <= np.mean(cells == 0) < 1:
        raise ValueError(
            "it looks like a phase-resolved pattern's matrix of counts, and not like waveforms. "
            "Give its axes by saving one cell a row, under the header phase_deg,amplitude,count. "
            "If its rows are waveforms, give --layout pulses"
        )


def counts_among(others: list[Column], columns: dict[str, NDArray[Any]]) -> NDArray[np.intp] | None:
    """How many pulses each row stands for, or None. `columns` are those that have been named."""
    for label, values in others:
        is_numbering = counts(values) or (label.is_index and is_ramp(values))
        if label.is_count and not is_numbering:
            if not _are_counts(values):
                raise ValueError(f"its column {label.name!r} must hold whole numbers from 0 up")
            if (total := values.sum(dtype=float)) > _MOST_PULSES:
                raise ValueError(
                    f"its counts add up to {total:,.0f} pulses, and {_MOST_PULSES:,} is the most"
                )
            return values.astype(np.intp)
    for label, values in others if _is_grid(columns) else ():
        varies = np.ptp(values) > 0 and (np.diff(values.astype(float)) < 0).any()
        if varies and _are_counts(values) and key(label.name) != "-":
            raise ValueError(
                f"its rows look like the cells of a pattern, so its column {label.name!r} may hold "
                "their counts: name the columns, as in --columns phase,amplitude,count"
            )
    return None


def _are_counts(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iuf" and bool(((values >= 0) & (values == np.rint(values))).all())


def _is_grid(columns: dict[str, NDArray[Any]]) -> bool:
    """Whether phases and sizes both repeat, while no pair of them does."""
    if set(columns) != {"phase_deg", "amplitude"}:
        return False
    phases, sizes = columns["phase_deg"], columns["amplitude"]
    recur = all(2 * len(np.unique(values)) <= len(values) for values in (phases, sizes))
    return recur and len(np.unique(phases + 1j * sizes)) == len(phases)
