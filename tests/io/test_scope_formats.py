"""The formats of Keysight, Rigol and Siglent, Tektronix's .isf and .h5, and general ones."""

import gc
import tracemalloc
from datetime import datetime

import h5py
import numpy as np
import pytest
import scipy.io
from locks import require_free
from numpy.testing import assert_allclose, assert_array_equal

import pdfast
from pdfast.io import read

CODES = np.random.default_rng(0).integers(-999, 999, (12, 256)).astype(np.int16)
VOLTS = 0.5 * CODES - 1
DATE = datetime(2024, 3, 1, 10, 30, 7)


@pytest.mark.parametrize("order", "<>")
def test_isf(write_isf, order):
    recording = read(write_isf(CODES[0], order))
    assert_array_equal(recording.samples, [VOLTS[:1]])
    assert (recording.fs, recording.channels, recording.units) == (1e9, ("Ch2",), ("V",))


def test_isf_envelope_is_left_out_or_refused(write_isf):
    envelope = write_isf(CODES[1], PT_FMT="ENV").read_bytes()
    with pytest.raises(ValueError, match="min/max pairs"):
        read(write_isf(CODES[1], PT_FMT="ENV"))
    path = write_isf(CODES[0])
    path.write_bytes(path.read_bytes() + b";" + envelope)
    assert_array_equal(read(path).samples, [VOLTS[:1]])
    with pytest.raises(ValueError, match="not a trace in time"):
        read(write_isf(CODES[0], XUNIT='"Hz"'))


@pytest.mark.parametrize("mark", [b"AG10", b"RG01", b"RG03"])
def test_bin_channels(write_bin, mark):
    logic = (b"D0", CODES[2] > 0, {"buffer": 6})
    recording = read(write_bin((b"", VOLTS[0], {}), logic, (b"", VOLTS[1], {"unit": 4}), mark=mark))
    assert_array_equal(recording.samples, [VOLTS[:2]])
    assert (recording.fs, recording.units, recording.date) == (1e9, ("V", "A"), DATE)


def test_bin_segments_are_frames(write_bin):
    segments = [
        (label, VOLTS[2 * i + channel], {"segment": i + 1, "time": 0.25 * i})
        for channel, label in enumerate([b"1", b"3"])
        for i in range(3)
    ]
    recording = read(write_bin(*segments))
    assert_array_equal(recording.samples, VOLTS[:6].reshape(3, 2, -1))
    assert (recording.channels, recording.frame_times.tolist()) == (("1", "3"), [0, 0.25, 0.5])


def test_bin_refusals(write_bin):
    with pytest.raises(ValueError, match="min/max pairs"):
        read(write_bin((b"1", VOLTS[0], {"kind": 2, "buffer": 2})))
    with pytest.raises(ValueError, match="differ in length"):
        read(write_bin((b"1", VOLTS[0], {}), (b"2", VOLTS[0, :9], {})))
    path = write_bin((b"", VOLTS[0], {}), mark=b"RG01")
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(ValueError, match="cannot be trusted"):
        read(path)


def test_keysight_h5_segments_are_in_the_order_of_their_numbers(write_h5):
    recording = read(write_h5(CODES))
    assert_array_equal(recording.samples[:, 0], VOLTS)
    assert_array_equal(recording.frame_times, 0.25 * np.arange(12))
    assert (recording.fs, recording.channels, recording.date) == (1e9, ("Channel 2",), DATE)
    assert_array_equal(read(write_h5(VOLTS[:1])).samples, [VOLTS[:1]])
    with pytest.raises(ValueError, match="only 12 of its segments"):
        read(write_h5(CODES, NumSegments=13))


