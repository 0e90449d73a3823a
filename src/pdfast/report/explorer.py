"""A page of linked plots, in which pulses are selected and turned into the lines of a review."""

import importlib
import warnings
from importlib.resources import files
from typing import Any

import numpy as np

from pdfast._atomic import FilePath, replacing
from pdfast.data.pulses import TRUE_PHASES
from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.style import ACCENT, source_colours
from pdfast.report.explored_pulses import BANDS, STEPS_A_DECADE, Explored, explored
from pdfast.report.rendering import rendered

_NO_SOURCE = "#c5ccd6"
_WITH_PREFIX = """
const thousands = Math.floor(Math.log10(Math.max(...ticks.map(Math.abs))) / 3);
const prefix = {"-4": "p", "-3": "n", "-2": "µ", "-1": "m", 1: "k", 2: "M", 3: "G"}[thousands];
const short = (value) => +value.toPrecision(9);
return tick && prefix ? `${short(tick / 1000 ** thousands)} ${prefix}` : `${short(tick)}`;
"""
_TITLES = {"phase_deg": "Phase-resolved pattern", "time_s": "Height over time", "row": "Heights"}
_AXES = {
    "phase_deg": "Phase (degrees)",
    "time_s": "Time (s)",
    "row": "Pulse (row from 0)",
    "bandwidth_hz": "Equivalent bandwidth (Hz)",
    "length_s": "Equivalent time (s)",
    "bandwidth_per_sample": "Equivalent bandwidth (cycles a sample)",
    "length_samples": "Equivalent time (samples)",
}


def write_explorer(path: FilePath, diagnosis: Diagnosis, *, asset: str = "") -> None:
    """Write a page of linked plots that works offline. It needs the `explore` extra.

    Pulses that are selected in one plot are marked in the others, and shown as a review's lines.

    Args:
        path: the file to write. It is replaced only when the page is complete.
        diagnosis: from `diagnose`. Without its waveforms there is no map of shapes.
        asset: the equipment that was measured, to show.
    """
    if not isinstance(diagnosis, Diagnosis):
        raise ValueError(f"a page to explore takes a Diagnosis, not {type(diagnosis).__name__}")
    page = render_explorer(diagnosis, asset or diagnosis.asset)
    with replacing(path) as file:
        file.write(page)


def require_bokeh() -> None:
    try:
        # Bokeh adds warning filters, which this takes back.
        with WARNING_FILTERS, warnings.catch_warnings():
            importlib.import_module("bokeh.plotting")
    except ModuleNotFoundError as error:
        raise ValueError(
            'a page to explore needs Bokeh: run `pip install ".[explore]"` in the pdfast checkout'
        ) from error


def render_explorer(diagnosis: Diagnosis, title: str) -> str:
    """The text of the page."""
    require_bokeh()
    from bokeh.embed import components
    from bokeh.resources import Resources

    pulses, colours = explored(diagnosis), source_colours(diagnosis.sources)
    colours |= {0: _NO_SOURCE} if (pulses.columns["number"] == 0).any() else {}
    script, plots = components(_linked_plots(diagnosis, pulses, colours))
    return rendered(
        "explorer.html",
        title=title,
        diagnosis=diagnosis,
        colours=colours,
        drawn=len(pulses.columns["number"]),
        total=pulses.total,
        has_shapes=len(pulses.waves) > 0,
        library=Resources("inline", components=["bokeh", "bokeh-gl"], log_level="warn").render_js(),
        script=script,
        plots=plots,
    )


def _linked_plots(diagnosis: Diagnosis, pulses: Explored, colours: dict[int, str]) -> list[Any]:
    from bokeh import events, models
    from bokeh.transform import linear_cmap

    points = models.ColumnDataSource(pulses.columns, name="points")
    shown = models.CDSView(
        filter=models.IndexFilter(indices=list(range(len(pulses.columns["number"]))))
    )
    palette = [colours.get(number, _NO_SOURCE) for number in range(max(colours, default=0) + 1)]
    colour = linear_cmap("number", palette, -0.5, len(palette) - 0.5)
    unit, fs = diagnosis.pulses.unit or "unit not given", diagnosis.pulses.fs
    labels = _AXES | {"height": f"Height ({unit})"}
    is_true = diagnosis.pulses.acquisition.phase_from in TRUE_PHASES
    labels["phase_deg"] = labels["phase_deg"] if is_true else "Phase (from an arbitrary zero)"

    plots = []
    for across, up in pulses.plots:
        plot = _plot(_TITLES.get(across, "Pulse shapes"), labels[across], labels[up], name=across)
        plot.tags, plot.toolbar.active_drag = [across, up], models.BoxSelectTool(persistent=False)
        plot.add_tools(plot.toolbar.active_drag)
        plot.scatter(
            across, up, source=points, view=shown, size=4, line_color=None, fill_color=colour,
            nonselection_fill_color=_NO_SOURCE, nonselection_fill_alpha=0.5,
        )  # fmt: skip
        if across == "phase_deg":
            plot.x_range, plot.xaxis.ticker = (
                models.Range1d(start=0, end=360),
                models.AdaptiveTicker(mantissas=[1, 3, 9]),
            )
        plots.append(plot)

    times, frequencies = np.arange(pulses.waves.shape[1]), (np.arange(BANDS) + 0.5) / (2 * BANDS)
    wave = models.ColumnDataSource({"x": times / (fs or 1), "y": np.nan * times}, name="wave")
    spectrum = models.ColumnDataSource({"x": frequencies * (fs or 1), "y": np.nan * frequencies})
    time, frequency = ("s", "Hz") if fs else ("samples", "cycles a sample")
    lines = [
        (wave, "A typical pulse of the selection", f"Time ({time})", f"Signal ({unit})"),
        (spectrum, "Its pulses' mean spectrum", f"Frequency ({frequency})", "Share of power (dB)"),
    ]
    shapes = [_plot(title, x, y, height=260) for _, title, x, y in lines] * (len(pulses.waves) > 0)
    for plot, (data, *_) in zip(shapes, lines, strict=False):
        plot.line("x", "y", source=data, color=ACCENT)

    values: dict[str, Any] = {"waves": pulses.waves.ravel(), "spectra": pulses.spectra.ravel()}
    values |= {"points": points, "shown": shown, "wave": wave, "spectrum": spectrum}
    values |= {"decibels": -10 / STEPS_A_DECADE, "capture": diagnosis.capture_id}
    code = files("pdfast.report").joinpath("templates", "explorer.js").read_text("utf-8")
    update = models.CustomJS(args=values, code=code, name="update")
    for plot in plots:
        plot.js_on_event(events.SelectionGeometry, update)
        plot.js_on_event(events.Reset, update)
    return [*plots, *shapes]


def _plot(title: str, across: str, up: str, height: int = 340, name: str | None = None) -> Any:
    from bokeh.models import CustomJSTickFormatter, PlainText
    from bokeh.plotting import figure

    plot = figure(
        title=title,
        name=name,
        height=height,
        sizing_mode="stretch_width",
        tools="pan,box_zoom,wheel_zoom,reset",
        output_backend="webgl" if name else "canvas",
    )
    # A unit comes from the file, and Bokeh would typeset one that holds dollar signs.
    plot.xaxis.axis_label, plot.yaxis.axis_label = PlainText(text=across), PlainText(text=up)
    plot.axis.formatter = CustomJSTickFormatter(code=_WITH_PREFIX)
    plot.axis.axis_label_text_font_style, plot.toolbar.logo = "normal", None
    return plot
