"""Whether a source is a discharge or interference. Either has to be shown.

A discharge follows the voltage, cycle after cycle. So does most real interference. What sets a
discharge apart is chance: it waits for a free electron, so its size or its timing varies. A machine
repeats itself.
"""

from typing import Literal, NamedTuple

from pdfast._units import quantity
from pdfast.evidence.source import Evidence
from pdfast.finding.watch import Watch
from pdfast.pattern.lobes import SECOND_LOBE
from pdfast.sources.splitting import REGULAR_SHARE

Nature = Literal["pd", "interference", "unclear"]
NATURES = ("pd", "unclear", "interference")  # the gravest first

# What an unclear source leaves open. With "faint" it lies under the stated sensitivity.
Doubt = Literal["pattern", "period", "edges", "model", "no phase", "untimed", "few", "faint", ""]

# The scatter of sizes. From the first it proves chance: measured interference reaches 1.4, and
# insulation starts at 1.5. Under the second the sizes are steady, as a supply's ripple leaves them.
WIDE_SCATTER, STEADY_SCATTER = 1.5, 1.15
# A discharge's pattern is at least this strong. Its broadest lobes give 0.3, and a crowd less.
FIRM_STRENGTH = 0.2
# A burst gathers in phase too, but once. A pattern has to show in this share of the cycles, or in
# this many. In a capture of under two cycles, the other half-cycle has to mirror it.
REPEATING_SHARE, REPEATING_CYCLES, FEWEST_CYCLES = 0.75, 7, 1.9
# This many events would have shown lobes of strength 0.6, and fewer show no machine either.
ENOUGH_EVENTS, FEWEST_EVENTS = 30, 8
MOST_CLIPPED = 0.2  # With this share of its pulses clipped, a source's sizes say nothing.
LEAST_PHASED = 0.9  # Pulses with no phase could hide a lobe.
FAINT = 2  # times the sensitivity
BACKGROUND_PEAKS = 5  # times the background's RMS


class Judgement(NamedTuple):
    nature: Nature
    reasons: tuple[str, ...]
    doubt: Doubt = ""


def judgement_of(source: Evidence, watch: Watch, model_has_excess: bool) -> Judgement:
    facts = _facts(source)
    known = {None: (), True: ("unlike the training noise",), False: ("like the training noise",)}
    if machine := machine_in(source):
        return Judgement("interference", (machine, _sizes(source), *known[source.is_new]))
    if _is_discharge(source):
        return Judgement("pd", (*facts, *known[source.is_new]))
    if source.is_new and model_has_excess:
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
    if source.is_new:
        return Judgement("interference", ("no more than the model's false alarms",))
    if source.events >= ENOUGH_EVENTS and source.phased >= LEAST_PHASED:
        return Judgement("interference", facts)
    is_few = source.events < (ENOUGH_EVENTS if source.phased else 2 * ENOUGH_EVENTS)
    if is_few and source.sizes[-1] <= FAINT * watch.sensitivity:
        return Judgement("unclear", (*facts, "faint"), "faint")
    if source.phased >= LEAST_PHASED or source.events < FEWEST_EVENTS:
        return Judgement("unclear", facts, "few")
    is_timed = source.cycles is not None and watch.unwatched_deg < 180
    return Judgement("unclear", facts, "no phase" if is_timed else "untimed")


def machine_in(source: Evidence) -> str:
    """What shows a machine behind the source, or "" if nothing does."""
    regularity, lobes = source.regularity, source.lobes
    if source.events < FEWEST_EVENTS or not source.scatter < WIDE_SCATTER:
        return ""
    if regularity.on_lines >= REGULAR_SHARE:
        lines = f"{regularity.lines} narrow line{'s' * (regularity.lines > 1)}"
        return f"a comb of {lines}, as a rectifier or a switch makes"
    if regularity.evenly_spaced >= REGULAR_SHARE:
        return f"{regularity.evenly_spaced:.0%} of the pulses are evenly spaced, as a machine's are"
    # A discharge's current reverses with the field.
    is_steady = source.scatter < STEADY_SCATTER**2 and source.clipped < MOST_CLIPPED
    if source.dependence and lobes and lobes.polarity == "same" and is_steady:
        return "two lobes whose polarity does not follow the voltage"
    return ""


def _is_discharge(source: Evidence) -> bool:
    dependence, lobes, regularity = source.dependence, source.lobes, source.regularity
    if not (dependence and lobes and dependence.strength >= FIRM_STRENGTH and _repeats(source)):
        return False
    is_regular = max(regularity.on_lines, regularity.evenly_spaced) >= REGULAR_SHARE
    if is_regular or regularity.each_cycle or lobes.polarity == "same":
        return False
    if source.scatter >= WIDE_SCATTER:
        return True
    # With less scatter, the chance has to lie in the timing, and the polarity has to fit.
    if regularity.is_narrow or lobes.polarity == "mixed":
        return False
    has_one_size = (
        source.sizes[3] < WIDE_SCATTER * source.sizes[0] or source.clipped >= MOST_CLIPPED
    )
    by_polarity = lobes.polarity == "follows" and has_one_size and source.events >= ENOUGH_EVENTS
    return by_polarity or source.scatter >= STEADY_SCATTER


def _repeats(source: Evidence) -> bool:
    assert source.dependence and source.lobes
    if (
        source.cycles is None
        or source.lobes.polarity == "follows"
        and source.cycles < FEWEST_CYCLES
    ):
        return True
    needed = min(REPEATING_SHARE * max(int(source.cycles), 2), REPEATING_CYCLES)
    return source.cycles >= FEWEST_CYCLES and source.dependence.agreeing_cycles >= needed


def _facts(source: Evidence) -> tuple[str, ...]:
    """What an engineer can check against the source's plots."""
    dependence, lobes = source.dependence, source.lobes
    if not (dependence and lobes):
        return (_without_pattern(source),)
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
        facts.append(f"exactly {count} in nearly every cycle, as from a switch")
    if not _repeats(source):
        facts.append("too few cycles show it to rule out a burst of interference")
    return (*facts, _sizes(source))


def _without_pattern(source: Evidence) -> str:
    if source.follows_others and source.scatter >= STEADY_SCATTER:
        return "it comes just after the steadier pulses of another source"
    if source.period_hz:
        other = ", and not the voltage's phase" if source.phased else ""
        return f"it follows a period of about {quantity(source.period_hz, 'Hz')}{other}"
    if source.phased < LEAST_PHASED:
        return f"{'some' if source.phased else 'the'} pulses have no phase to show a pattern"
    if source.events < ENOUGH_EVENTS:
        events = f"{source.events} separate events are" if source.events > 1 else "one event is"
        return f"{events} too few to show a pattern"
    return "at any phase of the voltage"


def _sizes(source: Evidence) -> str:
    if source.clipped >= MOST_CLIPPED:
        return f"{source.clipped:.0%} of the pulses are clipped, which hides their sizes"
    if not source.scatter >= STEADY_SCATTER:
        return "sizes at one phase hardly vary"
    return f"sizes at one phase vary {source.scatter:.1f}-fold"
