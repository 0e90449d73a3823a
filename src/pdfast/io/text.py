"""CSV and other text exports."""

import dataclasses
from pathlib import Path

import numpy as np

from pdfast.data.recording import Recording
from pdfast.io.columns import from_table
from pdfast.io.text_header import read_header
from pdfast.io.text_table import read_table


def read(path: Path, layout: str | None) -> Recording:
    with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
        table = read_table(file)
    labels, settings = read_header(table)
    recording = from_table(table.values, labels, settings, layout)
    if table.has_decimals:
        return recording
    units = (
        unit or ("counts" if np.array_equal(channel, np.rint(channel)) else "")
        for unit, channel in zip(recording.units, recording.samples.swapaxes(0, 1), strict=True)
    )
    return dataclasses.replace(recording, units=tuple(units))
