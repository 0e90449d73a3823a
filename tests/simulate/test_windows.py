from itertools import combinations

import numpy as np
import pytest

from pdfast.simulate import DISCHARGES, SITES, discharges, noise


def spectra(windows):
    power = np.abs(np.fft.rfft(windows)[:, 1:]) ** 2
    return power / power.sum(axis=1, keepdims=True)


def distance(a, b):
    return np.abs(spectra(a).mean(axis=0) - spectra(b).mean(axis=0)).sum() / 2


@pytest.mark.parametrize("draw", [noise, discharges])
@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(("n", "length"), [(0, 200), (1, 8), (40, 17), (3, 2000)])
def test_any_size_gives_finite_volts(draw, site, n, length):
    windows = draw(n, site=site, length=length)
    assert windows.shape == (n, length)
    assert windows.dtype == np.float64
    assert (np.abs(windows) < 1).all()
    assert (windows.std(axis=1) > 0).all()


@pytest.mark.parametrize("draw", [noise, discharges])
def test_the_seed_fixes_the_samples(draw):
    assert np.array_equal(draw(5, seed=3), draw(5, seed=3))
    assert not np.array_equal(draw(5, seed=3), draw(5, seed=4))


def test_the_name_fixes_a_site_and_sites_differ():
    for site in SITES:
        assert distance(noise(1000, site=site), noise(1000, site=site, seed=1)) < 0.04
    for a, b in combinations(SITES, 2):
        assert distance(noise(500, site=a), noise(500, site=b)) > 0.2


@pytest.mark.parametrize("site", SITES)
def test_a_window_says_nothing_of_the_next(site):
    windows = noise(4000, site=site)
    for column in (0, -1):
        assert abs(np.corrcoef(windows[:-1, column], windows[1:, 0])[0, 1]) < 0.06


def test_discharges_do_not_reuse_the_noise_of_their_seed():
    faint = discharges(100, site="white", snr_db=-60)
    assert abs(np.corrcoef(faint.ravel(), noise(100, site="white").ravel())[0, 1]) < 0.03


@pytest.mark.parametrize("snr_db", [-6, 10])
def test_every_window_has_the_stated_energy_ratio(snr_db):
    background = discharges(50, snr_db=-400)
    pulses = discharges(50, snr_db=snr_db) - background
    ratio = (pulses**2).sum(axis=1) / (background**2).sum(axis=1)
    np.testing.assert_allclose(10 * np.log10(ratio), snr_db)


def test_clean_discharges_start_in_silence_and_have_either_sign():
    pulses = discharges(200, snr_db=None)
    assert not pulses[:, :10].any()
    peaks = pulses[np.arange(200), np.abs(pulses).argmax(axis=1)]
    assert 0.01 <= np.abs(peaks).min() < np.abs(peaks).max() <= 0.05
    assert 0.35 < (peaks > 0).mean() < 0.65


def test_each_kind_has_its_own_band_with_spread():
    centroids = [spectra(discharges(300, kind=k, snr_db=None)) @ range(1, 101) for k in DISCHARGES]
    for lower, higher in combinations(centroids, 2):
        assert np.percentile(lower, 95) < np.percentile(higher, 5)
    assert all(c.std() > 0.04 * c.mean() for c in centroids)


@pytest.mark.parametrize(
    "bad",
    [
        {"n": -1},
        {"n": 2.5},
        {"site": "moon"},
        {"length": 3},
        {"kind": "arc"},
        {"snr_db": np.nan},
        {"seed": -1},
    ],
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        discharges(**{"n": 1, **bad})


@pytest.mark.parametrize("draw", [noise, discharges])
def test_a_large_batch_never_repeats_a_window(draw):
    assert len(np.unique(draw(9000, length=16), axis=0)) == 9000
