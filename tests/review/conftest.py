import numpy as np
import pytest

import pdfast
from pdfast import simulate


@pytest.fixture(scope="session")
def recording():
    """pdfast alone finds a void as source 1, corona as 2, and interference as 3."""
    kinds = ["internal", "internal", "corona"]
    record = simulate.record(10**6, fs=5e6, discharges=240, kinds=kinds, interference=200)
    samples = np.array([[record.signal, record.sync]])
    return pdfast.Recording(samples, 5e6, ("CH1", "U"), units=("V", "V"))


@pytest.fixture(scope="session")
def alone(recording):
    diagnosis = pdfast.diagnose(recording)
    assert [source.kind for source in diagnosis.sources] == ["insulation", "corona", None]
    return diagnosis
