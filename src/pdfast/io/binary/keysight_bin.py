"""Keysight's .bin files, whose layout Rigol's newer scopes write too."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.dates import parse_date
from pdfast.io.left_out import leave_out
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped, text_of

_WAVEFORM = struct.Struct("<4I16xd8x2I16s16s24x16s")
_SEGMENT = struct.Struct("<dI")  # It follows, where the header is long enough.
_PEAK_DETECT, _TRACES = 2, (0, 1, 3)  # Waveform types. The others are histograms and logic.
_FLOATS, _EXTREMES = 1, (2, 3)  # Buffer types. The others are counts and logic.
_SECONDS = (0, 2)  # Horizontal units.
_UNITS = {1: "V", 4: "A", 5: "dB"}


class _Waveform(NamedTuple):
    label: str
    samples: NDArray[Any]
    fs: float
    unit: str
    date: str
    time_tag: float
    segment: int


def read(path: Path, layout: str | None) -> Recording:
    channels: list[list[_Waveform]] = []
    latest: dict[str, list[_Waveform]] = {}
    for waveform in _analogue_waveforms(mapped(path)):
        # Rigol may leave every label empty, so only a later segment joins an earlier channel.
        segments = latest.get(waveform.label)
        if not segments or waveform.segment <= segments[-1].segment:
            segments = latest[waveform.label] = []
            channels.append(segments)
        segments.append(waveform)
    if not channels:
        return from_traces([])
    traces = [Trace(c[0].label, [s.samples for s in c], c[0].fs, c[0].unit) for c in channels]
    times = [segment.time_tag for segment in channels[0]]
    return from_traces(traces, times, parse_date(channels[0][0].date))


def _analogue_waveforms(content: mmap.mmap) -> Iterator[_Waveform]:
    size_form = "Q" if content[2:4] == b"03" else "I"
    file_header, buffer_header = (
        struct.Struct(f"<{f}") for f in (f"4x{size_form}I", f"IHH{size_form}")
    )
    position = file_header.size
    for _ in range(file_header.unpack_from(content)[1]):
        size, kind, buffers, count, step, x_unit, y_unit, day, clock, label = _WAVEFORM.unpack_from(
            content, position
        )
        if size < _WAVEFORM.size or buffers < 1:
            raise ValueError(f"damaged: no waveform starts at byte {position}")
        is_segmented = size >= _WAVEFORM.size + _SEGMENT.size
        segment = (
            _SEGMENT.unpack_from(content, position + _WAVEFORM.size) if is_segmented else (0, 0)
        )
        position += size
        for _ in range(buffers):
            size, buffer_kind, width, length = buffer_header.unpack_from(content, position)
            if kind == _PEAK_DETECT or buffer_kind in _EXTREMES:
                raise ValueError(MIN_MAX_PAIRS)
            is_trace = kind in _TRACES and buffer_kind == _FLOATS and x_unit in _SECONDS
            if size < buffer_header.size or (
                is_trace and (width, length, buffers) != (4, 4 * count, 1)
            ):
                raise ValueError(f"damaged: {length} bytes are not the {count} samples it declares")
            stored = codes_at(content, position + size, "u1", length)
            position += size + length
            if is_trace:
                fs = rate_of(step, 2.0**-23)  # Rigol rounds the step to float32.
                date = f"{text_of(day)} {text_of(clock)}"
                unit = _UNITS.get(y_unit, "")
                yield _Waveform(text_of(label), stored.view("<f4"), fs, unit, date, *segment)
            else:
                leave_out(text_of(label), "logic lines, a histogram or a spectrum")
    if position != len(content):
        raise ValueError(
            f"its headers describe {position} of its {len(content)} bytes, as with some firmware "
            "of Rigol's MSO5000, so its values cannot be trusted: export it as CSV"
        )
