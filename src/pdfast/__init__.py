"""Tell partial discharges from noise in high-voltage equipment.

Importing this loads NumPy alone. Models, readers and plots load when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pdfast._core import instruction_set, instruction_sets
from pdfast.spectrum import kl_divergence, kl_kernel, psd
from pdfast.wavelet import coherence, cwt, mirror_features, xwt

if TYPE_CHECKING:
    from pdfast import plots, simulate
    from pdfast.acquire.calibration import Calibration
    from pdfast.data.pulses import Pulses
    from pdfast.data.recording import Recording
    from pdfast.io import read
    from pdfast.models.detector import NoiseDetector
    from pdfast.models.features import MirrorFeatures, SpectrumFeatures
    from pdfast.models.mirror_classifier import MirrorClassifier
    from pdfast.models.pattern_classifier import PatternClassifier
    from pdfast.models.spectrum_classifier import SpectrumClassifier
    from pdfast.pipeline.calibrator import charge_scale
    from pdfast.pipeline.cut import cut
    from pdfast.pipeline.diagnose import diagnose, scan
    from pdfast.pipeline.files import diagnose_files, scan_files
    from pdfast.pipeline.saving import load, save
    from pdfast.pipeline.scanner import Scanner
    from pdfast.report.explorer import write_explorer
    from pdfast.report.page import write_report
    from pdfast.series.history import History
    from pdfast.series.survey import survey

__version__ = "0.4.0"

__all__ = [
    "Calibration",
    "History",
    "MirrorClassifier",
    "MirrorFeatures",
    "NoiseDetector",
    "PatternClassifier",
    "Pulses",
    "Recording",
    "Scanner",
    "SpectrumClassifier",
    "SpectrumFeatures",
    "charge_scale",
    "coherence",
    "cut",
    "cwt",
    "diagnose",
    "diagnose_files",
    "instruction_set",
    "instruction_sets",
    "kl_divergence",
    "kl_kernel",
    "load",
    "mirror_features",
    "plots",
    "psd",
    "read",
    "save",
    "scan",
    "scan_files",
    "simulate",
    "survey",
    "write_explorer",
    "write_report",
    "xwt",
]

_LAZY_NAMES = {
    "data.pulses": ("Pulses",),
    "data.recording": ("Recording",),
    "pipeline.calibrator": ("charge_scale",),
    "pipeline.diagnose": ("diagnose", "scan"),
    "pipeline.files": ("diagnose_files", "scan_files"),
    "pipeline.scanner": ("Scanner",),
    "pipeline.cut": ("cut",),
    "series.survey": ("survey",),
    "series.history": ("History",),
    "io": ("read",),
    "models.detector": ("NoiseDetector",),
    "models.features": ("MirrorFeatures", "SpectrumFeatures"),
    "models.mirror_classifier": ("MirrorClassifier",),
    "models.pattern_classifier": ("PatternClassifier",),
    "models.spectrum_classifier": ("SpectrumClassifier",),
    "pipeline.saving": ("load", "save"),
    "acquire.calibration": ("Calibration",),
    "report.explorer": ("write_explorer",),
    "report.page": ("write_report",),
}


def __getattr__(name: str) -> Any:
    if name in ("plots", "simulate"):
        return import_module(f"pdfast.{name}")
    for module, names in _LAZY_NAMES.items():
        if name in names:
            return getattr(import_module(f"pdfast.{module}"), name)
    raise AttributeError(f"module 'pdfast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
