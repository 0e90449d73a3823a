"""The verdict on one channel: one function of its sources, its coverage and any model's evidence.

Found, suspected and clear each have to be earned. The rest is unknown.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pdfast._units import quantity
from pdfast.acquire.cable import Cable
from pdfast.acquire.coverage import Coverage
from pdfast.data.cause import RECORD_PHASE, Cause
from pdfast.data.pulses import Acquisition
from pdfast.decide import advice
from pdfast.decide.kinds import gravity_of_kind
from pdfast.decide.nature import is_faint
from pdfast.decide.source import Source
from pdfast.decide.thresholds import (
    ABOVE_LEFTOVERS,
    ALIKE_SENSITIVITY,
    BACKGROUND_PEAKS,
    FAINT,
    MOST_CLIPPED,
    MOST_STRAYS,
    MOSTLY_EXAMINED,
    SWELL,
    UNWATCHED_DEGREES,
)
from pdfast.decide.verdict import Outcome, Verdict
from pdfast.decide.whereabouts import whereabouts
from pdfast.measure.loops import CHECK_WIRING
from pdfast.measure.model_evidence import ModelEvidence

Ruling = tuple[Outcome, Cause]


@dataclass(frozen=True, eq=False)
class Channel:
    """All that a verdict rests on. A height times `scale` is in `unit`."""

    sources: Sequence[Source]
    coverage: Coverage
    acquisition: Acquisition
    model: ModelEvidence | None
    level: float | None  # of a fixed trigger that the user chose
    elsewhere: Sequence[str]  # the channels to which some of its pulses belong
    scale: float
    unit: str
    least: float  # in that unit: no smaller sensitivity can be stated
    ignored: int = 0  # pulses that a review ignores
    cable: Cable | None = None
    wiring: Cause | None = None  # what keeps two loops with no model from showing anything

    @property
    def faint_events(self) -> int:
        return sum(source.evidence.events for source in self.sources if source.doubt == "faint")

    @property
    def is_overruled(self) -> bool:
        return bool(self.ignored) or any(source.ruled for source in self.sources)

    def in_doubt(self, *doubts: str) -> Source | None:
        return next((source for source in self.sources if source.doubt in doubts), None)


def verdict_on(channel: Channel) -> Verdict:
    leftovers = [s.evidence.sizes[-1] for s in channel.sources if s.doubt == "faint"]
    leftovers += [source.place.unproven for source in channel.sources]
    least = ABOVE_LEFTOVERS * max(leftovers, default=0)
    slow, fast = (
        max(channel.scale * max(height, least), channel.least)
        for height in (channel.coverage.sensitivity, channel.coverage.fast_sensitivity)
    )
    outcome, (reason, next_step) = (
        _found(channel)
        or _misleading(channel)
        or _suspected(channel)
        or _unproven(channel)
        or _clear(channel, slow, fast)
    )
    acquisition, model = channel.acquisition, channel.model
    if acquisition.sync_guessed:
        reason += (
            f". Channel {acquisition.sync_name} looks like the mains, and was taken as the sync"
        )
    if fault := channel.coverage.sync_fault:
        reason += f". The sync was not used: {fault}"
    elif channel.coverage.sync_clipped_share > MOST_CLIPPED:
        reason += ". The sync is clipped, so the test voltage is unknown"
    p_value = model.p_value if model and outcome != "unknown" else math.nan
    return Verdict(outcome, reason, next_step, ", ".join(acquisition.channels), slow, p_value, fast)


def _found(channel: Channel) -> Ruling | None:
    if discharges := [source for source in channel.sources if source.nature == "pd"]:
        first, *others = sorted(discharges, key=lambda source: gravity_of_kind(source.kind))
        what = "is a discharge" if "nature" in first.ruled else "has a discharge's pattern"
        reason = f"source {first.number} {what} ({'; '.join(first.reasons)})"
        like = "the review names it" if "kind" in first.ruled else "looks like"
        reason += f", and {like} {first.kind} discharge" if first.kind else ""
        where = whereabouts(first.place, channel.cable)
        reason += f". It lies {where}" * bool(where)
        if numbers := ", ".join(map(str, sorted(source.number for source in others))):
            are = "Sources {} are discharges" if len(others) > 1 else "Source {} is a discharge"
            reason += f". {are.format(numbers)} too"
        return "found", Cause(reason, advice.for_discharge(first.kind, is_located=bool(where)))
    if (model := channel.model) and model.is_mirrored:
        counts = f"{model.flagged:,} of {model.scored:,} pulses are mirrored in the two loops"
        if model.is_wired:
            return "found", Cause(f"{counts}, beside outside noise that is not", advice.LOCATE)
        return "suspected", Cause(f"{counts}, and no others prove the wiring", CHECK_WIRING)
    return None


def _misleading(channel: Channel) -> Ruling | None:
    """What makes false pulses or false scores, so that not even a suspicion stands."""
    health, faults, level = channel.coverage.health, channel.coverage.faults, channel.level
    if fault := faults.get("clipped") or faults.get("doubtful"):
        return "unknown", fault
    if (
        health.is_slow_wave
        and "flat" not in faults
        and not (channel.sources or channel.elsewhere or channel.ignored)
    ):
        return "unknown", advice.NO_SENSOR
    if level and channel.sources and level < BACKGROUND_PEAKS * health.noise_rms:
        reason = "the trigger level lies within the background, whose peaks could hide discharges"
        return "unknown", Cause(reason, "Use the automatic trigger, or a higher level.")
    return ("unknown", channel.model.misled) if channel.model and channel.model.misled else None


def _suspected(channel: Channel) -> Ruling | None:
    model, has_phases = channel.model, bool(channel.acquisition.phase_from)
    usual = advice.FOR_VOLTAGE.get(
        channel.coverage.voltage_kind, advice.MORE if has_phases else RECORD_PHASE
    )
    if model and model.exceeds_false_alarm_rate:
        counts = f"{model.flagged:,} of {model.scored:,} pulses are unlike the training noise"
        doubt = "no pattern settles what they are" if has_phases else "they have no phase"
        return "suspected", Cause(f"{counts}, but {doubt}", usual)
    if source := channel.in_doubt("wiring"):
        return "suspected", Cause(
            f"source {source.number} is in doubt ({'; '.join(source.reasons)})", CHECK_WIRING
        )
    if source := channel.in_doubt("pattern", "period", "edges", "model", "untimed", "level"):
        reason = f"source {source.number} could be a discharge or interference"
        fitting = advice.FOR_DOUBT.get(source.doubt, usual) if has_phases else usual
        return "suspected", Cause(f"{reason} ({'; '.join(source.reasons)})", fitting)
    is_alternating = channel.coverage.voltage_kind == "ac"
    if channel.coverage.swell >= SWELL and is_alternating and not channel.coverage.health.is_load:
        reason = (
            f"the background swells by {channel.coverage.swell:.0%} in step with the mains, "
            "as under discharges that are too dense to count, or a rectifier's hiss"
        )
        return "suspected", Cause(reason, advice.SWITCH_OFF)
    return None


def _unproven(channel: Channel) -> Ruling | None:
    """What keeps a capture in which nothing is suspected from being clear, if anything does."""
    cause = _unsound(channel) or _unwatched(channel) or _unexplained(channel)
    cause = cause or _under_the_level(channel)
    cause = cause or (channel.model.unsure if channel.model else None)
    return ("unknown", cause) if cause else None


def _unsound(channel: Channel) -> Cause | None:
    coverage = channel.coverage
    if (
        len(levels := coverage.voltage.values)
        and coverage.voltage_kind != "ac"
        and not levels.any()
    ):
        shows = "level" if coverage.voltage_kind == "dc" else "edge"
        return Cause(
            f"the sync shows no {shows}, so no voltage was seen", "Check the sync's channel."
        )
    if coverage.voltage_kind != "ac" and coverage.swell >= SWELL:
        return Cause(
            "the background swells with the mains, which could hide discharges", advice.DIRECT
        )
    if fault := coverage.faults.get("flat") or coverage.faults.get("unread"):
        return fault
    if channel.wiring:
        return channel.wiring
    if coverage.health.is_load and (coverage.swell >= SWELL or channel.in_doubt("load")):
        reason = (
            "much of the signal is a wave under 1 kHz, like a load's current or hum, "
            "which could make or hide what follows the mains in it"
        )
        return Cause(reason, advice.NO_LOAD)
    if coverage.sensitivity >= coverage.health.reach:
        reason = "a pulse would have had to lie beyond the converter's range to be seen"
        return Cause(reason, "Record again on a wider range, or with a lower trigger level.")
    if math.isnan(coverage.sensitivity) and not (channel.model and channel.model.scored):
        return Cause(
            "there is no pulse, or hardly one, and no signal to show what could be seen",
            "Record more.",
        )
    return None


def _unwatched(channel: Channel) -> Cause | None:
    gap, seconds = channel.coverage.unwatched_deg, channel.acquisition.duration_s
    if math.isnan(gap) and channel.acquisition.searched and not channel.model:
        reason = "the sample rate is unknown, so a whole mains cycle may not have been watched"
        return Cause(reason, "Give the sample rate (--fs).")
    if not gap > UNWATCHED_DEGREES:
        return None
    if channel.ignored and gap == 360:
        return Cause("what the review leaves is less than a cycle", "Ignore less, or record more.")
    if channel.coverage.is_continuous and seconds and not channel.coverage.lost_s > seconds / 10:
        length = quantity(seconds, "s")
        reason = f"{length} is less than a mains cycle, so discharges could lie in the rest of it"
        return Cause(reason, RECORD_PHASE)
    reason = f"{gap:.0f} degrees of the cycle were never watched, and discharges could lie there"
    return Cause(reason, "Record whole cycles, or let the pulses trigger the frames.")


def _under_the_level(channel: Channel) -> Cause | None:
    count, largest = channel.coverage.under_level, channel.coverage.largest_under_level
    is_plain = count > MOST_STRAYS or largest > FAINT * channel.coverage.automatic_sensitivity
    if not (channel.level and is_plain):
        return None
    size = quantity(channel.scale * largest, channel.unit)
    pulses = f"{count:,} pulses of up to {size} stand" if count > 1 else f"a pulse of {size} stands"
    reason = f"{pulses} out from the background, under the trigger level"
    return Cause(reason, "Use the automatic trigger, or a lower level.")


def _unexplained(channel: Channel) -> Cause | None:
    if source := channel.in_doubt("behind"):
        return Cause(f"in source {source.number}, {source.reasons[0]}", advice.BEHIND)
    if source := channel.in_doubt("memory"):
        reason = f"in source {source.number}, {source.reasons[-1]}, as under direct voltage"
        return Cause(reason, advice.DIRECT)
    if source := channel.in_doubt("ringing"):
        return Cause(f"in source {source.number}, {source.reasons[0]}", advice.WIDER_OR_LONGER)
    if source := channel.in_doubt("unexplained"):
        largest = quantity(source.magnitudes.largest, source.magnitudes.unit)
        reason = f"source {source.number} has pulses of up to {largest} ({source.reasons[0]})"
        kind = channel.coverage.voltage_kind
        return Cause(f"{reason}, {advice.UNDER[kind]}", advice.FOR_VOLTAGE[kind])
    if source := channel.in_doubt("few"):
        largest = quantity(source.magnitudes.largest, source.magnitudes.unit)
        reason = f"source {source.number} has pulses of up to {largest} ({source.reasons[0]})"
        return Cause(reason, advice.LONGER if channel.acquisition.phase_from else RECORD_PHASE)
    if (faint := channel.faint_events) > MOST_STRAYS:
        reason = f"{faint} faint events are unexplained, which is more than a few strays"
        return Cause(reason, advice.LONGER if channel.acquisition.phase_from else RECORD_PHASE)
    # Under direct voltage, discharges come at random times or as evenly as a machine's pulses.
    inside = [s for s in channel.sources if not (s.place.is_outside or s.evidence.loops)]
    unknown = [s for s in inside if s.is_new is not False and s.doubt != "faint"]
    unphased = [s for s in unknown if not (s.ruled or is_faint(s.evidence, channel.coverage))]
    source = channel.in_doubt("no phase")
    is_alternating = channel.coverage.voltage_kind == "ac"
    if is_alternating and not channel.acquisition.phase_from and not channel.model:
        source = source or next(iter(unphased), None)
    if source:
        reason = (
            f"no phase is known for source {source.number}, which could be interference, or "
            "discharges under direct voltage or a mains that drifts"
        )
        return Cause(reason, advice.GIVE_PHASE)
    return None


def _clear(channel: Channel, slow: float, fast: float) -> Ruling:
    clauses, sources = [], [source for source in channel.sources if source.doubt != "faint"]
    if model := channel.model:
        new = [
            f"source {s.number} ({s.reasons[0]})"
            for s in sources
            if s.is_new and len(s.reasons) > 1
        ]
        clauses.append(
            f"a new source of interference has appeared: {', '.join(new)}"
            if new
            else f"the model flags {model.flagged:,} of {model.scored:,} pulses, "
            f"which false alarms{' and the review' * channel.is_overruled} explain"
        )
    elif sources:
        patterns = dict.fromkeys(source.reasons[0] for source in sources)
        clauses.append(f"the pulses are interference ({'; '.join(patterns)})")
    if faint := sum(len(source.rows) for source in channel.sources if source.doubt == "faint"):
        pulses = f"{faint} faint pulses are" if faint > 1 else "one faint pulse is"
        clauses.append(f"{pulses} unexplained, under the size that this verdict holds for")
    if channel.elsewhere:
        clauses.append(
            f"some pulses count on channel {', '.join(channel.elsewhere)}, "
            "where they are earlier or larger"
        )
    nothing = (
        "no pulse reaches the trigger level"
        if channel.level
        else "no pulse stands out from the background"
    )
    seen = _what_would_show(slow, fast, channel.unit)
    seen += "".join(_behind_a_machine(channel, source, slow) for source in sources)
    kind = channel.coverage.voltage_kind
    seen += (
        _assumed_voltage(channel.acquisition)
        if kind == "ac"
        else f" This holds {advice.UNDER[kind]}."
    )
    if channel.ignored:
        clauses.append(f"the review ignores {channel.ignored:,} pulse{'s' * (channel.ignored > 1)}")
        seen += " That does not hold for what the review ignores."
    return "clear", Cause("; ".join(clauses) or nothing, seen)


def _behind_a_machine(channel: Channel, source: Source, slow: float) -> str:
    """Where the stated sensitivity does not hold while a machine's pulses last, what does."""
    if not (behind := source.evidence.behind):
        return ""
    share = behind.blinded_share
    time = f", which take {quantity(100 * share, '')}% of the time" if share > 0 else ""
    during = f" During the pulses of source {source.number}{time},"
    unseen = f"up to {quantity(channel.scale * source.evidence.sizes[-1], channel.unit)}"
    unseen = "any size" if source.evidence.clipped else unseen
    if not behind.examined:
        return f"{during} one of {unseen} could hide."
    size = channel.scale * max(behind.sensitivity, ABOVE_LEFTOVERS * max(behind.riders, default=0))
    if behind.examined < MOSTLY_EXAMINED * len(source.rows):
        some = f"{behind.examined:,} of them"
        return (
            f"{during} one of {quantity(size, channel.unit)} would have been seen on {some}, "
            f"and one of {unseen} could hide on the rest."
        )
    if behind.until_s > 0:
        return (
            f"{during} that holds from {quantity(max(size, slow), channel.unit)} for "
            f"{quantity(behind.until_s, 's')} after each crest, "
            f"and one of {unseen} could hide later."
        )
    return (
        f"{during} that holds from {quantity(size, channel.unit)}."
        if size > ALIKE_SENSITIVITY * slow
        else ""
    )


def _assumed_voltage(acquisition: Acquisition) -> str:
    if not acquisition.phase_from:
        return " This assumes an alternating voltage of 50 or 60 Hz."
    hertz = f" at {quantity(acquisition.mains_hz, 'Hz')}" if acquisition.mains_hz else ""
    like = {"sync": ", as the sync does"}.get(acquisition.phase_from, "")
    return f" This assumes that the voltage on the equipment alternates{hertz}{like}."


def _what_would_show(slow: float, fast: float, unit: str) -> str:
    if math.isnan(slow):
        return "This rests on the model's scores, which do not say how small a pulse would show."
    seen = f"A pulse of {quantity(slow, unit)} or more would have been seen"
    if fast < slow / ALIKE_SENSITIVITY:
        return (
            f"{seen}, even a slow one; and a fast one, of one sample, from {quantity(fast, unit)}."
        )
    return f"{seen}{'' if math.isnan(fast) else ', fast or slow'}."
