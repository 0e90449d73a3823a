import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import rel_entr

from pdfast import kl_divergence, kl_kernel


def spectra(rows, bins, zeros=0.0, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.exponential(size=(rows, bins)) ** 3 * (rng.random((rows, bins)) >= zeros)
    return values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)


@pytest.mark.parametrize("zeros", [0, 0.01, 0.2, 0.9])
@pytest.mark.parametrize("bins", [1, 2, 3, 4, 17, 101])
def test_matches_scipy_and_the_reference(bins, zeros):
    p, q = spectra(21, bins, zeros), spectra(37, bins, zeros, seed=1)
    a, b = p[:, None], q[None]
    outside = np.where((a > 0) & (b > 0), rel_entr(a, b) + rel_entr(b, a), 0).sum(axis=2) / 2
    assert_allclose(kl_divergence(p, q), outside, rtol=0, atol=1e-12)
    assert_allclose(kl_divergence(p, q), reference.kl_divergence(p, q), rtol=0, atol=1e-12)
    assert_allclose(kl_kernel(p, q, sigma=0.7), np.exp(-outside / 0.7), rtol=0, atol=1e-12)
    single = kl_divergence(p.astype("f4"), q.astype("f4"))
    assert single.dtype == np.float32
    assert_allclose(single, outside, rtol=2e-6, atol=2e-6)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("rows", [1, 7, 33, 128, 301])
def test_a_square_matrix_is_exactly_symmetric(rows, dtype):
    p = spectra(rows, 20, 0.2).astype(dtype)
    for matrix in (kl_kernel(p, sigma=2), kl_kernel(p, p.copy(), sigma=2)):
        assert_array_equal(matrix, matrix.T)
        assert_array_equal(np.diag(matrix), 1)
    rectangular = kl_divergence(p, np.vstack([p, p]))[:, :rows]
    assert_allclose(kl_divergence(p), rectangular, rtol=0, atol=1e-5 if dtype == "f4" else 1e-13)
    assert rectangular.min() >= 0


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_result_is_independent_of_batch_threads_and_layout(dtype, layouts):
    p, q = spectra(700, 31, 0.02).astype(dtype), spectra(300, 31, 0.02, seed=1).astype(dtype)
    whole = kl_divergence(p, q, threads=1)
    assert_array_equal(kl_divergence(p, q, threads=3), whole)
    assert_array_equal(kl_divergence(p, threads=3), kl_divergence(p, threads=1))
    for count in range(20):
        assert_array_equal(kl_divergence(p[3 : 3 + count], q[5:18]), whole[3 : 3 + count, 5:18])
        assert_array_equal(kl_divergence(p[:9], q[1 : 1 + count]), whole[:9, 1 : 1 + count])
    for other_p, other_q in zip(layouts(p), layouts(q), strict=True):
        assert_array_equal(kl_divergence(other_p, other_q), whole)


def test_logarithm_and_exponential_hold_over_their_whole_range():
    tiny = np.geomspace(5e-324, 1, 400)
    p, q = np.column_stack([tiny, np.ones(400)]), np.ones((1, 2))
    expected = (1 - tiny) * -np.log(tiny) / 2
    assert_allclose(kl_divergence(p, q)[:, 0], expected, rtol=1e-15)
    assert_allclose(
        kl_kernel(p, q, sigma=0.4)[:, 0], np.exp(-expected / 0.4), rtol=1e-12, atol=1e-307
    )


def test_float32_keeps_its_precision_between_close_spectra():
    p = spectra(1, 100).astype("f4")
    q = (p * np.random.default_rng(1).normal(1, 0.003, (5, 100))).astype("f4")
    assert_allclose(kl_divergence(p, q), reference.kl_divergence(p, q), rtol=1e-3)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -0.1])
def test_a_bad_value_is_refused_by_row(bad):
    q = spectra(5, 4)
    q[3, 1] = bad
    with pytest.raises(ValueError, match="row 3 of q"):
        kl_divergence(spectra(2, 4), q)


def test_other_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="4 bins and q has 5"):
        kl_divergence(spectra(2, 4), spectra(2, 5))
    with pytest.raises(ValueError, match="limit"):
        kl_divergence(np.ones((40_000, 2)))
    for sigma in (0, -1, np.nan, np.inf, "auto"):
        with pytest.raises(ValueError, match="sigma"):
            kl_kernel(spectra(2, 4), sigma=sigma)
