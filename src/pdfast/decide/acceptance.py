"""A test against a limit, in the manner of IEC 60270: pass, fail or invalid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pdfast._units import quantity
from pdfast.acquire.calibration import Charges
from pdfast.acquire.coverage import Coverage
from pdfast.data.pulses import Floats, Pulses
from pdfast.decide.source import Source
from pdfast.decide.thresholds import (
    METERED_PEAKS,
    SHORTEST_TEST_S,
    UNWATCHED_DEGREES,
)
from pdfast.measure.weighting import weighted

Outcome = Literal["pass", "fail", "invalid"]
OUTCOMES: tuple[Outcome, ...] = ("fail", "invalid", "pass")  # the gravest first

_TRACE_POINTS = 500


@dataclass(frozen=True, eq=False)
class Acceptance:
    """The outcome of a test against a limit. Readings are in pC, and NaN if there are none.

    Attributes:
        outcome, reason: "pass", "fail" or "invalid"; and why, as a clause.
        limit_pc: as it was given.
        charge_pc: the weighted reading of the largest charge that repeats, without interference.
        with_interference_pc: the same of everything, as an instrument would show it.
        background_pc: the same of the time between the pulses.
        time_s, trace_pc: the two readings over time, without and with interference: (2, times).
    """

    outcome: Outcome
    reason: str
    limit_pc: float
    charge_pc: float = math.nan
    with_interference_pc: float = math.nan
    background_pc: float = math.nan
    time_s: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    trace_pc: Floats = field(default_factory=lambda: np.empty((2, 0)), repr=False)

    @property
    def headline(self) -> str:
        """The outcome in words."""
        return {"pass": "Pass", "fail": "Fail", "invalid": "Invalid test"}[self.outcome]


def acceptance_of(
    limit: float,
    pulses: Pulses,
    sources: Sequence[Source],
    coverage: Coverage,
    charges: Charges | str,
    is_excused: NDArray[np.bool_],
) -> Acceptance:
    """`charges` may say why there are none. A review has vouched for the excused pulses."""
    if isinstance(charges, str):
        return Acceptance("invalid", charges, limit)
    times, (between_s, between) = pulses.time_s, charges.background
    if not (pulses.duration_s and np.isfinite(times).all() and np.isfinite(between_s).all()):
        return Acceptance("invalid", "the pulses have no times, so their rate is unknown", limit)
    everything = np.append(times, between_s)
    start = float(everything.min()) if len(everything) else 0
    seconds = max(pulses.duration_s, float(np.ptp(everything)) if len(everything) else 0)

    is_interference = is_excused.copy()
    for source in sources:
        is_interference[source.rows] = source.nature == "interference"
    # Interference lends its charge to a pulse that it overlaps in the filter.
    counts = ~is_interference & ~charges.overlapped(times, times[is_interference])
    own = weighted(times[counts], charges.pc[counts], start, seconds)
    total = weighted(everything, np.append(charges.pc, between), start, seconds)
    background = float(weighted(between_s, between, start, seconds).max())
    if charges.readings is None:
        background = float(charges.scale or 1) * METERED_PEAKS * coverage.health.noise_rms

    unexcused = total
    if is_excused.any():
        counts = ~is_excused & ~charges.overlapped(times, times[is_excused])
        counts = np.append(counts, np.ones(len(between), bool))
        unexcused = weighted(
            everything[counts], np.append(charges.pc, between)[counts], start, seconds
        )

    readings = float(own.max()), float(total.max()), background
    judged = float(own.max()), float(unexcused.max()), background
    least = float(charges.scale or 1) * coverage.sensitivity if charges.readings is None else 0
    fault = _fault_of_record(pulses, coverage)
    outcome: Outcome
    outcome, reason = ("invalid", fault) if fault else _outcome(limit, *judged, least, sources)
    some = slice(None, None, len(own) // _TRACE_POINTS + 1)
    steps = start + (np.arange(len(own)) + 1) * seconds / len(own)
    return Acceptance(
        outcome, reason, limit, *readings, steps[some], np.array([own, total])[:, some]
    )


def _fault_of_record(pulses: Pulses, coverage: Coverage) -> str:
    seconds = pulses.duration_s or 0
    if pulses.clipped.any() or "clipped" in coverage.faults:
        return "the record is clipped, so its charges are too low"
    for fault in coverage.faults.values():
        return fault.reason
    if round(seconds, 6) < SHORTEST_TEST_S:
        needed = quantity(SHORTEST_TEST_S, "s")
        return (
            f"the record is too short: it lasts {quantity(seconds, 's')}, and a test takes {needed}"
        )
    if coverage.unwatched_deg > UNWATCHED_DEGREES:
        return f"the record is too short to show {coverage.unwatched_deg:.0f} degrees of the cycle"
    return ""


def _outcome(
    limit: float,
    own: float,
    total: float,
    background: float,
    least: float,
    sources: Sequence[Source],
) -> tuple[Outcome, str]:
    """`least` is the charge under which pulses go unrecorded."""

    def pc(charge: float) -> str:
        return quantity(charge, "pC")

    if background > limit / 2:
        return (
            "invalid",
            f"the background of {pc(background)} is over half the limit of {pc(limit)}",
        )
    if own > limit:
        return "fail", f"the reading of {pc(own)} is over the limit of {pc(limit)}"
    for source in sources:
        if source.no_charge and source.nature != "interference" and source.doubt != "faint":
            return "invalid", f"source {source.number} has no charge: {source.no_charge}"
    if total > limit:
        return "invalid", (
            f"interference takes the reading to {pc(total)}, over the limit of {pc(limit)}. "
            f"Without it the reading is {pc(own)}"
        )
    if not least <= limit:
        return "invalid", f"pulses at the limit of {pc(limit)} could have gone unrecorded"
    return "pass", f"the reading of {pc(own)} is within the limit of {pc(limit)}"
