"""Does anything about these pulses depend on the voltage's phase, or on another period?

Each test is Rayleigh's. Its log_p_margin is minus the logarithm of the chance that pulses at random
phases give as much. Nothing here depends on where phase 0 lies.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.data.measures import ranks_of
from pdfast.measure.points import Points, once

Turns = NDArray[np.complex128]
Quantity = Literal["count", "polarity", "size"]

# The chance that a source at random phases passes for dependent. Half of it goes to the harmonics
# of one lobe or two, on one phase or three, in the whole capture; and half to all the other tests.
FALSE_ALARM = 1e-3
# A firm dependence is this many times less likely still, and so comes once in 30,000 such sources.
FIRM_LOG_P_MARGIN = math.log(30)
# With many pulses a slight unevenness is significant, such as that which dead time leaves.
LEAST_STRENGTH = 0.06
# Another period has to be this strong: it is sought among thousands, and need not be a voltage's.
_LEAST_STRENGTH_ELSEWHERE, _HIGHEST_HZ, _FEWEST_PERIODS = 0.3, 2500, 4
# Pulses follow others if they are this bunched in the time between those: into a third of it.
# Dead time and overlaps give less. Half of it does, if their polarities go with the others'.
_LEAST_STRENGTH_AFTER = 0.82

_MOST_PULSES, _MOST_BINS = 2**15, 2**20


@dataclass(frozen=True)
class Dependence:
    """The clearest way in which pulses depend on phase.

    Attributes:
        quantity, harmonic: what varies, and how many times in a cycle.
        strength: |mean of weight exp(i harmonic phase)|, from 0 for none to 1 for one phase.
        log_p_margin: beyond what significance takes.
        is_whole: whether it is that of the whole capture, and not of a part.
        agreeing_cycles: about how many cycles show the same; infinite if there are no times.
    """

    quantity: Quantity
    harmonic: int
    strength: float
    log_p_margin: float
    is_whole: bool
    agreeing_cycles: float


def dependence_of(points: Points) -> Dependence | None:
    """None if there is none, given the phases that were watched."""
    points = points[np.isfinite(points.phase_deg)]
    blocks = len(points) // _MOST_PULSES + 1
    whole = _dependence_of(points[::blocks] if blocks > 1 else points)
    if whole or blocks == 1:
        return whole
    # A sample of many pulses would miss a source that was active for a short time.
    for start in range(0, len(points), _MOST_PULSES):
        part = _dependence_of(points[start : start + _MOST_PULSES])
        if part and part.log_p_margin > math.log(blocks):
            return replace(part, log_p_margin=part.log_p_margin - math.log(blocks), is_whole=False)
    return None


def _dependence_of(points: Points) -> Dependence | None:
    pulses = points.time_s, points.hertz, points.phase_deg, points.height, _size_ranks(points)
    found = _core.dependence(*pulses, points.harmonics, FALSE_ALARM, LEAST_STRENGTH)
    return found and Dependence(*found)


@once
def _size_ranks(points: Points) -> Floats:
    return ranks_of(abs(points.height))


def other_period_of(points: Points) -> float | None:
    """The frequency in hertz, if there is one, that the pulses' count or polarity follows."""
    points = points[points.event_starts()]
    span = float(np.ptp(points.time_s)) if points.has_times else 0
    needed = -math.log(FALSE_ALARM)
    if not span > 0 or len(points) < needed:
        return None
    bins = 1 << math.ceil(math.log2(min(max(8 * _HIGHEST_HZ * span, 256), _MOST_BINS)))
    place = ((points.time_s - points.time_s[0]) / span * (bins // 2 - 1)).astype(int)
    signs = np.sign(points.height)
    signs -= signs.mean()
    # Polarity goes first: it follows the voltage's own frequency, and the count twice that.
    for weight in [signs / signs.std(), None] if signs.any() else [None]:
        binned = np.bincount(place, weight, bins // 2)
        power = abs(np.fft.rfft(binned - binned.mean(), bins)[: bins // 4]) ** 2 / len(points)
        # Bursts raise all the lower frequencies, so a line is held against its own octave.
        for low in (2 * _FEWEST_PERIODS << octave for octave in range(int(math.log2(bins)) - 5)):
            line, least = low + int(power[low : 2 * low].argmax()), needed + math.log(bins / 4)
            if power[line] < max(_LEAST_STRENGTH_ELSEWHERE**2 * len(points), least):
                continue
            if power[line] * math.log(2) > least * median(power[low // 2 : 4 * low]):
                return float(line / 2 / span) if line / 2 / span <= _HIGHEST_HZ else None
    return None


def follows(points: Points, others: Points) -> bool:
    """Whether the pulses keep to one part of the time between two of the others."""
    if not points.has_times or len(others) < 2:
        return False
    points = points[:: len(points) // _MOST_PULSES + 1]
    after = np.searchsorted(others.time_s, points.time_s)
    inside = (after > 0) & (after < len(others))
    before, next_ = others.time_s[after[inside] - 1], others.time_s[after[inside]]
    turns = np.exp(2j * np.pi * (points.time_s[inside] - before) / (next_ - before))
    signs = np.sign([points.height[inside], others.height[after[inside] - 1]])
    strength, trials = abs(turns.sum()) / len(points), len(np.unique(before))
    if not trials * strength**2 > -math.log(FALSE_ALARM):
        return False
    is_alike = np.ptp(signs, axis=1).all() and abs(np.corrcoef(signs)[0, 1]) > 0.5
    return bool(strength >= _LEAST_STRENGTH_AFTER / (2 if is_alike else 1))
