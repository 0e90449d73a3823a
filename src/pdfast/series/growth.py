"""Whether a source has grown by far more than it varies."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdfast.series.sighting import Sighting

LATEST = 2  # sightings, which all have to show the growth
EARLIEST = 40  # sightings, since the last alarm, that it is measured from

# Growth by under the first factor changes no decision, however steady the source has been. From the
# second it matters enough to take fewer standard errors.
_LEAST_FACTOR, _LARGE_FACTOR = 1.5, 2.4
_ERRORS, _FEWER_ERRORS = 4.5, 3.5
# Until a source has shown its own scatter, that of its logarithm is taken to be this, with the
# weight of this many sightings.
_USUAL_SCATTER, _USUAL_WEIGHT = 0.17, 3


class Growth(NamedTuple):
    figure: str  # "q95", "q75" or "rate_hz"
    before: float
    now: float


def growths_of(earliest: Sequence[Sighting], latest: Sequence[Sighting]) -> list[Growth]:
    """Both are in order of time. The reference does not slide, so slow growth shows too."""
    found: list[Growth] = []
    whole = [sighting for sighting in earliest if "q95" not in sighting.lower_bounds]
    # An unclear source may have been a mixture with others, whose sizes are no reference.
    whole = [sighting for sighting in whole if sighting.nature == latest[-1].nature] or whole
    # With a few dozen pulses the 95th percentile is unsteady, so the upper quartile is tried too.
    for figure in ("q95", "q75", "rate_hz"):
        if figure == "q75" and found:
            continue
        unit = None if figure == "rate_hz" else latest[-1].unit
        before, now = (_logarithms(some, figure, unit) for some in (whole, latest))
        if len(before) == 0 or len(now) < LATEST:
            continue
        # The earlier half, so that growth that has begun does not raise it.
        first = before[: max(len(before) // 2, min(len(before) - 1, 4), 1)]
        rise = now - first.mean()
        variance = _variance(before)
        if figure == "rate_hz":  # Poisson: var(log n) = 1 / n.
            variance = max(variance, float(np.mean([1 / max(s.count, 1) for s in earliest])))
        error = math.sqrt(variance * (1 / LATEST + 1 / len(first)))
        needed = np.clip(math.log(_LARGE_FACTOR), _FEWER_ERRORS * error, _ERRORS * error)
        if rise.mean() > needed and rise.min() > math.log(_LEAST_FACTOR):
            found.append(Growth(figure, math.exp(first.mean()), math.exp(now.mean())))
    return found


def _logarithms(sightings: Sequence[Sighting], figure: str, unit: str | None) -> np.ndarray:
    values = np.array([getattr(s, figure) for s in sightings if unit in (None, s.unit)])
    return np.log(values[values > 0])


def _variance(values: np.ndarray) -> float:
    """The variance from successive differences, which a trend or one step hardly raises."""
    halves = np.diff(values) ** 2 / 2
    usual = np.full(_USUAL_WEIGHT, _USUAL_SCATTER**2)
    everything = np.concatenate([halves, usual])
    return float(np.minimum(everything, 20 * np.median(everything)).mean())
