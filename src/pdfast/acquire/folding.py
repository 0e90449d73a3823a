"""Phases without a sync: the pulses' times, folded at the mains frequency."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantile
from pdfast.data.pulses import Pulses

USUAL_MAINS_HZ = (50.0, 60.0)

_TOLERANCE = 0.02  # how far the true frequency may lie from the nominal one
_CHANCE = 1e-4  # that random pulses show a frequency
_MOST_CYCLES = 2**20  # six hours at 50 Hz
# Over this many cycles a public grid's frequency is steady enough to keep a pattern sharp.
_STEADY_CYCLES = 128
_PADDING, _FEWEST_GAPS = 8, 8
_LONG_CYCLES, _LONGEST_RUN, _LONG_PADDING, _REFINED = 2**14, 8, 2, 16
_HELD_SHARE = 0.9  # A lock that holds for less of the capture than about this has been lost.
_TELLING_SECONDS = 0.025  # in which 50 and 60 Hz drift a quarter of a cycle apart


@dataclass(frozen=True, eq=False)
class MainsEstimate:
    """The mains, as pulses show it."""

    hertz: float
    log_p_margin: float  # minus the logarithm of the chance that random pulses show it as clearly
    times: Floats  # seconds, at which
    lead: Floats  # the mains is this many cycles ahead of a steady `hertz`

    def phases(self, times: Floats) -> Floats:
        return (times * self.hertz + np.interp(times, self.times, self.lead)) % 1 * 360

    def folded(self, pulses: Pulses) -> Pulses:
        phased = pulses.with_(phase_deg=self.phases(pulses.time_s))
        return phased.acquired(phase_from="times", mains_hz=self.hertz)


def folded(pulses: Pulses, mains: float) -> Pulses:
    """With phases, if they have none and their times can give any."""
    is_open = pulses.acquisition.phase_from in ("", "times")
    estimate = common_mains([pulses], mains) if is_open else None
    return estimate.folded(pulses) if estimate else pulses


def common_mains(candidates: Sequence[Pulses], mains: float | None) -> MainsEstimate | None:
    """The mains that any of these show best: near `mains`, or else near 50 or 60 Hz.

    If none does, it is `mains` itself, unless a drift could have hidden a pattern.
    """
    if not all(np.isfinite(some.time_s).all() for some in candidates):
        if mains is not None:
            raise ValueError(
                "folding at the mains frequency takes the pulses' times, which are unknown: "
                "give the sample rate, a sync or their phases"
            )
        return None
    nominal, has_slipped = (mains,) if mains else USUAL_MAINS_HZ, False
    # One lobe shows at the mains frequency, two at twice that, and a rectifier at 3 or 6 times.
    for harmonics in ((1, 2), (3, 6)):
        found = [
            (estimate, some)
            for some in candidates
            for hertz in nominal
            for estimate in _estimates(some.time_s, hertz, harmonics)
        ]
        for estimate, some in sorted(found, key=lambda pair: -pair[0].log_p_margin):
            if _holds(estimate, some, harmonics):
                return estimate
            has_slipped = True
    if mains is None or has_slipped or _may_smear(candidates[0].time_s, mains):
        return None
    return MainsEstimate(mains, 0, np.zeros(1), np.zeros(1))


def _holds(estimate: MainsEstimate, pulses: Pulses, harmonics: tuple[int, int]) -> bool:
    """Whether pulses that lie far apart agree in phase as well as those of neighbouring cycles do.

    Polarity shows a slip by half a cycle, which two lobes hide.
    """
    order = np.argsort(pulses.time_s, kind="stable")
    times, signs = pulses.time_s[order], np.sign(pulses.height[order])
    turns = np.exp(1j * np.radians(estimate.phases(times)))
    later = np.searchsorted(times, times + 1.5 / estimate.hertz)
    # One pulse of the cycles that follow is taken, whichever its phase.
    later += np.random.default_rng(0).integers(
        1 + np.searchsorted(times, times + 4.5 / estimate.hertz) - later
    )
    has_next = later < len(times)
    pairs = len(np.unique(later[has_next]))
    for values in (*(turns**k for k in harmonics), signs * turns) if pairs else ():
        near = np.mean(values[has_next] * values[later[has_next]].conj()).real
        if abs(values.mean()) ** 2 < _HELD_SHARE * near - 2 / np.sqrt(pairs):
            return False
    return True


def with_frequency(pulses: Pulses, mains: float | None) -> Pulses:
    """An instrument gives times and phases but no frequency. This is the one that fits."""
    times, phases = pulses.time_s, np.radians(pulses.phase_deg)
    if pulses.acquisition.mains_hz or pulses.acquisition.phase_from != "instrument":
        return pulses
    if mains is not None:
        return pulses.acquired(mains_hz=mains)
    known = np.flatnonzero(np.isfinite(times + phases))
    known = known[np.argsort(times[known], kind="stable")]
    times, phases = times[known], phases[known]

    def fits(hertz: float, first: NDArray[np.intp], second: NDArray[np.intp]) -> bool:
        error = phases[second] - phases[first] - 2 * np.pi * hertz * (times[second] - times[first])
        return len(first) > 0 and bool(np.cos(error).mean() > 0.8)

    for seconds, candidates in ((_TELLING_SECONDS, USUAL_MAINS_HZ), _own_frequency(times, phases)):
        later = np.searchsorted(times, times + seconds)
        first = np.flatnonzero(later < len(times))
        for hertz in candidates:
            if fits(hertz, first, later[first]):
                return pulses.acquired(mains_hz=hertz)
    return pulses


def _own_frequency(times: Floats, phases: Floats) -> tuple[float, tuple[float, ...]]:
    """A time over which to test it, and the rate at which phase runs between close pulses."""
    gaps, turns = np.diff(times), np.diff(phases) / (2 * np.pi) % 1
    is_apart = (gaps > 0) & (turns > 0)
    if is_apart.sum() < _FEWEST_GAPS:
        return 0, ()
    gaps, turns = gaps[is_apart], turns[is_apart]
    # Whole cycles between two pulses only lower their rate, so the upper ones are right.
    rough = quantile(turns / gaps, 0.7)
    whole = np.round(rough * gaps - turns)
    near = whole <= median(whole)
    hertz = float((turns + whole)[near].sum() / gaps[near].sum())
    return (1.25 / hertz, (hertz,)) if hertz > 0 else (0, ())


def _may_smear(times: Floats, hertz: float) -> bool:
    """Whether the pulses are so sparse that a drifting mains could hide among them."""
    cycles = float(np.ptp(times)) * hertz if len(times) else 0
    return bool(cycles > 8 * _STEADY_CYCLES and len(times) < cycles / 4) or cycles >= _MOST_CYCLES


def _estimates(times: Floats, nominal: float, harmonics: tuple[int, int]) -> list[MainsEstimate]:
    if len(times) < 2 or not 2 <= np.ptp(times) * nominal < _MOST_CYCLES:
        return []
    searches = (_steady, _drifting)
    return [r for k in harmonics for search in searches if (r := search(times, nominal, k))]


def _by_cycle(times: Floats, nominal: float, harmonic: int) -> NDArray[np.complex128]:
    """Each cycle's sum of exp(i harmonic phase). A cycle counts once, however many it holds."""
    turns = times * nominal
    cycle = (turns - turns.min()).astype(np.int64)
    angle, counts = 2 * np.pi * harmonic * turns, np.bincount(cycle)
    sums = np.zeros(len(counts), np.complex128)
    np.add.at(sums, cycle, np.exp(1j * angle) / np.sqrt(counts[cycle]))
    return sums


