import re
from dataclasses import replace

import numpy as np
import pytest

import pdfast
from pdfast import simulate
from pdfast.pipeline.files import FileResult
from pdfast.report.page import render_report


@pytest.fixture
def page_of(tmp_path):
    """The page without its pictures' data, in which any word could stand by chance."""

    def write(*arguments, **options):
        pdfast.write_report(tmp_path / "page.html", *arguments, **options)
        return re.sub(r"base64,[^\"]*", "", (tmp_path / "page.html").read_text("utf-8"))

    return write


def test_the_page_gives_the_verdict_once_and_discharges_first(page_of, captures):
    page = page_of([FileResult("bay4.csv", captures["found"])], asset="Cable 7")
    parts = ["Cable 7</p>", "bay4.csv", "CH1", "<h1>", "What to do next", "Source 1: Discharge"]
    places = [page.index(part) for part in [*parts, "Source 2: Interference", "Health of"]]
    assert places == sorted(places)
    assert page.count("Partial discharge found") == 1
    assert "Phases follow the voltage on U" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_a_dead_sensor_vouches_for_no_size(page_of, captures):
    assert "Smallest pulse" in page_of(captures["clear"])
    page = page_of(None, captures["unknown"])
    assert "<h1>No verdict</h1>" in page
    assert "Smallest pulse" not in page


def test_a_clear_report_calls_no_pulse_pd_and_folds_the_model_away(page_of, detector):
    events = pdfast.scan(detector, simulate.noise(300, seed=5))
    flagged = np.sum(events["label"] == "pd")
    assert flagged
    page = page_of(detector, events, model_name="site.model")
    assert "<h1>No partial discharge found" in page
    assert f"flagged: {flagged}<" in page
    assert not re.search(r"\bpd\b", page)
    assert page.index("Health of") < page.index('<details class="model">') < page.index("site.mod")


def test_clipped_pulses_give_a_lower_bound(page_of):
    record = simulate.record(500_000, fs=2.5e6, discharges=120, kinds="internal")
    diagnosis = pdfast.diagnose(record.signal.clip(-0.06, 0.06), fs=record.fs, sync=record.sync)
    assert re.search(r'data-title="Largest">≥\s0\.06', page_of(diagnosis))


def test_users_text_stays_text(page_of, diagnosis_of):
    text = "<b>{{ 7 * 7 }}$\\x$測\udcff"
    diagnosis = diagnosis_of(channels=(text, "B"), discharges=80)
    parts = tuple(replace(part, unit=text) for part in diagnosis.parts)
    results = [FileResult(text, replace(diagnosis, parts=parts)), FileResult(text, error=text)]
    page = page_of(results, asset=text * 2000, model_name=text)
    assert "<b>" not in page
    assert "&lt;b&gt;{{ 7 * 7 }}$\\x$測" in page
    assert b"pdfast report</title>" in page.encode()[: 2**14]


def test_one_file_in_500_is_counted_and_the_page_stays_small(captures):
    results = [
        FileResult(f"{n}.csv", captures["clear" if n != 77 else "found"]) for n in range(500)
    ]
    page = render_report(results)
    assert "<h1>Partial discharge found in 1 of 500 files" in page
    assert "Look first at</strong> 77.csv." in page
    assert all(f";{result.path}</td>" in page for result in results)
    assert len(page.encode()) < 1e6


def test_a_report_on_a_million_pulses_is_under_3_mb():
    rng, count = np.random.default_rng(0), 10**6
    half = rng.integers(2, size=count)
    phase = (rng.normal(45, 20, count) + 180 * half) % 360
    time = (np.arange(count) // 100 + phase / 360) / 50
    size, order = (1 - 2 * half) * rng.lognormal(3, 0.5, count), np.argsort(time)
    pulses = pdfast.Pulses(time_s=time, phase_deg=phase, amplitude=size, unit="pC")[order]
    page = render_report([FileResult("long.csv", pdfast.diagnose(pulses))])
    assert "1,000,000" in page
    assert "Average current" in page
    assert len(page.encode()) < 3e6


@pytest.mark.parametrize("results", [[], [FileResult("a", error="bad")], np.zeros(3), "a", None])
def test_what_has_no_verdict_is_refused(tmp_path, results):
    with pytest.raises(ValueError, match="a report takes"):
        pdfast.write_report(tmp_path / "page.html", None, results)
    assert not list(tmp_path.iterdir())


def test_each_channel_has_its_own_verdict(page_of, diagnosis_of):
    page = page_of(diagnosis_of(channels=("L1", "L2"), discharges=80))
    assert "<h1>Partial discharge found on channel L1</h1>" in page
    assert '<strong>L2</strong> <span class="badge clear">' in page


def test_every_kind_of_model_shows_its_strongest_pulses(page_of, model_and_pulses):
    model, pulses = model_and_pulses
    page = page_of(model, pdfast.scan(model, pulses))
    assert "The pulses have no phase" in page
    assert page.count("Its waveform") == 4
