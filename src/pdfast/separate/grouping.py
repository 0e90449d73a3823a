"""One channel's sources, from the groups that shape makes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Indices
from pdfast._quantiles import median
from pdfast.data.pulses import Pulses
from pdfast.measure.dependence import FIRM_LOG_P_MARGIN, dependence_of
from pdfast.measure.points import Points
from pdfast.measure.regularity import on_beat, on_lines_of
from pdfast.separate.clusters import FEWEST_PULSES
from pdfast.separate.echoes import Echoes, echoes_of
from pdfast.separate.splitting import machines_share, parts_of

_CREST_JITTER = 1 / 12  # of a window: any of a faint pulse's first lobes may be its crest
_IN_TIME = 0.75  # With this share of its pulses in a machine's timing, a group is a part of it.
# Under the first of these counts a group's pattern proves little. The second shows even weak lobes.
_TINY, _SMALL = 25, 100


@dataclass(frozen=True, eq=False)
class Group:
    points: Points
    log_choices: float = 0  # of the subsets among which it was chosen for its pattern


def without_echoes(
    groups: Sequence[Indices], pulses: Pulses, everything: Points, sensitivity: float
) -> tuple[list[Group], Echoes]:
    """The groups, the largest pulses first; and the echoes that have left them."""
    window = pulses.cutting.window if pulses.cutting and pulses.acquisition.searched else 0
    jitter = _CREST_JITTER * window / pulses.fs if pulses.fs else 0
    groups = sorted(groups, key=lambda rows: -median(abs(pulses.height[rows])))
    own, live = [everything.among(rows) for rows in groups], everything[everything.height != 0]
    echoes = echoes_of(own, live, len(pulses), jitter, sensitivity)
    left = [points[~echoes.is_echo[points.rows]] for points in own]
    return [Group(points) for points in left if len(points)], echoes


def split(groups: Sequence[Group]) -> list[Group]:
    return [Group(*part) for group in groups for part in parts_of(group.points)]


def rejoined(groups: list[Group], everything: Points) -> list[Group]:
    """Noise and overlaps scatter a source over several shapes. Its timing joins them again."""
    machines: list[Group] = []
    others: list[Group] = []
    for group in sorted(groups, key=lambda group: -len(group.points)):
        points = group.points
        for index, machine in enumerate(machines):
            is_its = on_beat(points, machine.points)
            in_time = is_its | on_lines_of(machine.points, points)
            is_its |= in_time.sum() >= _IN_TIME * len(points)
            if is_its.any():
                machines[index] = _joined([machine, Group(points[is_its])], everything)
            points = points[~is_its]
        if len(points):
            is_machine = machines_share(points).any()
            (machines if is_machine else others).append(replace(group, points=points))

    pooled, log_choices = _showing_more_together(others, everything)
    rest = [group for group in others if group not in pooled]
    joined = [replace(_joined(pooled, everything), log_choices=log_choices)] if pooled else []
    return [*machines, *rest, *joined]


def _showing_more_together(groups: list[Group], everything: Points) -> tuple[list[Group], float]:
    """Of the groups that are too small to be judged, those that make a pattern together.

    With them comes the logarithm of the number of ways to choose so many.
    """

    def log_p_margin(some: list[Group]) -> float:
        dependence = dependence_of(_joined(some, everything).points) if some else None
        return dependence.log_p_margin if dependence else 0

    small = [
        group
        for group in groups
        if len(group.points) < _TINY
        or (len(group.points) < _SMALL and log_p_margin([group]) < FIRM_LOG_P_MARGIN)
    ]
    best = log_p_margin(small) if len(small) > 1 else 0
    count = len(small)
    for group in small if best else ():
        fewer = [other for other in small if other is not group]
        if (without := log_p_margin(fewer)) >= best:
            small, best = fewer, without
    log_choices = math.log(math.comb(count, len(small))) + max(
        (g.log_choices for g in small), default=0
    )
    return (small, log_choices) if best and len(small) > 1 else ([], 0)


def _joined(groups: Sequence[Group], everything: Points) -> Group:
    rows = np.concatenate([group.points.rows for group in groups])
    return Group(everything.among(rows))


def with_fragments_joined(groups: list[Group], everything: Points) -> list[Group]:
    """Of pulses whose nature is known already, small groups join the largest."""
    ordered = sorted(groups, key=lambda group: -len(group.points))
    large = [group for group in ordered[1:] if len(group.points) >= _TINY]
    rest = [group for group in ordered if group not in large]
    return [_joined(rest, everything), *large] if rest else []


def with_flagged_apart(
    groups: list[Group],
    everything: Points,
    is_flagged: NDArray[np.bool_],
    exceeds_false_alarm_rate: Callable[[Indices], bool],
) -> list[Group]:
    """A model can tell pulses apart whose shapes are too close for the grouping."""
    known = [g.points.rows for g in groups if is_flagged[g.points.rows].mean() < 0.5]
    rows = np.concatenate([np.empty(0, np.intp), *known])
    flagged = rows[is_flagged[rows]]
    if len(flagged) < FEWEST_PULSES or not exceeds_false_alarm_rate(rows):
        return groups
    rest = [replace(g, points=g.points[~np.isin(g.points.rows, flagged)]) for g in groups]
    return [*rest, Group(everything.among(flagged))]
