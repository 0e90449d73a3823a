"""What a waveform shows of its pulse: the peak, the baseline, the polarity and any clipping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core

Columns = dict[str, NDArray[Any]]

_NEAR_END = 0.05  # of the range of the amplitudes
_FINE_STEP = 0.01  # of the largest amplitude
_EXAMINED, _FEWEST_LEVELS, _ON_A_STEP = 2**12, 8, 0.2  # samples; values; and a share of a step


def measure(waveforms: NDArray[Any], threads: int) -> Columns:
    """The columns of `Pulses` that a waveform gives. Of two loops, the larger pulse counts."""
    if waveforms.ndim == 3:
        first, second = (measure(waveforms[:, loop], threads) for loop in (0, 1))
        higher = abs(second["height"]) > abs(first["height"])
        both = {name: np.where(higher, second[name], first[name]) for name in first}
        return both | {"clipped": first["clipped"] | second["clipped"]}
    sample, baseline, polarity, clipped = _core.window_peaks(waveforms, threads)
    if (unknown := np.isnan(baseline)).any():
        raise ValueError(f"row {np.argmax(unknown)} holds NaN or infinity")
    peaks = waveforms[np.arange(len(waveforms)), sample]
    return peak_columns(sample, peaks, baseline, polarity, clipped)


def peak_columns(
    sample: NDArray[np.int64],
    peaks: NDArray[Any],
    baseline: NDArray[np.float64],
    polarity: NDArray[np.int8],
    flat_topped: NDArray[np.bool_] | bool = False,
) -> Columns:
    """`peaks` holds the samples at the peaks, in the type that they were recorded in."""
    amplitude = peaks.astype(np.float64)
    height = polarity * abs(amplitude - baseline)
    clipped = np.zeros(len(peaks), bool) | flat_topped
    if peaks.dtype.kind in "iu":
        least, most = _type_ends(peaks.dtype)
        clipped |= ((peaks == least) | (peaks == most)) & (height != 0)
    return {
        "sample": sample,
        "amplitude": amplitude,
        "baseline": baseline,
        "height": height,
        "clipped": clipped,
    }


def levelled(waveforms: NDArray[Any]) -> NDArray[np.floating[Any]]:
    """Without the line from each one's start to its end. Hum would make shape depend on phase."""
    return _core.levelled(waveforms.reshape(-1, waveforms.shape[-1])).reshape(waveforms.shape)


def converter_ends(values: NDArray[Any], samples: NDArray[Any]) -> list[float]:
    """Those of the least and the greatest value that are an end of the converter's range.

    Samples that were scaled to volts still lie on its steps. An 8-bit one ends 127 or 128 steps
    from 0 or, with an offset, 255 steps from its other end.
    """
    ends = [float(values.min()), float(values.max())]
    if samples.dtype.kind in "iu" and samples.dtype.itemsize == 1:
        return [end for end in ends if end in _type_ends(samples.dtype)]
    known = [end for end in ends if samples.dtype.kind in "iu" and end in _type_ends(samples.dtype)]
    levels = np.unique(samples[:: -(-samples.size // _EXAMINED)][..., :_EXAMINED]).astype(
        np.float64
    )
    if not _FEWEST_LEVELS <= len(levels) <= 256:
        return known
    gaps = np.diff(levels)
    counts = np.round(gaps / np.median(gaps[gaps < 1.5 * gaps.min()]))
    step = gaps.sum() / counts.sum()
    low, high = np.array(ends) / step
    if abs(gaps / step - counts).max() > _ON_A_STEP:
        return known
    if abs(high - low - 255) < _ON_A_STEP:
        return ends
    at_end = abs(low + 128) < _ON_A_STEP, abs(high - 127) < _ON_A_STEP
    fits = low > -128.5 and high < 127.5
    return [
        end for end, is_end in zip(ends, at_end, strict=True) if (is_end and fits) or end in known
    ]


def _type_ends(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def at_range_ends(
    amplitude: NDArray[np.float64], clipped: NDArray[np.bool_], waveforms: NDArray[Any]
) -> NDArray[np.bool_]:
    """Which pulses reached an end of the range, given those that have a flat top.

    A flat top far inside the range is chance. The largest value of a capture is the end of the
    range if a flat top has it, or if pulses pile up there: by chance, fewer would have it than
    have the two values below. Then pulses too short to show a flat top are clipped there too.
    """
    if len(amplitude) == 0:
        return clipped
    clipped = clipped | np.isin(amplitude, converter_ends(amplitude, waveforms))
    inside = np.minimum(amplitude.max() - amplitude, amplitude - amplitude.min())
    is_near = inside <= _NEAR_END * np.ptp(amplitude)
    clipped, near = clipped & is_near, np.flatnonzero(is_near)
    # In coarse steps, pulses of nearly one size pile up too.
    is_fine = np.diff(np.unique(amplitude)).min(initial=np.inf) < _FINE_STEP * abs(amplitude).max()
    for values in (amplitude, -amplitude):
        top = values == values.max()
        next_values = np.unique(values[~top])[-2:]
        piled_up = top.sum() >= 3 + 2 * np.isin(values, next_values).sum()
        if (piled_up and is_fine) or clipped[top].any():
            # Another lobe of a pulse may reach the end that its crest does not.
            reaches = waveforms[near] == amplitude[top][0]
            clipped[near] |= reaches.reshape(len(near), -1).any(axis=1)
            clipped |= top
    return clipped
