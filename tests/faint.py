"""The faint-discharge test, which the benchmarks use too."""

import numpy as np


def switchgear(folder):
    """One measured set's noise pulses and discharges."""
    pulses, labels = np.loadtxt(folder / "waveform.csv"), np.loadtxt(folder / "labels.txt", str)
    return pulses[labels == "noise"], pulses[labels == "pd"]


def riding(discharges, noise, decibels):
    """Each discharge added to a noise pulse, scaled to this ratio of their energies."""
    discharges, noise = (x - x.mean(axis=1, keepdims=True) for x in (discharges, noise))
    under = noise[np.arange(len(discharges)) % len(noise)]
    ratio = np.linalg.norm(under, axis=1) / np.linalg.norm(discharges, axis=1)
    return under + 10 ** (decibels / 20) * ratio[:, None] * discharges
