"""Callbacks that take the share of a job that is done."""

from collections.abc import Callable

Progress = Callable[[float], object]


def unwatched(done: float) -> None:
    """For a job whose progress nobody asked for."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """For one of `count` equal parts of a job."""
    return lambda done: progress((index + done) / count)
