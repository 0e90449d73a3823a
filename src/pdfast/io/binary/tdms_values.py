"""A TDMS channel's values, with NI's scales applied."""

import re
from types import SimpleNamespace
from typing import Any

import numpy as np
from nptdms.scaling import get_scaling
from numpy.typing import NDArray

from pdfast.io.traces import BLOCK, float_type

# npTDMS gives unscaled values for any other.
_SCALES = re.compile(
    "Linear|Polynomial|Table|Add|Subtract|AdvancedAPI|RTD|Strain|Thermistor|Thermocouple"
)


def scaled_values(channel: Any, group: Any, file: Any) -> NDArray[Any]:
    owners = [channel.properties, group.properties, file.properties]
    for properties in owners:
        for name, kind in properties.items():
            is_due = (
                name.endswith("]_Scale_Type") and properties.get("NI_Scaling_Status") != "scaled"
            )
            if is_due and not _SCALES.fullmatch(str(kind)):
                raise ValueError(f"{channel.name!r} needs a scale that is not supported, {kind!r}")
    raw = channel.read_data(scaled=False)
    if (scaling := get_scaling(*owners)) is None:
        if isinstance(raw, dict):
            raise ValueError(f"{channel.name!r} holds DAQmx codes, and no scale for them")
        return raw
    # DAQmx keeps a channel's codes by scaler, and other writers as one array.
    scalers = raw if isinstance(raw, dict) else {None: raw}

    def scale(codes: dict[Any, NDArray[Any]]) -> NDArray[Any]:
        return scaling.scale(SimpleNamespace(data=codes.get(None), scaler_data=codes))

    zero, one = scale({name: np.arange(2, dtype=codes.dtype) for name, codes in scalers.items()})
    if zero.dtype.kind != "f":
        return scale(scalers)
    values = np.empty(len(channel), float_type(np.result_type(*scalers.values()), one - zero, zero))
    for start in range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        values[block] = scale({name: codes[block] for name, codes in scalers.items()})
    return values
