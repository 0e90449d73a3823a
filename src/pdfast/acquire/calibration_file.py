"""A calibration as a small JSON file with a checksum. docs/model-file.md has the format."""

import hashlib
import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from pdfast._atomic import FilePath, replacing
from pdfast.acquire.calibration import Calibration

FORMAT_VERSION = 1
SIGNATURE = b'{"schema": "pdfast-calibration"'
_MOST_BYTES = 2**20


def holds_calibration(path: FilePath) -> bool:
    with open(path, "rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def save_calibration(calibration: Calibration, path: FilePath) -> None:
    values = asdict(calibration) | {"date": calibration.date and calibration.date.isoformat()}
    document = {"schema": "pdfast-calibration", "version": FORMAT_VERSION}
    document |= {"sha256": _checksum(values), "calibration": values}
    with replacing(path) as file:
        file.write(json.dumps(document, allow_nan=False) + "\n")


def load_calibration(path: FilePath) -> Calibration:
    with open(path, "rb") as file:
        text = file.read(_MOST_BYTES)
    try:
        document = json.loads(text)
        if document["version"] <= FORMAT_VERSION:
            if document["sha256"] != _checksum(values := document["calibration"]):
                raise ValueError("its checksum does not match")
            date = values["date"] and datetime.fromisoformat(values["date"])
            tuples = {name: tuple(values[name]) for name in ("band", "trace")}
            return Calibration(**values | tuples | {"date": date})
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise ValueError(f"{path} is a damaged calibration: {error}") from error
    raise ValueError(f"{path} is a calibration in a newer format: upgrade pdfast")


def _checksum(values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
