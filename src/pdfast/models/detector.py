"""The one-class detector, trained on noise alone."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin, clone
from sklearn.exceptions import NotFittedError

from pdfast._arguments import number, real_array, thread_count, whole_number
from pdfast.models import calibration
from pdfast.models.calibration import Calibration
from pdfast.models.explanation import Explanation
from pdfast.models.inputs import checked_pulses, require_live, require_scored, training_cutting
from pdfast.models.noise_reference import NoiseReference, NoiseSamples, NoiseScores
from pdfast.models.one_class import FOLDS, NU_GRID, SIGMA_GRID, Trainer
from pdfast.models.plan import OneClassModel, log_scores
from pdfast.models.solver import MAX_TRAINING_PULSES, on_solver_threads
from pdfast.models.strays import IsolationTest, strays_among
from pdfast.models.surrogates import surrogates
from pdfast.models.trained_detector import TrainedDetector
from pdfast.models.views import View, multiple_views, whole_spectrum
from pdfast.spectrum import SIGMA_RANGE


class NoiseDetector(TrainedDetector, OutlierMixin, BaseEstimator):
    """One-class SVMs on the KL kernel, which flag what does not look like the training noise.

    Args:
        false_alarm: the share of noise to flag, for the held-out threshold.
        threshold: "held-out", or the paper's "training-min", which passes all training noise.
        sigma: the kernel's width; "auto" is half the median divergence, and "cv" searches a grid.
        nu: about the share of training pulses that become support vectors, or "cv".
        views: "multi" finds fainter discharges; "single" is the paper's detector.
        max_train: train on a seeded sample of this many pulses. The rest help set the threshold.
        keep_strays: by default, the few training pulses that are unlike all the rest are set
            aside, since they may be discharges. True learns them as noise, as "training-min" does.
        threads: None uses every usable core.

    Attributes:
        views_, sigma_, nu_, log_rho_: each view's name, kernel width, nu and threshold.
        n_support_: the support vectors of all views.
        false_alarm_: the rate that this much noise could give.
        n_noise_: how many noise pulses `fit` was given.
        strays_: the rows that `fit`, or the latest `recalibrate`, set aside.

    >>> from pdfast import simulate
    >>> detector = NoiseDetector().fit(simulate.noise(300))
    >>> detector.is_pd(simulate.discharges(3, snr_db=20))
    array([ True,  True,  True])
    """

    def __init__(
        self,
        *,
        false_alarm: float = 0.01,
        threshold: str = "held-out",
        sigma: float | str = "auto",
        nu: float | str = 0.05,
        views: str = "multi",
        max_train: int = 1000,
        keep_strays: bool = False,
        threads: int | None = None,
    ) -> None:
        self.false_alarm = false_alarm
        self.threshold = threshold
        self.sigma = sigma
        self.nu = nu
        self.views = views
        self.max_train = max_train
        self.keep_strays = keep_strays
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train on noise pulses, (n, samples), and return the detector. `y` is ignored."""
        noise = checked_pulses(self, X, fitted=False)
        self._check_for(noise)
        chosen = np.random.default_rng(0).permutation(len(noise)) < self.max_train
        is_isolated, suspects = self._isolation_test(noise), np.zeros(len(noise), bool)
        suspects[chosen] = is_isolated(noise[chosen])
        models, scores, held_out = self._train_all(noise, chosen & ~suspects)
        strays = strays_among(noise, held_out, suspects, ~chosen, is_isolated)
        if (suspects & ~strays).any():  # They are only the noise's own extremes.
            models, scores, held_out = self._train_all(noise, chosen & ~strays)
        threshold, reference = self._calibrate(X, noise, held_out, scores, strays)
        self.n_noise_, self.strays_ = len(noise), np.flatnonzero(strays)
        return self._adopt(models, threshold, training_cutting(X, noise), reference)

    def recalibrate(self, noise: ArrayLike, force: bool = False) -> Self:
        """Move the threshold to suit new noise, (n, samples), and keep the support vectors.

        Unless `force` is set, a move that would blind the detector is refused with a ValueError.
        Returns the detector.
        """
        pulses, threads = self._checked(noise), thread_count(self.threads)
        self._check_for(pulses)
        scores = require_scored(pulses, log_scores(self.models_, pulses, threads))
        everything = np.ones(len(pulses), bool)
        strays = strays_among(pulses, scores, ~everything, everything, self._isolation_test(pulses))
        moved, reference = self._calibrate(noise, pulses, scores, scores, strays)
        if not force:
            stand_ins, _ = surrogates(pulses, decibels=0)
            found = np.mean(moved.decisions(log_scores(self.models_, stand_ins, threads)) <= 0)
            found_afresh = np.mean(clone(self).fit(pulses).is_pd(stand_ins))
            if found < found_afresh / 2:
                raise ValueError(
                    f"recalibrating on this noise would blind the model: it would find {found:.0%} "
                    f"of simulated discharges, and a new model {found_afresh:.0%}. Use fit instead"
                )
        self.strays_ = np.flatnonzero(strays)
        return self._adopt(self.models_, moved, self.cutting_, reference)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The score of each of the pulses (n, samples): above 0 means noise.

        A unit is the distance from the noise's median to its 2nd percentile.
        """
        pulses = self._checked(X)
        return require_scored(pulses, self._plan.scores(pulses, thread_count(self.threads)))

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The same as `decision_function`, under scikit-learn's other name for it."""
        return self.decision_function(X)

    def is_pd(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of the pulses (n, samples) scores 0 or less. It is faster than scoring."""
        pulses = self._checked(X)
        return require_scored(pulses, self._plan.screen(pulses, 0, thread_count(self.threads))) <= 0

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """Label each of the pulses (n, samples): +1 for noise and -1 for a discharge."""
        return np.where(self.is_pd(X), -1, 1)

    def explain(self, pulse: ArrayLike) -> Explanation:
        """The view that scored one pulse (samples,) lowest, and what sets the pulse apart in it."""
        one = self._checked(np.atleast_2d(real_array(pulse, "pulse")))
        if len(one) != 1:
            raise ValueError(f"explain takes one pulse, not {len(one)}")
        return self._explained(one)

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

    def _train_all(
        self, noise: NDArray[Any], rows: NDArray[np.bool_]
    ) -> tuple[tuple[OneClassModel, ...], NDArray[np.float64], NDArray[np.float64]]:
        """Train on these rows. Return the models, all scores, and those with the rows held out."""
        sample, threads = noise[rows].astype(np.float64), thread_count(self.threads)
        multi = self.views == "multi"
        views = multiple_views(sample) if multi else [whole_spectrum(noise.shape[1])]
        trained = on_solver_threads(lambda view: self._train(view, sample), views, threads)
        models = tuple(model for model, _ in trained)
        scores = require_scored(noise, log_scores(models, noise, threads))
        held_out = scores.copy()
        held_out[rows] = np.column_stack([out_of_fold for _, out_of_fold in trained])
        return models, scores, held_out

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

    def _isolation_test(self, noise: NDArray[Any]) -> IsolationTest:
        keep = self.keep_strays or self.threshold == "training-min"
        return IsolationTest.none() if keep else IsolationTest.of(noise)

    def _calibrate(
        self,
        given: object,
        noise: NDArray[Any],
        held_out: NDArray[np.float64],
        training: NDArray[np.float64],
        strays: NDArray[np.bool_],
    ) -> tuple[Calibration, NoiseReference]:
        if self.threshold == "held-out":
            threshold, decisions = calibration.at_rate(held_out[~strays], self.false_alarm)
        else:
            threshold, decisions = calibration.below_all(held_out, training)
        scores = NoiseScores.of(decisions, threshold.decisions(held_out[strays]))
        return threshold, NoiseReference(scores, NoiseSamples.of(noise, given, len(noise)))
