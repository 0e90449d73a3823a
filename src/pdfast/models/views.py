"""Views: the distributions made from a pulse, on each of which the detector trains one model."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pdfast import _core
from pdfast.models.surrogates import unit_energy

_POOLS_AND_POWERS = ((1, 0), (4, 0), (16, 0), (2, 0.5), (4, 1), (16, 1))
_FEWEST_BINS = 4  # A view with fewer takes over the shared threshold.
_PREDICTOR_ORDER = 2  # one resonance; orders of 8 to 32 found no more
_GAIN_RANGE = 1e-15  # so that a weighted spectrum fits float32


@dataclass(frozen=True, eq=False)
class View:
    """Bands of the spectrum or, with a `filter`, the transient profile; times `gain`, to sum 1."""

    name: str
    gain: NDArray[np.float64]
    # Bin b sums the PSD's bins from edges[b] to before edges[b + 1].
    edges: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    # What is left of a sample after predicting it from those before is its product with this.
    filter: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    @property
    def fields(self) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]:
        return self.gain, self.edges, self.filter

    def __call__(self, pulses: NDArray[Any]) -> NDArray[np.float64]:
        return _core.view_pulses(pulses, self.fields, 1)


def whole_spectrum(length: int) -> View:
    """The paper's view: every bin but DC, which is always zero."""
    return _bands(1, length)


def multiple_views(noise: NDArray[Any]) -> list[View]:
    """Views suited to this noise. No one of them finds faint discharges at every site."""
    length = noise.shape[1]
    views = [_whitened(_bands(pool, length), noise, power) for pool, power in _POOLS_AND_POWERS]
    views.append(_transient_profile(noise))
    return [view for view in views if len(view.gain) >= _FEWEST_BINS]


def _bands(pool: int, length: int) -> View:
    """The last band may hold fewer than `pool` bins."""
    name = "spectrum" if pool == 1 else f"spectrum in bands of {pool} bins"
    starts = np.arange(1, length // 2 + 1, pool)
    return View(name, np.ones(len(starts)), np.append(starts, length // 2 + 1))


def _whitened(view: View, noise: NDArray[Any], power: float) -> View:
    """Divided by the noise's geometric mean to this power. Zeros count in no mean."""
    if power == 0:
        return view
    sums = view(noise)
    counts = np.count_nonzero(sums, axis=0)
    log_mean = np.log(np.where(sums > 0, sums, 1)).sum(axis=0) / np.maximum(counts, 1)
    gain = np.exp(power * (log_mean.min() - log_mean))
    name = f"{view.name}, {'whitened' if power == 1 else 'half whitened'}"
    return replace(view, name=name, gain=np.maximum(gain, _GAIN_RANGE))


def _transient_profile(noise: NDArray[Any]) -> View:
    length, order = noise.shape[1], _PREDICTOR_ORDER
    # At unit energy, every pulse has the same say.
    runs = sliding_window_view(unit_energy(noise), order + 1, axis=1)
    covariance = np.einsum("nti,ntj->ij", runs, runs)
    # The ridge keeps the filter's gain within what float32 can carry.
    past = covariance[:order, :order] + 1e-6 * covariance.max() * np.eye(order)
    error_filter = np.append(-np.linalg.solve(past, covariance[:order, order]), 1)
    widest = min(max(16, length // 12), (length - order) // 2)
    return View("transient profile", np.ones(1 + 2 * widest.bit_length()), filter=error_filter)
