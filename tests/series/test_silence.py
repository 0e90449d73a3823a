"""A monitor must not go quiet. The days are made up."""

import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path, PureWindowsPath

import days
import numpy as np
import pytest
from scipy.signal import lfilter

import pdfast
from pdfast.series import growth, pace
from pdfast.series.arrivals import Arrivals
from pdfast.series.captures import FIRST
from pdfast.series.database import address_of
from pdfast.series.matching import Track, matched
from pdfast.series.sighting import sightings_of

VOID, NOISE = days.Defect(days.simulated("internal"), 100, 30), [days.simulated("interference")]
GREEN = 'class="verdict clear"'


@cache
def day(size, number):
    """Four captures of each size serve for any number of days."""
    return days.day(number % 4, [VOID._replace(size=size)] * bool(size), NOISE)


def raised(history, sizes, dates=None):
    dates = dates or range(len(sizes))
    return [
        (number, alarm.cause or alarm.kind)
        for number, (size, date) in enumerate(zip(sizes, dates, strict=True))
        for alarm in history.add(day(size, number % 4), days.date(date))
    ]


def page(history, folder):
    pdfast.write_report(folder / "page.html", history)
    return (folder / "page.html").read_text("utf-8")


def first_alarm(logs):
    for end in range(2, len(logs) + 1):
        if growth.rise_in(logs[:end], np.arange(end) < growth.EARLIEST, 0):
            return end - 1
    return None


def test_scatter_seldom_raises_an_alarm_and_growth_does():
    rng = np.random.default_rng(0)
    false = sum(first_alarm(rng.normal(0, 0.4, 100)) is not None for _ in range(100))
    steps = [first_alarm(rng.normal(0, 0.1, 12) + 1.1 * (np.arange(12) >= 8)) for _ in range(20)]
    slow = [first_alarm(rng.normal(0, 0.2, 120) + np.arange(120) / 100) for _ in range(5)]
    assert (false <= 5, steps, None in slow) == (True, [9] * 20, False)


def test_a_source_keeps_its_id_beside_a_fragment_of_itself():
    whole = sightings_of(day(30, 0))[0][0]
    fragment = whole.part(np.arange(len(whole.sizes)) < 9)
    earlier = sightings_of(day(30, 1))[0][0]
    tracks = [Track(n, "pd", sightings={FIRST: one}) for n, one in enumerate((fragment, earlier))]
    assert [track.id for track, _ in matched([whole], tracks)] == [1]


def test_a_date_in_the_future_stops_nothing(history):
    dates = [number + 3650 * (number == 3) for number in range(12)]
    assert raised(history, [30] * 9 + [150] * 3, dates) == [
        (0, "new"),
        (3, "clock"),
        (10, "growing"),
    ]


def test_growth_shows_again_after_an_alarm_and_a_clock_that_falls_back(history):
    sizes, dates = [20] * 6 + [80] * 10 + [320] * 3, [n - 9000 * (n >= 10) for n in range(19)]
    expected = [(0, "new"), (7, "growing"), (10, "clock"), (17, "growing")]
    assert raised(history, sizes, dates) == expected


def test_growth_shows_while_the_clock_stays_behind(history):
    dates = [n - 17.5 * (n >= 12) for n in range(24)]
    assert raised(history, [30] * 12 + [300] * 12, dates) == [(0, "new"), (14, "growing")]


def test_no_page_is_green_over_a_discharge_that_a_fallen_clock_dates_earlier(history, tmp_path):
    now = datetime.now(UTC)
    for number, size in enumerate([30, 0, 0, 0]):
        history.add(day(size, number), now - timedelta(minutes=30 - 10 * number))
    history.acknowledge(1, "Seen.")
    assert GREEN in page(history, tmp_path)
    history.add(day(30, 1), now - timedelta(minutes=50))
    assert GREEN not in page(history, tmp_path)


def test_a_lead_that_falls_off_a_young_discharge_raises_an_alarm(history):
    made = [days.day(n, [VOID] * (4 <= n < 8)) for n in range(9)]
    assert days.alarms(history, made) == [(4, "new", 1), (8, "sensor", None)]


def test_no_verdict_for_too_few_pulses_raises_an_alarm_in_the_end(history):
    def few(number):
        both = days.samples(number, [], ())
        for start in np.random.default_rng(number).integers(700_000, size=5):
            both[0, start : start + 200] += 60 * NOISE[0][0]
        return days.diagnosis(both)

    raised(history, [0] * 4)
    alarms = [alarm for n in range(4, 16) for alarm in history.add(few(n), days.date(n))]
    assert len(alarms) == 1


def test_a_clock_that_was_always_ahead_raises_one_alarm(history):
    history.add(day(0, 0), datetime.now(UTC) + timedelta(400))
    assert [alarm.cause for _ in range(2) for alarm in history.overdue()] == ["clock"]


