"""Releases mapped files, which Windows keeps locked for as long as anything refers to them."""

import functools
import mmap
import os
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def releasing_on_error(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Drop the traceback of an error about a file, since its frames would keep the file mapped."""

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        outer = sys.exception()  # The caller may be handling an error of its own.
        try:
            return function(*arguments, **options)
        except (OSError, ValueError) as error:
            cause: BaseException | None = error
            has_file = any(
                isinstance(a, str | os.PathLike) for a in (*arguments, *options.values())
            )
            while has_file and cause and cause is not outer:
                cause.__traceback__ = None
                cause = cause.__cause__ or cause.__context__
            raise

    return call


def unmapped(array: NDArray[Any]) -> NDArray[Any]:
    """A copy if it is a view of a mapped file, and otherwise the array itself."""
    base: Any = array
    while isinstance(base, np.ndarray):
        base = base.base
    return np.array(array) if isinstance(base, mmap.mmap) else array
