"""A capture's values in words, for the page."""

import math

import numpy as np

from pdfast._units import date_text, quantity
from pdfast.acquire.calibration import Calibration
from pdfast.acquire.meter import band_text
from pdfast.data.pulses import Acquisition
from pdfast.data.recording import listing
from pdfast.decide.acceptance import Acceptance
from pdfast.decide.source import Source
from pdfast.decide.whereabouts import whereabouts
from pdfast.measure.inception import SAME_VOLTAGE
from pdfast.measure.magnitudes import Magnitudes
from pdfast.pipeline.result import Diagnosis
from pdfast.series.matching import Track
from pdfast.series.records import KnownSource

NO_FIGURE = "\N{EN DASH}"
OUTCOMES = {
    "found": "PD found",
    "suspected": "Possible PD",
    "unknown": "No verdict",
    "clear": "None found",
}
_NATURES = {"pd": "Discharge", "unclear": "Unclear", "interference": "Interference"}
_ARBITRARY = "Their zero is arbitrary, so no voltage is drawn and no kind is named."
_SINE = "The grey sine is the voltage, not to scale."
_PHASE_ORIGINS = {
    "sync": "Phases follow the voltage on {sync}{hertz}. 0° is its rising zero crossing. " + _SINE,
    "instrument": "Phases are the instrument's own, with 0° taken as the rising zero crossing. "
    + _SINE,
    "hum": "Phases follow the mains hum on {sync}{hertz}. " + _ARBITRARY,
    "times": "There was no sync, so phases come from folding the pulses' times{hertz}. "
    + _ARBITRARY,
    "": "The pulses have no phase, so there is no phase-resolved pattern (PRPD). "
    "For one, record the voltage as a sync.",
}
_WITHOUT_PHASE = {
    "dc": "The voltage is direct, so a source is tested against its level and not its phase.",
    "impulse": "A source is tested against the voltage's edges, without their own ringing.",
}
_MAGNITUDES = {
    "count": "Pulses",
    "clipped": "Clipped",
    "overlapped": "Overlapping in the filter",
    "largest": "Largest",
    "q95": "95th percentile",
    "qm": "Qm (10 a second)",
    "rate_hz": "Pulses a second",
    "per_cycle": "Pulses a cycle",
    "current_a": "Average current",
    "quadratic_rate": "Quadratic rate, C²/s",
}
_OWN_UNITS = {"rate_hz": "", "per_cycle": "", "current_a": "A", "quadratic_rate": ""}
_OF_DISCHARGES_ONLY = ("current_a", "quadratic_rate")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].removesuffix('.')}."


def figure(value: float, unit: str, is_lower_bound: bool = False) -> str:
    if math.isnan(value):
        return NO_FIGURE
    value += 0.0  # This turns -0 into 0.
    return ("≥ " * is_lower_bound + quantity(value, unit)).replace(" ", "\N{NO-BREAK SPACE}")


def magnitude(magnitudes: Magnitudes, name: str) -> str:
    value = getattr(magnitudes, name)
    if isinstance(value, int):
        return f"{value:,}"
    return figure(value, _OWN_UNITS.get(name, magnitudes.unit), name in magnitudes.lower_bounds)


def magnitude_rows(source: Source) -> dict[str, list[str]]:
    """For all its pulses, the positive and the negative. Rows with nothing to say are left out."""
    whole = source.magnitudes
    return {
        title: [magnitude(part, name) for part in (whole, whole.positive, whole.negative) if part]
        for name, title in _MAGNITUDES.items()
        if getattr(whole, name) > 0
        and not (source.nature == "interference" and name in _OF_DISCHARGES_ONLY)
    }


def nature(source: Source | KnownSource | Track) -> str:
    if isinstance(source, Source) and source.place.is_outside and source.nature == "interference":
        return "Outside"
    return _NATURES[source.nature] + (f" ({source.kind})" if source.kind else "")


def left_out(diagnosis: Diagnosis, has_others: object) -> list[str]:
    """The possible reasons why some pulses belong to no source."""
    edits = diagnosis.review.edits if diagnosis.review else ()
    kinds = {
        "ignored by the review": any(edit.action.startswith("Ignored") for edit in edits),
        "echoes": any(source.echo_delay_s for source in diagnosis.sources),
        "flat": (diagnosis.pulses.height == 0).any(),
        "earlier or larger on another channel": has_others,
    }
    return [words for words, is_there in kinds.items() if is_there] or ["echoes"]


