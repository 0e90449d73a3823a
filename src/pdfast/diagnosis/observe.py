"""From a recording, or from pulses, to what is judged: with or without a model."""

from dataclasses import replace

import numpy as np

from pdfast._arguments import thread_count
from pdfast._progress import Progress, part_of, unwatched
from pdfast.data.cutting import Cutting
from pdfast.data.measures import at_range_ends
from pdfast.data.pulses import Floats, Pulses
from pdfast.data.recording import Recording
from pdfast.diagnosis.events import blank_events, events_of
from pdfast.diagnosis.health import Health, health_of_pulses, health_of_record
from pdfast.diagnosis.observation import Observation, Scored
from pdfast.diagnosis.sampler import Sampler
from pdfast.diagnosis.separation import Indices
from pdfast.diagnosis.tally import Tally
from pdfast.finding.channels import channel_samples
from pdfast.finding.cut import frame_starts, pulses_of
from pdfast.finding.voltage import Voltage
from pdfast.finding.windows import PIECE_SAMPLES, Slicer, pieces
from pdfast.models.protocol import PulseModel

_SAMPLE = 4096
_PHASED_AT_ONCE = 2**15


def observe_pulses(
    pulses: Pulses, model: PulseModel | None, progress: Progress, health: Health | None = None
) -> Observation:
    health = health or health_of_pulses(pulses)
    if model is None:
        return Observation(pulses, health)
    scores, labels = assess(model, pulses, progress)
    tally = Tally(model)
    tally.add(len(pulses), scores, labels, pulses.clipped)
    some, even = slice(None, None, len(pulses) // _SAMPLE + 1), np.ones(len(pulses), bool)
    scored = Scored(model, tally, pulses[some], scores[some], scores, labels, even, False)
    return Observation(pulses, health, scored)


def observe_recording(
    recording: Recording,
    indices: tuple[int, ...],
    cutting: Cutting,
    voltage: Voltage | None,
    model: PulseModel | None,
    progress: Progress,
) -> Observation:
    if cutting.frame_length == cutting.window:
        return observe_pulses(pulses_of(recording, indices, cutting, voltage), model, progress)
    found = automatic(cutting) if cutting.fixed_windows else cutting
    pulses = pulses_of(recording, indices, found, voltage, part_of(progress, 0, 2))
    samples = channel_samples(recording, indices)
    health = health_of_record(samples)
    if model is None or not cutting.fixed_windows:
        return observe_pulses(pulses, model, part_of(progress, 1, 2), health)

    threads = thread_count(model.threads)
    tally, sampler = Tally(model), Sampler(cutting.window)
    table = blank_events(len(samples) * (samples.shape[2] // cutting.window), model.label_names)
    for frame, start_s in enumerate(frame_starts(replace(recording, fs=cutting.fs))):
        slicer = Slicer(cutting.window)
        for piece in pieces(samples[frame], "the signal", cutting.window):
            for windows in slicer.feed(piece):
                batch = windows.pulses(cutting, frame, threads)
                batch = batch.with_(time_s=batch.time_s + start_s)
                scores, labels = model.assess(windows.waveforms)
                rows = slice(tally.total, tally.total + len(batch))
                table[rows] = events_of(batch, scores, labels, model.label_names)
                sampler.add(batch[sampler.wanted(tally.total + np.arange(len(batch)))])
                tally.add(len(batch), scores, labels, at_range_ends(batch.amplitude, batch.clipped))
            progress(0.5 + tally.total / len(table) / 2)
    for start in range(0, len(table) if voltage else 0, _PHASED_AT_ONCE):
        part = table[start : start + _PHASED_AT_ONCE]
        assert voltage
        part["phase_deg"] = voltage.phases(part["frame"], part["sample"], cutting.fs or voltage.fs)
    scored = scored_windows(model, tally, sampler.pulses(pulses[:0]), pulses)
    return Observation(pulses, health, scored, table)


def automatic(cutting: Cutting) -> Cutting:
    """Fixed windows hold mostly background. The pattern is that of the pulses among them."""
    return replace(cutting, trigger="auto", peak_place=cutting.window // 4)


def scored_windows(model: PulseModel, tally: Tally, sample: Pulses, pulses: Pulses) -> Scored:
    """For a model of fixed windows, of which `sample` is an even share."""
    scores, labels = assess(model, pulses)
    even = np.ones(len(pulses), bool)
    return Scored(model, tally, sample, assess(model, sample)[0], scores, labels, even, True)


def assess(
    model: PulseModel, pulses: Pulses, progress: Progress = unwatched
) -> tuple[Floats, Indices]:
    waveforms = np.asarray(pulses)
    scores, labels = np.empty(len(pulses)), np.empty(len(pulses), np.intp)
    step = PIECE_SAMPLES // waveforms.shape[-1]
    for start in range(0, len(pulses), step):
        rows = slice(start, start + step)
        scores[rows], labels[rows] = model.assess(waveforms[rows])
        progress(min(start + step, len(pulses)) / len(pulses))
    return scores, labels
