"""Diagnose a whole capture, with or without a model."""

import os
from typing import Any

import numpy as np

from pdfast._progress import Progress, reporting_to, step
from pdfast._releasing import releasing_on_error
from pdfast._threads import using_threads
from pdfast.acquire.inputs import READING_SHARE, Input, opened
from pdfast.acquire.recordings import measurements_of
from pdfast.data.pulses import Pulses
from pdfast.models.protocol import PulseModel, require_fitted
from pdfast.pipeline.options import SetupSource, setup_of
from pdfast.pipeline.result import Diagnosis, Events
from pdfast.pipeline.stages import diagnosis_of


@releasing_on_error
def diagnose(
    source: Input, *, setup: SetupSource = None, progress: Progress | None = None, **options: Any
) -> Diagnosis:
    """Separate a capture's pulses into sources, judge each by its pattern, and give a verdict.

    It needs no recording of the noise. With no `sync`, it takes a channel that is a clean mains
    voltage, or else looks for 50 or 60 Hz in the pulses' times.

    Args:
        source: a path, a Recording, Pulses, or an array: one trace, or one pulse a row.
        setup: a dict or a TOML file with any of the options that follow. The paths in a file are
            relative to it. A keyword overrides it.
        model: a fitted detector or classifier, or its file. Its scores are one more piece of
            evidence, and the capture is cut as its training pulses were.
        trigger: "auto", which is the default, or a level in the samples' unit.
        kinds: a fitted `PatternClassifier`, to name the kinds of discharge in place of the rules.
        pc_per_unit: a calibration from `charge_scale` or its file, or a list with one for each
            channel; or a plain number, which scales heights.
        calibrator, charge_pc, band: in its place, the arguments of `charge_scale`. `calibrator` may
            be a list too.
        limit_pc: the most that may be read in a test, whose outcome is then in `.acceptance`.
        test_voltage_v, hold_s: the limit applies while the RMS voltage is within 3% of the first,
            after any pre-stress. It has to stay there for the second, in seconds, without a break.
        allowed_pulses: under direct voltage, how many pulses over the limit a test allows.
        voltage: "ac", "dc" or "impulse". The default is what the sync shows, or else "ac".
        loops: the two channels of an antenna, which mirror each other for a discharge inside.
        divider: the test voltage over the sync's.
        phase_offset: the degrees by which a channel's voltage lags the sync, or one for each.
        cable_m, joints_m: a cable's length and its joints, in metres from the sensor. Each source
            then gets a `distance_m`, from a calibration on this cable or else from `wave_speed`.
        sensors_m, wave_speed: the metres of each sensor by its channel, and a pulse's speed in m/s.
        gate: a channel or several. What reaches one first is outside. It gets no verdict itself.
        review: an engineer's edits and notes, as a dict or a TOML file. The result is then that
            of the edited sources, and its `.review` has what pdfast alone had said.
        channel: a name or an index from 0, or several. The default is every channel that is not
            a mains voltage or, with a model, the channel that it was trained on.
        window: samples a pulse. With "auto", which is the default, the first pulses that the
            automatic trigger finds choose it, from 64 to 4096; otherwise it is as for `cut`.
        asset: the name of the equipment, for the report.
        customer, serial_number, standard: text for the certificate of a test.
        fs, sync, mains, layout, phases, columns, threads: as for `cut`.
        progress: called now and then with the share of the work that is done.

    Returns:
        A Diagnosis, with `.verdict`, `.sources` and `.pulses`; and `.channels`, one for each.

    >>> from pdfast import simulate
    >>> record = simulate.record(10**6, fs=5e6, discharges=90, kinds="corona", interference=300)
    >>> diagnosis = diagnose(record.signal, fs=record.fs, sync=record.sync)
    >>> diagnosis.verdict.outcome, [(source.nature, source.kind) for source in diagnosis.sources]
    ('found', [('pd', 'corona'), ('interference', None)])
    """
    own, is_file = setup_of(setup, options), isinstance(source, str | os.PathLike)
    has_loops = own.loops or (own.model and own.model.channel_count == 2)
    if has_loops and isinstance(source, np.ndarray) and source.ndim == 2:
        source = source[None]
    with (
        using_threads(own.threads),
        reporting_to(progress),
        opened(source, own.fs, own.layout, own.phases, own.columns) as content,
    ):
        read = READING_SHARE * is_file
        found = read + (1 - read) * (0.7 if own.model or not isinstance(content, Pulses) else 0.3)
        with step(read, found):
            measurements = measurements_of(content, own)
        with step(found, 1):
            diagnosis = diagnosis_of(measurements, own)
    return diagnosis.in_memory() if is_file else diagnosis


def scan(model: PulseModel, source: Input, **options: Any) -> Events:
    """Cut `source` as the model's training pulses were cut, and label every pulse.

    Args:
        model: a fitted detector, or a classifier of pulses.
        source: a path, a Recording, Pulses or an array; (2, samples) for a two-loop model.
        options: those of `diagnose`, such as `fs`, `channel`, `sync`, `mains` and `progress`.
            The default `fs` is the model's, and so is the default `channel`.

    Returns:
        The events, with `.verdict`, and `.diagnosis` for the sources.

    >>> from pdfast import NoiseDetector, simulate
    >>> detector = NoiseDetector().fit(simulate.noise(1000))
    >>> capture = np.vstack([simulate.noise(300, seed=1), simulate.discharges(30)])
    >>> scan(detector, capture).verdict.outcome
    'suspected'
    """
    require_fitted(model)
    return diagnose(source, model=model, **options).without_waveforms().events
