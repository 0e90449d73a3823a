"""The largest charge that repeats: a peak detector that leaks, and a meter that averages it."""

import math

import numpy as np

from pdfast._arrays import Floats

# With the first leak and mean, in seconds, equal pulses at 1, 2, 5, 10, 50 and 100 a second read
# 40, 60, 80, 90, 98 and 99%. The second reads less of those, but nearly all of a short burst.
_METERS = ((0.44, 1.0), (0.08, 0.2))
_REPEATED_S = 2  # A shorter record is taken to repeat, or the meter would not have settled.
_STEP_S, _FEWEST_STEPS, _MOST_STEPS = 1e-3, 200, 2**20
_NONE = 1e-300


def weighted(times: Floats, charges: Floats, start: float, seconds: float) -> Floats:
    """The reading at even steps from `start`. The last has the peak of the run-out after it."""
    steps = min(max(math.ceil(seconds / _STEP_S), _FEWEST_STEPS), _MOST_STEPS)
    step, peaks = seconds / steps, np.full(steps, _NONE)
    np.maximum.at(peaks, ((times - start) / step).astype(int).clip(0, steps - 1), abs(charges))
    logs = np.tile(np.log(peaks), 3 if seconds < _REPEATED_S else 1)

    readings = np.zeros(steps)
    for leak_s, mean_s in _METERS:
        width = min(max(round(mean_s / step), 1), steps)
        rest = np.full(width, math.log(_NONE))
        # held[n] = max over m <= n of peaks[m] exp(-(n - m) step / leak), in logarithms.
        leaked = np.arange(len(logs) + 2 * width) * (step / leak_s)
        held = np.maximum.accumulate(np.concatenate([rest, logs, rest]) + leaked) - leaked
        sums = np.cumsum(np.exp(held))
        means = (sums[width:] - sums[:-width])[-steps - width :] / width
        means[steps - 1] = means[steps - 1 :].max()
        readings = np.maximum(readings, means[:steps])
    return np.where(readings > math.sqrt(_NONE), readings, 0)
