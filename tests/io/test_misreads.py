"""Files that could pass for something else, and so lead to a wrong verdict."""

import shutil

import numpy as np
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from pdfast import Recording, cut, diagnose, read, simulate
from pdfast.io import recordings_in

RNG = np.random.default_rng(0)
PHASES = (RNG.normal(50, 15, 400) + 180 * RNG.integers(2, size=400)).round(1) % 360
SIZES = RNG.lognormal(4, 0.5, 400).round()


def lines(header, *columns):
    return [header] * bool(header) + [",".join(map(str, row)) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize(
    ("header", "unit", "scale"),
    [
        ("相位(°),放电量(pC)", "pC", 1),
        ("相位\uff08°\uff09,放电量\uff08pC\uff09", "pC", 1),
        ("相位/°,放电量/nC", "pC", 1000),
        ("Fase (°),Amplitud (mV)", "V", 1e-3),
        ("Фаза [deg],Заряд_pC", "pC", 1),
        ("위상,크기\n°,pC", "pC", 1),
    ],
)
def test_units_name_a_column_in_any_language(read_text, header, unit, scale):
    pulses = read_text(lines(header, PHASES, SIZES))
    assert_allclose([pulses.phase_deg, pulses.height], [PHASES, scale * SIZES])
    assert pulses.unit == unit


def test_a_time_is_known_by_its_unit_and_its_rising(read_text):
    times = np.cumsum(SIZES)
    pulses = read_text(lines("상승(ns),시간(ms),위상(°),크기(pC)", SIZES, times, PHASES, SIZES))
    assert_allclose(pulses.time_s, times / 1000)


@pytest.mark.parametrize("header", ["위상,크기", ""])
@pytest.mark.parametrize("fs", [None, 1e3, 2e4, 1e6])
def test_a_table_that_may_list_pulses_is_never_cleared(read_text, tmp_path, header, fs):
    rng = np.random.default_rng(1)
    read_text(
        lines(header, rng.uniform(0, 360, 50_000).round(1), rng.normal(50, 5, 50_000).round(1))
    )
    verdict = diagnose(tmp_path / "scope.csv", fs=fs).verdict
    assert (verdict.outcome, "--columns" in verdict.advice) == ("unknown", True)


def test_columns_can_be_named(read_text, tmp_path):
    table = lines("a,b,c (mV)", PHASES, SIZES[::-1], SIZES)
    for names in ("phase,-,amplitude", ["Phase (deg)", "", "peak"]):
        pulses = read_text(table, columns=names)
        assert_allclose([pulses.phase_deg, pulses.height], [PHASES, SIZES / 1000])
    assert diagnose(tmp_path / "scope.csv", columns=names).verdict.outcome == "found"
    with pytest.raises(ValueError, match="3 columns of numbers, and not 2"):
        read_text(table, columns="phase,amplitude")
    np.save(tmp_path / "a.npy", PHASES)
    with pytest.raises(ValueError, match="only in a table"):
        read(tmp_path / "a.npy", columns="phase")


@pytest.mark.parametrize("header", ["", "Time,CH1"])
def test_an_assumed_unit_gives_way_and_clears_nothing_if_it_makes_no_sense(
    read_text, tmp_path, header
):
    table = lines(header, (0.08 * np.arange(5000)).round(2), RNG.normal(size=5000).round(4))
    assert (read_text(table).fs, read_text(table, fs=12.5e6).fs) == (12.5, 12.5e6)
    verdict = diagnose(tmp_path / "scope.csv").verdict
    assert (verdict.outcome, "--fs" in verdict.advice) == ("unknown", True)
    assert read_text(["Sample Rate,12.5e6", *table]).fs == 12.5e6
    with pytest.raises(ValueError, match="contradicts"):
        read_text(["Time (s),CH1", *table[1:]], fs=12.5e6)


def test_a_record_that_is_too_slow_for_discharges_is_never_cleared():
    verdict = diagnose(RNG.normal(size=20_000), fs=2400).verdict
    assert (verdict.outcome, "too slow" in verdict.reason) == ("unknown", True)


def pattern():
    """Lobes that show only in the counts: noise fills every cell that they lie in."""
    phases = np.r_[np.tile(PHASES, 5), RNG.uniform(0, 360, 6000)]
    sizes = np.r_[RNG.lognormal(4, 0.5, 2000), RNG.uniform(0, 200, 6000)]
    return np.histogram2d(phases, sizes, (36, 32), [(0, 360), (0, 640)])[0].astype(int)


@pytest.mark.parametrize("name", ["count", "n", "Counts"])
def test_counts_are_honoured(read_text, name):
    counts = pattern()
    phases, sizes = (np.indices(counts.shape).reshape(2, -1) + 0.5) * [[10], [20]]
    pulses = read_text(lines(f"phase,amplitude,{name}", phases, sizes, counts.ravel()))
    assert_array_equal(pulses.phase_deg, phases.repeat(counts.ravel()))
    assert diagnose(pulses).verdict.pd_present
    with pytest.raises(ValueError, match="'次数' may hold their counts"):
        read_text(lines("相位(°),放电量(pC),次数", phases, sizes, counts.ravel()))


@pytest.mark.parametrize(("count", "words"), [(1.5, "whole numbers"), (-1, "whole"), (1e9, "most")])
def test_bad_counts_are_refused(read_text, count, words):
    with pytest.raises(ValueError, match=words):
        read_text(lines("phase,amplitude,count", PHASES, SIZES, [count] * 400))


def test_a_column_that_numbers_the_pulses_is_no_count(read_text):
    assert len(read_text(lines("n,phase,amplitude", range(1, 401), PHASES, SIZES))) == 400


@pytest.mark.parametrize("has_axes", [False, True])
def test_a_matrix_of_counts_is_refused_with_how_to_give_it(tmp_path, has_axes):
    matrix = pattern().T
    if has_axes:
        matrix = np.c_[np.arange(33) * 0.7, np.r_[[10 * np.arange(36)], matrix]]
    np.savetxt(tmp_path / "a.csv", matrix, "%g", ",")
    np.save(tmp_path / "a.npy", matrix)
    np.savez(tmp_path / "a.npz", data=matrix)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="phase_deg,amplitude,count"):
            read(path)


