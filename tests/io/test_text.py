import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast.io import read

FS = 2.5e8
TIMES = (np.arange(64) - 8) / FS
PULSES = np.random.default_rng(1).integers(-900, 900, (5, 20)) / 1e4


def rows(*columns, separator=",", form="%.6g"):
    return [separator.join(form % v for v in row) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "|", ", ", ",\t", "   "])
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize("title", [[], ["Bay 4, 10 kV; second run", "2024-03-01", ""]])
def test_spelling_does_not_matter(read_text, volts, separator, case, title):
    header = case(separator.join(["Time (\u00b5s)", "CH1 (mV)", "CH2 [V]"]))
    body = rows(TIMES * 1e6, volts[0] * 1e3, volts[1], separator=separator)
    recording = read_text([*title, header, *body[:9], "", separator * 2, *body[9:], ""])
    assert_allclose(recording.samples, [volts])
    assert (recording.fs, recording.units) == (FS, ("V", "V"))
    assert recording.channels == (case("CH1"), case("CH2"))


@pytest.mark.parametrize(("separator", "quote"), [(";", ""), ("\t", ""), (" ", ""), (",", '"')])
def test_decimal_comma(read_text, volts, separator, quote):
    body = rows(TIMES, *volts, separator="&", form=f"{quote}%g{quote}")
    recording = read_text([row.replace(".", ",").replace("&", separator) for row in body])
    assert_allclose(recording.samples, [volts])
    assert (recording.fs, recording.units) == (FS, ("", ""))


def test_one_column_with_decimal_commas(read_text, volts):
    assert_allclose(read_text([r.replace(".", ",") for r in rows(volts[0])]).samples, [volts[:1]])


def test_two_integers_or_one_decimal(read_text):
    body = ["12,5", "14,25", "11,7"]
    with pytest.raises(ValueError, match="two numbers, or one with"):
        read_text(body)
    recording = read_text(["A,B", *body])
    assert (recording.samples.shape, recording.units) == ((1, 2, 3), ("counts", "counts"))


@pytest.mark.parametrize(
    ("header", "time_unit", "volt_unit", "names"),
    [
        (["x-axis,1,2", "second,Volt,Volt"], 1, 1, ("1", "2")),
        (["Zeit,A,B", "(us),(mV),(mV)", ""], 1e-6, 1e-3, ("A", "B")),
        (["t,A (mV),B (mV)", "ns,-,-"], 1e-9, 1e-3, ("A", "B")),
        (["t,A (mV),B (mV)", "ns,,"], 1e-9, 1e-3, ("A", "B")),
        (["# time_ns,a_kV,b_kV"], 1e-9, 1e3, ("a", "b")),
        (["in ms,C1 in V,C2 in V"], 1e-3, 1, ("C1", "C2")),
        (["TimeUs,A_V,B_V"], 1e-6, 1, ("A", "B")),
        (["YUnits:,Volt", "Time:,10:11:12,", "Data:"], 1, 1, ("0", "1")),
        (["Time(s),CH1V,CH2V"], 1, 1, ("CH1", "CH2")),
        (["Time\uff08ms\uff09,A\uff08uV\uff09,B/uV"], 1e-3, 1e-6, ("A", "B")),
        (["Vertical Units,mV,mV", "Horizontal Units,ms", "TIME,A,B"], 1e-3, 1e-3, ("A", "B")),
        (["Y_Unit_Label,Volts,Volts", "X_Value,A,B,Comment"], 1, 1, ("A", "B")),
        (
            [
                "Record Length,Analog:64",
                "Sample Interval,CH1:0.000000004 CH2:0.000000004",
                "Vertical Units,CH1:V CH2:V,,",
                "Source,CH1,CH2",
                "Second,Volt,Volt",
            ],
            1,
            1,
            ("CH1", "CH2"),
        ),
    ],
)
def test_headers(read_text, volts, header, time_unit, volt_unit, names):
    recording = read_text([*header, *rows(TIMES / time_unit, *volts / volt_unit)])
    assert_allclose(recording.samples, [volts])
    assert (recording.fs, recording.units, recording.channels) == (FS, ("V", "V"), names)


