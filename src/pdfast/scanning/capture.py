"""Scan a whole recording: its events, and a verdict."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import thread_count
from pdfast.io import Recording
from pdfast.pulses import Cutting, common_peak_place
from pdfast.scanning.cutters import Cuts
from pdfast.scanning.cutting import require_room
from pdfast.scanning.events import Capture, Events, blank_events, heights, is_discharge
from pdfast.scanning.phase import MAINS_RANGE_HZ
from pdfast.scanning.scanner import PIECE_SAMPLES, Scanner, events_of, scan_rate
from pdfast.scanning.sources import Channels, Signal, Source, holds_pulses, opened
from pdfast.verdict import Verdict, judge, no_verdict

if TYPE_CHECKING:
    from pdfast.models import Model

_STRONGEST = 4
_FEWEST_WINDOWS_A_FRAME = 5  # Shorter frames are pulses of the wrong length, not records.
_SILENCE = 1 / 50  # A live signal's range is more than this share of its trigger level.


def scan(
    model: "Model",
    source: Source,
    *,
    fs: float | None = None,
    channel: Channels | None = 0,
    sync: int | str | ArrayLike | None = None,
    layout: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Events:
    """Cut `source` as the model's training pulses were cut, and label every pulse.

    Args:
        source: a path, a Recording, or a 1-D array; (2, samples) for a two-loop model.
        fs: the sample rate in hertz, if the source gives none. The default is the model's.
        channel: a name or an index from 0. A two-loop model takes two, by default (0, 1).
            None takes the channel that the model was trained on, if there is one of that name.
        sync: the channel, or a 1-D array, that holds the mains voltage.
        layout: as for `read`.
        progress: called now and then with the share of the work that is done.

    >>> from pdfast import NoiseDetector, simulate
    >>> detector = NoiseDetector().fit(simulate.noise(1000))
    >>> scan(detector, simulate.discharges(50).ravel(), fs=200e6).verdict.pd_present
    True
    """
    scan_rate(model, None)
    if model.channel_count == 2 and isinstance(source, np.ndarray) and source.ndim == 2:
        source = source[None]
    with opened(source, fs, layout) as recording:
        rate = scan_rate(model, recording.fs)
        signal = suited_signal(model, recording, channel)
        voltage = _sync_voltage(recording, signal, sync)
        if signal.samples.shape[2] == model.cutting_.window and voltage is None:
            parts = _events_of_pulses(model, signal, rate)
        else:
            parts = _events_of_records(model, signal, voltage, rate)
        collected = bytearray()  # It grows in place: joining a list would hold the events twice.
        for part, done in parts:
            collected += part.tobytes()
            if progress:
                progress(done)
        events = np.frombuffer(collected, blank_events(0, model.label_names.dtype).dtype).view(
            Events
        )
        times = recording.frame_times
        events["time_s"] += np.nan if times is None else times[events["frame"]]
        events.verdict = _verdict(model, events, signal)
        events.capture = _capture(events, recording, signal, model.cutting_, rate)
        return events


def suited_signal(model: "Model", recording: Recording, channel: Channels | None) -> Signal:
    """Refuses one that cannot be cut as the model's training pulses were."""
    cutting = model.cutting_
    if channel is None and cutting.channels and set(cutting.channels) <= set(recording.channels):
        channel = [recording.channels.index(name) for name in cutting.channels]
    signal = Signal.of(
        recording, range(model.channel_count) if channel in (None, 0) else channel or ()
    )
    _, channel_count, length = signal.samples.shape
    if channel_count != model.channel_count:
        raise ValueError(f"this model takes {model.channel_count} channel(s), not {channel_count}")
    cutting.require_rate(recording.fs)
    require_room(length, cutting.window)
    if length == cutting.window:
        return signal
    cutting.require_unit(signal.unit)
    short = (
        holds_pulses(recording, channel_count) and length < _FEWEST_WINDOWS_A_FRAME * cutting.window
    )
    if short and cutting.trigger is None and length != cutting.frame_length:
        raise ValueError(
            f"wrong pulse length: row 0 has {length} samples, and the model takes {cutting.window}"
        )
    return signal


def _sync_voltage(recording: Recording, signal: Signal, sync: Any) -> NDArray[Any] | None:
    """(frames, samples)."""
    if sync is None:
        return None
    if np.ndim(sync) == 0:
        index = recording.channel_index(sync)
        if index in signal.indices:
            raise ValueError(f"channel {sync!r} cannot be both the signal and the sync")
        return recording.samples[:, index]
    voltage = np.atleast_2d(sync)
    if voltage.shape != signal.samples[:, 0].shape:
        raise ValueError(
            f"the sync's length differs from the signal's: its shape is {np.shape(sync)}"
        )
    return voltage


