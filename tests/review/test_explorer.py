import os
import shutil
import tomllib

import numpy as np
import pytest
from browsing import MODEL, Page, chromium
from numpy.testing import assert_array_equal

import pdfast
from pdfast import simulate
from pdfast.report.explored_pulses import explored


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        if os.environ.get("PDFAST_BROWSER"):
            pytest.fail("PDFAST_BROWSER is set, and there is no chromium with its chromedriver")
        pytest.skip("it takes Debian's chromium and chromium-driver")
    with chromium() as driver:
        yield driver


def ignored_by(page, recording):
    review = tomllib.loads(page.lines.replace('reason = ""', 'reason = "seen"'))
    events = pdfast.diagnose(recording, review=review).events
    return events[events["label"] == "ignored"]


def test_the_lines_of_a_selection_mean_the_same_pulses(browser, recording, alone, tmp_path):
    pdfast.write_explorer(
        tmp_path / "page.html", alone, asset="</title><script>window.x=1</script>"
    )
    page, drawn = Page(browser, tmp_path / "page.html"), explored(alone).columns
    void = drawn["number"] == 1
    corners = [(f(drawn["bandwidth_hz"][void]), f(drawn["length_s"][void])) for f in (min, max)]
    page.drag("bandwidth_hz", np.multiply(corners[0], 0.98), np.multiply(corners[1], 1.02))
    assert_array_equal(page.marked("time_s"), alone.pulses.time_s[alone.sources[0].rows])
    assert_array_equal(ignored_by(page, recording)["time_s"], page.marked("time_s"))
    peak = page.run(f"return Math.max(...{MODEL}('wave').data.y.map(Math.abs))")
    assert 0.02 < peak < 0.09

    page.click("#narrow")
    page.drag("phase_deg", (10, 0.04), (170, 0.07))
    assert 0 < len(page.marked("time_s")) < len(alone.sources[0].rows) / 2
    assert_array_equal(ignored_by(page, recording)["time_s"], page.marked("time_s"))

    page.click("#narrow")
    page.click("#sources input[value='3']")
    page.drag("time_s", (0.05, -0.06), (0.15, 0.06))
    assert set(page.marked("number")) == {1, 2}
    assert alone.capture_id in page.lines
    assert_array_equal(ignored_by(page, recording)["time_s"], page.marked("time_s"))
    assert (page.run("return window.x"), browser.get_log("browser")) == (None, [])


@pytest.mark.parametrize(
    "source",
    [
        pdfast.Pulses(amplitude=np.arange(1.0, 40), unit="$$x$$</script>"),
        simulate.discharges(50),
        np.random.default_rng(0).normal(size=20_000),
    ],
)
def test_a_page_shows_whatever_the_pulses_have(browser, tmp_path, source):
    pdfast.write_explorer(tmp_path / "page.html", pdfast.diagnose(source))
    page = Page(browser, tmp_path / "page.html")
    assert page.run("return Bokeh.documents[0].roots().length") > 0
    assert browser.get_log("browser") == []


def test_of_many_pulses_the_page_keeps_the_largest_and_the_rarest(tmp_path):
    rng, count = np.random.default_rng(0), 100_000
    waveforms = simulate.discharges(500, kind="corona")[rng.integers(500, size=count)].astype("f4")
    waveforms *= rng.lognormal(0, 0.3, (count, 1)).astype("f4")
    phases = rng.normal(270, 10, count)
    phases[:5] = 90
    times = (np.arange(count) // 50 + phases / 360) / 50
    diagnosis = pdfast.diagnose(pdfast.Pulses(waveforms, fs=2e8, time_s=times, phase_deg=phases))
    drawn = explored(diagnosis).columns
    assert np.sum(drawn["phase_deg"] == 90) == 5
    assert set(np.sort(abs(diagnosis.pulses.height))[-100:]) <= set(abs(drawn["height"]))
    pdfast.write_explorer(tmp_path / "page.html", diagnosis)
    assert (tmp_path / "page.html").stat().st_size < 10e6
    assert "20,000 of the 100,000 pulses" in (tmp_path / "page.html").read_text("utf-8")
