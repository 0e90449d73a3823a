"""Saves and loads models and calibrations. A calibration needs no scikit-learn."""

from typing import TYPE_CHECKING, Any

from pdfast._atomic import FilePath
from pdfast.acquire.calibration import Calibration
from pdfast.acquire.calibration_file import holds_calibration, load_calibration, save_calibration

if TYPE_CHECKING:
    from pdfast.models.storage.decoder import Model


def save(model: "Model | Calibration", path: FilePath) -> None:
    """Write a fitted detector or classifier, or a calibration, to one text file.

    A file already at `path` is replaced whole, or left as it was. A subclass is saved as the
    class that it derives from, and `threads` is not saved.
    """
    if isinstance(model, Calibration):
        return save_calibration(model, path)
    from pdfast.models.storage.file import save_model

    return save_model(model, path)


def load(path: FilePath) -> Any:
    """Return the model or the calibration that `save`, of this release or an earlier one, wrote.

    A file that is damaged, or is neither, is a ValueError.
    """
    return loaded(path, only_scores=False)


def loaded(path: FilePath, *, only_scores: bool = True) -> Any:
    if holds_calibration(path):
        return load_calibration(path)
    from pdfast.models.storage.file import load_model

    return load_model(path, only_scores=only_scores)
