"""A stream's pulses, or as many of them as bounded memory allows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.acquire.sampler import Phases, Sampler
from pdfast.acquire.windows import Windows, no_windows
from pdfast.data.cutting import Cutting
from pdfast.data.measures import Columns, at_range_ends, measure
from pdfast.data.pulses import COLUMNS, Floats, Pulses

_RUN = 64  # Pulses are kept in runs, which still show a machine's spacing and a cable's echo.
_LARGEST = 256
_MOST_SAMPLES = 2**22  # in the waveforms of one sample of pulses
_SAME_PULSE = 64  # samples, within which two searches may place one crest


class PulseStore:
    """Beyond its capacity it keeps an even share, the largest, and a share of the flagged ones.

    Attributes:
        start: pulses before this sample are left out.
        end: the sample at which the latest pulse ends.
    """

    def __init__(
        self, capacity: float, cutting: Cutting, channels: int, *, even_only: bool = False
    ) -> None:
        self._cutting, self._channels = cutting, channels
        self._even = Sampler(capacity, 1 if even_only else _RUN)
        self._is_thinned = math.isfinite(capacity) and not even_only
        self._flagged, self._largest = Sampler(capacity / 2), Sampler(_LARGEST)
        self._window: int | None = None
        self.start = self.end = 0

    @property
    def total(self) -> int:
        return self._even.total

    def add(
        self,
        windows: Windows,
        frame: int,
        scores: Floats | None = None,
        labels: Any = None,
        *,
        window: int | None = 0,
    ) -> NDArray[np.bool_]:
        """Gives which were taken. `window` is the width to keep: None while it is being chosen."""
        places = windows.peaks["sample"] if windows.peaks else windows.starts
        is_fresh = places >= self.start
        self.end = int(places[-1]) + (_SAME_PULSE if windows.peaks else 1)
        if window is not None and not self._window:
            self._choose(window or windows.waveforms.shape[-1])
        fresh = np.flatnonzero(is_fresh)
        scores = np.full(len(windows), np.inf) if scores is None else scores
        labels = np.zeros(len(windows), np.intp) if labels is None else labels

        def columns_of(rows: NDArray[np.intp]) -> Columns:
            some = windows[rows]
            pulses = some.pulses(self._cutting, frame, 1)
            columns = {name: getattr(pulses, name) for name in (*COLUMNS, "waveforms")}
            more = {"start": some.starts, "score": scores[rows], "label": labels[rows]}
            return _cropped(columns | more, self._window)

        self._even.add(len(fresh), lambda rows: columns_of(fresh[rows]))
        if self._is_thinned and windows.peaks:
            flagged, keys = fresh[scores[fresh] <= 0], -abs(windows.peaks["height"][fresh])
            self._flagged.add(len(flagged), lambda rows: columns_of(flagged[rows]))
            self._largest.add(len(fresh), lambda rows: columns_of(fresh[rows]), keys)
        return is_fresh

    def settle(self, phases: Phases, until: float) -> None:
        for sampler in (self._even, self._flagged, self._largest):
            sampler.settle(phases, until)

    def pulses(
        self, cutting: Cutting, frame_starts: Floats
    ) -> tuple[Pulses, NDArray[np.bool_], Floats, Any]:
        """The pulses in order, which of them are the even share, and their scores and labels."""
        none = no_windows(self._channels, cutting.window, np.float32).pulses(cutting, 0, 1)
        self._choose(cutting.window)
        columns = self._even.columns()
        if not columns:
            return none, np.empty(0, bool), np.empty(0), np.empty(0, np.intp)
        is_even = np.ones(len(columns["key"]), bool)
        if len(is_even) < self.total and self._is_thinned:
            parts = [columns, *filter(None, (self._flagged.columns(), self._largest.columns()))]
            rows = np.unique(np.concatenate([p["sample"] for p in parts]), return_index=True)[1]
            columns = {name: np.concatenate([p[name] for p in parts])[rows] for name in columns}
            is_even = rows < len(is_even)
        pulses = none.with_(**{name: columns[name] for name in (*COLUMNS, "waveforms")})
        pulses = pulses.with_(
            time_s=pulses.time_s + frame_starts[pulses.frame],
            clipped=at_range_ends(pulses.amplitude, pulses.clipped, columns["waveforms"]),
        )
        return pulses, is_even, columns["score"].copy(), columns["label"].copy()

    def _choose(self, window: int) -> None:
        self._window = window
        for sampler in (self._even, self._flagged, self._largest):
            sampler.change(lambda columns: _cropped(columns, window))
            if math.isfinite(sampler.capacity):
                sampler.capacity = min(sampler.capacity, max(_MOST_SAMPLES // window, 4 * _RUN))


def _cropped(columns: Columns, window: int | None) -> Columns:
    """With windows of this width, in which each peak lies a quarter of the way along."""
    waveforms = columns["waveforms"]
    if window is None or waveforms.shape[-1] <= window:
        return columns
    shift = (columns["sample"] - window // 4 - columns["start"]).clip(
        0, waveforms.shape[-1] - window
    )
    waveforms = np.take_along_axis(waveforms, shift[:, None] + np.arange(window), axis=1)
    clipped = measure(waveforms, 1)["clipped"]
    return columns | {"waveforms": waveforms, "start": columns["start"] + shift, "clipped": clipped}
