import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import periodogram
from scipy.special import logsumexp, rel_entr

from pdfast.models.plan import KernelSumPlan, OneClassModel, OneClassPlan, log_scores
from pdfast.models.views import multiple_views, whole_spectrum


def pulses(rows, length, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, length)).cumsum(axis=1)


def models(length, count, sigma=0.5):
    noise = pulses(count, length, seed=1)
    alpha = np.random.default_rng(2).dirichlet(np.ones(count))
    return [OneClassModel(v, v(noise), alpha, sigma, 0.05) for v in multiple_views(noise)]


@pytest.mark.parametrize("length", [8, 9, 31, 64, 101, 200, 257, 500, 1000])
def test_every_view_matches_the_reference(length):
    x = pulses(19, length)
    for view in multiple_views(x):
        assert_allclose(view(x), reference.view(x, view), rtol=1e-8, atol=1e-13)


def test_third_octave_bands_cover_the_spectrum():
    [view] = [view for view in multiple_views(pulses(19, 200)) if "octave" in view.name]
    assert view.edges.tolist() == [
        1,
        2,
        3,
        4,
        5,
        6,
        8,
        10,
        13,
        16,
        20,
        25,
        31,
        39,
        49,
        62,
        78,
        98,
        101,
    ]


@pytest.mark.parametrize("support", [1, 3, 4, 9, 33])
@pytest.mark.parametrize("length", [8, 67, 200])
def test_scores_match_the_reference(length, support):
    x, each = pulses(37, length), models(length, support)
    expected = np.column_stack([reference.one_class_score(x, model) for model in each])
    assert_allclose(log_scores(each, x, 1), expected, rtol=1e-9, atol=1e-10)
    assert_allclose(log_scores(each, x.astype("f4"), 1), expected, rtol=2e-3, atol=2e-3)


def test_scores_match_scipy():
    x, model = pulses(20, 200), models(200, 25)[0]
    p = periodogram(x)[1][:, None, 1:]
    p /= p.sum(axis=2, keepdims=True)
    divergence = (rel_entr(p, model.support) + rel_entr(model.support, p)).sum(axis=2) / 2
    expected = logsumexp(-divergence / model.sigma, b=model.alpha, axis=1)
    assert_allclose(log_scores([model], x, 1)[:, 0], expected, rtol=0, atol=1e-11)


def test_scores_keep_their_order_where_the_kernel_underflows():
    x, model = np.diff(pulses(30, 201)), models(200, 10, sigma=1e-3)[0]
    expected = reference.one_class_score(x, model)
    assert expected.max() < -745
    assert_allclose(log_scores([model], x.astype("f4"), 1)[:, 0], expected, rtol=1e-4)


@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_bins_that_are_exactly_zero_count_in_no_divergence(dtype):
    rng = np.random.default_rng(0)
    x = np.vstack([np.tile(rng.integers(-9, 9, (9, 32)), 2), rng.integers(-9, 9, (9, 64))])
    view = whole_spectrum(64)
    model = OneClassModel(view, view(x[::2]), np.full(9, 1 / 9), 0.5, 0.05)
    assert (model.support == 0).mean() > 0.2
    expected = reference.one_class_score(x, model)
    assert_allclose(log_scores([model], x.astype(dtype), 1)[:, 0], expected, atol=1e-4)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_scores_are_independent_of_batch_threads_and_layout(dtype, layouts):
    x, each = (100 * pulses(1500, 64)).astype(dtype), models(64, 13)
    whole = log_scores(each, x, 1)
    assert_array_equal(log_scores(each, x, 3), whole)
    for count in range(35):
        assert_array_equal(log_scores(each, x[5 : 5 + count], 1), whole[5 : 5 + count])
    for other in layouts(x[:70]):
        assert_array_equal(log_scores(each, other, 1), whole[:70])
    least = OneClassPlan(each, [0.5] * len(each), [2] * len(each), 64).scores(x, 1)
    assert_array_equal(least, ((whole - 0.5) / 2).min(axis=1))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_flat_or_broken_pulse_scores_nan_and_spares_its_neighbours(dtype):
    x, each = pulses(20, 64).astype(dtype), models(64, 5)
    expected = log_scores(each, x, 1)
    x[2], x[7, 3], x[11, 63] = 0.1, np.nan, np.inf
    expected[[2, 7, 11]] = np.nan
    assert_array_equal(log_scores(each, x, 1), expected)


@pytest.mark.parametrize("support", [1, 6, 21])
def test_kernel_sums_match_the_reference(support):
    x, model = pulses(35, 50), models(50, support)[0]
    weights = np.random.default_rng(0).normal(size=(3, support))
    kernel = np.exp(-reference.kl_divergence(reference.view(x, model.view), model.support) / 0.5)
    plan = KernelSumPlan(model.view, model.support, model.sigma, weights, 50)
    for dtype, tolerance in (("f8", 1e-11), ("f4", 1e-3)):
        sums = plan.sums(x.astype(dtype), 1)
        assert_array_equal(np.vstack([plan.sums(row[None], 1) for row in x.astype(dtype)]), sums)
        assert_allclose(sums, kernel @ weights.T, rtol=0, atol=tolerance)


def test_a_model_that_does_not_fit_the_pulses_is_refused():
    for model in models(200, 5):
        with pytest.raises(ValueError, match="does not fit"):
            log_scores([model], pulses(3, 16), 1)
