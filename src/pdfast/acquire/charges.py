"""From readings to picocoulombs, for the pulses whose readings stand for a charge."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Indices
from pdfast._quantiles import median
from pdfast.acquire.calibration import Calibration, Scale
from pdfast.acquire.coverage import Trace
from pdfast.acquire.meter import Band, Readings, band_text, meter_for
from pdfast.data.pulses import Pulses

UNCALIBRATED = "the capture is not calibrated"

# A pulse whose spectrum falls by this share across the band reads about as much too low.
_MOST_DROOP = 0.11
# Pulses have nothing in the band if they read under this share of their area without its signs.
_LEAST_IN_BAND = 0.04
_EXAMINED = 300


@dataclass(frozen=True, eq=False)
class Charges:
    """A capture's pulses in picocoulombs.

    Attributes:
        pc: each pulse's charge, with the sign of its height.
        scale: the calibration, a plain number, or None if an instrument gave the charges.
        readings: what the band-pass gave, if the scale is a calibration.
    """

    pc: Floats
    scale: Scale
    readings: Readings | None = None

    @property
    def pc_per_area(self) -> float:
        return self.scale.pc_per_area if isinstance(self.scale, Calibration) else math.nan

    @property
    def meter(self) -> Trace:
        """The largest charge in each step of time."""
        steps = self.readings and self.readings.steps.scaled(self.pc_per_area)
        return Trace(steps.time_s, steps.values) if steps else Trace()

    @property
    def largest_between(self) -> float:
        """The largest charge between the pulses, or 0."""
        readings = self.readings
        return readings.between.values.max(initial=0) * self.pc_per_area if readings else 0

    def fault_of(self, pulses: Pulses, areas: Floats | None, rows: Indices) -> str:
        """Why the readings of these pulses are not their charges, or ""."""
        if not (self.readings and isinstance(self.scale, Calibration) and areas is not None):
            return ""
        band, readings = self.scale.band, self.readings
        if fault := fault_of_band(pulses, areas, rows, readings, band):
            return fault
        # Another pulse in the filter, such as a reflection, gives the spectrum a tilt of its own.
        alone = rows[~overlapping(pulses.time_s, readings.resolution_s)[rows]]
        is_told = 2 * len(alone) > len(rows)
        return fault_of_tilt(readings, alone, band, self.scale.tilt) if is_told else ""

    def overlapped(self, times: Floats) -> NDArray[np.bool_]:
        """Which of these times lie within the filter's response of another."""
        return overlapping(times, self.readings.resolution_s if self.readings else 0)


def overlapping(times: Floats, reach: float) -> NDArray[np.bool_]:
    ordered = np.sort(times)
    return np.searchsorted(ordered, times + reach) - np.searchsorted(ordered, times - reach) > 1


def charges_of(pulses: Pulses, scale: Scale, readings: Readings | str) -> Charges | str:
    """Or why there are none. `readings` matter only with a calibration."""
    if scale is None:
        return Charges(pulses.height, None) if pulses.unit == "pC" else UNCALIBRATED
    if not isinstance(scale, Calibration):
        return Charges(scale * pulses.height, scale)
    if isinstance(readings, str):
        return readings
    return Charges(np.copysign(readings.area * scale.pc_per_area, pulses.height), scale, readings)


def waveform_readings(pulses: Pulses, band: Band | None) -> Readings | str:
    """Of pulses that are already cut; or why they give none."""
    loops = 0 if pulses.waveforms is None else pulses.ndim - 1
    meter = meter_for(pulses.fs, band, loops) if band else ""
    return meter if isinstance(meter, str) else meter.read_waveforms(pulses)


def tilt_of(readings: Readings, rows: Indices) -> tuple[float, float]:
    """The pulses' spectrum high in the band over that low in it, and its standard error."""
    spectra = readings.spectrum[rows] * np.sign(readings.area[rows, None])
    low, high = abs(spectra.mean(axis=0)) + 1e-300
    # Sizes vary from pulse to pulse, but alike at both ends.
    errors = abs(spectra[:, 1]) - high / low * abs(spectra[:, 0])
    error = errors.std() / math.sqrt(len(rows) - 1) / low if len(rows) > 1 else math.inf
    return float(high / low), float(error)


def fault_of_tilt(readings: Readings, rows: Indices, band: Band, usual_tilt: float) -> str:
    tilt, error = tilt_of(readings, rows)
    if not tilt + 3 * error < (1 - _MOST_DROOP) * usual_tilt:
        return ""
    return f"these pulses are too slow for the band of {band_text(band)}, and read too low in it"


def fault_of_band(
    pulses: Pulses, areas: Floats, rows: Indices, readings: Readings, band: Band
) -> str:
    """`areas` are those of the pulses' waveforms, without their signs."""
    some = rows[:: len(rows) // _EXAMINED + 1]
    whole = areas[some].astype(np.float64) + 1e-300
    # The mean of a source's readings is free of noise, which each one's peak is not.
    signed = readings.spectrum[some] * np.sign(pulses.height[some, None])
    typical = median((abs(readings.area[some]) - readings.noise) / whole)
    if max(abs(signed.mean(axis=0)).max() / whole.mean(), typical) >= _LEAST_IN_BAND:
        return ""
    return f"the sensor passes next to nothing of these pulses in the band of {band_text(band)}"
