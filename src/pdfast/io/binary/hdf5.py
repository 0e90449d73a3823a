"""The .h5 files of Keysight and Tektronix scopes."""

import re
from pathlib import Path
from typing import Any

import h5py

from pdfast.data.recording import Recording
from pdfast.io.binary.hdf5_checks import members, stored_in_file
from pdfast.io.dates import parse_date
from pdfast.io.left_out import leave_out
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, from_traces, text_of
from pdfast.io.units import in_seconds

_PEAK_DETECT = 2  # Keysight's waveform type


def read(path: Path, layout: str | None) -> Recording:
    with path.open("rb") as file, h5py.File(file) as root:
        top = members(root)
        if "Waveforms" in top:
            return _keysight(top)
        if {"Data", "Spacing"} <= top.keys():
            return _tektronix(top)
    raise ValueError("not the .h5 file of a Keysight or Tektronix scope: export it as CSV or .npy")


def _tektronix(top: dict[str, Any]) -> Recording:
    """Read a Tektronix file, which states no unit."""
    codes = _one_trace(top["Data"])
    fs = rate_of(stored_in_file(top["Spacing"])[...].item())
    return from_traces([Trace("", [codes], fs, "" if codes.dtype.kind == "f" else "counts")])


def _keysight(top: dict[str, Any]) -> Recording:
    groups = {
        name: group
        for name, group in members(top["Waveforms"]).items()
        if in_seconds(text_of(group.attrs.get("XUnits", "s"))) == 1
        and not re.match("digital|pod", name, re.IGNORECASE)
    }
    for name in sorted(members(top["Waveforms"]).keys() - groups):
        leave_out(name, "logic lines or a spectrum")
    traces = [_keysight_trace(name, group) for name, group in groups.items()]
    segments = traces[0].frames if traces else []
    times = [segment.attrs.get("SegmentedTimeTag", 0) for segment in segments]
    frame = members(top["Frame"]).get("TheFrame") if "Frame" in top else None
    is_dated = frame is not None and "Date" in (frame.dtype.names or ())
    date = parse_date(text_of(stored_in_file(frame)[()]["Date"])) if is_dated else None
    return from_traces(traces, times, date)


def _keysight_trace(name: str, group: Any) -> Trace:
    settings = group.attrs
    if settings.get("WaveformType") == _PEAK_DETECT:
        raise ValueError(MIN_MAX_PAIRS)
    numbered = {
        int(match[1] or 0): _one_trace(dataset)
        for member, dataset in members(group).items()
        if (match := re.search(r"(?:Seg(\d+))?Data$", member))
    }
    segments = [numbered[number] for number in sorted(numbered)]
    if len(segments) < max(settings.get("NumSegments", 0), 1):
        raise ValueError(f"truncated: {name!r} holds only {len(segments)} of its segments")
    if len(segments[0]) != (declared := settings.get("NumPoints", len(segments[0]))):
        raise ValueError(f"{name!r} declares {declared} samples and holds {len(segments[0])}")
    unit = text_of(settings.get("YUnits", ""))
    trace = Trace(name, segments, rate_of(float(settings["XInc"])), "A" if unit == "Amp" else unit)
    if segments[0].dtype.kind != "f":  # Floats are scaled already.
        trace.gain, trace.offset = float(settings["YInc"]), float(settings["YOrg"])
    return trace


def _one_trace(dataset: Any) -> Any:
    if dataset.ndim != 1 or dataset.dtype.kind not in "iuf":
        raise ValueError(f"{dataset.name!r} {dataset.shape} is not one trace: export it as CSV")
    return stored_in_file(dataset)
