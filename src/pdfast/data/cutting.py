"""How pulses were cut, so that a model can cut other records the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import MAX_PULSE_SAMPLES, number, same_rate, whole_number

MIN_PULSE_SAMPLES = 8  # four bins besides DC

Trigger = float | Literal["auto"] | None


def check_trigger(trigger: object) -> None:
    if trigger is not None and not (isinstance(trigger, str) and trigger == "auto"):
        number(trigger, "trigger, unless 'auto',", 1e-30, 1e30)  # The finder works in float32.


@dataclass(frozen=True)
class Cutting:
    """How pulses were cut from a record. None stands for unknown.

    With no trigger, the pulses are consecutive windows, or came ready cut.
    """

    window: int  # samples
    fs: float | None = None
    trigger: Trigger = None  # a level is in `unit`
    peak_place: int | None = None  # the peak's sample in the window, if it has a fixed one
    frame_length: int | None = None  # of the frames that they were cut from
    unit: str = ""
    channels: tuple[str, ...] = ()
    is_trigger_lost: bool = False  # The automatic trigger of format 2 cut them, and it is gone.

    def __post_init__(self) -> None:
        whole_number(self.window, "window", 1, MAX_PULSE_SAMPLES)
        if self.fs is not None:
            number(self.fs, "the sample rate fs")
        check_trigger(self.trigger)
        if self.trigger is not None or self.peak_place is not None:
            whole_number(self.peak_place, "peak_place", 0, self.window - 1)

    @property
    def level(self) -> float | None:
        """The trigger level, if there is a fixed one."""
        return None if self.trigger is None or self.trigger == "auto" else self.trigger

    @property
    def fixed_windows(self) -> bool:
        """Whether the pulses are consecutive windows of a record."""
        return (
            self.trigger is None
            and not self.is_trigger_lost
            and (self.frame_length or 0) > self.window
        )

    @property
    def ready_cut(self) -> bool:
        """Whether an instrument or the user cut the pulses, by a rule that is not known."""
        return self.trigger is None and not self.fixed_windows

    def require_rate(self, fs: float | None) -> None:
        if not same_rate(fs, self.fs):
            raise ValueError(
                f"the sample rate is {fs:g} Hz, but the training pulses' is {self.fs:g} Hz"
            )

    def require_unit(self, unit: str) -> None:
        if self.level and unit and self.unit and unit != self.unit:
            raise ValueError(
                f"the samples are in {unit}, but the trigger level is {self.level:g} {self.unit}"
            )

    def require_like(self, other: "Cutting") -> None:
        """Refuse another cutting if the difference could change the pulses' spectra."""
        if other.window != self.window:
            raise ValueError(f"pulse lengths differ: {other.window} and {self.window} samples")
        self.require_rate(other.fs)
        self.require_unit(other.unit)
        if not (self.ready_cut or other.ready_cut) and other.trigger != self.trigger:
            raise ValueError(f"trigger levels differ: {other.trigger} and {self.trigger}")


def common_cutting(cuttings: Sequence[Cutting]) -> Cutting:
    """The most complete of the cuttings, with any known sample rate. Refuses ones that differ."""
    fullest = max(cuttings, key=lambda c: (not c.ready_cut, c.fs is not None, bool(c.channels)))
    for other in cuttings:
        fullest.require_like(other)
    return replace(fullest, fs=next((c.fs for c in cuttings if c.fs), None))


def common_peak_place(places: NDArray[np.int64], window: int) -> int | None:
    """The sample at which a trigger has aligned the peaks, or None if they are not aligned.

    By chance, a quarter of the peaks would lie as close to it as is asked here.
    """
    middle = int(np.median(places))
    return middle if np.mean(abs(places - middle) <= window / 8) > 0.6 else None
