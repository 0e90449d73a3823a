"""The automatic trigger on a stream: its pulses, and what it watched."""

import math
from typing import Any, NamedTuple

import numpy as np

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast.acquire.windows import Samples, Windows, windows_at
from pdfast.data.measures import Columns, peak_columns

_SPAN, _SHORTEST_SPAN, _MARGIN = _core.SEARCH_SPANS

LEVELS = ("plain_level", "sharp_level", "round_level")  # as it is, and filtered for two shapes

_TICKS_A_SECOND = 16_000  # about a degree of the mains each
_DRIFT_KNOTS_A_SECOND = 8000  # These follow hum, and lie far enough apart to pass over a pulse.
_STEP_HOLD_S = 3e-4  # A square wave of 1 kHz holds its level for longer than this.
_USUAL_RATE = 50e6  # stands in for one that is unknown

# With no window given, the first pulses choose one that is about twice as long as most of them.
_WIDEST_WINDOW, _NARROWEST_WINDOW, _PULSES_THAT_CHOOSE = 4096, 64, 64


class Found(NamedTuple):
    """What a stretch of the stream gave.

    A tick is a short run of samples: its first `sample`, how many were `watched`, whether the
    signal `has_noise`, and the background's level there in each of `LEVELS`.
    """

    windows: Windows | None
    ticks: Columns
    sensitivity: tuple[float, float]  # heights of a slow and a fast pulse, in the worst part


