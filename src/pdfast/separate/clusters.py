"""Group pulses by their shapes, with no labels and no count given."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast._arrays import Floats, Indices
from pdfast._quantiles import median
from pdfast.acquire.shapes import Shapes
from pdfast.data.pulses import Pulses
from pdfast.measure.points import turns_of

FEWEST_PULSES = 8  # in a group of its own

_SAMPLE = 2500  # pulses that are clustered; the rest join the likeliest group
_COMPONENTS = 6
_LEAST_SHARE = 0.01  # of the sample, in a cluster
_PROTOTYPES = 8  # stand for a group when the rest are assigned
_DIMENSIONS = 4  # in which a source's shapes vary, roughly
# Far is this many times the distance from the prototypes that 3 in 4 of a group are within.
_FAR = (2.2, 1.6)
# Two groups are one if their means are within this many standard deviations, or this distance.
# Measured sources lie 0.36 or more apart, and the two half-cycles of one discharge 0.2.
_APART, _NEAR = 5, 0.3
_HANDFUL, _HANDFUL_LOCK = 30, 0.65
_COMPARED = 500  # pulses of a group, that stand for it beside another
_BLOCK = 2**11


@dataclass(frozen=True, eq=False)
class _Group:
    rows: Indices
    weight: float  # how many pulses each row stands for


@dataclass(frozen=True)
class _Phases:
    """What a group's phases show at a glance."""

    lock: float  # from 0 for even phases to 1 for one phase, or two opposite ones
    locked: bool | None  # None if there are too few to tell, or no phases
    lobe: complex  # the mean of exp(i phase)
    polarity: float  # the mean sign

    def mirrors(self, other: "_Phases") -> bool:
        """Whether they could be the two half-cycles of one discharge."""
        opposite = (self.lobe * other.lobe.conjugate()).real < -0.6
        return opposite and self.polarity * other.polarity < -0.5


@dataclass(frozen=True, eq=False)
class Clusters:
    """The finest clusters of a capture's shapes. The same pulses always give the same ones."""

    live: Indices  # the rows of the pulses that have a height, and are no copies
    points: Shapes | None  # of those; None if there are no waveforms, or too few
    members: list[Indices]  # among those

    @classmethod
    def of(cls, pulses: Pulses, shapes: Shapes | None, originals: Indices) -> "Clusters":
        live = np.flatnonzero((pulses.height != 0) & (originals == np.arange(len(pulses))))
        if shapes is None or len(live) < 2 * FEWEST_PULSES:
            return cls(live, None, [np.arange(len(live))] if len(live) else [])
        points, rng = shapes, np.random.default_rng(0)
        points = points if len(live) == len(points) else points[live]
        groups = _dense_groups(points, np.arange(len(live)), rng)
        parts = [_Prototypes.of(points, group) for group in groups]
        labels, distances = _likeliest(points, parts)
        # A sample can miss a small source, so look again at what lies far from every group.
        for least in _FAR:
            remoteness = _remoteness(labels, distances)
            if len(far := np.flatnonzero(remoteness > least)) >= FEWEST_PULSES:
                found = _dense_groups(points, far, rng)
                parts += [_Prototypes.of(points, _densest(points, group)) for group in found]
                outer = np.flatnonzero(remoteness > 1)
                labels[outer], distances[outer] = _likeliest(points[outer], parts)
        counts = np.bincount(labels)
        return cls(
            live, points, [np.flatnonzero(labels == label) for label in np.flatnonzero(counts)]
        )

    def groups(self, pulses: Pulses) -> list[Indices]:
        """The rows of each group. Phase and polarity only decide whether two close ones join."""
        if self.points is None:
            return [self.live[rows] for rows in self.members]
        turns = turns_of(pulses.phase_deg[self.live])
        signs = np.sign(pulses.height[self.live])
        return [self.live[rows] for rows in _merged(self.points, self.members, turns, signs)]

    def candidates(self, pulses: Pulses) -> list[Indices]:
        """All the rows, and those of each group: any of them may show the mains."""
        groups = self.groups(pulses)
        return [self.live, *(groups if len(groups) > 1 else [])]


