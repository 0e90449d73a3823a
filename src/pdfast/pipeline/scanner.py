"""Events and diagnoses from a live stream."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import number, real_array
from pdfast._threads import using_threads
from pdfast.acquire.inputs import require_finite
from pdfast.acquire.stream import Stream
from pdfast.decide.verdict import Verdict
from pdfast.models.protocol import PulseModel
from pdfast.pipeline.options import SetupSource, setup_of
from pdfast.pipeline.result import Diagnosis, Events, gravest_part
from pdfast.pipeline.stages import diagnosis_of

MOST_ROWS = 2**20  # pulses, cycles of the sync and steps of the meter, in one part of a take
_CHECKED_EVERY = 2**22  # samples; at fixed places, so that chunks change nothing


class Scanner:
    """Finds the pulses in a stream, and diagnoses it as `diagnose` does a file.

    Chunks of any size give the same events and the same diagnosis, in bounded memory. One Scanner
    serves one stream. Calls from several threads wait for each other.

    Args:
        model: a fitted detector, or a classifier of pulses. The stream is then cut as its training
            pulses were, and each event has its score and label.
        fs: the sample rate in hertz. The default is the model's.
        keep: "all" gives an event for every pulse. With a model, "flagged" gives the same events
            for those that score 0 or less, and only counts the rest, which is faster.
        channels: the name of each row of a chunk. Each is judged, unless `channel` chooses some or
            `sync` names it.
        setup, options: as for `diagnose`.

    Attributes:
        fs: the sample rate in hertz, or None if it is unknown.

    >>> from pdfast import simulate
    >>> record = simulate.record(10**6, fs=5e6, discharges=90, kinds="corona")
    >>> scanner = Scanner(fs=record.fs)
    >>> events = scanner.feed(record.signal, record.sync)
    >>> scanner.take().verdict.outcome
    'found'
    """

    def __init__(
        self,
        model: PulseModel | None = None,
        fs: float | None = None,
        *,
        keep: Literal["all", "flagged"] = "all",
        channels: Sequence[str] | None = None,
        setup: SetupSource = None,
        **options: Any,
    ) -> None:
        if keep not in ("all", "flagged"):
            raise ValueError(f"keep must be 'all' or 'flagged', not {keep!r}")
        given = {name: value for name, value in (("model", model), ("fs", fs)) if value is not None}
        own = setup_of(setup, options | given)
        if keep == "flagged" and own.model is None:
            raise ValueError("keep='flagged' takes a model, which does the flagging")
        self.fs = own.fs or (own.model.cutting_.fs if own.model else None)
        if own.mains:
            number(self.fs, "to fold at the mains frequency, the sample rate fs")
        for edit in own.review.edits if own.review else ():
            if "row" in edit.ranges:
                raise ValueError(f"the review's {edit.name} gives rows: in a stream, give time_s")
            if "time_s" in edit.ranges:
                number(self.fs, "for a review's times, the sample rate fs")
        self._setup = replace(own, fs=self.fs).for_many()
        self._stream = Stream(self._setup, channels, keeps_all=keep == "all")
        self._none = self._stream.no_events.view(Events)
        self._gravest: Diagnosis | None = None  # of the parts of this take that have ended
        self._parts = 0
        self._is_closed = False
        self._lock, self._is_torn = threading.Lock(), False  # A feed that raises leaves it torn.
        if own.review:  # One that does not fit is refused now, and not at the first take.
            self._part(ends=False)

    @property
    def scanned(self) -> int:
        """How many pulses the stream has had so far, whether or not their events were kept."""
        return self._stream.counts[0]

    @property
    def flagged(self) -> int:
        """How many of them scored 0 or less."""
        return self._stream.counts[1]

    @property
    def verdict(self) -> Verdict:
        """The verdict that `take` would give now. Each reading takes as long as a take."""
        with self._lock:
            self._require_whole()
            return self._whole(ends=False).verdict

    def take(self) -> Diagnosis:
        """The diagnosis of the samples since the last call. The stream goes on.

        Times count from the start of the stream. A take of over 2^20 rows, which are pulses, cycles
        and the meter's steps, is judged in consecutive parts, and gives the gravest of those.
        The next take starts here even if this one raises.
        """
        with self._lock:
            try:
                self._require_whole()
                return self._whole(ends=True)
            except Exception:
                self._stream.restart()
                self._is_torn = False
                raise
            finally:
                self._gravest, self._parts = None, 0

    def feed(self, chunk: ArrayLike, sync: ArrayLike | None = None) -> Events:
        """Take the next samples, (n,) or (channels, n), and the sync's, (n,).

        Returns the events that have become complete. The arrays may be reused afterwards. A chunk
        that is refused leaves the stream as it was.
        """
        with self._lock:
            self._require_whole()
            samples, voltage = self._checked(chunk, sync)
            self._is_torn = True
            self._feed(samples, voltage)
            events, self._is_torn = self._stream.release(), False
        return self._none if events is None else events.view(Events)

    def close(self) -> Events:
        """End the stream, and return the events that were still waiting. `take` still works."""
        with self._lock:
            if not (self._is_closed or self._is_torn):
                with using_threads(self._setup.threads):
                    self._stream.flush(self._stream.acquirer.take())
            events, self._is_closed = self._stream.release(), True
        return self._none if events is None else events.view(Events)

    def _require_whole(self) -> None:
        if self._is_torn:
            raise ValueError(
                "a feed was interrupted, so pulses since the last take may be missing and no "
                "verdict is given on them. The stream goes on after one call of take()"
            )

    def _feed(self, samples: NDArray[Any], voltage: NDArray[Any] | None) -> None:
        stream = self._stream
        while samples.shape[2] > (room := -stream.acquirer.fed % _CHECKED_EVERY):
            if room == 0 and stream.acquirer.rows > MOST_ROWS:
                self._gravest, self._parts = self._graver(self._part(ends=True)), self._parts + 1
            room = room or _CHECKED_EVERY
            stream.feed(samples[..., :room], None if voltage is None else voltage[..., :room])
            samples, voltage = samples[..., room:], None if voltage is None else voltage[..., room:]
        if samples.size:
            stream.feed(samples, voltage)

    def _checked(
        self, chunk: ArrayLike, sync: ArrayLike | None
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """As one frame: (1, channels, n), and (1, 1, n)."""
        if self._is_closed:
            raise ValueError("this Scanner is closed: make a new one for a new stream")
        stream, samples = self._stream, real_array(chunk, "chunk")
        samples = samples[None, None] if samples.ndim == 1 else samples[None]
        if samples.ndim != 3 or samples.shape[1] != stream.width:
            shape = f"({stream.width}, samples)" if stream.width > 1 else "(samples,)"
            named = ". Name its rows with channels=" * (samples.ndim == 3 and stream.width == 1)
            raise ValueError(
                f"this Scanner takes chunks of shape {shape}, not {np.shape(chunk)}{named}"
            )
        voltage = None if sync is None else real_array(sync, "sync")[None, None]
        if voltage is not None and voltage.shape[2:] != samples.shape[2:]:
            raise ValueError(
                f"the sync has shape {voltage.shape[2:]}, and the chunk {samples.shape[2]} samples"
            )
        if samples.dtype.kind == "f":
            require_finite(samples, "the signal", stream.position)
        if voltage is not None and voltage.dtype.kind == "f":
            require_finite(voltage, "the sync", stream.position)
        return samples, stream.sync_of(samples, voltage)

    def _part(self, *, ends: bool) -> Diagnosis:
        """Of the samples since the last part ended."""
        stream, start, setup = self._stream, self._stream.start, self._setup
        seconds = start / (self.fs or math.nan)
        if setup.review:
            setup = replace(setup, review=setup.review.counted_from(seconds))
        with using_threads(setup.threads):
            take = stream.acquirer.take()
            diagnosis = diagnosis_of(take.measurements(), setup, is_stream=True)
        if ends:
            stream.flush(take)
            stream.restart()
        return diagnosis.later_by(start, seconds)

    def _graver(self, part: Diagnosis) -> Diagnosis:
        return gravest_part([self._gravest, part]) if self._gravest else part

    def _whole(self, *, ends: bool) -> Diagnosis:
        diagnosis = self._graver(self._part(ends=ends))
        if not self._parts:
            return diagnosis
        note = f". This is the gravest of {self._parts + 1} parts of a long take"
        return replace(
            diagnosis, verdict=replace(diagnosis.verdict, reason=diagnosis.verdict.reason + note)
        )
