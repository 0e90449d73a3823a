"""What a source shows where there is no phase: against the voltage's level, and its edges."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Indices
from pdfast.acquire.measurement import Measurement
from pdfast.measure.inception import SAME_VOLTAGE, Voltages

# In shares of the highest voltage: it is off, low, and on.
_OFF, _LOW, _ON = 0.2, 0.7, 0.8
_SLICES = 10  # of the time with the voltage on
_SOON = (0.01, 0.03, 0.1, 0.3)  # shares of the time to the next edge
_NEWTON_STEPS = 25


class Counts(NamedTuple):
    """Events with the voltage on, and at other times; and the first's share of the time of both."""

    on: int = 0
    other: int = 0
    share: float = 1

    @property
    def log_p(self) -> float:
        """Chernoff's bound on the chance of so many with the voltage on, at one rate throughout."""
        return _log_tail(self.on, self.on + self.other, self.share)

    def ratio(self, deviations: float = 0) -> float:
        """Of the two rates, so many standard errors further up."""
        if not 0 < self.share < 1:
            return math.nan
        on, other = self.on + 0.5, self.other + 0.5
        error = math.sqrt(1 / on + 1 / other)
        return on / other * (1 - self.share) / self.share * math.exp(deviations * error)


NO_COUNTS = Counts()


@dataclass(frozen=True)
class Supply:
    """A source against a direct voltage or impulses.

    Attributes:
        rate_hz: of its pulses; NaN if they have no times.
        against_low, against_off: its events at the top voltage, beside a lower one and none.
        while_changing: its events between none and the top, beside those at both.
        everything: `against_off` for all the channel's pulses that no other cause explains.
        slices: the share of the time at the top voltage, in tenths, that has any of its pulses.
        edges_log_p: the logarithm of the chance that so many follow an edge so soon.
    """

    rate_hz: float
    against_low: Counts = NO_COUNTS
    against_off: Counts = NO_COUNTS
    while_changing: Counts = NO_COUNTS
    everything: Counts = NO_COUNTS
    slices: float = 0
    edges_log_p: float = 0


def supply_of(measurement: Measurement, rows: Indices) -> Supply:
    """`rows` are the first pulse of each of a source's events."""
    pulses, (when, levels) = measurement.pulses, measurement.observation.voltage
    rate, edges_log_p = len(rows) / (pulses.duration_s or math.nan), _after_edges(measurement, rows)
    times, top = pulses.time_s[rows], np.fmax.reduce(levels, initial=0)
    if not (top > 0 and len(levels) > 1 and np.isfinite(times).all()):
        return Supply(rate, edges_log_p=edges_log_p)
    order = np.argsort(when, kind="stable")
    when, shares = when[order], levels[order] / top
    own = np.searchsorted((when[:-1] + when[1:]) / 2, times)
    # Switching makes pulses of its own, so the time around a jump does not count.
    jumps = np.pad(abs(np.diff(shares)) > _OFF, 1)
    is_sound = ~(jumps[:-1] | jumps[1:] | measurement.observation.dropouts.touches(when, when))
    is_on = is_sound & (shares >= _ON)

    def counts(is_one: NDArray[np.bool_], is_other: NDArray[np.bool_]) -> Counts:
        both = max(int(is_one.sum() + is_other.sum()), 1)
        return Counts(int(is_one[own].sum()), int(is_other[own].sum()), int(is_one.sum()) / both)

    is_low, is_off = is_sound & (shares <= _LOW), is_sound & (shares <= _OFF)
    low, off = counts(is_on, is_low), counts(is_on, is_off)
    changing = counts(is_sound & ~(is_on | is_off), is_on | is_off)
    slices = (np.cumsum(is_on) - 1)[own[is_on[own]]] * _SLICES // max(is_on.sum(), 1)
    spread = len(np.unique(slices)) / max(min(_SLICES, int(is_on.sum())), 1)
    return Supply(rate, low, off, changing, slices=spread, edges_log_p=edges_log_p)


def _after_edges(measurement: Measurement, rows: Indices) -> float:
    on, edges = measurement.on_edges, measurement.observation.edges
    if on is None or edges is None or len(edges) < 2:
        return 0
    gaps = np.append(np.where(np.diff(edges.frame), np.nan, np.diff(edges.offset_s)), np.nan)
    # The time that an edge's own ringing takes is not open to other pulses.
    blind = np.zeros(len(edges))
    own = on.is_ringing | on.is_rider
    blind[on.edge[own]] = np.nan_to_num(measurement.busy_s[1, own])
    edge = on.edge[rows]
    shares = (on.after_s[rows] - blind[edge]) / np.maximum(gaps[edge] - blind[edge], 1e-12)
    shares = shares[np.isfinite(shares)]
    least = min(_log_tail(int(np.sum(shares < soon)), len(shares), soon) for soon in _SOON)
    return min(least + math.log(len(_SOON)), 0)


def _log_tail(count: int, total: int, chance: float) -> float:
    if not (0 < chance < 1 and count > chance * total):
        return 0
    rest = total - count
    others = rest * math.log(rest / total / (1 - chance)) if rest else 0
    return -(count * math.log(count / total / chance) + others)


def carrying(measurement: Measurement, rows: Indices) -> Floats:
    """For each edge, 1 if one of these pulses follows it, 0 if none does, and NaN if unknown."""
    on, edges = measurement.on_edges, measurement.observation.edges
    assert on is not None
    assert edges is not None
    carries, kept = np.zeros(len(edges)), measurement.kept.rows
    is_unseen = measurement.pulses.clipped | (
        kept is not None and ~np.isin(np.arange(len(on.edge)), kept)
    )
    carries[on.edge[on.is_ringing & is_unseen]] = np.nan
    carries[on.edge[rows[np.isfinite(on.after_s[rows])]]] = 1
    return carries


def half_carrying(peaks: Floats, carries: Floats) -> Voltages:
    """The peak voltage at which half of the edges carry a discharge, on the way up and down."""
    top = np.flatnonzero(SAME_VOLTAGE * peaks >= peaks.max(initial=0))
    sides = (np.s_[: top[-1] + 1], np.s_[top[0] :]) if len(top) else (np.s_[:0],) * 2
    return Voltages(*(_midpoint(peaks[side], carries[side]) for side in sides))


def _midpoint(peaks: Floats, carries: Floats) -> float:
    """Of a logistic curve. It is NaN unless voltages on both sides of it were tried."""
    peaks, carries = peaks[np.isfinite(carries)], carries[np.isfinite(carries)]
    if len(peaks) < 2 * _SLICES or peaks.max() < SAME_VOLTAGE**2 * peaks.min():
        return math.nan
    terms, weights = (
        np.array([np.ones(len(peaks)), (peaks - peaks.mean()) / peaks.std()]),
        np.zeros(2),
    )
    for _ in range(_NEWTON_STEPS):  # A slight pull towards 0 keeps a sharp onset finite.
        chances = (1 + np.tanh(weights @ terms / 2)) / 2
        curvature = (terms * chances * (1 - chances)) @ terms.T + np.eye(2) / 100
        weights += np.linalg.solve(curvature, terms @ (carries - chances) - weights / 100)
    middle = peaks.mean() - peaks.std() * weights[0] / weights[1] if weights[1] > 0 else math.nan
    below, above = carries[peaks < middle], carries[peaks > middle]
    is_crossed = (
        min(len(below), len(above)) >= _SLICES and below.mean() < 0.45 < 0.55 < above.mean()
    )
    return float(middle) if is_crossed else math.nan
