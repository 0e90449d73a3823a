"""What the automatic trigger finds, what it passes over, and whether its sensitivity is true."""

import field
import numpy as np
import pytest
from scipy.signal import lfilter, resample_poly

from pdfast import Recording, cut, diagnose

FS, LENGTH = 20e6, 600_000
TIME = np.arange(3000)
SHAPES = {
    "one sample": np.ones(1),
    "short": np.exp(-TIME[:40] / 6) * np.cos(0.9 * TIME[:40]),
    "slow": np.exp(-(((TIME[:300] - 100) / 30) ** 2)),
}


def hiss(length=LENGTH, seed=0):
    return np.random.default_rng(seed).standard_normal(length)


def with_pulses(x, shape, places, heights):
    x, peak = x.copy(), abs(shape).argmax()
    for place, height in zip(places, np.broadcast_to(heights, len(places)), strict=True):
        x[place - peak :][: len(shape)] += height * shape / shape[peak]
    return x


def share_found(x, places, reach=60):
    found = diagnose(x, fs=FS).pulses.sample
    return np.mean(abs(found[:, None] - places).min(axis=0, initial=len(x)) <= reach)


@pytest.mark.parametrize("name", field.CAPTURES)
def test_each_measured_shape_is_found_under_measured_radio(data_folder, name):
    found, others = field.added_discharge_test(data_folder, name, np.std)
    assert found >= 0.85
    assert np.median(others) <= 15
    assert field.added_discharge_test(data_folder, name, lambda x: x.std() / 2)[0] >= 0.65
    assert field.added_discharge_test(data_folder, name, field.sensitivity_of)[0] >= 0.85


def test_the_sensitivity_under_measured_radio_is_near_its_rms(data_folder):
    assert np.median([field.sensitivity_of(x) / x.std() for x in field.healthy(data_folder)]) < 2


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("change", ["grows", "steps up", "steps down"])
def test_the_sensitivity_holds_where_the_noise_is_loudest(change, shape):
    share = np.linspace(0, 1, LENGTH)
    gain = 1 + 9 * {"grows": share, "steps up": share > 0.8, "steps down": share < 0.1}[change]
    quiet = diagnose(hiss() * gain, fs=FS)
    assert (quiet.verdict.outcome, len(quiet.pulses)) == ("clear", 0)
    places = np.flatnonzero(gain > 9.5)[600:-600:1500]
    height = quiet.verdict.fast_sensitivity if shape == "one sample" else quiet.verdict.sensitivity
    assert 60 < height < 110
    assert share_found(with_pulses(hiss() * gain, SHAPES[shape], places, height), places) >= 0.85


@pytest.mark.parametrize("shape", SHAPES)
def test_the_sensitivity_holds_when_all_is_oversampled(shape):
    def recorded(x):
        return resample_poly(x, 10, 1) + 0.02 * hiss(10 * len(x), 1)

    height = diagnose(recorded(hiss(100_000)), fs=FS).verdict.sensitivity
    places = np.arange(2000, 98_000, 2500)
    x = recorded(with_pulses(hiss(100_000), SHAPES[shape], places, height))
    assert height < 12
    assert share_found(x, 10 * places, reach=300) >= 0.85


@pytest.mark.parametrize("count", [50, 2000])
@pytest.mark.parametrize("height", [20, 400])
def test_a_train_of_short_pulses_is_counted_pulse_by_pulse(count, height):
    places = 200_000 + 140 * np.arange(count)
    pulses = diagnose(with_pulses(hiss(), SHAPES["short"], places, height), fs=FS).pulses
    assert pulses.sample.tolist() == places.tolist()
    assert pulses.cutting.window <= 128


@pytest.mark.parametrize("period", [12, 100, 600])
@pytest.mark.parametrize("height", [20, 500])
def test_a_pulse_that_rings_for_1500_samples_is_one_pulse(period, height):
    ring = np.exp(-TIME / 400) * np.sin(2 * np.pi * TIME / period)
    places = np.arange(50_000, LENGTH, 90_000)
    pulses = diagnose(with_pulses(hiss(), ring, places, height), fs=FS).pulses
    assert (len(pulses), pulses.cutting.window >= 1024) == (len(places), True)


