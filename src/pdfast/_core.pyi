from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Reals: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]
_Support: TypeAlias = tuple[View, _Doubles, float, _Doubles]  # view, vectors, sigma, weights

DISCARD_TEXT_ADDRESS: int
SEARCH_SPANS: tuple[int, int, int]  # samples: a span, the shortest, and a margin

class View:
    @staticmethod
    def bands(gain: _Doubles, edges: _Integers, /) -> View: ...
    @staticmethod
    def transient(gain: _Doubles, filter: _Doubles, /) -> View: ...

class OneClassPlan:
    def __init__(
        self, supports: Sequence[_Support], offsets: _Doubles, scales: _Doubles, length: int, /
    ) -> None: ...
    def scores(self, pulses: _Reals, least_only: bool, threads: int, /) -> _Doubles: ...
    def screen(self, pulses: _Reals, level: float, threads: int, /) -> tuple[_Doubles, int]: ...

class KernelSumPlan:
    def __init__(self, support: _Support, length: int, /) -> None: ...
    def sums(self, pulses: _Reals, threads: int, /) -> _Doubles: ...

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
def psd(pulses: _Reals, threads: int, /) -> _Reals: ...
def view_pulses(pulses: _Reals, view: View, threads: int, /) -> _Doubles: ...
def gram(p: _Reals, q: _Reals | None, sigma: float, threads: int, /) -> _Reals: ...
def wavelet_transform(x: _Reals, y: _Reals | None, scales: _Doubles, threads: int, /) -> _Reals: ...
def coherence(
    x: _Reals, y: _Reals, scales: _Doubles, box_rows: float, threads: int, /
) -> tuple[_Doubles, _Doubles]: ...
def mirror_features(
    x: _Reals,
    y: _Reals,
    scales: _Doubles,
    first_row: int,
    last_row: int,
    box_rows: float,
    min_phase_radians: float,
    threads: int,
    /,
) -> _Reals: ...
def window_peaks(
    windows: _Reals, threads: int, /
) -> tuple[_Integers, _Doubles, NDArray[np.int8], NDArray[np.bool_]]: ...
def row_means(rows: _Reals, threads: int, /) -> _Doubles: ...
def levelled(windows: _Reals, /) -> _Reals: ...

# Gives the number of each point's cluster from 0, or -1.
def dense_clusters(points: _Doubles, fewest: int, neighbours: int, /) -> _Integers: ...

class Finder:
    needs_from: int
    waits_for: int
    sensitivity: float

    def __init__(self, channels: int, level: float | None, reach: int, block: int, /) -> None: ...
    def advance(
        self, held: _Reals, origin: int, last: bool, /
    ) -> tuple[_Integers, _Integers, _Doubles, NDArray[np.int8]]: ...

class Search:
    def __init__(self, tick: int, drift_spacing: int, step_hold: int, /) -> None: ...
    # Gives the pulses' crests, lengths, baselines and polarities; the ticks' watched samples,
    # whether they have noise, and three levels; and the sensitivities to a slow and a fast pulse.
    def advance(
        self, held: _Reals, origin: int, end: int, threads: int, /
    ) -> tuple[tuple[_Reals, ...], tuple[_Reals, ...], tuple[float, float]]: ...

# Gives the filtered rows at the halved rate, and their largest magnitude in each cell.
def band_pass(
    rows: _Reals, halvings: int, sections: Sequence[Sequence[float]], cell: int, /
) -> tuple[_Reals, _Reals]: ...

class TextFormat:
    # A column is (whether it is numeric, the text that it must otherwise hold or None for any).
    def __init__(
        self, separator: str, decimal_comma: bool, columns: Sequence[tuple[bool, str | None]], /
    ) -> None: ...
    # Gives the rows written, the lines passed, and the byte at which it stopped.
    def parse(self, text: bytes, start: int, out: _Doubles) -> tuple[int, int, int]: ...
