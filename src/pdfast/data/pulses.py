"""Pulses as a plain value: waveforms or amplitudes, with each one's time and phase."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, NDArray

from pdfast._arguments import real_array
from pdfast._arrays import Floats
from pdfast.data.clipping import clipped_pulses
from pdfast.data.cutting import Cutting, common_cutting
from pdfast.data.measures import Columns, figures_of, measure
from pdfast.data.recording import LeftOut, checked_rate

COLUMNS = (
    *("time_s", "phase_deg", "voltage_v"),
    *("amplitude", "baseline", "height", "clipped", "frame", "sample"),
)
TRUE_PHASES = ("sync", "instrument")  # the origins of phases whose 0 is a zero crossing


@dataclass(frozen=True)
class Acquisition:
    """What is known of the capture that pulses came from. None stands for unknown.

    Attributes:
        channels: the name of the channel, or those of two loops.
        date: when it was recorded.
        duration_s: for how long the signal was watched.
        searched: how many samples the trigger searched.
        floor: the height at which the trigger was sure to take a steep pulse.
        phase_from: "sync" or "instrument", where phase 0 is the voltage's rising zero crossing;
            "hum" or "times", where it is arbitrary; or "" if there is no phase.
        mains_hz: the frequency that the phases follow.
        sync_name, sync_rms, sync_unit: the sync's channel or file, and its voltage.
        sync_guessed: whether that channel was chosen for looking like the mains.
        divider: the test voltage over the sync's.
        voltage_unit: of the test voltage: "V", or the sync's own unit if that is no voltage.
        phase_offset: the degrees by which this channel's voltage lags the sync.
        is_counted: whether they come from a pattern's cells, so that equal pulses are no copies.
        left_out: what else their file holds, which was not read.
    """

    channels: tuple[str, ...] = ()
    date: datetime | None = None
    duration_s: float | None = None
    searched: int = 0
    floor: float | None = None
    phase_from: Literal["sync", "instrument", "hum", "times", ""] = ""
    mains_hz: float | None = None
    sync_name: str = ""
    sync_rms: float | None = None
    sync_unit: str = ""
    sync_guessed: bool = False
    divider: float = 1
    voltage_unit: str = ""
    phase_offset: float = 0
    is_counted: bool = False
    left_out: tuple[LeftOut, ...] = ()


class Pulses(NDArrayOperatorsMixin):
    """Pulses, one a row. What is given is kept; the rest is measured from the waveforms, or NaN.

    Args:
        waveforms: (n, samples), or (n, 2, samples) for two loops. They are not copied.
        fs: their sample rate in hertz.
        time_s: (n,) seconds.
        phase_deg: (n,) degrees from the rising zero crossing of the voltage.
        amplitude: (n,) an instrument's own reading of each pulse, which is then its height too.
        unit: of the samples and amplitudes, such as "V" or "pC".
        acquisition: what else is known of the capture.

    Attributes:
        waveforms, fs, time_s, phase_deg, unit, acquisition: as given; an unknown value is NaN.
        voltage_v: the RMS of the test voltage, from a sync.
        amplitude: the sample at the peak, as recorded.
        baseline: the level that the signal has without the pulse.
        height: the peak's distance from the baseline, with the sign of the pulse's first lobe.
        clipped: whether the pulse reached the end of the instrument's range.
        frame, sample: where the peak lies in the recording.
        cutting: how the waveforms were cut, or None if there are none.

    A slice, a mask or an array of rows gives Pulses, and so do `np.vstack` and `np.concatenate`.
    One row's number gives its waveform. Arithmetic and `np.asarray` give a plain array.

    >>> pulses = Pulses(amplitude=[12.0, -30.0], phase_deg=[40, 220], unit="pC")
    >>> pulses[pulses.phase_deg > 180].height
    array([-30.])
    """

    waveforms: NDArray[Any] | None
    time_s: Floats
    phase_deg: Floats
    voltage_v: Floats
    amplitude: Floats
    baseline: Floats
    height: Floats
    clipped: NDArray[np.bool_]
    frame: NDArray[np.int64]
    sample: NDArray[np.int64]
    fs: float | None
    unit: str
    cutting: Cutting | None
    acquisition: Acquisition

    def __init__(
        self,
        waveforms: ArrayLike | None = None,
        *,
        fs: float | None = None,
        time_s: ArrayLike | None = None,
        phase_deg: ArrayLike | None = None,
        amplitude: ArrayLike | None = None,
        unit: str = "",
        acquisition: Acquisition = Acquisition(),
    ) -> None:
        fs, samples, cutting = checked_rate(fs), None, None
        if waveforms is not None:
            samples = _checked_waveforms(waveforms)
            count, columns = len(samples), measure(samples)
            columns["clipped"] = clipped_pulses(columns, figures_of(samples), samples)
            cutting = Cutting(samples.shape[-1], fs, unit=unit, channels=acquisition.channels)
        elif amplitude is not None:
            count = np.size(amplitude)
            columns = {
                "baseline": np.zeros(count),
                "clipped": np.zeros(count, bool),
                "sample": np.zeros(count, np.int64),
            }
        else:
            raise ValueError("Pulses need waveforms, or amplitudes, or both")
        if amplitude is not None:
            columns["amplitude"] = columns["height"] = _column(amplitude, "amplitude", count)
            if (unknown := np.isnan(columns["height"])).any():
                raise ValueError(f"the amplitude of row {np.argmax(unknown)} is NaN")
        if phase_deg is not None:
            acquisition = replace(acquisition, phase_from="instrument")
        vars(self).update(
            columns,
            waveforms=samples,
            time_s=_column(time_s, "time_s", count),
            phase_deg=_column(phase_deg, "phase_deg", count),
            voltage_v=np.full(count, np.nan),
            frame=np.arange(count),
            fs=fs,
            unit=unit,
            cutting=cutting,
            acquisition=acquisition,
        )

    @classmethod
    def of(cls, **attributes: Any) -> Self:
        """Build Pulses from all their attributes, unchecked, for code that measured them itself."""
        pulses = cls.__new__(cls)
        vars(pulses).update(attributes)
        return pulses

    @classmethod
    def of_windows(cls, columns: Columns, waveforms: NDArray[Any] | None, cutting: Cutting) -> Self:
        """Pulses from measured windows, with no phases and with times within their frames."""
        sample, unknown = columns["sample"], np.full(len(columns["sample"]), np.nan)
        measured = {name: columns[name] for name in COLUMNS if name in columns}
        return cls.of(
            **{
                "clipped": np.zeros(len(sample), bool),
                "phase_deg": unknown,
                "voltage_v": unknown.copy(),
            }
            | measured,
            time_s=sample / (cutting.fs or np.nan),
            waveforms=waveforms,
            fs=cutting.fs,
            unit=cutting.unit,
            cutting=cutting,
            acquisition=Acquisition(cutting.channels),
        )

    def with_(self, **changes: Any) -> Self:
        """The same pulses with other values for these attributes."""
        return self.of(**vars(self) | changes)

    def acquired(self, **changes: Any) -> Self:
        """The same pulses with other values for these fields of their `acquisition`."""
        return self.with_(acquisition=replace(self.acquisition, **changes))

    @property
    def duration_s(self) -> float | None:
        """The seconds for which the signal was observed, or else the span of the pulses' times."""
        times = self.time_s[np.isfinite(self.time_s)]
        return self.acquisition.duration_s or (float(np.ptp(times)) if len(times) else 0) or None

    @staticmethod
    def joined(parts: "Sequence[Pulses | ArrayLike]") -> "Pulses":
        """The rows of all the parts, in order. Refuses parts that were cut differently."""
        pulses = [p if isinstance(p, Pulses) else Pulses(np.atleast_2d(p)) for p in parts]
        first, waveforms, cutting = pulses[0], None, None
        if len(pulses) == 1:
            return first
        if any(part.cutting for part in pulses):
            cutting = common_cutting([part.cutting for part in pulses if part.cutting])
        if any(part.waveforms is not None for part in pulses):
            waveforms = np.concatenate([np.asarray(part) for part in pulses])
        durations = [part.acquisition.duration_s or np.nan for part in pulses]
        return first.with_(
            **{name: np.concatenate([getattr(part, name) for part in pulses]) for name in COLUMNS},
            waveforms=waveforms,
            cutting=cutting,
            fs=cutting.fs if cutting else first.fs,
            acquisition=replace(
                first.acquisition,
                duration_s=None if np.isnan(sum(durations)) else sum(durations),
                searched=sum(part.acquisition.searched for part in pulses),
            ),
        )

    def __len__(self) -> int:
        return len(self.height)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, tuple) and all(
            key is ... or (isinstance(key, slice) and key == slice(None)) for key in rows[1:]
        ):
            rows = rows[0]
        if isinstance(rows, tuple) or not (isinstance(rows, slice) or np.ndim(rows) == 1):
            return np.asarray(self)[rows]
        return self.with_(
            **{name: getattr(self, name)[rows] for name in COLUMNS},
            waveforms=None if self.waveforms is None else self.waveforms[rows],
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Pulses cannot be changed: make new ones with this {name}")

    def __repr__(self) -> str:
        kind = "amplitudes" if self.waveforms is None else f"waveforms of {self.shape[-1]} samples"
        return f"<Pulses: {len(self):,} {kind}>"

    # What follows lets NumPy and scikit-learn take Pulses for the array of their waveforms.

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self.waveforms is None:
            raise ValueError("these pulses have amplitudes but no waveforms")
        return np.array(self.waveforms, dtype, copy=copy)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter(np.asarray(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name) or self.waveforms is None:
            raise AttributeError(f"these Pulses have no attribute {name!r}")
        return getattr(self.waveforms, name)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:  # `pulses *= 2` binds the name to a new array.
            options["out"] = tuple(None if isinstance(x, Pulses) else x for x in options["out"])
        return getattr(ufunc, method)(*_plain(inputs), **options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        along_rows = len(inputs) == 1 and options in ({}, {"axis": 0})
        if function in (np.concatenate, np.vstack) and along_rows:
            return Pulses.joined(inputs[0])
        return function(*_plain(inputs), **{key: _plain(x) for key, x in options.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(map(_plain, value))
    return np.asarray(value) if isinstance(value, Pulses) else value


def _checked_waveforms(waveforms: ArrayLike) -> NDArray[Any]:
    samples = real_array(waveforms, "waveforms")
    if samples.shape[-1:] == (0,) or not (
        samples.ndim == 2 or (samples.ndim == 3 and samples.shape[1] == 2)
    ):
        raise ValueError(
            f"waveforms must have shape (n, samples) or (n, 2, samples), not {samples.shape}"
        )
    return samples


def _column(values: ArrayLike | None, name: str, count: int) -> Floats:
    if values is None:
        return np.full(count, np.nan)
    column = real_array(values, name).astype(np.float64)
    if column.shape != (count,):
        raise ValueError(
            f"{name} must hold one value for each of {count:,} pulses, not shape {column.shape}"
        )
    if (infinite := np.isinf(column)).any():
        raise ValueError(f"the {name} of row {np.argmax(infinite)} is infinite")
    return column
