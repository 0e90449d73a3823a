"""What the commands write to the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO


def _one_line(text: str) -> str:
    """Escape line breaks and control codes, which names from files may hold."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _encodable(text: str, stream: TextIO) -> str:
    """Escape what a console or a pipe cannot encode. A micro sign then becomes a "u"."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not "\N{MICRO SIGN}".encode(encoding, "ignore"):
        text = text.replace("\N{MICRO SIGN}", "u")
    return text.encode(encoding, "backslashreplace").decode(encoding)


def say(text: str = "") -> None:
    print(_encodable(_one_line(text), sys.stdout))


def complain(text: str) -> None:
    print(f"pdfast: error: {_encodable(_one_line(text), sys.stderr)}", file=sys.stderr)


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or "out of memory"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], object]]:
    """Yield a function that takes the share done. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, desc=title, bar_format=layout, leave=False) as bar:
        yield lambda done: bar.update(done - bar.n)
