"""Applies the rules of `nature.py` and `kinds.py` to groups of one capture's pulses."""

from typing import TYPE_CHECKING

import numpy as np

from pdfast.data.pulses import TRUE_PHASES, Floats, Pulses
from pdfast.diagnosis.health import Health
from pdfast.diagnosis.kinds import kind_of
from pdfast.diagnosis.nature import Judgement, Setting, are_strays, judge_pattern
from pdfast.diagnosis.pattern import Pattern, count_events, pattern_of
from pdfast.diagnosis.separation import Indices
from pdfast.diagnosis.shapes import levelled
from pdfast.finding.folding import USUAL_MAINS_HZ, shows_mains

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

_FEWEST_OF_EACH_SIGN = 0.01
_RINGING = 0.2  # A pulse rings if it swings back by this share of its peak.

NO_PHASE = "there is no phase to show a pattern"


class Examiner:
    def __init__(self, pulses: Pulses, health: Health, kinds: "PatternClassifier | None") -> None:
        self._pulses, self._kinds, self._sizes = pulses, kinds, abs(pulses.height)
        acquisition = pulses.acquisition
        self._hertz = acquisition.mains_hz or USUAL_MAINS_HZ[0]
        self._cycles = _times_in_cycles(pulses, self._hertz)
        self._usable = np.isfinite(pulses.phase_deg) & _evenly_watched(pulses)
        least = np.quantile(self._sizes, 0.01) if len(pulses) else 0
        timed = self._cycles is not None and pulses.duration_s
        self._setting = Setting(
            cycles=(pulses.duration_s or 0) * self._hertz if timed else None,
            least_height=float(min(least, acquisition.floor or np.inf)),
            signed=_has_polarity(pulses),
            background_rms=health.noise_rms if pulses.cutting and pulses.cutting.level else None,
        )

    def examine(self, rows: Indices) -> tuple[Judgement, str | None]:
        """The group's nature and, for a discharge, its kind."""
        pulses, phased = self._pulses, rows[self._usable[rows]]
        if 3 * len(phased) < len(rows):
            # With no pattern to go by, only a capture that is all but empty is explained.
            return self._unless_strays(Judgement("unclear", (NO_PHASE,)), slice(None)), None
        cycles = None if self._cycles is None else self._cycles[phased]
        pattern = pattern_of(pulses.phase_deg[phased], pulses.height[phased], cycles)
        clipped = float(pulses.clipped[rows].mean())
        judgement = judge_pattern(pattern, self._sizes[rows], clipped, self._setting)
        if judgement.nature == "pd":
            return judgement, self._kind(pattern, phased)
        if judgement.lock is None and shows_mains(pulses.time_s[rows], pulses.acquisition.mains_hz):
            reason = "it follows a mains voltage, but not the one that gave the phases"
            return Judgement("unclear", (reason,)), None
        if judgement.lock is None and judgement.nature == "unclear":
            return self._unless_strays(judgement, rows), None
        return judgement, None

    def _unless_strays(self, judgement: Judgement, rows: Indices | slice) -> Judgement:
        acquisition, sizes = self._pulses.acquisition, self._sizes[rows]
        events = count_events(None if self._cycles is None else self._cycles[rows], len(sizes))
        if acquisition.searched and are_strays(
            events, sizes, acquisition.floor or 0, self._setting
        ):
            reason = "a few stray pulses, such as the background of a healthy site has"
            return Judgement("interference", (reason,), is_faint=True)
        return judgement

    def _kind(self, pattern: Pattern, rows: Indices) -> str | None:
        if self._pulses.acquisition.phase_from not in TRUE_PHASES:
            return None  # The kinds differ by where they lie on the voltage's wave.
        if self._kinds is not None:
            return str(self._kinds.predict([self._pulses.with_(waveforms=None)[rows]])[0])
        return kind_of(pattern, self._sizes[rows], self._setting.least_height)


def _times_in_cycles(pulses: Pulses, hertz: float) -> Floats | None:
    times = pulses.time_s
    if not np.isfinite(times).all() and pulses.acquisition.searched and pulses.fs:
        times = 1e4 * pulses.frame + pulses.sample / pulses.fs  # Frames are far apart.
    return times * hertz if len(times) and np.ptp(times) > 0 else None


def _evenly_watched(pulses: Pulses) -> np.ndarray:
    """A record of 1.5 cycles watches half the phases twice, so there every other pulse counts."""
    hertz, cutting = pulses.acquisition.mains_hz, pulses.cutting
    if not (
        hertz and pulses.fs and cutting and cutting.frame_length and pulses.acquisition.searched
    ):
        return np.ones(len(pulses), bool)
    whole, extra = divmod(cutting.frame_length / pulses.fs * hertz, 1)
    once_more = pulses.sample / pulses.fs * hertz % 1 < extra
    spare = once_more & (np.cumsum(once_more) % (whole + 1) == 0)
    return ~spare if whole and 0.05 < extra < 0.95 else np.ones(len(pulses), bool)


def _has_polarity(pulses: Pulses) -> bool:
    """An envelope detector gives every pulse one sign, and so do some instruments' amplitudes."""
    if len(pulses) == 0:
        return False
    positive = np.mean(pulses.height > 0)
    if _FEWEST_OF_EACH_SIGN <= positive <= 1 - _FEWEST_OF_EACH_SIGN:
        return True
    given_unsigned = positive > 0.5 and np.array_equal(pulses.height, pulses.amplitude)
    if pulses.waveforms is None or given_unsigned:
        return False
    some = levelled(pulses.waveforms[:: len(pulses) // 200 + 1])
    swings = np.median([some.max(axis=-1), -some.min(axis=-1)], axis=1)
    return bool(swings.min() > _RINGING * swings.max())
