"""The figures and the shapes of windows, against NumPy and SciPy."""

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter, periodogram

from pdfast import _core


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("length", [1, 9, 200, 1001])
def test_figures_match_their_formulas(dtype, length, layouts):
    x = np.random.default_rng(length).uniform(0, 100, (5, length)).astype(dtype)
    x[4] = x[0]
    level = _core.levelled(x).astype(float)
    size = abs(level) / np.maximum(abs(level).max(axis=1, keepdims=True), 1e-30)
    expected = {
        "low": x.min(axis=1),
        "high": x.max(axis=1),
        "mean": x.mean(axis=1, dtype=float),
        "rms": level.std(axis=1),
        "hiss": np.sqrt(np.sum(np.diff(level) ** 2, axis=1) / 2 / max(length - 1, 1)),
        "rise": level.max(axis=1).clip(0),
        "fall": (-level).max(axis=1).clip(0),
        "area": np.sum(abs(level) * (size > 0.1), axis=1),
        "crest": np.sum(size >= 0.85, axis=1),
        "flank": np.sum((size >= 0.5) & (size < 0.85), axis=1),
    }
    for other in layouts(x):
        figures = _core.window_figures(other, 2)
        for name, values in expected.items():
            assert_allclose(figures[name], values, rtol=1e-4, atol=1e-4, err_msg=name)
        assert_array_equal(
            *(np.unique(k, axis=0, return_index=True)[1].size for k in (x, figures["fingerprint"]))
        )


@pytest.mark.parametrize("taps", [[1.0], [0.3, -1.2, 1.0]])
@pytest.mark.parametrize("length", [16, 200, 513])
def test_shapes_are_the_roots_of_scipys_band_powers(taps, length):
    rng = np.random.default_rng(0)
    x, starts = rng.normal(size=(300, length)), [0, 1, 3, 6]
    place, (before, after) = length // 4, rng.choice([np.inf, length / 3, length], (2, 300))
    filtered = lfilter(taps[::-1], [1], _core.levelled(x))[:, len(taps) - 1 :]
    offsets = np.arange(len(taps) - 1, length) - place
    way = np.maximum(-offsets / before[:, None], offsets / after[:, None])
    faded = filtered * np.clip((0.7 - way) / 0.3, 0, 1)
    for windows, neighbours in (
        (filtered, None),
        (faded, np.array([0 * before.clip(0, 1) + place, before, after])),
    ):
        for power in (periodogram(windows)[1], reference.psd(windows)):
            bands = (
                np.add.reduceat(power[:, 1:], starts, axis=1) / power[:, 1:].sum(axis=1)[:, None]
            )
            assert_allclose(_core.shapes(x, taps, starts, neighbours, 2), np.sqrt(bands), atol=1e-4)


@pytest.mark.parametrize("harmonic", [1, 2, 3, 6])
def test_a_swell_is_the_amplitude_that_numpys_fft_gives(harmonic):
    turns = (np.arange(3000) + 0.5) / 300
    level = (
        5 + 2 * np.cos(2 * np.pi * harmonic * turns) + np.random.default_rng(0).normal(0, 0.1, 3000)
    )
    spectrum = abs(np.fft.rfft(level))
    assert _core.swell(level, turns, 1 / 300) == pytest.approx(
        2 * spectrum[10 * harmonic] / spectrum[0], abs=0.01
    )
    assert _core.swell(1 + turns, turns, 1 / 300) < 0.02
