"""A sample of a stream's rows, in bounded memory and whatever the chunks are."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.measures import Columns

Integers = NDArray[np.int64]
Phases = Callable[[Integers, Integers], Columns]  # the sync's columns, at frames and samples

_SLACK = 1.25  # times the capacity, at which rows are dropped


def _scattered(numbers: Integers) -> NDArray[np.float64]:
    """A hash of each, from 0 to 1. An even sample would add a rhythm of its own to the rows."""
    bits = numbers.astype(np.uint64)
    for _ in range(2):
        bits *= np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        bits ^= bits >> np.uint64(32)
    return bits.astype(np.float64) / 2**64


class Sampler:
    """Keeps the rows with the lowest keys. By default those are runs, taken as if at random.

    Attributes:
        total: how many rows it has been offered.
    """

    def __init__(self, capacity: float, run: int = 1) -> None:
        self.capacity, self._run = capacity, run
        self.total = self._count = 0
        self._limit, self._settled = math.inf, -math.inf
        self._parts: list[Columns] = []

    def add(self, count: int, columns_of: Callable[[Any], Columns], keys: Any = None) -> None:
        """Offer `count` rows. `columns_of` gives copies of those that are wanted."""
        if keys is None:
            keys = _scattered(np.arange(self.total, self.total + count) // self._run)
        self.total += count
        if len(rows := np.flatnonzero(keys < self._limit)):
            # An infinite phase is one that has not been settled yet.
            sync = {
                "phase_deg": np.full(len(rows), np.inf),
                "voltage_v": np.full(len(rows), np.nan),
            }
            self._parts.append(columns_of(rows) | sync | {"key": keys[rows]})
            self._count, self._settled = self._count + len(rows), -math.inf
        if self._count > _SLACK * self.capacity:
            self.columns()

    def change(self, change: Callable[[Columns], Columns]) -> None:
        self._parts = [change(part) for part in self._parts]

    def settle(self, phases: Phases, until: float) -> None:
        """Give phases to the rows before this sample, which a stream may then forget."""
        if until == self._settled:  # Small chunks come many times between two mains cycles.
            return
        self._settled = until
        for part in reversed(self._parts):
            is_open = np.isinf(part["phase_deg"])
            if not is_open.any():
                break
            rows = np.flatnonzero(is_open & (part["sample"] < until))
            for name, values in phases(part["frame"][rows], part["sample"][rows]).items():
                part[name][rows] = values

    def columns(self) -> Columns:
        """The rows that are kept, in order. It is empty if there are none."""
        if len(self._parts) > 1:
            names = self._parts[0]
            self._parts = [{n: np.concatenate([part[n] for part in self._parts]) for n in names}]
        if self._count > self.capacity:
            keys = self._parts[0]["key"]
            self._limit = np.partition(keys, int(self.capacity))[int(self.capacity)]
            kept = keys < self._limit
            self._parts = [{name: column[kept] for name, column in self._parts[0].items()}]
            self._count = int(kept.sum())
        if not self._count:
            return {}
        phases = self._parts[0]["phase_deg"]
        return self._parts[0] | {"phase_deg": np.where(np.isinf(phases), np.nan, phases)}