def _sampled(rows: Indices, rng: np.random.Generator) -> _Group:
    sample = np.sort(rng.choice(rows, min(len(rows), _SAMPLE), replace=False))
    return _Group(sample, len(rows) / len(sample))


def _dense_groups(points: Shapes, rows: Indices, rng: np.random.Generator) -> list[_Group]:
    """The cores of the clusters in a sample of these rows, or else the whole sample."""
    whole = _sampled(rows, rng)
    sample, labels = whole.rows, np.full(len(whole.rows), -1)
    fewest = max(round(_LEAST_SHARE * len(sample)), FEWEST_PULSES)
    if len(sample) >= 2 * fewest:
        # The finest clusters: `_merged` can join them, but nothing parts a coarse one.
        components = _principal(points[sample], _COMPONENTS)
        labels = _core.dense_clusters(components, fewest, min(fewest // 2, 10), thread_count(None))
    cores = [_Group(sample[labels == label], whole.weight) for label in range(labels.max() + 1)]
    return cores or [whole]


def _densest(points: Shapes, group: _Group) -> _Group:
    """Its denser half. The rim of a large source lies thinly among the pulses of a small one."""
    if len(group.rows) < 3 * FEWEST_PULSES:
        return group
    own = points[group.rows].astype(np.float64)
    squares = np.sum(own**2, axis=1)
    distances = squares[:, None] + squares - 2 * own @ own.T  # squared
    reach = np.partition(distances, FEWEST_PULSES)[:, FEWEST_PULSES]
    return _Group(group.rows[reach <= median(reach)], 2 * group.weight)


def _principal(points: Shapes, count: int) -> NDArray[np.float64]:
    centred = points - points.mean(axis=0, dtype=np.float64)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -count:]


def _along_widest(points: Shapes) -> NDArray[np.float64]:
    """The first principal component, from the covariance's 256th power. That is a fifth of eigh."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    power = centred.T @ centred
    for _ in range(2):  # Scaled to a trace of 1, its 16th power cannot underflow.
        power = np.linalg.matrix_power(power / (power.trace() or 1), 16)
    return centred @ power[power.diagonal().argmax()]


class _Prototypes(NamedTuple):
    """The parts of a group, from halving it along its widest direction again and again."""

    means: Shapes
    variances: Floats
    sizes: Floats  # in pulses

    @classmethod
    def of(cls, points: Shapes, group: _Group) -> "_Prototypes":
        parts = [points[group.rows]]
        while len(parts) < _PROTOTYPES and len(parts[-1]) >= 3 * FEWEST_PULSES:
            ordered = [part[np.argsort(_along_widest(part))] for part in parts]
            parts = [half for part in ordered for half in np.array_split(part, 2)]
        means = np.array([part.mean(axis=0) for part in parts])
        squares = [np.sum((part - mean) ** 2) for part, mean in zip(parts, means, strict=True)]
        counts = np.array([len(part) for part in parts])
        return cls(means, np.array(squares) / counts, counts * group.weight)


def _likeliest(points: Shapes, groups: list[_Prototypes]) -> tuple[Indices, NDArray[np.float32]]:
    """Each point's group, and its distance from the nearest part of that.

    Each part of a group is taken as a round Gaussian, so a large group keeps its own outskirts.
    """
    owner = np.repeat(np.arange(len(groups)), [len(group.sizes) for group in groups])
    means, variances, sizes = map(np.concatenate, zip(*groups, strict=True))
    common = np.average(variances, weights=sizes) / _DIMENSIONS
    bias = ((means**2).sum(axis=1) - 2 * common * np.log(sizes)).astype(np.float32)

    nearest, squares = np.empty(len(points), np.intp), np.empty(len(points), np.float32)
    for start in range(0, len(points), _BLOCK):
        block = slice(start, start + _BLOCK)
        costs = points[block] @ (-2 * means.T)
        nearest[block] = np.add(costs, bias, out=costs).argmin(axis=1)
        offsets = points[block] - means[nearest[block]]
        squares[block] = np.einsum("ij,ij->i", offsets, offsets)
    return owner[nearest], np.sqrt(squares)


def _remoteness(labels: Indices, distances: NDArray[np.float32]) -> Floats:
    """In units of the distance that three in four of each one's group are within."""
    usual = np.ones(labels.max() + 1)
    for label in np.flatnonzero(np.bincount(labels)):
        own = distances[labels == label]
        usual[label] = max(np.partition(own, rank := 3 * len(own) // 4)[rank], 1e-6)
    return distances / usual[labels]


class _Cloud(NamedTuple):
    mean: Shapes
    covariance: Shapes

    @classmethod
    def of(cls, points: Shapes, rows: Indices) -> "_Cloud":
        some = points[rows[:: len(rows) // _COMPARED + 1]]
        centred = some - (mean := some.mean(axis=0))
        return cls(mean, centred.T @ centred / len(some))

    def deviation(self, line: Shapes) -> float:
        """Along a line, and times its length."""
        return math.sqrt(max(float(line @ self.covariance @ line), 0))


def _merged(
    points: Shapes, groups: list[Indices], turns: NDArray[Any], signs: Floats
) -> list[Indices]:
    """Joins the groups that are slices of one cloud, and those that are too small to judge."""
    members = dict(enumerate(groups))
    sums = {i: _sums_of(turns[rows], signs[rows]) for i, rows in members.items()}
    phases = {i: _phases_of(own) for i, own in sums.items()}
    clouds = {i: _Cloud.of(points, rows) for i, rows in members.items()}

    def gap(i: int, j: int) -> float:
        """Under 1 for groups that are to be joined."""
        line = clouds[i].mean - clouds[j].mean
        distance = math.sqrt(line @ line)
        if min(len(members[i]), len(members[j])) < FEWEST_PULSES:
            return distance - 2
        if {phases[i].locked, phases[j].locked} == {True, False}:
            return np.inf
        deviation = (clouds[i].deviation(line) + clouds[j].deviation(line)) / 2
        near = 2 * _NEAR if phases[i].mirrors(phases[j]) else _NEAR
        # A few strays can widen a group so much that it seems to reach a distant one.
        by_spread = max(distance**2 / max(_APART * deviation, 1e-12), distance / (2 * _NEAR))
        apart = min(by_spread, distance / near)
        # A handful with no sign of a pattern is more likely the rim of a cloud than a source.
        smaller, larger = sorted((i, j), key=lambda k: len(members[k]))
        count = len(members[smaller])
        is_few = count < max(_HANDFUL, _LEAST_SHARE * len(members[larger]))
        is_rim = is_few and phases[smaller].lock < min(_HANDFUL_LOCK, 2.5 / math.sqrt(count))
        return apart / 2 if is_rim else apart

    gaps = {pair: gap(*pair) for pair in combinations(members, 2)}
    while gaps and min(gaps.values()) < 1:
        i, j = min(gaps, key=gaps.__getitem__)
        rows = members[i] = np.sort(np.concatenate([members[i], members.pop(j)]), kind="stable")
        sums[i] = sums[i] + sums[j]
        phases[i], clouds[i] = _phases_of(sums[i]), _Cloud.of(points, rows)
        gaps = {pair: gap(*pair) if i in pair else gaps[pair] for pair in gaps if j not in pair}
    return list(members.values())


def _sums_of(turns: NDArray[Any], signs: Floats) -> NDArray[np.complex128]:
    """The counts of all and of the phased ones, and the sums of signs, turns and their squares."""
    turns = turns[np.isfinite(turns)]
    return np.array([len(signs), len(turns), signs.sum(), turns.sum(), np.sum(turns**2)])


def _phases_of(sums: NDArray[np.complex128]) -> _Phases:
    (count, phased, signs), (once, twice) = sums[:3].real, sums[3:]
    if phased == 0:
        return _Phases(1, None, 0, 0)
    lock, chance = max(abs(once), abs(twice)) / phased, phased**-0.5
    locked = True if lock > max(0.3, 3.2 * chance) else False if lock + chance < 0.25 else None
    return _Phases(float(lock), locked, complex(once / phased), float(signs / count))
