"""What a sync shows that is no sine: its level over time, or its edges."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.data.measures import Columns, sample_keys

LEVEL_HZ = 1 / _core.LEVEL_SECONDS
_OF_THE_LARGEST = 0.08  # A smaller step is no edge, but the ringing or the tail of one.
# A sync is direct if it keeps one sign to this share of its top, and is nearly always steady.
_OTHER_SIGN, _STEADY, _NEARLY_ALL = 0.05, 0.2, 0.9
_FEWEST_EDGES = 25
_SWINGS, _RINGS_S, _SWING = 4, 2e-5, 0.65
_LASTING = 3  # levels; a surge is shorter
_PAUSE_SPACINGS = 4  # Impulses have stopped after this many times their usual spacing.


@dataclass(frozen=True, eq=False)
class Edges:
    """In order: where each starts, its step with its sign, and its peak voltage."""

    frame: NDArray[np.int64]
    offset_s: Floats  # from its frame's start
    step: Floats
    peak_v: Floats

    @classmethod
    def of(cls, columns: Columns, fs: float) -> Self:
        steps, rows = abs(columns["step"]), np.arange(len(columns["step"]))
        rows = rows[steps >= _OF_THE_LARGEST * steps.max(initial=0)]
        # An overshoot swings back soon after its edge, and by less.
        places = sample_keys(columns["frame"][rows], columns["sample"][rows])
        is_swing = np.zeros(len(rows), bool)
        for back in range(1, min(_SWINGS + 1, len(rows))):
            is_soon = places[back:] - places[:-back] < _RINGS_S * fs
            is_swing[back:] |= is_soon & (steps[rows[back:]] < _SWING * steps[rows[:-back]])
        own = {name: column[rows[~is_swing]] for name, column in columns.items()}
        step, peak = (own[name].astype(float) for name in ("step", "peak"))
        return cls(own["frame"], own["sample"] / fs, step, peak)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def is_switched(self) -> bool:
        """Whether they rise and fall in turn, as no sensor's pulses do."""
        turns = np.diff(np.sign(self.step)) != 0
        return len(self) >= _FEWEST_EDGES and bool(turns.mean() >= _NEARLY_ALL)

    def scaled(self, gain: float) -> Self:
        return replace(self, step=gain * self.step, peak_v=gain * self.peak_v)

    def before(self, frame: NDArray[np.int64], offset_s: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The last edge before each of these times, and how long ago it came, or NaN."""
        if len(self) == 0:
            return np.zeros(len(frame), np.intp), np.full(len(frame), np.nan)
        span = 2 * max(self.offset_s.max(), offset_s.max(initial=0)) + 1e-9
        places = np.searchsorted(
            self.frame * span + self.offset_s, frame * span + offset_s, "right"
        )
        last = (places - 1).clip(0)
        is_own = (places > 0) & (self.frame[last] == frame)
        return last, np.where(is_own, offset_s - self.offset_s[last], np.nan)

    def peaks_at(self, frame: NDArray[np.int64], offset_s: Floats) -> Floats:
        """The peak voltage of the last edge, or 0 once the impulses have stopped."""
        if len(self) == 0:
            return np.zeros(len(frame))
        (last, since), gaps = self.before(frame, offset_s), np.diff(self.offset_s)
        pause = max(_PAUSE_SPACINGS * median(abs(gaps)) if len(gaps) else 0, 1 / LEVEL_HZ)
        return np.where(since < pause, self.peak_v[last], 0)


@dataclass(frozen=True, eq=False)
class Levels:
    """The sync's mean and its range, in every 20 ms."""

    frame: NDArray[np.int64]
    end_s: Floats  # from its frame's start
    mean: Floats
    range: Floats

    @classmethod
    def of(cls, columns: Columns, fs: float) -> Self:
        mean = columns["sum"] / columns["count"]
        return cls(columns["frame"], columns["until"] / fs, mean, columns["high"] - columns["low"])

    @property
    def middle_s(self) -> Floats:
        is_first = np.diff(self.frame, prepend=-1) != 0
        return (self.end_s + np.where(is_first, 0, np.roll(self.end_s, 1))) / 2

    @property
    def is_direct(self) -> bool:
        """Whether it is a level of one sign, which may be switched or ramped."""
        if len(self.mean) < _LASTING:
            return False
        top = self.mean[np.argsort(-abs(self.mean))[_LASTING - 1]]
        is_steady = np.mean(self.range < _STEADY * abs(top)) >= _NEARLY_ALL
        return bool(is_steady and np.all(self.mean * np.sign(top) > -_OTHER_SIGN * abs(top)))

    @property
    def volts(self) -> Floats:
        """Without the sign, and 0 at a reversal. A level that its own swing exceeds is none."""
        sizes = abs(self.mean)
        reverses = np.diff(np.sign(self.mean), prepend=np.sign(self.mean[:1])) != 0
        return np.where(np.any(sizes > self.range) & ~reverses, sizes, 0)

    def at(self, frame: NDArray[np.int64], offset_s: Floats) -> Floats:
        if len(self.mean) == 0:
            return np.full(len(frame), np.nan)
        span = 2 * self.end_s.max()
        places = np.searchsorted(self.frame * span + self.end_s, frame * span + offset_s, "right")
        return self.volts[places.clip(max=len(self.mean) - 1)]
