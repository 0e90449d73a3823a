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

    Args:
        pulses: real samples in any unit, (n, L), or one pulse (L,).
        threads: how many to use. None uses every usable core.

    Returns:
        Each bin's share of the pulse's power, (n, L // 2 + 1), or (L // 2 + 1,) for one pulse.
        Bin k lies at k fs / L hertz. A flat pulse gives zeros, and so does a bin with under 1e-13
        of the power. The type is float32 for float32 and for integers of up to 16 bits, and
        float64 for the rest.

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
    """The symmetric Kullback-Leibler divergence, (KL(p||q) + KL(q||p)) / 2, between spectra.

    A bin counts only where both spectra are above zero.

    Args:
        p: spectra as `psd` gives them, (n, bins). They are not scaled to sum 1 again.
        q: other spectra, (m, bins). None compares `p` with itself.
        threads: how many to use. None uses every usable core.

    Returns:
        The divergence in nats between each row of `p` and each row of `q`, (n, m). Without `q` it
        is (n, n) and exactly symmetric. The type is float32 if both are, and else float64.

    >>> kl_divergence([[0.5, 0.5]], [[0.9, 0.1]]).round(4)
    array([[0.4394]])
    """
    return _gram(p, q, 0.0, threads)


def kl_kernel(
    p: ArrayLike, q: ArrayLike | None = None, *, sigma: float, threads: int | None = None
) -> NDArray[Any]:
    """How alike spectra are: exp(-kl_divergence(p, q) / sigma).

    Args:
        p: spectra as `psd` gives them, (n, bins). They are not scaled to sum 1 again.
        q: other spectra, (m, bins). None compares `p` with itself.
        sigma: the kernel's width, in nats.
        threads: how many to use. None uses every usable core.

    Returns:
        Values from 0 to 1, where 1 means equal spectra. Shape and type are as for `kl_divergence`.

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
