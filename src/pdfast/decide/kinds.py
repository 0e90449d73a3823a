"""What kind of discharge a pattern looks like. In doubt, none."""

from pdfast.measure.evidence import Evidence
from pdfast.measure.lobes import SECOND_LOBE

KINDS = ("insulation", "floating", "corona")  # the gravest first

# Corona burns at a sharp point while the voltage is near its crest, far more in one polarity.
CREST_DEGREES, ONE_SIDED = 22, 0.45
# Voids and surfaces discharge while the voltage rises: in these degrees from a zero crossing.
RISING_DEGREES = (-15, 82)
# A loose metal part sparks across one gap, so alike in both half-cycles, and at sizes that stand
# this many times above the least that could be seen. It does so for as long as the voltage changes.
SYMMETRIC, DETACHED, BROAD = 0.7, 4.0, 0.68
ONE_SIZE = 1.85  # the 90th percentile over the 10th


def kind_of(source: Evidence, least_height: float) -> str | None:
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
