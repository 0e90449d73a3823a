"""The one-class detector, trained on noise alone."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin, clone
from sklearn.exceptions import NotFittedError

from pdfast._arguments import number, real_array, thread_count, whole_number
from pdfast.models import calibration
from pdfast.models.calibration import Calibration
from pdfast.models.explanation import Explanation, explain
from pdfast.models.inputs import checked_pulses, require_live, require_scored
from pdfast.models.one_class import FOLDS, NU_GRID, SIGMA_GRID, OneClassModel, Trainer, log_scores
from pdfast.models.plan import OneClassPlan
from pdfast.models.solver import MAX_TRAINING_PULSES, on_solver_threads
from pdfast.models.surrogates import surrogates
from pdfast.models.views import View, multiple_views, whole_spectrum
from pdfast.pulses import Cutting, training_cutting
from pdfast.spectrum import SIGMA_RANGE


class NoiseDetector(OutlierMixin, BaseEstimator):
    """One-class SVMs on the KL kernel, which flag what does not look like the training noise.

    Args:
        false_alarm: the share of noise to flag, for the held-out threshold.
        threshold: "held-out", or the paper's "training-min", which passes all training noise.
        sigma: the kernel's width; "auto" is half the median divergence, and "cv" searches a grid.
        nu: about the share of training pulses that become support vectors, or "cv".
        views: "multi" finds fainter discharges; "single" is the paper's detector.
        max_train: train on a seeded sample of this many pulses. The rest help set the threshold.
        threads: None uses every usable core.

    >>> from pdfast import simulate
    >>> detector = NoiseDetector().fit(simulate.noise(300))
    >>> detector.is_pd(simulate.discharges(3, snr_db=20))
    array([ True,  True,  True])
    """

    channel_count = 1
    label_names = np.array(["noise", "pd"])

    def __init__(
        self,
        *,
        false_alarm: float = 0.01,
        threshold: str = "held-out",
        sigma: float | str = "auto",
        nu: float | str = 0.05,
        views: str = "multi",
        max_train: int = 1000,
        threads: int | None = None,
    ) -> None:
        self.false_alarm = false_alarm
        self.threshold = threshold
        self.sigma = sigma
        self.nu = nu
        self.views = views
        self.max_train = max_train
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train on noise pulses, (n, samples). `y` is ignored."""
        noise = checked_pulses(self, X, fitted=False)
        self._check_for(noise)
        threads = thread_count(self.threads)
        chosen = np.random.default_rng(0).permutation(len(noise)) < self.max_train
        sample = noise[chosen].astype(np.float64)
        views = (
            multiple_views(sample) if self.views == "multi" else [whole_spectrum(noise.shape[1])]
        )
        trained = on_solver_threads(lambda view: self._train(view, sample), views, threads)

        models = tuple(model for model, _ in trained)
        scores = require_scored(noise, log_scores(models, noise, threads))
        held_out = scores.copy()
        held_out[chosen] = np.column_stack([out_of_fold for _, out_of_fold in trained])
        return self._adopt(models, self._calibrate(held_out, scores), training_cutting(X, noise))

    def recalibrate(self, noise: ArrayLike, force: bool = False) -> Self:
        """Move the threshold to suit new noise, and keep the support vectors.

        Unless `force` is set, a move that would blind the detector is refused with a ValueError.
        """
        pulses = self._checked(noise)
        self._check_for(pulses)
        scores = require_scored(
            pulses, log_scores(self.models_, pulses, thread_count(self.threads))
        )
        moved = self._calibrate(scores, scores)
        if not force:
            stand_ins, _ = surrogates(pulses, decibels=0)
            plan = OneClassPlan(self.models_, moved.log_rho, moved.spread, self.n_features_in_)
            found = np.mean(plan.screen(stand_ins, 0, thread_count(self.threads)) <= 0)
            found_afresh = np.mean(clone(self).fit(pulses).is_pd(stand_ins))
            if found < found_afresh / 2:
                raise ValueError(
                    f"recalibrating on this noise would blind the model: it would find {found:.0%} "
                    f"of simulated discharges, and a new model {found_afresh:.0%}. Use fit instead"
                )
        return self._adopt(self.models_, moved, self.cutting_)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Above 0 means noise. A unit is the distance from the noise's median to its lowest 2%."""
        pulses = self._checked(X)
        return require_scored(pulses, self._plan.scores(pulses, thread_count(self.threads)))

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The same as `decision_function`, under scikit-learn's other name for it."""
        return self.decision_function(X)

    def is_pd(self, X: ArrayLike) -> NDArray[np.bool_]:
        pulses = self._checked(X)
        return require_scored(pulses, self._plan.screen(pulses, 0, thread_count(self.threads))) <= 0

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """+1 for noise and -1 for a discharge, as scikit-learn's outlier detectors give."""
        return np.where(self.is_pd(X), -1, 1)

    def explain(self, pulse: ArrayLike) -> Explanation:
        """The view that scored one pulse lowest, and what sets the pulse apart in it."""
        one = self._checked(np.atleast_2d(real_array(pulse, "pulse")))
        if len(one) != 1:
            raise ValueError(f"explain takes one pulse, not {len(one)}")
        scores = require_scored(one, log_scores(self.models_, one, 1))[0]
        decisions = (scores - self.log_rho_) / self.calibration_.spread
        return explain(self.models_, decisions, one, self.cutting_)

    def assess(self, pulses: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
        """Scores and labels for a scan. A pulse that is flat or not finite scores NaN."""
        scores = self._plan.scores(pulses, thread_count(self.threads))
        return scores, self.label_names.take(scores <= 0)

    def _adopt(
        self, models: tuple[OneClassModel, ...], threshold: Calibration, cutting: Cutting
    ) -> Self:
        self.models_, self.calibration_, self.cutting_ = models, threshold, cutting
        self._plan = OneClassPlan(models, threshold.log_rho, threshold.spread, cutting.window)
        self.n_features_in_ = cutting.window
        self.views_ = tuple(model.view.name for model in models)
        self.sigma_ = np.array([model.sigma for model in models])
        self.nu_ = np.array([model.nu for model in models])
        self.n_support_ = sum(len(model.alpha) for model in models)
        self.log_rho_ = threshold.log_rho
        self.false_alarm_ = threshold.false_alarm
        self.noise_tail_ = threshold.tail
        self.offset_ = 0.0
        return self

    def _checked(self, pulses: ArrayLike) -> NDArray[Any]:
        if not hasattr(self, "models_"):  # check_is_fitted would double the time of one pulse.
            raise NotFittedError("this NoiseDetector is not fitted yet: call fit first")
        return checked_pulses(self, pulses, fitted=True)

    def _check_for(self, noise: NDArray[Any]) -> None:
        """Refuse bad parameters and bad noise before any work is done."""
        if self.threshold not in ("held-out", "training-min"):
            raise ValueError(
                f"threshold must be 'held-out' or 'training-min', not {self.threshold!r}"
            )
        if self.views not in ("multi", "single"):
            raise ValueError(f"views must be 'multi' or 'single', not {self.views!r}")
        if self.sigma not in ("auto", "cv"):
            number(self.sigma, "sigma, unless 'auto' or 'cv',", *SIGMA_RANGE)
        if self.nu != "cv":
            number(self.nu, "nu, unless 'cv',", 1e-6, 1)
        number(self.false_alarm, "false_alarm", 0, 1)
        whole_number(self.max_train, "max_train", FOLDS, MAX_TRAINING_PULSES)
        require_live(noise)
        if self.threshold == "held-out":
            calibration.threshold_rank(self.false_alarm, len(noise))
        if len(noise) < FOLDS:
            raise ValueError(f"too few pulses: {FOLDS} folds take {FOLDS}, not {len(noise)}")

    def _train(self, view: View, noise: NDArray[Any]) -> tuple[OneClassModel, NDArray[np.float64]]:
        trainer = Trainer(view, noise)
        if self.sigma == "cv":
            # The paper's grid is for its own view. Others' divergences are up to 100 times less.
            sigmas = (
                SIGMA_GRID * (trainer.auto_sigma() / 2 if self.views == "multi" else 1)
            ).tolist()
        else:
            sigmas = [trainer.auto_sigma() if self.sigma == "auto" else float(self.sigma)]
        nus = NU_GRID.tolist() if self.nu == "cv" else [float(self.nu)]
        return trainer.train(*trainer.search(sigmas, nus, self.false_alarm))

    def _calibrate(
        self, held_out: NDArray[np.float64], training: NDArray[np.float64]
    ) -> Calibration:
        if self.threshold == "held-out":
            return calibration.at_rate(held_out, self.false_alarm)
        return calibration.below_all(held_out, training)
