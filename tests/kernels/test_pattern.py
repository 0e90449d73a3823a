"""The tests of phase and of timing, against their formulas and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import directional_stats, rankdata, spearmanr

from pdfast import _core
from pdfast.data.measures import rank_correlation, ranks_of

SEEDS = pytest.mark.parametrize("seed", range(6))


def dependence(times, phases, heights, expected=(0,) * 12, false_alarm=1e-3):
    ranks = ranks_of(abs(heights))
    return _core.dependence(times, 50, phases, heights, ranks, expected, false_alarm, 0.06)


@SEEDS
@pytest.mark.parametrize("quantity", ["count", "polarity", "size"])
def test_a_dependence_matches_its_formula(quantity, seed):
    rng, expected = np.random.default_rng(seed), np.full(12, 0.02 + 0.01j)
    angles = rng.vonmises(1, 2 * (quantity == "count"), 400)
    times = np.sort(rng.uniform(0, 0.36, 400))  # In so few cycles, each event is a trial.
    heights = {
        "count": np.ones(400),
        "polarity": np.sign(np.sin(angles) + rng.normal(0, 0.5, 400)),
        "size": np.exp(np.sin(angles) + rng.normal(0, 0.5, 400)),
    }[quantity]
    weights = rankdata(heights) if quantity == "size" else heights
    weights = weights if quantity == "count" else (weights - weights.mean()) / weights.std()
    turns = weights * (np.exp(1j * angles) - expected[0])

    def agreement(groups):
        _, starts, counts = np.unique(np.floor(groups), return_index=True, return_counts=True)
        sums = np.add.reduceat(turns, starts) / np.sqrt(counts)
        return abs(sums.sum()) ** 2 / np.sum(abs(sums) ** 2)

    name, harmonic, strength, margin, is_whole, cycles = dependence(
        times, np.degrees(angles), heights, expected
    )
    assert (name, harmonic, is_whole) == (quantity, 1, True)
    assert strength == pytest.approx(abs(turns.mean()), abs=1e-3)
    assert margin == pytest.approx(agreement(90 * 50 * times) - np.log(24 / 1e-3), abs=0.1)
    assert cycles == pytest.approx(min(agreement(50 * times + s) for s in (0, 0.5)), rel=1e-3)


def test_the_strength_of_a_count_is_scipys_resultant_length():
    angles = np.random.default_rng(0).vonmises(0, 1, 500)
    length = directional_stats(np.c_[np.cos(angles), np.sin(angles)]).mean_resultant_length
    found = dependence(np.full(500, np.nan), np.degrees(angles), np.ones(500))
    assert found[2] == pytest.approx(length, abs=1e-3)


@pytest.mark.parametrize("cycles", [10, 40, 400])
def test_random_phases_pass_about_as_often_as_the_test_states(cycles):
    rng = np.random.default_rng(0)
    every = np.sort(rng.uniform(0, cycles / 50, (600, 300)))
    passed = [dependence(t, 18000 * t % 360, rng.normal(size=300), false_alarm=0.2) for t in every]
    assert 0.04 < np.mean([found is not None for found in passed]) < 0.23


def test_a_source_that_is_active_for_a_while_shows_in_its_part():
    rng = np.random.default_rng(0)
    lobe = (rng.integers(100, 150, 130) + rng.normal(0.2, 0.02, 130)) / 50
    times = np.sort(np.r_[rng.uniform(0, 16, 3000), lobe])
    assert dependence(times, 18000 * times % 360, np.ones(len(times)))[4] is False


def machine_among_strays(seed, count):
    rng = np.random.default_rng(seed)
    beats = np.arange(count) / 300 + rng.normal(0, 1e-5, count)
    return np.sort(np.r_[beats, rng.uniform(0, count / 300, count // 3)]) - 1


@SEEDS
@pytest.mark.parametrize("count", [30, 600])
def test_even_spacing_matches_a_slow_search(seed, count):
    times = machine_among_strays(seed, count)
    gaps = np.sort(np.concatenate([times[n:] - times[:-n] for n in range(1, 5)]))
    near = [gaps[(gap <= gaps) & (gaps <= 1.04 * gap)] for gap in gaps]
    most = max(map(len, near))
    period = np.median(next(some for some in near if len(some) >= 0.9 * most))
    assert _core.commonest_spacing(times) == pytest.approx(period)

    marked = np.zeros(len(times), bool)
    for n, time in enumerate(times):
        sides = [abs(times - time - way * period).argmin() for way in (-1, 1)]
        if all(abs(abs(times[sides] - time) - period) < min(0.02 * period, 1 / 18000)):
            marked[[n, *sides]] = True
    for n, (first, second) in enumerate(zip(np.diff(times), np.diff(times)[1:], strict=False)):
        marked[n : n + 3] |= abs(first - second) < min(0.02 * second, 1 / 18000)
    assert_array_equal(_core.evenly_spaced(times, 50), marked)


@SEEDS
def test_random_and_coarse_times_are_not_evenly_spaced(seed):
    times = np.sort(np.random.default_rng(seed).uniform(0, 2, 1000))
    assert _core.evenly_spaced(times, 50).mean() < 0.1
    assert not _core.evenly_spaced(times.round(3), 50).any()


@SEEDS
def test_a_switch_is_counted_alone_and_among_strays(seed):
    rng, times = np.random.default_rng(seed), machine_among_strays(seed, 600)
    uneven = np.add.outer(range(40), [0.99, 1.02, 1.1, 1.3, 1.45]).ravel() / 50 + rng.normal(
        0, 1e-5, 200
    )
    for some, count in ((times, 6), (uneven, 5), (np.sort(rng.uniform(0, 2, 600)), 0)):
        close, near, each = _core.repetition(some, 50, 18000 * some % 360, 3, 0.35)
        assert (each, close > 2 * near) == (count, count > 0)
    degrees = 18000 * (uneven - uneven[:, None]) - 360
    sums = _core.repetition(uneven, 50, np.full(200, np.nan), 3, 0.35)[:2]
    widths = np.exp(-((degrees / 3) ** 2) / 2).sum(), np.exp(-((degrees / 18) ** 2) / 2).sum() / 6
    assert sums == pytest.approx(widths, rel=0.02)


@SEEDS
def test_crowded_delays_are_the_echoes_and_count_their_pairs(seed):
    rng = np.random.default_rng(seed)
    echoes = [rng.normal(delay, 1e-8, count) for delay, count in ((7e-4, 300), (2e-5, 100))]
    delays = np.sort(np.concatenate([rng.uniform(0, 1e-3, 1000), *echoes]))
    found = _core.crowded_delays(delays, 1e-7, 6)
    assert [one[0] for one in found[:2]] == pytest.approx([7e-4, 2e-5], rel=0.005)
    for delay, width, begin, end, _, nearby in found:
        counts = np.histogram(delays, delay + width * np.arange(-14, 15, 4))[0]
        assert (end - begin, nearby) == (
            np.sum(abs(delays - delay) < width),
            np.median(np.delete(counts, 3)) / 2,
        )


@pytest.mark.parametrize("times", [[2, 1, 3], [1, np.nan], [np.nan, 1], [1, np.inf]])
def test_times_that_do_not_rise_are_refused(times):
    with pytest.raises(ValueError, match="out of range or of order"):
        _core.evenly_spaced(times, 50)


def test_ranks_are_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 200)).cumsum(axis=0)
    assert_array_equal(ranks_of(first.round(1)), rankdata(first.round(1)) - 1)
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)
