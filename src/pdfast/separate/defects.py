"""Defects of one shape at several places along a cable, told apart by each pulse's echo."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats, Indices
from pdfast._quantiles import median
from pdfast.acquire.measurement import Measurement
from pdfast.acquire.reflections import Peak, contrast, first_lobe, peaks_in
from pdfast.measure.distance import mean_traces, place_on_cable
from pdfast.measure.place import Place
from pdfast.separate.clusters import FEWEST_PULSES

_EVIDENCE = 12  # the logarithm of the likelihood ratio for an echo that only some pulses have
_ECHO_WITHIN, _STRAY = 0.15, 1e-3  # An echo varies by this share. Other pulses leave heavy tails.
_EXAMINED, _NOISE_PLACES, _ROUNDS, _MOST_SPLITS = 512, 7, 12, 6
_SAME_PLACE = 0.003  # of the length
_FRAGMENT, _RIM = (
    25,
    0.05,
)  # A part under this count, or this share of another, joins it at its place.


def defects_of(groups: Sequence[Indices], measurement: Measurement) -> list[tuple[int, Indices]]:
    """The rows of each place, and the group that most of them came from."""
    assert measurement.traces
    slack = _SAME_PLACE * measurement.traces.cable.length_m
    parts = [(n, part) for n, rows in enumerate(groups) for part in _parts(rows, measurement)]
    wholes: list[tuple[int, Indices, Place]] = []
    for number, rows in sorted(parts, key=lambda part: -len(part[1])):
        place = place_on_cable(measurement, rows)
        # Two defects' shapes differ a little, so a group may hold a few of the other's pulses.
        is_loose = len(rows) < max(len(groups[number]) / 2, _FRAGMENT)
        for index, (own, theirs, there) in enumerate(wholes):
            apart = abs(place.distance_m - there.distance_m) - place.error_m - there.error_m
            if (
                (not apart > slack)
                if own == number
                else ((is_loose or len(rows) < _RIM * len(theirs)) and apart <= slack)
            ):
                wholes[index] = own, np.union1d(theirs, rows), there
                break
        else:
            wholes.append((number, rows, place))
    return [(number, rows) for number, rows, _ in wholes]


def _parts(rows: Indices, measurement: Measurement, splits: int = _MOST_SPLITS) -> list[Indices]:
    """Halves the pulses for as long as some of them have an echo that the others lack."""
    traces = measurement.traces
    assert traces
    places = traces.places(rows)
    if len(places) < 2 * FEWEST_PULSES or splits == 0:
        return [np.sort(rows)]
    mean = mean_traces(measurement, places).mean(axis=0)
    heights = abs(measurement.pulses.height[traces.rows[places]])
    some = slice(None, None, len(places) // _EXAMINED + 1)
    sample = traces.values[places[some]]
    trials = [
        (*_mixture(sample, heights[some], peak), peak)
        for peak in peaks_in(mean, first_lobe(mean, traces.cable.before))
    ]
    evidence, share, size, noise, peak = max(trials, default=(0, 0, 0, 0, None))
    if peak is None or evidence < _EVIDENCE:
        return [np.sort(rows)]
    start = peak.place - 2 * peak.width
    near = traces.values[places, max(start, 0) : start + 4 * peak.width]
    values = contrast(near, peak.place - max(start, 0), peak.width) / _core.TRACE_CREST
    with_echo, without = _likelihoods(values, noise / heights, size)
    has_echo = share * with_echo > (1 - share) * without
    fewer = traces.rows[places[has_echo == (has_echo.mean() < 0.5)]]
    if len(fewer) < FEWEST_PULSES:
        return [np.sort(rows)]
    halves = fewer, np.setdiff1d(rows, fewer)  # Pulses with no trace stay with the greater part.
    return [part for half in halves for part in _parts(half, measurement, splits - 1)]


def _mixture(
    traces: NDArray[np.int16], heights: Floats, peak: Peak
) -> tuple[float, float, float, float]:
    """The evidence that only some pulses have this echo; their share, its size and the noise."""
    values = contrast(traces, peak.place, peak.width) / _core.TRACE_CREST
    others = np.linspace(2 * peak.width, traces.shape[1] - 2 * peak.width, _NOISE_PLACES).astype(
        int
    )
    levels = (
        np.array([contrast(traces[:64], place, peak.width) for place in others]) / _core.TRACE_CREST
    )
    noise = 1.48 * median(abs(levels - np.median(levels, axis=1)[:, None]) * heights[:64])
    errors, usual = noise / heights, median(values)
    share, size = 0.5, float(np.sort(values)[-FEWEST_PULSES // 2])
    for _ in range(_ROUNDS):
        with_echo, without = _likelihoods(values, errors, size)
        chances = share * with_echo / (share * with_echo + (1 - share) * without)
        weights = (
            chances * (with_echo - _STRAY) / with_echo / (errors**2 + (_ECHO_WITHIN * size) ** 2)
        )
        share, size = float(chances.mean()), float(weights @ values / (weights.sum() + 1e-300))
    with_echo, without = _likelihoods(values, errors, size)
    alike = _likelihoods(values - usual + size, errors, size)[0]
    evidence = np.log((share * with_echo + (1 - share) * without) / alike).sum()
    return float(evidence), share, size, noise


def _likelihoods(values: Floats, errors: Floats, size: float) -> Floats:
    """With an echo of this size, and with none."""
    variances = errors**2 + (_ECHO_WITHIN * size) ** 2 + 1e-12
    return np.exp(-((values - np.c_[[size, 0]]) ** 2) / (2 * variances)) + _STRAY
