"""A table with one waveform a row, as a Recording of frames."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import MAX_CHANNELS, Recording, refuse_ambiguous_rows
from pdfast.io.labels import Column, Label, sample_order
from pdfast.io.settings import Settings
from pdfast.io.timebase import (
    counts,
    is_ramp,
    rate_from,
    rises_evenly,
    seconds_in,
)
from pdfast.io.units import converted

_EDGE = 4  # columns at each end that may hold a pulse's number, time, phase and amplitude
_NEIGHBOURS = 8
_FOREIGN = 8  # No waveform falls by this factor from one sample to all of the next few.
_PROBE = 2**20  # samples


def from_waveform_rows(
    table: NDArray[Any], labels: list[Label] | None, settings: Settings, layout: str | None
) -> Recording:
    first = labels[0] if labels else Label()
    if first.is_time and table.shape[1] <= MAX_CHANNELS:
        raise ValueError("time runs down its rows, so they are not pulses: transpose it")
    axes, frame_times, skipped = list[Column](), None, 0
    if table.shape[1] > 1:
        numbered = counts(table[:, 0]) and not counts(table[:, 1])
        if first.is_time:
            frame_times = table[:, 0] * seconds_in(first)
        if first.is_time or first.is_index or numbered or (labels and first == Label()):
            table, labels, skipped = table[:, 1:], labels and labels[1:], 1
    wide = table.shape[1] > MAX_CHANNELS
    if wide and len(table) > 1 and rises_evenly(table[0]) and not is_ramp(table[1]):
        axes.append((Label(), table[:1]))
        table, frame_times = table[1:], None if frame_times is None else frame_times[1:]
    kinds = {label.unnumbered for label in labels or []}
    if labels and len(kinds) > 1:
        usual = Counter(label.unnumbered for label in labels).most_common(1)[0][0]
        first_sample = next(label.name for label in labels if label.unnumbered == usual)
        odd = [repr(label.name) for label in labels if label.unnumbered != usual]
        raise ValueError(
            f"the columns {', '.join(odd[:6])}{' and more' * (len(odd) > 6)} are not samples of "
            f"the pulse that starts at {first_sample!r}: remove them, name them as a phase, a time "
            "or an amplitude, or set the layout to 'channels'"
        )
    if labels and (order := sample_order(labels)) != sorted(order):
        table = table.take(order, axis=1)
    if layout is None:
        refuse_ambiguous_rows(table)
    refuse_foreign_columns(table, layout, skipped)
    values, unit = converted(table, (kinds.pop().unit if kinds else "") or settings.unit_of(0, 1))
    if settings.length and settings.length != table.shape[1]:
        raise ValueError(f"it declares {settings.length} samples, but rows have {table.shape[1]}")
    fs, is_assumed = rate_from(settings.rates, axes, settings.time_unit)
    return Recording(values, fs, (), frame_times, (unit,), settings.date, is_assumed)


def refuse_foreign_columns(table: NDArray[Any], layout: str | None, skipped: int = 0) -> None:
    """Refuse a phase or the like at either end of the rows, which would be the peak of each pulse.

    With a stated layout such a column is accepted, unless it runs over degrees as a phase does.
    """
    rows, width = table.shape
    if rows < 4 or width <= _EDGE + _NEIGHBOURS or table.dtype.kind not in "iuf":
        return
    probe = table[:: 1 + table.size // _PROBE].astype(np.float64)
    size = np.abs(probe - np.median(probe, axis=1, keepdims=True)).mean(axis=0)
    for order in (np.arange(width), np.arange(width)[::-1]):
        for place, column in enumerate(order[:_EDGE]):
            beside = size[order[place + 1 : place + 1 + _NEIGHBOURS]].max()
            values = probe[:, column]
            like_phase = np.ptp(values) > 90 and values.min() >= -180 and 90 < values.max() <= 360
            if size[column] > _FOREIGN * beside > 0 and (layout is None or like_phase):
                otherwise = "" if like_phase else ". If it is a sample, give --layout pulses"
                raise ValueError(
                    f"column {column + 1 + skipped} runs from {values.min():g} to "
                    f"{values.max():g}, unlike the samples beside it, so it may be a phase, a time "
                    "or an amplitude: name it in a header (phase_deg, time_s, amplitude), or move "
                    f"it to a file of its own for --phases{otherwise}"
                )
