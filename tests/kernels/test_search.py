"""The automatic trigger's kernel, against a slow search and against SciPy."""

import numpy as np
import pytest
import reference
from engine import acquired, plain
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import filtfilt, find_peaks, iirnotch, welch

from pdfast import _core, simulate

SPAN, _, MARGIN = _core.SEARCH_SPANS
TICK = 1024
CARRIERS = (0.05, 0.21, 0.6)  # radians a sample


def search(x, **options):
    """The pulses' columns, the ticks' columns, and the two sensitivities."""
    rows, _, _, coverage, _ = acquired(x, **options)
    return rows, coverage["ticks"], coverage["sensitivities"]


def spikes_on_hiss(seed, length=300_000, height=14):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=length)
    places = np.linspace(5000, length - 5000, 40).astype(int) + rng.integers(500, size=40)
    x[places] += height * (-1) ** np.arange(40)
    return x, places


def radio(length):
    return sum(30 * np.sin(f * np.arange(length) + f) for f in CARRIERS)


@pytest.mark.parametrize("seed", range(6))
def test_pulses_on_hiss_and_drift_are_those_of_the_slow_search(seed):
    x, places = spikes_on_hiss(seed, int(np.random.default_rng(seed).integers(70_000, 600_000)))
    x += 500 + 80 * np.sin(np.arange(len(x)) / 30_000)
    rows, _, (slow, fast) = search(x)
    crests, baselines, polarities = rows["sample"], rows["baseline"], np.sign(rows["height"])
    expected, levels = reference.outstanding_peaks(x, deviations=8)
    assert_array_equal(crests, expected)
    assert_array_equal(crests, places)
    assert_allclose(baselines, levels, atol=0.3)
    assert_array_equal(polarities, (-1) ** np.arange(40))
    assert 8 < fast <= slow < 11


@pytest.mark.parametrize("seed", range(3))
def test_pulses_under_carriers_are_those_that_scipys_notches_show(seed):
    x, places = spikes_on_hiss(seed)
    x += radio(len(x))
    cleaned = x
    for radians in CARRIERS:
        cleaned = filtfilt(*iirnotch(radians / np.pi, 100 * radians), cleaned)
    outside = 3000 + find_peaks(abs(cleaned[3000:-3000]), height=8, distance=200)[0]
    rows, _, (slow, _) = search(x)
    crests, baselines = rows["sample"], rows["baseline"]
    assert_array_equal(outside, places)
    assert_array_equal(crests, places)
    assert_allclose(baselines, radio(len(x))[places], atol=2.5)
    assert slow < 12


@pytest.mark.parametrize("site", ["white", "coloured", "radio"])
def test_each_ringing_pulse_is_found_once_as_scipy_finds_it(site):
    record = simulate.record(200_000, discharges=160, interference=160, site=site)
    outside = find_peaks(abs(record.signal), height=simulate.TRIGGER, distance=300)[0]
    rows = search(record.signal)[0]
    crests, lengths = rows["sample"], rows["busy_before"] + rows["busy_after"]
    assert len(crests) == len(outside) == 320
    assert abs(crests - outside).max() < 50
    assert 16 <= lengths.min() <= lengths.max() <= 300