def _periodogram(sums: NDArray[np.complex128], harmonic: int) -> tuple[Floats, Floats]:
    """Relative offsets of the frequency, and each row's power there: about 1 for random pulses."""
    total = np.maximum((abs(sums) ** 2).sum(axis=-1, keepdims=True), np.finfo(np.float32).tiny)
    run, size = 1, _PADDING * max(sums.shape[-1], _STEADY_CYCLES)
    if sums.shape[-1] > _LONG_CYCLES:
        # Runs of cycles are summed, which costs a tenth of the power at the ends of the range.
        run = max(_LONGEST_RUN // harmonic, 1)
        sums = np.add.reduceat(sums, np.arange(0, len(sums), run)).astype(np.complex64)
        least = _LONG_PADDING * len(sums)
        size = min(n << k for n in (4, 5, 6) for k in range(32) if n << k >= least)
    reach = int(_TOLERANCE * harmonic * run * size)
    bins = np.r_[: reach + 1, -reach:0]
    return -bins / (size * run * harmonic), abs(np.fft.fft(sums, size)[..., bins]) ** 2 / total


def _steady(times: Floats, nominal: float, harmonic: int) -> MainsEstimate | None:
    sums = _by_cycle(times, nominal, harmonic)
    offset, power = _highest_peak(*_periodogram(sums, harmonic))
    cycles = int(np.count_nonzero(sums))
    # The power of c cycles is at most c, and its chance is (1 - power / c) ** (c - 1).
    log_p_margin = -(cycles - 1) * np.log(max(1 - power / cycles, 1e-3))
    log_p_margin -= np.log(1 + 4 * _TOLERANCE * harmonic * len(sums))  # for the frequencies tried
    if log_p_margin < -np.log(_CHANCE) or power < _least_power(cycles):
        return None
    return MainsEstimate(nominal * (1 + offset), float(log_p_margin), np.zeros(1), np.zeros(1))


def _highest_peak(offsets: Floats, power: Floats) -> tuple[float, float]:
    """Between the bins, by a parabola through the magnitudes of three."""
    bins = np.argpartition(power, -min(_REFINED, len(power)))[-_REFINED:]
    below, at, above = np.sqrt(power.take(bins + np.c_[-1:2], mode="wrap"), dtype=np.float64)
    bend = np.where(at >= np.maximum(below, above), 2 * at - below - above, 0)
    shift = (above - below) / 2 / np.where(bend > 0, bend, np.inf)
    best = np.argmax(tops := at + shift * (above - below) / 4)
    return float(offsets[bins[best]] + shift[best] * offsets[1]), float(tops[best] ** 2)


def _least_power(cycles: int) -> float:
    """Few cycles can agree by chance, so they have to agree closely."""
    return min(0.8 * cycles, -np.log(_CHANCE))


def _drifting(times: Floats, nominal: float, harmonic: int) -> MainsEstimate | None:
    """Follows the phase from stretch to stretch, if nearly every stretch shows it on its own."""
    sums = _by_cycle(times, nominal, harmonic)
    count = len(sums) // _STEADY_CYCLES
    if count < 2:
        return None
    stretches = sums[: count * _STEADY_CYCLES].reshape(count, _STEADY_CYCLES)
    # The power of c cycles is at most c.
    if np.mean(np.count_nonzero(stretches, axis=1) > -np.log(_CHANCE)) < 0.75:
        return None
    offsets, power = _periodogram(stretches.astype(np.complex64), harmonic)
    clear = power.max(axis=1) > -np.log(_CHANCE)
    if clear.mean() < 0.75 or clear.sum() < 2:
        return None
    middles = (np.arange(count) + 0.5) * _STEADY_CYCLES
    offset = np.interp(middles, middles[clear], offsets[power.argmax(axis=1)][clear])
    # The frequencies give the lead roughly. The angle that is left in each stretch corrects it.
    rough = np.cumsum(np.interp(np.arange(len(sums)), middles, offset))
    turned = sums * np.exp(2j * np.pi * harmonic * rough)
    left = np.angle(turned[: stretches.size].reshape(stretches.shape).sum(axis=1)[clear])
    cycles = np.arange(len(sums)) + 0.5
    lead = rough - np.interp(cycles, middles[clear], np.unwrap(left)) / (2 * np.pi * harmonic)
    hertz = nominal * (1 + (lead[-1] - lead[0]) / len(lead))
    when = times.min() + cycles / nominal
    log_p_margin = float(np.sum(power.max(axis=1) - np.log(2 * len(offsets) / _PADDING)))
    return MainsEstimate(float(hertz), log_p_margin, when, lead + (nominal - hertz) * when)
