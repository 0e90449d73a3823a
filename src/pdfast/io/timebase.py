"""From a time axis, exact or rounded, to frames and a sample rate."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import in_unit_nearest
from pdfast.io.labels import Column, Label
from pdfast.io.units import in_seconds, unknown_unit

_JITTER = 0.02  # of a step: what a time may be off by, beyond its rounding
_STRETCH = 2**14  # times checked at once


def rate_of(step: float, error: float = 1e-12) -> float:
    """The roundest rate within a relative `error` of 1 / step, so that similar files agree."""
    if not 1e-18 < step < 1e18:
        raise ValueError(f"the sample interval, {step:g} s, is not valid")
    for digits in range(15):
        for rate in (float(f"{1 / step:.{digits}e}"), 1 / float(f"{step:.{digits}e}")):
            if abs(rate * step - 1) <= error:
                return float(f"{rate:.15g}")
    return 1 / step


def agreed_rate(rates: list[float], tolerance: float = 0.01) -> float | None:
    """The first of the rates that one file gives, which must not contradict the others."""
    for rate in rates:
        if not math.isclose(rate, rates[0], rel_tol=tolerance):
            raise ValueError(f"it gives two sample rates, {rates[0]:.9g} and {rate:.9g} Hz")
    return rates[0] if rates else None


def is_ramp(values: NDArray[Any]) -> bool:
    """Whether unnamed values rise as a time axis does, even a faulty one, and no signal would."""
    count = len(values) - 1
    rises = np.count_nonzero(values[1:] > values[:-1])
    falls = np.count_nonzero(values[1:] < values[:-1])
    if count < 8:
        steps = np.diff(values.astype(np.float64))
        return count >= 2 and bool(rises == count and np.ptp(steps) < _JITTER * steps[0])
    return bool((rises > 0.5 * count and falls <= 0.1 * rises) or (rises >= 20 and not falls))


def rises_evenly(values: NDArray[Any]) -> bool:
    if len(values) < 2 or not (values[1:] > values[:-1]).all():
        return False
    steps = np.diff(values.astype(np.float64))
    return bool(np.ptp(steps) < 0.1 * steps.min())


def counts(values: NDArray[Any]) -> bool:
    """Whether the values number their rows."""
    return len(values) > 2 and values[0] % 1 == 0 and bool((np.diff(values) == 1).all())


class Rate(NamedTuple):
    fs: float | None
    is_assumed: bool = False


def rate_from(stated: list[float], axes: list[Column], default_unit: str) -> Rate:
    """From a file's settings and its (frames, samples) times, which have to agree.

    Times with no unit are taken as seconds, unless a stated rate shows them to be ms, us or ns.
    """
    known, assumed = list(stated), list[float]()
    for label, times in axes:
        unit = label.unit or default_unit
        seconds = seconds_in(Label(label.name, unit))
        try:
            rate = even_rate(times, seconds)
        except ValueError as error:
            if label.is_time:
                raise
            raise ValueError(f"{error} (if that rising column is a signal, name it CH1)") from error
        # Steps of 1 or more with no unit are sample numbers or nanoseconds, not seconds.
        if unit or rate > 1:
            (known if unit else assumed).append(rate)
    if known:
        assumed = [in_unit_nearest(rate, known[0]) for rate in assumed]
    return Rate(agreed_rate(known + assumed), bool(assumed and not known))


def seconds_in(label: Label) -> float:
    """The size of a time column's unit, which is the second if it has none."""
    if (seconds := in_seconds(label.unit or "s")) is None:
        raise unknown_unit(f"the time column {label.name!r}", label.unit)
    return seconds


def count_frames(axis: NDArray[Any]) -> int:
    """Count the frames by how often the time axis starts, which must be at equal intervals."""
    falls = np.flatnonzero(axis[1:] < axis[:-1])
    if not len(falls):
        return 1
    starts = falls[axis[falls] - axis[falls + 1] > 0.5 * np.ptp(axis)] + 1
    lengths = np.diff(starts, prepend=0, append=len(axis))
    if len(starts) and (np.ptp(lengths) or lengths[0] < 2):
        raise ValueError(
            f"truncated, or uneven sampling: time starts again at data row {starts[0] + 1}, "
            f"which leaves frames of {lengths.min()} to {lengths.max()} samples"
        )
    return len(lengths)


def is_even(times: NDArray[Any]) -> bool:
    try:
        return even_rate(times.reshape(count_frames(times), -1)) > 0
    except ValueError:
        return False


def even_rate(times: NDArray[Any], seconds: float = 1.0) -> float:
    """The rate of (frames, samples) times, whose unit is `seconds` long. Refuses uneven ones."""
    precision = np.finfo(times.dtype if times.dtype.kind == "f" else np.float64).eps
    times = times.astype(np.float64, copy=False)
    length = times.shape[1]
    if length < 2:
        raise ValueError("truncated: a frame has only one sample")
    if not (finite := np.isfinite(times)).all():
        raise ValueError(f"the time at data row {np.argmin(finite) + 1} is not finite")
    line = _fit_line(times)
    if not 0 < line.step < math.inf:
        raise ValueError("uneven sampling: time does not increase")
    if precision * max(abs(times[:, [0, -1]]).flat) > line.step * length / 50:
        raise ValueError("its times are too large to show their steps: subtract the first of them")
    worst = max(line.distance(times, *stretch).max() for stretch in _stretches(times))
    if worst > _JITTER * line.step:
        _check_rounding(times, line, float(precision))
    return rate_of(line.step * seconds, min(1e-12 + 2 * worst / (line.step * length), 5e-3))


