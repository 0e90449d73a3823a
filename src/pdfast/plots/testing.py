"""A high-voltage test: the reading over time, and the charges against the voltage."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from pdfast.pipeline.result import Diagnosis
from pdfast.plots import style


def reading(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The weighted reading of a test against a limit, over time.

    Args:
        diagnosis: one that was given `limit_pc`.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    test = diagnosis.acceptance
    if test is None or len(test.time_s) == 0:
        raise ValueError("there is no reading: give diagnose a calibration and limit_pc")
    ax = style.axes_or_new(ax)
    entries: dict[str, Artist] = {}
    [entries["with interference and noise"]] = ax.plot(
        test.time_s, test.trace_pc[1], color=style.NOISE_COLOUR
    )
    [entries["reading"]] = ax.plot(test.time_s, test.trace_pc[0], color=style.PD_COLOUR)
    entries["limit"] = ax.axhline(test.limit_pc, color="0.1", linestyle="--", linewidth=1)
    if math.isfinite(test.background_pc):
        entries["background"] = ax.axhline(test.background_pc, color=style.ACCENT, linestyle=":")
    ax.set_ylim(0, 1.45 * max(test.limit_pc, test.with_interference_pc))
    style.label_axis(ax.xaxis, "Time", "s")
    style.label_size(ax.yaxis, "Weighted reading", "pC")
    style.add_legend(ax, entries, place="upper right")
    return ax


def against_voltage(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The size of each pulse that is not interference, against the test voltage's RMS.

    Args:
        diagnosis: one with a sync. Pulses before and after its highest voltage differ in colour.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    (when, levels), pulses = diagnosis.watch.voltage, diagnosis.pulses
    if not np.isfinite(levels).any():
        raise ValueError("the test voltage is unknown: record it as the sync")
    ax, shown = style.axes_or_new(ax), np.zeros(len(pulses), bool)
    for source in diagnosis.sources:
        shown[source.rows] = source.nature != "interference"
    is_later = pulses.time_s > when[np.nanargmax(levels)]
    groups = [
        style.Group("rising", style.PD_COLOUR, shown & ~is_later),
        style.Group("falling", style.ACCENT, shown & is_later),
    ]
    style.draw_groups(ax, pulses.voltage_v, abs(diagnosis.sizes), groups, legend=False)
    entries: dict[str, Artist] = dict(
        zip(("voltage rising", "voltage falling"), ax.lines[-2:], strict=True)
    )
    for name, volts, colour in (
        ("inception", diagnosis.inception_v, style.PD_COLOUR),
        ("extinction", diagnosis.extinction_v, style.ACCENT),
    ):
        if math.isfinite(volts):
            entries[name] = ax.axvline(volts, color=colour, linestyle="--", linewidth=1)
    ax.set(xlim=(0, 1.05 * np.nanmax(levels)), ylim=(0, None))
    style.label_size(ax.xaxis, "Test voltage, RMS", pulses.acquisition.voltage_unit)
    style.label_size(ax.yaxis, "Charge" if diagnosis.unit == "pC" else "Size", diagnosis.unit)
    style.add_legend(ax, entries, 2)
    return ax
