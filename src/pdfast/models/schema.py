"""A fitted model as JSON values, and back. The keys are the file format: see docs/model-file.md."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number
from pdfast.models.calibration import Calibration
from pdfast.models.detector import NoiseDetector
from pdfast.models.mirror_classifier import FeatureChoice, MirrorClassifier
from pdfast.models.one_class import OneClassModel
from pdfast.models.spectrum_classifier import SpectrumClassifier
from pdfast.models.svc import Machine
from pdfast.models.views import BandView, TransientView, View
from pdfast.pulses import Cutting
from pdfast.spectrum import SIGMA_RANGE
from pdfast.verdict import NoiseTail

Model = NoiseDetector | SpectrumClassifier | MirrorClassifier
Document = dict[str, Any]

_KINDS = {kind.__name__: kind for kind in (NoiseDetector, SpectrumClassifier, MirrorClassifier)}


def to_document(model: Model) -> Document:
    kind = next(name for name, kind in _KINDS.items() if isinstance(model, kind))
    document = {"kind": kind, "parameters": model.get_params(), "cutting": model.cutting_}
    if isinstance(model, NoiseDetector):
        return _plain(document | {"models": model.models_, "calibration": model.calibration_})
    if model.classes_.dtype.kind not in "biufUO":
        raise ValueError(
            f"labels of type {model.classes_.dtype} cannot be saved: use text or numbers"
        )
    # Text is stored without its width, which the names themselves give.
    dtype = "U" if model.classes_.dtype.kind == "U" else model.classes_.dtype.name
    document |= {
        "classes": model.classes_,
        "class_type": dtype,
        "machine": model.machine_,
        "tail": model.noise_tail_,
    }
    if isinstance(model, MirrorClassifier):
        document["features"] = model.features_
    return _plain(document)


def _plain(value: Any) -> Any:
    if isinstance(value, View):  # The file gives both kinds the same keys.
        blank: Document = {"name": "", "gain": [], "edges": [], "filter": []}
        return _plain(blank | vars(value))
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return value.tolist()
    if isinstance(value, tuple | list | np.ndarray):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"{value!r} cannot be saved: use text or numbers")


def from_document(document: Document) -> Model:
    parameters: Document = {
        k: tuple(v) if isinstance(v, list) else v for k, v in document["parameters"].items()
    }
    model: Model = _KINDS[document["kind"]](**parameters)
    cutting = Cutting(**document["cutting"] | {"channels": tuple(document["cutting"]["channels"])})
    if isinstance(model, NoiseDetector):
        models = tuple(_one_class(entry) for entry in document["models"])
        model._adopt(models, _calibration(document["calibration"], len(models)), cutting)
    else:
        classes = _classes(document["classes"], document["class_type"])
        tail = None if document["tail"] is None else _tail(document["tail"])
        model._adopt(_machine(document["machine"], len(classes)), tail, classes, cutting)
    if isinstance(model, MirrorClassifier):
        entry = document["features"]
        model._choose(
            FeatureChoice(
                entry["options"], _floats(entry["frequencies"]), _floats(entry["relevance"])
            )
        )

    # The kernels check that the parts fit each other.
    ramp = np.arange(cutting.window, dtype=np.float64)
    scores, _ = model.assess(np.array([[ramp, -ramp]]) if model.channel_count == 2 else ramp[None])
    _floats(scores)
    return model


def _floats(values: Any, *, ndim: int = 1, least: float = -np.inf) -> NDArray[np.float64]:
    array = np.array(values, dtype=np.float64)
    if array.ndim != ndim or not (np.isfinite(array) & (array >= least)).all():
        raise ValueError("an array has the wrong shape, or a value out of range")
    return array


def _positive(values: Any) -> NDArray[np.float64]:
    return _floats(values, least=5e-324)


def _view(entry: Document) -> View:
    name, gain = str(entry["name"]), _positive(entry["gain"])
    edges, error_filter = np.array(entry["edges"], np.int64), _floats(entry["filter"])
    if error_filter.size:
        return TransientView(name, gain, error_filter)
    return BandView(name, gain, edges)


def _one_class(entry: Document) -> OneClassModel:
    return OneClassModel(
        _view(entry["view"]),
        _floats(entry["support"], ndim=2, least=0),
        _positive(entry["alpha"]),
        number(entry["sigma"], "sigma", *SIGMA_RANGE),
        number(entry["nu"], "nu"),
    )


def _calibration(entry: Document, views: int) -> Calibration:
    log_rho, spread = (
        _floats(entry["log_rho"]).reshape(views),
        _positive(entry["spread"]).reshape(views),
    )
    return Calibration(
        log_rho, spread, number(entry["false_alarm"], "false_alarm"), _tail(entry["tail"])
    )


def _tail(entry: Document) -> NoiseTail:
    return NoiseTail(_floats(entry["lowest"]), int(entry["count"]))


def _classes(names: list[Any], dtype: str) -> NDArray[Any]:
    if dtype != "U" and np.dtype(dtype).kind not in "biufO":
        raise ValueError(f"classes cannot be of type {dtype}")
    return np.array(names, dtype=dtype).reshape(len(names))


def _machine(entry: Document, classes: int) -> Machine:
    pairs = classes * (classes - 1) // 2
    support = _floats(entry["support"], ndim=2, least=0)
    return Machine(
        support,
        _floats(entry["coefficients"], ndim=2).reshape(pairs, len(support)),
        _floats(entry["rho"]).reshape(pairs),
        number(entry["sigma"], "sigma", *SIGMA_RANGE),
        number(entry["cost"], "C"),
        float(entry["accuracy"]),
    )
