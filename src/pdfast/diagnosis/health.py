"""Whether the signal is sound. One that is not can show neither discharges nor their absence."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import real_array
from pdfast.data.measures import measure
from pdfast.data.pulses import Pulses
from pdfast.diagnosis.shapes import levelled

STRETCH_SAMPLES = 256
STRETCHES = 2048  # of a record, evenly spread, are examined

MOST_FLAT = 0.1
MOST_CLIPPED = 0.05
_SLOW_WAVE = 10  # times the noise from one sample to the next


@dataclass(frozen=True)
class Health:
    """The state of a signal, from short stretches spread over it. What is unknown is NaN.

    Attributes:
        noise_rms: of the background, without hum and drift, in the samples' unit.
        hum_rms: of the hum and drift.
        low, high: the least and the greatest sample of the stretches.
        flat_share, clipped_share: of the stretches.
        is_slow_wave: whether hum or drift dwarfs the rest, as in a mains voltage.
    """

    noise_rms: float = math.nan
    hum_rms: float = math.nan
    low: float = math.nan
    high: float = math.nan
    flat_share: float = math.nan
    clipped_share: float = math.nan
    is_slow_wave: bool = False


def health_of_record(samples: NDArray[Any]) -> Health:
    """`samples` is (frames, channels, samples)."""
    frames, _, length = samples.shape
    width = min(STRETCH_SAMPLES, length)
    count = frames * (length // width)
    chosen = np.linspace(0, count - 1, min(count, STRETCHES)).astype(np.int64)
    frame, place = np.divmod(chosen, length // width)
    windows = np.lib.stride_tricks.sliding_window_view(samples, width, axis=2)
    stretches = real_array(windows[frame, :, place * width], "the signal")
    return health_of_stretches(stretches if samples.shape[1] == 2 else stretches[:, 0])


def health_of_stretches(stretches: NDArray[Any]) -> Health:
    """`stretches` is (n, samples), or (n, 2, samples) for two loops."""
    if len(stretches) == 0:
        return Health()
    values = stretches.astype(np.float64)
    hum = float(values.mean(axis=-1).std(axis=0).max())
    hiss = float(np.median(np.diff(values).std(axis=-1))) / math.sqrt(2)
    return Health(
        float(np.median(levelled(values).std(axis=-1))),
        hum,
        float(values.min()),
        float(values.max()),
        _flat_share(values),
        float(measure(stretches, 1)["clipped"].mean()),
        hum > _SLOW_WAVE * hiss,
    )


def health_of_pulses(pulses: Pulses) -> Health:
    """Ready-cut pulses show the background only in the samples before each pulse."""
    if pulses.waveforms is None or len(pulses) == 0:
        return Health()
    values = pulses.waveforms[:: len(pulses) // STRETCHES + 1].astype(np.float64)
    lead_ins = values[..., : max(values.shape[-1] // 8, 2)]
    return Health(
        float(np.median(lead_ins.std(axis=-1))),
        low=float(values.min()),
        high=float(values.max()),
        flat_share=_flat_share(values),
    )


def _flat_share(values: NDArray[np.float64]) -> float:
    return float((np.ptp(values, axis=-1) == 0).reshape(len(values), -1).any(axis=1).mean())


def clipped_samples(samples: NDArray[Any]) -> int:
    """How many samples of a channel pile up at an end of its range."""
    values, total = samples.reshape(-1), 0
    blocks = np.array_split(values, len(values) // 2**22 + 1)
    low, high = float(values.min()), float(values.max())
    for end in (low, high):
        # The values in the twentieth of the range that is next to the end, with their counts.
        outer = [block[abs(block - end) < (high - low) / 20] for block in blocks]
        counts = np.unique(abs(np.concatenate(outer) - end), return_counts=True)[1]
        # The crest of a clean wave fills its last step up to 2.4 times as much as the one before,
        # and a flat baseline holds most of the record.
        piled_up = counts[0] >= 4 + 3 * counts[1:3].sum() and counts[0] < len(values) / 4
        total += int(counts[0]) * bool(
            piled_up and (len(counts) > 1 or _is_fine(values, low, high))
        )
    return total


def _is_fine(values: NDArray[Any], low: float, high: float) -> bool:
    """Whether a step is under a twentieth of the range, so that the next value's count is known."""
    steps = np.diff(np.unique(values[:: len(values) // 2**16 + 1]).astype(np.float64))
    return bool(steps.min(initial=np.inf) < (high - low) / 20)
