import timeit
from functools import cache

import numpy as np
import peers
import pytest
import workloads
from markdown_table import duration
from numpy.testing import assert_allclose
from scipy.signal import periodogram

import pdfast
from pdfast.models.one_class import NU_GRID, SIGMA_GRID
from pdfast.models.surrogates import surrogates


@cache
def strict_detector():
    return pdfast.NoiseDetector(false_alarm=0.001, threads=1).fit(workloads.counts(10_000, seed=1))


@pytest.mark.parametrize("contender", ["pdfast", "scipy.fft.rfft in blocks of 512"])
@pytest.mark.parametrize(("dtype", "target"), [("float64", 3), ("float32", 4.5)])
def bench_psd(timed, contender, dtype, target):
    pulses = workloads.volts().astype(dtype)
    run = (
        (lambda: pdfast.psd(pulses, threads=1))
        if contender == "pdfast"
        else lambda: peers.psd(pulses)
    )
    result = timed(f"psd, 40,000 x 200, {dtype}", contender, run, target=target)
    power = periodogram(pulses.astype("f8"))[1]
    assert_allclose(
        result,
        power / power.sum(axis=1, keepdims=True),
        rtol=0,
        atol=1e-12 if dtype == "float64" else 1e-6,
    )


@pytest.mark.parametrize("contender", ["pdfast", "GEMM and exp"])
@pytest.mark.parametrize("sets", ["one set", "two sets"])
def bench_kl_kernel(timed, contender, sets):
    p, q = workloads.spectra(0), workloads.spectra(0 if sets == "one set" else 1)
    ours, theirs = (
        lambda: pdfast.kl_kernel(p, q, sigma=0.5, threads=1),
        lambda: peers.kl_kernel(p, q, 0.5),
    )
    result = timed(
        f"kl_kernel, 4000 x 4000 x 101, float64, {sets}",
        contender,
        ours if contender == "pdfast" else theirs,
        target=1.8 if sets == "one set" else None,
    )
    assert_allclose(result, (theirs if contender == "pdfast" else ours)(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("threads", [2, 1])
@pytest.mark.parametrize("sets", ["one set", "two sets"])
def bench_kl_kernel_on_two_threads(timed, threads, sets):
    p, q = workloads.spectra(0), workloads.spectra(1) if sets == "two sets" else None
    contender = "pdfast" if threads == 2 else "itself on one"
    result = timed(
        f"kl_kernel on two threads, {sets}",
        contender,
        lambda: pdfast.kl_kernel(p, q, sigma=0.5, threads=threads),
        target=1.7,
    )
    assert np.array_equal(result, pdfast.kl_kernel(p, q, sigma=0.5, threads=3 - threads))


@pytest.mark.parametrize("contender", ["pdfast", "float32 NumPy in blocks"])
@pytest.mark.parametrize("options", [{}, {"sigma": 2, "nu": 0.02}], ids=["defaults", "wide"])
def bench_decision_function(timed, contender, options):
    detector, windows = workloads.detector(views="single", **options), workloads.counts()
    run = (
        detector.decision_function
        if contender == "pdfast"
        else lambda x: peers.decision_function(detector, x)
    )
    work = f"decision_function, 40,000 int16 windows, one view of {detector.n_support_} vectors"
    result = timed(work, contender, lambda: run(windows))
    # The peer has no zero rule, so it is right only where no bin but DC is zero.
    comparable = pdfast.psd(windows)[:, 1:].all(axis=1)
    assert comparable.mean() > 0.99
    assert_allclose(
        result[comparable], detector.decision_function(windows.astype("f8"))[comparable], atol=2e-3
    )


@pytest.mark.parametrize("contender", ["pdfast", "decision_function"])
def bench_is_pd(timed, contender):
    detector, windows = strict_detector(), workloads.counts()
    ours, theirs = lambda: detector.is_pd(windows), lambda: detector.decision_function(windows) <= 0
    work = "is_pd, 40,000 int16 windows, default detector at 0.1%"
    result = timed(work, contender, ours if contender == "pdfast" else theirs, target=2.5)
    assert np.array_equal(result, (theirs if contender == "pdfast" else ours)())


def bench_one_pulse_a_call(benchmark, tables):
    detector, windows = strict_detector(), workloads.counts()
    singles = np.split(windows[:1000], 1000)
    scores = benchmark(lambda: [detector.decision_function(one) for one in singles])
    assert np.array_equal(np.concatenate(scores), detector.decision_function(windows)[:1000])
    if benchmark.stats:
        call = benchmark.stats.stats.min / len(singles)
        batch = min(timeit.repeat(lambda: detector.decision_function(windows), number=1, repeat=7))
        times = call / (batch / len(windows))
        header = ("One pulse a call", "Time", "Times its share of a batch of 40,000", "Target")
        target = "at most 35" + ", missed" * (times > 35)
        tables[header].append(("decision_function", duration(call), f"{times:.3g}", target))


@pytest.mark.parametrize("contender", ["pdfast", "NumPy and scikit-learn's OneClassSVM"])
@pytest.mark.parametrize("job", ["fit", "grid search"])
def bench_training(timed, contender, job):
    noise = workloads.volts(1000, seed=1)
    options = {"sigma": "cv", "nu": "cv"} if job == "grid search" else {}
    faint, under = surrogates(noise, -3) if options else (noise[:0], [])
    folds = np.random.default_rng(0).permutation(len(noise)) % 10
    folds = np.concatenate([folds, folds[under]])

    def ours():
        return pdfast.NoiseDetector(views="single", threads=1, **options).fit(noise).log_rho_[0]

    run = (
        ours
        if contender == "pdfast"
        else lambda: peers.fit(noise, faint, folds, SIGMA_GRID, NU_GRID)
    )
    assert timed(f"{job}, 1,000 pulses, one view", contender, run) == pytest.approx(
        ours(), rel=0.01
    )
