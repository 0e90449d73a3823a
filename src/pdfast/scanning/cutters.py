"""Cut a stream into pulses, in fixed windows or at a trigger level, however it is chunked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast.pulses import Cutting

Samples = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Cuts:
    """Pulses (n, channels, window), and of each one's peak the sample, value and baseline."""

    pulses: Samples
    sample: NDArray[np.int64]
    amplitude: Samples
    baseline: NDArray[np.float64]

    @classmethod
    def of_windows(cls, windows: Samples, starts: NDArray[np.int64] | int, threads: int) -> "Cuts":
        rows = np.arange(len(windows))

        def peaks(channel: Samples) -> list[Samples]:
            place, baseline = _core.window_peaks(channel, threads)
            return [place, channel[rows, place], baseline]

        best = peaks(windows[:, 0])
        for channel in range(1, windows.shape[1]):
            other = peaks(windows[:, channel])
            higher = abs(other[1] - other[2]) > abs(best[1] - best[2])
            best = [np.where(higher, *both) for both in zip(other, best, strict=True)]
        return cls(windows, starts + best[0], best[1], best[2])


class FixedWindows:
    """Consecutive windows. What is left at the end, short of a window, gives none."""

    def __init__(self, window: int, threads: int) -> None:
        self._window, self._threads = window, threads
        self._rest: Samples | None = None
        self._next_start = 0

    def feed(self, chunk: Samples) -> list[Cuts]:
        """`chunk` is (channels, samples). The cuts are views of it."""
        pieces = []
        if self._rest is not None:
            missing = self._window - self._rest.shape[1]
            pieces.append(np.concatenate([self._rest, chunk[:, :missing]], axis=1))
            chunk = chunk[:, missing:]
        pieces.append(chunk)
        self._rest = None
        return [cuts for piece in pieces for cuts in self._cut(piece)]

    def close(self) -> list[Cuts]:
        return []

    def _cut(self, piece: Samples) -> list[Cuts]:
        count, left = divmod(piece.shape[1], self._window)
        if left:
            self._rest = piece[:, -left:].copy()  # The caller may reuse its buffer.
        if count == 0:
            return []
        windows = piece[:, : count * self._window].reshape(len(piece), count, self._window)
        starts = self._next_start + self._window * np.arange(count)
        self._next_start += count * self._window
        return [Cuts.of_windows(windows.transpose(1, 0, 2), starts, self._threads)]


class TriggeredWindows:
    """A window around each peak. At either end of the record it moves inward, and is not padded."""

    def __init__(self, window: int, level: float, peak_place: int) -> None:
        self._window, self._level, self._peak_place = window, level, peak_place
        self._reach = window - peak_place
        self._history = max(_core.RINGING_REACHES * self._reach, window, _core.TRIGGER_BLOCK)
        self._held: list[Samples] = []
        self._held_from = self._searched_to = self._end = 0

    def feed(self, chunk: Samples) -> list[Cuts]:
        self._held.append(chunk.copy())
        self._end += chunk.shape[1]
        # Whole blocks, with a window's length after them, so that chunking changes nothing.
        return self._search((self._end - self._window) // _core.TRIGGER_BLOCK * _core.TRIGGER_BLOCK)

    def close(self) -> list[Cuts]:
        return self._search(self._end) if self._end >= self._window else []

    def _search(self, end: int) -> list[Cuts]:
        if end <= self._searched_to:
            return []
        held, origin = np.concatenate(self._held, axis=1), self._held_from
        peak, channel, baseline = _core.trigger_peaks(
            held, self._searched_to - origin, end - origin, self._level, self._reach
        )
        self._searched_to, self._held_from = end, max(end - self._history, 0)
        self._held = [held[:, self._held_from - origin :].copy()]
        if len(peak) == 0:
            return []
        starts = np.clip(peak - self._peak_place, 0, held.shape[1] - self._window)
        windows = np.lib.stride_tricks.sliding_window_view(held, self._window, axis=1)
        return [
            Cuts(windows.transpose(1, 0, 2)[starts], origin + peak, held[channel, peak], baseline)
        ]


def cutter_for(cutting: Cutting, threads: int) -> FixedWindows | TriggeredWindows:
    if cutting.trigger is None:
        return FixedWindows(cutting.window, threads)
    return TriggeredWindows(cutting.window, cutting.trigger, cutting.peak_place or 0)
