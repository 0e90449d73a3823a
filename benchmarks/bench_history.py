"""Adding to a history, when it is short and when it is long."""

import statistics
import time
from datetime import UTC, datetime, timedelta

from markdown_table import duration

import pdfast
from pdfast import simulate

HEADER = ("History.add", "Time", "The file, for each capture")


def bench_adding(tables, tmp_path):
    records = [
        simulate.record(10**6, fs=5e6, discharges=300, interference=200, seed=seed)
        for seed in range(10)
    ]
    diagnoses = [pdfast.diagnose(r.signal, fs=r.fs, sync=r.sync) for r in records]
    path, start, seconds = tmp_path / "history", datetime(2026, 1, 1, tzinfo=UTC), []
    with pdfast.History(path) as history:
        for number in range(1, 10_001):
            began = time.perf_counter()
            history.add(diagnoses[number % 10], start + timedelta(hours=number))
            seconds.append(time.perf_counter() - began)
            if number in (100, 10_000):
                cost = duration(statistics.median(seconds[-30:]))
                size = f"{path.stat().st_size / number / 1000:.1f} kB"
                tables[HEADER].append((f"The {number:,}th capture", cost, size))
