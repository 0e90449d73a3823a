"""What the meter reads over a span of a test, with and without the pulses that are set aside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pdfast._arrays import Floats, Indices, Mask
from pdfast._quantiles import median
from pdfast.acquire.charges import Charges
from pdfast.acquire.coverage import Trace
from pdfast.acquire.meter import Peaks, Readings
from pdfast.acquire.timeline import Timeline
from pdfast.data.pulses import Pulses
from pdfast.measure.weighting import weighted

# A stretch holds more than its pulses if it peaks over these times their charge and the noise.
_EXPLAINED, _BACKGROUNDS = 1.5, 2
_STEPS_TOGETHER = 8  # A median of this many steps shows the background's level.


@dataclass(frozen=True, eq=False)
class Metered:
    """The peaks of a record in pC. A list of pulses has no time between them.

    Attributes:
        between: of the time between the pulses.
        own: of the pulses that are neither interference nor excused.
        unexcused: of all the stretches but those that a review has excused.
        excused: of those.
        levels: the background's, for each of `between`.
    """

    between: Peaks
    own: Peaks
    unexcused: Peaks
    excused: Peaks
    levels: Floats

    @classmethod
    def of(cls, pulses: Pulses, charges: Charges, is_aside: Mask, is_excused: Mask) -> Self:
        """`is_aside` marks interference, and also the pulses that a review has excused."""
        each = Peaks(pulses.time_s, pulses.time_s, abs(charges.pc))
        if not (readings := charges.readings):
            none, own = each.only(slice(0)), each.only(~is_aside)
            return cls(none, own, each.only(~is_excused), each.only(is_excused), np.empty(0))
        gain = charges.pc_per_area
        stretches = readings.stretches.scaled(gain)
        kept, aside = (_largest_in_runs(readings, rows) >= 0 for rows in (~is_aside, is_aside))
        # Beside a pulse that is set aside, one that is kept counts with its own reading.
        is_beside = ~is_aside & aside[readings.runs_of_pulses]
        beside = each._replace(values=each.values * _shares(pulses, is_aside, readings))
        own = joined(stretches.only((kept & ~aside)[readings.runs]), beside.only(is_beside))

        vouched = _largest_in_runs(readings, is_excused)
        is_free = (vouched >= 0) & (_largest_in_runs(readings, ~is_excused) < 0)
        most = _EXPLAINED * vouched[readings.runs] + _BACKGROUNDS * readings.noise
        is_gone = is_free[readings.runs] & (readings.stretches.values <= most)
        return cls(
            readings.between.scaled(gain),
            own,
            _across_frames(stretches, readings.runs, gain * readings.noise).only(~is_gone),
            stretches.only(is_gone),
            readings.levels * gain,
        )

    def lowest_level(self, span: Timeline) -> float:
        """The background's level in the quietest part of this time; infinite if it is unknown."""
        levels = self.levels[span.touches(*self.between[:2]) & np.isfinite(self.levels)]
        if len(levels) < _STEPS_TOGETHER:
            return median(levels) if len(levels) else np.inf
        groups = levels[: len(levels) // _STEPS_TOGETHER * _STEPS_TOGETHER]
        return float(np.median(groups.reshape(-1, _STEPS_TOGETHER), axis=1).min())


def joined(*peaks: Peaks) -> Peaks:
    return Peaks(*map(np.concatenate, zip(*peaks, strict=True)))


def reading_of(span: Timeline, *peaks: Peaks) -> Trace:
    """The weighted reading. The meter runs only within the span, so it cannot fall in a pause."""
    inside = joined(*(some.only(span.touches(some.time_s, some.end_s)) for some in peaks))
    values = weighted(span.clock(inside.time_s), inside.values, 0, span.seconds)
    return Trace(span.time_at((np.arange(len(values)) + 0.5) * span.seconds / len(values)), values)


def _across_frames(stretches: Peaks, runs: Indices, noise: float) -> Peaks:
    """Where one frame ends as the next begins, each may have read a part of one pulse."""
    values = stretches.values.copy()
    meet = np.isclose(stretches.end_s[:-1], stretches.time_s[1:], 0, 1e-9) & (np.diff(runs) > 0)
    values[:-1][meet] += np.maximum(stretches.values[1:][meet] - noise, 0)
    return stretches._replace(values=values)


def _largest_in_runs(readings: Readings, rows: Mask) -> Floats:
    """In each run, the largest reading of these pulses; or -1 if it holds none of them."""
    largest = np.full(readings.runs.max(initial=0) + 1, -1.0)
    np.maximum.at(largest, readings.runs_of_pulses[rows], abs(readings.area[rows]))
    return largest


def _shares(pulses: Pulses, is_aside: Mask, readings: Readings) -> Floats:
    """A higher pulse lends its charge to one that it overlaps. Their heights share it out."""
    heights, shares = abs(pulses.height), np.ones(len(pulses))
    if is_aside.any():
        others = np.flatnonzero(is_aside)[np.argsort(pulses.time_s[is_aside])]
        after = np.searchsorted(pulses.time_s[others], pulses.time_s)
        for near in others[np.clip([after - 1, after], 0, len(others) - 1)]:
            is_close = abs(pulses.time_s[near] - pulses.time_s) < readings.resolution_s
            is_lower = is_close & (heights < shares * heights[near])
            shares[is_lower] = heights[is_lower] / heights[near][is_lower]
    return shares
