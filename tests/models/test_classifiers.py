import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

import pdfast
from pdfast import MirrorClassifier, SpectrumClassifier, simulate
from pdfast.models.pattern_classifier import histogram

FS = 1.25e9
PULSES = np.vstack([simulate.noise(40), simulate.discharges(40, snr_db=20)])


def pairs(count, seed=0, **options):
    both = [simulate.pairs(count, discharge=kind, seed=seed, **options) for kind in (False, True)]
    return np.vstack(both), np.repeat(["noise", "pd"], count)


PAIRS, LABELS = pairs(20, length=400)


def test_the_spectrum_solution_is_scikit_learns():
    labels, spectra = np.repeat([1, 0], 40), pdfast.psd(PULSES)
    ours = SpectrumClassifier(sigma=2, C=10).fit(PULSES, labels)
    outside = SVC(kernel="precomputed", C=10).fit(pdfast.kl_kernel(spectra, sigma=2), labels)
    new = simulate.discharges(30, snr_db=0, seed=1)
    expected = outside.decision_function(pdfast.kl_kernel(pdfast.psd(new), spectra, sigma=2))
    assert_allclose(ours.decision_function(new), expected, atol=5e-3)


def test_the_mirror_solution_is_scikit_learns():
    ours = MirrorClassifier(FS, sigma=4, C=10).fit(PAIRS, LABELS)
    outside = SVC(gamma=1 / 4, C=10).fit(pdfast.mirror_features(PAIRS, FS), LABELS)
    new, _ = pairs(10, seed=1, length=400)
    expected = outside.decision_function(pdfast.mirror_features(new, FS))
    assert_allclose(ours.decision_function(new), expected, atol=5e-3)


@pytest.mark.parametrize("names", [("z", "a"), (1, -1), (0.7, 0.2), (True, False), (2**40, 5)])
def test_any_labels_come_back(names, tmp_path):
    labels = np.repeat(names, 40)
    pdfast.save(SpectrumClassifier().fit(PULSES, labels), tmp_path / "model")
    predicted = pdfast.load(tmp_path / "model").predict(PULSES)
    assert predicted.dtype == labels.dtype
    assert_array_equal(predicted, labels)


def test_the_kinds_of_discharge_are_told_apart(spectrum_classifier):
    unseen = {kind: simulate.discharges(100, kind=kind, seed=1) for kind in simulate.DISCHARGES}
    for name, pulses in (unseen | {"noise": simulate.noise(100, seed=1)}).items():
        assert np.mean(spectrum_classifier.predict(pulses) == name) > 0.9
        scores, labels = spectrum_classifier.assess(pulses)
        assert_array_equal(scores > 0, spectrum_classifier.label_names[labels] == "noise")


def test_the_papers_split_gives_few_errors():
    training, (unseen, truth) = pairs(300), pairs(1500, seed=1)
    for band in (None, "pearson"):
        classifier = MirrorClassifier(FS, band=band).fit(*training)
        assert np.count_nonzero(classifier.predict(unseen) != truth) <= 10
    assert classifier.band_[0] < 10e6 < classifier.band_[1] < 100e6


def test_relevance_is_pearsons_r_squared():
    features = pdfast.mirror_features(PAIRS, FS)
    expected = np.corrcoef(features.T, LABELS == "pd")[-1, :-1] ** 2
    assert_allclose(MirrorClassifier(FS, band="pearson").fit(PAIRS, LABELS).relevance_, expected)


def test_a_dead_channel_is_never_called_noise(mirror_classifier):
    dead, _ = pairs(3, length=600)
    dead[4, 1] = 0
    for call in (mirror_classifier.predict, pdfast.MirrorFeatures(FS).transform):
        with pytest.raises(ValueError, match="row 4 has a dead channel"):
            call(dead)
    assert pdfast.scan(mirror_classifier, pdfast.Recording(dead, FS))["label"][4] == "flat"


@pytest.mark.parametrize(
    ("options", "data", "labels", "cause"),
    [
        ({}, PAIRS, ["pd"] * 40, "single class"),
        ({}, PAIRS, LABELS[1:], "40 pulses but 39 labels"),
        ({}, PAIRS, ["a"] + ["b"] * 39, "class a has one"),
        ({}, PAIRS[:, 0], LABELS, "shape"),
        ({}, PAIRS * np.nan, LABELS, "row 0 holds NaN"),
        ({"fs": None}, PAIRS, LABELS, "sample rate"),
        ({"band": (5e7, 1e7)}, PAIRS, LABELS, "reversed"),
        ({"band": (1, 2)}, PAIRS, LABELS, "empty"),
        ({"band": "best"}, PAIRS, LABELS, "pearson"),
        ({"f_max": FS}, PAIRS, LABELS, "Nyquist"),
        ({"f_max": 1e6}, PAIRS, LABELS, "too short"),
    ],
)
def test_what_cannot_be_trained_on_names_its_cause(options, data, labels, cause):
    with pytest.raises(ValueError, match=cause):
        MirrorClassifier(**{"fs": FS} | options).fit(data, labels)


def test_the_pattern_solution_is_scikit_learns_and_ignores_gain_and_the_syncs_sign():
    rng = np.random.default_rng(0)

    def capture(centres, gain=1):
        phases = rng.normal(rng.choice(centres, 100), 20)
        return pdfast.Pulses(phase_deg=phases, amplitude=gain * rng.lognormal(0, 0.5, 100))

    captures = [capture(centres) for centres in [(270,), (45, 225)] * 10]
    labels = np.tile([0, 1], 10)
    ours = pdfast.PatternClassifier(sigma=0.2).fit(captures, labels)
    kernel = pdfast.kl_kernel([histogram(one, "") for one in captures], sigma=0.2)
    outside = SVC(kernel="precomputed", C=10).fit(kernel, labels)
    assert_allclose(ours.decision_function(captures), outside.decision_function(kernel), atol=5e-3)
    assert ours.predict([capture((90,), 1000), capture((45, 225), 1e-6)]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="capture 1 has 0 pulses with a phase"):
        ours.predict([captures[0], pdfast.Pulses(amplitude=np.ones(50))])
