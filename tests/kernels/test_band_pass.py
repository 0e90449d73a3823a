import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfilt, sosfreqz
from scipy.special import binom

from pdfast import _core

SECTIONS = butter(2, (0.01, 0.05), "bandpass", fs=1, output="sos")


def slow_band_pass(x, halvings):
    """NumPy halves the rate, and SciPy filters."""
    x = x.astype(float)
    for _ in range(halvings):
        inside = np.minimum(np.arange(1, 5), len(x) - 1)
        mirrored = np.r_[x[inside[::-1]], x, x[len(x) - 1 - inside]]
        x = np.convolve(mirrored, binom(8, np.arange(9)) / 256, "valid")[::2]
    return sosfilt(SECTIONS, x - x[: np.clip(len(x) // 10, 1, 32)].mean())


@pytest.mark.parametrize("halvings", [0, 1, 4])
@pytest.mark.parametrize("length", [1, 7, 500, 4099])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f4", "f8"])
def test_it_matches_numpy_and_scipy(halvings, length, dtype, layouts):
    x = np.random.default_rng(length).integers(0, 100, (3, length)).astype(dtype)
    expected = np.array([slow_band_pass(row, halvings) for row in x])
    for other in layouts(x):
        assert_allclose(_core.band_pass(other, halvings, SECTIONS.tolist()), expected, atol=1e-4)


@pytest.mark.parametrize("frequency", [0.002, 0.01, 0.022, 0.05, 0.2])
def test_a_sine_has_butterworths_gain(frequency):
    x = np.sin(2 * np.pi * frequency * np.arange(40_000))
    rms = _core.band_pass(x[None], 0, SECTIONS.tolist())[0, 20_000:].std()
    low, high, here = np.tan(np.pi * np.array([0.01, 0.05, frequency]))
    gain = (1 + ((here**2 - low * high) / (here * (high - low))) ** 4) ** -0.5
    assert rms * np.sqrt(2) == pytest.approx(gain, rel=1e-3)
    assert gain == pytest.approx(abs(sosfreqz(SECTIONS, [frequency], fs=1)[1][0]))


def test_radio_near_the_halved_rate_does_not_fold_into_the_band():
    x = np.sin(2 * np.pi * (1 - 0.022) / 16 * np.arange(200_000))
    assert abs(_core.band_pass(x[None], 4, SECTIONS.tolist())[0, 1000:-10]).max() < 1e-5
