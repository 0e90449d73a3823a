"""Colours, axes and legends that the plots share."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

NOISE_COLOUR, PD_COLOUR, ACCENT = "#8c96a3", "#d55e00", "#0072b2"
# Okabe and Ito's palette, which readers with any kind of colour vision can tell apart.
_CLASS_COLOURS = (PD_COLOUR, ACCENT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_FIXED_COLOURS = {"noise": NOISE_COLOUR, "flat": "#000000"}


def label_colours(labels: Iterable[str]) -> dict[str, str]:
    """Noise comes first, so that it is drawn under the rest."""
    others = cycle(_CLASS_COLOURS)
    ordered = sorted(set(labels), key=lambda name: (not name.casefold().startswith("noise"), name))
    return {name: _FIXED_COLOURS.get(name.casefold()) or next(others) for name in ordered}


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def add_legend(
    ax: Axes,
    entries: Mapping[str, Artist],
    marker_scale: float = 1,
    place: Literal["best", "upper right"] = "best",
) -> None:
    """Names are shown as they are: matplotlib would hide "_a", and typeset "$a$"."""
    if not entries:
        return
    blanks = [" "] * len(entries)
    legend = ax.legend(
        entries.values(), blanks, loc=place, fontsize="small", markerscale=marker_scale
    )
    for text, name in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, parse_math=False)


def label_amplitude(ax: Axes, unit: str) -> None:
    ax.set_ylabel(f"Amplitude ({unit})" if unit else "Amplitude", parse_math=False)


def label_time(ax: Axes, known: bool, otherwise: str) -> None:
    ax.set_xlabel("Time" if known else otherwise)
    if known:
        ax.xaxis.set_major_formatter(EngFormatter("s"))
        ax.locator_params(axis="x", nbins=6)


def label_frequency(ax: Axes, fs: float | None) -> None:
    ax.set_xlabel("Frequency" if fs else "Frequency (cycles a sample)")
    if fs:
        ax.xaxis.set_major_formatter(EngFormatter("Hz"))
        ax.locator_params(axis="x", nbins=6)
