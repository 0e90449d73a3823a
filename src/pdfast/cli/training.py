"""The commands that write a model: fit, recalibrate and train."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pdfast.acquire.inputs import holds_pulses, opened
from pdfast.acquire.recordings import pulses_of
from pdfast.cli.arguments import channels, companions, file_options, reading_options
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import progress_bar, say
from pdfast.data.cutting import common_cutting
from pdfast.data.pulses import TRUE_PHASES, Pulses
from pdfast.data.recording import Recording, is_named
from pdfast.io import recordings_in
from pdfast.models.detector import NoiseDetector
from pdfast.models.inputs import require_live
from pdfast.models.mirror_classifier import MirrorClassifier
from pdfast.models.pattern_classifier import PatternClassifier
from pdfast.models.spectrum_classifier import SpectrumClassifier
from pdfast.models.storage.decoder import Model
from pdfast.pipeline.cut import cut
from pdfast.pipeline.diagnose import diagnose
from pdfast.pipeline.saving import load, save
from pdfast.setup import Setup

Cutter = Callable[[Recording | Pulses, dict[str, Any]], Pulses]

_USUAL_FALSE_ALARM = 0.01
_FEWEST_FLAGGED = 10  # A threshold this deep in the noise's tail holds its rate within a third.


def fit(arguments: Namespace) -> None:
    files = _checked_files(arguments, recordings_in(arguments.files))
    if len(channels(arguments) or ()) > 1:
        raise ValueError("fit takes one channel: fit a model for each, or for two loops use train")
    noise = _joined(_pulses(files, arguments, lambda content, o: _cut(content, arguments, o)))
    if noise.ndim == 3:
        raise ValueError("fit takes one channel: for two loops, use train")
    rate = arguments.false_alarm
    if rate is None:
        fixed = noise.cutting is not None and noise.cutting.fixed_windows
        rate = (
            min(_USUAL_FALSE_ALARM, _FEWEST_FLAGGED / len(noise)) if fixed else _USUAL_FALSE_ALARM
        )
    detector = NoiseDetector(false_alarm=rate, keep_strays=arguments.keep_strays)
    _finish(detector.fit(noise), arguments.output)


def recalibrate(arguments: Namespace) -> None:
    files = _checked_files(arguments, recordings_in(arguments.files))
    model = load(arguments.model)
    if not isinstance(model, NoiseDetector):
        raise ValueError(f"{arguments.model} is a classifier: only a detector can be recalibrated")

    def cut_as_trained(content: Recording | Pulses, options: dict[str, Any]) -> Pulses:
        if isinstance(content, Pulses):
            return content
        pulses = pulses_of(content, Setup(model=model, channel=options["channel"]))[0]
        if pulses.ndim > 2:
            raise ValueError("recalibrate takes one channel")
        return pulses

    noise = _joined(_pulses(files, arguments, cut_as_trained))
    if arguments.false_alarm is not None:
        model.set_params(false_alarm=arguments.false_alarm)
    _finish(model.recalibrate(noise, force=arguments.force), arguments.output)


def train(arguments: Namespace) -> None:
    names, files = _classes(arguments.classes)
    _checked_files(arguments, files)
    with opened(files[0], **file_options(arguments)) as first:
        has_no_waveforms = isinstance(first, Pulses) and first.waveforms is None
    trainer = _train_on_patterns if arguments.patterns or has_no_waveforms else _train_on_pulses
    _finish(trainer(arguments, names, files), arguments.output)


def _train_on_pulses(arguments: Namespace, names: list[str], files: list[str]) -> Model:
    def cut_one_or_two(content: Recording | Pulses, options: dict[str, Any]) -> Pulses:
        loops = (
            isinstance(content, Recording) and len(content.channels) == 2 and holds_pulses(content)
        )
        return _cut(
            content,
            arguments,
            options | {"channel": options["channel"] or ((0, 1) if loops else None)},
        )

    parts = _pulses(files, arguments, cut_one_or_two)
    for name, path, part in zip(names, files, parts, strict=True):
        if len(part) == 0:
            raise ValueError(f"{path}: no pulse of class {name} reaches the trigger level")
    pulses, labels = _joined(parts), np.repeat(names, [len(part) for part in parts])
    if pulses.ndim == 2 and arguments.pearson:
        raise ValueError("--pearson is for two loops: give --channel C,C")
    if pulses.ndim == 3 and not pulses.fs:
        raise ValueError("two loops need a sample rate, and the files give none: give --fs")
    band, discharges = "pearson" if arguments.pearson else None, arguments.pd_class or None
    model = MirrorClassifier(band=band) if pulses.ndim == 3 else SpectrumClassifier()
    with progress_bar("Training") as progress:
        return model.set_params(pd_classes=discharges).fit(pulses, labels, progress=progress)


def _train_on_patterns(arguments: Namespace, names: list[str], files: list[str]) -> Model:
    """Train on each capture's first source, which is its largest discharge if it has one."""
    captures = []
    with progress_bar("Reading") as progress:
        for path, options in zip(files, reading_options(arguments, files), strict=True):
            diagnosis = diagnose(
                path, trigger=arguments.trigger or "auto", window=arguments.window, **options
            )
            if not diagnosis.sources or diagnosis.pulses.acquisition.phase_from not in TRUE_PHASES:
                raise ValueError(f"{path}: a pattern takes pulses, and their phases: give --sync")
            captures.append(diagnosis.pulses.with_(waveforms=None)[diagnosis.sources[0].rows])
            progress(len(captures) / len(files))
    with progress_bar("Training") as progress:
        return PatternClassifier().fit(captures, names, progress=progress)


