import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfast import NoiseDetector, Recording, cut, scan, simulate


@pytest.mark.parametrize("trigger", ["auto", simulate.TRIGGER])
@pytest.mark.parametrize("fs", [2e6, 20e6, 200e6])
def test_hum_and_drift_neither_trigger_nor_change_heights(trigger, fs):
    record = simulate.record(600_000, fs=fs, discharges=150, interference=150)
    time = np.arange(600_000) / fs
    hum = 0.3 * np.sin(2 * np.pi * 50 * time + 1) + np.linspace(2, 2.5, len(time))
    plain, humming = (cut(x, fs=fs, trigger=trigger) for x in (record.signal, record.signal + hum))
    assert len(plain) == len(humming) == 300
    assert_allclose(humming.height, plain.height, atol=1.5e-3)
    assert_allclose(humming.baseline, hum[humming.sample], atol=1.5e-3)


def test_a_pulse_keeps_its_samples_time_and_polarity():
    record = simulate.record(400_000, fs=10e6, discharges=100, kinds="internal", carriers=0.02)
    pulses = cut(record.signal, fs=record.fs, trigger="auto", sync=record.sync)
    assert_array_equal(
        pulses.waveforms, record.signal[pulses.sample[:, None] + np.arange(-50, 150)]
    )
    assert_array_equal(pulses.time_s, pulses.sample / record.fs)
    truth = record.phases_deg[abs(pulses.sample[:, None] - record.peaks).argmin(axis=1)]
    assert len(pulses) in range(97, 101)  # The notch needs 2,000 samples at each end.
    assert_allclose(pulses.phase_deg, truth, atol=0.5)
    assert np.mean(pulses.height * np.sin(np.radians(truth)) > 0) > 0.97
    assert 0.022 < abs(pulses.height).min() < abs(pulses.height).max() < 0.085


def test_a_model_is_trained_and_used_with_the_automatic_trigger():
    quiet = simulate.record(400_000, interference=400, site="radio", seed=1)
    faulty = simulate.record(400_000, discharges=100, interference=300, site="radio", seed=2)
    events = scan(NoiseDetector().fit(cut(quiet.signal, trigger="auto")), faulty.signal)
    assert np.mean((events["label"] == "pd") == (faulty.labels != "noise")) > 0.97


def test_pulses_at_the_end_of_the_range_are_clipped():
    record = simulate.record(200_000, discharges=200)
    for signal in (
        record.signal.clip(-0.05, 0.05),
        (record.signal * 2540).clip(-128, 127).astype("i1"),
    ):
        pulses = cut(signal, trigger="auto")
        size = abs(record.signal[record.peaks])
        assert pulses.clipped[size > 0.051].mean() > 0.98
        assert not pulses.clipped[size < 0.049].any()


def test_the_native_byte_order_may_be_spelled_out():
    signal = simulate.record(20_000, discharges=10).signal
    for order in "<>":
        spelled = signal.astype(signal.dtype.newbyteorder(order))
        assert_array_equal(cut(spelled, trigger="auto"), cut(signal, trigger="auto"))


def test_a_file_of_phases_goes_with_its_table(tmp_path):
    np.savetxt(tmp_path / "rows.csv", simulate.discharges(3), delimiter=",")
    (tmp_path / "phases.csv").write_text("phase,amplitude\n10,0.5\n200,-0.7\n30,0.2\n")
    pulses = cut(tmp_path / "rows.csv", phases=tmp_path / "phases.csv")
    assert_array_equal([pulses.phase_deg, pulses.height], [[10, 200, 30], [0.5, -0.7, 0.2]])
    with pytest.raises(ValueError, match=r"holds 4 pulses, but .* has 3"):
        cut(simulate.noise(4), phases=tmp_path / "phases.csv")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.ma.masked_greater(np.arange(900.0), 800), {}, "masked"),
        (Recording(np.ma.masked_greater(np.arange(900.0), 800)), {"trigger": 1}, "masked"),
        (np.zeros((2, 10_000)), {}, "layout"),
        (np.r_[np.zeros(900), np.nan], {"trigger": "auto"}, "sample 900"),
        (np.zeros(900), {"trigger": "low"}, "'auto'"),
        (np.zeros(100), {}, "window takes 200"),
        (np.zeros(900), {"mains": 50}, "sample rate"),
        (np.zeros((1, 3, 900)), {"channel": (0, 1, 2)}, "one channel, or two"),
        (np.zeros((1, 2, 900)), {"channel": 1, "sync": 1, "fs": 1e4}, "both the signal"),
    ],
)
def test_what_cannot_be_cut_names_its_cause(source, options, cause):
    with pytest.raises(ValueError, match=cause):
        cut(source, **options)
