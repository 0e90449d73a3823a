"""Whether a source has grown by far more than it varies: a sequential test on logarithms."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import quantile
from pdfast.series.captures import Place
from pdfast.series.sighting import Sighting

LATEST = 32  # sightings that may show the growth
EARLIEST = 40  # sightings, since the last alarm, that it is measured from

# Each look takes the largest so many of the latest so many. The last three see a source that is
# larger in only some captures.
_LOOKS = ((2, 2), (3, 3), (5, 5), (9, 9), (16, 16), (2, 4), (2, 10), (3, LATEST))
# A look raises an alarm if its chance is under the first, over the square of the number of
# sightings, up to the second. So most is spent early, when least is known.
_CHANCE, _MOST_COUNTED = 0.016, 30
# That is for the first look at growth by the second factor, which cannot wait; and for long runs,
# which overlap and so seldom come by chance. For anything else the chance counts this many times.
_CAN_WAIT, _LARGE_FACTOR = 8, 2.4
_LEAST_FACTOR = 1.5  # Less growth changes no decision, however steady the source has been.
# Until a source has shown its own scatter, that of its logarithm is taken to be this, with the
# weight of this many sightings.
_USUAL_SCATTER, _USUAL_WEIGHT = 0.17, 3
_SHORT_RUN, _FREEDOM = 8, 2 / 3  # sightings; and degrees of freedom in a successive difference


class Rise(NamedTuple):
    chance: float
    before: float
    now: float
    first: int  # the index of the first value that shows it


class Growth(NamedTuple):
    figure: str  # "q95", "q75" or "rate_hz"
    before: float
    now: float
    since: Place


def growths_of(
    earliest: Mapping[Place, Sighting], latest: Mapping[Place, Sighting]
) -> list[Growth]:
    """Both are in order of time. The reference does not slide, so slow growth shows too."""
    last = latest[max(latest)]
    whole = {at: s for at, s in earliest.items() if "q95" not in s.lower_bounds}
    # An unclear source may have been a mixture with others, whose sizes are no reference.
    whole = {at: s for at, s in whole.items() if s.nature == last.nature} or whole
    both, found = sorted({**whole, **latest}.items()), list[Growth]()
    # With a few dozen pulses the 95th percentile is unsteady, so the upper quartile leads.
    for figure in ("q95", "q75", "rate_hz"):
        if figure == "q75" and found:
            continue
        is_rate = figure == "rate_hz"
        values = {at: getattr(s, figure) for at, s in both if is_rate or s.unit == last.unit}
        places = [at for at, value in values.items() if value > 0]
        # Poisson: var(log n) = 1 / n.
        least = is_rate * sum(1 / max(s.count, 1) for s in whole.values()) / max(len(whole), 1)
        logs = np.log([values[at] for at in places])
        is_reference = np.array([at in whole for at in places], bool)
        if rise := rise_in(logs, is_reference, least, can_wait=figure == "q95"):
            found.append(Growth(figure, rise.before, rise.now, places[rise.first]))
    return found


def rise_in(
    logs: Floats, is_reference: NDArray[np.bool_], least_variance: float, *, can_wait: bool = False
) -> Rise | None:
    """The least likely look that ends at the last value, by Student's t, if it is an alarm."""
    from scipy.special import stdtr

    rises = []
    for count, among in _LOOKS:
        among = min(among, len(logs) - 1)
        if among < count:
            continue
        chosen = len(logs) - among + np.sort(np.argsort(logs[-among:])[-count:])
        now, before = logs[chosen], np.delete(logs, chosen)[np.delete(is_reference, chosen)]
        if chosen[-1] < len(logs) - 1 or len(before) == 0:
            continue
        if np.sort(now)[count // 3] < (level := before.mean()) + math.log(_LEAST_FACTOR):
            continue
        if among > 2:  # One large day is no growth, so it counts as the next largest.
            now = np.minimum(now, np.sort(now)[-2])
        variance, freedom = _variance(before, now if count == among else now[:1])
        variance = max(variance, least_variance)
        # Successive differences show 1 - r of the variance, where days are correlated by r.
        r = _persistence(before)
        spread = (_of_mean(count, r) + _of_mean(len(before), r)) / (1 - r)
        errors = (now.mean() - level) / math.sqrt(variance * spread)
        chance = stdtr(freedom, -errors)
        is_urgent = not can_wait and among == 2 and now.mean() - level > math.log(_LARGE_FACTOR)
        chance *= math.comb(among - 1, count - 1) * (
            1 if is_urgent or count > _SHORT_RUN else _CAN_WAIT
        )
        rises.append(Rise(chance, math.exp(level), math.exp(now.mean()), int(chosen[0])))
    best = min(rises, default=None)
    return best if best and best.chance < _CHANCE / min(len(logs), _MOST_COUNTED) ** 2 else None


def _persistence(run: Floats) -> float:
    """The correlation of each value with the next, about their trend; less half its error."""
    if len(run) <= _SHORT_RUN:
        return 0
    place = np.arange(len(run)) - (len(run) - 1) / 2
    rest = run - run.mean() - place * (place @ run) / (place @ place)
    r = 1 - np.sum(np.diff(rest) ** 2) / max(2 * rest @ rest, 1e-12)
    return float(np.clip(r - 0.5 / math.sqrt(len(run)), 0, 0.9))


def _of_mean(count: int, r: float) -> float:
    """The variance of the mean of so many values, over that of one."""
    lags = np.arange(1, count)
    return float(1 + 2 * np.sum((1 - lags / count) * r**lags)) / count


def _variance(before: Floats, now: Floats) -> tuple[float, float]:
    """With its degrees of freedom. A long run's is from successive differences, for its trend."""
    squares, freedom = _USUAL_WEIGHT * _USUAL_SCATTER**2, float(_USUAL_WEIGHT)
    for run in (before, now):
        if len(run) <= _SHORT_RUN:
            squares, freedom = squares + len(run) * run.var(), freedom + len(run) - 1
        else:  # One odd sighting does not count in full.
            halves, own = np.diff(run) ** 2 / 2, _FREEDOM * (len(run) - 1)
            squares += own * np.minimum(halves, 20 * quantile(halves, 0.75)).mean()
            freedom += own
    return float(squares / freedom), freedom
