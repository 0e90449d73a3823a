"""How the discharges change from one capture to the next."""

import math
from collections.abc import Sequence
from datetime import UTC
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pdfast.data.pulses import Floats
from pdfast.diagnosis.files import FileResult
from pdfast.diagnosis.series import FIGURES, Reading, dates_of, readings_of, voltages_of
from pdfast.plots import style

_MARKERS = {"discharge": "o", "at least (clipped)": "^", "unclear source": "D", "none found": "s"}
_HOLLOW = ("unclear source", "none found")


def trend(
    results: Sequence[FileResult],
    figure: str = "q95",
    *,
    against: str | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
    name_channels: bool = True,
) -> Axes:
    """One figure of each capture's discharges, with a line for each channel.

    A size is that of the channel's largest source of discharges, and a rate is the sum over those
    sources. Where there are none, unclear sources stand in. A clear capture lies at zero, and one
    with no figure is a dotted line.

    Args:
        results: what `diagnose_files` or `scan_files` gave.
        figure: "q95", "largest" or "qm", in the magnitudes' unit; or "rate_hz".
        against: "date", "order", or "voltage" for the sync's RMS. The default is "date" if every
            capture has one and they differ, and otherwise "order".
        unit: draw only the sizes that are in this unit. It is needed if the files' units differ.
        ax: the axes to draw on; by default those of a new figure.
        name_channels: whether the legend names the channels, if there are several.

    Returns:
        The axes.
    """
    if figure not in FIGURES:
        raise ValueError(f"figure must be one of {', '.join(FIGURES)}, not {figure!r}")
    readings = readings_of(results)
    colours = channel_colours(readings)
    if figure != "rate_hz":
        unit = _only_unit(readings) if unit is None else unit
        readings = [reading for reading in readings if reading.unit == unit]
    against = against or ("date" if dates_of(results) else "order")
    places = _places(results, against)
    ax = style.axes_or_new(ax)

    entries: dict[str, Artist] = {}
    for name, colour in colours.items():
        own = [reading for reading in readings if reading.line == name]
        if against == "date":
            own.sort(key=lambda reading: places[reading.index])
        x, y = places[[r.index for r in own]], np.array([r.value(figure) for r in own])
        # The line keeps the files' order against voltage, so that the way down shows apart.
        [line] = ax.plot(x, y, color=colour, linewidth=1)
        if name_channels and len(colours) > 1:
            entries[name] = line
        marks = np.array([_mark(reading, figure) for reading in own], str)
        for mark, marker in _MARKERS.items():
            if (chosen := (marks == mark) & np.isfinite(x + y)).any():
                ax.add_line(_points(x[chosen], y[chosen], marker, colour, mark in _HOLLOW))
                entries[mark] = _points([], [], marker, "0.3", mark in _HOLLOW)

    missing = {r.index for r in readings if math.isnan(r.value(figure))}
    missing |= {index for index, result in enumerate(results) if result.diagnosis is None}
    for place in places[sorted(missing)]:
        if math.isfinite(place):
            entries["no figure"] = ax.axvline(place, color="0.6", linewidth=1, linestyle=":")
    _label(ax, results, against, figure, unit or "")
    style.add_legend(ax, entries)
    return ax


def channel_colours(readings: Sequence[Reading]) -> dict[str, str]:
    names = dict.fromkeys(reading.line for reading in readings)
    return dict(zip(names, cycle(style.CLASS_COLOURS), strict=False))


def _only_unit(readings: Sequence[Reading]) -> str:
    units = sorted({reading.unit for reading in readings}) or [""]
    if len(units) > 1:
        raise ValueError(f"the files' sizes are in different units, {units}: give one as unit=")
    return units[0]


def _places(results: Sequence[FileResult], against: str) -> Floats:
    """Each file's place on the axis, or NaN."""
    if against == "order":
        return np.arange(1.0, len(results) + 1)
    if against == "date" and (dates := dates_of(results)):
        return np.array([date2num(date) if date else math.nan for date in dates])  # type: ignore[no-untyped-call]
    if against == "voltage" and (voltages := voltages_of(results)):
        return np.array(voltages.rms)
    raise ValueError(
        f"cannot plot against {against!r}: give 'order', or 'date' for files with different dates, "
        "or 'voltage' for files whose syncs are in one unit"
    )


def _mark(reading: Reading, figure: str) -> str:
    if reading.diagnosis.verdict.outcome == "clear":
        return "none found"
    if reading.is_unclear:
        return "unclear source"
    return "at least (clipped)" if reading.is_lower_bound(figure) else "discharge"


def _points(
    x: Floats | list[float], y: Floats | list[float], marker: str, colour: str, hollow: bool
) -> Line2D:
    face = "white" if hollow else colour
    return Line2D(
        x, y, linestyle="", marker=marker, markersize=5, color=colour, markerfacecolor=face
    )


def _label(ax: Axes, results: Sequence[FileResult], against: str, figure: str, unit: str) -> None:
    top = 1.1 * ax.dataLim.y1 if ax.dataLim.y1 > 0 else 1
    ax.set_ylim(-0.04 * top, top)  # From zero, so that a small change does not look large.
    style.label_size(ax.yaxis, FIGURES[figure], "pulses a second" if figure == "rate_hz" else unit)
    if against == "date":
        locator = AutoDateLocator(UTC, minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
        ax.set_xlabel("Date")
    elif against == "voltage" and (voltages := voltages_of(results)):
        style.label_size(ax.xaxis, "Test voltage, RMS", voltages.unit)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        ax.set_xlabel("File (number in order)")
