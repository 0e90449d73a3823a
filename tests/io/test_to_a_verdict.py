"""Every format goes from the file through to a verdict."""

import numpy as np
import pytest
import scipy.io

import pdfast
from pdfast import simulate

CODES = np.round(simulate.record(30_000, discharges=40, kinds="internal").signal * 1e4).astype(
    np.int16
)


@pytest.fixture(scope="module")
def model():
    quiet = simulate.record(100_000, interference=150, seed=1).signal * 1e4
    return pdfast.NoiseDetector().fit(pdfast.cut(quiet, trigger="auto"))


def check(source, model):
    events = pdfast.scan(model, source)
    assert (events["label"] == "pd").sum() >= 38
    assert len(pdfast.diagnose(source).pulses) == 40
    assert pdfast.diagnose(source).verdict.outcome == "suspected"


@pytest.mark.parametrize(
    ("writer", "content"),
    [
        ("write_trc", CODES[None]),
        ("write_wfm", CODES[None]),
        ("write_h5", CODES[None]),
        ("write_isf", CODES),
        ("write_siglent", CODES),
        ("write_wav", CODES[None]),
        ("write_rigol", {1: CODES + 3000}),
        ("write_bin", (b"1", CODES / 2, {})),
        ("write_tdms", ("group", "CH1", CODES, {"wf_increment": 1e-9})),
        ("write_xlsx", [["CH1"], *CODES[:, None].tolist()]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_makers_file(request, model, writer, content):
    check(request.getfixturevalue(writer)(content), model)


@pytest.mark.parametrize("version", ["4", "5"])
@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_a_matlab_file_of_one_array_and_the_array_that_scipy_loads(tmp_path, model, version, dtype):
    scipy.io.savemat(tmp_path / "a.mat", {"x": CODES.astype(dtype)}, format=version)
    check(tmp_path / "a.mat", model)
    check(scipy.io.loadmat(tmp_path / "a.mat")["x"][0], model)


@pytest.mark.parametrize(
    ("name", "save"), [("a.npy", np.save), ("a.npz", np.savez), ("a.csv", np.savetxt)]
)
def test_numpys_files(tmp_path, model, name, save):
    save(tmp_path / name, CODES)
    check(tmp_path / name, model)


def test_omicrons_pulses(tmp_path):
    rng = np.random.default_rng(0)
    turns = np.sort(rng.integers(100, size=400) + rng.normal(rng.choice([0.12, 0.62], 400), 0.04))
    records = np.empty(400, [("charge", "<f4"), ("time", "<f8")])
    records["charge"], records["time"] = 1e-11 * rng.lognormal(0, 0.5, 400), turns / 50
    records.tofile(tmp_path / "unit1.PD")
    (turns % 1).tofile(tmp_path / "unit1.PH")
    assert pdfast.diagnose(tmp_path / "unit1.PD").sources[0].kind == "insulation"
