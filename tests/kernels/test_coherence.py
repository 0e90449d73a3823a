import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from pdfast import coherence, cwt, mirror_features

FS = 1.25e9


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def pulse(length, seed):
    rng = np.random.default_rng(seed)
    t = np.maximum(np.arange(length) - rng.uniform(0.1, 0.6) * length, 0)
    wave = np.exp(-t / rng.uniform(3, 80)) * np.sin(t * rng.uniform(0.05, 1.5))
    return wave / abs(wave).max()


def mirrored_pair(length, decibels, seed):
    wave = pulse(length, seed) * 10 ** (decibels / 20)
    return np.array([wave, -0.8 * np.roll(wave, seed % 2)]) + noise(2, length, seed=seed)


def phase_difference(a, b):
    return (a - b + 180) % 360 - 180


@pytest.mark.parametrize(
    ("length", "decibels"), [(2564, 60), (2564, 0), (701, 80), (64, 20), (7, 0)]
)
def test_map_and_features_match_the_direct_reference(length, decibels):
    pair = mirrored_pair(length, decibels, seed=length + decibels)
    result = coherence(*pair, FS)
    expected, phase = reference.coherence(*pair, reference.scales(result.frequencies, FS))
    assert_allclose(result.coherence, expected, rtol=0, atol=2e-5)
    assert abs(phase_difference(result.phase, phase))[expected > 0.01].max() < 0.01
    features = reference.masked_mean(result.coherence, result.phase)
    assert_allclose(mirror_features(pair[None], FS)[0], features, rtol=0, atol=1e-12)
    assert_allclose(mirror_features(pair[None].astype("f4"), FS)[0], features, rtol=0, atol=2e-3)


@pytest.mark.parametrize("seed", range(8))
def test_float32_features_hold_beside_a_strong_pulse(seed):
    pair = mirrored_pair(2564, 60, seed)[None]
    assert_allclose(
        mirror_features(pair.astype("f4"), FS), mirror_features(pair, FS), rtol=0, atol=2e-3
    )


@pytest.mark.parametrize(("voices", "window"), [(4, 0.1), (4, 0.6), (12, 1.0), (3, 20)])
def test_grid_and_box_options(voices, window):
    pair = mirrored_pair(300, 20, seed=1)
    options = {"f_min": 2e7, "f_max": 3e8, "voices": voices, "scale_window": window}
    result = coherence(*pair, FS, **options)
    expected, _ = reference.coherence(
        *pair, reference.scales(result.frequencies, FS), voices * window
    )
    assert_allclose(result.coherence, expected, rtol=0, atol=2e-5)
    features = mirror_features(pair[None], FS, min_phase=90, **options)[0]
    assert_allclose(features, reference.masked_mean(result.coherence, result.phase, 90), atol=1e-12)


def test_matches_grinsteds_toolbox(data_folder):
    theirs = np.load(data_folder / "wavelet/grinsted_pulse.npz")
    ours = coherence(theirs["x"], theirs["y"], float(theirs["fs"]), scale_window=0.7)
    columns = theirs["columns"]
    # It pads with zeros, and samples the wavelet differently at Nyquist.
    clear = ours.frequencies[:, None] > 5 * ours.cone[columns]
    clear[:12] = False
    assert clear.mean() > 0.4
    assert_allclose(
        ours.coherence[:, columns][clear], theirs["coherence"][clear], rtol=0, atol=1e-3
    )
    difference = phase_difference(ours.phase[:, columns], np.degrees(theirs["phase"]))
    assert abs(difference[clear & (theirs["coherence"] > 0.1)]).max() < 0.2


