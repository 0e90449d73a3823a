"""Windows of one channel, holding noise or a discharge."""

from collections.abc import Callable

import numpy as np

from pdfast._arguments import whole_number
from pdfast._arrays import Floats
from pdfast.data.cutting import MIN_PULSE_SAMPLES
from pdfast.simulate._arguments import check_choice, check_finite, generator
from pdfast.simulate._sites import SITES, noise_windows
from pdfast.simulate._waveforms import (
    DISCHARGE_SHAPES,
    DISCHARGES,
    energy,
    log_uniform,
    signs,
    waveforms,
)

_CLEAN_VOLTS = (0.01, 0.05)
_BLOCK = 4096  # windows made together, which bounds the working memory


def noise(n: int, *, site: str = "mixed", length: int = 200, seed: int = 0) -> Floats:
    """Independent windows of a site's noise: `(n, length)`, in volts at 200 MS/s.

    The name of the site fixes its character, and the seed only draws the windows:

    - ``"white"``: Gaussian, 1 mV RMS.
    - ``"coloured"``: Gaussian, falling by 6 dB an octave above 8 MHz.
    - ``"radio"``: four amplitude-modulated carriers over white noise.
    - ``"switching"``: a ringing pulse in every window, over white noise.
    - ``"mixed"``: coloured noise, two carriers, and a ringing pulse in 3 windows of 10.
    """
    _check_windows(n, site, length)
    rng = generator(seed, "noise")
    return _in_blocks(n, length, lambda count: noise_windows(rng, site, count, length))


def discharges(
    n: int,
    *,
    kind: str | None = None,
    site: str = "mixed",
    length: int = 200,
    snr_db: float | None = 10,
    seed: int = 0,
) -> Floats:
    """Windows with one discharge each on a site's noise: `(n, length)`, in volts at 200 MS/s.

    `kind` is one of `DISCHARGES`, or None for an even mix. `snr_db` is each discharge's energy
    over that of the noise in its window; None gives clean discharges with peaks of 10 to 50 mV.
    A discharge has either sign, and starts at 5 to 60% of its window.
    """
    _check_windows(n, site, length)
    if kind is not None:
        check_choice("kind", kind, DISCHARGES)
    if snr_db is not None:
        check_finite("snr_db", snr_db)
    rng = generator(seed, f"discharges {kind}")
    return _in_blocks(n, length, lambda count: _discharges(rng, count, kind, site, length, snr_db))


def _in_blocks(n: int, length: int, draw: Callable[[int], Floats]) -> Floats:
    windows = np.empty((n, length))
    for start in range(0, n, _BLOCK):
        windows[start : start + _BLOCK] = draw(min(_BLOCK, n - start))
    return windows


def _discharges(
    rng: np.random.Generator, n: int, kind: str | None, site: str, length: int, snr_db: float | None
) -> Floats:
    kinds = rng.choice(DISCHARGES if kind is None else [kind], n)
    onsets = rng.integers(int(0.05 * length), int(0.6 * length), n)
    pulses = np.empty((n, length))
    for name, shape in DISCHARGE_SHAPES.items():
        chosen = kinds == name
        pulses[chosen] = waveforms(rng, shape, onsets[chosen], length)
    polarity = signs(rng, n)

    if snr_db is None:
        pulses *= (polarity * log_uniform(rng, *_CLEAN_VOLTS, n))[:, None]
        return pulses
    background = noise_windows(rng, site, n, length)
    scale = 10 ** (snr_db / 20) * np.sqrt(energy(background) / energy(pulses))
    pulses *= (polarity * scale)[:, None]
    pulses += background
    return pulses


def _check_windows(n: int, site: str, length: int) -> None:
    whole_number(n, "n", 0)
    check_choice("site", site, SITES)
    whole_number(length, "length", MIN_PULSE_SAMPLES)
