"""Plots of a scan's events. Anything with the same named columns will do, such as a DataFrame."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from pdfast.plots import style
from pdfast.plots.cloud import groups_by_label, unit_of

_RECORD_COLUMNS = 2000  # about one for each pixel


def record(
    samples: ArrayLike,
    events: Any,
    *,
    fs: float | None = None,
    ax: Axes | None = None,
    unit: str = "",
) -> Axes:
    """One frame's trace, (samples,), with those of its events that were flagged.

    Args:
        samples: the trace as it was recorded.
        events: those of this frame, or a DataFrame of them. Each that a model flagged, or that
            belongs to a discharge where there was no model, is marked at its recorded amplitude.
        fs: the sample rate in hertz. Without it, time is in samples.
        ax: the axes to draw on; by default those of a new figure.
        unit: of the samples; by default that of the events' capture.

    Returns:
        The axes.
    """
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
    score, labels = np.asarray(events["score"], float), np.asarray(events["label"], str)
    flagged = (score <= 0) | (np.isnan(score) & (labels == "pd"))
    time, amplitude = np.asarray(events["sample"]) / (fs or 1), np.asarray(events["amplitude"])
    style.draw_groups(ax, time, amplitude, groups_by_label(labels, None, flagged), legend=True)
    style.label_size(ax.yaxis, "Amplitude", unit or unit_of(events))
    style.label_time(ax.xaxis, "Time", fs)
    return ax


def scores(events: Any, *, ax: Axes | None = None) -> Axes:
    """A histogram of scores against the threshold.

    Args:
        events: those of `scan`, a DataFrame of them, or the scores alone.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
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
    ax.set(
        xlabel="Score (no unit; above 0 is noise)",
        ylabel="Pulses",
        ylim=(0, 10 * max(len(values), 1)),
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:g}")
    ax.xaxis.get_major_locator().set_params(numticks=7)  # type: ignore[call-arg]
    style.add_legend(ax, {**entries, "threshold": threshold})
    return ax
