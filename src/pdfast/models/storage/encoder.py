"""A fitted model as JSON values. The keys are the file format: see docs/model-file.md."""

from functools import singledispatch
from typing import Any

import numpy as np

from pdfast.data.cutting import Cutting
from pdfast.models.classifier import PairwiseClassifier
from pdfast.models.detector import NoiseDetector
from pdfast.models.mirror_classifier import MirrorClassifier
from pdfast.models.noise_reference import NoiseReference
from pdfast.models.pattern_classifier import PatternClassifier
from pdfast.models.plan import OneClassModel
from pdfast.models.pulse_classifier import PulseClassifier
from pdfast.models.spectrum_classifier import SpectrumClassifier
from pdfast.models.storage.migration import Document
from pdfast.models.views import BandView

_SVC_PARAMETERS = ("sigma", "C", "max_train")
_WAVELET_PARAMETERS = ("fs", "band", "f_min", "f_max", "voices", "scale_window", "min_phase")


@singledispatch
def encode(model: object) -> Document:
    """Turn a model into JSON values. A subclass is saved as its pdfast base class."""
    raise ValueError(
        f"only pdfast's detector and classifiers can be saved, not {type(model).__name__}"
    )


@encode.register
def _detector(model: NoiseDetector) -> Document:
    names = ("false_alarm", "threshold", "sigma", "nu", "views", "max_train", "keep_strays")
    return {
        "kind": "NoiseDetector",
        "parameters": _parameters(model, names),
        "cutting": _cutting(model.cutting_),
        "noise": _noise(model.noise_),
        "models": [_one_class(one) for one in model.models_],
        "calibration": {
            "log_rho": model.calibration_.log_rho.tolist(),
            "spread": model.calibration_.spread.tolist(),
            "false_alarm": model.calibration_.false_alarm,
        },
        "trained_on": model.n_noise_,
        "strays": model.strays_.tolist(),
    }


@encode.register
def _spectrum_classifier(model: SpectrumClassifier) -> Document:
    return {"kind": "SpectrumClassifier"} | _pulse_classifier(model, ())


@encode.register
def _mirror_classifier(model: MirrorClassifier) -> Document:
    features = {
        "options": {name: _plain(model.features_.options[name]) for name in _WAVELET_PARAMETERS},
        "frequencies": model.features_.frequencies.tolist(),
        "relevance": model.features_.relevance.tolist(),
    }
    rest = _pulse_classifier(model, _WAVELET_PARAMETERS)
    return {"kind": "MirrorClassifier", **rest, "features": features}


@encode.register
def _pattern_classifier(model: PatternClassifier) -> Document:
    parameters = _parameters(model, _SVC_PARAMETERS)
    return {"kind": "PatternClassifier", "parameters": parameters} | _classifier(model)


def _pulse_classifier(model: PulseClassifier, own_parameters: tuple[str, ...]) -> Document:
    return {
        "parameters": _parameters(model, (*own_parameters, *_SVC_PARAMETERS, "pd_classes")),
        "cutting": _cutting(model.cutting_),
        "noise": _noise(model.noise_),
    } | _classifier(model)


def _classifier(model: PairwiseClassifier) -> Document:
    dtype, machine = model.classes_.dtype, model.machine_
    if dtype.kind not in "biufUO":
        raise ValueError(f"labels of type {dtype} cannot be saved: use text or numbers")
    return {
        "classes": _plain(model.classes_),
        # Text is stored without its width, which the names themselves give.
        "class_type": "U" if dtype.kind == "U" else dtype.name,
        "machine": {
            "support": machine.support.tolist(),
            "coefficients": machine.coefficients.tolist(),
            "rho": machine.rho.tolist(),
            "sigma": machine.sigma,
            "cost": machine.cost,
            "accuracy": machine.accuracy,
        },
    }


def _one_class(model: OneClassModel) -> Document:
    view = model.view
    own: Document = (
        {"kind": "bands", "edges": view.edges.tolist()}
        if isinstance(view, BandView)
        else {"kind": "transient", "filter": view.filter.tolist()}
    )
    return {
        "view": own | {"name": view.name, "gain": view.gain.tolist()},
        "support": model.support.tolist(),
        "alpha": model.alpha.tolist(),
        "sigma": model.sigma,
        "nu": model.nu,
    }


def _cutting(cutting: Cutting) -> Document:
    names = (
        "window",
        "fs",
        "trigger",
        "peak_place",
        "frame_length",
        "unit",
        "channels",
    )
    lost = {"trigger": "auto"} if cutting.is_trigger_lost else {}
    return _parameters(cutting, names) | lost | {"by_predictor": cutting.is_trigger_lost}


def _noise(noise: NoiseReference | None) -> Document | None:
    if noise is None:
        return None
    scores = _parameters(
        noise.scores, ("lowest", "count", "far_level", "landmark", "landmark_share")
    )
    names = ("background", "unit", "busy_share", "pulse_rate", "fingerprints", "shapes")
    return {"scores": scores, "samples": noise.samples and _parameters(noise.samples, names)}


def _parameters(holder: object, names: tuple[str, ...]) -> Document:
    return {name: _plain(getattr(holder, name)) for name in names}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return value.tolist()
    if isinstance(value, tuple | list | np.ndarray):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"{value!r} cannot be saved: use text or numbers")
