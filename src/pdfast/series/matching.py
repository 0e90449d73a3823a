"""Which known source each of a capture's sources is, by its shape and its pattern.

Size and rate rule no source out, so a source keeps its id when it grows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import quantile
from pdfast.decide.judgement import NATURES, Nature
from pdfast.series.captures import Place
from pdfast.series.sighting import LOOKALIKE, Sighting

COMPARED = 3  # of a track's latest sightings, with each new one

# One measured source's shape moves by up to 0.25 as it grows fivefold. Two lie 0.3 to 1.3 apart.
_SAME_SHAPE, _LIKE_SHAPE = 0.18, 0.45
# Lobes that move by 25 degrees give the first. Lobes lie 0.8 from even phases, and 1.4 from those
# of another phase. Pulses that could be discharges pass for interference only within the second.
_LIKE_PATTERN, _SAME_PATTERN = 0.7, 0.35
_LIKE_SIZES = 2.5  # the factor between the medians of two parts of one source
# Pile-up, of pulses that overlap others, can form a group. They are no smaller than the rest, and
# their waveforms agree less: by this factor.
_CLEARLY_LESS = 0.9
# A lobe is new if it lies this far from where a source has had pulses, and holds this many, which
# are this many times what the other empty phases hold.
_BINS, _MARGIN_BINS, _LOBE_BINS, _EMPTY_SHARE = 36, 2, 4, 0.005
_FEWEST_IN_LOBE, _LOBE_CONTRAST = 10, 5
_TURNS = np.exp(1j * np.radians(np.arange(0, 360, 10))[:, None] * [1, 2])


@dataclass(eq=False)
class Track:
    """One source through many captures, and what they together show it to be."""

    id: int
    nature: Nature = "unclear"
    kind: str | None = None
    is_announced: bool = False  # whether it has deserved an alarm
    sightings: dict[Place, Sighting] = field(default_factory=dict)  # in time order

    @property
    def latest(self) -> list[Sighting]:
        return list(islice(reversed(self.sightings.values()), COMPARED))


def matched(
    sightings: Sequence[Sighting], known: Sequence[Track]
) -> list[tuple[Track | None, Sighting]]:
    """Each sighting with its track, or None if it is new. Parts of one source are joined first."""
    parts = [part for sighting in sightings for part in _with_new_lobes_apart(sighting, known)]
    wholes = _joined(sorted(parts, key=lambda sighting: -sighting.count))
    wholes.sort(key=lambda sighting: NATURES.index(sighting.nature))
    distances = [
        (_distance(sighting, source), index, source.id)
        for index, sighting in enumerate(wholes)
        for source in known
    ]
    by_id, tracks = {source.id: source for source in known}, dict[int, Track]()
    for distance, index, id_ in sorted(distances):
        if distance < math.inf and index not in tracks and id_ in by_id:
            tracks[index] = by_id.pop(id_)
    return [(tracks.get(index), sighting) for index, sighting in enumerate(wholes)]


def _distance(sighting: Sighting, source: Track) -> float:
    """Infinite if they cannot be the same source."""
    natures = {sighting.nature, source.nature}
    if natures == {"pd", "interference"}:
        return math.inf
    nearest = math.inf
    limit = _SAME_PATTERN if "interference" in natures else _LIKE_PATTERN
    for earlier in source.latest:
        if (shape := _shape_distance(sighting, earlier) / _LIKE_SHAPE) < 1:
            pattern = _pattern_distance(sighting, earlier) / limit
            # Interference comes at other phases whenever the load changes.
            if pattern < 1 or natures == {"interference"}:
                # A few pulses agree with any pattern, so a fragment could else take its whole.
                counts = min(abs(math.log(max(sighting.count, 1) / max(earlier.count, 1))) / 4, 1)
                nearest = min(nearest, shape + min(pattern, 1) + counts)
    return nearest + (source.nature == "unclear") / 2


def has_like_shape(one: Sighting, other: Sighting) -> bool:
    return _shape_distance(one, other) < _LIKE_SHAPE


def has_like_pattern(one: Sighting, other: Sighting) -> bool:
    return _pattern_distance(one, other) < _LIKE_PATTERN


def _shape_distance(one: Sighting, other: Sighting) -> float:
    return one.signature.distance(other.signature) if one.signature and other.signature else 0


def _pattern_distance(one: Sighting, other: Sighting) -> float:
    """Between the means of exp(i k phase) for k of 1 and 2, less what chance explains."""
    means, chance = [], 0.0
    for sighting in (one, other):
        phases = np.radians(sighting.phase_deg[np.isfinite(sighting.phase_deg)])
        if len(phases) < 2:
            return 0
        means.append(np.exp(1j * phases[:, None] * [1, 2]).mean(axis=0))
        chance += float(np.sum(1 - abs(means[-1]) ** 2)) / (len(phases) - 1)
    turns = _TURNS[:1] if one.has_true_phases and other.has_true_phases else _TURNS
    least = np.sum(abs(means[0] * turns - means[1]) ** 2, axis=1).min()
    return math.sqrt(max(least - 2 * chance, 0))


def _joined(largest_first: Sequence[Sighting]) -> list[Sighting]:
    wholes: list[Sighting] = []
    for part in largest_first:
        for index, whole in enumerate(wholes):
            if not _looks_like(part, whole):
                continue
            if _shape_distance(part, whole) < _SAME_SHAPE or _is_pile_up(part, whole):
                wholes[index] = whole.with_part(part)
                break
            if part.nature == "pd":
                part = replace(part, doubt=LOOKALIKE)
        else:
            wholes.append(part)
    return wholes


def _looks_like(part: Sighting, whole: Sighting) -> bool:
    """Whether their patterns and sizes agree. A suspect part never joins interference."""
    if (whole.nature == "interference" and part.is_suspect) or part.unit != whole.unit:
        return False
    if part.nature == "interference" and whole.nature != "interference":
        return False
    sizes = sorted([part.median, whole.median])
    limit = _SAME_PATTERN if whole.nature == "interference" else _LIKE_PATTERN
    return sizes[1] < _LIKE_SIZES * sizes[0] and _pattern_distance(part, whole) < limit


def _is_pile_up(part: Sighting, whole: Sighting) -> bool:
    assert part.signature
    assert whole.signature
    is_mixed = part.signature.coherence < _CLEARLY_LESS * whole.signature.coherence
    is_few = part.count < whole.crowding * whole.count
    return is_mixed and is_few and part.median > _CLEARLY_LESS * whole.median


def _with_new_lobes_apart(sighting: Sighting, known: Sequence[Track]) -> Iterator[Sighting]:
    """Split off new lobes: a new source is grouped with an old one if their shapes agree."""
    for source in known if sighting.is_suspect and sighting.has_true_phases else ():
        latest = [s for s in source.latest if s.has_true_phases]
        if source.nature != "pd" or not latest:
            continue
        if min(_shape_distance(sighting, earlier) for earlier in latest) > _LIKE_SHAPE:
            continue
        usual = np.sum([_counts(earlier) for earlier in latest], axis=0)
        is_usual = usual > _EMPTY_SHARE * usual.sum()
        is_empty = _around(is_usual, range(-_MARGIN_BINS, _MARGIN_BINS + 1)) == 0
        counts, is_old = _counts(sighting), ~is_empty.ravel()[_cells(sighting)]
        if _has_lobe(counts, is_empty, is_empty) and _has_lobe(counts, is_usual, is_empty):
            old = sighting.part(is_old)
            if min(_pattern_distance(old, earlier) for earlier in latest) < _LIKE_PATTERN:
                yield old
                sighting = replace(sighting.part(~is_old), doubt=sighting.doubt or LOOKALIKE)
    yield sighting


def _has_lobe(counts: Floats, within: NDArray[np.bool_], is_empty: NDArray[np.bool_]) -> bool:
    if not is_empty.any():
        return False
    floor = _LOBE_BINS * quantile(counts[is_empty], 0.25)
    fullest = _around(counts * within, range(_LOBE_BINS)).max()
    return bool(fullest >= _FEWEST_IN_LOBE + _LOBE_CONTRAST * floor)


def _cells(sighting: Sighting) -> NDArray[np.intp]:
    """Each pulse's bin of phase; those of negative pulses come after those of positive ones."""
    bins = (np.nan_to_num(sighting.phase_deg) * _BINS / 360).astype(np.intp) % _BINS
    return bins + _BINS * (sighting.sizes < 0)


def _counts(sighting: Sighting) -> Floats:
    is_phased = np.isfinite(sighting.phase_deg)
    return np.bincount(_cells(sighting), is_phased, 2 * _BINS).reshape(2, _BINS).astype(float)


def _around(values: NDArray[np.generic], shifts: range) -> Floats:
    return np.sum([np.roll(values, shift, axis=1) for shift in shifts], axis=0)
