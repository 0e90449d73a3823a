"""What the supervised classifiers share: labels, training and voting."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pdfast._arguments import number, thread_count, whole_number
from pdfast._arrays import Floats, Indices
from pdfast._progress import Progress
from pdfast.models import svc
from pdfast.models.inputs import require_scored
from pdfast.models.one_class import typical_divergence
from pdfast.models.solver import MAX_TRAINING_PULSES
from pdfast.models.svc import Machine
from pdfast.spectrum import SIGMA_RANGE

_MAX_CLASSES = 32


class PairwiseClassifier(ClassifierMixin, BaseEstimator, ABC):
    sigma: float | str
    C: float | str
    max_train: int
    threads: int | None

    @abstractmethod
    def _checked(self, given: Any) -> NDArray[Any]: ...

    @abstractmethod
    def _pairwise(self, rows: NDArray[Any], /) -> Floats:
        """The decision values, (n, pairs of classes). They are NaN for a flat pulse."""

    def decision_function(self, X: Any) -> Floats:
        """The decision values of rows like those of `fit`.

        With two classes they are (n,), and above 0 for `classes_[1]`. With more, they are (n,
        classes) votes.
        """
        pairwise = self._checked_pairwise(X)
        return (
            pairwise[:, 0] if len(self.classes_) == 2 else svc.votes(pairwise, len(self.classes_))
        )

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each row, (n,). The rows are like those of `fit`."""
        pairwise = self._checked_pairwise(X)
        return self.classes_[svc.winners(pairwise, len(self.classes_))]

    def _checked_pairwise(self, given: Any) -> Floats:
        check_is_fitted(self)
        rows = self._checked(given)
        return require_scored(rows, self._pairwise(rows))

    def _training_rows(
        self, count: int, y: ArrayLike | None
    ) -> tuple[Indices, Indices, NDArray[Any]]:
        """A seeded sample of at most `max_train` rows a class, their labels, and the classes."""
        whole_number(self.max_train, "max_train", 2)
        if y is None:
            raise ValueError("a classifier requires y to be passed, but the target y is None")
        given = column_or_1d(y, warn=True)
        if len(given) != count:
            raise ValueError(f"there are {count} pulses but {len(given)} labels")
        if given.dtype.kind == "f" and not np.isfinite(given).all():
            raise ValueError(f"the label of row {np.argmin(np.isfinite(given))} is NaN or infinite")
        classes, labels, sizes = np.unique(given, return_inverse=True, return_counts=True)
        if sizes.min() < 2 or len(classes) > _MAX_CLASSES:
            check_classification_targets(given)  # It names labels that are really measurements.
        if len(classes) == 1:
            raise ValueError(
                f"all pulses are of one class, {classes[0]}: a single class is too few"
            )
        if len(classes) > _MAX_CLASSES:
            raise ValueError(f"there are {len(classes)} classes, and the limit is {_MAX_CLASSES}")
        if sizes.min() < 2:
            raise ValueError(
                f"too few pulses: class {classes[sizes.argmin()]} has one, and needs two"
            )
        order = np.random.default_rng(0).permutation(count)
        by_class = [
            order[labels[order] == label][: self.max_train] for label in range(len(classes))
        ]
        rows = np.sort(np.concatenate(by_class))
        if len(rows) > MAX_TRAINING_PULSES:
            raise ValueError(
                f"{len(rows):,} training pulses are past the limit of {MAX_TRAINING_PULSES:,}: "
                "lower max_train, which counts for each class"
            )
        return rows, labels[rows], classes

    def _train(
        self, features: Floats, distance: Floats, labels: Indices, progress: Progress | None
    ) -> tuple[Machine, Floats]:
        """Return the trained SVM, and every row's out-of-fold pairwise decision values."""
        sigma = typical_divergence(distance) / 2 if self.sigma == "auto" else None
        if self.sigma not in ("auto", "cv"):
            sigma = number(self.sigma, "sigma, unless 'auto' or 'cv',", *SIGMA_RANGE)
        cost = None if self.C == "cv" else number(self.C, "C, unless 'cv',")
        threads = thread_count(self.threads)
        return svc.train(features, distance, labels, sigma, cost, threads, progress)

    def _adopt_machine(self, machine: Machine, classes: NDArray[Any]) -> Self:
        self.machine_, self.classes_ = machine, classes
        self.n_support_ = len(machine.support)
        self.sigma_, self.C_, self.cv_accuracy_ = machine.sigma, machine.cost, machine.accuracy
        return self

    def _machine_lines(self) -> dict[str, str]:
        return {
            "Support vectors": f"{self.n_support_:,}",
            "Classes": ", ".join(map(str, self.classes_)),
            "Cross-validated accuracy": f"{self.cv_accuracy_:.1%}",
        }
