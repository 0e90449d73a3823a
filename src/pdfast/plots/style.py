"""Colours, axes and legends that the plots share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator
from numpy.typing import NDArray

from pdfast.decide.source import Source

NOISE_COLOUR, PD_COLOUR, ACCENT = "#8c96a3", "#d55e00", "#0072b2"
# Okabe and Ito's palette, which readers with any kind of colour vision can tell apart.
CLASS_COLOURS = (PD_COLOUR, ACCENT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_FIXED_COLOURS = {"noise": NOISE_COLOUR, "interference": NOISE_COLOUR, "flat": "#000000"}
_CELLS = 200
_WARM = (PD_COLOUR, "#882255", "#e69f00", "#cc79a7", "#663300")
_COOL = (ACCENT, NOISE_COLOUR, "#009e73", "#56b4e9", "#332288", "#999933")


class Group(NamedTuple):
    """Points that are drawn in one colour."""

    name: str
    colour: str
    rows: NDArray[Any]  # indices, or a mask


def label_colours(labels: Iterable[str]) -> dict[str, str]:
    """Noise comes first, so that it is drawn under the rest."""
    others = cycle(CLASS_COLOURS)

    def order(name: str) -> tuple[bool, bool, str]:
        return not name.casefold().startswith(("noise", "interference")), name != "pd", name

    ordered = sorted(set(labels), key=order)
    return {name: _FIXED_COLOURS.get(name.casefold()) or next(others) for name in ordered}


def source_colours(sources: Iterable[Source]) -> dict[int, str]:
    """By the sources' numbers. Interference has cool colours, and the rest warm ones."""
    warm, cool = cycle(_WARM), cycle(_COOL)
    return {s.number: next(cool if s.nature == "interference" else warm) for s in sources}


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def draw_groups(
    ax: Axes, x: NDArray[Any], y: NDArray[Any], groups: Sequence[Group], *, legend: bool
) -> None:
    """Later groups lie on top."""
    entries = {}
    for name, colour, rows in groups:
        [entries[name]] = ax.plot(*_visible(x[rows], y[rows]), ".", color=colour, markersize=3)
    if legend:
        add_legend(ax, entries, 3, "upper right")  # "best" is slow among many points.


def _visible(x: NDArray[Any], y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of very many points, one for each cell of a grid that is finer than their dots."""
    known = np.flatnonzero(np.isfinite(x + y))
    if len(known) < _CELLS**2 / 2:
        return x, y
    shares = [(v - v.min()) / (np.ptp(v) or 1) for v in (x[known], y[known])]
    rows = np.full((_CELLS, _CELLS), -1)
    rows[tuple((share * (_CELLS - 1)).astype(np.intp) for share in shares)] = known
    return x[rows[rows >= 0]], y[rows[rows >= 0]]


def add_legend(
    ax: Axes,
    entries: Mapping[str, Artist],
    marker_scale: float = 1,
    place: Literal["best", "upper right"] = "best",
    columns: int = 1,
) -> None:
    """Names are shown as they are: matplotlib would hide "_a", and typeset "$a$"."""
    if not entries:
        return
    blanks = [" "] * len(entries)
    legend = ax.legend(
        entries.values(),
        blanks,
        loc=place,
        fontsize="small",
        markerscale=marker_scale,
        ncols=columns,
    )
    for text, name in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, parse_math=False)


def label_axis(axis: Axis, name: str, unit: Literal["s", "Hz"]) -> None:
    """Each tick carries the unit, with its prefix."""
    axis.set_label_text(name)
    axis.set_major_formatter(EngFormatter(unit))
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def label_size(axis: Axis, name: str, unit: str) -> None:
    axis.set_label_text(f"{name} ({drawable(unit) or 'unit not given'})", parse_math=False)


def label_time(axis: Axis, name: str, fs: float | None) -> None:
    if fs:
        label_axis(axis, name, "s")
    else:
        axis.set_label_text(f"{name} (samples)")


def label_frequency(axis: Axis, fs: float | None, name: str = "Frequency") -> None:
    if fs:
        label_axis(axis, name, "Hz")
    else:
        axis.set_label_text(f"{name} (cycles a sample)")


def label_shares(ax: Axes, name: str) -> None:
    """The ticks are plain text, because matplotlib typesets powers of ten in one thread only."""
    ax.set_yscale("log", nonpositive="mask")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}")
    ax.minorticks_off()
    ax.yaxis.set_major_locator(LogLocator(numticks=5))
    ax.set_ylabel(f"{name} (%)")


def drawable(text: str) -> str:
    """Matplotlib warns of each character that its font lacks, so those become escapes."""
    font = get_font(findfont(FontProperties()))
    return "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in text)
