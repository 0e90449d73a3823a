import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import faint
import numpy as np
import pytest

import pdfast
from pdfast import simulate


def pytest_collection_finish():
    gc.freeze()  # Otherwise every full collection walks all the imported libraries again.


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the project."""
    if not os.environ.get("PDFAST_DATA"):
        pytest.skip("PDFAST_DATA does not name the folder of public data (see docs/development.md)")
    return Path(os.environ["PDFAST_DATA"])


@pytest.fixture(scope="session", params=["dataset-1", "dataset-3"])
def switchgear(request, data_folder):
    """Measured noise pulses and discharges, model-labelled."""
    return faint.switchgear(data_folder / "switchgear" / request.param)


@pytest.fixture(scope="session")
def detector():
    """Shared between tests, so copy it before changing it. The same holds for the next two."""
    return pdfast.NoiseDetector().fit(simulate.noise(600))


@pytest.fixture(scope="session")
def spectrum_classifier():
    kinds = [simulate.discharges(60, kind=kind) for kind in simulate.DISCHARGES]
    labels = np.repeat(["noise", *simulate.DISCHARGES], 60)
    return pdfast.SpectrumClassifier().fit(np.vstack([simulate.noise(60), *kinds]), labels)


@pytest.fixture(scope="session")
def mirror_classifier():
    pairs = np.vstack([simulate.pairs(60, discharge=kind, length=600) for kind in (False, True)])
    return pdfast.MirrorClassifier(fs=1.25e9).fit(pairs, np.repeat(["noise", "pd"], 60))


@pytest.fixture(params=["detector", "spectrum_classifier", "mirror_classifier"])
def model_and_pulses(request):
    """Each kind of model, with pulses of both classes that it has not seen."""
    if request.param == "mirror_classifier":
        parts = [simulate.pairs(10, discharge=kind, length=600, seed=9) for kind in (False, True)]
    else:
        parts = [simulate.noise(200, seed=9), simulate.discharges(200, seed=9)]
    return request.getfixturevalue(request.param), np.vstack(parts)


@pytest.fixture
def python():
    """Runs a program in a new interpreter, and gives what it printed. Its stderr must be empty."""

    def run(program, *arguments, **variables):
        command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
        result = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=300
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run
