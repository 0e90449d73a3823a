"""`pdfast watch` as a real process, while its files and folders misbehave."""

import json
import os
import queue
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import days
import numpy as np
import pytest

import pdfast

VOID = days.Defect(days.simulated("internal"), 100, 40)
WATCH = "watch bay --history h --settle 0.1 --fs 2e6 --layout channels"
# The wait for a lock is short, so that a test need not hold one for a minute.
PROGRAM = """import sys, pdfast.cli, pdfast.series.database as database
database._WAIT_S = 0.2
sys.exit(pdfast.cli.main(sys.argv[1:]))"""


class Watcher:
    def __init__(self, process):
        self.process, self._lines, self.said = process, queue.Queue(), []
        self.reader = threading.Thread(target=lambda: list(map(self._lines.put, process.stdout)))
        self.reader.start()

    def says(self, words):
        while not any(words in line for line in self.said):
            self.said.append(self._lines.get(timeout=60))
        return True

    def stopped(self):
        """All that it has said."""
        self.process.kill()
        self.reader.join()
        return self.said + list(self._lines.queue)


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bay").mkdir()
    with ExitStack() as stack:

        def started(options=""):
            command = [sys.executable, "-c", PROGRAM, *f"{WATCH} {options}".split()]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            watcher = Watcher(stack.enter_context(subprocess.Popen(command, **pipes)))
            stack.callback(watcher.stopped)
            return watcher

        yield started


def save(name, seed=0, defects=(VOID,)):
    path = Path("bay", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, days.samples(seed, defects, ()).T)
    return path


def stored():
    with pdfast.History("h") as history:
        return len(history), [alarm.kind for alarm in history.alarms]


def until(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.1)
    return False


def test_a_file_that_is_saved_again_while_it_is_read(start):
    program = PROGRAM.replace(
        "sys.exit",
        """import pdfast.pipeline.files as files, numpy as np
real = files.diagnose
def cutting(*arguments, **options):
    files.diagnose = real
    samples = np.load("bay/a.npy")
    open("bay/a.npy", "wb").close()
    try:
        return real(*arguments, **options)
    finally:
        np.save("bay/a.npy", samples)
files.diagnose = cutting
sys.exit""",
    )
    save("a.npy")
    for text in (program, PROGRAM):
        subprocess.run([sys.executable, "-c", text, *WATCH.split(), "--once"], check=True)
    assert stored() == (1, ["new"])


def test_a_history_that_is_held_and_outputs_that_are_away(start):
    Path("out").mkdir()
    save("a.npy", defects=())
    watcher = start("--json out/alarms.txt --report out/page.html")
    assert until(Path("out/page.html").exists)
    Path("out").rename("away")
    with closing(sqlite3.connect("h", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        save("2026-03-04/b.npy", 1)
        assert watcher.says("locked")
    assert all(map(watcher.says, ("Alarm: ", "page.html")))
    Path("away").rename("out")
    assert until(lambda: "new discharge" in Path("out/page.html").read_text("utf-8"))
    assert until(Path("out/alarms.txt").exists)
    assert until(lambda: Path("out/alarms.txt").read_text("ascii").endswith("\n"))
    assert json.loads(Path("out/alarms.txt").read_text("ascii"))["kind"] == "new"
    assert (sum(line.startswith("{") for line in watcher.stopped()), stored()[0]) == (1, 2)


def test_a_copy_that_reserves_its_size_and_stalls_counts_once(start):
    whole = save("../whole.npy", defects=()).read_bytes()
    Path("bay/a.npy").write_bytes(whole[: len(whole) // 3].ljust(len(whole), b"\0"))
    watcher = start()
    assert watcher.says("seems unfinished")
    Path("bay/a.npy").write_bytes(whole)
    assert watcher.says("No partial discharge")
    assert stored() == (1, [])


def test_a_copy_that_is_renamed_after_a_pause_counts_once(start):
    rows, watcher = days.samples(0, [], ()).T[:400_000], start()
    np.savetxt("bay/draft.csv", rows[:200_000], "%.3f", ",")
    assert watcher.says("draft.csv: No partial")
    Path("bay/draft.csv").rename("bay/.draft")
    with open("bay/.draft", "a") as file:
        np.savetxt(file, rows[200_000:], "%.3f", ",")
    Path("bay/.draft").rename("bay/a.csv")
    assert watcher.says("a.csv: No partial")
    assert stored() == (1, [])


def test_phases_that_come_after_their_pulses_are_used(run):
    pulses = days.day(0, [VOID]).pulses
    table = np.rec.fromarrays([abs(pulses.height) * 1e-12, pulses.time_s], "<f4,<f8")
    Path("bay").mkdir(exist_ok=True)
    table.tofile("bay/a.PD")
    run("watch bay --history h --settle 0.1 --once")
    (pulses.phase_deg / 360).astype("<f8").tofile("bay/a.PH")
    assert "a.PD: Partial discharge found" in run("watch bay --history h --settle 0.1 --once").out
    assert stored() == (1, ["new"])


def test_two_watchers_send_each_alarm_once(start):
    watchers = [start("--json alarms.txt") for _ in range(2)]
    for number, size in enumerate([20] * 5 + [100] * 2):
        save(f"{number}.npy", number, [VOID._replace(size=size)])
    assert all(watcher.says("6.npy") for watcher in watchers)
    assert until(lambda: Path("alarms.txt").read_text("ascii").count("\n") >= 2)
    lines = [line for watcher in watchers for line in watcher.stopped() if line.startswith("{")]
    assert sorted(lines) == Path("alarms.txt").read_text("ascii").splitlines(keepends=True)
    assert stored() == (7, ["new", "growing"])


def test_a_file_that_stays_unreadable_raises_an_alarm_that_can_be_acknowledged(run):
    Path("bay").mkdir(exist_ok=True)
    Path("bay/a.npy").write_bytes(b"\x93NUMPY")
    os.utime("bay/a.npy", (time.time() - 3600,) * 2)
    assert "a.npy cannot be judged" in run(f"{WATCH} --once", 1).out
    assert "Alarm 1 (sensor)" in run("history h").out
    assert "give a reason" in run("history h --acknowledge 1", 1).err
    assert "No alarm stands" in run("history h --acknowledge 1 --reason known --report r.html").out
    assert (run(f"{WATCH} --once", 1).out, "known" in Path("r.html").read_text("utf-8")) == (
        "",
        True,
    )
    assert "no source 4" in run("history h --rule 4 PD --reason seen", 1).err


def test_a_lost_sync_and_captures_that_have_stopped_raise_alarms_at_once(run):
    for number in range(3):
        os.utime(save(f"{number}.npy", number, ()), (time.time() - 86400 * (20 - number),) * 2)
    assert "no capture has come" in run(f"{WATCH} --sync 1 --once").out
    np.save("bay/3.npy", days.samples(3, (), ()).T * [1, 0])
    assert run(f"{WATCH} --sync 1 --once", 1).out.count("Alarm: ") == 1


def test_a_watcher_whose_reader_has_gone_stops_and_keeps_its_alarm(run, monkeypatch):
    def broken(_):
        raise BrokenPipeError

    save("a.npy")
    with monkeypatch.context() as patch:
        patch.setattr("pdfast.cli.watching.say", broken)
        run(WATCH, 1)
    assert "Alarm: " in run(f"{WATCH} --once").out
