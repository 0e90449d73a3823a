"""A source of pulses, as a plain value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.decide.judgement import Doubt, Nature
from pdfast.measure.evidence import Evidence
from pdfast.measure.magnitudes import Magnitudes
from pdfast.measure.place import Place


@dataclass(frozen=True, eq=False)
class Source:
    """Pulses of one shape, and what their pattern shows.

    Attributes:
        number: from 1, as in the report and in the events' `source` column.
        rows: its pulses, as indices into the diagnosis's `pulses`.
        nature: "pd", "interference" or "unclear".
        kind: for a discharge "corona", "floating", "insulation", or a trained kind; else None.
        reasons: for the nature, as short phrases.
        magnitudes: its sizes and rates.
        channel: the name of the channel that it reaches first, or else on which it is largest.
        also_on: the other channels that show the same pulses.
        is_new: whether a model flags most of its pulses; None without a model.
        examples: up to 300 of its pulses, evenly spread, with their waveforms.
        echo_delay_s: how long after its pulses an echo comes, or None. Echoes are in no source.
        evidence: what its nature rests on.
        log_choices: if it was chosen for its pattern, the logarithm of the number of choices.
        doubt: for an unclear source, a word for what it leaves open.
        no_charge: why its magnitudes are not in pC although the capture is calibrated, or "".
        ruled: which of "nature" and "kind" a review has set.
        inception_v, extinction_v: the RMS voltage at which a discharge starts and stops, or NaN.
        place: all that is known of where it is.
    """

    number: int
    rows: NDArray[np.intp] = field(repr=False)
    nature: Nature
    kind: str | None
    reasons: tuple[str, ...]
    magnitudes: Magnitudes = field(repr=False)
    channel: str
    also_on: tuple[str, ...]
    is_new: bool | None
    examples: Pulses = field(repr=False)
    echo_delay_s: float | None
    evidence: Evidence = field(repr=False)
    log_choices: float = field(repr=False)
    doubt: Doubt = field(repr=False)
    no_charge: str = field(default="", repr=False)
    ruled: tuple[str, ...] = field(default=(), repr=False)
    inception_v: float = field(default=math.nan, repr=False)
    extinction_v: float = field(default=math.nan, repr=False)
    place: Place = field(default=Place(), repr=False)

    @property
    def distance_m(self) -> float:
        """From the cable's near end, or on the scale of `sensors_m`; NaN if it is unknown."""
        return self.place.distance_m

    @property
    def distance_error_m(self) -> float:
        """A 95% bound on the distance's error."""
        return self.place.error_m

    @property
    def arrival_s(self) -> Mapping[str, float]:
        """On each channel that shows it, the seconds after the first."""
        return self.place.arrival_s

    @property
    def at_defect_pc(self) -> float:
        """The 95th percentile of its charges before the cable weakened them, or NaN."""
        is_charge = self.magnitudes.unit == "pC"
        return self.magnitudes.q95 * self.place.charge_gain if is_charge else math.nan
