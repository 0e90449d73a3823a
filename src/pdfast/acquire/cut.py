"""Cut a recording into pulses."""

from dataclasses import replace

import numpy as np

from pdfast._arguments import MAX_PULSE_SAMPLES, thread_count, whole_number
from pdfast._atomic import FilePath
from pdfast._releasing import releasing_on_error
from pdfast.acquire.channels import (
    Channels,
    channel_samples,
    holds_pulses,
    listed,
    named_indices,
    other_indices,
)
from pdfast.acquire.folding import folded
from pdfast.acquire.inputs import Input, Names, duration, frames_as_pulses, opened, with_over_range
from pdfast.acquire.search import Search
from pdfast.acquire.voltage import Sync, Voltage, voltage_for
from pdfast.acquire.windows import (
    Finder,
    Samples,
    Slicer,
    Windows,
    checked_samples,
    cutter_for,
    no_windows,
    pieces,
)
from pdfast.data.cutting import MIN_PULSE_SAMPLES, Cutting, Trigger, check_trigger
from pdfast.data.measures import at_range_ends
from pdfast.data.pulses import Floats, Pulses
from pdfast.data.recording import Recording

DEFAULT_WINDOW = 200
_FEWEST_WINDOWS_A_FRAME = 5  # Shorter frames are pulses of the wrong length, not records.


@releasing_on_error
def cut(
    source: Input,
    *,
    fs: float | None = None,
    channel: Channels | None = None,
    window: int | None = None,
    trigger: Trigger = None,
    sync: Sync | None = None,
    mains: float | None = None,
    layout: str | None = None,
    phases: FilePath | None = None,
    columns: Names | None = None,
) -> Pulses:
    """Cut a recording into pulses, each with its time, phase and height.

    Args:
        source: a path, a Recording, Pulses, or an array: one trace, or one pulse a row.
        fs: the sample rate in hertz, if the source gives none.
        channel: a name or an index from 0; or two, for the two loops of an antenna. The default
            is the first that is not the sync.
        window: samples a pulse. The default is 200, except that short frames, such as the rows
            of a table of pulses, are kept whole unless there is a trigger level.
        trigger: "auto" finds the pulses that stand out from the background, under radio too.
            A number takes each peak that far from the baseline, in the samples' unit. With None
            the windows are consecutive.
        sync: the mains voltage: a channel, an array, or another file of the same acquisition.
        mains: the mains frequency in hertz, at which to fold the times if there is no sync.
        layout, columns: as for `read`.
        phases: a file with the phase of each row of a table of waveforms.

    Returns:
        Pulses, with waveforms of shape (n, window), or (n, 2, window) from two channels.

    >>> from pdfast import simulate
    >>> record = simulate.record(400_000, fs=20e6, discharges=30)
    >>> cut(record.signal, fs=record.fs, trigger="auto", sync=record.sync)
    <Pulses: 30 waveforms of 200 samples>
    """
    with opened(source, fs, layout, phases, columns) as content:
        if isinstance(content, Pulses):
            pulses = as_given(content, channel, window, trigger, sync)
        else:
            voltage = voltage_for(content, sync)
            taken = voltage.index if voltage else None
            first = other_indices(content, taken)[:1]
            indices = first if channel is None else named_indices(content, channel, taken)
            if len(indices) > 2:
                raise ValueError(f"give one channel, or two for two loops, not {channel!r}")
            cutting = cutting_for(content, indices, window, trigger)
            pulses = with_over_range(
                pulses_of(content, indices, cutting, voltage), content, indices
            )
        return pulses if mains is None else folded(pulses, mains)


def as_given(
    pulses: Pulses, channel: Channels | None, window: int | None, trigger: Trigger, sync: object
) -> Pulses:
    """Pulses are cut already. A level keeps those that reach it, and other options must fit."""
    check_trigger(trigger)
    if sync is not None:
        raise ValueError("pulses that are already cut take no sync: give their phases, or mains=")
    if not {str(one) for one in listed(channel)} <= {"0", "1", *pulses.acquisition.channels}:
        raise ValueError(f"there is no channel {channel!r}: the source holds pulses of its own")
    if window is not None and pulses.cutting and window != pulses.cutting.window:
        raise ValueError(f"the pulses are cut to {pulses.cutting.window} samples, not {window}")
    if trigger is None or trigger == "auto":
        return pulses
    floor = max(trigger, pulses.acquisition.floor or 0)
    return pulses[abs(pulses.height) >= trigger].acquired(floor=floor, duration_s=pulses.duration_s)


