"""The test voltages at which a source starts and stops, in one recording of a ramp."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.acquire.coverage import Observation, Trace
from pdfast.acquire.timeline import Timeline
from pdfast.data.pulses import Pulses

SAME_VOLTAGE = 1.05  # A supply wanders by less than this ratio, with no ramp or step of a test.
# A source is active while its rate is over a floor. That is the lesser of this many a cycle and
# this share of its usual rate, but at least this many times the rate of stray pulses.
_A_CYCLE, _OF_USUAL, _OVER_STRAYS = 0.5, 1 / 6, 5
_SURPLUS = 3  # It has set in once it is this many pulses ahead of that floor.
_SECTORS, _EMPTIEST, _LOWEST_SHARE = 12, 3, 0.1  # of the cycle; and of the time, by its voltage
_FOLLOWING = 20  # pulses that show the rate at the start
_FEWEST_CYCLES = 1.5  # of quiet, before a start


class Voltages(NamedTuple):
    inception_v: float = math.nan
    extinction_v: float = math.nan


def lowest(
    pulses: Pulses, sources: Sequence[tuple[NDArray[np.intp], Voltages]], voltage: Trace
) -> Voltages:
    """Each is NaN if a source whose own is unknown was active under it, on that side of the top."""
    if not sources or not np.isfinite(voltage.values).any():
        return Voltages()
    is_later = pulses.time_s > voltage.time_s[np.nanargmax(voltage.values)]

    def of_side(side: int) -> float:
        least = float(np.fmin.reduce([own[side] for _, own in sources]))
        is_under = (is_later == side) & (SAME_VOLTAGE * pulses.voltage_v < least)
        unknown = [rows for rows, own in sources if math.isnan(own[side])]
        return math.nan if any(is_under[rows].sum() > _SURPLUS for rows in unknown) else least

    return Voltages(of_side(0), of_side(1))


def voltages_of(pulses: Pulses, rows: NDArray[np.intp], observed: Observation) -> Voltages:
    """Each is NaN unless a lower voltage was watched just before the start, or after the end."""
    (when, levels), hertz = observed.voltage, observed.trace_hz(pulses)
    known = levels[np.isfinite(levels)]
    if not (hertz and len(known) and known.max() > SAME_VOLTAGE * known.min()):
        return Voltages()
    watched = observed.recorded - observed.dropouts
    if not len(watched) or len(rows) <= _SURPLUS:
        return Voltages()
    rows = rows[np.argsort(pulses.time_s[rows], kind="stable")]
    is_watched = watched.touches(when, when)
    order = np.argsort(when[is_watched], kind="stable")
    when, levels = when[is_watched][order], levels[is_watched][order]
    strays, in_lobes = _strays(pulses, rows, levels, hertz, watched.seconds)
    rows = rows[in_lobes]
    if len(rows) <= _SURPLUS:
        return Voltages()
    clock, cycles = watched.clock(pulses.time_s[rows]), watched.clock(when)
    usual = _rate(clock, hertz)
    floor = max(min(_A_CYCLE * hertz, _OF_USUAL * usual), _OVER_STRAYS * strays)
    surplus = _SURPLUS + math.log1p(strays * watched.seconds) / 2
    pause = max(_SURPLUS / (_OF_USUAL * usual), _FEWEST_CYCLES / hertz)

    def voltage(way: int) -> float:
        """Going forwards in time, or backwards."""
        first = _onset(way * clock[::way], floor, surplus)
        if first is None:
            return math.nan
        if strays:  # The likeliest step from the strays' rate to the one that follows it.
            later = way * clock[::way][first:]
            rate = max(_rate(later[:_FOLLOWING], hertz), floor)
            first += _onset(later, (rate - strays) / math.log(rate / strays), surplus) or 0
        row, start = rows[::way][first], clock[::way][first]
        before = way * (start - cycles)
        quiet = np.fmin.reduce(levels[before > pause], initial=np.inf)
        lately = Timeline.of(*np.sort(watched.time_at(start - way * np.array([0, pause]))))
        lost = observed.dropouts.only(lately.touches(*_with_edges(observed.dropouts, hertz)))
        is_seen = lost.seconds < 1 / hertz and np.isfinite(levels[abs(before) <= pause]).all()
        volts = float(pulses.voltage_v[row])
        return volts if is_seen and SAME_VOLTAGE * quiet < volts else math.nan

    return Voltages(voltage(1), voltage(-1))


def _with_edges(spans: Timeline, hertz: float) -> tuple[Floats, Floats]:
    return spans.starts - 1 / hertz, spans.ends + 1 / hertz


def _strays(
    pulses: Pulses, rows: NDArray[np.intp], levels: Floats, hertz: float, seconds: float
) -> tuple[float, NDArray[np.bool_]]:
    """The rate of stray pulses within the source's lobes, and which pulses lie in those.

    Strays come at any phase and any voltage. So they are no more than the emptiest phases show, and
    no more than the lowest voltages do.
    """
    sectors = (np.nan_to_num(pulses.phase_deg[rows]) % 360 * _SECTORS // 360).astype(int)
    counts = np.bincount(sectors % _SECTORS, minlength=_SECTORS)
    low = np.nanquantile(levels, _LOWEST_SHARE) if np.isfinite(levels).any() else math.nan
    cycles, at_low = max(int(np.sum(levels <= low)), 1), int(np.sum(pulses.voltage_v[rows] <= low))
    most = _at_most(at_low) * hertz / cycles * seconds / _SECTORS  # in one sector
    usual = min(float(np.sort(counts)[:_EMPTIEST].mean()), most)
    is_lobe = counts > 2 * _at_most(usual) * (usual > 0)
    each = min(float(counts[~is_lobe].mean()), most) if not is_lobe.all() else usual
    return each * int(is_lobe.sum()) / seconds, is_lobe[sectors % _SECTORS]


def _at_most(count: float) -> float:
    """The mean of a count that came out so, at two standard deviations."""
    return count + 2 * math.sqrt(count + 1)


def _rate(clock: Floats, hertz: float) -> float:
    """The usual one, which pauses do not lower."""
    return _SURPLUS / max(median(clock[_SURPLUS:] - clock[:-_SURPLUS]), 1e-3 / hertz)


def _onset(clock: Floats, floor: float, surplus: float) -> int | None:
    """The pulse from which the count first gets this far ahead of the floor, as in Page's test."""
    ahead = np.arange(len(clock)) - floor * clock
    is_in = ahead - np.minimum.accumulate(ahead) + 1 > surplus
    return int(ahead[: is_in.argmax()].argmin()) if is_in.any() else None
