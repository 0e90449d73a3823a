"""The share of a job that is done. Each step reports only its own progress, from 0 to 1."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[float], object]

_LISTENER: ContextVar[Progress | None] = ContextVar("listener", default=None)


def report(done: float) -> None:
    """Report the share of the current step that is done."""
    if listener := _LISTENER.get():
        listener(min(done, 1))


def is_watched() -> bool:
    return _LISTENER.get() is not None


def unwatched(done: float) -> None:
    """A listener that ignores progress."""


@contextmanager
def reporting_to(listener: Progress | None) -> Iterator[None]:
    """Send this thread's progress to `listener` within the block. None keeps the current one."""
    reached = 0.0

    def rising(done: float) -> None:
        nonlocal reached
        if listener and done > reached:
            listener(reached := done)

    with _listening(rising if listener else _LISTENER.get()):
        yield
        report(1)


@contextmanager
def step(start: float, end: float) -> Iterator[None]:
    """Map this block's progress onto the range from `start` to `end` of the enclosing step."""
    outer = _LISTENER.get()
    with _listening(outer and (lambda done: outer(start + done * (end - start)))):
        yield
    report(end)


@contextmanager
def _listening(listener: Progress | None) -> Iterator[None]:
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)
