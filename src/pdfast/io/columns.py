"""From columns of numbers to a Recording: which are time, which are channels, where frames end."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.labels import Column, key
from pdfast.io.settings import MIN_MAX_PAIRS, Settings
from pdfast.io.timebase import count_frames, is_ramp, rate_from, rises_evenly
from pdfast.io.units import converted

_PROBE = 10_000  # rows that show what kind a column is
_NO_NAME = re.compile(r"|value|volts?|voltage|ampl(itude)?")


def from_columns(columns: list[Column], settings: Settings, *, by_shape: bool) -> Recording:
    """Build a Recording from named columns.

    With `by_shape`, a leading column that rises as time does is the time, whatever its name.
    """
    _refuse_min_max_pairs(columns)
    index, time, channels = _sort_columns(columns, by_shape)
    frames = _frame_count(len(columns[0][1]), time[1] if time else index, settings)
    frame_times = np.array(settings.frame_times) if settings.frame_times else None
    if index is not None and (skips := np.argwhere(np.diff(index.reshape(frames, -1)) != 1)).size:
        row = skips[0, 0] * (len(index) // frames) + skips[0, 1] + 2
        raise ValueError(f"uneven sampling: the sample number jumps at data row {row}")
    axes = [(time[0], time[1].reshape(frames, -1))] if time else []
    fs, is_assumed = rate_from(settings.rates, axes, settings.time_unit)
    values, units = zip(
        *(
            converted(column, label.unit or settings.unit_of(i, len(channels)))
            for i, (label, column) in enumerate(channels)
        ),
        strict=True,
    )
    if len(columns) == 1:
        samples = values[0].reshape(frames, 1, -1)
    else:
        samples = np.stack([column.reshape(frames, -1) for column in values], axis=1)
    sources = settings.names if len(settings.names) == len(channels) else []
    names = tuple(
        sources[i] if sources and _NO_NAME.fullmatch(key(label.name)) else label.name or str(i)
        for i, (label, _) in enumerate(channels)
    )
    return Recording(samples, fs, names, frame_times, units, settings.date, is_assumed)


def _refuse_min_max_pairs(columns: list[Column]) -> None:
    """Refuse peak-detect data, which has two values for each time, in two rows or columns."""
    extremes = [re.fullmatch(r"(.*)(min|max)(?:imum)?(.*)", key(c[0].name)) for c in columns]
    found = {match.groups() for match in extremes if match}
    if any((before, "max", after) in found for before, word, after in found if word == "min"):
        raise ValueError(MIN_MAX_PAIRS)
    rows = min(len(columns[0][1]), _PROBE) // 2 * 2
    times = columns[0][1][:rows].reshape(-1, 2)
    if len(columns) < 2 or (times[:, 0] != times[:, 1]).any() or not is_ramp(times[:, 0]):
        return
    # A coarsely rounded time repeats too, but then its samples come in any order.
    first, second = columns[-1][1][:rows].reshape(-1, 2).T
    if (first != second).any() and ((first <= second).all() or (first >= second).all()):
        raise ValueError(MIN_MAX_PAIRS)


def _sort_columns(
    columns: list[Column], by_shape: bool
) -> tuple[NDArray[Any] | None, Column | None, list[Column]]:
    """Tell the sample number and the time from the channels."""
    index: NDArray[Any] | None = None
    time: Column | None = None
    channels: list[Column] = []
    named_time = any(label.is_time for label, _ in columns)
    for position, (label, values) in enumerate(columns):
        leads = not channels and position < len(columns) - 1
        could_be_axis = by_shape and leads and not time and not label.is_channel
        if leads and label.is_frequency:
            raise ValueError(f"not a trace in time: its column {label.name!r} holds frequencies")
        if len(columns) > 1 and label.is_index and _mostly_counts(values):
            index = values
        elif label.is_time or (leads and key(label.name) == "t"):
            if time and not np.allclose(np.diff(values), np.diff(time[1]), rtol=0.05, atol=0):
                raise ValueError("its time columns differ: export each channel on its own")
            time = time or (label, values)
        elif could_be_axis and _mostly_counts(values):
            index = values
        elif could_be_axis and not (named_time or label.unit) and _runs_like_time(values):
            time = (label, values)
        elif not (by_shape and time and not label.is_channel and np.array_equal(values, time[1])):
            channels.append((label, values))
    if not channels:
        raise ValueError("it holds times but no samples")
    return index, time, channels


def _runs_like_time(values: NDArray[Any]) -> bool:
    """Whether the values run as times do. Falling ones count, so a reversed table is refused."""
    return is_ramp(values) or (len(values) > 8 and rises_evenly(values[::-1]))


def _mostly_counts(values: NDArray[Any]) -> bool:
    steps = np.diff(values[:_PROBE])
    return len(values) > 2 and values[0] % 1 == 0 and bool(np.mean(steps == 1) > 0.8)


def _frame_count(rows: int, axis: NDArray[Any] | None, settings: Settings) -> int:
    frames = settings.frames or (1 if axis is None else count_frames(axis))
    # Makers differ on whether the length is that of a frame or of the whole record.
    if settings.length and rows not in (frames * settings.length, settings.length):
        declared = frames * settings.length
        if rows < declared or axis is None or frames > 1:
            cause = "truncated" if rows < declared else "too long"
            raise ValueError(f"{cause}: it declares {declared} samples and holds {rows}")
    one_frame = frames > 1 and rows == settings.length
    if rows % frames or (one_frame and (axis is None or count_frames(axis) != frames)):
        raise ValueError(f"truncated: {rows} samples are not the {frames} frames it declares")
    return frames
