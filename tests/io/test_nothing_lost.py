"""Whatever a file holds is read, or is named as the reason to refuse it."""

import struct
from decimal import Decimal

import h5py
import numpy as np
import pandas as pd
import pyarrow
import pytest
import scipy.io
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from pdfast import diagnose, read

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


@pytest.mark.parametrize("declared", [0, 400, 0xFFFFFFFF])
@pytest.mark.parametrize("half_a_frame", [b"", b"\1\2"])
def test_a_wav_that_was_never_closed_is_read_whole(tmp_path, declared, half_a_frame):
    codes, path = (VOLTS.reshape(-1, 2) * 1e4).astype(np.int16), tmp_path / "a.wav"
    scipy.io.wavfile.write(path, 96_000, codes)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, declared and min(declared + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, 40, declared)
    path.write_bytes(content + half_a_frame)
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
