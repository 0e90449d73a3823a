"""NumPy .npy files, memory-mapped."""

from pathlib import Path

import numpy as np

from pdfast.data.recording import Recording
from pdfast.io.columns import MAX_CHANNELS

_MAX_COLUMNS = 64


def read(path: Path, layout: str | None) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "greater than file size" in str(error):
            raise ValueError("truncated: it holds fewer samples than it declares") from error
        raise
    if array.ndim == 2 and layout == "channels":
        # A few long rows can only be the channels themselves.
        in_rows = array.shape[0] <= MAX_CHANNELS and array.shape[1] > _MAX_COLUMNS
        return Recording((array if in_rows else array.T)[None])
    return Recording(array)
