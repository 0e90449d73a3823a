"""From an engine that has finished to each signal's pulses and measurement."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pdfast import _core
from pdfast.acquire import frames
from pdfast.acquire.charges import Charges, charges_of
from pdfast.acquire.coverage import Observation, Ticks, Trace
from pdfast.acquire.health import doubt_about, faults_of, health_of_stretches, over_range_share
from pdfast.acquire.inputs import duration, frame_starts, with_over_range
from pdfast.acquire.measurement import Measurement
from pdfast.acquire.meter import Readings
from pdfast.acquire.pulse_table import Finished
from pdfast.acquire.signal import Signal
from pdfast.acquire.sync import FollowedSync, Voltage
from pdfast.acquire.timeline import Timeline
from pdfast.data import events
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.models.scores import Scored, assess, scored_pulses
from pdfast.setup import Setup

_LEVELS = ("plain_level", "sharp_level", "round_level")  # as it is, and filtered for two shapes
_PHASED_AT_ONCE = 2**15
_HASHED_EVERY = 16  # of the stretches that show the health


class Found(NamedTuple):
    pulses: Pulses
    table: Finished
    readings: Readings | str
    watched: dict[str, Any]  # the engine's coverage


class Take:
    """The results of frames of one length.

    Attributes:
        sync: None if there was none.
        last: what each signal gave only when the samples ended.
    """

    def __init__(
        self,
        engine: _core.Acquirer,
        signals: Sequence[Signal],
        recording: Recording,
        frame_length: int,
        voltage: Voltage | None,
        setup: Setup,
    ) -> None:
        self.engine, self._signals, self._setup = engine, signals, setup
        self._recording, self._length, self._starts = (
            recording,
            frame_length,
            frame_starts(recording),
        )
        self.sync = FollowedSync(engine, voltage) if voltage else None
        self.last = [signal.collected(engine, index) for index, signal in enumerate(signals)]

    def found(self, index: int) -> Found:
        """One signal's pulses, with their times and any phases from the sync."""
        signal, last, sync, recording = (
            self._signals[index],
            self.last[index],
            self.sync,
            self._recording,
        )
        is_slow = bool(sync and not sync.fault and sync.mains_hz < _core.MAINS_RANGE_HZ[0])
        table, watched = signal.table.finished(last.batch), self.engine.coverage(index, is_slow)
        pulses = signal.pulses(table, self._starts, self._length).acquired(
            date=recording.date,
            duration_s=duration(recording),
            searched=len(self._starts) * self._length,
            floor=signal.cutting.level or watched["sensitivities"][0] or None,
        )
        pulses = with_over_range(
            sync.synchronised(pulses) if sync else pulses, recording, signal.indices
        )
        return Found(pulses, table, signal.readings(last, pulses, self._starts), watched)

    def measurements(self) -> list[Measurement]:
        measurements = []
        for index, (signal, last) in enumerate(zip(self._signals, self.last, strict=True)):
            one = signal.role.given_to(self._measurement(signal, self.found(index)))
            traces = signal.traces.finished(last.traces) if signal.traces else None
            measurements.append(replace(one, traces=traces))
        return measurements

    def _measurement(self, signal: Signal, found: Found) -> Measurement:
        recording, (pulses, table, readings, watched) = self._recording, found
        fs, has_times = recording.fs, recording.frame_times is not None
        seconds, is_continuous = watched["watched"] / fs if fs else None, len(self._starts) == 1
        ticks = self._ticks(watched, fs) if fs else None
        starts, frame_s, level = self._starts, self._length / (fs or math.nan), 0.0
        recorded, missing = Timeline.of(starts, starts + frame_s), frames.missing(starts, frame_s)
        # An instrument that the pulses triggered also watched the time between its frames.
        if frames.follow_pulses(recording, pulses):
            seconds, level = duration(recording) if has_times else None, frames.level_of(pulses)
            if has_times and not frames.follow_mains(recording, self._setup.mains):
                ticks, is_continuous, missing = None, True, Timeline.of()
                recorded = Timeline.of(recorded.starts[:1], recorded.ends[-1:])
        pulses = pulses.acquired(duration_s=seconds)
        charges = charges_of(pulses, signal.role.scale, readings)
        observation = self._observation(signal, pulses, watched, charges)
        observation = replace(
            observation,
            recorded=recorded,
            dropouts=observation.dropouts | missing,
            unrecorded_under=level,
            is_continuous=is_continuous,
        )
        scored, windows = self._scores(signal, pulses, table)
        return Measurement(
            pulses,
            table.figures,
            table.examples,
            np.array([table.rows["busy_before"], table.rows["busy_after"]]) / (fs or math.nan),
            observation,
            ticks,
            charges,
            scored,
            windows,
        )

    def _observation(
        self,
        signal: Signal,
        pulses: Pulses,
        watched: dict[str, Any],
        charges: Charges | str,
    ) -> Observation:
        recording, sync, level = self._recording, self.sync, signal.cutting.level
        fs, over_range = recording.fs or math.nan, over_range_share(recording, signal.indices)
        health = health_of_stretches(
            watched["stretches"],
            fs,
            has_noise=watched["has_noise"],
            has_pulses=len(pulses) > 0,
            over_range=over_range,
        )
        slow, fast = (height or math.nan for height in watched["sensitivities"])
        gaps = _only(watched["gaps"], ~watched["gaps"]["is_still"] | watched["has_noise"])
        gaps_s = np.c_[gaps["begin"], gaps["end"]] / fs + self._starts[gaps["frame"], None]
        return Observation(
            health,
            faults_of(health, doubt_about(recording, pulses, over_range)),
            # Noise can take from a pulse what it adds to another.
            sensitivity=level + 2 * health.noise_rms if level else slow,
            fast_sensitivity=math.nan if level else fast,
            automatic_sensitivity=slow if level else math.nan,
            under_level=watched["under_level"][0],
            largest_under_level=watched["under_level"][1],
            lost_s=(pulses.acquisition.searched - watched["watched"]) / fs,
            gaps_s=gaps_s,
            dropouts=Timeline.of(*gaps_s[gaps["is_still"] | gaps["is_lost"]].T),
            **(sync.observed(self._starts, self._length / fs) if sync else {}),
            meter=Trace() if isinstance(charges, str) else charges.meter,
            fingerprint=zlib.crc32(watched["stretches"][::_HASHED_EVERY].tobytes()),
        )

    def _ticks(self, watched: dict[str, Any], fs: float) -> Ticks:
        ticks, tick, has_noise = watched["ticks"], watched["tick"], watched["has_noise"]
        length_s = watched["stands_for"] * tick / fs
        ticks = _only(ticks, (ticks["watched"] > 0) & ~(ticks["is_still"] & has_noise))
        frame, sample = ticks["frame"], ticks["sample"]
        levels = [ticks[name] for name in _LEVELS if has_noise and np.isfinite(ticks[name]).any()]
        return Ticks(
            length_s,
            sample / fs + np.nan_to_num(self._starts)[frame],
            self.sync.at(frame, sample, fs)["phase_deg"]
            if self.sync
            else np.full(len(frame), np.nan),
            ticks["watched"].astype(np.float64) / tick,
            ticks["sensitivity"],
            levels,
        )

    def _scores(
        self, signal: Signal, pulses: Pulses, table: Finished
    ) -> tuple[Scored | None, events.Table | None]:
        """A model's scores; and the events of its windows, if those are not the pulses."""
        if not (model := signal.model):
            return None, None
        scores, labels = table.rows["score"], table.rows["label"]
        if not signal.windows:
            rows = table.examples.spread_rows(len(pulses))
            return scored_pulses(
                model, pulses, scores, labels, rows, table.examples.of(pulses, rows)
            ), None
        sample = signal.windows.sample(self._length)
        sample_scores, sample_labels = assess(model, sample)
        if (windows := signal.window_events) is None:  # A stream has too many to keep them all.
            windows = events.events_of(sample, sample_scores, sample_labels, model.label_names)
        for start in range(0, len(windows), _PHASED_AT_ONCE):
            part = windows[start : start + _PHASED_AT_ONCE]
            part["time_s"] += self._starts[part["frame"]]
            if self.sync:
                part["phase_deg"], part["voltage_v"] = self.sync.at(
                    part["frame"], part["sample"], pulses.fs
                ).values()
        return Scored(model, signal.windows.tally, sample, sample_scores, scores, labels), windows


def _only(columns: Columns, rows: Any) -> Columns:
    return columns if rows.all() else {name: column[rows] for name, column in columns.items()}
