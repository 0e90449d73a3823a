"""The interface of a fitted model, as scanning, the verdict and the report use it."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pdfast.data.cutting import Cutting
from pdfast.models.noise_reference import NoiseReference
from pdfast.wavelet import Coherence

if TYPE_CHECKING:
    from pdfast.models.explanation import Explanation


class MirrorMap(NamedTuple):
    """Two loops' coherence, and the least phase in degrees that the model counts as opposite."""

    coherence: Coherence
    min_phase: float


Insight: TypeAlias = "Explanation | MirrorMap"


class PulseModel(Protocol):
    """A model that scores single pulses."""

    channel_count: int  # 1, or 2 for two loops
    threads: int | None
    cutting_: Cutting
    noise_: NoiseReference | None  # None if it knows no noise

    @property
    def label_names(self) -> NDArray[np.str_]: ...

    @property
    def doubtful_labels(self) -> tuple[str, ...]:
        """The labels that the model flags without knowing whether they are discharges."""

    def assess(
        self, pulses: NDArray[Any], level: float = np.inf
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Each pulse's score, and its label as an index into `label_names`.

        A score above 0 means noise, and a flat pulse scores NaN. One above `level` may be given
        as infinity, which can save most of the work.
        """

    def description(self) -> dict[str, str]:
        """The model's settings as text, by name."""

    def insights(self, pulse: NDArray[Any]) -> list[Insight]:
        """The model's explanations of one pulse, for plots."""


def require_fitted(model: object) -> None:
    if not hasattr(model, "cutting_"):
        raise ValueError(f"a fitted model of pulses is needed, not {type(model).__name__} as it is")
