"""MATLAB .mat files, as scopes export them or as saved from plain variables."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.columns import MAX_CHANNELS, Column, from_columns, from_table, rate_of_column
from pdfast.io.labels import Label, key, parse_label
from pdfast.io.matlab_variables import load_variables
from pdfast.io.settings import Settings
from pdfast.io.timebase import agreed_rate
from pdfast.io.units import converted

_SAMPLE_NAMES = ("data", "samples", "pulses", "signal", "signals", "waveform", "waveforms", "y")


def read(path: Path, layout: str | None) -> Recording:
    settings, arrays = _sort_variables(load_variables(path))
    times = {name: array for name, array in arrays.items() if _is_time(name, array)}
    signals = _signals({name: array for name, array in arrays.items() if name not in times})
    name, array = next(iter(signals.items()))
    axes = [(_label(name), time.ravel()) for name, time in times.items()]
    if array.size == max(array.shape):
        for label, time in axes:
            if len(time) != array.size:
                raise ValueError(f"{label.name!r} has {len(time)} times for {array.size} samples")
        columns = axes + [(_label(n), a.ravel()) for n, a in signals.items()]
        return from_columns(columns, settings, by_shape=key(name) == "x")
    if len(signals) == 1 and array.ndim == 2:
        return _from_matrix(name, array, axes, settings, layout)
    if len(signals) > 1:
        raise ValueError(f"save one matrix of samples in a file, not {_listing(signals)}")
    return _from_frames(name, array, axes, settings)


def _sort_variables(
    variables: dict[str, NDArray[Any] | str],
) -> tuple[Settings, dict[str, NDArray[Any]]]:
    settings, arrays = Settings(), {}
    for name, value in variables.items():
        field = name.rpartition(".")[2]
        if isinstance(value, str):
            settings.take(field, [value])
        elif value.size > 1:
            arrays[name] = value
        elif value.dtype.kind in "iuf":
            settings.take(field, [repr(value.item())])
    if "Tinterval" in variables and "Tstart" in variables and not settings.units:
        settings.units = ["V"]  # PicoScope
    if any(array.dtype.kind in "iu" for array in arrays.values()):
        settings.units = []  # the stated unit holds only after scaling
    return settings, arrays


def _label(name: str) -> Label:
    """Keysight's "Channel_1.Data" is the channel "Channel_1"."""
    struct, _, field = name.rpartition(".")
    label = parse_label(field)
    if struct and key(field) in _SAMPLE_NAMES:
        return Label(struct)
    return Label("time" if key(field) == "t" else field, label.unit)


def _is_time(name: str, array: NDArray[Any]) -> bool:
    return _label(name).is_time and array.size == max(array.shape)


def _signals(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """All the arrays if they are alike; otherwise those whose name says that they are samples."""
    chosen = arrays
    if len({array.squeeze().shape for array in arrays.values()}) > 1:
        chosen = {n: a for n, a in arrays.items() if key(n.rpartition(".")[2]) in _SAMPLE_NAMES}
        largest = max(array.size for array in arrays.values())
        chosen = {name: array for name, array in chosen.items() if array.size == largest}
        if len({array.squeeze().shape for array in chosen.values()}) != 1:
            raise ValueError(f"name the samples 'data', or save them alone: {_listing(arrays)}")
        shape = next(iter(chosen.values())).squeeze().shape
        chosen = {name: array for name, array in arrays.items() if array.squeeze().shape == shape}
    if not chosen:
        raise ValueError("it holds no numeric array of samples (cell arrays are not read)")
    for name, array in chosen.items():
        if array.dtype.kind not in "iuf":
            raise ValueError(f"{name!r} is complex (an I/Q record), not a voltage trace")
    return chosen


def _listing(arrays: dict[str, NDArray[Any]]) -> str:
    return ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:8])


def _from_matrix(
    name: str, matrix: NDArray[Any], axes: list[Column], settings: Settings, layout: str | None
) -> Recording:
    if not axes:
        if unit := _label(name).unit:
            settings.units = [unit]
        return from_table(matrix, None, settings, layout)
    length = len(axes[0][1])
    if matrix.shape[0] == length and not (layout == "pulses" and matrix.shape[1] == length):
        if matrix.shape[1] == length and layout is None:
            raise ValueError(f"{name!r} is square: set the layout to 'channels' or 'pulses'")
        matrix = matrix.T
    if layout == "channels" or (layout is None and len(matrix) <= MAX_CHANNELS):
        matrix = matrix[None]
    return _from_frames(name, matrix, axes, settings)


def _from_frames(
    name: str, array: NDArray[Any], axes: list[Column], settings: Settings
) -> Recording:
    rates = list(settings.rates)
    for label, time in axes:
        if len(time) != array.shape[-1]:
            raise ValueError(f"{label.name!r} has {len(time)} times for {name!r} {array.shape}")
        rates += rate_of_column(label, time[None], settings)
    samples, unit = converted(array, _label(name).unit or settings.unit_of(0, 1))
    channels = array.shape[1] if array.ndim == 3 else 1
    return Recording(np.ascontiguousarray(samples), agreed_rate(rates), units=(unit,) * channels)
