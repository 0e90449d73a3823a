"""Tell from its header whether a table lists pulses, and find their phase, time and size."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.cutting import MIN_PULSE_SAMPLES
from pdfast.data.recording import MAX_CHANNELS
from pdfast.io.cells import counts_among
from pdfast.io.labels import Column, Label, key, sample_order
from pdfast.io.left_out import leave_out
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.timebase import agreed_rate, is_even, is_ramp, seconds_in
from pdfast.io.units import converted, in_degrees, in_picocoulombs, in_volts, unknown_unit

_PROBE = 10_000  # rows that show whether times are even


def pulse_list_of(
    columns: list[Column], settings: Settings, layout: str | None, waveforms: Column | None = None
) -> PulseList | None:
    """The pulses that the columns list, or None if they are those of a recording.

    `waveforms` are given if the file keeps them apart from the columns.
    """
    named = [column for column in columns if _is_quantity(column[0])]
    if columns[0][0].is_frequency or not (waveforms or any(not c[0].is_named_time for c in named)):
        return None
    rest = [c for c in columns if not (_is_quantity(c[0]) or c[0].names_capture)]
    others = [column for column in rest if not column[0].is_index]
    samples = _sample_columns(others)
    phases = [column for column in named if column[0].is_phase]
    # Beside an angle with its unit, a plain "Phase" is the conductor.
    phases = [column for column in phases if column[0].unit] or phases
    phases = [column for column in phases if column[0].is_named_phase] or phases
    times = [column for column in named if column[0].is_named_time]
    if not times:  # In any language, a time that only rises is that of the pulses.
        times = [c for c in others if c[0].is_time and not samples and is_ramp(c[1])]
        others = [column for column in others if not any(column is time for time in times)]
    sizes = _size_columns(named, beside_samples=bool(waveforms or samples))
    if samples:  # Beside an even time, and with no phase, they are a recording's channels.
        if not phases and times and layout is None and is_even(times[0][1]):
            return None
    elif not (waveforms or _lists_pulses(phases, times, sizes, others, settings, layout)):
        return None
    if not (sizes or samples or waveforms):
        sizes = [column for column in others if in_volts(column[0].unit)]
    _refuse_pooled([c for c in columns if not any(c is phase for phase in phases)])
    if samples:
        order = sample_order([label for label, _ in samples])
        waveforms = samples[0][0], np.stack([samples[i][1] for i in order], axis=1)
    pulses = PulseList({}, fs=agreed_rate(settings.rates), date=settings.date)
    pulses.channels = tuple(settings.names) if len(settings.names) == 1 else ()
    if waveforms:
        pulses.waveforms, pulses.unit = _sized(*waveforms, settings)
    if size := _only(sizes, "amplitude"):
        label = size[0] if size[0].unit or size[0].is_charge or not waveforms else waveforms[0]
        pulses.columns["amplitude"], pulses.unit = _sized(label, size[1], settings)
    if time := _only(times, "time"):
        unit = time[0].unit or settings.time_unit
        pulses.columns["time_s"] = time[1].astype(np.float64) * seconds_in(
            Label(time[0].name, unit)
        )
    if phase := _only(phases, "phase"):
        pulses.columns["phase_deg"] = degrees_of(*phase)
    if not waveforms and (repeats := counts_among(rest, pulses.columns)) is not None:
        pulses.columns = {name: v.repeat(repeats) for name, v in pulses.columns.items()}
        pulses.is_counted = True
    used = {label for label, _ in (*sizes, *times, *phases, *samples)}
    for label, _ in columns:
        if label not in used and not (label.is_index or (label.is_count and pulses.is_counted)):
            leave_out(label.name, "a column that is no phase, time or size")
    return pulses


def degrees_of(label: Label, values: NDArray[Any]) -> NDArray[np.float64]:
    values = values.astype(np.float64)
    if label.unit:
        if (degrees := in_degrees(label.unit)) is None:
            raise unknown_unit(f"the phase column {label.name!r}", label.unit)
        return values * degrees
    largest = np.fmax.reduce(np.abs(values))
    if largest <= 2 * math.pi + 0.02 or largest > 360:
        raise ValueError(
            f"its phases reach {largest:g} and have no unit, so they may not be in degrees: "
            "head the column phase_deg or phase_rad (if it is a signal, give --layout channels)"
        )
    return values


def _is_quantity(label: Label) -> bool:
    return label.is_phase or label.is_named_time or label.is_charge or label.is_amplitude


def _sample_columns(columns: list[Column]) -> list[Column]:
    """The columns whose names differ only by a number, if they are enough for a waveform."""
    kinds: dict[Label, list[Column]] = defaultdict(list)
    for column in columns:
        kinds[column[0].unnumbered].append(column)
    runs = [
        run
        for run in kinds.values()
        if len(run) > MAX_CHANNELS
        or (len(run) >= MIN_PULSE_SAMPLES and not Label(run[0][0].name).is_channel)
    ]
    if len(runs) > 1:
        raise ValueError(
            f"both {runs[0][0][0].name!r} and {runs[1][0][0].name!r} start a run of samples: "
            "save one waveform a row"
        )
    return runs[0] if runs else []


def _size_columns(named: list[Column], *, beside_samples: bool) -> list[Column]:
    """The columns of size. Charge is preferred; beside waveforms, amplitude in their unit."""
    charges = [column for column in named if column[0].is_charge]
    amplitudes = [column for column in named if column[0].is_amplitude and not column[0].is_charge]
    return (amplitudes or charges) if beside_samples else (charges or amplitudes)


def _lists_pulses(
    phases: list[Column],
    times: list[Column],
    sizes: list[Column],
    others: list[Column],
    settings: Settings,
    layout: str | None,
) -> bool:
    """Whether a table with no waveforms lists pulses. A channel may be named like a size."""
    if phases:
        return bool(sizes) or not (times and others and is_even(times[0][1]))
    if not (times and sizes):
        return False
    if layout == "pulses":
        return True
    if sizes[0][0].is_charge:
        may_be_signal = others or (key(sizes[0][0].name), sizes[0][0].unit) == ("q", "")  # I and Q
        return not (may_be_signal and is_even(times[0][1]))
    return not (settings.rates or settings.frames) and _is_irregular(times[0][1])


def _is_irregular(times: NDArray[Any]) -> bool:
    """Whether most steps are unusual. A recording that lost some rows has only a few."""
    steps = np.diff(times[:_PROBE].astype(np.float64))
    steps = steps[steps > 0]
    if len(steps) < 2:
        return False
    usual = np.quantile(steps, 0.5, method="lower")
    is_usual = np.abs(steps - usual) < 0.05 * usual
    # Times that are rounded to their last digit step by two or three different amounts.
    kinds = len(np.unique(np.round(steps / usual, 3)))
    return bool(is_usual.mean() < 0.6) and kinds > min(len(steps) // 2, 4) and not is_even(times)


def _refuse_pooled(columns: list[Column]) -> None:
    for label, values in columns:
        count = len(np.unique(values)) if label.names_capture else 1
        numbers_rows = count == len(values) and key(label.name).startswith("record")
        if count > 1 and not numbers_rows:
            raise ValueError(
                f"it pools the pulses of {count} captures or channels, which its column "
                f"{label.name!r} tells apart: save each to a file of its own"
            )


def _only(columns: list[Column], quantity: str) -> Column | None:
    if len(columns) > 1:
        names = " and ".join(repr(label.name) for label, _ in columns[:2])
        raise ValueError(f"both {names} may be the pulses' {quantity}: say which with --columns")
    return columns[0] if columns else None


def _sized(label: Label, values: NDArray[Any], settings: Settings) -> tuple[NDArray[Any], str]:
    """The sizes and their unit. A voltage is converted to volts, and a charge to picocoulombs."""
    unit = label.unit or ("" if label.is_charge else settings.unit_of(0, 1))
    if unit.casefold().startswith("db"):
        raise ValueError(
            f"its sizes are in {unit}, but a level in decibels is not a signed height: "
            "convert them to a linear unit, such as mV"
        )
    if (picocoulombs := in_picocoulombs(unit)) is not None:
        return values * picocoulombs, "pC"
    return converted(values, unit)
