"""National Instruments .tdms files."""

import io
import logging
import struct
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from pdfast.data.recording import Recording
from pdfast.io.columns import from_columns
from pdfast.io.labels import Label, parse_label
from pdfast.io.settings import Settings
from pdfast.io.timebase import rate_of
from pdfast.io.units import in_seconds

_LEAD_IN = 28  # bytes
_BIG_ENDIAN = 1 << 6
_reading = ContextVar("reading", default=False)


def _refuse_on_warning(record: logging.LogRecord) -> bool:
    """npTDMS prints a warning and reads on where data is cut short or cannot be scaled."""
    if not _reading.get():
        return True
    if record.levelno >= logging.WARNING and record.name != "nptdms.types":  # a name's encoding
        raise ValueError(f"damaged or not supported: {record.getMessage()}")
    return False


for _logger in log_manager.loggers.values():
    _logger.addFilter(_refuse_on_warning)


def read(path: Path, layout: str | None) -> Recording:
    token = _reading.set(True)
    try:
        return _from_groups(_load_groups(path))
    finally:
        _reading.reset(token)


def _load_groups(path: Path) -> list[Any]:
    # Given bytes, npTDMS trusts no stale index file, and a damaged length allocates nothing.
    content = path.read_bytes()
    position = 0
    while position + _LEAD_IN <= len(content):
        if not content.startswith(b"TDSm", position):
            raise ValueError(f"damaged or not TDMS: no segment starts at byte {position}")
        order = ">" if content[position + 4] & _BIG_ENDIAN else "<"
        position += _LEAD_IN + struct.unpack_from(order + "Q", content, position + 12)[0]
    if position != len(content):
        raise ValueError("truncated: its last segment is incomplete")
    return TdmsFile.read(io.BytesIO(content)).groups()


def _from_groups(groups: list[Any]) -> Recording:
    traces = [found for group in groups if (found := list(filter(_is_trace, group.channels())))]
    if not traces:
        raise ValueError("it holds no channel of numbers")
    names = {tuple(channel.name for channel in channels) for channels in traces}
    starts = [channels[0].properties.get("wf_start_time") for channels in traces]
    if len(traces) == 1 or len(names) > 1:
        if len(set(starts) - {None}) > 1:
            raise ValueError("its groups hold different channels, and start at different times")
        return _from_channels([channel for channels in traces for channel in channels])
    frames = [_from_channels(channels) for channels in traces]
    if len({(frame.samples.shape, frame.fs, frame.units) for frame in frames}) > 1:
        raise ValueError("its groups differ in length, sample rate or unit")
    times = None
    if None not in starts and len(set(starts)) > 1 and len(frames[0].samples) == 1:
        times = (np.array(starts) - starts[0]) / np.timedelta64(1, "s")
    samples = np.concatenate([frame.samples for frame in frames])
    return Recording(samples, frames[0].fs, frames[0].channels, times, frames[0].units)


def _is_trace(channel: Any) -> bool:
    return len(channel) > 1 and channel.dtype.kind in "iufM"


def _from_channels(channels: list[Any]) -> Recording:
    if len({len(channel) for channel in channels}) > 1:
        lengths = ", ".join(f"{channel.name!r} has {len(channel)}" for channel in channels[:8])
        raise ValueError(f"its channels differ in length: {lengths}")
    rates, columns = [], []
    for channel in channels:
        values, properties = channel[:], channel.properties
        label = parse_label(channel.name)
        unit = str(properties.get("unit_string") or properties.get("NI_UnitDescription") or "")
        if values.dtype.kind == "M":
            values, unit = (values - values[0]) / np.timedelta64(1, "s"), "s"
        elif values.dtype.kind in "iu" and not label.is_time:
            unit = ""  # the stated unit is that of a scale that the file does not hold
        if (seconds := in_seconds(x_unit := properties.get("wf_xunit_string") or "s")) is None:
            raise ValueError(f"not a trace in time: {channel.name!r} runs over {x_unit!r}")
        # LabVIEW writes an increment of 1 when it has none.
        if (step := properties.get("wf_increment", 1) * seconds) != 1:
            rates.append(rate_of(step))
        columns.append((Label(channel.name, unit or label.unit), values))
    return from_columns(columns, Settings(rates=rates), by_shape=False)
