"""Statistics of a model's training noise, with which a capture is compared."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast.data.measures import levelled
from pdfast.data.pulses import Pulses
from pdfast.spectrum import psd

RANKS = (1, 10, 100, 200)
_DEEPEST_TAIL = 0.05  # A rank beyond this share of the noise would test its bulk, which drifts.
_FAR_TIMES, _FAR_BEYOND = 3, 10  # A far score is this many times the lowest, and this far below.

_LEAD_IN_SHARE = 8  # A pulse's lead-in is the first eighth of its window.
_BACKGROUND_BANDS = 6
_BACKGROUND_PULSES = 2000
_BUSY_RANGE = 12  # times the RMS; a window of Gaussian noise spans about 6
_SHAPES, _SHAPE_BANDS = 500, 24
_FINGERPRINTS = 1024
_FINGERPRINT_SAMPLES = 128


@dataclass(frozen=True, eq=False)
class NoiseScores:
    """The scores of held-out noise."""

    lowest: Floats  # up to 200, rising; strays included
    count: int
    far_level: float  # far below any noise but the strays
    # A reference score, and the share of the pulses that pass as noise that scored under it.
    landmark: float
    landmark_share: float

    @classmethod
    def of(cls, scores: Floats, strays: Floats) -> "NoiseScores":
        passed = scores[scores > 0]
        return cls(
            np.sort(np.concatenate([scores, strays]))[: RANKS[-1]],
            len(scores) + len(strays),
            far_below(scores.min()),
            float(np.median(passed)) if len(passed) else 0,
            0.5,
        )

    def __post_init__(self) -> None:
        if self.count < 1 or self.lowest.shape != (min(self.count, RANKS[-1]),):
            raise ValueError("the noise's lowest scores do not fit their count")

    @property
    def ranks(self) -> NDArray[np.intp]:
        return np.array([k for k in RANKS if k == 1 or k <= _DEEPEST_TAIL * self.count])

    def p_value(self, below: NDArray[np.int64], total: int) -> float:
        """The chance that of `total` noise pulses so many lie `below` the scores at the ranks.

        The count below the k-th lowest of n is beta-binomial (k, n + 1 - k). It is at least c
        exactly when c of the lowest c + k - 1 of all scores are new, which is a hypergeometric
        tail. The least chance over the ranks is multiplied by their number.
        """
        if not below.any():
            return 1.0
        pairs = zip(below.tolist(), self.ranks.tolist(), strict=True)
        tails = [hypergeometric_tail(count, total, rank - 1, self.count) for count, rank in pairs]
        return min(1.0, min(tails) * len(self.ranks))


def hypergeometric_tail(new: int, all_new: int, old: int, all_old: int) -> float:
    """The chance that of `new` + `old` drawn from both kinds, at least `new` are new.

    SciPy's takes longer to import than a whole capture takes to judge.
    """

    def log_choices(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    drawn = new + old
    every = log_choices(all_new + all_old, drawn)
    return sum(
        math.exp(log_choices(all_old, k) + log_choices(all_new, drawn - k) - every)
        for k in range(max(drawn - all_new, 0), old + 1)
    )


def far_below(lowest: float) -> float:
    return float(min(_FAR_TIMES * lowest, min(lowest, 0) - _FAR_BEYOND))


@dataclass(frozen=True, eq=False)
class NoiseSamples:
    """Statistics of the training noise's samples. Scores ignore size, and cannot show these."""

    background: Floats  # (channels, bands): the power before the pulses
    unit: str
    busy_share: float  # of the windows, that hold a pulse well above that
    pulse_rate: float | None  # for each sample that a trigger searched
    fingerprints: NDArray[np.uint32]  # the lowest of all the training pulses', rising
    shapes: Floats | None  # (pulses, bands) of an even sample; None in a model of format 2

    @classmethod
    def of(cls, noise: NDArray[Any], given: object, count: int) -> "NoiseSamples":
        """Measure the training noise. `given` is the input of `fit`, and holds `count` pulses."""
        unit, rate = "", None
        if isinstance(given, Pulses):
            unit, searched = given.unit, given.acquisition.searched
            if given.cutting and given.cutting.trigger and searched:
                rate = count / searched
        prints = np.unique(fingerprints(noise))[:_FINGERPRINTS]
        shapes = _shapes(noise[:: -(-len(noise) // _SHAPES)]).round(4)
        return cls(background(noise), unit_of(noise, unit), busy_share(noise), rate, prints, shapes)

    def counts_like(self, groups: list[NDArray[Any]]) -> NDArray[np.intp]:
        """For each group of waveforms, count the sampled training shapes that are nearest to it."""
        assert self.shapes is not None
        # Shapes have a length of 1, so the nearest has the greatest product.
        likeness = [(self.shapes @ _shapes(group).T).max(axis=1) for group in groups]
        return np.bincount(np.argmax(likeness, axis=0), minlength=len(groups))

    def share_seen(self, pulses: NDArray[Any]) -> float:
        """Estimate the share of these pulses that the model was trained on."""
        prints = fingerprints(pulses)
        if len(self.fingerprints) == _FINGERPRINTS:  # Only the lowest were kept.
            prints = prints[prints <= self.fingerprints[-1]]
        return float(np.isin(prints, self.fingerprints).mean()) if len(prints) else 0


@dataclass(frozen=True, eq=False)
class NoiseReference:
    scores: NoiseScores
    samples: NoiseSamples | None  # None in a model of format 1


def unit_of(samples: NDArray[Any], stated: str) -> str:
    return stated or ("counts" if samples.dtype.kind in "iu" else "")


def background(pulses: NDArray[Any]) -> Floats:
    """The power in the windows' lead-ins, (channels, bands), without the loudest quarter."""
    some = pulses[:: len(pulses) // _BACKGROUND_PULSES + 1]
    length = _lead_in(pulses)
    lead_ins = some[..., :length].astype(np.float64).reshape(len(some), -1, length)
    lead_ins -= lead_ins.mean(axis=2, keepdims=True)
    power = abs(np.fft.rfft(lead_ins * np.hanning(length + 2)[1:-1])[..., 1:]) ** 2
    starts = np.unique(np.linspace(0, power.shape[2], _BACKGROUND_BANDS, False).astype(int))
    bands = np.sort(np.add.reduceat(power, starts, axis=2), axis=0)
    return bands[: len(bands) - len(bands) // 4].mean(axis=0) / length**2


def busy_share(pulses: NDArray[Any]) -> float:
    """The share of windows whose range is too wide for the background that their lead-ins show."""
    some = pulses[:: len(pulses) // _BACKGROUND_PULSES + 1].astype(np.float64)
    hiss = np.median(some[..., : _lead_in(pulses)].std(axis=-1))
    return float(np.mean(np.ptp(some, axis=-1) > _BUSY_RANGE * hiss))


def _shapes(pulses: NDArray[Any]) -> Floats:
    """The square root of each band's share of the power. The bands widen with frequency."""
    power = psd(levelled(pulses if pulses.ndim == 2 else pulses[:, 0]))[:, 1:].astype(np.float64)
    starts = np.unique((np.linspace(0, 1, _SHAPE_BANDS, False) ** 1.5 * power.shape[1]).astype(int))
    return np.sqrt(np.add.reduceat(power, starts, axis=1))


def _lead_in(pulses: NDArray[Any]) -> int:
    return max(pulses.shape[-1] // _LEAD_IN_SHARE, 8)


def fingerprints(pulses: NDArray[Any]) -> NDArray[np.uint32]:
    """A hash of where each waveform rises, which a change of unit or file format leaves alone."""
    traces = pulses if pulses.ndim == 2 else pulses[:, 0]
    part = traces[:, :: max(traces.shape[1] // _FINGERPRINT_SAMPLES, 1)]
    hashes = np.zeros(len(part), np.uint64)
    for start in range(0, len(part), 2**14):
        block = part[start : start + 2**14]
        for byte in np.packbits(block[:, 1:] > block[:, :-1], axis=1).T:
            # Knuth's multiplier spreads every byte over the high bits.
            hashes[start : start + 2**14] += byte + np.uint64(1)
            hashes[start : start + 2**14] *= np.uint64(0x9E3779B97F4A7C15)
    return (hashes >> np.uint64(32)).astype(np.uint32)