def cutting_for(
    recording: Recording, indices: tuple[int, ...], window: int | None, trigger: Trigger
) -> Cutting:
    """What the options of `cut` mean for this recording."""
    check_trigger(trigger)
    length = recording.samples.shape[2]
    if window is None:
        whole = trigger in (None, "auto") and holds_pulses(recording, len(indices))
        window = length if whole else DEFAULT_WINDOW
    whole_number(window, "window, a pulse's length,", MIN_PULSE_SAMPLES, MAX_PULSE_SAMPLES)
    if trigger == "auto" and window == length:
        trigger = None  # The instrument's own trigger has found these pulses.
    peak_place = None if trigger is None else window // 4
    return _placed(Cutting(int(window), None, trigger, peak_place), recording, indices)


def cutting_like(trained: Cutting, recording: Recording, indices: tuple[int, ...]) -> Cutting:
    """A model's cutting on this recording. Refuses one that cannot be cut in that way."""
    trained.require_rate(recording.fs)
    length = recording.samples.shape[2]
    if length > trained.window:
        trained.require_unit(recording.units[indices[0]])
        short = length < _FEWEST_WINDOWS_A_FRAME * trained.window
        unlike = trained.trigger is None and length != trained.frame_length
        if short and unlike and holds_pulses(recording, len(indices)):
            raise _wrong_length(length, trained.window)
    return _placed(trained, recording, indices)


def _placed(cutting: Cutting, recording: Recording, indices: tuple[int, ...]) -> Cutting:
    length = recording.samples.shape[2]
    if length < cutting.window:
        raise _wrong_length(length, cutting.window)
    return replace(
        cutting,
        fs=recording.fs or cutting.fs,
        frame_length=length,
        unit=recording.units[indices[0]],
        channels=tuple(recording.channels[index] for index in indices),
    )


def _wrong_length(length: int, window: int) -> ValueError:
    return ValueError(
        f"wrong pulse length: row 0 has {length} samples, and a window takes {window}"
    )


def pulses_of(
    recording: Recording,
    indices: tuple[int, ...],
    cutting: Cutting,
    voltage: Voltage | None,
) -> Pulses:
    """All the pulses of one channel, or of two loops."""
    recording = replace(recording, fs=cutting.fs)
    if cutting.frame_length == cutting.window:
        pulses = frames_as_pulses(recording, indices).with_(cutting=cutting)
        return voltage.synchronised(pulses) if voltage else pulses

    samples = channel_samples(recording, indices)
    parts, floors = [], []
    for frame, trace in enumerate(samples):
        name = f"frame {frame}" if len(samples) > 1 else "the signal"
        batches, floor = _cut_frame(trace, name, cutting)
        parts += [windows.pulses(cutting, frame, thread_count(None)) for windows in batches]
        floors.append(floor)
    pulses = Pulses.joined(parts)
    pulses = pulses.with_(
        time_s=pulses.time_s + frame_starts(recording)[pulses.frame],
        clipped=at_range_ends(pulses.amplitude, pulses.clipped, np.asarray(pulses)),
    ).acquired(
        date=recording.date,
        duration_s=duration(recording),
        searched=samples[:, 0].size,
        floor=max(floors) or None,
    )
    return voltage.synchronised(pulses) if voltage else pulses


def frame_starts(recording: Recording) -> Floats:
    """In seconds; NaN where they are unknown."""
    times = recording.frame_times
    return np.full(len(recording.samples), np.nan) if times is None else times


def _cut_frame(trace: Samples, name: str, cutting: Cutting) -> tuple[list[Windows], float]:
    """At least one batch of windows, and the trigger's floor, or 0."""
    if cutting.trigger is None:  # In one batch, the windows are a view of the recording.
        return Slicer(cutting.window).feed(checked_samples(trace, name)), 0
    batches: list[Windows] = []
    floor = 0.0
    if isinstance(finder := cutter_for(cutting, len(trace)), Finder):
        for piece, _ in pieces(trace, name):
            batches += finder.feed(piece)
        batches, floor = batches + finder.close(), finder.floor
    else:
        search = Search(cutting.fs, len(trace), cutting.window, cutting.peak_place)
        for piece, is_last in pieces(trace, name):
            if found := search.feed(piece, last=is_last):
                batches += [found.windows] if found.windows else []
                floor = max(floor, found.sensitivity[0])
    return batches or [no_windows(len(trace), cutting.window, piece.dtype)], floor
