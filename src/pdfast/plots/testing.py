"""A high-voltage test: the reading over time, and the charges against the voltage."""

import math
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pdfast.acquire.coverage import Trace
from pdfast.decide.acceptance import Acceptance
from pdfast.pipeline.result import Diagnosis
from pdfast.plots import style
from pdfast.series.captures import in_time_order
from pdfast.series.series import Series

_HEADROOM = 1.6  # for the legend
_HOLD_COLOUR, _MOST_SPANS = "#dbe9f6", 20


def reading(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The weighted reading of a test against a limit, over time and with the hold marked.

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
    entries, top = _mark_hold(ax, test), test.limit_pc
    for part, colour in zip(diagnosis.channels, cycle(style.CLASS_COLOURS), strict=False):
        own = part.acceptance or test
        [entries["with interference"]] = ax.plot(
            own.time_s, own.trace_pc[1], color=style.NOISE_COLOUR
        )
        name = style.drawable(part.channel) if diagnosis.parts else "reading"
        [entries[name]] = ax.plot(own.time_s, own.trace_pc[0], color=colour, zorder=3)
        top = own.trace_pc.max(initial=top)
    entries["limit"] = ax.axhline(test.limit_pc, color="0.1", linestyle="--", linewidth=1)
    ax.set_ylim(0, _HEADROOM * top)
    style.label_axis(ax.xaxis, "Time", "s")
    style.label_size(ax.yaxis, "Reading", "pC")
    style.add_legend(ax, entries, place="upper right", columns=3)
    return ax


def voltage(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The test voltage's RMS over time, with the hold of any test marked.

    Args:
        diagnosis: one with a sync.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    (when, levels), test = _voltage_of(diagnosis), diagnosis.acceptance
    ax = style.axes_or_new(ax)
    entries, top = _mark_hold(ax, test) if test else {}, float(np.nanmax(levels))
    ax.plot(when, levels, color=style.ACCENT)
    if test and math.isfinite(wanted := test.test_voltage_v):
        entries["test voltage"] = ax.axhline(wanted, color="0.1", linestyle="--", linewidth=1)
        top = max(top, wanted)
    ax.set_ylim(0, _HEADROOM * top)
    style.label_axis(ax.xaxis, "Time", "s")
    style.label_size(
        ax.yaxis, diagnosis.watch.voltage_figure, diagnosis.pulses.acquisition.voltage_unit
    )
    style.add_legend(ax, entries, place="upper right", columns=3)
    return ax


def draw_steps(series: Series, what: str, *, ax: Axes) -> None:
    """The "voltage" or the "reading" of each file of a test, with those that count marked."""
    assert series.test
    (test, counted), is_voltage = series.test, what == "voltage"
    order = in_time_order(series.captures)
    tests = [capture.diagnosis and capture.diagnosis.acceptance for capture in order]
    readings = [own.charge_pc if own else math.nan for own in tests]
    values = np.array([capture.voltage for capture in order] if is_voltage else readings)
    places, counts = (
        1 + np.arange(len(order)),
        np.isin([c.number for c in order], [c.number for c in counted]),
    )
    entries: dict[str, Artist] = {}
    for name, rows, colour in (
        ("counts", counts, style.PD_COLOUR),
        ("outside the hold", ~counts, style.NOISE_COLOUR),
    ):
        if rows.any():
            [entries[name]] = ax.plot(places[rows], values[rows], "o", color=colour)
    name, line = ("test voltage", test.test_voltage_v) if is_voltage else ("limit", test.limit_pc)
    if math.isfinite(line):
        entries[name] = ax.axhline(line, color="0.1", linestyle="--", linewidth=1)
    ax.set(ylim=(0, _HEADROOM * np.nanmax([*values, line])), xlabel="Step")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.label_size(
        ax.yaxis, *(("Voltage", series.voltage_unit or "") if is_voltage else ("Reading", "pC"))
    )
    style.add_legend(ax, entries, place="upper right", columns=3)


def _mark_hold(ax: Axes, test: Acceptance) -> dict[str, Artist]:
    """Of very many spans, as of frames, the whole stretch that they lie in."""
    spans = list(zip(test.hold.starts, test.hold.ends, strict=True))
    spans = spans if len(spans) <= _MOST_SPANS else [(spans[0][0], spans[-1][1])]
    marks = [ax.axvspan(*span, color=_HOLD_COLOUR, linewidth=0) for span in spans]
    return {"hold": marks[0]} if marks else {}


def _voltage_of(diagnosis: Diagnosis) -> Trace:
    if not np.isfinite(diagnosis.watch.voltage.values).any():
        raise ValueError("the test voltage is unknown: record it as the sync")
    return diagnosis.watch.voltage


def against_voltage(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The size of each pulse that is not interference, against the test voltage's RMS.

    Args:
        diagnosis: one with a sync. Pulses before and after its highest voltage differ in colour.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    (when, levels), pulses = _voltage_of(diagnosis), diagnosis.pulses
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
    style.label_size(
        ax.xaxis, f"Test voltage, {diagnosis.watch.voltage_figure}", pulses.acquisition.voltage_unit
    )
    style.label_size(ax.yaxis, "Charge" if diagnosis.unit == "pC" else "Size", diagnosis.unit)
    style.add_legend(ax, entries, 2)
    return ax
