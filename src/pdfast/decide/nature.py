"""Whether a source is a discharge or interference. Either has to be shown.

A discharge follows the voltage, cycle after cycle. So does most real interference. What sets a
discharge apart is chance: it waits for a free electron, so its size or its timing varies. A machine
repeats itself.
"""

import math

import numpy as np

from pdfast._quantiles import median
from pdfast._units import quantity
from pdfast.acquire.coverage import LOBE_HARMONICS, Coverage
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.decide.judgement import Judgement
from pdfast.decide.supply import WITH_MEMORY, by_edges, by_level, by_loops, machine_by_level
from pdfast.decide.thresholds import (
    BURST,
    ENOUGH_EVENTS,
    FAINT,
    FEWEST_CYCLES,
    FEWEST_EVENTS,
    FIRM_STRENGTH,
    LEAST_PHASED,
    LOAD_PULSE_S,
    LOBE_STRENGTH,
    MEMORY,
    MOST_CLIPPED,
    MOST_RIDDEN,
    MOST_STRAYS,
    OVER_LOAD,
    REPEATING_CYCLES,
    REPEATING_SHARE,
    SLOWEST_MACHINE_HZ,
)
from pdfast.measure.behind import Behind
from pdfast.measure.dependence import FIRM_LOG_P_MARGIN, Dependence
from pdfast.measure.evidence import Evidence
from pdfast.measure.lobes import SECOND_LOBE, Lobes
from pdfast.measure.regularity import REGULAR_SHARE
from pdfast.measure.scatter import FIXED_SHARE, STEADY_SCATTER, WIDE_SCATTER


def judgement_of(
    source: Evidence, coverage: Coverage, model_exceeds_false_alarm_rate: bool
) -> Judgement:
    """The kind of voltage only changes what a source is tested against."""
    usual = _by_voltage(source, coverage, model_exceeds_false_alarm_rate)
    return by_loops(source, source.loops, usual) if source.loops else usual


def _by_voltage(
    source: Evidence, coverage: Coverage, model_exceeds_false_alarm_rate: bool
) -> Judgement:
    facts, supply = _facts(source), source.supply
    if supply and (judgement := by_edges(source, supply)):
        return judgement
    known = {None: (), True: ("unlike the training noise",), False: ("like the training noise",)}
    if machine := machine_in(source):
        reasons = (machine, _sizes(source), *known[source.is_new])
        if (
            coverage.voltage_kind == "dc"
            and supply
            and (doubt := machine_by_level(supply, reasons))
        ):
            return doubt
        return (
            _with_riders(source.behind, reasons)
            if source.behind
            else Judgement("interference", reasons)
        )
    if coverage.health.is_load and _could_be_load(source, coverage):
        return Judgement("unclear", ("it may be a part of the slow wave", *facts), "load")
    if _is_discharge(source):
        return Judgement("pd", (*facts, *known[source.is_new]))
    if supply and (judgement := by_level(source, supply)):
        return judgement
    if source.is_new and model_exceeds_false_alarm_rate:
        return Judgement("unclear", (*facts, *known[True]), "model")
    if source.is_rare:
        return Judgement("unclear", (*facts, "its shape was rare in the training noise"), "model")
    if source.is_new is False:
        return Judgement("interference", ("like the noise that the model was trained on",))

    if source.dependence:
        return Judgement("unclear", facts, "pattern")
    if source.follows_others and source.scatter >= STEADY_SCATTER:
        return Judgement("unclear", facts, "edges")
    if source.period_hz:
        return Judgement("unclear", facts, "period")
    if source.memory >= MEMORY:
        return Judgement("unclear", (*facts, WITH_MEMORY), "memory")
    if _is_even(source) and not supply:
        return Judgement("interference", facts)
    if (
        coverage.voltage_kind == "impulse"
        and source.events >= ENOUGH_EVENTS
        and not source.edge_role
    ):
        return Judgement("interference", ("at any time after the voltage's edges",))
    if source.is_new and (is_faint(source, coverage) or math.isnan(coverage.sensitivity)):
        return Judgement("interference", ("no more than the model's false alarms",))
    if is_faint(source, coverage) and source.events <= MOST_STRAYS:
        return Judgement("unclear", (*facts, "faint"), "faint")
    if supply:
        events = f"{source.events:,} events" if source.events > 1 else "one event"
        return Judgement("unclear", (f"{events} that nothing explains",), "unexplained")
    if source.phased >= LEAST_PHASED or source.is_new:
        return Judgement("unclear", facts, "few")
    is_timed = source.cycles is not None and coverage.unwatched_deg < 180
    return Judgement("unclear", facts, "no phase" if is_timed else "untimed")


