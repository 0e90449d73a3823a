import json
import re
from pathlib import Path

import field
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pdfast
from pdfast import simulate

FS = 2e6
FAULTY = simulate.record(200_000, fs=FS, discharges=80, kinds="internal", interference=100)
HEALTHY = simulate.record(200_000, fs=FS, interference=150, seed=1)


def save_table(path, fs=FS, **channels):
    time = np.arange(len(next(iter(channels.values())))) / fs
    header = ",".join(["Time (s)", *(f"{name} (V)" for name in channels)])
    np.savetxt(
        path, np.column_stack([time, *channels.values()]), "%.7g", ",", header=header, comments=""
    )


def test_one_command_finds_the_sync_and_judges_each_channel(run):
    save_table("bay.csv", L1=HEALTHY.signal, U=FAULTY.sync, L2=FAULTY.signal)
    lines = run("diagnose bay.csv -o events.csv").out.splitlines()
    verdicts = [line for line in lines if line.startswith("bay.csv")]
    assert [("No partial" in line, line[-4:]) for line in verdicts] == [
        (True, " L1)"),
        (False, " L2)"),
    ]
    assert "  Sync: phases at 50.00 Hz, from the voltage on U" in lines
    events = pd.read_csv("events.csv")
    assert set(events[events.label == "pd"].channel) == {"L2"}
    assert events.source.nunique() == 3
    for choice in ("--channel L2 --channel L1", "--channel L2,L1"):
        assert run(f"diagnose bay.csv {choice}").out.count("bay.csv: ") == 2


def test_the_sync_and_the_calibrator_may_be_other_files(run):
    save_table("capture.csv", C1=FAULTY.signal)
    save_table("voltage.csv", C2=FAULTY.sync)
    save_table("calibrator.csv", C1=simulate.calibrator(50_000, fs=FS).signal)
    save_table("fast.csv", 2 * FS, C1=simulate.calibrator(50_000, fs=2 * FS).signal)
    said = run(
        "diagnose capture.csv --sync voltage.csv --calibrator calibrator.csv --charge 100"
        " --band 50e3,250e3"
    ).out
    assert re.search(r"pd \(insulation\), 80 pulses, the largest [\d.]+ pC", said)
    for line, cause in (
        ("--calibrator fast.csv --charge 100", "sample rate"),
        ("--calibrator calibrator.csv --charge 100", "too low for the band"),
        ("--band 1e5,5e5", "give its calibrator"),
        ("--calibrator capture.csv --charge 100", "not of equal pulses"),
        ("--charge 100", "go together"),
        ("fast.csv --sync voltage.csv", "one --sync for each"),
        ("--sync nowhere.csv", "not a file"),
    ):
        assert cause in run(f"diagnose capture.csv {line}", 1).err


def test_detect_uses_the_models_channel_or_refuses(run):
    save_table("noise.csv", CH1=HEALTHY.sync, CH2=HEALTHY.signal)
    save_table("same.csv", CH1=HEALTHY.signal, CH2=FAULTY.signal)
    save_table("other.csv", A=HEALTHY.signal, B=FAULTY.signal)
    run("fit noise.csv --channel CH2 --trigger auto -o site.model")
    assert "Channel: CH2" in run("info site.model").out
    assert "No partial" not in run("detect site.model same.csv").out
    assert "trained on channel CH2" in run("detect site.model other.csv", 1).err
    assert "one channel" in run("fit same.csv --channel CH1 --channel CH2 -o both.model", 1).err


def test_info_shows_the_channels_their_clipping_and_the_mains(run):
    save_table("bay.csv", A=FAULTY.signal, B=FAULTY.signal.clip(-0.04, 0.04), U=FAULTY.sync)
    said = run("info missing.csv bay.csv", 1)
    lines = dict(line.strip().split(": ", 1) for line in said.out.splitlines()[1:])
    assert "missing.csv" in said.err
    assert (lines["Sample rate"][:6], lines["Length"]) == ("2 MS/s", "200,000 samples (100 ms)")
    assert lines["Channel A (index 0)"].endswith("not clipped")
    assert lines["Channel B (index 1)"].startswith("-40 mV to 40 mV; clipped")
    assert "not clipped; looks like the mains: 50.00 Hz, 707 mV RMS" in lines["Channel U (index 2)"]


