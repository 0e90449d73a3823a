"""How a model saw the pulses of one capture."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pdfast import plots
from pdfast._units import quantity
from pdfast.data.pulses import Pulses
from pdfast.models.protocol import MirrorMap, PulseModel
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.style import label_colours
from pdfast.report.figures import LOW, Picture, pattern_plot, picture

_MOST_PICTURED_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Label:
    name: str
    colour: str
    count: int
    picture: Picture | None


@dataclass(frozen=True, eq=False)
class ModelPart:
    diagnosis: Diagnosis
    labels: list[Label]
    pictures: list[Picture]
    strongest: list[tuple[str, list[Picture]]]  # where each pulse lies, and what was seen in it


def model_part(diagnosis: Diagnosis, model: PulseModel | None) -> ModelPart | None:
    """None if no model scored the capture. The scores can be shown without the model itself."""
    if (strongest := diagnosis.strongest_flagged) is None:
        return None
    events, (title, plot) = diagnosis.events, pattern_plot(diagnosis.table["phase_deg"])
    names, counts = np.unique(diagnosis.table["label"], return_counts=True)
    count_of = dict(zip(names.tolist(), counts.tolist(), strict=True))
    classes = model.label_names.tolist() if model else []
    colours = label_colours([*classes, *count_of])

    def label(name: str) -> Label:
        alone = None
        if 2 < len(classes) <= _MOST_PICTURED_CLASSES and name in count_of:
            shown = {name: colours[name]}
            alone = picture("The pulses of one class", plot, events, colours=shown, legend=False)
        return Label(_shown_as(name, diagnosis), colours[name], count_of.get(name, 0), alone)

    pictures = [
        picture(f"{title}, by the model's label", plot, events, colours=colours, legend=False),
        picture("Scores against the threshold", plots.scores, events),
    ]
    pulses = [strongest[row : row + 1] for row in range(len(strongest))]
    return ModelPart(
        diagnosis,
        [label(name) for name in colours],
        pictures if len(events) else [],
        [(_place(pulse), list(_pulse_pictures(pulse, model))) for pulse in pulses],
    )


def _shown_as(label: str, diagnosis: Diagnosis) -> str:
    """A model flags some noise too, so its labels are shown as "flagged", not as discharges."""
    if label.casefold() == "pd":
        return "flagged"
    table = diagnosis.table
    is_flagged = (table["score"][table["label"] == label] <= 0).any()
    return f"flagged as {label}" if is_flagged else label


def _place(pulse: Pulses) -> str:
    [time], [phase] = pulse.time_s, pulse.phase_deg
    height = "at least " * bool(pulse.clipped[0]) + quantity(abs(pulse.height[0]), pulse.unit)
    when = (
        f"frame {pulse.frame[0]}, sample {pulse.sample[0]}" if np.isnan(time) else f"{time:.6g} s"
    )
    return f"A pulse of {height} at {when}" + ("" if np.isnan(phase) else f", phase {phase:.0f}°")


def _pulse_pictures(pulse: Pulses, model: PulseModel | None) -> Iterator[Picture]:
    yield picture("Its waveform", plots.typical_pulse, pulse, size=LOW)
    insights = model.insights(pulse[0]) if model else []
    for insight in insights:
        if isinstance(insight, MirrorMap):
            caption = "The coherence of the two loops, in colour where they are in opposite phase"
            yield picture(
                caption, plots.coherence_map, insight.coherence, min_phase=insight.min_phase
            )
        else:
            yield picture("Beside the noise that is most like it", plots.explanation, insight)
    if not insights:
        yield picture("Its spectrum", plots.spectrum, pulse, size=LOW)
