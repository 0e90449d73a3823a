"""Morlet wavelet transforms, coherence, and the mirror features of two antenna loops.

Records are extended by reflection. Rows run from `f_max` (by default fs / 2) down, `voices` to an
octave, to `f_min` or to the lowest frequency that the record's length supports.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import number, real_array, real_pairs, require_finite_rows, thread_count
from pdfast._scales import ScaleGrid


@dataclass(frozen=True, eq=False)
class WaveletTransform:
    """What `cwt` and `xwt` return.

    Attributes:
        coefficients: complex, (rows, samples). They are in the record's unit from `cwt`, and in
            the product of the two records' units from `xwt`.
        frequencies: each row's centre in hertz, falling, (rows,).
        cone: for each sample, the frequency in hertz below which the record's edges affect the
            result, (samples,).
        fs: the sample rate, in hertz.
    """

    coefficients: NDArray[Any]
    frequencies: NDArray[np.float64]
    cone: NDArray[np.float64]
    fs: float


@dataclass(frozen=True, eq=False)
class Coherence:
    """What `coherence` returns.

    Attributes:
        coherence: squared coherence from 0 to 1, (rows, samples).
        phase: in degrees from -180 to 180, positive where x leads y, (rows, samples).
        frequencies: each row's centre in hertz, falling, (rows,).
        cone: for each sample, the frequency in hertz below which the record's edges affect the
            result, (samples,).
        fs: the sample rate, in hertz.
    """

    coherence: NDArray[np.float64]
    phase: NDArray[np.float64]
    frequencies: NDArray[np.float64]
    cone: NDArray[np.float64]
    fs: float


def cwt(
    x: ArrayLike,
    fs: float,
    *,
    f_min: float | None = None,
    f_max: float | None = None,
    voices: int = 10,
    threads: int | None = None,
) -> WaveletTransform:
    """The analytic Morlet transform of one record, scaled so that a unit cosine has magnitude 1.

    Args:
        x: real samples in any unit, (samples,).
        fs: the sample rate, in hertz.
        f_min: the lowest row's limit, in hertz. None goes as low as the record's length allows.
        f_max: the first row's frequency, in hertz. None is fs / 2.
        voices: rows to an octave.
        threads: how many to use. None uses every usable core.

    Returns:
        The coefficients in the unit of `x`, with their frequencies. They are complex64 for
        float32 and for integers of up to 16 bits, and complex128 for the rest.

    >>> cwt(np.zeros(2564), 1.25e9).coefficients.shape
    (89, 2564)
    """
    (record,), grid = _map_arguments({"x": x}, fs, f_min, f_max, voices)
    coefficients = _core.wavelet_transform(record, None, grid.scales, thread_count(threads))
    return WaveletTransform(coefficients, grid.frequencies, grid.cone, grid.fs)


def xwt(
    x: ArrayLike,
    y: ArrayLike,
    fs: float,
    *,
    f_min: float | None = None,
    f_max: float | None = None,
    voices: int = 10,
    threads: int | None = None,
) -> WaveletTransform:
    """The cross wavelet transform, cwt(x) * conj(cwt(y)).

    Args:
        x, y: two records of real samples, (samples,) each, taken at the same times.
        fs: the sample rate, in hertz.
        f_min: the lowest row's limit, in hertz. None goes as low as the record's length allows.
        f_max: the first row's frequency, in hertz. None is fs / 2.
        voices: rows to an octave.
        threads: how many to use. None uses every usable core.

    Returns:
        The coefficients in the unit of `x` times that of `y`, with their frequencies. Their angle
        is positive where x leads y. They are complex64 if `cwt` would give that for both records.
    """
    (first, second), grid = _map_arguments({"x": x, "y": y}, fs, f_min, f_max, voices)
    coefficients = _core.wavelet_transform(first, second, grid.scales, thread_count(threads))
    return WaveletTransform(coefficients, grid.frequencies, grid.cone, grid.fs)


def coherence(
    x: ArrayLike,
    y: ArrayLike,
    fs: float,
    *,
    f_min: float | None = None,
    f_max: float | None = None,
    voices: int = 10,
    scale_window: float = 0.6,
    threads: int | None = None,
) -> Coherence:
    """Squared wavelet coherence and phase, both 0 where either record has no power.

    Smoothing is by a Gaussian of one scale in time, and by a box `scale_window` octaves wide.

    Args:
        x, y: two records of real samples, (samples,) each, taken at the same times.
        fs: the sample rate, in hertz.
        f_min: the lowest row's limit, in hertz. None goes as low as the record's length allows.
        f_max: the first row's frequency, in hertz. None is fs / 2.
        voices: rows to an octave.
        scale_window: the width of the smoothing across rows, in octaves. 0 turns that off.
        threads: how many to use. None uses every usable core.

    Returns:
        Squared coherence from 0 to 1 and phase in degrees, in float64, for each row and sample.

    >>> x = np.random.default_rng(0).normal(size=500)
    >>> bool(coherence(x, -x, 1e9).coherence.min() > 0.999999)
    True
    """
    (first, second), grid = _map_arguments({"x": x, "y": y}, fs, f_min, f_max, voices)
    box_rows = _box_rows(scale_window, grid)
    squared, phase = _core.coherence(first, second, grid.scales, box_rows, thread_count(threads))
    return Coherence(squared, phase, grid.frequencies, grid.cone, grid.fs)


def mirror_features(
    pairs: ArrayLike,
    fs: float,
    *,
    f_min: float | None = None,
    f_max: float | None = None,
    voices: int = 10,
    scale_window: float = 0.6,
    min_phase: float = 160,
    band: tuple[float, float] | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """For each pair and row, the mean over time of coherence where |phase| >= `min_phase` degrees.

    Args:
        pairs: real samples of two loops in any units, (n, 2, samples).
        fs: the sample rate, in hertz.
        f_min: the lowest row's limit, in hertz. None goes as low as the record's length allows.
        f_max: the first row's frequency, in hertz. None is fs / 2.
        voices: rows to an octave.
        scale_window: the width of the smoothing across rows, in octaves. 0 turns that off.
        min_phase: the least |phase| that counts as mirrored, from 0 to 180 degrees.
        band: (low, high) in hertz. Only the rows in that range are kept, with the values that
            they have on the full grid. None keeps every row.
        threads: how many to use. None uses every usable core.

    Returns:
        Values from 0 to 1, (n, rows), with the highest frequency first. The type is float32 for
        float32 and for integers of up to 16 bits, and float64 for the rest.

    >>> x = np.random.default_rng(0).normal(size=500)
    >>> mirror_features([[x, -x], [x, x]], 1e9).mean(axis=1).round(6)
    array([1., 0.])
    """
    array = real_pairs(pairs)
    if min_phase != 0 and number(min_phase, "min_phase") > 180:
        raise ValueError(f"min_phase must be from 0 to 180 degrees, not {min_phase!r}")
    grid = ScaleGrid.build(array.shape[2], fs, f_min, f_max, voices)
    rows = grid.rows(band)
    features = _core.mirror_features(
        array[:, 0],
        array[:, 1],
        grid.scales,
        rows.start,
        rows.stop,
        _box_rows(scale_window, grid),
        math.radians(min_phase),
        thread_count(threads),
    )
    require_finite_rows(array, features[:, 0], "pairs")
    return features


def _box_rows(scale_window: float, grid: ScaleGrid) -> float:
    rows = 0.0 if scale_window == 0 else number(scale_window, "scale_window", 0, 32) * grid.voices
    grid.require_room_for(2 * rows)  # A row in the box holds twice what a row of a map does.
    return rows


def _map_arguments(
    named: dict[str, ArrayLike], fs: float, f_min: float | None, f_max: float | None, voices: int
) -> tuple[list[NDArray[Any]], ScaleGrid]:
    records = {name: real_array(values, name) for name, values in named.items()}
    for name, record in records.items():
        if record.ndim != 1:
            raise ValueError(f"{name} must be one record, of shape (samples,), not {record.shape}")
    lengths = [len(record) for record in records.values()]
    if lengths[0] != lengths[-1]:
        raise ValueError(f"x and y have unequal lengths: {lengths[0]} and {lengths[1]} samples")
    grid = ScaleGrid.build(lengths[0], fs, f_min, f_max, voices)
    grid.require_room_for(len(grid.frequencies))
    for name, record in records.items():
        if not (finite := np.isfinite(record)).all():
            raise ValueError(f"sample {np.argmin(finite)} of {name} is NaN or infinite")
    return [record[None] for record in records.values()], grid
