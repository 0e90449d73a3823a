"""The numeric arrays and strings of a .mat file, with struct fields named "struct.field"."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.io.matlab_v5_check import check_structure

Variable = tuple[str, NDArray[Any] | str]
_MAX_DEPTH = 8
_MAX_COMPRESSION = 1100  # deflate's limit is 1032 to 1


def load_variables(path: Path) -> dict[str, NDArray[Any] | str]:
    with path.open("rb") as file:
        version = scipy.io.matlab.matfile_version(file)[0]  # 0, 1, 2 are v4, v5, v7.3
        if version == 2:
            import h5py

            with h5py.File(file) as root:
                return dict(_from_hdf5("", root, path.stat().st_size * _MAX_COMPRESSION, 0))
    stored = path.read_bytes()  # in memory, a damaged length cannot ask for gigabytes
    if version == 1:
        check_structure(stored)
    with WARNING_FILTERS, warnings.catch_warnings():
        # SciPy warns, and skips the variable. The host's other warnings stay as they are.
        warnings.filterwarnings("error", module=r"scipy\.io|pdfast\.io")
        warnings.filterwarnings("ignore", 'Duplicate variable name "None"')  # MATLAB objects
        content = scipy.io.loadmat(io.BytesIO(stored))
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


def _from_hdf5(prefix: str, group: Any, max_bytes: int, depth: int) -> Iterator[Variable]:
    for name in group:
        if name.startswith("#") or type(group.get(name, getlink=True)).__name__ != "HardLink":
            continue
        node = group[name]
        kind = np.bytes_(node.attrs.get("MATLAB_class", b"double")).decode()
        if not hasattr(node, "dtype"):
            if depth < _MAX_DEPTH and "MATLAB_sparse" not in node.attrs:
                yield from _from_hdf5(f"{prefix}{name}.", node, max_bytes, depth + 1)
        elif node.nbytes > max_bytes or node.external or node.is_virtual:
            raise ValueError(f"damaged: {name!r} is larger than the file can hold")
        elif node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs:
            continue
        elif kind == "char":
            yield prefix + name, node[()].astype("<u2").tobytes().decode("utf-16-le", "replace")
        elif node.dtype.kind in "iufc" or node.dtype.names == ("real", "imag"):
            yield prefix + name, np.asarray(node[()]).T  # HDF5 lists MATLAB's axes backwards
