"""From readings to picocoulombs, for the pulses whose readings stand for a charge."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import same_rate
from pdfast.acquire.meter import Band, Indices, Readings, band_text, meter_for
from pdfast.data.cutting import Cutting
from pdfast.data.pulses import Floats, Pulses

UNCALIBRATED = "the capture is not calibrated"

# A pulse whose spectrum falls by this share across the band reads about as much too low.
_MOST_DROOP = 0.11
# Pulses have nothing in the band if they read under this share of their area without its signs.
_LEAST_IN_BAND = 0.04
_EXAMINED = 300


class ChargeScale(float):
    """A calibration. As a number, it is the calibrator's picocoulombs for each unit of its height.

    Attributes:
        fs, unit: the sample rate and the samples' unit that it holds for.
        band: in hertz; or None if it is a plain number, which scales heights.
        pc_per_area: picocoulombs for each unit of a reading in the band.
        tilt: the calibrator's spectrum high in the band, over that low in it.
    """

    fs: float | None
    unit: str
    band: Band | None
    pc_per_area: float
    tilt: float

    def __new__(
        cls,
        value: float,
        fs: float | None = None,
        unit: str = "",
        band: Band | None = None,
        pc_per_area: float = math.nan,
        tilt: float = 1,
    ) -> Self:
        scale = super().__new__(cls, value)
        scale.fs, scale.unit, scale.band = fs, unit, band
        scale.pc_per_area, scale.tilt = pc_per_area, tilt
        return scale

    def require_fit(self, pulses: Pulses | Cutting) -> None:
        """Another rate or unit means other settings, which the calibrator did not pass through."""
        if not same_rate(self.fs, pulses.fs):
            raise ValueError(
                f"the sample rate is {pulses.fs:g} Hz, but the calibrator's is {self.fs:g} Hz: "
                "record both with the same settings"
            )
        if self.unit and pulses.unit and self.unit != pulses.unit:
            raise ValueError(
                f"the samples are in {pulses.unit}, but the calibrator's in {self.unit}"
            )


@dataclass(frozen=True, eq=False)
class Charges:
    """A capture's pulses in picocoulombs.

    Attributes:
        pc: each pulse's charge, with the sign of its height.
        scale: the calibration, or None if an instrument gave the charges.
        readings: what the band-pass gave, or None if heights were scaled.
    """

    pc: Floats
    scale: ChargeScale | None
    readings: Readings | None = None

    @property
    def background(self) -> tuple[Floats, Floats]:
        """The times and the picocoulombs of the largest peaks between the pulses."""
        if not (self.readings and self.scale):
            return np.empty(0), np.empty(0)
        return self.readings.time_s, self.readings.background * self.scale.pc_per_area

    @property
    def peaks(self) -> tuple[Floats, Floats]:
        """The same of the whole signal."""
        if not (self.readings and self.scale):
            return np.empty(0), np.empty(0)
        return self.readings.time_s, self.readings.peaks * self.scale.pc_per_area

    def fault_of(self, pulses: Pulses, areas: Floats | None, rows: Indices) -> str:
        """Why the readings of these pulses are not their charges, or ""."""
        if not (self.readings and self.scale and self.scale.band and areas is not None):
            return ""
        return fault_of_pulses(pulses, areas, rows, self.readings, self.scale.band, self.scale.tilt)

    def overlapped(self, times: Floats, others: Floats | None = None) -> NDArray[np.bool_]:
        """Which of these times lie within the filter's response of another, or of the others."""
        reach = self.readings.resolution_s if self.readings else 0
        ordered = np.sort(times if others is None else others)
        close = np.searchsorted(ordered, times + reach) - np.searchsorted(ordered, times - reach)
        return close > (others is None)


def charges_of(
    pulses: Pulses, scale: ChargeScale | None, readings: Readings | str
) -> Charges | str:
    """Or why there are none. `readings` matter only if the calibration has a band."""
    if scale is None:
        return Charges(pulses.height, None) if pulses.unit == "pC" else UNCALIBRATED
    if scale.band is None:
        return Charges(scale * pulses.height, scale)
    if isinstance(readings, str):
        return readings
    return Charges(np.copysign(readings.area * scale.pc_per_area, pulses.height), scale, readings)


def waveform_readings(pulses: Pulses, band: Band) -> Readings | str:
    """Of pulses that are already cut; or why they give none."""
    meter = meter_for(pulses.fs, band, 0 if pulses.waveforms is None else pulses.ndim - 1)
    return meter if isinstance(meter, str) else meter.read_waveforms(pulses)


def tilt_of(readings: Readings, rows: Indices) -> tuple[float, float]:
    """The pulses' spectrum high in the band over that low in it, and its standard error."""
    spectra = readings.spectrum[rows] * np.sign(readings.area[rows, None])
    low, high = abs(spectra.mean(axis=0)) + 1e-300
    # Sizes vary from pulse to pulse, but alike at both ends.
    errors = abs(spectra[:, 1]) - high / low * abs(spectra[:, 0])
    error = errors.std() / math.sqrt(len(rows) - 1) / low if len(rows) > 1 else math.inf
    return float(high / low), float(error)


def fault_of_pulses(
    pulses: Pulses, areas: Floats, rows: Indices, readings: Readings, band: Band, usual_tilt: float
) -> str:
    """`areas` are those of the pulses' waveforms, without their signs."""
    some = rows[:: len(rows) // _EXAMINED + 1]
    whole = areas[some].astype(np.float64) + 1e-300
    # The mean of a source's readings is free of noise, which each one's peak is not.
    signed = readings.spectrum[some] * np.sign(pulses.height[some, None])
    inside = max(abs(signed.mean(axis=0)).max() / whole.mean(), _above_noise(readings, some, whole))
    if not inside >= _LEAST_IN_BAND:
        return f"the sensor passes next to nothing of these pulses in the band of {band_text(band)}"
    tilt, error = tilt_of(readings, rows)
    if tilt + 3 * error < (1 - _MOST_DROOP) * usual_tilt:
        return (
            f"these pulses are too slow for the band of {band_text(band)}, and read too low in it"
        )
    return ""


def _above_noise(readings: Readings, rows: Indices, whole: Floats) -> float:
    """The typical share of a pulse that is in the band, whichever its sign."""
    return float(np.median((abs(readings.area[rows]) - readings.noise) / np.maximum(whole, 1e-300)))
