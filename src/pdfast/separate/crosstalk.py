"""Pulses that coincide across channels belong to the channel on which they are largest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.measure.regularity import nearest
from pdfast.separate.clusters import FEWEST_PULSES, Indices

# Two peaks coincide within this share of a window: each channel may peak on another crest.
_COINCIDING, _SHORT_WINDOW = 0.125, 200
# Within this factor, noise could decide which is larger, so a source's pulses go together.
_NEARLY_EQUAL = 1.5
# A source crosses to another channel if this share of it coincides there; less is chance.
_LEAST_SHARE = 0.2

# It gives way only to a source of which this share coincides. Among a crowd it could be lost.
_LEAST_THERE = 0.5

Owners = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Share:
    """What one channel keeps of its pulses."""

    groups: list[Indices]
    elsewhere: list[str]  # the channels on which the rest count
    seen_on: dict[str, Indices]  # its pulses that each other channel shows too

    def also_on(self, rows: Indices) -> tuple[str, ...]:
        seen = self.seen_on.items()
        return tuple(name for name, theirs in seen if np.isin(rows, theirs).mean() >= _LEAST_SHARE)


def shares_of(channels: Sequence[Pulses], groups: Sequence[Sequence[Indices]]) -> list[Share]:
    names = [", ".join(pulses.acquisition.channels) for pulses in channels]
    found = _owners(channels, groups)
    return [
        Share(
            [own for rows in groups[c] if len(own := rows[owner[rows] == c])],
            [names[other] for other in np.unique(owner) if other != c],
            {names[o]: row[channel == c] for o, (channel, row) in enumerate(found) if o != c},
        )
        for c, (owner, _) in enumerate(found)
    ]


def _owners(
    channels: Sequence[Pulses], groups: Sequence[Sequence[Indices]]
) -> list[tuple[Owners, Owners]]:
    """For each channel's pulses: the channel that each belongs to, and its row there."""
    found = [(np.full(len(pulses), c), np.arange(len(pulses))) for c, pulses in enumerate(channels)]
    # The last channel gives way first, so that a tie goes to the first.
    for mine, other in sorted(permutations(range(len(channels)), 2), reverse=True):
        pulses, others = channels[mine], channels[other]
        if len(pulses) == 0 or len(others) == 0 or pulses.cutting is None:
            continue
        partner, coincides = _partners(
            pulses, others, _COINCIDING * max(pulses.cutting.window, _SHORT_WINDOW)
        )
        is_shared = np.isin(np.arange(len(others)), partner[coincides])
        for rows in groups[other]:
            is_shared[rows] &= is_shared[rows].mean() >= _LEAST_THERE
        coincides &= is_shared[partner]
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
    partner = nearest(theirs, places)
    return partner, abs(theirs[partner] - places) <= reach
