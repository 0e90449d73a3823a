"""Makers' text layouts, and the kinds of fault that they show."""

from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

TIMES = np.arange(64) * 2e-5


def rows(*columns, form="{}"):
    cells = (np.asarray(column).tolist() for column in columns)
    return [form.format(*row) for row in zip(*cells, strict=True)]


@pytest.mark.parametrize(("scale", "size", "unit"), [("uV", 1e-3, "V"), ("mv/100", 1, "")])
def test_hantek(read_text, volts, scale, size, unit):
    header = ["#timebase=8000(ps)", f",#voltbase=2000({scale})", "#size=64"]
    recording = read_text(header + rows(TIMES, volts[0], form="{},{}"))
    assert_allclose(recording.samples, [volts[:1] * size])
    assert (recording.fs, recording.units) == (5e4, (unit,))


@pytest.mark.parametrize(
    "setting",
    ["Range (mV),50", "Scale,500mV", "gain=2(mV),range=5(mV)", "Bay 4 (10 kV),Test 10 kV"],
)
def test_no_unit_is_taken_from_a_setting_or_a_title(read_text, volts, setting):
    recording = read_text([setting, *rows(*volts, form="{},{}")])
    assert_allclose(recording.samples, [volts])
    assert recording.units == ("", "")


def test_no_unit_is_given_to_another_channel(read_text, volts):
    body = rows(TIMES, *volts, form="{},{},{}")
    recording = read_text(["Vertical Units,mV,,A", "Time,X,Y", *body])
    assert_allclose(recording.samples[0, 1], volts[1])
    assert recording.units == ("V", "A")


def test_whole_numbers_under_a_setting_of_volts_are_counts(read_text):
    assert read_text(["Vertical Units,V", "8", "-19", "16"]).units == ("counts",)


@pytest.mark.parametrize("mode", ["Fast", "Detail"])
def test_gw_instek_channels_have_their_own_scales(read_text, volts, mode):
    counts = np.rint(volts * 1000).astype(int)
    expected = counts * np.array([[0.2], [5]]) / 25
    settings = [
        ("Memory Length", 64, 64),
        ("Source", "CH1", "CH3"),
        ("Vertical Units", "V", "A"),
        ("Vertical Scale", 0.2, 5.0),
        ("Sampling Period", 2e-5, 2e-5),
        ("Mode", mode, mode),
        ("Waveform Data", "", ""),
    ]
    body = rows(*counts, form="{}, ,{}, ,")
    if mode == "Detail":
        body = rows(TIMES, *expected, form="{0},{1},{0},{2},")
    recording = read_text([f"{name},{a},{name},{b}," for name, a, b in settings] + body)
    assert_allclose(recording.samples, [expected])
    assert (recording.fs, recording.channels, recording.units) == (5e4, ("CH1", "CH3"), ("V", "A"))


def segment(clock="10:00:00", units="mV\t", step="2.000000E-5"):
    return [
        "Channels\t2\t\t",
        "Samples\t32\t32\t",
        "Date\t2024/03/01\t2024/03/01\t",
        f"Time\t{clock}\t{clock}\t",
        f"Y_Unit_Label\t{units}\t",
        f"Delta_X\t{step}\t{step}\t",
        "***End_of_Header***\t\t\t",
        "X_Value\tA (Trigger)\tB\tComment",
    ]


LABVIEW = ["LabVIEW Measurement\t", "Separator\tTab", "***End_of_Header***\t", "\t"]


@pytest.mark.parametrize("form", ["\t{1}\t{2}", "{0}\t{1}\t{2}", "{0}\t{1}\t{2}\tOK"])
def test_labview(read_text, volts, form):
    recording = read_text(LABVIEW + segment() + rows(TIMES, *volts, form=form))
    assert_allclose(recording.samples, [[volts[0] / 1e3, volts[1]]])
    assert (recording.fs, recording.units) == (5e4, ("V", ""))
    assert (recording.channels, recording.date) == (("A (Trigger)", "B"), datetime(2024, 3, 1, 10))


