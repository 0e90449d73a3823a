"""Consecutive windows of a signal, which take no trigger, and a model's scores of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data import events
from pdfast.data.clipping import clipped_pulses
from pdfast.data.cutting import Cutting
from pdfast.data.measures import Columns, figures_of, joined_columns, measure, shuffled_keys
from pdfast.data.pulses import Pulses
from pdfast.models.protocol import PulseModel
from pdfast.models.scores import SAMPLE
from pdfast.models.tally import Tally

_BATCH_SAMPLES = 2**21  # that are scored at once


def windows_of(frames: NDArray[Any], window: int) -> NDArray[Any]:
    """(n, window) or (n, 2, window), from (frames, loops, samples). Of one frame, it is a view.

    What is left at the end of a frame, short of a window, gives none.
    """
    count, loops = frames.shape[2] // window, frames.shape[1]
    parted = frames[..., : count * window].reshape(len(frames), loops, count, window)
    windows = parted.swapaxes(1, 2).reshape(-1, loops, window)
    return windows[:, 0] if loops == 1 else windows


def window_pulses(
    waveforms: NDArray[Any], frame: NDArray[Any], start: NDArray[Any], cutting: Cutting
) -> Pulses:
    """Of windows that start at these samples of these frames."""
    columns = measure(waveforms)
    return Pulses.of_windows(
        columns | {"frame": frame, "sample": start + columns["sample"]}, waveforms, cutting
    )


def with_clipping(pulses: Pulses) -> Pulses:
    """Of `window_pulses`, which know only their own flat tops."""
    waveforms = np.asarray(pulses)
    return pulses.with_(clipped=clipped_pulses(vars(pulses), figures_of(waveforms), waveforms))


class ScoredWindows:
    """Scores every window, counts the low scores, and keeps a sample that stands for the noise.

    Args:
        keeps_all: whether `feed` gives an event for every window, or for the flagged ones alone.
    """

    def __init__(self, model: PulseModel, cutting: Cutting, *, keeps_all: bool) -> None:
        self._model, self._cutting, self._keeps_all = model, cutting, keeps_all
        self.tally = Tally(model)
        self._rest: NDArray[Any] | None = None  # short of a window
        self._sample: list[Columns] = []
        self._sampled, self._limit = 0, np.uint64(2**64 - 1)

    def feed(self, frames: NDArray[Any], frame: int, start: int) -> Iterator[events.Table]:
        """`frames` is (frames, loops, samples), and goes on from sample `start` of this frame."""
        window = self._cutting.window
        if start % window and self._rest is not None:
            missing = -start % window
            self._rest = np.concatenate([self._rest, frames[..., :missing]], axis=2)
            if self._rest.shape[2] < window:
                return
            yield self._scored(self._rest, frame, start + missing - window)
            frames, start = frames[..., missing:], start + missing
        length = frames.shape[2] // window * window
        self._rest = frames[-1:, :, length:].copy()  # The caller may reuse its buffer.
        each = max(_BATCH_SAMPLES // window, 1) * window
        for first in range(0, len(frames), at_once := max(each // max(length, 1), 1)):
            for n in range(0, length, each):
                yield self._scored(
                    frames[first : first + at_once, :, n : n + each], frame + first, start + n
                )

    def sample(self, frame_length: int) -> Pulses:
        """Up to `SAMPLE` windows, spread over all."""
        window, loops = self._cutting.window, self._model.channel_count
        none = np.empty(0, np.int64)
        empty = {
            "waveforms": windows_of(np.empty((1, loops, 0)), window),
            "frame": none,
            "start": none,
        }
        kept = self._lowest_keys() if self._sample else empty
        cutting = replace(self._cutting, frame_length=max(frame_length, window))
        return with_clipping(
            window_pulses(kept["waveforms"], kept["frame"], kept["start"], cutting)
        )

    def _scored(self, frames: NDArray[Any], frame: int, start: int) -> events.Table:
        model, tally, window = self._model, self.tally, self._cutting.window
        waveforms = windows_of(frames, window)

        def places(rows: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
            later, number = np.divmod(rows, frames.shape[2] // window)
            return frame + later, start + window * number

        keys = shuffled_keys(tally.total + np.arange(len(waveforms)))
        if len(rows := np.flatnonzero(keys <= self._limit)):
            sampled = dict(zip(("frame", "start"), places(rows), strict=True))
            self._keep(sampled | {"waveforms": waveforms[rows], "key": keys[rows]})

        scores, labels = model.assess(waveforms, np.inf if self._keeps_all else tally.level)
        rows = np.flatnonzero(self._keeps_all | tally.is_low(scores))
        pulses = window_pulses(
            waveforms if self._keeps_all else waveforms[rows], *places(rows), self._cutting
        )
        tally.add(len(waveforms), scores[rows], labels[rows], pulses.clipped)
        table = events.events_of(pulses, scores[rows], labels[rows], model.label_names)
        return table if self._keeps_all else table[table["score"] <= 0]

    def _keep(self, windows: Columns) -> None:
        self._sample.append(windows)
        self._sampled += len(windows["key"])
        if self._sampled > 1.5 * SAMPLE:
            self._sample, self._sampled = [kept := self._lowest_keys()], SAMPLE
            self._limit = kept["key"].max()

    def _lowest_keys(self) -> Columns:
        windows = joined_columns(self._sample)
        rows = np.sort(np.argsort(windows["key"])[:SAMPLE])
        return {name: column[rows] for name, column in windows.items()}
