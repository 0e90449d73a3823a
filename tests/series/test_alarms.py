import days
import field
import numpy as np
import pytest
from days import Defect, simulated
from matplotlib.figure import Figure

import pdfast
from pdfast.pipeline.files import FileResult

CORONA = Defect(simulated("corona"), 150, 80, None)
VOID = Defect(simulated("internal"), 100, 40)


def test_a_small_source_appears_beside_a_large_one_and_grows(history, story):
    [first, second, third] = days.alarms(history, story)
    corona, void = [source for source in history.sources if source.nature == "pd"]
    assert (first, second, third) == (
        (0, "new", corona.id),
        (3, "new", void.id),
        (8, "growing", void.id),
    )
    assert (corona.kind, corona.first_seen, corona.last_seen) == ("corona", *map(days.date, (0, 9)))
    assert (void.kind, void.first_seen) == ("insulation", days.date(3))
    grown = history.alarms[-1]
    assert (grown.since, grown.when) == (days.date(7), days.date(8))
    for words in ("95th percentile from", "since 2026-01-08 06:00:00", "locate the source"):
        assert words in grown.summary


@pytest.mark.parametrize("seed", range(4))
def test_captures_in_any_order_give_the_same_sources_and_alarms(history, story, seed):
    order = np.random.default_rng(seed).permutation(len(story)).tolist()
    kinds = sorted(kind for _, kind, _ in days.alarms(history, story, order))
    spans = {s.kind: (s.first_seen, s.last_seen) for s in history.sources if s.nature == "pd"}
    assert kinds == ["growing", "new", "new"]
    assert spans == {
        "corona": (days.date(0), days.date(9)),
        "insulation": (days.date(3), days.date(9)),
    }


def test_a_source_that_pauses_or_changes_rank_stays_itself(history):
    counts = [(200, 50), (200, 50), (0, 0), (0, 50), (40, 50), (200, 0), (200, 50)]
    made = [
        days.day(n, [CORONA._replace(count=one), VOID._replace(count=other)])
        for n, (one, other) in enumerate(counts)
    ]
    assert [kind for _, kind, _ in days.alarms(history, made)] == ["new", "new"]
    assert [s.last_seen for s in history.sources if s.nature == "pd"] == [days.date(6)] * 2


def test_a_rate_that_trebles_is_growth(history):
    made = [days.day(n, [VOID._replace(count=c)]) for n, c in enumerate([60] * 4 + [180] * 4)]
    assert days.alarms(history, made) == [(0, "new", 1), (5, "growing", 1)]
    assert "its rate from" in history.alarms[-1].summary


def test_one_large_day_is_no_growth(history):
    made = [days.day(n, [VOID._replace(size=s)]) for n, s in enumerate([40, 40, 40, 160, 40, 40])]
    assert days.alarms(history, made) == [(0, "new", 1)]


def test_a_new_lobe_in_a_list_with_no_waveforms_is_a_new_source(history):
    def listed(diagnosis):
        pulses = diagnosis.pulses
        columns = {"time_s": pulses.time_s, "phase_deg": pulses.phase_deg}
        return pdfast.diagnose(pdfast.Pulses(amplitude=pulses.height, **columns))

    void = VOID._replace(count=50, size=80, lobe=20)
    made = [listed(days.day(n, [CORONA, *[void] * (n > 2)])) for n in range(6)]
    assert [len(diagnosis.sources) for diagnosis in made] == [1] * 6
    assert days.alarms(history, made) == [(0, "new", 1), (4, "new", 2)]


def test_pulses_that_are_too_few_each_day_add_up_to_a_discharge(history):
    made = [days.day(n, [VOID._replace(count=8)]) for n in range(6)]
    assert "found" not in {diagnosis.verdict.outcome for diagnosis in made}
    assert history.add(made[0], days.date(0)) == []
    assert [source.nature for source in history.sources] == ["unclear"]
    assert [alarm[1:] for alarm in days.alarms(history, made)] == [("new", 1)]
    assert [source.nature for source in history.sources] == ["pd"]


