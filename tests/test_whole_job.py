"""What makes a whole job quick changes nothing in its result."""

import numpy as np
import pytest

import pdfast
from pdfast import _progress, plots, simulate
from pdfast.cli import judging, main
from pdfast.report import figures
from pdfast.report.figures import Easel, picture


@pytest.fixture(scope="module")
def record():
    return simulate.record(3_000_000, fs=2e7, discharges=300, interference=300)


def test_a_diagnosis_is_the_same_on_any_number_of_threads(record, monkeypatch):
    def on(threads):
        monkeypatch.setattr("pdfast._arguments.usable_threads", lambda: threads)
        diagnosis = pdfast.diagnose(record.signal, fs=record.fs, sync=record.sync)
        return diagnosis.table.tobytes(), diagnosis.verdict, diagnosis.verdict.sensitivity

    assert on(1) == on(2) == on(7)


def test_a_diagnosis_loads_neither_scipy_nor_scikit_learn(python, record, tmp_path):
    np.savez(tmp_path / "a.npz", CH1=record.signal, U=record.sync, fs=record.fs)
    program = """
        import sys, pdfast
        outcome = pdfast.diagnose(sys.argv[1]).verdict.outcome
        print(outcome, {"scipy", "sklearn", "matplotlib"} & set(sys.modules))
    """
    assert python(program, tmp_path / "a.npz") == "found set()\n"


def test_axes_that_are_used_again_give_the_same_picture(record):
    diagnosis, easel = pdfast.diagnose(record.signal, fs=record.fs, sync=record.sync), Easel()
    for source in diagnosis.sources:
        for plot, data, options in (
            (plots.prpd, diagnosis, {"source": source.number}),
            (plots.amplitudes, diagnosis, {"source": source.number}),
            (plots.typical_pulse, source.examples, {}),
            (plots.spectrum, source.examples, {}),
        ):
            assert easel.picture("", plot, data, **options) == picture("", plot, data, **options)


def test_no_text_leaves_its_picture_or_covers_a_tick(model_and_pulses, tmp_path, monkeypatch):
    def checked(figure):
        png, ax = drawn(figure), figure.axes[0]
        box = figure.get_tightbbox().transformed(figure.dpi_scale_trans).padded(-1)
        assert figure.bbox.count_contains(box.corners()) == 4, ax.get_ylabel()
        for axis in (ax.xaxis, ax.yaxis):
            ticks = [label.get_window_extent() for label in axis.get_ticklabels()]
            assert not axis.label.get_window_extent().count_overlaps(ticks), axis.label
        seen.append(png)
        return png

    (model, pulses), drawn, seen = model_and_pulses, figures._png, []
    monkeypatch.setattr(figures, "_png", checked)
    pdfast.write_report(tmp_path / "page.html", pdfast.diagnose(pulses, model=model))
    assert len(seen) > 8


def test_the_progress_covers_reading_judging_and_drawing(record, tmp_path, monkeypatch):
    rows = np.c_[record.signal, record.sync][:500_000]
    np.savetxt(tmp_path / "a.csv", rows, "%.4f", ",", header="CH1,CH2", comments="")
    shares = []
    monkeypatch.setattr(judging, "reporting_to", lambda _: _progress.reporting_to(shares.append))
    options = ["--fs", "2e7", "--report", str(tmp_path / "page.html")]
    assert main(["diagnose", str(tmp_path / "a.csv"), *options]) == 0
    steps = np.diff(shares, prepend=0)
    assert (shares[-1], steps.min() > 0, steps.max() < 0.3) == (1, True, True)
    assert sum(share < 0.2 for share in shares) > 10
    assert sum(0.65 < share < 1 for share in shares) > 0


def test_the_progress_of_many_files_counts_each_once(record, tmp_path):
    for name in "abcd":
        np.save(tmp_path / name, record.signal[:100_000])
    shares = []
    pdfast.diagnose_files(tmp_path, jobs=1, progress=shares.append)
    assert shares == [0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("hertz", [50.02, 59.1])
def test_a_few_pulses_over_hours_are_folded(hertz):
    rng, half = np.random.default_rng(0), np.arange(3000) % 2
    turns = np.sort(rng.integers(900_000, size=3000)) + half / 2 + rng.normal(50, 15, 3000) / 360
    heights = rng.lognormal(0, 0.5, 3000) * (1 - 2 * half)
    diagnosis = pdfast.diagnose(pdfast.Pulses(amplitude=heights, time_s=turns / hertz))
    assert diagnosis.verdict.outcome == "found"
    assert diagnosis.pulses.acquisition.mains_hz == pytest.approx(hertz, abs=1e-5)
