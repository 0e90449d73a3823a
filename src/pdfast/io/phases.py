"""The phases that belong to the rows of a table of waveforms, from a file of their own."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._releasing import releasing_on_error
from pdfast.data.recording import Recording
from pdfast.io.dispatch import reading
from pdfast.io.labels import Column, Label
from pdfast.io.pulse_columns import degrees_of, pulse_list_of
from pdfast.io.pulse_list import PulseList
from pdfast.io.settings import Settings
from pdfast.io.timebase import counts, is_ramp

_ASK_HEADER = "add a header that names the columns, such as amplitude,phase_deg"


@releasing_on_error
def read_phases(path: str | os.PathLike[str]) -> dict[str, NDArray[np.float64]]:
    """Read one phase for each pulse, with its amplitude and time where the file has them.

    Args:
        path: a file of pulses, a table whose header names a phase, or a table with no header that
            holds phases in degrees, alone or beside amplitudes.

    Returns:
        "phase_deg" in degrees, and perhaps "time_s" in seconds and "amplitude". Amplitudes are in
        volts or picocoulombs if the file states such a unit, and otherwise as written.

    Raises:
        ValueError: it is not certain which column is the phase, or what its unit is.
        OSError: the file cannot be opened.
    """
    file = Path(path)
    with reading(file) as reader:
        if hasattr(reader, "read_table"):
            table = reader.read_table(file)
            found = _among_columns(table.columns, table.settings)
        elif isinstance(content := reader.read(file, "channels"), PulseList):
            found = content.columns
        else:
            found = _among_columns(_columns_of(content), Settings())
        if "phase_deg" not in found:
            raise ValueError("it holds no phases")
        for name, values in found.items():
            if not (finite := np.isfinite(values)).all():
                raise ValueError(f"the {name} at data row {np.argmin(finite) + 1} is not finite")
        return {name: np.array(values, np.float64) for name, values in found.items()}


def _columns_of(recording: Recording) -> list[Column]:
    if len(recording.samples) > 1 or recording.fs:
        raise ValueError("it is a recording, not a list of phases")
    names = ["" if name.isdigit() else name for name in recording.channels]
    return list(zip(map(Label, names), recording.samples[0], strict=True))


def _among_columns(columns: list[Column], settings: Settings) -> dict[str, NDArray[Any]]:
    if any(label.is_phase for label, _ in columns):
        if pulses := pulse_list_of(columns, settings, "pulses"):
            return pulses.columns
        raise ValueError("it is a recording or a spectrum, not a list of phases")
    if len(columns) > 1 and counts(columns[0][1]):
        columns = columns[1:]
    if any(label.unit or label.is_amplitude or label.is_time for label, _ in columns):
        raise ValueError("its header names no phase: head that column phase_deg or phase_rad")
    if len(columns) == 1:
        return {"phase_deg": degrees_of(*columns[0])}
    unnamed = [values for _, values in columns]
    candidates = [values for values in unnamed if _may_be_phase(values)]
    if len(unnamed) != 2 or len(candidates) != 1:
        raise ValueError(f"its values do not show which column is the phase: {_ASK_HEADER}")
    other = next(values for values in unnamed if values is not candidates[0])
    if is_ramp(other):
        raise ValueError(f"the column beside the phases may be a time: {_ASK_HEADER}")
    return {"phase_deg": degrees_of(Label(), candidates[0]), "amplitude": other}


def _may_be_phase(values: NDArray[Any]) -> bool:
    """Whether the values could be phases in degrees, in radians, or as a share of the cycle."""
    low, high = float(values.min()), float(values.max())
    if math.isnan(low) or max(-low, high) > 360 or high - low > 360:
        return False
    return max(-low, high) > 1 or (low >= 0 and high > 0.5)
