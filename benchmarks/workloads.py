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


@cache
def spectra(seed):
    return pdfast.psd(volts(4000, seed))


@cache
def pairs():
    return np.vstack([simulate.pairs(32, discharge=kind) for kind in (False, True)])


@cache
def detector(threads=1, **options):
    return pdfast.NoiseDetector(threads=threads, **options).fit(counts(1000, seed=1))
