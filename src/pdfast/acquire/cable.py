"""A cable's transfer function, from the echo of a calibrator's pulse at its far end.

One round trip is H = exp(-losses . terms). The near end reflects the share g, and the far end r.
A pulse from the share x of the length arrives as H^(x/2) (1 + r H^(1 - x)) / (1 - g r H).
"""

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arrays import Floats
from pdfast._units import quantity
from pdfast.acquire.calibration import Calibration, Scale
from pdfast.acquire.reflections import Lobe, Peak, first_lobe, peaks_in
from pdfast.data.measures import fast_size
from pdfast.setup import LIGHT_SPEED, Setup

Spectrum = NDArray[np.complex128]

_ROUND_TRIP, _FEWEST_SAMPLES, _MARGIN = 1024, 8, 64  # samples of a trace: at most, and at least
_SLOWEST = 0.25  # of light's speed. Cables lie between 0.35 and 0.9.
_SMOOTH_TERMS = 4  # A cubic stands for hum, and for the sensor's slow undershoot.
_FITTED_TRIPS, _GATE = (
    2.4,
    (0.55, 0.85),
)  # The first pulse fades out over this part of a round trip.
_OPEN_END, _ENDS_TRIED = 0.4, 4  # An echo of under this share, before its losses, is a joint's.
_SAME_SPEED = 0.1
_OPEN_WITHIN = 0.1  # The far end reflects all, to within this share, unless the echoes show more.


@functools.lru_cache(maxsize=8)
def terms(size: int) -> Spectrum:
    """The logarithms of a delay, and of the causal losses that go as f^0.5, f and f^2."""
    s = 2j * np.pi * np.maximum(fft.rfftfreq(size), 1e-12)
    return np.array([s, np.sqrt(s), -2 / np.pi * s * np.log(s), -(s**2)])


@functools.lru_cache(maxsize=8)
def _smooth(length: int) -> Floats:
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length), _SMOOTH_TERMS))[0]


def without_smooth(traces: Floats) -> Floats:
    basis = _smooth(traces.shape[-1])
    return traces - traces @ basis @ basis.T


@dataclass(frozen=True, eq=False)
class Line:
    """What a calibrator shows of a cable, in the samples of a trace.

    Attributes:
        first: the calibrator's pulse without its echoes.
        error: of the round trip, as a share of it.
    """

    first: Floats = field(repr=False)
    lobe: Lobe
    losses: Floats
    far: float
    near: float
    error: float

    def paths(self, share: float, size: int, *, is_whole: bool = False) -> Spectrum:
        """From this share of the length, without the delay. One return, unless it `is_whole`."""
        trip = self.losses @ terms(size)
        direct = np.exp(share / 2 * (self.losses[0] * terms(size)[0] - trip))
        back = self.near * self.far * np.exp(-trip)
        both = direct * (1 + self.far * np.exp((share - 1) * trip))
        return both / (1 - back) if is_whole else both * (1 + back)


@dataclass(frozen=True, eq=False)
class Cable:
    """A cable, and the traces in which its echoes are sought.

    Attributes:
        fs, round_trip: the traces' sample rate, and a round trip in their samples.
        line: None if only a wave speed is known.
    """

    length_m: float
    joints_m: tuple[float, ...]
    fs: float
    halvings: int
    round_trip: float
    line: Line | None

    @property
    def before(self) -> int:
        return max(round(self.round_trip / 4), _MARGIN)

    @property
    def plan(self) -> _core.TracePlan:
        length = self.before + round(1.25 * self.round_trip) + _MARGIN
        return _core.TracePlan(self.halvings, self.before, length)

    @property
    def wave_speed(self) -> float:
        return 2 * self.length_m * self.fs / self.round_trip


def cable_for(setup: Setup, scale: Scale, fs: float | None) -> Cable | None:
    """A calibrator's echo comes first, since it shows the losses too."""
    if (length := setup.cable_m) is None:
        return None
    if fs is None:
        raise ValueError("cable_m needs the sample rate (--fs)")
    joints = tuple(setup.joints_m)
    if isinstance(scale, Calibration) and (cable := _calibrated(scale, length, joints)):
        if abs(cable.wave_speed / (setup.wave_speed or cable.wave_speed) - 1) > _SAME_SPEED:
            raise ValueError(
                f"the calibrator's echo gives {cable.wave_speed:.3g} m/s in {length:g} m, and "
                f"wave_speed is {setup.wave_speed:.3g}: check both, and that the far end is open"
            )
        return cable
    if setup.wave_speed is None:
        lack = (
            "the calibrator's pulses show no echo of an open end"
            if isinstance(scale, Calibration)
            else None
        )
        raise ValueError(
            f"cable_m needs wave_speed, since {lack or 'there is no calibration on this cable'}"
        )
    samples = 2 * length / setup.wave_speed * fs
    if samples < _FEWEST_SAMPLES:
        raise ValueError(
            f"a round trip in {length:g} m takes {samples:.2g} samples, and locating takes "
            f"{_FEWEST_SAMPLES}: check cable_m, or record faster"
        )
    halvings = _halvings(samples)
    return Cable(length, joints, fs / 2**halvings, halvings, samples / 2**halvings, None)


