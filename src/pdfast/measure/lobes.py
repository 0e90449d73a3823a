"""Where in the cycle pulses gather, and with which polarity."""

import cmath
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pdfast.measure.points import Points, turns_of

Polarity = Literal["follows", "same", "mixed", "one", "none"]

# The smaller of two lobes holds at least this share of the pulses of the fuller one.
SECOND_LOBE = 0.15
# A half-cycle has a polarity if its mean sign is this far from 0: seven pulses in ten. Two differ
# if they lie this many standard errors apart.
_SIGN_BIAS, _SIGN_CONTRAST = 0.4, 3.5


@dataclass(frozen=True)
class Lobes:
    """One lobe, or two that lie opposite.

    Attributes:
        strength: from 0 if the phases are even, to 1 if they are one, or two opposite ones.
        centre_deg: of the fuller lobe.
        second: the pulses in the lobe opposite, over those in the fuller; or 0.
        polarity: "follows" if it reverses with the half-cycle, "same" if two lobes share it, "one"
            if one lobe has one, or else "mixed". It is "none" if the heights carry no sign.
    """

    strength: float
    centre_deg: float
    second: float
    polarity: Polarity


def lobes_of(points: Points, is_signed: bool) -> Lobes:
    """The points have phases."""
    turns = turns_of(points.phase_deg)
    once, twice = (complex(some.sum()) / len(turns) for some in (turns, turns * turns))
    mean, harmonic = (once, 1) if abs(once) > abs(twice) else (twice, 2)
    axis = cmath.exp(1j * cmath.phase(mean) / harmonic)
    along = (turns * axis.conjugate()).real
    if 2 * np.count_nonzero(along > 0) < len(along):
        axis, along = -axis, -along
    # Counts in the quarters of the cycle: around the centre, opposite, and the mean of the others.
    near, opposite = np.count_nonzero(along > 0.707), np.count_nonzero(along < -0.707)
    between = (len(along) - near - opposite) / 2
    stands_out = opposite - between > 1.5 * np.sqrt(opposite + between / 2)
    second = (opposite - between) / (max(near, opposite) - between) if stands_out else 0

    halves = np.sign(points.height[along > 0]), np.sign(points.height[along <= 0])
    fuller, other = (half.sum() / max(len(half), 1) for half in halves)
    error = np.sqrt(sum(1 / max(len(half), 1) for half in halves))
    is_biased = min(abs(fuller), abs(other)) >= _SIGN_BIAS
    polarity: Polarity = "mixed"
    if not is_signed:
        polarity = "none"
    elif is_biased and fuller * other < 0 and abs(fuller - other) >= _SIGN_CONTRAST * error:
        polarity = "follows"
    elif second < SECOND_LOBE and abs(fuller) >= _SIGN_BIAS:
        polarity = "one"
    elif is_biased and fuller * other > 0:
        polarity = "same"
    return Lobes(abs(mean), math.degrees(cmath.phase(axis)) % 360, float(second), polarity)
