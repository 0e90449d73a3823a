import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_toeplitz
from scipy.signal import find_peaks, lfilter

from pdfast import _core, simulate

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def find(x, level=None, reach=150, block=2048):
    """Peaks, channels, baselines and polarities. With no level, the trigger is automatic."""
    x = np.atleast_2d(x)
    return _core.Finder(len(x), level, reach, block).advance(x, 0, True)


def under_radio(seed, length=150_000):
    """Carriers 30 times the hiss, and the places of 40 sharp pulses half their size."""
    rng, n = np.random.default_rng(seed), np.arange(length)
    x = rng.normal(size=length) + sum(30 * np.sin(f * n + f) for f in (0.05, 0.21, 0.6))
    places = np.linspace(2000, length - 2000, 40).astype(int) + rng.integers(500, size=40)
    x[places] += 15 * (-1) ** np.arange(40)
    return x, places


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(0, 8), (1, 1), (5, 3), (37, 40), (20, 160)])
def test_window_peaks_and_means_match_the_reference(shape, dtype, layouts):
    x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    x[::3, 0] = 127
    index, baseline, polarity = np.array([reference.window_peak(r) for r in x]).reshape(-1, 3).T
    for other in layouts(x):
        found = _core.window_peaks(other, 2)
        assert_array_equal(found[0], index)
        assert_allclose(found[1], baseline, rtol=1e-6)
        assert_array_equal(found[2], polarity)
        assert_allclose(_core.row_means(other, 1), x.mean(axis=1, dtype="f8"), rtol=1e-14)


@pytest.mark.parametrize("step", [0, 0.004, 0.05])
def test_a_flat_top_is_clipping_and_a_quantised_crest_is_not(step):
    t = np.arange(400) - 100.0
    whole = np.exp(-((t / np.array([[8], [30]])) ** 2)) * [[1], [-1]]
    whole += np.random.default_rng(0).normal(0, 1e-3, whole.shape)
    x = np.vstack([whole, whole.clip(-0.6, 0.6)])
    x = np.round(x / step) * step if step else x
    assert _core.window_peaks(x, 1)[3].tolist() == [False, False, True, True]


@pytest.mark.parametrize("site", ["white", "coloured", "radio"])
@pytest.mark.parametrize("level", [simulate.TRIGGER, None])
def test_each_pulse_is_found_once_as_scipy_finds_it(site, level):
    record = simulate.record(200_000, discharges=160, interference=160, site=site)
    peaks = find(record.signal, level)[0]
    outside = find_peaks(abs(record.signal), height=simulate.TRIGGER, distance=300)[0]
    assert len(peaks) == len(outside) == 320
    # The measured baseline can tip the balance between two crests of nearly the same height.
    assert np.mean(peaks == outside) > 0.85
    assert abs(peaks - record.peaks).max() < 50


@pytest.mark.parametrize("seed", range(10))
def test_the_level_trigger_follows_its_rule(seed):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random(9000) < 0.03, rng.integers(-100, 100, 9000), 0)
    reach = int(rng.integers(6, 200))
    assert find(x, 16, reach)[0].tolist() == reference.level_peaks(abs(x), 16, reach)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_trigger_measures_from_the_baseline_in_any_type_and_layout(dtype, layouts):
    x = np.full((2, 9000), 60, dtype)
    x[0, [0, 4095, 6000]], x[1, [2000, 8999]] = (70, 50, 69), (100, 20)
    for other in layouts(x):
        peaks, channels, baselines, polarities = find(other, 10)
        assert (peaks.tolist(), channels.tolist()) == ([0, 2000, 4095, 8999], [0, 1, 0, 1])
        assert_array_equal(baselines, 60)
        assert polarities.tolist() == [1, 1, -1, -1]


@pytest.mark.parametrize("level", [0.02, None])
@pytest.mark.parametrize("decay", [10, 100, 300])
def test_ringing_gives_one_peak_however_long_it_lasts(decay, level):
    t = np.arange(20_000) - 5000
    x = np.where(t >= 0, np.exp(-np.maximum(t, 0) / decay) * np.cos(t / 3), 0)
    x += np.random.default_rng(0).normal(0, 0.002, len(t))
    assert find(x, level)[0].tolist() == [5000]


@pytest.mark.parametrize("unit", [1e-15, 1, 1e12])
def test_pulses_under_radio_get_their_own_height_and_sign(unit):
    x, places = under_radio(0)
    peaks, _, baselines, polarities = find(x * unit)
    assert_array_equal(peaks, places)
    errors = abs(x[peaks] - baselines / unit) - 15
    assert (abs(errors.mean()) < 1.5, errors.std() < 4) == (True, True)  # The radio has 37 RMS.
    assert_array_equal(polarities, (-1) ** np.arange(40))


def test_the_threshold_is_that_of_scipys_predictor():
    x = lfilter([1], [1, -1.6, 0.9], np.random.default_rng(0).normal(size=2**17))
    lags = np.array([x[k:] @ x[: len(x) - k] for k in range(33)])
    residue = lfilter(np.r_[1, -solve_toeplitz(lags[:32], lags[1:])], [1], x)
    finder = _core.Finder(1, None, 150, 2048)
    assert len(finder.advance(x[None], 0, True)[0]) == 0
    typical = np.median(abs(residue).reshape(-1, 128).max(axis=1))
    assert finder.sensitivity == pytest.approx((2.4 + 0.75) * typical, rel=0.03)


def test_the_threshold_follows_a_swelling_background():
    n = np.arange(400_000)
    size = 1 + 9 * np.sin(np.pi * n / 200_000) ** 2
    x = size * np.random.default_rng(0).normal(size=len(n))
    places = np.arange(5000, len(n), 10_000)
    x[places] = 12 * size[places]
    assert_array_equal(find(x)[0], places)


def test_a_slow_pulse_in_the_band_of_the_noise_is_found():
    x = np.random.default_rng(0).normal(size=100_000)
    x[50_000] += 40
    x = lfilter([1], np.poly([0.8, 0.8]), x) + np.random.default_rng(1).normal(0, 0.3, len(x))
    [peak] = find(x)[0]
    assert 50_000 <= peak < 50_010


def test_single_steps_of_a_quiet_digitiser_are_no_pulses():
    x = np.round(np.random.default_rng(0).normal(0, 0.13, 100_000)).astype("i1")
    x[60_000:60_004] = 9, -6, 3, -1
    assert np.count_nonzero(x) > 8
    assert find(x)[0].tolist() == [60_000]


@pytest.mark.parametrize("level", [50, None])
@pytest.mark.parametrize("seed", range(6))
def test_any_chunks_and_any_length_give_the_same_peaks(seed, level):
    rng = np.random.default_rng(seed)
    x = under_radio(seed)[0][None, : (9, 300, 2049, 65_540, 70_000, 150_000)[seed]].astype("f4")
    reach, block = int(rng.choice([6, 150, 3000])), int(rng.choice([512, 777, 4096]))
    finder, parts = _core.Finder(1, level, reach, block), []
    for end in [*np.sort(rng.integers(1, x.shape[1], 30)), x.shape[1]]:
        origin = finder.needs_from
        parts.append(finder.advance(x[:, origin:end].copy(), origin, end == x.shape[1]))
    for streamed, whole in zip(zip(*parts, strict=True), find(x, level, reach, block), strict=True):
        assert_array_equal(np.concatenate(streamed), whole)


def test_samples_that_were_dropped_too_soon_are_refused():
    with pytest.raises(ValueError, match="not held"):
        _core.Finder(1, 1, 150, 2048).advance(np.zeros((1, 5000)), 100, False)