@pytest.mark.parametrize("mark", ["\u221e", "Infinity"])
def test_over_range_is_clipping(read_text, tmp_path, mark):
    record = simulate.record(100_000, fs=2e6, interference=60)
    is_over = abs(record.signal) > 0.07
    cells = np.where(is_over, np.where(record.signal > 0, mark, f"-{mark}"), record.signal.round(5))
    recording = read_text(lines("Time,Channel A\n(us),(V)\n", np.arange(100_000) / 2, cells))
    assert_allclose(recording.samples[0, 0], record.signal.clip(-0.07, 0.07), atol=2e-3)
    diagnosis, at_end = diagnose(recording), is_over[record.peaks]
    assert_array_equal(diagnosis.pulses.clipped, at_end)
    assert_array_equal(cut(recording, trigger=0.02).clipped, at_end)
    assert diagnosis.health.clipped_share >= is_over.mean() > 0


def test_over_range_with_nothing_else_to_show_its_size_is_not_cleared(read_text):
    cells = RNG.normal(size=100_000).round(3).astype(str)
    cells[50_000] = "\u221e"
    assert diagnose(read_text(["CH1", *cells], fs=2e6)).verdict.outcome == "unknown"


def test_a_tdms_start_of_zero_is_a_time(write_tdms):
    def channel(group, name, start):
        return group, name, np.arange(50.0), {"wf_increment": 1e-6, "wf_start_offset": start}

    with pytest.raises(ValueError, match=r"'b' is 0\.005 s later than 'a'"):
        read(write_tdms(channel("g", "a", 0.0), channel("g", "b", 0.005)))
    frames = read(write_tdms(*(channel(str(n), "a", 0.02 * n) for n in range(3))))
    assert_allclose(frames.frame_times, [0, 0.02, 0.04])


@pytest.mark.parametrize(("counted", "valid"), [(10, 5020), (20, 5020), (10, 5300), (1, 502)])
def test_a_lecroy_sequence_that_was_stopped_early_gives_its_valid_segments(
    write_trc, counted, valid
):
    codes, frames = RNG.integers(-99, 99, (20, 502)), valid // 502
    header = {"subarray_count": counted, "nom_subarray_count": 20, "last_valid_point": valid - 1}
    recording = read(write_trc(codes, **header))
    assert_array_equal(recording.samples[:, 0], 0.5 * codes[:frames] - 1)
    assert_array_equal(recording.frame_times, 0.25 * np.arange(frames))


