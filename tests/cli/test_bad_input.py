import csv
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pdfast
from pdfast import simulate


@pytest.fixture(autouse=True)
def files(run, detector):
    noise = simulate.noise(200, seed=1)
    pdfast.save(detector, "site.model")
    Path("damaged.model").write_bytes(Path("site.model").read_bytes()[:-100])
    for name, pulses in {"noise": noise, "few": noise[:20], "long": np.tile(noise, 2)}.items():
        np.save(f"{name}.npy", pulses)
    np.save("flat.npy", np.insert(noise, 7, 0, axis=0))
    np.save("nan.npy", np.insert(noise, 9, np.nan, axis=0))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit flat.npy -o out", "flat.npy: row 7 is flat"),
        ("fit nan.npy -o out", "nan.npy: row 9 holds NaN"),
        ("fit few.npy -o out", "at least 99"),
        ("fit noise.npy long.npy -o out", "lengths differ"),
        ("fit missing.npy -o out", "missing.npy"),
        ("fit noise.npy -o noise.npy", "also an input"),
        ("fit noise.npy -o nowhere/out", "folder"),
        ("fit noise.npy -o out --channel 3", "channel"),
        ("fit noise.npy -o out --trigger 5 --window 64", "trigger level"),
        ("recalibrate site.model long.npy -o out", "wrong pulse length"),
        ("train --class a=noise.npy -o out", "single class"),
        ("train --class noise.npy -o out", "NAME=FILE"),
        ("detect damaged.model noise.npy -o out", "damaged"),
        ("detect noise.npy noise.npy -o out", "not a pdfast model"),
        ("detect site.model nan.npy -o out", "row 9 holds NaN"),
        ("detect site.model long.npy -o out", "wrong pulse length"),
        ("detect site.model noise.npy -o site.model", "also an input"),
        ("detect site.model noise.npy -o out --report nowhere/report", "folder"),
        ("detect site.model noise.npy few.npy -o out --jobs 0", "jobs"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    [message] = run(line, 1).err.splitlines()
    assert cause in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_one_bad_file_is_reported_and_the_others_are_kept(run):
    said = run("detect site.model noise.npy nan.npy few.npy -o out --report report.html", 1)
    assert "nan.npy" in said.err
    assert pd.read_csv("out").file.tolist() == ["noise.npy"] * 200 + ["few.npy"] * 20
    assert "<h1>No verdict on 1 of 3 files" in Path("report.html").read_text("utf-8")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file name")
def test_names_stay_text(run):
    name, label, channel = "=1+1<b>\x1b.csv", "@SUM(A1)<i>$_", "<script>{{ 7 * 7 }}"
    np.save("pd.npy", simulate.discharges(50))
    np.savetxt(name, simulate.discharges(20).ravel(), header=channel, comments="")
    run(f"train --class noise=few.npy --class {shlex.quote(label)}=pd.npy -o kinds.model")
    assert "\x1b" not in run(f"detect kinds.model {shlex.quote(name)} -o out --report page").out
    with open("out", newline="") as file:
        assert (f"'{label}", f"'{name}") in {(r["label"], r["file"]) for r in csv.DictReader(file)}
    page = Path("page").read_text("utf-8")
    for raw, shown in (("<b>", "&lt;b&gt;"), ("<i>", "&lt;i&gt;"), ("<script>", "&gt;{{ 7 * 7 }}")):
        assert raw not in page
        assert shown in page
