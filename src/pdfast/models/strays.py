"""Outliers ("strays") among the training pulses, which a detector would learn as noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.spectrum import psd

_MOST_STRAYS = 0.05  # A kind of pulse with a larger share than this is part of the noise.

_REFERENCE_PULSES = 400
_BANDS = 32
# A stray lies this many times as far beyond the 90th percentile as that lies beyond the median,
# and never nearer than this: measured noise pulses reach 0.2 where their median is 0.06.
_BEYOND, _LEAST_DISTANCE = 3, 0.25
# A model of the other pulses has to confirm it, by a score this many spreads below their median.
_STRAY_SPREADS = 7
_TO_SPREAD = 1.6  # A Gaussian's 2nd percentile lies this many times as far out as its 10th.
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class IsolationTest:
    """A pulse's isolation is the distance within which a twentieth of the noise lies."""

    reference: NDArray[np.float32]
    limit: float

    @classmethod
    def none(cls) -> "IsolationTest":
        return cls(np.empty((0, 0), np.float32), np.inf)

    @classmethod
    def of(cls, noise: NDArray[Any]) -> "IsolationTest":
        if len(noise) * _MOST_STRAYS < 2:  # too few to tell what is rare
            return cls.none()
        rows = np.random.default_rng(0).permutation(len(noise))[:_REFERENCE_PULSES]
        reference = _roots(noise[rows])
        median, high = np.quantile(_isolation(reference, reference), [0.5, 0.9])
        return cls(reference, max(high + _BEYOND * (high - median), _LEAST_DISTANCE))

    def __call__(self, pulses: NDArray[Any]) -> NDArray[np.bool_]:
        if self.limit == np.inf or len(pulses) == 0:
            return np.zeros(len(pulses), bool)
        blocks = np.array_split(pulses, len(pulses) // _BLOCK + 1)
        return np.concatenate([_isolation(_roots(b), self.reference) > self.limit for b in blocks])


def strays_among(
    noise: NDArray[Any],
    scores: NDArray[np.float64],
    isolated: NDArray[np.bool_],
    untested: NDArray[np.bool_],
    is_isolated: IsolationTest,
) -> NDArray[np.bool_]:
    """The pulses that are isolated, and score far below the rest in one of the views.

    `scores` is (pulses, views), by models that have seen neither the isolated nor the untested.
    """
    # The lowest twentieth may be strays, so the spread is measured above them.
    low, median = np.quantile(scores[~isolated], [2 * _MOST_STRAYS, 0.5], axis=0)
    far = (scores < median - _STRAY_SPREADS * _TO_SPREAD * (median - low)).any(axis=1)
    strays = far & isolated
    strays[far & untested] = is_isolated(noise[far & untested])
    return strays


def _roots(pulses: NDArray[Any]) -> NDArray[np.float32]:
    bins = pulses.shape[1] // 2
    starts = np.arange(1, bins + 1, max(bins // _BANDS, 1))
    return np.sqrt(np.add.reduceat(psd(pulses, threads=1), starts, axis=1), dtype=np.float32)


def _isolation(roots: NDArray[np.float32], reference: NDArray[np.float32]) -> NDArray[np.float32]:
    rank = max(round(_MOST_STRAYS * len(reference)), 1)
    return np.sqrt(np.maximum(2 + 2 * np.partition(roots @ -reference.T, rank)[:, rank], 0))
