"""Charges, and tests against a limit, on simulated pulses."""

import field
import numpy as np
import pytest
from injected import FS, calibration, pulse, signal, train
from scipy.signal import butter, sosfilt

from pdfast import Pulses, Recording, charge_scale, cut, diagnose
from pdfast.measure.weighting import weighted


def discharges(charge, seconds=0.2, seed=0, **options):
    """Of which the largest that repeat are about this charge."""
    rng = np.random.default_rng(seed)
    halves = np.repeat(np.arange(round(100 * seconds)), 8)
    times = (halves / 2 + rng.uniform(15, 85, len(halves)) / 360) / 50
    return signal(
        seconds, times, charge * rng.uniform(0.4, 1, len(halves)) * (-1) ** halves, **options
    )


def against(limit, x, scale=None):
    sync = np.sin(2 * np.pi * 50 / FS * np.arange(len(x)))
    return diagnose(x, fs=FS, sync=sync, pc_per_unit=scale or calibration(), limit_pc=limit)


@pytest.mark.parametrize("fs", [5e6, 20e6, 200e6, 2e9])
@pytest.mark.parametrize("shape", [(0.5, 2), (2, 10), (5, 30), (20, 100)])
def test_pulses_of_any_short_shape_read_as_their_charge(fs, shape):
    diagnosis = diagnose(train(shape, fs, 40, seed=1), fs=fs, pc_per_unit=calibration(fs))
    [sizes] = [source.magnitudes for source in diagnosis.sources]
    assert (sizes.unit, sizes.count, sizes.overlapped) == ("pC", 20, 0)
    assert diagnosis.events["charge_pc"] == pytest.approx(np.full(20, 40), rel=0.1)
    assert sizes.current_a == pytest.approx(20 * 40e-12 / 2e-3, rel=0.07)
    assert sizes.quadratic_rate == pytest.approx(20 * 40e-12**2 / 2e-3, rel=0.14)


def test_hum_radio_and_an_offset_change_no_charge():
    fs, scale = 200e6, calibration(200e6)
    time = np.arange(400_000) / fs
    other = 2 + 0.3 * np.sin(2 * np.pi * 50 * time) + 0.02 * np.sin(2 * np.pi * 12.3e6 * time)
    diagnosis = diagnose(train(fs=fs, seed=1) + other, fs=fs, pc_per_unit=scale)
    assert diagnosis.sizes == pytest.approx(np.full(20, 100), rel=0.03)


def test_frames_and_long_windows_give_the_same_charges():
    x, scale = train(seed=1), calibration()
    frames = Recording(x.reshape(20, 1, -1), FS, frame_times=np.arange(20.0))
    for source in (frames, cut(x, fs=FS, trigger="auto", window=1000)):
        assert diagnose(source, pc_per_unit=scale).sizes == pytest.approx(
            np.full(20, 100), rel=0.03
        )


def without_the_band(x):
    return sosfilt(butter(2, 20e6, "high", fs=200e6, output="sos"), x)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (train((200, 1500), 200e6, 1000), "too slow for the band"),
        (without_the_band(train(fs=200e6)), "passes next to nothing"),
        (cut(train(fs=200e6), fs=200e6, trigger="auto"), "window is too short"),
        (Pulses(amplitude=np.ones(30), time_s=np.arange(30)), "takes the samples"),
    ],
    ids=["slow", "high-pass", "short", "list"],
)
def test_a_record_that_cannot_give_a_charge_gives_none_and_says_why(source, cause):
    diagnosis = diagnose(source, fs=200e6, pc_per_unit=calibration(200e6))
    [only] = diagnosis.sources
    assert cause in (diagnosis.no_charge or only.no_charge)
    assert only.magnitudes.unit != "pC"
    assert np.isnan([only.magnitudes.current_a, *diagnosis.events["charge_pc"]]).all()
    with pytest.raises(ValueError, match=f"calibrator gives no charge.*{cause}"):
        charge_scale(source, fs=200e6, charge_pc=100)


def test_another_band_serves_slow_pulses_and_low_rates():
    with pytest.raises(ValueError, match=r"too low for the band.*takes 4 MS/s.*--band"):
        calibration(2e6)
    scale = calibration(2e6, band=(10e3, 50e3))
    times = np.arange(0.5, 20) * 1e-3
    slow = signal(0.02, times, 1000, (200, 1000), 2e6)
    assert diagnose(slow, fs=2e6, pc_per_unit=scale).sizes == pytest.approx(
        np.full(20, 1000), rel=0.1
    )


@pytest.mark.parametrize(
    "band", [(5e5, 1e5), (1e5,), (0, 1e5), (1e5, np.nan), "wide", (1e5, 1.1e5)]
)
def test_a_band_that_makes_no_sense_is_refused(band):
    with pytest.raises(ValueError, match="band"):
        calibration(band=band)


