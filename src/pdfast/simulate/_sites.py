"""Background noise: each site's mix of hiss, radio carriers and switching bursts."""

from dataclasses import dataclass

import numpy as np

from pdfast._arrays import Floats
from pdfast.simulate._waveforms import INTERFERENCE, NOMINAL_FS, log_uniform, signs, waveforms

_TAPS = 32
_STREAM_ROW = 199  # a prime, so that bursts do not keep their place in a stream's windows


@dataclass(frozen=True)
class _Site:
    hiss_volts: float  # RMS
    corner_mhz: float | None = None  # where the hiss starts to fall; None is white
    carriers: tuple[tuple[float, float], ...] = ()  # (MHz, peak volts)
    burst_chance: float = 0.0  # of one burst in a window


_SITES = {
    "white": _Site(1e-3),
    "coloured": _Site(1e-3, corner_mhz=8),
    "radio": _Site(5e-4, carriers=((1.2, 8e-4), (7.3, 6e-4), (27.1, 5e-4), (94.6, 6e-4))),
    "switching": _Site(4e-4, burst_chance=1.0),
    "mixed": _Site(7e-4, corner_mhz=20, carriers=((3.9, 5e-4), (88.4, 4e-4)), burst_chance=0.3),
}
SITES = tuple(_SITES)
_BURST_VOLTS = (2e-3, 5e-3)


def noise_windows(rng: np.random.Generator, site: str, n: int, length: int) -> Floats:
    """`n` independent windows."""
    mix = _SITES[site]
    stride = length + (_TAPS if mix.corner_mhz else 0)  # skip what the filter remembers
    windows = _hiss(rng, mix, n * stride).reshape(n, stride)[:, :length]
    phase, modulation = rng.uniform(0, 2 * np.pi, (2, n, len(mix.carriers)))
    _add_carriers(windows, mix, phase, modulation)
    _add_bursts(rng, windows, mix)
    return np.ascontiguousarray(windows)


def noise_stream(rng: np.random.Generator, site: str, samples: int) -> Floats:
    """One unbroken trace: the hiss and the carriers run on from row to row."""
    mix = _SITES[site]
    n = -(-samples // _STREAM_ROW)
    rows = _hiss(rng, mix, n * _STREAM_ROW).reshape(n, _STREAM_ROW)
    starts = _STREAM_ROW * np.arange(n)[:, None]
    phase, modulation = rng.uniform(0, 2 * np.pi, (2, len(mix.carriers)))
    audio = 2 * np.pi * rng.uniform(1e3, 5e3, len(mix.carriers)) / NOMINAL_FS
    _add_carriers(rows, mix, phase + starts * _radians_a_sample(mix), modulation + starts * audio)
    _add_bursts(rng, rows, mix)
    return rows.reshape(-1)[:samples]


def _hiss(rng: np.random.Generator, mix: _Site, samples: int) -> Floats:
    if mix.corner_mhz is None:
        return rng.normal(0, mix.hiss_volts, samples)
    taps = np.exp(-2 * np.pi * mix.corner_mhz * 1e6 / NOMINAL_FS * np.arange(_TAPS))
    taps *= mix.hiss_volts / np.linalg.norm(taps)
    # A convolution as two Toeplitz products, which is several times as fast as np.convolve.
    white = rng.standard_normal((samples // _TAPS + 2, _TAPS))
    circulant = np.array([np.roll(taps, lag) for lag in range(_TAPS)])
    hiss = white[1:] @ np.triu(circulant)
    hiss += white[:-1] @ np.tril(circulant, -1)
    return hiss.reshape(-1)[:samples]


def _radians_a_sample(mix: _Site) -> Floats:
    return np.array([2 * np.pi * megahertz * 1e6 / NOMINAL_FS for megahertz, _ in mix.carriers])


def _add_carriers(rows: Floats, mix: _Site, phase: Floats, modulation: Floats) -> None:
    """Add a (1 + 0.3 sin(modulation)) cos(w t + phase) for each carrier."""
    if not mix.carriers:
        return
    amplitude = np.array([volts for _, volts in mix.carriers]) * (1 + 0.3 * np.sin(modulation))
    angle = np.outer(_radians_a_sample(mix), np.arange(rows.shape[1]))
    quadratures = np.hstack([amplitude * np.cos(phase), -amplitude * np.sin(phase)])
    rows += quadratures @ np.vstack([np.cos(angle), np.sin(angle)])


def _add_bursts(rng: np.random.Generator, rows: Floats, mix: _Site) -> None:
    n, length = rows.shape
    hit = np.flatnonzero(rng.random(n) < mix.burst_chance)
    bursts = waveforms(rng, INTERFERENCE, rng.integers(0, int(0.6 * length), len(hit)), length)
    bursts *= (signs(rng, len(hit)) * log_uniform(rng, *_BURST_VOLTS, len(hit)))[:, None]
    rows[hit] += bursts
