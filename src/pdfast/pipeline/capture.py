"""All that finding and a model give of one signal, before it is judged."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.acquire.calibration import Charges, ChargeScale, readings_of
from pdfast.acquire.coverage import Coverage, Ticks, by_phase
from pdfast.acquire.folding import USUAL_MAINS_HZ, MainsEstimate
from pdfast.acquire.health import health_of_pulses
from pdfast.data.pulses import TRUE_PHASES, Floats, Pulses
from pdfast.io.units import in_volts
from pdfast.models.protocol import PulseModel
from pdfast.models.scores import Scored, assess, scored_pulses
from pdfast.pipeline.events import Table

UNCALIBRATED = "the capture is not calibrated"


@dataclass(frozen=True, eq=False)
class Capture:
    pulses: Pulses
    watch: Coverage
    ticks: Ticks | None = None  # None if an instrument watched all the time, or the rate is unknown
    scored: Scored | None = None
    windows: Table | None = None  # the events of a model whose windows are not the pulses
    # A long stream keeps an even share of its pulses, and the largest and the flagged ones too.
    is_even: NDArray[np.bool_] | None = None
    even_share: float = 1
    charges: Charges | str = UNCALIBRATED  # or why there are none
    estimate: MainsEstimate | None = None  # at which its times were folded
    # For each pulse, the row that it is a copy of, or else its own. Copies are no evidence.
    originals: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))

    @property
    def needs_phases(self) -> bool:
        return not self.pulses.acquisition.phase_from and not self.watch.is_direct

    def with_copies(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """These rows and their copies, in order."""
        return np.flatnonzero(np.isin(self.originals, rows, kind="table"))


def capture_of(pulses: Pulses, model: PulseModel | None) -> Capture:
    """For pulses that are already cut. The smallest of them show what their trigger takes."""
    sizes = abs(pulses.height[pulses.height != 0])
    least = pulses.acquisition.floor or (
        float(np.quantile(sizes, 0.01)) if len(sizes) else math.nan
    )
    scored = scored_pulses(model, pulses, *assess(model, pulses)) if model else None
    return Capture(pulses, Coverage(health_of_pulses(pulses), least), scored=scored)


def with_charges(
    capture: Capture,
    scale: ChargeScale | None,
    frames: NDArray[Any] | None = None,
    starts: Floats | None = None,
) -> Capture:
    """`frames` are the channel's samples, which start at these seconds."""
    pulses = capture.pulses
    if scale is None:
        return (
            replace(capture, charges=Charges(pulses.height, None))
            if pulses.unit == "pC"
            else capture
        )
    scale.require_fit(pulses)
    if scale.band is None:
        return replace(capture, charges=Charges(scale * pulses.height, scale))
    if isinstance(readings := readings_of(pulses, frames, starts, scale.band), str):
        return replace(capture, charges=readings)
    charges = np.copysign(readings.area * scale.pc_per_area, pulses.height)
    return replace(capture, charges=Charges(charges, scale, readings))


def on_own_voltage(capture: Capture, divider: float, offset_deg: float) -> Capture:
    """With the test voltage in real volts, and the phases of a voltage that lags the sync."""
    acquisition = capture.pulses.acquisition
    if offset_deg and acquisition.phase_from not in TRUE_PHASES:
        raise ValueError(
            "phase_offset takes phases from a sync or an instrument, and there are none"
        )
    volts = in_volts(acquisition.sync_unit)

    def changed(phase_deg: Floats, voltage_v: Floats) -> dict[str, Any]:
        phases = (phase_deg - offset_deg) % 360 if offset_deg else phase_deg
        return {"phase_deg": phases, "voltage_v": voltage_v * (divider * (volts or 1))}

    pulses, ticks, windows = capture.pulses, capture.ticks, capture.windows
    pulses = pulses.with_(**changed(pulses.phase_deg, pulses.voltage_v)).acquired(
        divider=divider,
        voltage_unit="V" if volts else acquisition.sync_unit,
        phase_offset=offset_deg,
    )
    if windows is not None:  # The table is this capture's own.
        for name, values in changed(windows["phase_deg"], windows["voltage_v"]).items():
            windows[name] = values
    ticks = ticks and replace(ticks, **changed(ticks.phase_deg, ticks.voltage_v))
    return replace(capture, pulses=pulses, ticks=ticks)


def with_phases(capture: Capture, estimate: MainsEstimate | None) -> Capture:
    """Folded at this estimate, if there is one; and with what its watch shows by phase."""
    pulses, ticks = estimate.folded(capture.pulses) if estimate else capture.pulses, capture.ticks
    hertz = pulses.acquisition.mains_hz
    if ticks is None:
        cycles = (pulses.duration_s or math.nan) * (hertz or min(USUAL_MAINS_HZ))
        fields: dict[str, Any] = {"unwatched_deg": float(np.maximum(360 * (1 - cycles), 0))}
    else:
        ticks = replace(ticks, phase_deg=estimate.phases(ticks.time_s)) if estimate else ticks
        fields = by_phase(ticks, hertz)
    watch = replace(capture.watch, **fields)
    return replace(capture, pulses=pulses, watch=watch, ticks=None, estimate=estimate)
