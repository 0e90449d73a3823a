"""Find the mains cycle in a stretch of a sync voltage. Times are in samples of that stretch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RIPPLE = "the sync's mains wave is only a ripple on a steady or much slower voltage"

_LEAST_SHARE = 0.5  # of the variance, that the sine must explain; a square wave's explains 0.81
_PADDING = 8
# A second harmonic of this share of the fundamental moves a zero crossing by up to 8 degrees.
# The mains has under 2%, a full-wave rectifier 20%, and a half-wave one 42%.
_MOST_EVEN = 0.07
# A square wave has sharp edges, whatever its duty. From 44 to 56% it has up to this much.
_MOST_EVEN_OF_SQUARE, _SQUARE_SHARE = 0.19, 0.9
# A wave under this share of the level that it rides on is pick-up on something slower.
_LEAST_OVER_OFFSET = 0.005


@dataclass(frozen=True)
class Sine:
    period: float
    rising: float  # one of its rising zero crossings
    share: float  # of the variance, that it explains


def fit_sine(voltage: Floats, shortest: float, longest: float, fewest: float = 0) -> Sine | None:
    """The least-squares sine, if it fits, its period is in range, and it has this many cycles."""
    if len(voltage) < shortest / 2 or not np.ptp(voltage) > 0:
        return None
    guess = (
        np.argmax(abs(np.fft.rfft(voltage - voltage.mean(), _PADDING * len(voltage)))) / _PADDING
    )
    if fewest > max(guess + 0.3, 1):  # Over a cycle, the guess is not so far off.
        return None
    sine = _fit(voltage, (max(guess - 0.5, 0.1), guess + 0.5), (1,))
    fits = sine.share >= _LEAST_SHARE and len(voltage) >= fewest * sine.period
    return sine if fits and shortest <= sine.period <= longest else None


def allow_for_harmonics(voltage: Floats, sine: Sine) -> Sine:
    """Over a cycle or two, the mains' odd harmonics would pull the period by a few degrees."""
    cycles = len(voltage) / sine.period
    return _fit(voltage, (0.9 * cycles, 1.1 * cycles), (1, 3, 5, 7))


def _fit(voltage: Floats, cycles: tuple[float, float], harmonics: tuple[int, ...]) -> Sine:
    """The best fit with an offset and this many cycles."""
    count = len(voltage)
    centred = (voltage - voltage.mean()) / np.ptp(voltage)
    unit_angle = 2 * np.pi * np.outer(harmonics, np.arange(count)) / count

    def solve(turns: float) -> tuple[float, Floats]:
        basis = np.vstack([np.sin(turns * unit_angle), np.cos(turns * unit_angle), np.ones(count)])
        weights = np.linalg.lstsq(basis @ basis.T, basis @ centred)[0]
        return float(np.sum((weights @ basis - centred) ** 2)), weights

    best = _least(lambda turns: solve(turns)[0], *cycles)
    residue, weights = solve(best)
    period = float(count / best)
    rising = -np.arctan2(weights[len(harmonics)], weights[0]) / (2 * np.pi) * period
    return Sine(period, float(rising), 1 - residue / float(centred @ centred))


def _least(cost: Callable[[float], float], low: float, high: float) -> float:
    """Where a smooth cost is least: the best of a few places, and then ever closer parabolas.

    SciPy's search would serve, but loading it takes longer than a whole diagnosis.
    """
    places, step = np.linspace(low, high, 7, retstep=True)
    best = float(min(places, key=cost))
    for reach in step / np.array([2, 16, 256]):
        left, middle, right = (cost(best + way * reach) for way in (-1, 0, 1))
        if (bend := left - 2 * middle + right) > 0:
            best += float(np.clip(reach * (left - right) / (2 * bend), -step, step))
    return min(max(best, low), high)


def two_level_share(voltage: Floats) -> float:
    """The share of the variance that two levels explain: 1 for a square wave, 0.81 for a sine."""
    is_high = voltage > voltage.mean()
    share = float(is_high.mean())
    if not 0 < share < 1:
        return 0
    step = voltage[is_high].mean() - voltage[~is_high].mean()
    return float(share * (1 - share) * step**2 / voltage.var())


def growth_of(voltage: Floats, period: float) -> float:
    """By what share the wave grows in each period, from its first and last whole ones."""
    length = round(period)
    if len(voltage) < 1.4 * length:
        return 0
    first, last = voltage[:length].std(), voltage[-length:].std()
    return float(np.log((last + 1e-300) / (first + 1e-300)) * length / (len(voltage) - length))


def fault_of_cycle(voltage: Floats, growth: float) -> str:
    """Why the crossings of a wave with this one cycle are not the mains', or "" if they are."""
    level, first, second = abs(np.fft.rfft(voltage)[:3])
    # Noise gives each harmonic about this much.
    noise = 1.5 * np.median(abs(np.diff(voltage))) * np.sqrt(len(voltage) / 2)
    most = _MOST_EVEN_OF_SQUARE if two_level_share(voltage) > _SQUARE_SHARE else _MOST_EVEN
    most += min(abs(growth), 1) / 3  # A ramp or a decay makes the half-cycles differ too.
    if second > most * first + 3 * noise:
        return "the sync's half-cycles differ, as after a rectifier, which moves its crossings"
    return RIPPLE if 2 * first < _LEAST_OVER_OFFSET * level else ""


def _middle(voltage: Floats, period: float) -> float:
    """The level that the wave swings about, also while it grows or decays."""
    length = round(period)
    if len(voltage) < 1.6 * length:
        return float(voltage.max() + voltage.min()) / 2
    # Of three crests in a row, the middle one lies opposite the mean of the others.
    first = int(np.argmax(abs(voltage[: length // 2 + 1] - voltage.mean())))
    sign = np.sign(voltage[first] - voltage.mean()) or 1
    around = [voltage[max(first + (2 * n - 1) * length // 4, 0) :][: length // 2] for n in range(3)]
    outer = (sign * around[0]).max(), (sign * around[2]).max()
    return float(sign * (np.mean(outer) + (sign * around[1]).min()) / 2)


def rising_crossings(voltage: Floats, period: float) -> Floats:
    """Where the voltage rises through the middle of its range. It spans a period or more."""
    width = max(round(period / 8), 1)
    sums = np.concatenate([[0], np.cumsum(voltage - voltage[0])])
    smooth = (sums[width:] - sums[:-width]) / width
    smooth -= _middle(smooth, period)
    # A Schmitt trigger: a rise counts once, from well below the middle to well above it.
    clear = np.flatnonzero(abs(smooth) > np.ptp(smooth) / 10)
    rises = np.flatnonzero(np.diff(np.sign(smooth[clear])) > 0)
    crossings = []
    for low, high in zip(clear[rises], clear[rises + 1], strict=True):
        part = smooth[low : high + 1]
        at = np.flatnonzero((part[:-1] <= 0) & (part[1:] > 0))
        crossings.append(low + np.mean(at - part[at] / (part[at + 1] - part[at])))
    return np.array(crossings) + (width - 1) / 2
