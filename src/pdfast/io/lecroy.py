"""LeCroy .trc files, single or in sequence mode."""

from pathlib import Path

import numpy as np
from lecroyscope.reading.file import read as read_trc

from pdfast.data.recording import Recording
from pdfast.io.timebase import rate_of
from pdfast.io.units import in_seconds, scaled

_TRACES = ("single sweep", "interleaved", "graph", "centered RIS")
_BLOCKS_BEFORE_TIMES = ("wave_descriptor", "user_text", "res_desc1")
_BLOCKS_BEFORE_SAMPLES = (*_BLOCKS_BEFORE_TIMES, "trig_time_array", "ris_time_array", "res_array1")


def read(path: Path, layout: str | None) -> Recording:
    content = path.read_bytes()
    start = content.find(b"WAVEDESC", 0, 64)
    if start < 0:
        raise ValueError("not a LeCroy trace: it has no WAVEDESC block")
    # lecroyscope reads the arrays in the host's byte order, and accepts short ones.
    header = read_trc(content, header_only=True)[0]
    if header["record_type"] not in _TRACES or in_seconds(header["horiz_unit"]) != 1:
        raise ValueError(
            f"not a trace in time: a {header['record_type']} record over {header['horiz_unit']!r}"
        )
    order = ">" if header["comm_order"] == 0 else "<"
    code = np.dtype(order + ("i1" if header["comm_type"] == 0 else "i2"))
    count, frames = header["wave_array_count"], max(header["subarray_count"], 1)
    offset = start + sum(header[block] for block in _BLOCKS_BEFORE_SAMPLES)
    declared, held = count * code.itemsize, max(len(content) - offset, 0)
    if held < declared:
        raise ValueError(f"truncated: it declares {declared} bytes of samples and holds {held}")
    if count <= 0 or count % frames or declared != header["wave_array1"]:
        raise ValueError(f"damaged: {count} samples do not fit its size and {frames} segments")
    codes = np.frombuffer(content, code, count, offset).reshape(frames, 1, -1)
    if frames == 1:  # the rest is padding
        codes = codes[..., max(header["first_valid_point"], 0) : header["last_valid_point"] + 1]
    frame_times = None
    if header["trig_time_array"] == 16 * frames:  # a trigger time and an offset for each
        offset = start + sum(header[block] for block in _BLOCKS_BEFORE_TIMES)
        frame_times = np.frombuffer(content, order + "f8", 2 * frames, offset)[::2]
    samples, unit = scaled(
        codes, header["vertical_gain"], -header["vertical_offset"], header["vert_unit"]
    )
    source = header["wave_source"]
    name = f"C{source + 1}" if 0 <= source < 8 else "0"
    fs = rate_of(header["horiz_interval"], 2.0**-23)  # stored as float32
    return Recording(samples, fs, (name,), frame_times, (unit,))
