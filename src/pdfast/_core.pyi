from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Reals: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]
_Columns: TypeAlias = dict[str, NDArray[Any]]
_Support: TypeAlias = tuple[View, _Doubles, float, _Doubles]  # view, vectors, sigma, weights

DISCARD_TEXT_ADDRESS: int
HARMONICS: int
LOBE_HARMONICS: tuple[int, ...]
LEVEL_SECONDS: float
MAINS_RANGE_HZ: tuple[float, float]
SLOWNESSES: tuple[float, ...]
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
def levelled(windows: _Reals, /) -> NDArray[np.float32]: ...
def window_figures(windows: _Reals, threads: int, /) -> _Columns: ...
def shapes(
    windows: _Reals,
    taps: Sequence[float],
    starts: Sequence[int],
    neighbours: _Doubles | None,
    threads: int,
    /,
) -> NDArray[np.float32]: ...

# Gives the first column that is NaN, infinite or too large to work with.
def first_bad_sample(rows: _Reals, /) -> int | None: ...
def wave_share(points: _Doubles, shortest: float, longest: float, /) -> float: ...
def event_starts(time_s: _Doubles, hertz: float, /) -> NDArray[np.intp]: ...
def cycle_starts(time_s: _Doubles, hertz: float, /) -> NDArray[np.intp]: ...
def spacing_tolerance(spacing: float, hertz: float, /) -> float: ...
def commonest_spacing(time_s: _Doubles, /) -> float: ...
def evenly_spaced(time_s: _Doubles, hertz: float, /) -> NDArray[np.bool_]: ...

# Gives the close and the near recurrences, and the pulses or the firings in each cycle.
def repetition(
    time_s: _Doubles, hertz: float, phase_deg: _Doubles, degrees: float, least_share: float, /
) -> tuple[float, float, int]: ...

# Gives the fields of each CrowdedDelay.
def crowded_delays(
    delays: _Doubles, jitter: float, fewest: int, /
) -> list[tuple[float, float, int, int, int, float]]: ...

# Gives the fields of a Dependence.
def dependence(
    time_s: _Doubles,
    hertz: float,
    phase_deg: _Doubles,
    height: _Doubles,
    size_rank: _Doubles,
    expected: _Reals,
    false_alarm: float,
    least_strength: float,
    /,
) -> tuple[Any, int, float, float, bool, float] | None: ...
def swell(levels: _Reals, turns: _Doubles, length: float, /) -> float: ...

# Gives the number of each point's cluster from 0, or -1.
def dense_clusters(
    points: _Doubles, fewest: int, neighbours: int, threads: int, /
) -> _Integers: ...

class BadSample(ValueError): ...

class BandPass:
    def __init__(self, halvings: int, sections: Sequence[float], settling: int, /) -> None: ...

class MeterPlan:
    def __init__(self, filter: BandPass, cell: int, before: int, length: int, /) -> None: ...

class TracePlan:
    def __init__(self, halvings: int, before: int, length: int, /) -> None: ...

class SignalPlan:
    def __init__(
        self,
        channels: Sequence[int],
        window: int,
        place: int,
        level: float | None,
        is_judged: bool,
        meter: MeterPlan | None,
        traces: TracePlan | None,
        /,
    ) -> None: ...

class Acquirer:
    entries: int
    settled_to: int
    phases_known_to: float

    def __init__(
        self, fs: float, plans: Sequence[SignalPlan], sync_fs: float, voltage: str = "ac"
    ) -> None: ...
    # Gives whether there is anything to collect, or the phases or the triggers have come further.
    def feed(self, frames: _Reals, sync: _Reals | None, ends: bool, threads: int, /) -> bool: ...
    def copy(self) -> Acquirer: ...
    def finish(self, threads: int, /) -> None: ...
    # Gives a signal's new rows and windows, and any meter's responses and steps.
    def collect(
        self, signal: int, /
    ) -> tuple[_Columns, _Reals, tuple[_Reals, _Columns, _Columns] | None]: ...
    def collect_traces(self, signal: int, /) -> _Columns: ...
    def coverage(self, signal: int, single_ticks: bool, /) -> dict[str, Any]: ...
    # Gives the phase in degrees, and the RMS.
    def sync_at(self, frames: _Integers, samples: _Reals, /) -> tuple[_Doubles, _Doubles]: ...
    # Gives a row for each frame, and one for each cycle.
    # Gives the levels, and the edges.
    def sync_levels(self) -> tuple[_Columns, _Columns]: ...
    def sync_columns(self) -> tuple[_Columns, _Columns]: ...

# Gives the filtered rows at the halved rate.
def band_passed(rows: _Reals, filter: BandPass, /) -> _Reals: ...

TRACE_CREST: float

def traces(
    frames: _Reals,
    rows: _Integers,
    crests: _Integers,
    amplitudes: _Reals,
    baselines: _Reals,
    plan: TracePlan,
    /,
) -> _Reals: ...

# Each of the two is (windows, rows, crests).
def lags(
    first: tuple[_Reals, _Integers, _Integers],
    second: tuple[_Reals, _Integers, _Integers],
    length: int,
    threads: int,
    /,
) -> _Reals: ...
def metered_windows(
    windows: _Reals, places: _Integers, plan: MeterPlan, /
) -> tuple[_Reals, _Columns, _Columns]: ...

class TextFormat:
    # A column is (whether it is numeric, the text that it must otherwise hold or None for any).
    def __init__(
        self, separator: str, decimal_comma: bool, columns: Sequence[tuple[bool, str | None]], /
    ) -> None: ...
    # Gives the rows written, the lines passed, and the byte at which it stopped.
    def parse(self, text: bytes, start: int, out: _Doubles) -> tuple[int, int, int]: ...
