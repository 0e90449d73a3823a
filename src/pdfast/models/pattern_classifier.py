"""The first paper's C-SVM on the KL kernel, over whole phase-resolved patterns."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from pdfast._arrays import Floats
from pdfast._progress import Progress
from pdfast.data.pulses import Pulses
from pdfast.models.classifier import PairwiseClassifier
from pdfast.spectrum import kl_divergence, kl_kernel

FEWEST_PULSES = 10

PHASE_BINS, SIZE_BINS = 24, 11
FEATURES = 2 * PHASE_BINS * SIZE_BINS
_DECIBELS_A_BIN = 3
_BOTTOM, _TOP = 0.02, 0.98  # Sizes count from the top quantile, so that gain plays no part.
_FULLEST_DEGREES = 75  # where a half-cycle's discharges are centred, roughly
_SMOOTHING = 0.7  # bins
_EVEN_SHARE = 0.02  # is spread over all cells, since the divergence leaves out empty ones


class PatternClassifier(PairwiseClassifier):
    """Names the kind of a discharge from its pattern, after training on labelled captures.

    A pattern is a histogram of phase against decibels below the 98th percentile of the sizes.
    Give each capture as the `Pulses` of one source, with phases from a sync or an instrument.

    Args:
        sigma: the kernel's width; "auto" is half the median divergence.
        C: the cost of an error. For either, "cv" chooses by cross-validation, which suits only
            captures that are not near copies of each other.
        max_train: train on a seeded sample of this many captures of each kind.
        threads: None uses every usable core.

    Attributes:
        classes_: the kinds.
        sigma_, C_, n_support_: the width, the cost and the number of support vectors.
        cv_accuracy_: the cross-validated accuracy, as a mean over the kinds. Captures of one
            test are near copies, so expect less on other days.

    >>> rng = np.random.default_rng(0)
    >>> def capture(*centres):
    ...     phases = rng.normal(rng.choice(centres, 200), 15)
    ...     return Pulses(phase_deg=phases, amplitude=rng.lognormal(0, 0.5, 200))
    >>> captures = [capture(*centres) for centres in [(270,), (45, 225)] * 5]
    >>> classifier = PatternClassifier().fit(captures, ["corona", "internal"] * 5)
    >>> classifier.predict([capture(50, 230)]).tolist()
    ['internal']
    """

    def __init__(
        self,
        *,
        sigma: float | str = "auto",
        C: float | str = 10,
        max_train: int = 1000,
        threads: int | None = None,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.max_train = max_train
        self.threads = threads

    def fit(self, X: Sequence[Pulses], y: ArrayLike, *, progress: Progress | None = None) -> Self:
        """Train on captures and their kinds, (n,). `progress` gets the share done. Returns self."""
        patterns = self._checked(X)
        rows, labels, classes = self._training_rows(len(patterns), y)
        divergence = kl_divergence(patterns[rows], threads=self.threads)
        machine, _ = self._train(patterns[rows], divergence, labels, progress)
        return self._adopt_machine(machine, classes)

    def description(self) -> dict[str, str]:
        """The model's settings as text, by name."""
        return {"Kind": "PatternClassifier"} | self._machine_lines()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def _checked(self, captures: Any) -> NDArray[Any]:
        if isinstance(captures, Pulses) or not all(isinstance(c, Pulses) for c in captures):
            raise ValueError("a PatternClassifier takes a list of Pulses, one for each capture")
        patterns = [histogram(capture, f"capture {i}") for i, capture in enumerate(captures)]
        return np.array(patterns).reshape(len(patterns), FEATURES)

    def _pairwise(self, patterns: NDArray[Any]) -> Floats:
        machine = self.machine_
        kernel = kl_kernel(patterns, machine.support, sigma=machine.sigma, threads=self.threads)
        return machine.pairwise(kernel)


def histogram(pulses: Pulses, name: str) -> Floats:
    """The pattern on a fixed scale of sizes, and then on its own span; together they sum to 1."""
    from scipy.ndimage import gaussian_filter

    usable = np.isfinite(pulses.phase_deg) & (pulses.height != 0)
    if usable.sum() < FEWEST_PULSES:
        raise ValueError(
            f"{name} has {usable.sum()} pulses with a phase, and a pattern takes {FEWEST_PULSES}"
        )
    sizes, phases = 20 * np.log10(abs(pulses.height[usable])), pulses.phase_deg[usable]
    # The sync's sign depends on the wiring, so the fuller half-cycle is always put second.
    weights = sizes - sizes.min() + 2 * _DECIBELS_A_BIN
    if weights @ np.cos(np.radians(phases - _FULLEST_DEGREES)) > 0:
        phases = phases + 180
    row = (phases % 360 * PHASE_BINS / 360).astype(int) % PHASE_BINS

    bottom, top = np.quantile(sizes, [_BOTTOM, _TOP])
    histograms = []
    for step in (_DECIBELS_A_BIN, max(top - bottom, 1e-6) / (SIZE_BINS - 1)):
        column = np.clip(np.ceil((top - sizes) / step), 0, SIZE_BINS - 1).astype(int)
        counts = np.bincount(row * SIZE_BINS + column, minlength=PHASE_BINS * SIZE_BINS)
        grid = counts.reshape(PHASE_BINS, SIZE_BINS).astype(float)
        # The root gives sparse cells, such as those of the largest pulses, more weight.
        roots = np.sqrt(gaussian_filter(grid, _SMOOTHING, mode=("wrap", "reflect"))).ravel()
        histograms.append(roots / roots.sum() / 2)
    return (1 - _EVEN_SHARE) * np.concatenate(histograms) + _EVEN_SHARE / FEATURES
