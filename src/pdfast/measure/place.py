"""Where a source is, as a plain value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pdfast._arrays import Floats


class MeanPulse(NamedTuple):
    """A source's mean trace with its crest at 1, and the cable's response from its place."""

    time_s: Floats
    measured: Floats
    fitted: Floats | None


@dataclass(frozen=True, eq=False)
class Place:
    """What is unknown is NaN.

    Attributes:
        distance_m, error_m: from the cable's near end, or among the sensors; and a 95% bound.
        arrival_s: on each channel that shows the source, the seconds after the first.
        beyond: the sensor past which it lies, or "".
        is_outside: whether it reaches a gate first.
        unproven: the largest of its pulses that were too small for the gate, and are outside only
            by their shape. In the samples' unit.
        charge_gain: its charges at the defect, over those that were measured.
    """

    distance_m: float = math.nan
    error_m: float = math.nan
    arrival_s: Mapping[str, float] = field(default_factory=dict)
    beyond: str = ""
    is_outside: bool = False
    unproven: float = field(default=0, repr=False)
    charge_gain: float = math.nan
    mean_pulse: MeanPulse | None = field(default=None, repr=False)
