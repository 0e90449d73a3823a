"""The model file: a line with the format's version and a checksum, then JSON."""

import hashlib
import json
import os
import re

from pdfast._atomic import replacing
from pdfast.models.storage.decoder import Model, decode
from pdfast.models.storage.migration import migrated

FORMAT_VERSION = 3
MAX_FILE_BYTES = 2**29
_HEADER = re.compile(
    rb"pdfast-model ([1-9][0-9]{0,8})(?: sha256=([0-9a-f]{64})\r?\n|\s.*)", re.DOTALL
)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    from sklearn.utils.validation import check_is_fitted

    from pdfast.models.classifier import PairwiseClassifier
    from pdfast.models.detector import NoiseDetector
    from pdfast.models.storage.encoder import encode

    if isinstance(model, NoiseDetector | PairwiseClassifier):
        check_is_fitted(model)
    body = json.dumps(encode(model), allow_nan=False, separators=(",", ":"))
    if len(body) > MAX_FILE_BYTES:
        raise ValueError(
            f"the model takes {len(body):,} bytes, past the limit of {MAX_FILE_BYTES:,}"
        )
    checksum = hashlib.sha256(body.encode()).hexdigest()
    with replacing(path) as file:
        file.write(f"pdfast-model {FORMAT_VERSION} sha256={checksum}\n{body}\n")


def load_model(path: str | os.PathLike[str], *, only_scores: bool = False) -> Model:
    """With `only_scores`, a detector is no estimator. That saves a second of imports."""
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
        return decode(migrated(json.loads(body), int(header[1])), only_scores=only_scores)
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ValueError(f"{path} is a damaged model: {error!r}") from error
