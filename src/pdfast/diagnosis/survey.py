"""What a stream has shown so far, in bounded memory: enough for a verdict."""

from dataclasses import replace

import numpy as np

from pdfast._progress import unwatched
from pdfast.data.cutting import Cutting
from pdfast.data.measures import at_range_ends
from pdfast.data.pulses import Acquisition, Floats, Pulses
from pdfast.diagnosis.health import STRETCH_SAMPLES, STRETCHES, health_of_stretches
from pdfast.diagnosis.observation import Observation, Scored
from pdfast.diagnosis.observe import assess, automatic, observe_pulses, scored_windows
from pdfast.diagnosis.sampler import Sampler
from pdfast.diagnosis.separation import Indices
from pdfast.diagnosis.tally import Tally
from pdfast.finding.sync import PhaseTracker
from pdfast.finding.windows import Finder, Samples, Slicer, Windows, no_windows
from pdfast.models.protocol import PulseModel


class Survey:
    """Counts every low score, and keeps even samples of the background and the pulses."""

    def __init__(self, model: PulseModel, cutting: Cutting) -> None:
        self._model, self._cutting = model, cutting
        self.tally = Tally(model)
        self._slicer = Slicer(STRETCH_SAMPLES)
        self._background = Sampler(STRETCH_SAMPLES, STRETCHES)
        self._even = Sampler(cutting.window)
        # A rare source is too thin in an even sample. This holds the flagged pulses or, among
        # fixed windows, those that the automatic trigger finds.
        self._notable, self._notable_count = Sampler(cutting.window), 0
        self._finder: Finder | None = None

    def look_for_patterns(self) -> None:
        """For a stream with a sync. Without one, pulses among fixed windows show little."""
        if self._cutting.trigger is None:
            self._finder = Finder(automatic(self._cutting), self._model.channel_count)

    @property
    def searched_to(self) -> float:
        return self._finder.searched_to if self._finder else np.inf

    def add_samples(self, piece: Samples) -> None:
        for stretches in self._slicer.feed(piece):
            self._keep(self._background, stretches, stretches.starts // STRETCH_SAMPLES)
        if self._finder:
            self._add_notable(self._finder.feed(piece))

    def close(self) -> None:
        if self._finder:
            self._add_notable(self._finder.close())

    def add_scores(
        self, windows: Windows, low: Indices, scores: Floats, labels: Indices, clipped: np.ndarray
    ) -> None:
        """The arrays hold the rows `low` of the windows."""
        self._keep(self._even, windows, self.tally.total + np.arange(len(windows)))
        self.tally.add(len(windows), scores, labels, clipped)
        if self._cutting.trigger is not None:
            self._add_notable([windows[low[scores <= 0]]])

    def settle_phases(self, tracker: PhaseTracker) -> None:
        self._even.settle_phases(tracker)
        self._notable.settle_phases(tracker)

    def observation(
        self, fed: int, floor: float | None, tracker: PhaseTracker | None
    ) -> Observation:
        model, cutting = self._model, self._cutting
        none = no_windows(model.channel_count, cutting.window, np.float32).pulses(cutting, 0, 1)
        even, notable = self._even.pulses(none), self._notable.pulses(none)
        health = health_of_stretches(np.asarray(self._background.pulses(none)))
        followed = tracker if tracker and not tracker.fault else None
        acquisition = Acquisition(
            duration_s=fed / cutting.fs if cutting.fs else None,
            searched=fed,
            floor=(self._finder.floor if self._finder else floor) or None,
            phase_from="sync" if followed else "",
            mains_hz=followed.mains_hz if followed else None,
        )

        def completed(pulses: Pulses) -> Pulses:
            return pulses.with_(
                acquisition=acquisition,
                cutting=replace(pulses.cutting or cutting, frame_length=fed),
                clipped=at_range_ends(pulses.amplitude, pulses.clipped),
                phase_deg=pulses.phase_deg if followed else np.full(len(pulses), np.nan),
            )

        if cutting.trigger is None:
            # The loops' rules need some pulses, and without a finder none are notable.
            pulses = completed(even if model.channel_count == 2 and not self._finder else notable)
            return Observation(pulses, health, scored_windows(model, self.tally, even, pulses))
        if self._even.is_complete:
            return observe_pulses(completed(even), model, unwatched, health)
        both = Pulses.joined([even, notable] if len(notable) else [even])
        rows = np.unique(both.sample, return_index=True)[1]
        pulses, is_even = completed(both[rows]), rows < len(even)
        scores, labels = assess(model, pulses)
        scored = Scored(model, self.tally, even, scores[is_even], scores, labels, is_even, False)
        return Observation(pulses, health, scored)

    def _add_notable(self, batches: list[Windows]) -> None:
        for windows in batches:
            self._keep(self._notable, windows, self._notable_count + np.arange(len(windows)))
            self._notable_count += len(windows)

    def _keep(self, sampler: Sampler, windows: Windows, numbers: np.ndarray) -> None:
        if len(rows := sampler.wanted(numbers)):
            sampler.add(windows[rows].pulses(self._cutting, 0, 1))
