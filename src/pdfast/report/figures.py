"""The report's pictures, as data URLs. They use no pyplot, and so none of its global state."""

import base64
import io
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pdfast import plots
from pdfast.data.pulses import Floats

# Each plot is a picture of its own, so that a phone can stack them and keep their text legible.
TALL, LOW = (4.9, 3.3), (4.9, 2.3)  # inches
_DPI = 140


class Picture(NamedTuple):
    caption: str
    url: str


def picture(
    caption: str,
    plot: Callable[..., object],
    *data: Any,
    size: tuple[float, float] = TALL,
    **options: Any,
) -> Picture:
    """Users' names belong in the caption: the pictures' font lacks most scripts."""
    figure = Figure(figsize=size, dpi=_DPI, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    plot(*data, ax=figure.subplots(), **options)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
    # A palette takes a third of the bytes, and this method keeps white white.
    png = io.BytesIO()
    pixels.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(png, "png")
    return Picture(caption, "data:image/png;base64," + base64.b64encode(png.getvalue()).decode())


def pattern_plot(phase_deg: Floats) -> tuple[str, Callable[..., object]]:
    """The title and the plot of heights: against phase if there is any, or else in order."""
    if np.isfinite(phase_deg).any():
        return "Phase-resolved pattern (PRPD)", plots.prpd
    return "Heights of the pulses", plots.amplitudes
