"""How far the two loops of an antenna mirror each other in a pulse."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast.data.measures import Columns
from pdfast.wavelet import mirror_features

_NEAR_CREST, _BLOCK = np.arange(-8, 25), 2**10  # samples; and pulses
_VOICES = 4  # The mean over rows is then within 0.02 of that with ten, in two fifths of the time.


def mirror_figures(pairs: NDArray[Any], taps: NDArray[np.float64]) -> Columns:
    """`mirror` is the mean phase-masked coherence, and `likeness` the correlation at the crest.

    `balance` is the logarithm of the loops' ratio there. `apart` and `together` are the peaks of
    half their difference and sum at equal gain: the window's mirrored part, and its common part.
    Both loops go through the same `taps`, which take carriers out and keep the phase between them.
    """
    mirror, likeness, balance, apart, together = np.empty((5, len(pairs)), np.float32)
    for start in range(0, len(pairs), _BLOCK):
        block = np.s_[start : start + _BLOCK]
        some = pairs[block].astype(np.float32)
        some -= some.mean(axis=2, keepdims=True)
        some = sliding_window_view(some, len(taps), axis=2) @ taps.astype(np.float32)
        mirror[block] = mirror_features(some, 1, voices=_VOICES).mean(axis=1)
        crests = np.einsum("nlt,nlt->nt", some, some).argmax(axis=1)
        near = (crests[:, None, None] + _NEAR_CREST).clip(0, some.shape[2] - 1)
        first, second = np.take_along_axis(some, near, axis=2).astype(float).swapaxes(0, 1)
        own = np.sqrt([np.sum(first**2, axis=1), np.sum(second**2, axis=1)]) + 1e-30
        likeness[block] = np.sum(first * second, axis=1) / own.prod(axis=0)
        balance[block] = np.log(own[0] / own[1])
        gains = np.sqrt(own[::-1] / own).T[:, None] * [[0.5, -0.5], [0.5, 0.5]]
        apart[block], together[block] = abs(gains.astype(np.float32) @ some).max(axis=2).T
    return {
        "mirror": mirror,
        "likeness": likeness,
        "balance": balance,
        "apart": apart,
        "together": together,
    }
