"""What the two loops of an antenna show. A discharge inside reaches them with opposite signs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.acquire.measurement import Measurement
from pdfast.data.cause import Cause
from pdfast.data.measures import Columns
from pdfast.measure.behind import Behind
from pdfast.measure.ringing import OVER_THRESHOLD

# A loop is dead if the typical pulse is under this share of its size in the other loop.
DEAD_LOOP = 0.2
# Outside noise reaches both loops alike. That proves the wiring, if this many pulses show it with
# this correlation: with one loop inverted, none does.
ALIKE, FEWEST_ALIKE = 0.8, 3
_ALIKE_SHARE = 0.01  # Among many pulses, a few are alike by chance.
MIRRORED = -0.3
_EXAMINED = 2000
# The mean phase-masked coherence of simulated discharges is 0.34 or more, and of outside pulses
# seldom over 0.24. A faint pulse fills little of its window, so less serves with this correlation.
_MASKED, _FAINTLY_MASKED, _OPPOSITE = 0.3, 0.2, -0.9
# A short pulse in a long frame fills less still, but the loops cancel to this share throughout.
_CANCELS = 0.3
# A loop has failed if this many pulses in a row are under this share there, and unlike the other's.
_ONE_SIDED_RUN, _WEAKER, _UNLIKE = 8, 0.5, 0.5
_SAME_SIGNAL = 1e-4  # Two loops have their own noise, so they differ by more than this share.

_PLUG_IN = "Check that it is plugged in."
CHECK_WIRING = (
    "Outside noise looks mirrored too if one loop is inverted. Check the wiring: a spark or a "
    "calibrator outside the equipment must show with the same sign in both loops."
)


class Mirroring(NamedTuple):
    """A source's median masked coherence and correlation, and what the capture shows."""

    is_mirrored: bool
    coherence: float
    likeness: float
    is_wired: bool  # Other pulses are alike in both loops.
    has_mirrored: bool
    pulses: int


def mirrored(measurement: Measurement) -> NDArray[np.bool_]:
    """Which pulses are, of two loops with no model."""
    if "mirror" not in (figures := measurement.figures):
        return np.zeros(len(measurement.pulses), bool)
    coherence, is_opposite = figures["mirror"], figures["likeness"] < _OPPOSITE
    cancels = figures["together"] < _CANCELS * figures["apart"]
    return (coherence >= _MASKED) | (is_opposite & (cancels | (coherence >= _FAINTLY_MASKED)))


def mirroring_of(measurement: Measurement, rows: NDArray[np.intp]) -> Mirroring | None:
    if "mirror" not in (figures := measurement.figures):
        return None
    is_mirrored = mirrored(measurement)
    return Mirroring(
        bool(is_mirrored[rows].mean() > 0.5),
        median(figures["mirror"][rows]),
        median(figures["likeness"][rows]),
        wiring_fault(measurement) is None,
        bool(is_mirrored.sum() >= FEWEST_ALIKE),
        len(rows),
    )


def wiring_fault(measurement: Measurement) -> Cause | None:
    """What keeps two loops with no model from showing anything."""
    if "mirror" not in (figures := measurement.figures):
        return None
    if cause := dead_loop(measurement) or _failed_loop(figures):
        return cause
    alike = (figures["likeness"] > ALIKE) & (figures["mirror"] < _MASKED)
    if alike.sum() < max(FEWEST_ALIKE, _ALIKE_SHARE * len(alike)):
        return Cause("no pulses are alike in both loops, to prove their wiring", CHECK_WIRING)
    if median(figures["apart"] - _SAME_SIGNAL * figures["together"]) <= 0:
        return Cause("the two loops hold one and the same signal", "Check the two channels.")
    return None


def _failed_loop(figures: Columns) -> Cause | None:
    for which, sign in (("second", 1), ("first", -1)):
        lacks = (sign * figures["balance"] > -np.log(_WEAKER)) & (
            abs(figures["likeness"]) < _UNLIKE
        )
        run = int(np.diff(np.flatnonzero(np.r_[True, ~lacks, True])).max()) - 1
        if run >= _ONE_SIDED_RUN:
            return Cause(f"the {which} loop shows none of {run:,} pulses in a row", _PLUG_IN)
    return None


def behind_outside(measurement: Measurement, rows: NDArray[np.intp]) -> Behind:
    """A mirrored pulse can hide on these, if it is no larger than the loops' difference."""
    seconds = float(measurement.busy_s[:, rows].sum())
    hidden = OVER_THRESHOLD * float(measurement.figures["apart"][rows].max())
    return Behind(seconds / (measurement.pulses.duration_s or np.nan), len(rows), hidden)


def dead_loop(measurement: Measurement) -> Cause | None:
    if len(measurement.pulses) == 0:
        return None
    everything = np.ones(len(measurement.pulses), bool)
    ranges = np.median(np.ptp(_waveforms(measurement, everything), axis=2), axis=0)
    if ranges.min() > DEAD_LOOP * ranges.max():
        return None
    which = ("first", "second")[int(ranges.argmin())]
    return Cause(f"the {which} loop shows none of the pulses", _PLUG_IN)


def wiring_is_proven(measurement: Measurement, scores: Floats) -> bool:
    """Whether the flagged pulses are mirrored, and others beside them are alike in both loops."""
    flagged, passing = (
        _correlations(_waveforms(measurement, rows)) for rows in (scores <= 0, scores > 0)
    )
    alike = np.count_nonzero(passing > ALIKE) >= FEWEST_ALIKE
    return bool(alike and len(flagged) and median(flagged) < MIRRORED)


def _waveforms(measurement: Measurement, chosen: NDArray[np.bool_]) -> Floats:
    waveforms = measurement.examples(np.flatnonzero(chosen), _EXAMINED).waveforms
    return np.empty((0, 2, 1)) if waveforms is None else waveforms.astype(np.float64)


def _correlations(loops: Floats) -> Floats:
    loops -= loops.mean(axis=2, keepdims=True)
    norms = np.linalg.norm(loops, axis=2).prod(axis=1)
    return (loops[:, 0] * loops[:, 1]).sum(axis=1) / np.where(norms > 0, norms, 1)
