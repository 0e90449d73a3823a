from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import pywt
import reference
from numpy.testing import assert_allclose, assert_array_equal

from pdfast import cwt, xwt


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_papers_grid():
    frequencies = cwt(noise(2564), 1.25e9).frequencies
    assert len(frequencies) == 89
    assert_allclose(frequencies[[0, 34, 74, 88]], [625e6, 59.2e6, 3.70e6, 1.40e6], rtol=2e-3)


def test_grid_options():
    result = cwt(noise(4000), 1000, f_min=25, f_max=100, voices=2)
    assert_allclose(result.frequencies, 100 / 2 ** (np.arange(5) / 2))
    assert len(cwt(noise(2564), 1.25e9, f_min=1).frequencies) == 89


def test_every_length_to_512_matches_the_reference():
    for length in [*range(6, 513), 1021, 2564]:
        x = noise(length, seed=length) + 2
        result = cwt(x, 1, voices=2)
        expected = reference.cwt(x, reference.scales(result.frequencies, 1))
        assert_allclose(result.coefficients, expected, rtol=0, atol=1e-12, err_msg=str(length))
        single = cwt(x.astype("f4"), 1, voices=2).coefficients
        assert single.dtype == np.complex64
        assert_allclose(single, expected, rtol=0, atol=5e-6, err_msg=str(length))


@pytest.mark.parametrize("seed", range(24))
def test_it_matches_the_reference_on_any_grid(seed):
    rng = np.random.default_rng(seed)
    length = 20_011 if seed == 0 else int(rng.integers(200, 6000))
    f_max = rng.choice([0.5, rng.uniform(0.02, 0.5)])
    f_min = rng.choice([1e-9, f_max * rng.uniform(0.05, 1)])
    options = {"f_min": f_min, "f_max": f_max, "voices": int(rng.integers(1, 14))}
    # Strong first and last samples test the reflection, and an alternating sign Nyquist.
    x = noise(length, seed=seed) + (seed % 2) * (-1) ** np.arange(length)
    x[[0, -1]] = 5, -5
    result = cwt(x.astype("f4"), 1, **options)
    expected = reference.cwt(x, reference.scales(result.frequencies, 1))
    assert_allclose(result.coefficients, expected, rtol=0, atol=5e-6)
    assert_allclose(cwt(x, 1, **options).coefficients, expected, rtol=0, atol=1e-12)


def test_it_holds_for_a_tone_in_any_row():
    # A tone puts all its power where the interpolation of coarse rows could alias it.
    for frequency in np.geomspace(0.002, 0.49, 25):
        x = np.cos(2 * np.pi * frequency * np.arange(1500))
        result = cwt(x.astype("f4"), 1, voices=4)
        expected = reference.cwt(x, reference.scales(result.frequencies, 1))
        assert_allclose(result.coefficients, expected, rtol=0, atol=5e-6)
        assert_allclose(cwt(x, 1, voices=4).coefficients, expected, rtol=0, atol=1e-12)


def test_a_unit_cosine_has_magnitude_one_and_its_own_phase():
    angle = 2 * np.pi * 62.5 * np.arange(2000) / 1000
    assert_allclose(
        cwt(np.cos(angle), 1000).coefficients[30, 500:1500], np.exp(1j * angle[500:1500])
    )


def test_matches_pywavelets():
    x = noise(2048)
    scales = np.array([16, 32, 64])
    theirs = pywt.cwt(x, scales, f"cmor2.0-{6 / (2 * np.pi):.9f}", precision=20)[0]
    # Theirs has L2 scaling, and averages the wavelet over one sample, half a sample away.
    w = 2 * np.pi * np.fft.rfftfreq(2048)
    averaged = np.fft.irfft(np.fft.rfft(x) * np.sinc(w / (2 * np.pi)) * np.exp(-0.5j * w))
    ours = cwt(averaged, 1, f_max=6 / (2 * np.pi * 16), voices=1).coefficients[:3]
    expected = theirs * 2 / np.sqrt(scales[:, None])
    assert_allclose(ours[:, 600:-600], expected[:, 600:-600], rtol=0, atol=1e-5)


