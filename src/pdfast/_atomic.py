"""Replace a file all at once, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Give a text file that takes the place of `path` if the block ends without an error."""
    # A device or a pipe, such as /dev/stdout, can only be written in place.
    in_place = os.path.exists(path) and not os.path.isfile(path)
    target = Path(os.path.realpath(path))
    if not in_place and not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    draft = target.with_name(f".pdfast-{uuid.uuid4().hex}")
    try:
        with open(
            path if in_place else draft,
            "w",
            encoding="utf-8",
            errors="backslashreplace",
            newline="",
        ) as file:
            yield file
            if in_place:
                return
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