@pytest.mark.parametrize("fs", [1e9, 1e6])
def test_long_triggered_frames_with_no_times_give_no_rate(fs):
    frames = RNG.normal(0, 1e-3, (40, 10_000))
    frames[:, 2400:2600] += simulate.discharges(40, kind="corona", snr_db=30)
    for source in (Recording(frames, fs), cut(frames[:, 2300:2700], fs=fs)):
        assert {str(s.magnitudes.rate_hz) for s in diagnose(source).sources} == {"nan"}


@pytest.mark.parametrize("suffix", [".cfg", ".CFG"])
def test_comtrade_is_refused_by_name(tmp_path, suffix):
    (tmp_path / "a.dat").write_text("".join(f"{n},{417 * n},{n % 7},0\n" for n in range(50)))
    (tmp_path / f"a{suffix}").write_text("BAY,REC,1999\n2,1A,1D\n")
    with pytest.raises(ValueError, match="COMTRADE"):
        read(tmp_path / "a.dat")
    (tmp_path / f"a{suffix}").write_text("gain = 2\n")
    assert isinstance(read(tmp_path / "a.dat"), Recording)


def test_min_max_pairs_are_refused_where_the_file_does_not_say_so(write_siglent, write_rigol):
    runs = RNG.normal(0, 20, (500, 16)).round()
    pairs = np.c_[runs.min(axis=1), runs.max(axis=1)]
    for path in (write_siglent(pairs.ravel()), write_rigol({1: pairs[:, ::-1].ravel()})):
        with pytest.raises(ValueError, match="min/max pairs"):
            read(path)
    assert read(write_siglent(runs.ravel())).samples.size == runs.size


def test_columns_beside_waveforms_are_named_in_the_refusal(read_text):
    header = ",".join([*map(str, range(64)), "x", "y", "z"])
    with pytest.raises(ValueError, match="the columns 'x', 'y', 'z' are not"):
        read_text(lines(header, *RNG.normal(size=(67, 20)).round(3)))


def test_parquet(tmp_path):
    def saved(**columns):
        parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    signals = RNG.integers(-20, 20, (20, 900), np.int8)
    numbered = {str(n): signal for n, signal in enumerate(signals)}
    recording = read(saved(**dict(list(numbered.items())[:3])), fs=4e7)
    assert_array_equal(recording.samples[0], signals[:3], strict=True)
    assert (recording.channels, recording.units[0]) == (("0", "1", "2"), "counts")
    with pytest.raises(ValueError, match="--layout channels"):
        read(saved(**numbered))
    assert_array_equal(read(saved(**numbered), layout="channels").samples[0], signals)
    stamps = np.datetime64("2026-01-01", "ns") + 25 * np.arange(900)
    assert read(saved(stamp=stamps, CH1=signals[0], note=["a"] * 900)).fs == 4e7
    assert_array_equal(read(saved(phase_deg=PHASES, charge_pC=SIZES)).height, SIZES)
    with pytest.raises(ValueError, match="1 empty cells"):
        read(saved(CH1=[1.0, None]))


def test_rohde_schwarz_matches_the_scopes_own_export(data_folder, tmp_path):
    folder = data_folder / "small-cases"
    exported = read(folder / "rs_rtp_01.Wfm.csv").samples
    for name in ("rs_rtp_01.bin", "rs_rtp_01.Wfm.bin"):
        recording = read(folder / name)
        assert_allclose(recording.samples, exported, atol=1e-7)
        assert (recording.fs, recording.units, recording.channels) == (8e5, ("V",), ("CH1",))
    payload = shutil.copy(folder / "rs_rtp_01.Wfm.bin", tmp_path)
    with pytest.raises(ValueError, match=r"are in rs_rtp_01\.bin"):
        read(payload)
    settings = (folder / "rs_rtp_01.bin").read_bytes()
    (tmp_path / "rs_rtp_01.bin").write_bytes(settings.replace(b"MODE_SAMPLE", b"MODE_PEAK_DETECT"))
    assert recordings_in([tmp_path]) == [payload]
    with pytest.raises(ValueError, match="min/max pairs"):
        read(payload)
