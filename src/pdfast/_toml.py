"""Reads the small TOML files that users write: set-ups and reviews."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pdfast._atomic import FilePath

_MOST_BYTES = 2**20


@contextmanager
def toml_file(path: FilePath, what: str) -> Iterator[dict[str, Any]]:
    """Its keys and values. A ValueError in the block gains the name of the file."""
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is over 1 MB, which is too large for {what}")
        yield tomllib.loads(Path(path).read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: {what} is text in UTF-8: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: it is not valid TOML: {error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
