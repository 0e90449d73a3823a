"""The report's pictures, as data URLs. They use no pyplot, and so none of its global state."""

import base64
import io
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pdfast import plots
from pdfast._arrays import Floats

# Each plot is a picture of its own, so that a phone can stack them and keep their text legible.
TALL, LOW = (4.9, 3.3), (4.9, 2.3)  # inches
_DPI = 140
# In inches: a character, a line of text, ticks with their axis's label, and a colour bar.
_CHARACTER, _LINE, _LABEL, _BAR = 0.087, 0.17, 0.33, 0.2


class Picture(NamedTuple):
    caption: str
    url: str


class Easel:
    """Draws pictures on reused axes, since making axes and ticks takes as long as drawing."""

    def __init__(self) -> None:
        self._figures: dict[object, Figure] = {}

    def picture(
        self,
        caption: str,
        plot: Callable[..., object],
        *data: Any,
        size: tuple[float, float] = TALL,
        **options: Any,
    ) -> Picture:
        """Put any text from the user in the caption, since the plots' font lacks most scripts."""
        if (plot, size) not in self._figures:
            self._figures[plot, size] = Figure(figsize=size, dpi=_DPI)
            FigureCanvasAgg(self._figures[plot, size])
            self._figures[plot, size].add_axes((0.15, 0.15, 0.8, 0.8)).locator_params(nbins=5)
        figure = self._figures[plot, size]
        ax, *bars = figure.axes
        for bar in bars:
            figure.delaxes(bar)
        for artist in (*ax.lines, *ax.collections, *ax.images):
            artist.remove()
        ax.relim()
        ax.set_autoscale_on(True)
        plot(*data, ax=ax, **options)
        _fit_margins(figure, ax)
        return Picture(caption, "data:image/png;base64," + base64.b64encode(_png(figure)).decode())


def picture(caption: str, plot: Callable[..., object], *data: Any, **options: Any) -> Picture:
    return Easel().picture(caption, plot, *data, **options)


def _png(figure: Figure) -> bytes:
    """A palette takes a third of the bytes. It would tint the white, which is put back."""
    canvas: Any = figure.canvas
    canvas.draw()
    pixels, png = Image.fromarray(np.asarray(canvas.buffer_rgba())), io.BytesIO()
    indexed = pixels.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    palette = np.array(indexed.getpalette(), np.uint8).reshape(-1, 3)
    palette[np.asarray(indexed)[0, 0]] = 255
    indexed.putpalette(palette.tobytes())
    indexed.save(png, "png", compress_level=3)
    return png.getvalue()


def _fit_margins(figure: Figure, ax: Axes) -> None:
    """Set the margins from the tick labels' lengths. Matplotlib's own layout is slow."""
    (width, height), bars = figure.get_size_inches(), figure.axes[1:]
    slant = math.sin(math.radians(ax.xaxis.majorTicks[0].label1.get_rotation()))
    left, bottom = _LABEL + _widest_tick(ax.yaxis), _LABEL + _LINE + slant * _widest_tick(ax.xaxis)
    top = 2 * _LINE if ax.get_title() else _LINE
    right = _BAR + _LABEL + _widest_tick(bars[0].yaxis) if bars else _widest_tick(ax.xaxis) / 2
    box = np.array([left, bottom, width - left - right, height - bottom - top])
    ax.set_position(tuple(box / [width, height, width, height]))
    ax.yaxis.set_label_coords((_LINE - left) / box[2], 0.5)
    ax.xaxis.set_label_coords(0.5, (_LINE - bottom) / box[3])
    ax.set_title(ax.get_title(), y=1)
    for bar in bars:
        place = (left + box[2] + _BAR / 2) / width, bottom / height, _BAR / 2 / width
        bar.set_box_aspect(None)
        bar.set_axes_locator(None)  # type: ignore[arg-type]
        bar.set_position((*place, box[3] / height))
        bar.yaxis.set_label_coords(1 + (right - _BAR - _LINE) / (_BAR / 2), 0.5)
        bar.xaxis.set_visible(False)


def _widest_tick(axis: Axis) -> float:
    (low, high), places = sorted(axis.get_view_interval()), list(axis.get_majorticklocs())
    labels = zip(places, axis.get_major_formatter().format_ticks(places), strict=True)
    return _CHARACTER * max((len(text) for at, text in labels if low <= at <= high), default=0)


def pattern_plot(phase_deg: Floats) -> tuple[str, Callable[..., object]]:
    """The title and the plot of heights: against phase if there is any, or else in order."""
    if np.isfinite(phase_deg).any():
        return "Phase-resolved pattern (PRPD)", plots.prpd
    return "Heights of the pulses", plots.amplitudes
