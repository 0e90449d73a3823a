"""Do these pulses repeat as a machine's do: evenly spaced, or at a few fixed phases?"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Mask
from pdfast._quantiles import median
from pdfast.measure.points import Points, once

# Pulses repeat as a machine's do if this share of them is regular. Chance gives up to a tenth.
REGULAR_SHARE = 0.35

# Spacings are equal within this share, and within this many degrees. A discharge that comes once
# in each half-cycle wanders by more.
_EQUAL_WITHIN, _EQUAL_DEGREES = 0.02, 1
_MOST_BEATS = 16  # for which a machine keeps its period well enough
_OVERLAPPED = 2  # times its neighbours' size, that a machine's pulse may reach on top of another
_MOST_SPACINGS = 2**14  # that are examined, to find the commonest
_RUNS, _RUN = 8, 2**11  # of pulses, that are examined first
_NEIGHBOURS = 4  # Other pulses may lie between those of a machine.
# Equal spacings are this many times as common as those in a range as wide, just beside them.
# Measured corona gives 1.4, since it is only roughly regular, and a measured drive 10.
_OVER_NEARLY_EQUAL = 3
_COARSE_TIMES = 0.02  # If this share of the spacings is 0, the times are too coarse to show any.

# Sharpness is how many times as often phases agree within a width as within six times that. It is
# 1 for even phases. At a degree, measured lobes reach 1.75, and a measured rectifier 2.8.
_LINE_DEGREES, _NARROW_DEGREES, _SHARP = 1, 3, 2.2

_TOOTHED = 0.7  # the strength of a harmonic whose teeth fill under half of the cycle

# A switch fires equally often in this share of the cycles, and at most this often. A count that
# is left to chance does so in under 40%.
_STEADY_SHARE, _MOST_A_CYCLE, _FEWEST_CYCLES = 0.75, 12, 4
# Among stray pulses, it fills this share of its turns to within these degrees, with no more than
# this many pulses a turn. So many pulses at random times fill three turns in four.
_FILLED_SHARE, _FIRING_DEGREES, _A_TURN, _FEWEST_TURNS = 0.9, 10, 1.35, 20


@dataclass(frozen=True)
class Regularity:
    """How like a machine's some pulses are.

    Attributes:
        evenly_spaced: the share of the pulses that lie in runs of equal spacings.
        lines: how many lines of a degree or two their phases make.
        on_lines: the share of the pulses on those.
        is_narrow: whether their phases keep within a few degrees of some values.
        repeats_phases: whether they do so from each cycle to the next, however those values drift.
        teeth: how many evenly spaced groups their phases make, if over three; or 0.
        burst: the median count in a cycle that has any; 0 if they have no times.
        each_cycle: the count that nearly every cycle with pulses has, strays aside; or 0.
    """

    evenly_spaced: float
    lines: int
    on_lines: float
    is_narrow: bool
    repeats_phases: bool
    teeth: int
    burst: float
    each_cycle: int


def regularity_of(points: Points) -> Regularity:
    lines = _lines(points)
    return Regularity(
        float(evenly_spaced(points).mean()),
        len(np.unique(lines[lines > 0])),
        float(_on_lines(points, lines).mean()),
        _is_sharp(points, _NARROW_DEGREES),
        _repeats_its_phases(points),
        _teeth(points),
        median(np.diff(points.cycle_starts(), append=len(points))) * points.has_times,
        _each_cycle(points) or _firings(points),
    )


@once
def evenly_spaced(points: Points) -> Mask:
    """Which pulses are among three in a row at equal spacings, which may change slowly."""
    times, marked = points.time_s, np.zeros(len(points), bool)
    spacing = np.diff(times)
    if not points.has_times or len(points) < 3 or np.mean(spacing == 0) > _COARSE_TIMES:
        return marked
    if len(points) > 4 * _RUNS * _RUN:  # A machine that makes a part of so many shows in any run.
        runs = (points[start:][:_RUN] for start in range(0, len(points), len(points) // _RUNS))
        if all(evenly_spaced(run).mean() < REGULAR_SHARE / 2 for run in runs):
            return marked

    steps = np.diff(np.unique(spacing.round(12)))
    resolution = steps.min() if 0 < len(steps) < len(spacing) / 2 else 0

    def are_equal(error: Floats, spacing: Floats) -> Mask:
        """None are, unless they stand out from those that are nearly equal."""
        tolerance = np.maximum(_tolerance(spacing, points), resolution / 2)
        equal, nearly = error < tolerance, np.count_nonzero(error < 5 * tolerance)
        return equal & (equal.sum() >= _OVER_NEARLY_EQUAL * (nearly - equal.sum()) / 4)

    middles = 1 + np.flatnonzero(are_equal(abs(np.diff(spacing)), spacing[1:]))
    marked[np.concatenate([middles - 1, middles, middles + 1])] = True

    period = _commonest_spacing(points)
    sides = [nearest(times, times + side * period) for side in (-1, 1)]
    is_middle = np.ones(len(times), bool)
    for side in sides:
        is_middle &= are_equal(abs(abs(times[side] - times) - period), period)
    marked[np.concatenate([np.flatnonzero(is_middle), *(side[is_middle] for side in sides)])] = True
    return marked


@once
def _commonest_spacing(points: Points) -> Floats:
    times = points.time_s
    some = slice(None, None, len(times) // _MOST_SPACINGS + 1)
    each = [times[n:][some] - times[:-n][some] for n in range(1, _NEIGHBOURS + 1)]
    gaps = np.sort(np.concatenate(each))
    gaps = gaps[gaps > 0]
    ends = np.searchsorted(gaps, gaps * (1 + 2 * _EQUAL_WITHIN), "right")
    # A period's multiples are as common as it is, so take the shortest of the commonest.
    counts = ends - np.arange(len(gaps))
    first = int(np.argmax(counts >= 0.9 * counts.max()))
    return np.asarray(median(gaps[first : ends[first]]))


def on_beat(points: Points, machine: Points) -> Mask:
    """Which pulses lie where one of the machine's is missing: a few whole periods from another."""
    if not (machine.has_times and np.ptp(machine.time_s) > 0):
        return np.zeros(len(points), bool)
    period, times = _commonest_spacing(machine), machine.time_s
    around = (np.searchsorted(times, points.time_s) + np.c_[-2:2]).clip(0, len(times) - 1)
    beats = abs(times[around] - points.time_s) / period
    is_whole = abs(beats - beats.round()) * period < _tolerance(period, points)
    is_missing = ~np.any(is_whole & (beats < 0.5), axis=0)
    is_small = abs(points.height) < _OVERLAPPED * abs(machine.height[around]).max(axis=0)
    return is_missing & is_small & np.any(is_whole & (beats < _MOST_BEATS), axis=0)


