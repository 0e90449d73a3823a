"""A fitted model in a few plain lines."""

from pdfast.models.detector import NoiseDetector
from pdfast.models.mirror_classifier import MirrorClassifier
from pdfast.models.schema import Model
from pdfast.pulses import Cutting


def describe(model: Model) -> dict[str, str]:
    cutting = model.cutting_
    lines = {"Kind": type(model).__name__, "Pulses": _pulses(cutting)}
    lines["Sample rate"] = f"{cutting.fs / 1e6:g} MS/s" if cutting.fs else "unknown"
    lines["Support vectors"] = f"{model.n_support_:,}"
    if isinstance(model, NoiseDetector):
        lines["Trained on"] = f"{model.noise_tail_.count:,} noise pulses"
        lines["False-alarm rate"] = f"{100 * model.false_alarm_:.3g}%"
        if cutting.fixed_windows:
            lines["To expect"] = (
                f"{model.false_alarm_ * cutting.fs / cutting.window:,.1f} false alarms a second"
                if cutting.fs
                else "false alarms a second are unknown without a sample rate"
            )
        return lines
    lines["Classes"] = ", ".join(model.label_names)
    lines["Cross-validated accuracy"] = f"{model.cv_accuracy_:.1%}"
    if isinstance(model, MirrorClassifier):
        lines["Band"] = f"{model.band_[0] / 1e6:.3g} to {model.band_[1] / 1e6:.3g} MHz"
    return lines


def _pulses(cutting: Cutting) -> str:
    if cutting.trigger is not None:
        level = f"{cutting.trigger:g} {cutting.unit}".strip()
        return f"{cutting.window} samples around each peak of {level} or more"
    return (
        f"fixed windows of {cutting.window} samples"
        if cutting.fixed_windows
        else f"{cutting.window} samples, ready cut"
    )