def test_matches_torrence_and_compo(data_folder):
    sst = np.loadtxt(data_folder / "wavelet/sst_nino3.dat")
    lines = (data_folder / "wavelet/tc_wavetest_output.txt").read_text("utf-8").splitlines()
    table = np.array(
        [row for line in lines if len(row := line.split()) == 8 and row[0].isdigit()], float
    )
    # From 4 samples, clear of Nyquist, to 54, where sample 251 is still clear of the edges.
    table = table[8:24]
    result = cwt(sst, 4, f_max=6 / (2 * np.pi), voices=4)
    scales = reference.scales(result.frequencies[:16], 4)
    ours = result.coefficients[:16, 251]
    assert_allclose(scales / 4, table[:, 1], atol=1e-3)
    assert_allclose(abs(ours) ** 2 * scales * np.sqrt(np.pi) / 2, table[:, 3], rtol=0, atol=2e-3)
    assert_allclose(np.angle(ours, deg=True), table[:, 4], rtol=0, atol=0.1)


@pytest.mark.parametrize("length", [31, 501])
def test_a_centred_impulse_gives_a_symmetric_magnitude(length):
    result = cwt(np.eye(length)[length // 2], 1)
    assert_allclose(abs(result.coefficients), abs(result.coefficients[:, ::-1]), atol=1e-14)
    assert_array_equal(result.cone, result.cone[::-1])


def test_the_cone_is_one_e_folding_time_from_the_edge():
    cone = cwt(noise(1000), 1e6).cone
    assert np.sqrt(2) * reference.scales(cone[99], 1e6) == pytest.approx(99.5)


def test_xwt_is_the_product_of_the_transforms():
    x, y = noise(2, 333)
    expected = cwt(x, 1).coefficients * cwt(y, 1).coefficients.conj()
    assert_allclose(xwt(x, y, 1).coefficients, expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("length", [77, 333, 1024, 2564])
def test_float32_xwt_is_the_product_of_the_transforms(length):
    x, y = noise(2, length).astype("f4")
    expected = cwt(x, 1).coefficients * cwt(y, 1).coefficients.conj()
    assert_allclose(xwt(x, y, 1).coefficients, expected, rtol=1e-6)


def test_result_is_independent_of_threads_and_layout(layouts):
    x = (noise(5000) * 100).astype("i2")
    whole = cwt(x, 1, threads=1).coefficients
    for other in layouts(x):
        assert_array_equal(cwt(other, 1, threads=3).coefficients, whole)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (noise(5), {}, "too short"),
        (noise(0), {}, "too short"),
        (noise(2, 100), {}, "one record"),
        (np.r_[noise(40), np.nan], {}, "sample 40 .* NaN"),
        (noise(100), {"f_max": 501}, "Nyquist"),
        (noise(100), {"f_min": 200, "f_max": 100}, "reversed"),
        (noise(100), {"voices": 0}, "voices"),
        (np.broadcast_to(0.0, 1_000_000), {}, "too large"),
        (np.broadcast_to(0.0, 10**10), {}, "too large"),
    ],
)
def test_bad_input_names_its_cause(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        cwt(x, 1000, **options)


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="unequal lengths: 100 and 99"):
        xwt(noise(100), noise(99), 1)


def test_a_kept_plan_serves_only_its_own_length_and_scales():
    cases = [(noise(n), f_max) for n in (900, 901) for f_max in (0.5, 0.49)] * 8

    def error(case):
        result = cwt(case[0], 1, f_max=case[1], voices=2)
        expected = reference.cwt(case[0], reference.scales(result.frequencies, 1))
        return abs(result.coefficients - expected).max()

    with ThreadPoolExecutor(3) as pool:
        assert max(pool.map(error, cases)) < 1e-12
