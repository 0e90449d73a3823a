"""Under impulses: each edge's own ringing is taken out, and what is left is a pulse."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pdfast._arrays import Floats, Indices, Mask
from pdfast._quantiles import median, quantile
from pdfast._units import quantity
from pdfast.acquire.calibration import per_height
from pdfast.acquire.charges import Charges
from pdfast.acquire.levels import Edges
from pdfast.acquire.measurement import Examples, Measurement, OnEdges
from pdfast.data.measures import levelled
from pdfast.measure import ringing
from pdfast.measure.scatter import WIDE_SCATTER

# A sensor may show an edge this long before the sync does, and its crest this much later.
_EARLY_S, _LATE_S = 1e-6, 2e-6
_ON_NEARLY_ALL, _PLAIN = 0.9, 2  # of the edges, that ring; and times the sensitivity
_WANDER_SAMPLES, _WANDER_S = 5, 1e-7  # An edge's own start is known to within the longer.
# The first fit is of this share of the edges. It has settled once it grows by less than the second.
_CLEANEST, _SETTLED, _ROUNDS, _BLOCK = 0.25, 0.02, 5, 1024
# Edges in turn leave the same if that has this correlation, and its size is within this factor.
# Of discharges whose sizes vary, under this share do so on both sides.
_ALIKE, _SAME_SIZE, _OVER_CHANCE = 0.7, 1.12, 0.15


class _Fit(NamedTuple):
    left: ringing.Windows  # of each window, in its own place
    sizes: Floats  # of its ringing
    thresholds: Floats  # infinite where what is left is ringing too
    highest: float  # of the finite ones


def without_ringing(measurement: Measurement) -> Measurement:
    """A pulse that carries a discharge gets that one's height and waveform."""
    pulses, edges, kept = measurement.pulses, measurement.observation.edges, measurement.kept
    if edges is None or pulses.fs is None or pulses.cutting is None or kept.waveforms is None:
        return measurement
    edge, since = edges.before(pulses.frame, pulses.sample / pulses.fs + _EARLY_S)
    after_s = np.maximum(since - _EARLY_S, 0)
    on = OnEdges(edge, after_s, *np.zeros((2, len(pulses)), bool))
    heights, amplitudes, waveforms = pulses.height.copy(), pulses.amplitude.copy(), kept.waveforms
    examined, thresholds, doubt, until_s = 0, [0.0], "", math.nan
    for rows in _at_edges(measurement, edges, on):
        some = rows[~pulses.clipped[rows]]
        some = some if kept.rows is None else some[np.isin(some, kept.rows)]
        places = some if kept.rows is None else np.searchsorted(kept.rows, some)
        if len(some) < ringing.FEWEST_WINDOWS or waveforms.ndim != 2:
            on.is_ringing[rows] = _is_on_nearly_all(measurement, rows, edges, edge)
            continue
        fit = _fitted(levelled(waveforms[places]), abs(heights[some]))
        ratios = np.log(np.maximum(fit.sizes / abs(edges.step[edge[some]]), 1e-300))
        scatter = math.exp(quantile(abs(np.diff(ratios)), 0.75))
        # An edge always rings, and by its size. Pulses that do neither are no ringing at all.
        is_always = _is_on_nearly_all(measurement, rows, edges, edge)
        if scatter >= WIDE_SCATTER and not is_always:
            continue
        doubt = doubt or _doubt(is_always, scatter, _wander_s(measurement, on, some), pulses.fs)
        crests = abs(fit.left).argmax(axis=1)
        peaks = fit.left[np.arange(len(some)), crests]
        rides = abs(peaks) > fit.thresholds
        riders, place = some[rides], pulses.cutting.peak_place or pulses.sample[some[rides]]
        on.is_ringing[rows], on.is_ringing[riders], on.is_rider[riders] = True, False, True
        after_s[riders] = np.maximum(after_s[riders] + (crests[rides] - place) / pulses.fs, 0)
        heights[riders], amplitudes[riders] = peaks[rides], pulses.baseline[riders] + peaks[rides]
        if len(riders):
            waveforms = waveforms.astype(np.float32, copy=waveforms is kept.waveforms)
            alone = ringing.moved(fit.left[rides], crests[rides] - place)
            waveforms[places[rides]] = alone + pulses.baseline[riders, None]
        examined += len(some)
        thresholds.append(fit.highest)
        reach = (pulses.cutting.window - (pulses.cutting.peak_place or 0)) / pulses.fs
        until_s = reach if reach < median(measurement.busy_s[1, some]) else until_s

    on = replace(on, examined=examined, threshold=max(thresholds), doubt=doubt, until_s=until_s)
    observed, charges = measurement.observation, measurement.charges
    least = ringing.OVER_THRESHOLD * on.threshold
    if isinstance(charges, Charges):  # The meter has read the ringing too.
        charges = replace(
            charges, pc=np.where(on.is_rider, per_height(charges.scale) * heights, charges.pc)
        )
    return replace(
        measurement,
        pulses=pulses.with_(
            height=heights,
            amplitude=amplitudes,
            waveforms=None if pulses.waveforms is None else waveforms,
        ),
        kept=Examples(waveforms, kept.rows, kept.fair_rows),
        observation=replace(
            observed,
            sensitivity=float(np.fmax(observed.sensitivity, least)),
            fast_sensitivity=max(observed.fast_sensitivity, least),
        ),
        charges=charges,
        on_edges=on,
    )


