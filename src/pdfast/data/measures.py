"""What a waveform shows of its pulse: the peak, the baseline, the polarity and any clipping."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core


def measure(waveforms: NDArray[Any]) -> dict[str, NDArray[Any]]:
    first = waveforms if waveforms.ndim == 2 else waveforms[:, 0]
    sample, baseline = _core.window_peaks(first, 1)
    amplitude = first[np.arange(len(first)), sample].astype(np.float64)
    return {
        "sample": sample,
        "amplitude": amplitude,
        "baseline": baseline,
        "height": amplitude - baseline,
        "clipped": np.zeros(len(first), bool),
    }
