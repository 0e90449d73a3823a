import numpy as np
import pytest
from numpy.testing import assert_allclose

from pdfast._quantiles import median, quantiles


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
@pytest.mark.parametrize("shape", [1, 2, 7, 100, (5, 6)])
def test_they_are_numpys(shape, dtype):
    values = np.random.default_rng(0).normal(0, 1e4, shape).astype(dtype)
    shares = 0, 0.1, 0.5, 0.95, 1
    assert_allclose(quantiles(values, *shares), np.quantile(values.astype(float), shares))


def test_nan_and_no_values_give_nan_and_infinity_stays():
    assert np.isnan([median(np.array([1, np.nan, 2])), median(np.empty(0))]).all()
    assert median(np.array([1, np.inf, np.inf, np.inf])) == np.inf
