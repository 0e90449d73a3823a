import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import find_peaks

from pdfast import _core, simulate

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def trigger(x, level, reach=150):
    return _core.trigger_peaks(np.atleast_2d(x), 0, x.shape[-1], level, reach)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(0, 8), (1, 1), (5, 3), (37, 64), (20, 201)])
def test_window_peaks_and_means_match_numpy(shape, dtype, layouts):
    x = np.random.default_rng(0).integers(0, 100, shape).astype(dtype)
    mean = x.mean(axis=1, dtype="f8")
    for other in layouts(x):
        index, baseline = _core.window_peaks(other, 2)
        assert_array_equal(index, abs(x - mean[:, None]).argmax(axis=1))
        assert_allclose(baseline, mean, rtol=1e-6)
        assert_allclose(_core.row_means(other), mean, rtol=1e-14)


@pytest.mark.parametrize("site", ["white", "coloured", "radio"])
def test_the_trigger_finds_each_pulse_once_as_scipy_does(site):
    record = simulate.record(200_000, discharges=100, interference=100, site=site)
    peaks = trigger(record.signal, simulate.TRIGGER)[0]
    outside = find_peaks(abs(record.signal), height=simulate.TRIGGER, distance=300)[0]
    assert len(peaks) == len(outside) == 200
    # The measured baseline can tip the balance between two crests of nearly the same height.
    assert np.mean(peaks == outside) > 0.9
    assert abs(peaks - record.peaks).max() < 50


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_trigger_measures_from_the_baseline_in_any_type_and_layout(dtype, layouts):
    x = np.full((2, 9000), 60, dtype)
    x[0, [0, 4095, 6000]], x[1, [2000, 8999]] = (70, 50, 69), (100, 20)
    for other in layouts(x):
        peaks, channels, baselines = trigger(other, 10)
        assert (peaks.tolist(), channels.tolist()) == ([0, 2000, 4095, 8999], [0, 1, 0, 1])
        assert_array_equal(baselines, 60)


@pytest.mark.parametrize("decay", [10, 100, 300])
def test_ringing_gives_one_peak_however_long_it_lasts(decay):
    t = np.arange(20_000) - 5000
    x = np.where(t >= 0, np.exp(-np.maximum(t, 0) / decay) * np.cos(t / 3), 0)
    x += np.random.default_rng(0).normal(0, 0.002, len(t))
    assert trigger(x, 0.02)[0].tolist() == [5000]