def voltage_note(diagnosis: Diagnosis) -> str:
    return _WITHOUT_PHASE.get(diagnosis.watch.voltage_kind) or phase_origin(
        diagnosis.pulses.acquisition
    )


def phase_origin(acquisition: Acquisition) -> str:
    name = acquisition.sync_name
    lag = (
        f" This channel's phases are those of a voltage {acquisition.phase_offset:g}° behind that."
    )
    return (_PHASE_ORIGINS[acquisition.phase_from] + lag * bool(acquisition.phase_offset)).format(
        sync=f"channel {name}" if name.isdecimal() else name or "the sync",
        hertz=f", at {acquisition.mains_hz:.2f} Hz" if acquisition.mains_hz else "",
    )


def capture_facts(path: str, diagnosis: Diagnosis) -> dict[str, str]:
    """What identifies a capture. What is unknown is left out."""
    pulses, first = diagnosis.pulses, diagnosis.channels[0].pulses
    acquisition, figure_of_voltage = pulses.acquisition, diagnosis.watch.voltage_figure
    facts = {
        "File": path,
        f"Channel{'s' * (len(acquisition.channels) > 1)}": ", ".join(acquisition.channels),
        "Recorded": date_text(acquisition.date),
        "Length": first.duration_s and quantity(first.duration_s, "s"),
        "Sample rate": pulses.fs and quantity(pulses.fs, "S/s"),
        "Sync, as recorded": acquisition.sync_rms
        and f"{quantity(acquisition.sync_rms, acquisition.sync_unit)} {figure_of_voltage}",
        "Divider": acquisition.divider != 1 and f"{acquisition.divider:,g} to 1",
        "Calibration": "; ".join(dict.fromkeys(map(calibration, diagnosis.channels))),
        "Not read from the file": listing(acquisition.left_out),
        "Capture id": diagnosis.capture_id,
    }
    return {name: str(value) for name, value in facts.items() if value}


def calibration(diagnosis: Diagnosis) -> str:
    scale = diagnosis.calibration
    if isinstance(scale, Calibration):
        return f"charge, in the band of {band_text(scale.band)}"
    return (
        f"heights times {quantity(scale, 'pC')} per {diagnosis.pulses.unit or 'unit'}"
        if scale
        else ""
    )


def sizes_note(diagnosis: Diagnosis) -> str:
    """What the sizes are, and how far they can be trusted."""
    scale = diagnosis.calibration
    if diagnosis.no_charge:
        return f"There is no charge, since {diagnosis.no_charge}. Sizes are heights."
    if isinstance(scale, Calibration):
        return f"Sizes are charges: each pulse's peak in the band of {band_text(scale.band)}."
    if scale:
        return (
            "Sizes are heights times a plain number. They are charges only for pulses of the shape "
            "that gave that number."
        )
    if not diagnosis.unit:
        return "The capture gives no unit, so sizes are the numbers as recorded."
    uncalibrated = (
        "Sizes are not calibrated as charge, so they compare only with those of the same set-up."
    )
    return "" if diagnosis.unit == "pC" else uncalibrated


def charge_note(source: Source) -> str:
    sizes = source.magnitudes
    if source.no_charge:
        return f"It has no charge, since {source.no_charge}."
    if not sizes.overlaps_matter:
        return ""
    return (
        f"{sizes.overlapped:,} of its {sizes.count:,} pulses overlap another in the filter, "
        "so their charges may be too high or too low. A wider band separates them."
    )


def place_note(source: Source, diagnosis: Diagnosis) -> str:
    """Where it is, when it reaches each channel, and its charge there."""
    place, notes = source.place, []
    if where := whereabouts(place, diagnosis.cable):
        notes.append(f"It lies {where}.")
    elif diagnosis.cable and not place.is_outside:
        notes.append("No echo shows where it lies along the cable.")
    if (at_defect := source.at_defect_pc) > 0:
        measured, there = (figure(size, "pC") for size in (source.magnitudes.q95, at_defect))
        notes.append(
            f"Its charges are given as they were measured at the near end. The 95th percentile of "
            f"{measured} was {there} at the defect."
        )
    if len(place.arrival_s) > 1:
        order = sorted(place.arrival_s.items(), key=lambda arrival: arrival[1])
        later = ", ".join(f"{name} {figure(seconds, 's')}" for name, seconds in order[1:])
        notes.append(f"It reaches {order[0][0]}, and then {later} later.")
    return " ".join(notes)