def on_lines_of(machine: Points, points: Points) -> Mask:
    """Which pulses lie on the narrow lines that the machine's phases make."""
    return _on_lines(points, _lines(machine))


def _tolerance(spacing: Floats, points: Points) -> Floats:
    return np.minimum(_EQUAL_WITHIN * spacing, _EQUAL_DEGREES / 360 / points.hertz)


def is_regular(points: Points) -> Mask:
    """Which pulses are evenly spaced, or lie on a narrow line."""
    return evenly_spaced(points) | on_lines_of(points, points)


def nearest(rising: NDArray[Any], values: NDArray[Any]) -> NDArray[np.intp]:
    """For each value, the index of the nearest among these, of which there is at least one."""
    after = rising[:-1].searchsorted(values)
    before = np.maximum(after - 1, 0)
    return np.where(abs(rising[before] - values) < abs(rising[after] - values), before, after)


@once
def _lines(points: Points) -> NDArray[np.intp]:
    """For each half degree, the number of the narrow line that the phases make there, or 0."""
    if not _is_sharp(points, _LINE_DEGREES):
        return np.zeros(720, np.intp)
    phases, spectrum = _of_events(points)
    fine, coarse = np.fft.irfft(spectrum * _gains(_LINE_DEGREES))
    is_raised = fine > 1.2 * coarse
    is_after = np.any([np.roll(is_raised, n) for n in range(1, 2 * _NARROW_DEGREES + 1)], axis=0)
    line = np.cumsum(is_raised & ~is_after)  # A narrow gap does not part a line in two.
    line = np.where(line, line, line[-1]) * is_raised  # A line may lie across phase 0.
    # A line's pulses are two deviations more than those around it would put there.
    counts = np.bincount(line[_bins(phases)], minlength=line.max() + 1)
    usual = np.bincount(line, np.maximum(coarse, 0))
    is_line = counts >= np.maximum(usual + 2 * np.sqrt(usual), max(3, len(phases) / 100))
    return line * is_line[line]


def _on_lines(points: Points, lines: NDArray[np.intp]) -> Mask:
    if not lines.any():
        return np.zeros(len(points), bool)
    return (lines[_bins(np.nan_to_num(points.phase_deg))] > 0) & np.isfinite(points.phase_deg)


