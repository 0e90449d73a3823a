"""Pulses that remember how they were cut, so that a model can cut other records the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast import _core
from pdfast._arguments import MAX_PULSE_SAMPLES, number, same_rate, whole_number

MIN_PULSE_SAMPLES = 8  # four bins besides DC


@dataclass(frozen=True)
class Cutting:
    """How pulses were taken from a recording. None stands for unknown, or for no trigger."""

    window: int  # samples
    fs: float | None = None
    trigger: float | None = None  # in `unit`
    peak_place: int | None = None  # the peak's sample in the window, if it has a fixed one
    frame_length: int | None = None  # of the frames that they were cut from
    unit: str = ""
    channels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        whole_number(self.window, "window", 1, MAX_PULSE_SAMPLES)
        if self.fs is not None:
            number(self.fs, "the sample rate fs")
        if self.trigger is not None:
            number(self.trigger, "trigger")
        if self.trigger is not None or self.peak_place is not None:
            whole_number(self.peak_place, "peak_place", 0, self.window - 1)

    @property
    def fixed_windows(self) -> bool:
        """Whether they are consecutive windows of a record."""
        return self.trigger is None and (self.frame_length or 0) > self.window

    def require_rate(self, fs: float | None) -> None:
        if not same_rate(fs, self.fs):
            raise ValueError(
                f"the sample rate is {fs:g} Hz, but the training pulses' is {self.fs:g} Hz"
            )

    def require_unit(self, unit: str) -> None:
        if self.trigger is not None and unit and self.unit and unit != self.unit:
            raise ValueError(
                f"the samples are in {unit}, but the trigger level is {self.trigger:g} {self.unit}"
            )

    def require_like(self, other: "Cutting") -> None:
        """Refuse pulses whose spectra could differ from these for the way they were cut."""
        if other.window != self.window:
            raise ValueError(f"pulse lengths differ: {other.window} and {self.window} samples")
        self.require_rate(other.fs)
        self.require_unit(other.unit)
        # Ready-cut pulses may have come from any trigger.
        were_cut = all(c.trigger is not None or c.fixed_windows for c in (self, other))
        if were_cut and other.trigger != self.trigger:
            raise ValueError(f"trigger levels differ: {other.trigger} and {self.trigger}")


class AnnotatedArray(np.ndarray):
    """An array whose attributes survive pickling."""

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray.view, (np.asarray(self), type(self)), vars(self)

    def __setstate__(self, attributes: Any) -> None:
        vars(self).update(attributes)


class Pulses(AnnotatedArray):
    """An array (n, window), or (n, 2, window), with `.cutting`, which slicing and joining keep."""

    cutting: Cutting | None

    @classmethod
    def of(cls, samples: NDArray[Any], cutting: Cutting | None) -> "Pulses":
        pulses = samples.view(cls)
        pulses.cutting = cutting
        return pulses

    @classmethod
    def joined(
        cls, parts: Sequence[Any], *rest: Any, how: Any = np.concatenate, **options: Any
    ) -> "Pulses":
        """Refuses parts that were cut differently."""
        cutting = common_cutting(parts)
        samples = how([np.asarray(part) for part in parts], *rest, **options)
        return cls.of(samples, cutting if cutting and samples.shape[-1] == cutting.window else None)

    def __array_finalize__(self, source: Any) -> None:
        cutting = getattr(source, "cutting", None)
        self.cutting = cutting if cutting and self.shape[-1:] == (cutting.window,) else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context)

    def __array_function__(
        self, func: Any, types: Iterable[type], args: Iterable[Any], kwargs: Any
    ) -> Any:
        if func in (np.concatenate, np.vstack) and args:
            return Pulses.joined(*args, how=func, **kwargs)
        return super().__array_function__(func, types, args, kwargs)


def common_cutting(parts: Sequence[Any]) -> Cutting | None:
    known = [part.cutting for part in parts if isinstance(part, Pulses) and part.cutting]
    if not known:
        return None
    fullest = max(known, key=lambda c: (c.trigger is not None, c.fs is not None, c.fixed_windows))
    for other in known:
        fullest.require_like(other)
    return replace(fullest, fs=next((c.fs for c in known if c.fs), None))


def training_cutting(given: object, samples: NDArray[Any]) -> Cutting:
    """The cutting that `given` carries, completed by what its `samples` show."""
    carried = given.cutting if isinstance(given, Pulses) else None
    cutting = carried or Cutting(samples.shape[-1])
    if cutting.trigger is not None or cutting.fixed_windows:
        return cutting
    some = samples[:: len(samples) // 1000 + 1]
    places, _ = _core.window_peaks(some if some.ndim == 2 else some[:, 0], 1)
    return replace(cutting, peak_place=common_peak_place(places, cutting.window))


def common_peak_place(places: NDArray[np.int64], window: int) -> int | None:
    """Where the peaks gather, as a trigger makes them. By chance, a quarter lie this close."""
    middle = int(np.median(places))
    return middle if np.mean(abs(places - middle) <= window / 8) > 0.6 else None