def test_scatter_that_lasts_for_days_is_seldom_taken_for_growth():
    logs = lfilter([0.4 * 0.75**0.5], [1, -0.5], np.random.default_rng(0).normal(size=(60, 100)))
    assert sum(first_alarm(one) is not None for one in logs) <= 15


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_linked_folder_is_watched_once(tmp_path):
    for name in ("in", "away"):
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "a.npy", [1])
        (tmp_path / "in" / f"to {name}").symlink_to(tmp_path / name)
    arrivals = Arrivals(str(tmp_path / "in"), {}, 0, ())
    arrivals.complete()
    assert {name for name, _ in arrivals.complete()} == {"a.npy", "to away/a.npy"}


def test_a_source_that_is_larger_now_and_then_has_grown(history):
    assert raised(history, [30] * 12 + [300, 30, 30, 30] * 3) == [(0, "new"), (16, "growing")]


def test_a_source_that_trebles_in_every_fifth_capture_has_grown():
    logs = np.random.default_rng(0).normal(0, 0.15, 40)
    logs[14::5] += 1.1
    assert first_alarm(logs) in (19, 24)


def test_a_source_that_comes_back_is_announced_again(history):
    assert raised(history, [30] * 3 + [0] * 12 + [30] * 3) == [(0, "new"), (15, "new")]
    assert ("is back" in history.alarms[1].summary, history.alarms[1].source_id) == (True, 1)


def test_clipped_weeks_are_no_reference(history):
    both = days.samples(0, [VOID], ())
    both[0] = both[0].clip(-25, 25)
    days.alarms(history, [days.diagnosis(both)] * 45)
    assert raised(history, [30] * 6 + [150] * 2, range(45, 53)) == [(7, "growing")]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda both: both * [[0.5], [1]], "quiet"),
        (lambda both: both * [[2], [1]], "loud"),
        (lambda both: days.samples(9, [], ()), "vanished"),
    ],
)
def test_whatever_stops_the_comparison_raises_one_alarm(history, spoil, cause):
    raised(history, [30] * 4)
    spoilt = days.diagnosis(spoil(days.samples(5, [VOID], NOISE)))
    alarms = [alarm for n in (4, 5, 6) for alarm in history.add(spoilt, days.date(n))]
    assert [alarm.cause for alarm in alarms if alarm.kind == "sensor"] == [cause]


def test_a_sync_that_goes_missing_raises_an_alarm(history):
    raised(history, [30])
    signal = days.samples(5, [VOID], NOISE)[None, :1]
    alarms = history.add(pdfast.diagnose(pdfast.Recording(signal, days.FS, ("CH1",))), days.date(1))
    assert [alarm.cause for alarm in alarms] == ["sync"]


def test_no_verdict_and_another_calibration_raise_alarms(history):
    x = np.random.default_rng(0).normal(size=100_000)
    made = [(x, 1), (x, 2), (x[:10_000], 1)]
    for number, (samples, scale) in enumerate(made):
        history.add(pdfast.diagnose(samples, fs=2e6, pc_per_unit=scale), days.date(number))
    assert [alarm.cause for alarm in history.alarms] == ["calibration", "unjudged"]


def test_growth_shows_after_the_gain_has_fallen(history):
    raised(history, [30] * 6)
    for number, size in enumerate([30] * 6 + [120] * 2, 6):
        both = days.samples(number, [VOID._replace(size=size)], ()) * [[0.25], [1]]
        history.add(days.diagnosis(both), days.date(number))
    assert [alarm.cause or alarm.kind for alarm in history.alarms] == ["new", "quiet", "growing"]


def test_a_channel_that_stops_is_missed(history):
    one, other = (days.diagnosis(days.samples(0, [], ()), name) for name in ("L1", "L2"))
    for number in range(10):
        for diagnosis in (one, other)[: 1 + (number < 4)]:
            history.add(diagnosis, days.date(number))
    assert [(a.cause, a.channel, a.when) for a in history.alarms] == [
        ("overdue", "L2", days.date(7))
    ]


def test_the_page_is_green_only_while_it_is_fresh_and_no_alarm_stands(
    history, tmp_path, monkeypatch
):
    now = datetime.now(UTC)
    for number, size in enumerate([30, 0, 0, 0]):
        history.add(day(size, number), now - timedelta(3 - number))
    assert "An alarm stands" in page(history, tmp_path)
    history.acknowledge(history.alarms[0], "<i>Repaired.", engineer="A. Name")
    text = page(history, tmp_path)
    assert (GREEN in text, "by A. Name: &lt;i&gt;Repaired." in text) == (True, True)
    assert history.overdue() == []

    monkeypatch.setattr(pace, "present", lambda: now + timedelta(3.1))
    assert "No recent capture" in page(history, tmp_path)
    assert ([alarm.kind for alarm in history.overdue()], history.overdue()) == (["sensor"], [])
    history.acknowledge(2, "The logger is away.")
    assert (GREEN in page(history, tmp_path), history.overdue()) == (False, [])


