"""Is there chance in these pulses' sizes? A discharge waits for a free electron, and so has it."""

import math

import numpy as np

from pdfast.data.pulses import Floats
from pdfast.pattern.points import Points

_FEWEST_PAIRS = 6
# For sizes that are log-normal, the upper quartile of the difference between two is this many
# standard deviations. That of the least difference from four others is this many times smaller.
_PAIR_DEVIATIONS, _NEAREST_OF_FOUR = 1.63, 2.9


def scatter_of(points: Points) -> float:
    """The upper quartile of the ratio between sizes of one polarity that are neighbours in phase.

    It is 1 if the phase fixes the size, or fixes a few sizes, and NaN if the pulses are too few.
    What noise adds is taken out.
    """
    ordered = points.height[np.argsort(points.phase_deg, kind="stable")]
    runs = [np.log(sizes) for sizes in (ordered[ordered > 0], -ordered[ordered < 0])]
    pairs = np.concatenate([abs(np.diff(run)) for run in runs])
    if len(pairs) < _FEWEST_PAIRS:
        return math.nan
    nearest = np.concatenate([_least_differences(run) for run in runs if len(run) > 1])
    spread = min(np.quantile(pairs, 0.75), _NEAREST_OF_FOUR * np.quantile(nearest, 0.75))
    noise = _PAIR_DEVIATIONS * points.noise / np.median(abs(ordered))
    return math.exp(math.sqrt(max(spread**2 - noise**2, 0)))


def _least_differences(values: Floats) -> Floats:
    padded = np.pad(values, 2, constant_values=np.inf)
    return np.min([abs(padded[n : n + len(values)] - values) for n in (0, 1, 3, 4)], axis=0)
