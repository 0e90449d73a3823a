"""One signal's share of the engine's results: its pulses, their scores and their charges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast.acquire.calibration import band_of
from pdfast.acquire.inputs import channel_samples
from pdfast.acquire.meter import Band, Readings, meter_for
from pdfast.acquire.pulse_table import Batch, Finished, PulseTable
from pdfast.acquire.roles import Role
from pdfast.acquire.traces import TraceStore
from pdfast.acquire.windows import ScoredWindows
from pdfast.data import events
from pdfast.data.cutting import Cutting
from pdfast.data.measures import Columns, joined_columns
from pdfast.data.pulses import Pulses
from pdfast.setup import Setup

_BEFORE_AN_EDGE = 64  # samples, at least


class Purpose(NamedTuple):
    """What the caller wants of an acquirer, beside the pulses."""

    is_judged: bool = True  # If not, it has no shapes, and no search beside a trigger level.
    is_stream: bool = False  # It then gives events as it goes, in bounded memory.
    keeps_all: bool = True  # If not, those events are the flagged ones.
    roles: Sequence[Role] = ()  # one for each signal, or none
    band: Band | None = None  # of the meter, where a calibration is being made


class Collected(NamedTuple):
    batch: Batch
    responses: Columns
    steps: Columns
    stretches: Columns
    traces: Columns


class Signal:
    """One channel, or the two loops of an antenna.

    Attributes:
        plan: for the engine.
        windows: a model's fixed windows. The automatic trigger then finds the pulses.
        window_events: the events of those, in a file.
    """

    def __init__(
        self,
        indices: tuple[int, ...],
        cutting: Cutting,
        role: Role,
        frames: int,
        setup: Setup,
        purpose: Purpose,
    ) -> None:
        self.indices, self.cutting, self.role = indices, cutting, role
        self.model, self._purpose = setup.model, purpose
        self.windows: ScoredWindows | None = None
        self.window_events: events.Table | None = None
        if self.model and cutting.trigger is None:
            self.windows = ScoredWindows(self.model, cutting, keeps_all=purpose.keeps_all)
            if (
                not purpose.is_stream
            ):  # They are so many that their events go straight to their places.
                count = frames * ((cutting.frame_length or 0) // cutting.window)
                self.window_events = events.blank_events(count, self.model.label_names)
        band = purpose.band or band_of(role.scale)
        self.meter = meter_for(cutting.fs, band, len(indices)) if band else ""
        # With no window given, the pulses that are to be judged choose one.
        is_chosen = (
            purpose.is_judged
            and not self.model
            and setup.window is None
            and cutting.trigger == "auto"
        )
        self._place = None if is_chosen or cutting.trigger is None else cutting.peak_place
        self.is_searched = purpose.is_judged or not cutting.level
        place = cutting.window // 4 if self._place is None else self._place
        if is_chosen:  # An edge's ringing can be fitted only if the window holds most of it.
            place = _BEFORE_AN_EDGE if setup.voltage == "impulse" else 0
        self.plan = _core.SignalPlan(
            indices,
            0 if is_chosen else cutting.window,
            place,
            cutting.level,
            purpose.is_judged,
            None if isinstance(self.meter, str) else self.meter.plan,
            role.cable.plan if role.cable else None,
        )
        self.traces = TraceStore(role.cable) if role.cable else None
        self.table = PulseTable(
            self._place,
            has_shapes=purpose.is_judged,
            has_spreads=purpose.is_stream and setup.review is not None,
            has_mirror=bool(setup.loops and not self.model),
            is_bounded=purpose.is_stream,
        )
        self._metered: list[Sequence[Columns]] = []
        self.step_count = self._flagged = 0

    @property
    def counts(self) -> tuple[int, int]:
        """How many pulses or windows there have been, and how many of them a model has flagged."""
        return (
            (self.windows.tally.total, self.windows.tally.flagged)
            if self.windows
            else (self.table.count, self._flagged)
        )

    def score_windows(self, frames: NDArray[Any], frame: int, start: int) -> Iterator[events.Table]:
        """Gives their events in a stream, and keeps them in a file."""
        if self.windows:
            for table in self.windows.feed(channel_samples(frames, self.indices), frame, start):
                if self.window_events is None:
                    yield table
                else:
                    self.window_events[: self.windows.tally.total][-len(table) :] = table

    def collected(self, engine: _core.Acquirer, index: int) -> Collected:
        """What the engine has had since it was last asked."""
        rows, waveforms, reading = engine.collect(index)
        waveforms = waveforms[:, 0] if len(self.indices) == 1 else waveforms
        if self.model:
            scored = (
                self.model.assess(waveforms)
                if len(waveforms)
                else (np.empty(0), np.empty(0, np.intp))
            )
            rows["score"], rows["label"] = scored
        traces = engine.collect_traces(index) if self.traces else {}
        if reading is None or isinstance(self.meter, str):
            return Collected(Batch(rows, waveforms), {}, {}, {}, traces)
        responses = self.meter.reduced(reading[0], keeps_responses=not self._purpose.is_judged)
        return Collected(Batch(rows, waveforms), responses, *reading[1:], traces)

    def add(self, collected: Collected) -> None:
        if len(collected.batch.rows["sample"]) or len(collected.batch.waveforms):
            self.table.add(collected.batch)
            self._flagged += int(np.sum(collected.batch.rows.get("score", np.ones(0)) <= 0))
        if self.traces:
            self.traces.add(collected.traces)
        if len(collected.steps.get("frame", ())):
            self._metered.append(collected[1:4])
            self.step_count += len(collected.steps["frame"])

    def events_of(self, rows: Columns) -> events.Table:
        """Those that a stream gives of these rows. They have no phases yet."""
        pulses = Pulses.of_windows(rows, None, self.cutting)
        if not self.model:
            return events.unscored_events(pulses, np.zeros(len(pulses), np.intp), events.UNJUDGED)
        table = events.events_of(pulses, rows["score"], rows["label"], self.model.label_names)
        return table[:0] if self.windows else table[self._purpose.keeps_all | (table["score"] <= 0)]

    def pulses(self, finished: Finished, starts: Floats, frame_length: int) -> Pulses:
        """Of frames that start at these seconds."""
        rows, _, kept = finished
        window = np.asarray(kept.waveforms).shape[-1]
        cutting = replace(
            self.cutting,
            window=window,
            trigger=self.cutting.trigger or "auto",
            peak_place=window // 4 if self._place is None else self._place,
            frame_length=max(frame_length, window),
        )
        pulses = Pulses.of_windows(rows, kept.waveforms if kept.rows is None else None, cutting)
        return pulses.with_(time_s=pulses.time_s + starts[pulses.frame])

    def readings(self, last: Collected, pulses: Pulses, starts: Floats) -> Readings | str:
        """Or why there are none."""
        if isinstance(self.meter, str):
            return self.meter
        assert pulses.cutting
        length = pulses.cutting.frame_length or 0
        if fault := self.meter.fault_of_frames(length, pulses.sample):
            return fault
        own, steps, stretches = map(joined_columns, zip(*self._metered, last[1:4], strict=True))
        own |= {"frame": pulses.frame, "sample": pulses.sample}
        return self.meter.readings(own, steps, stretches, starts, length)
