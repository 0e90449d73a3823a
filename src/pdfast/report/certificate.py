"""The certificate of a test against a limit, which is the report's first page."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pdfast import plots
from pdfast._units import date_text, quantity
from pdfast.acquire.calibration import Calibration
from pdfast.acquire.meter import band_text
from pdfast.decide.acceptance import Acceptance, gravest_test
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.testing import draw_steps
from pdfast.report import wording
from pdfast.report.figures import LOW, Picture, picture
from pdfast.series.series import Series
from pdfast.setup import PARTICULARS

_WIDE_BAND_HZ = 30e3, 1e6  # the corners of an instrument's wide band usually lie within these
_NEAR_THE_LIMIT = 2  # A calibrator's charge suits a limit within this factor.

Table = list[dict[str, str]]  # each row by the columns' titles


@dataclass(frozen=True, eq=False)
class Certificate:
    test: Acceptance
    particulars: dict[str, str]
    procedure: dict[str, str]
    phases: Table
    calibrations: Table
    notes: list[str]
    pictures: list[Picture]


def certificate_of(series: Series, asset: str) -> Certificate | None:
    if series.test is None:
        return None
    test, counted = series.test
    diagnoses = [capture.diagnosis for capture in counted if capture.diagnosis]
    phases = defaultdict(list)
    for channel in (channel for diagnosis in diagnoses for channel in diagnosis.channels):
        phases[channel.channel].append(channel)
    first, scales = diagnoses[0], [channels[0].calibration for channels in phases.values()]
    calibrations = [scale for scale in scales if isinstance(scale, Calibration)]
    is_one = len(series.captures) == 1
    particulars = {"Object": asset} | {
        title: first.particulars.get(name, "") for name, title in PARTICULARS.items()
    }
    particulars["Recorded"] = date_text(first.pulses.acquisition.date)
    if is_one:
        particulars["Capture"] = f"{counted[0].path} ({first.capture_id})".strip()
    else:
        particulars["Captures"] = (
            f"{len(counted):,} of {wording.counted(len(series.captures), 'file')}"
        )
    return Certificate(
        test,
        particulars,
        _procedure(test, first),
        _without_blanks([_phase(name, channels) for name, channels in phases.items()]),
        _without_blanks([calibration.description() for calibration in calibrations]),
        list(dict.fromkeys(_notes(test, calibrations, first))),
        _pictures(first) if is_one else _pictures_of_steps(series),
    )


def _procedure(test: Acceptance, first: Diagnosis) -> dict[str, str]:
    unit = first.pulses.acquisition.voltage_unit
    facts = {
        "Limit": wording.figure(test.limit_pc, "pC"),
        "Test voltage": wording.figure(test.test_voltage_v, "V"),
        "Hold": wording.figure(test.hold_s, "s"),
        "Pulses allowed": wording.NO_FIGURE
        if test.allowed_pulses is None
        else f"{test.allowed_pulses:,}",
        f"Voltage reached, {first.watch.voltage_figure}": wording.figure(test.voltage_v, unit)
        if test.stage
        else "not recorded",
        "Held for": wording.figure(test.held_s, "s"),
        "Time read": wording.figure(test.watched_s, "s"),
    }
    return {title: text for title, text in facts.items() if text != wording.NO_FIGURE}


def _phase(name: str, channels: Sequence[Diagnosis]) -> dict[str, str]:
    """One channel, through the captures that count."""
    test = gravest_test([channel.acceptance for channel in channels if channel.acceptance])
    unit = channels[0].pulses.acquisition.voltage_unit
    voltages = {
        title: wording.figure(np.fmin.reduce([getattr(one, name) for one in channels]), unit)
        for title, name in (("Inception", "inception_v"), ("Extinction", "extinction_v"))
    }
    return {"Channel": name} | wording.readings(test) | voltages | {"Outcome": test.headline}


def _without_blanks(rows: Table) -> Table:
    titles = dict.fromkeys(
        title for row in rows for title, text in row.items() if text not in ("", wording.NO_FIGURE)
    )
    return [{title: row.get(title, "") for title in titles} for row in rows]


def _notes(
    test: Acceptance, calibrations: Sequence[Calibration], first: Diagnosis
) -> Iterator[str]:
    for calibration in calibrations:
        (low, high), charge = calibration.band, calibration.charge_pc
        if low < _WIDE_BAND_HZ[0] or high > _WIDE_BAND_HZ[1]:
            own, usual = band_text(calibration.band), band_text(_WIDE_BAND_HZ)
            yield (
                f"The band of {own} reaches beyond {usual}, "
                "in which limits are usually stated. The reading may differ from an instrument's."
            )
        if abs(math.log(charge / test.limit_pc)) > math.log(_NEAR_THE_LIMIT) + 1e-9:
            yield (
                f"The calibrator's charge of {quantity(charge, 'pC')} is far from the limit. "
                "One from half the limit to twice it checks the circuit where it matters."
            )
    if not calibrations and math.isfinite(test.charge_pc):
        yield wording.sizes_note(first) or "The charges are the instrument's own."
    if first.review and any(edit.pulses for edit in first.review.edits):
        share = f"{quantity(100 * test.excused_share, '')}% of the time that was read"
        excused = share if calibrations else "the pulses that it names"
        yield f"A review has excused {excused}. Its edits are listed after this page."


def _pictures(diagnosis: Diagnosis) -> list[Picture]:
    pictures, test = [], diagnosis.acceptance
    if np.isfinite(diagnosis.watch.voltage.values).any():
        pictures.append(picture("The voltage over time", plots.voltage, diagnosis, size=LOW))
    if test and len(test.time_s):
        pictures.append(picture("The reading over time", plots.reading, diagnosis, size=LOW))
    elif test and test.pulses_over is not None:
        pictures.append(picture("The pulses over time", plots.over_time, diagnosis, size=LOW))
    return pictures


def _pictures_of_steps(series: Series) -> list[Picture]:
    shown = ["voltage"] * (series.voltage_unit is not None) + ["reading"]
    return [
        picture(f"The {what} of each file", draw_steps, series, what, size=LOW) for what in shown
    ]
