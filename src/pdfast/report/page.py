"""The report: one self-contained HTML page."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pdfast._atomic import FilePath, replacing
from pdfast.models.protocol import PulseModel
from pdfast.pipeline.files import FileResult
from pdfast.pipeline.result import Diagnosis, Events
from pdfast.report import overview
from pdfast.report.capture_part import capture_parts
from pdfast.report.certificate import certificate_of
from pdfast.report.history_page import render_history
from pdfast.report.model_part import model_part
from pdfast.report.rendering import rendered
from pdfast.report.series_part import series_part
from pdfast.report.survey_part import look_first, survey_part
from pdfast.series.history import History
from pdfast.series.series import Series
from pdfast.series.survey import Survey, survey

Results: TypeAlias = Events | Diagnosis | FileResult | Sequence[FileResult] | History | Survey

_TAKES = "a report takes a History, or what diagnose, scan, diagnose_files or scan_files returned"


def write_report(
    path: FilePath,
    model: PulseModel | Results | None = None,
    results: Results | None = None,
    *,
    model_name: str = "",
    asset: str = "",
) -> None:
    """Write a report as one HTML file that needs no network.

    Call it as `write_report(path, results)`, or as `write_report(path, model, results)` to show
    the model's settings and what it saw in the strongest pulses.

    Args:
        path: the file to write. It is replaced only when the page is complete.
        model: the fitted model that gave the results, or None.
        results: a Diagnosis; the events of `scan`, of which a slice stands for its whole capture;
            the list from `diagnose_files` or `scan_files`; what `survey` gave; or a History.
        model_name: the model's file, to show.
        asset: the equipment that was measured, to show.
    """
    used: Any = model
    if results is None:
        used, results = None, used
    if used is not None and not hasattr(used, "description"):
        raise ValueError(f"expected a fitted model, got {type(used).__name__}")
    if isinstance(results, History):
        page = render_history(results, asset=asset)
    else:
        is_survey = isinstance(results, Survey)
        files = results.results if isinstance(results, Survey) else _as_files(results)
        page = render_report(
            files, model=used, model_name=model_name, asset=asset, is_survey=is_survey
        )
    with replacing(path) as file:
        file.write(page)


def render_report(
    results: Sequence[FileResult],
    *,
    model: PulseModel | None = None,
    model_name: str = "",
    asset: str = "",
    is_survey: bool = False,
) -> str:
    """The text of the page."""
    if not any(result.diagnosis for result in results):
        raise ValueError("a report takes the result of at least one capture that was judged")
    series = Series.of_files(results)
    findings = survey(results) if is_survey or len(results) > 1 else []
    gravest = look_first(series, findings)
    captures, outcome = capture_parts(series, gravest), overview.gravest_outcome(series)
    asset = asset or captures[0].diagnosis.asset
    return rendered(
        "page.html",
        asset=asset,
        certificate=certificate_of(series, asset),
        outcome=outcome,
        headline=overview.headline(series),
        overview=overview.summary(series)[: 1 if is_survey else None],
        gravest=gravest,
        survey=survey_part(series, findings) if is_survey else None,
        series=series_part(series, has_trends=not is_survey) if len(results) > 1 else None,
        file_count=len(results),
        captures=captures,
        seen=model_part(captures[0].channels[0].diagnosis, model),
        settings={"File": model_name} | (model.description() if model else {}),
    )


def _as_files(results: object) -> Sequence[FileResult]:
    if isinstance(results, np.ndarray):
        results = getattr(results, "diagnosis", None)
        if results is None:
            raise ValueError(f"{_TAKES}: a Scanner's events and plain arrays have no verdict")
    if isinstance(results, Diagnosis):
        return [FileResult("", results)]
    if isinstance(results, FileResult):
        return [results]
    if isinstance(results, Sequence) and all(isinstance(r, FileResult) for r in results):
        return results
    raise ValueError(f"{_TAKES}, not {type(results).__name__}")