class _Line(NamedTuple):
    """Even times: each frame's first, and the step that all share."""

    starts: NDArray[np.float64]
    ramp: NDArray[np.float64]  # The times of one stretch, from 0.
    step: float

    def distance(self, times: NDArray[np.float64], frames: slice, samples: slice) -> NDArray[Any]:
        residual = times[frames, samples] - (self.starts[frames] + samples.start * self.step)
        residual -= self.ramp[: residual.shape[1]]
        return np.abs(residual, out=residual)


def _fit_line(times: NDArray[np.float64]) -> _Line:
    """Fit evenly spaced times by least squares. Of a long record, it uses only some samples."""
    length = times.shape[1]
    chosen = np.linspace(0, length - 1, min(length, _STRETCH)).round().astype(np.intp)
    centres = (share := times[:, chosen]).mean(axis=1, keepdims=True)
    position = chosen - chosen.mean()
    step = float(np.mean(((share - centres) * position).sum(axis=1)) / np.square(position).sum())
    ramp = step * np.arange(min(length, _STRETCH + 1), dtype=np.float64)
    return _Line(centres - step * chosen.mean(), ramp, step)


def _stretches(times: NDArray[np.float64]) -> Iterator[tuple[slice, slice]]:
    """Yield slices of frames and samples that fit the cache. They overlap, so no step is missed."""
    count, length = times.shape
    frames = max(_STRETCH // length, 1)
    for frame in range(0, count, frames):
        for sample in range(0, length - 1, _STRETCH):
            yield slice(frame, frame + frames), slice(sample, sample + _STRETCH + 1)


def _check_rounding(times: NDArray[np.float64], line: _Line, precision: float) -> None:
    step, last_digit = line.step, _last_digit(times, precision)
    stride = 1 + times.shape[1] // _STRETCH
    usual = np.median(times[:, 1::stride] - times[:, :-1:stride])
    # Where the last digit is worth a step, a lost row looks like rounding. Rounding recurs.
    coarse = odd = 0
    for stretch in _stretches(times):
        is_coarse = last_digit(np.abs(times[stretch][:, 1:])) > 0.45 * step
        if is_coarse.any():
            coarse += int(np.count_nonzero(is_coarse))
            is_odd = np.abs(np.diff(times[stretch]) - usual) > 0.25 * step
            odd += int(np.count_nonzero(is_coarse & is_odd))
    limit = 0.45 * step if usual > 0 and odd < max(3, 0.02 * coarse) else math.inf
    drift = widest = -math.inf
    worst = (-math.inf, 0, 0)
    for frames, samples in _stretches(times):
        size = np.abs(times[frames, samples])
        slack = np.minimum(last_digit(size), limit)
        slack += np.minimum(2.0**-23 * size, 0.25 * step)  # Many scopes count time in float32.
        excess = np.abs(np.diff(times[frames, samples]) - step)
        excess -= np.maximum(slack[:, 1:], slack[:, :-1])
        frame, sample = divmod(int(np.argmax(excess)), excess.shape[1])
        worst = max(worst, (excess[frame, sample], frames.start + frame, samples.start + sample))
        drift = max(drift, (line.distance(times, frames, samples) - 0.5 * slack).max())
        widest = max(widest, slack.max())
    if worst[0] > 2 * _JITTER * step or drift > 0.25 * widest + _JITTER * step:
        _, frame, sample = worst
        raise ValueError(
            f"uneven sampling: time steps by {times[frame, sample + 1] - times[frame, sample]:.6g} "
            f"at data row {frame * times.shape[1] + sample + 2}, against {step:.6g} on average"
        )


def _last_digit(
    times: NDArray[np.float64], precision: float
) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """What a time's last digit is worth, with fixed decimals or fixed significant digits."""
    flat = times.ravel()
    probe = np.abs(np.concatenate([flat[:1000], flat[-1000:], flat[:: 1 + flat.size // 1000]]))

    def coarsest(scaled: NDArray[np.float64]) -> float:
        for digits in range(12):
            shifted = scaled * 10.0**digits
            if np.abs(shifted - np.rint(shifted)).max() < 1e-14 * 10.0**digits + 1e-9:
                return 10.0**-digits
        return 0.0

    top = float(_decade(probe).max())
    fixed, relative = coarsest(probe / top) * top, coarsest(probe / _decade(probe))

    def worth(size: NDArray[np.float64]) -> NDArray[np.float64]:
        # Logarithms are slow, and most stretches lie within one decade.
        low, high = _decade(np.array([size.min(), size.max()]))
        decade = low if low == high else _decade(size)
        return np.maximum(precision * size, np.maximum(fixed, relative * decade))

    return worth


def _decade(size: NDArray[np.float64]) -> NDArray[np.float64]:
    return 10 ** np.floor(np.log10(size, where=size > 0, out=np.full_like(size, -300)) + 1e-12)
