"""Spans of time, and a clock that runs only within them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast._arrays import Floats

_TOUCHING_S = 1e-9  # Frames that follow each other meet only to rounding.


@dataclass(frozen=True, eq=False)
class Timeline:
    """The spans are in order, and apart."""

    starts: Floats
    ends: Floats

    @classmethod
    def of(cls, starts: ArrayLike = (), ends: ArrayLike = ()) -> Self:
        """The union of these spans, or none if any is unknown."""
        starts, ends = (np.array(times, float, ndmin=1) for times in (starts, ends))
        if len(starts) == 0:
            return cls(starts, ends)
        order = np.argsort(starts)[: len(starts) * bool(np.isfinite(starts + ends).all())]
        starts, ends = starts[order], np.maximum.accumulate(ends[order])
        is_first = starts > np.append(-np.inf, ends)[:-1] + _TOUCHING_S
        return cls(starts[is_first], ends[np.concatenate([is_first[1:], is_first[:1]])])

    def __len__(self) -> int:
        return len(self.starts)

    def __or__(self, other: "Timeline") -> Self:
        return self.of(np.append(self.starts, other.starts), np.append(self.ends, other.ends))

    def __and__(self, other: "Timeline") -> Self:
        if not (len(self) and len(other)):
            return self.of()
        edges = np.unique(np.concatenate([self.starts, self.ends, other.starts, other.ends]))
        middles = (edges[:-1] + edges[1:]) / 2
        inside = self.touches(middles, middles) & other.touches(middles, middles)
        return self.of(edges[:-1][inside], edges[1:][inside])

    def __sub__(self, other: "Timeline") -> Self:
        if not (len(self) and len(other)):
            return self
        first, last = self.starts[0] - 1, self.ends[-1] + 1
        starts, ends = np.append(first, other.ends), np.append(other.starts, last)
        return self & Timeline(starts[starts < ends], ends[starts < ends])

    @property
    def seconds(self) -> float:
        return float(np.sum(self.ends - self.starts))

    def only(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(self.starts[rows], self.ends[rows])

    def moved(self, starts_by: float, ends_by: float) -> Self:
        return self.of(self.starts + starts_by, self.ends + ends_by)

    def touches(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        """Which of these spans reach into one of its own."""
        return np.append(self.starts, np.inf)[np.searchsorted(self.ends, starts)] <= ends

    def clock(self, times: Floats) -> Floats:
        """How many seconds of the spans lie before each of these times."""
        return np.interp(times, *self._knots)

    def time_at(self, clock: Floats) -> Floats:
        return np.interp(clock, *self._knots[::-1])

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        passed = np.cumulative_sum(self.ends - self.starts, include_initial=True)
        return np.stack([self.starts, self.ends], 1).ravel(), passed.repeat(2)[1:-1]
