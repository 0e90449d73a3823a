"""NumPy .npy files, memory-mapped."""

from pathlib import Path

import numpy as np

from pdfast.data.recording import Recording, recording_of
from pdfast.io.cells import refuse_matrix_of_counts
from pdfast.io.waveform_rows import refuse_foreign_columns


def read(path: Path, layout: str | None) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "greater than file size" in str(error):
            raise ValueError("truncated: it holds fewer samples than it declares") from error
        raise
    recording = recording_of(array, None, layout)
    if array.ndim == 2 and layout is None:
        refuse_matrix_of_counts(array)
    if array.ndim == 2 and layout != "channels":
        refuse_foreign_columns(array, layout)
    return recording
