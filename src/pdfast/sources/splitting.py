"""Parts pulses that their shapes do not, so that nothing hides among a crowd of another kind."""

import numpy as np
from numpy.typing import NDArray

from pdfast.pattern.dependence import dependence_of
from pdfast.pattern.lobes import lobes_of
from pdfast.pattern.points import Points
from pdfast.pattern.regularity import evenly_spaced, lines_of, nearest
from pdfast.sources.separation import FEWEST_PULSES

Mask = NDArray[np.bool_]

# By chance, about a tenth of any pulses are evenly spaced, and up to a fifth of measured corona.
REGULAR_SHARE = 0.35
# A machine's pulse is within this factor of its neighbours in phase, and this many times the noise.
_LIKE_SIZE, _NOISE_DEVIATIONS = 1.4, 4
# A range of sizes stands out if it shows the voltage this many times as clearly as all of them do.
_CLEARER = 1.5
_FEWEST_LEFT = 30
# An outlier lies beyond Tukey's far fence in the logarithm, and this many times the 95th percentile.
_FENCE, _OVER_Q95 = 3, 2


def parts_of(points: Points) -> list[Points]:
    for find in (_beside_a_machine, _standing_out, _outliers):
        if len(points) > FEWEST_PULSES and (apart := find(points)).any():
            is_final = find is _outliers
            return [points[~apart], *([points[apart]] if is_final else parts_of(points[apart]))]
    return [points]


def _beside_a_machine(points: Points) -> Mask:
    """The pulses that share neither the timing of the regular ones nor their size."""
    is_regular = evenly_spaced(points) | lines_of(points)[1]
    if is_regular.mean() < REGULAR_SHARE:
        return np.zeros(len(points), bool)
    place = np.where(np.isnan(points.phase_deg), points.time_s, points.phase_deg)
    order = np.flatnonzero(is_regular)[np.argsort(place[is_regular])]
    around = (nearest(place[order], place) + np.c_[-2:3]).clip(0, len(order) - 1)
    sizes = abs(points.height)
    theirs, margin = sizes[order[around]], _NOISE_DEVIATIONS * points.noise
    is_like = (sizes < _LIKE_SIZE * theirs + margin) & (theirs < _LIKE_SIZE * sizes + margin)
    return ~is_regular & ~is_like.any(axis=0)


def _standing_out(points: Points) -> Mask:
    """Those that are left beside the largest or the smallest, if these alone make a pattern."""
    none, count = np.zeros(len(points), bool), len(points)
    if count < FEWEST_PULSES + _FEWEST_LEFT:
        return none
    order = np.argsort(abs(points.height), kind="stable")
    turn = np.nan_to_num(np.exp(1j * np.radians(points.phase_deg[order])))
    sizes, sums = abs(points.height[order]), np.zeros((2, count + 1))
    for harmonic in (1, 2, 3, 6):
        below = np.cumulative_sum(turn**harmonic, include_initial=True)
        below -= points.harmonics[harmonic - 1] * np.arange(count + 1)
        sums = np.maximum(sums, abs(np.array([below, below[-1] - below])) ** 2)
    cuts = 1 + np.flatnonzero(np.diff(sizes))  # Equal sizes stay together.
    counts = np.array([cuts, count - cuts])
    is_allowed = (counts >= FEWEST_PULSES) & (counts[::-1] >= _FEWEST_LEFT)
    powers = sums[:, cuts] / counts * is_allowed
    if not powers.max(initial=0) > _CLEARER * sums[0, -1] / count:
        return none
    is_upper, cut = np.unravel_index(np.argmax(powers), powers.shape)
    stands_out = (abs(points.height) >= sizes[cuts[cut]]) == bool(is_upper)
    return ~stands_out if dependence_of(points[stands_out]) else none


def _outliers(points: Points) -> Mask:
    """The few that are far larger than the rest, unless all make a pattern of the voltage's sign."""
    sizes = np.log(abs(points.height))
    low, high = np.quantile(sizes, [0.25, 0.75])
    fence = high + _FENCE * (high - low)
    top = np.quantile(sizes[sizes <= fence], 0.95)
    is_outlier = sizes > max(fence, top + np.log(_OVER_Q95))
    if is_outlier.any() and dependence_of(rest := points[~is_outlier]):
        has_both = np.ptp(np.sign(points.height)) > 0 or points.height[0] < 0
        is_outlier &= lobes_of(rest[np.isfinite(rest.phase_deg)], has_both).polarity == "same"
    return is_outlier
