"""A stream as a row of recordings, one for each take, and its events once they have phases."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import MAX_PULSE_SAMPLES, number
from pdfast.acquire.acquirer import Acquirer
from pdfast.acquire.channels import signals_of
from pdfast.acquire.cutting import cutting_for
from pdfast.acquire.measurement import to_own_voltage
from pdfast.acquire.roles import roles_for
from pdfast.acquire.signal import Purpose, Signal
from pdfast.acquire.sync import Voltage
from pdfast.acquire.take import Take
from pdfast.data import events
from pdfast.data.pulses import Acquisition
from pdfast.data.recording import Recording
from pdfast.setup import Setup


def _checked_names(channels: Sequence[str] | None) -> tuple[str, ...]:
    names = tuple(np.ravel(np.asarray(() if channels is None else channels, object)))
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise ValueError(f"channels takes a different name for each row, not {channels!r}")
    return names


class Stream:
    """`channels` names the rows of a chunk. Without them, a chunk is one signal with no name.

    Attributes:
        acquirer: of the samples from `start` on.
        width: the rows of a chunk.
    """

    def __init__(self, setup: Setup, channels: Sequence[str] | None, *, keeps_all: bool) -> None:
        if not isinstance(setup.sync, str | int | None) or (
            setup.sync is not None and not channels
        ):
            raise ValueError("a stream's sync is one of its channels=, or comes with each chunk")
        model, names = setup.model, _checked_names(channels)
        self._setup, self._names, self._keeps_all = setup, names, keeps_all
        self.width = len(names) or (2 if setup.loops else model.channel_count if model else 1)
        self._begin(None, has_sync=False)
        self._labels = model.label_names if model else events.UNJUDGED
        self.no_events = self._joined([(0, events.blank_events(0, self._labels))])
        self.start, self._counts = 0, np.zeros(2, int)
        self._is_flushed = False
        self._waiting: list[tuple[int, events.Table]] = []  # by their signals' numbers
        self._ready: list[events.Table] = []

    @property
    def position(self) -> int:
        return self.start + self.acquirer.fed

    @property
    def counts(self) -> list[int]:
        """How many pulses or windows there have been, and how many of them a model has flagged."""
        own = [] if self._is_flushed else [signal.counts for signal in self._judged]
        return sum(map(np.array, own), self._counts).tolist()

    @property
    def _judged(self) -> list[Signal]:
        """The gates give no events."""
        return self.acquirer.signals[: len(self._offsets)]

    def sync_of(self, samples: NDArray[Any], given: NDArray[Any] | None) -> NDArray[Any] | None:
        """The sync of a chunk. The first chunk says whether there is one."""
        row = self._voltage.index if self._voltage else None
        if row is not None and given is not None:
            raise ValueError(f"the sync is channel {self._names[row]}, so give none with a chunk")
        if not (self.acquirer.fed or self.start):
            self._begin(samples.dtype, has_sync=given is not None)
        if row is None and (given is None) != (self._voltage is None):
            raise ValueError("give a sync with every chunk of a stream, or with none")
        return given if row is None else samples[:, row : row + 1]

    def feed(self, samples: NDArray[Any], sync: NDArray[Any] | None) -> None:
        if (new := self.acquirer.feed(samples, sync)) is None:
            return
        self._waiting += [
            (index, table) for index, table in new if len(table) and index < len(self._offsets)
        ]
        engine = self.acquirer.engine
        known = engine.phases_known_to if self._voltage else math.inf
        # Another channel may still give an earlier event.
        known = min(known, engine.settled_to) if len(self._cuttings) > 1 else known
        if any(table["sample"][0] < known for _, table in self._waiting):
            self._make_ready(engine, known)

    def release(self) -> events.Table | None:
        """The events that have become complete, in order; or None."""
        if not self._ready:
            return None
        ready, self._ready = self._ready, []
        return events.joined(ready)

    def flush(self, take: Take) -> None:
        """Make the last events of this take ready."""
        if self._is_flushed:
            return
        for index, (signal, last) in enumerate(zip(self._judged, take.last, strict=False)):
            table = signal.events_of(last.batch.rows)
            self._waiting.append((index, table))
            self._counts += signal.counts
            self._counts += (
                (0, 0)
                if signal.windows
                else (len(last.batch.rows["sample"]), np.sum(table["score"] <= 0))
            )
        self._make_ready(take.engine, math.inf)
        self._is_flushed = True

    def restart(self) -> None:
        """Nothing is left over from the samples so far."""
        self.start, self._is_flushed, self._waiting = self.position, False, []
        self.acquirer = Acquirer(
            self._recording, self._cuttings, self._voltage, self._setup, self._purpose
        )

    def _begin(self, dtype: np.dtype[Any] | None, *, has_sync: bool) -> None:
        """The samples' type is None until the first chunk comes."""
        setup, model, names = self._setup, self._setup.model, self._names
        # It stands for one frame that is long enough for any window. Its zeros take no memory.
        zeros = np.broadcast_to(np.zeros((), dtype), (1, self.width, 8 * MAX_PULSE_SAMPLES))
        units = () if names else (model.cutting_.unit if model else "",) * self.width
        recording = Recording(zeros, setup.fs, names, units=units)
        unnamed = (
            {"channel": tuple(range(self.width))}
            if not (names or setup.loops) and setup.channel is None
            else {}
        )
        signals, voltage = signals_of(recording, replace(setup, **unnamed))  # type: ignore[arg-type]
        if has_sync:
            voltage = Voltage(
                zeros[0, :1],
                number(setup.fs, "for a sync, the sample rate fs"),
                "",
                kind=setup.voltage,
            )
        cuttings = {indices: cutting_for(recording, indices, setup) for indices in signals}
        self._cuttings = {
            i: replace(c, channels=c.channels * bool(names)) for i, c in cuttings.items()
        }
        roles = roles_for(setup, recording, self._cuttings, dtype)
        self._offsets = setup.phase_offsets(sum(not role.is_gate for role in roles))
        self._purpose = Purpose(True, True, self._keeps_all, roles)
        self._recording, self._voltage = recording, voltage
        self.acquirer = Acquirer(recording, self._cuttings, voltage, setup, self._purpose)

    def _make_ready(self, engine: _core.Acquirer, known: float) -> None:
        ready, later = [], []
        for index, table in self._waiting:
            count = np.count_nonzero(table["sample"] < known)
            ready.append((index, table[:count]))
            later += [(index, table[count:].copy())] if count < len(table) else []
        for index, table in ready:
            if self._voltage:
                table["phase_deg"], table["voltage_v"] = engine.sync_at(
                    table["frame"], table["sample"]
                )
                to_own_voltage(
                    table,
                    Acquisition(divider=self._setup.divider, phase_offset=self._offsets[index]),
                )
            table["sample"] += self.start
            table["time_s"] = table["sample"] / (self._setup.fs or np.nan)
        self._waiting = later
        self._ready.append(self._joined(ready))

    def _joined(self, tables: Sequence[tuple[int, events.Table]]) -> events.Table:
        if len(self._cuttings) == 1:
            return events.joined([table for _, table in tables])
        names = np.array([cutting.channels[0] for cutting in self._cuttings.values()])
        tables = sorted(tables, key=lambda pair: pair[0])
        named = events.joined_by_channel(
            [table for _, table in tables], names[[i for i, _ in tables]]
        )
        return named[np.argsort(named["sample"], kind="stable")]
