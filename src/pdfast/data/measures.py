"""What a waveform shows of its pulse: the peak, the baseline, the polarity and any clipping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core

Columns = dict[str, NDArray[Any]]

_NEAR_END = 0.05  # of the range of the amplitudes
_FINE_STEP = 0.01  # of the largest amplitude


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
    flat_topped: NDArray[np.bool_],
) -> Columns:
    """`peaks` holds the samples at the peaks, in the type that they were recorded in."""
    amplitude = peaks.astype(np.float64)
    height = polarity * abs(amplitude - baseline)
    clipped = flat_topped
    if peaks.dtype.kind in "iu":
        limits = np.iinfo(peaks.dtype)
        clipped = clipped | (((peaks == limits.min) | (peaks == limits.max)) & (height != 0))
    return {
        "sample": sample,
        "amplitude": amplitude,
        "baseline": baseline,
        "height": height,
        "clipped": clipped,
    }


def at_range_ends(amplitude: NDArray[np.float64], clipped: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which pulses reached an end of the range, given those that have a flat top.

    A flat top far inside the range is chance. The largest value of a capture is the end of the
    range if a flat top has it, or if pulses pile up there: by chance, fewer would have it than
    have the two values below. Then pulses too short to show a flat top are clipped there too.
    """
    if len(amplitude) == 0:
        return clipped
    inside = np.minimum(amplitude.max() - amplitude, amplitude - amplitude.min())
    clipped = clipped & (inside <= _NEAR_END * np.ptp(amplitude))
    # In coarse steps, pulses of nearly one size pile up too.
    is_fine = np.diff(np.unique(amplitude)).min(initial=np.inf) < _FINE_STEP * abs(amplitude).max()
    for values in (amplitude, -amplitude):
        top = values == values.max()
        next_values = np.unique(values[~top])[-2:]
        piled_up = top.sum() >= 3 + 2 * np.isin(values, next_values).sum()
        if (piled_up and is_fine) or clipped[top].any():
            clipped |= top
    return clipped
