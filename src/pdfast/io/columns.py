"""From columns of numbers to a Recording: which are time, which are channels, where frames end."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.labels import Label, key
from pdfast.io.settings import Settings
from pdfast.io.timebase import agreed_rate, count_frames, even_rate, is_ramp
from pdfast.io.units import converted, in_hertz, in_seconds

MAX_CHANNELS = 12  # a wider table holds one pulse a row
_ASK_LAYOUT = "say whether the layout is 'channels' (one a column) or 'pulses' (one a row)"

Column = tuple[Label, NDArray[Any]]


def from_table(
    table: NDArray[Any], labels: list[Label] | None, settings: Settings, layout: str | None
) -> Recording:
    rows, width = table.shape
    first = labels[0] if labels else Label()
    if layout is None and width > MAX_CHANNELS:
        if (first.is_time and rows > width) or (labels and labels[-1].name[:2].lower() == "ch"):
            layout = "channels"
        elif first.is_time or (rows > 8 and is_ramp(table[:, 0]) and not _counts(table[:, 0])):
            raise ValueError(f"the first of its {width} columns looks like time: {_ASK_LAYOUT}")
        else:
            layout = "pulses"
    if layout == "pulses":
        if first.is_time and width <= MAX_CHANNELS:
            raise ValueError("time runs down its rows, so they are not pulses: transpose it")
        return _from_pulse_rows(table, labels, settings)
    columns = list(zip(labels or [Label()] * width, table.T, strict=True))
    return from_columns(columns, settings, by_shape=True)


def from_columns(columns: list[Column], settings: Settings, *, by_shape: bool) -> Recording:
    """With `by_shape`, a leading column that rises as time does is time, whatever its name."""
    index, time, channels = _sort_columns(columns, by_shape)
    frames = _frame_count(len(columns[0][1]), time[1] if time else index, settings)
    rates = list(settings.rates)
    frame_times = np.array(settings.frame_times) if settings.frame_times else None
    if index is not None and (skips := np.argwhere(np.diff(index.reshape(frames, -1)) != 1)).size:
        row = skips[0, 0] * (len(index) // frames) + skips[0, 1] + 2
        raise ValueError(f"uneven sampling: the sample number jumps at data row {row}")
    if time:
        rates += rate_of_column(time[0], time[1].reshape(frames, -1), settings)
    values, units = zip(
        *(
            converted(column, label.unit or settings.unit_of(i, len(channels)))
            for i, (label, column) in enumerate(channels)
        ),
        strict=True,
    )
    samples = np.stack([column.reshape(frames, -1) for column in values], axis=1)
    sources = settings.names if len(settings.names) == len(channels) else []
    names = tuple(
        label.name or (sources[i] if sources else str(i)) for i, (label, _) in enumerate(channels)
    )
    return Recording(samples, agreed_rate(rates), names, frame_times, units)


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
        if leads and (in_hertz(label.unit) or key(label.name) == "frequency"):
            raise ValueError(f"not a trace in time: its first column is in {label.unit}")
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
    """Backwards too, so that a table sorted the wrong way is refused."""
    return is_ramp(values) or (len(values) > 8 and _rises_evenly(values[::-1]))


def _rises_evenly(values: NDArray[Any]) -> bool:
    steps = np.diff(values.astype(np.float64))
    return bool(np.ptp(steps) < 0.1 * steps.min())


def _counts(values: NDArray[Any]) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all()) and values[0] % 1 == 0


def _mostly_counts(values: NDArray[Any]) -> bool:
    return len(values) > 2 and values[0] % 1 == 0 and bool(np.mean(np.diff(values) == 1) > 0.8)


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


def rate_of_column(label: Label, times: NDArray[Any], settings: Settings) -> list[float]:
    unit = label.unit or settings.time_unit
    seconds = in_seconds(unit or "s")
    if seconds is None:
        raise ValueError(f"the time column {label.name!r} has an unknown unit, {unit!r}")
    try:
        rate = even_rate(times, seconds)
    except ValueError as error:
        if label.is_time:
            raise
        raise ValueError(f"{error} (if that rising column is a signal, name it CH1)") from error
    # Steps of 1 or more with no unit are sample numbers or nanoseconds, not seconds.
    return [rate] if unit or rate > 1 else []


def _from_pulse_rows(
    table: NDArray[Any], labels: list[Label] | None, settings: Settings
) -> Recording:
    first = labels[0] if labels else Label()
    rates, frame_times = list(settings.rates), None
    if table.shape[1] > 1:
        numbered = _counts(table[:, 0]) and not _counts(table[:, 1])
        if first.is_time:
            frame_times = table[:, 0] * (in_seconds(first.unit or "s") or np.nan)
        if first.is_time or first.is_index or numbered or (labels and first == Label()):
            table, labels = table[:, 1:], labels and labels[1:]
    wide = table.shape[1] > MAX_CHANNELS
    if wide and len(table) > 1 and _rises_evenly(table[0]) and not is_ramp(table[1]):
        rates += rate_of_column(Label(), table[:1], settings)
        table, frame_times = table[1:], None if frame_times is None else frame_times[1:]
    kinds = {Label(re.sub(r"[\d\s.+-]", "", label.name), label.unit) for label in labels or []}
    if len(kinds) > 1:
        names = " and ".join(repr(kind.name) for kind in sorted(kinds)[:2])
        raise ValueError(
            f"columns such as {names} are not the samples of one pulse: remove the others, "
            "or set the layout to 'channels'"
        )
    values, unit = converted(table, (kinds.pop().unit if kinds else "") or settings.unit_of(0, 1))
    if settings.length and settings.length != table.shape[1]:
        raise ValueError(f"it declares {settings.length} samples, but rows have {table.shape[1]}")
    return Recording(values, agreed_rate(rates), frame_times=frame_times, units=(unit,))
