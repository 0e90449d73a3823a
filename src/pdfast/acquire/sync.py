"""The phase of the mains at any sample, from a sync channel that arrives in chunks."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast.acquire.sine import (
    RIPPLE,
    Floats,
    allow_for_harmonics,
    fault_of_cycle,
    fit_sine,
    growth_of,
    rising_crossings,
)
from pdfast.acquire.windows import pieces
from pdfast.data.measures import Columns

MAINS_RANGE_HZ = (10, 1000)
# A slower voltage is followed as if time ran this many times as fast. The last reaches 0.01 Hz.
_SLOWNESSES = (1, 30, 1000)
_MEAN_S = 0.03  # Means over this time keep half the power of a wave of 15 Hz.
_REDUCED_RATE_HZ = 50e3  # The sync is averaged down to about this.
_STEP_S = 0.02  # Work happens at fixed places in the stream, so that chunking changes nothing.
_LONGEST_RETRY_S = 60
_FEWEST_CYCLES = 0.9  # in a whole record
_JITTER = 0.1  # A cycle that differs from the one before by more means that the sync was lost.
_MOST_RIPPLE = 0.2  # of a direct voltage, from peak to peak
_MOST_WANDER = 3  # The whole sync may span this many times the swing of its largest cycle.


def slowness_of(voltage: NDArray[Any], fs: float) -> float:
    """The least at which means over `_MEAN_S` lose most of the voltage's swing."""
    for slowness in _SLOWNESSES[:-1]:
        length = max(round(_MEAN_S * slowness * fs), 1)
        blocks = voltage[: len(voltage) // length * length].reshape(-1, length)
        if len(blocks) < 3:
            return slowness
        places = np.random.default_rng(0).integers(length, size=64)
        some = blocks[:: len(blocks) // 1024 + 1, places].astype(np.float64)
        if not some.mean(axis=1).var() > some.var() / 2:
            return slowness
    return _SLOWNESSES[-1]


class PhaseTracker:
    """Phase runs evenly from one rising zero crossing to the next, and is NaN without a sync.

    Internal times are in reduced samples, each the mean of `_factor` samples.
    """

    def __init__(self, fs: float, slowness: float = 1) -> None:
        self.slowness, fs = slowness, fs * slowness
        self._threads = thread_count(None)
        self._factor = max(int(fs / _REDUCED_RATE_HZ), 1)
        rate = fs / self._factor
        self._step = max(round(rate * _STEP_S), 16)
        self._shortest = max(0.99 * rate / MAINS_RANGE_HZ[1], 8)
        self._longest = 1.01 * rate / MAINS_RANGE_HZ[0]
        self._rest: NDArray[Any] = np.empty(0)  # samples short of a reduced one
        self._voltage: Floats = np.empty(0)  # reduced samples, from _origin on
        self._origin = self._examined = 0
        self._period: float | None = None  # None until the sync is found, and after it is lost
        self._crossing = 0.0  # the latest
        # Each is (valid until, a crossing, period, the RMS half a period on, its growth a period).
        self._cycles: list[tuple[float, ...]] = []
        self._rms = (math.nan, 0.0)  # of the latest cycle, and its growth
        self._rate = rate
        self._range = (math.inf, -math.inf)
        self._swing = 0.0  # of the largest cycle that was followed
        self._followed = np.zeros(3)  # the cycles' count, and the sums of their lengths and powers
        self._refusal = "the sync shows no whole cycle of a voltage from 0.01 to 1000 Hz"

    @classmethod
    def over(cls, voltage: NDArray[Any], fs: float) -> "PhaseTracker":
        """One that has seen this whole trace."""
        trackers = []
        # A damped wave may follow a long, slow charge, so the usual speed is tried too.
        for slowness in dict.fromkeys((slowness_of(voltage, fs), 1)):
            trackers.append(tracker := cls(fs, slowness))
            for piece, _ in pieces(voltage[None], "the sync"):
                tracker.feed(piece[0])
            tracker.close()
            if not tracker.fault or len(voltage) > _LONGEST_RETRY_S * fs:
                break
        return trackers[-1]

    @property
    def fault(self) -> str:
        """Why the sync so far gives no phase, or "" if it gives one."""
        if not self._followed[0]:
            return self._refusal
        return RIPPLE if self._range[1] - self._range[0] > _MOST_WANDER * self._swing else ""

    @property
    def is_direct(self) -> bool:
        """Whether the sync is a steady level other than 0, with no more than a ripple on it."""
        low, high = self._range
        return bool(self.fault) and 0 <= high - low < _MOST_RIPPLE * abs(high + low) / 2

    @property
    def mains_hz(self) -> float:
        return float(self._rate / self.slowness * self._followed[0] / self._followed[1])

    @property
    def rms(self) -> float:
        return math.sqrt(self._followed[2] / self._followed[0])

    @property
    def known_until(self) -> float:
        """The phase of samples before this one will not change."""
        return self._cycles[-1][0] * self._factor if self._cycles else 0

    def feed(self, sync: NDArray[Any]) -> None:
        if len(self._rest):
            missing = self._factor - len(self._rest)
            self._reduce(np.concatenate([self._rest, sync[:missing]]))
            sync = sync[missing:]
        if len(sync):
            self._reduce(sync)
        while self._examined + self._step <= self._origin + len(self._voltage):
            self._examined += self._step
            self._examine(self._voltage[: self._examined - self._origin], last=False)

    def close(self) -> None:
        self._examine(self._voltage, last=True)
        rms, growth = self._rms
        self._settle(math.inf, self._crossing, self._period or math.nan, (rms + growth, growth))

    def at(self, samples: NDArray[Any]) -> Columns:
        """The phase in degrees and the RMS, for samples before `known_until`."""
        if len(samples) == 0:
            return {"phase_deg": np.empty(0), "voltage_v": np.empty(0)}
        until, crossing, period, rms, growth = np.array(self._cycles).T
        cycle = np.searchsorted(until * self._factor, samples, side="right")
        time = (samples + 0.5) / self._factor - 0.5
        turns = (time - crossing[cycle]) / period[cycle]
        volts = np.maximum(rms[cycle] + growth[cycle] * (turns - 0.5), 0)
        return {"phase_deg": (turns - np.floor(turns)) * 360, "voltage_v": volts}

    def forget_before(self, sample: float) -> None:
        self._cycles[:-1] = [c for c in self._cycles[:-1] if c[0] * self._factor > sample]

    def _reduce(self, samples: NDArray[Any]) -> None:
        whole = len(samples) // self._factor * self._factor
        self._rest = samples[whole:].copy()
        if whole:
            means = _core.row_means(samples[:whole].reshape(-1, self._factor), self._threads)
            self._voltage = np.concatenate([self._voltage, means])

    def _examine(self, voltage: Floats, *, last: bool) -> None:
        self._range = voltage.min(initial=self._range[0]), voltage.max(initial=self._range[1])
        if self._period is None:
            self._acquire(voltage, last=last)
        else:
            self._follow(voltage, self._period)
        keep = round(2.5 * (self._period or self._longest))
        dropped = max(len(voltage) - keep, 0)
        self._voltage, self._origin = self._voltage[dropped:], self._origin + dropped
        if self._period is None and dropped:
            self._settle(self._origin)

    def _acquire(self, voltage: Floats, *, last: bool) -> None:
        sine = fit_sine(voltage, self._shortest, self._longest, _FEWEST_CYCLES if last else 2.4)
        if sine is None:
            return
        crossings = self._origin + rising_crossings(voltage, sine.period)
        even = abs(np.diff(crossings) / sine.period - 1) < _JITTER
        if even.any():
            first = int(np.argmax(even))
            self._crossing, self._period = crossings[first], crossings[first + 1] - crossings[first]
            self._settle(self._crossing - 1.25 * self._period)
            self._follow(voltage, self._period)
        elif last:  # Too short for two crossings, so the sine has to give the period.
            sine = allow_for_harmonics(voltage, sine)
            # What a record lacks of a whole cycle is the opposite of the half-cycle before.
            count = round(sine.period)
            missing = max(count - len(voltage), 0)
            start = len(voltage) - count // 2
            rest = voltage.max() + voltage.min() - voltage[start : start + missing]
            if self._accept(np.concatenate([voltage[:count], rest]), sine.period):
                self._period = sine.period
                self._crossing = crossings[0] if len(crossings) else self._origin + sine.rising

    def _follow(self, voltage: Floats, period: float) -> None:
        """A few cycles at a time, so that a wave that decays is held against its own size."""
        lost, end = False, 0
        while not lost and end < len(voltage):
            before = self._crossing
            end = min(round(before - self._origin + 2.5 * period), len(voltage))
            start = max(end - round(3 * period), 0)
            crossings = self._origin + start + rising_crossings(voltage[start:end], period)
            for crossing in crossings[crossings > before + period / 2]:
                cycle = crossing - self._crossing
                if lost := abs(cycle / period - 1) > _JITTER or not self._take(voltage, crossing):
                    break
                period = cycle
            lost |= self._crossing == before and end < len(voltage)
        if lost or self._origin + len(voltage) > self._crossing + 1.25 * period:
            self._period, self._rms = None, (math.nan, 0)
        else:
            self._period = period

    def _take(self, voltage: Floats, crossing: float) -> bool:
        """Whether the cycle up to this crossing is one of the mains. If so, it is settled."""
        cycle, end = crossing - self._crossing, round(crossing) - self._origin
        samples = voltage[max(end - round(cycle), 0) : end]
        growth = growth_of(voltage[max(end - round(2 * cycle), 0) : end + round(cycle)], cycle)
        if not self._accept(samples, cycle, growth):
            return False
        self._settle(crossing, self._crossing, cycle, self._rms)
        self._crossing = crossing
        return True

    def _accept(self, cycle: Floats, period: float, growth: float = 0) -> bool:
        """Whether this cycle is one of the mains. If so, it counts toward frequency and RMS."""
        swing = float(np.ptp(cycle))
        dwarfed = not self._followed[0] and np.ptp(self._range) > _MOST_WANDER * swing
        if fault := RIPPLE if dwarfed else fault_of_cycle(cycle, growth):
            self._refusal = fault
            return False
        self._swing = max(self._swing, swing)
        self._followed += (1, period, cycle.var())
        rms = float(cycle.std())
        self._rms = rms, rms * growth if math.isnan(self._rms[0]) else rms - self._rms[0]
        return True

    def _settle(
        self,
        until: float,
        crossing: float = math.nan,
        period: float = math.nan,
        rms: tuple[float, float] = (math.nan, 0),
    ) -> None:
        if until * self._factor > self.known_until:
            self._cycles.append((until, crossing, period, *rms))
