"""A high-voltage test through a coupling capacitor, where a pulse's area is its charge."""

import numpy as np

from pdfast._arguments import number, whole_number
from pdfast._arrays import Floats
from pdfast.simulate._arguments import generator
from pdfast.simulate._record import Simulation

_OHMS = 50  # of the measuring impedance
_NOISE_V = 1e-4  # RMS, in a calibration and in a test alike
_PULSE_SAMPLES = 200
_DISCHARGES_A_CYCLE, _SIZE_SPREAD = 12, 0.3


def _pulse(fs: float, rise_ns: float, fall_ns: float) -> Floats:
    """One picocoulomb in volts. A sample is the mean over its time, as a good scope gives it."""
    time_ns = np.arange(max(_PULSE_SAMPLES, 10e-9 * fall_ns * fs) + 1) * 1e9 / fs
    left = fall_ns * np.exp(-time_ns / fall_ns) - rise_ns * np.exp(-time_ns / rise_ns)
    return -np.diff(left) / (fall_ns - rise_ns) * 1e-12 * _OHMS * fs


def calibrator(
    samples: int, *, fs: float = 200e6, volts: float = 0.05, pulses: int = 20, seed: int = 0
) -> Simulation:
    """A calibrator's equal, evenly spaced pulses of 2/10 ns, on 0.1 mV RMS of white noise.

    `samples` is the record's length, `fs` is in hertz, and each of the `pulses` peaks at `volts`.
    """
    pulse = _pulse(number(fs, "fs"), 2, 10)
    if whole_number(samples, "samples", 1) < 3 * len(pulse) * whole_number(pulses, "pulses", 1):
        raise ValueError(f"{pulses} pulses need {3 * len(pulse) * pulses} samples, not {samples}")
    signal = _NOISE_V * generator(seed, "calibrator").standard_normal(samples, np.float32)
    starts = ((np.arange(pulses) + 0.5) * samples / pulses).astype(np.int64)
    signal[starts[:, None] + np.arange(len(pulse))] += number(volts, "volts") * pulse / pulse.max()
    truth = starts + np.argmax(pulse), np.full(pulses, np.nan), np.full(pulses, "calibrator")
    return Simulation(signal, np.zeros(samples, np.float32), float(fs), *truth)


def ramp(
    seconds: float = 1,
    *,
    fs: float = 10e6,
    highest_v: float = 10,
    inception_v: float = 7,
    extinction_v: float = 5,
    charge_pc: float = 100,
    hold_v: float | None = None,
    hold_s: float = 0,
    mains: float = 50,
    seed: int = 0,
) -> Simulation:
    """The voltage rises evenly from a tenth of its highest, and falls again. A void discharges.

    Args:
        seconds, fs, mains: the record's length, its sample rate and the voltage's frequency.
        highest_v, inception_v, extinction_v: RMS volts on the sync.
        charge_pc: the median charge. The pulses last 5/30 ns, across 50 ohms with 0.1 mV of noise.
        hold_v, hold_s: on its way down, the voltage stays at this level for this many seconds more.
        seed: the same one gives the same samples.

    Returns:
        `.signal`, `.sync` and `.fs`; and each pulse's true `.peaks`, `.phases_deg` and `.labels`.
    """
    rng, pulse = generator(seed, "ramp"), _pulse(number(fs, "fs"), 5, 30)
    top, highest = number(seconds, "seconds") / 2, number(highest_v, "highest_v")
    level = highest if hold_v is None else number(hold_v, "hold_v", highest / 10, 1.001 * highest)
    held = top * (1 + (1 - min(level / highest, 1)) / 0.9)
    whole = seconds + (hold_s and number(hold_s, "hold_s"))
    samples, cycles = round(whole * fs), whole * number(mains, "mains")
    share = np.linspace(0, 1, samples, False)
    knots = (
        [0, top, held, held + hold_s, whole],
        [highest / 10, highest, level, level, highest / 10],
    )
    rms = np.interp(share * whole, *knots)
    sync = np.sqrt(2) * rms * np.sin(2 * np.pi * cycles * share)

    halves = rng.integers(int(2 * cycles), size=round(_DISCHARGES_A_CYCLE * cycles))
    turns = halves / 2 + rng.normal(40, 16, len(halves)) / 360
    starts = np.unique((turns / cycles * samples).astype(np.int64).clip(0, samples - len(pulse)))
    lit = rms[starts] >= np.where(starts < top * fs, inception_v, extinction_v)
    starts = starts[lit & (highest_v >= inception_v)]
    phases = share[starts] * cycles % 1 * 360
    charges = (
        charge_pc * rng.lognormal(0, _SIZE_SPREAD, len(starts)) * np.where(phases < 180, 1, -1)
    )
    signal = _NOISE_V * rng.standard_normal(samples, np.float32)
    spans = starts[:, None] + np.arange(len(pulse))
    np.add.at(signal, spans, np.outer(charges, pulse).astype(np.float32))
    truth = starts + np.argmax(pulse), phases, np.full(len(starts), "internal")
    return Simulation(signal, sync.astype(np.float32), float(fs), *truth)
