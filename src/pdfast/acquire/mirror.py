"""How far the two loops of an antenna mirror each other in a pulse."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast.data.measures import Columns
from pdfast.wavelet import mirror_features

_NEAR_CREST, _BLOCK = np.arange(-8, 25), 2**10  # samples; and pulses


def mirror_figures(pairs: NDArray[Any], taps: NDArray[np.float64]) -> Columns:
    """`mirror` is the mean phase-masked coherence, and `likeness` the correlation at the crest.

    Both loops go through the same `taps`, which take carriers out and keep the phase between them.
    """
    mirror, likeness = np.empty((2, len(pairs)), np.float32)
    for start in range(0, len(pairs), _BLOCK):
        some = pairs[start : start + _BLOCK].astype(np.float32)
        some -= some.mean(axis=2, keepdims=True)
        some = sliding_window_view(some, len(taps), axis=2) @ taps.astype(np.float32)
        mirror[start : start + _BLOCK] = mirror_features(some, 1).mean(axis=1)
        crests = np.einsum("nlt,nlt->nt", some, some).argmax(axis=1)
        near = (crests[:, None, None] + _NEAR_CREST).clip(0, some.shape[2] - 1)
        first, second = np.take_along_axis(some, near, axis=2).astype(float).swapaxes(0, 1)
        norms = np.sqrt(np.sum(first**2, axis=1) * np.sum(second**2, axis=1))
        likeness[start : start + _BLOCK] = np.sum(first * second, axis=1) / np.maximum(
            norms, 1e-300
        )
    return {"mirror": mirror, "likeness": likeness}
