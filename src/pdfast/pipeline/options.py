"""One `Setup` from keywords, a dict or a TOML file."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pdfast
from pdfast._arguments import number
from pdfast._atomic import FilePath
from pdfast._toml import toml_file
from pdfast.acquire.calibration import Calibration, Scales
from pdfast.models.protocol import require_fitted
from pdfast.pipeline.calibrator import calibrations_for
from pdfast.pipeline.saving import loaded
from pdfast.review.edits import review_of
from pdfast.setup import CUTTING, Setup

SetupSource = Setup | Mapping[str, Any] | FilePath | None

_CALIBRATOR = ("calibrator", "charge_pc", "band")
OPTIONS = (*(f.name for f in fields(Setup) if f.metadata.get("is_option", True)), *_CALIBRATOR)
_PATHS = ("model", "kinds", "review", "calibrator", "pc_per_unit", "phases", "sync")


def options_of(setup: SetupSource, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a set-up and of keywords together, as they were given."""
    for name in overrides.keys() - OPTIONS:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    if isinstance(setup, str | os.PathLike):
        with toml_file(setup, "a set-up") as given:
            options = _beside(Path(setup).absolute().parent, _known(given))
    elif isinstance(setup, Mapping | Setup | None):
        options = dict(vars(setup)) if isinstance(setup, Setup) else _known(setup or {})
    else:
        raise ValueError(f"setup takes a dict or a TOML file, not {type(setup).__name__}")
    # Either way of calibrating replaces the other.
    is_replaced = "pc_per_unit" in overrides or overrides.get("calibrator", "") is None
    for name in _CALIBRATOR * is_replaced:
        options.pop(name, None)
    if overrides.get("calibrator") is not None:
        options.pop("pc_per_unit", None)
    return options | dict(overrides)


def setup_of(setup: SetupSource, overrides: Mapping[str, Any]) -> Setup:
    """For a diagnosis. It reads the models, the review and the calibrator that they name."""
    options = options_of(setup, overrides)
    calibrator, charge, band = (options.pop(name, None) for name in _CALIBRATOR)
    for name in ("model", "kinds"):
        if isinstance(options.get(name), str | os.PathLike):
            options[name] = loaded(options[name], only_scores=name == "model")
    if options.get("review") is not None:
        options["review"] = review_of(options["review"])
    options["pc_per_unit"] = scale = _scales(options.get("pc_per_unit"))
    checked = Setup(**options)
    _check_models(checked)
    if (calibrator is None) != (charge is None):
        raise ValueError("calibrator (--calibrator) and charge_pc (--charge) go together")
    if calibrator is None:
        if band is not None:
            raise ValueError("band (--band) is that of a calibration: give its calibrator too")
        return checked
    if scale is not None:
        raise ValueError("give a calibrator or pc_per_unit, not both")
    return replace(checked, pc_per_unit=calibrations_for(checked, calibrator, charge, band))


def cutting_setup_of(setup: SetupSource, overrides: Mapping[str, Any]) -> Setup:
    """For `cut`, which ignores the options for judging and has no trigger by default."""
    for name in overrides.keys() - CUTTING:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    options = {
        name: value for name, value in options_of(setup, overrides).items() if name in CUTTING
    }
    options.setdefault("trigger", None)
    return Setup(**options)


def _known(given: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in OPTIONS:
            raise ValueError(f"a set-up has no option {name!r}: it takes {', '.join(OPTIONS)}")
    return dict(given)


def _beside(folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    """With paths from this folder. A sync that is no file there is the name of a channel."""

    def anchored(value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [anchored(one, name) for one in value]
        path = folder / os.path.expanduser(value) if isinstance(value, str) else None
        return path if path and (name != "sync" or os.path.isfile(path)) else value

    return options | {name: anchored(options[name], name) for name in _PATHS if name in options}


def _scales(given: Any) -> Scales:
    """A plain number, or calibrations and their files."""
    if not isinstance(given, Calibration | str | os.PathLike | list | tuple):
        return None if given is None else number(given, "pc_per_unit")
    each = given if isinstance(given, list | tuple) else [given]
    scales: list[Any] = [loaded(one) if isinstance(one, str | os.PathLike) else one for one in each]
    if not scales or not all(isinstance(one, Calibration) for one in scales):
        raise ValueError(
            "pc_per_unit takes a number, a calibration or its file, or a list of calibrations"
        )
    return tuple(scales)


def _check_models(setup: Setup) -> None:
    model, kinds = setup.model, setup.kinds
    if kinds is not None and not (
        isinstance(kinds, pdfast.PatternClassifier) and hasattr(kinds, "classes_")
    ):
        raise ValueError(f"kinds takes a fitted PatternClassifier, not {type(kinds).__name__}")
    if model is None:
        if setup.trigger is None:
            raise ValueError("without a model, trigger must be 'auto' or a level")
        return
    require_fitted(model)
    trained = model.cutting_
    if setup.trigger not in ("auto", trained.trigger) or setup.window not in (None, trained.window):
        raise ValueError(
            "a model cuts a capture as its training pulses were: give no trigger or window"
        )
