"""The table of events: one row for each pulse."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arrays import Floats
from pdfast.data.measures import sample_keys
from pdfast.data.pulses import Pulses

Table = NDArray[Any]

_BLOCK = 2**11
FLAT = "flat"
UNJUDGED = np.array(["pulse"])  # the one label of a stream with no model
_OF_PULSES = (
    "time_s",
    "phase_deg",
    "amplitude",
    "baseline",
    "frame",
    "sample",
    "height",
    "voltage_v",
)


def blank_events(count: int, names: NDArray[np.str_]) -> Table:
    floats = [(name, "f8") for name in ("time_s", "phase_deg", "amplitude", "score")]
    label = ("label", np.promote_types(names.dtype, f"U{len(FLAT)}"))
    rest = [
        ("baseline", "f8"),
        ("frame", "i8"),
        ("sample", "i8"),
        ("height", "f8"),
        ("source", "i8"),
        ("voltage_v", "f8"),
        ("charge_pc", "f8"),
    ]
    return np.empty(count, [*floats, label, *rest])


def events_of(
    pulses: Pulses, scores: Floats, labels: NDArray[np.intp], names: NDArray[np.str_]
) -> Table:
    """The events of scored pulses. `labels` are indices into `names`."""
    events = unscored_events(pulses, labels, names)
    events["score"] = scores
    events["label"][np.isnan(scores)] = FLAT
    return events


def unscored_events(pulses: Pulses, labels: NDArray[np.intp], names: NDArray[np.str_]) -> Table:
    events = blank_events(len(pulses), names)
    # Every column of a block is filled while that is in the cache.
    for start in range(0, len(events), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = events[rows]
        for name in _OF_PULSES:
            block[name] = getattr(pulses, name)[rows]
        block["score"] = block["charge_pc"] = np.nan
        block["label"], block["source"] = names.take(labels[rows]), 0
    return events


def mark_windows(table: Table, window: int, pulses: Pulses, numbers: NDArray[np.int64]) -> None:
    """Give each of a model's fixed windows the source of the pulse that peaks in it."""
    table["source"] = 0
    if len(table) == 0:
        return
    place = table["sample"] % window
    starts, places = (
        sample_keys(table["frame"], table["sample"]) - place,
        sample_keys(pulses.frame, pulses.sample),
    )
    rows = np.searchsorted(starts, places, "right") - 1
    inside = (rows >= 0) & (places < starts[rows] + window)
    table["source"][rows[inside]] = numbers[inside]


def joined(parts: Sequence[Table]) -> Table:
    if len(parts) == 1:
        return parts[0]
    # As bytes: NumPy copies a structured array field by field, five times as slowly.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def joined_by_channel(parts: Sequence[Table], channels: ArrayLike) -> Table:
    events, names = joined(parts), np.repeat(channels, [len(part) for part in parts])
    named = np.empty(len(events), [*events.dtype.descr, ("channel", names.dtype)])
    named[list(events.dtype.names or ())], named["channel"] = events, names
    return named