@pytest.mark.parametrize("fs", [50e3, 1e6, 1e10])
def test_the_window_follows_the_pulses_and_not_the_rate(fs):
    places = np.arange(300, 19_000, 470)
    pulses = diagnose(with_pulses(hiss(20_000), SHAPES["short"], places, 30), fs=fs).pulses
    assert (pulses.sample.tolist(), pulses.cutting.window) == (places.tolist(), 64)


@pytest.mark.parametrize("offset", [0, 0.3, 0.5])
@pytest.mark.parametrize("step", [1, 0.004])
def test_single_samples_are_found_on_a_quiet_converter(offset, step):
    places = np.arange(5000, LENGTH, 20_000)
    x = with_pulses(offset + 0.1 * hiss(), np.ones(1), places, 4 + places % 13).round().astype("i1")
    diagnosis = diagnose(x * step, fs=FS)
    assert diagnosis.pulses.sample.tolist() == places.tolist()
    assert "flat" not in diagnosis.verdict.summary


@pytest.mark.parametrize("fill", ["zeros", "a line"])
@pytest.mark.parametrize("length", [300, 4096])
def test_a_lost_buffer_gives_no_pulse_and_is_not_watched(fill, length):
    x = 50 + hiss()
    for start in (100_001, 400_777):
        x[start : start + length] = np.linspace(x[start], x[start + length], length) * (
            fill != "zeros"
        )
    diagnosis = diagnose(x, fs=FS)
    assert len(diagnosis.pulses) == 0
    assert diagnosis.watch.lost_s * FS == pytest.approx(2 * length, abs=260)
    assert diagnosis.pulses.duration_s + diagnosis.watch.lost_s == pytest.approx(LENGTH / FS)


VOLTAGES = {
    "a perfect sine": lambda turns: np.sin(2 * np.pi * turns),
    "16 bits": lambda turns: np.round(3e4 * np.sin(2 * np.pi * turns)).astype("i2"),
    "8 bits": lambda turns: np.round(100 * np.sin(2 * np.pi * turns)).astype("i1"),
    "overdriven": lambda turns: (np.sin(2 * np.pi * turns) + hiss(len(turns)) / 1e4).clip(
        -0.95, 0.95
    ),
    "45% duty": lambda turns: 5.0 * (turns % 1 < 0.45),
    "55% duty": lambda turns: 5.0 * (turns % 1 < 0.55) + 0.01 * hiss(len(turns)),
    "soft edges": lambda turns: (
        lfilter([0.1], [1, -0.9], turns % 1 < 0.5) + 0.002 * hiss(len(turns))
    ),
}


