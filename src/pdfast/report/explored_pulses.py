"""The pulses that the explorer page draws: all of them, or the largest and the rarest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast.data.measures import levelled
from pdfast.pipeline.result import Diagnosis
from pdfast.review.ranges import Quantities
from pdfast.spectrum import psd

# These keep the page under 10 MB, and quick to draw.
_MOST_POINTS, _WAVEFORM_BYTES, _LONGEST_WAVEFORM = 20_000, 3_000_000, 4096
_LARGEST = 100  # pulses of each source, that are always drawn
_CELLS = 48  # along each axis, in which pulses are counted to find the rare ones
BANDS, STEPS_A_DECADE = 64, 32


@dataclass(frozen=True, eq=False)
class Explored:
    """`plots` has the keys of each plot's two axes, which are those of a review."""

    plots: list[tuple[str, str]]
    columns: dict[str, NDArray[Any]]  # by those keys, with "number", "scale" and "wave"
    total: int
    waves: NDArray[np.int8]  # waves[wave] * scale gives a pulse's samples
    spectra: NDArray[np.uint8]  # for the same rows: how far below all the power each band lies


def explored(diagnosis: Diagnosis) -> Explored:
    plots, parts = _plots_of(diagnosis), diagnosis.channels
    each = [Quantities(part.pulses, part.sizes, part.unit) for part in parts]
    keys = dict.fromkeys(key for plot in plots for key in plot)
    columns: dict[str, NDArray[Any]] = {k: np.concatenate([q[k] for q in each]) for k in keys}
    columns["number"] = np.zeros(len(diagnosis.pulses), np.int32)
    for source in diagnosis.sources:
        columns["number"][source.rows] = source.number

    rows = _drawing_priority(columns, plots)[:_MOST_POINTS]
    waves, scales, spectra = _shapes(diagnosis, rows)
    columns = {key: column[rows] for key, column in columns.items()}
    columns["wave"] = np.where(np.arange(len(rows)) < len(waves), np.arange(len(rows)), -1)
    columns["scale"] = np.append(scales, np.zeros(len(rows) - len(waves)))
    on_top = {key: column[::-1].copy() for key, column in columns.items()}
    return Explored(plots, on_top, len(diagnosis.pulses), waves, spectra)


def _plots_of(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    parts = [part.pulses for part in diagnosis.channels if len(part.pulses)]
    plots = []
    if parts and all(np.isfinite(pulses.phase_deg).any() for pulses in parts):
        plots.append(("phase_deg", "height"))
    if diagnosis.pulses.waveforms is not None:
        in_samples = ("bandwidth_per_sample", "length_samples")
        plots.append(("bandwidth_hz", "length_s") if diagnosis.pulses.fs else in_samples)
    is_timed = all(np.isfinite(pulses.time_s).all() for pulses in parts)
    return [*plots, ("time_s" if is_timed else "row", "height")]


def _drawing_priority(columns: dict[str, NDArray[Any]], plots: list[tuple[str, str]]) -> Any:
    """The rows in order: each source's largest, then a random draw that favours sparse cells."""
    numbers, sizes = columns["number"], abs(columns["height"])
    crowd = np.bincount(numbers)[numbers]
    for across, up in plots:
        cells = (numbers * _CELLS + _cells(columns[across])) * _CELLS + _cells(columns[up])
        crowd = np.minimum(crowd, np.bincount(cells)[cells])
    delay = np.random.default_rng(0).random(len(numbers)) * crowd
    for number in np.unique(numbers):
        own = np.flatnonzero(numbers == number)
        delay[own[np.argsort(sizes[own])[-_LARGEST:]]] = 0
    return np.argsort(delay, kind="stable")


def _cells(values: Floats) -> NDArray[np.intp]:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    shares = (values - low) / (high - low) if high > low else np.zeros(len(values))
    return (np.nan_to_num(shares) * (_CELLS - 1)).astype(np.intp)


def _shapes(diagnosis: Diagnosis, rows: Any) -> tuple[NDArray[np.int8], Floats, NDArray[np.uint8]]:
    """Waveforms, scales and spectra for as many of these rows as fit in the page."""
    waveforms = diagnosis.pulses.waveforms
    if waveforms is None or len(rows) == 0:
        return np.empty((0, 1), np.int8), np.empty(0), np.empty((0, BANDS), np.uint8)
    length = min(waveforms.shape[-1], _LONGEST_WAVEFORM)
    some = waveforms[rows[: _WAVEFORM_BYTES // (waveforms.shape[-1] + BANDS) + 1]]
    some = levelled(some if some.ndim == 2 else some[:, 0])
    starts = (abs(some).argmax(axis=1) - length // 4).clip(0, some.shape[1] - length)
    cropped = np.take_along_axis(some, starts[:, None] + np.arange(length), axis=1)
    scales = abs(cropped).max(axis=1).astype(float) / 127
    waves = np.round(cropped / np.where(scales > 0, scales, 1)[:, None]).astype(np.int8)
    power = psd(np.pad(some, [(0, 0), (0, max(2 * BANDS - some.shape[1], 0))]))[:, 1:]
    edges = np.arange(BANDS) * power.shape[1] // BANDS
    bands = np.add.reduceat(power, edges, axis=1) / np.diff(edges, append=power.shape[1])
    below = -STEPS_A_DECADE * np.log10(np.maximum(bands * power.shape[1] / BANDS, 1e-30))
    return waves, scales, np.round(below).clip(0, 255).astype(np.uint8)
