"""A detector that is loaded only to judge with."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import hypergeom

import pdfast
from pdfast.models.noise_reference import hypergeometric_tail


@pytest.mark.parametrize("all_new", [5, 3000, 10**9])
@pytest.mark.parametrize(("new", "old"), [(0, 0), (1, 0), (5, 9), (4, 199)])
def test_the_tail_is_scipys(new, old, all_new):
    expected = hypergeom.sf(new - 1, all_new + 1000, all_new, new + old)
    assert hypergeometric_tail(new, all_new, old, 1000) == pytest.approx(expected, rel=1e-4)


def test_its_file_judges_as_it_does_and_loads_no_scikit_learn_or_scipy(tmp_path):
    noise = pdfast.simulate.record(10**6, fs=5e6, interference=700).signal
    detector = pdfast.NoiseDetector().fit(pdfast.cut(noise, fs=5e6, trigger="auto"))
    record = pdfast.simulate.record(10**6, fs=5e6, discharges=60, interference=200, seed=1)
    pdfast.save(detector, model := tmp_path / "model")
    np.savez(path := tmp_path / "a.npz", CH1=record.signal, CH2=record.sync, fs=5e6)
    by_file, by_model = (pdfast.diagnose(path, model=one) for one in (model, detector))
    assert by_file.events.tobytes() == by_model.events.tobytes()
    assert by_file.verdict.summary == by_model.verdict.summary
    program = "import sys, pdfast.cli; pdfast.cli.main(); print(*sys.modules)"
    said = subprocess.check_output(
        [sys.executable, "-c", program, "detect", model, path], text=True
    )
    assert by_model.verdict.headline in said
    assert not {"sklearn", "scipy"} & set(said.split())
