import os
from itertools import cycle

import numpy as np
import peers
import pycwt
import pytest
import pywt
import workloads
from numpy.testing import assert_allclose
from workloads import LOOP_FS

import pdfast

os.environ["SSQ_PARALLEL"] = "0"  # ssqueezepy's switch for one thread

GRID = pdfast.cwt(np.zeros(2564), LOOP_FS).frequencies
SCALES = 6 * LOOP_FS / (2 * np.pi * GRID)
# Peers treat Nyquist and the record's edges in their own ways, so answers are compared inside.
ROWS, COLUMNS = slice(15, 50), slice(500, -500)
FEATURES = "mirror_features, 64 float32 pairs of 2564"


def pycwt_coherence(pair):
    x, y = pair.astype("f8")
    return pycwt.wct(x, y, 1, dj=0.1, s0=SCALES[0], J=len(SCALES) - 1, sig=False)[0]


def bench_mirror_features(timed):
    pairs = workloads.pairs()
    result = timed(FEATURES, "pdfast", lambda: pdfast.mirror_features(pairs, LOOP_FS, threads=1))
    assert_allclose(result, pdfast.mirror_features(pairs.astype("f8"), LOOP_FS), rtol=0, atol=2e-3)


def bench_scipy_features(timed):
    pairs, peer = workloads.pairs(), peers.MirrorFeatures(2564, SCALES)
    doubles = pairs.astype("f8")
    result = timed(
        FEATURES,
        "float64 SciPy, batched FFTs",
        lambda: np.array([peer(pair) for pair in doubles]),
        target=35,
    )
    assert_allclose(
        result[:, ROWS], pdfast.mirror_features(pairs, LOOP_FS)[:, ROWS], rtol=0, atol=2e-3
    )


def bench_pycwt(timed):
    pairs = workloads.pairs()

    def run():
        for pair in pairs:
            last = pycwt_coherence(pair)
        return last

    result = timed(FEATURES, "pycwt.wct(sig=False)", run, target=70)
    # Its box in scale is 1.1 octaves wide with half weights at the ends, which is our 1.0.
    ours = pdfast.coherence(*pairs[-1], LOOP_FS, scale_window=1.0).coherence
    assert abs(result - ours)[ROWS, COLUMNS].mean() < 0.05


def ssqueezepy_cwt(dtype):
    import ssqueezepy

    wavelet = ssqueezepy.Wavelet(("morlet", {"mu": 6, "dtype": dtype}))
    return lambda x: ssqueezepy.cwt(x, wavelet, scales=SCALES, cache_wavelet=True)[0]


def fcwt_cwt(dtype):
    """Without stored plans or normalisation, which is its fastest form."""
    if dtype != "float32":
        pytest.skip("fCWT has only float32")
    fcwt = pytest.importorskip("fcwt", exc_type=ImportError)  # It needs the system's FFTW.
    wavelet = fcwt.Morlet(6 / (2 * np.pi))
    scales = fcwt.Scales(wavelet, fcwt.FCWT_LOGSCALES, 2, 2 * GRID[-1] / LOOP_FS, 1, len(GRID))
    engine = fcwt.FCWT(wavelet, 1, False, False)

    def transform(x, _kept_alive=wavelet):
        coefficients = np.empty((len(GRID), len(x)), np.complex64)
        engine.cwt(x, scales, coefficients)
        return coefficients

    return transform


@pytest.mark.parametrize("contender", ["pdfast", "fCWT", "ssqueezepy", "pywt.cwt"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def bench_cwt(timed, contender, dtype):
    x = np.random.default_rng(0).normal(size=2564).astype(dtype)
    name = f"cmor2.0-{6 / (2 * np.pi):.9f}"
    transform = {
        "pdfast": lambda _: lambda x: pdfast.cwt(x, LOOP_FS, threads=1).coefficients,
        "fCWT": fcwt_cwt,
        "ssqueezepy": ssqueezepy_cwt,
        "pywt.cwt": lambda _: lambda x: pywt.cwt(x, SCALES, name, method="fft")[0],
    }[contender](dtype)
    work = f"cwt, 89 x 2564, {dtype}"
    target = {("fCWT", "float32"): 2, ("ssqueezepy", "float64"): 2.5}.get((contender, dtype))
    result = abs(timed(work, contender, lambda: transform(x), target=target))[ROWS, COLUMNS]
    expected = abs(pdfast.cwt(x.astype("f8"), LOOP_FS).coefficients)[ROWS, COLUMNS]
    # Each library scales a row in its own way, and PyWavelets shifts it by up to half a sample.
    result, expected = (a / a.mean(axis=1, keepdims=True) for a in (result, expected))
    assert abs(result - expected).mean() < {"pywt.cwt": 0.05, "fCWT": 1e-3}.get(contender, 1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def bench_cwt_with_no_kept_plan(timed, dtype):
    """The lengths take turns, so each call makes its plan."""
    x, lengths = np.random.default_rng(0).normal(size=2564).astype(dtype), cycle([2564, 2563])
    result = timed(
        f"cwt, 89 x 2564, {dtype}",
        "itself on a first call",
        lambda: pdfast.cwt(x[: next(lengths)], LOOP_FS, threads=1),
    )
    assert len(result.coefficients) == 89