@pytest.mark.parametrize("fs", [1e5, 5e5, 1e7])
@pytest.mark.parametrize("name", VOLTAGES)
def test_a_voltage_gives_phases_and_no_pulses(name, fs):
    turns = 0.13 + 50 / fs * np.arange(int(fs / 10))
    voltage, places = VOLTAGES[name](turns), np.arange(500, len(turns) - 500, len(turns) // 37)
    alone = diagnose(voltage, fs=fs)
    assert (len(alone.pulses), alone.verdict.outcome) == (0, "unknown")
    signal = with_pulses(hiss(len(turns), 1), SHAPES["short"], places, 30)
    [channel] = diagnose(Recording(np.array([[signal, voltage]]), fs)).channels
    error = (channel.pulses.phase_deg - 360 * turns[channel.pulses.sample] + 180) % 360 - 180
    assert (len(error) >= len(places), abs(error).max() < 2) == (True, True)


@pytest.mark.parametrize("fs", [5e5, 2e6, 2e7])
def test_neither_rounding_nor_a_lost_buffer_makes_pulses_of_a_large_wave(fs):
    angles = 2 * np.pi * 50 / fs * np.arange(int(fs / 5))
    signal = 1e4 * np.sin(angles) + hiss(len(angles))
    signal[len(signal) // 3 :][:30_000] = 0
    recording = Recording(np.array([[signal, np.sin(angles, dtype="f4")]]), fs)
    diagnosis = diagnose(recording)
    assert (len(diagnosis.pulses), diagnose(recording, channel=0).channel) == (0, "0")


def test_clipping_is_the_same_in_counts_and_in_volts():
    places = np.arange(5000, LENGTH, 5000)
    heights = np.linspace(-200, 200, len(places))
    counts = with_pulses(3 * hiss(), SHAPES["short"], places, heights).round().clip(-128, 127)
    share = np.mean((counts == 127) | (counts == -128))
    for x in (counts.astype("i1"), counts * 0.0123, (counts * 0.0123 + 0.4).astype("f4")):
        diagnosis = diagnose(x, fs=FS)
        at_end = np.isin(counts[diagnosis.pulses.sample], (-128, 127))
        assert diagnosis.pulses.clipped.tolist() == at_end.tolist()
        assert diagnosis.health.clipped_share == pytest.approx(share, rel=0.2)


@pytest.mark.parametrize("delay", [300, 1500])
def test_an_echo_is_kept_as_a_delay_and_not_counted(delay):
    rng = np.random.default_rng(0)
    places = np.sort(rng.choice(np.arange(1000, LENGTH - 3000, 2100), 150, replace=False))
    places += rng.integers(100, size=150)
    direct = with_pulses(np.zeros(LENGTH), SHAPES["short"], places, rng.lognormal(4, 0.4, 150))
    x = hiss() + direct + np.roll(lfilter([0.25], [1, -0.5], direct), delay)
    diagnosis = diagnose(x, fs=FS)
    [source] = diagnosis.sources
    assert source.magnitudes.count == 150
    assert source.echo_delay_s * FS == pytest.approx(delay, abs=2)
    assert np.sum(diagnosis.events["label"] == "echo") == len(diagnosis.pulses) - 150 > 130


def test_the_watch_gives_the_phases_that_were_watched_and_the_level_at_each():
    turns = 50 / 1e6 * np.arange(200_000)
    x = hiss(len(turns)) * (1 + np.sin(2 * np.pi * turns) ** 2)
    x[(turns % 1 > 0.5) & (turns % 1 < 0.6)] = 0
    watch = diagnose(x, fs=1e6, sync=np.sin(2 * np.pi * turns)).watch
    assert watch.unwatched_deg == pytest.approx(36, abs=4)
    assert (watch.watched_by_phase[37:42] == 0).all()
    assert watch.level_by_phase[17] / watch.level_by_phase[0] == pytest.approx(2, rel=0.15)
    assert watch.swell == pytest.approx(1 / 3, abs=0.08)


def test_hiss_seldom_triggers():
    assert len(cut(hiss(10**7).astype("f4"), fs=FS, trigger="auto")) <= 2


def test_the_coverage_gives_the_open_time_and_the_sensitivity_by_phase():
    turns = 50 / 1e6 * np.arange(400_000)
    places = np.arange(5000, len(turns), 20_000)
    x = hiss(len(turns)) * np.interp(turns % 1, [0, 0.35, 0.7, 0.8, 1], [1, 1, 3, 3, 1])
    x = with_pulses(x, np.hanning(400) * np.cos(np.arange(400) - 200), places, 100)
    x[300_000:302_000] = 0
    watch = diagnose(x, fs=1e6, sync=np.sin(2 * np.pi * turns)).watch
    assert watch.open_s_by_phase[17:19].sum() / watch.open_s_by_phase[30:32].sum() == pytest.approx(
        0.32, abs=0.08
    )
    blinded_s = 0.398 * watch.watched_by_phase - watch.open_s_by_phase
    assert blinded_s[:36].sum() == pytest.approx(20 * 380e-6, abs=1e-3)
    assert watch.sensitivity_by_phase[55] == pytest.approx(
        watch.sensitivity_by_phase.max(), rel=0.1
    )
    assert watch.sensitivity_by_phase[13] < 0.7 * watch.sensitivity_by_phase[55]
    np.testing.assert_allclose(watch.gaps_s, [[0.3, 0.302]], atol=2e-4)
    np.testing.assert_allclose(watch.voltage.values, np.sqrt(0.5), rtol=1e-3)
    np.testing.assert_allclose(np.diff(watch.voltage.time_s[1:-1]), 0.02, rtol=0.01)
