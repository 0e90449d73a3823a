"""Pulse spectra, and the symmetric Kullback-Leibler divergence and kernel between them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import (
    number,
    real_array,
    require_finite_rows,
    require_pulse_length,
    thread_count,
)

MAX_MATRIX_CELLS = 2**30
SIGMA_RANGE = (1e-30, 1e30)  # 1 / sigma has to fit float32


def psd(pulses: ArrayLike, *, threads: int | None = None) -> NDArray[Any]:
    """The one-sided power spectrum of each pulse, without its mean, scaled to sum 1.

    `pulses` is (n, L), and the result (n, L // 2 + 1); one pulse (L,) gives one spectrum.
    A flat pulse gives zeros, and so does a bin with under 1e-13 of the power.

    >>> psd([[0.0, 1.0, 0.0, -1.0]])
    array([[0., 1., 0.]])
    """
    array = real_array(pulses, "pulses")
    if array.ndim == 1:
        return psd(array[None], threads=threads)[0]
    if array.ndim != 2:
        raise ValueError(f"pulses must have shape (n, samples), not {array.shape}")
    require_pulse_length(array.shape[1], 1)
    spectra = _core.psd(array, thread_count(threads))
    require_finite_rows(array, spectra[:, 0], "pulses")
    return spectra


def kl_divergence(
    p: ArrayLike, q: ArrayLike | None = None, *, threads: int | None = None
) -> NDArray[Any]:
    """(KL(p||q) + KL(q||p)) / 2 in nats, between each row of `p` (n, d) and of `q` (m, d).

    A bin counts only where both spectra are above zero. Without `q` the result is (n, n) and
    exactly symmetric.

    >>> kl_divergence([[0.5, 0.5]], [[0.9, 0.1]]).round(4)
    array([[0.4394]])
    """
    return _gram(p, q, 0.0, threads)


def kl_kernel(
    p: ArrayLike, q: ArrayLike | None = None, *, sigma: float, threads: int | None = None
) -> NDArray[Any]:
    """exp(-kl_divergence(p, q) / sigma).

    >>> kl_kernel([[0.5, 0.5], [0.9, 0.1]], sigma=0.5).round(4)
    array([[1.    , 0.4152],
           [0.4152, 1.    ]])
    """
    return _gram(p, q, number(sigma, "sigma", *SIGMA_RANGE), threads)


def _gram(p: ArrayLike, q: ArrayLike | None, sigma: float, threads: int | None) -> NDArray[Any]:
    rows = _spectra(p, "p")
    columns = rows if q is None or q is p else _spectra(q, "q")
    if rows.shape[1] != columns.shape[1]:
        raise ValueError(f"p has {rows.shape[1]} bins and q has {columns.shape[1]}: lengths differ")
    if len(rows) * len(columns) > MAX_MATRIX_CELLS:
        raise ValueError(
            f"a {len(rows):,} x {len(columns):,} matrix is past the limit of "
            f"{MAX_MATRIX_CELLS:,} cells: work on blocks of rows"
        )
    square = rows is columns or (
        rows.shape == columns.shape
        and np.array_equal(rows[:1], columns[:1])
        and np.array_equal(rows, columns)
    )
    if square:
        common = rows.astype(np.result_type(rows, columns), copy=False)
        return _core.gram(common, None, sigma, thread_count(threads))
    return _core.gram(rows, columns, sigma, thread_count(threads))


def _spectra(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.atleast_2d(real_array(values, name))
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(f"{name} must have shape (n, bins), not {array.shape}")
    if array.size and not (array.min() >= 0 and array.max() < np.inf):
        row = np.argmin(((array >= 0) & (array < np.inf)).all(axis=1))
        raise ValueError(f"row {row} of {name} holds NaN, infinity or a negative value")
    return array