@pytest.mark.parametrize("seed", range(12))
def test_properties(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(6, 900))
    noise_level = (0, 1e-4, 1)[seed % 3]
    x, y = [pulse(length, seed), pulse(length, seed + 50)] + noise_level * noise(
        2, length, seed=seed
    )
    result = coherence(x, y, FS)
    assert 0 <= result.coherence.min() <= result.coherence.max() <= 1
    assert abs(result.phase).max() <= 180
    single = mirror_features(np.float32([[x, y]]), FS)
    assert 0 <= single.min() <= single.max() <= 1

    amplified = coherence(x, y * 10 ** rng.uniform(-9, 9), FS)
    assert_allclose(amplified.coherence, result.coherence, atol=1e-7)
    swapped = coherence(y, x, FS)
    assert_allclose(swapped.coherence, result.coherence, atol=1e-7)
    turned = np.radians(phase_difference(swapped.phase, -result.phase))
    assert abs(turned * np.sqrt(result.coherence)).max() < 1e-7  # Zero has no phase.

    mirror = coherence(x, -x, FS)
    powered = abs(cwt(x, FS).coefficients) ** 2 > 1e-10 * x.var()
    assert_allclose(mirror.coherence[powered], 1, atol=1e-9)
    assert_allclose(abs(mirror.phase[powered]), 180, atol=1e-4)


@pytest.mark.parametrize("min_phase", [0, 20, 89, 91, 160])
def test_a_pair_in_phase_but_for_one_pulse(min_phase):
    # Rows that are in phase all along are not worked out sample by sample. The others must be.
    common, wave = noise(900), 8 * pulse(900, seed=4)
    pair = np.array([common + wave, common - wave]) + 0.3 * noise(2, 900, seed=1)
    result = coherence(*pair, FS)
    expected = reference.masked_mean(result.coherence, result.phase, min_phase)
    assert 0 < np.mean(abs(result.phase).max(axis=1) < 80) < 1
    assert_allclose(mirror_features(pair[None], FS, min_phase=min_phase)[0], expected, atol=1e-12)


def test_phase_is_positive_where_x_leads():
    angle = 2 * np.pi * np.arange(1000) / 16
    result = coherence(np.cos(angle + np.radians(40)), np.cos(angle), 1)
    assert result.phase[30, 500] == pytest.approx(40, abs=1e-3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_no_power_gives_zero(dtype):
    live, dead = np.float32(np.cos(np.arange(600) / 3)), np.full(600, 0.1)
    pairs = np.array([[live, dead], [dead, live], [dead, dead]], dtype)
    assert not mirror_features(pairs, FS, min_phase=0).any()
    assert not coherence(*pairs[0], FS).coherence.any()
    burst = np.exp(-(((np.arange(600) - 100) / 10) ** 2)).astype(dtype)
    assert not coherence(burst, -burst, FS).coherence[:20, 400:].any()


@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_result_is_independent_of_batch_threads_and_layout(dtype, layouts):
    pairs = (noise(5, 2, 500) * 100).astype(dtype)
    whole = mirror_features(pairs, FS, threads=1)
    assert_array_equal(np.vstack([mirror_features(pair[None], FS) for pair in pairs]), whole)
    for other in layouts(pairs):
        assert_array_equal(mirror_features(other, FS, threads=3), whole)
    assert mirror_features(pairs[:0], FS).shape == (0, whole.shape[1])
    x, y = noise(2, 1500)
    assert_array_equal(coherence(x, y, FS, threads=3).phase, coherence(x, y, FS, threads=1).phase)


@pytest.mark.parametrize(
    ("band", "rows"),
    [((3.7e6, 59e6), slice(34, 75)), ((6e8, 9e8), slice(0, 2)), ((0, 1.4e6), slice(88, 89))],
)
def test_a_band_gives_the_full_grids_values(band, rows):
    pairs = np.float32([mirrored_pair(2564, 30, seed=3)])
    assert_array_equal(mirror_features(pairs, FS, band=band), mirror_features(pairs, FS)[:, rows])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"band": (5e7, 1e7)}, "reversed"),
        ({"band": (1, 2)}, "empty"),
        ({"band": "pearson"}, "low, high"),
        ({"min_phase": 200}, "min_phase"),
        ({"scale_window": -1}, "scale_window"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        mirror_features(noise(1, 2, 200), FS, **options)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("sample", [0, 199])
def test_bad_pairs_name_their_cause(bad, sample):
    pairs = noise(4, 2, 200)
    pairs[2, 1, sample] = bad
    with pytest.raises(ValueError, match=r"row 2 .* NaN"):
        mirror_features(pairs, FS)
    with pytest.raises(ValueError, match="shape"):
        mirror_features(noise(4, 3, 200), FS)
    with pytest.raises(ValueError, match="unequal lengths"):
        mirror_features([[noise(200), noise(199)]], FS)