def _halvings(samples: float) -> int:
    return max(math.ceil(math.log2(samples / _ROUND_TRIP)), 0)


def traces_of(
    frames: NDArray[Any], rows: Any, crests: Any, levels: Any, plan: _core.TracePlan
) -> Floats:
    """Of pulses at these rows and places. `levels` are their amplitudes and their baselines."""
    return _core.traces(frames, rows, crests, levels[0], levels[1], plan) / np.float32(
        _core.TRACE_CREST
    )


@functools.lru_cache(maxsize=16)
def _calibrated(calibration: Calibration, length: float, joints: tuple[float, ...]) -> Cable | None:
    if not calibration.trace:
        return None
    trace, crest = np.array(calibration.trace), len(calibration.trace) // 8
    fs, first = calibration.fs / 2**calibration.trace_halvings, first_lobe(trace, crest)
    for delay in _far_ends(peaks_in(trace, first), first, length, fs)[:_ENDS_TRIED]:
        more = _halvings(delay)
        trip, before = delay / 2**more, max(round(delay / 2**more / 4), _MARGIN)
        plan = _core.TracePlan(more, before, before + round(_FITTED_TRIPS * trip) + _MARGIN)
        [halved] = traces_of(trace[None], [0], [first.crest], ([trace[first.crest]], [0]), plan)
        line = _fitted(halved.astype(float), before, trip)
        if line.far * (1 + line.near) > _OPEN_END and line.far > _OPEN_END:
            return Cable(
                length, joints, fs / 2**more, calibration.trace_halvings + more, trip, line
            )
    return None


def _far_ends(peaks: list[Peak], first: Lobe, length: float, fs: float) -> list[float]:
    """The delays that could be the far end's. Refuses a length that the largest echo belies."""
    # A joint may reflect more sharply than the far end of a lossy cable, but less in all.
    apart = sorted(
        (peak for peak in peaks if peak.is_apart), key=lambda p: -p.height * p.width**0.75
    )
    delays = [float(peak.place - first.crest) for peak in apart]
    fitting = [delay for delay in delays if _SLOWEST < 2 * length * fs / delay / LIGHT_SPEED < 1]
    trips = fitting[0] / delays[0] if fitting else 0
    if delays and (not fitting or (trips > 1.5 and abs(trips - round(trips)) < 0.03)):
        speed = 2 * length * fs / delays[0]
        raise ValueError(
            f"the calibrator's echo comes after {quantity(delays[0] / fs, 's')}. In {length:g} m "
            f"that is {speed / LIGHT_SPEED:.2g} times the speed of light, which no cable has: "
            "check cable_m"
        )
    return fitting


def _fitted(trace: Floats, crest: int, trip: float) -> Line:
    from scipy.optimize import least_squares

    lobe, time = first_lobe(trace, crest), (np.arange(len(trace)) - crest) / trip
    first = trace * np.cos(np.pi / 2 * np.interp(time, _GATE, [0, 1])) ** 2
    size = fast_size(len(trace) + round(trip))
    spectrum, noise = fft.rfft(first, size), max(float(np.std(trace[: crest // 2])), 1e-4)
    is_late, rest = time > _GATE[1], trace - first

    def residuals(values: Floats) -> Floats:
        (far, near), once = values[4:], values[4] * np.exp(-values[:4] @ terms(size))
        echoes = fft.irfft(spectrum * (1 + near) * once * (1 + near * once), size)[: len(trace)]
        return np.append(without_smooth((rest - echoes)[is_late]), noise * (far - 1) / _OPEN_WITHIN)

    # To widen the echo by w samples, each loss takes the power of w that its term has of f.
    widths = lobe.width * np.array([0.1, 0.3, 1, 3, 9])
    starts = [
        [trip - w / 2, 0.3 * w**0.5, 0.1 * w, 0.05 * w**2, 1, g] for w in widths for g in (0, 0.5)
    ]
    start = min(starts, key=lambda values: np.sum(residuals(np.array(values)) ** 2))
    bounds = [0, 0, 0, 0, 0.1, -0.95], [2 * trip, np.inf, np.inf, np.inf, 1.2, 0.98]
    fit = least_squares(
        residuals, np.maximum(start, bounds[0]), bounds=bounds, x_scale="jac", ftol=1e-4
    )
    # Noise moves the delay; and what the fit leaves beyond noise could be a delay just as well.
    left = max(2 * fit.cost - len(fit.fun) * noise**2, 0) / 4 + 4 * noise**2
    error = math.sqrt(left) / float(np.linalg.norm(fit.jac[:, 0])) / trip
    return Line(first[: np.count_nonzero(~is_late)], lobe, fit.x[:4], fit.x[4], fit.x[5], error)