class Search:
    """Searches one frame of one channel, or of two loops, after another.

    Attributes:
        tick: samples in a tick.
        searched_to: no tick that is still to come starts before this sample.
    """

    def __init__(
        self, fs: float | None, channels: int, window: int | None, peak_place: int | None = None
    ) -> None:
        self._channels, self._given_window, self._peak_place = channels, window, peak_place
        self._rate, self._threads = fs or _USUAL_RATE, thread_count(None)
        self.tick = _tick(fs)
        self._lengths: list[int] = []
        self._held: Samples = np.empty((channels, 0))
        self._held_from = self._end = self.searched_to = 0
        self._start_frame()

    @property
    def window(self) -> int:
        """The one that was given, or that suits the pulses so far."""
        if self._given_window:
            return self._given_window
        length = sorted(self._lengths or [0])[len(self._lengths) * 3 // 4]
        return _power_of_two(2 * length, _NARROWEST_WINDOW, _WIDEST_WINDOW)

    @property
    def chosen_window(self) -> int | None:
        """The window, once it can no longer change."""
        is_chosen = self._given_window or len(self._lengths) == _PULSES_THAT_CHOOSE
        return self.window if is_chosen else None

    @property
    def needs_from(self) -> int:
        """No pulse that is still to come lies before this sample."""
        return self._held_from

    def feed(self, chunk: Samples | None, *, last: bool = False) -> Found | None:
        """`chunk` is (channels, samples), and `last` ends the frame.

        Until enough pulses have chosen the window, they come in the widest.
        """
        if chunk is not None:
            self._hold(chunk)
        margin = max(2 * _MARGIN, self._given_window or 0)
        end = self._end if last else (self._end - max(_SHORTEST_SPAN, 2 * margin)) // _SPAN * _SPAN
        found = None
        if end > self.searched_to and end >= (self._given_window or _NARROWEST_WINDOW):
            held = self._held[:, : self._end - self._held_from]
            found = self._search(held, end)
            kept_from = max(end - margin - _MARGIN, 0)
            self._held[:, : self._end - kept_from] = held[:, kept_from - self._held_from :]
            self._held_from = kept_from
        if last:
            self._start_frame()
        return found

    def _hold(self, chunk: Samples) -> None:
        """In one buffer that is used again and again, since fresh memory is slow."""
        count, held = self._end - self._held_from, self._held
        needed, kind = count + chunk.shape[1], np.result_type(chunk, *[held] * bool(count))
        if needed > held.shape[1] or kind != held.dtype:
            self._held = np.empty((self._channels, needed + 2 * _SPAN), kind)
            self._held[:, :count] = held[:, :count]
        self._held[:, count:needed] = chunk
        self._end += chunk.shape[1]

    def _start_frame(self) -> None:
        drift_spacing = _power_of_two(self._rate / _DRIFT_KNOTS_A_SECOND, 1024, 16384)
        step_hold = int(min(max(self._rate * _STEP_HOLD_S, 16), _MARGIN))
        self._cores = [
            _core.Search(self.tick, drift_spacing, step_hold) for _ in range(self._channels)
        ]
        self._held_from = self._end = self.searched_to = 0

    def _search(self, held: Samples, end: int) -> Found:
        origin, starts = self._held_from, np.arange(self.searched_to, end, self.tick)
        self.searched_to = end
        results = [
            core.advance(row[None], origin, end, self._threads)
            for core, row in zip(self._cores, held, strict=True)
        ]
        (peak, length, baseline, polarity), ticks, sensitivity = results[0]
        samples = held[0, peak - origin]
        if len(results) == 2:
            other, other_ticks, other_sensitivity = results[1]
            samples, peak, length, baseline, polarity = _of_two_loops(
                (samples, *results[0][0]), (held[1, other[0] - origin], *other)
            )
            ticks = (np.minimum(ticks[0], other_ticks[0]), *ticks[1:])
            sensitivity = max(sensitivity, other_sensitivity)

        windows = None
        if len(peak):
            self._lengths += length[: _PULSES_THAT_CHOOSE - len(self._lengths)].tolist()
            window = min(self.chosen_window or _WIDEST_WINDOW, self._end)
            is_given = self._given_window and self._peak_place is not None
            place = (self._peak_place or 0) if is_given else window // 4
            peaks = peak_columns(peak, samples, baseline, polarity)
            windows = windows_at(peaks, held, origin, window, place)
        names = ("sample", "watched", "has_noise", *LEVELS)
        return Found(windows, dict(zip(names, (starts, *ticks), strict=True)), sensitivity)


class NoSearch:
    """Stands in for the search where a model's windows have to do. It only counts the time."""

    def __init__(self, fs: float | None, window: int) -> None:
        self.tick, self.window, self.chosen_window = _tick(fs), window, window
        self.needs_from = self._end = 0

    def feed(self, chunk: Samples | None, *, last: bool = False) -> Found | None:
        self._end += 0 if chunk is None else chunk.shape[1]
        end = self._end if last else self._end // _SPAN * _SPAN
        starts, self.needs_from = np.arange(self.needs_from, end, self.tick), end
        if len(starts) == 0:
            return None
        watched, unknown = np.minimum(end - starts, self.tick), np.full(len(starts), np.nan)
        ticks = {"sample": starts, "watched": watched, "has_noise": watched > 0}
        return Found(None, ticks | dict.fromkeys(LEVELS, unknown), (0, 0))


def _tick(fs: float | None) -> int:
    return _power_of_two((fs or _USUAL_RATE) / _TICKS_A_SECOND, 16, 2**14)


def _of_two_loops(first: tuple[Any, ...], second: tuple[Any, ...]) -> list[Any]:
    """Both loops' columns in order of time. Of a pulse that shows in both, the larger counts."""
    columns = [np.concatenate(pair) for pair in zip(first, second, strict=True)]
    samples, peak, length, baseline, _ = columns
    rows, size = np.argsort(peak, kind="stable"), abs(samples - baseline)
    a, b = rows[:-1], rows[1:]
    in_both = (a < len(first[0])) != (b < len(first[0]))
    in_both &= peak[b] - peak[a] <= np.maximum(length[a], length[b])
    rows = rows[~np.isin(rows, np.where(size[a] < size[b], a, b)[in_both])]
    return [column[rows] for column in columns]


def _power_of_two(value: float, least: int, most: int) -> int:
    """The nearest within these bounds."""
    return 1 << round(math.log2(min(max(value, least), most)))
