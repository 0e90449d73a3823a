"""Drives the C++ engine for `cut`, `diagnose` and `Scanner`. A file is a stream that ends."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast._progress import report
from pdfast.acquire.inputs import PIECE_SAMPLES, channel_samples, kernel_samples, require_finite
from pdfast.acquire.roles import Role
from pdfast.acquire.signal import Purpose, Signal
from pdfast.acquire.sync import Voltage
from pdfast.acquire.take import Take
from pdfast.data.cutting import Cutting
from pdfast.data.events import Table
from pdfast.data.recording import Recording
from pdfast.setup import Setup


class Acquirer:
    """The engine, and what it has given of each signal so far.

    Args:
        recording: the file; or for a stream, one that has its rate and its channels' names.
        cuttings: how to cut each signal, by its channels.

    Attributes:
        fed: the samples of each channel so far.
    """

    def __init__(
        self,
        recording: Recording,
        cuttings: dict[tuple[int, ...], Cutting],
        voltage: Voltage | None,
        setup: Setup,
        purpose: Purpose,
    ) -> None:
        self._recording, self._voltage, self._setup = recording, voltage, setup
        self._is_stream, self._threads = purpose.is_stream, thread_count(setup.threads)
        self.signals = [
            Signal(
                indices, cuttings[indices], role or Role(), len(recording.samples), setup, purpose
            )
            for indices, role in zip_longest(cuttings, purpose.roles)
        ]
        plans = [signal.plan for signal in self.signals]
        self.engine = _core.Acquirer(
            recording.fs or 0, plans, voltage.fs if voltage else 0, setup.voltage or "ac"
        )
        self._has_windows = any(signal.windows for signal in self.signals)
        self.fed = self._frame = self._start = 0

    @property
    def rows(self) -> int:
        """All that it holds of what grows with the stream: pulses, cycles and the meter's steps."""
        return self.engine.entries + sum(s.table.count + s.step_count for s in self.signals)

    def feed(
        self, frames: NDArray[Any], sync: NDArray[Any] | None, ends: bool = False
    ) -> list[tuple[int, Table]] | None:
        """Take (frames, channels, samples), and (frames, 1, samples) of the sync.

        In a stream, gives the new events of each signal by its number; or None if nothing has
        changed, which is the usual case with short chunks.
        """
        has_news, (count, _, length) = (
            self.engine.feed(frames, sync, ends, self._threads),
            frames.shape,
        )
        events = self._collect(frames, has_news) if has_news or self._has_windows else None
        self.fed += count * length
        self._frame, self._start = (
            (self._frame + count, 0) if ends else (self._frame, self._start + length)
        )
        return events

    def feed_recording(self) -> None:
        frames = kernel_samples(self._recording.samples)
        sync = kernel_samples(self._voltage.samples)[:, None] if self._voltage else None
        try:
            self._feed_in_pieces(frames, sync)
        except _core.BadSample:
            self._name_bad_sample(frames, sync)
            raise

    def take(self) -> Take:
        """All so far, as if the samples ended here. A stream's acquirer stays as it is."""
        engine = self.engine.copy() if self._is_stream else self.engine
        engine.finish(self._threads)
        length = self.fed // len(self._recording.samples)
        return Take(engine, self.signals, self._recording, length, self._voltage, self._setup)

    def _collect(self, frames: NDArray[Any], has_news: bool) -> list[tuple[int, Table]]:
        events = []
        for index, signal in enumerate(self.signals):
            if has_news:
                signal.add(collected := signal.collected(self.engine, index))
                if self._is_stream and len(collected.batch.rows["sample"]):
                    events.append((index, signal.events_of(collected.batch.rows)))
            events += [
                (index, table) for table in signal.score_windows(frames, self._frame, self._start)
            ]
        return events

    def _feed_in_pieces(self, frames: NDArray[Any], sync: NDArray[Any] | None) -> None:
        count, _, length = frames.shape
        if not all(signal.is_searched for signal in self.signals):  # The search would notice one.
            self._name_bad_sample(frames, None)
        at_once, parts = max(PIECE_SAMPLES // length, 1), math.ceil(length / PIECE_SAMPLES)
        for first, part in np.ndindex(math.ceil(count / at_once), parts):

            def piece(samples: NDArray[Any], first: int = first, part: int = part) -> NDArray[Any]:
                begin, end = (n * samples.shape[2] // parts for n in (part, part + 1))
                return samples[first * at_once : (first + 1) * at_once, :, begin:end]

            self.feed(piece(frames), None if sync is None else piece(sync), part + 1 == parts)
            report(self.fed / (count * length))

    def _name_bad_sample(self, frames: NDArray[Any], sync: NDArray[Any] | None) -> None:
        if sync is not None:
            require_finite(sync, "the sync")
        for signal in self.signals:
            require_finite(channel_samples(frames, signal.indices), "the signal")
