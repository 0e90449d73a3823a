"""Whether a source is a discharge or interference, by its pattern. Every threshold is here.

A discharge follows the voltage, so it gathers at certain phases, cycle after cycle. So does most
real interference. What sets a discharge apart is chance: it waits for a free electron, so its
phase and its size vary, and its current reverses with the field.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pdfast.diagnosis.pattern import Lock, Pattern

Nature = Literal["pd", "interference", "unclear"]
NATURES = ("pd", "unclear", "interference")  # the gravest first

# Following the mains. Random pulses reach a surprise of x with a chance of exp(-x).
HINT_SURPRISE, LOCK_SURPRISE = 8, 11
# With many pulses a slight unevenness is significant, so it has to be large too. Measured noise
# is nearly always under 0.05, and a discharge with the broadest lobes is near 0.3.
HINT_STRENGTH, LOCK_STRENGTH = 0.12, 0.3
# Pulses are even only if they are enough to rule out lobes of this strength. One cycle
# shows only a part of a pattern, so there even weaker lobes have to be ruled out.
RULED_OUT_STRENGTH, RULED_OUT_IN_ONE_CYCLE = 0.52, 0.42
# A burst gathers in phase too, but once. A lock has to show in this share of the cycles, or in
# this many. In a capture of under two cycles, the other half-cycle has to repeat it.
REPEATING_SHARE, REPEATING_CYCLES, FEWEST_CYCLES = 0.75, 7, 1.9

# Sizes, as the 90th percentile over the 10th. Measured interference reaches 1.8, and measured
# discharges start at 2.3, unless a trigger has cut off all but their largest.
ONE_SIZE, MANY_SIZES = 1.85, 2.0
# A source of one size may hide a few discharges if its largest hundredth is this many times its
# median. With this share of its pulses clipped, their sizes say nothing.
HIDDEN_SIZES, MOST_CLIPPED = 2.0, 0.2

# Polarity follows the voltage if each half-cycle's mean sign is this far from 0, on opposite sides,
# and they differ by this many standard errors.
SIGN_BIAS, SIGN_CONTRAST = 0.4, 3.5
# With mixed signs in a lobe, sizes are the only evidence. They then have to vary this much, which
# noise on small pulses does not bring about. And the lobes have to be this distinct: a busy source
# that keeps the trigger occupied leaves shallower gaps in the others.
MIXED_SIGNS_SIZES, MIXED_SIGNS_STRENGTH = 2.8, 0.6
# Where all pulses are of one size, polarity is the only evidence, so it takes this many events.
FEWEST_BY_POLARITY = 30
# The smaller of two lobes holds at least this share of the pulses of the fuller one.
SECOND_LOBE = 0.15

# A switch fires at one phase, within a degree or two, and a discharge does not. Measured lobes
# have a sharpness of up to 1.75, and a measured rectifier 2.8. A rectifier makes several lines.
LINE_SHARPNESS, SWITCH_SHARPNESS, COMB_LINES = 1.95, 2.6, 3
# Three or six even lines of this strength are a comb too, however few pulses they hold.
COMB_STRENGTH = 0.8

# Interference is mostly just large enough to trigger: under this many times the least height.
BARELY_TRIGGERING = 2.0
# Peaks of the background itself stay under this many times its RMS.
BACKGROUND_PEAKS = 5.0
# Healthy lines in service give up to about twenty stray events a cycle, few of them large.
# Large is twice what the automatic trigger is sure to see: about 9 times the background's RMS.
STRAY_EVENTS, STRAY_LARGE_PULSES, LARGE_OVER_FLOOR, FLOOR_OVER_RMS = 20, 5, 2.0, 9


@dataclass(frozen=True)
class Setting:
    """What the rules need to know of the capture."""

    cycles: float | None  # that were watched
    least_height: float  # that the trigger took
    signed: bool  # whether the heights carry a polarity; a UHF instrument's do not
    background_rms: float | None  # where a fixed level could have triggered on the background


@dataclass(frozen=True)
class Judgement:
    nature: Nature
    reasons: tuple[str, ...]
    lock: Lock | None = None  # the one that it rests on
    is_faint: bool = False  # whether it rests on how small the pulses are, and not on a pattern


def are_strays(events: int, sizes: np.ndarray, floor: float, setting: Setting) -> bool:
    if setting.background_rms is not None:  # A high trigger level makes no pulse small.
        floor = min(floor, FLOOR_OVER_RMS * setting.background_rms)
    large = int(np.count_nonzero(sizes > LARGE_OVER_FLOOR * floor))
    return events < STRAY_EVENTS and large < STRAY_LARGE_PULSES


def judge_pattern(
    pattern: Pattern, sizes: np.ndarray, clipped_share: float, setting: Setting
) -> Judgement:
    typical_top = float(np.quantile(sizes, 0.9))
    if setting.background_rms and typical_top < BACKGROUND_PEAKS * setting.background_rms:
        reason = "peaks of the background itself, at a low trigger level"
        return Judgement("interference", (reason,), is_faint=True)

    hints = [
        lock
        for lock in pattern.locks
        if lock.surprise >= HINT_SURPRISE and lock.strength >= HINT_STRENGTH
    ]
    has_lines = pattern.sharpness >= LINE_SHARPNESS
    if not hints and not has_lines:
        return _without_lock(pattern, setting)

    one_size = (
        pattern.size_ratio < ONE_SIZE
        and np.quantile(sizes, 0.99) < HIDDEN_SIZES * np.median(sizes)
        and clipped_share < MOST_CLIPPED
    )
    size_words = _size_words(pattern, clipped_share)
    lock = _clearest(hints)
    if has_lines or (lock and lock.harmonic > 2):
        return _on_lines(pattern, lock, bool(one_size), size_words)
    assert lock
    barely = typical_top < BARELY_TRIGGERING * setting.least_height
    return _in_lobes(pattern, lock, bool(one_size), barely, size_words, setting)


def _without_lock(pattern: Pattern, setting: Setting) -> Judgement:
    if setting.signed and pattern.sign_surprise >= LOCK_SURPRISE:
        return Judgement("unclear", ("no lobes, but polarity follows the voltage",))
    strength = max(
        lock.strength for lock in pattern.locks if lock.share == 1 and lock.harmonic <= 2
    )
    one_cycle = setting.cycles is not None and setting.cycles < FEWEST_CYCLES
    limit = RULED_OUT_IN_ONE_CYCLE if one_cycle else RULED_OUT_STRENGTH
    if strength + pattern.events**-0.5 < limit:
        return Judgement("interference", ("at any phase of the voltage",))
    return Judgement(
        "unclear", (f"{pattern.events} separate events are too few to show a pattern",)
    )


def _is_firm(lock: Lock) -> bool:
    return lock.surprise >= LOCK_SURPRISE and lock.strength >= LOCK_STRENGTH


def _clearest(hints: list[Lock]) -> Lock | None:
    """A firm lock in one lobe or two, if there is one, and of as many pulses as can be."""
    return max(
        hints,
        key=lambda lock: (_is_firm(lock), lock.harmonic <= 2, lock.share, lock.strength),
        default=None,
    )


def _size_words(pattern: Pattern, clipped_share: float) -> str:
    if clipped_share >= MOST_CLIPPED:
        return f"{clipped_share:.0%} of the pulses are clipped, which hides their sizes"
    if pattern.size_ratio < ONE_SIZE:
        return f"nearly one size ({pattern.size_ratio:.1f}-fold)"
    return f"sizes vary {pattern.size_ratio:.1f}-fold"


def _on_lines(pattern: Pattern, lock: Lock | None, one_size: bool, size_words: str) -> Judgement:
    is_comb = pattern.sharpness >= LINE_SHARPNESS and pattern.lines >= COMB_LINES
    lines = pattern.lines
    if lock and lock.harmonic >= COMB_LINES and lock.share == 1 and lock.strength >= COMB_STRENGTH:
        is_comb, lines = True, lock.harmonic
    if is_comb and (one_size or pattern.sharpness >= SWITCH_SHARPNESS):
        reason = f"a comb of {lines} narrow lines, as a rectifier or a drive makes"
        return Judgement("interference", (reason, size_words), lock)
    if pattern.sharpness >= LINE_SHARPNESS:
        return Judgement("unclear", ("narrow lines, as a switch makes", size_words), lock)
    reason = "evenly spaced lobes, as a rectifier makes, or discharges on all three phases"
    return Judgement("unclear", (reason, size_words), lock)


def _in_lobes(
    pattern: Pattern, lock: Lock, one_size: bool, barely: bool, size_words: str, setting: Setting
) -> Judgement:
    two_lobes = lock.second_lobe >= SECOND_LOBE
    shape = "two lobes 180 degrees apart" if two_lobes else "one lobe in each cycle"
    biased = min(map(abs, lock.signs)) >= SIGN_BIAS
    opposite = lock.signs[0] * lock.signs[1] < 0
    polarity_tells = two_lobes and setting.signed
    flips = polarity_tells and biased and opposite and lock.sign_contrast >= SIGN_CONTRAST
    stays = polarity_tells and biased and not opposite
    # Broad lobes hardly show in the counts, but chance does not sort the polarities either.
    firm = _is_firm(lock) or (flips and pattern.sign_surprise >= LOCK_SURPRISE)
    shape = shape if firm else "a weak or doubtful gathering at certain phases"
    reasons = [shape if lock.share == 1 else f"{shape}, among the largest {lock.share:.0%}"]
    if polarity_tells:
        reasons.append(f"polarity {'follows' if flips else 'does not follow'} the voltage")
    reasons.append(size_words)

    nature: Nature = "unclear"
    many_sizes = pattern.size_ratio >= MANY_SIZES
    by_polarity = flips and (many_sizes or pattern.events >= FEWEST_BY_POLARITY)
    mixed = setting.signed and not flips and (two_lobes or abs(lock.signs[0]) < SIGN_BIAS)
    beyond_doubt = pattern.size_ratio >= MIXED_SIGNS_SIZES and lock.strength >= MIXED_SIGNS_STRENGTH
    by_sizes = many_sizes and not stays and (beyond_doubt or not mixed)
    if one_size and polarity_tells and not flips and (stays or barely):
        nature = "interference"
    elif firm and (by_polarity or by_sizes):
        if _repeats(lock, flips, setting.cycles):
            nature = "pd"
        else:
            reasons.append("too few cycles show it to rule out a burst of interference")
    return Judgement(nature, tuple(reasons), lock)


def _repeats(lock: Lock, flips: bool, cycles: float | None) -> bool:
    if cycles is None:
        return True
    if cycles < FEWEST_CYCLES:
        return flips
    return lock.agreeing_cycles >= min(REPEATING_SHARE * max(int(cycles), 2), REPEATING_CYCLES)
