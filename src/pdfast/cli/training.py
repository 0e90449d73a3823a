"""The commands that write a model: fit, recalibrate and train."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence

import numpy as np

from pdfast.cli.arguments import channels, require_writable
from pdfast.cli.terminal import progress_bar, say
from pdfast.io import Recording
from pdfast.models import MirrorClassifier, Model, NoiseDetector, SpectrumClassifier, load, save
from pdfast.models.description import describe
from pdfast.models.inputs import require_live
from pdfast.pulses import Pulses, common_cutting
from pdfast.scanning import cut
from pdfast.scanning.capture import suited_signal
from pdfast.scanning.cutting import cut_like
from pdfast.scanning.sources import holds_pulses, opened

_USUAL_FALSE_ALARM = 0.01
_FEWEST_FLAGGED = 10  # A threshold this deep in the noise's tail holds its rate within a third.


def fit(arguments: Namespace) -> None:
    require_writable([arguments.output], arguments.files)
    noise = _joined(
        _pulses(arguments.files, arguments, lambda recording: _cut(recording, arguments, 0))
    )
    if noise.ndim == 3:
        raise ValueError("fit takes one channel: for two loops, use train")
    rate = arguments.false_alarm
    if rate is None:
        fixed = noise.cutting is not None and noise.cutting.fixed_windows
        rate = (
            min(_USUAL_FALSE_ALARM, _FEWEST_FLAGGED / len(noise)) if fixed else _USUAL_FALSE_ALARM
        )
    _finish(NoiseDetector(false_alarm=rate).fit(noise), arguments.output)


def recalibrate(arguments: Namespace) -> None:
    require_writable([arguments.output], arguments.files)
    model = load(arguments.model)
    if not isinstance(model, NoiseDetector):
        raise ValueError(f"{arguments.model} is a classifier: only a detector can be recalibrated")

    def cut_as_trained(recording: Recording) -> Pulses:
        return cut_like(
            suited_signal(model, recording, channels(arguments.channel)), model.cutting_
        )

    noise = _joined(_pulses(arguments.files, arguments, cut_as_trained))
    if arguments.false_alarm is not None:
        model.set_params(false_alarm=arguments.false_alarm)
    _finish(model.recalibrate(noise, force=arguments.force), arguments.output)


def train(arguments: Namespace) -> None:
    names, files = _classes(arguments.classes)
    require_writable([arguments.output], files)

    def cut_one_or_two(recording: Recording) -> Pulses:
        loops = recording.samples.shape[1] == 2 and holds_pulses(recording)
        return _cut(recording, arguments, (0, 1) if loops else 0)

    parts = _pulses(files, arguments, cut_one_or_two)
    for name, path, part in zip(names, files, parts, strict=True):
        if len(part) == 0:
            raise ValueError(f"{path}: no pulse of class {name} reaches the trigger level")
    pulses, labels = _joined(parts), np.repeat(names, [len(part) for part in parts])
    if pulses.ndim == 2 and arguments.pearson:
        raise ValueError("--pearson is for two loops: give --channel C,C")
    if pulses.ndim == 3 and not (pulses.cutting and pulses.cutting.fs):
        raise ValueError("two loops need a sample rate, and the files give none: give --fs")
    band = "pearson" if arguments.pearson else None
    model = MirrorClassifier(band=band) if pulses.ndim == 3 else SpectrumClassifier()
    with progress_bar("Training") as progress:
        model.fit(pulses, labels, progress=progress)
    _finish(model, arguments.output)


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
        names.append(name)
        files.append(path)
    return names, files


def _cut(recording: Recording, arguments: Namespace, default: int | tuple[int, int]) -> Pulses:
    channel = channels(arguments.channel) or default
    return cut(recording, channel=channel, window=arguments.window, trigger=arguments.trigger)


def _pulses(
    files: Sequence[str], arguments: Namespace, cut_file: Callable[[Recording], Pulses]
) -> list[Pulses]:
    """Each file's pulses. They are checked here, where an error can still name the file."""
    parts: list[Pulses] = []
    with progress_bar("Reading") as progress:
        for path in files:
            with opened(path, arguments.fs, arguments.layout) as recording:
                parts.append(cut_file(recording))
                require_live(np.asarray(parts[-1]))
                if parts[-1].ndim != parts[0].ndim:
                    raise ValueError(f"it has another number of channels than {files[0]}")
                common_cutting([parts[0], parts[-1]])
            progress(len(parts) / len(files))
    return parts


def _joined(parts: list[Pulses]) -> Pulses:
    if not any(map(len, parts)):
        raise ValueError("too few pulses: none reaches the trigger level")
    return parts[0] if len(parts) == 1 else Pulses.joined(parts)


def _finish(model: Model, path: str) -> None:
    save(model, path)
    for name, value in describe(model).items():
        say(f"{name}: {value}")
    say(f"Wrote {path}")
