"""Whole commands, from start-up to the report, each in a new process at two sizes."""

import subprocess
import sys
import time

import numpy as np
import pytest
from markdown_table import duration

import pdfast
from pdfast import simulate

HEADER = ("Command", "Input", "Time", "Peak memory", "At ten times the size", "Its peak memory")
FS = 20e6


# The process reads its own peak, because getrusage would give that of its parent.
COMMAND = """
import pathlib, re, pdfast.cli
pdfast.cli.main()
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's /proc")


def cost(*arguments):
    """The best of two runs' seconds, and the peak of resident memory, mapped files included."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        said = subprocess.check_output(
            [sys.executable, "-c", COMMAND, *map(str, arguments)], text=True
        )
        times.append(time.perf_counter() - start)
        assert "Partial discharge found" in said or "Possible partial discharge" in said
    return duration(min(times)), f"{int(said.split()[-1]) / 1024:.0f} MB"


def counts(samples, **contents):
    record = simulate.record(samples, fs=FS, **contents)
    return np.array([record.signal * 1e5, record.sync * 1e4]).round().astype(np.int16)


def write_record(path, samples):
    """A pulse every 10,000 samples, three in ten of them discharges."""
    both = counts(samples, discharges=3 * samples // 10**5, interference=7 * samples // 10**5)
    if path.suffix == ".npy":
        np.save(path, both[None])
        return
    import polars

    signal, sync = both
    columns = {"Time (s)": np.arange(samples) / FS, "CH1": signal, "CH2": sync}
    polars.DataFrame(columns).write_csv(path, float_scientific=True, float_precision=8)


@pytest.mark.parametrize("command", ["diagnose", "detect"])
@pytest.mark.parametrize(("name", "samples"), [("a.npy", 10_000_000), ("a.csv", 1_000_000)])
def bench_record(tables, tmp_path, command, name, samples):
    noise = pdfast.cut(counts(10**6, interference=1000, seed=1)[0], fs=FS, trigger="auto")
    pdfast.save(pdfast.NoiseDetector().fit(noise), tmp_path / "model")
    words = [command, *[tmp_path / "model"] * (command == "detect"), tmp_path / name]
    costs = []
    for size in (samples, 10 * samples):
        write_record(tmp_path / name, size)
        costs += cost(*words, "--fs", FS, "--sync", 1, "--report", tmp_path / "report.html")
    tables[HEADER].append((command, f"{samples:,} samples and their sync, {name[1:]}", *costs))


def bench_many_pulses(tables, tmp_path):
    record = simulate.record(70_000_000, fs=FS, discharges=10_000, interference=90_000)
    pulses = pdfast.cut(record.signal, fs=FS, trigger="auto", sync=record.sync)
    rng, costs = np.random.default_rng(0), []
    for copies in (1, 10):
        waveforms = np.tile(pulses.waveforms, (copies, 1))
        waveforms += rng.standard_normal(waveforms.shape, "f4") * np.float32(3e-4)
        times = (pulses.time_s + 3.5 * np.arange(copies)[:, None]).ravel()
        columns = {"time_s": times, "phase_deg": np.tile(pulses.phase_deg, copies)}
        np.savez(tmp_path / "a.npz", waveforms=waveforms, fs=FS, **columns)
        costs += cost("diagnose", tmp_path / "a.npz", "--report", tmp_path / "report.html")
    tables[HEADER].append(("diagnose", "100,000 float32 pulses of 200 samples, .npz", *costs))
