"""Nothing of the user's is lost, and nothing of ours is left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import pdfast
from pdfast import simulate


@pytest.fixture(autouse=True)
def files(run, detector):
    pdfast.save(detector, "site.model")
    for name in "ab":
        np.savetxt(f"{name}.csv", simulate.noise(120, seed=ord(name)), delimiter=",")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "detect site.model -o a.csv b.csv",
        "diagnose -o a.csv b.csv",
        "diagnose --report a.csv b.csv",
        "diagnose --json a.csv b.csv",
        "diagnose b.csv -o site.model",
        "fit -o a.csv b.csv",
        "recalibrate site.model -o a.csv b.csv",
        "train -o a.csv --class noise=b.csv pd=b.csv",
    ],
)
def test_a_forgotten_name_replaces_no_recording(run, line):
    before = contents()
    assert "will not replace" in run(line, 1).err
    assert contents() == before


def test_our_own_files_are_replaced_and_others_only_when_told(run):
    line = "detect site.model b.csv -o events.csv --report page.html --json all.json"
    run(line)
    run(line.replace("b.csv", "a.csv"))
    assert all(
        "a.csv" in Path(name).read_text("utf-8") for name in ("events.csv", "page.html", "all.json")
    )
    run("fit b.csv -o a.csv --overwrite")
    assert Path("a.csv").read_text("utf-8").startswith("pdfast-model")
    os.link("b.csv", "link.csv")
    assert "also an input" in run("fit b.csv -o link.csv --overwrite", 1).err


def test_outputs_are_replaced_together(run, monkeypatch):
    def fail_second(_, calls=iter([False, True])):  # noqa: B008
        if next(calls):
            raise OSError("the disk is full")

    run("diagnose a.csv -o events.csv --json all.json")
    before = contents()
    monkeypatch.setattr(os, "fsync", fail_second)
    assert "full" in run("diagnose b.csv -o events.csv --json all.json", 1).err
    assert contents() == before


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it did not happen within a minute")


def start(program):
    """A command that stalls where `program` makes it, in a process group of its own."""
    stall = "lambda *_: (pathlib.Path('busy').touch(), time.sleep(999))"
    lines = ["import pathlib, time, pdfast.cli", program.format(stall=stall)]
    code = "\n".join([*lines, "raise SystemExit(pdfast.cli.main())"])
    command = [sys.executable, "-c", code, "diagnose", "a.csv", "b.csv", "-o", "e.csv", "--jobs=2"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM that a program can catch")
def test_sigterm_leaves_no_draft():
    before = contents()
    with start("import pdfast.report.events_file as f; f.write_events = {stall}") as process:
        wait_for(Path("busy").exists)
        assert list(Path().glob(".pdfast-*"))
        process.terminate()
        assert (process.wait(), process.stderr.read()) == (143, "pdfast: interrupted\n")
    Path("busy").unlink()
    assert contents() == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM that a program can catch")
def test_sigterm_leaves_no_child():
    def running():
        states = (
            path.read_text("utf-8").rpartition(")")[2].split()
            for path in Path("/proc").glob("[0-9]*/stat")
        )
        try:
            return any(int(state[2]) == process.pid and state[0] != "Z" for state in states)
        except OSError:  # A process ended while we looked.
            return True

    program = "import pdfast.pipeline.files as f; f._PROCESS_WORTHY_BYTES = 0"
    with start(program + "; f._diagnose_file = {stall}") as process:
        try:
            wait_for(Path("busy").exists)
            process.terminate()
            assert process.wait(60) == 143
            wait_for(lambda: not running())
        finally:
            if running():
                os.killpg(process.pid, signal.SIGKILL)
