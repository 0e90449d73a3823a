"""What the two loops of an antenna show. A discharge inside reaches them with opposite signs."""

import numpy as np
from numpy.typing import NDArray

from pdfast.acquire.measurement import Measurement
from pdfast.data.cause import Cause
from pdfast.data.pulses import Floats

# A loop is dead if the typical pulse is under this share of its size in the other loop.
DEAD_LOOP = 0.2
# Outside noise reaches both loops alike. That proves the wiring, if this many pulses show it with
# this correlation: with one loop inverted, none does.
ALIKE, FEWEST_ALIKE = 0.8, 3
MIRRORED = -0.3
_EXAMINED = 2000

CHECK_WIRING = (
    "Outside noise looks mirrored too if one loop is inverted. Check the wiring: a spark or a "
    "calibrator outside the equipment must show with the same sign in both loops."
)


def dead_loop(measurement: Measurement) -> Cause | None:
    if len(measurement.pulses) == 0:
        return None
    everything = np.ones(len(measurement.pulses), bool)
    ranges = np.median(np.ptp(_waveforms(measurement, everything), axis=2), axis=0)
    if ranges.min() > DEAD_LOOP * ranges.max():
        return None
    which = ("first", "second")[int(ranges.argmin())]
    return Cause(f"the {which} loop shows none of the pulses", "Check that it is plugged in.")


def wiring_is_proven(measurement: Measurement, scores: Floats) -> bool:
    """Whether the flagged pulses are mirrored, and others beside them are alike in both loops."""
    flagged, passing = (
        _correlations(_waveforms(measurement, rows)) for rows in (scores <= 0, scores > 0)
    )
    alike = np.count_nonzero(passing > ALIKE) >= FEWEST_ALIKE
    return bool(alike and len(flagged) and np.median(flagged) < MIRRORED)


def _waveforms(measurement: Measurement, chosen: NDArray[np.bool_]) -> Floats:
    waveforms = measurement.examples(np.flatnonzero(chosen), _EXAMINED).waveforms
    return np.empty((0, 2, 1)) if waveforms is None else waveforms.astype(np.float64)


def _correlations(loops: Floats) -> Floats:
    loops -= loops.mean(axis=2, keepdims=True)
    norms = np.linalg.norm(loops, axis=2).prod(axis=1)
    return (loops[:, 0] * loops[:, 1]).sum(axis=1) / np.where(norms > 0, norms, 1)
