"""Whether a channel can still be trusted to show discharges."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pdfast._units import quantity
from pdfast.pipeline.result import Diagnosis

SOUND_CAPTURES = 20  # that a background is compared with
# A fault is the same one if it was there within this many captures.
SAME_FAULT_CAPTURES = 5

_UNDER_USUAL, _UNDER_LEAST = 3, 2  # times which a background that is lost has fallen
_FEWEST_CLIPPED = 8  # pulses; a few large ones are chance


class Fault(NamedTuple):
    name: Literal["dead", "clipped", "quiet"]
    change: str  # a clause
    advice: str


def fault_of(channel: Diagnosis, backgrounds: Sequence[float]) -> Fault | None:
    """`backgrounds` are the RMS of earlier captures that had no fault."""
    health, faults, unit = channel.health, channel.watch.faults, channel.pulses.unit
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
    usual, now = float(np.median(backgrounds)) if backgrounds else 0, health.noise_rms
    if now < usual / _UNDER_USUAL and now < min(backgrounds) / _UNDER_LEAST:
        return Fault(
            "quiet",
            f"the background has fallen from {quantity(usual, unit)} to {quantity(now, unit)} RMS",
            "Unless the settings were changed, the sensor may be disconnected. "
            "Check it with a calibrator.",
        )
    return None
