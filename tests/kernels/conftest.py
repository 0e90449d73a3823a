import numpy as np
import pytest


@pytest.fixture
def layouts():
    """Gives arrays equal to the one passed, each laid out differently in memory."""

    def make(array):
        unaligned = np.ndarray(array.shape, array.dtype, bytearray(array.nbytes + 1), offset=1)
        unaligned[...] = array
        read_only = array.copy()
        read_only.flags.writeable = False
        return [
            unaligned,
            read_only,
            np.asfortranarray(array),
            array[::-1].copy()[::-1],
            array[..., ::-1].copy()[..., ::-1],
            np.repeat(array, 3, axis=-1)[..., ::3],
        ]

    return make
