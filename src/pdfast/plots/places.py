"""Where the sources are along a cable, and the echoes that show it."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from pdfast.decide.source import Source
from pdfast.pipeline.result import Diagnosis
from pdfast.plots import style

_MOST_PULSES = 300  # of a source, that are drawn


def distances(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The measured sizes of each source's pulses at its distance, with the cable's joints marked.

    Args:
        diagnosis: one that was given `cable_m` or `sensors_m`.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    located = [source for source in diagnosis.sources if math.isfinite(source.distance_m)]
    if not (located or diagnosis.cable):
        raise ValueError("no source has a distance: give diagnose cable_m or sensors_m")
    ax, colours = style.axes_or_new(ax), style.source_colours(diagnosis.sources)
    entries: dict[str, Artist] = {}
    for source in located:
        sizes = np.sort(abs(diagnosis.sizes[source.rows]))[
            :: -(len(source.rows) // _MOST_PULSES + 1)
        ]
        at, error, colour = source.distance_m, source.distance_error_m, colours[source.number]
        ax.axvspan(at - error, at + error, color=colour, alpha=0.2, linewidth=0)
        [entries[f"source {source.number}"]] = ax.plot(
            np.full(len(sizes), at), sizes, ".", color=colour, markersize=4, clip_on=False
        )
    if cable := diagnosis.cable:
        for joint in cable.joints_m:
            entries["joint"] = ax.axvline(joint, color="0.4", linestyle=":", linewidth=1)
        ax.set_xlim(-0.01 * cable.length_m, 1.01 * cable.length_m)
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    ax.set_xlabel("Distance from the near end (m)" if cable else "Position (m)")
    style.label_size(
        ax.yaxis, "Measured charge" if diagnosis.unit == "pC" else "Size", diagnosis.unit
    )
    style.add_legend(ax, entries, 2, "upper right", 3)
    return ax


def echo(source: Source, *, ax: Axes | None = None) -> Axes:
    """A source's mean pulse with its echoes, beside what the cable makes of a pulse from its place.

    Args:
        source: of a diagnosis that was given `cable_m`.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    if (pulse := source.place.mean_pulse) is None:
        raise ValueError("this source has no mean pulse: it takes cable_m, and four pulses")
    ax, entries = style.axes_or_new(ax), dict[str, Artist]()
    [entries["mean pulse"]] = ax.plot(
        pulse.time_s, pulse.measured, color=style.NOISE_COLOUR, linewidth=2.5
    )
    if pulse.fitted is not None:
        [entries["fitted"]] = ax.plot(
            pulse.time_s, pulse.fitted, color=style.PD_COLOUR, linewidth=1
        )
    style.label_axis(ax.xaxis, "Time", "s")
    ax.set_ylabel("Share of the crest")
    style.add_legend(ax, entries, place="upper right")
    return ax
