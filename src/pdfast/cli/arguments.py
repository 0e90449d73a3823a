"""Checks and conversions of arguments that several commands take."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path


def channels(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def require_writable(outputs: Sequence[str | None], inputs: Iterable[str]) -> None:
    """Before any work: each output needs a folder, and may not take another file's place."""
    taken = {os.path.realpath(path) for path in inputs}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise ValueError(f"cannot write {path}: it is also an input, or another output")
        if os.path.isdir(path) or not Path(path).absolute().parent.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")
        taken.add(os.path.realpath(path))
