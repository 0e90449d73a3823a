"""Cut a stream into windows, consecutive or around its pulses, however it is chunked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import real_array
from pdfast.data.cutting import Cutting
from pdfast.data.measures import Columns, measure, peak_columns
from pdfast.data.pulses import Acquisition, Pulses

Samples = NDArray[Any]

PIECE_SAMPLES = 2**21  # The most that is worked at once, which bounds memory.

# The baseline runs straight across a block. At this many blocks a second it misses a 60 Hz wave by
# 0.03% of its peak. A block also has to be well longer than a pulse, or it would follow the pulse.
_BASELINE_BLOCKS_A_SECOND = 8000
_BASELINE_BLOCK_RANGE = (512, 2048)
_LONGEST_BASELINE_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Windows:
    """A batch of windows. Consecutive ones are not measured until they are needed as pulses."""

    waveforms: Samples  # (n, window), or (n, 2, window)
    starts: NDArray[np.int64]
    peaks: Columns | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Windows":
        peaks = self.peaks and {name: column[rows] for name, column in self.peaks.items()}
        return Windows(self.waveforms[rows], self.starts[rows], peaks)

    def pulses(self, cutting: Cutting, frame: int, threads: int) -> Pulses:
        """With times from the frame's start, and no phases."""
        columns = self.peaks
        if columns is None:
            columns = measure(self.waveforms, threads)
            columns["sample"] += self.starts
        return Pulses.of(
            **columns,
            waveforms=self.waveforms,
            time_s=columns["sample"] / (cutting.fs or np.nan),
            phase_deg=np.full(len(self), np.nan),
            voltage_v=np.full(len(self), np.nan),
            frame=np.full(len(self), frame),
            fs=cutting.fs,
            unit=cutting.unit,
            cutting=cutting,
            acquisition=Acquisition(cutting.channels),
        )


def no_windows(channels: int, window: int, dtype: Any) -> Windows:
    return Windows(_as_rows(np.empty((channels, 0, window), dtype)), np.empty(0, np.int64))


def _as_rows(windows: Samples) -> Samples:
    """From (channels, n, window)."""
    return windows[0] if len(windows) == 1 else windows.transpose(1, 0, 2)


class Slicer:
    """Consecutive windows. What is left at the end, short of a window, gives none."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._rest: Samples | None = None
        self.searched_to = 0

    def feed(self, chunk: Samples) -> list[Windows]:
        """`chunk` is (channels, samples). The windows are views of it."""
        pieces = []
        if self._rest is not None:
            missing = self._window - self._rest.shape[1]
            pieces.append(np.concatenate([self._rest, chunk[:, :missing]], axis=1))
            chunk = chunk[:, missing:]
        pieces.append(chunk)
        self._rest = None
        return [windows for piece in pieces for windows in self._cut(piece)]

    def close(self) -> list[Windows]:
        return []

    def _cut(self, piece: Samples) -> list[Windows]:
        count, left = divmod(piece.shape[1], self._window)
        if left:
            self._rest = piece[:, -left:].copy()  # The caller may reuse its buffer.
        if count == 0:
            return []
        windows = piece[:, : count * self._window].reshape(len(piece), count, self._window)
        starts = self.searched_to + self._window * np.arange(count)
        self.searched_to += count * self._window
        return [Windows(_as_rows(windows), starts)]


class Finder:
    """A window around each pulse that reaches a level, or that the predictor trigger finds."""

    def __init__(self, cutting: Cutting, channels: int) -> None:
        self._window, self._peak_place = cutting.window, cutting.peak_place or 0
        block = np.clip((cutting.fs or np.inf) / _BASELINE_BLOCKS_A_SECOND, *_BASELINE_BLOCK_RANGE)
        block = max(int(block), min(2 * self._window, _LONGEST_BASELINE_BLOCK))
        self._finder = _core.Finder(channels, cutting.level, self._window - self._peak_place, block)
        self._held: list[Samples] = []
        self._held_from = self._end = 0

    @property
    def floor(self) -> float:
        """The height at which a steep pulse is sure to be found."""
        return self._finder.sensitivity

    @property
    def searched_to(self) -> int:
        """No pulse that is still to come lies before this sample."""
        return self._held_from

    def feed(self, chunk: Samples) -> list[Windows]:
        """`chunk` is (channels, samples)."""
        self._end += chunk.shape[1]
        if self._end < max(self._finder.waits_for, self._window):
            self._held.append(chunk.copy())  # The caller may reuse its buffer.
            return []
        return self._search(np.concatenate([*self._held, chunk], 1) if self._held else chunk, False)

    def close(self) -> list[Windows]:
        long_enough = self._end >= self._window
        return self._search(np.concatenate(self._held, axis=1), True) if long_enough else []

    def _search(self, held: Samples, last: bool) -> list[Windows]:
        origin = self._held_from
        peak, channel, baseline, polarity = self._finder.advance(held, origin, last)
        self._held_from = max(self._finder.needs_from - self._window, 0)
        self._held = [held[:, self._held_from - origin :].copy()]
        if len(peak) == 0:
            return []
        columns = peak_columns(peak, held[channel, peak - origin], baseline, polarity)
        return [windows_at(columns, held, origin, self._window, self._peak_place)]


def windows_at(peaks: Columns, held: Samples, origin: int, window: int, place: int) -> Windows:
    """Each peak lies at `place` in its window. At either end of the record it moves inward."""
    starts = np.clip(peaks["sample"] - place, 0, origin + held.shape[1] - window)
    waveforms = _as_rows(sliding_window_view(held, window, axis=1)[:, starts - origin])
    flat_topped = measure(waveforms, 1)["clipped"]
    return Windows(waveforms, starts, peaks | {"clipped": peaks["clipped"] | flat_topped})


def cutter_for(cutting: Cutting, channels: int) -> Slicer | Finder | None:
    """None where the automatic trigger's search does the cutting."""
    if cutting.trigger is None:
        return Slicer(cutting.window)
    return Finder(cutting, channels) if cutting.level or cutting.by_predictor else None


def pieces(samples: Samples, name: str) -> Iterator[tuple[Samples, bool]]:
    """(channels, n) in checked pieces, and whether each is the last."""
    for start in range(0, samples.shape[1], PIECE_SAMPLES):
        end = start + PIECE_SAMPLES
        yield checked_samples(samples[:, start:end], name, start), end >= samples.shape[1]


def checked_samples(samples: Samples, name: str, origin: int = 0) -> Samples:
    """(channels, n) in a type that the kernels read, and finite. It starts at sample `origin`."""
    samples = real_array(samples, name)
    for start in range(0, samples.shape[1] if samples.dtype.kind == "f" else 0, PIECE_SAMPLES):
        if not (finite := np.isfinite(samples[:, start : start + PIECE_SAMPLES])).all():
            index = origin + start + np.argmin(finite.all(axis=0))
            raise ValueError(f"sample {index} of {name} is NaN or infinite")
    return samples
