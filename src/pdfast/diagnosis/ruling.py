"""The verdict on one channel, from its sources, its health and any model's scores."""

import math
from collections.abc import Sequence

import numpy as np

from pdfast._units import quantity
from pdfast.diagnosis import loops
from pdfast.diagnosis.examiner import NO_PHASE
from pdfast.diagnosis.health import MOST_CLIPPED, MOST_FLAT
from pdfast.diagnosis.nature import BACKGROUND_PEAKS
from pdfast.diagnosis.noise_change import blind_spot, changed_noise
from pdfast.diagnosis.observation import Observation, Scored
from pdfast.diagnosis.result import Source
from pdfast.diagnosis.tally import Tally
from pdfast.diagnosis.verdict import Cause, Outcome, Verdict

_SHORTEST_CYCLE_S = 0.9 / 60
# A model that flags more than this share, or this many times the share that it should, has not
# cleared a capture, even where so few pulses cannot prove it wrong.
_MOST_FLAGGED, _OVER_FALSE_ALARMS = 0.1, 3
_FEWEST_LIKE_STRAYS = 6
_FLOOR_OVER_PEAKS = 4  # A pulse this many times the typical window's peak stands out in any noise.

_LOCATE = "Locate the source, and measure again soon to see whether it grows."
_RECORD_PHASE = "Record ten mains cycles or more with the voltage as a sync, to see the pattern."
_RECORD_MORE = (
    "Record more cycles, and if you can at another voltage or with the equipment switched off: "
    "a discharge changes with the voltage, and interference does not."
)

Ruling = tuple[Outcome, Cause]


def verdict_on(
    observation: Observation,
    sources: Sequence[Source],
    tally: Tally | None,
    elsewhere: Sequence[str],
    scale: float,
    unit: str,
) -> Verdict:
    """`tally` is of the scores that nothing explains. `elsewhere` names the channels to which some
    of this one's pulses belong."""
    sensitivity = _sensitivity(observation) * scale
    ruling = _found(observation, sources, tally) or _in_doubt(observation, sources, tally)
    smallest = quantity(sensitivity, unit)
    outcome, (reason, advice) = ruling or _clear(observation, sources, elsewhere, smallest)
    p_value = math.nan if tally is None or outcome == "unknown" else tally.p_value()
    acquisition = observation.pulses.acquisition
    if acquisition.sync_guessed:
        reason += (
            f". Channel {acquisition.sync_name} looks like the mains, and was taken as the sync"
        )
    return Verdict(outcome, reason, advice, ", ".join(acquisition.channels), sensitivity, p_value)


def _found(
    observation: Observation, sources: Sequence[Source], tally: Tally | None
) -> Ruling | None:
    discharges = [source for source in sources if source.nature == "pd"]
    if discharges:
        first = discharges[0]
        kind = f", and looks like {first.kind} discharge" if first.kind else ""
        reason = (
            f"source {first.number} has a discharge's pattern ({'; '.join(first.reasons)}){kind}"
        )
        if others := ", ".join(str(source.number) for source in discharges[1:]):
            many = len(discharges) > 2
            reason += (
                f". Sources {others} are discharges too"
                if many
                else f". Source {others} is a discharge too"
            )
        return "found", Cause(reason, _LOCATE)
    scored = observation.scored
    if not (scored and tally and scored.model.channel_count == 2):
        return None
    if dead := loops.dead_loop(observation.pulses):
        return "unknown", dead
    if not tally.has_excess() or 2 * tally.doubtful > tally.flagged:
        return None
    counts = (
        f"{scored.tally.flagged:,} of {scored.tally.live:,} pulses are mirrored in the two loops"
    )
    if loops.wiring_is_proven(observation.pulses, scored.scores):
        return "found", Cause(f"{counts}, beside outside noise that is not", _LOCATE)
    return "suspected", Cause(f"{counts}, and no others prove the wiring", loops.CHECK_WIRING)


def _in_doubt(
    observation: Observation, sources: Sequence[Source], tally: Tally | None
) -> Ruling | None:
    """What keeps a capture with no discharge's pattern from being clear, if anything does."""
    scored, health = observation.scored, observation.health
    if health.clipped_share > MOST_CLIPPED:
        reason = f"the signal is clipped in {health.clipped_share:.0%} of the record"
        return "unknown", Cause(reason, "Record again on a wider range.")
    if scored and tally and (cause := _model_is_misled(scored, tally)):
        return "unknown", cause

    unclear = [source for source in sources if source.nature == "unclear"]
    phased = bool(np.isfinite(observation.pulses.phase_deg).any())
    advice = _RECORD_MORE if phased else _RECORD_PHASE
    if scored and tally and tally.has_excess():
        counts = f"{scored.tally.flagged:,} of {scored.tally.live:,} pulses"
        doubt = "their pattern does not settle what they are" if phased else NO_PHASE
        return "suspected", Cause(f"{counts} are unlike the training noise, but {doubt}", advice)
    if unclear:
        first = unclear[0]
        reason = f"source {first.number} could be a discharge or interference"
        return "suspected", Cause(f"{reason} ({'; '.join(first.reasons)})", advice)

    cause = _unsound(observation)
    if scored and tally:
        cause = cause or _model_is_unsure(scored, tally) or blind_spot(scored, observation.pulses)
    return ("unknown", cause) if cause else None


