"""The first paper's supervised SVM, for two classes or more."""

from typing import Any, Self

from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast.models.classifier import PairwiseClassifier
from pdfast.models.inputs import checked_pulses, require_live
from pdfast.models.plan import KernelSumPlan
from pdfast.models.svc import Floats, Machine, Progress
from pdfast.models.views import whole_spectrum
from pdfast.pulses import Cutting, training_cutting
from pdfast.verdict import NoiseTail


class SpectrumClassifier(PairwiseClassifier):
    """A C-SVM on the KL kernel between pulse spectra, for any labels.

    Args:
        sigma, C: the kernel's width and the cost of an error; "cv" chooses by cross-validation.
        max_train: train on a seeded sample of this many pulses of each class.
        threads: None uses every usable core.

    >>> import numpy as np
    >>> from pdfast import simulate
    >>> pulses = np.vstack([simulate.noise(50), simulate.discharges(50)])
    >>> classifier = SpectrumClassifier().fit(pulses, ["noise"] * 50 + ["pd"] * 50)
    >>> classifier.predict(simulate.discharges(2, seed=1)).tolist()
    ['pd', 'pd']
    """

    channel_count = 1

    def __init__(
        self,
        *,
        sigma: float | str = "cv",
        C: float | str = "cv",
        max_train: int = 1000,
        threads: int | None = None,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.max_train = max_train
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress | None = None) -> Self:
        """Train on pulses (n, samples) and their labels (n,). `progress` gets the share done."""
        pulses = checked_pulses(self, X, fitted=False)
        require_live(pulses)
        rows, labels, classes = self._training_rows(len(pulses), y)
        spectra = whole_spectrum(pulses.shape[1])(pulses[rows])
        divergence = _core.gram(spectra, None, 0.0, thread_count(self.threads))
        machine, tail = self._train(spectra, divergence, labels, classes, progress)
        return self._adopt(machine, tail, classes, training_cutting(X, pulses))

    def _checked(self, pulses: ArrayLike) -> NDArray[Any]:
        return checked_pulses(self, pulses, fitted=True)

    def _adopt(
        self, machine: Machine, tail: NoiseTail | None, classes: NDArray[Any], cutting: Cutting
    ) -> Self:
        view = whole_spectrum(cutting.window)
        self._plan = KernelSumPlan(
            view, machine.support, machine.sigma, machine.coefficients, cutting.window
        )
        return super()._adopt(machine, tail, classes, cutting)

    def _pairwise(self, pulses: NDArray[Any]) -> Floats:
        return self._plan.sums(pulses, thread_count(self.threads)) - self.machine_.rho
