"""Verdicts under direct voltage and impulses, and by two loops."""

import numpy as np
from evidence.verdicts import verdicts

from pdfast import Recording, diagnose, simulate

SEEDS, INCEPTION_V = range(20), 1.5


def sections():
    steady = (under("dc", simulate.direct_voltage(seed=n)) for n in SEEDS)
    rising = [under("impulse", simulate.impulses(inception_v=INCEPTION_V, seed=n)) for n in SEEDS]
    sound = (under("impulse", simulate.impulses(inception_v=9, seed=n)) for n in SEEDS)
    trials = (
        ("A void under a direct voltage that never changes", "yes", steady),
        ("Impulses that rise through inception", "yes", rising),
        ("Impulses that stay under it", "no", sound),
        ("Two loops, 20 mirrored frames among 80", "yes", (loops(20, n) for n in SEEDS)),
        ("Two loops, 80 frames from outside", "no", (loops(0, n) for n in SEEDS)),
    )
    error = max(abs(diagnosis.inception_v / INCEPTION_V - 1) for diagnosis in rising)
    yield (
        "Other voltages",
        f"{verdicts(trials)}\nUnder impulses, inception is within {error:.1%}.\n",
    )


def under(voltage, made):
    return diagnose(made.signal, fs=made.fs, sync=made.sync, voltage=voltage)


def loops(mirrored, seed):
    frames = [simulate.pairs(mirrored, discharge=True, seed=seed)]
    frames.append(simulate.pairs(80 - mirrored, discharge=False, seed=seed))
    return diagnose(Recording(np.concatenate(frames), 1.25e9), loops=(0, 1))
