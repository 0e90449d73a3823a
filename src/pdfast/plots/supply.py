"""Pulses against a direct voltage, and against the edges of impulses."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from pdfast._arrays import Floats
from pdfast.pipeline.result import Diagnosis, Impulses
from pdfast.plots import style

_BINS, _FEWEST_IN_A_BIN = 16, 10  # of the voltage; and edges


def over_time(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """Each pulse's size against its time, under the course of the voltage.

    Args:
        diagnosis: of one channel. With a limit, that is drawn too.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    ax, (when, levels) = style.axes_or_new(ax), diagnosis.watch.voltage
    _draw_sizes(ax, diagnosis, diagnosis.pulses.time_s)
    test, entries = diagnosis.acceptance, dict[str, Artist]()
    top = max(abs(diagnosis.sizes).max(initial=0), test.limit_pc if test else 0) or 1
    if (highest := np.fmax.reduce(levels, initial=0)) > 0:
        name = "voltage, not to scale"
        [entries[name]] = ax.plot(when, 1.1 * top * levels / highest, color="0.3", linewidth=1)
    if test and diagnosis.unit == "pC":
        entries["limit"] = ax.axhline(test.limit_pc, color="0.1", linestyle="--", linewidth=1)
    ax.set_ylim(0, 1.45 * top)
    style.label_axis(ax.xaxis, "Time", "s")
    style.add_legend(ax, entries, place="upper right", columns=2)
    return ax


def waits(diagnosis: Diagnosis, source: int, *, ax: Axes | None = None) -> Axes:
    """One source's sizes against the wait before each pulse, which shows memory, and after it.

    Args:
        diagnosis: with times.
        source: the source's number.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    rows = next((one.rows for one in diagnosis.sources if one.number == source), None)
    if rows is None:
        raise ValueError(f"there is no source {source!r}")
    rows = rows[np.argsort(diagnosis.pulses.time_s[rows])]
    gaps, sizes = np.diff(diagnosis.pulses.time_s[rows]), abs(diagnosis.sizes[rows])
    is_before, ax = np.arange(2 * len(gaps)) < len(gaps), style.axes_or_new(ax)
    groups = [
        style.Group("the wait after", style.NOISE_COLOUR, ~is_before),
        style.Group("the wait before", style.PD_COLOUR, is_before),
    ]
    style.draw_groups(ax, np.tile(gaps, 2), np.append(sizes[1:], sizes[:-1]), groups, legend=True)
    ax.set(xlim=(0, None), ylim=(0, 1.4 * sizes.max() or 1))
    style.label_axis(ax.xaxis, "Wait", "s")
    style.label_size(ax.yaxis, "Size", diagnosis.unit)
    return ax


def edge_share(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The share of the edges that carry a discharge, against their peak voltage.

    Args:
        diagnosis: of one channel under impulses.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    peaks, carries, _ = _impulses_of(diagnosis)
    order = np.argsort(peaks)
    order = order[np.isfinite(carries[order])]
    bins = (
        np.array_split(order, max(min(_BINS, len(order) // _FEWEST_IN_A_BIN), 1))
        if len(order)
        else []
    )
    ax, entries = style.axes_or_new(ax), dict[str, Artist]()
    volts, shares = ([values[rows].mean() for rows in bins] for values in (peaks, 100 * carries))
    ax.plot(volts, shares, "o-", color=style.PD_COLOUR, clip_on=False)
    if math.isfinite(diagnosis.inception_v):
        entries["inception"] = ax.axvline(
            diagnosis.inception_v, color="0.1", linestyle="--", linewidth=1
        )
    ax.set(ylim=(0, 100), ylabel="Edges with a discharge (%)")
    style.label_size(ax.xaxis, "Peak voltage", diagnosis.pulses.acquisition.voltage_unit)
    style.add_legend(ax, entries)
    return ax


def after_edges(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """Each pulse's size against the time since the last edge, which is on a logarithmic scale.

    Args:
        diagnosis: of one channel under impulses.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    ax, finest = style.axes_or_new(ax), 1 / (diagnosis.pulses.fs or 1)
    _draw_sizes(ax, diagnosis, np.maximum(_impulses_of(diagnosis).after_s, finest))
    ax.set(xscale="log", ylim=(0, None), xlabel="Time after the edge")
    ax.xaxis.set_major_formatter(EngFormatter("s"))
    ax.minorticks_off()
    return ax


def _impulses_of(diagnosis: Diagnosis) -> Impulses:
    if diagnosis.impulses is None:
        raise ValueError("this takes the diagnosis of one channel under voltage='impulse'")
    return diagnosis.impulses


def _draw_sizes(ax: Axes, diagnosis: Diagnosis, x: Floats) -> None:
    colours = style.source_colours(diagnosis.sources)
    groups = [style.Group("", colours[s.number], s.rows) for s in reversed(diagnosis.sources)]
    style.draw_groups(ax, x, abs(diagnosis.sizes), groups, legend=False)
    style.label_size(ax.yaxis, "Charge" if diagnosis.unit == "pC" else "Size", diagnosis.unit)
