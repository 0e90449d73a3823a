"""Documents of older formats, brought up to the current one."""

from typing import Any

import numpy as np

from pdfast.models.noise_reference import far_below

Document = dict[str, Any]


def migrated(document: Document, version: int) -> Document:
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        step(document)
    return document


def _from_format_1(document: Document) -> None:
    del document["parameters"]["threads"]  # That belongs to a machine, and not to a model.
    if document["kind"] == "NoiseDetector":
        tail = document["calibration"].pop("tail")
        document["trained_on"], document["strays"] = tail["count"], []
        for model in document["models"]:
            model["view"]["kind"] = "transient" if model["view"]["filter"] else "bands"
    else:
        tail = document.pop("tail")
    document["noise"] = tail and {"scores": _scores_of_tail(tail), "samples": None}


def _from_format_2(document: Document) -> None:
    if cutting := document.get("cutting"):
        cutting["by_predictor"] = cutting["trigger"] == "auto"
    if samples := (document.get("noise") or {}).get("samples"):
        samples["shapes"] = None


def _scores_of_tail(tail: Document) -> Document:
    """Format 1 has only the lowest scores, so the landmark is the one nearest the median."""
    lowest, count = np.array(tail["lowest"], float), tail["count"]
    passed = lowest[lowest > 0][: count // 2]
    return tail | {
        "far_level": far_below(lowest[0]),
        "landmark": float(passed[-1]) if len(passed) else 0,
        "landmark_share": max(len(passed), 1) / (count + 1),
    }