def _at_edges(measurement: Measurement, edges: Edges, on: OnEdges) -> list[Indices]:
    """The first pulse that an edge starts, for rising edges and for falling ones."""
    starts = on.after_s - np.nan_to_num(measurement.busy_s[0])
    rows = np.flatnonzero(starts <= _LATE_S)
    rows = rows[np.unique(on.edge[rows], return_index=True)[1]]
    return [own for sign in (1, -1) if len(own := rows[sign * edges.step[on.edge[rows]] > 0])]


def _is_on_nearly_all(measurement: Measurement, rows: Indices, edges: Edges, edge: Indices) -> bool:
    """Of the larger edges, and of all whose ringing would be well over the sensitivity."""
    steps = edges.step * np.sign(edges.step[edge[rows[0]]])
    gain = quantile(abs(measurement.pulses.height[rows]) / steps[edge[rows]], 0.25)
    plain = _PLAIN * measurement.observation.sensitivity / gain
    larger = np.flatnonzero(steps >= np.fmin(median(steps[steps > 0]), plain))
    return bool(np.isin(larger, edge[rows]).mean() >= _ON_NEARLY_ALL)


def _wander_s(measurement: Measurement, on: OnEdges, rows: Indices) -> float:
    """From edge to edge, of the crests or the starts: a crest may hop from lobe to lobe."""
    crests = on.after_s[rows]
    starts = crests - np.nan_to_num(measurement.busy_s[0, rows])
    return float(np.median(abs(np.diff([crests, starts])), axis=1).min())


def _doubt(is_always: bool, scatter: float, wander_s: float, fs: float) -> str:
    if not is_always:
        return "its pulses come at some edges, and not at others that should ring too"
    if scatter >= WIDE_SCATTER:
        return f"every edge has a pulse, but its size varies {scatter:.1f}-fold"
    if wander_s > max(_WANDER_SAMPLES / fs, _WANDER_S):
        return f"every edge has a pulse, but its delay varies by {quantity(wander_s, 's')}"
    return ""


def _fitted(windows: ringing.Windows, heights: Floats) -> _Fit:
    """Most edges may carry a discharge, so the fit starts from the cleanest and grows."""
    some = ringing.fair_sample(np.arange(len(windows)))
    noise = median(windows[some, : max(windows.shape[1] // 8, 4)].std(axis=1))
    floor, basis = ringing.floor_of(noise, heights), ringing.components_of(windows[some], 1)
    left = ringing.peaks_left(windows[some], basis, 0)[0] / heights[some]
    count = max(round(_CLEANEST * len(some)), ringing.FEWEST_WINDOWS)
    is_clean = np.zeros(len(windows), bool)
    is_clean[some] = left <= np.maximum(np.sort(left)[count - 1], floor / heights[some])
    for _ in range(_ROUNDS):
        clean = windows[ringing.fair_sample(np.flatnonzero(is_clean))]
        basis = ringing.without_fast(ringing.components_of(clean, ringing.COMPONENTS))
        rests, shifts, sizes = _rests(windows, basis)
        peaks = abs(rests).max(axis=1)
        thresholds = ringing.thresholds_of(floor, heights, peaks[is_clean])
        repeats = _repeats(rests, peaks > thresholds)
        is_new = ~is_clean & ((peaks <= thresholds) | repeats)
        is_clean |= is_new
        if is_new.mean() < _SETTLED:
            break
    return _Fit(
        ringing.moved(rests, -shifts),
        sizes,
        np.where(repeats, np.inf, thresholds),
        float(thresholds.max()),
    )


def _rests(
    windows: ringing.Windows, basis: ringing.Windows
) -> tuple[ringing.Windows, Indices, Floats]:
    """What the basis leaves of each once it is aligned, its shift, and the size that it takes."""
    rests, shifts, sizes = [], [], []
    for start in range(0, len(windows), _BLOCK):
        own = windows[start : start + _BLOCK]
        shifts.append(ringing.shifts_to(own, basis))
        aligned = ringing.moved(own, shifts[-1])
        weights = aligned @ basis.T
        rests.append((aligned - weights @ basis) * (aligned != 0))
        sizes.append(np.linalg.norm(weights[:, 2:], axis=1))
    return np.concatenate(rests), np.concatenate(shifts), np.concatenate(sizes).astype(float)


def _repeats(rests: ringing.Windows, stands_out: Mask) -> Mask:
    """Ringing that changes with the load repeats from edge to edge; discharges only by chance."""
    energies = np.einsum("ij,ij->i", rests, rests) + 1e-30
    products = np.einsum("ij,ij->i", rests[:-1], rests[1:])
    is_like = products > _ALIKE * np.sqrt(energies[:-1] * energies[1:])
    is_like &= abs(np.diff(np.log(energies))) < 2 * np.log(_SAME_SIZE)
    before, after = np.pad(is_like, (1, 0)), np.pad(is_like, (0, 1))
    in_runs = np.count_nonzero(before & after & stands_out)
    is_ringing = in_runs >= max(ringing.FEWEST_WINDOWS, _OVER_CHANCE * stands_out.sum())
    return (before | after) & stands_out & is_ringing
