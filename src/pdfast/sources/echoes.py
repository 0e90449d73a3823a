"""Echoes, as from the far end of a cable: smaller copies of pulses, at a fixed delay."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast.pattern.points import Points

_LONGEST_DELAY_S = 1.25e-3  # there and back in 100 km of cable
_FOLLOWERS = 4  # Other pulses may come before the echo.
_DELAY_WITHIN = 0.005  # of itself, or the jitter of a crest if that is more
# An echo follows this share of a source's pulses, and this many. This share of the pulses at its
# delay are smaller, and half lie within this factor of one ratio. A machine's train fails the
# first of those, and discharges after an inverter's edges the second.
_LEAST_SHARE, _FEWEST, _SMALLER_SHARE, _RATIO_WITHIN = 0.2, 6, 0.9, 1.2
_OVER_CHANCE = 4  # times the pairs at delays nearby


class Echo(NamedTuple):
    delay_s: float
    rows: NDArray[np.intp]  # of the echoes, in the capture's pulses


def echo_of(source: Points, everything: Points, jitter_s: float) -> Echo | None:
    """The commonest echo of this source, among all the pulses."""
    if not source.has_times or len(source) < _FEWEST:
        return None
    later = np.searchsorted(everything.time_s, source.time_s, "right") + np.c_[:_FOLLOWERS]
    exists = later < len(everything)
    later = later.clip(max=len(everything) - 1)
    delays = everything.time_s[later] - source.time_s
    is_near = exists & (delays <= _LONGEST_DELAY_S)
    order = np.argsort(delays[is_near])
    if len(order) < _FEWEST:
        return None
    ratios = np.log(abs(everything.height[later] / source.height))[is_near][order]
    delays, later = delays[is_near][order], later[is_near][order]

    width = 2 * np.maximum(_DELAY_WITHIN * delays, jitter_s)
    counts = np.searchsorted(delays, delays + width, "right") - np.arange(len(delays))
    first = int(np.argmax(counts))
    delay = float(np.median(delays[first : first + counts[first]]))
    distance = abs(delays - delay) / width[first]
    at_delay = distance <= 1
    nearby = np.count_nonzero(~at_delay & (distance <= 5)) / 4
    offsets = abs(ratios - np.median(ratios[at_delay])) / np.log(_RATIO_WITHIN)
    if (
        counts[first] < max(_FEWEST, _LEAST_SHARE * len(source), _OVER_CHANCE * nearby)
        or np.mean(ratios[at_delay] < 0) < _SMALLER_SHARE
        or np.median(offsets[at_delay]) > 1
    ):
        return None
    return Echo(delay, np.unique(everything.rows[later[at_delay & (ratios < 0)]]))
