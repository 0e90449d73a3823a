"""Properties of a test's reading, on seeded records."""

import numpy as np
import pytest
from factory import FS, SHAPE, against_the_limit, calibration, record, sync, void
from injected import pulse
from scipy.signal import butter, lfilter, sosfilt

from pdfast import Pulses, Recording, cut, diagnose


def failing(seed):
    """Steady discharges, a short burst or a single pulse, with a reading just over the limit."""
    rng = np.random.default_rng(seed)
    start = rng.choice([0, 0.19, rng.uniform(0, 0.19)])
    times, charges = [
        void(0, 0.2, 115, seed),
        (start + rng.uniform(0, 0.009, 5), 140),
        ([start + 1e-3], 145),
    ][seed % 3]
    x = record(0.2, times, charges, seed)
    assert against_the_limit(x).acceptance.outcome == "fail"
    return x, np.array(times), rng


@pytest.mark.parametrize("seed", range(12))
def test_adding_pulses_never_turns_fail_into_pass(seed):
    x, times, rng = failing(seed)
    # A machine, and pulses so close to the discharges that the trigger may join them.
    more = [np.arange(rng.uniform(), 590) / 3037, times - 1e-5, times + 3e-6, times + 1.2e-5][
        seed % 4
    ]
    added = record(0.2, more[more > 0], rng.uniform(20, 90), noise=0, shape=(30, 60))
    assert against_the_limit(x + added).acceptance.outcome != "pass"


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("pause", [0, 1])
def test_splitting_into_frames_never_turns_fail_into_pass(seed, pause):
    x, times, rng = failing(seed)
    count = rng.choice([2, 10, 50, 500])
    # The first pulse comes just before or after the start of a frame.
    shift = (rng.choice([-2, 1, 30]) - round(times[0] * FS)) % (len(x) // count)
    frames = np.roll([x, sync(x)], shift, axis=1).reshape(2, count, -1).swapaxes(0, 1)
    recording = Recording(frames, FS, frame_times=np.arange(count) * (0.2 / count + pause))
    test = diagnose(recording, channel=0, pc_per_unit=calibration(), limit_pc=100).acceptance
    assert test.outcome != "pass"


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("has_procedure", [False, True])
def test_losing_a_part_never_turns_fail_into_pass(seed, has_procedure):
    x, times, rng = failing(seed)
    voltage, margin = sync(x), rng.choice([2e-4, 2e-3, 2e-2])
    lost = slice(max(round((times.min() - margin) * FS), 0), round((times.max() + margin) * FS))
    lost = slice(*sorted(rng.integers(len(x), size=2))) if seed % 3 == 0 else lost
    for row in [[x], [x, voltage], [voltage]][seed // 3 % 3]:
        row[lost] = 0
    procedure = {"test_voltage_v": 2.4} if has_procedure else {}
    assert against_the_limit(x, voltage, **procedure).acceptance.outcome != "pass"


@pytest.mark.parametrize("seed", range(6))
def test_a_review_lowers_the_reading_only_by_what_it_names(seed):
    rng = np.random.default_rng(seed)
    times, charges = void(0, 0.2, 150, seed)
    delay, size = rng.choice([4e-6, 1.2e-5, 2e-5, 3e-4]), rng.choice([30, 600])
    alone = record(0.2, times, charges, seed)
    x = alone + record(0.2, times + delay, size, noise=0)
    height = size * pulse(FS, *SHAPE).max()
    review = {"ignore": [{"height": [0.8 * height, 1.2 * height], "reason": "the drive"}]}
    test = against_the_limit(x, review=review).acceptance
    assert test.outcome != "pass"
    assert test.charge_pc > 0.8 * against_the_limit(alone).acceptance.charge_pc


def test_a_review_excuses_stretches_of_time_and_gives_their_share():
    x = record(0.2, *void(0, 0.2, 30)) + record(0.2, np.arange(0.5, 20) / 100 + 4e-3, 400, noise=0)
    test = against_the_limit(
        x, review={"ignore": [{"size": [300, 500], "reason": "a drive"}]}
    ).acceptance
    assert (test.outcome, test.charge_pc) == ("pass", pytest.approx(33, abs=4))
    assert 20 * 2.5e-5 < 0.2 * test.excused_share < 20 * 2e-4


def test_a_review_does_not_excuse_a_discharge_that_hides_behind_a_pulse():
    times = np.arange(0.5, 20) / 100
    x = record(0.2, times, 60) + record(0.2, times + 1.2e-5, 200, noise=0, shape=(100, 400))
    review = {"ignore": [{"size": [0, 80], "reason": "small"}]}
    assert against_the_limit(x, review=review).acceptance.outcome != "pass"


def test_a_size_in_a_review_is_never_a_height_once_the_capture_is_calibrated():
    x = record(0.2, *void(0, 0.2, 500), shape=(100, 400))
    with pytest.raises(ValueError, match=r"size in pC, and there is no charge.*too slow"):
        against_the_limit(x, review={"ignore": [{"size": [0, 10], "reason": "small"}]})


def scipys_reading(x):
    """A band-pass, a peak detector that leaks, and a moving mean, for each of the two meters."""
    sections = butter(2, (1e5, 5e5), "bandpass", fs=FS, output="sos")
    one = abs(sosfilt(sections, np.pad(pulse(FS, *SHAPE), (0, 200)))).max()
    peaks = np.pad(abs(sosfilt(sections, x)).reshape(-1, 5000).max(axis=1) / one, (0, 1000))
    readings = []
    for leak_ms, mean_ms in ((440, 1000), (80, 200)):
        held = np.zeros(len(peaks))
        for n, peak in enumerate(peaks):
            held[n] = max(peak, held[n - 1] * np.exp(-1 / leak_ms))
        readings.append(lfilter(np.ones(mean_ms) / mean_ms, 1, held).max())
    return max(readings)


@pytest.mark.parametrize("seed", range(4))
def test_the_reading_with_interference_is_scipys(seed):
    rng = np.random.default_rng(seed)
    start = [0, 0.7, 1.9, 1.99][seed]
    x = record(2, *void(start, 2, 80, seed, rng.choice([2, 20]), 0.4), seed)
    x += record(2, rng.uniform(0, 1.99, 6), rng.uniform(50, 150), noise=0, shape=(100, 400))
    x += 1e-4 * rng.uniform(0, 5) * np.sin(2 * np.pi * 2.1e5 / FS * np.arange(len(x)))
    test = against_the_limit(x).acceptance
    assert test.with_interference_pc == pytest.approx(scipys_reading(x), rel=0.02)


def test_a_pulse_in_the_last_sample_is_read():
    x = record(0.2)
    x[-1] += 300 * pulse(FS, *SHAPE).sum()
    assert against_the_limit(x).acceptance.with_interference_pc > 200


def test_a_pulse_that_two_frames_share_is_read_in_full():
    x = record(0.2)
    x[499_999:500_001] += 70 * pulse(FS, *SHAPE).sum()
    recording = Recording(x.reshape(2, 1, -1), FS, frame_times=[0, 0.1])
    assert diagnose(recording, pc_per_unit=calibration(), limit_pc=100).acceptance.outcome != "pass"


def test_triggered_frames_do_not_pass_with_a_level_over_the_limit():
    frames = record(0.01, np.arange(0.5, 5) / 500, 150).reshape(5, 1, -1)
    recording = Recording(frames, FS, frame_times=[0, 3.0037, 6.011, 9.002, 12.017])
    test = diagnose(recording, pc_per_unit=calibration(), limit_pc=100).acceptance
    assert (test.outcome, "unrecorded" in test.reason) == ("invalid", True)


def test_pulses_that_were_cut_from_frames_are_read_over_the_frames_alone():
    frames = record(0.2, *void(0, 0.2, 125)).reshape(10, 1, -1)
    pulses = cut(Recording(frames, FS, frame_times=np.arange(10.0)), trigger="auto")
    assert diagnose(pulses, pc_per_unit=calibration(), limit_pc=100).acceptance.outcome == "fail"


def test_a_list_with_only_interference_over_the_limit_does_not_fail():
    clock = Pulses(amplitude=np.full(600, 300.0), time_s=np.arange(600) / 3037, unit="pC")
    assert diagnose(clock, limit_pc=100).acceptance.outcome == "invalid"
