"""Whatever a file holds is read, or is named as the reason to refuse it."""

import struct
from decimal import Decimal

import h5py
import numpy as np
import pandas as pd
import pyarrow
import pytest
import scipy.io
import scipy.sparse
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from pdfast import diagnose, read
from pdfast.cli import main

VOLTS = np.random.default_rng(0).integers(-900, 900, 300) / 1e4


@pytest.mark.parametrize(
    "column",
    [
        pyarrow.array([Decimal(f"{v:.4f}") for v in VOLTS], pyarrow.decimal128(9, 6)),
        pyarrow.array(list(map(str, VOLTS))),
        pyarrow.array(list(map(str, VOLTS))).dictionary_encode(),
    ],
)
def test_a_parquet_column_of_numbers_in_any_type_is_a_channel(tmp_path, column):
    table = pyarrow.table({"CH1": column, "CH2": VOLTS, "site": ["a"] * 300})
    parquet.write_table(table, tmp_path / "a.parquet")
    recording = read(tmp_path / "a.parquet")
    assert recording.channels == ("CH1", "CH2")
    assert_allclose(recording.samples[0, 0], VOLTS)


def test_a_parquet_column_of_lists_is_named(tmp_path):
    table = pyarrow.table({"CH1": [[v] for v in VOLTS], "CH2": VOLTS})
    parquet.write_table(table, tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="'CH1' holds lists"):
        read(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2026-03-01", periods=300, freq="400ns"),
        pd.timedelta_range(0, periods=300, freq="400ns"),
        np.arange(300) * 4e-7,
    ],
)
def test_times_in_a_parquet_index_give_the_rate(tmp_path, index):
    pd.DataFrame({"CH1": VOLTS}, index).to_parquet(tmp_path / "a.parquet")
    recording = read(tmp_path / "a.parquet")
    assert (recording.channels, recording.fs) == (("CH1",), pytest.approx(2.5e6))


