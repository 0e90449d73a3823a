"""Whether one channel's pulses come from outside, and from where among the sensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pdfast._arrays import Floats, Indices, Mask
from pdfast._quantiles import median, quantiles
from pdfast.acquire.measurement import Measurement
from pdfast.data.measures import sample_keys
from pdfast.measure.place import Place
from pdfast.measure.points import turns_of
from pdfast.separate.arrivals import Link
from pdfast.separate.clusters import FEWEST_PULSES

LEAST_SHARE = 0.2  # A source shows on another channel if this share of it does; less is chance.
# The same pulses keep one ratio of heights: within this factor, and with under this share of the
# spread of their sizes, or this spread. Discharges after an edge that the gate shows do not.
_RATIO_WITHIN, _OF_SIZES, _STEADY = 2, 0.6, 0.2
_NEARLY_ALL = 0.9  # of the pulses that a gate would show
_PATTERN_ERRORS, _UNLIKE_PATTERN = 2.2, 0.45  # between two means of exp(i k phase)
_TAIL_WINDOWS = 3
_SPEED_WITHIN = 0.02


@dataclass(frozen=True, eq=False)
class Sensors:
    """One channel among the others. `links` go to those that have pulses, by their indices."""

    own: Measurement
    channels: Sequence[Measurement]
    links: Mapping[int, Link]
    wave_speed: float | None

    def outside(self, groups: Sequence[Indices]) -> tuple[Mask, Mask]:
        """Which pulses are outside; and which of those only go with others that a gate shows."""
        heights = abs(self.own.pulses.height)
        is_first, is_assumed = np.zeros((2, len(heights)), bool)
        for index, link in self.links.items():
            gate = self.channels[index]
            ratios = np.log(abs(gate.pulses.height[link.partner]) + 1e-300) - np.log(
                heights + 1e-300
            )
            for rows in groups if gate.is_gate else ():
                for path in link.paths_of(rows[link.order[rows] < 0])[0]:
                    own = rows[link.path[rows] == path]
                    if _spread(ratios[own]) > max(
                        _OF_SIZES * _spread(np.log(heights[own])), _STEADY
                    ):
                        continue
                    usual = median(ratios[own])
                    is_first[own[abs(ratios[own] - usual) < math.log(_RATIO_WITHIN)]] = True
                    would_show = heights[rows] * np.exp(usual) > gate.observation.sensitivity
                    shown = is_first[rows][would_show].sum()
                    if shown >= max(_NEARLY_ALL * would_show.sum(), FEWEST_PULSES):
                        small = rows[~would_show & ~link.coincides[rows]]
                        is_assumed[small] = self._go_together(small, rows[is_first[rows]])
        pulses = self.own.pulses
        if is_first.any() and pulses.cutting:  # The trigger parts a tail on one channel alone.
            places, firsts = sample_keys(pulses.frame, pulses.sample), np.flatnonzero(is_first)
            last = firsts[(np.searchsorted(places[firsts], places) - 1).clip(0)]
            since = (places - places[last]) / pulses.cutting.window
            is_assumed |= (since > 0) & (since < _TAIL_WINDOWS) & (heights < heights[last] / 2)
        return is_first | is_assumed, is_assumed & ~is_first

    def _go_together(self, small: Indices, shown: Indices) -> bool:
        """Whether pulses that a gate cannot show have the pattern of those that it does."""
        turns = [turns_of(self.own.pulses.phase_deg[rows]) for rows in (small, shown)]
        if len(small) < FEWEST_PULSES or not all(np.isfinite(some).all() for some in turns):
            return len(small) <= len(shown)
        ones, others = ((some[:, None] ** [1, 2]).mean(axis=0) for some in turns)
        chance = _PATTERN_ERRORS * math.sqrt(1 / len(small) + 1 / len(shown))
        return bool(abs(ones - others).max() < min(chance, _UNLIKE_PATTERN))

    def parts_of(self, rows: Indices) -> list[Indices]:
        """Pulses of one shape that come by two paths are two sources."""
        for link in self.links.values():
            paths, counts = link.paths_of(rows)
            for path, count in zip(paths[1:], counts[1:], strict=True):
                both = [paths[0], path]
                is_apart = np.ptp(link.delay_s[both]) > 2 * link.error_s[both].sum()
                if is_apart and count >= max(FEWEST_PULSES, LEAST_SHARE / 2 * len(rows)):
                    is_its = link.path[rows] == path
                    return [*self.parts_of(rows[~is_its]), *self.parts_of(rows[is_its])]
        return [rows]

    def place_of(self, rows: Indices) -> Place:
        arrivals = {self.own: (0.0, 0.0)}
        for index, link in self.links.items():
            paths, counts = link.paths_of(rows)
            if len(paths) and counts[0] >= LEAST_SHARE * len(rows):
                arrivals[self.channels[index]] = link.delay_s[paths[0]], link.error_s[paths[0]]
        arrivals = {one: own for one, own in arrivals.items() if np.isfinite(own[0])}
        first = min(time for time, _ in arrivals.values())
        after = {one.channel: float(time - first) for one, (time, _) in arrivals.items()}
        distance, error, beyond = self._between(arrivals)
        return Place(distance, error, after, beyond)

    def _between(
        self, arrivals: Mapping[Measurement, tuple[float, float]]
    ) -> tuple[float, float, str]:
        """The distance and its error, or the sensor beyond which it lies."""
        placed = sorted(
            (one for one in arrivals if math.isfinite(one.position_m)),
            key=lambda one: one.position_m,
        )
        if len(placed) < 2 or self.wave_speed is None:
            return math.nan, math.nan, ""
        first, found = min(placed, key=lambda one: arrivals[one][0]), []
        for left, right in pairwise(placed):
            (at_left, left_error), (at_right, right_error) = arrivals[left], arrivals[right]
            offset = self.wave_speed * (at_left - at_right) / 2
            error = self.wave_speed * (left_error + right_error) / 2 + _SPEED_WITHIN * abs(offset)
            inside = (right.position_m - left.position_m) / 2 - abs(offset) - error
            if first in (left, right):
                found.append((inside, (left.position_m + right.position_m) / 2 + offset, error))
        inside, distance, error = max(found)
        if inside > 0:
            return float(distance), float(error), ""
        if len(found) == 1:  # A pulse at the outermost sensor gives the same delay.
            return math.nan, math.nan, first.channel
        return first.position_m, float(2 * error), ""


def _spread(values: Floats) -> float:
    return float(np.ptp(quantiles(values, 0.25, 0.75)))
