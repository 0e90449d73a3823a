"""A test against a limit, in the manner of IEC 60270. Any doubt rules out a pass."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from pdfast._arrays import Floats, Mask
from pdfast._units import quantity
from pdfast.acquire.calibration import Calibration, per_height
from pdfast.acquire.charges import Charges
from pdfast.acquire.coverage import Coverage
from pdfast.acquire.meter import Peaks
from pdfast.acquire.timeline import Timeline
from pdfast.data.cause import Cause
from pdfast.data.pulses import Pulses
from pdfast.decide import advice
from pdfast.decide.acceptance import Acceptance
from pdfast.decide.source import Source
from pdfast.decide.thresholds import (
    FAR_UNDER,
    METERED_PEAKS,
    SHORTEST_TEST_S,
    UNWATCHED_DEGREES,
)
from pdfast.measure.hold import HELD_WITHIN, Hold, hold_of
from pdfast.measure.reading import Metered, reading_of
from pdfast.setup import Setup

_TRACE_POINTS = 500
_NEAR_CYCLES = 2  # A loss of samples this close to a hold may have cut it short.


def acceptance_of(
    setup: Setup,
    pulses: Pulses,
    sources: Sequence[Source],
    coverage: Coverage,
    charges: Charges | str,
    is_excused: Mask,
    is_echo: Mask,
) -> Acceptance | None:
    """`charges` may say why there are none. A review has vouched for the excused pulses."""
    if setup.limit_pc is None:
        return None
    hertz = coverage.trace_hz(pulses) or math.nan
    asked = setup.test_voltage_v or math.nan, setup.hold_s or math.nan
    untested = Acceptance("invalid", "", setup.limit_pc, advice.CALIBRATE, *asked)
    if coverage.voltage_kind == "impulse":
        reason = "under impulses a band-pass reads the edges themselves, and no charge"
        return replace(untested, reason=reason, advice="Go by the inception voltage.")
    if isinstance(charges, str):
        return replace(untested, reason=charges)
    if not (pulses.duration_s and coverage.recorded.seconds and np.isfinite(pulses.time_s).all()):
        reason = "the pulses have no times, so their rate is unknown"
        return replace(untested, reason=reason, advice=advice.GIVE_TIMES)
    is_aside = is_excused.copy()
    for source in sources:
        is_aside[source.rows] |= source.nature == "interference"
    hold = hold_of(coverage, hertz, setup.test_voltage_v, setup.hold_s or 0)
    metered = Metered.of(pulses, charges, is_aside, is_excused)
    test = _Test(untested, pulses, sources, coverage, charges, metered, hold)
    if coverage.voltage_kind == "dc":
        counted = _Counted(is_aside, is_excused, is_echo)
        untested = replace(untested, allowed_pulses=setup.allowed_pulses)
        test = _DirectTest(untested, pulses, sources, coverage, charges, metered, hold, counted)
    return test.outcome()


def _pc(charge: float) -> str:
    return quantity(charge, "pC")


@dataclass(frozen=True, eq=False)
class _Test:
    asked: Acceptance
    pulses: Pulses
    sources: Sequence[Source]
    coverage: Coverage
    charges: Charges
    metered: Metered
    hold: Hold

    @property
    def has_procedure(self) -> bool:
        return math.isfinite(self.asked.test_voltage_v)

    @property
    def is_held(self) -> bool:
        return self.has_procedure and self.hold.spans.seconds > 0

    @property
    def span(self) -> Timeline:
        """The time that the readings are of."""
        return self.hold.spans if self.is_held else self.coverage.recorded

    @property
    def wider_span(self) -> Timeline:
        """All the time that has to be sound for a pass."""
        return self.hold.wider if self.is_held else self.span

    @cached_property
    def counts(self) -> Mask:
        return self.wider_span.touches(self.pulses.time_s, self.pulses.time_s)

    def outcome(self) -> Acceptance:
        test = self._readings()
        if self.has_procedure and (cause := next(self._faults_of_voltage(), None)):
            is_sound = not next(chain(self._faults(test), self._doubts(test)), None)
            is_quiet = is_sound and not self._failure(test)
            return replace(test, reason=cause.reason, advice=cause.advice, is_quiet=is_quiet)
        if cause := next(self._faults(test), None):
            return replace(test, reason=cause.reason, advice=cause.advice)
        if reason := self._failure(test):
            return replace(test, outcome="fail", reason=reason, advice=advice.FAILED)
        if cause := next(self._doubts(test), None):
            return replace(test, reason=cause.reason, advice=cause.advice)
        reason = f"{self._success(test)}, {self._conditions()}"
        return replace(test, outcome="pass", reason=reason, advice="", is_quiet=True)

    def _failure(self, test: Acceptance) -> str:
        is_over = test.charge_pc > test.limit_pc
        return f"the reading of {test.reading} is over the limit of {_pc(test.limit_pc)}" * is_over

    def _success(self, test: Acceptance) -> str:
        is_within = (
            f"is {test.reading}, within" if test.under_pc > 0 else f"of {test.reading} is within"
        )
        return f"the reading {is_within} the limit of {_pc(test.limit_pc)}"

    def _readings(self) -> Acceptance:
        metered, span, hold = self.metered, self.span, self.hold
        between, everything = metered.between, (metered.unexcused, metered.excused)
        (times, own), total = (
            reading_of(span, between, metered.own),
            reading_of(span, between, *everything).values,
        )
        charge, background = float(own.max()), float(reading_of(span, between).values.max())
        under = charge if reading_of(span, metered.own).values.max() < background else math.nan
        if not self.charges.readings:
            noise = self.coverage.health.noise_rms
            background = per_height(self.charges.scale) * METERED_PEAKS * noise
            under = float(np.fmax(self._least, background)) if charge == 0 else math.nan
        excused = Timeline.of(*metered.excused[:2]) & span
        time_s, trace_pc = self._trace(times, np.array([own, total]))
        return replace(
            self.asked,
            charge_pc=charge,
            with_interference_pc=float(total.max()),
            background_pc=background,
            under_pc=under,
            voltage_v=hold.voltage,
            held_s=hold.seconds if hold.stage else math.nan,
            watched_s=(span - self.coverage.dropouts).seconds,
            excused_share=excused.seconds / span.seconds,
            hold=span if self.is_held else Timeline.of(),
            stage=hold.stage,
            has_prestress=hold.has_prestress,
            time_s=time_s,
            trace_pc=trace_pc,
        )

    def _trace(self, times: Floats, readings: Floats) -> tuple[Floats, Floats]:
        """Of the whole record. The meter starts afresh in a hold, and after it."""
        metered, rest = self.metered, self.coverage.recorded - self.span
        if len(rest):
            groups = (metered.own,), (metered.unexcused, metered.excused)
            others = [reading_of(rest, metered.between, *peaks) for peaks in groups]
            times = np.append(times, others[0].time_s)
            readings = np.c_[readings, [other.values for other in others]]
        order = np.argsort(times, kind="stable")
        firsts = np.arange(0, len(order), len(order) // _TRACE_POINTS + 1)
        return times[order[firsts]], np.maximum.reduceat(readings[:, order], firsts, axis=1)

    @property
    def _least(self) -> float:
        """The charge under which pulses may have gone unrecorded."""
        coverage = self.coverage
        height = coverage.unrecorded_under
        if not self.charges.readings:
            height = float(np.maximum(height, coverage.sensitivity))
        return per_height(self.charges.scale) * height

    def _faults(self, test: Acceptance) -> Iterator[Cause]:
        """What keeps the record from showing either a pass or a fail."""
        coverage = self.coverage
        if self.pulses.clipped[self.counts].any() or "clipped" in coverage.faults:
            yield Cause("the record is clipped, so its charges are too low", advice.WIDER_RANGE)
        yield from coverage.faults.values()
        if round(seconds := self.pulses.duration_s or 0, 6) < SHORTEST_TEST_S:
            lasts, needed = (quantity(time, "s") for time in (seconds, SHORTEST_TEST_S))
            reason = f"the record is too short: it lasts {lasts}, and a test takes {needed}"
            yield Cause(reason, advice.WHOLE_TEST)
        if (degrees := coverage.unwatched_deg) > UNWATCHED_DEGREES:
            reason = f"the record is too short to show {degrees:.0f} degrees of the cycle"
            yield Cause(reason, advice.WHOLE_TEST)
        if test.background_pc > test.limit_pc / 2:
            reason = f"the background of {_pc(test.background_pc)} is over half the limit"
            yield Cause(f"{reason} of {_pc(test.limit_pc)}", advice.QUIETER)

    def _faults_of_voltage(self) -> Iterator[Cause]:
        hold, wanted = self.hold, quantity(self.asked.test_voltage_v, "V")
        needed = float(np.fmax(self.asked.hold_s, SHORTEST_TEST_S))
        if not hold.stage:
            why = (
                "the sync is clipped"
                if self.coverage.sync_clipped_share > 0
                else "no sync shows it"
            )
            yield Cause(f"the test voltage is unknown, since {why}", advice.RECORD_VOLTAGE)
        elif hold.stage == "below":
            reason = f"the voltage reached {self._voltage}, and not the test voltage of {wanted}"
            yield Cause(reason, advice.HOLD)
        elif hold.seconds < needed:
            within = f"within {HELD_WITHIN:.0%} of {wanted}"
            after = " after the pre-stress" * hold.has_prestress
            held = f"for only {quantity(hold.seconds, 's')}" if hold.seconds else "at no time"
            reason = f"the voltage was held {within} {held}{after}"
            yield Cause(f"{reason}, and the test takes {quantity(needed, 's')}", advice.HOLD)

    def _doubts(self, test: Acceptance) -> Iterator[Cause]:
        """What keeps a reading that is within the limit from being a pass."""
        coverage, metered, scale = self.coverage, self.metered, self.charges.scale
        limit = f"the limit of {_pc(test.limit_pc)}"
        for source in self.sources:
            is_possible = source.nature != "interference" and source.doubt != "faint"
            if source.no_charge and is_possible and self.counts[source.rows].any():
                reason = f"source {source.number} has no charge: {source.no_charge}"
                yield Cause(reason, advice.OTHER_BAND)
        near = _NEAR_CYCLES / (self.pulses.acquisition.mains_hz or math.inf)
        lost = coverage.dropouts
        if len(lost := lost.only(self.wider_span.touches(lost.starts - near, lost.ends + near))):
            yield Cause(
                f"{quantity(lost.seconds, 's')} of the samples were lost", advice.WHOLE_TEST
            )
        if coverage.health.is_slow_wave and len(self.pulses) == 0:
            yield advice.NO_SENSOR
        if coverage.sync_fault:
            yield Cause(
                f"the voltage cannot be followed: {coverage.sync_fault}", advice.RECORD_VOLTAGE
            )
        level = metered.lowest_level(self.wider_span)
        if isinstance(scale, Calibration) and level < FAR_UNDER * scale.level_pc:
            fell = f"the background falls to {level / scale.level_pc:.0%} of the calibration's"
            yield Cause(f"{fell}, so the circuit has changed", advice.SAME_CIRCUIT)
        yield from self._excess(test)
        if not self._least <= test.limit_pc:
            yield Cause(f"pulses at {limit} could have gone unrecorded", advice.LOWER_TRIGGER)

    def _excess(self, test: Acceptance) -> Iterator[Cause]:
        """What is over the limit with interference, or outside the hold."""
        metered, limit = self.metered, f"the limit of {_pc(test.limit_pc)}"
        is_excused = len(metered.excused.values) > 0
        total = (
            self._most(self.span, metered.unexcused) if is_excused else test.with_interference_pc
        )
        if total > test.limit_pc:
            reason = f"interference takes the reading to {_pc(total)}, over {limit}"
            reason += ", in stretches that hold more than the review names" * is_excused
            yield Cause(f"{reason}. Without it the reading is {test.reading}", advice.QUIETER)
        is_wider = self.wider_span.seconds > self.span.seconds
        if is_wider and (total := self._most(self.wider_span, metered.unexcused)) > test.limit_pc:
            reason = f"outside the hold, and in no pre-stress, the reading reaches {_pc(total)}"
            yield Cause(f"{reason}, over {limit}", advice.HOLD)

    def _most(self, span: Timeline, peaks: Peaks) -> float:
        return float(reading_of(span, self.metered.between, peaks).values.max())

    @property
    def _voltage(self) -> str:
        """A sync with no unit is in volts once a divider or a test voltage takes it so."""
        acquisition = self.pulses.acquisition
        is_volts = self.has_procedure or acquisition.divider != 1
        unit = acquisition.voltage_unit or "V" * is_volts
        return quantity(self.hold.voltage, unit) + " on the sync" * (unit != "V")

    def _conditions(self) -> str:
        held, whole = (quantity(s, "s") for s in (self.hold.seconds, self.span.seconds))
        if not self.hold.stage:
            return f"for {whole} at a voltage that was not recorded"
        if self.has_procedure or held == whole:
            return f"at {self._voltage} for {held}"
        return f"in a record of {whole} that holds its highest voltage, {self._voltage}, for {held}"


class _Counted(NamedTuple):
    is_aside: Mask
    is_excused: Mask
    is_echo: Mask


@dataclass(frozen=True, eq=False)
class _DirectTest(_Test):
    """Discharges under direct voltage do not repeat, so they are counted."""

    counted: _Counted

    def _readings(self) -> Acceptance:
        test, pulses, counted = super()._readings(), self.pulses, self.counted
        charges = abs(self.charges.pc)
        is_inside = self.span.touches(pulses.time_s, pulses.time_s) & ~counted.is_echo
        own = charges[is_inside & ~counted.is_aside]
        return replace(
            test,
            charge_pc=float(own.max(initial=test.under_pc if test.under_pc > 0 else 0)),
            under_pc=math.nan if len(own) else test.under_pc,
            with_interference_pc=float(
                charges[is_inside].max(initial=np.nan_to_num(test.background_pc))
            ),
            pulses_over=int(np.sum(own > test.limit_pc)),
            accumulated_pc=float(own.sum()),
            time_s=np.empty(0),
            trace_pc=np.empty((2, 0)),
        )

    def _count(self, test: Acceptance, count: int) -> str:
        pulses = f"{count:,} pulses are" if count != 1 else "one pulse is"
        limit = f"the limit of {_pc(test.limit_pc)}"
        return f"{pulses} over {limit}, and the test allows {test.allowed_pulses}"

    def _failure(self, test: Acceptance) -> str:
        count = test.pulses_over or 0
        return self._count(test, count) * (count > (test.allowed_pulses or 0))

    def _success(self, test: Acceptance) -> str:
        return self._count(test, test.pulses_over or 0)

    def _faults(self, test: Acceptance) -> Iterator[Cause]:
        yield from super()._faults(test)
        if len(levels := self.coverage.voltage.values) and not levels.any():
            yield Cause("the sync shows no level, so no voltage was seen", advice.RECORD_VOLTAGE)

    def _excess(self, test: Acceptance) -> Iterator[Cause]:
        """The meter may have read more than the pulses account for."""
        span, counted, times = self.wider_span, self.counted, self.pulses.time_s
        is_over = span.touches(times, times) & (abs(self.charges.pc) > test.limit_pc)
        count = int(np.sum(is_over & ~counted.is_excused & ~counted.is_echo))
        accounted = Timeline.of(times[is_over], times[is_over])
        for peaks in (
            (self.metered.between, self.metered.unexcused) if self.charges.readings else ()
        ):
            high = peaks.only((peaks.values > test.limit_pc) & span.touches(*peaks[:2]))
            spans = Timeline.of(*high[:2])
            count += int(np.sum(~accounted.touches(spans.starts, spans.ends)))
        if count > (test.allowed_pulses or 0):
            reason = "with interference, and with all that the meter read in and around the hold"
            yield Cause(f"{reason}, {self._count(test, count)}", advice.QUIETER)
