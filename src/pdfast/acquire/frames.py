"""What triggered the frames of a recording, and so what was watched between them."""

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantile
from pdfast.acquire.coverage import Ticks
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.timeline import Timeline
from pdfast.data.cutting import common_peak_place
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording

_LONGEST_TRIGGERED_S = 0.005  # A longer frame is taken to watch a part of the cycle.
_FEWEST_FRAMES = 3
# Frames follow the mains if nine in ten lie this close to whole cycles apart. That is a degree,
# which no discharge keeps to. The frequency may be this share off its nominal value.
_CLOSE_CYCLES, _OFF_NOMINAL = 1 / 360, 0.02


def follow_mains(recording: Recording, mains: float | None) -> bool:
    """Whether every frame starts at one phase, as when the mains triggers the instrument."""
    times = recording.frame_times
    if not recording.fs or times is None or len(times) < _FEWEST_FRAMES:
        return False
    for hertz in (mains,) if mains else USUAL_MAINS_HZ:
        cycles = abs(np.diff(times)) * hertz
        whole = np.maximum(np.round(cycles), 1)
        ratio = median(cycles / whole)
        is_close = quantile(abs(cycles - ratio * whole), 0.9) < _CLOSE_CYCLES
        if is_close and abs(ratio - 1) < _OFF_NOMINAL:
            return True
    return False


def follow_pulses(recording: Recording, pulses: Pulses) -> bool:
    """Whether most frames have a pulse at one place, as its trigger would put it.

    The instrument then watched the time between them too. Long frames with their times are
    taken to have watched only themselves.
    """
    frames, _, length = recording.samples.shape
    if frames < 2 or not recording.fs:
        return False
    if length / recording.fs >= _LONGEST_TRIGGERED_S and recording.frame_times is not None:
        return False
    largest = _largest_of_frames(pulses)
    return (
        2 * len(largest) > frames and common_peak_place(pulses.sample[largest], length) is not None
    )


def missing(starts: Floats, frame_s: float) -> Timeline:
    """Where frames that otherwise come at a steady rate leave some out."""
    starts = np.sort(starts)
    spacings = np.diff(starts)
    usual = quantile(spacings, 0.25) if len(spacings) > 1 else frame_s
    is_steady = 2 * np.count_nonzero(abs(spacings - usual) < _OFF_NOMINAL * usual) >= len(spacings)
    is_gap = is_steady & (spacings > 1.5 * max(usual, frame_s))
    return Timeline.of(starts[:-1][is_gap] + frame_s, starts[1:][is_gap])


def level_of(pulses: Pulses) -> float:
    """The smallest pulses that triggered a frame show the instrument's level."""
    return quantile(abs(pulses.height[_largest_of_frames(pulses)]), 0.01)


def _largest_of_frames(pulses: Pulses) -> NDArray[np.intp]:
    by_size = np.argsort(-abs(pulses.height), kind="stable")
    return by_size[np.unique(pulses.frame[by_size], return_index=True)[1]]


def recorded_with(pulses: Pulses) -> Timeline:
    """The time that ready-cut pulses stand for: their frames, or all that a trigger watched."""
    cutting, times, fs = pulses.cutting, pulses.time_s, pulses.fs
    if len(pulses) == 0:
        return Timeline.of(0, pulses.duration_s or np.nan)
    if cutting and fs and (length := cutting.frame_length or cutting.window):
        searched = pulses.acquisition.searched
        is_record = searched and (searched == length or length / fs >= _LONGEST_TRIGGERED_S)
        if is_record or common_peak_place(pulses.sample, length) is None:
            return Timeline.of(starts := times - pulses.sample / fs, starts + length / fs)
    return Timeline.of(times.min(), max(times.max(), times.min() + (pulses.duration_s or 0)))


def ticks_of(recording: Recording) -> Ticks:
    """One for each frame, which has a time and a rate. They show no background."""
    assert recording.fs
    assert recording.frame_times is not None
    length_s, count = recording.samples.shape[2] / recording.fs, len(recording.samples)
    middles = recording.frame_times + length_s / 2
    unknown = np.full(count, np.nan)
    return Ticks(length_s, middles, unknown, np.ones(count), unknown)
