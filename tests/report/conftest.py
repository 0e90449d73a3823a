import numpy as np
import pytest

import pdfast
from pdfast import simulate


def _diagnosis(gain=1, channels=("CH1",), options=None, **pulses):
    record = simulate.record(500_000, fs=2.5e6, kinds="internal", **pulses)
    quiet = [simulate.record(500_000, fs=2.5e6, seed=9).signal for _ in channels[1:]]
    samples = np.array([[gain * record.signal, *quiet, record.sync]])
    names = (*channels, "U")
    recording = pdfast.Recording(samples, record.fs, names, units=("V",) * len(names))
    return pdfast.diagnose(recording, sync="U", **options or {}).without_waveforms()


@pytest.fixture(scope="session")
def diagnosis_of():
    """Diagnoses a simulated capture, whose pulses are on its first channel."""
    return _diagnosis


@pytest.fixture(scope="session")
def captures():
    """A diagnosis with each of three outcomes."""
    made = {
        "found": _diagnosis(discharges=120, interference=100),
        "clear": _diagnosis(),
        "unknown": _diagnosis(gain=0),
    }
    assert [diagnosis.verdict.outcome for diagnosis in made.values()] == list(made)
    return made
