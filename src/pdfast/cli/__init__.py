"""The command line. It is the only part of pdfast that prints."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from pdfast.cli.parser import build_parser
from pdfast.cli.terminal import complain, message_of

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_MODULES = {
    "calibrate": "calibrating",
    "demo": "demo",
    "detect": "judging",
    "diagnose": "judging",
    "fit": "training",
    "history": "histories",
    "info": "info",
    "recalibrate": "training",
    "survey": "judging",
    "train": "training",
    "watch": "watching",
}


class _Terminated(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, which stops the workers and removes the drafts."""


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Looking for cycles would take a sixth of a short job.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    arguments = build_parser().parse_args(argv)
    try:
        with _unwinding_on_sigterm():
            # Loaded only now, so that --help is quick.
            commands = import_module(f"pdfast.cli.{_MODULES[arguments.command]}")
            return getattr(commands, arguments.command)(arguments) or 0
    except (OSError, ValueError, MemoryError) as error:
        complain(message_of(error))
        return 1
    except KeyboardInterrupt as stop:
        print("pdfast: interrupted", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    def stop(number: int, frame: object) -> NoReturn:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
