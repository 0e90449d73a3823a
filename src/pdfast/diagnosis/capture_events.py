"""The events of a whole capture, each with its source."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats, Pulses
from pdfast.diagnosis import events
from pdfast.diagnosis.nature import NATURES
from pdfast.diagnosis.observation import Observation
from pdfast.diagnosis.result import Source


def capture_events(
    observation: Observation, sources: Sequence[Source], with_folded_phases: bool
) -> events.Table:
    pulses, scored = observation.pulses, observation.scored
    numbers = np.zeros(len(pulses), np.int64)
    for source in sources:
        numbers[source.rows] = source.number
    is_folded = pulses.acquisition.phase_from == "times"

    if (table := observation.window_events) is not None:
        _mark_windows(table, pulses, numbers)
        if is_folded and with_folded_phases:
            table["phase_deg"] = _phases_like(pulses, table["time_s"])
        return table
    if scored:
        table = events.events_of(pulses, scored.scores, scored.labels, scored.model.label_names)
    else:
        names = [*NATURES, "crosstalk", events.FLAT]
        labels = np.where(pulses.height == 0, names.index(events.FLAT), names.index("crosstalk"))
        for source in sources:
            labels[source.rows] = names.index(source.nature)
        table = events.unscored_events(pulses, labels, np.array(names))
    table["source"] = numbers
    if is_folded and not with_folded_phases:
        table["phase_deg"] = np.nan
    return table


def _mark_windows(table: events.Table, pulses: Pulses, numbers: NDArray[np.int64]) -> None:
    """A fixed window takes the source of the pulse that peaks in it."""
    assert pulses.cutting
    window = pulses.cutting.window
    a_frame = (pulses.cutting.frame_length or 0) // window
    rows, inside = (
        pulses.frame * a_frame + pulses.sample // window,
        pulses.sample < a_frame * window,
    )
    table["source"][rows[inside]] = numbers[inside]


def _phases_like(pulses: Pulses, times: Floats) -> Floats:
    """The phases at other times, on the folding that these pulses were given."""
    steady = 360 * (pulses.acquisition.mains_hz or 0)
    lead = np.unwrap(pulses.phase_deg - steady * pulses.time_s % 360, period=360)
    return (steady * times + (np.interp(times, pulses.time_s, lead) if len(pulses) else 0)) % 360
