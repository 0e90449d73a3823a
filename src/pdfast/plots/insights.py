"""What a model saw in one pulse: a detector's explanation, and the coherence of two loops."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from pdfast.plots import style
from pdfast.wavelet import Coherence, WaveletTransform

if TYPE_CHECKING:
    from pdfast.models.explanation import Explanation

_MAP_COLUMNS = 1500
_TELLING_SHARE = 0.5


def explanation(result: "Explanation", *, ax: Axes | None = None) -> Axes:
    """A pulse beside its nearest support vectors, shaded where half of the divergence arises.

    Args:
        result: what `NoiseDetector.explain` gave for the pulse.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    ax = style.axes_or_new(ax)
    x = (
        np.arange(len(result.spectrum), dtype=float)
        if result.frequencies is None
        else result.frequencies
    )
    middles = (x[1:] + x[:-1]) / 2
    edges = np.concatenate([[2 * x[0] - middles[0]], middles, [2 * x[-1] - middles[-1]]])

    by_bin = (
        result.weights @ result.divergence_by_bin
        if result.weights.any()
        else result.divergence_by_bin[0]
    )
    order = np.argsort(-by_bin)
    telling = order[: np.searchsorted(np.cumsum(by_bin[order]), _TELLING_SHARE * by_bin.sum()) + 1]
    shades = [
        ax.axvspan(edges[i], edges[i + 1], color="#f0e442", alpha=0.4, linewidth=0) for i in telling
    ]
    noise = ax.plot(x, result.support_spectra.T, color=style.NOISE_COLOUR, linewidth=1)
    [pulse] = ax.plot(x, result.spectrum, color=style.PD_COLOUR, marker=".")

    style.label_shares(ax, "Share of the total")
    ax.set_title(f"{result.view_name.capitalize()}: score {result.score:.1f}", fontsize="medium")
    if result.frequencies is None:
        widths = 2 ** np.arange(len(x) // 2)
        names = ["energy", *(f"{kind} {width}" for width in widths for kind in ("burst", "step"))]
        ax.set_xticks(x, names, rotation=60, fontsize="small")
        ax.set_xlabel("Largest unpredicted event, by width in samples")
    else:
        style.label_frequency(ax.xaxis, result.fs)
    entries: dict[str, Artist] = {
        "this pulse": pulse,
        "nearest noise": noise[0],
        "differs most": shades[0],
    }
    style.add_legend(ax, entries)
    return ax


def scalogram(result: WaveletTransform, *, ax: Axes | None = None) -> Axes:
    """The magnitude of a wavelet transform over time and frequency; the cone is dashed.

    Args:
        result: what `cwt` or `xwt` gave.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    ax, length = style.axes_or_new(ax), result.coefficients.shape[1]
    firsts = np.arange(0, length, length // _MAP_COLUMNS + 1)  # A short pulse has to stay in sight.
    values = np.maximum.reduceat(abs(result.coefficients), firsts, axis=1)
    mesh = ax.pcolormesh(
        firsts / result.fs, result.frequencies, values, cmap="viridis", vmin=0, rasterized=True
    )
    ax.plot(firsts / result.fs, result.cone[firsts], color="white", linewidth=1, linestyle="--")
    _label_map(ax, result.frequencies)
    ax.figure.colorbar(mesh, ax=ax, label="Magnitude")
    return ax


def _label_map(ax: Axes, frequencies: NDArray[np.float64]) -> None:
    ax.set(yscale="log", ylim=(frequencies[-1] * 0.99, frequencies[0] * 1.01), ylabel="Frequency")
    ax.yaxis.set_major_formatter(EngFormatter("Hz"))
    style.label_axis(ax.xaxis, "Time", "s")


def coherence_map(
    result: Coherence | WaveletTransform, *, min_phase: float = 160, ax: Axes | None = None
) -> Axes:
    """Coherence, in colour where |phase| >= `min_phase` and grey elsewhere; the cone is dashed.

    Args:
        result: what `coherence` gave for two loops. A transform gets its `scalogram`.
        min_phase: the least difference of phase that counts as mirrored, in degrees.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    if isinstance(result, WaveletTransform):
        return scalogram(result, ax=ax)
    ax = style.axes_or_new(ax)
    columns = slice(None, None, result.coherence.shape[1] // _MAP_COLUMNS + 1)
    time = np.arange(result.coherence.shape[1])[columns] / result.fs
    values, frequencies = result.coherence[:, columns], result.frequencies
    mirrored = np.ma.masked_where(abs(result.phase[:, columns]) < min_phase, values)
    ax.pcolormesh(time, frequencies, values, cmap="Greys", vmin=0, vmax=2.5, rasterized=True)
    mesh = ax.pcolormesh(
        time, frequencies, mirrored, cmap="viridis", vmin=0, vmax=1, rasterized=True
    )
    ax.plot(time, result.cone[columns], color="black", linewidth=1, linestyle="--")
    _label_map(ax, frequencies)
    ax.figure.colorbar(mesh, ax=ax, label="Mirrored coherence")
    return ax
