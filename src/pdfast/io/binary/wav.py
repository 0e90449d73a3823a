"""WAV files, whose samples have no unit."""

import io
import mmap
import re
import struct
import warnings
from pathlib import Path

import scipy.io.wavfile

from pdfast.data.recording import Recording
from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.io.left_out import leave_out
from pdfast.io.traces import codes_at, mapped

# What a writer declares while it does not know the length yet.
_UNKNOWN_SIZES = {*range(0x7FFFEF00, 0x7FFFF001), 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF}


def read(path: Path, layout: str | None) -> Recording:
    source = _closed(path)
    with WARNING_FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore", scipy.io.wavfile.WavFileWarning)  # A maker's own chunks.
        warnings.filterwarnings("error", "Reached EOF", scipy.io.wavfile.WavFileWarning)
        fs, samples = scipy.io.wavfile.read(source)
    return Recording(samples if samples.ndim == 1 else samples.T[None], fs)


def _closed(path: Path) -> Path | io.BytesIO:
    """With the true length, if its writer never closed it. Refuses a truncated file."""
    content = mapped(path)
    if content[:4] not in (b"RIFF", b"RIFX"):
        return path
    order, position, frame = "<" if content[:4] == b"RIFF" else ">", 12, 1
    while (chunk := _chunk_at(content, position, order))[0] != b"data":
        codes_at(content, position + 8, "u1", chunk[1])
        if chunk[0] == b"fmt ":
            [frame] = struct.unpack_from(order + "H", content, position + 20)
        position += 8 + chunk[1] + chunk[1] % 2
    start, size = position + 8, chunk[1]
    held = len(content) - start
    if size not in _UNKNOWN_SIZES or size <= held:
        codes_at(content, start, "u1", size)
        end = start + size + size % 2
        if _holds_no_samples(content[end : end + 2**16], len(content) - end, order):
            if content[end : end + 4] == content[:4]:
                leave_out("", "another WAV file at its end", (len(content) - end) // frame)
            [whole] = struct.unpack_from(order + "I", content, 4)
            if start + size <= whole + 8 <= len(content) + 1:
                return path
            held = size
    if (tags := content.rfind(b"LIST", max(start, len(content) - 2**16), start + held - 4)) > 0:
        is_last = struct.unpack_from(order + "I", content, tags + 4)[0] == start + held - tags - 8
        held = tags - start if is_last else held
    mended = bytearray(content[: start + held // frame * frame])
    struct.pack_into(order + "I", mended, 4, len(mended) - 8)
    struct.pack_into(order + "I", mended, position + 4, len(mended) - start)
    return io.BytesIO(mended)


def _chunk_at(content: mmap.mmap, position: int, order: str) -> tuple[bytes, int]:
    if position + 8 > len(content):
        raise ValueError("truncated: it ends before its samples begin")
    return struct.unpack_from(order + "4sI", content, position)


def _holds_no_samples(start: bytes, length: int, order: str) -> bool:
    """Whether what follows the declared samples is padding, a tag or another chunk."""
    if length == len(start) and not start.strip(b"\0"):
        return True
    is_named = re.match(rb"(?s)[ -~]{4}.{4}", start)
    is_chunk = is_named and struct.unpack_from(order + "I", start, 4)[0] <= length - 8
    return bool(is_chunk or length <= 0 or start.startswith((b"TAG", b"ID3", b"LIST")))
