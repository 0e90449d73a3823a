"""One view's one-class SVM: its training, its held-out scores and the search for its parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Indices
from pdfast.models.plan import OneClassModel, log_scores
from pdfast.models.solver import Problem
from pdfast.models.surrogates import surrogates
from pdfast.models.views import View

FOLDS = 10
SIGMA_GRID = np.geomspace(0.5, 50, 7)
NU_GRID = np.geomspace(0.005, 0.2, 5)
_FAINT_DECIBELS = -3
_LEAST_DIVERGENCE = 1e-12  # Below this, spectra differ by rounding alone.


def typical_divergence(divergence: NDArray[np.float64]) -> float:
    """The median divergence between two different pulses."""
    median = float(np.median(divergence[np.tri(len(divergence), k=-1, dtype=bool)]))
    if median < _LEAST_DIVERGENCE:
        raise ValueError("most training pulses are alike to within rounding: are they copies?")
    return median


class Trainer:
    """Trains models of one view on one set of noise pulses."""

    def __init__(self, view: View, noise: NDArray[Any]) -> None:
        self._view, self._noise, self._spectra = view, noise, view(noise)
        self._fold = np.random.default_rng(0).permutation(len(noise)) % FOLDS

    def auto_sigma(self) -> float:
        return typical_divergence(_core.gram(self._spectra, None, 0.0, 1)) / 2

    def train(self, sigma: float, nu: float) -> tuple[OneClassModel, NDArray[np.float64]]:
        """The model, and each pulse's score by the model of the nine folds that it is not in."""
        problem = self._problem(sigma)
        support, alpha = problem.one_class(np.arange(len(self._noise)), nu)
        model = OneClassModel(self._view, self._spectra[support], alpha, sigma, nu)
        return model, self._out_of_fold(problem, sigma, nu, self._noise, self._fold)

    def search(
        self, sigmas: Sequence[float], nus: Sequence[float], false_alarm: float
    ) -> tuple[float, float]:
        """The point that finds the most faint surrogates at an equal held-out false-alarm rate."""
        if len(sigmas) == len(nus) == 1:
            return sigmas[0], nus[0]
        faint, rows = surrogates(self._noise, _FAINT_DECIBELS)
        pulses = np.vstack([self._noise, faint])
        fold = np.concatenate([self._fold, self._fold[rows]])
        found = {}
        for sigma in sigmas:
            problem = self._problem(sigma)
            for nu in nus:
                scores = self._out_of_fold(problem, sigma, nu, pulses, fold)
                of_noise, of_faint = np.split(scores, [len(self._noise)])
                found[sigma, nu] = np.count_nonzero(of_faint < np.quantile(of_noise, false_alarm))
        return max(found, key=found.__getitem__)

    def _problem(self, sigma: float) -> Problem:
        return Problem(_core.gram(self._spectra, None, sigma, 1))

    def _out_of_fold(
        self, problem: Problem, sigma: float, nu: float, pulses: NDArray[Any], fold: Indices
    ) -> NDArray[np.float64]:
        scores = np.empty(len(pulses))
        for left_out in range(FOLDS):
            support, alpha = problem.one_class(np.flatnonzero(self._fold != left_out), nu)
            model = OneClassModel(self._view, self._spectra[support], alpha, sigma, nu)
            scores[fold == left_out] = log_scores([model], pulses[fold == left_out], 1)[:, 0]
        return scores
