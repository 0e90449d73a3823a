"""Rows that only repeat earlier ones, as when a record is played twice. They are no evidence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._quantiles import median
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses

_FEWEST_CHANGES = 16  # among the samples of a fingerprint
_CHANCE_SHARE = 0.01  # of the rows, that may be equal by chance


def originals_of(pulses: Pulses, figures: Columns) -> NDArray[np.intp]:
    """For each row, the row that it is a copy of, or else itself."""
    key, rows = _fingerprints(pulses, figures), np.arange(len(pulses))
    is_unique_by_nature = key is not None
    if key is None:
        place = np.where(np.isnan(pulses.phase_deg), pulses.time_s, pulses.phase_deg.round(6))
        if len(pulses) == 0 or np.isnan(place).any() or pulses.acquisition.is_counted:
            return rows
        key = place + 1j * pulses.height
    if is_unique_by_nature and np.diff(np.sort(key)).all():
        return rows
    _, firsts, kind, counts = np.unique(key, True, True, True)
    if len(firsts) == len(pulses):
        return rows
    if not is_unique_by_nature:
        chance = _chance_of_equal(key[firsts].real) * _chance_of_equal(key[firsts].imag)
        is_unique_by_nature = chance * len(firsts) < _CHANCE_SHARE
    # In coarse steps, pulses are equal by chance. Then only a factor common to all counts shows
    # copies, and it takes many different rows to show that: a machine repeats a few.
    copies = np.gcd.reduce(counts) if len(firsts) >= _FEWEST_CHANGES else 1
    order = np.argsort(kind, kind="stable")
    earlier = np.empty(len(pulses), np.intp)
    earlier[order] = np.arange(len(pulses)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_original = earlier < (1 if is_unique_by_nature else (counts // copies)[kind])
    return np.where(is_original, rows, firsts[kind])


def _fingerprints(pulses: Pulses, figures: Columns) -> NDArray[Any] | None:
    """Noise makes every waveform differ. None if there are none, or they have too little of it."""
    if not figures or len(pulses) == 0 or median(figures["changes"]) < _FEWEST_CHANGES:
        return None
    key = figures["fingerprint"]
    # A few waveforms that stand for many pulses each were made up, and are no copies of a record.
    return (
        key
        if pulses.acquisition.searched or len(np.unique(key[: 2**16])) >= _FEWEST_CHANGES
        else None
    )


def _chance_of_equal(values: NDArray[np.float64]) -> float:
    """For two different rows."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / max(len(values) * (len(values) - 1), 1))