def outside(source: Evidence) -> Judgement:
    """However much it looks like a discharge, it is none of this equipment."""
    return Judgement(
        "interference", ("it reaches the gate first, so it is outside", *_facts(source))
    )


def is_faint(source: Evidence, coverage: Coverage) -> bool:
    """A high trigger level makes nothing faint: the background does. A clipped pulse never is."""
    least = np.fmin(coverage.sensitivity, coverage.automatic_sensitivity)
    return bool(source.sizes[-1] <= FAINT * least) and not source.clipped


def _with_riders(behind: Behind, reasons: tuple[str, ...]) -> Judgement:
    """A machine is interference unless more rides on it than chance and a few faint strays give."""
    riders, excess = np.array(behind.riders), len(behind.riders) - behind.by_chance
    if excess <= MOST_STRAYS and np.sum(riders > FAINT * behind.sensitivity) <= behind.by_chance:
        return Judgement("interference", reasons)
    carry = "carry" if len(riders) > 1 else "carries"
    reasons = (f"{len(riders):,} of a machine's pulses {carry} another pulse", *reasons)
    # What a machine's own variation leaves lies close to the threshold, or on most of its pulses.
    stands_out = excess >= FEWEST_EVENTS and median(riders) >= behind.sensitivity
    stands_out &= len(riders) < MOST_RIDDEN * behind.examined
    return Judgement("unclear", reasons, "edges" if stands_out else "behind")


def _could_be_load(source: Evidence, coverage: Coverage) -> bool:
    """Whether the wave could give a source the pattern that it shows."""
    is_swayed = source.width_s >= LOAD_PULSE_S or source.sizes[2] < OVER_LOAD * coverage.sensitivity
    return is_swayed and bool(source.dependence or source.period_hz in USUAL_MAINS_HZ)


def machine_in(source: Evidence) -> str:
    """What shows a machine behind the source, or "" if nothing does."""
    regularity, lobes = source.regularity, source.lobes
    if source.events < FEWEST_EVENTS or not source.scatter < WIDE_SCATTER:
        return ""
    # Under direct voltage a void can discharge like a clock, but more slowly than the mains.
    if source.edge_role or (source.supply and not source.supply.rate_hz >= SLOWEST_MACHINE_HZ):
        return ""
    if regularity.on_lines >= REGULAR_SHARE:
        lines = f"{regularity.lines} narrow line{'s' * (regularity.lines > 1)}"
        return f"a comb of {lines}, as a rectifier or a switch makes"
    # Corona can be regular too, for as long as the voltage is near one of its crests.
    has_one_lobe = lobes and lobes.strength >= LOBE_STRENGTH and lobes.second < SECOND_LOBE
    if regularity.evenly_spaced >= REGULAR_SHARE and not (source.dependence and has_one_lobe):
        return f"{regularity.evenly_spaced:.0%} of the pulses are evenly spaced, as a machine's are"
    # Discharges on three phases make teeth too, but their polarity changes at each.
    shown = source.dependence and (source.dependence.quantity, source.dependence.harmonic)
    if regularity.teeth and shown == ("polarity", 1):
        return f"a comb of {regularity.teeth} teeth, as a rectifier makes"
    # A discharge's current reverses with the field.
    is_steady = source.scatter < STEADY_SCATTER**2 and source.clipped < MOST_CLIPPED
    if source.dependence and lobes and lobes.polarity == "same" and is_steady:
        return "two lobes whose polarity does not follow the voltage"
    return ""


