"""A source's nature where phase cannot give it: by two loops, a direct voltage, or impulses."""

from pdfast.decide.judgement import Judgement
from pdfast.decide.thresholds import (
    COMES_WITH,
    ENOUGH_EVENTS,
    FEWEST_EVENTS,
    MEMORY,
    MOSTLY_EXAMINED,
    SAME_RATE,
    SURE_LOG_P,
)
from pdfast.measure.evidence import EdgeRole, Evidence
from pdfast.measure.loops import MIRRORED, Mirroring
from pdfast.measure.ringing import OVER_THRESHOLD
from pdfast.measure.scatter import STEADY_SCATTER, WIDE_SCATTER
from pdfast.measure.supply import Counts, Supply

_DOUBTFUL_LOG_P = SURE_LOG_P / 2
WITH_MEMORY = "a longer wait gives a larger pulse"


def by_loops(source: Evidence, loops: Mirroring, usual: Judgement) -> Judgement:
    """`usual` is what the source shows without them."""
    fact = f"mirrored in the two loops, with a masked coherence of {loops.coherence:.2f}"
    # Events are counted in degrees of the mains, of which a record of two loops may hold few.
    is_many = source.events >= FEWEST_EVENTS or loops.pulses >= ENOUGH_EVENTS
    if loops.is_mirrored and loops.is_wired and is_many:
        return Judgement("pd", (fact, *usual.reasons) if usual.nature == "pd" else (fact,))
    if loops.is_mirrored and usual.nature != "pd" and usual.doubt != "faint":
        lack = "nothing proves their wiring" if is_many else "too few to be sure of"
        return Judgement("unclear", (f"{fact}, but {lack}",), "wiring" if is_many else "few")
    if loops.is_mirrored or not loops.is_wired or loops.likeness < MIRRORED:
        return usual
    fact = "not mirrored in the two loops"
    # With one loop inverted, discharges would be alike in both, and would prove the wiring.
    if not loops.has_mirrored and (usual.nature == "pd" or source.memory >= MEMORY):
        return Judgement("unclear", (*usual.reasons, f"{fact}, unless one is inverted"), "wiring")
    return Judgement("interference", (f"{fact}, so it is outside",))


def by_level(source: Evidence, supply: Supply) -> Judgement | None:
    """Whether it comes with the voltage, has memory, or goes on without the voltage."""
    low, off, has_memory = supply.against_low, supply.against_off, source.memory >= MEMORY
    for counts in (off, low):
        if _comes_with(counts) and supply.slices >= 0.5 and counts.on >= FEWEST_EVENTS:
            events = f"{counts.on:,} events at the top, and {counts.other:,} below"
            fact = f"it comes with the voltage: {events}"
            return Judgement("pd", (fact, *[WITH_MEMORY] * has_memory))
    if min(low.log_p, off.log_p) < SURE_LOG_P:
        return Judgement("unclear", ("it is more frequent with the voltage on",), "level")
    if supply.while_changing.log_p < SURE_LOG_P:
        return Judgement("unclear", ("it is more frequent while the voltage changes",), "level")
    if has_memory:
        return Judgement("unclear", (WITH_MEMORY,), "level")
    # A small source shows no rate of its own, so it goes with the rest unless it seems to rise.
    is_steady = off.ratio(2) < SAME_RATE or (
        supply.everything.ratio(2) < SAME_RATE and off.log_p > _DOUBTFUL_LOG_P
    )
    return (
        Judgement("interference", ("it goes on at the same rate without the voltage",))
        if is_steady
        else None
    )


def machine_by_level(supply: Supply, reasons: tuple[str, ...]) -> Judgement | None:
    """The supply's own rectifier comes with the voltage, but so does corona that is regular."""
    if not _comes_with(supply.against_off):
        return None
    return Judgement("unclear", ("it comes with the voltage", *reasons), "level")


def _comes_with(counts: Counts) -> bool:
    return counts.log_p < SURE_LOG_P and counts.ratio() >= COMES_WITH


def by_edges(source: Evidence, supply: Supply) -> Judgement | None:
    """Whether it is the edges' ringing, rides on that, or follows the edges."""
    if role := source.edge_role:
        return _of_riders(source, role) if role.rides else _of_ringing(role)
    if supply.edges_log_p >= SURE_LOG_P:
        return None
    if source.scatter >= WIDE_SCATTER and source.events >= FEWEST_EVENTS:
        return Judgement("pd", ("it follows the voltage's edges", _scatter(source)))
    if source.scatter < STEADY_SCATTER and source.events >= ENOUGH_EVENTS:
        return Judgement(
            "interference", ("it follows the voltage's edges at one size, as their ringing does",)
        )
    return Judgement("unclear", ("it follows the voltage's edges",), "edges")


def _of_ringing(role: EdgeRole) -> Judgement:
    if role.examined_share < MOSTLY_EXAMINED:
        reason = (
            "the edges' ringing is clipped or too rare to be taken out, and could hide a discharge"
        )
        return Judgement("unclear", (reason,), "ringing")
    if role.doubt:
        return Judgement("unclear", (role.doubt,), "edges")
    return Judgement("interference", ("the edges' own ringing",))


def _of_riders(source: Evidence, role: EdgeRole) -> Judgement | None:
    """What a fit leaves of the ringing's own variation lies close to the threshold."""
    fact = "it rides on the voltage's edges, once their ringing is taken out"
    stands_out = source.sizes[2] >= OVER_THRESHOLD * role.threshold
    if stands_out and source.events >= FEWEST_EVENTS:
        is_free = source.scatter >= STEADY_SCATTER
        return (
            Judgement("pd", (fact, _scatter(source)))
            if is_free
            else Judgement("unclear", (fact,), "edges")
        )
    return None


def _scatter(source: Evidence) -> str:
    return f"its sizes vary {source.scatter:.1f}-fold"
