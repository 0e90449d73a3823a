"""A pulse's shape as a point: the square root of each band's share of its power.

The distance between two such points is Hellinger's. Size and polarity play no part in it, so the
two half-cycles of a discharge stay together.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.data.measures import levelled
from pdfast.spectrum import psd

Shapes = NDArray[np.float32]

_BANDS = 32
_WIDEST_FIRST_BAND = 8  # bins; in a long window, a pulse has all its power in the lowest bands
_PREDICTOR_ORDER = 16
_LOUD_BACKGROUND = 0.25  # of a window's mean power
_FITTED_PULSES, _QUIET_SAMPLES = 500, 32
_BLOCK_SAMPLES = 2**17


def shapes(waveforms: NDArray[Any], taps: Floats, neighbours: Floats | None) -> Shapes:
    """(n, bands), through the taps of `background_filter`. Of two loops, the first counts."""
    waveforms = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    bins = max((waveforms.shape[1] - len(taps) + 1) // 2, 1)
    growth = max(np.log(bins / _WIDEST_FIRST_BAND) / np.log(_BANDS), 1)
    starts = np.unique((np.linspace(0, 1, _BANDS, False) ** growth * bins).astype(int))
    return _core.shapes(waveforms, taps.tolist(), starts.tolist(), neighbours, thread_count(None))


def lengths_and_bandwidths(waveforms: NDArray[Any]) -> tuple[Floats, Floats]:
    """The RMS spread of each pulse's energy in samples, and its RMS frequency in cycles a sample.

    They are those of the pulse, and not of the background around it. Both are NaN for a flat one.
    """
    waveforms = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    length, step = waveforms.shape[1], _BLOCK_SAMPLES // waveforms.shape[1] + 1
    powers = (np.arange(length) - length / 4)[:, None] ** np.arange(3)
    moments, squares = np.empty((len(waveforms), 3)), np.empty(len(waveforms))
    for start in range(0, len(waveforms), step):
        block = _without_background(levelled(waveforms[start : start + step]))
        moments[start : start + step] = np.square(block, dtype=float) @ powers
        squares[start : start + step] = psd(block) @ np.fft.rfftfreq(length) ** 2
    energy = np.where(moments[:, 0] > 0, moments[:, 0], np.nan)
    spread = np.maximum(moments[:, 2] / energy - (moments[:, 1] / energy) ** 2, 0)
    return np.sqrt(spread), np.sqrt(squares) + 0 * energy


def _without_background(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Zero outside each pulse, which ends where its energy above twice the background's is most."""
    powers, length = np.square(windows, dtype=float), windows.shape[1]
    end = max(length // 8, 2)
    background = np.minimum(powers[:, :end].mean(axis=1), powers[:, -end:].mean(axis=1))[:, None]
    crests, is_inside = powers.argmax(axis=1)[:, None], np.ones(windows.shape, bool)
    for step in (1, -1):
        is_beyond = (step * (np.arange(length) - crests) > 0)[:, ::step]
        gained = np.cumsum((powers - 2 * background)[:, ::step] * is_beyond, axis=1)
        # After a quiet stretch, any more energy is another pulse's.
        is_quiet = gained < np.maximum.accumulate(gained, axis=1) - _QUIET_SAMPLES * background
        last = np.where(np.logical_or.accumulate(is_quiet, axis=1), 0, gained).argmax(axis=1)
        is_inside[:, ::step] &= ~is_beyond | (np.arange(length) <= last[:, None])
    return windows * is_inside


def neighbours_of(frame: NDArray[np.int64], sample: NDArray[np.int64], place: int) -> Floats:
    """Each crest's place in its window, and the samples to the pulses before and after it."""
    steps = np.where(np.diff(frame) == 0, np.diff(sample), 0)
    steps = np.concatenate([[np.inf], np.where(steps > 0, steps, np.inf), [np.inf]])
    return np.array([np.minimum(sample, place), steps[: len(sample)], steps[1 : len(sample) + 1]])


def background_filter(waveforms: NDArray[Any]) -> Floats:
    """Where carriers would outweigh the pulses, the taps that leave what cannot be predicted."""
    some = waveforms[:: len(waveforms) // _FITTED_PULSES + 1]
    some = levelled(some if some.ndim == 2 else some[:, 0])
    lead_in = some[:, : some.shape[1] // 6].astype(np.float64)
    order = min(_PREDICTOR_ORDER, lead_in.shape[1] // 2)
    if order < 2 or len(some) == 0:
        return np.ones(1)
    powers = np.mean(lead_in**2, axis=1), np.mean(some.astype(np.float64) ** 2, axis=1)
    if not median(powers[0]) > _LOUD_BACKGROUND * median(powers[1]):
        return np.ones(1)
    runs = sliding_window_view(lead_in, order + 1, axis=1).reshape(-1, order + 1)
    return np.append(-np.linalg.lstsq(runs[:, :-1], runs[:, -1], rcond=1e-4)[0], 1)
