"""An even sample of a stream's pulses, in bounded memory and whatever the chunks are."""

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.finding.sync import PhaseTracker

_MOST_PULSES, _MOST_SAMPLES = 8192, 2**21
_GOLDEN = np.uint32(2654435769)  # 2^32 over the golden ratio, whose multiples spread evenly


class Sampler:
    """Keeps the pulses whose key is under a limit, and halves the limit when it has too many.

    Ask `wanted` which pulses to take, and then `add` those.
    """

    def __init__(self, window: int, capacity: int = _MOST_PULSES) -> None:
        self._capacity = min(capacity, max(_MOST_SAMPLES // window, 16))
        self._limit = 2**32 - 1
        self._parts: list[Pulses] = []
        self._keys = np.empty(0, np.uint32)
        self._phased = 0  # pulses from the start, whose phases are settled

    @property
    def is_complete(self) -> bool:
        return self._limit == 2**32 - 1

    def wanted(self, numbers: NDArray[np.int64]) -> NDArray[np.intp]:
        """The rows to keep, of the pulses that have these numbers in the stream."""
        keys = numbers.astype(np.uint32) * _GOLDEN
        rows = np.flatnonzero(keys <= self._limit)
        if len(rows):
            self._keys = np.concatenate([self._keys, keys[rows]])
        return rows

    def add(self, pulses: Pulses) -> None:
        if len(pulses):
            self._parts.append(pulses)
        while len(self._keys) > self._capacity:
            self._limit //= 2
            kept = self._keys <= self._limit
            self._phased = int(kept[: self._phased].sum())
            self._parts, self._keys = [Pulses.joined(self._parts)[kept]], self._keys[kept]

    def pulses(self, none: Pulses) -> Pulses:
        return Pulses.joined(self._parts) if self._parts else none

    def settle_phases(self, tracker: PhaseTracker) -> None:
        """Give the pulses the phases that have become known, before the tracker forgets them."""
        end, known = len(self._keys), 0
        for part in reversed(self._parts):
            if end <= self._phased:
                break
            end -= len(part)
            first, last = (
                max(self._phased - end, 0),
                np.searchsorted(part.sample, tracker.known_until),
            )
            part.phase_deg[first:last] = tracker.phases(part.sample[first:last])
            known += max(int(last) - first, 0)
        self._phased += known
