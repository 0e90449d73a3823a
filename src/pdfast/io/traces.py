"""From a digitiser's codes to a Recording, with no second copy of the samples."""

import mmap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfast.data.recording import Recording
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import agreed_rate
from pdfast.io.units import in_volts

BLOCK = 2**16  # Samples scaled at a time.
_PROBE, _FEWEST_PAIRS = 2**14, 64  # Some makers' files do not say that they hold min/max pairs.


@dataclass
class Trace:
    """One channel, whose values are `gain * code + offset` in `unit`."""

    name: str
    frames: Sequence[Any] | NDArray[Any]  # The codes of each frame, in anything that slices.
    fs: float
    unit: str
    gain: float = 1.0
    offset: float = 0.0


def mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def codes_at(content: mmap.mmap, offset: int, dtype: Any, count: int) -> NDArray[Any]:
    declared, held = count * np.dtype(dtype).itemsize, max(len(content) - offset, 0)
    if held < declared:
        raise ValueError(f"truncated: it declares {declared} bytes of samples and holds {held}")
    if count < 0 or not 0 <= offset <= len(content):
        raise ValueError(f"damaged: it declares {count} samples at byte {offset}")
    return np.frombuffer(content, dtype, count, offset)


def text_of(field: Any) -> str:
    """The text in a field of fixed width."""
    text = field if isinstance(field, str) else bytes(field).decode(errors="replace")
    return text.partition("\0")[0].strip()


def in_native_order(array: NDArray[Any]) -> NDArray[Any]:
    """SciPy spells out the machine's own byte order, and that needs no copy."""
    native = array.dtype.newbyteorder("=")
    return array.view(native) if array.dtype.isnative else array.astype(native)


def float_type(codes: np.dtype[Any], step: float, offset: float) -> type[np.floating[Any]]:
    """float32 where it rounds a scaled code by under a hundredth of a step."""
    if codes.kind == "f":
        return np.float32 if codes.itemsize <= 4 and offset == 0 else np.float64
    fits = codes.itemsize <= 2 and abs(offset) < 1e5 * abs(step) and 1e-30 < abs(step) < 1e30
    return np.float32 if fits else np.float64


def from_traces(
    traces: Sequence[Trace], frame_times: ArrayLike | None = None, date: datetime | None = None
) -> Recording:
    """Frame times that are all the same are taken as unknown."""
    if not traces:
        raise ValueError("it holds no analogue trace in time")
    lengths = {len(frame) for trace in traces for frame in trace.frames}
    if len(lengths) != 1 or len({len(trace.frames) for trace in traces}) > 1:
        raise ValueError("its channels or frames differ in length: save each channel on its own")
    for trace in traces:
        if trace.gain == 0 or not np.isfinite([trace.gain, trace.offset]).all():
            raise ValueError(
                f"damaged: the vertical gain is {trace.gain} and the offset {trace.offset}"
            )
        if _zigzags(np.asarray(trace.frames[0][:_PROBE])):
            raise ValueError(MIN_MAX_PAIRS)
    dtype = np.result_type(*(float_type(t.frames[0].dtype, t.gain, t.offset) for t in traces))
    samples = np.empty((len(traces[0].frames), len(traces), lengths.pop()), dtype)
    for channel, trace in enumerate(traces):
        _scale(trace, samples[:, channel])
    times = np.array(frame_times if frame_times is not None else [0], np.float64)
    return Recording(
        samples,
        agreed_rate([trace.fs for trace in traces], tolerance=1e-6),
        tuple(trace.name or str(i) for i, trace in enumerate(traces)),
        times if np.ptp(times) else None,
        tuple("V" if in_volts(trace.unit) else trace.unit for trace in traces),
        date,
    )


def with_over_range(recording: Recording) -> Recording:
    """Give infinite samples the largest magnitude of the rest, since the range is unknown."""
    is_over = np.isinf(recording.samples)
    ends = np.where(is_over, 0, abs(recording.samples)).max(axis=(0, 2))[:, None]
    if np.isnan(ends).any() or not is_over.any():
        return recording
    return replace(recording, samples=recording.samples.clip(-ends, ends), over_range=is_over)


def _zigzags(codes: NDArray[Any]) -> bool:
    """Whether every pair of samples goes one way, and most steps between pairs the other."""
    steps = np.sign(np.diff(codes.astype(np.float64)))
    within, between = steps[::2], steps[1::2]
    return len(within) >= _FEWEST_PAIRS and any(
        (within * way >= 0).all() and np.mean(between * way < 0) > 0.5 for way in (1, -1)
    )


def _scale(trace: Trace, frames: NDArray[Any]) -> None:
    volts = in_volts(trace.unit) or 1.0
    gain, offset = float(trace.gain) * volts, float(trace.offset) * volts
    for codes, frame in zip(trace.frames, frames, strict=True):
        for start in range(0, len(frame), BLOCK):
            block = slice(start, start + BLOCK)
            frame[block] = np.multiply(codes[block], gain, dtype=np.float64) + offset
