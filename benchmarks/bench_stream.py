"""Finding pulses, and the default detector on a live stream."""

import os
from pathlib import Path

import field
import numpy as np
import peers
import pytest
import workloads
from workloads import STREAM_FS

import pdfast

HEADER = ("Stream of int16 at 200 MS/s", "Threads", "Multiple of real time")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("keep", ["all", "flagged"])
def bench_scanner(benchmark, timed, tables, keep, threads):
    noise, windows = workloads.counts(10_000, seed=1), workloads.counts()
    detector = pdfast.NoiseDetector(false_alarm=0.001, threads=threads).fit(noise)
    scanner = pdfast.Scanner(detector, STREAM_FS, keep=keep)
    for _ in range(20):  # as in a stream that has run for a while
        scanner.feed(windows.ravel())
    work = f'Scanner(keep="flagged"), 40,000 windows, {threads} thread(s)'
    contender = "pdfast" if keep == "flagged" else 'itself with keep="all"'
    events = timed(work, contender, lambda: scanner.feed(windows.ravel()), target=3)
    scores = detector.decision_function(windows)
    assert np.array_equal(events["score"], scores if keep == "all" else scores[scores <= 0])
    multiple = windows.size / STREAM_FS / benchmark.stats.stats.min
    tables[HEADER].append((f'Scanner(keep="{keep}")', threads, f"{multiple:.2f}"))


@pytest.mark.parametrize("contender", ["pdfast", "the SciPy finder"])
def bench_automatic_trigger(timed, contender):
    if not os.environ.get("PDFAST_DATA"):
        pytest.skip("PDFAST_DATA does not name the folder with the antenna records")
    records = field.healthy(Path(os.environ["PDFAST_DATA"]))
    filters = [peers.whitening(record) for record in records]

    def ours():
        return [len(pdfast.cut(x, fs=field.ANTENNA_FS, trigger="auto")) for x in records]

    def peer():
        return [len(peers.find_pulses(x, *its)) for x, its in zip(records, filters, strict=True)]

    work = 'cut(trigger="auto"), 15 measured antenna records of 800,000 samples'
    counts = timed(work, contender, ours if contender == "pdfast" else peer, target=4)
    assert np.median(counts) <= 15 < max(counts)


@pytest.mark.parametrize("fs", [10e6, 200e6])
@pytest.mark.parametrize("contender", ["pdfast", "itself with no calibration"])
def bench_calibrated(timed, contender, fs):
    ramp = pdfast.simulate.ramp(20e6 / fs, fs=fs)
    calibrator = pdfast.simulate.calibrator(400_000, fs=fs, volts=0.5).signal
    options = {"pc_per_unit": pdfast.charge_scale(calibrator, fs=fs, charge_pc=100), "limit_pc": 10}
    options = options if contender == "pdfast" else {}
    work = f"diagnose with a calibration and a limit, 20 million samples at {fs / 1e6:g} MS/s"
    diagnosis = timed(
        work,
        contender,
        lambda: pdfast.diagnose(ramp.signal, fs=fs, sync=ramp.sync, **options),
        target=0.77,
    )
    assert (diagnosis.unit == "pC") == (contender == "pdfast")
