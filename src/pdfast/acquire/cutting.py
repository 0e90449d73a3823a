"""What the options for cutting mean for a recording, or for pulses that are already cut."""

from dataclasses import replace

from pdfast._arguments import MAX_PULSE_SAMPLES, whole_number
from pdfast.acquire.channels import listed
from pdfast.acquire.inputs import holds_pulses
from pdfast.data.cutting import MIN_PULSE_SAMPLES, Cutting
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.setup import Setup

DEFAULT_WINDOW = 200
_FEWEST_WINDOWS_A_FRAME = 5  # Shorter frames are pulses of the wrong length, not records.


def as_given(pulses: Pulses, setup: Setup) -> Pulses:
    """Pulses are cut already. A level keeps those that reach it, and other options must fit."""
    channel, window, trigger = setup.channel, setup.window, setup.trigger
    if setup.sync is not None:
        raise ValueError("pulses that are already cut take no sync: give their phases, or mains=")
    if not {str(one) for one in listed(channel)} <= {"0", "1", *pulses.acquisition.channels}:
        raise ValueError(f"there is no channel {channel!r}: the source holds pulses of its own")
    if window is not None and pulses.cutting and window != pulses.cutting.window:
        raise ValueError(f"the pulses are cut to {pulses.cutting.window} samples, not {window}")
    if trigger is None or trigger == "auto":
        return pulses
    floor = max(trigger, pulses.acquisition.floor or 0)
    return pulses[abs(pulses.height) >= trigger].acquired(floor=floor, duration_s=pulses.duration_s)


def cutting_for(recording: Recording, indices: tuple[int, ...], setup: Setup) -> Cutting:
    """That of the set-up's model, or of its options."""
    if setup.model:
        return _cutting_like(setup.model.cutting_, recording, indices)
    length, window, trigger = recording.samples.shape[2], setup.window, setup.trigger
    if window is None:
        whole = trigger in (None, "auto") and holds_pulses(recording, len(indices))
        window = length if whole else DEFAULT_WINDOW
    whole_number(window, "window, a pulse's length,", MIN_PULSE_SAMPLES, MAX_PULSE_SAMPLES)
    if trigger == "auto" and window == length:
        trigger = None  # The instrument's own trigger has found these pulses.
    peak_place = None if trigger is None else window // 4
    return _placed(Cutting(int(window), None, trigger, peak_place), recording, indices)


def _cutting_like(trained: Cutting, recording: Recording, indices: tuple[int, ...]) -> Cutting:
    """A model's cutting on this recording. Refuses one that cannot be cut in that way."""
    trained.require_rate(recording.fs)
    length = recording.samples.shape[2]
    if length > trained.window:
        trained.require_unit(recording.units[indices[0]])
        short = length < _FEWEST_WINDOWS_A_FRAME * trained.window
        unlike = trained.trigger is None and length != trained.frame_length
        if short and unlike and holds_pulses(recording, len(indices)):
            raise _wrong_length(length, trained.window)
    return _placed(trained, recording, indices)


def _placed(cutting: Cutting, recording: Recording, indices: tuple[int, ...]) -> Cutting:
    length = recording.samples.shape[2]
    if length < cutting.window and len(recording.samples) == 1:
        raise ValueError(
            f"the trace has only {length} samples, and one pulse's window takes {cutting.window}: "
            "save a longer record, of a whole mains cycle or more"
        )
    if length < cutting.window:
        raise _wrong_length(length, cutting.window)
    return replace(
        cutting,
        fs=recording.fs or cutting.fs,
        frame_length=length,
        is_trigger_lost=False,
        unit=recording.units[indices[0]],
        channels=tuple(recording.channels[index] for index in indices),
    )


def _wrong_length(length: int, window: int) -> ValueError:
    return ValueError(
        f"wrong pulse length: row 0 has {length} samples, and a window takes {window}"
    )
