"""Whether the signal is sound. One that is not can show neither discharges nor their absence."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pdfast._quantiles import median
from pdfast._units import quantity
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.data.cause import Cause
from pdfast.data.clipping import clipped_samples
from pdfast.data.measures import figures_of, lead_ins
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording, listing

# "doubtful" says that the samples cannot be taken at their word.
Faults = dict[Literal["clipped", "doubtful", "flat", "unread"], Cause]

MOST_FLAT = 0.1
_MOST_CLIPPED = 0.001  # of the samples: a pulse in every few thousand
_SLOW_WAVE = 10  # times the noise from one sample to the next
# From this rate the trigger's drift has 16 knots in a cycle of 50 Hz, and so follows hum. Under it,
# hum with this share of the power makes the background swell by nearly a fifth.
_FOLLOWS_HUM_HZ, _SLOW_HZ, _LOAD_SHARE = 16 * 1024 * 50, 1000, 1 / 3
_EXAMINED_PULSES = 2048
# The slowest sensors are microphones. Times in ms or us that are taken as seconds give far less.
_SLOWEST_ASSUMED_HZ = 20e3
_FEWEST_A_CYCLE = 100  # samples; with fewer, one of them is a whole event
_NAME_COLUMNS = (
    "If it lists pulses, name its columns, as in --columns phase,amplitude. "
    "If it holds samples, give --layout channels."
)
_UNREAD_SHARE, _UNREAD_NUMBERS = 0.1, 5000  # of a channel's samples; or so many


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
        is_load: whether much of it is a wave under 1 kHz that the trigger cannot take out at this
            sample rate, as in a load's current. Its remains pass for pulses and for a swell.
        reach: how far the converter's range goes from the middle of the signal, if that is known.
    """

    noise_rms: float = math.nan
    hum_rms: float = math.nan
    low: float = math.nan
    high: float = math.nan
    flat_share: float = math.nan
    clipped_share: float = math.nan
    is_slow_wave: bool = False
    is_load: bool = False
    reach: float = math.nan


def health_of_stretches(
    stretches: NDArray[Any], fs: float, *, has_noise: bool, has_pulses: bool, over_range: float
) -> Health:
    """`stretches` is (n, loops, samples). `over_range` is the share that a file marks as such."""
    if len(stretches) == 0:
        return Health(clipped_share=over_range)
    loops = [figures_of(stretches[:, loop]) for loop in range(stretches.shape[1])]
    low, high, mean, rms, hiss = (
        np.array([loop[name] for loop in loops], np.float64)
        for name in ("low", "high", "mean", "rms", "hiss")
    )
    hum, noise = float(mean.std(axis=1).max()), median(rms)
    whole = math.hypot(mean.std(), np.sqrt(np.mean(rms**2)))
    clipped = max(map(clipped_samples, stretches.swapaxes(0, 1))) / stretches[:, 0].size
    # A quiet converter lies still for most of the time, and is flat only if it never moves.
    is_quiet = not has_noise and (has_pulses or high.max() > low.min())
    return Health(
        noise,
        hum,
        float(low.min()),
        float(high.max()),
        0 if is_quiet else float((low == high).any(axis=0).mean()),
        float(np.fmax(clipped, over_range)),
        bool(hum > _SLOW_WAVE * median(hiss) and hum > whole / 2),
        bool(fs < _FOLLOWS_HUM_HZ and _slow_share(stretches[:, 0], fs) > _LOAD_SHARE),
        _reach(stretches.dtype, median(mean), low.min(), high.max(), clipped > 0),
    )


def _slow_share(stretches: NDArray[Any], fs: float) -> float:
    """The share of the variance that lies under about 1 kHz, beyond what hiss has there."""
    run = int(np.clip(fs / (2 * _SLOW_HZ), 2, stretches.shape[1]))
    runs = stretches[:, : stretches.shape[1] // run * run].reshape(-1, run).astype(np.float64)
    share = runs.mean(axis=1).var() / max(runs.var(), 1e-300)
    return float((run * share - 1) / (run - 1))


def _reach(dtype: np.dtype[Any], middle: float, low: float, high: float, is_clipped: bool) -> float:
    if not is_clipped:
        low, high = (
            (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else [math.nan] * 2
        )
    return float(max(high - middle, middle - low))


def health_of_pulses(pulses: Pulses, over_range: float = math.nan) -> Health:
    """Ready-cut pulses show the background only in the samples before each pulse."""
    if pulses.waveforms is None or len(pulses) == 0:
        return Health()
    values = pulses.waveforms[:: len(pulses) // _EXAMINED_PULSES + 1]
    low, high = values.min(axis=-1), values.max(axis=-1)
    return Health(
        median(lead_ins(values).std(axis=-1, dtype=np.float64)),
        low=float(low.min()),
        high=float(high.max()),
        flat_share=float((low == high).reshape(len(values), -1).any(axis=1).mean()),
        clipped_share=over_range,
    )


def over_range_share(recording: Recording, indices: tuple[int, ...]) -> float:
    """Of the samples of these channels; NaN if the instrument marks none."""
    marks = recording.over_range
    return math.nan if marks is None else float(marks[:, list(indices)].mean())


def faults_of(health: Health, doubt: Cause | None = None) -> Faults:
    """All that keeps a record from being sound. The verdict, a test and a history read these."""
    faults: Faults = {}
    if health.clipped_share > _MOST_CLIPPED:
        reason = f"{quantity(100 * health.clipped_share, '')}% of the samples are clipped"
        faults["clipped"] = Cause(reason, "Record again on a wider range.")
    if doubt:
        faults["doubtful"] = doubt
    if health.flat_share > MOST_FLAT:
        part = "" if health.flat_share == 1 else f" in {health.flat_share:.0%} of the capture"
        faults["flat"] = Cause(
            f"the signal is flat{part}", "Check the sensor, its cable and the range."
        )
    return faults


def unread_signals(recording: Recording) -> Faults:
    """What was left out of its file may be a signal, if it holds many numbers."""
    parts = [part for part in recording.left_out if part.numbers]
    least = min(recording.samples[:, 0].size * _UNREAD_SHARE, _UNREAD_NUMBERS)
    if sum(part.numbers for part in parts) < least:
        return {}
    reason = f"the file also holds {listing(parts)}, which may be a signal and was not read"
    advice = "Save it as the other channels are saved, or say which to judge (--channel)."
    return {"unread": Cause(reason, advice)}


def doubt_about(recording: Recording, pulses: Pulses, over_range: float) -> Cause | None:
    """What the file says, or leaves open, and the samples cannot show."""
    fs, is_synchronised = recording.fs or math.inf, pulses.acquisition.phase_from == "sync"
    if recording.doubt and not is_synchronised:
        return Cause(f"the table may be no waveform: {recording.doubt}", _NAME_COLUMNS)
    if recording.fs_is_assumed and fs < _SLOWEST_ASSUMED_HZ and not is_synchronised:
        reason = f"its times have no unit, and as seconds they give only {quantity(fs, 'S/s')}"
        return Cause(reason, "Give the sample rate (--fs).")
    if fs / (pulses.acquisition.mains_hz or min(USUAL_MAINS_HZ)) < _FEWEST_A_CYCLE:
        reason = f"{quantity(fs, 'S/s')} is too slow to show discharges"
        return Cause(reason, "Check the sample rate, or record faster.")
    # Cut down to the largest sample within the range, a pulse may not stand out any more.
    if over_range > 0 and not pulses.clipped.any():
        reason = "some samples are over range, and no pulse accounts for them"
        return Cause(reason, "Record on a wider range.")
    return None
