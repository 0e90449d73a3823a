"""Whole commands, from start-up to the report, each in a new process at two sizes."""

import subprocess
import sys
import time

import numpy as np
import pytest
import workloads
from markdown_table import duration

import pdfast

HEADER = ("Command", "Input", "Time", "Peak memory", "At ten times the size", "Its peak memory")
FS = 20e6


# The process reads its own peak, because getrusage would give that of its parent.
COMMAND = """
import pathlib, re, pdfast.cli
pdfast.cli.main()
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it takes Linux's /proc")


@pytest.fixture(autouse=True)
def every_core(one_thread, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")


def cost(*arguments):
    """The best of two runs' seconds, and the peak of resident memory, mapped files included."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        said = subprocess.check_output(
            [sys.executable, "-c", COMMAND, *map(str, arguments)], text=True
        )
        times.append(time.perf_counter() - start)
        assert "Source 1: " in said
        assert "No partial discharge found" not in said
    return duration(min(times)), f"{int(said.split()[-1]) / 1024:.0f} MB"


def write_record(path, samples):
    both = workloads.capture(samples, FS)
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
    pdfast.save(workloads.triggered_detector(FS), tmp_path / "model")
    words = [command, *[tmp_path / "model"] * (command == "detect"), tmp_path / name]
    costs = []
    for size in (samples, 10 * samples):
        write_record(tmp_path / name, size)
        costs += cost(*words, "--fs", FS, "--sync", 1, "--report", tmp_path / "report.html")
    tables[HEADER].append((command, f"{samples:,} samples and their sync, {name[1:]}", *costs))


def bench_many_pulses(tables, tmp_path):
    costs = []
    for count in (10**5, 10**6):
        np.savez(tmp_path / "a.npz", **workloads.many_pulses(count, FS))
        costs += cost("diagnose", tmp_path / "a.npz", "--report", tmp_path / "report.html")
    tables[HEADER].append(("diagnose", "100,000 float32 pulses of 200 samples, .npz", *costs))
