"""Parts pulses that their shapes do not, so that nothing hides among a crowd of another kind."""

from itertools import accumulate

import numpy as np

from pdfast._arrays import Mask
from pdfast._quantiles import quantile, quantiles
from pdfast.acquire.coverage import LOBE_HARMONICS
from pdfast.measure.dependence import dependence_of
from pdfast.measure.lobes import lobes_of
from pdfast.measure.points import Points, turns_of
from pdfast.measure.regularity import REGULAR_SHARE, is_regular, nearest, on_beat
from pdfast.measure.scatter import (
    FIXED_SHARE,
    STEADY_SCATTER,
    WIDE_SCATTER,
    scatter_of,
    share_fixed_by_phase,
)
from pdfast.separate.clusters import FEWEST_PULSES

# A machine's pulse is within this factor of its neighbours in phase, and this many times the noise.
_LIKE_SIZE, _NOISE_DEVIATIONS = 1.4, 4
# A range of sizes stands out if it shows the voltage this many times as clearly as all of them do.
_CLEARER = 1.5
_FEWEST_LEFT, _MOST_CUTS = 30, 2**13
# An outlier lies beyond Tukey's far fence in the logarithm, and this far over the 95th percentile.
_FENCE, _OVER_Q95 = 3, 2


def parts_of(points: Points) -> list[tuple[Points, float]]:
    """Each part, with the logarithm of the number of ranges that it was chosen from."""
    if len(points) <= FEWEST_PULSES:
        return [(points, 0)]
    regular = machines_share(points)
    is_machine = bool(regular.any())
    apart = _beside_a_machine(points, regular) if is_machine else _standing_out(points)
    rest = points[~apart]
    is_outlier = _outliers(rest, is_machine)
    log_choices = _log_ranges(len(points)) if apart.any() and not is_machine else 0
    parts = [(rest[~is_outlier], log_choices), (rest[is_outlier], 0)]
    parts += parts_of(points[apart]) if apart.any() else []
    return [part for part in parts if len(part[0])]


def _log_ranges(count: int) -> float:
    """Of the ranges of sizes that so many pulses have, about 2 log n are independent."""
    return float(np.log(2 * np.log(count)))


def machines_share(points: Points) -> Mask:
    """The regular pulses, if they are enough for a machine and their sizes repeat too."""
    regular = is_regular(points)
    is_enough = regular.mean() >= REGULAR_SHARE
    return regular & (is_enough and not scatter_of(points[regular], points.noise) >= WIDE_SCATTER)


def _beside_a_machine(points: Points, regular: Mask) -> Mask:
    """The pulses that lack the timing of the regular ones, and differ in size or pattern too."""
    regular = regular | on_beat(points, points[regular])
    rest = points[~regular]
    has_own_pattern = dependence_of(rest) and not dependence_of(points[regular])
    if has_own_pattern or scatter_of(rest, points.noise) >= STEADY_SCATTER**2:
        return ~regular
    place = np.where(np.isnan(points.phase_deg), points.time_s, points.phase_deg)
    order = np.flatnonzero(regular)[np.argsort(place[regular])]
    around = (nearest(place[order], place) + np.c_[-2:3]).clip(0, len(order) - 1)
    sizes = abs(points.height)
    theirs, margin = sizes[order[around]], _NOISE_DEVIATIONS * points.noise
    is_like = (sizes < _LIKE_SIZE * theirs + margin) & (theirs < _LIKE_SIZE * sizes + margin)
    return ~regular & ~is_like.any(axis=0)


def _standing_out(points: Points) -> Mask:
    """Those that are left beside the largest or the smallest, if these alone make a pattern."""
    none, count = np.zeros(len(points), bool), len(points)
    # Where the phase fixes the size, any range of sizes has phases of its own.
    if count < FEWEST_PULSES + _FEWEST_LEFT or share_fixed_by_phase(points) >= FIXED_SHARE:
        return none
    order = np.argsort(abs(points.height))
    turn, sizes = np.nan_to_num(turns_of(points.phase_deg[order])), abs(points.height[order])
    cuts = 1 + np.flatnonzero(np.diff(sizes))  # Equal sizes stay together.
    if len(cuts) > _MOST_CUTS:  # They are tried ever more sparsely, away from either end.
        steps = np.geomspace(1, len(cuts) / 2, _MOST_CUTS // 2).astype(np.intp)
        cuts = cuts[np.unique([steps - 1, len(cuts) - steps])]
    ends, sums = np.r_[0, cuts, count], np.zeros((2, len(cuts) + 1))
    turns = list(accumulate([turn] * max(LOBE_HARMONICS), np.multiply))
    for harmonic in LOBE_HARMONICS:
        below = np.cumsum(np.add.reduceat(turns[harmonic - 1], ends[:-1]), dtype=np.complex128)
        below -= points.harmonics[harmonic - 1] * ends[1:]
        sums = np.maximum(sums, abs(np.array([below, below[-1] - below])) ** 2)
    counts = np.array([cuts, count - cuts])
    is_allowed = (counts >= FEWEST_PULSES) & (counts[::-1] >= _FEWEST_LEFT)
    powers = sums[:, :-1] / counts * is_allowed
    if not powers.max(initial=0) > _CLEARER * sums[0, -1] / count:
        return none
    is_upper, cut = np.unravel_index(np.argmax(powers), powers.shape)
    stands_out = (abs(points.height) >= sizes[cuts[cut]]) == bool(is_upper)
    dependence = dependence_of(points[stands_out])
    # The best of many ranges has to be that much clearer.
    is_clear = dependence and dependence.log_p_margin > _log_ranges(count)
    return ~stands_out if is_clear else none


def _outliers(points: Points, is_machine: bool) -> Mask:
    """The few that are far larger than the rest, unless the rest could be discharges."""
    sizes = np.log(abs(points.height))
    low, high = quantiles(sizes, 0.25, 0.75)
    fence = high + _FENCE * (high - low)
    top = quantile(sizes[sizes <= fence], 0.95)
    is_outlier = sizes > max(fence, top + np.log(_OVER_Q95))
    if is_outlier.any() and not is_machine and dependence_of(rest := points[~is_outlier]):
        has_both = np.ptp(np.sign(points.height)) > 0 or points.height[0] < 0
        is_outlier &= lobes_of(rest[np.isfinite(rest.phase_deg)], has_both).polarity == "same"
    return is_outlier
