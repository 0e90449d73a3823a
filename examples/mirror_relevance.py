"""Draw the principal components of simulated mirror features, and their relevance by frequency.

Usage: python mirror_relevance.py picture.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import pdfast

FS = 1.25e9


def labelled_pairs(noise, discharges, seed):
    pairs = [
        pdfast.simulate.pairs(noise, discharge=False, fs=FS, seed=seed),
        pdfast.simulate.pairs(discharges, discharge=True, fs=FS, seed=seed),
    ]
    return np.vstack(pairs), np.repeat(["noise", "pd"], [noise, discharges])


def draw(pairs, labels, path):
    """Gives the share of the variance that three components explain."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)

    pipeline = make_pipeline(pdfast.MirrorFeatures(FS), PCA(3, svd_solver="full"))
    components = pipeline.fit_transform(pairs)
    for label in np.unique(labels):
        left.plot(*components[labels == label, :2].T, ".", label=label)
    left.set(xlabel="First component", ylabel="Second component")
    left.legend()

    classifier = pdfast.MirrorClassifier(FS, band="pearson").fit(pairs, labels)
    right.semilogx(classifier.frequencies_ / 1e6, classifier.relevance_)
    right.axvspan(*np.divide(classifier.band_, 1e6), alpha=0.15, label="band kept")
    right.set(xlabel="Frequency (MHz)", ylabel="Pearson's r squared", ylim=(0, 1))
    right.legend()

    figure.savefig(path, dpi=90, metadata={"Software": None})
    return pipeline[-1].explained_variance_ratio_.sum()


if __name__ == "__main__":
    explained = draw(*labelled_pairs(300, 300, seed=0), sys.argv[1])
    print(f"Three components explain {explained:.0%} of the variance.")
