"""Simulated pulses of a known charge."""

import numpy as np

from pdfast import charge_scale

FS, NOISE = 20e6, 1e-5


def pulse(fs, rise_ns, fall_ns):
    """One picocoulomb across 50 ohms, as each sample's mean."""
    time_ns = np.arange(int(12e-9 * fall_ns * fs) + 30) * 1e9 / fs
    left = fall_ns * np.exp(-time_ns / fall_ns) - rise_ns * np.exp(-time_ns / rise_ns)
    return -np.diff(left) / (fall_ns - rise_ns) * 50e-12 * fs


def signal(seconds, times, charges, shape=(2, 10), fs=FS, noise=NOISE, seed=0):
    x = noise * np.random.default_rng(seed).standard_normal(round(seconds * fs))
    one = pulse(fs, *shape) if isinstance(shape, tuple) else shape
    for time, charge in zip(times, np.broadcast_to(charges, len(times)), strict=True):
        x[round(time * fs) :][: len(one)] += charge * one
    return x


def train(shape=(2, 10), fs=FS, charge=100, **options):
    return signal(2e-3, np.arange(0.5, 20) * 1e-4, charge, shape, fs, **options)


def calibration(fs=FS, **options):
    return charge_scale(train(fs=fs), fs=fs, charge_pc=100, **options)
