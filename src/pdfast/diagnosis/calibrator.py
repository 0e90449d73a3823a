"""Picocoulombs, from a recording of a calibrator's pulses."""

from typing import Any, Self

import numpy as np

from pdfast._arguments import number, same_rate
from pdfast.data.measures import measure
from pdfast.data.pulses import Pulses
from pdfast.finding.cut import cut
from pdfast.finding.inputs import Input

_FEWEST_PULSES = 3
# The pulses count as equal if this share of them lie this close to their median.
_EQUAL_SHARE, _EQUAL_WITHIN = 0.8, 0.1


class ChargeScale(float):
    """Picocoulombs for each unit of height, with the `fs` and the `unit` that it holds for."""

    fs: float | None
    unit: str

    def __new__(cls, value: float, fs: float | None = None, unit: str = "") -> Self:
        scale = super().__new__(cls, value)
        scale.fs, scale.unit = fs, unit
        return scale

    def require_fit(self, pulses: Pulses) -> None:
        """A pulse's height depends on how fast it is sampled."""
        if not same_rate(self.fs, pulses.fs):
            raise ValueError(
                f"the sample rate is {pulses.fs:g} Hz, but the calibrator's is {self.fs:g} Hz: "
                "record both with the same settings"
            )
        if self.unit and pulses.unit and self.unit != pulses.unit:
            raise ValueError(
                f"the samples are in {pulses.unit}, but the calibrator's in {self.unit}"
            )


def charge_scale(source: Input, *, charge_pc: float, **options: Any) -> ChargeScale:
    """Picocoulombs for each unit of height, to give to `diagnose` as `pc_per_unit`.

    Args:
        source: a recording of a calibrator's pulses, taken through the circuit and with the
            settings of the measurement.
        charge_pc: the charge of each pulse, in picocoulombs.
        options: those of `cut`. The trigger is "auto" unless one is given.

    Returns:
        A float. It remembers the recording's sample rate and unit, and `diagnose` refuses it
        for a capture with others.

    >>> from pdfast import simulate
    >>> record = simulate.calibrator(100_000, volts=0.05)
    >>> round(charge_scale(record.signal, fs=record.fs, charge_pc=100), -2)
    2000.0
    """
    charge = number(charge_pc, "charge_pc")
    options.setdefault("trigger", "auto")
    pulses = cut(source, **options)
    sizes = abs(pulses.height)
    if len(sizes) < _FEWEST_PULSES:
        raise ValueError(
            f"the calibrator's recording shows {len(sizes)} pulses, and it takes {_FEWEST_PULSES}"
        )
    median = np.median(sizes)
    equal = abs(sizes - median) < _EQUAL_WITHIN * median
    if equal.mean() < _EQUAL_SHARE:
        raise ValueError(
            f"the calibrator's recording is not of equal pulses: only {equal.mean():.0%} are "
            f"within {_EQUAL_WITHIN:.0%} of their median. If smaller interference is among them, "
            "give a trigger level above it"
        )
    # Equal pulses pile up at one value, as clipped ones do, so only a flat top counts here.
    clipped = (
        pulses.clipped if pulses.waveforms is None else measure(pulses.waveforms, 1)["clipped"]
    )
    if clipped[equal].mean() > 0.5:
        raise ValueError(
            "the calibrator's pulses are clipped: use a smaller charge or a wider range"
        )
    return ChargeScale(charge / sizes[equal].mean(), pulses.fs, pulses.unit)
