import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import periodogram

from pdfast import psd


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def scipy_psd(pulses):
    power = periodogram(np.asarray(pulses, dtype=np.float64))[1]
    return power / power.sum(axis=1, keepdims=True)


def test_every_length_to_512_matches_scipy():
    for length in range(2, 513):
        pulses = noise(17, length, seed=length)
        expected = scipy_psd(pulses)
        assert_allclose(psd(pulses), expected, rtol=0, atol=1e-12, err_msg=str(length))
        assert_allclose(psd(pulses.astype("f4")), expected, rtol=0, atol=2e-6, err_msg=str(length))


@pytest.mark.parametrize("length", [1021, 2564, 4096, 10007, 30030])
def test_long_pulses_match_scipy(length):
    pulses = noise(3, length)
    assert_allclose(psd(pulses), scipy_psd(pulses), rtol=0, atol=1e-12)


@pytest.mark.parametrize("length", [2, 3, 16, 97, 200, 202])
def test_matches_the_direct_sum(length):
    pulses = noise(5, length) + 3
    assert_allclose(psd(pulses), reference.psd(pulses), rtol=0, atol=1e-13)


@pytest.mark.parametrize("dtype", [*"bBhHiIlLqQefdg?", ">i2", ">f8"])
def test_any_real_type(dtype):
    pulses = (
        np.random.default_rng(0).integers(0, 2 if dtype == "?" else 100, (20, 50)).astype(dtype)
    )
    spectra = psd(pulses)
    narrow = pulses.dtype.itemsize <= 2 or pulses.dtype == np.float32
    assert spectra.dtype == (np.float32 if narrow else np.float64)
    assert_allclose(spectra, scipy_psd(pulses), rtol=0, atol=1e-6 if narrow else 1e-12)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_any_memory_layout(dtype, layouts):
    pulses = (noise(37, 50) * 1000).astype(dtype)
    for other in layouts(pulses):
        assert_array_equal(psd(other), psd(pulses))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_result_is_independent_of_batch_and_threads(dtype):
    pulses = noise(4000, 200).astype(dtype)
    whole = psd(pulses, threads=1)
    assert_array_equal(psd(pulses, threads=3), whole)
    for count in range(35):
        assert_array_equal(psd(pulses[5 : 5 + count]), whole[5 : 5 + count])
    assert_array_equal(psd(pulses[7]), whole[7])


@pytest.mark.parametrize(
    ("dtype", "gain"), [("f4", 1e-30), ("f4", 1e36), ("f8", 1e-300), ("f8", 1e300)]
)
def test_unit_is_irrelevant(dtype, gain):
    pulses = noise(4, 200)
    assert_allclose(psd((pulses * gain).astype(dtype)), psd(pulses), rtol=0, atol=1e-6)


def test_a_large_offset_costs_no_precision():
    counts = np.random.default_rng(0).integers(-3, 4, (16, 200))
    assert_allclose(psd((counts + 60000).astype("u2")), psd(counts), rtol=0, atol=1e-7)


@pytest.mark.parametrize("length", [200, 202, 255, 256])
def test_exact_zeros_are_the_same_in_both_precisions(length):
    divisor = 2 if length % 2 == 0 else 5
    counts = np.tile(np.random.default_rng(0).integers(-900, 900, (40, length // divisor)), divisor)
    zeros = reference.psd(counts) == 0
    assert zeros.mean() > 0.45
    assert_array_equal(psd(counts.astype("i2")) == 0, zeros)
    assert_array_equal(psd(counts * 0.001) == 0, zeros)


@pytest.mark.parametrize("level", [0, 0.1, -3e7])
@pytest.mark.parametrize("length", [1, 17, 200])
def test_a_flat_pulse_gives_zeros(level, length):
    assert not psd(np.full((2, length), level)).any()
    assert not psd(np.full((2, length), level, dtype="f4")).any()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("length", [1, 2, 17, 200])
def test_a_value_that_is_not_finite_is_refused_by_row(bad, length):
    for column in {0, length // 2, length - 1}:
        pulses = noise(30, length)
        pulses[21, column] = bad
        with pytest.raises(ValueError, match=r"row 21 .* NaN or infinity"):
            psd(pulses)


@pytest.mark.parametrize(
    ("pulses", "cause"),
    [
        (np.zeros((2, 3, 4)), "shape"),
        (np.zeros((2, 0)), "length"),
        (np.broadcast_to(0.0, (1, 2**20 + 1)), "length"),
        (np.zeros((2, 4), complex), "real numbers"),
        ([[1, 2, 3], [1, 2]], "row 1"),
        (np.ma.masked_equal([[1, 2, 3]], 2), "masked"),
    ],
)
def test_bad_input_names_its_cause(pulses, cause):
    with pytest.raises(ValueError, match=cause):
        psd(pulses)


@pytest.mark.parametrize("threads", [0, -1, 1.5])
def test_bad_thread_counts_are_refused(threads):
    with pytest.raises(ValueError, match="threads"):
        psd(noise(1, 8), threads=threads)
