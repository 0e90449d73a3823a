"""The mains voltage beside a recording: a channel of it, an array, or another file."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import number, real_array
from pdfast.acquire.channels import mains_share
from pdfast.acquire.sync import PhaseTracker
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.io import read

Sync = int | str | os.PathLike[str] | Recording | ArrayLike

_MOST_SECONDS_APART = 2  # The files of one acquisition have one trigger time, to the clock's step.


@dataclass(frozen=True, eq=False)
class Voltage:
    """A sync that starts with the signal, frame by frame."""

    samples: NDArray[Any]  # (frames, samples)
    fs: float
    name: str
    unit: str = ""
    index: int | None = None  # its channel, if it is one of the signal's recording
    origin: Literal["sync", "hum"] = "sync"
    is_guessed: bool = False

    @classmethod
    def of_channel(cls, recording: Recording, index: int) -> "Voltage":
        fs = number(recording.fs, "for a sync, the sample rate fs")
        names, units = recording.channels, recording.units
        return cls(recording.samples[:, index], fs, names[index], units[index], index)

    @cached_property
    def _all_trackers(self) -> list[PhaseTracker]:
        return [PhaseTracker.over(frame, self.fs) for frame in self.samples]

    @property
    def is_direct(self) -> bool:
        return all(tracker.is_direct for tracker in self._all_trackers)

    @property
    def _trackers(self) -> list[PhaseTracker]:
        trackers = self._all_trackers
        if all(tracker.fault for tracker in trackers):
            raise ValueError(
                f"the mains cannot be followed: {trackers[0].fault}. "
                "Check the sync's channel and the sample rate, or go without it"
            )
        return trackers

    @property
    def is_slow(self) -> bool:
        return any(tracker.slowness > 1 for tracker in self._trackers)

    def at(self, frame: NDArray[np.int64], sample: NDArray[np.int64], fs: float) -> Columns:
        """The phase and the RMS at these samples of a signal at the rate `fs`, frame by frame."""
        columns = {name: np.full(len(sample), np.nan) for name in ("phase_deg", "voltage_v")}
        ends = np.searchsorted(frame, np.arange(len(self.samples) + 1))
        for tracker, begin, end in zip(self._trackers, ends, ends[1:], strict=False):
            if not tracker.fault:
                for name, values in tracker.at(sample[begin:end] * (self.fs / fs)).items():
                    columns[name][begin:end] = values
        columns["voltage_v"] *= 1 if self.origin == "sync" else np.nan
        return columns

    def synchronised(self, pulses: Pulses) -> Pulses:
        columns = self.at(pulses.frame, pulses.sample, pulses.fs or self.fs)
        return pulses.with_(**columns).acquired(**self.facts)

    @property
    def facts(self) -> dict[str, Any]:
        """For an acquisition."""
        facts = sync_facts([tracker for tracker in self._trackers if not tracker.fault])
        facts |= {"sync_name": self.name, "sync_unit": self.unit, "sync_guessed": self.is_guessed}
        return facts if self.origin == "sync" else facts | {"phase_from": "hum", "sync_rms": None}


def sync_facts(followed: list[PhaseTracker]) -> dict[str, Any]:
    return {
        "phase_from": "sync",
        "mains_hz": float(np.mean([tracker.mains_hz for tracker in followed])),
        "sync_rms": float(np.mean([tracker.rms for tracker in followed])),
    }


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
