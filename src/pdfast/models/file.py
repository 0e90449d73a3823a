"""The model file: a line with the format's version and a checksum, then JSON."""

import hashlib
import json
import os
import re

from sklearn.utils.validation import check_is_fitted

from pdfast._atomic import replacing
from pdfast.models.schema import Model, from_document, to_document

__all__ = ["Model", "load", "save"]

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2**29
_HEADER = re.compile(
    rb"pdfast-model ([1-9][0-9]{0,8})(?: sha256=([0-9a-f]{64})\r?\n|\s.*)", re.DOTALL
)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. A file already at `path` is replaced whole, or left as it was."""
    if not isinstance(model, Model):
        raise ValueError(
            f"only pdfast's detector and classifiers can be saved, not {type(model).__name__}"
        )
    check_is_fitted(model)
    body = json.dumps(to_document(model), allow_nan=False, separators=(",", ":"))
    if len(body) > MAX_FILE_BYTES:
        raise ValueError(
            f"the model takes {len(body):,} bytes, past the limit of {MAX_FILE_BYTES:,}"
        )
    checksum = hashlib.sha256(body.encode()).hexdigest()
    with replacing(path) as file:
        file.write(f"pdfast-model {FORMAT_VERSION} sha256={checksum}\n{body}\n")


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save` wrote. A file that is damaged, or no model, is a ValueError."""
    with open(path, "rb") as file:
        header = _HEADER.fullmatch(file.readline(200))
        if not header:
            raise ValueError(f"{path} is not a pdfast model, or its first line is damaged")
        if int(header[1]) > FORMAT_VERSION:
            raise ValueError(
                f"{path} is in model format {int(header[1])}, newer than the format "
                f"{FORMAT_VERSION} that this pdfast reads: upgrade pdfast"
            )
        if os.fstat(file.fileno()).st_size - file.tell() > MAX_FILE_BYTES + 2:
            raise ValueError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for a model")
        body = file.read().rstrip(b"\r\n")
    if hashlib.sha256(body).hexdigest().encode() != header[2]:
        raise ValueError(f"{path} is a damaged model: its checksum does not match")
    try:
        return from_document(json.loads(body))
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ValueError(f"{path} is a damaged model: {error!r}") from error
