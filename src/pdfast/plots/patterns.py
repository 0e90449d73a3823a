"""The pulses' heights against the mains phase, or against time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator

from pdfast._arrays import Floats
from pdfast.plots import style
from pdfast.plots.cloud import Cloud, cloud_of

_CELLS = (120, 80)  # across and up: a cell of a PRPD is 3 degrees wide
_HEADROOM = 1.1


def prpd(
    events: Any,
    *,
    ax: Axes | None = None,
    unit: str = "",
    colours: Mapping[str, str] | None = None,
    legend: bool = True,
    source: int | None = None,
    sine: bool | None = None,
) -> Axes:
    """The phase-resolved pattern: each pulse's height from the baseline, against its phase.

    Args:
        events: events or a DataFrame of them, which are coloured by label; Pulses, which are
            coloured by density; or a Diagnosis, which is coloured by source, and is in
            picocoulombs if it is calibrated.
        ax: the axes to draw on; by default those of a new figure.
        unit: of the heights, for the axis; by default that of the capture.
        colours: for events, the labels to draw and the colour of each.
        legend: whether to name the colours.
        source: the number of one source of a Diagnosis, to draw alone and colour by density.
        sine: whether to draw the voltage. By default it is left out where phase 0 is known to be
            arbitrary. A DataFrame cannot tell, so give False if its phases came from no sync.

    Returns:
        The axes.
    """
    cloud = cloud_of(events, "phase_deg", source, colours)
    if len(cloud.x) and np.isnan(cloud.x).all():
        raise ValueError("the pulses have no phase: give a sync channel, or the mains frequency")
    ax = style.axes_or_new(ax)
    _draw(ax, cloud.x % 360, (0, 360), cloud, unit, legend)
    sine = cloud.has_true_phases if sine is None else sine
    if sine:
        # On the axes' own scale, so that it suits any height.
        degrees = np.linspace(0, 360, 181)
        mains = 0.5 + 0.45 * np.sin(np.radians(degrees))
        on_axes = ax.get_xaxis_transform()
        ax.plot(degrees, mains, color="0.7", linewidth=1, zorder=0, transform=on_axes)
    label = "Phase (degrees)" if sine else "Phase (degrees from an arbitrary zero)"
    ax.set(xlim=(0, 360), xticks=range(0, 361, 90), xlabel=label)
    return ax


def amplitudes(
    events: Any,
    *,
    ax: Axes | None = None,
    unit: str = "",
    colours: Mapping[str, str] | None = None,
    legend: bool = True,
    source: int | None = None,
) -> Axes:
    """Each pulse's height from the baseline, against time or, if that is unknown, its number.

    Args:
        events: events, a DataFrame of them, Pulses or a Diagnosis, coloured as by `prpd`.
        ax: the axes to draw on; by default those of a new figure.
        unit: of the heights, for the axis; by default that of the capture.
        colours: for events, the labels to draw and the colour of each.
        legend: whether to name the colours.
        source: the number of one source of a Diagnosis, to draw alone and colour by density.

    Returns:
        The axes.
    """
    cloud, ax = cloud_of(events, "time_s", source, colours), style.axes_or_new(ax)
    timed = bool(np.isfinite(cloud.x).all())
    x = cloud.x if timed else np.arange(len(cloud.x), dtype=float)
    _draw(ax, x, (x.min(), x.max()) if len(x) else (0, 1), cloud, unit, legend)
    if timed:
        style.label_axis(ax.xaxis, "Time", "s")
    else:
        ax.set_xlabel("Pulse (number in order)")
    return ax


def _draw(
    ax: Axes, x: Floats, span: tuple[float, float], cloud: Cloud, unit: str, legend: bool
) -> None:
    known = np.isfinite(x) & np.isfinite(cloud.height)
    heights = cloud.height[known]
    top = _HEADROOM * float(abs(heights).max(initial=0)) or 1
    # Centred, zero meets the zero of the voltage. Sizes that have no sign start at the bottom.
    limits = (-top if (heights < 0).any() else 0, top)
    if cloud.groups is None:
        cells = np.histogram2d(x[known], heights, _CELLS, (span, limits))
        _draw_density(ax, *cells, legend)
    else:
        style.draw_groups(ax, x, cloud.height, cloud.groups, legend=legend)
    ax.set_ylim(limits)
    unit = unit or cloud.unit
    style.label_size(ax.yaxis, "Charge" if unit == "pC" else "Height", unit)


def _draw_density(ax: Axes, counts: Floats, across: Floats, up: Floats, legend: bool) -> None:
    # The scale is logarithmic, so that a single large pulse shows beside a dense lobe.
    norm = LogNorm(1, max(counts.max(), 5))
    filled = np.ma.masked_equal(counts.T, 0)
    mesh = ax.pcolormesh(across, up, filled, norm=norm, cmap="plasma", rasterized=True)
    if legend:
        ticks = LogLocator(subs=(1, 2, 5) if counts.max() < 1000 else (1,))
        bar = ax.figure.colorbar(mesh, ax=ax, ticks=ticks, format="{x:,.0f}", pad=0.02, aspect=30)
        bar.set_label("Pulses in a cell")
        bar.minorticks_off()
