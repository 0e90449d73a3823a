"""When the test voltage was held, and for how long."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast.acquire.coverage import Observation
from pdfast.acquire.timeline import Timeline
from pdfast.data.pulses import Floats

HELD_WITHIN = 0.03  # of the test voltage
SUSTAINED_S = 0.08  # A shorter swing is no level of its own, and so no pre-stress.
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
        with_unknown: the same, and the time next to it in which the voltage is unknown.
        has_prestress: whether a higher voltage was sustained.
    """

    stage: Stage
    voltage: float
    seconds: float
    spans: Timeline
    with_unknown: Timeline
    has_prestress: bool = False


def hold_of(observed: Observation, hertz: float, wanted: float | None, needed_s: float) -> Hold:
    """With no voltage that is `wanted`, it is that of the highest level."""
    trace, recorded, none = observed.voltage, observed.recorded, Timeline.of()
    if not np.isfinite(trace.values).any():
        return Hold("", math.nan, 0, none, none)
    order = np.argsort(trace.time_s, kind="stable")
    times, volts, cycle = trace.time_s[order], trace.values[order], 1 / hertz
    highest = _highest(volts, hertz)
    errors = volts / (wanted or highest) - 1
    is_held, is_above = abs(errors) <= HELD_WITHIN, errors > HELD_WITHIN
    if observed.sync_clipped_share > 0:  # A sync clips where the voltage is highest.
        is_above |= np.isnan(volts)

    # A cycle reaches half way to its neighbours, across any pause between two frames.
    edges = np.r_[times[0] - cycle, (times[:-1] + times[1:]) / 2, times[-1] + cycle]
    known = Timeline.of(times - cycle, times + cycle) & recorded

    def time_of(rows: NDArray[np.bool_]) -> Timeline:
        return Timeline.of(edges[:-1][rows], edges[1:][rows])

    def lengths(spans: Timeline) -> Floats:
        return np.round(known.clock(spans.ends) - known.clock(spans.starts), 9)

    runs, above = time_of(is_held), time_of(is_above)
    since = above.ends[lengths(above) >= SUSTAINED_S].max(initial=-np.inf) if wanted else -np.inf
    is_after, has_prestress = runs.starts >= since, bool(since > -np.inf)
    seconds = float(lengths(runs)[is_after].max(initial=0))
    # A later pre-stress does not undo a whole hold. A breakdown ends the cycle in which it comes.
    is_whole = lengths(runs) >= (needed_s or np.inf)
    spans = runs.only(is_after | is_whole).moved(0, cycle) & recorded
    unknown = recorded - (time_of((errors > _DEAD - 1) | is_above) & known)
    near = unknown.moved(-2 * cycle, 2 * cycle)
    near = near.only(spans.touches(near.starts, near.ends)) & recorded - above
    voltage = float(np.median(volts[is_held])) if seconds else highest
    is_step = seconds >= SUSTAINED_S or not has_prestress
    stage: Stage = ("held" if seconds else "below") if is_step else "above"
    return Hold(stage, voltage, seconds, spans, spans | near, has_prestress)


def _highest(volts: Floats, hertz: float) -> float:
    """The highest level that was sustained."""
    cycles = min(math.ceil(round(SUSTAINED_S * hertz, 2)), len(volts))
    sustained = np.fmax.reduce(np.median(sliding_window_view(volts, cycles), axis=1))
    return float(sustained if np.isfinite(sustained) else np.nanmax(volts))