def _is_discharge(source: Evidence) -> bool:
    dependence, lobes, regularity = source.dependence, source.lobes, source.regularity
    if not (dependence and lobes and _repeats(source, dependence, lobes)):
        return False
    is_firm = dependence.strength >= FIRM_STRENGTH and dependence.log_p_margin >= FIRM_LOG_P_MARGIN
    is_firm &= dependence.harmonic in LOBE_HARMONICS
    is_regular = max(regularity.on_lines, regularity.evenly_spaced) >= REGULAR_SHARE
    if not is_firm or is_regular or regularity.each_cycle or lobes.polarity == "same":
        return False
    if source.scatter >= WIDE_SCATTER:
        return True
    # With less scatter, the chance has to lie in the timing of broad lobes, whose polarity fits.
    has_lobes = lobes.strength >= FIRM_STRENGTH or dependence.quantity == "size"
    is_broad = has_lobes and not regularity.is_narrow
    if not is_broad or lobes.polarity == "mixed" or source.events < ENOUGH_EVENTS:
        return False
    if source.scatter >= STEADY_SCATTER:
        return True
    # Corona's pulses have nearly one size. Its chance lies in the count and timing of each burst.
    if lobes.polarity == "one" and lobes.strength >= LOBE_STRENGTH and regularity.burst >= BURST:
        return source.fixed_by_phase < FIXED_SHARE and not source.follows_others
    is_mirrored = lobes.polarity == "follows" and lobes.second >= SECOND_LOBE
    has_one_size = source.sizes[3] < WIDE_SCATTER * source.sizes[0]
    is_free = (
        has_one_size and source.fixed_by_phase < FIXED_SHARE
    ) or source.clipped >= MOST_CLIPPED
    return is_mirrored and is_free and not (source.follows_others or regularity.repeats_phases)


def _repeats(source: Evidence, dependence: Dependence, lobes: Lobes) -> bool:
    if source.cycles is None:
        return True
    if source.cycles < FEWEST_CYCLES:
        return lobes.polarity == "follows"
    needed = min(REPEATING_SHARE * max(int(source.cycles), 2), REPEATING_CYCLES)
    return dependence.agreeing_cycles >= needed


def _is_even(source: Evidence) -> bool:
    """Lobes are ruled out at two standard errors, which are sqrt(2 / events)."""
    if source.lobes is None or source.phased < LEAST_PHASED or source.events < ENOUGH_EVENTS:
        return False
    return source.lobes.strength + math.sqrt(2 / source.events) < LOBE_STRENGTH


def _facts(source: Evidence) -> tuple[str, ...]:
    """What an engineer can check against the source's plots."""
    dependence, lobes = source.dependence, source.lobes
    if not (dependence and lobes):
        is_plain = source.supply and not (source.period_hz or source.follows_others)
        return () if is_plain else (_without_pattern(source),)
    times = {1: "once", 2: "twice"}.get(dependence.harmonic, f"{dependence.harmonic} times")
    shape = f"{dependence.quantity} varies {times} in each cycle"
    facts = [shape if dependence.is_whole else f"{shape}, in a part of the capture"]
    if dependence.is_whole and lobes.strength >= 2 * FIRM_STRENGTH:
        has_two = lobes.second >= SECOND_LOBE
        facts = ["two lobes 180 degrees apart" if has_two else "one lobe in each cycle"]
        if lobes.polarity in ("same", "mixed") and has_two:
            facts.append("polarity does not follow the voltage")
    if lobes.polarity == "follows":
        facts.append("polarity follows the voltage")
    if count := source.regularity.each_cycle:
        facts.append(f"exactly {count} in nearly every cycle that has any, as from a switch")
    if not _repeats(source, dependence, lobes):
        facts.append("too few cycles show it to rule out a burst of interference")
    return (*facts, _sizes(source))


def _without_pattern(source: Evidence) -> str:
    if source.follows_others and source.scatter >= STEADY_SCATTER:
        return "it comes just after the steadier pulses of another source"
    if source.period_hz in USUAL_MAINS_HZ and (source.cycles or math.inf) < FEWEST_CYCLES:
        return "the pulses gather in a part of the record, as they would in a mains cycle"
    if source.period_hz:
        other = ", and not the voltage's phase" if source.phased else ""
        return f"it follows a period of about {quantity(source.period_hz, 'Hz')}{other}"
    if source.phased < LEAST_PHASED:
        return f"{'some' if source.phased else 'the'} pulses have no phase to show a pattern"
    if not _is_even(source):
        events = f"{source.events} separate events are" if source.events > 1 else "one event is"
        return f"{events} too few to show a pattern"
    return "at any phase of the voltage"


def _sizes(source: Evidence) -> str:
    if source.clipped >= MOST_CLIPPED:
        return f"{source.clipped:.0%} of the pulses are clipped, which hides their sizes"
    if not source.scatter >= STEADY_SCATTER:
        return "sizes at one phase hardly vary"
    return f"sizes at one phase vary {source.scatter:.1f}-fold"
