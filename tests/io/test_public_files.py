import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast.io import read


def test_instrument_files(data_folder, subtests):
    folder = data_folder / "instruments"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        with subtests.test(name):
            if "refuse" in expected:
                with pytest.raises(ValueError, match=r"I/Q record|digital record|truncated:"):
                    read(folder / name)
                continue
            recording = read(folder / name)
            assert list(recording.samples.shape) == expected["shape"]
            assert recording.fs == expected["fs"]
            assert_allclose(recording.samples[0, 0, :3], expected["first_volts"], atol=1e-7)
            if times := expected.get("first_frame_times"):
                assert_allclose(recording.frame_times[: len(times)], times, atol=1e-12)
                last = expected["last_frame_first_volts"]
                assert_allclose(recording.samples[-1, 0, :3], last, atol=1e-7)


@pytest.mark.parametrize("name", ["dataset-1", "dataset-3"])
def test_switchgear_pulses(data_folder, name):
    path = data_folder / "switchgear" / name / "waveform.csv"
    assert_array_equal(read(path).samples, np.loadtxt(path)[:, None])
