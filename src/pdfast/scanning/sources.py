"""What `cut` and `scan` take: a path, a Recording or an array, and channels of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import real_array, rectangular
from pdfast.data.recording import with_rate
from pdfast.io import Recording, read

Source = str | os.PathLike[str] | Recording | ArrayLike
Channels = int | str | Sequence[int | str]

_LONGEST_READY_CUT = 8192


@contextmanager
def opened(source: Source, fs: float | None, layout: str | None) -> Iterator[Recording]:
    """The source as a Recording. A ValueError in the block gains the name of its file."""
    if isinstance(source, Recording):
        yield with_rate(source, fs)
    elif not isinstance(source, str | os.PathLike):
        yield Recording(rectangular(source, "the source"), fs)
    else:
        recording = read(source, fs=fs, layout=layout)
        try:
            yield recording
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error


def holds_pulses(recording: Recording, channel_count: int = 1) -> bool:
    """Whether its frames are so short that each is one pulse, as a trigger would have cut it."""
    frames, _, length = recording.samples.shape
    return length <= _LONGEST_READY_CUT and (frames > 1 or channel_count == 2)


@dataclass(frozen=True, eq=False)
class Signal:
    """One or two channels of a recording."""

    samples: NDArray[Any]  # (frames, channels, samples), not copied
    indices: tuple[int, ...]
    names: tuple[str, ...]
    unit: str

    @classmethod
    def of(cls, recording: Recording, channel: Channels) -> "Signal":
        wanted = (
            channel if isinstance(channel, Sequence) and not isinstance(channel, str) else [channel]
        )
        indices = tuple(recording.channel_index(one) for one in wanted)
        if len(indices) not in (1, 2) or len(set(indices)) < len(indices):
            raise ValueError(
                f"give one channel, or two different ones for two loops, not {channel!r}"
            )
        stride = indices[-1] - indices[0] or 1
        samples = recording.samples[:, indices[0] :: stride][:, : len(indices)]
        return cls(
            samples,
            indices,
            tuple(recording.channels[i] for i in indices),
            recording.units[indices[0]],
        )

    def piece(self, *index: Any) -> NDArray[Any]:
        """Part of the samples, in a type that the kernels read."""
        return real_array(self.samples[index], "samples")
