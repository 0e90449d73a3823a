"""What kind of discharge a pattern looks like. In doubt, none."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pdfast._quantiles import quantile
from pdfast.data.pulses import TRUE_PHASES, Pulses
from pdfast.decide.thresholds import (
    BROAD,
    CREST_DEGREES,
    DETACHED,
    ONE_SIDED,
    ONE_SIZE,
    RISING_DEGREES,
    SYMMETRIC,
)
from pdfast.measure.evidence import Evidence
from pdfast.measure.lobes import SECOND_LOBE

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier

KINDS = ("insulation", "floating", "corona")  # the gravest first


def kind_for(
    pulses: Pulses, rows: NDArray[np.intp], evidence: Evidence, kinds: "PatternClassifier | None"
) -> str | None:
    """Of the discharge that has these rows: by a trained classifier, or else by the rules."""
    if pulses.acquisition.phase_from not in TRUE_PHASES:
        return None  # The kinds differ by where they lie on the voltage's wave.
    if kinds is not None:
        return str(kinds.predict([pulses.with_(waveforms=None)[rows]])[0])
    least = min(quantile(abs(pulses.height), 0.01), pulses.acquisition.floor or np.inf)
    return _kind_by_rules(evidence, float(least))


def _kind_by_rules(source: Evidence, least_height: float) -> str | None:
    """Phase 0 has to be a zero crossing of the voltage. Its sign may be either."""
    whole, larger = source.lobes, source.larger_lobes
    if not (whole and larger and source.dependence) or source.dependence.harmonic > 2:
        return None  # The lobes of several phases lie on top of each other.
    lowest, low, high, highest, _ = source.sizes
    has_one_size = highest < ONE_SIZE * lowest
    # Where sizes vary, small pulses in the other half-cycle do not count.
    telling = whole if has_one_size else larger
    if telling.second < ONE_SIDED and abs(larger.centre_deg % 180 - 90) <= CREST_DEGREES:
        return "corona"
    from_zero = (whole.centre_deg - RISING_DEGREES[0]) % 180 + RISING_DEGREES[0]
    if whole.second < SECOND_LOBE or from_zero > RISING_DEGREES[1]:
        return None
    in_band = low >= DETACHED * least_height and high < 1.2 * ONE_SIZE * low
    if in_band and whole.second >= SYMMETRIC and whole.strength <= BROAD:
        return "floating"
    # Sparks of one size could be a floating part that the trigger level hides.
    return None if has_one_size else "insulation"


def gravity_of_kind(kind: str | None) -> float:
    """0 for the gravest. A discharge of no known kind could be in insulation, and so comes next."""
    return KINDS.index(kind) if kind in KINDS else 0.5
