"""The echoes that stand out in a mean trace. Lengths are in its samples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median

_FIRST_SHARE = 0.4  # of the crest, that an earlier pulse has to reach to count as the first
_DEVIATIONS, _LEAST = (
    5.5,
    2e-4,
)  # An echo passes this many of the noise's, and this share of the crest.
_MOST_PEAKS, _FEWEST_WIDTHS = 16, 12  # that are kept; and of an echo, that fit in the trace


class Lobe(NamedTuple):
    """Where a lobe peaks, where it has risen half way, and how long it stays there."""

    crest: int
    rise: float
    width: int


class Peak(NamedTuple):
    """A lobe over its surroundings. It is apart if the ringing before it has died down."""

    place: int
    width: int
    height: float
    deviations: float
    is_apart: bool


def lobe_at(trace: Floats, crest: int, level: float = 0) -> Lobe:
    half = (trace[crest] + level) / 2
    lows = np.flatnonzero(trace < half)
    start, end = lows[lows < crest].max(initial=0), lows[lows > crest].min(initial=len(trace))
    part = (half - trace[start]) / max(trace[start + 1] - trace[start], 1e-12)
    return Lobe(crest, float(start + np.clip(part, 0, 1)), int(max(end - start - 1, 1)))


def first_lobe(trace: Floats, crest: int) -> Lobe:
    """The trigger may have joined a pulse to its echo, and taken the crest of that."""
    first = int(np.argmax(trace[: crest + 1] >= _FIRST_SHARE * trace[crest]))
    falls = np.flatnonzero(np.diff(trace[first:]) < 0)
    return lobe_at(trace, first + int(falls[0]) if len(falls) else crest)


def contrast(traces: NDArray[np.number], place: int, width: int) -> Floats:
    """The mean over this width, less that over the same to each side."""
    start = place - width // 2 - width
    means = traces[..., start : start + 3 * width].reshape(-1, 3, width).mean(axis=2)
    return means[:, 1] - (means[:, 0] + means[:, 2]) / 2


def peaks_in(trace: Floats, first: Lobe) -> list[Peak]:
    """The clearest first. A cable widens an echo, so each is sought at several widths."""
    sums, found, width = np.cumulative_sum(trace, include_initial=True), [], first.width
    while _FEWEST_WIDTHS * width < len(trace):
        means = (sums[width:] - sums[:-width]) / width
        start = first.crest + first.width
        values = (means[width:-width] - (means[: -2 * width] + means[2 * width :]) / 2)[start:]
        if len(values) < 3:
            break
        noise = max(1.48 * median(abs(values)), _LEAST / _DEVIATIONS)
        middle = values[1:-1]
        is_top = (middle > _DEVIATIONS * noise) & (middle >= values[:-2]) & (middle > values[2:])
        tops = 1 + np.flatnonzero(is_top)
        for top in tops[np.argsort(-values[tops])][:_MOST_PEAKS]:
            place, height = int(start + top + width + width // 2), float(values[top])
            is_apart = _dies_down(abs(values[:top]), 2 * width, height / 3)
            # Noise is the same at each width, but a cable's slow tails are not.
            found.append(
                (height * width**0.5, Peak(place, width, height, height / noise, is_apart))
            )
        width *= 2
    peaks: list[Peak] = []
    for _, peak in sorted(found, reverse=True):
        if all(abs(peak.place - other.place) > min(peak.width, other.width) for other in peaks):
            peaks.append(peak)
    return peaks[:_MOST_PEAKS]


def _dies_down(magnitudes: Floats, length: int, level: float) -> bool:
    loud = np.flatnonzero(magnitudes > level)
    return bool(np.diff(loud, prepend=-1).max(initial=0) > length)
