"""A cable with an open far end, as its near end's sensor sees it."""

from collections.abc import Sequence

import numpy as np

from pdfast._arguments import number
from pdfast._arrays import Floats
from pdfast.simulate._arguments import generator
from pdfast.simulate._record import Simulation

_MAINS, _CALIBRATOR_HZ, _SIZE_SPREAD = 50, 500, 0.3
_NEAR_END, _OHMS, _SENSOR_HZ = 0.4, 15, (20e3, 8e6)  # its reflection; the sensor's gain and band
# The loss of a metre is the sum of these times (j f / 1 MHz) to the powers 0.5 and 0.9, in nepers.
_SKIN, _DIELECTRIC = 1.2e-4, 2e-4
_TRIPS = 12  # round trips, for which a response lasts


def _response(at_m: float, length_m: float, speed: float, fs: float) -> Floats:
    """Volts for one picocoulomb at this place."""
    count = 2 * round(_TRIPS * length_m / speed * fs + 4e-5 * fs)
    jf = 1j * np.maximum(np.fft.rfftfreq(count, 1 / fs), 1)
    each_m = 2 * np.pi * jf / speed + _SKIN * (jf / 1e6) ** 0.5 + _DIELECTRIC * (jf / 1e6) ** 0.9
    direct, echo, trip = (np.exp(-each_m * m) for m in (at_m, 2 * length_m - at_m, 2 * length_m))
    low, high = _SENSOR_HZ
    sensor = jf / (jf + low) / (1 + jf / high) ** 4 * np.exp(-2 * np.pi * jf * 32 / fs)
    volts = np.fft.irfft((direct + echo) / (1 - _NEAR_END * trip) * sensor) * 1e-12 * _OHMS * fs
    return volts * np.minimum(np.linspace(8, 0, count), 1)


def cable(
    length_m: float = 1000,
    defects_m: Sequence[float] = (),
    *,
    seconds: float = 0.1,
    fs: float = 50e6,
    charge_pc: float = 300,
    per_cycle: float = 10,
    wave_speed: float = 170e6,
    noise: float = 1e-4,
    seed: int = 0,
) -> Simulation:
    """Voids along a lossy cable. With no defect, a calibrator's pulses at its near end.

    Args:
        length_m, defects_m: the cable's length, and each void's distance from the near end.
        seconds, fs: the record's length and its sample rate.
        charge_pc: the calibrator's charge, or the voids' median charge where they are.
        per_cycle: each void's discharges in a cycle of 50 Hz.
        wave_speed: in metres a second, before the losses slow a pulse a little.
        noise: the RMS of the white noise, in volts.
        seed: the same one gives the same samples.

    Returns:
        `.signal`, `.sync` and `.fs`; and each pulse's true `.peaks`, `.phases_deg` and `.labels`.
    """
    rng, samples = generator(seed, "cable"), round(number(seconds, "seconds") * number(fs, "fs"))
    length, speed, charge = (
        number(length_m, "length_m"),
        number(wave_speed, "wave_speed"),
        number(charge_pc, "charge_pc"),
    )
    signal = np.float32(noise) * rng.standard_normal(samples, np.float32)
    peaks, labels, cycles = [], [], seconds * _MAINS
    for at in list(defects_m) or [0]:
        pulse = _response(number(at, "each of defects_m", -1e-9, length + 1e-9), length, speed, fs)
        if len(defects_m):
            count = round(number(per_cycle, "per_cycle") * cycles)
            halves = rng.integers(max(int(2 * cycles), 1), size=count)
            times = (halves / 2 + rng.normal(45, 16, len(halves)) / 360) / _MAINS
            charges = charge * rng.lognormal(0, _SIZE_SPREAD, len(times)) * (-1) ** halves
        else:
            times = np.arange(0.5, seconds * _CALIBRATOR_HZ) / _CALIBRATOR_HZ
            charges = np.full(len(times), charge)
        for start, own in zip((times * fs).astype(int), charges, strict=True):
            if 0 <= start <= samples - len(pulse):
                signal[start : start + len(pulse)] += own * pulse
                peaks.append(start + int(np.argmax(pulse > pulse.max() / 2)))
                labels.append("internal" if len(defects_m) else "calibrator")
    order, turns = np.argsort(peaks), _MAINS / fs * np.arange(samples)
    places = np.array(peaks, np.int64)[order]
    sync = np.sin(2 * np.pi * turns).astype(np.float32)
    return Simulation(
        signal, sync, float(fs), places, turns[places] % 1 * 360, np.array(labels)[order]
    )
