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
    from pdfast.io import Recording, read
    from pdfast.models import (
        MirrorClassifier,
        MirrorFeatures,
        NoiseDetector,
        SpectrumClassifier,
        SpectrumFeatures,
        load,
        save,
    )
    from pdfast.report.page import write_report
    from pdfast.scanning import Scanner, cut, scan, scan_files

__version__ = "0.1.0"

__all__ = [
    "MirrorClassifier",
    "MirrorFeatures",
    "NoiseDetector",
    "Recording",
    "Scanner",
    "SpectrumClassifier",
    "SpectrumFeatures",
    "coherence",
    "cut",
    "cwt",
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
    "write_report",
    "xwt",
]

_LAZY_NAMES = {
    "io": ("Recording", "read"),
    "models": (
        "MirrorClassifier",
        "MirrorFeatures",
        "NoiseDetector",
        "SpectrumClassifier",
        "SpectrumFeatures",
        "load",
        "save",
    ),
    "report.page": ("write_report",),
    "scanning": ("Scanner", "cut", "scan", "scan_files"),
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
