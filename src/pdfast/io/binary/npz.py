"""NumPy .npz archives, whose arrays are named as a .mat file's variables are."""

import zipfile
from pathlib import Path

import numpy as np

from pdfast._progress import report
from pdfast.data.recording import Recording
from pdfast.io.pulse_list import PulseList
from pdfast.io.variables import Variables, from_variables


def read(path: Path, layout: str | None) -> Recording | PulseList:
    variables: Variables = {}
    with zipfile.ZipFile(path) as archive:
        for done, name in enumerate(names := archive.namelist()):
            report(done / len(names))
            with archive.open(name) as member:
                try:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                except ValueError as error:
                    raise ValueError(f"{name!r} cannot be read: {error}") from error
            if array.dtype.kind in "iufc" and array.size:
                variables[name.removesuffix(".npy")] = array
            elif array.dtype.kind in "USM" and array.size == 1:
                variables[name.removesuffix(".npy")] = array.astype(str).item()
    return from_variables(variables, layout)
