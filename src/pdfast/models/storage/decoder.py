"""Build a fitted model from JSON values of the current format, and refuse invalid ones."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number, whole_number
from pdfast.data.cutting import Cutting
from pdfast.models.calibration import Calibration
from pdfast.models.noise_reference import NoiseReference, NoiseSamples, NoiseScores, background
from pdfast.models.plan import OneClassModel
from pdfast.models.protocol import PulseModel
from pdfast.models.storage.migration import Document
from pdfast.models.trained_detector import TrainedDetector
from pdfast.models.views import BandView, TransientView, View
from pdfast.spectrum import SIGMA_RANGE

if TYPE_CHECKING:  # The estimators load scikit-learn, so each is imported when it is needed.
    from pdfast.models.classifier import PairwiseClassifier
    from pdfast.models.pulse_classifier import PulseClassifier
    from pdfast.models.svc import Machine

Model: TypeAlias = "TrainedDetector | PairwiseClassifier"
SomeClassifier = TypeVar("SomeClassifier", bound="PulseClassifier")
SomeModel = TypeVar("SomeModel", bound=PulseModel)


def decode(document: Document, *, only_scores: bool) -> Model:
    if only_scores and document["kind"] == "NoiseDetector":
        return _trained(TrainedDetector(), document)
    parameters = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in document["parameters"].items()
    }
    return _DECODERS[document["kind"]](document, parameters)


def _detector(document: Document, parameters: Document) -> Model:
    from pdfast.models.detector import NoiseDetector

    return _trained(NoiseDetector(**parameters), document)


def _trained(model: TrainedDetector, document: Document) -> Model:
    models = tuple(_one_class(entry) for entry in document["models"])
    model.n_noise_ = whole_number(document["trained_on"], "trained_on", 1)
    model.strays_ = _floats(document["strays"], least=0).astype(np.intp)
    threshold = _calibration(document["calibration"], len(models))
    return _tried(model._adopt(models, threshold, _cutting(document), _noise(document["noise"])))


def _spectrum_classifier(document: Document, parameters: Document) -> Model:
    from pdfast.models.spectrum_classifier import SpectrumClassifier

    return _tried(_pulse_classifier(SpectrumClassifier(**parameters), document))


def _mirror_classifier(document: Document, parameters: Document) -> Model:
    from pdfast.models.mirror_classifier import FeatureChoice, MirrorClassifier

    model, entry = MirrorClassifier(**parameters), document["features"]
    frequencies, relevance = _floats(entry["frequencies"]), _floats(entry["relevance"])
    model._choose(FeatureChoice(entry["options"], frequencies, relevance))
    return _tried(_pulse_classifier(model, document))


def _pattern_classifier(document: Document, parameters: Document) -> Model:
    from pdfast.models.pattern_classifier import FEATURES, PatternClassifier

    machine, classes = _machine_and_classes(document)
    if machine.support.shape[1] != FEATURES:
        raise ValueError("the support vectors are no patterns")
    return PatternClassifier(**parameters)._adopt_machine(machine, classes)


_DECODERS: dict[str, Callable[[Document, Document], Model]] = {
    "NoiseDetector": _detector,
    "SpectrumClassifier": _spectrum_classifier,
    "MirrorClassifier": _mirror_classifier,
    "PatternClassifier": _pattern_classifier,
}


def _pulse_classifier(model: SomeClassifier, document: Document) -> SomeClassifier:
    machine, classes = _machine_and_classes(document)
    return model._adopt(machine, classes, _cutting(document), _noise(document["noise"]))


def _tried(model: SomeModel) -> SomeModel:
    """The kernels check that the parts fit each other."""
    ramp = np.arange(model.cutting_.window, dtype=np.float64)
    pulse = np.array([[ramp, -ramp]]) if model.channel_count == 2 else ramp[None]
    _floats(model.assess(pulse)[0])
    samples = model.noise_ and model.noise_.samples
    if samples and samples.background.shape != background(pulse).shape:
        raise ValueError("the noise's background does not fit the pulses")
    return model


def _cutting(document: Document) -> Cutting:
    entry = document["cutting"]
    length = entry["frame_length"]
    is_trigger_lost = entry["by_predictor"] is True
    return Cutting(
        entry["window"],
        entry["fs"],
        None if is_trigger_lost else entry["trigger"],
        entry["peak_place"],
        None if length is None else whole_number(length, "frame_length", 1),
        str(entry["unit"]),
        tuple(map(str, entry["channels"])),
        is_trigger_lost,
    )


def _noise(entry: Document | None) -> NoiseReference | None:
    if entry is None:
        return None
    scores, samples = entry["scores"], entry["samples"]
    far_level, landmark = _floats([scores["far_level"], scores["landmark"]]).tolist()
    share = number(scores["landmark_share"], "landmark_share", 0, 1)
    count = whole_number(scores["count"], "count", 1, 2**40)
    return NoiseReference(
        NoiseScores(_floats(scores["lowest"]), count, far_level, landmark, share),
        None if samples is None else _noise_samples(samples),
    )


def _noise_samples(entry: Document) -> NoiseSamples:
    rate = entry["pulse_rate"]
    return NoiseSamples(
        _floats(entry["background"], ndim=2, least=0),
        str(entry["unit"]),
        float(_floats(entry["busy_share"], ndim=0, least=0)),
        None if rate is None else number(rate, "pulse_rate"),
        np.array(entry["fingerprints"], np.uint32).reshape(-1),
        None if entry["shapes"] is None else _floats(entry["shapes"], ndim=2, least=0),
    )


def _floats(values: Any, *, ndim: int = 1, least: float = -np.inf) -> NDArray[np.float64]:
    array = np.array(values, dtype=np.float64)
    if array.ndim != ndim or not (np.isfinite(array) & (array >= least)).all():
        raise ValueError("an array has the wrong shape, or a value out of range")
    return array


def _positive(values: Any) -> NDArray[np.float64]:
    return _floats(values, least=5e-324)


def _view(entry: Document) -> View:
    name, gain = str(entry["name"]), _positive(entry["gain"])
    if entry["kind"] == "transient":
        return TransientView(name, gain, _floats(entry["filter"]))
    return BandView(name, gain, np.array(entry["edges"], np.int64))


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
    return Calibration(log_rho, spread, number(entry["false_alarm"], "false_alarm"))


def _machine_and_classes(document: Document) -> tuple["Machine", NDArray[Any]]:
    classes = _classes(document["classes"], document["class_type"])
    return _machine(document["machine"], len(classes)), classes


def _classes(names: list[Any], dtype: str) -> NDArray[Any]:
    if dtype != "U" and np.dtype(dtype).kind not in "biufO":
        raise ValueError(f"classes cannot be of type {dtype}")
    return np.array(names, dtype=dtype).reshape(len(names))


def _machine(entry: Document, classes: int) -> "Machine":
    from pdfast.models.svc import Machine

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
