import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pdfast
from pdfast import simulate


def save_counts(path, record):
    np.save(path, np.array([[record.signal * 1e5, record.sync * 1e4]]).round().astype(np.int16))


def test_a_long_record_goes_from_fit_to_a_report(run):
    save_counts("quiet.npy", simulate.record(12_000_000, interference=1200, seed=1))
    faulty = simulate.record(12_000_000, discharges=500, interference=700, mains=49.8, seed=2)
    save_counts("faulty.npy", faulty)
    run("fit quiet.npy -o site.model --fs 200e6 --trigger 1000")
    said = run("detect site.model faulty.npy --sync 1 -o events.csv --report report.html").out
    assert "faulty.npy: Partial discharge found" in said
    events = pd.read_csv("events.csv")
    assert len(events) == 1200
    assert np.mean((events.label == "pd") == (faulty.labels != "noise")) >= 0.98
    assert abs(events.time_s * 200e6 - faulty.peaks).max() < 50
    assert abs((events.phase_deg - faulty.phases_deg + 180) % 360 - 180).max() < 1
    page = Path("report.html").read_text("utf-8")
    assert page.index("<h1>Partial discharge found") < page.index("PRPD") < page.index("site.model")
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_fixed_windows_default_to_the_lowest_rate_that_the_noise_supports(run):
    np.save("quiet.npy", simulate.noise(5000).ravel())
    said = run("fit quiet.npy -o site.model --fs 200e6").out
    assert "False-alarm rate: 0.2%" in said
    assert "1,999.6 false alarms a second" in said
    np.save("more.npy", simulate.noise(21_000, seed=1).ravel())
    assert "No partial discharge found" in run("detect site.model more.npy").out


def test_tables_of_pulses_are_fitted_recalibrated_and_scanned(run):
    for name, pulses in {
        "noise": simulate.noise(300, length=256, site="white"),
        "more": simulate.noise(300, length=256, site="white", seed=1),
        "unlike": simulate.noise(300, length=256, site="switching"),
        "pd": simulate.discharges(20, length=256, site="white"),
    }.items():
        np.savetxt(f"{name}.csv", pulses, delimiter="\t")
    run("fit noise.csv -o site.model")
    run("recalibrate site.model more.csv -o site.model")
    before = Path("site.model").read_bytes()
    assert "blind" in run("recalibrate site.model unlike.csv -o site.model", 1).err
    assert Path("site.model").read_bytes() == before
    run("recalibrate site.model unlike.csv -o forced.model --force")
    run("detect site.model pd.csv -o events.csv")
    events = pd.read_csv("events.csv")
    assert events.label.tolist() == ["pd"] * 20
    assert events.time_s.isna().all()


def test_each_kind_of_discharge_gets_a_class_and_a_pattern(run):
    save_counts("noise.npy", simulate.record(100_000, fs=2e6, interference=60))
    for kind in simulate.DISCHARGES:
        save_counts(f"{kind}.npy", simulate.record(100_000, fs=2e6, discharges=60, kinds=[kind]))
    mixed = simulate.record(200_000, fs=2e6, discharges=90, interference=30, seed=1)
    save_counts("mixed.npy", mixed)
    classes = " ".join(f"--class {name}={name}.npy" for name in ("noise", *simulate.DISCHARGES))
    run(f"train {classes} -o kinds.model --fs 2e6 --trigger 1000")
    run("detect kinds.model mixed.npy --sync 1 -o events.csv --report report.html")
    assert np.mean(pd.read_csv("events.csv").label == mixed.labels) > 0.95
    assert Path("report.html").read_text("utf-8").count("The pulses of one class") == 4


def test_two_channels_train_a_mirror_classifier(run):
    for name, discharge, seed in (("noise", False, 0), ("pd", True, 0), ("new", True, 1)):
        np.save(f"{name}.npy", simulate.pairs(30, discharge=discharge, seed=seed))
    run("train --class noise=noise.npy --class pd=pd.npy -o loops.model --fs 1.25e9 --channel 0,1")
    assert isinstance(pdfast.load("loops.model"), pdfast.MirrorClassifier)
    assert "Possible partial discharge: 30 of 30" in run("detect loops.model new.npy").out


def test_the_demo_shows_both_methods(run):
    said = run("demo -o shown").out
    counts = np.array(re.findall(r"Found (\d+) of (\d+) .* flagged (\d+) of (\d+)", said), int)
    assert len(counts) == 2
    assert (counts[:, 0] >= 0.97 * counts[:, 1]).all()
    assert (counts[:, 2] <= 0.03 * counts[:, 3]).all()
    assert len(list(Path("shown").glob("*.html"))) == 3
    assert said.count("Partial discharge found") == 3
    assert said.index("pd (corona)") < said.index("a comb of 6") < said.index("spectrum method")


@pytest.mark.parametrize("command", ["diagnose", "info", "fit", "recalibrate", "train", "detect"])
def test_help_gives_units_and_an_example(run, command):
    said = run(f"{command} --help").out
    assert "hertz" in said
    assert f"example:\n  pdfast {command} " in said
