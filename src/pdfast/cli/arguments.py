"""Conversions of arguments that several commands take."""

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import Any


def channels(arguments: Namespace) -> list[str] | None:
    """From --channel A --channel B, or --channel A,B."""
    return [name.strip() for text in arguments.channel for name in text.split(",")] or None


def file_options(arguments: Namespace) -> dict[str, Any]:
    """Those of `read`."""
    return {name: getattr(arguments, name) for name in ("fs", "layout", "columns")}


def reading_options(arguments: Namespace, files: Sequence[str]) -> list[dict[str, Any]]:
    """For each file, the options that say how to read it and where its phases are."""
    syncs, phases = getattr(arguments, "sync", []), getattr(arguments, "phases", [])
    if len(syncs) == 1 and not os.path.isfile(syncs[0]):  # A channel's name serves every file.
        syncs = syncs * len(files)
    for option, given in (("--sync", syncs), ("--phases", phases)):
        if given and len(given) != len(files):
            raise ValueError(
                f"there are {len(files)} recordings and {len(given)} of {option}: "
                f"give one {option} for each recording, in the same order"
            )
    shared = file_options(arguments) | {"channel": channels(arguments)}
    return [
        shared | {"sync": syncs[i] if syncs else None, "phases": phases[i] if phases else None}
        for i in range(len(files))
    ]


def companions(arguments: Namespace) -> list[str | None]:
    """The files that a command reads beside its recordings."""
    given = vars(arguments)
    single = [given.get(name) for name in ("calibrator", "kinds", "review")]
    return [*given.get("sync", []), *given.get("phases", []), *single]
