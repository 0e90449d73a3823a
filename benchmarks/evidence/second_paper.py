"""The cross-wavelet paper's confusion matrix, principal components and Pearson band."""

import numpy as np
from markdown_table import table
from mirror_relevance import FS, draw, labelled_pairs
from sklearn.metrics import confusion_matrix

from pdfast import MirrorClassifier


def sections(picture):
    """600 pairs train, and 3000 test, as in the paper."""
    training, (unseen, truth) = labelled_pairs(300, 300, seed=0), labelled_pairs(573, 2427, seed=1)
    rows = []
    for name, band in (("pdfast, all rows", None), ("pdfast, Pearson band", "pearson")):
        model = MirrorClassifier(FS, band=band).fit(*training)
        matrix = confusion_matrix(truth, model.predict(unseen), labels=["pd", "noise"])
        low, high = np.array(model.band_) / 1e6
        rows.append(
            [name, f"{low:.3g} to {high:.3g}", model.machine_.support.shape[1], *matrix.flat]
        )
    rows.append(["The paper, all rows (their recordings)", "1.4 to 625", 89, 2427, 0, 10, 563])
    rows.append(["The paper, Pearson band: 0.33% errors", "3.7 to 59", 41, *[""] * 4])
    header = ["", "Band, MHz", "Rows", "PD as PD", "PD as noise", "Noise as PD", "Noise as noise"]
    yield "Confusion matrix and band (simulated)", table(header, rows)

    explained = draw(*training, picture)
    rows = [["Variance in the first three components", f"{explained:.0%}", "89%"]]
    yield "Principal components (simulated)", table(["", "pdfast", "The paper"], rows)
