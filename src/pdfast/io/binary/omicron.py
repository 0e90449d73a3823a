"""OMICRON's export of pulses: sizes and times in a .PD file, and phases in the .PH beside it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.io.folders import companions_of
from pdfast.io.pulse_list import PulseList

_RECORD = np.dtype([("size", "<f4"), ("time", "<f8")])
# The file does not say whether sizes are coulombs or volts. As a voltage, this would lie under
# the thermal noise of a PD instrument's input, so smaller sizes are charges.
_LEAST_VOLTAGE = 1e-7


def read(path: Path, layout: str | None) -> PulseList:
    if path.suffix.lower() == ".ph":
        raise ValueError("it holds phases alone: give the .PD file beside it")
    records = _records(path, _RECORD)
    size, time = records["size"].astype(np.float64), records["time"].astype(np.float64)
    if not (
        np.isfinite(size + time).all() and np.count_nonzero(np.diff(time) < 0) <= len(time) / 100
    ):
        raise ValueError("damaged or not an OMICRON export: its times do not rise")
    is_charge = np.median(np.abs(size)) < _LEAST_VOLTAGE
    columns = {"time_s": time, "amplitude": size * 1e12 if is_charge else size}
    for companion in companions_of(path):
        turns = _records(companion, np.dtype("<f8"))
        if len(turns) != len(records):
            raise ValueError(f"{companion.name} has {len(turns)} phases for {len(records)} pulses")
        if not ((turns >= 0) & (turns <= 1)).all():
            raise ValueError(f"damaged: the phases in {companion.name} are not from 0 to 1")
        columns["phase_deg"] = 360 * turns
    return PulseList(columns, unit="pC" if is_charge else "")


def _records(path: Path, dtype: np.dtype[Any]) -> NDArray[Any]:
    if path.stat().st_size % dtype.itemsize:
        raise ValueError(f"truncated: {path.name} ends inside a record of {dtype.itemsize} bytes")
    return np.fromfile(path, dtype)
