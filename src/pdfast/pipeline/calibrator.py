"""Picocoulombs, from a recording of a calibrator's pulses."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pdfast import _core
from pdfast._arguments import number
from pdfast._arrays import Floats, Indices
from pdfast._releasing import releasing_on_error
from pdfast.acquire.cable import traces_of
from pdfast.acquire.calibration import Calibration, are_counts
from pdfast.acquire.channels import listed, sensors_and_sync
from pdfast.acquire.charges import fault_of_band, fault_of_tilt, overlapping, tilt_of
from pdfast.acquire.inputs import Input, kernel_samples, opened
from pdfast.acquire.meter import Band, Readings, band_text, checked_band
from pdfast.acquire.recordings import pulses_of
from pdfast.acquire.reflections import first_lobe, peaks_in
from pdfast.data.cutting import Trigger
from pdfast.data.measures import figures_of, measure
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording, is_named
from pdfast.separate.calibrator import calibrator_rows
from pdfast.separate.echoes import LONGEST_DELAY_S
from pdfast.setup import CUTTING, Setup

_MOST_ERROR = 0.04  # the standard error that noise may give the calibration
# A pulse that stays over half its peak for under this many cycles of the upper corner is not slow.
_FAST_CYCLES = 0.08
# The mean trace is of this many pulses, lasts this many round trips, and has this many samples.
_AVERAGED, _TRIPS, _SHORTEST_TRACE, _TRACE_SAMPLES = 64, 2.6, 256, 2**15
_ANOTHER_WAY = "Choose another band (--band), or scale heights by a plain number (pc_per_unit)"


@releasing_on_error
def charge_scale(
    source: Input, *, charge_pc: float, band: Sequence[float] | None = None, **options: Any
) -> Calibration:
    """A calibration, to give to `diagnose` as `pc_per_unit`.

    A charge is then the peak of a pulse after a band-pass, over that of the calibrator's pulses.
    Their reflections in a cable are left out.

    Args:
        source: a recording of a calibrator's pulses, taken through the circuit and with the
            settings of the measurement.
        charge_pc: the charge of each pulse, in picocoulombs.
        band: the lower and upper corners in hertz. The default is 100 to 500 kHz.
        options: those of `cut`. The trigger is "auto" unless one is given.

    Returns:
        A Calibration, which `save` can keep. `diagnose` refuses it for a capture with another
        channel, sample rate or unit.

    >>> from pdfast import simulate
    >>> record = simulate.calibrator(100_000, volts=0.05)
    >>> round(charge_scale(record.signal, fs=record.fs, charge_pc=100).pc_per_height, -2)
    2000.0
    """
    charge, band = number(charge_pc, "charge_pc"), checked_band(band)
    for name in options.keys() - CUTTING:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    setup = Setup(**options)
    with opened(source, setup.fs, setup.layout, setup.phases, setup.columns) as content:
        calibration = _calibration(content, setup, charge, band)
    return _from(source, calibration)


def calibrations_for(
    setup: Setup,
    calibrators: Input | Sequence[Input],
    charge_pc: float,
    band: Any,
    trigger: Trigger = "auto",
) -> tuple[Calibration, ...]:
    """From recordings that are read as the set-up's captures are, and triggered on their own.

    If they have several channels, the first is of the first channel that is judged, and so on.
    """
    is_list = isinstance(calibrators, list | tuple) and not any(
        isinstance(one, int | float) for one in calibrators[:1]
    )
    sources: Any = calibrators if is_list else [calibrators]
    charge, band, model = number(charge_pc, "charge_pc"), checked_band(band), setup.model
    trained = [name for name in model.cutting_.channels if is_named(name)] if model else []
    calibrations = []
    for place, source in enumerate(sources):
        with opened(source, setup.fs, setup.layout, None, setup.columns) as content:
            channel = None
            if isinstance(content, Recording) and len(content.channels) > 1:
                named = listed(setup.channel) or trained
                channels = named or sensors_and_sync(content, range(len(content.channels)))[0]
                if len(channels) != len(sources):
                    raise ValueError(
                        "say with channel= (--channel) which channel was calibrated, or give one "
                        "calibrator's recording for each channel, in their order"
                    )
                channel = channels[place]
            calibration = _calibration(
                content, Setup(channel=channel, trigger=trigger), charge, band
            )
        calibrations.append(_from(source, calibration))
    return tuple(calibrations)


def _from(source: Input, calibration: Calibration) -> Calibration:
    is_file = isinstance(source, str | os.PathLike)
    return replace(calibration, file=os.path.basename(source) if is_file else "")  # type: ignore[arg-type]


def _calibration(
    content: Recording | Pulses, setup: Setup, charge: float, band: Band
) -> Calibration:
    pulses, readings = pulses_of(content, setup, band)
    rows = calibrator_rows(pulses)
    # Equal pulses pile up at one value, as clipped ones do, so only a flat top counts here.
    clipped = (
        pulses.clipped if pulses.waveforms is None else measure(pulses.waveforms, 1)["clipped"]
    )
    if clipped[rows].mean() > 0.5:
        raise ValueError(
            "the calibrator's pulses are clipped: use a smaller charge or a wider range"
        )
    if isinstance(readings, str):
        raise ValueError(f"the calibrator gives no charge: {readings}. {_ANOTHER_WAY}")
    area = readings.mean_area(rows, np.sign(pulses.height[rows]))
    if fault := _fault(pulses, rows, readings, band, area):
        raise ValueError(f"the calibrator gives no charge: {fault}. {_ANOTHER_WAY}")
    # Reflections within the filter's response tilt the spectrum in a way that no discharge shares.
    is_comb = overlapping(pulses.time_s, readings.resolution_s)[rows].mean() > 0.5
    tilt, levels = tilt_of(readings, rows)[0], readings.levels[np.isfinite(readings.levels)]
    # The noise of a converter that mostly lies still comes and goes with its offset.
    levels = levels[:0] if np.mean(np.diff(np.asarray(pulses)[rows, :16]) == 0) > 0.5 else levels
    trace, halvings = _mean_trace(content, pulses[rows])
    assert pulses.fs
    return Calibration(
        channel=", ".join(pulses.acquisition.channels),
        fs=pulses.fs,
        unit=pulses.unit,
        is_counts=are_counts(pulses.unit, np.asarray(pulses).dtype),
        band=band,
        charge_pc=charge,
        background_pc=charge / area * readings.noise,
        file="",
        date=pulses.acquisition.date,
        pc_per_height=charge / float(abs(pulses.height[rows]).mean()),
        pc_per_area=charge / area,
        level_pc=charge / area * float(np.median(levels)) if len(levels) else 0,
        tilt=min(tilt, 1) if is_comb else tilt,
        trace=trace,
        trace_halvings=halvings,
    )


def _mean_trace(content: Recording | Pulses, pulses: Pulses) -> tuple[tuple[float, ...], int]:
    """The calibrator's pulse for as long as it has echoes, or nothing; and its rate's halvings."""
    assert pulses.fs
    if not (isinstance(content, Recording) and pulses.acquisition.searched):
        frames = np.asarray(pulses)
        rows, crests = np.arange(len(pulses)), measure(frames)["sample"]
    else:
        index = content.channels.index(pulses.acquisition.channels[0])
        frames, rows, crests = (
            kernel_samples(content.samples)[:, index],
            pulses.frame,
            pulses.sample,
        )
    period = np.diff(crests)[np.diff(rows) == 0].min(initial=frames.shape[1])
    longest = min(0.8 * period, _TRIPS * LONGEST_DELAY_S * pulses.fs)

    def mean(after: float) -> tuple[Floats, int]:
        halvings = max(math.ceil(math.log2(after / _TRACE_SAMPLES)), 0)
        before = math.ceil(after / 2**halvings / 7)
        some = np.argsort(crests + after > frames.shape[1], kind="stable")[
            : min(len(rows) - 1, _AVERAGED)
        ]
        levels, plan = (
            (pulses.amplitude[some], pulses.baseline[some]),
            _core.TracePlan(halvings, before, 8 * before),
        )
        return traces_of(frames, rows[some], crests[some], levels, plan).mean(
            axis=0, dtype=float
        ), halvings

    trace, halvings = mean(max(longest, _SHORTEST_TRACE))
    first = first_lobe(trace, len(trace) // 8)
    delays = [peak.place - first.crest for peak in peaks_in(trace, first) if peak.is_apart]
    if not delays:
        return (), 0
    trace, halvings = mean(
        max(min(_TRIPS * max(delays[:4]) * 2**halvings, longest), _SHORTEST_TRACE)
    )
    return tuple(trace.round(6).tolist()), halvings


def _fault(pulses: Pulses, rows: Indices, readings: Readings, band: Band, area: float) -> str:
    if fault := fault_of_band(pulses, figures_of(np.asarray(pulses))["area"], rows, readings, band):
        return fault
    if not _is_fast(pulses[rows], band) and (fault := fault_of_tilt(readings, rows, band, 1)):
        return fault
    if readings.noise / 3 / len(rows) ** 0.5 > _MOST_ERROR * area:
        return f"its pulses hardly stand above the background in the band of {band_text(band)}"
    return ""


def _is_fast(pulses: Pulses, band: Band) -> bool:
    """Whether the main lobe is short. Any tilt of the spectrum is then the circuit's."""
    levelled = np.asarray(pulses) - pulses.baseline[:, None]
    mean = abs(np.sign(pulses.height) @ levelled)
    lows, peak = np.flatnonzero(mean < mean.max() / 2), mean.argmax()
    width = lows[lows > peak].min(initial=len(mean)) - lows[lows < peak].max(initial=-1) - 2
    return bool(width * band[1] < _FAST_CYCLES * (pulses.fs or 0))
