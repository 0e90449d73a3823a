"""From a time axis, exact or rounded, to frames and a sample rate."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_JITTER = 0.02  # of a step: what a time may be off by, beyond its rounding


def rate_of(step: float, error: float = 1e-12) -> float:
    """The plainest rate within a relative `error` of 1 / step, so that like files agree."""
    if not 1e-18 < step < 1e18:
        raise ValueError(f"the sample interval, {step:g} s, is not valid")
    for digits in range(15):
        for rate in (float(f"{1 / step:.{digits}e}"), 1 / float(f"{step:.{digits}e}")):
            if abs(rate * step - 1) <= error:
                return float(f"{rate:.15g}")
    return 1 / step


def agreed_rate(rates: list[float]) -> float | None:
    """The first of the rates that one file gives, which must not contradict the others."""
    for rate in rates:
        if not math.isclose(rate, rates[0], rel_tol=0.01):
            raise ValueError(f"it gives two sample rates, {rates[0]:.9g} and {rate:.9g} Hz")
    return rates[0] if rates else None


def is_ramp(values: NDArray[Any]) -> bool:
    """Whether unnamed values rise as a time axis does, even a faulty one, and no signal would."""
    steps = np.diff(values.astype(np.float64, copy=False))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if len(steps) < 8:
        return len(steps) >= 2 and rises == len(steps) and bool(np.ptp(steps) < _JITTER * steps[0])
    return bool((rises > 0.5 * len(steps) and falls <= 0.1 * rises) or (rises >= 20 and not falls))


def count_frames(axis: NDArray[Any]) -> int:
    """How many times the axis starts, which must be at equal intervals."""
    starts = np.flatnonzero(axis[1:] < axis[:-1] - 0.5 * np.ptp(axis)) + 1
    lengths = np.diff(starts, prepend=0, append=len(axis))
    if len(starts) and (np.ptp(lengths) or lengths[0] < 2):
        raise ValueError(
            f"truncated, or uneven sampling: time starts again at data row {starts[0] + 1}, "
            f"which leaves frames of {lengths.min()} to {lengths.max()} samples"
        )
    return len(lengths)


def even_rate(times: NDArray[Any], seconds: float = 1.0) -> float:
    """The rate of (frames, samples) times, whose unit is `seconds` long. Refuses uneven ones."""
    precision = np.finfo(times.dtype if times.dtype.kind == "f" else np.float64).eps
    times = times.astype(np.float64, copy=False)
    length = times.shape[1]
    if length < 2:
        raise ValueError("truncated: a frame has only one sample")
    if not (finite := np.isfinite(times)).all():
        raise ValueError(f"the time at data row {np.argmin(finite) + 1} is not finite")
    position = np.arange(length) - (length - 1) / 2
    residual = times - times.mean(axis=1, keepdims=True)
    step = float(np.mean(residual @ position) / (position @ position))
    if not 0 < step < math.inf:
        raise ValueError("uneven sampling: time does not increase")
    position *= step
    residual -= position
    np.abs(residual, out=residual)
    if residual.max() > _JITTER * step:
        _check_rounding(times, step, residual, float(precision))
    return rate_of(step * seconds, min(1e-12 + 2 * residual.max() / (step * length), 5e-3))


def _check_rounding(
    times: NDArray[np.float64], step: float, residual: NDArray[np.float64], precision: float
) -> None:
    size = np.abs(times)
    slack = np.maximum(_last_digit(size), precision * size)
    steps = np.diff(times)
    usual = np.median(steps)
    # Where the last digit is worth a step, a lost row looks like rounding. Rounding recurs.
    coarse = slack[:, 1:] > 0.45 * step
    odd = np.count_nonzero(coarse & (np.abs(steps - usual) > 0.25 * step))
    if usual > 0 and odd < max(3, 0.02 * np.count_nonzero(coarse)):
        np.minimum(slack, 0.45 * step, out=slack)
    slack += np.minimum(2.0**-23 * size, 0.25 * step)  # many scopes count time in float32
    excess = np.abs(steps - step) - np.maximum(slack[:, 1:], slack[:, :-1])
    drift = residual - 0.5 * slack
    if excess.max() > 2 * _JITTER * step or drift.max() > 0.25 * slack.max() + _JITTER * step:
        frame, sample = divmod(int(np.argmax(excess)), steps.shape[1])
        raise ValueError(
            f"uneven sampling: time steps by {steps[frame, sample]:.6g} at data row "
            f"{frame * times.shape[1] + sample + 2}, against {step:.6g} on average"
        )


def _last_digit(size: NDArray[np.float64]) -> NDArray[np.float64]:
    """What each value's last digit is worth, with fixed decimals or fixed significant digits."""
    decade = 10 ** np.floor(np.log10(size, where=size > 0, out=np.full_like(size, -300)) + 1e-12)

    def coarsest(scale: NDArray[np.float64] | float) -> float:
        scaled = (size / scale).ravel()
        scaled = np.concatenate([scaled[:1000], scaled[-1000:], scaled[:: 1 + size.size // 1000]])
        for digits in range(12):
            shifted = scaled * 10.0**digits
            if np.abs(shifted - np.rint(shifted)).max() < 1e-14 * 10.0**digits + 1e-9:
                return 10.0**-digits
        return 0.0

    top = float(decade.max())
    return np.maximum(coarsest(top) * top, coarsest(decade) * decade)
