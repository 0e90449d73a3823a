"""Whether a channel can still be trusted to show discharges."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pdfast._units import quantity
from pdfast.acquire.health import MOST_CLIPPED, MOST_FLAT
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
    health, unit = channel.health, channel.pulses.unit
    if health.flat_share > MOST_FLAT:
        part = "" if health.flat_share == 1 else f" in {health.flat_share:.0%} of the capture"
        return Fault(
            "dead",
            f"the signal is flat{part}",
            "Discharges would not be seen. Check the sensor, its cable and its supply.",
        )
    if health.clipped_share > MOST_CLIPPED or any(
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
