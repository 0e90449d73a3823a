"""Echoes, as from the far end of a cable: smaller copies of pulses, at a fixed delay."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats
from pdfast.measure.points import Points

LONGEST_DELAY_S = 1.25e-3  # there and back in 100 km of cable
_FOLLOWERS = 4  # Other pulses may come before the echo.
_DELAY_WITHIN = 0.005  # of itself, or the jitter of a crest if that is more
# This share of the pulses at an echo's delay are smaller, and half lie within this factor of one
# ratio. A machine's train fails the first of those, and discharges after an inverter's edges the
# second.
_FEWEST, _SMALLER_SHARE, _RATIO_WITHIN = 6, 0.9, 1.2
_OVER_CHANCE = 4  # times the pairs at delays nearby
_DELAYS_TRIED, _MOST_EXAMINED = 4, 2**14


class Echo(NamedTuple):
    delay_s: float
    rows: NDArray[np.intp]  # of the echoes, in the capture's pulses


def echo_of(source: Points, everything: Points, jitter_s: float) -> Echo | None:
    """The commonest echo of this source, among all the pulses."""
    if not source.has_times or len(source) < _FEWEST:
        return None
    some = source[:: len(source) // _MOST_EXAMINED + 1]
    delays, ratios, _ = _followers(some, everything)
    if len(delays) < _FEWEST:
        return None
    order = np.argsort(delays)
    delays, ratios = delays[order], ratios[order]

    width = 2 * np.maximum(_DELAY_WITHIN * delays, jitter_s)
    smaller = np.cumulative_sum(ratios < -np.log(_RATIO_WITHIN), include_initial=True)
    counts = smaller[np.searchsorted(delays, delays + width, "right")] - smaller[:-1]
    for _ in range(_DELAYS_TRIED):
        # After a machine's pulses, an echo also shows one period later.
        first = int(np.argmax(counts >= 0.8 * counts.max()))
        first += int(np.argmax(counts[first:][delays[first:] <= delays[first] + width[first]]))
        if counts[first] < _FEWEST:
            break
        delay = float(np.median(delays[first:][delays[first:] <= delays[first] + width[first]]))
        distance = abs(delays - delay) / width[first]
        at_delay = distance <= 1
        nearby = np.count_nonzero(~at_delay & (distance <= 5)) / 4
        offsets = abs(ratios[at_delay] - np.median(ratios[at_delay])) / np.log(_RATIO_WITHIN)
        if (
            counts[first] >= _FEWEST + _OVER_CHANCE * nearby
            and np.mean(ratios[at_delay] < 0) >= _SMALLER_SHARE
            and np.median(offsets) <= 1
        ):
            delays, ratios, rows = _followers(source, everything)
            return Echo(
                delay, np.unique(rows[(abs(delays - delay) <= width[first]) & (ratios < 0)])
            )
        counts[distance <= 2] = 0
    return None


def _followers(source: Points, everything: Points) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Of the next few pulses after each: the delay, the logarithm of the ratio, and the row."""
    later = np.searchsorted(everything.time_s, source.time_s, "right") + np.c_[:_FOLLOWERS]
    exists = later < len(everything)
    later = later.clip(max=len(everything) - 1)
    delays = everything.time_s[later] - source.time_s
    is_near = exists & (delays <= LONGEST_DELAY_S)
    ratios = np.log(abs(everything.height[later] / source.height)[is_near])
    return delays[is_near], ratios, everything.rows[later[is_near]]
