"""The lines that every model of pulses has in its description."""

from pdfast.data.cutting import Cutting


def cutting_lines(cutting: Cutting) -> dict[str, str]:
    return {
        "Pulses": _pulses(cutting),
        "Channel": ", ".join(cutting.channels) or "unknown",
        "Sample rate": f"{cutting.fs / 1e6:g} MS/s" if cutting.fs else "unknown",
    }


def _pulses(cutting: Cutting) -> str:
    if cutting.level:
        level = f"{cutting.level:g} {cutting.unit}".strip()
        return f"{cutting.window} samples around each peak of {level} or more"
    if cutting.trigger:
        return f"{cutting.window} samples around each pulse that the automatic trigger finds"
    if cutting.fixed_windows:
        return f"fixed windows of {cutting.window} samples"
    return f"{cutting.window} samples, ready cut"
