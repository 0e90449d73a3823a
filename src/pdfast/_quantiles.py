"""NumPy's median and quantile of all of an array's values, by sorting them.

NumPy's own spend 20 to 50 microseconds on their arguments, and a diagnosis takes dozens.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def median(values: NDArray[Any]) -> float:
    return quantile(values, 0.5)


def quantile(values: NDArray[Any], share: float) -> float:
    return quantiles(values, share)[0]


def quantiles(values: NDArray[Any], *shares: float) -> list[float]:
    """They are NaN if a value is, or if there are none."""
    ordered = np.sort(values, axis=None)
    if len(ordered) == 0 or math.isnan(ordered[-1]):
        return [math.nan] * len(shares)
    found = []
    for share in shares:
        below, part = divmod(share * (len(ordered) - 1), 1)
        low, high = float(ordered[int(below)]), float(ordered[int(below) + (part > 0)])
        found.append(low if low == high else low + part * (high - low))
    return found
