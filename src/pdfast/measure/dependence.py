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
from pdfast.acquire.coverage import HARMONICS, LOBE_HARMONICS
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

# A source may be active in only a part of the capture. A part takes this many cycles.
_PARTS, _FEWEST_CYCLES = [4**n for n in range(1, 7)], 12
_IS_LOBE = np.isin(HARMONICS, LOBE_HARMONICS)
# The simplest description goes first: the whole capture, and then a low harmonic.
_SIMPLICITY = np.where(HARMONICS <= 2, 1, 0.5)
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
    if len(points) < 2:
        return None
    events, cycles = points.event_starts(), points.cycle_starts()
    trials = cycles if len(cycles) >= _core.MANY_CYCLES else events
    # With no times, a cycle ends wherever the phase falls.
    cycle_count = len(cycles) if points.has_times else int(np.sum(np.diff(points.phase_deg) < 0))
    parts, needed, simplicity = _tests(
        len(trials), sum(cycle_count >= n * _FEWEST_CYCLES for n in _PARTS)
    )
    weights, phases, expected = _weights(points), points.phase_deg, points.harmonics
    tests = [
        _core.phase_tests(phases, weight, expected, events, trials, trials is cycles, parts, needed)
        for weight in weights.values()
    ]
    margin, strength = np.array(tests).swapaxes(0, 1)
    merit = (strength + simplicity) * ((margin > 0) & (strength >= LEAST_STRENGTH))
    index, part, k = best = np.unravel_index(merit.argmax(), merit.shape)
    if not merit[best] > 0:
        return None
    quantity, harmonic = list(weights)[index], int(k) + 1
    within = slice(*np.append(trials, len(points))[parts[part]])
    agreeing = _agreeing_cycles(points[within], weights[quantity][within], harmonic)
    figures = float(strength[best]), float(margin[best]), bool(part == 0), agreeing
    return Dependence(quantity, harmonic, *figures)


@once
def _weights(points: Points) -> dict[Quantity, Floats]:
    """Each has a mean square of 1. Those of size and polarity have a mean of 0."""
    weights: dict[Quantity, Floats] = {"count": np.ones(len(points))}
    varying: dict[Quantity, Floats] = {
        "polarity": np.sign(points.height),
        "size": ranks_of(abs(points.height)),
    }
    for name, values in varying.items():
        values -= values.sum() / len(values)
        if squares := values @ values:
            weights[name] = values / math.sqrt(squares / len(values))
    return weights


def _tests(trials: int, levels: int) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The first and last trials of the whole, and of parts of so many lengths that overlap by half.

    With them come, for each part and harmonic, the margin that it needs and how simple it is.
    """
    parts = []
    for length in (trials // count for count in (1, *_PARTS[:levels])):
        steps = 2 * (trials // length) - 2
        firsts = (step * (trials - length) // max(steps, 1) for step in range(steps + 1))
        parts += [(first, first + length) for first in firsts]
    is_main = np.zeros((len(parts), len(HARMONICS)), bool)
    is_main[0] = _IS_LOBE
    shares = np.where(is_main, len(LOBE_HARMONICS), is_main.size - len(LOBE_HARMONICS))
    return np.array(parts), np.log(2 * 3 / FALSE_ALARM * shares), is_main * _SIMPLICITY


def _agreeing_cycles(points: Points, weight: Floats, harmonic: int) -> float:
    if not points.has_times:
        return math.inf
    # A burst across the start of a cycle must not count twice.
    return min(
        _core.agreeing_groups(points.phase_deg, weight, points.harmonics, harmonic, starts)
        for starts in (points.cycle_starts(), points.cycle_starts(shift=0.5))
    )


def other_period_of(points: Points) -> float | None:
    """The frequency in hertz, if there is one, that the pulses' count or polarity follows."""
    points = points[points.event_starts()]
    span = float(np.ptp(points.time_s)) if points.has_times else 0
    needed = -math.log(FALSE_ALARM)
    if not span > 0 or len(points) < needed:
        return None
    bins = 1 << math.ceil(math.log2(min(max(8 * _HIGHEST_HZ * span, 256), _MOST_BINS)))
    place = ((points.time_s - points.time_s[0]) / span * (bins // 2 - 1)).astype(int)
    weights = _weights(points)
    # Polarity goes first: it follows the voltage's own frequency, and the count twice that.
    for weight in (weights[name] for name in ("polarity", "count") if name in weights):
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
