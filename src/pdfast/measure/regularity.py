"""Do these pulses repeat as a machine's do: evenly spaced, or at a few fixed phases?"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats, Mask
from pdfast._quantiles import median
from pdfast.measure.points import Points, once

# Pulses repeat as a machine's do if this share of them is regular. Chance gives up to a tenth.
REGULAR_SHARE = 0.35

_MOST_BEATS = 16  # for which a machine keeps its period well enough
_OVERLAPPED = 2  # times its neighbours' size, that a machine's pulse may reach on top of another
_RUNS, _RUN = 8, 2**11  # of pulses, that are examined first

# Sharpness is how many times as often phases agree within a width as within six times that. It is
# 1 for even phases. At a degree, measured lobes reach 1.75, and a measured rectifier 2.8.
_LINE_DEGREES, _NARROW_DEGREES, _SHARP = 1, 3, 2.2

_TOOTHED = 0.7  # the strength of a harmonic whose teeth fill under half of the cycle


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
    close, near, each_cycle = _core.repetition(
        points.time_s, points.hertz, points.phase_deg, _NARROW_DEGREES, REGULAR_SHARE
    )
    return Regularity(
        float(evenly_spaced(points).mean()),
        len(np.unique(lines[lines > 0])),
        float(_on_lines(points, lines).mean()),
        _is_sharp(points, _NARROW_DEGREES),
        close >= _SHARP * near + 2 * math.sqrt(_SHARP * near) + 1,
        _teeth(points),
        median(np.diff(points.cycle_starts(), append=len(points))) * points.has_times,
        each_cycle,
    )


@once
def evenly_spaced(points: Points) -> Mask:
    """Which pulses are among three in a row at equal spacings, which may change slowly."""
    if len(points) > 4 * _RUNS * _RUN:  # A machine that makes a part of so many shows in any run.
        runs = (points[start:][:_RUN] for start in range(0, len(points), len(points) // _RUNS))
        if all(evenly_spaced(run).mean() < REGULAR_SHARE / 2 for run in runs):
            return np.zeros(len(points), bool)
    return _core.evenly_spaced(points.time_s, points.hertz)


@once
def _commonest_spacing(points: Points) -> float:
    return _core.commonest_spacing(points.time_s)


def on_beat(points: Points, machine: Points) -> Mask:
    """Which pulses lie where one of the machine's is missing: a few whole periods from another."""
    if not (machine.has_times and np.ptp(machine.time_s) > 0):
        return np.zeros(len(points), bool)
    period, times = _commonest_spacing(machine), machine.time_s
    around = (np.searchsorted(times, points.time_s) + np.c_[-2:2]).clip(0, len(times) - 1)
    beats = abs(times[around] - points.time_s) / period
    is_whole = abs(beats - beats.round()) * period < _core.spacing_tolerance(period, points.hertz)
    is_missing = ~np.any(is_whole & (beats < 0.5), axis=0)
    is_small = abs(points.height) < _OVERLAPPED * abs(machine.height[around]).max(axis=0)
    return is_missing & is_small & np.any(is_whole & (beats < _MOST_BEATS), axis=0)


def on_lines_of(machine: Points, points: Points) -> Mask:
    """Which pulses lie on the narrow lines that the machine's phases make."""
    return _on_lines(points, _lines(machine))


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
