"""Choose a file's reader, and hold every reader to the same promises."""

import functools
import importlib
import os
import threading
import warnings
from pathlib import Path
from types import ModuleType

import numpy as np

from pdfast.data.recording import Recording, checked_rate, with_rate

_READERS = {
    ".npy": "npy",
    ".mat": "matlab",
    ".wfm": "tektronix",
    ".trc": "lecroy",
    ".tdms": "tdms",
}
# Imported module: (extra, package on PyPI)
_EXTRAS = {
    "h5py": ("matlab", "h5py"),
    "lecroyscope": ("lecroy", "lecroyscope"),
    "nptdms": ("tdms", "nptdms"),
    "tm_data_types": ("tektronix", "tm-data-types"),
    "xdrlib": ("lecroy", "standard-xdrlib"),  # lecroyscope needs it, and Python 3.13 dropped it
}
# Two threads in catch_warnings at once can leave its filter in place for good.
WARNING_FILTERS = threading.Lock()


def read(
    path: str | os.PathLike[str], *, fs: float | None = None, layout: str | None = None
) -> Recording:
    """Read a .npy, .mat, .wfm, .trc or .tdms file; any other name is read as a text table.

    Args:
        path: the file.
        fs: the sample rate in hertz. If the file gives one too, they must agree within 0.1%.
        layout: how to take a 2-D table or array: "channels" (one a column) or "pulses" (one a
            row). By default .npy holds pulses, as does a table of more than 12 columns.

    Raises:
        ValueError: the file cannot be read without guessing. The message gives the cause.
        OSError: the file cannot be opened.
    """
    file = Path(path)
    file.open("rb").close()  # from here on, an OSError is a library's word for bad content
    try:
        fs = checked_rate(fs)
        if layout not in (None, "channels", "pulses"):
            raise ValueError(f"layout must be 'channels' or 'pulses', not {layout!r}")
        if file.stat().st_size == 0:
            raise ValueError("the file is empty")
        return with_rate(_read_format(file, layout), fs)
    except ValueError as error:
        raise ValueError(f"{file}: {' '.join(str(error).split())}") from error


@functools.cache
def _load_reader(name: str) -> ModuleType:
    # Some libraries warn on import, and some add warning filters, which this takes back.
    with WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        return importlib.import_module(f"pdfast.io.{name}")


def _read_format(file: Path, layout: str | None) -> Recording:
    reader = _READERS.get(file.suffix.lower(), "text")
    try:
        with np.errstate(all="ignore"):  # inf and NaN are refused by value, not by a warning
            return _load_reader(reader).read(file, layout)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _EXTRAS:
            raise
        extra, package = _EXTRAS[module]
        raise ValueError(
            f'reading it needs {package}: run `pip install ".[{extra}]"` in the pdfast checkout, '
            f"or `pip install {package}`"
        ) from error
    except (ValueError, ImportError):
        raise
    except Exception as error:
        if reader == "text":
            raise
        # The format libraries meet a damaged file with whatever error comes first.
        raise ValueError(
            f"truncated, damaged or not a {file.suffix} file ({type(error).__name__}: {error})"
        ) from error
