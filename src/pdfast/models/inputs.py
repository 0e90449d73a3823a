"""Checks on what the estimators are given."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import real_array, real_pairs, rectangular, require_pulse_length
from pdfast.data.cutting import MIN_PULSE_SAMPLES, Cutting, common_peak_place
from pdfast.data.pulses import Pulses

_BLOCK_SAMPLES = 2**22


def checked_pulses(estimator: Any, pulses: ArrayLike, *, fitted: bool) -> NDArray[Any]:
    """Check and return pulses, (n, samples). If `fitted`, the length must be the estimator's."""
    given = rectangular(pulses, "pulses") if isinstance(pulses, list | tuple | Pulses) else pulses
    if not (isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "iuf"):
        from sklearn.utils import check_array

        given = check_array(given, ensure_2d=False, ensure_all_finite=False, ensure_min_samples=0)
        if np.ndim(given) != 2:
            raise ValueError("pulses must be 2-D, (n, samples). Reshape your data: pulse[None]")
    return _checked_length(estimator, pulses, real_array(given, "pulses"), fitted)


def checked_pairs(estimator: Any, pairs: ArrayLike, *, fitted: bool) -> NDArray[Any]:
    """Check and return pairs of pulses from two loops, (n, 2, samples)."""
    return _checked_length(estimator, pairs, real_pairs(pairs), fitted)


def _checked_length(
    estimator: Any, given: object, array: NDArray[Any], fitted: bool
) -> NDArray[Any]:
    length = array.shape[-1]
    if not fitted:
        if array.size == 0:
            raise ValueError(
                f"too few pulses: {len(array)} of {length} feature(s) (shape={array.shape}) "
                "while a minimum of 1 is required."
            )
        require_pulse_length(length, MIN_PULSE_SAMPLES)
    elif length != estimator.n_features_in_:
        raise ValueError(
            f"wrong pulse length from row 0: X has {length} features, but "
            f"{type(estimator).__name__} is expecting {estimator.n_features_in_} features as "
            "input (a feature is a sample)"
        )
    elif isinstance(given, Pulses) and given.cutting and hasattr(estimator, "cutting_"):
        estimator.cutting_.require_like(given.cutting)
    return array


def training_cutting(given: object, samples: NDArray[Any]) -> Cutting:
    """The cutting that `given` carries, completed by what its `samples` show."""
    cutting = (given.cutting if isinstance(given, Pulses) else None) or Cutting(samples.shape[-1])
    if not cutting.ready_cut:
        return cutting
    some = samples[:: len(samples) // 1000 + 1]
    places = _core.window_peaks(some if some.ndim == 2 else some[:, 0], 1)[0]
    return replace(cutting, peak_place=common_peak_place(places, cutting.window))


def flat_rows(pulses: NDArray[Any], first_row: int = 0) -> NDArray[np.bool_]:
    """Which rows have a flat channel. Refuses a row that is not finite."""
    flat = np.empty(len(pulses), bool)
    step = _BLOCK_SAMPLES // pulses.shape[-1] + 1
    for start in range(0, len(pulses), step):  # Ctrl-C is seen between blocks.
        block = pulses[start : start + step]
        low, high = (end.reshape(len(block), -1) for end in (block.min(-1), block.max(-1)))
        if not (finite := (np.isfinite(low) & np.isfinite(high)).all(axis=1)).all():
            raise ValueError(f"row {first_row + start + np.argmin(finite)} holds NaN or infinity")
        flat[start : start + step] = (low == high).any(axis=1)
    return flat


def require_live(pulses: NDArray[Any], first_row: int = 0) -> None:
    """Refuse a row that is flat or not finite: a dead sensor must not pass for noise."""
    flat = flat_rows(pulses, first_row)
    if flat.any():
        row = int(np.argmax(flat))
        if pulses.ndim == 2:
            raise ValueError(f"row {first_row + row} is flat, so it has no spectrum")
        channel = np.argmax((pulses[row] == pulses[row, :, :1]).all(axis=1))
        raise ValueError(f"row {first_row + row} has a dead channel: channel {channel} is flat")


def require_scored(pulses: NDArray[Any], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `scores`. Raise a ValueError if one is NaN, as for a flat or non-finite pulse."""
    if (unscored := np.isnan(scores if scores.ndim == 1 else scores[:, 0])).any():
        row = int(np.argmax(unscored))
        require_live(pulses[row : row + 1], row)
        raise ValueError(
            f"row {row} cannot be scored: it varies too little or too much for its type"
        )
    return scores
