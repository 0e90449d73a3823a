"""Made-up days at one site: banks of pulse shapes on white noise of RMS 1, with a sync."""

from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

import field
import numpy as np

import pdfast
from pdfast.simulate import _waveforms

FIRST_DAY = datetime(2026, 1, 1, 6)
FS, CYCLES = 2e6, 20


class Defect(NamedTuple):
    """`lobe` is the phase of two lobes of opposite sign, or None for corona."""

    bank: np.ndarray
    count: float
    size: float
    lobe: float | None = 50


@cache
def simulated(name):
    shape = _waveforms.DISCHARGE_SHAPES.get(name, _waveforms.INTERFERENCE)
    return _waveforms.waveforms(np.random.default_rng(0), shape, np.full(50, 20), 200)


def measured_interference(folder):
    return [field.shapes(folder, name, "interference") for name in ("dataset-1", "motor")]


def samples(seed, defects, interference, scatter=0.1):
    """Counts and sizes vary from day to day by `scatter`, and the interference far more."""
    rng, cycle = np.random.default_rng(seed), int(FS / 50)
    signal = rng.standard_normal(CYCLES * cycle, np.float32)

    def add(bank, turns, sizes):
        for wave, turn, size in zip(rng.choice(bank, len(turns)), turns, sizes, strict=True):
            part = signal[int(turn * cycle) :][: len(wave)]
            part += size * wave[: len(part)]

    for bank, count, size, lobe in defects:
        count = rng.poisson(count * rng.lognormal(0, scatter))
        half = rng.integers(2, size=count) if lobe is not None else np.ones(count)
        phases = rng.normal(180 * half + (90 if lobe is None else lobe), 18 if lobe else 12) % 360
        sizes = size * rng.lognormal(0, scatter) * rng.lognormal(0, 0.5 if lobe else 0.2, count)
        add(bank, rng.integers(CYCLES, size=count) + phases / 360, sizes * (1 - 2 * half))
    if interference:
        count, bank = rng.integers(300), interference[rng.integers(len(interference))]
        sizes = rng.uniform(15, 80) * rng.lognormal(0, 0.3, count) * rng.choice([-1, 1], count)
        add(bank, rng.uniform(0, CYCLES, count), sizes)
    if interference and rng.random() < 0.3:
        beats = np.arange(6 * CYCLES)
        turns = beats / 6 + rng.normal(rng.uniform(5, 55), 0.3, len(beats)) / 360
        add(interference[0][:1], turns, rng.uniform(20, 60) * (-1.0) ** beats)
    return np.array([signal, np.sin(2 * np.pi * np.arange(len(signal)) / cycle, dtype=np.float32)])


def diagnosis(both, channel="CH1", fs=FS):
    recording = pdfast.Recording(both[None], fs, (channel, "U"))
    return pdfast.diagnose(recording, sync="U").without_waveforms()


def day(seed, defects, interference=(), scatter=0.1):
    return diagnosis(samples(seed, defects, interference, scatter))


def date(number):
    return FIRST_DAY + timedelta(number)


def alarms(history, diagnoses, order=None):
    """Each alarm's day, kind and source."""
    return [
        (number, alarm.kind, alarm.source_id)
        for number in order or range(len(diagnoses))
        for alarm in history.add(diagnoses[number], date(number))
    ]
