"""Whether the signal is sound. One that is not can show neither discharges nor their absence."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.measures import converter_ends, levelled
from pdfast.data.pulses import Pulses

STRETCH_SAMPLES = 256
STRETCHES = 2048  # of a record, evenly spread, are examined

MOST_FLAT = 0.1
MOST_CLIPPED = 0.001  # of the samples: a pulse in every few thousand
_SLOW_WAVE = 10  # times the noise from one sample to the next


@dataclass(frozen=True)
class Health:
    """The state of a signal, from short stretches spread over it. What is unknown is NaN.

    Attributes:
        noise_rms: of the background, without hum and drift, in the samples' unit.
        hum_rms: of the hum and drift.
        low, high: the least and the greatest sample of the stretches.
        flat_share: of the stretches, that do not move at all.
        clipped_share: of their samples, that lie at an end of the range.
        is_slow_wave: whether hum or drift dwarfs the rest, as in a mains voltage.
    """

    noise_rms: float = math.nan
    hum_rms: float = math.nan
    low: float = math.nan
    high: float = math.nan
    flat_share: float = math.nan
    clipped_share: float = math.nan
    is_slow_wave: bool = False


def health_of_stretches(stretches: NDArray[Any], *, is_quiet: bool) -> Health:
    """`stretches` is (n, samples), or (n, 2, samples) for two loops.

    A quiet converter lies still for most of the time, and is flat only if it never moves.
    """
    if len(stretches) == 0:
        return Health()
    values = stretches.astype(np.float64)
    hum = float(values.mean(axis=-1).std(axis=0).max())
    hiss = float(np.median(np.diff(values).std(axis=-1))) / math.sqrt(2)
    loops = [stretches] if stretches.ndim == 2 else [stretches[:, 0], stretches[:, 1]]
    is_slow_wave = hum > _SLOW_WAVE * hiss and hum > values.std() / 2
    return Health(
        float(np.median(levelled(values).std(axis=-1))),
        hum,
        float(values.min()),
        float(values.max()),
        0 if is_quiet else _flat_share(values),
        max(clipped_samples(loop) / loop.size for loop in loops),
        is_slow_wave,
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
    """How many samples of a channel lie at an end of the converter's range, or pile up at one."""
    values, total = samples.reshape(-1), 0
    blocks = np.array_split(values, len(values) // 2**22 + 1)
    low, high = float(values.min()), float(values.max())
    known_ends = converter_ends(values, samples) if low < high else []
    for end in (low, high) if low < high else ():
        # The values in the twentieth of the range that is next to the end, with their counts.
        outer = [block[abs(block - end) < (high - low) / 20] for block in blocks]
        counts = np.unique(abs(np.concatenate(outer) - end), return_counts=True)[1]
        # The crest of a clean wave fills its last step up to 2.4 times as much as the one before,
        # and a flat baseline holds most of the record.
        piled_up = counts[0] >= 4 + 3 * counts[1:3].sum() and counts[0] < len(values) / 4
        total += int(counts[0]) * bool(
            (end in known_ends and counts[0] < len(values) / 4)
            or (piled_up and (len(counts) > 1 or _is_fine(values, low, high)))
        )
    return total


def _is_fine(values: NDArray[Any], low: float, high: float) -> bool:
    """Whether a step is under a twentieth of the range, so that the next value's count is known."""
    steps = np.diff(np.unique(values[:: len(values) // 2**16 + 1]).astype(np.float64))
    return bool(steps.min(initial=np.inf) < (high - low) / 20)
