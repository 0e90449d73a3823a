"""What a table of numbers holds: channels, one waveform a row, or a list of pulses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pdfast.data.recording import MAX_CHANNELS, Recording, has_channels_in_rows
from pdfast.io.cells import refuse_matrix_of_counts
from pdfast.io.columns import from_columns
from pdfast.io.labels import Column, Label, parse_label
from pdfast.io.pulse_columns import pulse_list_of
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.timebase import counts, is_ramp
from pdfast.io.waveform_rows import from_waveform_rows

_MAY_LIST_PULSES = "it has no time, and a column runs over degrees as pulses' phases do"
_ASK_LAYOUT = "say whether the layout is 'channels' (one a column) or 'pulses' (one a row)"


class Table(NamedTuple):
    values: NDArray[Any]
    labels: list[Label] | None
    settings: Settings
    has_decimals: bool = True  # False for a text whose samples are written as whole numbers.
    has_over_range: bool = False  # Its infinities are a scope's marks for samples beyond its range.

    @property
    def columns(self) -> list[Column]:
        labels = self.labels or [Label()] * self.values.shape[1]
        return list(zip(labels, self.values.T, strict=True))

    def named(self, names: Sequence[str]) -> "Table":
        """Rename the columns. A name with no unit keeps the old unit, and "-" drops a column."""
        if len(names) != self.values.shape[1]:
            raise ValueError(
                f"it has {self.values.shape[1]} columns of numbers, and not {len(names)}: "
                "give each a name, or - to leave it out"
            )
        kept = [i for i, name in enumerate(names) if name.strip() not in ("", "-")]
        if not kept:
            raise ValueError("every column is left out")
        given, own = [parse_label(names[i]) for i in kept], [self.columns[i][0] for i in kept]
        labels = [
            Label(new.name, new.unit or old.unit) for new, old in zip(given, own, strict=True)
        ]
        return self._replace(values=self.values[:, kept], labels=labels)


def from_table(table: Table, layout: str | None) -> Recording | PulseList:
    values, labels, settings = table.values, table.labels, table.settings
    if (
        labels
        and layout != "channels"
        and (pulses := pulse_list_of(table.columns, settings, layout))
    ):
        return pulses
    if layout == "channels" and not labels and has_channels_in_rows(values):
        table = Table(values.T, None, settings)
    if (layout or _layout_of(values, labels)) == "pulses":
        return from_waveform_rows(values, labels, settings, layout)
    recording = from_columns(table.columns, settings, by_shape=True)
    is_known = layout or any(label.is_channel for label in labels or ())
    if not (is_known or recording.fs) and any(map(_runs_over_degrees, values.T)):
        return replace(recording, doubt=_MAY_LIST_PULSES)
    return recording


def _runs_over_degrees(values: NDArray[Any]) -> bool:
    low, high = float(values.min()), float(values.max())
    return low >= 0 and high - low > 180 and 255 < high <= 360


def _layout_of(values: NDArray[Any], labels: list[Label] | None) -> str:
    rows, width = values.shape
    first = labels[0] if labels else Label()
    names_channels = labels and labels[-1].name[:2].lower() == "ch"
    if width <= MAX_CHANNELS or (first.is_time and rows > width) or names_channels:
        return "channels"
    refuse_matrix_of_counts(values)
    if first.is_time or (rows > 8 and is_ramp(values[:, 0]) and not counts(values[:, 0])):
        raise ValueError(f"the first of its {width} columns looks like time: {_ASK_LAYOUT}")
    return "pulses"