def _checked_files(arguments: Namespace, files: list[str]) -> list[str]:
    require_writable(
        {"model": arguments.output}, [*files, *companions(arguments)], arguments.overwrite
    )
    return files


def _classes(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each file's class, and the files. A bare file belongs to the class before it."""
    names: list[str] = []
    files = []
    for word in words:
        name, equals, path = word.partition("=")
        if names and (not equals or os.path.exists(word)):
            name, path = names[-1], word
        if not name or not path:
            raise ValueError(f"--class takes NAME=FILE, not {word}")
        found = recordings_in([path])
        names += [name] * len(found)
        files += found
    return names, files


def _cut(content: Recording | Pulses, arguments: Namespace, options: dict[str, Any]) -> Pulses:
    return cut(content, window=arguments.window, trigger=arguments.trigger, **options)


def _pulses(files: Sequence[str], arguments: Namespace, cut_file: Cutter) -> list[Pulses]:
    """Each file's pulses. They are checked here, where an error can still name the file."""
    parts: list[Pulses] = []
    with progress_bar("Reading") as progress:
        for path, options in zip(files, reading_options(arguments, files), strict=True):
            reading = {name: options.pop(name) for name in (*file_options(arguments), "phases")}
            with opened(path, **reading) as content:
                parts.append(cut_file(content, options))
                require_live(np.asarray(parts[-1]))
                _require_alike(parts[0], parts[-1], files[0], chosen=options["channel"] is not None)
            progress(len(parts) / len(files))
    return parts


def _require_alike(first: Pulses, latest: Pulses, first_path: str, *, chosen: bool) -> None:
    if latest.ndim != first.ndim:
        raise ValueError(f"it has another number of channels than {first_path}")
    common_cutting([part.cutting for part in (first, latest) if part.cutting])
    names = [", ".join(filter(is_named, part.acquisition.channels)) for part in (first, latest)]
    if not chosen and all(names) and names[0].casefold() != names[1].casefold():
        raise ValueError(
            f"its first channel is {names[1]}, and that of {first_path} is {names[0]}: "
            "say which to use with --channel"
        )


def _joined(parts: list[Pulses]) -> Pulses:
    if not any(map(len, parts)):
        raise ValueError("too few pulses: none reaches the trigger level")
    return Pulses.joined(parts)


def _finish(model: Model, path: str) -> None:
    save(model, path)
    for name, value in model.description().items():
        say(f"{name}: {value}")
    say(f"Wrote {path}")
