"""A verdict rests on what could have been seen."""

import re
from collections import Counter

import field
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pdfast import Pulses, Recording, diagnose, simulate
from pdfast.acquire.shapes import lengths_and_bandwidths

SEEDS = range(3)


def diagnosed(made, **options):
    return diagnose(made.signal, **{"fs": made.fs, "sync": made.sync} | options)


def hiss_and_sync(cycles, fs, seed=0):
    turns = np.arange(round(cycles / 50 * fs)) * 50 / fs
    return np.random.default_rng(seed).normal(size=len(turns)), np.sin(2 * np.pi * turns), turns


@pytest.mark.parametrize("seed", SEEDS)
def test_the_time_that_a_slow_machine_blinds_makes_no_lobe(seed):
    (x, sync, turns), rng = hiss_and_sync(100, 1e6, seed), np.random.default_rng(seed)
    x[rng.choice(len(x), 3000, replace=False)] += rng.lognormal(2.5, 0.5, 3000)
    x += 80 * np.exp(-0.5 * ((turns % 1 - 0.7) / 0.012) ** 2)
    spikes = max(diagnose(x, fs=1e6, sync=sync).sources, key=lambda source: len(source.rows))
    dependence = spikes.evidence.dependence  # The slow pulse does move their heights a little.
    assert (spikes.nature == "pd", dependence and dependence.quantity == "count") in (
        (False, None),
        (False, False),
    )


