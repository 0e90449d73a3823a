"""Pulses that coincide across channels belong to the channel on which they are largest."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.diagnosis.separation import FEWEST_PULSES, Indices

# Two peaks coincide within this share of a window: each channel may peak on another crest.
_COINCIDING = 0.125
# Within this factor, noise could decide which is larger, so a source's pulses go together.
_NEARLY_EQUAL = 1.5
# A source crosses to another channel if this share of it coincides there; less is chance.
_LEAST_SHARE = 0.2

Owners = NDArray[np.intp]


def owners(
    channels: Sequence[Pulses], groups: Sequence[Sequence[Indices]]
) -> list[tuple[Owners, Owners]]:
    """For each channel's pulses: the channel that each belongs to, and its row there."""
    found = [(np.full(len(pulses), c), np.arange(len(pulses))) for c, pulses in enumerate(channels)]
    # The last channel gives way first, so that a tie goes to the first.
    for mine, other in sorted(permutations(range(len(channels)), 2), reverse=True):
        pulses, others = channels[mine], channels[other]
        if len(pulses) == 0 or len(others) == 0 or pulses.cutting is None:
            continue
        partner, coincides = _partners(pulses, others, _COINCIDING * pulses.cutting.window)
        coincides &= (found[other][0][partner] == other) & (found[mine][0] == mine)
        ratio = abs(others.height[partner]) / np.maximum(abs(pulses.height), 1e-300)
        for rows in groups[mine]:
            shared = rows[coincides[rows]]
            if len(shared) < _LEAST_SHARE * len(rows) or len(shared) == 0:
                continue
            close = shared[abs(np.log(np.maximum(ratio[shared], 1e-300))) < np.log(_NEARLY_EQUAL)]
            moved = shared[ratio[shared] >= _NEARLY_EQUAL]
            if len(close) and np.median(ratio[close]) >= 1:
                moved = np.concatenate([moved, close])
            if len(rows) - len(moved) < min(FEWEST_PULSES, _LEAST_SHARE * len(rows)):
                moved = rows[found[mine][0][rows] == mine]  # What is left is no source of its own.
            found[mine][0][moved], found[mine][1][moved] = other, partner[moved]

    for _ in channels:  # The pulse that one gave way to may have given way in its turn.
        for channel, row in found:
            for c, (next_channel, next_row) in enumerate(found):
                there = channel == c
                channel[there], row[there] = next_channel[row[there]], next_row[row[there]]
    return found


def _partners(pulses: Pulses, others: Pulses, reach: float) -> tuple[Owners, NDArray[np.bool_]]:
    """The nearest of `others` to each pulse, and whether it is within `reach` samples."""
    places, theirs = ((p.frame << 40) + p.sample for p in (pulses, others))
    after = np.searchsorted(theirs, places).clip(max=len(theirs) - 1)
    before = (after - 1).clip(min=0)
    nearest = np.where(abs(theirs[before] - places) < abs(theirs[after] - places), before, after)
    return nearest, abs(theirs[nearest] - places) <= reach
