"""A calibrator's own pulses, among their reflections and any interference."""

import numpy as np

from pdfast._arrays import Floats, Indices
from pdfast._quantiles import quantile
from pdfast._units import quantity
from pdfast.data.pulses import Pulses
from pdfast.separate.echoes import LONGEST_DELAY_S

_FEWEST = 3
# Pulses count as equal if this share of them lie this close to their median.
_MOST, _EQUAL_WITHIN = 0.8, 0.1
# Sizes are tried in steps of the first factor, with the pulses within the second. An open end
# doubles a reflection at most.
_STEP, _NEAR = 1.5, 2.5
_STEADY_WITHIN = 0.05  # of a period


def calibrator_rows(pulses: Pulses) -> Indices:
    """The one train of equal pulses that is no reflection of another. Refuses none, and several."""
    sizes = abs(pulses.height)
    if len(sizes) < _FEWEST:
        raise ValueError(
            f"the calibrator's recording shows {len(sizes)} pulses, and it takes {_FEWEST}"
        )
    places = pulses.frame * 2.0**36 + pulses.sample
    longest = LONGEST_DELAY_S * (pulses.fs or np.inf)
    tried = _STEP ** np.unique(np.round(np.log(sizes[sizes > 0]) / np.log(_STEP)))
    trains = [_steady_train(places, sizes, size, longest) for size in tried]
    # With no steady train, they may have been fired by hand, or be a list with no places.
    trains = [rows for rows in trains if len(rows)] or [_equal(np.arange(len(sizes)), sizes)]
    distinct: list[Indices] = []
    for rows in sorted(trains, key=len, reverse=True):
        if len(rows) and not any(np.isin(rows, other).any() for other in distinct):
            distinct.append(rows)
    firsts = [
        rows
        for rows in distinct
        if not any(_follows(places[rows], places[other], longest) for other in distinct)
    ]
    if not firsts:
        raise ValueError(
            "the calibrator's recording is not of equal pulses. If interference is among them, "
            "give a trigger level above it to charge_scale or pdfast calibrate"
        )
    if len(firsts) > 1:
        heights = " and ".join(quantity(np.median(sizes[rows]), pulses.unit) for rows in firsts)
        raise ValueError(
            f"the calibrator's recording has trains of equal pulses of {heights}. If the smaller "
            "are interference, give a trigger level above them to charge_scale or pdfast calibrate"
        )
    return firsts[0]


def _equal(rows: Indices, sizes: Floats) -> Indices:
    """Those of the median size; or none, unless they are nearly all."""
    median = np.median(sizes[rows])
    equal = rows[abs(sizes[rows] - median) < _EQUAL_WITHIN * median]
    return equal if len(equal) >= max(_MOST * len(rows), _FEWEST) else equal[:0]


def _steady_train(places: Floats, sizes: Floats, size: float, longest: float) -> Indices:
    """Of the pulses near this size, the first of each burst, if those are equal and steady."""
    near = np.flatnonzero((sizes > size / _NEAR) & (sizes < size * _NEAR))
    if len(near) < _FEWEST:
        return near[:0]
    gaps = np.diff(places[near])
    is_first = np.append(True, gaps >= min(quantile(gaps, 0.9) / 2, longest))
    rows = _equal(near[is_first], sizes)
    gaps = np.diff(places[rows])
    if len(rows) == 0 or np.median(gaps) <= 0:
        return rows[:0]
    periods = gaps / np.median(gaps)
    is_steady = (abs(periods - np.round(periods)) < _STEADY_WITHIN).mean() >= _MOST
    return rows if is_steady else rows[:0]


def _follows(places: Floats, others: Floats, longest: float) -> bool:
    """Whether these come at one delay after the others, as reflections do."""
    last = np.searchsorted(others, places, "right") - 1
    delays = (places - others[last])[last >= 0]
    if len(delays) == 0 or not (delay := np.median(delays)):
        return False
    period = np.median(np.diff(others))
    is_fixed = np.mean(abs(delays - delay) < _STEADY_WITHIN * delay + 2) > 0.5
    return bool(is_fixed and delay < min(period / 2, longest))
