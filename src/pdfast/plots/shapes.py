"""Plots of the pulses' shapes: a typical one, their spectra, and a map of time and bandwidth."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from pdfast._arrays import Floats
from pdfast.acquire.shapes import lengths_and_bandwidths
from pdfast.data.measures import levelled
from pdfast.data.pulses import Pulses
from pdfast.pipeline.result import Diagnosis
from pdfast.plots import style
from pdfast.spectrum import psd

_DEEPEST_SHARE = 1e-7  # of the power; a spectrum's axis goes no lower


def typical_pulse(pulses: Pulses, *, ax: Axes | None = None, colour: str = style.PD_COLOUR) -> Axes:
    """The one pulse whose spectrum is nearest to the average, less its baseline.

    It is chosen among the larger half, which the background disturbs least, and it is a clipped
    one only if all are.

    Args:
        pulses: with waveforms, such as a source's `examples`. Of two loops, both are drawn.
        ax: the axes to draw on; by default those of a new figure.
        colour: of the line; a second loop is black.

    Returns:
        The axes.
    """
    traces = typical_traces(pulses)
    ax, time = style.axes_or_new(ax), np.arange(traces.shape[1]) / (pulses.fs or 1)
    for trace, shade in zip(traces, (colour, "black"), strict=False):
        ax.plot(time, trace, color=shade, linewidth=1)
    if len(traces) == 2:
        style.add_legend(ax, dict(zip(("first loop", "second loop"), ax.lines[-2:], strict=True)))
    style.label_time(ax.xaxis, "Time", pulses.fs)
    style.label_size(ax.yaxis, "Signal", pulses.unit)
    return ax


def typical_traces(pulses: Pulses) -> Floats:
    """Those that `typical_pulse` draws: (loops, samples)."""
    if len(pulses) == 0:
        raise ValueError("there is no pulse to draw")
    whole = pulses if pulses.clipped.all() else pulses[~pulses.clipped]
    larger = whole[abs(whole.height) >= np.median(abs(whole.height))]
    shapes = np.sqrt(psd(_first_loop(larger)))
    row = int(np.argmax(shapes @ shapes.mean(axis=0)))
    traces = np.atleast_2d(larger[row]).astype(float)
    # Two loops have a level each, and Pulses know only that of the larger.
    return traces - (
        larger.baseline[row] if len(traces) == 1 else np.median(traces, axis=1)[:, None]
    )


def spectrum(pulses: Pulses, *, ax: Axes | None = None, colour: str = style.PD_COLOUR) -> Axes:
    """The pulses' median spectrum, shaded from the 10th to the 90th percentile.

    Args:
        pulses: with waveforms, such as a source's `examples`. Of two loops, the first counts.
        ax: the axes to draw on; by default those of a new figure.
        colour: of the line.

    Returns:
        The axes.
    """
    if len(pulses) == 0:
        raise ValueError("there is no pulse to draw")
    waveforms, ax = _first_loop(pulses), style.axes_or_new(ax)
    _draw_spectrum(ax, waveforms, pulses.fs, colour)
    _label_spectrum(ax, pulses.fs)
    return ax


def spectra(
    noise: ArrayLike, discharges: ArrayLike, *, fs: float | None = None, ax: Axes | None = None
) -> Axes:
    """The median spectrum of each set of pulses, shaded from the 10th to the 90th percentile.

    Args:
        noise, discharges: (n, samples) each. Either may be empty.
        fs: the sample rate in hertz. Without it, frequency is in cycles a sample.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    ax, entries = style.axes_or_new(ax), {}
    for name, given, colour in (
        ("noise", noise, style.NOISE_COLOUR),
        ("pd", discharges, style.PD_COLOUR),
    ):
        if (pulses := np.atleast_2d(given)).size:
            entries[name] = _draw_spectrum(ax, pulses, fs, colour)
    _label_spectrum(ax, fs)
    style.add_legend(ax, entries)
    return ax


def shape_map(diagnosis: Diagnosis, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Equivalent time against equivalent bandwidth, for the examples of each source.

    The time is the RMS spread of a pulse's energy about its centre, and the bandwidth is its RMS
    frequency. Both are of the whole window, so the background counts in a small pulse.

    Args:
        diagnosis: of pulses that had waveforms.
        ax: the axes to draw on; by default those of a new figure.
        legend: whether to name the sources' colours.

    Returns:
        The axes.
    """
    colours, fs = style.source_colours(diagnosis.sources), diagnosis.pulses.fs
    points = {
        s.number: lengths_and_bandwidths(np.asarray(s.examples))
        for s in reversed(diagnosis.sources)
    }
    ax, entries = style.axes_or_new(ax), {}
    for number, (time, bandwidth) in points.items():
        [entries[f"source {number}"]] = ax.plot(
            bandwidth * (fs or 1), time / (fs or 1), ".", color=colours[number], markersize=3
        )
    style.label_frequency(ax.xaxis, fs, "Equivalent bandwidth")
    style.label_time(ax.yaxis, "Equivalent time", fs)
    if legend:
        style.add_legend(ax, entries, 3)
    return ax


def _first_loop(pulses: Pulses) -> NDArray[Any]:
    """The first channel less its baseline, whose slope would count as part of the pulse."""
    waveforms = np.asarray(pulses, float)
    return levelled(waveforms if waveforms.ndim == 2 else waveforms[:, 0])


def _draw_spectrum(ax: Axes, waveforms: NDArray[Any], fs: float | None, colour: str) -> Line2D:
    frequencies = np.fft.rfftfreq(waveforms.shape[1], 1 / (fs or 1))[1:]
    low, median, high = np.percentile(psd(waveforms)[:, 1:], [10, 50, 90], axis=0)
    low = np.maximum(low, _DEEPEST_SHARE)
    ax.fill_between(frequencies, low, np.maximum(high, low), color=colour, alpha=0.25, linewidth=0)
    return ax.plot(frequencies, median, color=colour, linewidth=1)[0]


def _label_spectrum(ax: Axes, fs: float | None) -> None:
    style.label_shares(ax, "Share of power")
    if ax.get_ylim()[0] < _DEEPEST_SHARE:
        ax.set_ylim(_DEEPEST_SHARE, 1)
    style.label_frequency(ax.xaxis, fs)
