"""The traces of one acquisition, as a plain value."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number, same_rate

MAX_CHANNELS = 12  # A wider table holds one pulse a row.
LONGEST_READY_CUT = 8192  # Samples. A longer row is more likely a trace than one pulse.
_MAX_COLUMNS = 64  # More columns than this are not channels, if the rows are few enough to be.


class LeftOut(NamedTuple):
    """Something in a file that was not read, and how many numbers it holds that may be samples."""

    name: str
    what: str
    numbers: int = 0

    def __str__(self) -> str:
        return f"{self.name!r} ({self.what})" if self.name else self.what


def listing(left_out: Sequence[LeftOut], most: int = 12) -> str:
    more = f" and {len(left_out) - most:,} more" * (len(left_out) > most)
    return ", ".join(map(str, left_out[:most])) + more


@dataclass(frozen=True, eq=False)
class Recording:
    """The traces of one acquisition.

    Attributes:
        samples: real numbers, (frames, channels, samples). Never copied. A 1-D array is taken
            as one trace and a 2-D array as pulses x samples.
        fs: the sample rate in hertz, or None if unknown.
        channels: a name for each channel; by default its index, "0", "1", ...
        frame_times: seconds since the first frame; None if several frames have unknown times.
        units: for each channel "V", "counts" (unscaled integers), another unit, or "" if unknown.
        date: when it was recorded, by the instrument's clock; None if the file does not say.
        fs_is_assumed: whether the rate comes from times with no unit, which were taken as seconds.
        over_range: which samples the instrument marked as beyond its range, or None.
        doubt: why its file may hold something other than samples, or "".
        left_out: what else its file holds, which was not read.
    """

    samples: NDArray[Any]
    fs: float | None = None
    channels: tuple[str, ...] = ()
    frame_times: NDArray[np.float64] | None = None
    units: tuple[str, ...] = ()
    date: datetime | None = None
    fs_is_assumed: bool = field(default=False, repr=False)
    over_range: NDArray[np.bool_] | None = field(default=None, repr=False)
    doubt: str = field(default="", repr=False)
    left_out: tuple[LeftOut, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        samples = _as_frames(self.samples)
        frames, count, _ = samples.shape
        unit = "counts" if samples.dtype.kind in "iu" else ""
        checked = {
            "samples": samples,
            "fs": checked_rate(self.fs),
            "channels": _one_a_channel("channels", self.channels, list(map(str, range(count)))),
            "frame_times": _relative_times(self.frame_times, frames),
            "units": _one_a_channel("units", self.units, [unit] * count),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def channel_index(self, channel: int | str) -> int:
        """Find a channel by name, or by index from 0.

        An int is always an index. A str is a name (case and spaces are ignored if no name
        matches exactly) or an index. One that could mean two channels, such as "1" among
        channels named "1" and "2", is refused: write "name=1" or "index=1".
        """
        matches: set[int] = set()
        if isinstance(channel, str):
            matches = self._named(channel) | self._numbered(channel)
            kind, _, value = channel.partition("=")
            if not matches and kind in ("name", "index"):
                matches = self._named(value) if kind == "name" else self._numbered(value)
        elif isinstance(channel, Integral):
            matches = self._numbered(str(channel))
        if len(matches) == 1:
            return matches.pop()
        listing = ", ".join(f"index={i} is {name!r}" for i, name in enumerate(self.channels))
        if matches:
            choices = " or ".join(f"index={i}" for i in sorted(matches))
            raise ValueError(f"channel {channel!r} is ambiguous: write {choices} ({listing})")
        raise ValueError(f"there is no channel {channel!r} ({listing})")

    def _named(self, wanted: str) -> set[int]:
        names = list(enumerate(self.channels))
        exact = {i for i, name in names if name == wanted}
        return exact or {i for i, name in names if folded_name(name) == folded_name(wanted)}

    def _numbered(self, text: str) -> set[int]:
        is_index = re.fullmatch(r"\s*[0-9]{1,9}\s*", text) and int(text) < len(self.channels)
        return {int(text)} if is_index else set()


def checked_rate(fs: float | None) -> float | None:
    return None if fs is None else number(fs, "the sample rate fs")


def with_rate(recording: Recording, fs: float | None) -> Recording:
    """The recording at the rate that the caller gives, which its own must not contradict."""
    if fs is None:
        return recording
    own = recording.fs
    if own and recording.fs_is_assumed:
        own = in_unit_nearest(own, number(fs, "the sample rate fs"))
    require_same_rate(own, fs)
    return replace(recording, fs=fs, fs_is_assumed=False)


def in_unit_nearest(assumed: float, fs: float) -> float:
    """The rate of times with no unit, as s, ms, us or ns: whichever is nearest to `fs`."""
    return assumed * 1000 ** max(round(math.log(fs / assumed, 1000)), 0)


def require_same_rate(own: float | None, fs: float | None) -> None:
    if not same_rate(own, checked_rate(fs)):
        raise ValueError(f"the recording's sample rate, {own:.9g} Hz, contradicts fs = {fs:.9g} Hz")


def check_layout(layout: str | None) -> None:
    if layout not in (None, "channels", "pulses"):
        raise ValueError(f"layout must be 'channels' or 'pulses', not {layout!r}")


def recording_of(
    array: NDArray[Any], fs: float | None = None, layout: str | None = None
) -> Recording:
    """Wrap an array as a Recording, without copying it.

    Args:
        array: one trace, a 2-D table, or frames x channels x samples.
        fs: the sample rate in hertz.
        layout: for a 2-D array, "pulses" (one a row) or "channels". Channels are the columns,
            unless there are only a few long rows. None is "pulses", where that is beyond doubt.
    """
    check_layout(layout)
    if layout is None:
        refuse_ambiguous_rows(array)
    if array.ndim == 2 and layout == "channels":
        array = (array if has_channels_in_rows(array) else array.T)[None]
    return Recording(array, fs)


def has_channels_in_rows(table: NDArray[Any]) -> bool:
    """Whether a table of channels has so few rows, and so long, that each must be a channel."""
    return table.shape[0] <= MAX_CHANNELS and table.shape[1] > _MAX_COLUMNS


def refuse_ambiguous_rows(array: NDArray[Any]) -> None:
    """Raise a ValueError for a 2-D array of a few very long rows, such as a signal and its sync."""
    if array.ndim == 2 and 1 < len(array) <= MAX_CHANNELS and array.shape[1] > LONGEST_READY_CUT:
        raise ValueError(
            f"its {len(array)} rows of {array.shape[1]:,} samples may be channels, such as a "
            "signal and its sync, or frames of one channel: give layout='channels' "
            "(--layout channels) for channels, or layout='pulses' for frames"
        )


def folded_name(name: str) -> str:
    return "".join(name.casefold().split())


def is_named(name: str) -> bool:
    """A channel with no name of its own goes by its index, or by none."""
    return bool(name) and not name.isdecimal()


def _as_frames(values: NDArray[Any]) -> NDArray[Any]:
    samples = np.asanyarray(values)
    if samples.dtype.kind not in "iuf":
        raise ValueError(f"samples must be real numbers, not {samples.dtype}")
    if not 1 <= samples.ndim <= 3:
        raise ValueError(f"samples must have 1, 2 or 3 dimensions, not {samples.ndim}")
    if samples.size == 0:
        raise ValueError(f"there are no samples (the shape is {samples.shape})")
    if samples.ndim == 1:
        return samples[None, None, :]
    return samples[:, None, :] if samples.ndim == 2 else samples


def _one_a_channel(name: str, given: tuple[str, ...], default: list[str]) -> tuple[str, ...]:
    texts = (given,) if isinstance(given, str) else tuple(given)
    if texts and (len(texts) != len(default) or not all(isinstance(t, str) for t in texts)):
        raise ValueError(f"{name} must hold one str for each of {len(default)} channels")
    return texts or tuple(default)


def _relative_times(given: NDArray[np.float64] | None, frames: int) -> NDArray[np.float64] | None:
    if given is None:
        return np.zeros(1) if frames == 1 else None
    times = np.asarray(given, dtype=np.float64)
    if times.shape != (frames,) or not np.isfinite(times).all():
        raise ValueError(f"frame_times must hold one finite time for each of {frames} frames")
    return times - times[0]
