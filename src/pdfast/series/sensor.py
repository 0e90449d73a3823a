"""Whether a channel can still be trusted to show discharges, and be compared with its past."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pdfast._quantiles import median, quantile
from pdfast._units import quantity
from pdfast.acquire.calibration import per_height
from pdfast.data.pulses import TRUE_PHASES
from pdfast.decide.thresholds import UNWATCHED_DEGREES
from pdfast.pipeline.result import Diagnosis

SOUND_CAPTURES, _FEWEST_SOUND = 20, 3  # that a capture is compared with
# A fault is the same one if it was there within this many captures.
SAME_FAULT_CAPTURES = 5

# The gain has changed if the background moves by this factor from its usual level, and by the
# second from any that it has had. With few captures to go by, both are squared.
OTHER_GAIN, _BEYOND_RANGE = 1.7, 1.4
_OTHER_CALIBRATION = 1.1
_FEWEST_CLIPPED = 8  # pulses; a few large ones are chance
_MANY_PULSES, _NO_PULSES = 20, 3  # in three captures running, or nine of ten; and then

# What a page says of the signal under each fault.
FAULTS = {
    "dead": "is flat",
    "clipped": "clips",
    "quiet": "has lost its background",
    "loud": "has a higher background",
    "calibration": "has another calibration",
    "sync": "has lost its sync",
    "vanished": "has lost all its pulses",
    "unjudged": "cannot be judged",
}
CHANGES = ("quiet", "loud", "calibration", "sync", "vanished")  # that may have been meant
_CALIBRATE = "Check it with a calibrator."


class Fault(NamedTuple):
    name: str
    change: str  # a clause
    advice: str


class Reading(NamedTuple):
    """The state of a channel in one capture. Format 1 kept the background alone."""

    noise_rms: float
    scale: float  # picocoulombs for a unit of height, or 1
    has_sync: float
    pulses: float

    @classmethod
    def of(cls, channel: Diagnosis) -> Self:
        has_charge = channel.calibration is not None and not channel.no_charge
        return cls(
            channel.health.noise_rms,
            per_height(channel.calibration) if has_charge else 1,
            channel.pulses.acquisition.phase_from in TRUE_PHASES
            or bool(channel.watch.voltage.values.any() and not channel.watch.sync_fault),
            sum(len(source.rows) for source in channel.sources if source.doubt != "faint"),
        )


def fault_of(channel: Diagnosis, sound: Sequence[Reading]) -> Fault | None:
    """`sound` are earlier captures that had no fault."""
    faults, now = channel.watch.faults, Reading.of(channel)
    if "flat" in faults:
        return Fault(
            "dead",
            faults["flat"].reason,
            "Discharges would not be seen. Check the sensor, its cable and its supply.",
        )
    if "clipped" in faults or any(
        "q95" in source.magnitudes.lower_bounds and source.magnitudes.clipped >= _FEWEST_CLIPPED
        for source in channel.sources
        if source.nature != "interference"
    ):
        return Fault(
            "clipped", "the signal clips", "Growth would not be seen. Record on a wider range."
        )
    columns = np.array(sound, float).reshape(-1, len(now)).T
    backgrounds, scales, syncs, counts = (column[np.isfinite(column)] for column in columns)
    if fault := _other_gain(now.noise_rms, backgrounds, channel.pulses.unit):
        return fault
    ratio = now.scale / median(scales) if len(scales) else 1
    if abs(math.log(ratio)) > math.log(_OTHER_CALIBRATION):
        change = f"the calibration has changed by a factor of {quantity(ratio, '')}"
        return Fault("calibration", change, "Sizes may not compare with the earlier ones.")
    if why := channel.watch.sync_fault or ("it is missing" * bool(syncs.any() > now.has_sync)):
        advice = "Check its lead, and that the equipment is live."
        return Fault("sync", f"the sync is lost ({why})", advice)
    was_busy = len(counts) >= _FEWEST_SOUND and (
        max(quantile(counts, 0.1), counts[:_FEWEST_SOUND].min()) >= _MANY_PULSES
    )
    if was_busy and now.pulses <= _NO_PULSES:
        advice = f"Unless the equipment is off or was repaired, its lead may be off. {_CALIBRATE}"
        return Fault("vanished", "all the pulses have vanished at once", advice)
    return unjudged(channel) if _cannot_be_judged(channel) else None


def unjudged(channel: Diagnosis) -> Fault:
    verdict = channel.verdict
    return Fault("unjudged", f"there is no verdict ({verdict.reason})", verdict.advice)


def _other_gain(now: float, backgrounds: np.ndarray, unit: str) -> Fault | None:
    if len(backgrounds) == 0:
        return None
    power, usual = 1 + (len(backgrounds) < _FEWEST_SOUND), median(backgrounds)
    far, beyond = OTHER_GAIN**power, _BEYOND_RANGE**power
    levels = f"from {quantity(usual, unit)} to {quantity(now, unit)} RMS"
    if now < min(usual / far, backgrounds.min() / beyond):
        advice = f"Unless the settings were changed, the sensor may be disconnected. {_CALIBRATE}"
        return Fault("quiet", f"the background has fallen {levels}", advice)
    if now > max(usual * far, backgrounds.max() * beyond):
        advice = f"The gain may have changed, or noise may hide discharges. {_CALIBRATE}"
        return Fault("loud", f"the background has risen {levels}", advice)
    return None


def _cannot_be_judged(channel: Diagnosis) -> bool:
    """A source with too few pulses is no fault: it is followed, and has an alarm of its own."""
    if channel.verdict.outcome != "unknown":
        return False
    doubts = {source.doubt for source in channel.sources}
    is_unsound = channel.watch.faults or channel.watch.unwatched_deg > UNWATCHED_DEGREES
    return bool(is_unsound or not doubts & {"few", "faint", "unexplained"})
