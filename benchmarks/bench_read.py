"""Reading a long CSV: a time column and two channels, as a scope writes them."""

import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pdfast

os.environ["POLARS_MAX_THREADS"] = "1"  # It is read once, when polars is imported.

ROWS, FS = 10_000_000, 2.5e8
WORK = "read, CSV of 10 million rows of 3 columns"


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """The file, and the volts in it."""
    volts = np.random.default_rng(0).integers(-20_000, 20_000, (2, ROWS)) / 1e5
    path = tmp_path_factory.mktemp("read") / "capture.csv"
    table = np.column_stack([np.arange(ROWS) / FS, *volts])
    np.savetxt(path, table, "%.8e,%.5f,%.5f", header="Time (s),CH1 (V),CH2 (V)", comments="")
    yield path, volts
    path.unlink()


def bench_read(timed, capture):
    path, volts = capture
    recording = timed(WORK, "pdfast", lambda: pdfast.read(path))
    assert_array_equal(recording.samples[0], volts)
    assert recording.fs == FS


def bench_loadtxt(timed, capture):
    path, volts = capture
    table = timed(
        WORK, "numpy.loadtxt", lambda: np.loadtxt(path, delimiter=",", skiprows=1), target=1.5
    )
    assert_array_equal(table[:, 1:].T, volts)


def bench_polars(timed, capture):
    import polars

    path, volts = capture
    assert polars.thread_pool_size() == 1
    frame = timed(WORK, "polars, one thread", lambda: polars.read_csv(path))
    assert_array_equal(frame.to_numpy()[:, 1:].T, volts)
