"""All that finding and a model give of one signal, before it is judged."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._progress import Progress
from pdfast.data.pulses import Pulses
from pdfast.diagnosis.events import Table
from pdfast.evidence.scores import Scored, assess, scored_pulses
from pdfast.finding.folding import USUAL_MAINS_HZ, Rhythm
from pdfast.finding.health import health_of_pulses
from pdfast.finding.watch import Ticks, Watch, by_phase
from pdfast.models.protocol import PulseModel


@dataclass(frozen=True, eq=False)
class Capture:
    pulses: Pulses
    watch: Watch
    ticks: Ticks | None = None  # None if an instrument watched all the time, or the rate is unknown
    scored: Scored | None = None
    windows: Table | None = None  # the events of a model whose windows are not the pulses
    # A long stream keeps an even share of its pulses, and the largest and the flagged ones too.
    is_even: NDArray[np.bool_] | None = None
    even_share: float = 1
    rhythm: Rhythm | None = None  # at which its times were folded
    # For each pulse, the row that it is a copy of, or else its own. Copies are no evidence.
    originals: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))

    @property
    def needs_phases(self) -> bool:
        return not self.pulses.acquisition.phase_from and not self.watch.is_direct

    def with_copies(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """These rows and their copies, in order."""
        return np.flatnonzero(np.isin(self.originals, rows, kind="table"))


def capture_of(pulses: Pulses, model: PulseModel | None, progress: Progress) -> Capture:
    """For pulses that are already cut. The smallest of them show what their trigger takes."""
    sizes = abs(pulses.height[pulses.height != 0])
    least = pulses.acquisition.floor or (
        float(np.quantile(sizes, 0.01)) if len(sizes) else math.nan
    )
    scored = scored_pulses(model, pulses, *assess(model, pulses, progress)) if model else None
    return Capture(pulses, Watch(health_of_pulses(pulses), least), scored=scored)


def with_phases(capture: Capture, rhythm: Rhythm | None) -> Capture:
    """Folded at this rhythm, if there is one; and with what its watch shows by phase."""
    pulses, ticks = rhythm.folded(capture.pulses) if rhythm else capture.pulses, capture.ticks
    hertz = pulses.acquisition.mains_hz
    if ticks is None:
        cycles = (pulses.duration_s or math.nan) * (hertz or min(USUAL_MAINS_HZ))
        fields: dict[str, Any] = {"unwatched_deg": float(np.maximum(360 * (1 - cycles), 0))}
    else:
        ticks = replace(ticks, phase_deg=rhythm.phases(ticks.time_s)) if rhythm else ticks
        fields = by_phase(ticks, hertz)
    watch = replace(capture.watch, **fields)
    return replace(capture, pulses=pulses, watch=watch, ticks=None, rhythm=rhythm)
