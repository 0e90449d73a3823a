"""Rigol's .wfm files. Only the DHO800's are read, whose values match the scope's own .bin export.

Rigol does not publish the layout. RigolWFM gives a lone CH2 the scale of CH1, and cuts an offset
above 2.1 V to 32 bits, so the few fields that are needed are read here.
"""

import mmap
import re
import struct
import zlib
from pathlib import Path

from pdfast.data.recording import Recording
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped

_FIRST_BLOCK = 24
_BLOCK = struct.Struct("<5H2x")  # number, type, size unpacked, size packed, size with padding
_CHANNEL_BLOCK = 5
_CHANNEL = struct.Struct("<?q29xqxI")  # whether it is on, nanovolts a division and of offset, unit
# The scale may leave out the probe, so a channel must have the codes of the confirmed captures.
_PROBE_AT, _VOLTS_AT_1X = -20, (3, 12)
_SAMPLES = struct.Struct("<Q8xI4xI12x")  # samples in all, ticks between two, samples a channel
_TICK = 0.8e-9  # seconds
_CODES_A_DIVISION, _MIDDLE_CODE = 7500, 32768
_UNCONFIRMED = (
    "the values in a Rigol .wfm file are confirmed only for the DHO800 with one, two or four "
    "channels in volts at 1X: save this capture as CSV or .bin"
)


def read(path: Path, layout: str | None) -> Recording:
    content = mapped(path)
    if content[:4] != b"\x02\0\0\0":
        raise ValueError(_UNCONFIRMED)
    channels, end = _channels(content)
    if not channels:
        raise ValueError(_UNCONFIRMED)
    start = _samples_header(content, end)
    total, ticks, count = _SAMPLES.unpack_from(content, start)
    if total != count * len(channels):
        raise ValueError(_UNCONFIRMED)
    codes = codes_at(content, start + _SAMPLES.size, "<u2", total).reshape(count, len(channels))
    traces = []
    for column, number in zip(codes.T, sorted(channels), strict=True):
        division, position = channels[number]
        gain = division / _CODES_A_DIVISION
        offset = -position - gain * _MIDDLE_CODE
        traces.append(Trace(f"CH{number}", [column], rate_of(ticks * _TICK), "V", gain, offset))
    return from_traces(traces)


def _channels(content: mmap.mmap) -> tuple[dict[int, tuple[float, float]], int]:
    """The volts a division and the offset of each channel that is on, and where settings end."""
    channels: dict[int, tuple[float, float]] = {}
    position = _FIRST_BLOCK
    while True:
        number, kind, unpacked, packed, padded = _BLOCK.unpack_from(content, position)
        if not padded:
            return channels, position
        position += _BLOCK.size
        if kind == _CHANNEL_BLOCK and 1 <= number <= 4:
            block = content[position : position + packed]
            block = zlib.decompress(block) if packed != unpacked else block
            is_on, division, offset, unit = _CHANNEL.unpack_from(block)
            if is_on and (unit, block[_PROBE_AT]) != _VOLTS_AT_1X:
                raise ValueError(_UNCONFIRMED)
            if is_on:
                channels[number] = (division / 1e9, offset / 1e9)
        position += padded


def _samples_header(content: mmap.mmap, position: int) -> int:
    """Find the samples' header. Zeros pad the settings, and the header may start with zeros too."""
    if found := re.compile(rb"[^\0]").search(content, position):
        for start in range(found.start(), found.start() - 3, -1):
            total, _, count = _SAMPLES.unpack_from(content, start)
            size = len(content) - start - _SAMPLES.size
            if count and total % count == 0 and 2 * total <= size < 4 * total:
                return start
    raise ValueError("truncated, or several frames: its samples do not fit their header")