@pytest.mark.parametrize("name", ["dataset-3", "corona", "motor"])
def test_a_measured_shape_reads_as_scipys_band_pass_reads_it(data_folder, name):
    fs, shape = 100e6, field.shapes(data_folder, name).mean(axis=0)
    shape = shape + 0.3 * abs(shape)  # A coupler would pass its mean too.
    x = signal(4e-3, np.arange(0.5, 20) * 2e-4, 0.1, shape, fs, noise=2e-5)
    sections = butter(2, (1e5, 5e5), "bandpass", fs=fs, output="sos")
    unit, own = (
        abs(sosfilt(sections, np.pad(w, (0, 2000)))).max() for w in (pulse(fs, 2, 10), shape)
    )
    diagnosis = diagnose(x, fs=fs, pc_per_unit=calibration(fs), limit_pc=1)
    assert diagnosis.acceptance.with_interference_pc == pytest.approx(0.1 * own / unit, rel=0.05)


def test_pulses_that_overlap_in_the_filter_are_counted():
    times = np.arange(0.5, 20) * 1e-4
    x = signal(2e-3, np.r_[times, times[:5] + 2.5e-6], 100, fs=200e6)
    sources = diagnose(x, fs=200e6, pc_per_unit=calibration(200e6)).sources
    assert sum(source.magnitudes.overlapped for source in sources) == 10
    assert sources[0].magnitudes.overlaps_matter


@pytest.mark.parametrize("seconds", [1, 2, 10])
@pytest.mark.parametrize(
    ("rate", "share"), [(1, 40), (2, 60), (5, 81), (10, 90), (50, 99), (100, 100)]
)
def test_equal_pulses_are_weighted_by_their_rate(rate, share, seconds):
    times = (np.arange(rate * seconds) + 0.3) / rate
    assert weighted(times, np.full(len(times), 100), 0, seconds).max() == pytest.approx(
        share, abs=2
    )


@pytest.mark.parametrize("shape", [(0.5, 2), (20, 100)])
@pytest.mark.parametrize(("charge", "outcome"), [(10, "fail"), (4, "pass")])
def test_discharges_pass_or_fail_by_their_charge(shape, charge, outcome):
    test = against(5, discharges(charge, shape=shape)).acceptance
    assert test.outcome == outcome
    assert test.charge_pc == pytest.approx(charge, rel=0.12)
    assert 0 < test.background_pc < 1


def test_a_quiet_record_passes_and_states_a_true_sensitivity():
    diagnosis = against(5, signal(0.1, [], 0))
    test = diagnosis.acceptance
    assert (test.outcome, test.reading[:8]) == ("pass", "under 0.")
    assert test.charge_pc == test.under_pc == test.background_pc > 0
    slow = discharges(diagnosis.verdict.sensitivity / 0.4, 0.1, shape=(20, 100))
    assert len(against(5, slow).pulses) >= 0.85 * 80


def test_a_short_burst_in_a_long_record_reads_nearly_in_full():
    assert weighted(5 + np.arange(30) / 100, np.full(30, 100), 0, 10).max() > 92


def test_one_pulse_in_a_long_record_reads_two_fifths():
    one = Pulses(amplitude=[1, 100, 1], time_s=[0, 5, 10], unit="pC")
    assert diagnose(one, limit_pc=50).acceptance.charge_pc == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (signal(0.2, [], 0, noise=2e-4), "background"),
        (discharges(100, shape=(50, 150)).clip(-0.01, 0.01), "clipped"),
        (discharges(1, seconds=0.04), "too short"),
        (np.zeros(2_000_000), "flat"),
        (discharges(6, shape=(200, 1500), noise=1e-6), "too slow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_test_that_cannot_show_the_limit_is_invalid(x, cause):
    test = against(5, x).acceptance
    assert (test.outcome, cause in test.reason) == ("invalid", True)


def test_an_uncalibrated_test_is_invalid_and_no_limit_is_no_test():
    x = discharges(1, 0.1)
    test = diagnose(x, fs=FS, limit_pc=5).acceptance
    assert (test.outcome, "not calibrated" in test.reason) == ("invalid", True)
    assert diagnose(x, fs=FS, pc_per_unit=calibration()).acceptance is None


def test_interference_over_the_limit_neither_passes_nor_fails():
    clock = signal(0.2, np.arange(0.5, 600) / 3037, 20, (30, 60), noise=0)
    test = against(5, discharges(3) + clock).acceptance
    assert (test.outcome, "interference" in test.reason) == ("invalid", True)
    assert test.charge_pc == pytest.approx(3, rel=0.15)
    assert test.with_interference_pc == pytest.approx(20, rel=0.15)
    assert against(5, discharges(10) + clock).acceptance.outcome == "fail"
    assert against(30, discharges(3) + clock).acceptance.outcome == "pass"
