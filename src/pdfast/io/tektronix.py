"""Tektronix .wfm files, single or FastFrame."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tm_data_types.files_and_formats.wfm.wfm_format import Endian, WfmFormat
from tm_data_types.helpers.enums import VersionNumber

from pdfast.data.recording import Recording
from pdfast.io.timebase import rate_of
from pdfast.io.units import in_seconds, scaled

_BYTE_ORDERS = {b"\x0f\x0f": ("<", "little"), b"\xf0\xf0": (">", "big")}
_DIGITAL = 6  # the header's data type
_SAMPLES = 0  # the storage type; others are min-max pairs and histograms


class _CheckedFormat(WfmFormat):
    """tm_data_types.read_file accepts a short curve, and hides the fields checked below."""

    @staticmethod
    def get_curve_data(length: int, data_type: Any, filestream: Any) -> NDArray[Any]:
        size = int(length) * np.dtype(data_type.np_repr).itemsize
        content = filestream.read(max(size, 0))
        if len(content) != size:
            raise ValueError(f"truncated: a curve declares {size} bytes and holds {len(content)}")
        return np.frombuffer(content, data_type.np_repr)


def read(path: Path, layout: str | None) -> Recording:
    stream: Any = io.BytesIO(path.read_bytes())
    mark, version = stream.read(2), stream.read(8)
    if mark not in _BYTE_ORDERS or not version.startswith(b":WFM#"):
        raise ValueError("not a Tektronix waveform: export other makers' .wfm files as CSV")
    order, order_name = _BYTE_ORDERS[mark]
    wfm: Any = _CheckedFormat()
    endian = Endian(struct=order, from_byte=order_name, format=mark)
    wfm.unpack_wfm_file(endian, VersionNumber(version), stream)
    vertical, horizontal = wfm.explicit_dimensions.first, wfm.implicit_dimensions.first
    _check_kind(wfm)

    curves = [wfm.curve_buffer]
    stamps = [wfm.update_specifications]
    if wfm.is_fastframe():
        curves += [curve for _, curve, _ in wfm.fastframe_extra_blocks]
        stamps += wfm.update_specs
    elif wfm.update_specs:
        raise ValueError("damaged: a single record that lists several frames")
    if len(curves) > 1 and wfm.summary_frame_type in (1, 2):  # an average or envelope of the rest
        del curves[-1], stamps[-1]
    codes = np.stack(curves)[:, None]
    codes = codes.view(order + codes.dtype.str[1:])
    samples, unit = scaled(codes, vertical.scale, vertical.offset, _text(vertical.units))
    # Whole seconds go first: float64 resolves a Unix time to only 238 ns.
    first = int(stamps[0].gmt_second)
    times = np.array([int(s.gmt_second) - first + float(s.fractional_second) for s in stamps])
    frame_times = times if np.ptp(times) else None
    name = _text(wfm.file_info.waveform_label) or "0"
    return Recording(samples, rate_of(float(horizontal.scale)), (name,), frame_times, (unit,))


def _check_kind(wfm: Any) -> None:
    if any(name.startswith("IQ_") for name in wfm.meta_data):
        raise ValueError("an I/Q record, not a voltage trace")
    if wfm.header.data_type == _DIGITAL or "d0" in wfm.meta_data:
        raise ValueError("a digital record, not a voltage trace")
    if wfm.explicit_dimensions.first.storage_type != _SAMPLES:
        raise ValueError("an envelope or histogram, not a trace: acquire in sample mode")
    if in_seconds(unit := _text(wfm.implicit_dimensions.first.units)) != 1:
        raise ValueError(f"not a trace in time: its horizontal unit is {unit!r}")
    if wfm.curve_buffer.itemsize != wfm.file_info.bytes_per_point:
        raise ValueError("damaged: the sample type and the sample size disagree")


def _text(field: bytes) -> str:
    return bytes(field).partition(b"\0")[0].decode(errors="replace").strip()