@pytest.mark.parametrize("declared", [0, 400, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
@pytest.mark.parametrize("tail", [b"", b"\1\2", b"LIST\4\0\0\0INFO"])
def test_a_wav_that_was_never_closed_is_read_whole(tmp_path, declared, tail):
    codes, path = (VOLTS.reshape(-1, 2) * 1e4).astype(np.int16), tmp_path / "a.wav"
    scipy.io.wavfile.write(path, 96_000, codes)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, declared and min(declared + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, 40, declared)
    path.write_bytes(content + tail)
    assert_array_equal(read(path).samples[0].T, codes)


@pytest.mark.parametrize("tail", [b"LIST\4\0\0\0INFO", b"TAG" + b"x" * 125, bytes(100)])
def test_what_follows_a_closed_wav_is_no_samples(tmp_path, tail):
    codes, path = (VOLTS * 1e4).astype(np.int16), tmp_path / "a.wav"
    scipy.io.wavfile.write(path, 96_000, codes)
    path.write_bytes(path.read_bytes() + tail)
    assert_array_equal(read(path).samples[0, 0], codes)


def test_picoscopes_infinities_in_a_mat_are_clipped_samples(tmp_path):
    samples = np.r_[VOLTS, np.inf, -np.inf]
    scipy.io.savemat(tmp_path / "a.mat", {"A": samples, "Tstart": 0.0, "Tinterval": 4e-7})
    recording = read(tmp_path / "a.mat")
    assert_allclose(recording.samples[0, 0, -2:], abs(VOLTS).max() * np.array([1, -1]))
    assert np.flatnonzero(recording.over_range).tolist() == [300, 301]


def test_a_logical_is_no_channel_in_version_7_3(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, values, kind in (
            ("x", VOLTS, "double"),
            ("gate", np.uint8(VOLTS > 0), "logical"),
        ):
            file.create_dataset(name, data=values[None]).attrs["MATLAB_class"] = np.bytes_(kind)
    with open(tmp_path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert read(tmp_path / "a.mat").channels == ("x",)


@pytest.mark.parametrize("title", [[], ["Bay 4"]])
@pytest.mark.parametrize("word", ["OVER", "pending"])
def test_a_word_in_the_first_row_is_named(read_text, title, word):
    with pytest.raises(ValueError, match=f"'{word}'"):
        read_text([*title, "left,right", f"{word},5", *(f"{v},{v}" for v in VOLTS)])


@pytest.mark.parametrize("first_large", [0, 250])
@pytest.mark.parametrize(("separator", "marks"), [(",", ",."), ("\t", ",."), (";", ".,")])
def test_grouped_thousands_are_read(read_text, separator, marks, first_large):
    sizes = (500 + 1e3 * VOLTS + 1_234_000 * (np.arange(300) >= first_large)).round(1)

    def cell(value):
        text = f"{value:,.1f}".translate(str.maketrans(",.", marks))
        return f'"{text}"' if separator in text else text

    rows = [separator.join(map(cell, (n * 7 % 360, size))) for n, size in enumerate(sizes)]
    pulses = read_text([f"Phase (deg){separator}Charge (pC)", *rows])
    assert_allclose(pulses.amplitude, sizes)


@pytest.mark.parametrize(("kind", "words"), [(11, "as DBL or SGL"), (0x08000C, "complex")])
def test_a_tdms_channel_that_is_no_trace_says_why(tmp_path, kind, words):
    with TdmsWriter(str(tmp_path / "a.tdms")) as writer:
        writer.write_segment([ChannelObject("g", "CH1", VOLTS)])
    content, index = (tmp_path / "a.tdms").read_bytes(), struct.pack("<IIQ", 10, 1, 300)
    (tmp_path / "a.tdms").write_bytes(content.replace(index, struct.pack("<IIQ", kind, 1, 300)))
    with pytest.raises(ValueError, match=words):
        read(tmp_path / "a.tdms")


def test_a_trace_that_is_too_short_says_what_to_do():
    with pytest.raises(ValueError, match=r"only 15 samples.*save a longer record"):
        diagnose(VOLTS[:15], fs=1e6)


@pytest.mark.parametrize("path", [r"D:\tests\bay4", r"C:\new", r"C:\data", r"C:\Users\a"])
def test_a_windows_path_in_double_quotes_is_refused(tmp_path, path):
    review = tmp_path / "review.toml"
    review.write_text(f'comment = "{path}"')
    with pytest.raises(ValueError, match="in single quotes"):
        diagnose(VOLTS, fs=1e6, review=review)
    review.write_text(f"comment = '{path}'")
    assert diagnose(VOLTS, fs=1e6, review=review).review.comment == path


QUIET = np.random.default_rng(1).normal(size=40_000)
TEXT = [f"{v:.4f} V" for v in QUIET]


def save_7_3_cell(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["CH1"], file["fs"], file["#refs#/a"] = QUIET[None], [[1e6]], QUIET[None]
        file["more"] = np.array([[file["#refs#/a"].ref]], h5py.ref_dtype)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_tdms(path):
    with TdmsWriter(str(path)) as writer:
        writer.write_segment([ChannelObject("g", "CH1", QUIET), ChannelObject("g", "more", TEXT)])


def mat(more):
    return "a.mat", lambda path: scipy.io.savemat(path, {"data": QUIET, "more": more})


def frame(more):
    return pd.DataFrame({"CH1": QUIET, "more": more})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        mat(QUIET[1:]),
        mat(np.array([QUIET, QUIET[1:]], object)),
        mat(np.array([(QUIET,), (QUIET,)], [("y", object)])),
        mat(scipy.sparse.csc_array(QUIET[:, None])),
        ("a.mat", save_7_3_cell),
        ("a.npz", lambda path: np.savez(path, CH1=QUIET, more=np.rec.fromarrays([QUIET]))),
        ("a.npz", lambda path: np.savez(path, CH1=QUIET, more=TEXT)),
        ("a.tdms", save_tdms),
        ("a.parquet", frame([*map(str, QUIET[1:]), "OVER"]).to_parquet),
        ("a.csv", frame([f"np.float64({v})" for v in QUIET]).to_csv),
    ],
)
def test_what_may_be_an_unread_signal_keeps_a_file_from_being_clear(tmp_path, name, save):
    save(path := tmp_path / name)
    assert [part.name for part in read(path).left_out] == ["more"]
    verdict = diagnose(path, fs=1e6).verdict
    assert (verdict.outcome, "'more'" in verdict.reason) == ("unknown", True)
    assert diagnose(path, fs=1e6, channel=0).verdict.outcome == "clear"


@pytest.mark.parametrize(
    ("name", "save"),
    [
        mat(QUIET[:50]),
        mat(QUIET > 0),
        ("a.parquet", frame(QUIET > 0).to_parquet),
        ("a.csv", frame("bay 4").to_csv),
    ],
)
def test_what_is_no_signal_is_named_and_stops_nothing(tmp_path, capsys, name, save):
    save(path := tmp_path / name)
    diagnosis = diagnose(path, fs=1e6)
    assert diagnosis.verdict.outcome == "clear"
    assert [part.name for part in diagnosis.pulses.acquisition.left_out] == ["more"]
    main(["info", str(path)])
    assert "Left out: 'more'" in capsys.readouterr().out


def test_the_other_columns_of_a_list_of_pulses_are_named(read_text):
    pulses = read_text(["phase_deg,charge_pC,width", "45,850,3", "225,120,4", "50,240,3"])
    assert [part.name for part in pulses.acquisition.left_out] == ["width"]


@pytest.mark.parametrize("first_large", [1, 20_000])
@pytest.mark.parametrize("large", ["1.200", "1,200"])
def test_whole_numbers_that_may_be_grouped_are_refused(read_text, large, first_large):
    rows = [f"{n};{large if n == first_large else n % 7}" for n in range(20_010)]
    with pytest.raises(ValueError, match=f"'{large}' may hold a decimal"):
        read_text(["Time (us);CH1", *rows])


@pytest.mark.parametrize("cell", ["1200,5", "1 200,5", "1\u202f200,5", "1'200.5"])
@pytest.mark.parametrize("row", [1, 200])
def test_the_first_decimal_may_come_late_and_be_grouped(read_text, cell, row):
    rows = [f"{n};{cell if n == row else n % 7}" for n in range(300)]
    assert read_text(["Time (us);CH1", *rows]).samples[0, 0, row] == 1200.5


def test_nanoseconds_since_1970_give_the_rate_or_are_refused(tmp_path):
    table = pd.DataFrame({"time_ns": 1767225600 * 10**9 + np.arange(300), "CH1": VOLTS})
    table.to_parquet(tmp_path / "a.parquet"), table.to_csv(tmp_path / "a.csv", index=False)
    assert read(tmp_path / "a.parquet").fs == 1e9
    with pytest.raises(ValueError, match="subtract the first"):
        read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"CH1": VOLTS}, pd.RangeIndex(0, 3 * 10**5, 1000, name="time_ns")),
        pd.DataFrame({("Time", "us"): np.arange(300.0), ("CH1", "mV"): 1e3 * VOLTS}),
        pd.DataFrame({"time": pd.date_range("2026", periods=300, freq="us").time, "CH1": VOLTS}),
    ],
)
def test_pandas_other_ways_to_save_times_and_units(tmp_path, table):
    table.to_parquet(tmp_path / "a.parquet")
    recording = read(tmp_path / "a.parquet")
    assert (recording.channels, recording.fs) == (("CH1",), 1e6)
    assert_allclose(recording.samples[0, 0], VOLTS)


