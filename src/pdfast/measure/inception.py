"""The test voltages at which discharges start and stop, in one recording of a ramp."""

import math

import numpy as np

from pdfast.data.pulses import Floats

SAME_VOLTAGE = 1.05  # A supply wanders by less than this ratio, with no ramp or step of a test.
# Discharges have set in once this many more follow within this many times their usual span.
_FOLLOWING, _USUAL_SPANS = 3, 6
_FEWEST_CYCLES = 1.5


def inception_and_extinction(
    times: Floats, volts: Floats, trace: tuple[Floats, Floats], hertz: float
) -> tuple[float, float]:
    """From the discharges' times and voltages, and the voltage through the whole capture.

    Each is NaN unless a lower voltage was watched, on that side, for longer than they pause.
    """
    order = np.argsort(times[np.isfinite(times)])
    times, volts = (values[np.isfinite(times)][order] for values in (times, volts))
    if len(times) <= _FOLLOWING:
        return math.nan, math.nan
    spans = times[_FOLLOWING:] - times[:-_FOLLOWING]
    pause = max(_USUAL_SPANS * float(np.median(spans)), _FEWEST_CYCLES / hertz)
    recurring = np.flatnonzero(spans <= pause)  # A stray pulse before or after them is no start.
    first, last = recurring[0], recurring[-1] + _FOLLOWING
    when, levels = trace
    before, after = levels[when < times[first] - pause], levels[when > times[last] + pause]
    inception, extinction = (
        float(volts[row])
        if SAME_VOLTAGE * np.fmin.reduce(quiet, initial=np.inf) < volts[row]
        else math.nan
        for row, quiet in ((first, before), (last, after))
    )
    return inception, extinction
