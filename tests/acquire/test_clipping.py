"""Clipping at any word length and in any unit, soft saturation, and a sync that clips."""

import days
import field
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast import Pulses, cut, diagnose, simulate

FS = 2e6
TIME = np.arange(120)
RING = np.exp(-TIME / 15) * np.cos(0.4 * TIME)


def record(heights, shape=(1.0,), seed=0):
    x = np.random.default_rng(seed).normal(size=2000 * (len(heights) + 1))
    for number, height in enumerate(heights, 1):
        x[2000 * number :][: len(shape)] += height * np.array(shape)
    return x


def sizes(count, seed=0, spread=0.3):
    rng = np.random.default_rng(seed)
    return rng.lognormal(0, spread, count) * rng.choice([-1, 1], count)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16, 18])
@pytest.mark.parametrize("unit", ["counts", "volts", "left-justified"])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_short_pulse_at_the_end_of_any_word_is_clipped(bits, unit, sign):
    half, heights = 2 ** (bits - 1), sizes(100) * 2 ** (bits - 1) / 4
    heights[40] = 5 * sign * half
    counts = np.round(2 * record(heights / 2)).clip(-half, half - 1).astype("i4")
    x = {"counts": counts, "volts": (counts * 1.7e-4).astype("f4"), "left-justified": counts << 4}[
        unit
    ]
    pulses = cut(x, fs=FS, trigger="auto")
    assert pulses.sample[pulses.clipped].tolist() == [41 * 2000]


@pytest.mark.parametrize("step", [0, 0.02])
def test_a_few_short_pulses_at_any_one_level_are_clipped(step):
    heights = 30 * sizes(200)
    heights[[5, 50, 99, 150]] = 900
    x = record(heights).clip(max=123.4) + 7
    pulses = cut(np.round(x / step) * step if step else x, fs=FS, trigger="auto")
    assert np.flatnonzero(pulses.clipped).tolist() == [5, 50, 99, 150]
    assert_array_equal(Pulses(pulses.waveforms).clipped, pulses.clipped)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("spread", [0, 0.04, 0.5])
@pytest.mark.parametrize("shape", [(1.0,), RING], ids=["short", "ringing"])
def test_linear_pulses_are_not_clipped_even_if_they_have_one_size(seed, spread, shape):
    x = record(np.r_[70 * sizes(200, seed, spread), 25 * sizes(100, seed)], shape, seed)
    for samples in (x, np.round(8.3 * x).astype("i2"), np.tile(x, 2)):
        assert not cut(samples, fs=FS, trigger="auto").clipped.any()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("median", [150, 300, 600])
def test_a_soft_saturation_is_seen(seed, median):
    heights = median * sizes(300, seed, 0.6)
    x = 100 * np.tanh(record(heights, RING, seed) / 100) + record(0 * heights, seed=99)
    pulses = cut(x, fs=FS, trigger="auto")
    heights = abs(heights[np.rint(pulses.sample / 2000).astype(int) - 1])
    assert pulses.clipped[heights > 200].mean() > 0.9
    assert not pulses.clipped[heights < 90].any()


def test_measured_trains_are_counted_one_by_one_and_their_saturation_is_seen(data_folder):
    with np.load(data_folder / "field" / "pulse-trains.npz") as file:
        corona, surface = (diagnose(file[name], fs=5e5).pulses for name in ("corona", "surface"))
    assert len(corona) == pytest.approx(953, rel=0.02)
    assert (np.ptp(np.sign(corona.height)), corona.clipped.any()) == (0, False)
    assert surface.clipped[abs(surface.amplitude) > 7].mean() > 0.95
    assert not surface.clipped[abs(surface.amplitude) < 5].any()


ANGLE = 2 * np.pi * 50 / FS * np.arange(402_000)


@pytest.mark.parametrize(
    ("sync", "is_clipped"),
    [
        (np.sin(ANGLE), False),
        (np.round(100 * np.sin(ANGLE)), False),
        (np.sin(ANGLE) + 0.03 * np.sin(3 * ANGLE) - 0.03 * np.sin(5 * ANGLE), False),
        (np.sign(np.sin(ANGLE)), False),
        (np.sin(ANGLE).clip(-0.9, 0.9), True),
        (np.sin(ANGLE).clip(-0.9, 1), True),
        (np.sin(ANGLE).clip(-0.3, 0.3), True),
        (np.tanh(1.5 * np.sin(ANGLE)), True),
    ],
    ids=["sine", "8 bits", "harmonics", "square", "a tenth", "one side", "most", "soft"],
)
def test_a_clipped_sync_gives_phases_and_no_voltage(sync, is_clipped):
    diagnosis = diagnose(record(30 * sizes(200)), fs=FS, sync=sync)
    assert diagnosis.watch.sync_clipped_share == is_clipped
    assert np.isfinite(diagnosis.pulses.phase_deg).all()
    assert (np.isnan(diagnosis.pulses.voltage_v) == is_clipped).all()


@pytest.mark.parametrize("volts", [0.03, 0.02, 0.01])
@pytest.mark.parametrize("is_hard", [False, True])
def test_an_amplifier_that_limits_every_pulse_gives_no_pass(volts, is_hard):
    made = simulate.record(10**6, fs=5e6, discharges=150, kinds="internal", seed=1)
    hiss = np.random.default_rng(0).normal(0, 3e-4, 10**6)
    x = made.signal.clip(-volts, volts) + hiss if is_hard else volts * np.tanh(made.signal / volts)
    test = diagnose(x, fs=5e6, sync=made.sync, pc_per_unit=1000, limit_pc=45).acceptance
    assert test.outcome == "invalid"


@pytest.mark.parametrize(("name", "seed"), [("dataset-1", 18), ("corona", 2030), ("motor", 3007)])
def test_measured_shapes_whose_sizes_thin_out_are_not_saturated(data_folder, name, seed):
    defect = days.Defect(field.shapes(data_folder, name), 180, 60, None if name == "corona" else 50)
    diagnosis = days.day(seed, [defect], days.measured_interference(data_folder))
    assert not diagnosis.pulses.clipped.any()
