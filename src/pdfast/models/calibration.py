"""The detector's threshold, set from the scores of held-out noise."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_LOW_PERCENTILE = 2
_ROUNDING = 1e-9  # keeps floor(0.07 * 100) at 7
_TRAINING_MARGIN = 1e-4  # in spreads; more than a score differs by between precisions


@dataclass(frozen=True, eq=False)
class Calibration:
    """The decision is the least over the views of (score - log_rho) / spread."""

    log_rho: NDArray[np.float64]
    spread: NDArray[np.float64]
    false_alarm: float

    def decisions(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return ((scores - self.log_rho) / self.spread).min(axis=1)


def threshold_rank(false_alarm: float, count: int) -> int:
    """The threshold's rank k. A new score is below the k-th lowest of n with chance k / (n + 1)."""
    rank = math.floor(false_alarm * (count + 1) + _ROUNDING)
    if rank == 0:
        raise ValueError(
            f"too few pulses: a false-alarm rate of {false_alarm:g} takes at least "
            f"{math.ceil((1 - _ROUNDING) / false_alarm) - 1} noise pulses, and there are {count}"
        )
    return min(rank, count)


def at_rate(
    held_out: NDArray[np.float64], false_alarm: float
) -> tuple[Calibration, NDArray[np.float64]]:
    """The threshold, and each pulse's decision. `held_out` is (pulses, views)."""
    # Setting strays aside may leave a few pulses less than the rate takes.
    rank = threshold_rank(max(false_alarm, 1 / (len(held_out) + 1)), len(held_out))
    median, spread = _centre_and_spread(held_out)
    standard = (held_out - median) / spread
    if held_out.shape[1] > 1:
        # A low score widens its own view's spread, which a new score does not. Measuring it by
        # the spread without it takes back a tenth of the false alarms that many views would add.
        without_lowest = np.percentile(np.sort(held_out, axis=0)[1:], _LOW_PERCENTILE, axis=0)
        narrower = np.where(median > without_lowest, median - without_lowest, spread)
        standard = np.where(standard < -1, (held_out - median) / narrower, standard)
    least = standard.min(axis=1)
    threshold = np.partition(least, rank - 1)[rank - 1]
    rate = rank / (len(held_out) + 1)
    return Calibration(median + threshold * spread, spread, rate), least - threshold


def below_all(
    held_out: NDArray[np.float64], training: NDArray[np.float64]
) -> tuple[Calibration, NDArray[np.float64]]:
    """The paper's rule: every training pulse scores above zero."""
    median, spread = _centre_and_spread(held_out)
    threshold = ((training - median) / spread).min() - _TRAINING_MARGIN
    decisions = ((held_out - median) / spread).min(axis=1) - threshold
    rate = (np.count_nonzero(decisions <= 0) + 1) / (len(decisions) + 1)
    return Calibration(median + threshold * spread, spread, float(rate)), decisions


def _centre_and_spread(
    scores: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    low, median = np.percentile(scores, [_LOW_PERCENTILE, 50], axis=0)
    if not (median > low).all():
        raise ValueError("half the noise pulses have the same score: are they copies?")
    return median, median - low