def test_rows_that_were_filtered_out_of_a_parquet_table_are_a_gap(tmp_path):
    pd.DataFrame({"CH1": VOLTS}).drop([40, 41]).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="sample number jumps at data row 41"):
        read(tmp_path / "a.parquet")


@pytest.mark.parametrize(
    "lines",
    [
        ["Phase (deg);Charge (pC)", "45;4.024", "225;2.500", "50;3.117"],
        ["CH1 (mV)", "1,499.7", "1,512.2", "1,207.0"],
        ["CH1", "1.200", "15", "-980"],
    ],
)
def test_other_marks_that_may_group_thousands_are_refused(read_text, lines):
    with pytest.raises(ValueError, match="thousands"):
        read_text(lines)


def test_one_column_with_some_grouped_numbers_is_one_channel(read_text):
    recording = read_text(["CH1", "1,499.7", "512.2", "-1,207.0", "3.5"])
    assert recording.samples.tolist() == [[[1499.7, 512.2, -1207, 3.5]]]


@pytest.mark.parametrize("cell", ["4A", "11 kV", "26-0417", "2026-03-04T10:15:00"])
def test_a_remark_that_starts_with_a_digit_is_left_out(read_text, cell):
    recording = read_text(["Time (us),CH1,Bay", *(f"{n},{v},{cell}" for n, v in enumerate(VOLTS))])
    assert (recording.channels, str(*recording.left_out)) == (("CH1",), "'Bay' (text)")


def test_small_settings_beside_a_channel_are_left_out_and_many_pieces_add_up(tmp_path):
    np.savez(path := tmp_path / "a.npz", CH1=QUIET, gains=[1, 2, 3], fs=1e6)
    assert diagnose(path).verdict.outcome == "clear"
    np.savez(path, data=QUIET, fs=1e6, **{f"piece{n}": QUIET[:500] for n in range(20)})
    assert "and 8 more, which may be a signal" in diagnose(path).verdict.reason


def test_numbers_as_text_are_seen_after_many_placeholders(tmp_path):
    frame(["N/A"] * 500 + TEXT[500:]).to_parquet(tmp_path / "a.parquet")
    assert diagnose(tmp_path / "a.parquet", fs=1e6).verdict.outcome == "unknown"


def test_a_second_wav_at_the_end_of_a_first_is_named(tmp_path):
    scipy.io.wavfile.write(path := tmp_path / "a.wav", 10**6, np.int16(100 * QUIET))
    path.write_bytes(2 * path.read_bytes())
    assert "another WAV file" in diagnose(path).verdict.reason
