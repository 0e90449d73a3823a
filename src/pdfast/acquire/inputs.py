"""What `cut`, `scan` and `diagnose` take: a path, a Recording, Pulses or an array."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import real_array, same_rate
from pdfast._arrays import Floats
from pdfast._atomic import FilePath
from pdfast._progress import step
from pdfast.data.measures import sample_keys
from pdfast.data.pulses import Pulses
from pdfast.data.recording import (
    LONGEST_READY_CUT,
    Recording,
    checked_rate,
    recording_of,
    with_rate,
)
from pdfast.io import read, read_phases

Input = FilePath | Recording | Pulses | ArrayLike
Names = str | Sequence[str]

PIECE_SAMPLES = 2**23  # of a channel, that go to the engine at once
READING_SHARE = 0.4  # of the work on a file, as a guess: text takes more, and binary files less
_LONGEST_TRIGGERED_S = 0.005  # A frame this short is taken for a pulse, and not to watch a cycle.


@contextmanager
def opened(
    source: Input,
    fs: float | None,
    layout: str | None,
    phases: FilePath | None = None,
    columns: Names | None = None,
) -> Iterator[Recording | Pulses]:
    """The source as a plain value. A ValueError in the block gains the name of its file."""
    if not isinstance(source, str | os.PathLike):
        if columns is not None:
            raise ValueError("columns= needs a file path")
        yield _with_phases(_in_memory(source, fs, layout), phases)
        return
    with step(0, READING_SHARE):
        content = read(source, fs=fs, layout=layout, columns=columns)
    try:
        yield _with_phases(content, phases)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def _in_memory(source: Input, fs: float | None, layout: str | None) -> Recording | Pulses:
    if isinstance(source, Recording):
        return with_rate(source, fs)
    if not isinstance(source, Pulses):
        return recording_of(real_array(source, "the source"), fs, layout)  # type: ignore[arg-type]
    if not same_rate(source.fs, checked_rate(fs)):
        raise ValueError(f"the pulses' sample rate, {source.fs:.9g} Hz, contradicts fs = {fs:.9g}")
    if source.fs or not fs:
        return source
    return source.with_(fs=fs, cutting=source.cutting and replace(source.cutting, fs=fs))


def kernel_samples(samples: NDArray[Any]) -> NDArray[Any]:
    """In a type that the kernels read."""
    return real_array(samples, "the samples")


def require_finite(frames: NDArray[Any], name: str, origin: int = 0) -> None:
    """Names the first bad sample of (frames, channels, samples), which start at sample `origin`."""
    for number, frame in enumerate(frames if frames.dtype.kind == "f" and frames.size else ()):
        if (index := _core.first_bad_sample(frame)) is not None:
            where = f"frame {number}" if len(frames) > 1 and name == "the signal" else name
            fault = "too large" if np.isfinite(frame[:, index]).all() else "NaN or infinite"
            raise ValueError(f"sample {origin + index} of {where} is {fault}")


def holds_pulses(recording: Recording, channel_count: int = 1) -> bool:
    """Whether its frames are so short that each is one pulse, as a trigger would have cut it."""
    frames, _, length = recording.samples.shape
    return length <= LONGEST_READY_CUT and (frames > 1 or channel_count == 2)


def channel_samples(frames: NDArray[Any], indices: tuple[int, ...]) -> NDArray[Any]:
    """(frames, channels, samples) of one or two channels, not copied."""
    return frames[:, indices[0] :: indices[-1] - indices[0] or 1][:, : len(indices)]


def frame_starts(recording: Recording) -> Floats:
    """In seconds; NaN where they are unknown."""
    times = recording.frame_times
    return np.full(len(recording.samples), np.nan) if times is None else times


def frames_as_pulses(recording: Recording, channels: tuple[int, ...]) -> Pulses:
    """Each frame is one pulse, as an instrument's trigger cut it."""
    samples = channel_samples(recording.samples, channels)
    length, times, fs = samples.shape[2], recording.frame_times, recording.fs
    names = tuple(recording.channels[index] for index in channels)
    pulses = Pulses(
        samples if len(channels) == 2 else samples[:, 0], fs=fs, unit=recording.units[channels[0]]
    )
    assert pulses.cutting
    pulses = pulses.with_(cutting=replace(pulses.cutting, frame_length=length, channels=names))
    if times is not None:
        pulses = pulses.with_(time_s=times + (pulses.sample / fs if fs else 0))
    return pulses.acquired(channels=names, date=recording.date, duration_s=duration(recording))


def duration(recording: Recording) -> float | None:
    """Short frames were triggered, so the instrument also watched the time between them.

    Without their times, that time is unknown.
    """
    frames, _, length = recording.samples.shape
    if not recording.fs:
        return None
    frame_s, times = length / recording.fs, recording.frame_times
    if frame_s < _LONGEST_TRIGGERED_S:
        return None if times is None else float(np.ptp(times)) + frame_s
    return None if times is None and holds_pulses(recording) else frames * frame_s


def with_over_range(pulses: Pulses, recording: Recording, indices: tuple[int, ...]) -> Pulses:
    """A pulse is clipped if it lies within a window of a sample that is marked as over range."""
    if recording.over_range is None or pulses.cutting is None:
        return pulses
    frame, sample = np.nonzero(recording.over_range[:, list(indices)].any(axis=1))
    marks, places = sample_keys(frame, sample), sample_keys(pulses.frame, pulses.sample)
    before, after = (
        np.searchsorted(marks, places + way * pulses.cutting.window) for way in (-1, 1)
    )
    return pulses.with_(clipped=pulses.clipped | (after > before))


def _with_phases(content: Recording | Pulses, path: FilePath | None) -> Recording | Pulses:
    if path is None:
        return content
    if isinstance(content, Recording):
        if content.samples.shape[1] > 1 or not holds_pulses(content):
            raise ValueError("a file of phases goes with a table of waveforms, one pulse a row")
        content = frames_as_pulses(content, (0,))
    columns = read_phases(path)
    if len(columns["phase_deg"]) != len(content):
        raise ValueError(
            f"it holds {len(content):,} pulses, but {path} has {len(columns['phase_deg']):,} phases"
        )
    if "amplitude" in columns:
        columns["height"] = columns["amplitude"]
    return content.with_(**columns).acquired(phase_from="instrument")
