"""Tektronix .wfm files, single or FastFrame."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from tm_data_types.files_and_formats.wfm.wfm_format import Endian, WfmFormat
from tm_data_types.helpers.enums import VersionNumber

from pdfast.data.recording import Recording
from pdfast.io.dates import utc_date
from pdfast.io.left_out import leave_out
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped, text_of
from pdfast.io.units import in_seconds

_BYTE_ORDERS = {b"\x0f\x0f": ("<", "little"), b"\xf0\xf0": (">", "big")}
_DIGITAL = 6  # the header's data type
_SAMPLES, _MIN_MAX = 0, 1  # storage types; the others are histograms


class _CheckedFormat(WfmFormat):
    """tm_data_types.read_file accepts a short curve, and hides the fields checked below."""

    @staticmethod
    def get_curve_data(length: int, data_type: Any, filestream: Any) -> NDArray[Any]:
        codes = codes_at(filestream, filestream.tell(), data_type.np_repr, int(length))
        filestream.seek(codes.nbytes, os.SEEK_CUR)
        return codes


def read(path: Path, layout: str | None) -> Recording:
    stream: Any = mapped(path)
    mark, version = stream.read(2), stream.read(8)
    if mark not in _BYTE_ORDERS or not version.startswith(b":WFM#"):
        raise ValueError("not a Tektronix or Rigol waveform: export it as CSV")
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
        leave_out("", "the summary frame")
    # Whole seconds go first: float64 resolves a Unix time to only 238 ns.
    first = int(stamps[0].gmt_second)
    times = [int(stamp.gmt_second) - first + float(stamp.fractional_second) for stamp in stamps]
    trace = Trace(
        text_of(wfm.file_info.waveform_label),
        [curve.view(order + curve.dtype.str[1:]) for curve in curves],
        rate_of(float(horizontal.scale)),
        text_of(vertical.units),
        float(vertical.scale),
        float(vertical.offset),
    )
    return from_traces([trace], times, utc_date(first + times[0], since_year=1970))


def _check_kind(wfm: Any) -> None:
    if any(name.startswith("IQ_") for name in wfm.meta_data):
        raise ValueError("an I/Q record, not a voltage trace")
    if wfm.header.data_type == _DIGITAL or "d0" in wfm.meta_data:
        raise ValueError("a digital record, not a voltage trace")
    if (storage := wfm.explicit_dimensions.first.storage_type) != _SAMPLES:
        raise ValueError(MIN_MAX_PAIRS if storage == _MIN_MAX else "a histogram, not a trace")
    if in_seconds(unit := text_of(wfm.implicit_dimensions.first.units)) != 1:
        raise ValueError(f"not a trace in time: its horizontal unit is {unit!r}")
    if wfm.curve_buffer.itemsize != wfm.file_info.bytes_per_point:
        raise ValueError("damaged: the sample type and the sample size disagree")