@pytest.mark.parametrize(
    ("header", "indexed", "separator"),
    [
        (["X,CH1,CH2,Start,Increment,", "Sequence,Volt,Volt,-1e-7,4e-9"], True, ","),
        (["CH1V,CH2V,t0 =-1e-7, tInc = 4e-9,"], False, ","),
        (["Sample rate: 250 MS/s", "n,A,B"], True, ","),
        (["Sample Interval (ns),4"], False, ","),
        (["# Sample Interval = 4e-9", "# A B"], False, " "),
        (["Points:,64", "XInc:,4e-9", "Data:"], False, ","),
    ],
)
def test_rate_in_the_header(read_text, volts, header, indexed, separator):
    body = rows(*[range(64)] * indexed, *volts, separator=separator)
    recording = read_text(header + body)
    assert_allclose(recording.samples, [volts])
    assert recording.fs == FS


def test_sample_numbers_are_neither_time_nor_a_channel(read_text, volts):
    for lines in (
        rows(range(64), *volts),
        ["A,B,Index", *rows(*volts, range(64))],
        [",0,1", *rows(range(64), *volts)],
        ["0,1", *rows(*volts, form="%.4f")],
        ["Time,A,B", *rows(4 * np.arange(64), *volts)],
    ):
        recording = read_text(lines)
        assert_allclose(recording.samples, [volts])
        assert recording.fs is None


def test_settings_beside_the_data(read_text, volts):
    aside = ["Record Length,64,Points", "Source,CH3,", ",,", "Vertical Units,mV,"] + [",,"] * 60
    body = rows(TIMES, volts[0] * 1e3)
    recording = read_text([f"{a},{b}," for a, b in zip(aside, body, strict=True)])
    assert_allclose(recording.samples, [volts[:1]])
    assert (recording.fs, recording.channels, recording.units) == (FS, ("CH3",), ("V",))


def test_a_time_column_for_each_channel(read_text, volts):
    body = [",,".join(pair) for pair in zip(*(rows(TIMES, v) for v in volts), strict=True)]
    assert_allclose(read_text(["TIME,CH1,,TIME,CH2", *body]).samples, [volts])


def test_keysight_rows_without_samples(read_text, volts):
    lines = ["x-axis,1,2", "second,Volt,Volt", "-3.6e-8,,", *rows(TIMES, *volts), "2.24e-7,,"]
    assert_allclose(read_text(lines).samples, [volts])


def test_frames(read_text, volts):
    body = rows(TIMES, volts[0]) + rows(TIMES + 1e-9, volts[1])
    header = ["Segments,2,SegmentSize,64", "#1,1 Mar,0", "#2,1 Mar,0.5", "Time,Ampl"]
    declared, bare = read_text(header + body), read_text(body)
    assert_allclose(declared.samples[:, 0], volts)
    assert_array_equal(bare.samples, declared.samples)
    assert (declared.frame_times.tolist(), bare.frame_times, bare.fs) == ([0, 0.5], None, FS)
    for lines in (body[:-1], header + body[:-2], header + body[:64]):
        with pytest.raises(ValueError, match="truncated"):
            read_text(lines)


@pytest.mark.parametrize(
    ("header", "numbered"),
    [
        ([], False),
        ([], True),
        (["Pulses of bay 4"], False),
        (["Bay 4", "", ",".join(f"s{i}" for i in range(20))], False),
        ([",".join(map(str, range(20)))], False),
        (["," + ",".join(map(str, range(20)))], True),
        (["pulse," + ",".join(map(str, range(20)))], True),
        (rows(*TIMES[:20, None]), False),
    ],
)
def test_one_pulse_a_row(read_text, header, numbered):
    recording = read_text(header + rows(*[range(5)] * numbered, *PULSES.T))
    assert_array_equal(recording.samples, PULSES[:, None])


