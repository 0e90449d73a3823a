"""Do these pulses repeat as a machine's do: evenly spaced, or at a few fixed phases?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats
from pdfast.pattern.points import Points

Mask = NDArray[np.bool_]

# Spacings are equal within this share, and within this many degrees. A discharge that comes once
# in each half-cycle wanders by more.
_EQUAL_WITHIN, _EQUAL_DEGREES = 0.02, 1
_NEIGHBOURS = 4  # Other pulses may lie between those of a machine.
_COARSE_TIMES = 0.02  # If this share of the spacings is 0, the times are too coarse to show any.

# Sharpness is how many times as often phases agree within a width as within six times that. It is
# 1 for even phases. At a degree, measured lobes reach 1.75, and a measured rectifier 2.8.
_LINE_DEGREES, _NARROW_DEGREES, _SHARP = 1, 3, 2.2

# A switch fires equally often in this share of the cycles, and at most this often. A count that
# is left to chance does so in under 40%.
_STEADY_SHARE, _MOST_A_CYCLE, _FEWEST_CYCLES = 0.75, 12, 4


@dataclass(frozen=True)
class Regularity:
    """How like a machine's some pulses are.

    Attributes:
        evenly_spaced: the share of the pulses that lie in runs of equal spacings.
        lines: how many lines of a degree or two their phases make.
        on_lines: the share of the pulses on those.
        is_narrow: whether their phases keep within a few degrees of some values.
        each_cycle: the count that nearly every cycle has, or 0.
    """

    evenly_spaced: float
    lines: int
    on_lines: float
    is_narrow: bool
    each_cycle: int


def regularity_of(points: Points) -> Regularity:
    phases = points.phase_deg[points.event_starts()]
    lines, on_lines = lines_of(points)
    return Regularity(
        float(evenly_spaced(points).mean()),
        lines,
        float(on_lines.mean()),
        _smoothed(phases[np.isfinite(phases)], _NARROW_DEGREES)[0] >= _SHARP,
        _each_cycle(points),
    )


def evenly_spaced(points: Points) -> Mask:
    """Which pulses are among three in a row at equal spacings, which may change slowly."""
    times, marked = points.time_s, np.zeros(len(points), bool)
    spacing = np.diff(times)
    if not points.has_times or len(points) < 3 or np.mean(spacing == 0) > _COARSE_TIMES:
        return marked

    def tolerance(spacing: Floats) -> Floats:
        return np.minimum(_EQUAL_WITHIN * spacing, _EQUAL_DEGREES / 360 / points.hertz)

    middles = 1 + np.flatnonzero(abs(np.diff(spacing)) < tolerance(spacing[1:]))
    marked[np.concatenate([middles - 1, middles, middles + 1])] = True

    gaps = np.sort(np.concatenate([times[n:] - times[:-n] for n in range(1, _NEIGHBOURS + 1)]))
    gaps = gaps[gaps > 0]
    ends = np.searchsorted(gaps, gaps + 2 * tolerance(gaps), "right")
    # A period's multiples are as common as it is, so take the shortest of the commonest.
    counts = ends - np.arange(len(gaps))
    first = int(np.argmax(counts >= 0.9 * counts.max()))
    period = np.median(gaps[first : ends[first]])
    sides = [nearest(times, times + side * period) for side in (-1, 1)]
    errors = [abs(abs(times[side] - times) - period) for side in sides]
    is_middle = np.maximum(*errors) < tolerance(period)
    marked[np.concatenate([np.flatnonzero(is_middle), *(side[is_middle] for side in sides)])] = True
    return marked


def nearest(rising: NDArray[np.number], values: NDArray[np.number]) -> NDArray[np.intp]:
    """For each value, the index of the nearest among these, of which there is at least one."""
    after = np.searchsorted(rising, values).clip(max=len(rising) - 1)
    before = (after - 1).clip(min=0)
    return np.where(abs(rising[before] - values) < abs(rising[after] - values), before, after)


def lines_of(points: Points) -> tuple[int, Mask]:
    """How many narrow lines the phases make, and which pulses lie on them."""
    phases = points.phase_deg[points.event_starts()]
    phases = phases[np.isfinite(phases)]
    sharpness, fine, coarse = _smoothed(phases, _LINE_DEGREES)
    if sharpness < _SHARP:
        return 0, np.zeros(len(points), bool)
    is_raised = fine > 1.2 * coarse
    line = np.cumsum(is_raised & ~np.roll(is_raised, 1)) * is_raised
    is_line = np.bincount(line[_bins(phases)], minlength=line.max() + 1) >= max(
        3, len(phases) / 100
    )
    is_line[0] = False
    on_lines = is_line[line[_bins(np.nan_to_num(points.phase_deg))]] & np.isfinite(points.phase_deg)
    return int(is_line.sum()), on_lines


def _bins(phase_deg: Floats) -> NDArray[np.intp]:
    return (2 * phase_deg).astype(np.intp) % 720


def _smoothed(phase_deg: Floats, degrees: float) -> tuple[float, Floats, Floats]:
    """The sharpness at this width, and the counts smoothed by it and by six times as much."""
    counts = np.bincount(_bins(phase_deg), minlength=720)
    widths = 2 * degrees * np.array([[1], [6]])  # standard deviations, in bins
    gains = np.exp(-2 * (np.pi * widths * np.fft.rfftfreq(720)) ** 2)
    smooth = np.fft.irfft(np.fft.rfft(counts) * gains)
    # The pairs of different pulses that lie within each width, in equal measure.
    close, near = smooth @ counts - len(phase_deg) / (widths[:, 0] * np.sqrt(2 * np.pi))
    doubt = 1.5 * np.sqrt(max(near, 0) / 2) + 0.5  # what chance adds to few pairs
    return float(close / (max(near, 0) + doubt)), smooth[0], smooth[1]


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
    is_steady = usual.max() >= _STEADY_SHARE * (np.ptp(cycles) - 1)
    return int(usual.argmax()) if is_steady and usual.argmax() <= _MOST_A_CYCLE else 0
