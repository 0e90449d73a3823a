"""The mains voltage beside a recording: a channel of it, an array, or another file."""

import math
import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import number, real_array, thread_count
from pdfast._arrays import Floats
from pdfast.acquire.coverage import Trace
from pdfast.acquire.inputs import holds_pulses, kernel_samples, require_finite
from pdfast.acquire.levels import Edges, Levels
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.io import read
from pdfast.setup import VoltageKind

Sync = int | str | os.PathLike[str] | Recording | ArrayLike

_MOST_SECONDS_APART = 2  # The files of one acquisition have one trigger time, to the clock's step.


# By the engine's `SyncFault`.
_FAULTS = (
    "",
    "the sync shows no whole cycle of a voltage from 0.01 to 1000 Hz",
    "the sync's half-cycles differ, as after a rectifier, which moves its crossings",
    "the sync's mains wave is only a ripple on a steady or much slower voltage",
)
_EXAMINED_S = 0.3  # three cycles of the slowest mains
_EXAMINED_POINTS = 6000
_CLEAN_SHARE = 0.97  # of the variance, that the wave explains in a clean mains voltage


@dataclass(frozen=True, eq=False)
class Voltage:
    """A sync that starts with the signal, frame by frame."""

    samples: NDArray[Any]  # (frames, samples); those of a stream come with each chunk
    fs: float
    name: str
    unit: str = ""
    index: int | None = None  # its channel, if it is one of the signal's recording
    origin: Literal["sync", "hum"] = "sync"
    is_guessed: bool = False
    kind: VoltageKind | None = None  # as the set-up gives it

    @classmethod
    def of_channel(cls, recording: Recording, index: int) -> "Voltage":
        fs = number(recording.fs, "for a sync, the sample rate fs")
        names, units = recording.channels, recording.units
        return cls(recording.samples[:, index], fs, names[index], units[index], index)

    def followed(self) -> "FollowedSync":
        """On its own, where no signal has to be searched."""
        engine, frames = (
            _core.Acquirer(0, [], self.fs, self.kind or "ac"),
            kernel_samples(self.samples)[:, None],
        )
        try:
            engine.feed(frames[:, :0], frames, True, thread_count(None))
        except _core.BadSample:
            require_finite(frames, "the sync")
            raise
        return FollowedSync(engine, self)


class FollowedSync:
    """What an engine that has finished made of a sync.

    Attributes:
        fault: why it gives no phase in any frame, or "".
        kind: as it was given; or "dc" for a level with no more than a ripple on it, and else "ac".
        edges: under impulses, or None.
    """

    def __init__(self, engine: _core.Acquirer, voltage: Voltage) -> None:
        self._engine, self._voltage = engine, voltage
        frames, self._cycles = engine.sync_columns()
        self._followed = {name: column[frames["fault"] == 0] for name, column in frames.items()}
        first = frames["fault"][0] if len(frames["fault"]) else 1
        self.fault = "" if len(self._followed["fault"]) else _FAULTS[first]
        levels, edges = engine.sync_levels()
        self._levels = Levels.of(levels, voltage.fs)
        self.edges = Edges.of(edges, voltage.fs) if voltage.kind == "impulse" else None
        is_direct = bool(len(frames["fault"]) and frames["is_direct"].all())
        is_direct = is_direct or bool(self.fault and self._levels.is_direct)
        self.kind: VoltageKind = voltage.kind or ("dc" if is_direct else "ac")
        if is_direct and self.kind == "ac":  # Its ripple is no voltage on the equipment.
            self.fault = _FAULTS[-1]

    def require_followed(self) -> None:
        if self.fault:
            raise ValueError(
                f"the mains cannot be followed: {self.fault}. Check the sync's channel and the "
                "sample rate, give the kind of voltage (--voltage), or go without it"
            )

    @property
    def mains_hz(self) -> float:
        return float(np.mean(self._voltage.fs / self._followed["period"]))

    @property
    def rms(self) -> float:
        return float(self._followed["rms"].mean())

    @property
    def clipped_share(self) -> float:
        is_known = not self.fault and self._voltage.origin == "sync"
        return float(self._followed["clipped_share"].mean()) if is_known else math.nan

    def at(self, frame: NDArray[np.int64], sample: NDArray[Any], fs: float | None) -> Columns:
        """The phase and the RMS at these samples of a signal at the rate `fs`."""
        phase, rms = self._engine.sync_at(
            frame, sample * (self._voltage.fs / (fs or self._voltage.fs))
        )
        if self.kind != "ac":
            rms = self._volts(frame, sample / (fs or self._voltage.fs))
        return {
            "phase_deg": phase,
            "voltage_v": rms if self._voltage.origin == "sync" else rms * np.nan,
        }

    def synchronised(self, pulses: Pulses) -> Pulses:
        """With their phases and their voltages, if it gives any."""
        if self.fault and self.kind == "ac":
            return pulses
        voltage, levels = self._voltage, self._volts(self._levels.frame, self._levels.middle_s)
        rms = self.rms if self.kind == "ac" else float(np.mean(levels)) if len(levels) else None
        return pulses.with_(**self.at(pulses.frame, pulses.sample, pulses.fs)).acquired(
            phase_from="" if self.fault else voltage.origin,
            mains_hz=None if self.fault else self.mains_hz,
            sync_rms=rms if voltage.origin == "sync" else None,
            sync_name=voltage.name,
            sync_unit=voltage.unit,
            sync_guessed=voltage.is_guessed,
        )

    def _volts(self, frame: NDArray[np.int64], offset_s: Floats) -> Floats:
        edges = self.edges
        return (
            self._levels.at(frame, offset_s) if edges is None else edges.peaks_at(frame, offset_s)
        )

    def observed(self, starts: Floats, frame_s: float) -> dict[str, Any]:
        """Its part of an `Observation`, for frames that start at these seconds."""
        return {
            "voltage_kind": self.kind,
            "sync_fault": self.fault * (self.kind == "ac"),
            "sync_clipped_share": self.clipped_share if self.kind == "ac" else math.nan,
            "voltage": self._trace(starts, frame_s),
            "edges": self.edges,
        }

    def _trace(self, starts: Floats, frame_s: float) -> Trace:
        """The RMS in the middle of each cycle; or in every 20 ms, the level or the edges' peak."""
        if self.kind != "ac":
            frame, middles = self._levels.frame, self._levels.middle_s
            return Trace(np.nan_to_num(starts)[frame] + middles, self._volts(frame, middles))
        if self.fault:
            return Trace()
        frame, fs = self._cycles["frame"], self._voltage.fs
        ends = np.minimum(self._cycles["until"], frame_s * fs)
        middles = (ends + np.where(np.diff(frame, prepend=-1) == 0, np.roll(ends, 1), 0)) / 2
        times = np.nan_to_num(starts)[frame] + middles / fs
        return Trace(times, self.at(frame, middles, fs)["voltage_v"])


