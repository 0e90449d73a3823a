"""What kind of discharge a pattern looks like. In doubt, none."""

import numpy as np

from pdfast.diagnosis.nature import ONE_SIZE, SECOND_LOBE
from pdfast.diagnosis.pattern import Pattern

# Corona burns at a sharp point while the voltage is near its crest, far more in one polarity.
CREST_DEGREES, ONE_SIDED = 22, 0.45
# Voids and surfaces discharge while the voltage rises: in these degrees from a zero crossing.
RISING_DEGREES = (-15, 82)
# A loose metal part sparks across one gap, so alike in both half-cycles, and at sizes that stand
# this many times above the least that could be seen. It does so for as long as the voltage changes.
SYMMETRIC, DETACHED, BROAD = 0.7, 4.0, 0.68


def kind_of(pattern: Pattern, sizes: np.ndarray, least_height: float) -> str | None:
    """Phase 0 has to be a zero crossing of the voltage. Its sign may be either."""
    locks = [lock for lock in pattern.locks if lock.harmonic <= 2]
    whole, larger = (
        max((lock for lock in locks if lock.share >= share), key=lambda lock: lock.strength)
        for share in (1, 0.25)
    )
    from_crest = abs(larger.centre_deg % 180 - 90)
    # Where sizes vary, small pulses in the other half-cycle do not count.
    telling = whole if pattern.size_ratio < ONE_SIZE else larger
    if telling.second_lobe < ONE_SIDED and from_crest <= CREST_DEGREES:
        return "corona"
    from_zero = (whole.centre_deg - RISING_DEGREES[0]) % 180 + RISING_DEGREES[0]
    if whole.second_lobe < SECOND_LOBE or from_zero > RISING_DEGREES[1]:
        return None
    low, high = np.quantile(sizes, [0.25, 0.75])
    in_band = low >= DETACHED * least_height and high < 1.2 * ONE_SIZE * low
    if in_band and whole.second_lobe >= SYMMETRIC and whole.strength <= BROAD:
        return "floating"
    # Sparks of one size could be a floating part that the trigger level hides.
    return None if pattern.size_ratio < ONE_SIZE else "insulation"
