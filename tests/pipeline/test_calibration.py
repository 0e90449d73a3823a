"""A calibration as a value: what it knows, what it refuses, and its file."""

from datetime import datetime

import numpy as np
import pytest
from factory import FS, against_the_limit, calibration, calibrator, record, sync, void
from injected import pulse, signal

import pdfast
from pdfast import Recording, Scanner, charge_scale, diagnose


def test_it_is_no_number():
    for arithmetic in (float, lambda scale: scale * 1.0):
        with pytest.raises(TypeError):
            arithmetic(calibration())


def test_it_knows_its_recording_and_survives_its_file(tmp_path):
    np.savez(tmp_path / "cal", L2=calibrator(), fs=FS, units="V", date="2026-03-04 10:15:00")
    made = charge_scale(tmp_path / "cal.npz", charge_pc=200)
    assert (made.channel, made.fs, made.unit, made.band) == ("L2", FS, "V", (1e5, 5e5))
    assert (made.charge_pc, made.file, made.date) == (200, "cal.npz", datetime(2026, 3, 4, 10, 15))
    quiet = against_the_limit(record(0.1)).acceptance
    assert made.background_pc == pytest.approx(quiet.background_pc, rel=0.2)

    pdfast.save(made, path := tmp_path / "L2.calibration")
    assert pdfast.load(path) == made
    (tmp_path / "setup.toml").write_text('pc_per_unit = ["L2.calibration"]')
    assert diagnose(record(0.1), fs=FS, setup=tmp_path / "setup.toml").calibration == made
    text = path.read_text()
    for changed, cause in (
        (text.replace('"charge_pc": 200', '"charge_pc": 20'), "checksum"),
        (text[:-40], "damaged"),
        (text.replace('"version": 1', '"version": 2'), "upgrade"),
    ):
        path.write_text(changed)
        with pytest.raises(ValueError, match=cause):
            pdfast.load(path)


def test_it_refuses_a_capture_that_it_does_not_fit():
    x, counts = record(0.1), np.round(record(0.1) * 1e5).astype(np.int16)
    in_counts = charge_scale(np.round(calibrator() * 1e5).astype(np.int16), fs=FS, charge_pc=200)
    for source, scale, cause in (
        (x, in_counts, "calibrator's samples are a converter's counts"),
        (counts, calibration(), "capture's samples are a converter's counts"),
        (Recording(x[None, None], FS, ("L2",)), calibration("L1"), "L2 has no calibration"),
        (x, [calibration(), calibration()], "two calibrations are of one channel"),
        (x, [1, 2], "a list of calibrations"),
    ):
        with pytest.raises(ValueError, match=cause):
            diagnose(source, fs=FS, pc_per_unit=scale)
    with pytest.raises(ValueError, match="converter's counts"):
        Scanner(fs=FS, pc_per_unit=calibration()).feed(counts)
    assert len(Scanner(fs=FS, pc_per_unit=in_counts).feed(counts)) == 0


def test_each_phase_has_its_own_and_the_largest_reading_stands():
    gains, charges = {"L1": 1, "L2": 0.25, "L3": 3}, (20, 70, 40)
    x = [
        g * record(0.2, *void(0, 0.2, q, q), q)
        for g, q in zip(gains.values(), charges, strict=True)
    ]
    recording = Recording(np.array([[*x, sync(x[0])]]), FS, (*gains, "U"))
    scales = [calibration(name, gain) for name, gain in reversed(gains.items())]
    diagnosis = diagnose(recording, pc_per_unit=scales, limit_pc=100)
    readings = [part.acceptance.charge_pc for part in diagnosis.channels]
    assert readings == pytest.approx(1.1 * np.array(charges), rel=0.1)
    assert (diagnosis.acceptance.outcome, diagnosis.acceptance.charge_pc) == ("pass", readings[1])
    assert diagnosis.acceptance.reason.startswith("on channel L2")


@pytest.mark.parametrize("delay", [0.6e-6, 1.2e-6, 3.5e-6, 14e-6, 60e-6])
@pytest.mark.parametrize("first_echo", [0.4, 0.95, 1.3])
def test_a_cables_reflections_are_no_calibrator_pulses(delay, first_echo):
    fs, times = 50e6, np.arange(0.5, 12) * 1e-3
    trips = [(0, 1), *((n * delay, first_echo * 0.4 ** (n - 1)) for n in range(1, 6))]

    def cable(charge, seed):
        x = signal(0.012, [], 0, fs=fs, seed=seed)
        return x + sum(signal(0.012, times + t, g * charge, (20, 40), fs, 0) for t, g in trips)

    scale = charge_scale(cable(500, 0), fs=fs, charge_pc=500)
    if delay > 1e-5:
        assert 1 / scale.pc_per_height == pytest.approx(pulse(fs, 20, 40).max(), rel=0.02)
    diagnosis = diagnose(cable(50, 1), fs=fs, pc_per_unit=scale)
    assert diagnosis.no_charge == ""
    assert 45 < abs(diagnosis.sizes).max() < 55 * max(first_echo, 1)


def test_the_calibrator_is_triggered_on_its_own():
    times = np.random.default_rng(0).uniform(0, 0.039, 200)
    noisy = calibrator() + record(0.04, times, np.geomspace(5, 40, 200), noise=0)
    options = {"fs": FS, "calibrator": noisy, "charge_pc": 200}
    for trigger in ("auto", 1.0):
        made = diagnose(record(0.1), trigger=trigger, **options).calibration
        assert made.pc_per_area == pytest.approx(calibration().pc_per_area, rel=0.02)


def test_two_trains_of_equal_pulses_are_refused_until_a_level_parts_them():
    both = calibrator() + record(0.04, np.arange(0.3, 120) / 3037, 30, noise=0)
    with pytest.raises(ValueError, match="has trains of equal pulses"):
        charge_scale(both, fs=FS, charge_pc=200)
    made = charge_scale(both, fs=FS, charge_pc=200, trigger=0.02)
    assert made.pc_per_area == pytest.approx(calibration().pc_per_area, rel=0.02)


@pytest.mark.parametrize("noise", [0.14, 0.17, 0.2, 0.25, 0.33])
def test_a_quiet_converter_calibrates_and_passes(noise):
    def counts(x, seed):
        return np.round(1000 * x + np.random.default_rng(seed).normal(0, noise, len(x))).astype(
            "i1"
        )

    scale = charge_scale(
        counts(record(0.1, np.arange(0.5, 20) / 200, 200, noise=0), 0), fs=FS, charge_pc=200
    )
    test = against_the_limit(counts(record(0.4, noise=0), 1), pc_per_unit=scale).acceptance
    assert test.outcome == "pass"
