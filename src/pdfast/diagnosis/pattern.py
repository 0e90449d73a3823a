"""What a source's phases, sizes and polarities show. `nature.py` says what that means.

Nothing here depends on where phase 0 lies, except `Lock.centre_deg`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats

Turns = NDArray[np.complex128]
Integers = NDArray[np.int64]

_EVENT_DEGREES = 4  # Pulses of one cycle that are this close, such as echoes, are one event.
_MANY_CYCLES = 20  # With this many, a lock is tested on whole cycles, which bursts cannot fool.
_HARMONICS = (1, 2, 3, 6)  # one lobe, two, and the same on three phases
_LARGEST_SHARES = (1, 1 / 4, 1 / 20, 1 / 100)  # Some patterns show only in their largest pulses.
_FEWEST_IN_SHARE = 20
_LEAST_SIGN_LOCK = 0.35  # |mean(sign exp(i phase))|, which measured interference stays under
_LINE_DEGREES, _LOBE_DEGREES = 1, 6  # standard deviations of the two smoothings that find lines
_COARSEST_SLOT = 12  # degrees, in an instrument that gives phases in slots


@dataclass(frozen=True)
class Lock:
    """How some pulses gather at certain phases."""

    harmonic: int
    share: float  # of the source's pulses, the largest first, that this is about
    strength: float  # |mean exp(i harmonic phase)|: 0 if they are even, and 1 if at one phase
    surprise: float  # Random pulses exceed x with a chance of exp(-x).
    agreeing_cycles: float  # about how many cycles show the same
    centre_deg: float  # of the fuller lobe
    second_lobe: float  # the pulses in a lobe opposite, over those in the fuller; or 0
    signs: tuple[float, float]  # the mean sign in the fuller half-cycle, and in the other
    sign_contrast: float  # their difference, in standard errors


@dataclass(frozen=True)
class Pattern:
    events: int
    size_ratio: float  # the 90th percentile of the sizes over the 10th
    locks: tuple[Lock, ...]
    sign_surprise: float  # as a lock's, for a polarity that follows the voltage
    sharpness: float  # how many times as often phases agree within a degree as within six
    lines: int  # narrow ones


def size_ratio(sizes: Floats) -> float:
    low, high = np.quantile(sizes, [0.1, 0.9])
    return float(high / low) if low > 0 else np.inf if high > 0 else 1.0


def count_events(cycles: Floats | None, count: int) -> int:
    return count if cycles is None else len(np.unique(_event_numbers(cycles)))


def pattern_of(phase_deg: Floats, height: Floats, cycles: Floats | None) -> Pattern:
    """`cycles` is each pulse's time in mains cycles, if that is known."""
    phase_deg = _off_grid(phase_deg % 360)
    turns, sizes = np.exp(1j * np.radians(phase_deg)), abs(height)
    locks = []
    for share in _LARGEST_SHARES:
        rows = np.flatnonzero(sizes >= np.quantile(sizes, 1 - share))
        if share == 1 or _FEWEST_IN_SHARE <= len(rows) < len(sizes):
            groupings = [] if cycles is None else _groupings(cycles[rows])
            locks += [_lock(turns[rows], height[rows], groupings, k, share) for k in _HARMONICS]
    signed = np.sign(height) * turns
    numbers = np.arange(len(turns)) if cycles is None else _event_numbers(cycles)
    _, firsts, event = np.unique(numbers, return_index=True, return_inverse=True)
    sign_surprise = _agreement(signed, event) if abs(signed.mean()) > _LEAST_SIGN_LOCK else 0
    phase_deg = phase_deg[firsts]
    return Pattern(
        len(phase_deg), size_ratio(sizes), tuple(locks), sign_surprise, *_lines(phase_deg)
    )


def _off_grid(phase_deg: Floats) -> Floats:
    """Spread over their slots, if an instrument gives phases in slots: those are no comb."""
    distinct = np.unique(phase_deg.round(3))
    slot = np.diff(distinct).min(initial=360)
    if len(distinct) > 0.9 * len(phase_deg) or slot > _COARSEST_SLOT:
        return phase_deg
    return (phase_deg + slot * np.random.default_rng(0).uniform(-0.5, 0.5, len(phase_deg))) % 360


