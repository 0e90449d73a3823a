"""The role of each class of a classifier: discharge, noise or doubtful."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NOISE_WORDS = re.compile(r"noise.*|interference|disturbance|background|ambient|emi|rfi|healthy")
_DISCHARGE_WORDS = re.compile(
    r"pd|discharges?|corona|internal|surface|floating|voids?|cavity|particles?|insulation|treeing"
)
_DENIALS = {"no", "non", "not", "without", "free"}


def class_roles(
    classes: NDArray[Any], pd_classes: Sequence[Any] | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each class is noise, and whether it is in doubt."""
    names = [str(name) for name in classes]
    if pd_classes is not None:
        given = [pd_classes] if isinstance(pd_classes, str) else [str(name) for name in pd_classes]
        if unknown := [name for name in given if name not in names]:
            raise ValueError(
                f"pd_classes names {unknown[0]}, but the classes are {', '.join(names)}"
            )
        return ~np.isin(names, given), np.zeros(len(names), bool)
    roles = np.array([_role(name) for name in names])
    if sorted(roles) == ["doubt", "pd"] and "pd" in map(str.casefold, names):
        roles[roles == "doubt"] = "noise"  # Beside "pd" alone, the other class is what is not PD.
    return roles == "noise", roles == "doubt"


def _role(name: str) -> str:
    words = re.findall(r"[a-z]+", name.casefold())
    if name.casefold().startswith("noise"):
        return "noise"
    noise, discharge = (
        any(map(kind.fullmatch, words)) for kind in (_NOISE_WORDS, _DISCHARGE_WORDS)
    )
    if noise == discharge or _DENIALS.intersection(words):
        return "doubt"
    return "noise" if noise else "pd"
