"""How near each kernel comes to the machine's peak, and how it grows with its input."""

import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import workloads
from markdown_table import duration
from workloads import LOOP_FS

import pdfast

FFT_200 = 2.5 * 200 * np.log2(200)  # the usual count for a real FFT


def best_time(function):
    return min(timeit.repeat(function, number=1, repeat=15))


@cache
def peak_flops(dtype):
    a = np.ones((1500, 1500), dtype)
    return 2 * len(a) ** 3 / best_time(partial(np.matmul, a, a, out=a.copy()))


@cache
def peak_bandwidth():
    a = np.ones(2**25)
    return 2 * a.nbytes / best_time(partial(np.copyto, a.copy(), a))


def job(name):
    """The call, its input, its precision, and its floating-point operations for each input row."""
    if name == "psd":
        return partial(pdfast.psd, threads=1), workloads.volts(), "f8", FFT_200
    if name == "kl_kernel":
        call = partial(pdfast.kl_kernel, q=workloads.spectra(1), sigma=0.5, threads=1)
        return call, workloads.spectra(0), "f8", 4000 * (4 * 101 + 26)  # 26 for the exponential
    if name == "decision_function":
        detector = workloads.detector()
        sizes = [model.support.shape for model in detector.models_]
        flops = FFT_200 + sum(vectors * (4 * bins + 16) for vectors, bins in sizes)
        return (
            detector.decision_function,
            np.tile(workloads.counts(), (3, 1))[:100_000],
            "f4",
            flops,
        )
    if name == "cwt":  # An FFT for each row; the last 58 rows also take 30 a cell to interpolate.
        ffts = ((4, 5376), (32, 3072), (10, 2048), (10, 1024), (10, 512), (28, 256))
        flops = sum(count * 5 * n * np.log2(n) for count, n in ffts) / 2564 + 58 * 30
        record = workloads.pairs()[0, 0]
        return lambda x: pdfast.cwt(x, LOOP_FS, threads=1).coefficients, record, "f4", flops
    # For each cell, about 58 to filter, 12 for the box, 50 to spread and 55 for FFTs and the rest.
    call = partial(pdfast.mirror_features, fs=LOOP_FS, threads=1)
    return call, workloads.pairs(), "f4", 175 * 89 * 2564


KERNELS = ["psd", "kl_kernel", "decision_function", "cwt", "mirror_features"]


@pytest.mark.parametrize("name", KERNELS)
def bench_share_of_peak(benchmark, tables, name):
    call, given, dtype, flops = job(name)
    result = benchmark(call, given)
    assert np.isfinite(result).all()
    seconds = benchmark.stats.stats.min
    header = (
        "Kernel",
        f"Share of GEMM's {peak_flops('f8') / 1e9:.0f} (float64) or "
        f"{peak_flops('f4') / 1e9:.0f} (float32) GFLOP/s",
        f"Share of a copy's {peak_bandwidth() / 1e9:.0f} GB/s",
    )
    arithmetic = flops * len(given) / seconds / peak_flops(dtype)
    memory = (given.nbytes + result.nbytes) / seconds / peak_bandwidth()
    tables[header].append((name, f"{arithmetic:.0%}", f"{memory:.0%}"))


def resident(field):
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split(f"{field}:")[1].split()[0])


def time_and_memory(call, given, times):
    """In a new process: seconds, and peak bytes beyond the input and the output."""
    given = np.concatenate([given] * times)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = resident("VmRSS"), time.perf_counter()
    result = call(given)
    return time.perf_counter() - start, max(resident("VmHWM") - before - result.nbytes, 0)


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="it takes Linux's /proc")
@pytest.mark.parametrize("name", [name for name in KERNELS if name != "cwt"])
def bench_ten_times_the_size(tables, name):
    call, given, *_ = job(name)
    row = [name, f"{len(given):,}"]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for times in (1, 10):
            runs = [pool.submit(time_and_memory, call, given, times).result() for _ in range(2)]
            seconds, extra = min(runs)
            assert extra < 100e6
            row += [duration(seconds), f"{extra / 1e6:.1f} MB"]
    header = ("Kernel", "Rows", "Time", "Extra memory", "Time at 10x", "Extra memory at 10x")
    tables[header].append(row)
