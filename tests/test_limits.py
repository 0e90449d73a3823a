"""The statements of docs/limits.md that no other test holds.

Some of these pin a weakness. If one fails because pdfast has got better, take that limit out of
the page.
"""

import days
import factory
import numpy as np
import pytest

import pdfast
from pdfast import NoiseDetector, Pulses, SpectrumClassifier, cut, diagnose, simulate
from pdfast.models.storage import file
from pdfast.series.series import Series

FS, LENGTH = 2e6, 400_000
SHORT = np.exp(-np.arange(30) / 3)


def hiss(length=LENGTH, seed=0):
    return np.random.default_rng(seed).normal(size=length)


def sine(length=LENGTH, hertz=50, fs=FS):
    return np.sin(2 * np.pi * hertz / fs * np.arange(length))


def with_pulses(places, heights, shape=SHORT):
    x = hiss()
    for place, height in np.broadcast(places, heights):
        x[place : place + len(shape)] += height * shape
    return x


def outcome(x):
    return diagnose(x, fs=FS, sync=sine()).verdict.outcome


def test_a_sensor_that_gives_only_hiss_is_clear_and_the_verdict_states_its_terms():
    verdict = diagnose(hiss(), fs=FS, sync=sine()).verdict
    assert verdict.outcome == "clear"
    assert f"{verdict.sensitivity:.1f} or more" in verdict.summary
    assert "alternates at 50 Hz" in verdict.summary


def test_pulses_that_follow_the_sync_in_nothing_look_like_interference():
    rng = np.random.default_rng(0)
    x = with_pulses(rng.integers(LENGTH - 30, size=300), 50 * rng.lognormal(0, 0.5, 300))
    assert outcome(x) == "clear"
    assert diagnose(x, fs=FS).verdict.outcome == "unknown"


@pytest.mark.parametrize(
    ("count", "outcomes"), [(10, {"unknown"}), (20, {"suspected", "found"}), (40, {"found"})]
)
def test_how_many_pulses_a_verdict_takes(count, outcomes):
    records = [
        simulate.record(LENGTH, fs=FS, discharges=count, kinds="internal", seed=seed)
        for seed in range(4)
    ]
    assert {outcome(record.signal) for record in records} <= outcomes


@pytest.mark.parametrize(("count", "expected"), [(20, "clear"), (300, "found")])
def test_a_few_discharges_of_a_machines_shape_and_size_are_missed(count, expected):
    rng, beats = np.random.default_rng(0), np.arange(60)
    half = rng.integers(20, size=count)
    places = np.r_[beats * 40_000 / 6 + 900, 20_000 * half + rng.normal(5000, 1800, count)]
    heights = 50 * np.r_[(-1.0) ** beats, (-1.0) ** half * rng.lognormal(0, 0.05, count)]
    assert outcome(with_pulses(places.astype(int).clip(0), heights)) == expected


def outcome_of_list(phases, amplitudes):
    cycles = np.random.default_rng(1).integers(200, size=len(phases))
    order = np.argsort(times := (cycles + phases / 360) / 50)
    pulses = Pulses(time_s=times[order], phase_deg=phases[order] % 360, amplitude=amplitudes[order])
    return diagnose(pulses).verdict.outcome


@pytest.mark.parametrize(("lobes", "expected"), [(2, "found"), (6, "clear")])
def test_broad_lobes_of_three_phases_with_no_polarity_look_like_interference(lobes, expected):
    rng = np.random.default_rng(0)
    phases = rng.normal(45, 30, 600) + 360 / lobes * rng.integers(lobes, size=600)
    assert outcome_of_list(phases, rng.lognormal(0, 0.5, 600)) == expected


def test_narrow_lobes_of_nearly_one_size_are_only_suspected():
    rng = np.random.default_rng(0)
    half = rng.integers(2, size=600)
    amplitudes = rng.lognormal(0, 0.05, 600) * (1 - 2 * half)
    assert outcome_of_list(rng.normal(45, 3, 600) + 180 * half, amplitudes) == "suspected"


@pytest.mark.parametrize(("count", "is_flagged"), [(20, True), (70, False)])
def test_a_source_that_is_common_in_the_training_noise_is_learned(count, is_flagged):
    noise = np.vstack([simulate.noise(1000 - count), simulate.discharges(count, kind="internal")])
    flags = NoiseDetector().fit(noise).is_pd(simulate.discharges(100, kind="internal", seed=4))
    assert (flags.mean() > 0.5) == is_flagged


