"""What could have been seen of a signal: when, at which phases, and how closely."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.health import Faults, Health
from pdfast.acquire.levels import LEVEL_HZ, Edges
from pdfast.acquire.timeline import Timeline
from pdfast.data.pulses import Pulses
from pdfast.setup import VoltageKind

PHASE_BINS = 72
HARMONICS = 1 + np.arange(_core.HARMONICS)
LOBE_HARMONICS = _core.LOBE_HARMONICS  # one lobe, two, and the same on three phases


class Trace(NamedTuple):
    """A quantity over time."""

    time_s: Floats = np.empty(0)
    values: Floats = np.empty(0)


@dataclass(frozen=True, eq=False)
class Ticks:
    """Short stretches of a signal that were watched. Of a long one, runs spread over it."""

    length_s: float
    time_s: Floats  # of each one's middle; from its frame's start if the frames have no times
    phase_deg: Floats
    watched: Floats  # the share of each
    sensitivity: Floats
    levels: Sequence[Floats] = ()  # of the background between pulses, by several measures


@dataclass(frozen=True, eq=False)
class Observation:
    """What the samples showed of themselves, whatever their phases. What is unknown is NaN.

    Attributes:
        health, faults: the state of the signal, and what keeps it from being sound.
        sensitivity, fast_sensitivity: in the worst part that was watched, the height from which a
            pulse of any shape is found; and that for a pulse of one sample. In the samples' unit.
        automatic_sensitivity: under a trigger level, what the automatic trigger would have had.
        under_level, largest_under_level: how many pulses that one finds beneath the level, and the
            height of the largest.
        lost_s: the time that was not watched: lost buffers, and the filters' settling.
        gaps_s: (n, 2): from when to when that time lies, to about a degree of the mains.
        recorded: the time that the record stands for. It is empty if the times are unknown.
        dropouts: the gaps in which samples were lost, and the frames that are missing.
        unrecorded_under: where a trigger chose what was recorded, the height that it took.
        is_continuous: whether the time between any two pulses was watched too.
        voltage_kind: "ac", "dc" or "impulse": as it was given, as the sync shows, or else "ac".
        edges: under impulses, those of the sync.
        sync_fault: why a sync that was given shows no phase, or "".
        sync_clipped_share: of the sync's cycles, those whose crests are cut off or squashed.
        voltage: the RMS of the test voltage in each cycle; NaN where the sync is lost or clipped.
            Under direct voltage it is the level, and under impulses their peak, in every 20 ms.
        meter: with a calibration in a band, the largest charge in pC of each millisecond or so.
        fingerprint: a hash of some of the samples.
    """

    health: Health
    faults: Faults = field(default_factory=dict)
    sensitivity: float = math.nan
    fast_sensitivity: float = math.nan
    automatic_sensitivity: float = math.nan
    under_level: int = 0
    largest_under_level: float = 0
    lost_s: float = 0
    gaps_s: Floats = field(default_factory=lambda: np.empty((0, 2)), repr=False)
    recorded: Timeline = field(default=Timeline.of(), repr=False)
    dropouts: Timeline = field(default=Timeline.of(), repr=False)
    unrecorded_under: float = field(default=0, repr=False)
    is_continuous: bool = True
    voltage_kind: VoltageKind = "ac"
    edges: Edges | None = field(default=None, repr=False)
    sync_fault: str = ""
    sync_clipped_share: float = math.nan
    voltage: Trace = field(default=Trace(), repr=False)
    meter: Trace = field(default=Trace(), repr=False)
    fingerprint: int = field(default=0, repr=False)

    @property
    def voltage_figure(self) -> str:
        """What a figure of the voltage is."""
        return {"ac": "RMS", "dc": "DC", "impulse": "peak"}[self.voltage_kind]

    def trace_hz(self, pulses: Pulses) -> float | None:
        """How many values a second `voltage` has."""
        return pulses.acquisition.mains_hz if self.voltage_kind == "ac" else LEVEL_HZ

    def later_by(self, seconds: float) -> Self:
        traces = {name: getattr(self, name) for name in ("voltage", "meter")}
        return replace(
            self,
            gaps_s=self.gaps_s + seconds,
            recorded=self.recorded.moved(seconds, seconds),
            dropouts=self.dropouts.moved(seconds, seconds),
            **{
                name: trace._replace(time_s=trace.time_s + seconds)
                for name, trace in traces.items()
            },
        )


def _unknown_by_phase() -> Floats:
    return np.full(PHASE_BINS, np.nan)


@dataclass(frozen=True, eq=False)
class Coverage(Observation):
    """An `Observation`, with what it shows by phase. Phases come in steps of 5 degrees.

    Attributes:
        unwatched_deg: the widest range of phases that was never watched. With no phases, it is the
            wider of those at 50 and 60 Hz.
        watched_by_phase: the share of the watched time in each step.
        open_s_by_phase: the seconds in each step that were watched, and that no pulse blinded.
        sensitivity_by_phase: the mean sensitivity of the automatic trigger in each step.
        level_by_phase: the background's level in each step, over its mean.
        swell: how far that level swings with the mains, as a share of its mean.
    """

    unwatched_deg: float = math.nan
    watched_by_phase: Floats = field(default_factory=_unknown_by_phase, repr=False)
    open_s_by_phase: Floats = field(default_factory=_unknown_by_phase, repr=False)
    sensitivity_by_phase: Floats = field(default_factory=_unknown_by_phase, repr=False)
    level_by_phase: Floats = field(default_factory=_unknown_by_phase, repr=False)
    swell: float = math.nan
    # The mean of exp(i k phase) over the watched time: what pulses at any phase would give.
    harmonics: NDArray[np.complex128] = field(
        default_factory=lambda: np.zeros(len(HARMONICS), complex), repr=False
    )


def coverage_of(
    observation: Observation, ticks: Ticks | None, pulses: Pulses, busy_s: Floats
) -> Coverage:
    """With no ticks, an instrument watched all the time, or the sample rate is unknown."""
    hertz, seconds = pulses.acquisition.mains_hz, pulses.duration_s or math.nan
    if ticks is None:
        cycles = seconds * (hertz or min(USUAL_MAINS_HZ))
        fields: dict[str, Any] = {"unwatched_deg": float(np.maximum(360 * (1 - cycles), 0))}
    else:
        fields = _by_phase(ticks, hertz)
    if hertz and "watched_by_phase" in fields:
        blinded = blinded_by_phase(pulses.phase_deg, busy_s, hertz)
        fields["open_s_by_phase"] = np.maximum(seconds * fields["watched_by_phase"] - blinded, 0)
    return Coverage(**vars(observation), **fields)


def blinded_by_phase(phase_deg: Floats, busy_s: Floats, hertz: float) -> Floats:
    """The seconds in each step of phase in which these pulses could have hidden others.

    `busy_s` is (2, pulses): for how long each does so before its crest, and after it.
    """
    known, edges = np.isfinite(phase_deg), np.arange(3 * PHASE_BINS + 1)
    crests = (
        1 + phase_deg[known] / 360 % 1
    ) * PHASE_BINS  # in steps, and in the second of 3 cycles
    reach = np.minimum(busy_s.compress(known, axis=1) * hertz, 1) * PHASE_BINS

    def time_since(places: Floats) -> Floats:
        """At each edge, its distances from the places before it, summed."""
        after = np.ceil(places).astype(np.intp)
        count, total = (np.cumsum(np.bincount(after, w, len(edges))) for w in (None, places))
        return count * edges - total

    steps = np.diff(time_since(crests - reach[0]) - time_since(crests + reach[1]))
    return steps.reshape(3, -1).sum(axis=0) / PHASE_BINS / hertz


def harmonic_sums(phase_deg: Floats, weights: Floats | None = None) -> NDArray[np.complex128]:
    """The sum of exp(i k phase) for each of the harmonics, over the phases that are known."""
    known = np.isfinite(phase_deg)
    bins = np.rint(2 * phase_deg[known]).astype(int) % 720
    counts = np.bincount(bins, None if weights is None else weights[known], 720)
    return np.fft.rfft(counts)[HARMONICS].conj()


def _by_phase(ticks: Ticks, mains_hz: float | None) -> dict[str, Any]:
    if len(ticks.time_s) == 0:
        return {"unwatched_deg": 360.0}
    rates, seconds = (mains_hz,) if mains_hz else USUAL_MAINS_HZ, ticks.time_s - ticks.time_s[0]
    swells = [
        max(_core.swell(level, seconds * hertz, ticks.length_s * hertz) for hertz in rates)
        for level in ticks.levels
    ]
    fields: dict[str, Any] = {"swell": max(swells, default=math.nan)}
    known = np.flatnonzero(np.isfinite(ticks.phase_deg))
    if len(known) == 0:
        gaps = [_widest_gap(360 * hertz * seconds % 360, ticks, hertz) for hertz in rates]
        return fields | {"unwatched_deg": max(gaps)}

    phases, shares = ticks.phase_deg[known], ticks.watched[known] / ticks.watched[known].sum()
    bins = (phases * (PHASE_BINS / 360)).astype(int).clip(max=PHASE_BINS - 1)

    def means(values: Floats) -> Floats:
        is_known = values[known] > 0
        sums = np.bincount(bins, np.where(is_known, values[known], 0), PHASE_BINS)
        counts = np.bincount(bins, is_known, PHASE_BINS)
        return np.divide(sums, counts, _unknown_by_phase(), where=counts > 0)

    fields |= {
        "unwatched_deg": _widest_gap(phases, ticks, rates[0]),
        "watched_by_phase": np.bincount(bins, shares, PHASE_BINS),
        "sensitivity_by_phase": means(ticks.sensitivity),
        "harmonics": harmonic_sums(phases, shares),
    }
    if swells and ((level := ticks.levels[int(np.argmax(swells))])[known] > 0).any():
        fields["level_by_phase"] = means(level) / level[known][level[known] > 0].mean()
    return fields


def _widest_gap(phase_deg: Floats, ticks: Ticks, hertz: float) -> float:
    phases = np.sort(phase_deg.astype(np.float32))
    widest = np.diff(phases, append=phases[0] + 360).max()
    return max(float(widest) - 360 * hertz * ticks.length_s, 0)