def test_a_capture_in_the_future_makes_no_page_green(history, tmp_path):
    history.add(day(0, 0), datetime.now(UTC) + timedelta(400))
    assert GREEN not in page(history, tmp_path)


def test_a_change_of_gain_becomes_the_usual_one_only_if_it_is_accepted(history, tmp_path):
    def add(number, gain):
        both = days.samples(number, [], ()) * [[gain], [1]]
        return history.add(days.diagnosis(both), datetime.now(UTC) - timedelta(9 - number))

    [alarm] = [alarm for n in range(8) for alarm in add(n, 1 if n < 4 else 0.3)]
    history.acknowledge(alarm, "Seen.")
    assert (add(8, 0.3), GREEN in page(history, tmp_path)) == ([], False)
    history.accept("A new amplifier.")
    assert all(words in page(history, tmp_path) for words in (GREEN, "A new amplifier."))
    assert [alarm.cause for alarm in add(9, 0.1)] == ["quiet"]


def test_a_fault_that_returns_after_its_acknowledgement_raises_another_alarm(history):
    flat = days.diagnosis(days.samples(0, [], ()) * [[0], [1]])
    history.acknowledge(history.add(flat, days.date(0))[0], "Mended.")
    raised(history, [0], [1])
    assert [alarm.cause for alarm in history.add(flat, days.date(2))] == ["dead"]


def test_a_gain_that_creeps_is_noticed(history):
    both = days.samples(0, [], ())[:, :100_000]
    made = [days.diagnosis(both * [[0.98**number], [1]]) for number in range(45)]
    assert [kind for _, kind, _ in days.alarms(history, made)] == ["sensor"]


def test_a_ruling_is_kept_and_shown_and_hides_no_growth(history, tmp_path):
    raised(history, [30] * 6)
    history.rule(1, "interference", "It is the next bay's.")
    assert raised(history, [120] * 2, [6, 7]) == [(1, "growing")]
    with pdfast.History(tmp_path / "asset.history") as again:
        source = again.sources[0]
        assert (source.nature, source.ruling.reason) == ("interference", "It is the next bay's.")
        assert "as ruled" in page(again, tmp_path)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda history: history.acknowledge(9, "x"), "no alarm 9"),
        (lambda history: history.acknowledge("1", "x"), "whole number"),
        (lambda history: history.acknowledge(1, " "), "give a reason"),
        (lambda history: [history.acknowledge(1, "x") for _ in "12"], "already"),
        (lambda history: history.accept("x"), "no change"),
        (lambda history: history.rule(0, "pd", "x"), "no source 0"),
        (lambda history: history.rule(1, "noise", "x"), "one of pd"),
    ],
)
def test_a_note_that_cannot_apply_is_refused(history, call, words):
    raised(history, [30])
    with pytest.raises(ValueError, match=words):
        call(history)


def test_a_review_of_a_stored_capture_says_that_it_cannot_apply(history):
    signal, sync = days.samples(0, [VOID], ())
    review = {"source": [{"number": 1, "nature": "interference", "reason": "x"}]}
    history.add(pdfast.diagnose(signal, fs=days.FS, sync=sync))
    with pytest.raises(ValueError, match="cannot change a stored"):
        history.add(pdfast.diagnose(signal, fs=days.FS, sync=sync, review=review))


def test_a_read_only_history_of_format_1_opens_whole(tmp_path, monkeypatch):
    path = Path(shutil.copy(Path(__file__).parent / "saved" / "format-1.history", tmp_path))
    before = path.read_bytes()
    monkeypatch.setattr("pdfast.series.database.address_of", lambda p: f"{p.as_uri()}?mode=ro&x=")
    with pdfast.History(path) as old:
        assert (len(old), len(old.alarms)) == (7, 2)
        with pytest.raises(PermissionError):
            old.acknowledge(1, "x")
    assert path.read_bytes() == before


def test_the_address_of_a_windows_share_has_no_host(tmp_path):
    assert address_of(PureWindowsPath(r"\\server\pd\a b")) == "file:////server/pd/a%20b"
    assert address_of(PureWindowsPath(r"C:\pd\a")) == "file:///C:/pd/a"
    with closing(sqlite3.connect(address_of(tmp_path / "a"), uri=True)) as connection:
        connection.execute("CREATE TABLE t (x)")
    assert (tmp_path / "a").exists()