def _events_of_pulses(
    model: "Model", signal: Signal, fs: float | None
) -> Iterator[tuple[NDArray[Any], float]]:
    frames, _, length = signal.samples.shape
    step = PIECE_SAMPLES // length
    for start in range(0, frames, step):
        pulses = signal.piece(slice(start, start + step))
        if not (finite := np.isfinite(pulses).all(axis=(1, 2))).all():
            raise ValueError(f"row {start + np.argmin(finite)} holds NaN or infinity")
        events = events_of(model, Cuts.of_windows(pulses, 0, thread_count(model.threads)), fs)
        events["frame"] = start + np.arange(len(pulses))
        yield events, (start + len(pulses)) / frames


def _events_of_records(
    model: "Model", signal: Signal, voltage: NDArray[Any] | None, fs: float | None
) -> Iterator[tuple[NDArray[Any], float]]:
    frames, _, length = signal.samples.shape
    step = PIECE_SAMPLES // model.cutting_.window * model.cutting_.window
    synchronised = False
    for frame in range(frames):
        scanner = Scanner(model, fs)
        for start in [*range(0, length, step), length]:
            span = slice(start, start + step)
            try:
                sync = None if voltage is None else voltage[frame, span]
                events = (
                    scanner.feed(signal.samples[frame, :, span], sync)
                    if start < length
                    else scanner.close()
                )
            except ValueError as error:
                raise ValueError(f"frame {frame}: {error}" if frames > 1 else str(error)) from error
            events["frame"] = frame
            yield events, (frame + min(start + step, length) / length) / frames
        synchronised |= scanner.sync_found
    if voltage is not None and not synchronised:
        raise ValueError(
            f"the sync shows no whole cycle of a voltage from {MAINS_RANGE_HZ[0]} to "
            f"{MAINS_RANGE_HZ[1]} Hz: check its channel and the sample rate, or scan without it"
        )


def _verdict(model: "Model", events: Events, signal: Signal) -> Verdict:
    cutting = model.cutting_
    if len(events) == 0:
        ends = [signal.samples.max(axis=2), signal.samples.min(axis=2)]
        if (ends[0].astype(float) - ends[1]).min() < _SILENCE * (cutting.trigger or 0):
            return no_verdict(
                "the signal is flat, or far below the trigger level. Check the sensor and the unit"
            )
        return Verdict(
            False, 1.0, "No partial discharge found: no pulse reached the trigger level."
        )
    if _cut_unlike_training(cutting, events, signal):
        return no_verdict(
            "the model was trained on triggered pulses, whose trigger level it does not know, "
            "so it flags any fixed window. Train it on a record, with a trigger level"
        )
    return judge(model.noise_tail_, events["score"])


def _cut_unlike_training(cutting: Cutting, events: Events, signal: Signal) -> bool:
    """Whether most windows are flagged, and their peaks lie anywhere, unlike those in training."""
    in_windows = cutting.trigger is None and signal.samples.shape[2] > cutting.window
    return (
        in_windows
        and cutting.peak_place is not None
        and is_discharge(events).mean() > 0.5
        and common_peak_place(events["sample"] % cutting.window, cutting.window) is None
    )


def _duration(recording: Recording, fs: float | None) -> float | None:
    """Short frames were triggered, so the instrument also watched the time between them."""
    frames, _, length = recording.samples.shape
    if not fs:
        return None
    if not holds_pulses(recording):
        return frames * length / fs
    times = recording.frame_times
    return None if times is None else float(np.ptp(times)) + length / fs


def _capture(
    events: Events, recording: Recording, signal: Signal, cutting: Cutting, fs: float | None
) -> Capture:
    _, channel_count, length = signal.samples.shape
    flagged = np.flatnonzero(is_discharge(events))
    strongest = flagged[np.argsort(-abs(heights(events)[flagged]), kind="stable")[:_STRONGEST]]
    peaks = events["sample"][strongest]
    starts = peaks - (
        peaks % cutting.window if cutting.trigger is None else cutting.peak_place or 0
    )
    pulses = np.empty((len(strongest), channel_count, cutting.window), signal.samples.dtype)
    for row, start in enumerate(np.clip(starts, 0, length - cutting.window)):
        pulses[row] = signal.samples[
            events["frame"][strongest[row]], :, start : start + cutting.window
        ]
    duration = _duration(recording, fs)
    return Capture(
        fs,
        duration,
        signal.names,
        signal.unit,
        strongest,
        pulses if channel_count == 2 else pulses[:, 0],
    )
