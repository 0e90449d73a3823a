"""What was really watched of a signal: when, at which phases, and how closely."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.health import Health
from pdfast.data.pulses import Floats

PHASE_BINS = 72
HARMONICS = np.arange(1, 13)
LOBE_HARMONICS = (1, 2, 3, 6)  # one lobe, two, and the same on three phases

_VOLTAGE_POINTS = 1000
_WHOLE_CYCLE, _END_SHARE = 0.75, 0.02
# A swell has to repeat in this share of the cycles, or in this many. A step in the noise does not.
_REPEATING_SHARE, _REPEATING_CYCLES = 0.6, 8


@dataclass(frozen=True, eq=False)
class Ticks:
    """Short stretches of a signal that were watched. Of a long one, runs spread over it."""

    length_s: float
    time_s: Floats  # of each one's middle; from its frame's start if the frames have no times
    phase_deg: Floats
    voltage_v: Floats
    watched: Floats  # the share of each
    levels: Floats  # (measures, ticks): of the background between pulses; NaN where unknown


@dataclass(frozen=True, eq=False)
class Coverage:
    """How well a signal was watched. What is unknown is NaN.

    Attributes:
        health: the state of the signal.
        sensitivity, fast_sensitivity: in the worst part that was watched, the height from which a
            pulse of any shape is found; and that for a pulse of one sample. In the samples' unit.
        lost_s: the time that was not watched: lost buffers, and the filters' settling.
        automatic_sensitivity: under a trigger level, what the automatic trigger would have had.
        is_direct: whether the sync is a steady level, as under direct voltage.
        is_continuous: whether the time between any two pulses was watched too.
        unwatched_deg: the widest range of phases that was never watched. With no phases, it is the
            wider of those at 50 and 60 Hz.
        watched_by_phase: the share of the watched time in each 5 degrees.
        level_by_phase: the background's level in each 5 degrees, over its mean.
        swell: how far that level swings with the mains, as a share of its mean.
        voltage: some times through the capture, and the RMS of the test voltage at each.
        doubt: why the file's samples cannot be taken at their word, and what to do; or None.
    """

    health: Health
    sensitivity: float = math.nan
    fast_sensitivity: float = math.nan
    lost_s: float = 0
    automatic_sensitivity: float = math.nan
    is_direct: bool = False
    is_continuous: bool = True
    unwatched_deg: float = math.nan
    watched_by_phase: Floats = field(default_factory=lambda: np.full(PHASE_BINS, np.nan))
    level_by_phase: Floats = field(default_factory=lambda: np.full(PHASE_BINS, np.nan))
    swell: float = math.nan
    doubt: tuple[str, str] | None = None
    voltage: tuple[Floats, Floats] = field(default=(np.empty(0), np.empty(0)), repr=False)
    # The mean of exp(i k phase) over the watched time: what pulses at any phase would give.
    harmonics: NDArray[np.complex128] = field(
        default_factory=lambda: np.zeros(len(HARMONICS), complex), repr=False
    )


def harmonic_sums(phase_deg: Floats, weights: Floats | None = None) -> NDArray[np.complex128]:
    """The sum of exp(i k phase) for each of the harmonics, over the phases that are known."""
    known = np.isfinite(phase_deg)
    bins = np.rint(2 * phase_deg[known]).astype(int) % 720
    counts = np.bincount(bins, None if weights is None else weights[known], 720)
    return np.fft.rfft(counts)[HARMONICS].conj()


def by_phase(ticks: Ticks, mains_hz: float | None) -> dict[str, Any]:
    """The fields of a Coverage that depend on phase."""
    if len(ticks.time_s) == 0:
        return {"unwatched_deg": 360.0}
    rates = (mains_hz,) if mains_hz else USUAL_MAINS_HZ
    swells = [[_swell(level, ticks, hertz) for hertz in rates] for level in ticks.levels]
    fields: dict[str, Any] = {"swell": float(np.max(swells)) if swells else math.nan}
    known = np.isfinite(ticks.phase_deg)
    if not known.any():
        gaps = [_widest_gap(360 * hertz * ticks.time_s, ticks, hertz) for hertz in rates]
        return fields | {"unwatched_deg": max(gaps)}

    phases, watched = ticks.phase_deg[known], ticks.watched[known]
    shares = watched / watched.sum()
    bins = (phases * PHASE_BINS / 360).astype(int) % PHASE_BINS
    some = slice(None, None, len(phases) // _VOLTAGE_POINTS + 1)
    fields |= {
        "voltage": (ticks.time_s[known][some], ticks.voltage_v[known][some]),
        "unwatched_deg": _widest_gap(phases, ticks, rates[0]),
        "watched_by_phase": np.bincount(bins, shares, PHASE_BINS),
        "harmonics": harmonic_sums(phases, shares),
    }
    if swells:
        level = ticks.levels[np.argmax(np.max(swells, axis=1))][known]
        bins = bins[level > 0]
        sums, counts = (np.bincount(bins, w, PHASE_BINS) for w in (level[level > 0], None))
        means = np.divide(sums, counts, np.full(PHASE_BINS, np.nan), where=counts > 0)
        fields["level_by_phase"] = means / (sums.sum() / counts.sum() if len(bins) else 1)
    return fields


def _widest_gap(phase_deg: Floats, ticks: Ticks, hertz: float) -> float:
    phases = np.sort(phase_deg % 360)
    widest = np.diff(phases, append=phases[0] + 360).max()
    return max(float(widest) - 360 * hertz * ticks.length_s, 0)


def _swell(level: Floats, ticks: Ticks, hertz: float) -> float:
    """The amplitude of the level's strongest harmonic, over its mean.

    Each cycle is compared with the next, so the frequency need not be exact or steady.
    """
    turns = (ticks.time_s - ticks.time_s[0]) * hertz
    cycle = np.concatenate([[0], np.cumsum(np.diff(np.floor(turns)) != 0)])
    is_whole = np.bincount(cycle) * ticks.length_s * hertz >= _WHOLE_CYCLE
    rows = (level > 0) & is_whole[cycle]
    if not rows.any():
        return 0
    cycle, level = np.unique(cycle[rows], return_inverse=True)[1], level[rows]
    counts, angle = np.bincount(cycle), 2 * np.pi * turns[rows]
    relative = level / (np.bincount(cycle, level) / counts)[cycle] - 1
    starts, turn, swell = np.cumsum(counts) - counts, np.exp(1j * angle), 0.0
    # A swell comes back to where it began. Noise that grows or steps does not, and a rise of r
    # within a cycle gives the kth harmonic up to 2 r / (pi k).
    ends = [relative[abs(turns[rows] % 1 - end) < _END_SHARE] for end in (0, 1)]
    rise = abs(ends[1].mean() - ends[0].mean()) if all(map(len, ends)) else 0
    for harmonic in LOBE_HARMONICS:
        waves = 2 * np.add.reduceat(relative * turn**harmonic, starts) / counts
        pairs = waves[1:] * waves[:-1].conj() if len(waves) > 1 else abs(waves) ** 2
        agreeing = abs(pairs.sum()) ** 2 / max(np.sum(abs(pairs) ** 2), 1e-300)
        if agreeing >= min(_REPEATING_SHARE * len(pairs), _REPEATING_CYCLES):
            swell = max(swell, math.sqrt(abs(pairs.mean())) - 2 * rise / (np.pi * harmonic))
    return swell
