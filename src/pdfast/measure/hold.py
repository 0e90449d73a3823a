"""When the test voltage was held, and for how long."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantiles
from pdfast.acquire.coverage import Observation
from pdfast.acquire.timeline import Timeline

HELD_WITHIN = 0.03  # of the test voltage
SUSTAINED_S = 0.08  # A shorter swing is no level of its own, and so no pre-stress.
_LEVEL = 0.7
_DEAD = 0.1  # A sync that drops at once to under this share may have lost its lead.

# Where a capture stands in a test. It is "above" with no hold after its pre-stress.
Stage = Literal["below", "held", "above", ""]


@dataclass(frozen=True, eq=False)
class Hold:
    """The time at a test voltage.

    Attributes:
        voltage: the median RMS in that time or, if there is none, the highest that was sustained.
        seconds: the recorded time of the longest unbroken hold after any pre-stress.
        spans: all the time to which the limit applies.
        wider: the same, and the other time in which a sound object is quiet: at a lower or
            unknown voltage after any pre-stress, and in a short hold before it.
        has_prestress: whether a higher voltage was sustained.
    """

    stage: Stage
    voltage: float
    seconds: float
    spans: Timeline
    wider: Timeline
    has_prestress: bool = False


def hold_of(observed: Observation, hertz: float, wanted: float | None, needed_s: float) -> Hold:
    """With no voltage that is `wanted`, it is that of the highest level."""
    trace, recorded, none = observed.voltage, observed.recorded, Timeline.of()
    if not np.isfinite(trace.values).any():
        return Hold("", math.nan, 0, none, none)
    order = np.argsort(trace.time_s, kind="stable")
    times, volts, cycle = trace.time_s[order], trace.values[order], 1 / hertz
    highest = _highest(volts, hertz)
    errors = volts / (wanted or highest or math.nan) - 1
    is_held, is_above = abs(errors) <= HELD_WITHIN, errors > HELD_WITHIN

    # A cycle reaches half way to its neighbours, across any pause between two frames.
    edges = np.r_[times[0] - cycle, (times[:-1] + times[1:]) / 2, times[-1] + cycle]
    known = Timeline.of(times - cycle, times + cycle) & recorded

    def time_of(rows: NDArray[np.bool_]) -> Timeline:
        return Timeline.of(edges[:-1][rows], edges[1:][rows])

    def lengths(spans: Timeline) -> Floats:
        return np.round(known.clock(spans.ends) - known.clock(spans.starts), 9)

    runs = time_of(is_held)
    levels = runs.only(lengths(runs) >= SUSTAINED_S)
    levels = levels.only(_are_level(levels, times, errors))
    if observed.sync_clipped_share > 0:  # Before any hold, that is where the voltage is highest.
        is_above |= np.isnan(volts) & (times < levels.starts.min(initial=np.inf))
    above = time_of(is_above)
    since = above.ends[lengths(above) >= SUSTAINED_S].max(initial=-np.inf) if wanted else -np.inf
    has_prestress, later = bool(since > -np.inf), runs.only(runs.starts >= since)
    # Nothing shows that the voltage was held in a pause between frames.
    seconds = float(lengths(later & recorded if needed_s else later).max(initial=0))
    # A later pre-stress does not undo a whole hold. A breakdown ends the cycle in which it comes.
    spans = (later | runs.only(lengths(runs) >= (needed_s or np.inf))).moved(0, cycle) & recorded

    is_on = errors > _DEAD - 1
    dead = (recorded - (time_of(is_on | is_above) & known)).moved(-2 * cycle, 2 * cycle)
    near = dead.only((spans | levels).touches(dead.starts, dead.ends))
    others = ((time_of(is_on & (times > since)) | levels | near) & recorded) - above
    voltage = median(volts[is_held]) if seconds else highest
    is_step = seconds >= SUSTAINED_S or not has_prestress
    stage: Stage = ("held" if seconds else "below") if is_step else "above"
    return Hold(stage, voltage, seconds, spans, spans | others, has_prestress)


def _are_level(runs: Timeline, times: Floats, errors: Floats) -> NDArray[np.bool_]:
    """A ramp that passes through has its middle half spread over half of the band."""
    ends = np.searchsorted(times, [runs.starts, runs.ends]).T
    spreads = [np.ptp(quantiles(errors[first:last], 0.25, 0.75)) for first, last in ends]
    return np.array(spreads) < _LEVEL * HELD_WITHIN


def _highest(volts: Floats, hertz: float) -> float:
    """The highest level that was sustained."""
    cycles = min(math.ceil(round(SUSTAINED_S * hertz, 2)), len(volts))
    sustained = np.fmax.reduce(np.median(sliding_window_view(volts, cycles), axis=1))
    return float(sustained if np.isfinite(sustained) else np.nanmax(volts))
