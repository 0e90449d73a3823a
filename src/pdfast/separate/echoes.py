"""Echoes, as from the ends of a cable: copies of pulses, at a fixed delay and a fixed ratio."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pdfast import _core
from pdfast._arrays import Floats, Indices, Mask
from pdfast._quantiles import median, quantiles
from pdfast.measure.points import Points

LONGEST_DELAY_S = 1.25e-3  # there and back in 100 km of cable
_FOLLOWERS = 4  # Other pulses may come before the echo.
# This share of the pulses at an echo's delay are smaller, and half lie within this factor of one
# ratio. A machine's train fails the first of those, and discharges after an inverter's edges the
# second.
_FEWEST, _SMALLER_SHARE, _RATIO_WITHIN = 6, 0.9, 1.2
# Or this share keep to one ratio within this factor, while their sizes span the next. An open end
# can make such an echo up to this much larger.
_TIED_SHARE, _TIED_WITHIN, _SIZES_SPAN, _LARGEST = 0.3, 1.08, 1.25, 2.2
_OVER_CHANCE = 4  # times the pairs at delays nearby
_NEARLY_ALL, _LOOKS = 0.8, 3
_TRAIN_DELAYS = 2.2  # A faint pulse this many times the longest delay after a train is its echo.
_JITTERS = (1 / 8, 1, 4)
_DELAYS_TRIED, _MOST_EXAMINED = 4, 2**14


class Pairs(NamedTuple):
    """A pulse and one that follows it: their rows, the delay, and the logarithms of the sizes."""

    first: Indices
    second: Indices
    delay_s: Floats
    size: Floats
    ratio: Floats

    def only(self, rows: Mask | Indices) -> "Pairs":
        return Pairs._make(column[rows] for column in self)


class Echoes(NamedTuple):
    """For each of the capture's pulses: whether it is one, and how soon its own first one comes."""

    is_echo: Mask
    delay_s: Floats

    def delay_of(self, rows: Indices) -> float | None:
        delays = np.sort(self.delay_s[rows][np.isfinite(self.delay_s[rows])])
        return float(delays[len(delays) // 2]) if len(delays) >= _FEWEST else None


def echoes_of(
    groups: Sequence[Points], everything: Points, count: int, jitter_s: float, faint: float
) -> Echoes:
    """Among `count` pulses. An echo has echoes too, so that a whole train of them is followed.

    A pulse no higher than `faint` lies under the stated sensitivity.
    """
    echoes, longest = Echoes(np.zeros(count, bool), np.full(count, np.inf)), 0.0
    # Several defects' trains blur each other's ratios, so what is left gets another look.
    for _ in range(_LOOKS):
        found = [
            pairs for group in groups for pairs in _echoing(group, everything, jitter_s, faint)
        ]
        before = echoes.is_echo.copy()
        # The smaller ones go first. A larger one counts only after a pulse that is no echo itself.
        # A machine has one ratio too, from each of its pulses to the next, and that does not end.
        goes_on = np.zeros(count, bool)
        for pairs in found:
            goes_on[pairs.first] |= not _fades(pairs)
        for pairs in sorted(found, key=lambda pairs: median(pairs.ratio)):
            is_train = goes_on[pairs.second].mean() > _TIED_SHARE
            if _fades(pairs) or not (echoes.is_echo[pairs.first].mean() > 0.5 or is_train):
                echoes.is_echo[pairs.second] = True
                longest = max(longest, float(pairs.delay_s.max()))
                np.minimum.at(echoes.delay_s, pairs.first, pairs.delay_s)
        if (echoes.is_echo == before).all():
            break
        groups = [group[~echoes.is_echo[group.rows]] for group in groups]
    # The last echoes of a train are too few and too blurred to show a delay of their own.
    if (has_echo := np.isfinite(echoes.delay_s[everything.rows])).any():
        trains = everything.time_s[has_echo | echoes.is_echo[everything.rows]]
        last = np.append(-np.inf, trains)[np.searchsorted(trains, everything.time_s)]
        is_soon = everything.time_s - last < _TRAIN_DELAYS * longest
        echoes.is_echo[everything.rows[is_soon & (abs(everything.height) <= faint)]] = True
    return echoes


def _fades(pairs: Pairs) -> bool:
    return bool(np.mean(pairs.ratio < -np.log(_TIED_WITHIN) / 2) >= _SMALLER_SHARE)


def _echoing(group: Points, everything: Points, jitter_s: float, faint: float) -> Iterator[Pairs]:
    """The pairs at each delay at which this group has an echo."""
    if not group.has_times or len(group) < _FEWEST:
        return
    some = _pairs(group[:: len(group) // _MOST_EXAMINED + 1], everything)
    if len(some.delay_s) < _FEWEST:
        return
    some, pairs = some.only(np.argsort(some.delay_s)), None
    # The crest of a strong echo keeps its place. That of a faint, broad one wanders.
    for jitter in dict.fromkeys(jitter_s * share for share in _JITTERS):
        most = np.log(2 * faint) if jitter > jitter_s and faint > 0 else np.inf
        for delay, width, low, high in _delays(some.only(some.size + some.ratio < most), jitter):
            pairs = _pairs(group, everything) if pairs is None else pairs
            is_at = (abs(pairs.delay_s - delay) <= width) & (pairs.size + pairs.ratio < most)
            own = pairs.only(is_at & (low < pairs.ratio) & (pairs.ratio < high))
            # A machine repeats some of its own pairs in each cycle, and only at one size.
            as_large = np.log(abs(group.height)) >= median(own.size)
            if _spans(own.size) or np.isin(group.rows[as_large], own.first).mean() >= _NEARLY_ALL:
                yield own


def _spans(sizes: Floats) -> bool:
    return bool(np.ptp(quantiles(sizes, 0.25, 0.75)) >= np.log(_SIZES_SPAN))


def _delays(pairs: Pairs, jitter_s: float) -> Iterator[tuple[float, float, float, float]]:
    """Each delay of an echo, its tolerance, and its range of ratios. The pairs are in order."""
    failures = 0
    for delay, width, begin, end, count, nearby in _core.crowded_delays(
        pairs.delay_s, jitter_s, _FEWEST
    ):
        least = _FEWEST + _OVER_CHANCE * nearby
        ranges = list(_ratios(pairs.only(np.arange(begin, end)), least)) if count >= least else []
        yield from ((delay, width, low, high) for low, high in ranges)
        failures += not ranges
        if failures == _DELAYS_TRIED:
            return


def _ratios(pairs: Pairs, least: float) -> Iterator[tuple[float, float]]:
    """The ranges of the ratio in which these pairs are echoes."""
    within, tied = np.log([_RATIO_WITHIN, _TIED_WITHIN])
    if (
        np.count_nonzero(pairs.ratio < -within) >= least
        and np.mean(pairs.ratio < 0) >= _SMALLER_SHARE
        and median(abs(pairs.ratio - median(pairs.ratio))) <= within
    ):
        yield -np.inf, 0
        pairs = pairs.only(pairs.ratio >= 0)
    while len(pairs.ratio) >= least:
        pairs = pairs.only(np.argsort(pairs.ratio))
        counts = np.searchsorted(pairs.ratio, pairs.ratio + 2 * tied) - np.arange(len(pairs.ratio))
        cell = slice(counts.argmax(), counts.argmax() + counts.max())
        middle = median(pairs.ratio[cell])
        is_tied = counts.max() >= max(2 * least, _TIED_SHARE * len(counts))
        if not (is_tied and _spans(pairs.size[cell]) and middle < np.log(_LARGEST)):
            return
        # Noise moves the ratio of a faint echo, which is a small one.
        reach = within if middle > -within else max(min(-middle, 3 * within), within)
        yield middle - reach, middle + reach
        pairs = pairs.only(abs(pairs.ratio - middle) >= reach)


def _pairs(group: Points, everything: Points) -> Pairs:
    """Each of the group's pulses with each of the next few."""
    later = np.searchsorted(everything.time_s, group.time_s, "right") + np.c_[:_FOLLOWERS]
    exists = later < len(everything)
    later = later.clip(max=len(everything) - 1)
    delays = everything.time_s[later] - group.time_s
    is_near = exists & (delays <= LONGEST_DELAY_S)
    first, second = np.nonzero(is_near)[1], later[is_near]
    size = np.log(abs(group.height))[first]
    ratio = np.log(abs(everything.height[second])) - size
    return Pairs(group.rows[first], everything.rows[second], delays[is_near], size, ratio)
