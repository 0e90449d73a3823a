"""One signal's samples in, and its capture out. A file is a stream that ends."""

import copy
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np

from pdfast._arguments import thread_count
from pdfast.acquire.sampler import Phases
from pdfast.acquire.search import NoSearch, Search
from pdfast.acquire.watcher import Watcher
from pdfast.acquire.windows import Samples, Windows, cutter_for
from pdfast.data.cutting import Cutting
from pdfast.data.pulses import Floats
from pdfast.models.protocol import PulseModel
from pdfast.models.scores import SAMPLE, Scored, assess, scored_pulses
from pdfast.models.tally import Tally
from pdfast.pipeline import events
from pdfast.pipeline.capture import Capture
from pdfast.pipeline.store import PulseStore


class Intake:
    """The automatic trigger watches. A level or a model may cut windows of its own.

    Args:
        cutting: how to cut. With `own_window`, the pulses choose its window.
        capacity: how many pulses to keep whole; of more, a sample is kept.
        keeps_all: whether `feed` gives an event for every window, or for the flagged ones alone.
        searches: if not, the pulses are those of the model's fixed windows that score low.
        is_slow: whether the test voltage is far slower than the mains.

    Attributes:
        scanned, flagged: how many windows there have been, and how many a model has flagged.
    """

    def __init__(
        self,
        cutting: Cutting,
        model: PulseModel | None,
        *,
        own_window: bool = False,
        capacity: float = math.inf,
        keeps_all: bool = True,
        searches: bool = True,
        is_slow: bool = False,
    ) -> None:
        self._cutting, self._model, self._keeps_all = cutting, model, keeps_all
        self._capacity, self._channels = capacity, model.channel_count if model else 1
        self._threads = thread_count(model.threads if model else None)
        window = None if own_window else cutting.window
        place = cutting.peak_place if cutting.trigger else None
        self._searches, self._is_slow = searches, is_slow
        self._search = (
            Search(cutting.fs, self._channels, window, place)
            if searches
            else NoSearch(cutting.fs, cutting.window)
        )
        self._cutter = cutter_for(cutting, self._channels)
        self._frame = self._position = self.scanned = self.flagged = 0
        self._start_afresh(0)

    @property
    def needs_from(self) -> int:
        """Nothing that is still to come lies before this sample."""
        return min(self._search.needs_from, self._cutter.searched_to if self._cutter else 2**62)

    def feed(self, piece: Samples | None, *, last: bool = False) -> list[events.Table]:
        """The events that have become complete. `last` ends the frame."""
        tables = []
        if piece is not None:
            self._watcher.add_samples(piece)
            self._position += piece.shape[1]
        if found := self._search.feed(piece, last=last):
            self._watcher.add_found(found, self._frame)
            if found.windows and not self._cutter:
                tables.append(self._take(found.windows, self._pulses))
            elif found.windows and self._windows:
                self._pulses.add(found.windows, self._frame)
        if self._cutter:
            batches = self._cutter.feed(piece) if piece is not None else []
            for windows in [*batches, *(self._cutter.close() if last else [])]:
                tables.append(self._take(windows, self._windows or self._pulses))
        if last:
            self._cutter = cutter_for(self._cutting, self._channels)
            self._watcher.end_frame()
            self._frame += 1
        return [table for table in tables if len(table)]

    def settle(self, phases: Phases, until: float) -> None:
        self._watcher.settle(phases, until)
        for store in filter(None, (self._pulses, self._windows)):
            store.settle(phases, until)

    def ended(self) -> Self:
        """A copy for which the stream has ended here."""
        ended = copy.deepcopy(self, {id(self._model): self._model})
        ended.feed(None, last=True)
        return ended

    def go_on_after(self, ended: Self) -> None:
        """Forget all that `ended` has had. The stream will come to its last pulses again."""
        self._start_afresh(self._position)
        for mine, theirs in ((self._pulses, ended._pulses), (self._windows, ended._windows)):
            if mine and theirs:
                mine.start = max(theirs.end, theirs.start)

    def capture(self, frame_starts: Floats, **facts: Any) -> Capture:
        """Of the frames that have ended. `facts` are for the pulses' acquisition."""
        model, watcher, fs = self._model, self._watcher, self._cutting.fs
        window = min(self._search.window, self._cutting.frame_length or max(self._position, 1))
        cutting = self._cutting
        if self._windows or not self._cutter:
            place = cutting.peak_place if cutting.trigger and window == cutting.window else None
            place = window // 4 if place is None else place
            cutting = replace(
                cutting, window=window, trigger="auto", peak_place=place, by_predictor=False
            )
        cutting = replace(cutting, frame_length=cutting.frame_length or max(self._position, window))
        pulses, is_even, scores, labels = self._pulses.pulses(cutting, frame_starts)
        watch = watcher.watch(fs, len(pulses) > 0)
        if level := cutting.level:
            # Noise can take from a pulse what it adds to another.
            watch = replace(
                watch,
                sensitivity=level + 2 * watch.health.noise_rms,
                fast_sensitivity=math.nan,
                automatic_sensitivity=watch.sensitivity,
            )
        pulses = pulses.acquired(
            duration_s=watcher.watched / fs if fs else None,
            searched=watcher.fed,
            floor=level or (None if math.isnan(watch.sensitivity) else watch.sensitivity),
            **facts,
        )
        ticks = watcher.ticks(fs, frame_starts) if fs else None
        share = is_even.sum() / self._pulses.total if self._pulses.total else 1
        capture = Capture(pulses, watch, ticks, None, None, is_even if share < 1 else None, share)
        return self._with_scores(capture, model, scores, labels, frame_starts) if model else capture

    def _start_afresh(self, start: int) -> None:
        self._watcher = Watcher(self._search.tick, start, is_slow=self._is_slow)
        self._pulses = PulseStore(self._capacity, self._cutting, self._channels)
        self._tally = Tally(self._model) if self._model else None
        self._windows = None
        if self._cutter and not self._cutting.level:
            self._windows = PulseStore(SAMPLE, self._cutting, self._channels, even_only=True)

    def _take(self, windows: Windows, store: PulseStore) -> events.Table:
        """Scores and keeps the windows, and gives their events."""
        model, tally, cutting = self._model, self._tally, self._cutting
        self.scanned += len(windows)
        if not (model and tally):
            store.add(
                windows, self._frame, window=None if self._cutter else self._search.chosen_window
            )
            pulses = windows.pulses(cutting, self._frame, self._threads)
            return events.unscored_events(pulses, np.zeros(len(pulses), np.intp), events.UNJUDGED)

        scores, labels = model.assess(windows.waveforms, np.inf if self._keeps_all else tally.level)
        low = np.flatnonzero(tally.is_low(scores))
        rows = np.arange(len(windows)) if self._keeps_all else low
        pulses = (windows if self._keeps_all else windows[low]).pulses(
            cutting, self._frame, self._threads
        )
        is_fresh = store.add(windows, self._frame, scores, labels)
        if not self._searches and len(low):
            self._pulses.add(windows[low], self._frame, scores[low], labels[low])
        counted = tally.is_low(scores[rows]) & is_fresh[rows]
        tally.add(
            int(is_fresh.sum()),
            scores[rows][counted],
            labels[rows][counted],
            pulses.clipped[counted],
        )
        self.flagged += int(np.count_nonzero(scores[low] <= 0))
        table = events.events_of(pulses, scores[rows], labels[rows], model.label_names)
        return table if self._keeps_all else table[table["score"] <= 0]

    def _with_scores(
        self, capture: Capture, model: PulseModel, scores: Floats, labels: Any, frame_starts: Floats
    ) -> Capture:
        pulses, is_even = capture.pulses, capture.is_even
        unscored = np.flatnonzero(np.isinf(scores))
        scores[unscored], labels[unscored] = assess(model, pulses[unscored])
        assert self._tally
        if self._windows:
            sample = self._windows.pulses(self._cutting, frame_starts)[0]
            sample_scores, sample_labels = assess(model, sample)
            table = events.events_of(sample, sample_scores, sample_labels, model.label_names)
            passing = 0 if self._searches else self._tally.total - self._pulses.total
            unlisted = round(passing * capture.even_share)
            scored = Scored(model, self._tally, sample, sample_scores, scores, labels, unlisted)
            return replace(capture, scored=scored, windows=table)
        if is_even is None:
            return replace(capture, scored=scored_pulses(model, pulses, scores, labels))
        scored = Scored(model, self._tally, pulses[is_even], scores[is_even], scores, labels)
        return replace(capture, scored=scored)
