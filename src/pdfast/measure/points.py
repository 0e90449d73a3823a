"""Pulses as the points of a pattern: a time, a phase and a height for each, in order of time."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast.acquire.coverage import Coverage
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.data.pulses import Pulses

_COARSEST_SLOT = 12  # degrees, in an instrument that gives phases in slots
_FRAME_GAP_S = 1e4  # Frames with no times are taken to lie far apart.
_SENSITIVITY_OVER_NOISE = 8.5  # times the RMS

Figure = TypeVar("Figure")


@dataclass(frozen=True, eq=False)
class Points:
    rows: NDArray[np.intp]  # in the capture's pulses
    time_s: Floats  # NaN, or known for all
    phase_deg: Floats
    height: Floats
    hertz: float  # of the mains, or the usual one
    harmonics: NDArray[np.complex128]  # of the watched phases
    noise: float  # the RMS error of a height
    # The figures of any of the capture's rows, as `once` keeps them.
    known: dict[Any, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, pulses: Pulses, coverage: Coverage) -> Self:
        times, acquisition = pulses.time_s, pulses.acquisition
        hertz = acquisition.mains_hz or USUAL_MAINS_HZ[0]
        if acquisition.phase_from == "instrument" and not acquisition.mains_hz:
            # The frequency is unknown. It is at least that at which the phases start again.
            restarts = np.sum(np.diff(pulses.phase_deg[np.argsort(times, kind="stable")]) < 0)
            hertz = (1 + float(restarts)) / (pulses.duration_s or 1)
        if not np.isfinite(times).all():
            rate = pulses.fs if acquisition.searched and pulses.fs else np.nan
            times = _FRAME_GAP_S * pulses.frame + pulses.sample / rate
        if len(times) > 1 and np.ptp(times) == 0:
            times = np.full(len(times), np.nan)
        # Phases in slots would pass for a comb, and their times for even spacing.
        phases = pulses.phase_deg
        if slot := _slot_deg(phases):
            shift = slot * np.random.default_rng(0).uniform(-0.5, 0.5, len(times))
            times, phases = times + shift / 360 / hertz, phases + shift
        if np.any((phases < 0) | (phases >= 360)):
            phases = phases % 360
        rows = np.argsort(times, kind="stable")
        noise = coverage.sensitivity / _SENSITIVITY_OVER_NOISE if acquisition.searched else 0
        noise = float(np.fmin(noise, coverage.health.noise_rms))
        height = pulses.height[rows]
        return cls(rows, times[rows], phases[rows], height, hertz, coverage.harmonics, noise)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Self:
        if isinstance(index, np.ndarray) and index.dtype == bool:
            index = index.nonzero()[0]  # Rows are faster than a mask.
            if len(index) == len(self):
                return self
        columns = self.rows[index], self.time_s[index], self.phase_deg[index], self.height[index]
        return type(self)(*columns, self.hertz, self.harmonics, self.noise, self.known)

    @functools.cached_property
    def key(self) -> tuple[bytes, float]:
        return self.rows.tobytes(), self.hertz

    def among(self, rows: NDArray[np.intp]) -> Self:
        """Those that are these rows of the capture."""
        is_among = np.zeros(max(self.rows.max(initial=0), rows.max(initial=0)) + 1, bool)
        is_among[rows] = True
        return self[is_among[self.rows]]

    @property
    def has_times(self) -> bool:
        return len(self) > 0 and math.isfinite(self.time_s[0])

    def event_starts(self) -> NDArray[np.intp]:
        """The first pulse of each event, such as a burst. With no times, each pulse is one."""
        return _core.event_starts(self.time_s, self.hertz)

    def cycle_starts(self) -> NDArray[np.intp]:
        """The first pulse of each cycle that has any."""
        return _core.cycle_starts(self.time_s, self.hertz)


def once(figure: Callable[[Points], Figure]) -> Callable[[Points], Figure]:
    """Several stages ask for this figure of the same pulses. They must not change what they get."""

    @functools.wraps(figure)
    def kept(points: Points) -> Figure:
        if (key := (figure, points.key)) not in points.known:
            points.known[key] = figure(points)
        return points.known[key]

    return kept


def turns_of(phase_deg: Floats) -> NDArray[np.complexfloating[Any, Any]]:
    """exp(i phase), in single precision: that is good to a hundred-thousandth of a degree."""
    angles, turns = np.radians(phase_deg, dtype=np.float32), np.empty(len(phase_deg), np.complex64)
    turns.real, turns.imag = np.cos(angles), np.sin(angles)
    return turns


def _slot_deg(phase_deg: Floats) -> float:
    """The width of the slots that an instrument gives its phases in, or 0."""
    known = phase_deg[np.isfinite(phase_deg)]
    distinct = np.unique(known.round(3))
    slot = float(np.diff(distinct).min(initial=360))
    return 0 if len(distinct) > 0.9 * len(known) or slot > _COARSEST_SLOT else slot
