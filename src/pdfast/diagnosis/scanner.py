"""Events from a live stream."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pdfast._arguments import number, real_array, thread_count
from pdfast.diagnosis.events import blank_events, events_of, joined
from pdfast.diagnosis.judge import judge
from pdfast.diagnosis.result import Events
from pdfast.diagnosis.survey import Survey
from pdfast.diagnosis.verdict import Verdict
from pdfast.finding.sync import PhaseTracker
from pdfast.finding.windows import PIECE_SAMPLES, Samples, Windows, checked_samples, cutter_for
from pdfast.models.protocol import PulseModel, require_fitted


class Scanner:
    """Cuts a stream as the model's training pulses were cut, and labels each pulse.

    Chunks of any size give the same events. An event comes out once its window is complete and,
    with a sync, its mains cycle too. One Scanner serves one stream, from one thread at a time.

    Args:
        model: a fitted detector, or a classifier of pulses.
        fs: the sample rate in hertz. The default is the model's.
        keep: "all" gives an event for every pulse. "flagged" gives the same events for the pulses
            that score 0 or less, and only counts the rest, which is several times as fast.

    Attributes:
        fs: the sample rate in hertz, or None if it is unknown.

    >>> from pdfast import NoiseDetector, simulate
    >>> scanner = Scanner(NoiseDetector().fit(simulate.noise(300)), fs=200e6)
    >>> len(scanner.feed(simulate.noise(3).ravel()[:500])), len(scanner.close())
    (2, 0)
    """

    def __init__(
        self, model: PulseModel, fs: float | None = None, *, keep: Literal["all", "flagged"] = "all"
    ) -> None:
        require_fitted(model)
        if keep not in ("all", "flagged"):
            raise ValueError(f"keep must be 'all' or 'flagged', not {keep!r}")
        self.fs = model.cutting_.fs if fs is None else number(fs, "the sample rate fs")
        model.cutting_.require_rate(self.fs)
        self._model, self._keeps_all = model, keep == "all"
        self._cutting = replace(model.cutting_, fs=self.fs, channels=())
        self._threads = thread_count(model.threads)
        self._cutter = cutter_for(self._cutting, model.channel_count)
        self._survey = Survey(model, self._cutting)
        self._tracker: PhaseTracker | None = None
        self._no_events = blank_events(0, model.label_names)
        self._waiting: list[np.ndarray] = []
        self._fed = 0
        self._closed = False

    @property
    def scanned(self) -> int:
        """How many pulses have been scored so far, whether or not their events were kept."""
        return self._survey.tally.total

    @property
    def flagged(self) -> int:
        """How many of them scored 0 or less."""
        return self._survey.tally.flagged

    @property
    def verdict(self) -> Verdict:
        """The verdict on the stream so far, whichever events are kept.

        It rests on counts of all the scores, and on the patterns of up to 8,192 pulses that are
        spread over the stream. Each reading takes a fraction of a second.
        """
        return judge(
            [self._survey.observation(self._fed, self._cutter.floor, self._tracker)]
        ).verdict

    def feed(self, chunk: ArrayLike, sync: ArrayLike | None = None) -> Events:
        """Take the next samples, (n,) or for two loops (2, n), and the sync's, (n,).

        Returns the events that have become complete. The arrays may be reused afterwards. A chunk
        that is refused leaves the stream as it was.
        """
        samples, voltage = self._checked(chunk, sync)
        if voltage is not None and self._tracker is None:
            self._tracker = PhaseTracker(number(self.fs, "for a sync, the sample rate fs"))
            self._survey.look_for_patterns()
        step = PIECE_SAMPLES // self._cutting.window * self._cutting.window
        for start in range(0, samples.shape[1], step):
            piece = samples[:, start : start + step]
            self._survey.add_samples(piece)
            self._label(self._cutter.feed(piece))
            if self._tracker and voltage is not None:
                self._tracker.feed(voltage[start : start + step])
        self._fed += samples.shape[1]
        return self._release()

    def close(self) -> Events:
        """End the stream, and return the events that were still waiting."""
        if not self._closed:
            self._closed = True
            self._survey.close()
            self._label(self._cutter.close())
            if self._tracker:
                self._tracker.close()
        return self._release()

    def _checked(self, chunk: ArrayLike, sync: ArrayLike | None) -> tuple[Samples, Samples | None]:
        if self._closed:
            raise ValueError("this Scanner is closed: make a new one for a new stream")
        samples = np.atleast_2d(real_array(chunk, "chunk"))
        if samples.ndim != 2 or len(samples) != self._model.channel_count:
            shape = "(2, samples)" if self._model.channel_count == 2 else "(samples,)"
            raise ValueError(f"this model takes chunks of shape {shape}, not {np.shape(chunk)}")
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

    def _label(self, batches: list[Windows]) -> None:
        tally = self._survey.tally
        for windows in batches:
            level = np.inf if self._keeps_all else tally.level
            scores, labels = self._model.assess(windows.waveforms, level)
            low = np.flatnonzero(tally.is_low(scores))
            if self._keeps_all:
                pulses = windows.pulses(self._cutting, 0, self._threads)
                clipped, kept = pulses.clipped[low], slice(None)
            else:
                pulses = windows[low].pulses(self._cutting, 0, self._threads)
                clipped, kept = pulses.clipped, low[scores[low] <= 0]  # type: ignore[assignment]
                pulses = pulses.with_(waveforms=None)[scores[low] <= 0]
            self._survey.add_scores(windows, low, scores[low], labels[low], clipped)
            if len(pulses):
                names = self._model.label_names
                self._waiting.append(events_of(pulses, scores[kept], labels[kept], names))

    def _release(self) -> Events:
        tracker, events = self._tracker, self._no_events
        known = tracker.known_until if tracker else np.inf
        if self._waiting and self._waiting[0]["sample"][0] < known:
            events = joined(self._waiting)
            ready = np.searchsorted(events["sample"], known) if tracker else len(events)
            events, self._waiting = (
                events[:ready],
                [events[ready:].copy()] * int(ready < len(events)),
            )
        if tracker:
            events["phase_deg"] = tracker.phases(events["sample"])
            self._survey.settle_phases(tracker)
            tracker.forget_before(
                min(known, self._cutter.searched_to, self._survey.searched_to) - 1
            )
        return events.view(Events)
