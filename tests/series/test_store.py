import pickle
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import days
import numpy as np
import pytest

import pdfast
from pdfast.series import records

SAVED = Path(__file__).parent / "saved"


def test_a_restart_forgets_nothing(tmp_path, history, story):
    unbroken, restarted = days.alarms(history, story), []
    for number in range(len(story)):
        with pdfast.History(tmp_path / "other #%20.history") as again:
            restarted += days.alarms(again, story, [number])
            state = again.sources, again.alarms
    assert (restarted, state) == (unbroken, (history.sources, history.alarms))
    assert {path.name for path in tmp_path.iterdir()} == {"asset.history", "other #%20.history"}


def test_a_history_of_format_1_opens_whole_and_goes_on(tmp_path, story):
    with pdfast.History(shutil.copy(SAVED / "format-1.history", tmp_path)) as old:
        kinds = [(s.id, s.kind, s.first_seen) for s in old.sources if s.nature == "pd"]
        assert kinds == [(1, "corona", days.date(0)), (3, "insulation", days.date(3))]
        assert (len(old), [alarm.kind for alarm in old.alarms]) == (7, ["new", "new"])
        assert days.alarms(old, story, [7, 8, 9]) == [(8, "growing", 3)]


def test_a_capture_that_is_added_twice_counts_once(history, story):
    for when in (None, None, days.date(1), days.date(1), "2026-01-02T07:00+01:00"):
        history.add(story[0], when)
    assert len(history) == 2


def test_times_are_given_back_as_they_came(history, story):
    history.add(story[0], date(2026, 3, 4))
    history.add(story[1], datetime(2026, 3, 5, tzinfo=UTC))
    first = history.sources[0]
    assert first.first_seen == datetime(2026, 3, 4)
    assert first.last_seen == datetime(2026, 3, 5, tzinfo=UTC)


@pytest.mark.parametrize("when", ["yesterday", 20260304, 1.5, [1]])
def test_what_is_no_time_is_refused(history, story, when):
    with pytest.raises(ValueError, match="when must be"):
        history.add(story[0], when)


def test_what_is_no_diagnosis_and_a_closed_history_are_refused(history, story):
    with pytest.raises(ValueError, match="not Verdict"):
        history.add(story[0].verdict)
    history.close()
    with pytest.raises(ValueError, match="is closed"):
        history.add(story[0])


def test_a_capture_is_added_whole_or_not_at_all(history, story, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(records, "add_alarm", interrupt)
        with pytest.raises(KeyboardInterrupt):
            history.add(story[0])
    assert (len(history), history.sources) == (0, [])
    assert [alarm.kind for alarm in history.add(story[0])] == ["new"]


def test_a_full_disk_loses_nothing(history, story):
    days.alarms(history, story, [0, 1])
    history.database.rows("PRAGMA max_page_count = 1")  # SQLite keeps what the file has.
    with pytest.raises(OSError, match="full"):
        days.alarms(history, story)
    history.database.rows("PRAGMA max_page_count = 100000")
    days.alarms(history, story)
    assert (len(history), [a.kind for a in history.alarms]) == (10, ["new", "new", "growing"])


def test_a_kill_loses_nothing_that_was_added(tmp_path, story):
    (tmp_path / "story").write_bytes(pickle.dumps(story))
    program = """if True:
        import datetime, itertools, pickle, pdfast
        story, history = pickle.load(open("story", "rb")), pdfast.History("killed")
        for n in itertools.count(len(history)):
            history.add(story[n % 3], datetime.datetime(2026, 1, 1) + datetime.timedelta(n))
            print(n + 1, flush=True)
    """
    for lines in (1, 4, 9):
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as child:
            said = [child.stdout.readline() for _ in range(lines)]
            child.kill()
            added = int([*said, *child.stdout.read().split()][-1])
        with pdfast.History(tmp_path / "killed") as history:
            assert len(history) - added in (0, 1)
            assert history.sources[0].last_seen.timetuple().tm_yday == len(history)
            assert history.database.rows("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("CREATE TABLE mine (x)", "another program"),
        ("PRAGMA journal_mode = WAL; CREATE TABLE mine (x)", "another program"),
        (f"PRAGMA application_id = {int.from_bytes(b'pdfa')}; PRAGMA user_version = 3", "newer"),
        (None, "not a pdfast history"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_untouched(tmp_path, statements, words):
    path = tmp_path / "file"
    if statements:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statements)
    else:
        path.write_text("time,CH1\n0,1\n")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=words):
        pdfast.History(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_capture_of_many_channels_takes_under_50_kb(tmp_path, history):
    banks = map(days.simulated, ("corona", "internal", "surface"))
    defects = [days.Defect(bank, 300, 40, 30 + 60 * n) for n, bank in enumerate(banks)]
    signals = [days.samples(n, defects, [days.simulated("interference")]) for n in range(8)]
    samples = np.array([[*(signal[0] for signal in signals), signals[0][1]]])
    diagnosis = pdfast.diagnose(pdfast.Recording(samples, days.FS), sync=8)
    assert len(diagnosis.sources) > 24
    empty = (tmp_path / "asset.history").stat().st_size
    days.alarms(history, [diagnosis] * 5)
    assert (tmp_path / "asset.history").stat().st_size - empty < 5 * 50_000


def test_the_work_of_adding_does_not_grow_with_the_history(history, story):
    def steps_to_add(number):
        steps = []
        history.database._connection.set_progress_handler(lambda: steps.append(1), 10)
        history.add(story[number % 3], days.date(number))
        return len(steps)

    history.database.rows("PRAGMA synchronous = OFF")
    steps = [steps_to_add(number) for number in range(240)]
    assert sum(steps[-3:]) < 1.05 * sum(steps[60:63])


def test_threads_and_other_connections_may_add_at_once(tmp_path, history, story):
    with pdfast.History(tmp_path / "asset.history") as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: days.alarms((history, other)[n % 2], story, [n]), range(10)))
    assert len(history) == 10