def _teeth(points: Points) -> int:
    """The first harmonic that is strong, if no lower one is."""
    phase_deg, spectrum = _of_events(points)
    strengths = abs(spectrum[1:13])
    first = 1 + int(np.argmax(strengths > _TOOTHED / 2 * len(phase_deg)))
    return first if first > 3 and strengths[first - 1] > _TOOTHED * len(phase_deg) else 0


def _bins(phase_deg: Floats) -> NDArray[np.intp]:
    return (2 * phase_deg).astype(np.intp) % 720


@cache
def _gains(degrees: float) -> Floats:
    """Of Gaussians of this width and of six times as much, for counts by half degrees."""
    return np.exp(-2 * (np.pi * 2 * degrees * np.c_[[1, 6]] * np.fft.rfftfreq(720)) ** 2)


@once
def _of_events(points: Points) -> tuple[Floats, NDArray[np.complex128]]:
    """The phases of the events that have one, and the spectrum of their counts."""
    phases = points.phase_deg[points.event_starts()]
    phases = phases[np.isfinite(phases)]
    return phases, np.fft.rfft(np.bincount(_bins(phases), minlength=720))


def _is_sharp(points: Points, degrees: float) -> bool:
    phases, spectrum = _of_events(points)
    power = abs(spectrum) ** 2
    power[1:-1] *= 2
    # The pairs of different pulses that lie within each width, in equal measure, by Parseval.
    own = len(phases) / (2 * degrees * math.sqrt(2 * math.pi))
    close, near = _gains(degrees) @ power / 720 - (own, own / 6)
    doubt = 1.5 * math.sqrt(max(near, 0) / 2) + 0.5  # what chance adds to few pairs
    return bool(close >= _SHARP * (max(near, 0) + doubt))


def _repeats_its_phases(points: Points) -> bool:
    """Whether the phases are sharp from each cycle to the next. A drift does not smear that."""
    turns = points.hertz * points.time_s[points.event_starts()][:_MOST_SPACINGS]
    if not points.has_times or len(turns) > _MOST_A_CYCLE * len(points.cycle_starts()):
        return False
    around = np.searchsorted(turns, turns + 1) + np.c_[-_NEIGHBOURS:_NEIGHBOURS]
    degrees = (
        360 * (turns.take(around, mode="clip") - turns - 1)[(around >= 0) & (around < len(turns))]
    )
    close, near = (
        np.exp(-0.5 * (degrees / width) ** 2).sum() / width * _NARROW_DEGREES
        for width in (_NARROW_DEGREES, 6 * _NARROW_DEGREES)
    )
    return bool(close >= _SHARP * near + 2 * np.sqrt(_SHARP * near) + 1)


def _each_cycle(points: Points) -> int:
    if not points.has_times:
        return 0
    # Cycles are counted from the middle of the widest gap, so that no lobe is cut in two.
    turns = points.hertz * points.time_s
    ordered = np.sort(turns % 1)
    gaps = np.diff(ordered, append=ordered[0] + 1)
    cycles = np.floor(turns - ordered[gaps.argmax()] - gaps.max() / 2)
    counts = np.unique(cycles, return_counts=True)[1][1:-1]  # The first and last are cut short.
    if len(counts) < _FEWEST_CYCLES:
        return 0
    usual = np.bincount(counts)
    # A switch may rest for a while. But any sparse source has one pulse in each cycle that has any.
    is_steady = usual.max() >= _STEADY_SHARE * (
        len(counts) if usual.argmax() > 1 else np.ptp(cycles) - 1
    )
    return int(usual.argmax()) if is_steady and usual.argmax() <= _MOST_A_CYCLE else 0


def _firings(points: Points) -> int:
    """How often in a cycle one pulse comes at evenly spread phases, whatever lies between; or 0."""
    if not points.has_times or len(points) > 3 * _MOST_A_CYCLE * len(points.cycle_starts()):
        return 0
    known = np.isfinite(points.phase_deg)
    phases, cycles = points.phase_deg[known], points.hertz * points.time_s[known]
    for count in (1, 2, 3, 6) if len(phases) >= _FEWEST_TURNS else ():
        middle = np.angle(np.exp(1j * count * np.radians(phases)).sum(), deg=True)
        is_near = abs((count * phases - middle + 180) % 360 - 180) < count * _FIRING_DEGREES
        if is_near.sum() < max(REGULAR_SHARE * len(points), _FEWEST_TURNS):
            continue
        steps = np.round(count * np.diff(cycles[is_near]))
        turns, filled = 1 + steps.sum(), 1 + np.count_nonzero(steps)
        if filled >= max(_FILLED_SHARE * turns, _FEWEST_TURNS) and is_near.sum() <= _A_TURN * turns:
            return count
    return 0
