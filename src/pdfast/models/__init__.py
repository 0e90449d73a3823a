"""The estimators, and their files."""

from pdfast.models.detector import NoiseDetector
from pdfast.models.features import MirrorFeatures, SpectrumFeatures
from pdfast.models.file import Model, load, save
from pdfast.models.mirror_classifier import MirrorClassifier
from pdfast.models.spectrum_classifier import SpectrumClassifier

__all__ = [
    "MirrorClassifier",
    "MirrorFeatures",
    "Model",
    "NoiseDetector",
    "SpectrumClassifier",
    "SpectrumFeatures",
    "load",
    "save",
]
