"""Distances along a simulated cable."""

import functools

import numpy as np
import pytest

import pdfast
from pdfast import Scanner, charge_scale, diagnose, simulate
from pdfast.acquire import traces

FS, SPEED = 50e6, 170e6


@functools.cache
def calibration(length):
    return charge_scale(
        simulate.cable(length, seconds=0.03, charge_pc=5000).signal, fs=FS, charge_pc=5000
    )


def located(length, defects, made=None, **options):
    made = made or simulate.cable(length, defects, seconds=0.14)
    options = options or {"pc_per_unit": calibration(length)}
    return diagnose(made.signal, fs=FS, sync=made.sync, cable_m=length, **options)


def discharges(diagnosis):
    return sorted((s for s in diagnosis.sources if s.nature == "pd"), key=lambda s: s.distance_m)


@pytest.mark.parametrize("seed", range(8))
def test_one_defect_is_placed_within_its_error(seed):
    rng = np.random.default_rng(seed)
    length = [300, 1000, 4000][seed % 3]
    at = length * rng.uniform(0.05, 0.85)
    made = simulate.cable(length, [at], seconds=0.14, noise=rng.choice([1e-4, 1e-3]), seed=seed)
    [source] = discharges(located(length, [at], made))
    assert abs(source.distance_m - at) <= source.distance_error_m <= 0.002 * length
    assert abs(source.distance_m - at) < 0.0005 * length
    assert source.magnitudes.count == pytest.approx(70, abs=3)


@pytest.mark.parametrize(
    ("at", "words"),
    [
        (0, "from outside the cable"),
        (400, "by the joint at 400 m"),
        (965, "965"),
        (1000, "by the far end"),
    ],
)
def test_the_ends_and_a_joint(at, words):
    diagnosis = located(1000, [at], pc_per_unit=calibration(1000), joints_m=[400, 700])
    [source] = discharges(diagnosis)
    assert abs(source.distance_m - at) <= source.distance_error_m < 10
    assert words in diagnosis.verdict.reason


def test_the_page_has_the_place_both_charges_and_the_pictures(tmp_path):
    diagnosis = located(1000, [0, 430], pc_per_unit=calibration(1000), joints_m=[430])
    pdfast.write_report(tmp_path / "page.html", diagnosis)
    page = (tmp_path / "page.html").read_text("utf-8")
    for words in (
        "from outside the cable",
        "measured at the near end",
        "at the defect",
        "Sizes against distance",
    ):
        assert words in page
    assert page.count("The mean pulse and its echoes") == 2


def test_defects_of_one_shape_are_told_apart():
    found = discharges(located(1000, [200, 430, 800]))
    assert [source.distance_m for source in found] == pytest.approx([200, 430, 800], abs=0.5)
    assert [source.magnitudes.count for source in found] == pytest.approx([70] * 3, abs=6)


def test_defects_that_lie_close_are_told_apart():
    found = discharges(located(1000, [500, 515]))
    assert [source.distance_m for source in found] == pytest.approx([500, 515], abs=0.5)


def test_echoes_under_the_noise_add_up():
    made = simulate.cable(9000, [700], seconds=0.4, noise=4e-3)
    diagnosis = located(9000, [700], made)
    [source] = discharges(diagnosis)
    assert len(diagnosis.pulses) < 1.1 * len(made.peaks)
    assert abs(source.distance_m - 700) <= source.distance_error_m < 27


@pytest.mark.parametrize(
    "shape",
    [np.exp(-np.arange(60) / 5) / 5, np.exp(-np.arange(60) / 10) * np.sin(np.arange(60) / 2)],
)
def test_a_discharge_need_not_have_the_calibrators_shape(shape):
    made = simulate.cable(1000, [610], seconds=0.14, noise=0)
    made.signal[:] = np.convolve(made.signal, shape)[: len(made.signal)]
    made.signal[:] += np.random.default_rng(0).normal(0, 1e-4, len(made.signal))
    assert discharges(located(1000, [610], made))[0].distance_m == pytest.approx(610, abs=0.5)


