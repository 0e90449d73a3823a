"""Which channels of a recording hold the signal, and which the mains voltage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pdfast import _core
from pdfast._arguments import thread_count
from pdfast.acquire.inputs import PIECE_SAMPLES, kernel_samples, require_finite
from pdfast.acquire.sync import Voltage, mains_share, voltage_for
from pdfast.data.recording import Recording, folded_name, is_named
from pdfast.setup import Channel, Channels, Setup

_FINEST_STEP = 2**-15  # of a voltage's span; anything finer is the rounding of arithmetic
_FEWEST_SENSOR_PULSES = 5


def signals_of(recording: Recording, setup: Setup) -> tuple[list[tuple[int, ...]], Voltage | None]:
    """The channel of each signal, or the two of a pair of loops; and the sync, if there is one.

    The gates are the last of the signals.
    """
    voltage, model = voltage_for(recording, setup.sync), setup.model
    taken = voltage.index if voltage else None
    count, candidates = (
        2 if setup.loops else model.channel_count if model else 1,
        other_indices(recording, taken),
    )
    gates = gate_indices(recording, setup)
    candidates = tuple(index for index in candidates if index not in gates)
    chosen: tuple[int, ...] = ()
    if setup.loops:
        chosen = named_indices(recording, setup.loops, taken)
    elif setup.channel is not None:
        chosen = named_indices(recording, setup.channel, taken)
        if count == 2 and chosen == (0,):
            chosen = candidates[:2]
    elif model:
        chosen = trained_indices(recording, model.cutting_.channels, count, taken)

    rest = [index for index in candidates if index not in chosen]
    if len(candidates) > 1 and rest and not (chosen and voltage):
        sensors, best = sensors_and_sync(recording, rest)
        if voltage is None and best is not None:
            voltage = replace(Voltage.of_channel(recording, best), is_guessed=True)
            voltage = replace(voltage, origin="hum") if best in sensors else voltage
        chosen = chosen or sensors or tuple(index for index in rest if index != best)
    chosen = chosen or candidates
    voltage = voltage and replace(voltage, kind=setup.voltage)
    if gates and (count == 2 or not chosen or {taken, *chosen} & set(gates)):
        raise ValueError("a gate is a channel of its own, beside single sensors and the sync")
    if count == 2 and len(chosen) != 2:
        raise ValueError(f"this model takes 2 channels, not {len(chosen)}")
    return [chosen] if count == 2 else [(index,) for index in chosen + gates], voltage


def gate_indices(recording: Recording, setup: Setup) -> tuple[int, ...]:
    try:
        return named_indices(recording, gates, None) if (gates := listed(setup.gate)) else ()
    except ValueError as error:
        raise ValueError(f"for the gate, {error}") from None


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
    frames, count = kernel_samples(recording.samples[:, index : index + 1]), 0
    engine = _core.Acquirer(
        recording.fs or 0, [_core.SignalPlan([0], 64, 16, None, False, None, None)], 0
    )
    for frame, start in np.ndindex(len(frames), -(-frames.shape[2] // PIECE_SAMPLES)):
        least = _FINEST_STEP * np.ptp(frames[frame, 0, :: frames.shape[2] // 6000 + 1] * 1.0)
        piece = frames[frame : frame + 1, :, start * PIECE_SAMPLES :][..., :PIECE_SAMPLES]
        require_finite(piece, f"channel {recording.channels[index]}", start * PIECE_SAMPLES)
        ends = (start + 1) * PIECE_SAMPLES >= frames.shape[2]
        engine.feed(piece, None, ends, thread_count(None))
        pulses, gaps = engine.collect(0)[0], engine.coverage(0, True)["gaps"]
        # Beside what looks like a lost buffer, the drift's errors on a large wave pass for pulses.
        own, sample = (gaps["frame"] == frame) & gaps["is_lost"], pulses["sample"]
        before = np.searchsorted(gaps["begin"][own], sample + _core.SEARCH_SPANS[2])
        is_clear = before == np.searchsorted(gaps["end"][own], sample - _core.SEARCH_SPANS[2])
        count += int(np.sum((abs(pulses["height"]) > least) & is_clear))
        if count >= _FEWEST_SENSOR_PULSES:
            return True
    return False
