import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from pdfast.simulate import pairs

N = 300


@pytest.fixture(scope="module")
def recordings():
    return np.concatenate([pairs(N, discharge=d, length=1024) for d in (True, False)])


def test_only_discharges_are_mirrored(recordings):
    correlation = np.array([np.corrcoef(pair)[0, 1] for pair in recordings])
    assert correlation[:N].max() < -0.9
    assert np.percentile(correlation[N:], 1) > -0.7  # unrelated ringing can oppose by chance
    assert 0.2 < (correlation[N:] > 0.9).mean() < 0.6


def test_the_loops_of_a_discharge_have_unequal_gain(recordings):
    gain = recordings[:N, 0].std(axis=1) / recordings[:N, 1].std(axis=1)
    assert 0.68 < gain.min() < 0.8
    assert 1.25 < gain.max() < 1.45


@pytest.mark.parametrize("loops", [[0], [1], [0, 1]])
def test_amplitude_and_spectrum_do_not_separate_the_classes(recordings, loops):
    power = (np.abs(np.fft.rfft(recordings[:, loops])) ** 2).sum(axis=1)
    bands = np.add.reduceat(power, [0, 4, 8, 12, 16, 24, 32, 48, 64, 128], axis=1)
    peak = np.abs(recordings[:, loops]).max(axis=(1, 2))
    features = np.column_stack([peak, bands, bands / bands.sum(axis=1, keepdims=True)])
    forest = RandomForestClassifier(30, random_state=0)
    assert cross_val_score(forest, features, np.repeat([1, 0], N), cv=3).mean() < 0.62


@pytest.mark.parametrize("discharge", [True, False])
@pytest.mark.parametrize(("n", "length", "fs"), [(0, 64, 1e9), (600, 8, 1.0), (2, 2564, 1.25e9)])
def test_any_size_is_finite_and_seeded(discharge, n, length, fs):
    options = {"discharge": discharge, "length": length, "fs": fs, "dtype": np.float64}
    drawn = pairs(n, **options)
    assert drawn.shape == (n, 2, length)
    assert drawn.dtype == np.float64
    assert np.isfinite(drawn).all()
    assert np.array_equal(drawn, pairs(n, **options))


@pytest.mark.parametrize("bad", [{"fs": -1}, {"length": 0}, {"dtype": "i2"}, {"discharge": "no"}])
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        pairs(1, **{"discharge": True, **bad})
