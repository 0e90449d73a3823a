"""Measurements of a pulse's waveform: the peak, the baseline, the polarity and other figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count

Columns = dict[str, NDArray[Any]]


def measure(waveforms: NDArray[Any], threads: int | None = None) -> Columns:
    """The columns of `Pulses` that a waveform gives. Of two loops, the larger pulse counts.

    Here `clipped` only says that the waveform has a flat top, or that its type ends at the peak.
    """
    if waveforms.ndim == 3:
        first, second = (measure(waveforms[:, loop], threads) for loop in (0, 1))
        higher = abs(second["height"]) > abs(first["height"])
        both = {name: np.where(higher, second[name], first[name]) for name in first}
        return both | {"clipped": first["clipped"] | second["clipped"]}
    sample, baseline, polarity, clipped = _core.window_peaks(waveforms, thread_count(threads))
    if (unknown := np.isnan(baseline)).any():
        raise ValueError(f"row {np.argmax(unknown)} holds NaN or infinity")
    amplitude = waveforms[np.arange(len(waveforms)), sample].astype(np.float64)
    height = polarity * abs(amplitude - baseline)
    if waveforms.dtype.kind in "iu":
        ends = np.iinfo(waveforms.dtype)
        clipped |= ((amplitude == ends.min) | (amplitude == ends.max)) & (height != 0)
    return {
        "sample": sample,
        "amplitude": amplitude,
        "baseline": baseline,
        "height": height,
        "clipped": clipped,
    }


def figures_of(waveforms: NDArray[Any]) -> Columns:
    """Each window's `WindowFigures`, as in kernels.hpp. Only the range covers a second loop."""
    if waveforms.ndim == 2:
        return _core.window_figures(waveforms, thread_count(None))
    first, second = (figures_of(waveforms[:, loop]) for loop in (0, 1))
    low, high = np.minimum(first["low"], second["low"]), np.maximum(first["high"], second["high"])
    return first | {"low": low, "high": high}


def levelled(waveforms: NDArray[Any]) -> NDArray[np.float32]:
    """Subtract the line from each waveform's start to its end, so that hum does not tilt it."""
    return _core.levelled(waveforms.reshape(-1, waveforms.shape[-1])).reshape(waveforms.shape)


def lead_ins(waveforms: NDArray[Any]) -> NDArray[Any]:
    """The first eighth of each waveform, which shows the background before its pulse."""
    return waveforms[..., : max(waveforms.shape[-1] // 8, 2)]


def sample_keys(frame: NDArray[Any], sample: NDArray[Any]) -> NDArray[np.int64]:
    """One number for each place in a recording. They keep its order, and frames lie far apart."""
    return (frame << 40) + sample


def joined_columns(parts: Sequence[Columns]) -> Columns:
    """The rows of all the parts, which have the same columns."""
    if len(parts) == 1:
        return dict(parts[0])
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def shuffled_keys(numbers: NDArray[np.integer[Any]]) -> NDArray[np.uint64]:
    """Hash row numbers into keys for sampling. Evenly spaced rows could alias with the signal."""
    bits = numbers.astype(np.uint64)
    for _ in range(2):
        bits *= np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        bits ^= bits >> np.uint64(32)
    return bits


def ranks_of(values: NDArray[Any]) -> NDArray[np.float64]:
    """From 0. Equal values share the mean of their ranks."""
    order, ranks = values.argsort(), np.empty(len(values))
    ordered = values[order]
    if (differs := ordered[1:] != ordered[:-1]).all():
        ranks[order] = np.arange(len(values))
    else:
        ends = np.flatnonzero(np.concatenate([[True], differs, [True]]))
        ranks[order] = np.repeat((ends[:-1] + ends[1:] - 1) / 2, ends[1:] - ends[:-1])
    return ranks


def rank_correlation(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Spearman's, to which equal values add nothing. SciPy's takes most of a second to import."""
    count = len(first)
    one, other = (ranks_of(values) - (count - 1) / 2 for values in (first, second))
    return float(one @ other / (count * (count**2 - 1) / 12))


def fast_size(least: int) -> int:
    """An even length for an FFT: a power of two, or three or five times one."""
    return min(factor << (-(-least // factor) - 1).bit_length() for factor in (2, 6, 10))
