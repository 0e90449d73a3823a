"""The first paper's supervised SVM, for two classes or more."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike, NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast._arrays import Floats
from pdfast._progress import Progress
from pdfast.data.cutting import Cutting
from pdfast.models.inputs import checked_pulses, require_live, training_cutting
from pdfast.models.noise_reference import NoiseReference
from pdfast.models.plan import KernelSumPlan
from pdfast.models.protocol import Insight
from pdfast.models.pulse_classifier import PulseClassifier
from pdfast.models.svc import Machine
from pdfast.models.views import whole_spectrum


class SpectrumClassifier(PulseClassifier):
    """A C-SVM on the KL kernel between pulse spectra, for any labels.

    Args:
        sigma, C: the kernel's width and the cost of an error; "cv" chooses by cross-validation.
        max_train: train on a seeded sample of this many pulses of each class.
        pd_classes: the classes that are discharges; the others are noise. By default the names
            decide, such as "noise", "interference", "pd" or "corona", and a name that leaves
            doubt gives no verdict.
        threads: None uses every usable core.

    Attributes:
        classes_: the labels that it was trained on.
        sigma_, C_, n_support_: the width, the cost and the number of support vectors.
        cv_accuracy_: the cross-validated accuracy, as a mean over the classes.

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
        pd_classes: Sequence[Any] | None = None,
        threads: int | None = None,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.max_train = max_train
        self.pd_classes = pd_classes
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress | None = None) -> Self:
        """Train on pulses (n, samples) and their labels (n,). `progress` gets the share done.

        Returns the classifier.
        """
        pulses = checked_pulses(self, X, fitted=False)
        require_live(pulses)
        rows, labels, classes = self._training_rows(len(pulses), y)
        spectra = whole_spectrum(pulses.shape[1])(pulses[rows])
        divergence = _core.gram(spectra, None, 0.0, thread_count(self.threads))
        machine, held_out = self._train(spectra, divergence, labels, progress)
        noise = self._noise_reference(X, pulses[rows], labels, classes, held_out)
        return self._adopt(machine, classes, training_cutting(X, pulses), noise)

    def insights(self, pulse: NDArray[Any]) -> list[Insight]:
        """An empty list, since the model sees only the pulse's plain spectrum."""
        return []

    def _adopt(
        self,
        machine: Machine,
        classes: NDArray[Any],
        cutting: Cutting,
        noise: NoiseReference | None,
    ) -> Self:
        view = whole_spectrum(cutting.window)
        self._plan = KernelSumPlan(
            view, machine.support, machine.sigma, machine.coefficients, cutting.window
        )
        return super()._adopt(machine, classes, cutting, noise)

    def _checked(self, pulses: ArrayLike) -> NDArray[Any]:
        return checked_pulses(self, pulses, fitted=True)

    def _pairwise(self, pulses: NDArray[Any]) -> Floats:
        return self._plan.sums(pulses, thread_count(self.threads)) - self.machine_.rho
