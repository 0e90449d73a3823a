"""How each source changes from one capture to the next."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pdfast._arrays import Floats
from pdfast.pipeline.files import FileResult
from pdfast.plots import style
from pdfast.series.captures import Capture
from pdfast.series.history import History
from pdfast.series.series import Series
from pdfast.series.trend import FIGURES, Line, Point

_MARKERS = {"discharge": "o", "at least (clipped)": "^", "unclear source": "D", "none found": "s"}
_HOLLOW = ("unclear source", "none found")
_CROWDED = 60  # points, beyond which the markers are small


def trend(
    results: Sequence[FileResult] | History,
    figure: str = "q95",
    *,
    against: str | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
    name_channels: bool = True,
) -> Axes:
    """One figure of each capture, with a line for each source that is or may be a discharge.

    Sources are matched from file to file as in a `History`, and never across channels or sample
    rates. A source that is not there lies at zero, and a capture with no figure is a dotted line.

    Args:
        results: what `diagnose_files` or `scan_files` gave, or a `History`.
        figure: "q95", "largest" or "qm", in the magnitudes' unit; or "rate_hz".
        against: "date", "order", or "voltage" for the sync's RMS. The default is "date" if every
            capture has one and they differ, and otherwise "order". A history has only dates.
        unit: draw only the sizes that are in this unit. It is needed if the files' units differ.
        ax: the axes to draw on; by default those of a new figure.
        name_channels: whether the legend names the lines, if there are several.

    Returns:
        The axes.
    """
    if figure not in FIGURES:
        raise ValueError(f"figure must be one of {', '.join(FIGURES)}, not {figure!r}")
    if isinstance(results, History) and against not in (None, "date"):
        raise ValueError(f"a history is plotted against 'date', not {against!r}")
    series = (
        Series.of_history(results) if isinstance(results, History) else Series.of_files(results)
    )
    against = against or ("date" if series.is_dated else "order")
    possible = {"order": True, "date": series.is_dated, "voltage": series.voltage_unit is not None}
    if not possible.get(against):
        raise ValueError(
            f"cannot plot against {against!r}: give 'order', or 'date' for files with different "
            "dates, or 'voltage' for files whose syncs are in one unit"
        )
    colours = line_colours(series.lines)
    return draw_lines(series, colours, figure, against, unit=unit, ax=ax, names=name_channels)


def draw_lines(
    series: Series,
    colours: dict[Line, str],
    figure: str,
    against: str,
    *,
    unit: str | None = None,
    ax: Axes | None = None,
    names: bool = False,
) -> Axes:
    """Draw the lines of the series that have a colour."""
    if figure != "rate_hz" and unit is None:
        unit = _only_unit([point for line in colours for point in line.points])
    ax, entries = style.axes_or_new(ax), dict[str, Artist]()
    missing = set(_x_values([c for c in series.captures if c.error is not None], against))
    for line, colour in colours.items():
        points = [point for point in line.points if figure == "rate_hz" or point.unit == unit]
        x = _x_values([point.capture for point in points], against)
        y = np.array([point.value(figure) for point in points])
        # Points stay in time order, so falling voltage draws a branch of its own.
        [drawn] = ax.plot(x, y, color=colour, linewidth=1)
        if names and len(colours) > 1:
            entries[line.name] = drawn
        marks, size = np.array([_mark(p, figure) for p in points], str), 5 - 3 * (len(x) > _CROWDED)
        for mark in _MARKERS:
            if (chosen := (marks == mark) & np.isfinite(x + y)).any():
                ax.add_line(_points(x[chosen], y[chosen], mark, colour, size))
                entries[mark] = _points([], [], mark, "0.3", 5)
        missing |= set(x[np.isnan(y)])
    if places := sorted(filter(math.isfinite, missing)):
        on_axes = ax.get_xaxis_transform()
        entries["no figure"] = ax.vlines(places, 0, 1, "0.6", ":", linewidth=1, transform=on_axes)
    _label(ax, against, series.voltage_unit or "", figure, unit or "")
    style.add_legend(ax, entries)
    return ax


def line_colours(lines: Sequence[Line]) -> dict[Line, str]:
    colours = cycle(style.CLASS_COLOURS)
    return {line: next(colours) if line.source else style.NOISE_COLOUR for line in lines}


def _x_values(captures: Sequence[Capture], against: str) -> Floats:
    """NaN where a capture's date or voltage is unknown."""
    if against == "order":
        return np.array([capture.number for capture in captures], float)
    if against == "voltage":
        return np.array([capture.voltage for capture in captures])
    seconds = np.array([c.place.time_s if c.time else math.nan for c in captures])
    return date2num(datetime.fromtimestamp(0, UTC)) + seconds / 86_400  # type: ignore[no-untyped-call]


def _only_unit(points: Sequence[Point]) -> str:
    units = sorted({point.unit for point in points}) or [""]
    if len(units) > 1:
        raise ValueError(f"the files' sizes are in different units, {units}: give one as unit=")
    return units[0]


def _mark(point: Point, figure: str) -> str:
    if point.sighting is None:
        return "none found"
    if point.sighting.nature != "pd":
        return "unclear source"
    return "at least (clipped)" if figure in point.sighting.lower_bounds else "discharge"


def _points(
    x: Floats | list[float], y: Floats | list[float], mark: str, colour: str, size: float
) -> Line2D:
    face, marker = "white" if mark in _HOLLOW else colour, _MARKERS[mark]
    return Line2D(
        x, y, linestyle="", marker=marker, markersize=size, color=colour, markerfacecolor=face
    )


def _label(ax: Axes, against: str, voltage_unit: str, figure: str, unit: str) -> None:
    tops = [np.fmax.reduce(np.asarray(line.get_ydata()), initial=0) for line in ax.lines]
    top = 1.1 * max(tops, default=0) or 1
    ax.set_ylim(-0.04 * top, top)  # From zero, so that a small change does not look large.
    style.label_size(ax.yaxis, FIGURES[figure], "pulses a second" if figure == "rate_hz" else unit)
    if against == "date":
        locator = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
        ax.set_xlabel("Date")
    elif against == "voltage":
        style.label_size(ax.xaxis, "Test voltage, RMS", voltage_unit)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        ax.set_xlabel("File (number in order)")
