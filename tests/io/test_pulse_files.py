"""Files of pulses, and of their phases."""

from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast.data.pulses import Pulses
from pdfast.io import read, read_phases

GENERATOR = np.random.default_rng(0)
TIME = np.cumsum(GENERATOR.exponential(1e-3, 40))
PHASE = GENERATOR.uniform(0, 360, 40)
SIZE = GENERATOR.normal(0, 0.02, 40)
WAVEFORMS = GENERATOR.normal(0, 0.01, (40, 32))
SAMPLES = ",".join(f"s{i}" for i in range(32))
FIELDS = {"time_s": TIME, "phase_deg": PHASE, "amplitude": SIZE}


def rows(*columns):
    return [",".join(map(repr, row)) for row in np.column_stack(columns).tolist()]


def check(pulses, **expected):
    assert isinstance(pulses, Pulses)
    for name, values in expected.items():
        assert_allclose(getattr(pulses, name), values)


@pytest.mark.parametrize(
    ("header", "scales", "unit"),
    [
        (["time_s,phase_deg,amplitude"], (1, 1, 1), ""),
        (["Time (ms),Phase (\u00b0),Amplitude (mV)"], (1e3, 1, 1e3), "V"),
        (["t [us],PHI [rad],Q [nC]"], (1e6, np.pi / 180, 1e-3), "pC"),
        (["Time/s,Phase angle,charge_pC"], (1, 1, 1), "pC"),
        (["Time,PhaseDeg,UHF (mV)"], (1, 1, 1e3), "V"),
        (["Time,Phase,Apparent charge", "ms,deg,C"], (1e3, 1, 1e-12), "pC"),
    ],
)
def test_named_columns(read_text, header, scales, unit):
    body = rows(np.column_stack(list(FIELDS.values())) * scales)
    pulses = read_text(["Date,2024-03-01", "Source,L1", *header, *body])
    check(pulses, **FIELDS)
    assert (pulses.unit, pulses.waveforms) == (unit, None)
    assert (pulses.acquisition.date, pulses.acquisition.channels) == (datetime(2024, 3, 1), ("L1",))


def test_other_columns_are_left_out(read_text):
    body = [f"{row},pd,A" for row in rows(range(40), SIZE, TIME, PHASE, TIME * 7)]
    check(read_text(["No,Peak,Time,Angle,Rise time (ns),Label,Phase", *body]), **FIELDS)


@pytest.mark.parametrize("names", [SAMPLES, ",".join(map(str, range(32)))])
def test_samples_beside_them(read_text, names):
    pulses = read_text([f"{names},phase", *rows(WAVEFORMS, PHASE)], fs=1e8)
    check(pulses, waveforms=WAVEFORMS, phase_deg=PHASE, fs=1e8)
    pulses = read_text([f"time,amplitude,{names}", *rows(TIME, SIZE, WAVEFORMS)])
    check(pulses, waveforms=WAVEFORMS, time_s=TIME, amplitude=SIZE)


def test_times_and_sizes_with_no_phase(read_text):
    even = np.arange(40) * 1e-3
    check(read_text(["Time,Amplitude", *rows(TIME, SIZE)]), time_s=TIME, amplitude=SIZE)
    check(read_text(["Time,Q (pC)", *rows(even, SIZE)]), time_s=even, amplitude=SIZE)
    check(read_text(["Time,Amplitude", *rows(even, SIZE)], layout="pulses"), amplitude=SIZE)


def test_recordings_with_like_names_stay_recordings(read_text):
    even = np.arange(40) * 1e-3
    assert read_text(["Time,Ampl", *rows(even, SIZE)]).fs == 1e3
    for names in (
        "CH1,Phase",
        "I,Q",
        "Amplitude,Phase (kV)",
        "Amplitude,Phase A",
        "U (kV),Charge (nC)",
    ):
        assert read_text([f"Time,{names}", *rows(even, SIZE, PHASE)]).samples.shape == (1, 2, 40)
    with pytest.raises(ValueError, match="uneven sampling"):
        read_text(["Time,Ampl", *rows(np.delete(even, [5, 9, 20]), SIZE[3:])])


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("phase,amplitude", (PHASE / 360, SIZE), "may not be in degrees"),
        ("phase (grad),amplitude", (PHASE, SIZE), "unknown unit"),
        ("phase,amplitude (dBm)", (PHASE, SIZE), "decibels"),
        ("phase,width", (PHASE, SIZE), "no amplitude"),
        ("phase,peak,height", (PHASE, SIZE, SIZE), "both 'peak' and 'height'"),
        ("phase,peak,channel", (PHASE, SIZE, np.arange(40) % 3), "pools the pulses of 3"),
        ("Frequency (Hz),magnitude,phase", (TIME, SIZE, PHASE), "frequencies"),
    ],
)
def test_table_refusals(read_text, header, columns, cause):
    with pytest.raises(ValueError, match=cause):
        read_text([header, *rows(*columns)])


def test_channels_named_in_a_text_column_are_not_pooled(read_text):
    body = [f"{row},L{1 + (i > 4)}" for i in range(6) for row in rows(PHASE, SIZE)]
    with pytest.raises(ValueError, match=r"line 202.*'L1' and 'L2'"):
        read_text(["phase,peak,sensor", *body])