@pytest.mark.parametrize("collection", ["instruments", "more-instruments"])
def test_every_public_file_goes_through_info(run, data_folder, collection):
    for name, expected in json.loads(
        (data_folder / collection / "expected.json").read_text("utf-8")
    ).items():
        said = run(f"info {data_folder / collection / name}", int("refuse" in expected))
        assert said.out.count("\n  Channel ") == expected.get("shape", [0, 0])[1] * (
            "refuse" not in expected
        )


@pytest.mark.parametrize("name", ["dataset-1", "dataset-3", "motor"])
def test_measured_pulses_go_from_fit_to_the_right_pattern(run, data_folder, name):
    pulses, labels = field.pulses(data_folder, name)
    noise = pulses.waveforms[labels == "interference"][::2]
    if name == "motor":
        np.savez("noise.npz", waveforms=noise, fs=pulses.fs)
        capture = data_folder / "field" / "motor.npz"
    else:
        np.savetxt("noise.csv", noise, delimiter="\t")
        own = data_folder / "switchgear" / name
        capture = f"{own / 'waveform.csv'} --phases {own / 'prpd.csv'}"
    run(f"fit {next(Path().glob('noise.*'))} -o site.model")
    assert (
        "Partial discharge found"
        in run(f"detect site.model {capture} -o e.csv --report r.html").out
    )
    events = pd.read_csv("e.csv")
    assert_allclose([events.phase_deg, events.height], [pulses.phase_deg, pulses.amplitude])
    assert (events.label[labels == "pd"] == "pd").mean() > 0.98


def test_labelled_captures_train_the_names_of_kinds(run):
    for kind in ("internal", "surface"):
        Path(kind).mkdir()
        for seed in range(4):
            record = simulate.record(200_000, fs=FS, discharges=120, kinds=kind, seed=seed + 1)
            np.save(f"{kind}/{seed}.npy", np.array([[record.signal, record.sync]]))
    run("train --patterns --class internal=internal surface=surface --fs 2e6 -o kinds.model")
    assert isinstance(pdfast.load("kinds.model"), pdfast.PatternClassifier)
    save_table("bay.csv", CH1=FAULTY.signal, CH2=FAULTY.sync)
    assert "pd (internal)" in run("diagnose bay.csv --kinds kinds.model").out
    assert "--kinds" in run("detect kinds.model bay.csv", 1).err


def test_a_limit_sets_the_exit_status_and_leads_the_report(run):
    ramp, calibrator = simulate.ramp(0.4, fs=5e6), simulate.calibrator(100_000, fs=5e6, volts=0.25)
    np.savez("test", PD=ramp.signal, U=ramp.sync, fs=5e6, units="V")
    np.savez("calibrator", PD=calibrator.signal, fs=5e6, units="V")
    line = "diagnose test.npz --sync U --calibrator calibrator.npz --charge 1000 --divider 1000"
    assert "Inception: 7" in run(line).out
    assert "test.npz: Pass: the reading of" in run(f"{line} --limit 500").out
    assert "Invalid test: the background" in run(f"{line} --limit 5", 4).out
    assert "not calibrated" in run("diagnose test.npz --sync U --limit 20", 4).out
    run(f"{line} --limit 120 --report page.html --json result.json", 3)
    page = Path("page.html").read_text("utf-8")
    assert page.index("<h1>Fail") < page.index("IEC 60270") < page.index("<h1>Partial")
    [channel] = json.loads(Path("result.json").read_text("utf-8"))["files"][0]["channels"]
    assert (channel["acceptance"]["outcome"], channel["band_hz"]) == ("fail", [1e5, 5e5])
    assert channel["extinction_v"] == pytest.approx(5000, rel=0.1)
