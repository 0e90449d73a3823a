import json
import os
import subprocess
import sys
from pathlib import Path

import days
import numpy as np
import pytest

import pdfast
from pdfast.series.arrivals import Arrivals

WATCH = "watch bay --history bay/bay.history --once --settle 0.1 --fs 2e6 --layout channels"
VOID = days.Defect(days.simulated("internal"), 100, 40)


def save(number, size=40, name=None):
    path = Path("bay", name or f"day{number}.npy")
    path.parent.mkdir(exist_ok=True)
    np.save(path, days.samples(number, [VOID._replace(size=size)] * bool(size), ()).T)
    os.utime(path, (1e9 + 86400 * number,) * 2)
    return path


def alarms_in(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def test_each_recording_is_taken_once_and_a_bad_one_stops_nothing(run):
    for number, size in enumerate([0, 40, 40, 40]):
        save(number, size)
    Path("bay/broken.npy").write_bytes(b"\x93NUMPY")
    outputs = "--report bay/page.html --json bay/alarms.txt --asset '<b>Bay 4'"
    first = run(f"{WATCH} {outputs}", 1)
    assert "day0.npy: No partial discharge found" in first.out
    assert "broken.npy" in first.err
    [alarm] = alarms_in(first.out)
    assert (alarm["kind"], alarm["source_id"], alarm["since"][:10]) == ("new", 1, "2001-09-10")

    Path("bay/broken.npy").unlink()
    save(4, 130), save(5, 130), save(1, name="copy.npy").touch()
    second = run(f"{WATCH} {outputs}").out
    assert ("day3" in second, "day5" in second) == (False, True)
    assert "copy.npy: The history has this capture already" in second
    assert [a["kind"] for a in alarms_in(Path("bay/alarms.txt").read_text("utf-8"))] == [
        "new",
        "growing",
    ]
    page = Path("bay/page.html").read_text(encoding="utf-8")
    assert ("has grown" in page, "&lt;b&gt;Bay 4" in page, page.count("<img")) == (True, True, 3)
    assert "<script" not in page
    assert run(WATCH).out == ""


def test_a_file_whose_writer_went_on_replaces_its_first_part(run):
    Path("bay").mkdir()
    rows = days.samples(0, [VOID], ()).T[:400_000]
    for part in (rows[:200_000], rows[200_000:]):
        with open("bay/long.csv", "a") as file:
            np.savetxt(file, part, "%.3f", ",")
        assert "long.csv: " in run(WATCH).out
    with pdfast.History("bay/bay.history") as history:
        assert (len(history), len(history.alarms)) == (1, 1)


def test_a_name_that_is_written_again_is_another_capture(run):
    for number in range(2):
        save(number, name="latest.npy")
        run(WATCH)
    with pdfast.History("bay/bay.history") as history:
        assert len(history) == 2


def test_a_file_is_complete_once_it_stands_still(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("pdfast.series.arrivals.time.monotonic", lambda: clock[0])
    arrivals, seen = Arrivals(tmp_path, {}, 5, []), []
    for clock[0] in range(20):
        seen += [clock[0] for _ in arrivals.complete()]
        if clock[0] in (0, 4, 8):
            with open(tmp_path / "a.csv", "a") as file:
                file.write("1,2\n")
    assert seen == [14]


def test_an_alarm_that_a_crash_kept_from_going_out_goes_out_later(run, monkeypatch):
    def crash(_):
        raise KeyboardInterrupt

    save(0)
    with monkeypatch.context() as patch:
        patch.setattr("pdfast.cli.watching.say", crash)
        run(WATCH, 130)
    assert len(alarms_in(run(WATCH).out)) == 1


def test_without_once_it_waits_for_more(run):
    save(0, 0)
    command = [sys.executable, "-m", "pdfast", *WATCH.replace("--once", "").split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert "day0.npy" in child.stdout.readline()
            save(1, name=".draft.npy").rename("bay/day1.npy")
            assert "day1.npy: Partial discharge found" in child.stdout.readline()
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("watch nowhere --history h", "not a folder"),
        ("watch bay --history bay/day0.npy", "not a pdfast history"),
        ("watch bay --history h --report h", "also an input"),
        ("watch bay --history h --json bay/day0.npy", "will not replace"),
        ("watch bay --history h --sync bay/day0.npy", "takes a channel"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(run, line, words):
    before = save(0).read_bytes()
    assert words in run(line, 1).err
    assert Path("bay/day0.npy").read_bytes() == before
