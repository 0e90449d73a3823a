"""The default detector on a live stream."""

import numpy as np
import pytest
import workloads
from markdown_table import duration
from workloads import STREAM_FS

import pdfast

HEADER = ("Scoring", "Result")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("views", ["multi", "single"])
def bench_scanner(benchmark, tables, views, threads):
    detector, windows = workloads.detector(threads, views=views), workloads.counts()
    scanner = pdfast.Scanner(detector, STREAM_FS)
    events = benchmark(scanner.feed, windows.ravel())
    assert np.array_equal(events["score"], detector.decision_function(windows))
    work = f"Scanner, 200 MS/s int16, {views} ({detector.n_support_} vectors), {threads} thread(s)"
    multiple = windows.size / STREAM_FS / benchmark.stats.stats.min
    tables[HEADER].append((work, f"{multiple:.2f}x real time"))


@pytest.mark.parametrize("views", ["multi", "single"])
def bench_one_pulse(benchmark, tables, views):
    detector, windows = workloads.detector(None, views=views), workloads.counts()
    score = benchmark(detector.decision_function, windows[:1])
    assert score == detector.decision_function(windows)[0]
    tables[HEADER].append((f"One pulse, {views}, median", duration(benchmark.stats.stats.median)))
