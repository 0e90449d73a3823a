"""NumPy .npz archives, whose arrays are named as a .mat file's variables are."""

import zipfile
from pathlib import Path

import numpy as np

from pdfast._progress import report
from pdfast.data.recording import Recording
from pdfast.io.labels import Label
from pdfast.io.left_out import leave_out, leave_out_text, probed
from pdfast.io.pulse_list import PulseList
from pdfast.io.variables import Variables, from_variables


def read(path: Path, layout: str | None) -> Recording | PulseList:
    variables: Variables = {}
    with zipfile.ZipFile(path) as archive:
        for done, entry in enumerate(names := archive.namelist()):
            report(done / len(names))
            with archive.open(entry) as member:
                try:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                except ValueError as error:
                    raise ValueError(f"{entry!r} cannot be read: {error}") from error
            name, kind = entry.removesuffix(".npy"), array.dtype.kind
            if kind in "iufc" and array.size:
                variables[name] = array
            elif kind in "USM" and array.size == 1:
                variables[name] = array.astype(str).item()
            elif kind in "US":
                leave_out_text(Label(name), array.flat[probed(array.size)], array.size)
            elif array.size > 1:
                what = "records" if kind == "V" else array.dtype.name
                leave_out(name, f"an array of {what}", array.size * (kind == "V"))
    return from_variables(variables, layout)
