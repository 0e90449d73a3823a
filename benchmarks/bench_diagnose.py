"""The whole of a diagnosis, each beside the least that another program would have to do."""

import subprocess
import sys
import tracemalloc
from functools import cache

import numpy as np
import peers
import pytest
import workloads
from scipy.fft import rfft
from workloads import STREAM_FS

import pdfast

FINDER = "the SciPy finder"
SAMPLES, CHUNK = 40_000_000, 2**20
LONG = "diagnose with a sync, 40 million int16 samples at 200 MS/s"
HOURS = "diagnose, 3,000 pulses over five hours, folded"
STREAM = "Scanner with no model and take(), on those samples"
REAL_TIME = ("Stream of int16 at 200 MS/s", "Threads", "Multiple of real time")


@cache
def long_capture():
    return workloads.capture(SAMPLES, STREAM_FS)


def diagnosed():
    signal, sync = long_capture()
    return pdfast.diagnose(signal, fs=STREAM_FS, sync=sync)


def streamed():
    scanner = pdfast.Scanner(fs=STREAM_FS)
    for start in range(0, SAMPLES, CHUNK):
        scanner.feed(*long_capture()[:, start : start + CHUNK])
    return scanner.take()


def bench_long_capture(timed, known):
    assert timed(LONG, "pdfast", diagnosed).verdict.outcome == "found"
    known(LONG, "pdfast", STREAM, "diagnose", target=0.83)
    known(LONG, "pdfast", f"{LONG}, two threads", "itself on one", target=1.6)


def bench_scipy_finder(timed, known):
    signal = long_capture()[0]
    taps, level = peers.whitening(signal[: 10**6])
    peaks = timed(LONG, FINDER, lambda: peers.find_pulses(signal, taps, level), target=8)
    assert len(peaks) == pytest.approx(SAMPLES / 10**4, rel=0.5)
    known(LONG, FINDER, HOURS, f"{FINDER} on 40 million samples", target=0.5)


def bench_two_threads(timed, monkeypatch):
    alone = diagnosed()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    diagnosis = timed(f"{LONG}, two threads", "pdfast", diagnosed)
    assert diagnosis.events.tobytes() == alone.events.tobytes()


@pytest.mark.parametrize("threads", [1, 2])
def bench_finder_on_threads(timed, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    signal, contender = long_capture()[0], "pdfast" if threads == 2 else "itself on one"
    work = 'cut(trigger="auto") on those samples, two threads'
    pulses = timed(work, contender, lambda: pdfast.cut(signal, fs=STREAM_FS, trigger="auto"))
    assert len(pulses) == pytest.approx(SAMPLES / 10**4, rel=0.05)


def bench_stream(benchmark, timed, tables):
    assert timed(STREAM, "pdfast", streamed).verdict == diagnosed().verdict
    multiple = SAMPLES / STREAM_FS / benchmark.stats.stats.min
    tables[REAL_TIME].append(("Scanner with no model, and take()", 1, f"{multiple:.2f}"))


def bench_hours(timed, tables):
    pulses = pdfast.Pulses(**workloads.sparse_pulses(3000, 5 * 3600))
    assert timed(HOURS, "pdfast", lambda: pdfast.diagnose(pulses)).verdict.outcome != "clear"
    tracemalloc.start()
    pdfast.diagnose(pulses)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    tables["Work", "Peak memory of its arrays"].append((HOURS, f"{peak / 1e6:.0f} MB"))


@pytest.mark.parametrize("contender", ["pdfast", "scipy.fft.rfft of them"])
def bench_million_pulses(timed, tmp_path, contender):
    pulses = pdfast.Pulses(**workloads.many_pulses(10**6))

    def reported():
        diagnosis = pdfast.diagnose(pulses)
        pdfast.write_report(tmp_path / "report.html", diagnosis)
        return diagnosis.pulses

    function = reported if contender == "pdfast" else lambda: rfft(pulses.waveforms)
    work = "diagnose and write_report, a million float32 pulses of 200 samples"
    assert len(timed(work, contender, function, target=0.1)) == 10**6


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


COMMANDS = {
    "pdfast diagnose, 10 million samples, in a new process": ([], 0.4),
    "pdfast diagnose --report, the same": (["--report", "report.html"], 0.33),
}


@pytest.mark.parametrize("work", COMMANDS)
@pytest.mark.parametrize("contender", ["pdfast", "import numpy, scipy.fft"])
def bench_command(timed, tmp_path, monkeypatch, work, contender):
    options, target = COMMANDS[work]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    np.save("a.npy", workloads.capture(10**7, 20e6)[None])
    ours = "-m", "pdfast", "diagnose", "a.npy", "--fs", 20e6, "--sync", 1, *options
    words = ours if contender == "pdfast" else ("-c", contender)
    said = timed(work, contender, lambda: python(*words), target=target)
    assert ("Partial discharge found" in said) == (contender == "pdfast")


@pytest.mark.parametrize("contender", ["pdfast", "pdfast diagnose"])
def bench_detect(timed, tmp_path, monkeypatch, contender):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", workloads.capture(10**7, 20e6)[None])
    pdfast.save(workloads.triggered_detector(20e6), "model")
    words = ("detect", "model") if contender == "pdfast" else ("diagnose",)
    said = timed(
        "pdfast detect, 10 million samples, in a new process",
        contender,
        lambda: python("-m", "pdfast", *words, "a.npy", "--fs", 20e6, "--sync", 1),
        target=0.5,
    )
    assert "Partial discharge found" in said


@pytest.mark.parametrize("contender", ["pdfast", "itself with no cable_m"])
def bench_locating(timed, contender):
    fs, length = 50e6, 1200
    made = pdfast.simulate.cable(length, [430], seconds=1, fs=fs, per_cycle=200)
    calibrator = pdfast.simulate.cable(length, seconds=0.03, fs=fs, charge_pc=5000).signal
    options = {"pc_per_unit": pdfast.charge_scale(calibrator, fs=fs, charge_pc=5000)}
    options |= {"cable_m": length} if contender == "pdfast" else {}
    diagnosis = timed(
        "diagnose with cable_m, 10,000 discharges in 50 million samples",
        contender,
        lambda: pdfast.diagnose(made.signal, fs=fs, sync=made.sync, **options),
        target=0.5,
    )
    assert (abs(diagnosis.sources[0].distance_m - 430) < 2) == (contender == "pdfast")


@pytest.mark.parametrize("contender", ["pdfast", "mirror_features alone"])
def bench_loops(timed, contender):
    pairs = np.concatenate([pdfast.simulate.pairs(200, discharge=is_pd) for is_pd in (True, False)])
    work, recording = (
        "diagnose with loops, 400 frames of 2 by 2,564",
        pdfast.Recording(pairs, 1.25e9),
    )
    if contender == "pdfast":
        diagnosis = timed(work, contender, lambda: pdfast.diagnose(recording, loops=(0, 1)))
        assert diagnosis.verdict.outcome == "found"
    else:
        features = timed(
            work, contender, lambda: pdfast.mirror_features(pairs, 1.25e9), target=0.67
        )
        assert len(features) == 400