@pytest.mark.parametrize("title", [[], ["2024-03-01"]])
def test_single_row(read_text, title):
    recording = read_text(title + rows(*PULSES[:1].T, separator="\t"), end="")
    assert_array_equal(recording.samples, PULSES[:1, None])


def test_layout(read_text):
    assert read_text(rows(*PULSES.T[:12])).samples.shape == (1, 12, 5)
    assert read_text(rows(*PULSES.T[:13])).samples.shape == (5, 1, 13)
    assert read_text(rows(*PULSES.T[:12]), layout="pulses").samples.shape == (5, 1, 12)
    assert read_text(rows(*PULSES.T), layout="channels").samples.shape == (1, 20, 5)
    header = ",".join(f"CH{i}" for i in range(20))
    assert read_text([header, *rows(*PULSES.T)]).samples.shape == (1, 20, 5)


def test_other_units_and_non_finite_samples_pass_through(read_text):
    recording = read_text(["Time (s),Clamp (mA)", "0,nan", "0.1,-\u221e", "0.2,\u22121.5"])
    assert_array_equal(recording.samples, [[[np.nan, -np.inf, -1.5]]])
    assert recording.units == ("mA",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings(read_text, volts, encoding):
    recording = read_text(
        ["t (\u00b5s)\tA", *rows(TIMES * 1e6, volts[0], separator="\t")], encoding=encoding
    )
    assert_allclose(recording.samples, [volts[:1]])
    assert recording.fs == FS


def test_a_unit_in_another_encoding_is_never_guessed(read_text, volts):
    body = rows(TIMES * 1e6, volts[0])
    with pytest.raises(ValueError, match="save the file as UTF-8"):
        read_text(["t (\u00b5s),A", *body], encoding="cp1252")
    assert read_text(["t (us),A (\u00b5V)", *body], encoding="cp1252").units == ("",)


@pytest.mark.parametrize("row", [0, 30, 63])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1e-9,,0.5", "column 2: the cell is empty"),
        (",0.5,0.5", "column 1: the cell is empty"),
        ("1e-9,0.5", "has 2 values"),
        ("1e-9,0.5,0.5,0.5", "has 4 values"),
        ("1e-9,0.5,over", "'over' is not a number"),
        ("1e-9x,0.5,0.5", "'1e-9x' is not a number"),
    ],
)
def test_faulty_row_is_named(read_text, volts, row, line, cause):
    body = rows(TIMES, *volts)
    body[row] = line
    with pytest.raises(ValueError, match=f"line {row + 3}.*{cause}"):
        read_text(["Time,A,B", "", *body])


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (["Record Length,65", "TIME,A,B"], "truncated: it declares 65"),
        (["Sample Interval,1e-9", "TIME,A,B"], "two sample rates"),
        (["Horizontal Units,Hz", "X,A,B"], "not a trace in time"),
        (["Frequency (MHz),A,B"], "not a trace in time"),
        (["Waveform Type,DIGITAL", "TIME,A,B"], "not a voltage trace"),
        (["Time (min),A,B"], "unknown unit"),
        (["Time,A"], "has 2 cells"),
        (["#,Time,A,B"], "has 4 cells"),
        (["Time (ms);A;B"], "has 1 cells"),
        (["text"] * 2001, "lines of text"),
    ],
)
def test_header_refusals(read_text, volts, header, cause):
    with pytest.raises(ValueError, match=cause):
        read_text([*header, *rows(TIMES, *volts)])


