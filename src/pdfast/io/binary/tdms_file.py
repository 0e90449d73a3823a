"""Load a TDMS file through npTDMS, which would log a warning and read on where data is lost."""

import io
import logging
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nptdms import TdmsFile
from nptdms.log import log_manager

from pdfast.io.traces import mapped

_LEAD_IN = 28  # bytes
_BIG_ENDIAN = 1 << 6
_VERSIONS = (4712, 4713)
_TO_THE_END = 2**64 - 1  # A writer that is never closed leaves this as the last length.


class _BoundedFile(io.BufferedReader):
    """A file in which a damaged length cannot ask for more memory than the file has bytes."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._size = path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size and min(size, self._size))


def load(path: Path) -> Any:
    _check_segments(path)
    # Given an open file, npTDMS trusts no stale index file.
    with _BoundedFile(path) as stream, _silenced() as warnings:
        try:
            file = TdmsFile.read(stream, raw_timestamps=True)
        except (ValueError, NotImplementedError) as error:
            if "ExtendedFloat" not in str(error):
                raise
            raise ValueError(
                "it holds extended-precision numbers (EXT), which cannot be read: "
                "save them as DBL or SGL"
            ) from error
    # file_status tells of the last segment only, and a warning of any other.
    statuses = (file.file_status.channel_statuses or {}).values()
    if any(status.read_length < status.expected_length for status in statuses) or any(
        "not a multiple of the chunk size" in warning for warning in warnings
    ):
        raise ValueError("truncated: a segment ends inside its samples")
    return file


def _check_segments(path: Path) -> None:
    content, position = mapped(path), 0
    while position + _LEAD_IN <= len(content):
        order = ">" if content[position + 4] & _BIG_ENDIAN else "<"
        tag, version, length, settings = struct.unpack_from(order + "4s4xIQQ", content, position)
        if tag != b"TDSm" or version not in _VERSIONS:
            raise ValueError(f"damaged or not TDMS: no segment starts at byte {position}")
        position += _LEAD_IN
        position += max(len(content) - position, settings) if length == _TO_THE_END else length
    if position != len(content):
        raise ValueError("truncated: its last segment is incomplete")


@contextmanager
def _silenced() -> Iterator[list[str]]:
    """Collect the warnings that npTDMS would print. Those from other threads are still logged."""
    thread, loggers = threading.get_ident(), list(log_manager.loggers.values())

    warnings: list[str] = []

    def is_foreign(record: logging.LogRecord) -> bool:
        if is_ours := threading.get_ident() == thread:
            warnings.append(record.getMessage())
        return not is_ours

    for logger in loggers:
        logger.addFilter(is_foreign)
    try:
        yield warnings
    finally:
        for logger in loggers:
            logger.removeFilter(is_foreign)
