"""One channel's sources, from the groups that shape makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.pattern.points import Points
from pdfast.sources.echoes import echo_of
from pdfast.sources.separation import FEWEST_PULSES, Indices
from pdfast.sources.splitting import parts_of

_CREST_JITTER = 8  # samples
_MOST_ECHOES = 3


@dataclass(frozen=True, eq=False)
class Group:
    points: Points
    echo_delay_s: float | None = None


def without_echoes(
    groups: Sequence[Indices], pulses: Pulses, everything: Points
) -> tuple[list[Group], Indices]:
    """The groups, the largest pulses first; and the rows that are echoes of theirs."""
    jitter = _CREST_JITTER / pulses.fs if pulses.fs and pulses.acquisition.searched else 0
    is_echo, delays = np.zeros(len(pulses), bool), []
    groups = sorted(groups, key=lambda rows: -np.median(abs(pulses.height[rows])))
    live = everything[everything.height != 0]
    for rows in groups:
        found = []
        for _ in range(_MOST_ECHOES):
            source = everything.among(rows[~is_echo[rows]])
            if not (echo := echo_of(source, live[~is_echo[live.rows]], jitter)):
                break
            is_echo[echo.rows] = True
            found.append(echo.delay_s)
        delays.append(min(found, default=None))
    left = [everything.among(rows[~is_echo[rows]]) for rows in groups]
    kept = [Group(*pair) for pair in zip(left, delays, strict=True) if len(pair[0])]
    return kept, np.flatnonzero(is_echo)


def split(groups: Sequence[Group]) -> list[Group]:
    return [Group(part, group.echo_delay_s) for group in groups for part in parts_of(group.points)]


def with_flagged_apart(
    groups: list[Group],
    everything: Points,
    is_flagged: NDArray[np.bool_],
    has_excess: Callable[[Indices], bool],
) -> list[Group]:
    """A model can tell pulses apart whose shapes are too close for the grouping."""
    known = [g.points.rows for g in groups if is_flagged[g.points.rows].mean() < 0.5]
    rows = np.concatenate([np.empty(0, np.intp), *known])
    flagged = rows[is_flagged[rows]]
    if len(flagged) < FEWEST_PULSES or not has_excess(rows):
        return groups
    rest = [Group(g.points[~np.isin(g.points.rows, flagged)], g.echo_delay_s) for g in groups]
    return [*rest, Group(everything.among(flagged))]
