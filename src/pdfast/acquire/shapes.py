"""A pulse's shape as a point: the square root of each band's share of its power.

The distance between two such points is Hellinger's. Size and polarity play no part in it, so the
two half-cycles of a discharge stay together.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast.data.measures import levelled
from pdfast.data.pulses import Floats, Pulses
from pdfast.spectrum import psd

Shapes = NDArray[np.float32]

_BANDS = 32
_WIDEST_FIRST_BAND = 8  # bins; in a long window, a pulse has all its power in the lowest bands
_PREDICTOR_ORDER = 16
_LOUD_BACKGROUND = 0.25  # of a window's mean power
_FITTED_PULSES = 500
_BLOCK_SAMPLES = 2**17
_OWN, _FADED = 0.4, 0.7  # shares of the way to the next pulse, between which a window fades out


def shapes(pulses: Pulses) -> Shapes:
    """(n, bands). Of two loops, the first counts."""
    waveforms, gaps = np.asarray(pulses), _gaps(pulses)
    waveforms = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    taps = _background_filter(levelled(waveforms[:: len(waveforms) // _FITTED_PULSES + 1]))
    bins = (waveforms.shape[1] - len(taps) + 1) // 2
    growth = max(np.log(bins / _WIDEST_FIRST_BAND) / np.log(_BANDS), 1)
    starts = np.unique((np.linspace(0, 1, _BANDS, False) ** growth * bins).astype(int))
    points = np.empty((len(waveforms), len(starts)), np.float32)
    band = np.searchsorted(starts + 1, np.arange(bins + 2), "right") - 1  # Bin 0 is in none.
    into_bands = (band[:, None] == np.arange(len(starts))).astype(np.float32)
    step = _BLOCK_SAMPLES // waveforms.shape[1] + 1
    for start in range(0, len(waveforms), step):
        block = levelled(waveforms[start : start + step])
        if len(taps) > 1:
            block = sliding_window_view(block, len(taps), axis=1) @ taps.astype(block.dtype)
        if gaps is not None:
            _fade_neighbours(block, gaps[:, start : start + step], len(taps) - 1)
        points[start : start + step] = (spectra := psd(block)) @ into_bands[: spectra.shape[1]]
    return np.sqrt(points, out=points)


def lengths_and_bandwidths(waveforms: NDArray[Any]) -> tuple[Floats, Floats]:
    """The RMS spread of each pulse's energy in samples, and its RMS frequency in cycles a sample.

    Both are NaN for a flat pulse.
    """
    waveforms = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    length, step = waveforms.shape[1], _BLOCK_SAMPLES // waveforms.shape[1] + 1
    powers = (np.arange(length) - length / 4)[:, None] ** np.arange(3)
    moments, squares = np.empty((len(waveforms), 3)), np.empty(len(waveforms))
    for start in range(0, len(waveforms), step):
        block = levelled(waveforms[start : start + step])
        moments[start : start + step] = np.square(block, dtype=float) @ powers
        squares[start : start + step] = psd(block) @ np.fft.rfftfreq(length) ** 2
    energy = np.where(moments[:, 0] > 0, moments[:, 0], np.nan)
    spread = np.maximum(moments[:, 2] / energy - (moments[:, 1] / energy) ** 2, 0)
    return np.sqrt(spread), np.sqrt(squares) + 0 * energy


def _gaps(pulses: Pulses) -> Floats | None:
    """Each peak's place in its window, and the samples to the pulses before and after it."""
    if not (pulses.acquisition.searched and pulses.cutting and pulses.cutting.trigger):
        return None
    steps = np.where(np.diff(pulses.frame) == 0, np.diff(pulses.sample), 0)
    steps = np.concatenate([[np.inf], np.where(steps > 0, steps, np.inf), [np.inf]])
    return np.array(
        [np.minimum(pulses.sample, pulses.cutting.peak_place or 0), steps[:-1], steps[1:]]
    )


def _fade_neighbours(block: NDArray[np.floating[Any]], gaps: Floats, first: int) -> None:
    """Windows that hold two pulses would pass for a source with the pattern of either."""
    (place, before, after), samples = gaps, first + np.arange(block.shape[1])
    rows = np.flatnonzero((_OWN * before < place) | (_OWN * after < samples[-1] - place))
    offsets = samples - place[rows, None]
    way = np.maximum(-offsets / before[rows, None], offsets / after[rows, None])
    block[rows] *= np.clip((_FADED - way) / (_FADED - _OWN), 0, 1)


def _background_filter(some: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """Where carriers would outweigh the pulses, the taps that leave what cannot be predicted."""
    lead_in = some[:, : some.shape[1] // 6].astype(np.float64)
    order = min(_PREDICTOR_ORDER, lead_in.shape[1] // 2)
    if order < 2:
        return np.ones(1)
    powers = np.mean(lead_in**2, axis=1), np.mean(some.astype(np.float64) ** 2, axis=1)
    if not np.median(powers[0]) > _LOUD_BACKGROUND * np.median(powers[1]):
        return np.ones(1)
    runs = sliding_window_view(lead_in, order + 1, axis=1).reshape(-1, order + 1)
    return np.append(-np.linalg.lstsq(runs[:, :-1], runs[:, -1], rcond=1e-4)[0], 1)
