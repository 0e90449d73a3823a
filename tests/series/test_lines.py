import sqlite3

import days
from numpy.testing import assert_array_equal

from pdfast.pipeline.files import FileResult
from pdfast.series.series import Series


def test_files_need_no_database_and_give_the_lines_of_a_history(history, story, monkeypatch):
    days.alarms(history, story)
    stored = Series.of_history(history)
    monkeypatch.delattr(sqlite3, "connect")
    files = Series.of_files([FileResult(str(n), diagnosis) for n, diagnosis in enumerate(story)])
    assert [c.outcome for c in files.captures] == [c.outcome for c in stored.captures]
    assert len(stored.lines) == 2
    for ours, theirs in zip(files.lines, stored.lines, strict=True):
        assert ours.name == theirs.name
        for one, other in zip(ours.points, theirs.points, strict=True):
            assert one.value("q95") == other.value("q95")
            if one.sighting:
                assert_array_equal(one.sighting.phase_deg, other.sighting.phase_deg)


def test_an_empty_history_is_an_empty_series(history):
    series = Series.of_history(history)
    assert (series.captures, series.lines, series.steps) == ([], [], None)
