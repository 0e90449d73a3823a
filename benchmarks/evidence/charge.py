"""Charges and test voltages, beside the true ones."""

import injected
import numpy as np
from markdown_table import table

from pdfast import diagnose, simulate

RATES = (5e6, 20e6, 200e6, 2e9)


def sections():
    yield "Charge (simulated)", f"{charges()}\n{ramps()}"


def charges():
    def reading(shape, fs):
        pulses, scale = injected.train(shape, fs, 100, seed=1), injected.calibration(fs)
        return f"{np.median(diagnose(pulses, fs=fs, pc_per_unit=scale).sizes):.1f}"

    shapes = ((0.5, 2), (2, 10), (5, 30), (20, 100))
    rows = [("{}/{} ns".format(*shape), *(reading(shape, fs) for fs in RATES)) for shape in shapes]
    return table(("100 pC, rise/fall", *(f"pC at {fs / 1e6:g} MS/s" for fs in RATES)), rows)


def ramps():
    made = (simulate.ramp(2, fs=1e6, inception_v=7, extinction_v=5, seed=n) for n in range(20))
    results = [diagnose(ramp.signal, fs=ramp.fs, sync=ramp.sync, divider=1000) for ramp in made]
    errors = abs(np.array([(r.inception_v / 7e3, r.extinction_v / 5e3) for r in results]) - 1)
    return "On 20 ramps of 2 s, inception is within {:.1%} and extinction within {:.1%}.\n".format(
        *errors.max(axis=0)
    )
