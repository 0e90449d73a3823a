"""When the same pulses reach two channels, to a fraction of a sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast._arrays import Floats, Indices, Mask
from pdfast._quantiles import quantile
from pdfast.acquire.measurement import Measurement
from pdfast.data.measures import fast_size, sample_keys
from pdfast.measure.regularity import nearest
from pdfast.separate.clusters import FEWEST_PULSES

# Two peaks coincide within this share of a window: each channel may peak on another crest.
_COINCIDING, _SHORT_WINDOW = 0.125, 200
_LONGEST, _LAG_WITHIN = 512, 1 / 64  # samples that are compared; and a lag's scatter, as a share
_LONGEST_POOLED = 4096
_OVER_CHANCE, _MOST_PATHS, _POOLED, _FINER = 5, 8, 128, 16
_ALIKE = 0.8  # the correlation from which two channels show one waveform
# A channel comes first by more than twice the error, and by more than a metre of lead.
_LEADS_S = 5e-9
_IN_BAND, _UNLIKE_BANDS = 10, 1.3  # A band holds what is within this factor of its peak power.
_FINEST, _UNLIKE = 0.03, 0.5  # the least error in samples, of alike waveforms and of others


@dataclass(frozen=True, eq=False)
class Link:
    """Each pulse of one channel on another. Pulses that keep one delay have come by one path.

    Attributes:
        partner, coincides: the nearest pulse there; and whether it is the same one.
        path: the number of each one's path, or -1.
        delay_s, error_s: how much later each path reaches the other channel. The last are NaN.
    """

    partner: Indices
    coincides: Mask
    path: Indices
    delay_s: Floats
    error_s: Floats

    @property
    def order(self) -> Floats:
        """For each pulse 1 if it comes here first, -1 if it comes there first, and else 0."""
        is_told = abs(self.delay_s) > np.maximum(2 * self.error_s, _LEADS_S)
        return np.where(is_told, np.sign(self.delay_s), 0)[self.path]

    def paths_of(self, rows: Indices) -> tuple[Indices, Indices]:
        """Those of these pulses, the commonest first, and their counts."""
        counts = np.bincount(self.path[rows] + 1, minlength=len(self.delay_s))[1:]
        paths = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return paths, counts[paths]


def links_between(
    one: Measurement, other: Measurement, travel_s: float
) -> tuple[Link, Link] | None:
    """From each to the other. A pulse may take up to `travel_s` longer to one of them."""
    first, second = one.pulses, other.pulses
    if not (len(first) and len(second) and first.cutting and second.cutting):
        return None
    here, there = (sample_keys(p.frame, p.sample) for p in (first, second))
    partner, back, fs = nearest(there, here), nearest(here, there), first.fs or np.nan
    apart, window = there[partner] - here, max(first.cutting.window, second.cutting.window)
    close = _COINCIDING * max(window, _SHORT_WINDOW)
    reach = close + np.nan_to_num(travel_s * fs)
    rows = np.flatnonzero((abs(apart) <= reach) & (back[partner] == np.arange(len(here))))
    path, delays = _paths(one, other, rows, partner[rows], apart[rows], reach)
    own, theirs = np.full(len(here), -1), np.full(len(there), -1)
    own[rows], theirs[partner[rows]] = path, path
    delay_s, error_s = np.array([*delays, (np.nan, np.nan)]).T / fs
    return (
        Link(partner, (abs(apart) <= close) | (own >= 0), own, delay_s, error_s),
        Link(back, (abs(here[back] - there) <= close) | (theirs >= 0), theirs, -delay_s, error_s),
    )


def _windows(
    measurement: Measurement, rows: Indices
) -> tuple[NDArray[Any], Indices, Indices, Mask]:
    """The waveforms; and for each row its own, its crest there, and whether it has one."""
    pulses, kept, cutting = measurement.pulses, measurement.kept, measurement.pulses.cutting
    assert cutting
    assert kept.waveforms is not None
    sample, spare = pulses.sample[rows], (cutting.frame_length or 0) - cutting.window
    crests = sample - np.clip(sample - (cutting.peak_place or 0), 0, max(spare, 0))
    waveforms = kept.waveforms if kept.waveforms.ndim == 2 else kept.waveforms[:, 0]
    if kept.rows is None:
        return waveforms, rows, crests, np.ones(len(rows), bool)
    places = np.searchsorted(kept.rows, rows).clip(max=len(kept.rows) - 1)
    return waveforms, places, crests, kept.rows[places] == rows


def _paths(
    one: Measurement,
    other: Measurement,
    rows: Indices,
    partners: Indices,
    apart: Indices,
    reach: float,
) -> tuple[Indices, list[tuple[float, float]]]:
    """The path of each pair; and each path's delay and its error, in samples."""
    path, delays = np.full(len(rows), -1), list[tuple[float, float]]()
    if len(rows) < FEWEST_PULSES or one.kept.waveforms is None or other.kept.waveforms is None:
        return path, delays
    (a, a_rows, a_crests, a_has), (b, b_rows, b_crests, b_has) = (
        _windows(one, rows),
        _windows(other, partners),
    )
    whole, has = int(np.clip(max(a.shape[1], b.shape[1]), 8, _LONGEST_POOLED)), a_has & b_has
    length = min(whole, _LONGEST)
    lags, within = np.full(len(rows), np.nan), max(_LAG_WITHIN * length, 1) / 2
    compared = (a, a_rows[has], a_crests[has]), (b, b_rows[has], b_crests[has])
    lags[has] = apart[has] + _core.lags(*compared, length, thread_count(None))
    while len(delays) < _MOST_PATHS and len(left := np.sort(lags[has & (path < 0)])):
        counts = np.searchsorted(left, left + 2 * within) - np.arange(len(left))
        chance = (len(left) - counts.max()) * within / reach
        if counts.max() < FEWEST_PULSES + _OVER_CHANCE * chance:
            break
        lag = float(left[counts.argmax() + counts.max() // 2])
        pairs = np.flatnonzero((abs(lags - lag) <= 2 * within) & (path < 0))
        # Pulses whose waveforms a stream has dropped go by their crests.
        path[~has & (path < 0) & np.isin(apart, apart[pairs])] = path[pairs] = len(delays)
        pairs = pairs[np.argsort(-abs(one.pulses.height[rows[pairs]]), kind="stable")]
        pairs = pairs[len(pairs) // 10 :][: min(_POOLED, 3 * len(pairs) // 4)]
        moved = b_crests[pairs] + round(lag) - apart[pairs]
        shift, error = _pooled(
            _around(a[a_rows[pairs]], a_crests[pairs], whole),
            _around(b[b_rows[pairs]], moved, whole),
            2 * within,
        )
        delays.append((round(lag) + shift, error))
    return path, delays


def _around(windows: NDArray[Any], places: Indices, length: int) -> Floats:
    """From the level at each window's start, with these places a quarter of the way along."""
    samples = places[:, None] + np.arange(length) - length // 4
    values = np.take_along_axis(windows, samples.clip(0, windows.shape[1] - 1), axis=1).astype(
        float
    )
    values -= np.median(windows[:, : max(windows.shape[1] // 8, 1)], axis=1, keepdims=True)
    return values * ((samples >= 0) & (samples < windows.shape[1]))


def _pooled(first: Floats, second: Floats, reach: float) -> tuple[float, float]:
    """The delay from the summed cross-spectrum, and its error.

    A coupling can turn a ringing pulse's phase, which would pass for a delay. It does not move the
    envelope. So the error is how far the two disagree, and unlike waveforms go by their fronts.
    """
    size = fast_size(3 * first.shape[1] // 2)
    spectra = fft.rfft(np.array([first, second]) / max(abs(first).max(), 1e-300), size)
    analytic = (
        fft.ifft(np.sum(spectra[0].conj() * spectra[1], axis=0), _FINER * size) * _FINER * size
    )
    delay = _vertex(abs(analytic.real), round((reach + 1) * _FINER)) / _FINER
    slower = _slower_by(spectra, size)
    if abs(analytic).max() >= _ALIKE * np.sqrt(np.prod(np.sum(abs(spectra) ** 2, axis=(1, 2)))):
        return delay, abs(
            delay - _vertex(np.abs(analytic), len(analytic) // 4) / _FINER
        ) + slower + _FINEST
    powers = np.mean(abs(fft.ifft(spectra.astype(np.complex64), 2 * size)) ** 2, axis=1)
    early, middle = (
        np.diff([_rise(power, share) for power in powers])[0] / 2 for share in (0.15, 0.5)
    )
    return float(early), float(abs(early - middle) + slower + _UNLIKE)


def _slower_by(spectra: NDArray[np.complex128], size: int) -> float:
    """The delay that the narrower band of one sensor could give it, in samples."""
    powers = np.mean(abs(spectra) ** 2, axis=1)
    powers = np.maximum(powers - powers.max(axis=1, keepdims=True) / _IN_BAND, 0)
    squares = powers @ (2 * np.pi * np.arange(powers.shape[1]) / size) ** 2 / powers.sum(axis=1)
    narrow, wide = np.sort(squares) + 1e-12
    return float(np.sqrt(1 / narrow - 1 / wide)) if wide > _UNLIKE_BANDS**2 * narrow else 0


def _vertex(values: Floats, reach: int) -> float:
    """Where values that wrap around peak, within this reach of 0."""
    best = int(values[np.arange(-reach, reach + 1)].argmax()) - reach
    low, centre, high = values[best + np.arange(-1, 2)]
    return best + float(np.clip((low - high) / min(2 * (low - 2 * centre + high), -1e-300), -1, 1))


def _rise(power: Floats, share: float) -> float:
    """Where it first reaches this share of its peak over its floor."""
    floor = quantile(power[: len(power) // 2], 0.25)
    level = floor + share * (power.max() - floor)
    after = max(int(np.argmax(power >= level)), 1)
    return float(np.interp(level, power[after - 1 : after + 1], [after - 1, after]))
