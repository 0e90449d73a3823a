"""A source's distance along a cable, from the echo in its mean trace."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats, Indices
from pdfast._quantiles import median, quantile
from pdfast.acquire.cable import Cable, Line, without_smooth
from pdfast.acquire.calibration import band_of
from pdfast.acquire.charges import Charges
from pdfast.acquire.measurement import Measurement
from pdfast.acquire.meter import Band
from pdfast.acquire.reflections import first_lobe, lobe_at, peaks_in
from pdfast.data.measures import fast_size
from pdfast.measure.place import MeanPulse, Place

_FEWEST, _MOST, _PARTS = 4, 2048, 8  # traces in a mean; and the parts whose scatter shows its noise
# A discharge need not have the calibrator's shape. It is that pulse through a free filter, with
# this many taps before and after the crest. The shortest filter that fits counts.
_FILTERS = ((2, 2), (4, 10), (8, 32), (12, 100))
_FITS, _WORTH_MORE_TAPS = 2e-4, 0.6  # of the trace's energy; and of what the filter before left
_ROUGHLY = 0.03  # of the energy
_CANDIDATES, _REFINED = 6, 3  # echoes that are tried, and the best of those
_CLOSE_WIDTHS = (0, 0.5, 1, 1.5, 2, 3, 4)  # delays that are tried too, in widths of the pulse
# In variances of the noise: what an echo has to explain, and a bound of 95% on eight parts.
_SHOWN, _BOUND = 36, 5.6
_FINEST, _WIDEST = 1e-4, 0.1  # an error, as a share of the length
_PRECURSOR = 0.08  # of the crest
_SPEED_WITHIN, _OPEN_AREA, _NEAR_END_AREA = 0.01, 0.4, 0.85
_SMOOTH_TO = 30  # times the noise, that an echo is to stand


def place_on_cable(measurement: Measurement, rows: Indices) -> Place:
    """Of the source that has these rows."""
    traces = measurement.traces
    assert traces
    if (key := rows.tobytes()) not in traces.known:
        traces.known[key] = _place(measurement, rows)
    return traces.known[key]


def mean_traces(measurement: Measurement, places: Indices) -> Floats:
    """(parts, samples). A trace counts by its height squared, up to the upper quartile."""
    assert measurement.traces
    places = places[:: len(places) // _MOST + 1]
    heights = abs(measurement.pulses.height[measurement.traces.rows[places]])
    weights = np.minimum(heights / quantile(heights, 0.75), 1).astype(np.float32) ** 2
    count = min(_PARTS, len(places))
    weights = weights * (np.arange(len(places)) % count == np.c_[:count])
    values, before = (
        measurement.traces.values[places].astype(np.float32),
        measurement.traces.cable.before,
    )
    _align_first_lobes(values, before)
    return (weights @ values).astype(float) / weights.sum(axis=1, keepdims=True) / _core.TRACE_CREST


def _align_first_lobes(traces: NDArray[np.float32], crest: int) -> None:
    """Where an echo is as high as its pulse and close behind it, either may have been the crest."""
    mean = traces[:, : crest + 1].mean(axis=0)
    foot = int(np.flatnonzero(np.diff(mean) <= 0).max(initial=0)) + 1
    shift = crest - int(mean[:foot].argmax())
    if mean[crest - shift] > _PRECURSOR * _core.TRACE_CREST:
        is_late = traces[:, crest - shift] > _core.TRACE_CREST / 2
        traces[is_late] = np.pad(traces[is_late, :-shift], ((0, 0), (shift, 0)))


def _place(measurement: Measurement, rows: Indices) -> Place:
    traces, charges = measurement.traces, measurement.charges
    assert traces
    cable, is_whole = traces.cable, ~measurement.pulses.clipped[rows]
    places = traces.places(rows[is_whole] if is_whole.sum() >= _PARTS else rows)
    if len(places) < _FEWEST:
        return Place()
    parts = mean_traces(measurement, places)
    mean, fitted = parts.mean(axis=0), None
    if cable.line:
        share, error, fitted = _Fit(cable, cable.line, parts).best()
    else:
        # A median passes over a neighbour that only one pulse has.
        noise = 1.25 * median(parts.std(axis=0)) / len(parts) ** 0.5 + 1e-6
        share, error = _by_speed(cable, np.median(parts, axis=0), noise)
    time_s = (np.arange(len(mean)) - cable.before) / cable.fs
    if not error < _WIDEST:
        return Place(mean_pulse=MeanPulse(time_s, mean, None))
    band = band_of(charges.scale) if isinstance(charges, Charges) else None
    return Place(
        float(share * cable.length_m),
        math.hypot(error, _FINEST) * cable.length_m,
        charge_gain=_charge_gain(cable, cable.line, share, band)
        if cable.line and band
        else math.nan,
        mean_pulse=MeanPulse(time_s, mean, fitted),
    )


class _Trial(NamedTuple):
    left: float  # the energy that the fit leaves
    share: float  # of the length; NaN for a pulse with no echo
    lag: int


class _Fit:
    """The share of the length at which the cable best explains a mean trace."""

    def __init__(self, cable: Cable, line: Line, parts: Floats) -> None:
        self._line, self._trip, mean = line, cable.round_trip, parts.mean(axis=0)
        self._mean, self._trace = mean, without_smooth(mean)
        self._noises = without_smooth(parts - mean) / math.sqrt(len(parts) * (len(parts) - 1))
        self._size = fast_size(len(mean) + round(1.5 * cable.round_trip))
        self._first, self._lobe = fft.rfft(line.first, self._size), first_lobe(mean, cable.before)
        self._spacing = max(round(line.lobe.width / 4), 1)
        self._model = cache(self._new_model)

    def best(self) -> tuple[float, float, Floats | None]:
        """The share, its error, and the fitted trace."""
        starts = [(share, reach, self._lag(share)) for share, reach in self._starts()]
        energy, noise = float(self._trace @ self._trace), float(np.sum(self._noises**2))
        least, chosen = math.inf, None
        for taps in _FILTERS:
            # A filter that reaches as far as the echo can make it, so it is only the last resort.
            reach = (taps[1] + 2) * self._spacing / self._trip
            is_plain = (
                chosen and least - noise < _ROUGHLY * energy and 1 - chosen[1][0].share < reach
            )
            if chosen and (is_plain or reach > 1 or least < 2 * noise + _FITS * energy):
                break
            rough = sorted((self._trial(share, lag, taps), span) for share, span, lag in starts)
            trials = sorted(self._refined(trial, span, taps) for trial, span in rough[:_REFINED])
            plain = self._trial(math.nan, self._lag(math.nan), taps)
            if (left := min(trials[0].left, plain.left)) < _WORTH_MORE_TAPS * least:
                least, chosen = left, (taps, trials, plain)
        assert chosen
        return self._judged(*chosen)

    def _starts(self) -> Iterator[tuple[float, float]]:
        """Shares to try, and how far from each the best may lie."""
        lobe, width = self._lobe, self._line.lobe.width
        peaks = [p for p in peaks_in(self._mean, lobe) if p.place - lobe.crest < 1.05 * self._trip]
        smooth = np.convolve(self._mean, np.ones(width | 1), "same")
        delays = [(self._trip, width), *((n * width, width / 2) for n in _CLOSE_WIDTHS)]
        for peak in sorted(peaks, key=lambda peak: not peak.is_apart)[:_CANDIDATES]:
            start = max(peak.place - peak.width, lobe.crest + lobe.width)
            crest = start + int(smooth[start : peak.place + peak.width].argmax())
            delays.append((crest - lobe.crest, max(peak.width / 2, width)))
        for delay, reach in delays:
            yield max(1 - delay / self._trip, 0), (reach + 1) / self._trip

    def _new_model(self, share: float | None) -> Floats:
        paths = 1 if share is None else self._line.paths(share, self._size)
        return fft.irfft(self._first * paths, self._size)

    def _of(self, share: float) -> Floats:
        return self._model(None if math.isnan(share) else share)

    def _lag(self, share: float) -> int:
        model = self._of(share)
        return self._lobe.crest - first_lobe(model, int(model.argmax())).crest

    def _residual(self, share: float, lag: int, taps: tuple[int, int]) -> Floats:
        reach = self._spacing * np.array(taps)
        model = self._of(share).take(
            np.arange(-reach[1], len(self._trace) + reach[0]) - lag, mode="wrap"
        )
        shifted = np.lib.stride_tricks.sliding_window_view(model, len(self._trace))[
            :: self._spacing
        ]
        columns = without_smooth(np.ascontiguousarray(shifted))
        gram = columns @ columns.T
        gram[np.diag_indices_from(gram)] *= 1 + 1e-7
        return self._trace - np.linalg.solve(gram, columns @ self._trace) @ columns

    def _trial(self, share: float, lag: int, taps: tuple[int, int]) -> _Trial:
        residual = self._residual(share, lag, taps)
        return _Trial(float(residual @ residual), share, lag)

    def _refined(self, start: _Trial, reach: float, taps: tuple[int, int]) -> _Trial:
        """By parabolas, in ever smaller steps."""
        best = start
        for step in reach / 2 / 3.0 ** np.arange(3):
            middle = float(np.clip(best.share, step, max(1 - step, step)))
            three = [self._trial(middle + way * step, start.lag, taps) for way in (-1, 0, 1)]
            low, centre, high = (trial.left for trial in three)
            move = (low - high) / (2 * bend) if (bend := low - 2 * centre + high) > 0 else 0
            vertex = float(np.clip(middle + step * np.clip(move, -2, 2), 0, 1))
            best = min(best, *three, self._trial(vertex, start.lag, taps))
        return best

    def _judged(
        self, taps: tuple[int, int], trials: list[_Trial], plain: _Trial
    ) -> tuple[float, float, Floats | None]:
        best = trials[0]
        residual = self._residual(best.share, best.lag, taps)
        step = math.copysign(1 / self._trip, 0.5 - best.share)
        change = self._residual(best.share + step, best.lag, taps) - residual
        slope = max(float(np.linalg.norm(change)), 1e-12)
        variance = float(np.sum((self._noises @ change / slope) ** 2))
        variance = max(variance, float(np.mean(self._noises**2)) * len(self._noises))
        # What the fit leaves around the echo, beyond noise, could be a delay just as well.
        excess = residual**2 - np.sum(self._noises**2, axis=0)
        weights = np.convolve(change**2, np.ones(2 * self._lobe.width + 1), "same")
        bound = _BOUND * variance + max(float(excess @ (weights > weights.max() / 10)), 0)
        if plain.left - best.left < max(_SHOWN * variance, float(excess.sum()) / 2):
            return math.nan, math.nan, None

        def reach(way: int) -> float:
            """How far this way the trace fits nearly as well."""
            distance = min(abs(step) * math.sqrt(bound) / slope, self._lobe.width / self._trip)
            while 0 < (share := best.share + way * distance) < 1 and distance < _WIDEST:
                if self._trial(share, best.lag, taps).left - best.left > 0.8 * bound:
                    return distance
                distance *= 1.5
            return min(distance, best.share if way < 0 else 1 - best.share)

        rivals = [
            abs(other.share - best.share) for other in trials if other.left - best.left < bound
        ]
        error = math.hypot(max(reach(-1), reach(1), *rivals), (1 - best.share) * self._line.error)
        # An echo within the pulse or the filter cannot be told from another shape of pulse.
        delay = (1 - best.share) * self._trip
        if delay < max(taps[1] * self._spacing, self._line.lobe.width):
            shaped = self._mean[self._lobe.crest :][: (taps[1] + 2) * self._spacing + round(delay)]
            lasts = np.flatnonzero(abs(shaped) > shaped.max() / 3).max()
            error = max(error, max(delay, lasts - delay) / self._trip)
        return best.share, error, self._mean - residual


def _by_speed(cable: Cable, mean: Floats, noise: float) -> tuple[float, float]:
    """With no calibrator, from where the pulse and its first plain echo have risen half way."""
    from scipy.signal import find_peaks

    first = first_lobe(mean, cable.before)
    peaks = [p for p in peaks_in(mean, first) if p.place < first.crest + 1.05 * cable.round_trip]
    highest = max((peak.height for peak in peaks if peak.is_apart), default=0)
    # Both are smoothed alike, and no more than the noise asks.
    span = int(min((_SMOOTH_TO * noise / max(highest, noise)) ** 2, len(mean) / 32)) | 1
    smooth = np.convolve(mean, np.ones(span) / span, "same")
    lobe = first_lobe(
        smooth, first.crest - span + int(smooth[first.crest - span :][: 2 * span].argmax())
    )
    tops, heights = find_peaks(smooth, prominence=max(highest / 4, 6 * noise / span**0.5))
    for crest, height in zip(tops, heights["prominences"], strict=True):
        before = smooth[lobe.crest : crest]
        level = median(before[len(before) // 3 :]) if len(before) else math.inf
        level = min(level, smooth[crest] - height / 2)
        # A ringing pulse swings as far down between its lobes as it does up.
        is_lobe = len(before) and before[-4 * lobe.width :].min() < -smooth[crest] / 2
        if (
            len(before) == 0
            or is_lobe
            or smooth[crest] < height / 4
            or not (highest or height > 0.3)
        ):
            continue
        echo = lobe_at(smooth, crest, level)
        area = (smooth[crest] - level) * echo.width / (smooth[lobe.crest] * lobe.width)
        if area > _OPEN_AREA:  # The open end returns all of a pulse, and a joint a small part.
            break
    else:
        return math.nan, math.nan
    delay = echo.rise - lobe.rise
    # The losses delay the echo's crest more than its front, and the speed may be that of either.
    spread = abs(echo.crest - lobe.crest - delay) + 2 * echo.width * noise / span**0.5 / height
    share, error = (
        1 - delay / cable.round_trip,
        (spread + 0.5 + _SPEED_WITHIN * delay) / cable.round_trip,
    )
    # A pulse from the far end returns after a round trip too, but weakened by the near end.
    is_told = share > 2 * error or (share > -3 * error and area > _NEAR_END_AREA)
    return max(share, 0), error if is_told else math.nan


def _charge_gain(cable: Cable, line: Line, share: float, band: Band) -> float:
    """What the meter reads of a pulse at the near end, over its reading of one from this place."""
    size = fast_size(round(max(8 * cable.round_trip, 8 * cable.fs / band[0])))
    size = min(size, 2**17)
    hertz = np.maximum(fft.rfftfreq(size, 1 / cable.fs), 1e-3)
    detuning = 1j * (hertz - band[0] * band[1] / hertz) / (band[1] - band[0])
    metered = fft.rfft(line.first, size) / (1 + math.sqrt(2) * detuning + detuning**2)
    until = line.lobe.crest + math.ceil(1.5 * cable.fs / band[1])
    near, there = (
        abs(fft.irfft(metered * line.paths(x, size, is_whole=True), size)[:until]).max()
        for x in (0, share)
    )
    return float(near / there)
