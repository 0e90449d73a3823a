"""What the named variables of a .mat or .npz file hold: a recording, or a list of pulses."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import MAX_CHANNELS, Recording
from pdfast.io.columns import from_columns
from pdfast.io.labels import Column, Label, key, parse_label
from pdfast.io.left_out import leave_out
from pdfast.io.pulse_columns import pulse_list_of
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.tables import Table, from_table
from pdfast.io.timebase import is_even, rate_from
from pdfast.io.traces import with_over_range
from pdfast.io.units import converted

Variables = dict[str, NDArray[Any] | str]  # A struct's field is named "struct.field".
Arrays = dict[str, NDArray[Any]]

_SETTING_VALUES = 64  # A setting, such as a gain for each channel, has no more.
_SAMPLE_NAMES = ("data", "samples", "pulses", "signal", "signals", "waveform", "waveforms", "y")


def from_variables(variables: Variables, layout: str | None) -> Recording | PulseList:
    settings, arrays, units = _sort_variables(variables)
    if pulses := _pulse_list(variables, arrays, settings, units, layout):
        return pulses
    times = {name: array for name, array in arrays.items() if _is_time(name, array)}
    signals = _signals({name: array for name, array in arrays.items() if name not in times})
    name, array = next(iter(signals.items()))
    axes = [(_label(name), time.ravel()) for name, time in times.items()]
    if _is_vector(array):
        for label, time in axes:
            if len(time) != array.size:
                raise ValueError(f"{label.name!r} has {len(time)} times for {array.size} samples")
        columns = axes + [(_label(n, _unit(n, a, units)), a.ravel()) for n, a in signals.items()]
        recording = from_columns(columns, settings, by_shape=key(name) == "x")
        return with_over_range(recording) if "Tinterval" in variables else recording
    if len(signals) > 1:
        raise ValueError(f"save one matrix of samples in a file, not {_listing(signals)}")
    settings.units = [_label(name, _unit(name, array, units)).unit]
    if array.ndim == 2:
        return _from_matrix(name, array, axes, settings, layout)
    return _from_frames(name, array, axes, settings)


def _is_picoscope(variables: Variables) -> bool:
    return "Tinterval" in variables and "Tstart" in variables


def _sort_variables(variables: Variables) -> tuple[Settings, Arrays, dict[str, str]]:
    """The settings, the arrays, and the unit that each struct states for its own samples."""
    settings, arrays = Settings(), {}
    units: dict[str, str] = {}
    for name, value in variables.items():
        struct, _, field = name.rpartition(".")
        if isinstance(value, str):
            settings.take(field, [value])
        elif value.size > 1:
            arrays[name] = value
        elif value.dtype.kind in "iuf":
            settings.take(field, [repr(value.item())])
        if settings.units:
            unit = settings.units.pop()
            units[struct] = unit if units.get(struct, unit) == unit else ""
    if _is_picoscope(variables):
        units.setdefault("", "V")
    # A struct that holds only settings applies to the whole file.
    with_samples = {name.rpartition(".")[0] for name in arrays}
    if len(shared := {units[struct] for struct in units.keys() - with_samples}) == 1:
        units.setdefault("", shared.pop())
    return settings, arrays, units


def _unit(name: str, array: NDArray[Any], units: dict[str, str]) -> str:
    if array.dtype.kind in "iu":
        return ""  # The stated unit holds only after scaling.
    return units.get(name.rpartition(".")[0], units.get("", ""))


def _label(name: str, stated_unit: str = "") -> Label:
    """Keysight's "Channel_1.Data" is the channel "Channel_1"."""
    struct, _, field = name.rpartition(".")
    if struct and key(field) in _SAMPLE_NAMES:
        return Label(struct, stated_unit)
    return Label("time" if key(field) == "t" else field, parse_label(field).unit or stated_unit)


def _is_vector(array: NDArray[Any]) -> bool:
    return array.size == max(array.shape)


def _is_time(name: str, array: NDArray[Any]) -> bool:
    return _label(name).is_time and _is_vector(array)


