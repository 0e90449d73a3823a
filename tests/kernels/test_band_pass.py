import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfilt, sosfreqz
from scipy.special import binom

from pdfast import _core
from pdfast.acquire.meter import butterworth

SECTIONS, WIDTH = butter(2, (0.01, 0.05), "bandpass", fs=1, output="sos"), 70
OWN = butterworth((0.01, 0.05), 1)


def band_passed(x, halvings):
    return _core.band_passed(x, _core.BandPass(halvings, OWN.ravel().tolist(), 6 * WIDTH))


def line_before(x, count):
    """Through the upper medians of the first two runs."""
    first, second = (np.sort(run)[len(run) // 2] for run in (x[:WIDTH], x[: 2 * WIDTH][-WIDTH:]))
    slope = (first - second) / WIDTH if len(x) >= 2 * WIDTH else 0
    return first + slope * (np.arange(count, 0, -1) + (WIDTH - 1) / 2)


def slow_band_pass(x, halvings):
    """NumPy halves the rate and continues the ends, and SciPy filters."""
    x = x.astype(float)
    for _ in range(halvings):
        inside = np.minimum(np.arange(1, 5), len(x) - 1)
        mirrored = np.r_[x[inside[::-1]], x, x[len(x) - 1 - inside]]
        x = np.convolve(mirrored, binom(8, np.arange(9)) / 256, "valid")[::2]
    return sosfilt(SECTIONS, np.r_[line_before(x, 2000), x, line_before(x[::-1], WIDTH)[::-1]])[
        2000:
    ]


@pytest.mark.parametrize("halvings", [0, 1, 4])
@pytest.mark.parametrize("length", [1, 7, 500, 4099, 40_000])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f4", "f8"])
def test_it_matches_numpy_and_scipy(halvings, length, dtype, layouts):
    x = np.random.default_rng(length).integers(0, 100, (3, length)).astype(dtype)
    expected = np.array([slow_band_pass(row, halvings) for row in x])
    for other in layouts(x):
        assert_allclose(band_passed(other, halvings), expected, atol=1e-4)


@pytest.mark.parametrize("frequency", [0.002, 0.01, 0.022, 0.05, 0.2])
def test_a_sine_has_butterworths_gain(frequency):
    x = np.sin(2 * np.pi * frequency * np.arange(40_000))
    rms = band_passed(x[None], 0)[0, 20_000:-WIDTH].std()
    low, high, here = np.tan(np.pi * np.array([0.01, 0.05, frequency]))
    gain = (1 + ((here**2 - low * high) / (here * (high - low))) ** 4) ** -0.5
    assert rms * np.sqrt(2) == pytest.approx(gain, rel=1e-3)
    assert gain == pytest.approx(abs(sosfreqz(SECTIONS, [frequency], fs=1)[1][0]))


def test_radio_near_the_halved_rate_does_not_fold_into_the_band():
    x = np.sin(2 * np.pi * (1 - 0.022) / 16 * np.arange(200_000))
    assert abs(band_passed(x[None], 4)[0, 1000 : -WIDTH - 10]).max() < 1e-5


def test_hum_starts_nothing_at_the_ends():
    hum = 1000 * np.sin(0.5 + np.arange(5000) / 2e5)
    from_rest = abs(sosfilt(SECTIONS, hum - hum[0])).max()
    assert abs(band_passed(hum[None], 0)).max() < from_rest / 10


@pytest.mark.parametrize("band", [(0.01, 0.05), (1e-4, 0.1), (0.02, 0.03), (2.5e-5, 0.025)])
def test_the_sections_are_scipys(band):
    frequencies = np.geomspace(band[0] / 3, 0.4, 200)
    own, scipys = butterworth(band, 1), butter(2, band, "bandpass", fs=1, output="sos")
    assert_allclose(*(sosfreqz(one, frequencies, fs=1)[1] for one in (own, scipys)), atol=1e-6)


def test_the_widest_band_keeps_its_precision_under_hum():
    band, length = (2.5e-5, 0.025), 600_000
    x = np.random.default_rng(0).normal(size=length) + 100 * np.sin(np.arange(length) / 3e5)
    own = _core.band_passed(
        x[None], _core.BandPass(0, butterworth(band, 1).ravel().tolist(), 90_000)
    )
    scipys = sosfilt(butter(2, band, "bandpass", fs=1, output="sos"), x)
    assert_allclose(own[0, 100_000:length], scipys[100_000:], atol=2e-3)


def test_a_still_signal_reads_nothing():
    assert not band_passed(np.r_[50, np.zeros(20_000)][None], 0)[0, 5000:].any()
