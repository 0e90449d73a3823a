"""What a table of numbers holds: channels, one waveform a row, or a list of pulses."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from pdfast.data.recording import MAX_CHANNELS, Recording, has_channels_in_rows
from pdfast.io.columns import from_columns
from pdfast.io.labels import Column, Label
from pdfast.io.pulse_columns import pulse_list_of
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.timebase import counts, is_ramp
from pdfast.io.waveform_rows import from_waveform_rows

_ASK_LAYOUT = "say whether the layout is 'channels' (one a column) or 'pulses' (one a row)"


class Table(NamedTuple):
    values: NDArray[Any]
    labels: list[Label] | None
    settings: Settings
    has_decimals: bool = True  # False for a text whose samples are written as whole numbers.

    @property
    def columns(self) -> list[Column]:
        labels = self.labels or [Label()] * self.values.shape[1]
        return list(zip(labels, self.values.T, strict=True))


def from_table(table: Table, layout: str | None) -> Recording | PulseList:
    values, labels, settings, _ = table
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
    return from_columns(table.columns, settings, by_shape=True)


def _layout_of(values: NDArray[Any], labels: list[Label] | None) -> str:
    rows, width = values.shape
    first = labels[0] if labels else Label()
    names_channels = labels and labels[-1].name[:2].lower() == "ch"
    if width <= MAX_CHANNELS or (first.is_time and rows > width) or names_channels:
        return "channels"
    if first.is_time or (rows > 8 and is_ramp(values[:, 0]) and not counts(values[:, 0])):
        raise ValueError(f"the first of its {width} columns looks like time: {_ASK_LAYOUT}")
    return "pulses"
