"""The second paper's SVM on the mirror features of two antenna loops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.utils import Tags

from pdfast._arguments import number
from pdfast._arrays import Floats, Indices
from pdfast._progress import Progress
from pdfast._scales import ScaleGrid
from pdfast.models.inputs import checked_pairs, flat_rows, require_live, training_cutting
from pdfast.models.protocol import Insight, MirrorMap
from pdfast.models.pulse_classifier import PulseClassifier
from pdfast.wavelet import coherence, mirror_features

_RELEVANT = 0.75  # of the best row's relevance
_BLOCK_PAIRS = 512
_LONGEST_MAP = 2**16  # samples


@dataclass(frozen=True, eq=False)
class FeatureChoice:
    """The features that a classifier was trained on."""

    options: dict[str, Any]  # for mirror_features, with the band
    frequencies: Floats  # of the rows that were considered
    relevance: Floats


class MirrorClassifier(PulseClassifier):
    """A Gaussian C-SVM, exp(-|a - b|^2 / sigma), on `mirror_features`.

    Args:
        fs: the sample rate in hertz. Pulses from `cut` bring their own.
        band: (low, high) in hertz; "pearson" keeps the rows that correlate with the labels.
        f_min, f_max, voices, scale_window, min_phase: as for `mirror_features`.
        sigma, C, max_train, pd_classes, threads: as for `SpectrumClassifier`.

    Attributes:
        classes_: the labels that it was trained on.
        sigma_, C_, n_support_: the width, the cost and the number of support vectors.
        cv_accuracy_: the cross-validated accuracy, as a mean over the classes.
        band_: the lowest and the highest frequency that it uses, in hertz.
        frequencies_, relevance_: each row's frequency, and its squared correlation with the labels.

    >>> from pdfast import simulate
    >>> pairs = np.vstack([simulate.pairs(20, discharge=kind) for kind in (False, True)])
    >>> classifier = MirrorClassifier(fs=1.25e9).fit(pairs, ["noise"] * 20 + ["pd"] * 20)
    >>> classifier.predict(simulate.pairs(2, discharge=True, seed=1)).tolist()
    ['pd', 'pd']
    """

    channel_count = 2

    def __init__(
        self,
        fs: float | None = None,
        *,
        band: tuple[float, float] | str | None = None,
        f_min: float | None = None,
        f_max: float | None = None,
        voices: int = 10,
        scale_window: float = 0.6,
        min_phase: float = 160,
        sigma: float | str = "cv",
        C: float | str = "cv",
        max_train: int = 1000,
        pd_classes: Sequence[Any] | None = None,
        threads: int | None = None,
    ) -> None:
        self.fs = fs
        self.band = band
        self.f_min = f_min
        self.f_max = f_max
        self.voices = voices
        self.scale_window = scale_window
        self.min_phase = min_phase
        self.sigma = sigma
        self.C = C
        self.max_train = max_train
        self.pd_classes = pd_classes
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress | None = None) -> Self:
        """Train on pairs (n, 2, samples) and their labels (n,). `progress` gets the share done.

        Returns the classifier.
        """
        pairs = checked_pairs(self, X, fitted=False)
        require_live(pairs)
        rows, labels, classes = self._training_rows(len(pairs), y)
        cutting = training_cutting(X, pairs)
        fs = number(cutting.fs if self.fs is None else self.fs, "the sample rate fs")
        cutting.require_rate(fs)
        if isinstance(self.band, str) and self.band != "pearson":
            raise ValueError(f"band must be (low, high), 'pearson' or None, not {self.band!r}")
        band = None if isinstance(self.band, str) else self.band

        grid = ScaleGrid.build(cutting.window, fs, self.f_min, self.f_max, self.voices)
        frequencies = grid.frequencies[grid.rows(band)]
        names = ("f_min", "f_max", "voices", "scale_window", "min_phase")
        options: dict[str, Any] = {"fs": fs} | {name: getattr(self, name) for name in names}
        features = mirror_features(pairs[rows], band=band, threads=self.threads, **options).astype(
            np.float64
        )
        relevance = _relevance(features, labels)
        kept = _relevant_rows(relevance) if isinstance(self.band, str) else slice(None)
        options["band"] = (float(frequencies[kept][-1]), float(frequencies[kept][0]))

        features = features[:, kept]
        distance = cdist(features, features, "sqeuclidean")
        machine, held_out = self._train(features, distance, labels, progress)
        noise = self._noise_reference(X, pairs[rows], labels, classes, held_out)
        self._choose(FeatureChoice(options, frequencies, relevance))
        return self._adopt(machine, classes, replace(cutting, fs=fs), noise)

    def description(self) -> dict[str, str]:
        """The model's settings as text, by name."""
        band = f"{self.band_[0] / 1e6:.3g} to {self.band_[1] / 1e6:.3g} MHz"
        return super().description() | {"Band": band}

    def insights(self, pulse: NDArray[Any]) -> list[Insight]:
        """The coherence of the pulse's two loops, unless it is too long for a picture."""
        if pulse.shape[1] > _LONGEST_MAP:
            return []
        options = dict(self.features_.options)
        min_phase, _ = options.pop("min_phase"), options.pop("band")
        return [MirrorMap(coherence(pulse[0], pulse[1], **options), min_phase)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _choose(self, choice: FeatureChoice) -> None:
        self.features_ = choice
        self.band_ = tuple(choice.options["band"])
        self.frequencies_, self.relevance_ = choice.frequencies, choice.relevance

    def _checked(self, pulses: ArrayLike) -> NDArray[Any]:
        pairs = checked_pairs(self, pulses, fitted=True)
        require_live(pairs)
        return pairs

    def _pairwise(self, pulses: NDArray[Any]) -> Floats:
        machine = self.machine_
        pairwise = np.empty((len(pulses), len(machine.rho)))
        flat = flat_rows(pulses)
        for start in range(0, len(pulses), _BLOCK_PAIRS):
            block = slice(start, start + _BLOCK_PAIRS)
            features = mirror_features(
                pulses[block], threads=self.threads, **self.features_.options
            )
            kernel = np.exp(cdist(features, machine.support, "sqeuclidean") / -machine.sigma)
            pairwise[block] = machine.pairwise(kernel)
        pairwise[flat] = np.nan
        return pairwise


def _relevance(features: Floats, labels: Indices) -> Floats:
    """The share of each row's variance that lies between classes: for two, Pearson's r squared."""
    means = np.array([features[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    total = features.var(axis=0)
    return np.divide(means[labels].var(axis=0), total, out=np.zeros_like(total), where=total > 0)


def _relevant_rows(relevance: Floats) -> slice:
    """The slice from the first to the last row that is nearly as relevant as the best."""
    rows = np.flatnonzero(relevance >= _RELEVANT * relevance.max())
    return slice(rows[0], rows[-1] + 1)
