"""Diagnose a whole capture, with or without a model."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pdfast._arguments import number
from pdfast._atomic import FilePath
from pdfast._progress import Progress, reporting_to, step
from pdfast._releasing import releasing_on_error
from pdfast.acquire.calibration import ChargeScale
from pdfast.acquire.channels import Channels, trained_indices
from pdfast.acquire.cut import as_given
from pdfast.acquire.folding import checked_mains
from pdfast.acquire.inputs import READING_SHARE, Input, Names, opened
from pdfast.acquire.voltage import Sync
from pdfast.data.cutting import Trigger
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.models.protocol import PulseModel, require_fitted
from pdfast.pipeline.capture import capture_of, with_charges
from pdfast.pipeline.recordings import Options, captures_of
from pdfast.pipeline.result import Diagnosis, Events
from pdfast.pipeline.stages import Settings, diagnosis_of
from pdfast.review.edits import ReviewSource, review_of

if TYPE_CHECKING:
    from pdfast.models.pattern_classifier import PatternClassifier


@releasing_on_error
def diagnose(
    source: Input,
    *,
    model: PulseModel | None = None,
    trigger: Trigger = "auto",
    kinds: "PatternClassifier | None" = None,
    pc_per_unit: float | None = None,
    limit_pc: float | None = None,
    divider: float = 1.0,
    phase_offset: float | Sequence[float] = 0,
    review: ReviewSource | None = None,
    fs: float | None = None,
    channel: Channels | None = None,
    window: int | Literal["auto"] | None = "auto",
    sync: Sync | None = None,
    mains: float | None = None,
    layout: str | None = None,
    phases: FilePath | None = None,
    columns: Names | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Separate a capture's pulses into sources, judge each by its pattern, and give a verdict.

    It needs no recording of the noise. With no `sync`, it takes a channel that is a clean mains
    voltage, or else looks for 50 or 60 Hz in the pulses' times.

    Args:
        source: a path, a Recording, Pulses, or an array: one trace, or one pulse a row.
        model: a fitted detector or classifier, whose scores are one more piece of evidence.
            The capture is then cut as its training pulses were.
        trigger: "auto", or a level in the samples' unit.
        kinds: a fitted `PatternClassifier`, to name the kinds of discharge in place of the rules.
        pc_per_unit: a calibration from `charge_scale`; or a plain number, which scales heights.
        limit_pc: the most that may be read in a test, whose outcome is then in `.acceptance`.
        divider: the test voltage over the sync's.
        phase_offset: the degrees by which a channel's voltage lags the sync, or one for each.
        review: an engineer's edits and notes, as a dict or a TOML file. The result is then that
            of the edited sources, and its `.review` has what pdfast alone had said.
        channel: a name or an index from 0, or several. The default is every channel that is not
            a mains voltage or, with a model, the channel that it was trained on.
        window: samples a pulse. With "auto" the first pulses that the automatic trigger finds
            choose it, from 64 to 4096; otherwise it is as for `cut`.
        fs, sync, mains, layout, phases, columns: as for `cut`.
        progress: called now and then with the share of the work that is done.

    Returns:
        A Diagnosis, with `.verdict`, `.sources` and `.pulses`; and `.channels`, one for each.

    >>> from pdfast import simulate
    >>> record = simulate.record(10**6, fs=5e6, discharges=90, kinds="corona", interference=300)
    >>> diagnosis = diagnose(record.signal, fs=record.fs, sync=record.sync)
    >>> diagnosis.verdict.outcome, [(source.nature, source.kind) for source in diagnosis.sources]
    ('found', [('pd', 'corona'), ('interference', None)])
    """
    if isinstance(window, str) and window != "auto":
        raise ValueError(f"window must be a number of samples or 'auto', not {window!r}")
    window, mains = None if isinstance(window, str) else window, checked_mains(mains)
    _check_models(model, kinds, trigger, window)
    scale = pc_per_unit
    if scale is not None and not isinstance(scale, ChargeScale):
        scale = ChargeScale(number(scale, "pc_per_unit"))
    limit = None if limit_pc is None else number(limit_pc, "limit_pc")
    offsets = [number(one, "phase_offset", -721, 721) for one in np.ravel(phase_offset).tolist()]
    checked = None if review is None else review_of(review)
    settings = Settings(mains, kinds, limit, number(divider, "divider"), offsets, checked)
    if model and model.channel_count == 2 and isinstance(source, np.ndarray) and source.ndim == 2:
        source = source[None]
    with reporting_to(progress), opened(source, fs, layout, phases, columns) as content:
        read = READING_SHARE * isinstance(source, str | os.PathLike)
        found = read + (1 - read) * (0.7 if model or not isinstance(content, Pulses) else 0.1)
        with step(read, found):
            if isinstance(content, Pulses):
                pulses = as_given(content, channel, window, trigger, sync)
                captures = [with_charges(capture_of(_suited(pulses, model, channel), model), scale)]
            else:
                options = Options(model, channel, window, trigger, sync, mains, scale)
                captures = captures_of(content, options)
        with step(found, 1):
            diagnosis = diagnosis_of(captures, settings)
    return diagnosis.in_memory() if isinstance(source, str | os.PathLike) else diagnosis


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


def _check_models(
    model: PulseModel | None, kinds: object, trigger: Trigger, window: int | None
) -> None:
    if kinds is not None:
        from pdfast.models.pattern_classifier import PatternClassifier

        if not isinstance(kinds, PatternClassifier) or not hasattr(kinds, "classes_"):
            raise ValueError(
                f"kinds takes a fitted PatternClassifier, not {type(kinds).__name__} as it is"
            )
    if model is None:
        if trigger is None:
            raise ValueError("without a model, trigger must be 'auto' or a level")
        return
    require_fitted(model)
    if trigger not in ("auto", model.cutting_.trigger) or window not in (
        None,
        model.cutting_.window,
    ):
        raise ValueError(
            "a model cuts a capture as its training pulses were: give no trigger or window"
        )


def _suited(pulses: Pulses, model: PulseModel | None, channel: Channels | None) -> Pulses:
    """Refuses pulses that were not cut as the model's training pulses were."""
    if model is None:
        return pulses
    if pulses.cutting is None or pulses.waveforms is None:
        raise ValueError("a model scores waveforms, and these pulses have none: use diagnose alone")
    if (loops := pulses.waveforms.ndim - 1) != model.channel_count:
        raise ValueError(f"this model takes {model.channel_count} channel(s), not {loops}")
    model.cutting_.require_like(pulses.cutting)
    if channel is None and pulses.cutting.channels:
        names = pulses.cutting.channels
        stand_in = Recording(np.zeros((1, len(names), 1)), channels=names)
        trained_indices(stand_in, model.cutting_.channels, loops, None)
    return pulses
