"""The info command: what is in a recording, a file of pulses or a model."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from pdfast._units import quantity
from pdfast.acquire.calibration_file import holds_calibration
from pdfast.acquire.inputs import holds_pulses, kernel_samples
from pdfast.acquire.sync import Voltage, mains_share
from pdfast.cli.arguments import file_options
from pdfast.cli.terminal import complain, message_of, say
from pdfast.data.clipping import clipped_samples
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording, listing
from pdfast.io import read, recordings_in
from pdfast.pipeline.saving import loaded


def info(arguments: Namespace) -> int:
    """Describe each file. The exit status is 1 if any could not be read."""
    status = 0
    for path in recordings_in(arguments.files):
        try:
            lines = list(_lines(path, arguments))
        except (OSError, ValueError) as error:
            complain(message_of(error))
            status = 1
            continue
        say(path)
        for name, value in lines:
            say(f"  {name}: {value}")
    return status


def _lines(path: str, arguments: Namespace) -> Iterator[tuple[str, str]]:
    with open(path, "rb") as file:
        is_model = file.read(13) == b"pdfast-model "
    if is_model or holds_calibration(path):
        yield from loaded(path).description().items()
        return
    content = read(path, **file_options(arguments))
    yield from _of_pulses(content) if isinstance(content, Pulses) else _of_recording(content)
    if left_out := (content.acquisition if isinstance(content, Pulses) else content).left_out:
        yield "Left out", listing(left_out)


def _rate(fs: float | None) -> tuple[str, str]:
    return "Sample rate", f"{fs / 1e6:g} MS/s ({fs:.9g} Hz)" if fs else "unknown; give --fs"


def _of_pulses(pulses: Pulses) -> Iterator[tuple[str, str]]:
    yield "Pulses", f"{len(pulses):,}"
    yield "Waveforms", "none" if pulses.waveforms is None else f"{pulses.shape[-1]:,} samples"
    if pulses.waveforms is not None:
        yield _rate(pulses.fs)
    yield "Length", quantity(pulses.duration_s or np.nan, "s")
    yield "Phases", "given" if np.isfinite(pulses.phase_deg).any() else "none"
    if pulses.acquisition.date:
        yield "Date", f"{pulses.acquisition.date:%Y-%m-%d %H:%M:%S}"
    if len(pulses):
        low, high = (quantity(end(pulses.height), pulses.unit) for end in (np.min, np.max))
        yield "Heights", f"{low} to {high}; {pulses.clipped.sum():,} pulses are clipped"


def _of_recording(recording: Recording) -> Iterator[tuple[str, str]]:
    frames, count, length = recording.samples.shape
    name, rate = _rate(recording.fs)
    yield name, rate + ", if its times are in seconds" * recording.fs_is_assumed
    seconds = f" ({quantity(length / recording.fs, 's')})" if recording.fs else ""
    what = "pulses" if holds_pulses(recording) else "frames"
    yield "Length", f"{frames:,} {what} of " * (frames > 1) + f"{length:,} samples{seconds}"
    if recording.date:
        yield "Date", f"{recording.date:%Y-%m-%d %H:%M:%S}"
    for index in range(count):
        name = recording.channels[index]
        place = "" if name == str(index) else f" (index {index})"
        yield f"Channel {name}{place}", "; ".join(_channel_facts(recording, index))


def _channel_facts(recording: Recording, index: int) -> Iterator[str]:
    samples, unit = recording.samples[:, index : index + 1], recording.units[index]
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite([low, high]).all():
        yield "holds NaN or infinity"
        return
    yield f"{quantity(low, unit)} to {quantity(high, unit)}" + ("" if unit else ", unit unknown")
    if low == high:
        yield "flat"
        return
    marked = 0 if recording.over_range is None else int(recording.over_range[:, index].sum())
    clipped = max(clipped_samples(kernel_samples(samples[:, 0])), marked)
    yield f"clipped, in {clipped:,} samples" if clipped else "not clipped"
    if mains_share(recording, index):
        sync = Voltage.of_channel(recording, index).followed()
        squashed = f", clipped in {sync.clipped_share:.0%} of its cycles" * (sync.clipped_share > 0)
        rms = quantity(sync.rms, unit)
        yield f"looks like the mains: {sync.mains_hz:.2f} Hz, {rms} RMS{squashed}"
