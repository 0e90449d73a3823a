"""The command line. It is the only part of pdfast that prints."""

import sys
from collections.abc import Sequence
from importlib import import_module

from pdfast.cli.parser import build_parser
from pdfast.cli.terminal import complain

_MODULES = {
    "demo": "demo",
    "detect": "detect",
    "fit": "training",
    "recalibrate": "training",
    "train": "training",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        # Loaded only now, so that --help is quick.
        commands = import_module(f"pdfast.cli.{_MODULES[arguments.command]}")
        return getattr(commands, arguments.command)(arguments) or 0
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, MemoryError) as error:
        complain(str(error) or "out of memory")
    except KeyboardInterrupt:
        print("pdfast: interrupted", file=sys.stderr)
        return 130
    return 1
