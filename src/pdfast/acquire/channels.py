"""Which channels of a recording hold the signal, and which the mains voltage."""

from collections.abc import Sequence

import numpy as np

from pdfast.acquire.search import Search
from pdfast.acquire.sine import fit_sine, two_level_share
from pdfast.acquire.sync import MAINS_RANGE_HZ, PhaseTracker, slowness_of
from pdfast.acquire.windows import Samples, pieces
from pdfast.data.recording import LONGEST_READY_CUT, Recording, folded_name

Channel = int | str
Channels = Channel | Sequence[Channel]

_VOLTAGE_EXAMINED_S = 0.3  # three cycles of the slowest mains
_VOLTAGE_POINTS = 6000
_CLEAN_SHARE = 0.97  # of the variance, that the wave explains in a clean mains voltage
_FINEST_STEP = 2**-15  # of a voltage's span; anything finer is the rounding of arithmetic
_FEWEST_SENSOR_PULSES = 5


def holds_pulses(recording: Recording, channel_count: int = 1) -> bool:
    """Whether its frames are so short that each is one pulse, as a trigger would have cut it."""
    frames, _, length = recording.samples.shape
    return length <= LONGEST_READY_CUT and (frames > 1 or channel_count == 2)


def channel_samples(recording: Recording, indices: tuple[int, ...]) -> Samples:
    """(frames, channels, samples) of one or two channels, not copied."""
    stride = indices[-1] - indices[0] or 1
    return recording.samples[:, indices[0] :: stride][:, : len(indices)]


def listed(channel: Channels | None) -> list[Channel]:
    if channel is None:
        return []
    return [channel] if isinstance(channel, str | int | np.integer) else list(channel)


def named_indices(recording: Recording, channel: Channels, sync: int | None) -> tuple[int, ...]:
    indices = tuple(recording.channel_index(one) for one in listed(channel))
    if not indices or len(set(indices)) < len(indices):
        raise ValueError(f"give each channel once, not {channel!r}")
    if sync in indices:
        name = recording.channels[sync]
        raise ValueError(f"channel {name!r} cannot be both the signal and the sync")
    return indices


def other_indices(recording: Recording, sync: int | None) -> tuple[int, ...]:
    indices = tuple(index for index in range(len(recording.channels)) if index != sync)
    if not indices:
        raise ValueError("its only channel cannot be both the signal and the sync")
    return indices


def is_named(name: str) -> bool:
    """A channel with no name of its own goes by its index."""
    return not name.isdecimal()


def trained_indices(
    recording: Recording, trained: tuple[str, ...], count: int, sync: int | None
) -> tuple[int, ...]:
    """The `count` channels that a model was trained on. Where that is in doubt, it is refused."""
    others = other_indices(recording, sync)
    names = [recording.channels[index] for index in others]
    folded = [folded_name(name) for name in names]
    if trained and all(folded.count(folded_name(name)) == 1 for name in trained):
        return tuple(others[folded.index(folded_name(name))] for name in trained)
    if not (any(map(is_named, trained)) and any(map(is_named, names))):
        sensors = others if len(others) == count else sensors_and_sync(recording, others)[0]
        if len(sensors) == count:
            return sensors
    if len(others) < count:
        raise ValueError(f"this model takes {count} channels, not {len(others)}")
    known = f"channel {', '.join(trained)}" if any(map(is_named, trained)) else "no named channel"
    raise ValueError(
        f"the model was trained on {known}, and this recording has {', '.join(names)}: "
        "say which to use with channel= (--channel)"
    )


def mains_share(recording: Recording, index: int) -> float:
    """The share of a channel's variance that a mains sine or square wave explains, or 0."""
    if not recording.fs or holds_pulses(recording):
        return 0
    slowness = slowness_of(recording.samples[0, index], recording.fs)
    examined = round(_VOLTAGE_EXAMINED_S * slowness * recording.fs)
    trace = recording.samples[0, index : index + 1, :examined]
    step = trace.shape[1] // _VOLTAGE_POINTS + 1
    rate = recording.fs * slowness / step
    # Single samples, not means: hum under a busy signal is no clean voltage.
    points = np.asarray(trace[0, ::step], np.float64)
    if not np.isfinite(points).all():
        return 0
    sine = fit_sine(
        points, max(0.99 * rate / MAINS_RANGE_HZ[1], 8), 1.01 * rate / MAINS_RANGE_HZ[0]
    )
    if sine is None or (share := max(sine.share, two_level_share(points))) < _CLEAN_SHARE:
        return 0
    return 0 if PhaseTracker.over(trace[0], recording.fs).fault else share


def sensors_and_sync(
    recording: Recording, indices: Sequence[int]
) -> tuple[tuple[int, ...], int | None]:
    """Of these channels, those that may hold pulses, and the best mains voltage if there is one.

    A sensor with strong hum looks like a voltage too. It shows pulses, and so it is both.
    """
    shares = {index: mains_share(recording, index) for index in indices}
    sensors = tuple(i for i in indices if not shares[i] or _shows_pulses(recording, i))
    best = max(
        indices, key=lambda index: (bool(shares[index]), index not in sensors, shares[index])
    )
    return sensors, best if shares[best] else None


def _shows_pulses(recording: Recording, index: int) -> bool:
    count = 0
    for frame in recording.samples[:, index : index + 1]:
        search = Search(recording.fs, 1, 64)
        least = _FINEST_STEP * np.ptp(frame[0, :: frame.shape[1] // _VOLTAGE_POINTS + 1] * 1.0)
        for piece, is_last in pieces(frame, f"channel {recording.channels[index]}"):
            found = search.feed(piece, last=is_last)
            if found and found.windows and found.windows.peaks:
                count += int(np.sum(abs(found.windows.peaks["height"]) > least))
            if count >= _FEWEST_SENSOR_PULSES:
                return True
    return False
