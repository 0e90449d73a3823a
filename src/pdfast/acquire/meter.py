"""What a band-pass makes of a recording's pulses, and of the time between them."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import number
from pdfast._units import quantity
from pdfast.data.measures import Columns, measure
from pdfast.data.pulses import Floats, Pulses

Band = tuple[float, float]
Indices = NDArray[np.intp]

DEFAULT_BAND = (100e3, 500e3)

# The rate is at least the first of these times the upper corner, or a peak could fall 8% short
# between two samples. It is halved down to no less than the second, where that is 1%.
_LEAST_RATE, _WORKING_RATE = 8, 20
_NARROWEST = 1.5  # the upper corner over the lower
_RESOLVED = (
    0.1  # Two pulses are apart once the first's response stays under this share of its peak.
)


def checked_band(band: Any) -> Band:
    if band is None:
        return DEFAULT_BAND
    if np.shape(band) != (2,):
        raise ValueError(f"band must be two frequencies in hertz, low and high, not {band!r}")
    low, high = (number(corner, "each corner of the band, in hertz,") for corner in band)
    if not _NARROWEST * low <= high <= 1000 * low:
        raise ValueError(
            f"the band's upper corner must be {_NARROWEST} to 1000 times its lower: "
            f"{low:g} and {high:g} Hz are not"
        )
    return low, high


def band_text(band: Band) -> str:
    return f"{quantity(band[0], 'Hz')} to {quantity(band[1], 'Hz')}"


@dataclass(frozen=True, eq=False)
class Readings:
    """In the samples' unit times samples, so that a short pulse reads as its area.

    Attributes:
        area: for each pulse, with the sign of the response's peak.
        spectrum: (pulses, 2): each one's, low and high in the band, over that of a unit impulse.
        resolution_s: pulses that are closer than this overlap in the filter.
        time_s, peaks, background: the start of each step of time, its largest peak, and the largest
            away from the pulses.
        responses: each pulse's, up to where it has to peak, if they were kept.
    """

    area: Floats
    spectrum: NDArray[np.complex128]
    resolution_s: float
    time_s: Floats
    peaks: Floats
    background: Floats
    responses: NDArray[np.float32] | None

    def mean_area(self, rows: Indices, signs: Floats) -> float:
        """That of these pulses' mean response, to which noise adds nothing."""
        assert self.responses is not None
        return float(abs(signs @ self.responses[rows]).max() / len(rows))

    @property
    def noise(self) -> float:
        """A typical peak of the background, which is about three times its RMS."""
        peaks = self.background[self.background > 0]
        return float(np.median(peaks)) if len(peaks) else 0


class Meter:
    """A Butterworth band-pass of four poles, for one sample rate."""

    def __init__(self, fs: float, band: Band) -> None:
        from scipy.signal import butter

        self._fs, (low, high) = fs, band
        self._halvings = max(math.floor(math.log2(fs / high / _WORKING_RATE)), 0)
        self._step = 2**self._halvings
        rate = fs / self._step
        self._sections = butter(2, band, "bandpass", fs=rate, output="sos").tolist()

        # From here on, lengths are in samples at the halved rate.
        self._before = math.ceil(rate / high / 2)
        impulse = np.zeros((1, math.ceil(20 * rate / min(low, high - low)) * self._step))
        start = impulse.shape[1] // 4 // self._step
        impulse[0, start * self._step] = 1
        response = _core.band_pass(impulse, self._halvings, self._sections)[0, start:]
        self._peak = float(abs(response).max())
        self._cell = int(np.flatnonzero(abs(response) > _RESOLVED * self._peak)[-1]) + 1
        self._peak_by = int(abs(response).argmax()) + 2 * self._before
        self._offsets = np.arange(-self._before, max(self._cell, self._peak_by))

        frequencies = low + np.array([1 / 8, 3 / 4]) * (high - low)
        self._waves = np.exp(-2j * np.pi * np.outer(self._offsets, frequencies / rate))
        self._waves /= np.pad(response, (self._before, 0))[: len(self._offsets)] @ self._waves
        self.plan = _core.MeterPlan(
            self._halvings, self._sections, self._cell, self._before, len(self._offsets)
        )

    def fault_of_frames(self, length: int, places: Indices) -> str:
        """Why frames of this length, with pulses at these samples, give no charge; or ""."""
        after, needed = (
            length - np.median(places) if len(places) else length,
            self._cell * self._step,
        )
        if after >= needed or length >= 4 * needed:
            return ""
        return (
            f"the window is too short for the band: it ends {quantity(after / self._fs, 's')} "
            f"after a pulse, and the filter's response lasts {quantity(needed / self._fs, 's')}"
        )

    def reduced(self, responses: NDArray[np.float32], *, keeps_responses: bool) -> Columns:
        """What counts of the pulses' responses, as the engine gives them."""
        rising = responses[:, : self._before + self._peak_by] / self._peak
        area = rising[np.arange(len(rising)), abs(rising).argmax(axis=1)].astype(np.float64)
        columns = {"area": area, "spectrum": responses @ self._waves}
        return columns | ({"responses": rising} if keeps_responses else {})

    def readings(self, pulses: Columns, steps: Columns, starts: Floats) -> Readings:
        """From the `reduced` responses, and the steps of frames that start at these seconds."""
        times, resolution = (
            starts[steps["frame"]] + steps["sample"] / self._fs,
            self._cell * self._step / self._fs,
        )
        peaks, background = (
            steps[name].astype(np.float64) / self._peak for name in ("peak", "background")
        )
        return Readings(
            pulses["area"],
            pulses["spectrum"],
            resolution,
            times,
            peaks,
            background,
            pulses.get("responses"),
        )

    def read_waveforms(self, pulses: Pulses) -> Readings | str:
        """Of pulses that are already cut; or why they give none."""
        waveforms = np.asarray(pulses)
        places = measure(waveforms)["sample"]
        if fault := self.fault_of_frames(waveforms.shape[1], places):
            return fault
        responses, steps = _core.metered_windows(waveforms, places, self.plan)
        return self.readings(
            self.reduced(responses, keeps_responses=True), steps, pulses.time_s - places / self._fs
        )


def meter_for(fs: float | None, band: Band, loops: int) -> Meter | str:
    """Or why such a signal gives no charge in the band."""
    if loops != 1:
        return "it takes the samples of one channel"
    if not fs:
        return "the sample rate is unknown"
    if fs < _LEAST_RATE * band[1]:
        needed = quantity(_LEAST_RATE * band[1], "S/s")
        return (
            f"a sample rate of {quantity(fs, 'S/s')} is too low for the band of "
            f"{band_text(band)}, which takes {needed}"
        )
    return _meter(fs, band)


_meter = functools.lru_cache(maxsize=16)(Meter)
