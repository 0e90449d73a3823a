"""A source's shape, in a form that can be compared with another capture's.

It is the spectrum of the mean pulse. Noise, carriers and neighbouring pulses differ from one window
to the next and so drop out, and neither the window's length nor the pulses' size plays a part.
"""

import math
from typing import NamedTuple

import numpy as np

from pdfast._arrays import Floats
from pdfast._quantiles import median
from pdfast.data.measures import levelled
from pdfast.data.pulses import Pulses

_FEWEST_PULSES, _MANY_PULSES = 4, 40  # With many pulses, the larger half is enough.
_SHORTEST, _LOBE_WIDTHS = 64, 6  # what is read of a window: in samples, and in widths of its crest
_FADE = 0.15  # of that, at each end
_CENTRES = 0.45 * 2 ** (-np.arange(18) / 2)  # of the bands, in cycles a sample
_BAND_OCTAVES = 0.35
_FINEST = 1 / 256  # cycles a sample; lower frequencies are hardly told apart


class Signature(NamedTuple):
    bands: tuple[float, ...]  # the root of each band's share of the power
    error: float  # how far chance may have moved them
    coherence: float  # the mean correlation of two of the pulses

    def distance(self, other: "Signature") -> float:
        """The Hellinger distance, from 0 to sqrt(2), less the sampling error."""
        chance = 2 * math.hypot(self.error, other.error)
        return math.sqrt(max(math.dist(self.bands, other.bands) ** 2 - chance**2, 0))


def signature_of(pulses: Pulses) -> Signature | None:
    """None if too few of the pulses have whole waveforms."""
    if pulses.waveforms is None:
        return None
    pulses = pulses[~pulses.clipped]
    if len(pulses) >= _MANY_PULSES:
        pulses = pulses[abs(pulses.height) >= median(abs(pulses.height))]
    if len(pulses) < _FEWEST_PULSES or len(waves := _aligned(pulses)) < _FEWEST_PULSES:
        return None
    size = max(waves.shape[1], 4 * round(1 / _FINEST))
    spectra, count = np.fft.rfft(waves, size), len(waves)
    octaves = np.log2(np.fft.rfftfreq(size) + _FINEST) - np.log2(_CENTRES + _FINEST)[:, None]
    weights = np.exp(-0.5 * (octaves / _BAND_OCTAVES) ** 2)
    weights /= weights.sum(axis=0)

    def bands(rows: slice) -> Floats:
        # |sum|^2 less the sum of |each|^2 leaves the products of different pulses.
        power = abs(spectra[rows].sum(axis=0)) ** 2 - np.sum(abs(spectra[rows]) ** 2, axis=0)
        power = np.maximum(weights @ power, 1e-30)
        return np.sqrt(power / power.sum())

    error = math.dist(bands(np.s_[::2]), bands(np.s_[1::2])) / 2
    coherence = (float(np.sum(waves.sum(axis=0) ** 2)) - count) / (count * (count - 1))
    return Signature(tuple(bands(np.s_[:]).round(3).tolist()), round(error, 3), round(coherence, 3))


def _aligned(pulses: Pulses) -> Floats:
    """The stretch around each crest, with the crest upwards and an energy of 1."""
    waves = np.asarray(pulses, float)
    waves = levelled(waves if waves.ndim == 2 else waves[:, 0])
    rows, length, cutting = np.arange(len(waves))[:, None], waves.shape[1], pulses.cutting
    crests = abs(waves).argmax(axis=1)[:, None]
    signs = np.sign(waves[rows, crests])
    if pulses.acquisition.searched and cutting and cutting.trigger:
        crests[:] = cutting.peak_place  # Under carriers, the largest sample is seldom the pulse's.
        signs[:, 0] = np.sign(pulses.amplitude - pulses.baseline)
    waves *= signs

    def around(span: int) -> Floats:
        places = crests - span // 4 + np.arange(span)
        return waves[rows, places.clip(0, length - 1)] * ((places >= 0) & (places < length))

    whole = around(length)
    mean, crest = (whole / np.maximum(whole.std(axis=1), 1e-300)[:, None]).mean(axis=0), length // 4
    low = np.concatenate([[-1], np.flatnonzero(mean < mean[crest] / 2), [length]])
    width = int(np.diff(low)[np.searchsorted(low, crest) - 1])
    span = min(length, max(_SHORTEST, _LOBE_WIDTHS * width))
    from_end = np.minimum(np.arange(span), np.arange(span)[::-1]) / (_FADE * span)
    parts = around(span) * np.sin(np.pi / 2 * np.minimum(from_end, 1)) ** 2
    norms = np.linalg.norm(parts, axis=1, keepdims=True)
    return parts[norms[:, 0] > 0] / norms[norms[:, 0] > 0]
