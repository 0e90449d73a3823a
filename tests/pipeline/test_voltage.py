"""The test voltage: its size, its frequency, and where discharges start and stop."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pdfast import Pulses, Recording, diagnose, simulate

RING = np.exp(-np.arange(30) / 4) * np.cos(np.arange(30))


def with_void(turns, seed=0, each_cycle=20, shift=0):
    """Hiss with a void's discharges, on a voltage that is at these cycles at each sample."""
    rng = np.random.default_rng(seed)
    halves = rng.integers(int(2 * turns[-1]), size=int(each_cycle * turns[-1]))
    at = np.searchsorted(turns, halves / 2 + rng.normal(40 + shift, 16, len(halves)) / 360)
    x = rng.standard_normal(len(turns))
    for start, half in zip(at.clip(0, len(x) - 30), halves, strict=True):
        x[start : start + 30] += (-1) ** half * 40 * rng.lognormal(0, 0.5) * RING
    return x


def phase_errors(diagnosis, turns):
    return (diagnosis.pulses.phase_deg - 360 * turns[diagnosis.pulses.sample] + 180) % 360 - 180


@pytest.mark.parametrize("seed", range(4))
def test_a_ramp_gives_inception_and_extinction(seed):
    made = simulate.ramp(2, fs=1e6, seed=seed)
    diagnosis = diagnose(made.signal, fs=made.fs, sync=made.sync, divider=1000)
    assert diagnosis.inception_v == pytest.approx(7000, rel=0.05)
    assert diagnosis.extinction_v == pytest.approx(5000, rel=0.05)
    events = diagnosis.events
    assert_allclose(events["voltage_v"], 1e4 * (1 - 0.9 * abs(events["time_s"] - 1)), rtol=0.015)


def ramp_with(*sources, strays=0, seed=0):
    """From 1 V to 10 V and back in 4 s. A source is (pulses a cycle, on, off, height, shape)."""
    rng, fs = np.random.default_rng(seed), 5e5
    x, turns = rng.standard_normal(2_000_000), np.arange(2_000_000) * 50 / fs
    rms = 10 - 9 * abs(turns / 100 - 1)
    for each_cycle, on, off, height, shape in sources:
        halves = rng.integers(399, size=200 * each_cycle)
        starts = ((halves / 2 + rng.normal(45, 14, len(halves)) / 360) * 10_000).astype(int).clip(0)
        is_lit = rms[starts] >= np.where(starts < 10**6, on, off)
        signs = np.append((-1) ** halves[is_lit], rng.choice([-1, 1], strays))
        for start, sign in zip(
            [*starts[is_lit], *rng.integers(len(x) - 30, size=strays)], signs, strict=True
        ):
            x[start : start + len(shape)] += sign * height * rng.lognormal(0, 0.3) * shape
    return x, np.sqrt(2) * rms * np.sin(2 * np.pi * turns)


def voltages(x, sync):
    diagnosis = diagnose(x, fs=5e5, sync=sync)
    return diagnosis.inception_v, diagnosis.extinction_v


