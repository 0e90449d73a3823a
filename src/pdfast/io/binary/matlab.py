"""MATLAB .mat files: their numeric arrays and strings, and those in the fields of structs."""

import mmap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.binary.hdf5_checks import members, stored_in_file
from pdfast.io.binary.matlab_v5_check import checked_has_complex
from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.io.pulse_list import PulseList
from pdfast.io.traces import mapped, text_of
from pdfast.io.variables import Variables, from_variables

Variable = tuple[str, NDArray[Any] | str]
_MAX_DEPTH = 8


def read(path: Path, layout: str | None) -> Recording | PulseList:
    return from_variables(_load_variables(path), layout)


def _load_variables(path: Path) -> Variables:
    with path.open("rb") as file:
        version = scipy.io.matlab.matfile_version(file)[0]  # 0, 1, 2 are v4, v5, v7.3
        if version == 2:
            import h5py

            with h5py.File(file) as root:
                return dict(_from_hdf5("", root, 0))
    stored = mapped(path)  # From a map, a damaged length cannot ask for gigabytes.
    try:
        return _from_map(stored, version)
    finally:
        # SciPy keeps the map in a reference cycle. A view that an error holds is freed with it.
        with suppress(BufferError):
            stored.close()


def _from_map(stored: mmap.mmap, version: int) -> Variables:
    has_complex = version == 1 and checked_has_complex(stored)
    with WARNING_FILTERS, warnings.catch_warnings():
        # SciPy warns, and skips the variable. The caller's other warnings stay as they are.
        warnings.filterwarnings("error", module=r"scipy\.io|pdfast\.io")
        warnings.filterwarnings("ignore", 'Duplicate variable name "None"')  # MATLAB objects
        warnings.filterwarnings("ignore", category=np.exceptions.ComplexWarning)
        # MATLAB stores whole-valued doubles as narrow integers, and mat_dtype gives them back.
        variables = _flattened(scipy.io.loadmat(stored, mat_dtype=True))
        if has_complex:  # mat_dtype also drops imaginary parts.
            as_stored = _flattened(scipy.io.loadmat(stored))
            variables |= {name: a for name, a in as_stored.items() if np.iscomplexobj(a)}
    # The header's date is that of saving, which is the capture's only if the scope saved it.
    if b"Tek Waveform Writer" in (header := stored[:116]):
        variables.setdefault("date", text_of(header).partition("Created on")[2])
    return variables


def _flattened(content: dict[str, Any]) -> Variables:
    named = ((name, value) for name, value in content.items() if not name.startswith("__"))
    return dict(variable for name, value in named for variable in _from_v5(name, value))


def _from_v5(name: str, value: Any) -> Iterator[Variable]:
    if type(value) is not np.ndarray or not value.size:
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _from_v5(f"{name}.{field}", value[field].item())
    elif value.dtype.kind == "U":
        yield name, str(value.flat[0])
    elif value.dtype.kind in "iufc":
        yield name, value


def _from_hdf5(prefix: str, group: Any, depth: int) -> Iterator[Variable]:
    for name, node in members(group).items():
        if name.startswith("#"):
            continue
        kind = np.bytes_(node.attrs.get("MATLAB_class", b"double")).decode()
        if not hasattr(node, "dtype"):
            if depth < _MAX_DEPTH and "MATLAB_sparse" not in node.attrs:
                yield from _from_hdf5(f"{prefix}{name}.", node, depth + 1)
        elif (
            kind == "logical"
            or node.attrs.get("MATLAB_empty")
            or "MATLAB_object_decode" in node.attrs
        ):
            continue
        elif kind == "char":
            yield (
                prefix + name,
                stored_in_file(node)[()].astype("<u2").tobytes().decode("utf-16-le", "replace"),
            )
        elif node.dtype.kind in "iufc" or node.dtype.names == ("real", "imag"):
            yield (
                prefix + name,
                np.asarray(stored_in_file(node)[()]).T,
            )  # HDF5 lists MATLAB's axes backwards