def test_an_unclear_source_raises_an_alarm_only_if_it_persists(history):
    def dimmer(seed):
        rng, beats = np.random.default_rng(seed), np.arange(100)
        phases = 180 * beats + rng.normal(90, 3, 100)
        heights = (-1.0) ** beats * rng.normal(50, 1, 100)
        pulses = pdfast.Pulses(amplitude=heights, phase_deg=phases % 360, time_s=phases / 18_000)
        return pdfast.diagnose(pulses)

    def quiet(seed):
        rng = np.random.default_rng(seed)
        columns = rng.uniform(0, [[1], [360]], (2, 200))
        heights = rng.lognormal(0, 0.3, 200)
        return pdfast.diagnose(
            pdfast.Pulses(amplitude=heights, time_s=columns[0], phase_deg=columns[1])
        )

    made = [(dimmer if n in (1, 5, 6, 7) else quiet)(n) for n in range(9)]
    assert made[1].verdict.outcome == "suspected"
    [(day, kind, id_)] = days.alarms(history, made)
    assert (day, kind, history.sources[id_ - 1].nature) == (6, "new", "unclear")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda signal: 0 * signal, "is flat"),
        (lambda signal: signal.clip(-25, 25), "clips"),
        (lambda signal: np.random.default_rng(0).normal(0, 0.1, len(signal)), "has fallen from"),
    ],
)
def test_a_fault_of_the_sensor_raises_one_alarm_each_time_it_begins(history, spoil, words):
    good, bad = days.samples(0, [VOID], ()), days.samples(1, [VOID], ())
    bad[0] = spoil(bad[0])
    good, bad = days.diagnosis(good), days.diagnosis(bad)
    made = [good] * 3 + [bad] * 8 + [good] * 6 + [bad] * 2
    expected = [(0, "new", 1), (3, "sensor", None), (17, "sensor", None)]
    assert days.alarms(history, made) == expected
    assert words in history.alarms[1].summary


def test_other_channels_and_rates_are_never_joined(history):
    both = days.samples(0, [VOID], ())
    made = [days.diagnosis(both), days.diagnosis(both, "CH2"), days.diagnosis(both, fs=2.4e6)]
    assert days.alarms(history, made) == [
        (0, "new", 1),
        (1, "new", 2),
        (2, "sensor", None),
        (2, "new", 3),
    ]
    files = [FileResult(str(n), diagnosis) for n, diagnosis in enumerate(made)]
    ax = pdfast.plots.trend(files, ax=Figure().subplots())
    assert [list(line.get_xdata()) for line in ax.lines[::2]] == [[1], [2], [3]]


def test_the_trend_of_files_has_a_line_for_each_source(story):
    files = [FileResult(str(n), diagnosis) for n, diagnosis in enumerate(story)]
    ax = pdfast.plots.trend(files, ax=Figure().subplots())
    corona, void = (line.get_ydata() for line in ax.lines if line.get_linestyle() == "-")
    assert np.ptp(corona) < corona.mean() / 2
    assert list(void[:3]) == [0] * 3
    assert void[7:].mean() / void[3:7].mean() == pytest.approx(3, rel=0.3)


def test_measured_shapes_raise_no_alarm_until_a_source_appears_and_grows(history, data_folder):
    noise = days.measured_interference(data_folder)
    corona = Defect(field.shapes(data_folder, "corona"), 100, 80, None)
    void = Defect(field.shapes(data_folder, "dataset-3"), 50, 20)
    plan = [[]] * 25 + [[void]] * 5 + [[void._replace(size=60)]] * 3
    made = [days.day(n, [corona, *more], noise) for n, more in enumerate(plan)]
    old, new, grown = days.alarms(history, made)
    assert old[:2] == (0, "new")
    assert new[:2] in ((25, "new"), (26, "new"))
    assert grown == (31, "growing", new[2])
