from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import pdfast
from pdfast import simulate
from pdfast.models import inputs

STRETCH = 64


def exceptions(estimator):
    stretching = "it compares n_features_in_ with the rows' length before they were stretched"
    listed = {"check_n_features_in": stretching, "check_n_features_in_after_fitting": stretching}
    if isinstance(estimator, pdfast.NoiseDetector):
        listed["check_fit2d_1sample"] = "the error says 'pulses': a sample here is part of a pulse"
    return listed


def stretched(estimator, rows, *, fitted):
    """The checks' rows have 2 to 5 values, too few for a spectrum. Each becomes a pulse here."""
    known = SimpleNamespace(n_features_in_=getattr(estimator, "n_features_in_", 0) // STRETCH)
    rows = inputs.checked_pulses(known, rows, fitted=fitted)
    shapes = np.random.default_rng(0).normal(size=(rows.shape[1] + 1, STRETCH * rows.shape[1]))
    shapes = shapes.astype(np.result_type(rows, np.float32))
    with np.errstate(invalid="ignore"):
        return 3 * shapes[0] + (rows[:, :, None] * shapes[1:]).sum(axis=1)


def stretched_pairs(estimator, rows, *, fitted):
    pulses = stretched(estimator, rows, fitted=fitted)
    noise = np.random.default_rng(1).normal(size=pulses.shape[1]).astype(pulses.dtype)
    return np.stack([pulses, np.broadcast_to(noise, pulses.shape)], axis=1)


class TakingRows:
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


class RowMirrorClassifier(TakingRows, pdfast.MirrorClassifier): ...


class RowMirrorFeatures(TakingRows, pdfast.MirrorFeatures): ...


ESTIMATORS = [
    pdfast.NoiseDetector(false_alarm=0.1, threads=1),  # 1% takes 99 rows, and most checks have 20.
    pdfast.SpectrumClassifier(threads=1),
    pdfast.SpectrumFeatures(),
    RowMirrorClassifier(1.0, min_phase=0, threads=1),
    RowMirrorFeatures(1.0),
]


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=exceptions)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(inputs, "MIN_PULSE_SAMPLES", 1)
    for module in ("detector", "spectrum_classifier", "features"):
        monkeypatch.setattr(f"pdfast.models.{module}.checked_pulses", stretched)
    for module in ("mirror_classifier", "features"):
        monkeypatch.setattr(f"pdfast.models.{module}.checked_pairs", stretched_pairs)
    check(estimator)


def test_each_model_works_in_a_pipeline_and_a_grid_search(model_and_pulses):
    model, pulses = model_and_pulses
    assert model.n_features_in_ == pulses.shape[-1]
    labels = np.repeat([1, -1], len(pulses) // 2)
    estimator = clone(model)
    if isinstance(model, pdfast.NoiseDetector):
        estimator.set_params(false_alarm=0.05)
        folds, grid = [(np.arange(150), np.arange(150, 400))], {"model__nu": [0.05, 0.2]}
    else:
        folds, grid = 2, {"model__C": [1, 10]}
    pipeline = Pipeline([("gain", FunctionTransformer(np.negative)), ("model", estimator)])
    search = GridSearchCV(pipeline, grid, cv=folds, scoring="accuracy", refit=False)
    assert search.fit(pulses, labels).best_score_ > 0.8


def test_the_features_feed_other_estimators():
    pairs = np.vstack([simulate.pairs(30, discharge=kind, length=600) for kind in (False, True)])
    labels = np.repeat([0, 1], 30)
    pipeline = make_pipeline(pdfast.MirrorFeatures(1.25e9), PCA(3), LogisticRegression())
    search = GridSearchCV(pipeline, {"mirrorfeatures__min_phase": [0, 160]}, cv=3)
    assert search.fit(pairs, labels).best_params_ == {"mirrorfeatures__min_phase": 160}
    assert_array_equal(
        pdfast.SpectrumFeatures().fit_transform(pairs[:, 0]), pdfast.psd(pairs[:, 0])
    )