def test_tektronix_h5_and_others(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root.update(Data=VOLTS[0], Spacing=[1e-8])
    recording = read(tmp_path / "a.h5")
    assert_array_equal(recording.samples, [VOLTS[:1]])
    assert (recording.fs, recording.units) == (1e8, ("",))
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root["x"] = VOLTS
    with pytest.raises(ValueError, match="export it as CSV"):
        read(tmp_path / "a.h5")


@pytest.mark.parametrize("numbers", [[2], [1, 4], [1, 2, 3, 4]])
def test_rigol_channels_keep_their_own_scale(write_rigol, numbers):
    recording = read(write_rigol({n: CODES[n] for n in numbers}))
    assert_allclose(recording.samples[0], [1e-3 * n * CODES[n] - 3 for n in numbers], atol=1e-6)
    assert (recording.fs, recording.channels) == (1.25e9, tuple(f"CH{n}" for n in numbers))


def test_siglent(write_siglent):
    recording = read(write_siglent(CODES[0]))
    assert_array_equal(recording.samples, [VOLTS[:1]])
    assert (recording.fs, recording.channels, recording.units) == (1e9, ("C2",), ("V",))


def test_unconfirmed_values_are_refused(write_rigol, write_siglent, tmp_path):
    (tmp_path / "ds1054z.wfm").write_bytes(b"\x01\xff\xff\xff" + bytes(4000))
    paths = [tmp_path / "ds1054z.wfm", write_rigol({1: CODES[0]}, 15), write_siglent(CODES[0], 2)]
    for path in paths:
        with pytest.raises(ValueError, match=r"confirmed.*as CSV"):
            read(path)


@pytest.mark.parametrize("name", ["a.psdata", "a.bin", "a.wfm"])
def test_an_unknown_binary_file_is_told_to_export_csv(tmp_path, name):
    (tmp_path / name).write_bytes(CODES.tobytes())
    with pytest.raises(ValueError, match="export it as CSV"):
        read(tmp_path / name)


def test_wav(write_wav):
    recording = read(write_wav(CODES[:2]))
    assert_array_equal(recording.samples, [CODES[:2]])
    assert (recording.fs, recording.units) == (96_000, ("counts", "counts"))


def test_npz(tmp_path):
    np.savez(tmp_path / "a.npz", signal=VOLTS[0], sync=VOLTS[1], fs=1e6, unit="mV", date=str(DATE))
    recording = read(tmp_path / "a.npz")
    assert_allclose(recording.samples, [VOLTS[:2] / 1e3])
    assert (recording.fs, recording.channels, recording.date) == (1e6, ("signal", "sync"), DATE)


def test_xlsx(write_xlsx):
    rows = [[0.5 * i, value] for i, value in enumerate(VOLTS[0].tolist())]
    table = [["Bay 4"], ["Date", DATE], [], ["Time (us)", "CH1 (mV)"], *rows]
    recording = read(write_xlsx([["Notes"], ["kV", 10]], table))
    assert_allclose(recording.samples, [VOLTS[:1] / 1e3])
    assert (recording.fs, recording.channels, recording.date) == (2e6, ("CH1",), DATE)
    with pytest.raises(ValueError, match="both hold numbers"):
        read(write_xlsx(table, table))
    with pytest.raises(ValueError, match="line 3, column 1: '#DIV/0!'"):
        read(write_xlsx([[0.5], [0.25], ["#DIV/0!"], [0.75]]))


@pytest.fixture(
    params=["trc", "wfm", "isf", "bin", "h5", "siglent", "tdms", "wav", "4", "5", "npy"]
)
def write_trace(request, tmp_path):
    """Writes one trace of codes in each binary format."""

    def write(codes):
        if request.param in "45":
            scipy.io.savemat(tmp_path / "a.mat", {"data": codes}, format=request.param)
            return tmp_path / "a.mat"
        if request.param == "npy":
            np.save(tmp_path / "a.npy", codes.astype(">i2"))
            return tmp_path / "a.npy"
        scale = {"Scale_Type": "Linear", "Linear_Slope": 0.5, "Linear_Y_Intercept": -1.0}
        argument = {
            "tdms": ("g", "A", codes, {f"NI_Scale[0]_{k}": v for k, v in scale.items()}),
            "bin": (b"1", codes, {}),
            **dict.fromkeys(["trc", "wfm", "h5"], codes[None]),
        }.get(request.param, codes)
        return request.getfixturevalue(f"write_{request.param}")(argument)

    return write


def test_every_format_goes_through_to_scores(write_trace, detector):
    noise = np.asarray(pdfast.simulate.noise(50, seed=5))
    codes = np.rint(noise * (3000 / np.abs(noise).max())).astype(np.int16)
    path = write_trace(codes.ravel())
    assert read(path).samples.dtype.byteorder == "="
    expected = pdfast.scan(detector, codes.ravel())["score"]
    assert_allclose(pdfast.scan(detector, path)["score"], expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("share_kept", [1, 0.9, 0.01])
def test_no_format_stays_locked_once_it_is_read_or_refused(write_trace, share_kept, request):
    path = write_trace(np.tile(CODES.ravel(), 5))
    path.write_bytes(path.read_bytes()[: round(share_kept * path.stat().st_size)])
    gc.disable()
    request.addfinalizer(gc.enable)
    try:
        kept = read(path)
    except ValueError as error:
        kept = error
    require_free(path)
    assert isinstance(kept, ValueError) == (share_kept < 1)


def test_a_record_takes_little_more_memory_than_float32(write_trace):
    read(write_trace(CODES[0]))  # Loading the reader takes memory too.
    codes = np.tile(CODES.ravel(), 700)
    path = write_trace(codes)
    tracemalloc.start()
    samples = read(path).samples
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples.size == codes.size
    assert samples.itemsize <= 4
    assert peak < 7 * codes.size
