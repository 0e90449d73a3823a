import numpy as np
import pytest
import reference
from engine import acquired
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import find_peaks

from pdfast import _core, simulate

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def find(x, level, reach=150):
    """The pulses' columns."""
    return acquired(x, level=level, window=reach + reach // 3, place=reach // 3).rows


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(0, 8), (1, 1), (5, 3), (37, 40), (20, 160)])
def test_window_peaks_match_the_reference(shape, dtype, layouts):
    x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    x[::3, 0] = 127
    index, baseline, polarity = np.array([reference.window_peak(r) for r in x]).reshape(-1, 3).T
    for other in layouts(x):
        found = _core.window_peaks(other, 2)
        assert_array_equal(found[0], index)
        assert_allclose(found[1], baseline, rtol=1e-6)
        assert_array_equal(found[2], polarity)


@pytest.mark.parametrize("step", [0, 0.004, 0.05])
def test_a_flat_top_is_clipping_and_a_quantised_crest_is_not(step):
    t = np.arange(400) - 100.0
    whole = np.exp(-((t / np.array([[8], [30]])) ** 2)) * [[1], [-1]]
    whole += np.random.default_rng(0).normal(0, 1e-3, whole.shape)
    x = np.vstack([whole, whole.clip(-0.6, 0.6)])
    x = np.round(x / step) * step if step else x
    assert _core.window_peaks(x, 1)[3].tolist() == [False, False, True, True]


@pytest.mark.parametrize("site", ["white", "coloured", "radio"])
def test_each_pulse_is_found_once_as_scipy_finds_it(site):
    record = simulate.record(200_000, discharges=160, interference=160, site=site)
    peaks = find(record.signal, simulate.TRIGGER)["sample"]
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
    assert find(x, 16, reach)["sample"].tolist() == reference.level_peaks(abs(x), 16, reach)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_trigger_measures_from_the_baseline_in_any_type_and_layout(dtype, layouts):
    x = np.full((2, 9000), 60, dtype)
    x[0, [0, 4095, 6000]], x[1, [2000, 8999]] = (70, 50, 69), (100, 20)
    for other in layouts(x):
        rows = find(other, 10)
        assert rows["sample"].tolist() == [0, 2000, 4095, 8999]
        assert_array_equal(rows["baseline"], 60)
        assert rows["height"].tolist() == [10, 40, -10, -40]


@pytest.mark.parametrize("decay", [10, 100, 300])
def test_ringing_gives_one_peak_however_long_it_lasts(decay):
    t = np.arange(20_000) - 5000
    x = np.where(t >= 0, np.exp(-np.maximum(t, 0) / decay) * np.cos(t / 3), 0)
    x += np.random.default_rng(0).normal(0, 0.002, len(t))
    assert find(x, 0.02)["sample"].tolist() == [5000]
