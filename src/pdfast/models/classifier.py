"""What the two supervised classifiers share: labels, voting, and telling noise from discharges."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pdfast._arguments import number, thread_count, whole_number
from pdfast.models import svc
from pdfast.models.inputs import require_scored
from pdfast.models.solver import MAX_TRAINING_PULSES, Indices
from pdfast.models.svc import Floats, Machine, Progress
from pdfast.pulses import Cutting
from pdfast.spectrum import SIGMA_RANGE
from pdfast.verdict import NoiseTail

_MAX_CLASSES = 32


def noise_classes(classes: NDArray[Any]) -> NDArray[np.bool_]:
    """Those whose name starts with "noise" or, if none does, all but one named "pd"."""
    names = [str(name).casefold() for name in classes]
    noise = np.array([name.startswith("noise") for name in names])
    return (
        np.array([name != "pd" for name in names]) if "pd" in names and not noise.any() else noise
    )


class PairwiseClassifier(ClassifierMixin, BaseEstimator, ABC):
    sigma: float | str
    C: float | str
    max_train: int
    threads: int | None

    @abstractmethod
    def _checked(self, pulses: ArrayLike) -> NDArray[Any]: ...

    @abstractmethod
    def _pairwise(self, pulses: NDArray[Any]) -> Floats:
        """(n, pairs of classes), NaN for a pulse that is flat."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """With two classes (n,), above 0 for `classes_[1]`; with more, (n, classes) votes."""
        pairwise = self._checked_pairwise(X)
        return (
            pairwise[:, 0] if len(self.classes_) == 2 else svc.votes(pairwise, len(self.classes_))
        )

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        pairwise = self._checked_pairwise(X)
        return self.classes_[svc.winners(pairwise, len(self.classes_))]

    def assess(self, pulses: NDArray[Any]) -> tuple[Floats, NDArray[np.str_]]:
        """Scores and labels for a scan. A pulse that is flat scores NaN."""
        scores, winners = _scores_and_winners(self._pairwise(pulses), self.classes_)
        return scores, self.label_names[winners]

    @property
    def label_names(self) -> NDArray[np.str_]:
        return np.array([str(name) for name in self.classes_])

    def _checked_pairwise(self, given: ArrayLike) -> Floats:
        check_is_fitted(self)
        pulses = self._checked(given)
        return require_scored(pulses, self._pairwise(pulses))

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
        self,
        features: Floats,
        distance: Floats,
        labels: Indices,
        classes: NDArray[Any],
        progress: Progress | None,
    ) -> tuple[Machine, NoiseTail | None]:
        sigma = (
            None if self.sigma == "cv" else number(self.sigma, "sigma, unless 'cv',", *SIGMA_RANGE)
        )
        cost = None if self.C == "cv" else number(self.C, "C, unless 'cv',")
        machine, held_out = svc.train(
            features, distance, labels, sigma, cost, thread_count(self.threads), progress
        )
        noise = noise_classes(classes)
        if noise.all() or not noise.any():
            return machine, None
        scores, _ = _scores_and_winners(held_out[noise[labels]], classes)
        # Capped at 0, so that only pulses labelled as discharges count toward a verdict.
        return machine, NoiseTail.of(np.minimum(scores, 0))

    def _adopt(
        self, machine: Machine, tail: NoiseTail | None, classes: NDArray[Any], cutting: Cutting
    ) -> Self:
        self.machine_, self.noise_tail_, self.classes_, self.cutting_ = (
            machine,
            tail,
            classes,
            cutting,
        )
        self.n_features_in_ = cutting.window
        self.n_support_ = len(machine.support)
        self.sigma_, self.C_, self.cv_accuracy_ = machine.sigma, machine.cost, machine.accuracy
        return self


def _scores_and_winners(pairwise: Floats, classes: NDArray[Any]) -> tuple[Floats, Indices]:
    """A score is the winner's least margin over the other side's classes: above 0 for noise."""
    rows, noise = np.arange(len(pairwise)), noise_classes(classes)
    winners = svc.winners(pairwise, len(classes))
    rivals = (
        noise != noise[winners, None]
        if 0 < noise.sum() < len(noise)
        else ~np.eye(len(noise), dtype=bool)[winners]
    )
    margin = abs(
        np.where(rivals, svc.margins(pairwise, len(classes))[rows, winners], np.inf).min(axis=1)
    )
    return np.where(noise[winners], margin, -margin), winners
