"""Why the detector scored a pulse as it did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.cutting import Cutting
from pdfast.models.plan import OneClassModel
from pdfast.models.views import BandView, View

_NEAREST = 3


@dataclass(frozen=True, eq=False)
class Explanation:
    """One view of a pulse, beside that view's nearest support vectors, the nearest first."""

    view: int  # an index into the detector's views
    view_name: str
    score: float  # this view's decision value: above 0 means noise
    spectrum: NDArray[np.float64]  # (bins,) as the view sees it, summing to 1
    support_spectra: NDArray[np.float64]  # (nearest, bins)
    weights: NDArray[np.float64]  # (nearest,) each one's share of the kernel sum
    divergence_by_bin: NDArray[np.float64]  # (nearest, bins); a row sums to that divergence
    # (bins,) centres, in hertz or, if `fs` is None, cycles a sample. None in the transient view.
    frequencies: NDArray[np.float64] | None
    fs: float | None
    # Where the transient view decided, the same for the view of the spectrum that scored lowest.
    spectral: "Explanation | None" = None


def explain(
    models: Sequence[OneClassModel],
    scores: NDArray[np.float64],
    pulse: NDArray[Any],
    cutting: Cutting,
) -> Explanation:
    """Explain the lowest of `scores`, the views' decision values. `pulse` is (1, samples)."""

    def of_view(index: int, spectral: Explanation | None = None) -> Explanation:
        model = models[index]
        p, q = model.view(pulse), model.support
        ratio = np.divide(p, q, out=np.ones_like(q), where=(p > 0) & (q > 0))
        by_bin = (p - q) * np.log(ratio) / 2
        divergence = by_bin.sum(axis=1)
        terms = np.log(model.alpha) - divergence / model.sigma
        shares = np.exp(terms - np.logaddexp.reduce(terms))
        nearest = np.argsort(divergence, kind="stable")[:_NEAREST]
        return Explanation(
            view=index,
            view_name=model.view.name,
            score=float(scores[index]),
            spectrum=p[0],
            support_spectra=q[nearest],
            weights=shares[nearest],
            divergence_by_bin=by_bin[nearest],
            frequencies=_band_centres(model.view, cutting),
            fs=cutting.fs,
            spectral=spectral,
        )

    order = [int(index) for index in np.argsort(scores, kind="stable")]
    lowest_spectral = next(index for index in order if isinstance(models[index].view, BandView))
    return of_view(order[0], None if lowest_spectral == order[0] else of_view(lowest_spectral))


def _band_centres(view: View, cutting: Cutting) -> NDArray[np.float64] | None:
    if not isinstance(view, BandView):
        return None
    return (view.edges[:-1] + view.edges[1:] - 1) / 2 / cutting.window * (cutting.fs or 1)
