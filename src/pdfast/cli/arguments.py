"""Conversions of arguments that several commands take."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from pdfast._arguments import number
from pdfast.models.protocol import PulseModel
from pdfast.pipeline.options import options_of, setup_of
from pdfast.setup import PARTICULARS, Setup

# The flags that have the name of their option.
_FLAGS = (
    "trigger",
    "window",
    "threads",
    "mains",
    "divider",
    "phase_offset",
    "test_voltage_v",
    "hold_s",
    "allowed_pulses",
    "voltage",
    "loops",
    "band",
    "cable_m",
    "joints_m",
    "sensors_m",
    "wave_speed",
    "kinds",
    "review",
    "asset",
    *PARTICULARS,
)


def channels(arguments: Namespace) -> list[str] | None:
    """The channels' names, from --channel A --channel B or from --channel A,B."""
    return _names(arguments.channel)


def _names(texts: Sequence[str]) -> list[str] | None:
    return [name.strip() for text in texts for name in text.split(",")] or None


def file_options(arguments: Namespace) -> dict[str, Any]:
    """The options of `read`, from the flags."""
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
    named = options_of(given.get("setup"), {})
    single = [given.get(name) for name in ("setup", "kinds", "review")]
    repeated = [given.get(name, []) for name in ("sync", "phases", "calibrator", "calibration")]
    values = chain(*(value if isinstance(value, list) else [value] for value in named.values()))
    in_setup = [os.fspath(path) for path in values if isinstance(path, os.PathLike)]
    return [*chain(*repeated), *single, *in_setup]


def setups_of(
    arguments: Namespace, files: Sequence[str], model: PulseModel | None, *, for_many: bool
) -> list[Setup]:
    """One Setup for each file: the set-up file's options, overridden by any flags."""
    given = vars(arguments)
    flags = {name: given.get(name) for name in _FLAGS} | file_options(arguments)
    flags |= {"charge_pc": arguments.charge, "channel": channels(arguments), "model": model}
    flags |= {
        "calibrator": arguments.calibrator or None,
        "pc_per_unit": arguments.calibration or None,
    }
    flags["gate"] = _names(arguments.gate)
    flags["limit_pc"] = None if arguments.limit is None else number(arguments.limit, "--limit")
    if arguments.divider is not None:
        number(arguments.divider, "--divider")
    setup = setup_of(
        arguments.setup, {name: value for name, value in flags.items() if value is not None}
    )
    setup = setup.for_many() if for_many else setup
    return [
        replace(setup, **{name: own[name] for name in ("sync", "phases") if own[name] is not None})
        for own in reading_options(arguments, files)
    ]
