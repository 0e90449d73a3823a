"""WAV files, whose samples have no unit."""

import struct
import warnings
from pathlib import Path

import scipy.io.wavfile

from pdfast.data.recording import Recording
from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.io.traces import codes_at, mapped


def read(path: Path, layout: str | None) -> Recording:
    _check_length(path)
    with WARNING_FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore", scipy.io.wavfile.WavFileWarning)  # A maker's own chunks.
        warnings.filterwarnings("error", "Reached EOF", scipy.io.wavfile.WavFileWarning)
        fs, samples = scipy.io.wavfile.read(path)
    return Recording(samples if samples.ndim == 1 else samples.T[None], fs)


def _check_length(path: Path) -> None:
    """Refuse a truncated file. SciPy reads what there is, however many samples are declared."""
    content = mapped(path)
    if content[:4] not in (b"RIFF", b"RIFX"):
        return
    position, form = 12, "<4sI" if content[:4] == b"RIFF" else ">4sI"
    while True:
        name, size = struct.unpack_from(form, content, position)
        codes_at(content, position + 8, "u1", size)
        if name == b"data":
            return
        position += 8 + size + size % 2