def _pulse_list(
    variables: Variables,
    arrays: Arrays,
    settings: Settings,
    units: dict[str, str],
    layout: str | None,
) -> PulseList | None:
    """The pulses, if the variables are named as the arguments of Pulses are, or much like them."""
    fields = {name.rpartition(".")[2]: a for name, a in arrays.items() if a.dtype.kind in "iuf"}
    vectors = [(parse_label(name), a.ravel()) for name, a in fields.items() if _is_vector(a)]
    matrices = {name: a for name, a in fields.items() if not _is_vector(a)}
    lengths = {len(v) for label, v in vectors if label.is_phase or label.is_amplitude}
    lengths = lengths or {len(v) for label, v in vectors if label.is_charge or label.is_named_time}
    is_explicit = "phase_deg" in fields or "waveforms" in matrices
    if len(fields) < len(arrays) or not lengths:
        return None
    if not is_explicit and (matrices or layout == "channels" or len(lengths) > 1):
        return None
    count = max(lengths)
    columns = [(label, values) for label, values in vectors if len(values) == count]
    lists_sizes = any(
        label.is_phase or label.is_amplitude or label.is_charge for label, _ in columns
    )
    if not lists_sizes and ("time_s" not in fields or is_even(fields["time_s"].ravel())):
        return None  # Its times are those of the samples.
    waveforms = _waveforms(matrices, count) if matrices else None
    for name in ("time_s", "phase_deg", "amplitude"):
        if is_explicit and name in fields and fields[name].size != count:
            raise ValueError(f"{name!r} has {fields[name].size} values for {count} pulses")
    unit = variables.get("unit", "")
    stated = [unit] if isinstance(unit, str) and unit else list(units.values())
    if pulses := pulse_list_of(columns, replace(settings, units=stated), layout, waveforms):
        _leave_out_others(
            fields, [n for n, a in fields.items() if a.size == count or n in matrices]
        )
    return pulses


def _waveforms(matrices: Arrays, count: int) -> Column:
    named = {
        name: a for name, a in matrices.items() if key(parse_label(name).name) in _SAMPLE_NAMES
    }
    if len(chosen := named or matrices) > 1:
        raise ValueError(f"name the pulses' samples 'waveforms': {_listing(matrices)}")
    _leave_out_others(matrices, chosen)
    [(name, array)] = chosen.items()
    if count not in (array.shape[0], array.shape[-1]):
        raise ValueError(f"{name!r} {array.shape} has no row for each of {count} times or phases")
    return parse_label(name), np.ascontiguousarray(array if len(array) == count else array.T)


def _signals(arrays: Arrays) -> Arrays:
    """All the arrays if they are alike; otherwise those whose name says that they are samples."""
    chosen = arrays
    if len({array.squeeze().shape for array in arrays.values()}) > 1:
        chosen = {n: a for n, a in arrays.items() if key(n.rpartition(".")[2]) in _SAMPLE_NAMES}
        largest = max(array.size for array in arrays.values())
        chosen = {name: array for name, array in chosen.items() if array.size == largest}
        chosen = chosen or {
            n: a for n, a in arrays.items() if a.size > min(_SETTING_VALUES, largest / 10)
        }
        if len({array.squeeze().shape for array in chosen.values()}) != 1:
            raise ValueError(f"name the samples 'data', or save them alone: {_listing(arrays)}")
        shape = next(iter(chosen.values())).squeeze().shape
        chosen = {name: array for name, array in arrays.items() if array.squeeze().shape == shape}
    _leave_out_others(arrays, chosen)
    if not chosen:
        raise ValueError("it holds no numeric array of samples (cell arrays are not read)")
    for name, array in chosen.items():
        if array.dtype.kind not in "iuf":
            raise ValueError(f"{name!r} is complex (an I/Q record), not a voltage trace")
    return chosen


def _leave_out_others(arrays: Arrays, taken: Container[str]) -> None:
    for name, array in arrays.items():
        if name not in taken:
            leave_out(name, f"an array of another shape, {array.shape}", array.size)


def _listing(arrays: Arrays) -> str:
    return ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:8])


def _from_matrix(
    name: str, matrix: NDArray[Any], axes: list[Column], settings: Settings, layout: str | None
) -> Recording | PulseList:
    if not axes:
        return from_table(Table(matrix, None, settings), layout)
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
    for label, time in axes:
        if len(time) != array.shape[-1]:
            raise ValueError(f"{label.name!r} has {len(time)} times for {name!r} {array.shape}")
    times = [(label, time[None]) for label, time in axes]
    fs, is_assumed = rate_from(settings.rates, times, settings.time_unit)
    samples, unit = converted(array, settings.unit_of(0, 1))
    channels = array.shape[1] if array.ndim == 3 else 1
    samples = np.ascontiguousarray(samples)
    return Recording(samples, fs, (), None, (unit,) * channels, settings.date, is_assumed)
