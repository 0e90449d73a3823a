"""What one source shows. `decide/nature.py` says what that means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantiles
from pdfast.acquire.coverage import PHASE_BINS, Coverage, blinded_by_phase, harmonic_sums
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.health import health_of_pulses
from pdfast.data.measures import Columns
from pdfast.data.pulses import Pulses
from pdfast.measure.behind import Behind
from pdfast.measure.dependence import Dependence, Turns, dependence_of, follows, other_period_of
from pdfast.measure.lobes import Lobes, lobes_of
from pdfast.measure.loops import Mirroring
from pdfast.measure.points import Points
from pdfast.measure.regularity import Regularity, regularity_of
from pdfast.measure.scatter import memory_of, scatter_of, share_fixed_by_phase
from pdfast.measure.supply import Supply

_FEWEST_OF_EACH_SIGN = 0.01
_RINGING = 0.2  # A pulse rings if it swings back by this share of its peak.
_FEWEST_LARGER = 20
_DEAD_WINDOWS = 4  # A pulse and its wake hide others for up to this long.
_UNEVEN_THRESHOLD = 1.1  # Under this factor, noise in the heights blurs a threshold's change.
# A mains that is 0.2% off its nominal frequency slips by 23 degrees in these.
_UNDRIFTED_CYCLES = 32
_WHOLE_CYCLE = 0.9  # A shorter record cannot show that period.


class EdgeRole(NamedTuple):
    """A rider is seen from the threshold. The doubt says how the ringing is unlike ringing."""

    rides: bool
    threshold: float
    examined_share: float
    doubt: str = ""


@dataclass(frozen=True)
class Evidence:
    """What a source's pulses show, without any that only repeat others.

    Attributes:
        events: how many there are; a burst counts as one.
        sizes: their 10th, 25th, 75th and 90th percentiles and the largest, in the samples' unit.
        clipped, phased: the shares of them that are clipped, and that have a phase.
        cycles: how many mains cycles the capture lasts; None if the pulses have no times.
        dependence: how they depend on the voltage's phase, or None if they do not.
        lobes, larger_lobes: where they gather, and their largest quarter; None with no phases.
        period_hz: a frequency that they follow, if not the voltage's phase; or None.
        follows_others: whether they come at set times after the steady pulses of another source.
        regularity: how like a machine's their timing is.
        scatter: the upper quartile of the ratio between sizes that are neighbours in phase.
        fixed_by_phase: the share of the sizes' variance that their phases explain.
        memory: the rank correlation of a pulse's size with the wait before it, or 0 if chance
            could give as much.
        width_s: the median time for which a pulse is over half its peak; NaN if that is unknown.
        behind: what lies behind its pulses, if it is a machine.
        supply: under direct voltage or impulses, how it goes with those.
        loops: with two loops and no model, how far they mirror each other in it.
        edge_role: under impulses, if it is the edges' own ringing or what rides on that.
        is_new: whether a model flags most of them; None without a model.
        is_rare: whether the model's training noise had far fewer of their shape.
    """

    events: int
    sizes: tuple[float, ...]
    clipped: float
    phased: float
    cycles: float | None
    dependence: Dependence | None
    lobes: Lobes | None
    larger_lobes: Lobes | None
    period_hz: float | None
    follows_others: bool
    regularity: Regularity
    scatter: float
    fixed_by_phase: float
    memory: float
    width_s: float
    behind: Behind | None = None
    supply: Supply | None = None
    loops: Mirroring | None = None
    edge_role: EdgeRole | None = None
    is_new: bool | None = None
    is_rare: bool = False


def evidence_of(
    sources: Sequence[Points],
    pulses: Pulses,
    figures: Columns,
    coverage: Coverage,
    busy_s: Floats | None = None,
) -> list[Evidence]:
    """`busy_s` is (2, pulses): for how long before and after its crest each could hide another."""
    is_signed, scatters = (
        _has_polarity(pulses, figures),
        [scatter_of(points, _noise(points, pulses)) for points in sources],
    )
    found, harmonics = [], harmonic_sums(pulses.phase_deg)
    for points, scatter in zip(sources, scatters, strict=True):
        phased = points[np.isfinite(points.phase_deg)]
        sizes = quantiles(abs(points.height), 0.1, 0.25, 0.75, 0.9, 1)
        larger = phased[abs(phased.height) >= sizes[2]]
        larger = larger if len(larger) >= _FEWEST_LARGER else phased
        exposed = _in_open_time(points, pulses, coverage, busy_s)
        dependence = dependence_of(
            _seen_at_every_phase(_beside_others(exposed, pulses, harmonics), coverage)
        )
        steadier = [other for other, its in zip(sources, scatters, strict=True) if its < scatter]
        duration = pulses.duration_s if points.has_times else None
        found.append(
            Evidence(
                events=len(points.event_starts()),
                sizes=tuple(sizes),
                clipped=float(pulses.clipped[points.rows].mean()),
                phased=len(phased) / len(points),
                cycles=duration and duration * points.hertz,
                dependence=dependence,
                lobes=lobes_of(phased, is_signed) if len(phased) else None,
                larger_lobes=lobes_of(larger, is_signed) if len(phased) else None,
                period_hz=None
                if dependence
                else _period_of(points, len(phased) > 0, duration, coverage),
                follows_others=any(follows(points, other) for other in steadier),
                regularity=regularity_of(points),
                scatter=scatter,
                fixed_by_phase=share_fixed_by_phase(phased),
                memory=memory_of(points),
                width_s=_width(points, figures) / (pulses.fs or math.nan),
            )
        )
    return found


def _in_open_time(
    points: Points, pulses: Pulses, coverage: Coverage, busy_s: Floats | None
) -> Points:
    """Counts mean something only against the time in which no other source blinded the trigger."""
    hertz, open_s = pulses.acquisition.mains_hz, coverage.open_s_by_phase
    if busy_s is None or not hertz or not open_s.sum() > 0 or len(points) == len(pulses):
        return points
    open_s = open_s + blinded_by_phase(pulses.phase_deg[points.rows], busy_s[:, points.rows], hertz)
    shares = open_s / open_s.sum() - coverage.watched_by_phase
    change = harmonic_sums((np.arange(PHASE_BINS) + 0.5) * 360 / PHASE_BINS, shares)
    return replace(points, harmonics=points.harmonics + change)


def _seen_at_every_phase(points: Points, coverage: Coverage) -> Points:
    """Where the threshold rises with the background, small pulses are missing for that alone."""
    by_phase = coverage.sensitivity_by_phase[coverage.sensitivity_by_phase > 0]
    if len(by_phase) == 0 or by_phase.max() < _UNEVEN_THRESHOLD * by_phase.min():
        return points
    sizes = abs(points.height)
    return points[sizes >= min(sizes.min() / by_phase.min(), 1) * by_phase.max()]


def _width(points: Points, figures: Columns) -> float:
    """In samples."""
    if "crest" not in figures:
        return math.nan
    return median(figures["crest"][points.rows] + figures["flank"][points.rows])


def _beside_others(points: Points, pulses: Pulses, harmonics: Turns) -> Points:
    """Other sources' pulses hide this one's in their wakes too, which is not its pattern either.

    `harmonics` are the sums of all the pulses. A wake's length is fitted, up to a few windows.
    """
    others, samples = len(pulses) - len(points), pulses.acquisition.searched
    if not (others and samples and pulses.cutting):
        return points
    own = harmonic_sums(points.phase_deg)
    busy = min(_DEAD_WINDOWS * pulses.cutting.window * others / samples, 0.5)
    gaps = (points.harmonics - (harmonics - own) / others) * busy / (1 - busy)
    fitted = np.vdot(gaps, own / len(points) - points.harmonics).real
    share = np.clip(fitted / (np.vdot(gaps, gaps).real + 1e-300), 0, 1)
    return replace(points, harmonics=points.harmonics + share * gaps)


def _noise(points: Points, pulses: Pulses) -> float:
    """The RMS error of the source's heights. Ready-cut pulses show it in their first samples."""
    if pulses.acquisition.searched or pulses.waveforms is None:
        return points.noise
    return health_of_pulses(pulses[points.rows[:: len(points) // 200 + 1]]).noise_rms


def _period_of(
    points: Points, has_phases: bool, seconds: float | None, coverage: Coverage
) -> float | None:
    """A short capture shows no period of its own, so the usual ones are tried first."""
    if not (points.has_times and coverage.is_continuous):
        return None
    for hertz in () if has_phases or not coverage.unwatched_deg < 180 else USUAL_MAINS_HZ:
        is_whole = (seconds or math.inf) + coverage.lost_s >= _WHOLE_CYCLE / hertz
        if is_whole and np.ptp(points.time_s) * hertz < _UNDRIFTED_CYCLES:
            phases = 360 * hertz * points.time_s % 360
            if dependence_of(replace(points, phase_deg=phases, hertz=hertz)):
                return hertz
    return other_period_of(points)


def _has_polarity(pulses: Pulses, figures: Columns) -> bool:
    """An envelope detector gives every pulse one sign, and so do some instruments' amplitudes."""
    if len(pulses) == 0:
        return False
    positive = np.mean(pulses.height > 0)
    if _FEWEST_OF_EACH_SIGN <= positive <= 1 - _FEWEST_OF_EACH_SIGN:
        return True
    given_unsigned = positive > 0.5 and np.array_equal(pulses.height, pulses.amplitude)
    if not figures or given_unsigned:
        return False
    swings = median(figures["rise"]), median(figures["fall"])
    return min(swings) > _RINGING * max(swings)
