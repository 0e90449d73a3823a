"""National Instruments .tdms files."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nptdms.timestamp import TdmsTimestamp, TimestampArray

from pdfast.data.recording import Recording
from pdfast.io.binary.tdms_file import load
from pdfast.io.binary.tdms_values import scaled_values
from pdfast.io.columns import from_columns
from pdfast.io.dates import utc_date
from pdfast.io.labels import Column, Label, parse_label
from pdfast.io.left_out import leave_out, leave_out_text, probed
from pdfast.io.settings import Settings
from pdfast.io.timebase import rate_of
from pdfast.io.units import in_seconds

_EPOCH = 1904


class _Channel(NamedTuple):
    column: Column
    fs: float | None
    start: Fraction | None  # Seconds since the epoch, which float64 would round to 477 ns.


def read(path: Path, layout: str | None) -> Recording:
    file = load(path)
    groups = [
        [_channel(channel, group, file) for channel in channels]
        for group in file.groups()
        if (channels := list(filter(_is_trace, group.channels())))
    ]
    if not groups:
        raise ValueError("it holds no channel of numbers")
    names = {tuple(channel.column[0].name for channel in group) for group in groups}
    if len(groups) == 1 or len(names) > 1:
        return _from_channels([channel for group in groups for channel in group])
    frames = [_from_channels(group) for group in groups]
    if len({(frame.samples.shape, frame.fs, frame.units) for frame in frames}) > 1:
        raise ValueError("its groups differ in length, sample rate or unit")
    starts = [
        start for group in groups if (start := _common_start(group, frames[0].fs)) is not None
    ]
    times = None
    if len(starts) == len(groups) and len(set(starts)) > 1 and len(frames[0].samples) == 1:
        times = np.array([float(start - starts[0]) for start in starts])
    samples = np.concatenate([frame.samples for frame in frames])
    return replace(frames[0], samples=samples, frame_times=times)


def _is_trace(channel: Any) -> bool:
    kind = getattr(channel.data_type, "__name__", "")
    if kind.startswith("Complex") and len(channel) > 1:
        raise ValueError(f"{channel.name!r} is complex (an I/Q record), not a voltage trace")
    is_number = (
        getattr(channel.data_type, "nptype", None) and channel.data_type.nptype.kind in "iuf"
    )
    if len(channel) > 1 and (kind in ("TimeStamp", "DaqMxRawData") or is_number):
        return True
    if kind == "String":
        leave_out_text(parse_label(channel.name), channel[:][probed(len(channel))], len(channel))
    else:
        leave_out(channel.name, "true/false values" if len(channel) > 1 else "no trace")
    return False


def _channel(channel: Any, group: Any, file: Any) -> _Channel:
    properties, label = channel.properties, parse_label(channel.name)
    unit = str(properties.get("unit_string") or properties.get("NI_UnitDescription") or "")
    values, stamp = channel.read_data(scaled=False), properties.get("wf_start_time")
    if isinstance(values, TimestampArray):
        stamp, unit = values[0], "s"
        whole, parts = values.seconds - values.seconds[0], values.second_fractions / 2.0**64
        values = np.asarray(whole + (parts - parts[0]))
    else:
        values = scaled_values(channel, group, file)
        if values.dtype.kind in "iu" and not label.is_time:
            unit = ""  # The stated unit is that of a scale that the file does not hold.
    if (seconds := in_seconds(x_unit := properties.get("wf_xunit_string") or "s")) is None:
        raise ValueError(f"not a trace in time: {channel.name!r} runs over {x_unit!r}")
    # LabVIEW writes an increment of 1 when it has none.
    step = properties.get("wf_increment", 1) * seconds
    start = None
    if isinstance(stamp, TdmsTimestamp) or "wf_start_offset" in properties:
        start = Fraction(float(properties.get("wf_start_offset", 0)) * seconds)
    if start is not None and isinstance(stamp, TdmsTimestamp):
        start += int(stamp.seconds) + Fraction(int(stamp.second_fractions), 2**64)
    column = Label(channel.name, unit or label.unit), values
    return _Channel(column, None if step == 1 else rate_of(step), start)


def _from_channels(channels: list[_Channel]) -> Recording:
    columns = [channel.column for channel in channels]
    if len({len(values) for _, values in columns}) > 1:
        lengths = ", ".join(f"{label.name!r} has {len(values)}" for label, values in columns[:8])
        raise ValueError(f"its channels differ in length: {lengths}")
    rates = [channel.fs for channel in channels if channel.fs]
    recording = from_columns(columns, Settings(rates=rates), by_shape=False)
    start = _common_start(channels, recording.fs)
    return replace(recording, date=None if start is None else utc_date(float(start), _EPOCH))


def _common_start(channels: list[_Channel], fs: float | None) -> Fraction | None:
    """The channels' start time. A multiplexed digitiser starts them within one sample interval."""
    starts = {c.start: c.column[0].name for c in channels if c.start is not None}
    if not starts:
        return None
    first, last = min(starts), max(starts)
    if first != last and (not fs or (last - first) * fs >= 1):
        raise ValueError(
            f"its channels start at different times: {starts[last]!r} is {float(last - first):.3g} "
            f"s later than {starts[first]!r}, so save them to separate files"
        )
    return first
