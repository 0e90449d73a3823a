"""From readings to picocoulombs, for the pulses whose readings stand for a charge."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import same_rate
from pdfast.acquire.meter import Band, Indices, Meter, Readings, band_text
from pdfast.data.measures import levelled
from pdfast.data.pulses import Floats, Pulses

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

    def require_fit(self, pulses: Pulses) -> None:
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
        return self.readings.background_s, self.readings.background * self.scale.pc_per_area

    def fault_of(self, pulses: Pulses, rows: Indices) -> str:
        """Why the readings of these pulses are not their charges, or ""."""
        if not (self.readings and self.scale and self.scale.band):
            return ""
        return fault_of_pulses(pulses, rows, self.readings, self.scale.band, self.scale.tilt)

    def overlapped(self, times: Floats, others: Floats | None = None) -> NDArray[np.bool_]:
        """Which of these times lie within the filter's response of another, or of the others."""
        reach = self.readings.resolution_s if self.readings else 0
        ordered = np.sort(times if others is None else others)
        close = np.searchsorted(ordered, times + reach) - np.searchsorted(ordered, times - reach)
        return close > (others is None)


def readings_of(
    pulses: Pulses, frames: NDArray[Any] | None, starts: Floats | None, band: Band
) -> Readings | str:
    """Or why there are none. With no `frames` and their starts, the pulses' waveforms are read."""
    if pulses.waveforms is None or pulses.ndim != 2:
        return "it takes the samples of one channel"
    if fault := Meter.fault_of_rate(pulses.fs, band):
        return fault
    meter = Meter(pulses.fs or 0, band)
    if frames is None or starts is None:
        places = abs(levelled(pulses.waveforms[:_EXAMINED])).argmax(axis=1)
        return meter.fault_of_frames(pulses.shape[1], places) or meter.read_waveforms(pulses)
    fault = meter.fault_of_frames(frames.shape[1], pulses.sample)
    return fault or meter.read(frames, starts, pulses)


def tilt_of(readings: Readings, rows: Indices) -> tuple[float, float]:
    """The pulses' spectrum high in the band over that low in it, and its standard error."""
    spectra = readings.spectrum[rows] * np.sign(readings.area[rows, None])
    low, high = abs(spectra.mean(axis=0)) + 1e-300
    # Sizes vary from pulse to pulse, but alike at both ends.
    errors = abs(spectra[:, 1]) - high / low * abs(spectra[:, 0])
    error = errors.std() / math.sqrt(len(rows) - 1) / low if len(rows) > 1 else math.inf
    return float(high / low), float(error)


def fault_of_pulses(
    pulses: Pulses, rows: Indices, readings: Readings, band: Band, usual_tilt: float
) -> str:
    some = rows[:: len(rows) // _EXAMINED + 1]
    whole = abs(np.asarray(pulses)[some] - pulses.baseline[some, None])
    # Only what stands above a tenth of the peak counts, since the rest may be noise.
    whole = np.where(whole > abs(pulses.height[some, None]) / 10, whole, 0).sum(axis=1)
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
