"""Pulses on several channels belong where they come first, or else where they are largest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Indices, Mask
from pdfast._quantiles import median
from pdfast.acquire.measurement import Measurement
from pdfast.data.pulses import Pulses
from pdfast.separate.arrivals import Link, links_between
from pdfast.separate.clusters import FEWEST_PULSES
from pdfast.separate.sensors import LEAST_SHARE, Sensors

_TO_A_GATE_S = 5e-7  # A gate may lie a hundred metres away.
_SLOWER = 1.2  # than the wave speed, that a pulse may be
# Within this factor, noise could decide which is larger, so a source's pulses go together.
_NEARLY_EQUAL = 1.5
# It gives way only to a source of which this share coincides. Among a crowd it could be lost.
_LEAST_THERE = 0.5

Owners = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Share:
    """What one channel keeps of its pulses."""

    groups: list[Indices]  # of all its pulses
    is_own: Mask
    elsewhere: list[str]  # the channels on which the rest count
    seen_on: dict[str, Indices]  # its pulses that each other channel shows too
    sensors: Sensors
    is_outside: Mask
    is_assumed: Mask  # to be outside, by its shape alone

    def also_on(self, rows: Indices) -> tuple[str, ...]:
        seen = self.seen_on.items()
        return tuple(name for name, theirs in seen if np.isin(rows, theirs).mean() >= LEAST_SHARE)


def shares_of(
    measurements: Sequence[Measurement],
    groups: Sequence[Sequence[Indices]],
    wave_speed: float | None,
) -> list[Share]:
    """One for each channel that has `groups`. The gates come after those."""
    links: dict[tuple[int, int], Link] = {}
    for (a, one), (b, other) in combinations(enumerate(measurements), 2):
        way = _SLOWER * abs(one.position_m - other.position_m) / (wave_speed or np.nan)
        travel_s = float(np.fmax(way, _TO_A_GATE_S * other.is_gate))
        if not one.is_gate and (both := links_between(one, other, travel_s)):
            links[a, b], links[b, a] = both
    names, shares = [one.channel for one in measurements], []
    found = _owners([one.pulses for one in measurements[: len(groups)]], groups, links)
    for c, (owner, _) in enumerate(found):
        own_links = {other: link for (mine, other), link in links.items() if mine == c}
        sensors = Sensors(measurements[c], measurements, own_links, wave_speed)
        shares.append(
            Share(
                list(groups[c]),
                owner == c,
                [names[other] for other in np.unique(owner) if other != c],
                {names[o]: row[channel == c] for o, (channel, row) in enumerate(found) if o != c},
                sensors,
                *sensors.outside(groups[c]),
            )
        )
    return shares


def _owners(
    channels: Sequence[Pulses],
    groups: Sequence[Sequence[Indices]],
    links: Mapping[tuple[int, int], Link],
) -> list[tuple[Owners, Owners]]:
    """For each channel's pulses: the channel that each belongs to, and its row there."""
    found = [(np.full(len(pulses), c), np.arange(len(pulses))) for c, pulses in enumerate(channels)]
    # The last channel gives way first, so that a tie goes to the first.
    for mine, other in sorted((pair for pair in links if max(pair) < len(channels)), reverse=True):
        pulses, others, link = channels[mine], channels[other], links[mine, other]
        partner, coincides, order = link.partner, link.coincides.copy(), link.order
        is_shared = np.isin(np.arange(len(others)), partner[coincides])
        for rows in groups[other]:
            is_shared[rows] &= is_shared[rows].mean() >= _LEAST_THERE
        coincides &= is_shared[partner]
        coincides &= (found[other][0][partner] == other) & (found[mine][0] == mine)
        ratio = abs(others.height[partner]) / np.maximum(abs(pulses.height), 1e-300)
        for rows in groups[mine]:
            shared = rows[coincides[rows]]
            if len(shared) < LEAST_SHARE * len(rows) or len(shared) == 0:
                continue
            later, untold = shared[order[shared] < 0], shared[order[shared] == 0]
            moved = np.append(later, _larger_there(untold, ratio))
            if 2 * len(untold) < len(shared):  # A few that noise has blurred go with the rest.
                moved = np.append(later, untold) if order[shared].sum() < 0 else later
            if len(rows) - len(moved) < min(FEWEST_PULSES, LEAST_SHARE * len(rows)):
                moved = rows[found[mine][0][rows] == mine]  # What is left is no source of its own.
            found[mine][0][moved], found[mine][1][moved] = other, partner[moved]

    for _ in channels:  # The pulse that one gave way to may have given way in its turn.
        for channel, row in found:
            for c, (next_channel, next_row) in enumerate(found):
                there = channel == c
                channel[there], row[there] = next_channel[row[there]], next_row[row[there]]
    return found


def _larger_there(rows: Indices, ratio: NDArray[np.float64]) -> Indices:
    close = rows[abs(np.log(np.maximum(ratio[rows], 1e-300))) < np.log(_NEARLY_EQUAL)]
    larger = rows[ratio[rows] >= _NEARLY_EQUAL]
    return np.append(larger, close) if len(close) and median(ratio[close]) >= 1 else larger
