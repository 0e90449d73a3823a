import logging
import struct
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast.io import read

CODES = np.random.default_rng(0).integers(-999, 999, (3, 40)).astype(np.int16)
TIMES = np.arange(64) / 2.5e8
WAVEFORM = {"wf_increment": 1e-6, "unit_string": "mV"}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("frames", [1, 3])
def test_lecroy(write_trc, order, frames):
    recording = read(write_trc(CODES[:frames], order))
    assert_array_equal(recording.samples, 0.5 * CODES[:frames, None] - 1)
    assert_array_equal(recording.frame_times, 0.25 * np.arange(frames))
    assert (recording.fs, recording.units, recording.channels) == (1e9, ("V",), ("C1",))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"horiz_unit": b"Hz"}, "not a trace in time"),
        ({"record_type": 6}, "min/max pairs"),
        ({"subarray_count": 7}, "damaged"),
        ({"wave_array_count": 2**30}, "truncated"),
        ({"vertical_gain": 0}, "gain"),
    ],
)
def test_lecroy_refusals(write_trc, changes, cause):
    with pytest.raises(ValueError, match=cause):
        read(write_trc(CODES, **changes))


@pytest.mark.parametrize("frames", [1, 3])
def test_tektronix(write_wfm, frames):
    recording = read(write_wfm(CODES[:frames]))
    assert_array_equal(recording.samples, 0.5 * CODES[:frames, None] - 1)
    assert_allclose(recording.frame_times, 1e-7 * np.arange(frames), atol=1e-15)
    assert (recording.fs, recording.units) == (1e9, ("V",))


def test_tektronix_summary_frame_is_left_out(write_wfm):
    from tm_data_types.helpers.enums import SummaryFrameType

    path = write_wfm(CODES, summary_frame_type=SummaryFrameType.SUMMARY_FRAME_AVERAGE)
    assert_array_equal(read(path).samples, 0.5 * CODES[:2, None] - 1)


def test_tektronix_refusals(write_wfm):
    with pytest.raises(ValueError, match="not a trace in time"):
        read(write_wfm(CODES[:1], x_axis_units="Hz"))
    path = write_wfm(CODES[:1])
    path.write_bytes(path.read_bytes()[:860])
    with pytest.raises(ValueError, match="truncated"):
        read(path)


def test_tdms_channels(write_tdms, volts):
    recording = read(write_tdms(("g", "A", volts[0], WAVEFORM), ("g", "B", volts[1], WAVEFORM)))
    assert_allclose(recording.samples, [volts / 1e3])
    assert (recording.fs, recording.channels, recording.units) == (1e6, ("A", "B"), ("V", "V"))


def test_tdms_time_channel_and_unscaled_integers(write_tdms):
    path = write_tdms(("g", "Time", TIMES[:40], {}), ("g", "A", CODES[0], {"unit_string": "V"}))
    recording = read(path)
    assert_array_equal(recording.samples, [CODES[:1]])
    assert (recording.fs, recording.units) == (2.5e8, ("counts",))


def test_tdms_groups_of_the_same_channels_are_frames(write_tdms, volts):
    starts = np.datetime64("2024-03-01T10:00:00", "us") + np.array([0, 500_000])
    groups = [(f"g{i}", "A", volts[i], {"wf_start_time": starts[i]}) for i in range(2)]
    recording = read(write_tdms(*groups))
    assert_array_equal(recording.samples[:, 0], volts)
    assert_allclose(recording.frame_times, [0, 0.5])


@pytest.mark.parametrize(
    ("length", "properties", "cause"),
    [
        (60, WAVEFORM, "differ in length"),
        (64, {"wf_increment": 2e-6}, "two sample rates"),
        (64, {"NI_Scale[0]_Scale_Type": "Spline"}, "not supported, 'Spline'"),
    ],
)
def test_tdms_refusals(write_tdms, volts, capfd, length, properties, cause):
    path = write_tdms(("g", "A", volts[0], WAVEFORM), ("g", "B", volts[1, :length], properties))
    with pytest.raises(ValueError, match=cause):
        read(path)
    assert capfd.readouterr() == ("", "")


def test_matlab_channels(write_mat, volts):
    keysight = {
        f"Channel_{i}": {"Data": volts[i], "XInc": 4e-9, "YUnits": "Volts"} for i in range(2)
    }
    for variables, unit in [
        ({"data": volts.T, "fs": 2.5e8, "gains": np.ones(3)}, ""),
        ({"data": volts, "t": TIMES, "units": "V"}, "V"),
        ({"data": volts.T, "time_ns": TIMES * 1e9}, ""),
        ({"table": np.c_[TIMES, volts.T]}, ""),
        ({"a": volts[0], "b": volts[1][:, None], "Fs_MHz": 250}, ""),
        ({"A": volts[0], "B": volts[1], "Tinterval": np.float32(4e-9), "Tstart": 0.0}, "V"),
        (keysight, "V"),
    ]:
        recording = read(write_mat(**variables))
        assert_allclose(recording.samples, [volts])
        assert (recording.fs, recording.units) == (2.5e8, (unit, unit))


