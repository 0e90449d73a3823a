"""Each feature's simulated input and options, at a given number of samples."""

import numpy as np

import pdfast
from pdfast import simulate

FS = 10e6


def _record(samples, seed=7, **options):
    """A pulse in every 5,000 samples, and at least 100."""
    count = max(samples // 10_000, 50)
    pulses = {"discharges": count, "interference": count, "kinds": "internal"} | options
    return simulate.record(samples, fs=FS, seed=seed, **pulses)


def _of(made, **options):
    return {"CH1": made.signal, "U": made.sync}, {"fs": made.fs, "sync": "U", **options}


def plain(samples):
    return _of(_record(samples))


def no_sync(samples):
    return {"CH1": _record(samples).signal}, {"fs": FS}


def three_phases(samples):
    made = [_record(samples, seed) for seed in (7, 8, 9)]
    both = {f"L{n}": one.signal + 0.3 * made[n - 2].signal for n, one in enumerate(made, 1)}
    return both | {"U": made[0].sync}, {"fs": FS, "sync": "U"}


def model(samples, trigger="auto"):
    noise = _record(4_000_000, 6, discharges=0, interference=1000).signal
    pulses = pdfast.cut(noise if trigger else noise[:200_000], fs=FS, trigger=trigger)
    return _of(_record(samples), model=pdfast.NoiseDetector().fit(pulses))


def limit(samples, fs=4e6):
    calibrator = simulate.calibrator(400_000, fs=fs, volts=0.5, seed=7).signal
    scale = pdfast.charge_scale(calibrator, fs=fs, charge_pc=100)
    return _of(simulate.ramp(samples / fs, fs=fs, seed=7), pc_per_unit=scale, limit_pc=1000)


def cable(samples):
    calibrator = simulate.cable(900, seconds=0.03, fs=2 * FS, charge_pc=5000, seed=7).signal
    scale = pdfast.charge_scale(calibrator, fs=2 * FS, charge_pc=5000)
    made = simulate.cable(900, [310], seconds=samples / 2 / FS, fs=2 * FS, per_cycle=40, seed=8)
    return _of(made, pc_per_unit=scale, cable_m=900)


def gate(samples):
    outside = _record(samples, 8, interference=0, kinds="corona").signal
    channels, options = _of(_record(samples), gate="OUT")
    return channels | {"CH1": channels["CH1"] + np.roll(outside, 2) / 2, "OUT": outside}, options


def direct_voltage(samples):
    return _of(simulate.direct_voltage(samples / 1e6, fs=1e6, seed=7), voltage="dc")


def impulses(samples):
    return _of(simulate.impulses(samples / FS, fs=FS, seed=7), voltage="impulse")


def loops(samples):
    """One record, with a pulse in every 2,564 samples."""
    count = samples // 2564 // 4
    both = np.concatenate([simulate.pairs(n * count, discharge=n == 1, seed=7) for n in (1, 3)])
    return {"A": both[:, 0].ravel(), "B": both[:, 1].ravel()}, {"fs": 1.25e9, "loops": ["A", "B"]}


FEATURES = {
    "With a sync": plain,
    "With no sync": no_sync,
    "Three phases": three_phases,
    "A model": model,
    "A test": limit,
    "A cable": cable,
    "A gate": gate,
    "Direct voltage": direct_voltage,
    "Impulses": impulses,
    "Two loops": loops,
}


def recording_of(channels, options):
    return pdfast.Recording(np.array(list(channels.values()))[None], options["fs"], tuple(channels))


def streamed(recording, options):
    scanner, samples = pdfast.Scanner(channels=recording.channels, **options), recording.samples[0]
    for start in range(0, samples.shape[1], 2**16):
        scanner.feed(samples[:, start : start + 2**16])
    return scanner.take()
