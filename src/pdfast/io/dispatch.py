"""Choose a file's reader, and give every reader the same checks and errors."""

import functools
import importlib
import os
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

from pdfast._releasing import releasing_on_error
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording, check_layout, checked_rate, with_rate
from pdfast.io.left_out import noting
from pdfast.io.pulse_list import PulseList
from pdfast.io.traces import in_native_order

_TEXT, _ROHDE_SCHWARZ = "text.reader", "binary.rohde_schwarz"
READERS = {
    ".npy": "binary.npy",
    ".npz": "binary.npz",
    ".mat": "binary.matlab",
    ".wfm": "binary.tektronix_wfm",
    ".isf": "binary.tektronix_isf",
    ".trc": "binary.lecroy",
    ".tdms": "binary.tdms",
    ".h5": "binary.hdf5",
    ".hdf5": "binary.hdf5",
    ".wav": "binary.wav",
    ".pd": "binary.omicron",
    ".ph": "binary.omicron",
    ".xlsx": "text.spreadsheet",
    ".parquet": "binary.parquet",
}
# Several makers share these extensions, so the first bytes decide.
_SIGNATURES = [
    (".bin", rb"(\xef\xbb\xbf)?<\?xml", _ROHDE_SCHWARZ),
    (".bin", rb"(AG|RG)\d\d", "binary.keysight_bin"),
    (".bin", rb"[\x00-\x06]\x00\x00\x00", "binary.siglent"),
    (".wfm", rb"\x02\x00\x00\x00|[\xa1\xa5]\xa5|\x01\xff\xff\xff", "binary.rigol_wfm"),
]
FORMATS = (
    "CSV or other text, .xlsx, .parquet, .npy, .npz, .mat, .wav, .wfm, .isf, .trc, .bin, .h5, "
    ".tdms, .PD"
)
COMTRADE_SETTINGS = (".cfg", ".CFG", ".cff", ".CFF")
# Imported module: (extra, package on PyPI)
_EXTRAS = {
    "h5py": ("hdf5", "h5py"),
    "lecroyscope": ("lecroy", "lecroyscope"),
    "nptdms": ("tdms", "nptdms"),
    "pyarrow": ("parquet", "pyarrow"),
    "python_calamine": ("excel", "python-calamine"),
    "RigolWFM": ("siglent", "RigolWFM"),
    "tm_data_types": ("tektronix", "tm-data-types"),
    "xdrlib": ("lecroy", "standard-xdrlib"),  # lecroyscope needs it, and Python 3.13 dropped it
}
# Two threads in catch_warnings at once can leave its filter in place for good.
WARNING_FILTERS = threading.Lock()


@releasing_on_error
def read(
    path: str | os.PathLike[str],
    *,
    fs: float | None = None,
    layout: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> Recording | Pulses:
    """Read a recording, or a file of pulses.

    Args:
        path: the file. Its extension chooses the reader, and an unknown one stands for text.
        fs: the sample rate in hertz. If the file states one too, they must agree within 0.1%.
        layout: how to take a 2-D table or array: "channels" (one a column) or "pulses" (one a
            row). By default .npy holds pulses, as does a table of more than 12 columns.
        columns: a name for each of a table's columns of numbers, in place of its header's, such
            as "phase,amplitude" or ["time_us", "CH1"]. A column named "-" is left out.

    Returns:
        Pulses if the file lists pulses with their phases, or with their times and sizes, and
        otherwise a Recording. Stated voltages are in volts, charges in picocoulombs, times in
        seconds and phases in degrees. What the file holds besides is named in `.left_out`, or in
        `.acquisition.left_out` of Pulses.

    Raises:
        ValueError: the file cannot be read without guessing. The message gives the cause.
        OSError: the file cannot be opened.
    """
    with reading(Path(path)) as reader, noting() as left_out:
        fs = checked_rate(fs)
        check_layout(layout)
        if columns is None:
            content = reader.read(Path(path), layout)
        elif hasattr(reader, "read_table"):
            names = columns.split(",") if isinstance(columns, str) else list(map(str, columns))
            content = reader.content_of(reader.read_table(Path(path)).named(names), layout)
        else:
            raise ValueError("columns can be named only in a table: text, .xlsx or .parquet")
        named = tuple(dict.fromkeys(left_out))
        if isinstance(content, PulseList):
            return content.pulses(fs).acquired(left_out=named)
        samples = in_native_order(content.samples)
        return with_rate(replace(content, samples=samples, left_out=named), fs)


def _reader_name(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(64)
    suffix = file.suffix.lower()
    if file.name.casefold().endswith(".wfm.bin"):
        return _ROHDE_SCHWARZ
    for shared, signature, name in _SIGNATURES:
        if suffix == shared and re.match(signature, start):
            return name
    return READERS.get(suffix, _TEXT)


@contextmanager
def reading(file: Path) -> Iterator[ModuleType]:
    """Yield the file's reader. Bad content in the block raises a ValueError that names the file."""
    name = _reader_name(file)  # From here on, an OSError from a library means bad content.
    try:
        if file.stat().st_size == 0:
            raise ValueError("the file is empty")
        _refuse_comtrade(file)
        # Infinity and NaN are refused by their value, not by a warning.
        with _library_errors(name, file.suffix), np.errstate(all="ignore"):
            yield _load_reader(name)
    except ValueError as error:
        raise ValueError(f"{file}: {' '.join(str(error).split())}") from error


def _refuse_comtrade(file: Path) -> None:
    """Refuse a COMTRADE record, known by its .cfg file. Its .dat alone would pass for a table."""
    if file.suffix.lower() not in (".dat", ".cfg", ".cff"):
        return
    for settings in filter(Path.is_file, map(file.with_suffix, COMTRADE_SETTINGS)):
        with settings.open("rb") as stream:
            if re.search(rb"(?im)^ *\d+ *, *\d+A *, *\d+D", stream.read(1024)):
                raise ValueError(
                    "a COMTRADE record from a relay or a fault recorder, which is sampled far too "
                    "slowly to show discharges: record with an oscilloscope or a PD instrument"
                )


@functools.cache
def _load_reader(name: str) -> ModuleType:
    # Some libraries warn on import, and some add warning filters, which this takes back.
    with WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        return importlib.import_module(f"pdfast.io.{name}")


@contextmanager
def _library_errors(reader: str, suffix: str) -> Iterator[None]:
    try:
        yield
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
        if reader == _TEXT:
            raise
        # The format libraries may raise any kind of error on a damaged file.
        raise ValueError(
            f"truncated, damaged or not a {suffix} file ({type(error).__name__}: {error})"
        ) from error
