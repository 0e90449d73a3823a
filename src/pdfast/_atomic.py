"""Replace files all at once, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

FilePath = str | os.PathLike[str]


def is_stream(path: FilePath) -> bool:
    """A device or a pipe, such as /dev/stdout, can only be written in place."""
    return os.path.exists(path) and not os.path.isfile(path)


def draft_for(path: FilePath) -> Path:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    return target.with_name(f".pdfast-{uuid.uuid4().hex}")


@contextmanager
def replacing(path: FilePath) -> Iterator[TextIO]:
    """Give a text file that takes the place of `path` if the block ends without an error."""
    with replacing_together([path]) as [file]:
        yield file


@contextmanager
def replacing_together(paths: Sequence[FilePath]) -> Iterator[list[TextIO]]:
    """Like `replacing`, for several files. No file is replaced until all are on the disk."""
    drafts = {path: draft_for(path) for path in paths if not is_stream(path)}
    try:
        with ExitStack() as stack:
            files = [
                stack.enter_context(
                    open(
                        drafts.get(path, path),
                        "w",
                        encoding="utf-8",
                        errors="backslashreplace",
                        newline="",
                    )
                )
                for path in paths
            ]
            yield list(files)
            for path, file in zip(paths, files, strict=True):
                file.flush()
                if path in drafts:
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            if os.path.exists(path):
                shutil.copymode(path, draft)
        _replace_all(drafts)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _replace_all(drafts: Mapping[FilePath, Path]) -> None:
    """If one cannot be replaced, those before it are put back."""
    with ExitStack() as spares, ExitStack() as undoing:
        for number, (path, draft) in enumerate(drafts.items(), 1):
            target, spare = Path(os.path.realpath(path)), draft_for(path)
            spares.callback(spare.unlink, missing_ok=True)
            try:
                if target.exists() and number < len(drafts):
                    shutil.copy(target, spare)
                os.replace(draft, target)
            except OSError as error:
                raise OSError(error.errno, why_not(error), os.fspath(path)) from error
            undoing.callback(*((os.replace, spare, target) if spare.exists() else (target.unlink,)))
        undoing.pop_all()


def why_not(error: OSError) -> str:
    """Why a write failed. On Windows, a denied write may mean that the file is open elsewhere."""
    may_be_open = isinstance(error, PermissionError) and os.name == "nt"
    return f"{error.strerror}{' (close it, if another program has it open)' * may_be_open}"
