"""NumPy .npy files, memory-mapped."""

from pathlib import Path

import numpy as np

from pdfast.io.recording import Recording


def read(path: Path, layout: str | None) -> Recording:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "greater than file size" in str(error):
            raise ValueError("truncated: it holds fewer samples than it declares") from error
        raise
    if array.ndim == 2 and layout == "channels":
        # Samples run along the longer axis, whichever way the array was saved.
        array = (array.T if array.shape[0] >= array.shape[1] else array)[None]
    return Recording(array)