def test_labview_segments(read_text, volts):
    body = rows(*volts, form="\t{}\t{}")

    def read_with(second):
        return read_text(LABVIEW + segment() + body[:32] + ["\t"] + second + body[32:])

    assert_allclose(read_with(segment("10:00:00.00064")).samples[:, 1], volts[1:])
    apart = read_with(segment("10:00:02.5"))
    assert_allclose(apart.samples[:, 1], volts[1].reshape(2, 32))
    assert apart.frame_times.tolist() == [0, 2.5]
    with pytest.raises(ValueError, match="differ in Delta_X"):
        read_with(segment(step="4.000000E-5"))


@pytest.mark.parametrize("form", [" ,{1},{2},", "{0},{1},{2}"])
def test_yokogawa(read_text, volts, form):
    header = [
        '"Model","DLM4000"',
        '"TraceName","CH1 ","CH3 "',
        '"BlockSize",64,64',
        '"VUnit","V","A"',
        '"HResolution",2.0E-05,2.0E-05',
        '"HOffset",0,0',
        '"Date","2024/03/01","2024/03/01"',
        '"Time","10:00:00.25","10:00:00.25"',
    ]
    recording = read_text(header + rows(TIMES, *volts, form=form))
    assert_allclose(recording.samples, [volts])
    assert (recording.fs, recording.channels, recording.units) == (5e4, ("CH1", "CH3"), ("V", "A"))
    assert recording.date == datetime(2024, 3, 1, 10, 0, 0, 250_000)


@pytest.mark.parametrize("logic", ["0x1F", "1"])
def test_rigol_logic_columns_are_left_out(read_text, volts, logic):
    header = ["X,CH2,D7-D0,Start,Increment,", "Sequence,Volt,,-3e-5,2e-5"]
    recording = read_text(header + rows(range(64), volts[0], form=f"{{}},{{}},{logic},"))
    assert_allclose(recording.samples, [volts[:1]])
    assert (recording.fs, recording.channels, recording.units) == (5e4, ("CH2",), ("V",))


@pytest.mark.parametrize("header", [["64", "2e-5", "16", "0.3"], ["64", "2e-5", "16", "0.3", "0"]])
def test_tektronix_dat(read_text, volts, header):
    recording = read_text(header + rows(volts[0]))
    assert_allclose(recording.samples, [volts[:1]])
    assert recording.fs == 5e4
    with pytest.raises(ValueError, match="truncated"):
        read_text(header + rows(volts[0, :50]))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Time,A,B,C", "{},{},{},"),
        ("Time,A,C,B", "{},{},,{}"),
        ("Time,A,Note,B", '{},{},"ok, dry",{}'),
        ("Operator,Time,A,B", "Ann,{},{},{}"),
        ("Day;Time;A;B", "2024-03-01;{};{};{}"),
        ("Time A B Note", "{} {} {} ok"),
    ],
)
def test_empty_and_text_columns_are_left_out(read_text, volts, header, form):
    recording = read_text(["Bay 4", header, *rows(TIMES, *volts, form=form)])
    assert_allclose(recording.samples, [volts])
    assert (recording.fs, recording.channels) == (5e4, ("A", "B"))


def test_a_channel_that_starts_as_text_is_not_lost(read_text):
    lines = [f"{i}e-6,0.{i % 7},{'over' if i < 300 else 0.5}" for i in range(400)]
    with pytest.raises(ValueError, match="line 302 has 3 values"):
        read_text(["Time,A,B", *lines])


@pytest.mark.parametrize(
    ("header", "date"),
    [
        (["Date:,1 MAR 2024", "Time:,10:30:07"], datetime(2024, 3, 1, 10, 30, 7)),
        (["Start time: 2024-03-01 10:30"], datetime(2024, 3, 1, 10, 30)),
        (["Date,01/03/2024", "Time,10:30:07"], None),
    ],
)
def test_date_in_the_header(read_text, volts, header, date):
    assert read_text([*header, "Time,A", *rows(TIMES, volts[0], form="{},{}")]).date == date
