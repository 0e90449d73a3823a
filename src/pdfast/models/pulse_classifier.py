"""What the two classifiers of single pulses share: telling their noise from their discharges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Indices
from pdfast.data.cutting import Cutting
from pdfast.models import svc
from pdfast.models.class_roles import class_roles
from pdfast.models.classifier import PairwiseClassifier
from pdfast.models.description import cutting_lines
from pdfast.models.noise_reference import NoiseReference, NoiseSamples, NoiseScores
from pdfast.models.svc import Machine


class PulseClassifier(PairwiseClassifier):
    pd_classes: Sequence[Any] | None

    @property
    def label_names(self) -> NDArray[np.str_]:
        """The classes as text."""
        return np.array([str(name) for name in self.classes_])

    @property
    def doubtful_labels(self) -> tuple[str, ...]:
        """The classes whose names do not say whether they are discharges."""
        return tuple(self.label_names[class_roles(self.classes_, self.pd_classes)[1]].tolist())

    def assess(self, pulses: NDArray[Any], level: float = np.inf) -> tuple[Floats, Indices]:
        """Each pulse's score, above 0 for noise and NaN if flat, and the index of its class."""
        noise, _ = class_roles(self.classes_, self.pd_classes)
        return _scores_and_winners(self._pairwise(pulses), noise)

    def description(self) -> dict[str, str]:
        """The model's settings as text, by name."""
        noise, doubtful = class_roles(self.classes_, self.pd_classes)
        lines = {"Kind": type(self).__name__} | cutting_lines(self.cutting_) | self._machine_lines()
        lines["Discharges"] = ", ".join(self.label_names[~noise & ~doubtful]) or "none"
        if doubtful.any():
            lines["In doubt"] = (
                f"{', '.join(self.doubtful_labels)}. Pulses of these classes give no verdict "
                "until pd_classes (--pd-class) says which classes are discharges"
            )
        return lines

    def _noise_reference(
        self,
        given: Any,
        pulses: NDArray[Any],
        labels: Indices,
        classes: NDArray[Any],
        held_out: Floats,
    ) -> NoiseReference | None:
        """The statistics of the noise classes. `pulses` are those of `given` used in training."""
        noise, _ = class_roles(classes, self.pd_classes)
        if noise.all() or not noise.any():
            return None
        rows = noise[labels]
        scores = NoiseScores.of(_scores_and_winners(held_out[rows], noise)[0], np.empty(0))
        # Capped at 0, so that only pulses that are labelled as discharges count toward a verdict.
        scores = replace(scores, lowest=np.minimum(scores.lowest, 0))
        return NoiseReference(scores, NoiseSamples.of(pulses[rows], given, int(rows.sum())))

    def _adopt(
        self,
        machine: Machine,
        classes: NDArray[Any],
        cutting: Cutting,
        noise: NoiseReference | None,
    ) -> Self:
        self.cutting_, self.noise_, self.n_features_in_ = cutting, noise, cutting.window
        return self._adopt_machine(machine, classes)


def _scores_and_winners(pairwise: Floats, noise: NDArray[np.bool_]) -> tuple[Floats, Indices]:
    """A score is the winner's least margin over the other side's classes: above 0 for noise."""
    rows, winners = np.arange(len(pairwise)), svc.winners(pairwise, len(noise))
    two_sides = 0 < noise.sum() < len(noise)
    rivals = (
        noise != noise[winners, None] if two_sides else ~np.eye(len(noise), dtype=bool)[winners]
    )
    margins = svc.margins(pairwise, len(noise))[rows, winners]
    margin = abs(np.where(rivals, margins, np.inf).min(axis=1))
    return np.where(noise[winners], margin, -margin), winners
