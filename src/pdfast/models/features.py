"""The two feature kernels as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from pdfast._scales import ScaleGrid
from pdfast.models.inputs import checked_pairs, checked_pulses, require_live
from pdfast.spectrum import psd
from pdfast.wavelet import mirror_features


class _Features(TransformerMixin, BaseEstimator):
    """Nothing is learned: `fit` only fixes the length of a pulse, and may be left out."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _fitted(self) -> bool:
        return hasattr(self, "n_features_in_")


class SpectrumFeatures(_Features):
    """`psd` as a transformer, from pulses (n, samples) to spectra (n, samples // 2 + 1).

    It refuses a flat pulse. `threads` is how many to use; None uses every usable core.
    """

    def __init__(self, *, threads: int | None = None) -> None:
        self.threads = threads

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Check the pulses, and return the transformer. `y` is ignored."""
        pulses = checked_pulses(self, X, fitted=False)
        require_live(pulses)
        self.n_features_in_ = pulses.shape[1]
        return self

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """The spectrum of each pulse."""
        pulses = checked_pulses(self, X, fitted=self._fitted)
        require_live(pulses)
        return psd(pulses, threads=self.threads)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column. `input_features` is ignored."""
        return np.array([f"bin{k}" for k in range(self.n_features_in_ // 2 + 1)], dtype=object)


class MirrorFeatures(_Features):
    """`mirror_features` as a transformer, from pairs (n, 2, samples) to features (n, rows).

    It refuses a dead channel.

    Args:
        fs: the sample rate in hertz.
        band, f_min, f_max, voices, scale_window, min_phase, threads: as for `mirror_features`.

    Attributes:
        frequencies_: of each column, in hertz.
    """

    def __init__(
        self,
        fs: float,
        *,
        band: tuple[float, float] | None = None,
        f_min: float | None = None,
        f_max: float | None = None,
        voices: int = 10,
        scale_window: float = 0.6,
        min_phase: float = 160,
        threads: int | None = None,
    ) -> None:
        self.fs = fs
        self.band = band
        self.f_min = f_min
        self.f_max = f_max
        self.voices = voices
        self.scale_window = scale_window
        self.min_phase = min_phase
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Check the pairs, and return the transformer. `y` is ignored."""
        pairs = checked_pairs(self, X, fitted=False)
        require_live(pairs)
        grid = ScaleGrid.build(pairs.shape[2], self.fs, self.f_min, self.f_max, self.voices)
        self.frequencies_ = grid.frequencies[grid.rows(self.band)]
        self.n_features_in_ = grid.length
        return self

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """The mirror features of each pair."""
        pairs = checked_pairs(self, X, fitted=self._fitted)
        require_live(pairs)
        return mirror_features(pairs, **self.get_params())

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column. `input_features` is ignored."""
        return np.array([f"{frequency:.6g} Hz" for frequency in self.frequencies_], dtype=object)
