import copy

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.svm import OneClassSVM

from pdfast import NoiseDetector, kl_divergence, kl_kernel, psd, simulate
from pdfast.models.one_class import NU_GRID, SIGMA_GRID
from pdfast.models.plan import log_scores

NOISE = simulate.noise(300)


def test_the_solution_is_scikit_learns():
    detector = NoiseDetector(views="single", sigma=0.7, nu=0.1).fit(NOISE)
    outside = OneClassSVM(kernel="precomputed", nu=0.1, tol=1e-6)
    outside.fit(kl_kernel(psd(NOISE), sigma=0.7))
    new = simulate.noise(50, seed=1)
    sums = outside.score_samples(kl_kernel(psd(new), psd(NOISE), sigma=0.7)) / (0.1 * len(NOISE))
    assert_allclose(log_scores(detector.models_, new, 1)[:, 0], np.log(sums), atol=1e-3)


def test_a_nearly_constant_kernel_is_still_solved():
    wide, wider = (NoiseDetector(views="single", sigma=s).fit(NOISE) for s in (1e3, 1e7))
    assert_allclose(wider.decision_function(NOISE), wide.decision_function(NOISE), atol=0.02)


def test_the_decision_is_the_least_over_the_views(detector):
    pulses = np.vstack([NOISE[:10], simulate.discharges(10)])
    scores = np.column_stack([reference.one_class_score(pulses, m) for m in detector.models_])
    expected = ((scores - detector.log_rho_) / detector.calibration_.spread).min(axis=1)
    assert_allclose(detector.decision_function(pulses), expected, atol=1e-8)
    assert_array_equal(detector.predict(pulses), np.where(expected > 0, 1, -1))
    assert_array_equal(detector.is_pd(pulses), expected <= 0)
    assert len(detector.log_rho_) == len(detector.views_) == 8


def test_auto_sigma_is_half_the_median_divergence():
    divergence = kl_divergence(psd(NOISE))[np.triu_indices(len(NOISE), 1)]
    assert NoiseDetector(views="single").fit(NOISE).sigma_ == pytest.approx(
        np.median(divergence) / 2
    )


@pytest.mark.parametrize("views", ["single", "multi"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_papers_threshold_passes_all_training_noise_and_no_more(views, dtype):
    detector = NoiseDetector(threshold="training-min", views=views).fit(NOISE)
    assert 0 < detector.decision_function(NOISE.astype(dtype)).min() < 1e-3


def test_the_grid_search_picks_a_point_of_the_papers_grid():
    detector = NoiseDetector(views="single", sigma="cv", nu="cv").fit(NOISE)
    assert detector.sigma_[0] in SIGMA_GRID
    assert detector.nu_[0] in NU_GRID
    assert detector.is_pd(simulate.discharges(200, snr_db=20)).mean() > 0.8


def test_noise_beyond_max_train_sets_the_threshold():
    noise = simulate.noise(5000)
    detector = NoiseDetector(false_alarm=0.002, max_train=200).fit(noise)
    assert detector.false_alarm_ == 10 / 5001
    assert 5 <= detector.is_pd(noise).sum() <= 10


@pytest.mark.parametrize("views", ["single", "multi"])
def test_counts_and_volts_score_alike(views):
    counts = np.round(simulate.noise(2000) * 2e3).astype(np.int16)  # a few levels
    counts = counts[np.ptp(counts, axis=1) > 0]
    detector = NoiseDetector(views=views).fit(counts[:400])
    volts = detector.decision_function(counts * 3.7e-4 + 0.25)
    assert abs(detector.decision_function(counts) - volts).max() < 0.01 * volts.std()


@pytest.mark.parametrize("length", [8, 9, 31, 1009])
def test_any_length_trains(length):
    noise = np.random.default_rng(0).normal(size=(1200, length))
    assert 0 < NoiseDetector(false_alarm=0.05).fit(noise[:200]).is_pd(noise[200:]).mean() < 0.12


def test_recalibrating_on_the_same_site_moves_only_the_threshold(detector):
    more = simulate.noise(999, seed=1)
    moved = copy.deepcopy(detector)
    assert moved.recalibrate(more) is moved
    assert_array_equal(log_scores(moved.models_, NOISE, 1), log_scores(detector.models_, NOISE, 1))
    assert (moved.log_rho_ != detector.log_rho_).all()
    assert moved.is_pd(more).sum() in range(7, 11)
    assert moved.description()["Trained on"] == "600 noise pulses"


@pytest.mark.parametrize("views", ["single", "multi"])
def test_a_recalibration_that_would_blind_the_model_is_refused(views):
    detector = NoiseDetector(views=views).fit(simulate.noise(300, site="white"))
    before, unlike = detector.decision_function(NOISE), simulate.noise(300, site="switching")
    with pytest.raises(ValueError, match=r"blind.*fit"):
        detector.recalibrate(unlike)
    assert_array_equal(detector.decision_function(NOISE), before)
    assert detector.recalibrate(unlike, force=True).is_pd(unlike).mean() < 0.02


def test_an_explanation_accounts_for_the_score(detector):
    for pulse in simulate.discharges(10, snr_db=0):
        result = detector.explain(pulse)
        assert result.score == pytest.approx(detector.decision_function([pulse])[0])
        divergence = reference.kl_divergence(
            [result.spectrum], detector.models_[result.view].support
        )
        assert_allclose(result.divergence_by_bin.sum(axis=1), np.sort(divergence[0])[:3])
        assert result.support_spectra.shape == result.divergence_by_bin.shape
        assert 0 < result.weights.sum() <= 1


def test_an_explanation_points_at_an_added_tone(detector):
    result = detector.explain(NOISE[0] + 2e-3 * np.sin(2 * np.pi * 0.3 * np.arange(200)))
    result = result.spectral or result
    assert result.frequencies[result.divergence_by_bin[0].argmax()] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(("value", "cause"), [(0.5, "flat"), (np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_pulse_is_refused_by_row(detector, value, cause):
    pulses = NOISE.copy()
    pulses[17] = value
    for call in (NoiseDetector().fit, detector.predict, detector.recalibrate):
        with pytest.raises(ValueError, match=f"row 17 .*{cause}"):
            call(pulses)


@pytest.mark.parametrize(
    ("options", "pulses", "cause"),
    [
        ({}, NOISE[:98], "at least 99 noise pulses"),
        ({"false_alarm": 0.001}, NOISE, "at least 999"),
        ({"threshold": "training-min"}, NOISE[:5], "too few"),
        ({}, NOISE[:, :7], "length"),
        ({}, [[1.0] * 20, [2.0] * 19], "row 1"),
        ({}, np.tile(NOISE[0], (200, 1)), "copies"),
        ({"nu": 1}, NOISE, "nu"),
        ({"sigma": -1}, NOISE, "sigma"),
        ({"views": "all"}, NOISE, "views"),
        ({"threshold": "low"}, NOISE, "threshold"),
        ({"max_train": 10**6}, NOISE, "max_train"),
        ({"threads": 0}, NOISE, "threads"),
    ],
)
def test_what_cannot_be_trained_on_names_its_cause(options, pulses, cause):
    with pytest.raises(ValueError, match=cause):
        NoiseDetector(**options).fit(pulses)


def test_scoring_takes_a_fitted_model_and_its_length(detector):
    with pytest.raises(ValueError, match=r"length.*199.*200"):
        detector.predict(NOISE[:, 1:])
    with pytest.raises(NotFittedError):
        NoiseDetector().predict(NOISE)
    assert detector.predict(NOISE[:0]).shape == (0,)
