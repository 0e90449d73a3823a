"""The simulated inputs that the benchmarks share."""

from functools import cache

import numpy as np

import pdfast
from pdfast import simulate

LOOP_FS = 1.25e9
STREAM_FS = 200e6


@cache
def volts(count=40_000, seed=0):
    return simulate.noise(count, seed=seed)


@cache
def counts(count=40_000, seed=0):
    """As a 12-bit digitiser gives them on a range of 20 mV each way."""
    return np.round(volts(count, seed) * 1e5).astype(np.int16)


def capture(samples, fs, seed=0):
    """(signal, sync) in int16: a pulse every 10,000 samples, three in ten of them discharges."""
    pulses = {"discharges": 3 * samples // 10**5, "interference": 7 * samples // 10**5}
    record = simulate.record(samples, fs=fs, seed=seed, **pulses)
    return np.array([record.signal * 1e5, record.sync * 1e4]).round().astype(np.int16)


def dense_capture(samples, fs, pulses):
    """The same with this many pulses, a tenth of them discharges: the sum of sparser records."""
    counts = {"discharges": pulses // 40, "interference": 9 * pulses // 40}
    records = [simulate.record(samples, fs=fs, seed=seed, **counts) for seed in range(4)]
    signal = sum(record.signal for record in records)
    return np.array([signal * 1e5, records[0].sync * 1e4]).round().astype(np.int16)


def many_pulses(count, fs=20e6):
    """The arguments of Pulses: float32, a tenth of them discharges, at 30,000 a second.

    Every ten thousand have the same shapes, at other times and sizes, and under other noise.
    """
    record = simulate.record(7_000_000, fs=fs, discharges=1000, interference=9000)
    shapes = record.signal[record.peaks[:, None] + np.arange(-50, 150)].astype("f4")
    rng = np.random.default_rng(0)
    rows = rng.integers(len(shapes), size=count)
    waveforms = shapes[rows] * rng.lognormal(0, 0.2, (count, 1)).astype("f4")
    waveforms += rng.standard_normal(waveforms.shape, "f4") * np.float32(1e-3)
    phases = (record.phases_deg[rows] + rng.normal(0, 5, count)) % 360
    times = (np.arange(count) // 600 + phases / 360) / 50
    order = np.argsort(times)
    return {
        "waveforms": waveforms[order],
        "fs": fs,
        "time_s": times[order],
        "phase_deg": phases[order],
    }


def sparse_pulses(count, seconds, fs=20e6):
    """The arguments of Pulses: discharges with times alone, on a mains that wanders by 0.02 Hz."""
    record = simulate.record(700 * count, fs=fs, discharges=count, interference=0)
    rng = np.random.default_rng(0)
    turns = rng.integers(50 * seconds, size=count) + record.phases_deg / 360
    times = (turns + 0.02 * 300 / np.pi * np.sin(np.pi * turns / 50 / 300)) / 50
    order = np.argsort(times)
    waveforms = record.signal[record.peaks[order, None] + np.arange(-50, 150)]
    return {"waveforms": waveforms, "fs": fs, "time_s": times[order]}


@cache
def spectra(seed):
    return pdfast.psd(volts(4000, seed))


@cache
def pairs():
    return np.vstack([simulate.pairs(32, discharge=kind) for kind in (False, True)])


@cache
def detector(threads=1, **options):
    return pdfast.NoiseDetector(threads=threads, **options).fit(counts(1000, seed=1))


@cache
def triggered_detector(fs):
    """For `capture`: it knows the interference, and cuts with the automatic trigger."""
    quiet = simulate.record(10**6, fs=fs, interference=1000, seed=1).signal
    noise = pdfast.cut(np.round(quiet * 1e5).astype(np.int16), fs=fs, trigger="auto")
    return pdfast.NoiseDetector().fit(noise)