def test_other_refusals(read_text, volts):
    body = rows(TIMES, *volts, form="%.4e")
    counted = rows(range(64), *volts)
    for cause, lines, options in [
        ("uneven sampling.*row 21", body[:20] + body[21:], {}),
        ("time does not increase", body[::-1], {}),
        ("not pulses", ["Time,A,B", *body], {"layout": "pulses"}),
        ("sample number jumps at data row 21", counted[:20] + counted[21:], {}),
        ("line 64 ends inside a number", [*body[:-1], body[-1][:-4]], {"end": ""}),
        ("binary file.*export it as CSV", ["\x89PNG\x01\x02"], {}),
        ("not a plain number", ["t,A,B", *(f"{row},5 mV" for row in rows(TIMES, volts[0]))], {}),
        ("not a plain number", ["t,A,unit", *(f"{row},mV" for row in rows(TIMES, volts[0]))], {}),
        ("min/max pairs", rows(np.repeat(TIMES, 2), np.sort(volts, axis=0).T.ravel()), {}),
        ("min/max pairs", ["t,C1 min,C1 max", *body], {}),
        ("min/max pairs", ["Acquisition Mode,Peak Detect", "t,A,B", *body], {}),
        ("column of text", [f"{row},pd" for row in body], {}),
        ("mixes decimal", ["0,5;0,25", "0,5;1.250"], {}),
        ("thousands", ["1,234\t987", "-2,001\t12"], {}),
        ("looks like time", rows(TIMES, *np.tile(volts, (7, 1))), {}),
        ("'width'", ["width," + ",".join(f"s{i}" for i in range(19)), *rows(*PULSES.T)], {}),
        ("line is longer", ["1" * 2**24], {}),
    ]:
        with pytest.raises(ValueError, match=cause):
            read_text(lines, **options)


def test_long_file(tmp_path):
    count = 200_000
    path = tmp_path / "long.csv"
    path.write_text("t;A\n" + "".join(f"{4 * i}e-9;{i % 7},5\n" for i in range(count)))
    tracemalloc.start()
    recording = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(recording.samples[0, 0], np.arange(count) % 7 + 0.5)
    assert peak < 8 * recording.samples.nbytes
    with path.open("a") as file:
        file.write("1;x\n")
    with pytest.raises(ValueError, match=f"line {count + 2}, column 2"):
        read(path)


@pytest.mark.parametrize(
    ("header", "cell"), [([], "n/a"), ([], "#DIV/0!"), (["Time (ms),A (mV)"], "about 0")]
)
def test_a_damaged_first_row_is_not_taken_for_a_header(read_text, volts, header, cell):
    with pytest.raises(ValueError, match=r"not a number|not all numbers"):
        read_text([*header, f"{cell},0.5", *rows(TIMES, volts[0])[1:]])


def test_a_rule_under_the_header(read_text, volts):
    recording = read_text(["Time (ns),A (mV)", "-,-", *rows(TIMES * 1e9, volts[0] * 1e3)])
    assert_allclose(recording.samples, [volts[:1]])


def test_samples_are_taken_in_the_order_of_their_numbers(read_text):
    order = sorted(range(20), key=str)
    names, columns = ",".join(f"s{i}" for i in order), PULSES.T[order]
    assert_array_equal(read_text([names, *rows(*columns)]).samples[:, 0], PULSES)
    pulses = read_text([f"{names},phase_deg", *rows(*columns, [10, 20, 30, 40, 50])])
    assert_array_equal(pulses.waveforms, PULSES)


def test_numbers_beyond_a_double(read_text):
    assert read_text(["0.5", "1e999", "-1e-999", "2"]).samples.tolist() == [[[0.5, np.inf, 0, 2]]]


@pytest.mark.parametrize(
    ("header", "names", "unit"),
    [
        ("1CH (V),2CH (V)", ("1CH", "2CH"), "V"),
        ("HFCT (V),50Hz sync (V)", ("HFCT", "50Hz sync"), "V"),
        ("V(n001),V(n002)", ("V(n001)", "V(n002)"), ""),
        ("10 kV,12 kV", ("10 kV", "12 kV"), ""),
    ],
)
def test_names_with_digits(read_text, volts, header, names, unit):
    recording = read_text([header, *rows(*volts)])
    assert_allclose(recording.samples, [volts])
    assert (recording.channels, recording.units) == (names, (unit, unit))
