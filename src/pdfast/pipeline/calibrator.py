"""Picocoulombs, from a recording of a calibrator's pulses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number
from pdfast._releasing import releasing_on_error
from pdfast.acquire.calibration import ChargeScale, fault_of_pulses, tilt_of
from pdfast.acquire.channels import is_named, listed, sensors_and_sync
from pdfast.acquire.inputs import Input, opened
from pdfast.acquire.meter import band_text, checked_band
from pdfast.acquire.recordings import pulses_of
from pdfast.data.measures import figures_of, measure
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.setup import CUTTING, Setup

_FEWEST_PULSES = 3
# The pulses count as equal if this share of them lie this close to their median.
_EQUAL_SHARE, _EQUAL_WITHIN = 0.8, 0.1
_MOST_ERROR = 0.04  # the standard error that noise may give the calibration
_ANOTHER_WAY = "Choose another band (--band), or scale heights by a plain number (pc_per_unit)"


@releasing_on_error
def charge_scale(
    source: Input, *, charge_pc: float, band: Sequence[float] | None = None, **options: Any
) -> ChargeScale:
    """A calibration, to give to `diagnose` as `pc_per_unit`.

    A charge is then the peak of a pulse after a band-pass, over that of the calibrator's pulses.

    Args:
        source: a recording of a calibrator's pulses, taken through the circuit and with the
            settings of the measurement.
        charge_pc: the charge of each pulse, in picocoulombs.
        band: the lower and upper corners in hertz. The default is 100 to 500 kHz.
        options: those of `cut`. The trigger is "auto" unless one is given.

    Returns:
        A float: the calibrator's picocoulombs for each unit of its height. It remembers the band,
        the sample rate and the unit, and `diagnose` refuses it for a capture with others.

    >>> from pdfast import simulate
    >>> record = simulate.calibrator(100_000, volts=0.05)
    >>> round(charge_scale(record.signal, fs=record.fs, charge_pc=100), -2)
    2000.0
    """
    charge, band = number(charge_pc, "charge_pc"), checked_band(band)
    for name in options.keys() - CUTTING:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    setup = Setup(**options)
    with opened(source, setup.fs, setup.layout, setup.phases, setup.columns) as content:
        pulses, readings = pulses_of(content, setup, band)
        rows = np.flatnonzero(_are_equal(pulses))
        if isinstance(readings, str):
            raise ValueError(f"the calibrator gives no charge: {readings}. {_ANOTHER_WAY}")
        area = readings.mean_area(rows, np.sign(pulses.height[rows]))
        fault = fault_of_pulses(
            pulses, figures_of(np.asarray(pulses))["area"], rows, readings, band, 1
        )
        if not fault and readings.noise / 3 / len(rows) ** 0.5 > _MOST_ERROR * area:
            fault = f"its pulses hardly stand above the background in the band of {band_text(band)}"
        if fault:
            raise ValueError(f"the calibrator gives no charge: {fault}. {_ANOTHER_WAY}")
    per_height = charge / abs(pulses.height[rows]).mean()
    return ChargeScale(
        per_height, pulses.fs, pulses.unit, band, charge / area, tilt_of(readings, rows)[0]
    )


def calibration_for(setup: Setup, calibrator: Input, charge_pc: float, band: Any) -> ChargeScale:
    """From a calibrator's recording that is read as the set-up's captures are."""
    model = setup.model
    trained = [name for name in model.cutting_.channels if is_named(name)] if model else []
    named = listed(setup.channel) or trained
    with opened(calibrator, setup.fs, setup.layout, None, setup.columns) as content:
        channel = None
        if isinstance(content, Recording) and len(content.channels) > 1:
            channel = named or sensors_and_sync(content, range(len(content.channels)))[0]
            if len(channel) != 1:
                raise ValueError("say with channel= (--channel) which channel was calibrated")
        trigger = (model.cutting_.level or "auto") if model else setup.trigger
        return charge_scale(
            content, charge_pc=charge_pc, band=band, channel=channel, trigger=trigger
        )


def _are_equal(pulses: Pulses) -> NDArray[np.bool_]:
    """Refuses pulses that are too few, unequal or clipped."""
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
    return equal
