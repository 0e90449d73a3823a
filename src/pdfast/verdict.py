"""Whether a whole capture holds discharges, or only the false alarms that noise gives."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIGNIFICANCE = 1e-3
RANKS = (1, 10, 100, 200)
_DEEPEST_TAIL = 0.05  # A rank beyond this share of the noise would test its bulk, which drifts.
_MOST_FLAT = 0.1  # With a larger share of flat windows, a capture cannot be called healthy.


@dataclass(frozen=True)
class Verdict:
    """`pd_present` is None where the capture cannot show either; `summary` then says why."""

    pd_present: bool | None
    p_value: float  # the chance of scores this low from noise alone; NaN where pd_present is None
    summary: str

    @property
    def p_text(self) -> str:
        """The p-value for a reader, such as "= 0.42" or "< 1e-12"; empty if there is none."""
        if math.isnan(self.p_value):
            return ""
        return "< 1e-12" if self.p_value < 1e-12 else f"= {self.p_value:.2g}"

    def __bool__(self) -> bool:
        raise TypeError("a verdict has three outcomes: look at .pd_present")


def no_verdict(reason: str) -> Verdict:
    return Verdict(None, math.nan, f"No verdict: {reason}.")


@dataclass(frozen=True, eq=False)
class NoiseTail:
    """The lowest of `count` held-out scores of noise, rising."""

    lowest: NDArray[np.float64]
    count: int

    @classmethod
    def of(cls, scores: NDArray[np.float64]) -> "NoiseTail":
        return cls(np.sort(scores)[: RANKS[-1]], len(scores))

    def __post_init__(self) -> None:
        if self.count < 1 or self.lowest.shape != (min(self.count, RANKS[-1]),):
            raise ValueError("the noise's lowest scores do not fit their count")

    def p_value(self, scores: NDArray[np.float64]) -> float:
        """The count of new scores below the k-th lowest of n is beta-binomial (k, n + 1 - k).

        It is at least c exactly when c of the lowest c + k - 1 of all scores are new, which is
        a hypergeometric tail. The least p over a few k is multiplied by their number.
        """
        from scipy.stats import hypergeom

        ranks = np.array([k for k in RANKS if k == 1 or k <= _DEEPEST_TAIL * self.count])
        below = np.array([np.count_nonzero(scores < self.lowest[k - 1]) for k in ranks])
        tails = hypergeom.sf(below - 1, self.count + len(scores), len(scores), below + ranks - 1)
        return min(1.0, float(tails.min()) * len(ranks))


def judge(tail: NoiseTail | None, scores: NDArray[np.float64]) -> Verdict:
    """`scores` is NaN for a flat window, and at most 0 for a pulse that looks like a discharge."""
    live = scores[~np.isnan(scores)]
    flat, flagged = len(scores) - len(live), np.count_nonzero(live <= 0)
    too_flat = no_verdict(f"{flat:,} of {len(scores):,} windows are flat. Check the sensor")
    if len(live) == 0:
        return too_flat
    if tail is None:
        return no_verdict("the model has no class named 'noise' or 'pd' to tell which is which")
    p_value = tail.p_value(live)
    counts = f"{flagged:,} of {len(live):,} pulses look like discharges"
    if p_value < SIGNIFICANCE:
        reason = "Noise alone would not give scores this low"
        return Verdict(True, p_value, f"Partial discharge found: {counts}. {reason}.")
    if flat > _MOST_FLAT * len(scores):
        return too_flat
    # Few pulses, or little training noise: most are flagged, yet the test cannot be sure.
    if 2 * flagged >= len(live):
        return no_verdict(f"{counts}, too few to rule out false alarms. Record more")
    reason = "False alarms explain that" if flagged else "None stands out from the noise"
    return Verdict(False, p_value, f"No partial discharge found: {counts}. {reason}.")
