"""What lies behind a machine's pulses, once the shape that they share is taken out.

Discharges ride on an inverter's edges, where the trigger is blind. A machine's windows lie close to
a few principal components, and a discharge on one of them does not.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from pdfast._arrays import Indices
from pdfast._quantiles import median
from pdfast.acquire.measurement import Measurement
from pdfast.data.measures import levelled
from pdfast.measure.ringing import (
    COMPONENTS,
    FEWEST_WINDOWS,
    OVER_THRESHOLD,
    Windows,
    components_of,
    fair_sample,
    floor_of,
    peaks_left,
    thresholds_of,
    without_fast,
)

_FEWEST_SAMPLES, _BLOCK_SAMPLES = 16, 2**18
_NEAR_WINDOWS = 20  # The rate of other pulses is taken from this many windows to each side.
_STRETCHES = 16  # of a window, in each of which riders are counted too
_OVERLAPPED = 1.5  # times the largest of the other pulses, that one of them could leave


@dataclass(frozen=True)
class Behind:
    """What was seen behind a machine's pulses. Heights are in the samples' unit.

    Attributes:
        blinded_share: of the watched time, that its pulses take; NaN if that is unknown.
        examined: how many of its pulses; 0 if they have no waveforms, are clipped or are too few.
        sensitivity: the height from which a pulse on one of those is seen.
        riders: the heights of the other pulses that they carry, in rising order.
        by_chance: how many riders the capture's other pulses could give, by falling on these.
        until_s: if its pulses blind the trigger for longer than their windows last, how long after
            each crest was examined. Otherwise NaN.
    """

    blinded_share: float
    examined: int = 0
    sensitivity: float = math.nan
    riders: tuple[float, ...] = field(default=(), repr=False)
    by_chance: float = 0
    until_s: float = math.nan


def behind(measurement: Measurement, rows: Indices) -> Behind:
    """`rows` are the machine's pulses, in rising order."""
    pulses, own = measurement.pulses, rows
    blinded = float(measurement.busy_s[:, rows].sum()) / (pulses.duration_s or math.nan) or math.nan
    waveforms, kept = measurement.kept.waveforms, measurement.kept.rows
    rows = rows[~pulses.clipped[rows]]
    rows = rows if kept is None else rows[np.isin(rows, kept)]
    if waveforms is None or len(rows) < FEWEST_WINDOWS:
        return Behind(blinded)
    rows, part = _without_neighbours(measurement, rows, waveforms.shape[-1])
    if len(rows) < FEWEST_WINDOWS or part.stop - part.start < _FEWEST_SAMPLES:
        return Behind(blinded)
    waveforms = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    places = rows if kept is None else np.searchsorted(kept, rows)

    def windows(some: Indices) -> Windows:
        return levelled(waveforms[places[some], part])

    heights, everything = abs(pulses.height[rows]), np.arange(len(rows))
    fitted = fair_sample(everything)
    noise = median(waveforms[places[fitted], part][:, : _lead_in(part)].std(axis=1, dtype=float))
    floor = floor_of(noise, heights)
    basis = without_fast(components_of(windows(fitted), COMPONENTS))
    blocks = np.array_split(everything, len(rows) * (part.stop - part.start) // _BLOCK_SAMPLES + 1)
    left, delays = np.hstack([peaks_left(windows(some), basis, floor) for some in blocks])
    thresholds = thresholds_of(floor, heights, left)

    riders = np.flatnonzero(left > thresholds)
    if len(riders) >= FEWEST_WINDOWS:  # Those that repeat each other are another of its shapes.
        others = windows(riders)
        shape = components_of(others[fair_sample(np.arange(len(riders)))], 1)
        again = peaks_left(others, shape, 0)[0]
        is_alike = again <= thresholds[riders]
        riders = (
            riders[~is_alike] if is_alike.sum() >= max(FEWEST_WINDOWS, len(riders) / 2) else riders
        )
    sizes, sensitivity = left[riders], OVER_THRESHOLD * float(thresholds.max())
    largest_other = np.delete(abs(pulses.height), own).max(initial=0)
    could_overlap = np.count_nonzero(sizes <= _OVERLAPPED * largest_other)
    overlaps = _overlaps(measurement, own, rows, part.stop - part.start)
    # Overlaps fall anywhere in the window, and discharges soon after the edge.
    delays, stretch = np.sort(delays[riders]), (part.stop - part.start) / _STRETCHES
    together = np.max(np.searchsorted(delays, delays + stretch) - np.arange(len(delays)), initial=0)
    elsewhere = len(riders) - together + _most_by_chance(overlaps / _STRETCHES)
    by_chance = float(min(_most_by_chance(overlaps), elsewhere, could_overlap))
    place = pulses.cutting.peak_place or 0 if pulses.cutting else 0
    until = (part.stop - place) / (pulses.fs or math.nan)
    until = until if until < median(measurement.busy_s[1, rows]) else math.nan
    return Behind(blinded, len(rows), sensitivity, tuple(sorted(sizes.tolist())), by_chance, until)


def _lead_in(part: slice) -> int:
    return max((part.stop - part.start) // 8, 4)


def _without_neighbours(
    measurement: Measurement, rows: Indices, window: int
) -> tuple[Indices, slice]:
    """The part of the window that is free of other pulses in most, and the rows where it is."""
    pulses = measurement.pulses
    if not (pulses.acquisition.searched and pulses.cutting and pulses.cutting.peak_place):
        return rows, slice(0, window)
    place, steps = pulses.cutting.peak_place, np.diff(pulses.sample).astype(float)
    steps[np.diff(pulses.frame) != 0] = np.inf
    before, after = np.nan_to_num(measurement.busy_s * (pulses.fs or 0))
    # From each crest to the end of the pulse before, and to the start of the next.
    back = np.append(np.inf, steps - after[:-1])[rows].clip(0, place)
    ahead = np.append(steps - before[1:], np.inf)[rows].clip(0, window - place)
    reach = np.quantile([back, ahead], 0.15, axis=1).astype(int)
    is_free = (back >= reach[0]) & (ahead >= reach[1]) & (pulses.sample[rows] >= place)
    if pulses.cutting.frame_length:  # At a frame's ends the window has moved inward.
        is_free &= pulses.sample[rows] + window - place <= pulses.cutting.frame_length
    return rows[is_free], slice(place - reach[0], place + reach[1])


def _overlaps(measurement: Measurement, own: Indices, rows: Indices, samples: int) -> float:
    """How many pulses of other sources are expected to fall on these rows."""
    pulses = measurement.pulses
    others, reach = np.sort(np.delete(pulses.time_s, own)), samples / (pulses.fs or math.nan)
    times = pulses.time_s[rows] + _NEAR_WINDOWS * reach * np.c_[[-1, 1]]
    if np.isfinite(times).all():
        near = np.diff(np.searchsorted(others, times), axis=0).sum() / (2 * _NEAR_WINDOWS)
    else:
        near = 0
    # A pulse that starts before the window reaches into it too.
    return 2.0 * max(
        near, len(others) * len(rows) * samples / (pulses.acquisition.searched or math.inf)
    )


def _most_by_chance(mean: float) -> float:
    """The count that a Poisson variable passes about once in 500 times."""
    return float(mean + 3 * math.sqrt(mean) + (mean > 0.005))
