"""Events from a live stream."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import number, real_array, thread_count
from pdfast.scanning.cutters import Cuts, cutter_for
from pdfast.scanning.events import FLAT, Events, blank_events, joined
from pdfast.scanning.phase import PhaseTracker

if TYPE_CHECKING:
    from pdfast.models import Model

PIECE_SAMPLES = 2**21  # The most that is worked at once, which bounds memory.


class Scanner:
    """Cuts a stream as the model's training pulses were cut, and labels each pulse.

    Chunks of any size give the same events. An event comes out once its window is complete and,
    with a sync, its mains cycle too. One Scanner serves one stream, from one thread at a time.

    >>> from pdfast import NoiseDetector, simulate
    >>> scanner = Scanner(NoiseDetector().fit(simulate.noise(300)), fs=200e6)
    >>> len(scanner.feed(simulate.noise(3).ravel()[:500])), len(scanner.close())
    (2, 0)
    """

    def __init__(self, model: "Model", fs: float | None = None) -> None:
        self.fs = scan_rate(model, fs)
        self._model = model
        self._cutter = cutter_for(model.cutting_, thread_count(model.threads))
        self._tracker: PhaseTracker | None = None
        self._waiting = [blank_events(0, model.label_names.dtype)]
        self._fed = 0
        self._closed = False

    @property
    def sync_found(self) -> bool:
        """Whether the sync has shown a mains cycle so far."""
        return self._tracker is not None and self._tracker.found

    def feed(self, chunk: ArrayLike, sync: ArrayLike | None = None) -> Events:
        """Take the next samples, (n,) or for two loops (2, n), and the sync's, (n,).

        The arrays may be reused afterwards. A chunk that is refused leaves the stream as it was.
        """
        samples, voltage = self._checked(chunk, sync)
        if voltage is not None and self._tracker is None:
            self._tracker = PhaseTracker(number(self.fs, "for a sync, the sample rate fs"))
        window = self._model.cutting_.window
        step = PIECE_SAMPLES // window * window
        for start in range(0, samples.shape[1], step):
            self._label(self._cutter.feed(samples[:, start : start + step]))
            if self._tracker and voltage is not None:
                self._tracker.feed(voltage[start : start + step])
        self._fed += samples.shape[1]
        return self._release()

    def close(self) -> Events:
        """End the stream, and give the events that were still waiting."""
        if not self._closed:
            self._closed = True
            self._label(self._cutter.close())
            if self._tracker:
                self._tracker.close()
        return self._release()

    def _checked(
        self, chunk: ArrayLike, sync: ArrayLike | None
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        if self._closed:
            raise ValueError("this Scanner is closed: make a new one for a new stream")
        samples = np.atleast_2d(real_array(chunk, "chunk"))
        if samples.ndim != 2 or len(samples) != self._model.channel_count:
            shape = "(2, samples)" if self._model.channel_count == 2 else "(samples,)"
            raise ValueError(f"this model takes chunks of shape {shape}, not {np.shape(chunk)}")
        if self._fed and (sync is None) != (self._tracker is None):
            raise ValueError("give a sync with every chunk of a stream, or with none")
        require_finite(samples, "the signal", self._fed)
        if sync is None:
            return samples, None
        voltage = real_array(sync, "sync")
        if voltage.shape != samples.shape[1:]:
            raise ValueError(
                f"the sync has shape {voltage.shape}, and the chunk {samples.shape[1]} samples"
            )
        require_finite(voltage[None], "the sync", self._fed)
        return samples, voltage

    def _label(self, batches: list[Cuts]) -> None:
        self._waiting += [events_of(self._model, cuts, self.fs) for cuts in batches]

    def _release(self) -> Events:
        known = self._tracker.known_until if self._tracker else np.inf
        first = next((part for part in self._waiting if len(part)), None)
        if first is None or first["sample"][0] >= known:
            return self._waiting[0][:0].view(Events)
        events = joined([part for part in self._waiting if len(part)])
        ready = np.searchsorted(events["sample"], known) if self._tracker else len(events)
        events, self._waiting = events[:ready], [events[ready:].copy()]
        if self._tracker:
            events["phase_deg"] = self._tracker.phases(events["sample"])
            self._tracker.forget_before(events["sample"][-1])
        return events.view(Events)


def scan_rate(model: "Model", fs: float | None) -> float | None:
    """The rate of samples given to `model`: its own, if theirs is unknown."""
    if not hasattr(model, "cutting_"):
        raise ValueError(f"a fitted pdfast model is needed, not {type(model).__name__} as it is")
    if fs is None:
        return model.cutting_.fs
    model.cutting_.require_rate(number(fs, "the sample rate fs"))
    return float(fs)


def require_finite(samples: NDArray[Any], name: str, origin: int = 0) -> None:
    """`samples` is (channels, n), and its first column is sample `origin`."""
    for start in range(0, samples.shape[1] if samples.dtype.kind == "f" else 0, PIECE_SAMPLES):
        if not (finite := np.isfinite(samples[:, start : start + PIECE_SAMPLES])).all():
            index = origin + start + np.argmin(finite.all(axis=0))
            raise ValueError(f"sample {index} of {name} is NaN or infinite")


def events_of(model: "Model", cuts: Cuts, fs: float | None) -> NDArray[Any]:
    scores, labels = model.assess(cuts.pulses if model.channel_count == 2 else cuts.pulses[:, 0])
    events = blank_events(len(scores), labels.dtype)
    events["time_s"] = cuts.sample / (fs or np.nan)
    events["phase_deg"] = np.nan
    events["amplitude"] = cuts.amplitude
    events["score"] = scores
    events["label"] = labels
    events["label"][np.isnan(scores)] = FLAT
    events["baseline"] = cuts.baseline
    events["frame"] = 0
    events["sample"] = cuts.sample
    return events
