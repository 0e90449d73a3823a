"""What a file lists of its pulses, in seconds, degrees and one unit of size."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from numpy.typing import NDArray

from pdfast.data.pulses import Acquisition, Pulses
from pdfast.data.recording import require_same_rate
from pdfast.io.traces import in_native_order


@dataclass
class PulseList:
    """A file's list of pulses. Unlike Pulses, it may hold only phases, and get its rate later."""

    columns: dict[str, NDArray[Any]]  # Any of time_s, phase_deg and amplitude.
    waveforms: NDArray[Any] | None = None
    fs: float | None = None
    unit: str = ""
    channels: tuple[str, ...] = ()
    date: datetime | None = None
    is_counted: bool = False

    def pulses(self, fs: float | None) -> Pulses:
        if self.waveforms is None and "amplitude" not in self.columns:
            raise ValueError(
                "it names a phase, but no amplitude, charge or samples: name that column, as in "
                "--columns phase,amplitude, give the file as --phases beside a table of waveforms, "
                "or set the layout to 'channels'"
            )
        require_same_rate(self.fs, fs)
        return Pulses(
            None if self.waveforms is None else in_native_order(self.waveforms),
            fs=fs or self.fs,
            time_s=self.columns.get("time_s"),
            phase_deg=self.columns.get("phase_deg"),
            amplitude=self.columns.get("amplitude"),
            unit=self.unit,
            acquisition=Acquisition(
                channels=self.channels, date=self.date, is_counted=self.is_counted
            ),
        )
