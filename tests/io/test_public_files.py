import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast.io import read, read_phases


@pytest.mark.parametrize("collection", ["instruments", "more-instruments"])
def test_instrument_files(data_folder, subtests, collection):
    folder = data_folder / collection
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        with subtests.test(name):
            if "refuse" in expected:
                with pytest.raises(
                    ValueError, match=r"I/Q rec|digital rec|truncated:|min/max pairs"
                ):
                    read(folder / name)
                continue
            recording = read(folder / name)
            assert list(recording.samples.shape) == expected["shape"]
            assert recording.fs == expected["fs"]
            assert_allclose(recording.samples[0, 0, :3], expected["first_volts"], atol=1e-7)
            for field in expected.keys() & {"units", "channels"}:
                assert list(getattr(recording, field)) == expected[field]
            if times := expected.get("first_frame_times"):
                assert_allclose(recording.frame_times[: len(times)], times, atol=1e-12)
                last = expected["last_frame_first_volts"]
                assert_allclose(recording.samples[-1, 0, :3], last, atol=1e-7)


@pytest.mark.parametrize("name", ["dataset-1", "dataset-3"])
def test_switchgear_pulses(data_folder, name):
    path = data_folder / "switchgear" / name / "waveform.csv"
    assert_array_equal(read(path).samples, np.loadtxt(path)[:, None])


@pytest.mark.parametrize("name", ["dataset-1", "dataset-3"])
def test_switchgear_phases(data_folder, tmp_path, name):
    folder = data_folder / "switchgear" / name
    amplitude, phase = np.loadtxt(folder / "prpd.csv").T
    found = read_phases(folder / "prpd.csv")
    assert_array_equal([found["amplitude"], found["phase_deg"]], [amplitude, phase])
    np.savetxt(tmp_path / "joined.csv", np.c_[np.loadtxt(folder / "waveform.csv"), phase])
    with pytest.raises(ValueError, match="may be a phase"):
        read(tmp_path / "joined.csv")


def test_a_rigol_wfm_matches_the_scopes_own_export(data_folder):
    wfm, exported = (
        read(data_folder / "more-instruments" / f"rigol_DHO824-ch12.{end}")
        for end in ("wfm", "bin")
    )
    assert_allclose(wfm.samples, exported.samples, atol=2e-6)


def test_field_pulses(data_folder):
    pulses = read(data_folder / "field" / "motor.npz")
    with np.load(data_folder / "field" / "motor.npz") as stored:
        for name in stored:
            assert_array_equal(getattr(pulses, name), stored[name])
    with pytest.raises(ValueError, match="pools the pulses of 427 captures"):
        read(data_folder / "field" / "patterns.npz")
