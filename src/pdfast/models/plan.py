"""Fitted models, laid out once for scoring.

A plan lays itself out on first use, for the precision that the pulses call for: float32 for
float32 and for integers of up to 16 bits, and float64 for the rest. Any number of threads may then
use it at once. A pulse's result depends on neither its batch nor the number of threads. A pickle
or a copy holds the model alone, and is laid out anew.

Pulses are (n, length) real numbers in native byte order, with any strides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast.models.views import View


@dataclass(frozen=True, eq=False)
class OneClassModel:
    """A one-class SVM, whose score is log sum(alpha exp(-J / sigma)) over its support vectors."""

    view: View
    support: NDArray[np.float64]
    alpha: NDArray[np.float64]
    sigma: float
    nu: float


class OneClassPlan:
    """Scores pulses of `length` samples with one model for each view.

    A view's score is (log sum(alpha K) - offset) / scale. `offsets` and `scales` hold one number
    for each model, and the scales are positive. A pulse that is flat or not finite scores NaN.
    """

    def __init__(
        self, models: Sequence[OneClassModel], offsets: ArrayLike, scales: ArrayLike, length: int
    ) -> None:
        offsets, scales = np.array(offsets, np.float64), np.array(scales, np.float64)
        self._arguments = tuple(models), offsets, scales, length
        supports = [(m.view.native(), m.support, m.sigma, m.alpha[None]) for m in models]
        self._native = _core.OneClassPlan(supports, offsets, scales, length)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def scores(self, pulses: NDArray[Any], threads: int) -> NDArray[np.float64]:
        """Each pulse's score, (n,), which is the least of its views' scores."""
        return self._native.scores(pulses, True, threads)

    def view_scores(self, pulses: NDArray[Any], threads: int) -> NDArray[np.float64]:
        """Each pulse's score in each view, (n, views)."""
        return self._native.scores(pulses, False, threads)

    def screen(self, pulses: NDArray[Any], level: float, threads: int) -> NDArray[np.float64]:
        """The same as `scores` where that is NaN or at most `level`, and infinity elsewhere.

        It is several times as fast as `scores` when most pulses score well above the level.
        """
        return self._native.screen(pulses, level, threads)[0]

    def full_sums(self, pulses: NDArray[Any], level: float, threads: int) -> int:
        """How many of the n x views scores `screen` has to work out in full."""
        return self._native.screen(pulses, level, threads)[1]


class KernelSumPlan:
    """Weighted sums of the kernel between pulses of `length` samples and support vectors.

    `support` is (vectors, the view's bins), and `coefficients` is (sums, vectors).
    """

    def __init__(
        self,
        view: View,
        support: NDArray[np.float64],
        sigma: float,
        coefficients: NDArray[np.float64],
        length: int,
    ) -> None:
        self._arguments = view, support, sigma, coefficients, length
        self._native = _core.KernelSumPlan((view.native(), support, sigma, coefficients), length)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def sums(self, pulses: NDArray[Any], threads: int) -> NDArray[np.float64]:
        """Sum coefficients exp(-J / sigma) into (n, sums). A flat or non-finite pulse is NaN."""
        return self._native.sums(pulses, threads)


def log_scores(
    models: Sequence[OneClassModel], pulses: NDArray[Any], threads: int
) -> NDArray[np.float64]:
    """Each model's log score of each pulse, (pulses, models)."""
    plan = OneClassPlan(models, np.zeros(len(models)), np.ones(len(models)), pulses.shape[1])
    return plan.view_scores(pulses, threads)
