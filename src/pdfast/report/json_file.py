"""Verdicts, sources and magnitudes as JSON. docs/report.md gives the schema."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pdfast import __version__
from pdfast.acquire.calibration import Calibration, band_of, per_height
from pdfast.decide.source import Source
from pdfast.measure.magnitudes import Magnitudes
from pdfast.pipeline.files import FileResult
from pdfast.pipeline.result import Diagnosis
from pdfast.report.overview import verdict_counts
from pdfast.review.record import Reviewed
from pdfast.series.series import Series
from pdfast.series.survey import Finding, survey
from pdfast.setup import PARTICULARS

SCHEMA_VERSION = 1

# The keys are listed, so that a new attribute does not change the schema unnoticed.
_VERDICT = "outcome pd_present headline reason advice channel sensitivity fast_sensitivity p_value"
_WATCH = "voltage_kind lost_s unwatched_deg swell sync_clipped_share"
_HEALTH = "noise_rms hum_rms low high flat_share clipped_share is_slow_wave"
_ACQUISITION = "phase_from mains_hz sync_name sync_rms sync_unit divider phase_offset"
_ACCEPTANCE = (
    "outcome reason advice limit_pc test_voltage_v hold_s charge_pc under_pc with_interference_pc "
    "background_pc voltage_v held_s watched_s excused_share "
    "allowed_pulses pulses_over accumulated_pc"
)
_CALIBRATION = "charge_pc background_pc file"
_SOURCE = (
    "number nature kind reasons also_on is_new echo_delay_s no_charge ruled "
    "inception_v extinction_v distance_m distance_error_m at_defect_pc"
)
_REVIEW = "engineer test_voltage sensor comment"
_EDIT = "action reason channel pulses before"
_MAGNITUDES = (
    "unit count clipped overlapped overlaps_matter "
    "largest q95 qm lower_bounds rate_hz per_cycle current_a quadratic_rate"
)

Object = dict[str, Any]


def render_json(results: Sequence[FileResult], *, asset: str = "", is_survey: bool = False) -> str:
    """The text of the JSON file. It is ASCII, and what is unknown is null."""
    series = Series.of_files(results)
    steps = series.steps
    particulars = next((r.diagnosis.particulars for r in results if r.diagnosis), {})
    document = {
        "schema": "pdfast-diagnosis",
        "version": SCHEMA_VERSION,
        "pdfast": __version__,
        "asset": asset,
        **{name: particulars.get(name, "") for name in PARTICULARS},
        "acceptance": series.test and _fields(series.test.acceptance, _ACCEPTANCE),
        "counts": verdict_counts(series),
        "inception_v": steps and steps.inception and steps.inception.voltage,
        "extinction_v": steps and steps.extinction and steps.extinction.voltage,
        "findings": [_finding(finding) for finding in survey(results)] if is_survey else None,
        "files": [_file(result) for result in results],
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _finding(finding: Finding) -> Object:
    return _fields(finding, "path channel kind also_in") | {"source": finding.source.number}


def _file(result: FileResult) -> Object:
    diagnosis = result.diagnosis
    return {
        "path": str(result.path),
        "error": result.error,
        "verdict": _fields(diagnosis.verdict, _VERDICT) if diagnosis else None,
        "capture_id": diagnosis and diagnosis.capture_id,
        "review": _review(diagnosis.review) if diagnosis and diagnosis.review else None,
        "channels": [_channel(part) for part in diagnosis.channels] if diagnosis else [],
    }


def _review(review: Reviewed) -> Object:
    return _fields(review, _REVIEW) | {
        "edits": [_fields(edit, _EDIT) for edit in review.edits],
        "verdict": _fields(review.verdict, _VERDICT),
        "acceptance": review.acceptance and _fields(review.acceptance, _ACCEPTANCE),
    }


def _channel(diagnosis: Diagnosis) -> Object:
    pulses, date = diagnosis.pulses, diagnosis.pulses.acquisition.date
    scale = diagnosis.calibration
    return {
        "name": diagnosis.channel,
        "date": date.isoformat() if date else None,
        **_fields(pulses, "duration_s fs"),
        "sample_unit": pulses.unit,
        **_fields(diagnosis, "unit no_charge inception_v extinction_v"),
        "scale": 1.0
        if diagnosis.no_charge
        else None
        if band_of(scale)
        else float(per_height(scale)),
        "band_hz": band_of(scale),
        "calibration": _calibration(scale) if isinstance(scale, Calibration) else None,
        "acceptance": diagnosis.acceptance and _fields(diagnosis.acceptance, _ACCEPTANCE),
        "pulses": len(pulses),
        **_fields(pulses.acquisition, _ACQUISITION),
        "left_out": list(map(str, pulses.acquisition.left_out)),
        "verdict": _fields(diagnosis.verdict, _VERDICT),
        "health": _fields(diagnosis.health, _HEALTH),
        "watch": _fields(diagnosis.watch, _WATCH),
        "sources": [_source(source) for source in diagnosis.sources],
    }


def _calibration(calibration: Calibration) -> Object:
    date = calibration.date
    return _fields(calibration, _CALIBRATION) | {"date": date.isoformat() if date else None}


def _source(source: Source) -> Object:
    place = _fields(source.place, "beyond is_outside") | {"arrival_s": dict(source.arrival_s)}
    return _fields(source, _SOURCE) | place | {"magnitudes": _magnitudes(source.magnitudes)}


def _magnitudes(magnitudes: Magnitudes) -> Object:
    halves = {"positive": magnitudes.positive, "negative": magnitudes.negative}
    return _fields(magnitudes, _MAGNITUDES) | {
        name: _magnitudes(half) for name, half in halves.items() if half
    }


def _fields(owner: object, names: str) -> Object:
    return {name: _plain(getattr(owner, name)) for name in names.split()}


def _plain(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