def voltage_facts(diagnosis: Diagnosis) -> dict[str, str]:
    """The test voltage, and where discharges start and stop. What is unknown is left out."""
    unit, levels = diagnosis.pulses.acquisition.voltage_unit, diagnosis.watch.voltage[1]
    levels = levels[np.isfinite(levels)]
    low, high = (figure(f(levels), unit) if len(levels) else NO_FIGURE for f in (np.min, np.max))
    steady = figure(float(np.median(levels)), unit) if len(levels) else NO_FIGURE
    facts = {
        f"Test voltage, {diagnosis.watch.voltage_figure}": f"{low} to {high}"
        if is_ramp(diagnosis)
        else steady,
        "Inception": figure(diagnosis.inception_v, unit),
        "Extinction": figure(diagnosis.extinction_v, unit),
    }
    return {name: value for name, value in facts.items() if value != NO_FIGURE}


def is_ramp(diagnosis: Diagnosis) -> bool:
    levels = diagnosis.watch.voltage[1]
    return bool(
        np.fmax.reduce(levels, initial=0) > SAME_VOLTAGE * np.fmin.reduce(levels, initial=np.inf)
    )


def reading(test: Acceptance) -> str:
    return (
        "under " + figure(test.under_pc, "pC")
        if test.under_pc > 0
        else figure(test.charge_pc, "pC")
    )


def readings(test: Acceptance) -> dict[str, str]:
    counted = (
        {}
        if test.pulses_over is None
        else {
            "Pulses over the limit": f"{test.pulses_over:,}",
            "Accumulated charge": figure(test.accumulated_pc, "pC"),
        }
    )
    return counted | {
        "Largest pulse" if counted else "Reading": reading(test),
        "With interference": figure(test.with_interference_pc or math.nan, "pC"),
        "Background": figure(test.background_pc, "pC"),
    }


def test_facts(diagnosis: Diagnosis) -> dict[str, str]:
    """Any readings, and the voltages."""
    return (readings(diagnosis.acceptance) if diagnosis.acceptance else {}) | voltage_facts(
        diagnosis
    )


def health_facts(diagnosis: Diagnosis) -> dict[str, str]:
    health, pulses, verdict = diagnosis.health, diagnosis.pulses, diagnosis.verdict
    # Without a verdict, no sensitivity can be stated.
    scale = math.nan if verdict.outcome == "unknown" else 1
    watch, seen = diagnosis.watch, scale * verdict.sensitivity
    span = f"{figure(health.low, pulses.unit)} to {figure(health.high, pulses.unit)}"
    clipped = f"{pulses.clipped.sum():,} of {len(pulses):,}"
    facts = {
        "Smallest pulse that would be seen, even a slow one": figure(seen, diagnosis.unit),
        "The same for a fast pulse, of one sample": figure(
            scale * verdict.fast_sensitivity, diagnosis.unit
        ),
        "Time not watched": figure(watch.lost_s or math.nan, "s"),
        "Cycles of the sync that are clipped": _percent(watch.sync_clipped_share or math.nan),
        "Widest range of phases not watched": _degrees(watch.unwatched_deg),
        "Swell of the background with the mains": _percent(round(watch.swell, 2)),
        "Background noise, RMS": figure(health.noise_rms, pulses.unit),
        "Hum and drift, RMS": figure(health.hum_rms, pulses.unit),
        "Range of the samples examined": NO_FIGURE if math.isnan(health.low) else span,
        "Share that is flat": _percent(health.flat_share),
        "Share of the samples that is clipped": _percent(health.clipped_share),
        # A list of amplitudes does not show whether they were clipped.
        "Clipped pulses": clipped if len(pulses) and pulses.cutting else NO_FIGURE,
    }
    return {name: value for name, value in facts.items() if value != NO_FIGURE}


def _degrees(degrees: float) -> str:
    return f"{degrees:.0f}°" if degrees >= 1 else NO_FIGURE


def _percent(share: float) -> str:
    return NO_FIGURE if math.isnan(share) else f"{quantity(100 * share, '')}%"
