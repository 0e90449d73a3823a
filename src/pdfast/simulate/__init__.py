"""Seeded discharges, interference and background noise, in volts.

The same arguments always give the same samples. Different functions draw independent
samples from one seed, so ``noise(n)`` and ``discharges(n)`` share no noise.
"""

from pdfast.simulate._cable import cable
from pdfast.simulate._factory import calibrator, ramp
from pdfast.simulate._loops import pairs
from pdfast.simulate._machines import MACHINES
from pdfast.simulate._record import TRIGGER, Simulation, record
from pdfast.simulate._sites import SITES
from pdfast.simulate._trains import direct_voltage, impulses, steady_corona
from pdfast.simulate._waveforms import DISCHARGES
from pdfast.simulate._windows import discharges, noise

__all__ = [
    "DISCHARGES",
    "MACHINES",
    "SITES",
    "TRIGGER",
    "Simulation",
    "cable",
    "calibrator",
    "direct_voltage",
    "discharges",
    "impulses",
    "noise",
    "pairs",
    "ramp",
    "record",
    "steady_corona",
]