@pytest.mark.parametrize("layout", [None, "pulses"])
@pytest.mark.parametrize(
    ("columns", "place"),
    [((PHASE, WAVEFORMS), 1), ((SIZE, PHASE, WAVEFORMS), 2), ((WAVEFORMS, PHASE), 33)],
)
def test_an_unnamed_phase_is_not_read_as_a_sample(read_text, tmp_path, columns, place, layout):
    with pytest.raises(ValueError, match=f"column {place} .*phase_deg.*--phases"):
        read_text(rows(*columns), layout=layout)
    np.save(tmp_path / "a.npy", np.column_stack(columns))
    with pytest.raises(ValueError, match="may be a phase"):
        read(tmp_path / "a.npy", layout=layout)


def test_a_layout_vouches_for_a_large_first_sample(read_text):
    lines = rows(1 + SIZE, WAVEFORMS)
    with pytest.raises(ValueError, match="--layout pulses"):
        read_text(lines)
    assert read_text(lines, layout="pulses").samples.shape == (40, 1, 33)


@pytest.mark.parametrize("names", [["phase_deg"], ["time_s"], list(FIELDS)])
def test_npz_and_mat(tmp_path, write_mat, names):
    fields = {"waveforms": WAVEFORMS, "fs": 1e8} | {name: FIELDS[name] for name in names}
    np.savez(tmp_path / "a.npz", **fields, unit="pC")
    for path in (tmp_path / "a.npz", write_mat(**fields | {"waveforms": WAVEFORMS.T}, unit="pC")):
        check(read(path), **fields)
        assert read(path).unit == "pC"
        with pytest.raises(ValueError, match="contradicts fs"):
            read(path, fs=2e8)


def test_npz_without_waveforms_or_without_pulse_columns(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, **FIELDS, unit="mV")
    check(read(path), **FIELDS | {"amplitude": SIZE / 1e3})
    np.savez(path, waveforms=WAVEFORMS, time_s=np.arange(32) / 1e8)
    assert (read(path).samples.shape, read(path).fs) == ((40, 1, 32), 1e8)
    np.savez(path, **FIELDS, record=np.arange(40) // 20)
    with pytest.raises(ValueError, match="pools the pulses of 2 captures"):
        read(path)
    np.savez(path, phase_deg=PHASE, amplitude=SIZE[1:])
    with pytest.raises(ValueError, match="'amplitude' has 39 values for 40"):
        read(path)


def test_xlsx(write_xlsx):
    path = write_xlsx([list(FIELDS), *np.column_stack(list(FIELDS.values())).tolist()])
    check(read(path), **FIELDS)
    assert_allclose(read_phases(path)["phase_deg"], PHASE)


@pytest.mark.parametrize(("scale", "unit"), [(1e-12, "pC"), (1, "")])
def test_omicron(tmp_path, scale, unit):
    path = tmp_path / "unit1.1.PD"
    np.rec.fromarrays([SIZE * scale, TIME], formats="<f4,<f8").tofile(path)
    assert np.isnan(read(path).phase_deg).all()
    (PHASE / 360).astype("<f8").tofile(path.with_suffix(".PH"))
    check(read(path), **FIELDS)
    assert read(path).unit == unit
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match="40 phases for 39 pulses"):
        read(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        read(path)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([], ["phase_deg"]),
        ([], ["amplitude", "phase_deg"]),
        (["Bay 4"], ["phase_deg", "amplitude"]),
        (["Phase"], ["phase_deg"]),
        (["Time,Phase,Amplitude"], list(FIELDS)),
    ],
)
def test_phases(tmp_path, header, names):
    (tmp_path / "a.csv").write_text("\n".join(header + rows(*map(FIELDS.get, names))))
    found = read_phases(tmp_path / "a.csv")
    assert found.keys() == set(names)
    for name in names:
        assert_array_equal(found[name], FIELDS[name])


def test_phases_in_arrays(tmp_path):
    np.save(tmp_path / "a.npy", np.c_[SIZE, PHASE])
    np.savez(tmp_path / "a.npz", phase_deg=PHASE)
    for name in ("a.npy", "a.npz"):
        assert_array_equal(read_phases(tmp_path / name)["phase_deg"], PHASE)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (rows(SIZE * 1e3, PHASE), "which column is the phase"),
        (rows(np.abs(SIZE) * 1e3, np.radians(PHASE)), "which column is the phase"),
        (rows(TIME, SIZE, PHASE), "which column is the phase"),
        (rows(TIME, PHASE), "may be a time"),
        (rows(np.radians(PHASE)), "may not be in degrees"),
        (["Amplitude", *rows(PHASE)], "names no phase"),
        (["phase_deg", "10.5", "nan"], "data row 2 is not finite"),
    ],
)
def test_phases_in_doubt_are_refused(tmp_path, lines, cause):
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with pytest.raises(ValueError, match=rf"a\.csv: .*{cause}"):
        read_phases(tmp_path / "a.csv")
