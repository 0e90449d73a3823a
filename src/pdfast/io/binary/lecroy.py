"""LeCroy .trc files, single or in sequence mode."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np
from lecroyscope.reading.header import trc_description

from pdfast.data.recording import Recording
from pdfast.io.dates import date_of
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped, text_of
from pdfast.io.units import in_seconds

_TRACES = (0, 1, 3, 8)  # The record types single sweep, interleaved, graph and centred RIS.
_EXTREMA = (6, 9)
_BYTE_ORDER_AT = 34
_BLOCKS_BEFORE_TIMES = ("wave_descriptor", "user_text", "res_desc1")
_BLOCKS_BEFORE_SAMPLES = (*_BLOCKS_BEFORE_TIMES, "trig_time_array", "ris_time_array", "res_array1")


def read(path: Path, layout: str | None) -> Recording:
    content = mapped(path)
    start = content.find(b"WAVEDESC", 0, 64)
    if start < 0:
        raise ValueError("not a LeCroy trace: it has no WAVEDESC block")
    order = "<" if content[start + _BYTE_ORDER_AT] else ">"
    header = _header(content, start, order)
    if header["template_name"].startswith("LECROY_1"):
        raise ValueError("LeCroy's template 1.0 is not read: export it as CSV")
    if header["record_type"] in _EXTREMA:
        raise ValueError(MIN_MAX_PAIRS)
    if header["record_type"] not in _TRACES or in_seconds(header["horiz_unit"]) != 1:
        raise ValueError(
            f"not a trace in time: a record of type {header['record_type']} "
            f"over {header['horiz_unit']!r}"
        )
    code = np.dtype(order + ("i1" if header["comm_type"] == 0 else "i2"))
    count, frames = header["wave_array_count"], max(header["subarray_count"], 1)
    codes = codes_at(content, start + sum(header[b] for b in _BLOCKS_BEFORE_SAMPLES), code, count)
    # A sequence that was stopped early keeps room for all the segments that it was to have.
    valid, planned = header["last_valid_point"] + 1, header["nom_subarray_count"] % 2**16
    slots = max(planned, frames) if valid < count else frames
    if not count or count % slots or codes.nbytes != header["wave_array1"]:
        raise ValueError(f"damaged: {count} samples do not fit its size and {slots} segments")
    if slots == 1:  # The rest is padding.
        codes = codes[max(header["first_valid_point"], 0) : valid]
    elif (frames := min(header["subarray_count"], valid // (count // slots))) > 0:
        codes = codes[: frames * (count // slots)]
    else:
        raise ValueError("its sequence was stopped before the first segment was complete")
    frame_times = None
    if header["trig_time_array"] >= 16 * frames:  # Each has a trigger time and an offset.
        offset = start + sum(header[block] for block in _BLOCKS_BEFORE_TIMES)
        frame_times = codes_at(content, offset, order + "f8", 2 * frames)[::2]
    source = header["wave_source"]
    trace = Trace(
        f"C{source + 1}" if 0 <= source < 8 else "",
        codes.reshape(frames, codes.size // frames),
        rate_of(header["horiz_interval"], 2.0**-23),  # It is stored as float32.
        header["vert_unit"],
        header["vertical_gain"],
        -header["vertical_offset"],
    )
    return from_traces([trace], frame_times, date_of(*header["trigger_time"][5::-1]))


def _header(content: mmap.mmap, position: int, order: str) -> dict[str, Any]:
    """Parse the header. lecroyscope's own reader fails on an unset date or a non-ASCII label."""
    header: dict[str, Any] = {}
    for name, form in trc_description:
        values = struct.unpack_from(order + form, content, position)
        position += struct.calcsize(order + form)
        value = values[0] if len(values) == 1 else values
        header[name] = text_of(value) if isinstance(value, bytes) else value
    return header
