"""A verdict on a capture, as a plain value."""

import math
from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["found", "suspected", "clear", "unknown"]

# The gravest first. A capture with no verdict keeps the whole from being called clear.
HEADLINES: dict[Outcome, str] = {
    "found": "Partial discharge found",
    "suspected": "Possible partial discharge",
    "unknown": "No verdict",
    "clear": "No partial discharge found",
}


@dataclass(frozen=True)
class Verdict:
    """What a capture shows.

    Attributes:
        outcome: "found", "suspected", "clear" or "unknown".
        reason, advice: why, as a clause; and what to do next.
        channel: the name of the channel, or of the two loops.
        sensitivity: the height from which a pulse of any shape would have been seen, in the worst
            part of the capture and in the unit of the magnitudes; NaN if that is unknown.
        p_value: the chance that the model's training noise scores as low as this capture does.
            It is NaN without a model, and where the outcome is "unknown".
        fast_sensitivity: as `sensitivity`, for a pulse of one sample. It is NaN unless the
            automatic trigger searched the capture.
    """

    outcome: Outcome
    reason: str
    advice: str
    channel: str = field(default="", compare=False)
    sensitivity: float = field(default=math.nan, compare=False)
    p_value: float = field(default=math.nan, compare=False)
    fast_sensitivity: float = field(default=math.nan, compare=False)

    @property
    def pd_present(self) -> bool | None:
        """True if discharges are found or suspected, False if it is clear, and otherwise None."""
        return None if self.outcome == "unknown" else self.outcome != "clear"

    @property
    def headline(self) -> str:
        """The outcome in words."""
        return HEADLINES[self.outcome]

    @property
    def summary(self) -> str:
        """The headline, the reason and the advice."""
        return f"{self.headline}: {self.reason}. {self.advice}".strip()

    @property
    def p_text(self) -> str:
        """The p-value for a reader, such as "= 0.42" or "< 1e-12"; empty if there is none."""
        if math.isnan(self.p_value):
            return ""
        return "< 1e-12" if self.p_value < 1e-12 else f"= {self.p_value:.2g}"

    def __bool__(self) -> bool:
        raise TypeError("a verdict has four outcomes: look at .outcome or .pd_present")


def gravity(verdict: Verdict) -> int:
    """0 for the gravest outcome."""
    return list(HEADLINES).index(verdict.outcome)
