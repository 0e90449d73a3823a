"""A recording's signals, each fed through an intake as a stream that ends."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pdfast._progress import report, step
from pdfast._units import quantity
from pdfast.acquire import frames
from pdfast.acquire.calibration import ChargeScale
from pdfast.acquire.channels import (
    Channels,
    channel_samples,
    named_indices,
    other_indices,
    sensors_and_sync,
    trained_indices,
)
from pdfast.acquire.cut import cutting_for, cutting_like, frame_starts, pulses_of
from pdfast.acquire.folding import USUAL_MAINS_HZ
from pdfast.acquire.inputs import duration, with_over_range
from pdfast.acquire.voltage import Sync, Voltage, voltage_for
from pdfast.acquire.windows import pieces
from pdfast.data.cutting import Cutting, Trigger, common_peak_place
from pdfast.data.measures import Columns
from pdfast.data.recording import Recording
from pdfast.models.protocol import PulseModel
from pdfast.pipeline.capture import Capture, capture_of, with_charges
from pdfast.pipeline.events import Table, blank_events, joined
from pdfast.pipeline.intake import Intake

_PHASED_AT_ONCE = 2**15
# The slowest sensors are microphones. Times in ms or us that are taken as seconds give far less.
_SLOWEST_ASSUMED_HZ = 20e3
_FEWEST_A_CYCLE = 100  # samples; with fewer, one of them is a whole event
_OVER_RANGE = (
    "some samples are over range, and no pulse accounts for them",
    "Record on a wider range.",
)
_NAME_COLUMNS = (
    "If it lists pulses, name its columns, as in --columns phase,amplitude. "
    "If it holds samples, give --layout channels."
)


@dataclass(frozen=True)
class Options:
    """Those of `diagnose` that say how to cut."""

    model: PulseModel | None
    channel: Channels | None
    window: int | None
    trigger: Trigger
    sync: Sync | None
    mains: float | None
    scale: ChargeScale | None


def captures_of(recording: Recording, options: Options) -> list[Capture]:
    if model := options.model:
        model.cutting_.require_rate(recording.fs)
        recording = replace(recording, fs=recording.fs or model.cutting_.fs)
    signals, voltage = _signals_and_voltage(recording, model, options.channel, options.sync)
    if options.scale and options.scale.band and len(signals) > 1:
        raise ValueError("a calibration holds for one channel: say which with channel= (--channel)")
    is_direct = bool(voltage and voltage.is_direct)
    captures = []
    for done, indices in enumerate(signals):
        with step(done / len(signals), (done + 1) / len(signals)):
            capture = _capture(recording, indices, None if is_direct else voltage, options)
        capture = _with_files_doubts(capture, recording, indices)
        frames_of_it = recording.samples[:, indices[0]]
        capture = with_charges(capture, options.scale, frames_of_it, frame_starts(recording))
        captures.append(replace(capture, watch=replace(capture.watch, is_direct=is_direct)))
    return captures


def _with_files_doubts(capture: Capture, recording: Recording, indices: tuple[int, ...]) -> Capture:
    """What the file says, or leaves open, and the samples cannot show."""
    pulses, watch = with_over_range(capture.pulses, recording, indices), capture.watch
    if recording.over_range is not None:
        share = float(recording.over_range[:, list(indices)].mean())
        health = replace(
            watch.health, clipped_share=float(np.fmax(watch.health.clipped_share, share))
        )
        # Cut down to the largest sample within the range, a pulse may not stand out any more.
        is_lost = share > 0 and not pulses.clipped.any()
        watch = replace(watch, health=health, doubt=_OVER_RANGE if is_lost else None)
    fs, is_synchronised = recording.fs or math.inf, pulses.acquisition.phase_from == "sync"
    rate = quantity(fs, "S/s")
    if recording.fs_is_assumed and fs < _SLOWEST_ASSUMED_HZ and not is_synchronised:
        reason = f"its times have no unit, and as seconds they give only {rate}"
        watch = replace(watch, doubt=(reason, "Give the sample rate (--fs)."))
    elif fs / (pulses.acquisition.mains_hz or min(USUAL_MAINS_HZ)) < _FEWEST_A_CYCLE:
        reason = f"{rate} is too slow to show discharges"
        watch = replace(watch, doubt=(reason, "Check the sample rate, or record faster."))
    if recording.doubt and not is_synchronised:
        reason = f"the table may be no waveform: {recording.doubt}"
        watch = replace(watch, doubt=(reason, _NAME_COLUMNS))
    return replace(capture, pulses=pulses, watch=watch)


def _capture(
    recording: Recording,
    indices: tuple[int, ...],
    voltage: Voltage | None,
    options: Options,
) -> Capture:
    model, length = options.model, recording.samples.shape[2]
    if model:
        cutting = cutting_like(model.cutting_, recording, indices)
    else:
        cutting = cutting_for(recording, indices, options.window, options.trigger)
    follow_mains = bool(recording.fs) and frames.follow_mains(recording, options.mains)
    if cutting.window == length:
        pulses = pulses_of(recording, indices, cutting, voltage)
        if model or not follow_mains or common_peak_place(pulses.sample, length) is not None:
            capture = capture_of(pulses, model)
            if not follow_mains:
                return capture
            watch = replace(capture.watch, is_continuous=False)
            return replace(capture, watch=watch, ticks=frames.ticks_of(recording))
        cutting = replace(cutting, trigger=options.trigger, peak_place=0)  # They are short records.

    capture = _searched(recording, indices, cutting, voltage, options)
    if frames.follow_pulses(recording, capture.pulses):
        seconds = None if recording.frame_times is None else duration(recording)
        capture = replace(capture, pulses=capture.pulses.acquired(duration_s=seconds))
        if not follow_mains and recording.frame_times is not None:
            return replace(capture, ticks=None)
    return replace(capture, watch=replace(capture.watch, is_continuous=len(recording.samples) == 1))


def _searched(
    recording: Recording,
    indices: tuple[int, ...],
    cutting: Cutting,
    voltage: Voltage | None,
    options: Options,
) -> Capture:
    model, samples = options.model, channel_samples(recording, indices)
    own_window = not model and options.window is None and cutting.trigger == "auto"
    intake = Intake(
        cutting, model, own_window=own_window, is_slow=bool(voltage and voltage.is_slow)
    )
    starts, facts = frame_starts(recording), voltage.facts if voltage else {}
    # Fixed windows are so many that their events go straight to their places.
    count = len(samples) * (samples.shape[2] // cutting.window) if cutting.fixed_windows else 0
    fixed = blank_events(count, model.label_names) if model else None
    tables: list[Table] = []
    done = filled = 0
    for frame, trace in enumerate(samples):
        for piece, is_last in pieces(trace, f"frame {frame}" if len(samples) > 1 else "the signal"):
            for table in intake.feed(piece, last=is_last):
                if fixed is not None and count:
                    fixed[filled : (filled := filled + len(table))] = table
                elif cutting.by_predictor:
                    tables.append(table)
            report((done := done + piece.size) / samples.size)

    def phases(frame: np.ndarray, sample: np.ndarray) -> Columns:
        assert voltage
        return voltage.at(frame, sample, cutting.fs or voltage.fs)

    if voltage:
        intake.settle(phases, np.inf)
    capture = intake.capture(starts, date=recording.date, **facts)
    if capture.windows is None or fixed is None:
        return capture
    windows = joined(tables) if tables else fixed
    for start in range(0, len(windows), _PHASED_AT_ONCE):
        part = windows[start : start + _PHASED_AT_ONCE]
        part["time_s"] += starts[part["frame"]]
        for name, values in phases(part["frame"], part["sample"]).items() if voltage else ():
            part[name] = values
    return replace(capture, windows=windows)


def _signals_and_voltage(
    recording: Recording, model: PulseModel | None, channel: Channels | None, sync: Sync | None
) -> tuple[list[tuple[int, ...]], Voltage | None]:
    """The channel of each signal, or the two of a pair of loops; and the sync, if there is one."""
    voltage = voltage_for(recording, sync)
    taken = voltage.index if voltage else None
    count, candidates = model.channel_count if model else 1, other_indices(recording, taken)
    chosen: tuple[int, ...] = ()
    if channel is not None:
        chosen = named_indices(recording, channel, taken)
        if count == 2 and chosen == (0,):
            chosen = candidates[:2]
    elif model:
        chosen = trained_indices(recording, model.cutting_.channels, count, taken)

    rest = [index for index in candidates if index not in chosen]
    if len(candidates) > 1 and rest and not (chosen and voltage):
        sensors, best = sensors_and_sync(recording, rest)
        if voltage is None and best is not None:
            voltage = replace(Voltage.of_channel(recording, best), is_guessed=True)
            voltage = replace(voltage, origin="hum") if best in sensors else voltage
        chosen = chosen or sensors or tuple(index for index in rest if index != best)
    chosen = chosen or candidates
    if count == 2 and len(chosen) != 2:
        raise ValueError(f"this model takes 2 channels, not {len(chosen)}")
    return [chosen] if count == 2 else [(index,) for index in chosen], voltage
