"""The share of a job that is done. Each step reports its own share, and knows of no other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[float], object]

_LISTENER: ContextVar[Progress | None] = ContextVar("listener", default=None)


def report(done: float) -> None:
    """This share of the step that is under way is done."""
    if listener := _LISTENER.get():
        listener(min(done, 1))


def is_watched() -> bool:
    return _LISTENER.get() is not None


def unwatched(done: float) -> None:
    """For a job whose progress nobody asked for."""


@contextmanager
def reporting_to(listener: Progress | None) -> Iterator[None]:
    """In this block, and on this thread. With None, any listener that there is goes on."""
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
    """What this block reports lies between these shares of the step around it."""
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
