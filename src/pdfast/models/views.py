"""Views: the distributions made from a pulse, on each of which the detector trains one model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast import _core
from pdfast.models.surrogates import unit_energy

_POOLS_AND_POWERS = ((1, 0), (4, 0), (16, 0), (2, 0.5), (4, 1), (16, 1))
# A view with fewer bins has such a long tail of scores that it alone would set the threshold.
_FEWEST_BINS = 4
_PREDICTOR_ORDER = 2  # one resonance; orders of 8 to 32 found no more
_GAIN_RANGE = 1e-15  # so that a weighted spectrum fits float32


@dataclass(frozen=True, eq=False)
class BandView:
    """The power in bands of the spectrum, times `gain`, scaled to sum 1."""

    name: str
    gain: NDArray[np.float64]
    edges: NDArray[np.int64]  # Band b sums the PSD's bins from edges[b] to before edges[b + 1].

    def native(self) -> _core.View:
        return _core.View.bands(self.gain, self.edges)

    def __call__(self, pulses: NDArray[Any]) -> NDArray[np.float64]:
        return _core.view_pulses(pulses, self.native(), 1)


@dataclass(frozen=True, eq=False)
class TransientView:
    """A pulse's energy and its largest bursts and steps, times `gain`, scaled to sum 1."""

    name: str
    gain: NDArray[np.float64]
    # What is left of a sample after predicting it from those before is its product with this.
    filter: NDArray[np.float64]

    def native(self) -> _core.View:
        return _core.View.transient(self.gain, self.filter)

    def __call__(self, pulses: NDArray[Any]) -> NDArray[np.float64]:
        return _core.view_pulses(pulses, self.native(), 1)


View = BandView | TransientView


def whole_spectrum(length: int) -> BandView:
    """The paper's view: every bin but DC, which is always zero."""
    return _even_bands(1, length)


def multiple_views(noise: NDArray[Any]) -> list[View]:
    """Views suited to this noise. No one of them finds faint discharges at every site."""
    length = noise.shape[1]
    views: list[View] = [
        *(_whitened(_even_bands(pool, length), noise, power) for pool, power in _POOLS_AND_POWERS),
        _whitened(_third_octaves(length), noise, 0.5),
        _transient_profile(noise),
    ]
    return [view for view in views if len(view.gain) >= _FEWEST_BINS]


def _even_bands(pool: int, length: int) -> BandView:
    """The last band may hold fewer than `pool` bins."""
    name = "spectrum" if pool == 1 else f"spectrum in bands of {pool} bins"
    starts = np.arange(1, length // 2 + 1, pool)
    return BandView(name, np.ones(len(starts)), np.append(starts, length // 2 + 1))


def _third_octaves(length: int) -> BandView:
    """The spectrum in bands that are a third of an octave wide, and at least one bin."""
    edges, end = [1], length // 2 + 1
    while edges[-1] < end:
        edges.append(min(max(round(edges[-1] * 2 ** (1 / 3)), edges[-1] + 1), end))
    return BandView("spectrum in thirds of an octave", np.ones(len(edges) - 1), np.array(edges))


def _whitened(view: BandView, noise: NDArray[Any], power: float) -> BandView:
    """The view, divided by the noise's geometric mean to this power. The mean leaves out zeros."""
    if power == 0:
        return view
    sums = view(noise)
    counts = np.count_nonzero(sums, axis=0)
    log_mean = np.log(np.where(sums > 0, sums, 1)).sum(axis=0) / np.maximum(counts, 1)
    gain = np.exp(power * (log_mean.min() - log_mean))
    name = f"{view.name}, {'whitened' if power == 1 else 'half whitened'}"
    return replace(view, name=name, gain=np.maximum(gain, _GAIN_RANGE))


def _transient_profile(noise: NDArray[Any]) -> TransientView:
    length, order = noise.shape[1], _PREDICTOR_ORDER
    # At unit energy, every pulse has the same weight.
    runs = sliding_window_view(unit_energy(noise), order + 1, axis=1)
    covariance = np.einsum("nti,ntj->ij", runs, runs)
    # The ridge keeps the filter's gain within what float32 can carry.
    past = covariance[:order, :order] + 1e-6 * covariance.max() * np.eye(order)
    error_filter = np.append(-np.linalg.solve(past, covariance[:order, order]), 1)
    widest = min(max(16, length // 12), (length - order) // 2)
    return TransientView("transient profile", np.ones(1 + 2 * widest.bit_length()), error_filter)
