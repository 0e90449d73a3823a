"""The outcome of a test against a limit, as a plain value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from pdfast._arrays import Floats
from pdfast._units import quantity
from pdfast.acquire.timeline import Timeline
from pdfast.measure.hold import Stage

Outcome = Literal["pass", "fail", "invalid"]
OUTCOMES: tuple[Outcome, ...] = ("fail", "invalid", "pass")  # the gravest first


@dataclass(frozen=True, eq=False)
class Acceptance:
    """The outcome of a test against a limit. Readings are in pC. What is unknown is NaN.

    Attributes:
        outcome, reason, advice: "pass", "fail" or "invalid"; why, as a clause; and what to do next.
        limit_pc, test_voltage_v, hold_s: as they were given.
        charge_pc: the weighted reading of the largest charge that repeats, without interference.
        with_interference_pc: the same of everything, as an instrument would show it.
        background_pc: the same of the time between the pulses.
        under_pc: where no pulse reads above the background, the most that could lie in it.
        voltage_v, held_s: the RMS voltage that was held, or else the highest; and the longest time
            for which it was held without a break.
        watched_s, excused_share: the time that the readings are of, and the share of it that a
            review has excused.
        allowed_pulses, pulses_over, accumulated_pc: under direct voltage, the counts allowed and
            seen over the limit, and the sum of the charges. `charge_pc` is then the largest pulse.
        hold: with a test voltage, that time's spans.
        stage, has_prestress: the capture's place in a test of several steps.
        is_quiet: whether it would pass, but for its voltage and its hold.
        time_s, trace_pc: the two readings over time, without and with interference: (2, times).
    """

    outcome: Outcome
    reason: str
    limit_pc: float
    advice: str = field(default="", repr=False)
    test_voltage_v: float = field(default=math.nan, repr=False)
    hold_s: float = field(default=math.nan, repr=False)
    charge_pc: float = math.nan
    with_interference_pc: float = math.nan
    background_pc: float = math.nan
    under_pc: float = field(default=math.nan, repr=False)
    voltage_v: float = math.nan
    held_s: float = math.nan
    watched_s: float = field(default=math.nan, repr=False)
    excused_share: float = field(default=0, repr=False)
    allowed_pulses: int | None = field(default=None, repr=False)
    pulses_over: int | None = field(default=None, repr=False)
    accumulated_pc: float = field(default=math.nan, repr=False)
    hold: Timeline = field(default=Timeline.of(), repr=False)
    stage: Stage = field(default="", repr=False)
    has_prestress: bool = field(default=False, repr=False)
    is_quiet: bool = field(default=False, repr=False)
    time_s: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    trace_pc: Floats = field(default_factory=lambda: np.empty((2, 0)), repr=False)

    @property
    def headline(self) -> str:
        """The outcome in words."""
        return {"pass": "Pass", "fail": "Fail", "invalid": "Invalid test"}[self.outcome]

    @property
    def reading(self) -> str:
        """Such as "42 pC", or "under 3.5 pC" where nothing reads above the background."""
        is_under = self.under_pc > 0
        return "under " * is_under + quantity(self.under_pc if is_under else self.charge_pc, "pC")

    def later_by(self, seconds: float) -> "Acceptance":
        return replace(self, time_s=self.time_s + seconds, hold=self.hold.moved(seconds, seconds))


def gravest_test(tests: Sequence[Acceptance], places: Sequence[str] = ()) -> Acceptance:
    """The gravest outcome, with the largest of each reading. `places` say where each test was."""

    def size(test: Acceptance) -> float:
        return float(np.nan_to_num(test.charge_pc, nan=-1))

    def most(name: str) -> float:
        return float(np.fmax.reduce([getattr(test, name) for test in tests]))

    gravest = min(tests, key=lambda test: (OUTCOMES.index(test.outcome), -size(test)))
    where = f"{places[tests.index(gravest)]}, " if len(places) > 1 else ""
    return replace(
        gravest,
        reason=where + gravest.reason,
        charge_pc=most("charge_pc"),
        with_interference_pc=most("with_interference_pc"),
        background_pc=most("background_pc"),
        pulses_over=None
        if gravest.pulses_over is None
        else max(test.pulses_over or 0 for test in tests),
        accumulated_pc=most("accumulated_pc"),
        is_quiet=all(test.is_quiet for test in tests),
        excused_share=most("excused_share"),
        under_pc=most("under_pc") if max(tests, key=size).under_pc > 0 else math.nan,
    )
