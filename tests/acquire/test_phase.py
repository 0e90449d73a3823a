from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pdfast import Pulses, Recording, cut, diagnose, simulate

FS = 1e6
RECORD = simulate.record(200_000, fs=FS, discharges=100, sync_noise=0)
ANGLE = (
    np.radians(RECORD.phases_deg[0]) + 2 * np.pi * 50 * (np.arange(200_000) - RECORD.peaks[0]) / FS
)
SECONDS = np.arange(200_000) / FS


def phases(sync, signal=RECORD.signal):
    return cut(signal, fs=FS, trigger=0.01, sync=sync).phase_deg


def assert_same_phases(found, expected, tolerance):
    assert_allclose((found - expected + 180) % 360, 180, atol=tolerance)


@pytest.mark.parametrize(
    "sync",
    [
        np.sign(np.sin(ANGLE)),
        np.sin(ANGLE).clip(-0.6, 0.6),
        np.sin(ANGLE) + 0.05 * np.sin(3 * ANGLE) + 0.01 * np.sin(2 * ANGLE),
        np.round(300 * np.sin(ANGLE) + 32768).astype("u2"),
    ],
    ids=["square", "clipped", "harmonics", "counts"],
)
def test_a_symmetric_sync_is_followed(sync):
    assert_same_phases(phases(sync), RECORD.phases_deg, 1)


@pytest.mark.parametrize(
    ("sync", "cause"),
    [
        (np.sin(ANGLE).clip(0), "half-cycles differ"),
        (abs(np.sin(ANGLE)), "half-cycles differ"),
        (np.sin(ANGLE) > 0.5, "half-cycles differ"),
        (ANGLE % (2 * np.pi), "half-cycles differ"),
        (np.cos(2 * np.pi * 0.1 * (SECONDS - 0.1)) + 1e-3 * np.sin(ANGLE), "ripple"),
        (np.sin(2 * np.pi * 0.1 * SECONDS) + 1e-3 * np.sin(ANGLE), "no whole cycle"),
        (np.zeros(200_000), "no whole cycle"),
    ],
    ids=["half-wave", "full-wave", "pulses", "sawtooth", "slow crest", "slow slope", "flat"],
)
@pytest.mark.parametrize("length", [25_000, 200_000])
def test_a_sync_that_cannot_be_followed_is_refused(sync, cause, length):
    with pytest.raises(ValueError, match=f"cannot be followed.*{cause}"):
        phases(sync[:length], RECORD.signal[:length])


def test_a_whole_slow_cycle_does_not_lock_onto_its_pick_up():
    time = np.arange(240_000) / 2e4
    sync = np.sin(2 * np.pi * 0.1 * time) + 0.01 * np.sin(2 * np.pi * 50 * time)
    pulses = cut(np.zeros(len(time)), fs=2e4, sync=sync)
    assert pulses.acquisition.mains_hz == pytest.approx(0.1, rel=0.01)


def test_the_sync_may_be_another_file_at_another_rate(tmp_path):
    path = tmp_path / "voltage.csv"
    np.savetxt(path, np.c_[SECONDS, 3 * RECORD.sync][::10], header="Time (s) CH2 (V)", comments="")
    for name in (path, str(path)):
        pulses = cut(RECORD.signal, fs=FS, trigger=0.01, sync=name)
        assert_same_phases(pulses.phase_deg, RECORD.phases_deg, 1)
    assert pulses.acquisition.mains_hz == pytest.approx(50, rel=1e-4)
    assert pulses.acquisition.sync_rms == pytest.approx(3 / np.sqrt(2), rel=1e-3)


def test_a_sync_of_another_acquisition_is_refused():
    signal = Recording(RECORD.signal, FS, date=datetime(2025, 3, 1, 12))
    for other in (
        Recording(RECORD.sync[:150_000], FS),
        Recording(RECORD.sync, FS, date=datetime(2025, 3, 1, 12, 5)),
    ):
        with pytest.raises(ValueError, match="one acquisition"):
            cut(signal, sync=other)


def lobes(seconds, cycles_at, centres, rate=60):
    """Pulses with times alone, and their true phases. `cycles_at` gives the mains' cycles."""
    rng = np.random.default_rng(0)
    grid = np.linspace(0, seconds, 10_000)
    cycle = np.sort(rng.integers(int(cycles_at(seconds)), size=int(rate * seconds)))
    truth = rng.normal(rng.choice(centres, len(cycle)), 15)
    times = np.interp(cycle + truth / 360, cycles_at(grid), grid)
    return Pulses(amplitude=np.ones(len(times)), time_s=times), truth


@pytest.mark.parametrize("centres", [(270,), (45, 225)])
@pytest.mark.parametrize(
    ("seconds", "cycles_at"),
    [
        (1, lambda t: 49.7 * t),
        (20, lambda t: 50.13 * t),
        (90, lambda t: 50.1 * t + 0.5 * np.sin(t / 10)),
    ],
    ids=["low", "high", "drifting"],
)
def test_folding_follows_the_true_frequency(seconds, cycles_at, centres):
    pulses, truth = lobes(seconds, cycles_at, centres)
    folded = cut(pulses, mains=50)
    error = np.exp(1j * np.radians(folded.phase_deg - truth))
    assert abs(error.mean()) > np.cos(np.radians(10))
    assert folded.acquisition.mains_hz == pytest.approx(cycles_at(seconds) / seconds, abs=0.05)


@pytest.mark.parametrize("seconds", [0.1, 1, 10])
def test_random_times_are_folded_at_the_nominal_frequency(seconds):
    for seed in range(30):
        times = np.random.default_rng(seed).uniform(0, seconds, 300)
        folded = cut(Pulses(amplitude=np.ones(300), time_s=times), mains=60)
        assert_allclose(folded.phase_deg, times * 60 % 1 * 360)


@pytest.mark.parametrize("hertz", [49.2345678, 50.0000137, 60.4321987])
def test_sparse_pulses_over_an_hour_give_the_frequency_between_the_bins(hertz):
    rng = np.random.default_rng(0)
    phases = rng.normal(90, 10, 300)
    times = (np.sort(rng.integers(180_000, size=300)) + phases / 360) / hertz
    pulses = diagnose(Pulses(amplitude=np.ones(300), time_s=times)).pulses
    assert pulses.acquisition.mains_hz == pytest.approx(hertz, abs=1.5e-5)  # 20° in the hour
    assert abs(np.exp(1j * np.radians(pulses.phase_deg - phases)).mean()) > 0.99
