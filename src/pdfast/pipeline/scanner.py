"""Events and diagnoses from a live stream."""

import copy
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pdfast._arguments import number, real_array
from pdfast.acquire.cut import DEFAULT_WINDOW
from pdfast.acquire.folding import checked_mains
from pdfast.acquire.sync import PhaseTracker
from pdfast.acquire.voltage import sync_facts
from pdfast.acquire.windows import PIECE_SAMPLES, Samples, checked_samples
from pdfast.data.cutting import Cutting
from pdfast.decide.verdict import Verdict
from pdfast.models.protocol import PulseModel, require_fitted
from pdfast.pipeline.events import UNJUDGED, blank_events, joined
from pdfast.pipeline.intake import Intake
from pdfast.pipeline.result import Diagnosis, Events
from pdfast.pipeline.stages import Settings, diagnosis_of

_KEPT_PULSES = 2**14


class Scanner:
    """Finds the pulses in a stream, and diagnoses it as `diagnose` does a file.

    Chunks of any size give the same events and the same diagnosis, in bounded memory. One Scanner
    serves one stream, from one thread at a time.

    Args:
        model: a fitted detector, or a classifier of pulses. The stream is then cut as its training
            pulses were, and each event has its score and label.
        fs: the sample rate in hertz. The default is the model's.
        keep: "all" gives an event for every pulse. With a model, "flagged" gives the same events
            for those that score 0 or less, and only counts the rest, which is faster.
        mains: the frequency in hertz at which to fold the times, if there is no sync.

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
        mains: float | None = None,
    ) -> None:
        if keep not in ("all", "flagged"):
            raise ValueError(f"keep must be 'all' or 'flagged', not {keep!r}")
        if model is not None:
            require_fitted(model)
        elif keep == "flagged":
            raise ValueError("keep='flagged' takes a model, which does the flagging")
        cutting = model.cutting_ if model else Cutting(DEFAULT_WINDOW, None, "auto", 0)
        self.fs = cutting.fs if fs is None else number(fs, "the sample rate fs")
        cutting.require_rate(self.fs)
        if checked_mains(mains):
            number(self.fs, "to fold at the mains frequency, the sample rate fs")
        self._channels, self._settings = model.channel_count if model else 1, Settings(mains)
        self._intake = Intake(
            replace(cutting, fs=self.fs, channels=(), frame_length=None),
            model,
            own_window=model is None,
            capacity=_KEPT_PULSES,
            keeps_all=keep == "all",
            # Screening fixed windows takes half the time that the search would.
            searches=cutting.trigger is not None,
        )
        self._tracker: PhaseTracker | None = None
        self._no_events = blank_events(0, model.label_names if model else UNJUDGED)
        self._waiting: list[np.ndarray] = []
        self._fed = 0
        self._closed = False

    @property
    def scanned(self) -> int:
        """How many pulses the stream has had so far, whether or not their events were kept."""
        return self._intake.scanned

    @property
    def flagged(self) -> int:
        """How many of them scored 0 or less."""
        return self._intake.flagged

    @property
    def verdict(self) -> Verdict:
        """The verdict that `take` would give now. Each reading takes a fraction of a second."""
        return self._diagnosis(self._intake.ended()).verdict

    def take(self) -> Diagnosis:
        """The diagnosis of all that has come since the last call. The stream goes on.

        Of more than 16,384 pulses it holds an even share, with the largest and the flagged ones.
        Times count from the start of the stream.
        """
        ended = self._intake.ended()
        diagnosis = self._diagnosis(ended)
        self._intake.go_on_after(ended)
        return diagnosis

    def feed(self, chunk: ArrayLike, sync: ArrayLike | None = None) -> Events:
        """Take the next samples, (n,) or for two loops (2, n), and the sync's, (n,).

        Returns the events that have become complete. The arrays may be reused afterwards. A chunk
        that is refused leaves the stream as it was.
        """
        samples, voltage = self._checked(chunk, sync)
        if voltage is not None and self._tracker is None:
            self._tracker = PhaseTracker(number(self.fs, "for a sync, the sample rate fs"))
        for start in range(0, samples.shape[1], PIECE_SAMPLES):
            self._waiting += self._intake.feed(samples[:, start : start + PIECE_SAMPLES])
            if self._tracker and voltage is not None:
                self._tracker.feed(voltage[start : start + PIECE_SAMPLES])
        self._fed += samples.shape[1]
        return self._release()

    def close(self) -> Events:
        """End the stream, and return the events that were still waiting. `take` still works."""
        if not self._closed:
            self._closed = True
            self._waiting += self._intake.feed(None, last=True)
            if self._tracker:
                self._tracker.close()
        return self._release()

    def _checked(self, chunk: ArrayLike, sync: ArrayLike | None) -> tuple[Samples, Samples | None]:
        if self._closed:
            raise ValueError("this Scanner is closed: make a new one for a new stream")
        samples = np.atleast_2d(real_array(chunk, "chunk"))
        if samples.ndim != 2 or len(samples) != self._channels:
            shape = "(2, samples)" if self._channels == 2 else "(samples,)"
            raise ValueError(f"this Scanner takes chunks of shape {shape}, not {np.shape(chunk)}")
        if self._fed and (sync is None) != (self._tracker is None):
            raise ValueError("give a sync with every chunk of a stream, or with none")
        checked_samples(samples, "the signal", self._fed)
        if sync is None:
            return samples, None
        voltage = real_array(sync, "sync")
        if voltage.shape != samples.shape[1:]:
            raise ValueError(
                f"the sync has shape {voltage.shape}, and the chunk {samples.shape[1]} samples"
            )
        return samples, checked_samples(voltage[None], "the sync", self._fed)[0]

    def _release(self) -> Events:
        tracker, events = self._tracker, self._no_events
        known = tracker.known_until if tracker else np.inf
        if self._waiting and self._waiting[0]["sample"][0] < known:
            events = joined(self._waiting)
            ready = np.searchsorted(events["sample"], known) if tracker else len(events)
            events, rest = events[:ready], events[ready:].copy()
            self._waiting = [rest] if len(rest) else []
        if tracker:
            for name, values in tracker.at(events["sample"]).items():
                events[name] = values
            self._intake.settle(lambda _, samples: tracker.at(samples), known)
            tracker.forget_before(min(known, self._intake.needs_from) - 1)
        return events.view(Events)

    def _diagnosis(self, ended: Intake) -> Diagnosis:
        tracker, facts = copy.deepcopy(self._tracker), {}
        if tracker and not self._closed:
            tracker.close()
        if tracker and not tracker.fault:
            ended.settle(lambda _, samples: tracker.at(samples), np.inf)
            facts = sync_facts([tracker])
        capture = ended.capture(np.zeros(1), **facts)
        watch = replace(capture.watch, is_direct=bool(tracker and tracker.is_direct))
        return diagnosis_of([replace(capture, watch=watch)], self._settings)
