"""Amplitude scatter at equal phase. A discharge waits for a free electron, and so has some."""

import math

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantile
from pdfast.data.measures import rank_correlation
from pdfast.measure.points import Points, once

# From the first, scatter proves chance: measured interference reaches 1.3, and insulation starts at
# 1.4. Under the second the sizes are steady, as a supply's ripple leaves them.
WIDE_SCATTER, STEADY_SCATTER = 1.5, 1.15

_FEWEST_PAIRS, _MANY_PAIRS, _MOST_PULSES = 6, 40, 2**15
# For sizes that are log-normal, the upper quartile of the difference between two is this many
# standard deviations. That of the least difference from four others is this many times smaller.
_PAIR_DEVIATIONS, _NEAREST_OF_FOUR = 1.63, 2.9

_WANDERING = 0.4  # The steps from pulse to pulse are under this share of the scatter.
_MEMORY_ERRORS = 4

FIXED_SHARE = 0.5  # With this share of their variance, the phase fixes the sizes.


def scatter_of(points: Points, noise_rms: float) -> float:
    """The upper quartile of the ratio between sizes of one polarity that are neighbours in phase.

    It is 1 if the phase fixes the size, or fixes a few sizes, and NaN if the pulses are too few.
    What noise adds is taken out.
    """
    runs = _by_polarity(points)
    if sum(len(run) - 1 for run, _ in runs) < _FEWEST_PAIRS:
        return math.nan
    pairs = np.concatenate([abs(np.diff(run)) for run, _ in runs])
    nearest = np.concatenate([_least_differences(run)[1:] for run, _ in runs])
    noise = _PAIR_DEVIATIONS * noise_rms / median(abs(points.height))

    def among(some: NDArray[np.bool_]) -> float:
        spread = min(quantile(pairs[some], 0.75), _NEAREST_OF_FOUR * quantile(nearest[some], 0.75))
        return math.exp(math.sqrt(max(spread**2 - noise**2, 0)))

    # The closer pairs lie in the lobes. If those are steady, any scatter is another source's.
    gaps = np.concatenate([np.diff(phases) for _, phases in runs])
    in_lobes = among(~(gaps > median(gaps)) | (len(pairs) < _MANY_PAIRS))
    scatter = in_lobes if in_lobes < STEADY_SCATTER else among(np.ones(len(pairs), bool))

    # A size that wanders slowly is no scatter: each pulse is then far more like the one before.
    steps = [np.diff(np.log(abs(points.height[s * points.height > 0]))) for s in (1, -1)]
    in_turn = quantile(abs(np.concatenate(steps)), 0.75) if points.has_times else math.inf
    in_turn = math.sqrt(max(in_turn**2 - noise**2, 0))
    is_wandering = len(pairs) >= _MANY_PAIRS and in_turn < _WANDERING * math.log(scatter)
    return math.exp(in_turn) if is_wandering else scatter


def memory_of(points: Points) -> float:
    """The rank correlation of each size with the wait before it, or 0 if chance could give it.

    Under direct voltage the field builds up again after a discharge, so a longer wait gives more.
    """
    points = points[:_MOST_PULSES]
    if not points.has_times or len(points) <= _MEMORY_ERRORS**2:
        return 0
    memory = rank_correlation(np.diff(points.time_s), abs(points.height[1:]))
    return memory if abs(memory) * math.sqrt(len(points) - 1) > _MEMORY_ERRORS else 0


@once
def share_fixed_by_phase(points: Points) -> float:
    """The share of the sizes' variance, within each polarity, that their phases explain."""
    runs = [run for run, _ in _by_polarity(points)]
    total = sum(len(run) * run.var() for run in runs)
    return float(1 - sum(steps @ steps for steps in map(np.diff, runs)) / 2 / total) if total else 0


@once
def _by_polarity(points: Points) -> list[tuple[Floats, Floats]]:
    """The logarithms of the sizes, and their phases, in order of phase."""
    if len(points) > _MOST_PULSES:
        points = points[np.random.default_rng(0).random(len(points)) * len(points) < _MOST_PULSES]
    ordered = points[np.argsort(points.phase_deg, kind="stable")]
    runs = ordered[ordered.height > 0], ordered[ordered.height < 0]
    return [(np.log(abs(run.height)), run.phase_deg) for run in runs if len(run) > 1]


def _least_differences(values: Floats) -> Floats:
    """Each value's from the two on either side."""
    least = np.full(len(values), np.inf)
    for lag in (1, 2):
        differences = abs(values[lag:] - values[:-lag])
        for side in (least[lag:], least[:-lag]):
            np.minimum(side, differences, out=side)
    return least
