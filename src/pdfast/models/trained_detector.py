"""What a trained detector does in a diagnosis. It loads neither scikit-learn nor LibSVM."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import thread_count
from pdfast._arrays import Indices
from pdfast.data.cutting import Cutting
from pdfast.models.calibration import Calibration
from pdfast.models.description import cutting_lines
from pdfast.models.explanation import Explanation, explain
from pdfast.models.inputs import require_scored
from pdfast.models.noise_reference import NoiseReference
from pdfast.models.plan import OneClassModel, OneClassPlan
from pdfast.models.protocol import Insight


class TrainedDetector:
    channel_count = 1
    label_names = np.array(["noise", "pd"])
    doubtful_labels = ()
    threads: int | None = None
    n_noise_: int
    strays_: Indices

    def assess(
        self, pulses: NDArray[Any], level: float = np.inf
    ) -> tuple[NDArray[np.float64], Indices]:
        """Return each pulse's score, and its label, which is 1 if it is flagged.

        The score is NaN for a flat pulse, and infinity if it is over `level`.
        """
        threads = thread_count(self.threads)
        exact = level == np.inf
        scores = (
            self._plan.scores(pulses, threads)
            if exact
            else self._plan.screen(pulses, level, threads)
        )
        return scores, (scores <= 0).astype(np.intp)

    def insights(self, pulse: NDArray[Any]) -> list[Insight]:
        """The explanation of one pulse and, if that has no frequencies, the one that has."""
        result = self._explained(pulse[None])
        return [result, result.spectral] if result.spectral else [result]

    def description(self) -> dict[str, str]:
        """The model's settings as text, by name."""
        cutting = self.cutting_
        lines = {"Kind": "NoiseDetector"} | cutting_lines(cutting)
        lines["Support vectors"] = f"{self.n_support_:,}"
        lines["Trained on"] = f"{self.n_noise_:,} noise pulses"
        if len(self.strays_):
            lines["Set aside"] = (
                f"{len(self.strays_):,} stray pulses, unlike the rest of the noise. "
                "They may be discharges, and pulses like them will be flagged"
            )
        lines["False-alarm rate"] = f"{100 * self.false_alarm_:.3g}%"
        if cutting.fixed_windows:
            lines["To expect"] = (
                f"{self.false_alarm_ * cutting.fs / cutting.window:,.1f} false alarms a second"
                if cutting.fs
                else "false alarms a second are unknown without a sample rate"
            )
        return lines

    def _adopt(
        self,
        models: tuple[OneClassModel, ...],
        threshold: Calibration,
        cutting: Cutting,
        noise: NoiseReference | None,
    ) -> Self:
        self._plan = OneClassPlan(models, threshold.log_rho, threshold.spread, cutting.window)
        self.models_, self.calibration_, self.cutting_ = models, threshold, cutting
        self.noise_ = noise
        self.n_features_in_ = cutting.window
        self.views_ = tuple(model.view.name for model in models)
        self.sigma_ = np.array([model.sigma for model in models])
        self.nu_ = np.array([model.nu for model in models])
        self.n_support_ = sum(len(model.alpha) for model in models)
        self.log_rho_ = threshold.log_rho
        self.false_alarm_ = threshold.false_alarm
        self.offset_ = 0.0
        return self

    def _explained(self, one: NDArray[Any]) -> Explanation:
        decisions = require_scored(one, self._plan.view_scores(one, 1))[0]
        return explain(self.models_, decisions, one, self.cutting_)