def test_matlab_pulses_and_frames(write_mat):
    recording = read(write_mat(pulses=CODES, phase=np.ones(3), fs=1e6, verticalUnits="V"))
    assert_array_equal(recording.samples, CODES[:, None])
    assert recording.units == ("counts",)
    frames = CODES.reshape(3, 2, 20)
    assert_array_equal(read(write_mat(data=frames)).samples, frames)


def test_matlab_refusals(write_mat, volts):
    for cause, variables in [
        ("name the samples", {"a": volts[0], "b": volts[1, :9]}),
        ("no numeric array", {"fs": 1e6}),
        ("63 times", {"data": volts[0], "t": TIMES[:63]}),
        ("two sample rates", {"data": volts[0], "t": TIMES, "fs": 1e6}),
        ("uneven", {"data": volts[0], "t": TIMES**2}),
        ("complex", {"data": volts[0] * 1j}),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(write_mat(**variables))


def test_matlab_whole_doubles_stored_as_integers_keep_their_unit(tmp_path):
    import scipy.io

    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"data": CODES[0], "units": "mV"})
    content = bytearray(path.read_bytes())
    content[144] = 6  # The array's class becomes double, and its storage stays int16.
    path.write_bytes(content)
    recording = read(path)
    assert_allclose(recording.samples, [CODES[:1] / 1e3])
    assert recording.units == ("V",)


def test_matlab_units_stay_with_their_own_array(write_mat, volts):
    recording = read(write_mat(data=volts[0], time_ns=np.arange(0, 256, 4), units="V"))
    assert (recording.units, recording.fs) == (("V",), 2.5e8)
    structs = {"A": {"Data": volts[0], "YUnits": "mV"}, "B": {"Data": volts[1]}}
    recording = read(write_mat(**structs, Frame={"Date": "1-Mar-2024 10:30:07"}))
    assert_allclose(recording.samples, [[volts[0] / 1e3, volts[1]]])
    assert (recording.units, recording.date) == (("V", ""), datetime(2024, 3, 1, 10, 30, 7))


def test_lecroy_dates_and_labels(write_trc):
    assert read(write_trc(CODES)).date == datetime(2024, 3, 1, 10, 30, 7, 500_000)
    recording = read(write_trc(CODES, trigger_time=(0,) * 7, trace_label=b"Pr\xfcfling"))
    assert_array_equal(recording.samples, 0.5 * CODES[:, None] - 1)
    assert recording.date is None


def test_tektronix_date_is_in_utc(write_wfm):
    assert read(write_wfm(CODES)).date == datetime.fromtimestamp(1_700_000_000, UTC)


def stamp(nanoseconds):
    from nptdms.timestamp import TdmsTimestamp

    return {"wf_start_time": TdmsTimestamp(3_792_132_000, nanoseconds * 2**64 // 10**9)}


def test_tdms_keeps_nanoseconds(write_tdms, volts):
    groups = [(f"g{i}", "A", volts[i], stamp(250 * i)) for i in range(2)]
    recording = read(write_tdms(*groups))
    assert_allclose(recording.frame_times, [0, 250e-9], rtol=1e-9)
    assert recording.date == datetime(2024, 3, 1, 10, tzinfo=UTC)


def test_tdms_time_stamps_as_a_channel(write_tdms, volts):
    times = np.datetime64("2024-03-01T10:00:00", "us") + 500 * np.arange(64)
    recording = read(write_tdms(("g", "When", times, {}), ("g", "A", volts[0], {})))
    assert (recording.fs, recording.channels) == (2000, ("A",))


@pytest.mark.parametrize("later", [stamp(3000), stamp(0) | {"wf_start_offset": 3e-6}])
def test_tdms_channels_must_start_together(write_tdms, volts, later):
    path = write_tdms(
        ("g", "A", volts[0], WAVEFORM | stamp(0)), ("g", "B", volts[1], WAVEFORM | later)
    )
    with pytest.raises(ValueError, match="'B' is 3e-06 s later than 'A'"):
        read(path)


def test_tdms_scales_do_not_rest_on_logging(write_tdms):
    linear = {"Scale_Type": "Linear", "Linear_Slope": 0.5, "Linear_Y_Intercept": -1.0}
    properties = {f"NI_Scale[0]_{name}": value for name, value in linear.items()}
    assert_array_equal(
        read(write_tdms(("g", "A", CODES[0], properties))).samples[0], 0.5 * CODES[:1] - 1
    )
    logging.disable()
    try:
        with pytest.raises(ValueError, match="not supported"):
            read(write_tdms(("g", "A", CODES[0], {"NI_Scale[0]_Scale_Type": "Spline"})))
    finally:
        logging.disable(logging.NOTSET)
    assert not logging.getLogger("nptdms.scaling").filters


def test_tdms_last_segment_of_unknown_length(write_tdms, capfd):
    path = write_tdms(("g", "A", CODES[0], WAVEFORM))
    content = bytearray(path.read_bytes())
    struct.pack_into("<q", content, 12, -1)
    path.write_bytes(content)
    assert_array_equal(read(path).samples, [CODES[:1]])
    path.write_bytes(content[:-6])
    with pytest.raises(ValueError, match="truncated"):
        read(path)
    assert capfd.readouterr() == ("", "")
