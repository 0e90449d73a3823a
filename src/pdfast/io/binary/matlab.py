"""MATLAB .mat files: their numeric arrays and strings, and those in the fields of structs."""

import math
import mmap
import sys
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
from pdfast.io.left_out import leave_out
from pdfast.io.pulse_list import PulseList
from pdfast.io.traces import mapped, text_of
from pdfast.io.variables import Variables, from_variables

Variable = tuple[str, NDArray[Any] | str]
_MAX_DEPTH = 8
_UNREAD, _LOGICAL = "a cell, struct or sparse array, or an object", "true/false values"


def read(path: Path, layout: str | None) -> Recording | PulseList:
    return from_variables(_load_variables(path), layout)


def _load_variables(path: Path) -> Variables:
    with path.open("rb") as file:
        version = scipy.io.matlab.matfile_version(file)[0]  # 0, 1, 2 are v4, v5, v7.3
        if version == 2:
            import h5py

            with h5py.File(file) as root:
                return dict(_from_hdf5("", root, 0, _referred_to(root)))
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
    if (objects := content.get("__function_workspace__")) is not None:
        leave_out("", "MATLAB objects, such as a table", objects.nbytes // 8)
    named = [(name, v) for name, v in content.items() if name[:2] != "__" and name != "None"]
    return dict(variable for name, value in named for variable in _from_v5(name, value))


def _from_v5(name: str, value: Any) -> Iterator[Variable]:
    if type(value) is not np.ndarray:
        leave_out(name, _UNREAD, _numbers_in(value))
    elif not value.size:
        return
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _from_v5(f"{name}.{field}", value[field].item())
    elif value.dtype.kind == "U" and value.size == 1:
        yield name, str(value.item())
    elif value.dtype.kind in "iufc":
        yield name, value
    elif value.dtype.kind in "OV":
        leave_out(name, _UNREAD, _numbers_in(value))
    elif value.size > 1:
        leave_out(name, "text" if value.dtype.kind == "U" else _LOGICAL)


def _numbers_in(value: Any) -> int:
    if value.dtype.names:
        return sum(_numbers_in(value[field]) for field in value.dtype.names)
    if value.dtype.kind == "O":
        return sum(_numbers_in(part) for part in value.flat if hasattr(part, "dtype"))
    return math.prod(value.shape) * (value.dtype.kind in "iufc")


def _referred_to(root: Any) -> int:
    """How many numbers version 7.3 keeps apart, for all its cells, struct arrays and objects."""
    sizes = list[int]()
    if (kept := members(root).get("#refs#")) is not None:
        kept.visititems(lambda _, node: sizes.append(getattr(node, "size", 0) or 0))
    return sum(sizes)


def _from_hdf5(prefix: str, group: Any, depth: int, referred: int) -> Iterator[Variable]:
    for name, node in members(group).items():
        if name.startswith("#") or node.attrs.get("MATLAB_empty"):
            continue
        kind = np.bytes_(node.attrs.get("MATLAB_class", b"double")).decode()
        if "MATLAB_sparse" in node.attrs or depth == _MAX_DEPTH:
            leave_out(prefix + name, _UNREAD, sys.maxsize)
        elif not hasattr(node, "dtype"):
            yield from _from_hdf5(f"{prefix}{name}.", node, depth + 1, referred)
        elif kind == "logical":
            leave_out(prefix + name, _LOGICAL)
        elif "MATLAB_object_decode" in node.attrs or node.dtype.kind == "O":
            leave_out(prefix + name, _UNREAD, referred)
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