def _model_is_misled(scored: Scored, tally: Tally) -> Cause | None:
    """Why what the model flags cannot be taken for discharges."""
    if scored.model.noise_ is None:
        return Cause(
            "the model has no class of noise, or none of discharges",
            "Train it on both, and say which classes are discharges with pd_classes (--pd-class).",
        )
    if not scored.tally.has_excess(with_clipped=True):
        return None
    if tally.has_excess(with_clipped=True) and not tally.has_excess():
        return Cause(
            "the pulses that the model flags are clipped, which changes their shape",
            "Record again on a wider range.",
        )
    if tally.has_excess() and 2 * tally.doubtful > tally.flagged:
        return Cause(
            f"it has pulses of class {' or '.join(scored.model.doubtful_labels)}, "
            "whose name does not say whether they are discharges",
            "Say which classes are discharges with pd_classes (--pd-class).",
        )
    return changed_noise(scored)


def _model_is_unsure(scored: Scored, tally: Tally) -> Cause | None:
    assert scored.model.noise_
    noise = scored.model.noise_.scores
    counts = f"{tally.flagged:,} of {tally.live:,} pulses"
    if tally.flat > MOST_FLAT * tally.total:
        return Cause(f"{tally.flat:,} of {tally.total:,} windows are flat", "Check the sensor.")
    if tally.far >= _FEWEST_LIKE_STRAYS:
        return Cause(
            f"{tally.far:,} pulses are like the strays that were set aside from the training noise",
            _RECORD_PHASE,
        )
    usual = np.count_nonzero(noise.lowest < 0) / noise.count
    allowed = max(_MOST_FLAGGED, min(_OVER_FALSE_ALARMS * usual, 0.25)) * tally.live
    if tally.flagged > allowed + (1 if tally.live > 2 else 0):
        return Cause(
            f"the model flags {counts}, but {noise.count:,} pulses of training noise and a capture "
            "of this size are too few to rule out false alarms",
            "Record more of both.",
        )
    return None


def _unsound(observation: Observation) -> Cause | None:
    pulses, health = observation.pulses, observation.health
    if health.flat_share > MOST_FLAT:
        part = "" if health.flat_share == 1 else f" in {health.flat_share:.0%} of the capture"
        return Cause(f"the signal is flat{part}", "Check the sensor, its cable and the range.")
    if len(pulses) == 0 and health.is_slow_wave:
        return Cause(
            "the signal is a slow wave with no pulse on it, like the mains voltage",
            "Check that this is the sensor's channel.",
        )
    unseen = math.isnan(health.noise_rms) and len(pulses) == 0
    if unseen or math.isnan(_sensitivity(observation)):
        return Cause(
            "there is no pulse, and no signal to show that one could be seen", "Record more."
        )
    level = pulses.cutting.level if pulses.cutting and not observation.scored else None
    if level and len(pulses) and level < BACKGROUND_PEAKS * health.noise_rms:
        return Cause(
            "the trigger level lies within the background, whose peaks could hide discharges",
            "Use the automatic trigger, or a higher level.",
        )
    acquisition = pulses.acquisition
    shortest = 0.9 / acquisition.mains_hz if acquisition.mains_hz else _SHORTEST_CYCLE_S
    if not observation.scored and (acquisition.duration_s or math.inf) < shortest:
        return Cause(
            f"{quantity(acquisition.duration_s or 0, 's')} is less than a mains cycle, "
            "so discharges could lie in the rest of it",
            _RECORD_PHASE,
        )
    return None


def _sensitivity(observation: Observation) -> float:
    pulses, scored = observation.pulses, observation.scored
    if pulses.acquisition.floor:
        return pulses.acquisition.floor
    if scored and scored.fixed_windows and len(scored.sample):
        return _FLOOR_OVER_PEAKS * float(np.median(abs(scored.sample.height)))
    sizes = abs(pulses.height[pulses.height != 0])
    return float(np.quantile(sizes, 0.01)) if len(sizes) else math.nan


def _clear(
    observation: Observation, sources: Sequence[Source], elsewhere: Sequence[str], smallest: str
) -> Ruling:
    clauses = []
    if scored := observation.scored:
        new = [f"source {s.number} ({s.reasons[0]})" for s in sources if s.is_new]
        clauses.append(
            f"a new source of interference has appeared: {', '.join(new)}"
            if new
            else f"the model flags {scored.tally.flagged:,} of {scored.tally.live:,} pulses, "
            "which false alarms explain"
        )
    elif sources:
        patterns = dict.fromkeys(source.reasons[0] for source in sources)
        clauses.append(f"the pulses are interference ({'; '.join(patterns)})")
    if elsewhere:
        clauses.append(f"pulses that are larger on channel {', '.join(elsewhere)} count there")
    reason = "; ".join(clauses) or "no pulse stands out from the background"
    return "clear", Cause(reason, f"A pulse of {smallest} or more would have been seen.")
