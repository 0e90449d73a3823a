"""Which pulses and samples reached the end of an instrument's range, or an amplifier's."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Mask
from pdfast._quantiles import median, quantile, quantiles
from pdfast.data.measures import Columns, lead_ins, rank_correlation

_WORD_BITS = np.array([8, *range(10, 25)])  # Sizes meet the ends of a shorter word by chance.
_EXAMINED, _FEWEST_LEVELS, _ON_A_STEP = 2**12, 8, 0.2  # samples; values; and a share of a step
NEAR_END = 0.05  # of the range of the amplitudes
_FINE_STEP = 0.01  # of the largest amplitude
_TIE_CHANCE = 1e-4
# A soft ceiling holds the pulses within this share of the largest ones, and at least this many.
_CEILING, _FEWEST_SATURATED = 0.15, 8
_OVERSHOOT = 1.1
# Their areas vary this many times as much as their peaks. They are this much wider than smaller
# pulses, or spend more time near the crest than on the flanks by this factor: a sine has 1.1.
_OVER_PEAKS, _WIDER, _FLAT_CREST = 2.5, 1.3, 1.7
# Or the widest have this many times the narrowest's factor, with this many samples near the crest.
_FLATTER, _FEWEST_ON_CREST = 1.4, 4
_RISING = 0.6  # Or their peaks have this rank correlation with their areas.
_FEWEST_FOR_A_TREND = 30  # pulses, for either of those two


def clipped_pulses(pulses: Columns, figures: Columns, examples: NDArray[Any]) -> Mask:
    """`pulses` has `amplitude`, `baseline`, and `clipped` for those that have a flat top.

    A flat top far inside the range is chance. The largest value of a capture is the end of the
    range if a converter's word ends there, if a flat top has it, or if pulses pile up there.
    `examples` are some of the waveforms.
    """
    amplitude, baseline = pulses["amplitude"], pulses["baseline"]
    if len(amplitude) == 0:
        return np.zeros(0, bool)
    step, height = converter_step(examples), abs(amplitude - baseline)
    ends = word_ends(figures["low"].min(), figures["high"].max(), step, examples.dtype)
    clipped = pulses["clipped"] & is_near_end(amplitude)
    for sign, farthest in ((1, figures["high"]), (-1, figures["low"])):
        values = sign * amplitude
        top = values == values.max()
        is_end = clipped[top].any() or _piles_up(
            values, top, figures["fingerprint"], step, examples
        )
        for end in {*ends, *amplitude[top][: int(is_end)]}:
            # Another lobe of a pulse may reach the end that its crest does not.
            reach = sign * (end - baseline)
            clipped |= (amplitude == end) & (height > 0)
            clipped |= (farthest == end) & (reach > 0) & (height >= 0.8 * reach)
        clipped |= _saturated(sign * (amplitude - median(baseline)), figures)
    return clipped


def is_near_end(amplitude: Floats) -> Mask:
    low, high = amplitude.min(initial=np.inf), amplitude.max(initial=-np.inf)
    return np.minimum(high - amplitude, amplitude - low) <= NEAR_END * (high - low)


def _levels(samples: NDArray[Any]) -> Floats:
    """The values that some of the rows take."""
    some = samples[:: samples.size // _EXAMINED + 1][..., :_EXAMINED]
    return np.unique(some).astype(np.float64)


def converter_step(samples: NDArray[Any]) -> float:
    """The step that samples lie on, also after they were scaled to volts; or 0 if there is none."""
    levels = _levels(samples)
    gaps, whole = np.diff(levels), float(samples.dtype.kind in "iu")
    if len(levels) < _FEWEST_LEVELS:
        return whole
    # A wide gap is too many steps to count with the first, rough step.
    rough = median(gaps[gaps < 1.5 * gaps.min()])
    gaps = gaps[gaps < 64 * rough]
    counts = np.round(gaps / rough)
    step = gaps.sum() / counts.sum()
    if len(gaps) + 1 < _FEWEST_LEVELS or abs(gaps / step - counts).max() >= _ON_A_STEP:
        return whole
    # Each fit makes the step exact enough to count farther.
    distances = abs(levels - levels[np.argmin(np.diff(levels))])
    for reach in (2**8, 2**12, 2**16):
        near = distances[distances < reach * step]
        counts = np.round(near / step)
        step = counts @ near / (counts @ counts)
    return float(step)


def word_ends(low: float, high: float, step: float, dtype: np.dtype[Any]) -> list[float]:
    """Those of the least and the greatest sample that are an end of the converter's word.

    A word of n bits ends 2^(n - 1) steps from 0 or, with an offset, 2^n - 1 from its other end.
    """
    of_type = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else ()
    ends = [end for end in (low, high) if end in of_type]
    if not step or low == high or dtype.itemsize == 1:
        return ends
    half, least, most = 2.0 ** (_WORD_BITS - 1), low / step, high / step
    if np.any(abs(most - least - (2 * half - 1)) < _ON_A_STEP):
        return [low, high]
    fits = (least > -half - 0.5) & (most < half - 0.5)
    at_ends = abs(least + half) < _ON_A_STEP, abs(most - (half - 1)) < _ON_A_STEP
    return ends + [end for end, at in zip((low, high), at_ends, strict=True) if np.any(at & fits)]


def _piles_up(
    values: Floats, top: Mask, fingerprints: NDArray[Any], step: float, examples: NDArray[Any]
) -> bool:
    """Whether more pulses have the very largest value than chance gives. Copies count once."""
    if top.sum() < 2:
        return False
    # Even pulses of one size are spread by the noise, so each tie has a chance of a step over that.
    noise = median(lead_ins(examples).std(axis=-1, dtype=float))
    finest = max(step, 1e-7 * abs(values[top][0]), 1e-300)
    ties = len(np.unique(fingerprints[top])) - 1
    if noise > finest and ties * math.log(finest / noise) < math.log(_TIE_CHANCE):
        return True
    # In coarse steps, pulses of nearly one size pile up too.
    levels, counts = np.unique(values, return_counts=True)
    is_fine = np.diff(levels).min(initial=np.inf) < _FINE_STEP * abs(values).max()
    return bool(is_fine and counts[-1] >= 3 + 2 * counts[-3:-1].sum())


def _saturated(peaks: Floats, figures: Columns) -> Mask:
    """The pulses at a soft ceiling, where more charge makes them wider and hardly higher."""
    none = np.zeros(len(peaks), bool)
    if np.count_nonzero(peaks > 0) < _FEWEST_SATURATED:
        return none
    ceiling = np.partition(peaks, -3)[-3]  # Two pulses on top of each other may pass it.
    depth = np.floor(np.maximum(1 - peaks / ceiling, 0) / _CEILING)
    on_top, below = depth == 0, (depth == 1) | (depth == 2)
    counts = np.bincount(depth[depth < 3].astype(int), minlength=3)
    if counts[0] < max(_FEWEST_SATURATED, 0.7 * counts[1]) or not figures["area"][on_top].all():
        return none
    # Sizes that only thin out have a few far over the rest, which a ceiling would not let through.
    if peaks.max() > _OVERSHOOT * ceiling and counts[0] < counts[1:].sum():
        return none
    area, peak = figures["area"][on_top], peaks[on_top]
    low, high = np.transpose([quantiles(values, 0.25, 0.75) for values in (area, peak)])
    spread = np.log(high / low)
    if spread[0] < max(_OVER_PEAKS * spread[1], math.log(1 + _CEILING)):
        return none
    # Unlike shapes of one height would give that too. Under a ceiling, a pulse with more area is
    # still a little higher, or has a flatter crest; and smaller pulses are narrower.
    rises = rank_correlation(area, peak) >= _RISING
    narrow, wide = (
        figures["crest"][on_top][some].sum() / max(figures["flank"][on_top][some].sum(), 1)
        for some in (area <= low[0], area >= high[0])
    )
    has_trend = len(area) >= _FEWEST_FOR_A_TREND
    flattens = wide >= _FLAT_CREST or (has_trend and wide >= max(_FLATTER * narrow, 1))
    is_wider = below.sum() >= 4 and median(area / peak) > _WIDER * median(
        figures["area"][below] / peaks[below]
    )
    is_resolved = quantile(figures["crest"][on_top], 0.875) >= _FEWEST_ON_CREST
    return on_top & bool((has_trend and rises) or is_wider or (flattens and is_resolved))


def clipped_samples(rows: NDArray[Any]) -> int:
    """How many of the samples lie at an end of the converter's range, or pile up there."""
    low, high = rows.min(axis=1).astype(np.float64), rows.max(axis=1).astype(np.float64)
    least, most, total = low.min(), high.max(), 0
    if least == most:
        return 0
    step, near = converter_step(rows), (most - least) / 20
    known = word_ends(least, most, step, rows.dtype)
    for end, reach in ((least, low), (most, high)):
        # The values in the twentieth of the range that is next to the end, with their counts.
        outer = rows if (is_near := abs(reach - end) < near).all() else rows[is_near]
        outer = outer[outer < end + near if end == least else outer > end - near]
        counts = np.unique(outer, return_counts=True)[1][:: 1 if end == least else -1]
        # The crest of a clean wave fills its last step up to 2.4 times as much as the one before,
        # and a flat baseline holds most of the record.
        is_fine = len(counts) > 1 or np.diff(_levels(rows)).min(initial=np.inf) < near
        is_piled_up = counts[0] >= 4 + 3 * counts[1:3].sum() and is_fine
        total += int(counts[0]) * bool((end in known or is_piled_up) and counts[0] < rows.size / 4)
    return total
