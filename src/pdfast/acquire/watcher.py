"""Gathers what a stream shows of itself, in bounded memory: its ticks and its health."""

import math

import numpy as np

from pdfast.acquire.coverage import Coverage, Ticks
from pdfast.acquire.health import STRETCH_SAMPLES, STRETCHES, health_of_stretches
from pdfast.acquire.sampler import Phases, Sampler
from pdfast.acquire.search import LEVELS, Found
from pdfast.acquire.windows import Samples, Slicer
from pdfast.data.pulses import Floats

# About four seconds of ticks are kept, in runs of a dozen mains cycles.
_TICKS, _RUN = 2**16, 2**12


class Watcher:
    """`tick` is in samples. What came before sample `start` of the first frame is left out.

    If the voltage `is_slow`, a run of ticks would show a sliver of it, so they are kept singly.
    """

    def __init__(self, tick: int, start: int, *, is_slow: bool) -> None:
        self._is_slow = is_slow
        self._tick, self._start = tick, start
        self._ticks, self._stretches = Sampler(_TICKS, 1 if is_slow else _RUN), Sampler(STRETCHES)
        self._slicer = Slicer(STRETCH_SAMPLES)
        self._sensitivity = np.zeros(2)
        self.fed = self._watched = self._still = 0  # samples
        self._has_noise = False

    def add_samples(self, piece: Samples) -> None:
        self.fed += piece.shape[1]
        for stretches in self._slicer.feed(piece):
            self._add_stretches(stretches.waveforms)

    def add_found(self, found: Found, frame: int) -> None:
        ticks = found.ticks | {"sample": found.ticks["sample"] + self._tick // 2}
        ticks = {name: column[ticks["sample"] >= self._start] for name, column in ticks.items()}
        ticks["is_still"] = ~ticks["has_noise"] & (ticks["plain_level"] == 0)
        ticks["frame"] = np.full(len(ticks["sample"]), frame)
        self._ticks.add(len(ticks["frame"]), lambda rows: {n: c[rows] for n, c in ticks.items()})
        self._watched += int(ticks["watched"].sum(dtype=np.float64))
        self._still += int(ticks["watched"][ticks["is_still"]].sum(dtype=np.float64))
        self._has_noise |= bool(ticks["has_noise"].any())
        self._sensitivity = np.maximum(self._sensitivity, found.sensitivity)

    def end_frame(self) -> None:
        self._slicer = Slicer(STRETCH_SAMPLES)

    def settle(self, phases: Phases, until: float) -> None:
        self._ticks.settle(phases, until)

    @property
    def watched(self) -> int:
        """In samples. Where a signal with noise lay still, it was not being measured."""
        return min(self._watched - self._still * self._has_noise, self.fed)

    def watch(self, fs: float | None, has_pulses: bool) -> Coverage:
        stretches = self._stretches.columns().get("waveforms", np.empty((0, 1)))
        has_moved = has_pulses or (len(stretches) > 0 and np.ptp(stretches) > 0)
        is_quiet = bool(has_moved) and not self._has_noise
        health = health_of_stretches(stretches, is_quiet=is_quiet)
        slow, fast = (float(height) or math.nan for height in self._sensitivity)
        return Coverage(health, slow, fast, (self.fed - self.watched) / (fs or math.nan))

    def ticks(self, fs: float, frame_starts: Floats) -> Ticks:
        ticks = self._ticks.columns()
        if not ticks:
            return Ticks(
                self._tick / fs,
                np.empty(0),
                np.empty(0),
                np.empty(0),
                np.empty(0),
                np.empty((0, 0)),
            )
        stands_for = self._ticks.total / len(ticks["key"]) if self._is_slow else 1
        rows = (ticks["watched"] > 0) & ~(ticks["is_still"] & self._has_noise)
        levels = np.array([ticks[name][rows] for name in LEVELS], np.float64)
        return Ticks(
            stands_for * self._tick / fs,
            ticks["sample"][rows] / fs + np.nan_to_num(frame_starts)[ticks["frame"][rows]],
            ticks["phase_deg"][rows],
            ticks["voltage_v"][rows],
            ticks["watched"][rows].astype(np.float64) / self._tick,
            levels if self._has_noise and np.isfinite(levels).any() else levels[:0],
        )

    def _add_stretches(self, stretches: Samples) -> None:
        self._stretches.add(len(stretches), lambda rows: {"waveforms": stretches[rows]})
