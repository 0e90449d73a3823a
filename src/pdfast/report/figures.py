"""The report's pictures, as data URLs. They use no pyplot, and so none of its global state."""

import base64
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pdfast import plots
from pdfast.models import MirrorClassifier, Model, NoiseDetector
from pdfast.plots import style
from pdfast.scanning import Capture
from pdfast.wavelet import coherence

_LONGEST_MAP = 2**16  # samples


def picture(*panels: Callable[[Axes], object], width: float, height: float = 3.2) -> str:
    figure = Figure(figsize=(width, height), layout="constrained")
    for draw, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        draw(ax)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def pulse_picture(model: Model, pulse: NDArray[Any], capture: Capture) -> str:
    """The waveform, and why the model judged it as it did."""

    def waveform(ax: Axes) -> None:
        time = np.arange(pulse.shape[-1]) / (capture.fs or 1)
        for trace, colour in zip(
            np.atleast_2d(pulse), (style.PD_COLOUR, style.ACCENT), strict=False
        ):
            ax.plot(time, trace, color=colour, linewidth=1)
        style.label_time(ax, bool(capture.fs), "Sample")
        style.label_amplitude(ax, capture.unit)

    panels: list[Callable[[Axes], object]] = [waveform]
    if isinstance(model, NoiseDetector):
        result = model.explain(pulse)
        panels.append(lambda ax: plots.explanation(result, ax=ax))
        if spectral := result.spectral:
            panels.append(lambda ax: plots.explanation(spectral, ax=ax))
    elif not isinstance(model, MirrorClassifier):
        panels.append(lambda ax: plots.spectra([], pulse, fs=capture.fs, ax=ax))
    elif pulse.shape[-1] <= _LONGEST_MAP:
        options = dict(model.features_.options)
        min_phase, _ = options.pop("min_phase"), options.pop("band")
        panels.append(
            lambda ax: plots.coherence_map(
                coherence(pulse[0], pulse[1], **options), min_phase=min_phase, ax=ax
            )
        )
    return picture(*panels, width=12)
