"""Counts of a model's low scores, which are all that the verdict needs of most pulses."""

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast.models.protocol import PulseModel

SIGNIFICANCE = 1e-3
# A far score is one that no noise came near. This many show a new kind of pulse, beyond this many
# times the share that the training noise's strays had.
_FEWEST_FAR, _FAR_OVER_STRAYS = 4, 3


class Tally:
    def __init__(self, model: PulseModel) -> None:
        self._noise = model.noise_.scores if model.noise_ else None
        self._is_doubtful = np.isin(model.label_names, model.doubtful_labels)
        self._levels = np.empty(0)  # the far level, then the noise's scores at its ranks
        if self._noise:
            self._levels = np.r_[self._noise.far_level, self._noise.lowest[self._noise.ranks - 1]]
        self.level = float(self._levels.max(initial=0))  # No higher score is ever read.
        self.total = self.flat = self.flagged = self.doubtful = 0
        # The pulses below each level: those that are whole, and those that are clipped.
        self._below = np.zeros((2, len(self._levels)), np.int64)

    def is_low(self, scores: Floats) -> NDArray[np.bool_]:
        return ~(scores > self.level)

    def add(
        self, total: int, scores: Floats, labels: NDArray[np.intp], clipped: NDArray[np.bool_]
    ) -> None:
        """Count `total` pulses, of which the arrays hold at least those that are low."""
        flagged = scores <= 0
        self.total += total
        self.flat += int(np.isnan(scores).sum())
        self.flagged += int(flagged.sum())
        self.doubtful += int(self._is_doubtful[labels[flagged]].sum())
        for index, level in enumerate(self._levels):
            self._below[:, index] += np.bincount(clipped[scores < level], minlength=2)

    @property
    def live(self) -> int:
        return self.total - self.flat

    @property
    def far(self) -> int:
        return int(self._below[:, :1].sum())

    def p_value(self, *, with_clipped: bool = False) -> float:
        """The chance that noise like the training noise gives so many low scores."""
        if self._noise is None:
            return np.nan
        return self._noise.p_value(self._counts(with_clipped)[1:], self.live)

    def exceeds_false_alarm_rate(self, *, with_clipped: bool = False) -> bool:
        """Whether there are more low scores, or lower ones, than false alarms explain."""
        if self._noise is None:
            return False
        strays = np.count_nonzero(self._noise.lowest < self._noise.far_level) / self._noise.count
        far = self._counts(with_clipped)[0] >= _FEWEST_FAR + _FAR_OVER_STRAYS * strays * self.live
        return bool(far or self.p_value(with_clipped=with_clipped) < SIGNIFICANCE)

    def _counts(self, with_clipped: bool) -> NDArray[np.int64]:
        return self._below.sum(axis=0) if with_clipped else self._below[0]
