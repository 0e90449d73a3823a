"""Reads the small TOML files that users write: set-ups and reviews."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pdfast._atomic import FilePath

_MOST_BYTES = 2**20
# A text may have several lines, but none of them starts right after a drive's letter.
_LOST_BACKSLASH = re.compile(r"[\b\t\f\r]|\b[A-Za-z]:\n\S")
_QUOTE = r"Put a Windows path in single quotes, as 'D:\tests\bay4'"


@contextmanager
def toml_file(path: FilePath, what: str) -> Iterator[dict[str, Any]]:
    """Its keys and values. A ValueError in the block gains the name of the file."""
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is over 1 MB, which is too large for {what}")
        given = tomllib.loads(text := Path(path).read_text("utf-8-sig"))
        for key, value in _texts("", given):
            is_path = re.fullmatch(r"\S+\n\S+\.\w+", value)
            if is_path or _LOST_BACKSLASH.search(
                value.replace("\t", "\t" if "\\t" in text else " ")
            ):
                raise ValueError(f"a backslash in its {key} was taken for a control code. {_QUOTE}")
        yield given
    except UnicodeDecodeError:
        raise ValueError(f"{path}: {what} is text in UTF-8: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        advice = f". {_QUOTE}" if re.search("Unescaped|hex value", str(error)) else ""
        raise ValueError(f"{path}: it is not valid TOML: {error}{advice}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _texts(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for pair in value.items() if isinstance(value, dict) else ((key, one) for one in value):
            yield from _texts(*pair)