def mains_share(recording: Recording, index: int) -> float:
    """The share of a channel's variance that a mains sine or square wave explains, or 0."""
    if not recording.fs or holds_pulses(recording):
        return 0
    lowest, highest = _core.MAINS_RANGE_HZ
    for slowness in _core.SLOWNESSES:
        trace = recording.samples[0, index, : max(round(_EXAMINED_S * slowness * recording.fs), 1)]
        step = len(trace) // _EXAMINED_POINTS + 1
        # Single samples, not means: hum under a busy signal is no clean voltage.
        points, rate = np.asarray(trace[::step], np.float64), recording.fs * slowness / step
        if not np.isfinite(points).all():
            return 0
        share = _core.wave_share(points, max(0.99 * rate / highest, 8), 1.01 * rate / lowest)
        if share >= _CLEAN_SHARE:
            return 0 if Voltage(trace[None], recording.fs, "").followed().fault else share
    return 0


def voltage_for(recording: Recording, sync: Sync | None) -> Voltage | None:
    if sync is None:
        return None
    if isinstance(sync, Recording):
        return _from_recording(recording, sync, "")
    if isinstance(sync, os.PathLike) or (isinstance(sync, str) and _is_file(recording, sync)):
        other = read(sync)
        if not isinstance(other, Recording):
            raise ValueError(f"the sync {sync} holds pulses, not a voltage")
        return _from_recording(recording, other, os.path.basename(sync))
    if np.ndim(sync) == 0:
        return Voltage.of_channel(recording, recording.channel_index(sync))  # type: ignore[arg-type]
    samples = np.atleast_2d(real_array(sync, "the sync"))
    if samples.shape != recording.samples[:, 0].shape:
        raise ValueError(
            f"the sync's length differs from the signal's: its shape is {np.shape(sync)}"
        )
    return Voltage(samples, number(recording.fs, "for a sync, the sample rate fs"), "")


def _is_file(recording: Recording, sync: str) -> bool:
    """A channel of that name comes first."""
    try:
        recording.channel_index(sync)
    except ValueError as error:
        if os.path.isfile(sync):
            return True
        raise ValueError(f"the sync is not a file, and {error}") from None
    return False


def _from_recording(signal: Recording, other: Recording, name: str) -> Voltage:
    """Refuses one that is not of the same acquisition: its phases would mean nothing."""
    signal_fs = number(signal.fs or other.fs, "for a sync, the sample rate fs")
    fs = other.fs or signal_fs
    (frames, _, length), (own_frames, count, own_length) = signal.samples.shape, other.samples.shape
    if frames != own_frames or not math.isclose(length / signal_fs, own_length / fs, rel_tol=2e-3):
        raise ValueError(
            f"the sync holds {own_frames} frame(s) of {own_length / fs:g} s, and the signal "
            f"{frames} of {length / signal_fs:g} s: they have to be of one acquisition"
        )
    if signal.date and other.date:
        apart = signal.date.replace(tzinfo=None) - other.date.replace(tzinfo=None)
        if abs(apart.total_seconds()) > _MOST_SECONDS_APART:
            raise ValueError(
                f"the sync was recorded at {other.date}, and the signal at {signal.date}: "
                "they have to be of one acquisition"
            )
    voltages = [0] if count == 1 else [i for i in range(count) if mains_share(other, i)]
    if len(voltages) != 1:
        raise ValueError(
            f"{len(voltages)} of the sync's {count} channels look like the mains, and it takes one"
        )
    return Voltage(other.samples[:, voltages[0]], fs, name, other.units[voltages[0]])
