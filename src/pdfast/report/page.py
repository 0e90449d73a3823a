"""The report: one self-contained HTML page."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from pdfast import __version__, plots
from pdfast._atomic import replacing
from pdfast.models import Model
from pdfast.models.description import describe
from pdfast.plots.style import label_colours
from pdfast.report.figures import picture, pulse_picture
from pdfast.scanning import Events, FileResult
from pdfast.scanning.events import heights, joined

_STRONGEST = 4


def write_report(
    path: str | os.PathLike[str],
    model: Model,
    results: Events | Sequence[FileResult],
    *,
    model_name: str = "",
) -> None:
    """Write the report on what `scan` or `scan_files` returned."""
    files = [FileResult("capture", results)] if isinstance(results, Events) else results
    page = render_report(model, files, model_name)
    with replacing(path) as file:
        file.write(page)


def render_report(model: Model, results: Sequence[FileResult], model_name: str) -> str:
    scans = [(result.path, result.events) for result in results if result.events is not None]
    if not scans or not all(hasattr(events, "verdict") for _, events in scans):
        raise ValueError("a report takes the whole result of at least one scan")
    events = joined([events for _, events in scans])
    colours = label_colours([*model.label_names.tolist(), *np.unique(events["label"]).tolist()])
    units = {events.capture.unit for _, events in scans}
    durations = [events.capture.duration_s for _, events in scans]
    duration = sum(filter(None, durations)) if all(durations) else None

    environment = Environment(
        loader=PackageLoader("pdfast.report", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["figure"] = lambda value: (
        "" if value is None or np.isnan(value) else f"{value:,.6g}"
    )
    return environment.get_template("page.html").render(
        **_headline(results),
        **_patterns(
            events, colours, units.pop() if len(units) == 1 else "", len(model.label_names) > 2
        ),
        results=results,
        colours=colours,
        counts={name: np.count_nonzero(events["label"] == name) for name in colours},
        total=len(events),
        duration=duration,
        scores=picture(lambda ax: plots.scores(events, ax=ax), width=6),
        strongest=list(_strongest(model, scans)),
        model={"File": model_name} | describe(model),
        version=__version__,
    )


def _headline(results: Sequence[FileResult]) -> dict[str, str]:
    """A capture that failed, or gave no verdict, keeps the whole from being called healthy."""
    outcomes = [None if r.events is None else r.events.verdict.pd_present for r in results]
    found, unknown = outcomes.count(True), outcomes.count(None)
    if found:
        where = f" in {found} of {len(results)} files" if len(results) > 1 else ""
        return {"outcome": "found", "headline": f"Partial discharge found{where}"}
    if unknown:
        where = f" on {unknown} of {len(results)} files" if len(results) > 1 else ""
        return {"outcome": "unknown", "headline": f"No verdict{where}"}
    return {"outcome": "clear", "headline": "No partial discharge found"}


def _patterns(
    events: NDArray[Any], colours: dict[str, str], unit: str, by_class: bool
) -> dict[str, Any]:
    """Names go in the page as text, not in the pictures, whose font lacks most scripts."""
    phased = bool(np.isfinite(events["phase_deg"]).any())
    plot = plots.prpd if phased else plots.amplitudes

    def pattern(shown: dict[str, str], width: float) -> str:
        return picture(
            lambda ax: plot(events, ax=ax, unit=unit, colours=shown, legend=False),
            width=width,
            height=3.8,
        )

    each = (
        {name: pattern({name: colour}, 6) for name, colour in colours.items()} if by_class else {}
    )
    return {"phased": phased, "pattern": pattern(colours, 12), "class_patterns": each}


def _strongest(model: Model, scans: Sequence[tuple[str, Events]]) -> Iterator[dict[str, Any]]:
    candidates = [
        (path, events[row], events.capture, pulse)
        for path, events in scans
        for row, pulse in zip(
            events.capture.strongest, events.capture.strongest_pulses, strict=True
        )
    ]
    candidates.sort(key=lambda candidate: -abs(heights(candidate[1])))
    for path, event, capture, pulse in candidates[:_STRONGEST]:
        yield {
            "path": path,
            "event": event,
            "unit": capture.unit,
            "picture": pulse_picture(model, pulse, capture),
        }