@pytest.mark.parametrize("seed", range(4))
def test_each_source_has_its_own_voltages_and_the_lowest_stand(seed):
    x, sync = ramp_with((2, 4, 3, 300, np.ones(1)), (30, 8, 8, 40, RING), seed=seed)
    diagnosis = diagnose(x, fs=5e5, sync=sync)
    assert (diagnosis.inception_v, diagnosis.extinction_v) == pytest.approx((4, 3), rel=0.1)
    dense = diagnosis.sources[0]
    assert (dense.inception_v, dense.extinction_v) == pytest.approx((8, 8), rel=0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("strays", [10, 100, 400])
def test_stray_pulses_do_not_move_the_voltages(strays, seed):
    found = voltages(*ramp_with((12, 7, 5, 40, RING), strays=strays, seed=seed))
    assert found == pytest.approx((7, 5), rel=0.05)


def test_a_voltage_is_nan_where_the_sync_clipped_or_the_samples_were_lost():
    x, sync = ramp_with((12, 7, 5, 40, RING))
    assert voltages(x, sync.clip(-8.5, 8.5)) == pytest.approx((np.nan, 5), rel=0.05, nan_ok=True)
    x[600_000:760_000] = 0
    assert voltages(x, sync) == pytest.approx((np.nan, 5), rel=0.05, nan_ok=True)


def test_a_source_that_burns_throughout_leaves_the_lowest_voltages_unknown():
    assert np.isnan(voltages(*ramp_with((2, 0, 0, 300, np.ones(1)), (30, 8, 8, 40, RING)))).all()


def test_what_a_capture_does_not_show_is_nan():
    made = simulate.ramp(2, fs=1e6)
    steady = simulate.record(1_000_000, fs=5e6, discharges=100)
    halves = [
        (made.signal[part], made.sync[part], 1e6) for part in np.split(np.arange(2 * 10**6), 2)
    ]
    up, down, level, unsynchronised = (
        diagnose(x, fs=fs, sync=sync)
        for x, sync, fs in (*halves, (steady.signal, steady.sync, 5e6), (made.signal, None, 1e6))
    )
    assert (up.inception_v, down.extinction_v) == pytest.approx((7, 5), rel=0.05)
    unknown = up.extinction_v, down.inception_v, level.inception_v, level.extinction_v
    assert np.isnan(
        [*unknown, unsynchronised.inception_v, *unsynchronised.events["voltage_v"]]
    ).all()


def test_a_ramp_from_no_voltage_in_kilovolts_is_followed():
    turns = 50 / 5e5 * np.arange(10**6)
    rms = 20 * (1 - abs(turns / 50 - 1))
    sync = np.sqrt(2) * rms * np.sin(2 * np.pi * turns) + np.random.default_rng(0).normal(
        0, 0.02, 10**6
    )
    x = np.where(rms > 12, with_void(turns), np.random.default_rng(1).standard_normal(10**6))
    diagnosis = diagnose(
        Recording(np.array([[x, sync]]), 5e5, units=("V", "kV")), sync=1, channel=0
    )
    assert (diagnosis.inception_v, diagnosis.extinction_v) == pytest.approx((12e3, 12e3), rel=0.05)
    assert abs(phase_errors(diagnosis, turns)).max() < 2


@pytest.mark.parametrize(("hertz", "fs"), [(0.01, 5e3), (0.1, 5e4), (1, 2e5), (5, 1e6), (12, 1e6)])
@pytest.mark.parametrize("is_named", [True, False])
def test_a_slow_voltage_is_followed(hertz, fs, is_named):
    turns = hertz / fs * np.arange(int(4.3 / hertz * fs))
    sync = np.sin(2 * np.pi * turns) + 0.01 * np.sin(2 * np.pi * 50 / hertz * turns)
    recording = Recording(np.array([[with_void(turns, each_cycle=60), sync]]), fs)
    diagnosis = diagnose(recording, sync=1 if is_named else None)
    assert diagnosis.pulses.acquisition.mains_hz == pytest.approx(hertz, rel=1e-3)
    assert abs(phase_errors(diagnosis, turns)).max() < 1
    assert (diagnosis.verdict.outcome, diagnosis.sources[0].kind) == ("found", "insulation")
    assert diagnosis.sources[0].magnitudes.per_cycle == pytest.approx(55, abs=7)


def test_interference_on_a_slow_voltage_is_clear():
    turns = 0.1 / 5e4 * np.arange(2_000_000)
    x = np.random.default_rng(0).standard_normal(len(turns))
    x[np.random.default_rng(1).integers(len(x), size=400)] = 30
    assert diagnose(x, fs=5e4, sync=np.sin(2 * np.pi * turns)).verdict.outcome == "clear"


@pytest.mark.parametrize("hertz", [0.1, 16.7, 400])
def test_a_list_gives_its_own_frequency(hertz):
    rng = np.random.default_rng(0)
    halves = rng.integers(20, size=400)
    turns = np.sort(halves / 2 + rng.normal(40, 16, 400) / 360)
    pulses = Pulses(
        amplitude=rng.lognormal(0, 0.5, 400), time_s=turns / hertz, phase_deg=turns % 1 * 360
    )
    diagnosis = diagnose(pulses)
    assert diagnosis.pulses.acquisition.mains_hz == pytest.approx(hertz, rel=1e-3)
    assert diagnosis.verdict.outcome == "found"


@pytest.mark.parametrize("hertz", [30, 300, 800])
@pytest.mark.parametrize("loss", [0.05, 0.25])
def test_a_damped_voltage_keeps_its_phase(hertz, loss):
    cycles = 3 / loss
    turns = np.linspace(0, cycles, int(cycles * 5000), False)
    sync = np.exp(-loss * turns) * np.cos(2 * np.pi * turns)
    sync += np.random.default_rng(0).normal(0, 1e-3, len(sync))
    diagnosis = diagnose(with_void(turns, each_cycle=8), fs=5000 * hertz, sync=sync)
    errors = phase_errors(diagnosis, turns + 0.25)
    assert np.isfinite(errors).mean() > 0.95
    assert np.nanmax(abs(errors)) < 3
    truth = np.exp(-loss * turns[diagnosis.pulses.sample]) / np.sqrt(2)
    assert np.nanmax(abs(diagnosis.events["voltage_v"] / truth - 1)) < 0.08


def test_each_phase_gets_a_kind_on_its_own_voltage():
    turns = 50 / 2e6 * np.arange(800_000)
    channels = [with_void(turns, seed, shift=120 * seed) for seed in range(3)]
    recording = Recording(np.array([channels]), 2e6)
    diagnosis = diagnose(recording, sync=np.sin(2 * np.pi * turns), phase_offset=[0, 120, 240])
    assert [part.sources[0].kind for part in diagnosis.channels] == ["insulation"] * 3
    for part in diagnosis.channels:
        assert np.median(part.events["phase_deg"] % 180) == pytest.approx(40, abs=4)
    with pytest.raises(ValueError, match="2 values, and there are 3 channels"):
        diagnose(recording, sync=np.sin(2 * np.pi * turns), phase_offset=[0, 120])
    with pytest.raises(ValueError, match="phase_offset takes phases from a sync"):
        diagnose(recording, phase_offset=120)
