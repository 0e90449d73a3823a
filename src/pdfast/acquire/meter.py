"""What a band-pass makes of a recording's pulses, and of the time between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import number
from pdfast._units import quantity
from pdfast.data.measures import measure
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
_RUN_IN = 6  # times the resolution, in which the filter forgets how it started
_PIECE_SAMPLES = 2**18
_MOST_TAKEN_CELLS = 32
_BACKGROUND_CELLS = 256  # of which only the largest is kept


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
        mean_area: that of the pulses' mean response, to which noise adds nothing.
        spectrum: (pulses, 2): each one's, low and high in the band, over that of a unit impulse.
        resolution_s: pulses that are closer than this overlap in the filter.
        background_s, background: the times and the sizes of the largest peaks between pulses.
    """

    area: Floats
    mean_area: float
    spectrum: NDArray[np.complex128]
    resolution_s: float
    background_s: Floats
    background: Floats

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
        response = _core.band_pass(impulse, self._halvings, self._sections, 1)[0][0, start:]
        self._peak = float(abs(response).max())
        self._cell = int(np.flatnonzero(abs(response) > _RESOLVED * self._peak)[-1]) + 1
        self._peak_by = int(abs(response).argmax()) + 2 * self._before
        self._offsets = np.arange(-self._before, max(self._cell, self._peak_by))

        frequencies = low + np.array([1 / 8, 3 / 4]) * (high - low)
        self._waves = np.exp(-2j * np.pi * np.outer(self._offsets, frequencies / rate))
        self._waves /= np.pad(response, (self._before, 0))[: len(self._offsets)] @ self._waves

    @staticmethod
    def fault_of_rate(fs: float | None, band: Band) -> str:
        """Why this rate gives no charge in the band, or ""."""
        if not fs:
            return "the sample rate is unknown"
        if fs < _LEAST_RATE * band[1]:
            needed = quantity(_LEAST_RATE * band[1], "S/s")
            return (
                f"a sample rate of {quantity(fs, 'S/s')} is too low for the band of "
                f"{band_text(band)}, which takes {needed}"
            )
        return ""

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

    def read(self, frames: NDArray[Any], starts: Floats, pulses: Pulses) -> Readings:
        """`frames` is (frames, samples), and starts at these seconds. The pulses are in order."""
        frame, sample, signs = pulses.frame, pulses.sample, np.sign(pulses.height)
        places, total = (frame << 40) + sample, np.zeros(len(self._offsets))
        area, spectrum = np.zeros(len(places)), np.zeros((len(places), 2), complex)
        window = pulses.cutting.window if pulses.acquisition.searched and pulses.cutting else 0
        reach = min(2 * window // self._step // self._cell, _MOST_TAKEN_CELLS)
        taken = np.c_[-1 - reach : 4 + reach]
        times, peaks = [np.empty(0)], [np.empty(0)]
        for rows, origin, begin, end in self._pieces(*frames.shape):
            held = frames[rows, origin : end + _RUN_IN * self._cell * self._step]
            filtered, cells = _core.band_pass(held, self._halvings, self._sections, self._cell)
            corners = (rows.start << 40) + origin, ((rows.stop - 1) << 40) + origin + held.shape[1]
            near = np.arange(*np.searchsorted(places, corners))
            row, at = frame[near] - rows.start, (sample[near] - origin) // self._step
            own = (sample[near] >= begin) & (sample[near] < end)
            around = (at[own, None] + self._offsets).clip(0, filtered.shape[1] - 1)
            responses = filtered[row[own, None], around]
            area[near[own]], spectrum[near[own]] = self._area(responses), responses @ self._waves
            total += signs[near[own]] @ responses

            # A pulse takes the cells around it: the trigger may have joined another to it there.
            cells[row, (at // self._cell + taken).clip(0, cells.shape[1] - 1)] = 0
            cells[:, :2] = cells[:, -1] = 0  # The filter settles at the ends.
            first, last = ((n - origin) // self._step // self._cell for n in (begin, end))
            groups = np.arange(first, min(last + 1, cells.shape[1]), _BACKGROUND_CELLS)
            peaks.append(np.maximum.reduceat(cells[:, : last + 1], groups, axis=1).ravel())
            offsets = (origin + groups * self._cell * self._step) / self._fs
            times.append((starts[rows, None] + offsets).ravel())
        resolution = self._cell * self._step / self._fs
        background = np.concatenate(peaks) / self._peak
        mean_area = abs(float(self._area(total[None])[0])) / max(len(pulses), 1)
        return Readings(area, mean_area, spectrum, resolution, np.concatenate(times), background)

    def read_waveforms(self, pulses: Pulses) -> Readings:
        """Of pulses that are already cut."""
        waveforms = np.asarray(pulses)
        places = measure(waveforms, 1)["sample"]
        inside = pulses.with_(frame=np.arange(len(pulses)), sample=places)
        return self.read(waveforms, pulses.time_s - places / self._fs, inside)

    def _pieces(self, frames: int, length: int) -> Iterator[tuple[slice, int, int, int]]:
        """Some rows; where the filter starts; and the first and last samples that count."""
        run_in = _RUN_IN * self._cell * self._step
        size = max(_PIECE_SAMPLES // run_in, 8) * run_in
        at_once = max(size // length, 1)
        for row in range(0, frames, at_once):
            for begin in range(0, length, size):
                rows = slice(row, min(row + at_once, frames))
                yield rows, max(begin - run_in, 0), begin, min(begin + size, length)

    def _area(self, responses: NDArray[Any]) -> Floats:
        tops = abs(responses[:, : self._before + self._peak_by]).argmax(axis=1)
        return responses[np.arange(len(responses)), tops] / self._peak