@pytest.mark.parametrize(
    ("trigger", "gap", "ratio", "events"),
    [
        (10, 140, 1, 1),
        (10, 160, 1, 2),
        ("auto", 30, 0.3, 1),
        ("auto", 50, 0.3, 2),
        ("auto", 50, 0.1, 1),
        ("auto", 140, 0.1, 2),
    ],
)
def test_how_close_two_pulses_may_lie(trigger, gap, ratio, events):
    places = np.c_[5000:390_000:20_011]
    x = with_pulses(places + np.array([0, gap]), [400, 400 * ratio])
    assert len(cut(x, fs=FS, trigger=trigger, window=200)) == events * len(places)


def test_the_ends_of_a_frame_are_not_watched_under_a_carrier():
    gaps = diagnose(hiss() + 30 * sine(hertz=213e3), fs=FS).watch.gaps_s * FS
    assert gaps == pytest.approx(np.array([[0, 2000], [LENGTH - 2000, LENGTH]]), abs=300)


@pytest.mark.parametrize(("length", "is_noticed"), [(120, False), (200, True)])
@pytest.mark.parametrize("start", [100_001, 100_030, 100_063])
def test_how_short_a_lost_buffer_may_be(start, length, is_noticed):
    x = hiss()
    x[start : start + length] = x[start]
    assert (diagnose(x, fs=FS).watch.lost_s > 0) == is_noticed


@pytest.mark.parametrize(
    ("spread", "ratio", "echoes"), [(0, 0.8, 150), (0, 0.87, 0), (0.4, 0.87, 150)]
)
def test_a_large_echo_of_equal_pulses_counts_as_a_pulse(spread, ratio, echoes):
    rng = np.random.default_rng(0)
    places = np.c_[1000:390_000:2600] + rng.integers(1500, size=(150, 1))
    heights = 100 * rng.lognormal(0, spread, (150, 1)) * [1, ratio]
    x = with_pulses(places + np.array([0, 300]), heights, np.ones(1))
    assert np.sum(diagnose(x, fs=FS).events["label"] == "echo") == echoes


@pytest.mark.parametrize(("count", "is_seen"), [(4, False), (30, True)])
def test_a_soft_saturation_of_a_few_pulses_is_not_seen(count, is_seen):
    time, rng = np.arange(120), np.random.default_rng(0)
    heights = np.r_[600 * rng.lognormal(0, 0.4, count), 30 * rng.lognormal(0, 0.3, 150)]
    ring = np.exp(-time / 15) * np.cos(0.4 * time)
    x = with_pulses(2000 * np.arange(1, len(heights) + 1), heights, ring)
    x = 100 * np.tanh(x / 100) + hiss(seed=1)
    assert cut(x, fs=FS, trigger="auto").clipped.any() == is_seen


@pytest.mark.parametrize(("radio", "expected"), [(0, "invalid"), (2, "pass")])
def test_radio_hides_an_unplugged_sensor_from_a_test(radio, expected):
    x = factory.record(0.2) / 10
    x += radio * factory.NOISE * sine(len(x), 213e3, factory.FS)
    assert factory.against_the_limit(x).acceptance.outcome == expected


def test_a_hold_does_not_go_on_from_one_file_to_the_next(tmp_path):
    for number in range(2):
        x = factory.record(0.2, seed=number)
        np.savez(tmp_path / f"part{number}", PD=x, U=factory.sync(x), fs=factory.FS)
    options = {"pc_per_unit": factory.calibration(), "limit_pc": 100} | factory.PROCEDURE
    for hold_s, expected in ((0.15, "pass"), (0.3, "invalid")):
        results = pdfast.diagnose_files(tmp_path, jobs=1, hold_s=hold_s, **options)
        assert Series.of_files(results).test.acceptance.outcome == expected


@pytest.mark.parametrize(("most_rows", "expected"), [(2**20, "pass"), (10, "invalid")])
def test_a_hold_does_not_go_on_from_one_part_of_a_take_to_the_next(
    monkeypatch, most_rows, expected
):
    monkeypatch.setattr("pdfast.pipeline.scanner.MOST_ROWS", most_rows)
    options = {"pc_per_unit": factory.calibration(), "limit_pc": 100} | factory.PROCEDURE
    scanner, x = pdfast.Scanner(fs=factory.FS, hold_s=1, **options), factory.record(1.2)
    scanner.feed(x, factory.sync(x))
    assert scanner.take().acceptance.outcome == expected


def test_a_short_list_of_pulses_reads_as_if_it_repeated():
    def reading(seconds):
        times = np.arange(0, seconds, 0.1)
        pulses = Pulses(time_s=times, amplitude=np.full(len(times), 100.0), unit="pC")
        return diagnose(pulses, limit_pc=500).acceptance.with_interference_pc

    assert reading(0.35) == pytest.approx(reading(10), rel=0.05)


