import pickle

import field
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast import NoiseDetector, Pulses, cut, psd, simulate

RECORD = simulate.record(200_000, fs=2e6, interference=150)
PULSES = cut(RECORD.signal, fs=2e6, trigger=0.01, sync=RECORD.sync)


def test_what_is_given_is_kept_and_the_rest_is_unknown():
    pulses = Pulses(amplitude=[3, -4], phase_deg=[-10, 200], unit="pC")
    assert (pulses.waveforms, pulses.unit, len(pulses)) == (None, "pC", 2)
    assert_array_equal([pulses.height, pulses.phase_deg], [[3, -4], [-10, 200]])
    assert np.isnan(pulses.time_s).all()
    with pytest.raises(AttributeError, match="cannot be changed"):
        pulses.unit = "V"


def test_the_baseline_leaves_out_the_pulse_and_the_sign_is_the_first_lobes():
    t = np.maximum(np.arange(200) - 50, 0)
    slow = 0.05 * np.exp(-t / 60) * (t > 0)
    ringing = -0.05 * np.interp(t, [0, 3, 9, 15, 20], [0, 0.6, -1, 0.3, 0])
    pulses = Pulses(np.array([slow, ringing, np.roll(ringing, -48)]) + 0.3)
    assert_allclose(pulses.baseline, 0.3, atol=1e-9)
    assert_allclose(pulses.height, [slow.max(), -0.05, -0.05])
    assert_allclose(pulses.amplitude, 0.3 + abs(pulses.height))


@pytest.mark.parametrize("name", field.CAPTURES)
def test_measured_polarity_is_the_instruments(data_folder, name):
    given, labels = field.pulses(data_folder, name)
    agree = np.sign(Pulses(given.waveforms).height) == np.sign(given.amplitude)
    assert agree[labels == "pd"].mean() > 0.98


def test_the_coronas_largest_pulses_are_clipped(data_folder):
    pulses, _ = field.pulses(data_folder, "corona")
    assert_array_equal(pulses.clipped, abs(pulses.amplitude) > 0.1124)
    assert not field.pulses(data_folder, "motor")[0].clipped.any()


def test_rows_and_joins_keep_every_column():
    rows = PULSES.height > 0
    again = pickle.loads(pickle.dumps(np.vstack([PULSES[rows], PULSES[~rows]])))
    order = np.argsort(again.sample)
    for name in ("waveforms", "time_s", "phase_deg", "height", "baseline", "clipped"):
        assert_array_equal(getattr(again[order], name), getattr(PULSES, name))
    assert again.cutting == PULSES.cutting
    with pytest.raises(ValueError, match="trigger levels differ"):
        np.concatenate([PULSES, cut(RECORD.signal, fs=2e6, trigger=0.02)])


def test_pulses_serve_as_the_array_of_their_waveforms():
    array = PULSES.waveforms
    assert (PULSES.shape, PULSES.dtype) == ((150, 200), array.dtype)
    assert_array_equal(psd(PULSES), psd(array))
    assert_array_equal(PULSES[3], array[3])
    assert_array_equal(PULSES[:, 10:20], array[:, 10:20])
    assert_array_equal(np.median(abs(PULSES), axis=0), np.median(abs(array), axis=0))
    assert_array_equal(list(PULSES), array)


def test_scaled_pulses_keep_no_trigger_level():
    assert NoiseDetector().fit(PULSES[:120]).cutting_.trigger == 0.01
    assert NoiseDetector().fit(PULSES * 1000).cutting_.trigger is None
    scaled = PULSES[:]
    scaled *= 1000
    assert type(scaled) is np.ndarray
    assert abs(PULSES.waveforms).max() < 0.1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "waveforms, or amplitudes"),
        ({"waveforms": np.zeros(9)}, "shape"),
        ({"waveforms": [[1, 2], [1, np.nan]]}, "row 1 holds NaN"),
        ({"amplitude": [1, np.nan]}, "row 1 is NaN"),
        ({"amplitude": [1, 2], "phase_deg": [1]}, "each of 2 pulses"),
        ({"amplitude": [1], "time_s": [np.inf]}, "infinite"),
        ({"amplitude": [1], "fs": -1}, "sample rate"),
    ],
)
def test_bad_pulses_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Pulses(**arguments)