@pytest.mark.parametrize("has_calibration", [True, False])
def test_pulses_with_no_echo_have_no_distance(has_calibration):
    made = simulate.record(4_000_000, fs=FS, discharges=100, interference=100)
    options = {"pc_per_unit": calibration(1000)} if has_calibration else {"wave_speed": SPEED}
    sources = located(1000, [], made, **options).sources
    assert np.isnan([source.distance_m for source in sources]).all()
    assert sources[0].nature == "pd"


@pytest.mark.parametrize("at", [150, 600, 930])
def test_a_wave_speed_serves_with_no_calibrator(at):
    [source] = discharges(located(1000, [at], wave_speed=SPEED))
    assert abs(source.distance_m - at) <= source.distance_error_m < 15
    assert np.isnan(source.at_defect_pc)


@pytest.mark.parametrize("at", [500, 2500])
def test_the_charge_is_also_given_as_it_was_at_the_defect(at):
    near, far = (discharges(located(4000, [x]))[0] for x in (0, at))
    assert far.magnitudes.q95 < 0.97 * near.magnitudes.q95
    assert far.at_defect_pc == pytest.approx(near.magnitudes.q95, rel=0.02)


@pytest.mark.parametrize(
    ("length", "defects"), [(200, [0]), (300, [100]), (1000, [120]), (1000, [900])]
)
def test_reflections_are_no_discharges_with_no_cable_given(length, defects):
    made = simulate.cable(length, defects, seconds=0.14)
    diagnosis = diagnose(made.signal, fs=FS, sync=made.sync)
    assert len(diagnosis.pulses) > 2 * len(made.peaks)
    assert [len(source.rows) for source in discharges(diagnosis)] == pytest.approx([70], abs=3)


def test_a_stream_a_saved_calibration_and_a_review_give_the_same_distances(tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "KEPT_SAMPLES", 100_000)
    made = simulate.cable(1000, [430, 800], seconds=0.14)
    whole = [source.distance_m for source in discharges(located(1000, [], made))]
    assert whole == pytest.approx([430, 800], abs=0.5)
    pdfast.save(calibration(1000), tmp_path / "cable")
    scanner = Scanner(fs=FS, pc_per_unit=tmp_path / "cable", cable_m=1000, review={"engineer": "A"})
    for start in range(0, len(made.signal), 100_003):
        scanner.feed(made.signal[start:][:100_003], made.sync[start:][:100_003])
    assert [source.distance_m for source in discharges(scanner.take())] == whole


def test_frames_that_the_pulses_triggered_are_located():
    made = simulate.cable(1000, [430], seconds=0.14)
    frames = made.signal[made.peaks[:, None] + np.arange(-200, 1300)][:, None]
    recording = pdfast.Recording(frames, FS, frame_times=made.peaks / FS)
    source = diagnose(recording, pc_per_unit=calibration(1000), cable_m=1000).sources[0]
    assert source.distance_m == pytest.approx(430, abs=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cable_m": -5}, "cable_m, the cable's length"),
        ({"cable_m": 1000}, "no calibration on this cable"),
        ({"cable_m": 1000, "wave_speed": 170}, "wave_speed, in metres a second"),
        ({"cable_m": 1000, "wave_speed": 4e8}, "wave_speed, in metres a second"),
        ({"cable_m": 1, "wave_speed": SPEED}, "takes 0.59 samples"),
        ({"cable_m": 1000, "wave_speed": SPEED, "joints_m": [1200]}, "each of joints_m"),
        ({"joints_m": [5]}, "needs cable_m"),
        ({"wave_speed": SPEED}, "goes with cable_m or sensors_m"),
        ({"cable_m": 2000, "pc_per_unit": 1000}, "times the speed of light"),
        ({"cable_m": 1000, "pc_per_unit": 1000, "wave_speed": 2.5e8}, "check both"),
        ({"cable_m": 100, "pc_per_unit": 1000}, "times the speed of light"),
        (
            {
                "cable_m": 1000,
                "calibrator": simulate.calibrator(400_000, fs=FS).signal,
                "charge_pc": 5,
            },
            "show no echo",
        ),
    ],
)
def test_bad_geometry_is_named(options, cause):
    if "pc_per_unit" in options:
        options = options | {"pc_per_unit": calibration(options["pc_per_unit"])}
    with pytest.raises(ValueError, match=cause):
        diagnose(np.zeros(100_000), fs=FS, **options)