@pytest.mark.parametrize(("gain", "kinds"), [(1.5, []), (2, ["sensor"])])
def test_a_history_misses_a_small_change_of_gain(tmp_path, gain, kinds):
    both = days.samples(0, [], ())[:, :100_000]
    captures = [days.diagnosis(both * [[factor], [1]]) for factor in [1] * 6 + [gain] * 2]
    with pdfast.History(tmp_path / "history") as history:
        assert [kind for _, kind, _ in days.alarms(history, captures)] == kinds


def test_a_history_takes_a_second_source_that_is_alike_for_growth(tmp_path):
    first, second = (days.Defect(days.simulated("internal"), 100, size) for size in (30, 120))
    captures = [days.day(number, [first, second][: 1 + (number > 5)]) for number in range(9)]
    with pdfast.History(tmp_path / "history") as history:
        alarms = {alarm[1:] for alarm in days.alarms(history, captures)}
    assert alarms == {("new", 1), ("growing", 1)}


def rows(count, length=8):
    return hiss(count * length).reshape(count, length)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: NoiseDetector().fit(rows(200, 7)), "from 8 to 1,048,576"),
        (lambda: cut(hiss(), window=2**20 + 1), "from 8 to 1,048,576"),
        (lambda: NoiseDetector(max_train=8001).fit(rows(8001)), "to 8,000"),
        (lambda: SpectrumClassifier(max_train=5000).fit(rows(8002), [0, 1] * 4001), "of 8,000"),
        (lambda: SpectrumClassifier().fit(rows(330), np.arange(330) % 33), "limit is 32"),
        (lambda: pdfast.kl_divergence(np.full((2**15 + 1, 2), 0.5)), f"{2**30:,} cells"),
        (lambda: pdfast.kl_kernel(np.full((2**15 + 1, 2), 0.5), sigma=1), f"{2**30:,} cells"),
        (lambda: pdfast.cwt(np.zeros(2**20 + 1), 1, f_min=0.4), "limit is 1,048,576"),
        (lambda: pdfast.cwt(np.zeros(2**20), 1), f"{2**27:,} cells"),
    ],
)
def test_what_is_past_a_size_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_shortest_pulses_are_taken():
    assert NoiseDetector().fit(rows(200)).n_features_in_ == 8
    assert pdfast.psd(np.ones((2, 1))).shape == (2, 1)


def test_a_model_file_past_the_limit_is_refused(detector, tmp_path, monkeypatch):
    assert file.MAX_FILE_BYTES == 512 * 2**20
    pdfast.save(detector, path := tmp_path / "site.model")
    monkeypatch.setattr(file, "MAX_FILE_BYTES", path.stat().st_size // 2)
    with pytest.raises(ValueError, match="past the limit"):
        pdfast.load(path)


@pytest.mark.parametrize(
    ("hertz", "cycles", "is_followed"),
    [
        (0.008, 3, False),
        (0.01, 3, True),
        (1000, 100, True),
        (1100, 100, False),
        (50, 0.88, False),
        (50, 0.92, True),
    ],
)
def test_the_range_of_a_sync(hertz, cycles, is_followed):
    fs = 2e3 if hertz < 1 else FS
    length = int(cycles * fs / hertz)
    options = {"fs": fs, "sync": sine(length, hertz, fs)}
    if is_followed:
        assert diagnose(hiss(length), **options).pulses.acquisition.phase_from == "sync"
    else:
        with pytest.raises(ValueError, match=r"from 0\.01 to 1000 Hz"):
            diagnose(hiss(length), **options)


@pytest.mark.parametrize(("cycles", "phase_from"), [(10**6, "times"), (1_100_000, "")])
def test_times_that_span_too_many_cycles_get_no_phase(cycles, phase_from):
    rng = np.random.default_rng(0)
    times = np.sort(rng.integers(cycles, size=1000) + rng.normal(0.2, 0.03, 1000)) / 50
    pulses = Pulses(time_s=times, amplitude=rng.lognormal(size=1000))
    assert diagnose(pulses, mains=50).pulses.acquisition.phase_from == phase_from


def test_the_other_libsvm_package_is_refused(python):
    program = """
        from libsvm import svm
        del svm.svm_forms  # The package that is named libsvm has none.
        import pdfast
        try:
            pdfast.NoiseDetector().fit(pdfast.simulate.noise(200))
        except ImportError as error:
            print(error)
    """
    assert "pip install libsvm-official" in python(program)
