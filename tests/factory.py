"""Simulated tests against a limit of 100 pC, at 24 kV behind a divider of 10,000 to 1."""

import functools

import numpy as np
from injected import signal

from pdfast import Recording, charge_scale, diagnose

FS, NOISE, SHAPE = 5e6, 1e-4, (5, 30)
PROCEDURE = {"divider": 1e4, "test_voltage_v": 24e3}


def record(seconds, times=(), charges=0, seed=0, noise=NOISE, shape=SHAPE):
    return signal(seconds, times, charges, shape, FS, noise, seed)


def calibrator(gain=1):
    return gain * record(0.04, np.arange(0.5, 20) / 500, 200, seed=99)


@functools.cache
def calibration(channel=None, gain=1):
    named = Recording(calibrator(gain)[None, None], FS, (channel,) if channel else ())
    return charge_scale(named, charge_pc=200)


def void(start, end, charge, seed=0, each_cycle=8, spread=0.05):
    """The times and the charges of discharges between these seconds."""
    rng = np.random.default_rng(seed)
    halves = rng.integers(
        round(100 * start), round(100 * end), round(50 * each_cycle * (end - start))
    )
    times = (halves / 2 + rng.normal(45, 14, len(halves)).clip(2, 170) / 360) / 50
    return times, charge * rng.lognormal(0, spread, len(halves)) * (-1) ** halves


def sync(x, *knots):
    """The kilovolts run straight between knots of (seconds, kV). With none they stay at 24."""
    time = np.arange(x.shape[-1]) / FS
    rms = np.interp(time, *zip(*knots or [(0, 24)], strict=True)) / 10
    return np.sqrt(2) * rms * np.sin(2 * np.pi * 50 * time)


def against_the_limit(x, voltage=None, /, **options):
    voltage = sync(x) if voltage is None else voltage
    options = {"pc_per_unit": calibration(), "limit_pc": 100} | options
    return diagnose(x, fs=FS, sync=voltage, **options)
