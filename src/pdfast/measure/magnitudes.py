"""How large a source's pulses are, and how often they come."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import quantile

QM_RATE_HZ = 10
_FEW_OVERLAPPED = 0.05
_COULOMBS = 1e-12  # in a picocoulomb


@dataclass(frozen=True)
class Magnitudes:
    """The sizes of a source's pulses. What the capture cannot show is NaN.

    Attributes:
        unit: of the sizes: "pC" if they are calibrated, or else that of the samples.
        count, clipped: how many pulses there are, and how many of them are clipped.
        overlapped: how many lie within the band-pass's response to another pulse.
        overlaps_matter: whether those are over a twentieth of them, or include the largest.
        largest, q95: the largest size, and the 95th percentile.
        qm: the largest size that recurs 10 times a second. It takes a capture of 0.1 s.
        lower_bounds: which of the figures clipping has cut short, by name.
        rate_hz, per_cycle: pulses a second, and a mains cycle.
        current_a: the average discharge current, the charges' sum a second, in amperes.
        quadratic_rate: the sum of the charges' squares a second, in coulombs squared a second.
        positive, negative: the same for the pulses of each polarity; None in those.
    """

    unit: str
    count: int
    clipped: int
    overlapped: int
    overlaps_matter: bool
    largest: float
    q95: float
    qm: float
    lower_bounds: tuple[str, ...]
    rate_hz: float
    per_cycle: float
    current_a: float
    quadratic_rate: float
    positive: "Magnitudes | None" = None
    negative: "Magnitudes | None" = None


def magnitudes_of(
    height: Floats,
    clipped: NDArray[np.bool_],
    overlapped: NDArray[np.bool_],
    unit: str,
    duration_s: float | None,
    mains_hz: float | None,
) -> Magnitudes:
    """Of all the pulses, and of those of each polarity."""

    def of_rows(rows: NDArray[np.bool_] | slice) -> Magnitudes:
        seconds, hertz = duration_s or math.nan, mains_hz or math.nan
        return _of_sizes(abs(height[rows]), clipped[rows], overlapped[rows], unit, seconds, hertz)

    return replace(of_rows(slice(None)), positive=of_rows(height > 0), negative=of_rows(height < 0))


def _of_sizes(
    sizes: Floats,
    clipped: NDArray[np.bool_],
    overlapped: NDArray[np.bool_],
    unit: str,
    seconds: float,
    hertz: float,
) -> Magnitudes:
    count = len(sizes)
    figures = dict.fromkeys(("largest", "q95", "qm"), math.nan)
    if count:
        figures |= {
            "largest": float(sizes.max()),
            "q95": quantile(sizes, 0.95),
        }
    recurring = round(QM_RATE_HZ * seconds, 6)  # Rounding keeps 10 x 0.3 at 3.
    if 1 <= recurring <= count:
        figures["qm"] = float(np.partition(sizes, rank := count - math.ceil(recurring))[rank])

    charges = sizes * _COULOMBS
    least_clipped = sizes[clipped].min(initial=math.inf)
    cut_short = [name for name, size in figures.items() if size >= least_clipped]
    if clipped.any() and unit == "pC":
        cut_short += ["current_a", "quadratic_rate"]
    calibrated = 1 if unit == "pC" else math.nan
    return Magnitudes(
        unit,
        count,
        int(clipped.sum()),
        int(overlapped.sum()),
        bool(
            overlapped.sum() > _FEW_OVERLAPPED * len(sizes)
            or (sizes[overlapped] >= figures["largest"]).any()
        ),
        figures["largest"],
        figures["q95"],
        figures["qm"],
        tuple(cut_short),
        rate_hz=count / seconds,
        per_cycle=count / seconds / hertz,
        current_a=calibrated * float(charges.sum()) / seconds,
        quadratic_rate=calibrated * float(charges @ charges) / seconds,
    )