@pytest.mark.parametrize("machine", ["clock", "corrector", "pwm"])
@pytest.mark.parametrize("riding", [0, 0.05, 1])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_machine_is_clear_only_if_nothing_rides_on_it(machine, riding, seed):
    made = simulate.record(2_000_000, fs=20e6, machines=machine, riding=riding, seed=seed)
    assert (diagnosed(made).verdict.outcome == "clear") == (riding == 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_sensitivity_behind_a_machine_is_true(seed):
    made = simulate.record(2_000_000, fs=20e6, machines="clock", seed=seed)
    [machine] = diagnosed(made).sources
    rng, size = np.random.default_rng(seed), machine.evidence.behind.sensitivity
    chosen, time = rng.choice(made.peaks[:-1], 20, replace=False), np.arange(20)
    for start in chosen + rng.integers(30, size=20):
        made.signal[start + time] += size * np.exp(-time / 5) * np.cos(1.3 * time)
    assert size < 0.012
    assert 17 <= len(diagnosed(made).sources[0].evidence.behind.riders) <= 20


def test_other_pulses_that_fall_on_a_machines_do_not_count_against_it():
    made, rng = simulate.record(2_000_000, fs=20e6, machines="clock"), np.random.default_rng(0)
    made.signal[rng.integers(2_000_000, size=1000)] += rng.lognormal(np.log(0.02), 0.3, 1000)
    diagnosis = diagnosed(made)
    assert diagnosis.verdict.outcome == "clear"
    assert sum(len(s.evidence.behind.riders) for s in diagnosis.sources if s.evidence.behind) > 3


def ringing(hertz, decay_s, fs=10e6):
    time = np.arange(round(8 * decay_s * fs)) / fs
    return np.exp(-time / decay_s) * np.sin(2 * np.pi * hertz * time)


def with_pulses(x, starts, sizes, shape):
    for start, size in zip(np.rint(starts).astype(int), sizes, strict=True):
        x[start : start + len(shape)] += size * shape
    return x


@pytest.mark.parametrize(("delay", "rail"), [(0, np.inf), (150, np.inf), (40, 500)])
def test_riders_at_one_delay_are_seen_or_said_not_to_be_covered(delay, rail):
    (x, sync, _), rng = hiss_and_sync(20, 10e6), np.random.default_rng(0)
    starts = 7000 + np.arange(119) * 10e6 / 300
    with_pulses(x, starts, np.full(119, 1000), ringing(4e5, 5e-6))
    with_pulses(x, starts[::3] + delay, rng.lognormal(np.log(300), 0.4, 40), ringing(2e6, 6e-7))
    verdict = diagnose(x.clip(-rail, rail), fs=10e6, sync=sync).verdict
    caveat = {0: None, 150: "could hide later", 40: "one of any size could hide"}[delay]
    assert caveat in verdict.advice if caveat else verdict.outcome != "clear"


@pytest.mark.parametrize("firings", [2, 6])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_thyristor_that_jitters_among_spikes_is_not_found(firings, seed):
    (x, sync, _), rng = hiss_and_sync(20, 10e6, seed), np.random.default_rng(seed)
    turns = np.arange(20 * firings - 1)
    starts = 20_000 + turns * 200_000 / firings + rng.normal(0, 2000, len(turns))
    with_pulses(
        x, starts, 200 * (-1) ** turns * rng.lognormal(0, 0.1, len(turns)), ringing(4e5, 5e-6)
    )
    with_pulses(x, rng.uniform(0, 3.99e6, 60), rng.normal(0, 200, 60), ringing(4e5, 5e-6))
    assert diagnose(x, fs=10e6, sync=sync).verdict.outcome != "found"


def test_a_machine_with_no_waveforms_is_said_not_to_be_covered():
    times = np.arange(2000) / 3001.7
    pulses = Pulses(time_s=times, phase_deg=times * 50 % 1 * 360, amplitude=np.full(2000, 7.0))
    verdict = diagnose(pulses).verdict
    assert verdict.outcome == "clear"
    assert "During the pulses of source 1, one of up to 7 could hide" in verdict.advice


@pytest.mark.parametrize("seed", SEEDS)
def test_steady_corona_is_found(seed):
    source = diagnosed(simulate.steady_corona(seed=seed)).sources[0]
    assert (source.nature, source.kind, source.evidence.scatter < 1.15) == ("pd", "corona", True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("wander", [0.1, 0.4])
def test_a_rectifier_that_drifts_and_wanders_is_not_found(seed, wander):
    rng, half = np.random.default_rng(seed), np.arange(1500)
    turns = half / 2 + 0.2 + 0.03 * np.sin(half / 50) + rng.normal(0, 0.003, len(half))
    sizes, fires = (-1.0) ** half * np.exp(wander * np.sin(half / 37)), rng.random(len(half)) < 0.7
    pulses = Pulses(time_s=turns[fires] / 50, amplitude=sizes[fires])
    assert diagnose(pulses).verdict.outcome != "found"


@pytest.mark.parametrize("seed", SEEDS)
def test_direct_voltage_is_not_cleared_by_its_ripple_or_by_a_line_reference(seed):
    made = simulate.direct_voltage(seed=seed)
    ripple, reference = diagnosed(made).verdict, diagnosed(made, sync=made.sync - 3).verdict
    assert (ripple.outcome, "a longer wait" in ripple.reason) == ("suspected", True)
    assert (reference.outcome, "a longer wait" in reference.reason) == ("unknown", True)


def test_a_clear_verdict_names_the_voltage_that_it_assumed():
    made = simulate.record(400_000, fs=4e6, mains=60)
    assert "alternates at 60 Hz, as the sync does" in diagnosed(made).verdict.advice
    assert "alternating voltage of 50 or 60 Hz" in diagnosed(made, sync=None).verdict.advice


@pytest.mark.parametrize("fs", [15e3, 1e5, 5e5])
@pytest.mark.parametrize("hum", [0.001, 0.03, 0.4])
def test_hum_is_no_swell(fs, hum):
    made = simulate.record(round(2 * fs), fs=fs, hum=hum)
    assert diagnosed(made).verdict.pd_present is not True


def test_under_hum_discharges_are_found_and_a_swell_is_not_cleared():
    made = simulate.record(500_000, fs=5e5, discharges=200, kinds="internal", hum=0.1)
    assert diagnosed(made).verdict.outcome == "found"
    x, sync, _ = hiss_and_sync(40, 1e5)
    assert diagnose(x * (1 + 3 * sync**2) + 30 * sync, fs=1e5, sync=sync).verdict.outcome != "clear"


def test_a_level_above_plain_pulses_clears_nothing():
    made = simulate.record(400_000, fs=4e6, discharges=100)
    verdict = diagnosed(made, trigger=1).verdict
    assert (verdict.outcome, verdict.reason[:10]) == ("unknown", "100 pulses")
    assert diagnosed(simulate.record(400_000, fs=4e6), trigger=1).verdict.outcome == "clear"


def test_a_pulse_over_range_is_never_faint(tmp_path):
    x = 0.02 * hiss_and_sync(10, 1e5)[0]
    rows = (f"{n / 100:.2f},{'∞' if 3000 <= n < 3004 else f'{v:.5f}'}\n" for n, v in enumerate(x))
    (tmp_path / "a.csv").write_text("Time,Channel A\n(ms),(V)\n\n" + "".join(rows), "utf-8")
    assert diagnose(tmp_path / "a.csv").verdict.outcome == "unknown"


@pytest.mark.parametrize(("rms", "level"), [(20, "auto"), (2, 300)])
def test_a_sensitivity_beyond_the_converters_range_clears_nothing(rms, level):
    x, sync, _ = hiss_and_sync(5, 1e6)
    counts = np.round(rms * x)
    assert (
        diagnose(counts.astype("i2"), fs=1e6, sync=sync, trigger=level).verdict.outcome == "clear"
    )
    assert "range" in diagnose(counts.astype("i1"), fs=1e6, sync=sync, trigger=level).verdict.reason


@pytest.mark.parametrize("cycles", [0.3, 0.5, 0.6, 0.7, 1, 1.5])
def test_a_record_follows_no_period_that_it_is_too_short_for(cycles):
    x, rng = hiss_and_sync(cycles, 2e7)[0], np.random.default_rng(0)
    x[rng.integers(20_000, 60_000, 80)] += 30 * rng.lognormal(0, 0.5, 80)
    verdict = diagnose(x, fs=2e7).verdict
    assert verdict.outcome != "clear"
    assert not re.search(r"period of about [56]0 Hz", verdict.reason)


def test_random_pulses_of_many_shapes_seldom_show_a_pattern():
    shapes = [simulate.discharges(300, kind=kind, snr_db=25) for kind in simulate.DISCHARGES]
    shapes, outcomes = np.vstack(shapes), Counter()
    for rng in map(np.random.default_rng, range(300)):
        count = rng.integers(30, 200)
        waveforms = rng.permutation(shapes)[:count] * rng.lognormal(0, 0.5, (count, 1))
        times = np.sort(rng.uniform(0, 1, count))
        pulses = Pulses(waveforms, time_s=times, phase_deg=times * 50 % 1 * 360)
        outcomes[diagnose(pulses, mains=50).verdict.outcome] += 1
    assert (outcomes["found"], outcomes["suspected"] <= 3) == (0, True)


@pytest.mark.parametrize("window", [256, 4096])
def test_the_map_of_shapes_shows_the_pulse_and_not_the_windows_noise(window):
    time = np.arange(window) - window // 4
    pulse = np.exp(-0.5 * (time / 8) ** 2) * np.cos(2 * np.pi * 0.1 * time)
    noisy = 30 * pulse + np.random.default_rng(0).normal(size=(100, window))
    noisy[:, window // 4 + 150] += 20  # another pulse
    lengths, bandwidths = lengths_and_bandwidths(noisy)
    assert_allclose(np.quantile(lengths, [0.1, 0.9]), 8 / np.sqrt(2), rtol=0.1)
    assert_allclose(np.quantile(bandwidths, [0.1, 0.9]), 0.1, rtol=0.1)


def test_channels_in_volts_and_millivolts_share_one_unit():
    one, other = (simulate.record(400_000, fs=4e6, discharges=80, seed=n).signal for n in (1, 2))
    plain = diagnose(Recording(np.array([[one, other]]), 4e6, units=("V", "V")))
    mixed = diagnose(Recording(np.array([[one, 1000 * other]]), 4e6, units=("V", "mV")))
    gain = {"V": 1, "mV": 1000}[mixed.unit]
    assert mixed.pulses.unit == mixed.unit
    for sizes in (mixed.sizes, mixed.pulses.height):
        assert_allclose(sizes, gain * plain.sizes, rtol=1e-3)
    assert diagnose(Recording(np.array([[one, other]]), 4e6, units=("V", "A"))).unit == ""


@pytest.mark.filterwarnings("error")
def test_folding_over_a_long_pause_gives_no_warning():
    cycles = np.delete(np.arange(2000), np.s_[600:900])
    times = (cycles + np.random.default_rng(0).normal(0.2, 0.03, len(cycles))) / 50.03
    pulses = diagnose(Pulses(time_s=times, amplitude=np.ones(len(times)))).pulses
    assert pulses.acquisition.mains_hz == pytest.approx(50.03, abs=0.01)


def test_measured_loads_are_never_found_and_seldom_suspected(data_folder):
    outcomes = Counter(d.verdict.outcome for d in field.diagnosed_machines(data_folder))
    assert (outcomes.total(), outcomes["found"], outcomes["suspected"] <= 16) == (82, 0, True)


def test_measured_trains_are_found(data_folder):
    assert [diagnose(x).verdict.outcome for x in field.pulse_trains(data_folder)] == ["found"] * 2
