"""Checks, before any work, that each output can be written and will destroy nothing."""

import os
import re
from collections.abc import Iterable, Mapping

from pdfast._atomic import draft_for, is_stream, why_not
from pdfast.acquire.calibration_file import SIGNATURE

# How each kind of file that pdfast writes begins.
_SIGNATURES = {
    "model": rb"pdfast-model \d",
    "calibration": re.escape(SIGNATURE),
    "events file": rb"time_s,phase_deg,amplitude,score,label,baseline,frame,sample,file\b",
    "report": rb"(?s)<!DOCTYPE html>.*pdfast report</title>",
    "page to explore": rb"(?s)<!DOCTYPE html>.*pdfast explorer</title>",
    "JSON file": rb'\{\s*"schema": "pdfast-diagnosis"',
    "file of alarms": rb'\{"schema": "pdfast-alarm"',
}
_SIGNATURE_BYTES = 2**14


def require_writable(
    outputs: Mapping[str, str | None], inputs: Iterable[str | None], overwrite: bool
) -> None:
    """Refuse an output that cannot be written safely. `outputs` has each kind's path."""
    taken = {_identity(path) for path in inputs if path}
    for kind, path in outputs.items():
        if path is None:
            continue
        if os.path.isdir(path) or not path:
            raise ValueError(f"cannot write {path}: it is a folder")
        if is_stream(path):
            continue
        if _identity(path) in taken:
            raise ValueError(f"cannot write {path}: it is also an input, or another output")
        taken.add(_identity(path))
        _try_writing(path)
        if os.path.exists(path) and not overwrite and not _is_ours(path, kind):
            raise ValueError(
                f"will not replace {path}, which is not a pdfast {kind}: "
                "give the output another name, or add --overwrite"
            )


def _identity(path: str) -> object:
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _is_ours(path: str, kind: str) -> bool:
    """Whether pdfast wrote it as this kind of file. An empty file may be replaced too."""
    with open(path, "rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    return not start or bool(re.match(_SIGNATURES[kind], start))


def _try_writing(path: str) -> None:
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise ValueError(f"cannot write {path}: it is read-only")
    draft = draft_for(path)
    try:
        if os.path.exists(path):
            open(path, "r+b").close()  # On Windows this fails while a spreadsheet has it open.
        draft.touch()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {why_not(error)}") from error
    finally:
        if draft.exists():
            draft.unlink()
