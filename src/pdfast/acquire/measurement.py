"""All that the samples and a model give of one signal, before it is judged."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats, Indices
from pdfast.acquire.charges import UNCALIBRATED, Charges
from pdfast.acquire.coverage import Coverage, Observation, Ticks, Trace, coverage_of
from pdfast.acquire.folding import MainsEstimate
from pdfast.acquire.traces import Traces
from pdfast.data.events import Table
from pdfast.data.measures import Columns
from pdfast.data.pulses import TRUE_PHASES, Acquisition, Pulses
from pdfast.io.units import in_volts
from pdfast.models.scores import SAMPLE, Scored
from pdfast.setup import VoltageKind


@dataclass(frozen=True, eq=False)
class Examples:
    """The waveforms that were kept: all of them, unless a stream had too many."""

    waveforms: NDArray[Any] | None
    rows: Indices | None = None  # that they belong to, if not to all
    fair_rows: Indices = field(
        default_factory=lambda: np.empty(0, np.intp)
    )  # a fair sample of those

    def spread_rows(self, count: int) -> Indices:
        """Up to `SAMPLE` rows with waveforms, that stand for all of this many pulses."""
        return np.arange(0, count, count // SAMPLE + 1) if self.rows is None else self.fair_rows

    def of(self, pulses: Pulses, rows: Indices, most: float = math.inf) -> Pulses:
        """Up to so many of these pulses, evenly spread, with their waveforms if any has one."""
        if self.rows is None or self.waveforms is None:
            return pulses[_spread(rows, most)]
        kept = _spread(rows[np.isin(rows, self.rows, kind="table")], most)
        if len(kept) == 0 and len(rows):
            return pulses[_spread(rows, most)]
        return pulses[kept].with_(waveforms=self.waveforms[np.searchsorted(self.rows, kept)])


def _spread(rows: Indices, most: float) -> Indices:
    return rows[:: max(math.ceil(len(rows) / most), 1)]


@dataclass(frozen=True, eq=False)
class OnEdges:
    """Each pulse beside the edges of the voltage.

    Attributes:
        edge, after_s: the number of the last edge before each pulse, and the time since; or NaN.
        is_ringing, is_rider: whether it is an edge's own ringing; or what was left of one.
        examined, threshold: how many of those two were looked behind, and from which height.
        doubt: what is unlike ringing in it, if anything.
        until_s: if the ringing outlasts its window, how long after its crest was examined.
    """

    edge: Indices
    after_s: Floats
    is_ringing: NDArray[np.bool_]
    is_rider: NDArray[np.bool_]
    examined: int = 0
    threshold: float = 0
    doubt: str = ""
    until_s: float = math.nan


@dataclass(frozen=True, eq=False)
class Measurement:
    """One table of pulses, and what could have been seen.

    Attributes:
        figures: more columns of that table, from the waveforms: `shape`, and those of `figures_of`.
        busy_s: (2, pulses): for how long before and after its crest each could hide another.
        ticks: None if an instrument watched all the time, or the rate is unknown.
        charges: or why there are none.
        windows: the events of a model whose windows are not the pulses.
        fold: the mains at which its times were folded.
        traces: with a cable, the long stretch after each pulse.
        on_edges: under impulses, once the edges' own ringing is out of the pulses.
        is_gate, position_m: its role among several channels.
    """

    pulses: Pulses
    figures: Columns = field(repr=False)
    kept: Examples = field(repr=False)
    busy_s: Floats = field(repr=False)
    observation: Observation
    ticks: Ticks | None = field(repr=False)
    charges: Charges | str = field(default=UNCALIBRATED, repr=False)
    scored: Scored | None = field(default=None, repr=False)
    windows: Table | None = field(default=None, repr=False)
    fold: MainsEstimate | None = field(default=None, repr=False)
    traces: Traces | None = field(default=None, repr=False)
    on_edges: OnEdges | None = field(default=None, repr=False)
    is_gate: bool = False
    position_m: float = math.nan

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self.observation, self.ticks, self.pulses, self.busy_s)

    @property
    def channel(self) -> str:
        return ", ".join(self.pulses.acquisition.channels)

    @property
    def needs_phases(self) -> bool:
        return not self.pulses.acquisition.phase_from and self.observation.voltage_kind == "ac"

    def under(self, kind: VoltageKind | None) -> Self:
        """With the kind of voltage that a set-up gives, which holds with no sync too."""
        if kind == "impulse" and self.observation.edges is None:
            raise ValueError("voltage='impulse' takes the impulses as the sync (--sync)")
        return (
            replace(self, observation=replace(self.observation, voltage_kind=kind))
            if kind
            else self
        )

    def examples(self, rows: Indices, most: float = math.inf) -> Pulses:
        return self.kept.of(self.pulses, rows, most)

    def folded(self, mains: MainsEstimate) -> Self:
        ticks = self.ticks and replace(self.ticks, phase_deg=mains.phases(self.ticks.time_s))
        return replace(self, pulses=mains.folded(self.pulses), ticks=ticks, fold=mains)

    def on_own_voltage(self, divider: float, offset_deg: float) -> Self:
        """With the test voltage in real volts, and the phases of a voltage that lags the sync."""
        pulses, ticks, (when, rms) = self.pulses, self.ticks, self.observation.voltage
        unit = pulses.acquisition.sync_unit
        if offset_deg and pulses.acquisition.phase_from not in TRUE_PHASES:
            raise ValueError(
                "phase_offset takes phases from a sync or an instrument, and there are none"
            )
        pulses = pulses.acquired(
            divider=divider, voltage_unit="V" if in_volts(unit) else unit, phase_offset=offset_deg
        )
        own = pulses.acquisition
        edges = self.observation.edges
        edges = None if edges is None else edges.scaled(float(_volts(np.ones(1), own)[0]))
        if self.windows is not None:  # The table is this measurement's own.
            to_own_voltage(self.windows, own)
        return replace(
            self,
            pulses=pulses.with_(
                phase_deg=_lagging(pulses.phase_deg, own), voltage_v=_volts(pulses.voltage_v, own)
            ),
            ticks=ticks and replace(ticks, phase_deg=_lagging(ticks.phase_deg, own)),
            observation=replace(
                self.observation, voltage=Trace(when, _volts(rms, own)), edges=edges
            ),
        )


def to_own_voltage(events: Table, acquisition: Acquisition) -> None:
    """Changes the events' phases and voltages from the sync's to the test voltage's."""
    events["phase_deg"] = _lagging(events["phase_deg"], acquisition)
    events["voltage_v"] = _volts(events["voltage_v"], acquisition)


def _lagging(phase_deg: Floats, acquisition: Acquisition) -> Floats:
    return (phase_deg - acquisition.phase_offset) % 360 if acquisition.phase_offset else phase_deg


def _volts(sync_rms: Floats, acquisition: Acquisition) -> Floats:
    return sync_rms * (acquisition.divider * (in_volts(acquisition.sync_unit) or 1))