def _event_numbers(cycles: Floats) -> Integers:
    return np.floor(cycles * (360 / _EVENT_DEGREES)).astype(np.int64)


def _groupings(cycles: Floats) -> list[NDArray[np.intp]]:
    """Each pulse's event, its cycle, and its cycle if they began half a cycle later."""
    keys = _event_numbers(cycles), np.floor(cycles), np.floor(cycles + 0.5)
    return [np.unique(key, return_inverse=True)[1] for key in keys]


def _agreement(turns: Turns, group: NDArray[np.intp]) -> float:
    """|sum|^2 over the sum of each group's |sum|^2: about 1 by chance, and n if n groups agree.

    A group's weight is the root of its count, so that one burst does not outweigh the rest.
    """
    sums = np.bincount(group, turns.real) + 1j * np.bincount(group, turns.imag)
    sums /= np.sqrt(np.bincount(group))
    return float(abs(sums.sum()) ** 2 / max(np.sum(abs(sums) ** 2), 1e-300))


def _lock(
    turns: Turns, height: Floats, groupings: list[NDArray[np.intp]], harmonic: int, share: float
) -> Lock:
    raised = turns**harmonic
    mean = raised.mean()
    surprise = agreeing = len(turns) * abs(mean) ** 2
    if groupings:
        surprise, *by_cycle = (_agreement(raised, group) for group in groupings)
        agreeing = min(by_cycle)  # A burst across the start of a cycle must not count twice.
        if groupings[1].max() >= _MANY_CYCLES:
            surprise = min(surprise, agreeing)

    axis = np.exp(1j * np.angle(mean) / harmonic)
    along = (turns / axis).real
    if np.mean(along > 0) < 0.5:
        axis, along = -axis, -along
    # Counts in the quarters of the cycle: around the centre, opposite, and the mean of the others.
    near, opposite = np.count_nonzero(along > 0.707), np.count_nonzero(along < -0.707)
    between = (len(along) - near - opposite) / 2
    stands_out = opposite - between > 1.5 * np.sqrt(opposite + between / 2)
    second_lobe = (
        (opposite - between) / max(near - between, opposite - between) if stands_out else 0
    )

    halves = np.sign(height[along > 0]), np.sign(height[along <= 0])
    first, second = (float(half.sum() / max(len(half), 1)) for half in halves)
    error = np.sqrt(sum(1 / max(len(half), 1) for half in halves))
    return Lock(
        harmonic,
        share,
        float(abs(mean)),
        float(surprise),
        float(agreeing),
        float(np.angle(axis, deg=True) % 360),
        float(second_lobe),
        (first, second),
        float(abs(first - second) / error),
    )


def _lines(phase_deg: Floats) -> tuple[float, int]:
    from scipy.ndimage import gaussian_filter1d

    counts = np.bincount((2 * phase_deg).astype(int) % 720, minlength=720).astype(float)
    fine, coarse = (
        gaussian_filter1d(counts, 2 * width, mode="wrap")
        for width in (_LINE_DEGREES, _LOBE_DEGREES)
    )
    # The pairs of different pulses that lie within each width, in equal measure.
    close, near = (
        counts @ smooth - counts.sum() / (2 * width * np.sqrt(2 * np.pi))
        for smooth, width in ((fine, _LINE_DEGREES), (coarse, _LOBE_DEGREES))
    )
    doubt = 1.5 * np.sqrt(max(near, 0) / 2) + 0.5  # what chance adds to few pairs
    sharpness = close / (max(near, 0) + doubt)

    on_line = fine > 1.4 * coarse
    line = np.cumsum(on_line & ~np.roll(on_line, 1))
    held = np.bincount(line[on_line], counts[on_line])
    return float(sharpness), int(np.count_nonzero(held >= max(3, 0.01 * len(phase_deg))))
