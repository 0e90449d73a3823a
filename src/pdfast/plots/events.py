"""Plots of a scan's events. Anything with the same named columns will do, such as a DataFrame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from pdfast.plots import style

_RECORD_COLUMNS = 2000  # about one for each pixel


def prpd(
    events: Any,
    *,
    ax: Axes | None = None,
    unit: str = "",
    colours: Mapping[str, str] | None = None,
    legend: bool = True,
) -> Axes:
    """The phase-resolved pattern: amplitude against `phase_deg`, by label, over the mains cycle."""
    phase = np.asarray(events["phase_deg"], dtype=float)
    if len(phase) and np.isnan(phase).all():
        raise ValueError("the events have no phase: scan with a sync channel")
    ax = _by_label(style.axes_or_new(ax), phase, events, unit, colours, legend)
    # On the axes' own scale, so that it suits any amplitude.
    degrees = np.linspace(0, 360, 181)
    mains = 0.5 + 0.45 * np.sin(np.radians(degrees))
    ax.plot(degrees, mains, color="0.8", linewidth=1, zorder=0, transform=ax.get_xaxis_transform())
    ax.set(xlim=(0, 360), xticks=range(0, 361, 90), xlabel="Phase (degrees)")
    return ax


def amplitudes(
    events: Any,
    *,
    ax: Axes | None = None,
    unit: str = "",
    colours: Mapping[str, str] | None = None,
    legend: bool = True,
) -> Axes:
    """Amplitude by label, against time or, where that is unknown, the pulse's number."""
    time = np.asarray(events["time_s"], dtype=float)
    timed = bool(np.isfinite(time).all())
    ax = _by_label(
        style.axes_or_new(ax),
        time if timed else np.arange(len(time)),
        events,
        unit,
        colours,
        legend,
    )
    style.label_time(ax, timed, "Pulse")
    return ax


def record(
    samples: ArrayLike,
    events: Any,
    *,
    fs: float | None = None,
    ax: Axes | None = None,
    unit: str = "",
) -> Axes:
    """One frame's trace, (samples,), with those of its events that were flagged."""
    ax, trace = style.axes_or_new(ax), np.asarray(samples)
    if trace.ndim != 1 or trace.size == 0:
        raise ValueError(f"samples must be one trace, of shape (samples,), not {trace.shape}")
    # The least and greatest of each run of samples, so that no pulse is lost in the drawing.
    starts = np.arange(0, len(trace), len(trace) // _RECORD_COLUMNS + 1)
    extremes = np.column_stack(
        [np.minimum.reduceat(trace, starts), np.maximum.reduceat(trace, starts)]
    )
    ax.plot(
        np.repeat(starts, 2) / (fs or 1), extremes.ravel(), color=style.NOISE_COLOUR, linewidth=0.6
    )
    flagged = events[events["score"] <= 0]
    _by_label(
        ax, np.asarray(flagged["sample"]) / (fs or 1), flagged, unit, None, True, centred=False
    )
    style.label_time(ax, bool(fs), "Sample")
    return ax


def scores(events: Any, *, ax: Axes | None = None) -> Axes:
    """A histogram of scores against the threshold. It takes events, or the scores alone."""
    ax = style.axes_or_new(ax)
    bare = isinstance(events, list | tuple) or (
        isinstance(events, np.ndarray) and not events.dtype.names
    )
    values = np.asarray(events if bare else events["score"], dtype=float)
    values = values[np.isfinite(values)]
    # Discharges score down to hundreds, and noise within a few units of 0.
    reach = np.arcsinh([values.min(initial=-1), values.max(initial=1)])
    step = (reach[1] - reach[0]) / 60
    edges = np.sinh(step * np.arange(np.floor(reach[0] / step) - 1, np.ceil(reach[1] / step) + 2))
    entries = {}
    for name, part, colour in (
        ("noise", values > 0, style.NOISE_COLOUR),
        ("flagged", values <= 0, style.PD_COLOUR),
    ):
        entries[name] = ax.stairs(
            np.histogram(values[part], edges)[0], edges, fill=True, color=colour
        )
    threshold = ax.axvline(0, color="black", linewidth=1, linestyle="--")
    ax.set_xscale("symlog", linthresh=1)
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel="Score", ylabel="Pulses", ylim=(0, 10 * max(len(values), 1)))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
    style.add_legend(ax, {**entries, "threshold": threshold})
    return ax


def _by_label(
    ax: Axes,
    x: NDArray[Any],
    events: Any,
    unit: str,
    colours: Mapping[str, str] | None,
    legend: bool,
    centred: bool = True,
) -> Axes:
    labels, amplitude = (
        np.asarray(events["label"], dtype=str),
        np.asarray(events["amplitude"], dtype=float),
    )
    entries = {}
    for name, colour in (colours or style.label_colours(np.unique(labels).tolist())).items():
        if (chosen := labels == name).any():
            [entries[name]] = ax.plot(x[chosen], amplitude[chosen], ".", color=colour, markersize=4)
    # Centred, zero volts meets the zero of the mains curve. Unsigned counts have no such zero.
    if centred and amplitude.size and amplitude.min() < 0:
        ax.set_ylim(-1.1 * abs(amplitude).max(), 1.1 * abs(amplitude).max())
    style.label_amplitude(ax, unit)
    if legend:
        style.add_legend(ax, entries, 2, "upper right")  # "best" is slow among many points
    return ax
