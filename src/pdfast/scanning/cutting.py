"""Cut training pulses from a recording."""

from dataclasses import replace

import numpy as np

from pdfast._arguments import MAX_PULSE_SAMPLES, whole_number
from pdfast.pulses import MIN_PULSE_SAMPLES, Cutting, Pulses
from pdfast.scanning.cutters import cutter_for
from pdfast.scanning.scanner import PIECE_SAMPLES, require_finite
from pdfast.scanning.sources import Channels, Signal, Source, holds_pulses, opened

DEFAULT_WINDOW = 200


def cut(
    source: Source,
    *,
    fs: float | None = None,
    channel: Channels = 0,
    window: int | None = None,
    trigger: float | None = None,
    layout: str | None = None,
) -> Pulses:
    """Pulses (n, window), or (n, 2, window) from two channels, that remember how they were cut.

    Args:
        source: a path, a Recording, or a 1-D array.
        fs: the sample rate in hertz, if the source gives none.
        channel: a name or an index from 0; or two, for the two loops of an antenna.
        window: samples a pulse. The default is 200, except that short frames, such as the rows
            of a table of pulses, are kept whole unless there is a trigger.
        trigger: cut a window around each peak this far from the baseline, in the samples' unit.
            Without it the windows are consecutive.
        layout: as for `read`.

    >>> cut(np.random.default_rng(0).normal(size=1000), fs=200e6).shape
    (5, 200)
    """
    with opened(source, fs, layout) as recording:
        signal = Signal.of(recording, channel)
        _, channel_count, length = signal.samples.shape
        if window is None:
            whole = trigger is None and holds_pulses(recording, channel_count)
            window = length if whole else DEFAULT_WINDOW
        window = whole_number(
            window, "window, a pulse's length,", MIN_PULSE_SAMPLES, MAX_PULSE_SAMPLES
        )
        require_room(length, window)
        peak_place = None if trigger is None else window // 4
        cutting = Cutting(
            window, recording.fs, trigger, peak_place, length, signal.unit, signal.names
        )
        return cut_like(signal, cutting)


def cut_like(signal: Signal, cutting: Cutting) -> Pulses:
    frames, channel_count, length = signal.samples.shape
    window = cutting.window
    if cutting.trigger is None or length == window:
        usable = signal.samples[:, :, : length // window * window]
        windows = usable.reshape(frames, channel_count, -1, window).transpose(0, 2, 1, 3)
        pulses = windows.reshape(-1, channel_count, window)
    else:
        found = [np.empty((0, channel_count, window), signal.piece(0, 0, slice(0)).dtype)]
        for frame in range(frames):
            cutter = cutter_for(cutting, 1)
            for start in range(0, length, PIECE_SAMPLES):
                chunk = signal.piece(frame, slice(None), slice(start, start + PIECE_SAMPLES))
                require_finite(chunk, f"frame {frame}", start)
                found += [cuts.pulses for cuts in cutter.feed(chunk)]
            found += [cuts.pulses for cuts in cutter.close()]
        pulses = np.concatenate(found)
    return Pulses.of(
        pulses if channel_count == 2 else pulses[:, 0], replace(cutting, frame_length=length)
    )


def require_room(length: int, window: int) -> None:
    if length < window:
        raise ValueError(
            f"wrong pulse length: row 0 has {length} samples, and a window takes {window}"
        )