def test_the_plain_level_is_the_mean_peak_of_the_cells():
    x = np.random.default_rng(0).normal(size=2**17) * np.linspace(1, 3, 2**17)
    ticks = search(x)[1]
    expected = abs(x).reshape(-1, TICK // 16, 16).max(axis=2).mean(axis=1)
    assert (ticks["watched"] == TICK).all()
    assert not ticks["is_still"].any()
    assert_allclose(ticks["plain_level"][1:-1], expected[1:-1], rtol=0.03)
    # The median peak of 128 samples is 2.8 deviations. The threshold is 2.3 of those.
    assert_allclose(ticks["sensitivity"], 1.32 * 2.3 * 2.8 * np.linspace(1, 3, 128), rtol=0.15)


def test_the_sharp_filter_gains_what_welchs_spectrum_promises():
    rng = np.random.default_rng(0)
    x = np.convolve(rng.normal(size=200_000), np.hanning(12), "same") + 0.1 * rng.normal(
        size=200_000
    )
    # A matched filter leaves the harmonic mean of the spectrum, as a share of its mean.
    power = welch(x, nperseg=256)[1][1:-1]
    promised = (power.mean() * np.mean(1 / power)) ** -0.5
    slow, fast = search(x)[2]
    assert fast / slow == pytest.approx(promised, rel=0.25)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_every_type_and_layout_gives_the_same_pulses(dtype, layouts):
    x, places = spikes_on_hiss(0, 70_001)
    for other in layouts(np.round(60 + 3 * x).astype(dtype)):
        assert_array_equal(search(other)[0]["sample"], places)


@pytest.mark.parametrize("scale", [1e-20, 1e-3, 1e20])
def test_the_unit_changes_nothing(scale):
    x, places = spikes_on_hiss(1, 100_000)
    x += radio(len(x))
    rows, _, sensitivity = search(x * scale)
    assert_array_equal(rows["sample"], places)
    assert_allclose(np.divide(sensitivity, scale), search(x)[2], rtol=0.01)


def test_span_by_span_gives_what_one_call_does():
    x, _ = spikes_on_hiss(2, 3 * SPAN + 70_000)
    x[[SPAN - 1, 2 * SPAN]] = 30
    x += radio(len(x))
    assert plain(search(x, ends=range(9000, len(x), 9000))) == plain(search(x))
    assert {SPAN - 1, 2 * SPAN} <= set(search(x)[0]["sample"])


def test_threads_change_nothing_even_where_noise_begins_and_ends():
    x, _ = spikes_on_hiss(3, 7 * SPAN)
    x[:SPAN] = x[3 * SPAN - MARGIN : 5 * SPAN + MARGIN] = 0
    x[4 * SPAN] = 30
    one_by_one = plain(search(x, ends=SPAN * np.arange(1, 7)))
    for threads in (1, 2, 5):
        assert plain(search(x, threads=threads)) == one_by_one


@pytest.mark.parametrize("seed", range(40))
def test_any_short_or_broken_record_gives_crests_inside_it(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_cauchy(int(2 ** rng.uniform(0, 17))) * rng.choice([0, 1e-3, 1])
    x += rng.choice([0, 40]) * np.sin(rng.uniform(0, 3) * np.arange(len(x)))
    for start in rng.integers(len(x), size=rng.integers(4)):
        x[start : start + int(2 ** rng.uniform(0, 16))] = rng.choice([0, x[start]])
    rows, ticks, sensitivity = search(x)
    crests, watched = rows["sample"], ticks["watched"]
    assert (np.diff(crests, prepend=-1, append=len(x)) > 0).all()
    assert 0 <= watched.sum() <= len(x)
    assert not np.isnan(sensitivity).any()


def test_samples_that_are_too_large_are_refused():
    with pytest.raises(ValueError, match="too large"):
        search(np.random.default_rng(0).normal(size=5000) * 1e200)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lead", [0.36, 0.4, 0.44])
def test_short_pulses_fifty_samples_apart_are_scipys_and_have_one_polarity(seed, lead):
    rng = np.random.default_rng(seed)
    x, wave = (
        rng.normal(size=200_000),
        np.interp(np.arange(19), [0, 3, 7, 11, 15, 18], [0, lead, -1, 0.6, -0.1, 0]),
    )
    for place in (np.c_[5000:190_000:10_000] + 50 * np.arange(40)).ravel():
        x[place : place + 19] += 30 * rng.lognormal(0, 0.2) * wave
    rows = search(x)[0]
    rows = {name: rows[name][abs(rows["height"]) > 8] for name in ("sample", "height")}
    assert_allclose(rows["sample"], find_peaks(-x, height=10, distance=25)[0], atol=1)
    assert abs(np.sign(rows["height"]).mean()) > 0.97
