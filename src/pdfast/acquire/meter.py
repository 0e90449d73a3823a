"""What a band-pass makes of a recording's pulses, and of the time between them."""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import number
from pdfast._arrays import Floats, Indices
from pdfast._quantiles import median
from pdfast._units import quantity
from pdfast.data.measures import Columns, measure
from pdfast.data.pulses import Pulses

Band = tuple[float, float]

DEFAULT_BAND = (100e3, 500e3)

# The rate is at least the first of these times the upper corner, or a peak could fall 8% short
# between two samples. It is halved down to no less than the second, where that is 1%.
_LEAST_RATE, _WORKING_RATE = 8, 20
_NARROWEST = 1.5  # the upper corner over the lower
# Two pulses are apart once the first's response stays under this share of its peak.
_RESOLVED = 0.1
# The filter has settled after this many responses, and once its slowest pole has fallen this far.
_SETTLING_CELLS, _SETTLED = 6, 1e-4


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


class Peaks(NamedTuple):
    """The largest magnitude in each of some spans of time."""

    time_s: Floats
    end_s: Floats
    values: Floats

    def only(self, rows: Any) -> "Peaks":
        return Peaks(*(column[rows] for column in self))

    def scaled(self, gain: float) -> "Peaks":
        return self._replace(values=gain * self.values)


@dataclass(frozen=True, eq=False)
class Readings:
    """In the samples' unit times samples, so that a short pulse reads as its area.

    The meter parts all the time into stretches around the pulses, and the time between those.

    Attributes:
        area: for each pulse, with the sign of the response's peak.
        spectrum: (pulses, 2): each one's, low and high in the band, over that of a unit impulse.
        resolution_s: pulses that are closer than this overlap in the filter.
        steps, between: of each step of time; and of its part between the pulses.
        levels: the median peak of a response's length in that part, or NaN if it has none.
        stretches: none is longer than a step. Each end of a frame has one too.
        runs, runs_of_pulses: stretches that touch are one run. These number that of each stretch,
            and of each pulse.
        responses: each pulse's, up to where it has to peak, if they were kept.
    """

    area: Floats
    spectrum: NDArray[np.complex128]
    resolution_s: float
    steps: Peaks
    between: Peaks
    levels: Floats
    stretches: Peaks
    runs: Indices
    runs_of_pulses: Indices
    responses: NDArray[np.float32] | None

    def mean_area(self, rows: Indices, signs: Floats) -> float:
        """That of these pulses' mean response, to which noise adds nothing."""
        assert self.responses is not None
        return float(abs(signs @ self.responses[rows]).max() / len(rows))

    @functools.cached_property
    def noise(self) -> float:
        """A typical peak of the background, which is about three times its RMS."""
        peaks = self.between.values[self.between.values > 0]
        return median(peaks) if len(peaks) else 0


def butterworth(band: Band, fs: float) -> Floats:
    """The two sections of a band-pass of four poles. Importing SciPy's would slow each command."""
    low, high = np.tan(np.pi * np.array(band) / fs)
    # s -> (s^2 + low high) / (s width) makes two poles of one, and z = (1 + s) / (1 - s).
    poles = np.roots([1, -np.exp(0.75j * np.pi) * (high - low), low * high])
    z, gains = (1 + poles) / (1 - poles), (high - low) / abs(1 - poles) ** 2
    return np.array([gains, 0 * gains, -gains, [1, 1], -2 * z.real, abs(z) ** 2]).T


class Meter:
    """A Butterworth band-pass of four poles, for one sample rate."""

    def __init__(self, fs: float, band: Band) -> None:
        self._fs, (low, high) = fs, band
        halvings = max(math.floor(math.log2(fs / high / _WORKING_RATE)), 0)
        self._step = 2**halvings
        rate = fs / self._step
        sections = butterworth(band, rate)

        # From here on, lengths are in samples at the halved rate.
        self._before = math.ceil(rate / high / 2)
        settling = math.ceil(math.log(_SETTLED, math.sqrt(sections[:, 5].max())))  # a2 is |pole|^2
        impulse, start = np.zeros((1, 2 * settling * self._step)), settling // 2
        impulse[0, start * self._step] = 1
        band_pass = _core.BandPass(halvings, sections.ravel().tolist(), settling)
        response = _core.band_passed(impulse, band_pass)[0, start:]
        self._peak = float(abs(response).max())
        self._cell = int(np.flatnonzero(abs(response) > _RESOLVED * self._peak)[-1]) + 1
        self._peak_by = int(abs(response).argmax()) + 2 * self._before
        self._offsets = np.arange(-self._before, max(self._cell, self._peak_by))

        frequencies = low + np.array([1 / 8, 3 / 4]) * (high - low)
        self._waves = np.exp(-2j * np.pi * np.outer(self._offsets, frequencies / rate))
        self._waves /= np.pad(response, (self._before, 0))[: len(self._offsets)] @ self._waves
        settling = max(settling, _SETTLING_CELLS * self._cell)
        band_pass = _core.BandPass(halvings, sections.ravel().tolist(), settling)
        self.plan = _core.MeterPlan(band_pass, self._cell, self._before, len(self._offsets))

    def fault_of_frames(self, length: int, places: Indices) -> str:
        """Why frames of this length, with pulses at these samples, give no charge; or ""."""
        after, needed = (
            length - median(places) if len(places) else length,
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

    def readings(
        self, pulses: Columns, steps: Columns, stretches: Columns, starts: Floats, length: int
    ) -> Readings:
        """`pulses` has the `reduced` responses, each `frame` and each crest's `sample`.

        The frames start at these seconds, and have `length` samples.
        """

        def peaks(columns: Columns, ends: Indices, name: str) -> Peaks:
            start = starts[columns["frame"]]
            values = columns[name].astype(np.float64) / self._peak
            return Peaks(start + columns["sample"] / self._fs, start + ends / self._fs, values)

        def places(columns: Columns, name: str = "sample") -> Indices:
            return columns["frame"] * (length + 1) + columns[name]

        ends = np.append(steps["sample"][1:], 0)[: len(steps["sample"])]
        ends[ends == 0] = length
        whole, between = peaks(steps, ends, "peak"), peaks(steps, ends, "background")
        is_crowded = (between.values == 0) & (whole.values > 0)
        firsts = places(stretches)
        runs = np.cumsum(firsts != np.roll(places(stretches, "end"), 1)) - 1
        return Readings(
            pulses["area"],
            pulses["spectrum"],
            self._cell * self._step / self._fs,
            whole,
            between,
            np.where(is_crowded, np.nan, steps["level"] / self._peak),
            peaks(stretches, stretches["end"], "peak"),
            runs,
            runs[np.searchsorted(firsts, places(pulses), "right") - 1],
            pulses.get("responses"),
        )

    def read_waveforms(self, pulses: Pulses) -> Readings | str:
        """Of pulses that are already cut; or why they give none."""
        waveforms = np.asarray(pulses)
        places, length = measure(waveforms)["sample"], waveforms.shape[1]
        if fault := self.fault_of_frames(length, places):
            return fault
        responses, steps, stretches = _core.metered_windows(waveforms, places, self.plan)
        own = self.reduced(responses, keeps_responses=True)
        own |= {"frame": np.arange(len(places)), "sample": places}
        return self.readings(own, steps, stretches, pulses.time_s - places / self._fs, length)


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
