import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from pdfast import plots
from pdfast.pipeline.files import FileResult
from pdfast.report.json_file import render_json
from pdfast.report.overview import headline, overview_lines
from pdfast.series.series import Series


@pytest.fixture
def file(captures):
    def result(outcome, volts=1, **acquisition):
        if outcome == "failed":
            return FileResult("failed", error="it is cut short")
        pulses = captures[outcome].pulses.acquired(sync_rms=volts, **acquisition)
        return FileResult(outcome, replace(captures[outcome], pulses=pulses))

    return result


@pytest.mark.parametrize(
    ("steps", "words", "brackets"),
    [
        ([("clear", 1), ("clear", 2), ("found", 3), ("found", 4)], "discharge: 3 V (found)", True),
        ([("clear", 1), ("unknown", 2), ("found", 3)], "no verdict at 2 V", False),
        ([("clear", 1), ("failed", 2), ("found", 3)], "leaves out 1 file", False),
        ([("found", 2), ("found", 3)], "inception may lie below", False),
        ([("found", 4), ("found", 3), ("clear", 2)], "came after discharges", False),
        ([("clear", 1), ("found", 2), ("clear", 3)], "Yet none was found at 3 V", False),
        ([("clear", 1), ("clear", 2)], "no partial discharge found: 2 V", False),
    ],
)
def test_inception_is_bracketed_only_where_the_steps_show_it(file, steps, words, brackets):
    said = " ".join(overview_lines([file(*step) for step in steps]))
    assert words in said
    assert ("inception lies between" in said) == brackets
    assert "probe or divider" in said


def test_steps_up_and_down_give_inception_and_extinction(file):
    steps = [("clear", 1), ("clear", 2), ("clear", 3), ("found", 4), ("found", 5)]
    results = [file(*step) for step in (*steps, ("found", 3), ("found", 2), ("clear", 1))]
    said = " ".join(overview_lines(results))
    assert "on the way up: 4 V (found). None was found at 3 V (clear), so inception" in said
    assert "went on to 2 V (found). None was found at 1 V (clear), so extinction" in said
    document = json.loads(render_json(results))
    assert (document["inception_v"], document["extinction_v"]) == (4, 2)


def test_voltages_are_compared_only_in_one_unit(file):
    in_kilovolts = [file("clear", 900), file("found", 2, sync_unit="kV")]
    assert "discharge: 2 kV" in overview_lines(in_kilovolts)[1]
    [_, said] = overview_lines([file("clear", 1), file("found", 900, sync_unit="counts")])
    assert "not compared" in said


def test_a_wandering_supply_is_no_step_test(file):
    lines = overview_lines([file("clear", 230), file("found", 234)])
    assert lines == ["2 files: 1 with partial discharge, 1 with none found."]


def test_a_failed_file_keeps_the_whole_from_being_clear(file):
    series = Series.of_files([file("clear"), file("failed")])
    assert headline(series) == "No verdict on 1 of 2 files"


def test_a_trend_follows_the_dates_and_never_draws_no_verdict_as_zero(file, captures):
    results = [
        file("found", date=datetime(2026, 3, 1, tzinfo=UTC)),
        file("clear", date=datetime(2026, 1, 1)),
        file("unknown", date=datetime(2026, 2, 1)),
        file("failed"),
    ]
    days, sizes = plots.trend(results, ax=Figure().subplots()).lines[0].get_data()
    assert_array_equal(np.diff(days), [31, 28])
    assert_array_equal(sizes, [0, np.nan, captures["found"].sources[0].magnitudes.q95])


def test_sizes_in_different_units_share_no_axis(file, captures):
    results = [file("found"), FileResult("calibrated", replace(captures["found"], unit="pC"))]
    with pytest.raises(ValueError, match="different units"):
        plots.trend(results)
    ax = plots.trend(results, unit="pC", ax=Figure().subplots())
    assert_array_equal(ax.lines[0].get_xdata(), [2])


def test_the_terminal_and_json_need_no_plotting(python):
    program = """
        import sys, pdfast.report.overview, pdfast.report.json_file, pdfast.report.events_file
        print({"matplotlib", "jinja2"} & set(sys.modules))
    """
    assert python(program) == "set()\n"
