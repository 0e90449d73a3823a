"""The long traces of one signal's pulses, in bounded memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast.acquire.cable import Cable
from pdfast.data.measures import Columns, joined_columns, measure, shuffled_keys
from pdfast.data.pulses import Pulses

KEPT_SAMPLES = 2**26


@dataclass(frozen=True, eq=False)
class Traces:
    """`values` has a trace for each of `rows`, which rise. `known` keeps their fits."""

    cable: Cable
    rows: NDArray[np.intp]
    values: NDArray[np.int16]
    known: dict[bytes, Any] = field(default_factory=dict)

    @classmethod
    def of_windows(cls, cable: Cable, pulses: Pulses) -> "Traces":
        """Of pulses that are already cut. An echo shows only if their windows reach it."""
        if pulses.waveforms is None or pulses.ndim != 2:
            raise ValueError("cable_m takes the samples of one channel, and these pulses have none")
        rows, levels = np.arange(len(pulses)), (pulses.amplitude, pulses.baseline)
        crests = measure(pulses.waveforms)["sample"]
        return cls(cable, rows, _core.traces(pulses.waveforms, rows, crests, *levels, cable.plan))

    def places(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where those of these pulses lie that have one."""
        return np.flatnonzero(np.isin(self.rows, rows, kind="table" if len(rows) else None))


class TraceStore:
    """Past `KEPT_SAMPLES` it keeps a fair half, then a quarter, and so on, whatever the chunks."""

    def __init__(self, cable: Cable) -> None:
        self.cable, self._parts, self._halvings = cable, list[Columns](), 0

    def add(self, part: Columns) -> None:
        if len(part["row"]):
            self._parts, self._halvings = self._with(part)

    def finished(self, last: Columns) -> Traces:
        columns = joined_columns(self._with(last)[0])
        return Traces(self.cable, columns["row"], columns["trace"])

    def _with(self, part: Columns) -> tuple[list[Columns], int]:
        parts, halvings = [*self._parts, _thinned(part, self._halvings)], self._halvings
        parts = parts if len(parts) < 256 else [*parts[:128], joined_columns(parts[128:])]
        while sum(one["trace"].size for one in parts) > KEPT_SAMPLES:
            parts = [_thinned(one, halvings + 1) for one in parts]
            halvings += 1
        return parts, halvings


def _thinned(part: Columns, halvings: int) -> Columns:
    if halvings == 0:
        return part
    is_kept = shuffled_keys(part["row"]) < 2 ** (64 - halvings)
    return {name: column[is_kept] for name, column in part.items()}
