"""The commands' arguments, and their help."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from pdfast import __version__
from pdfast.cli.terminal import complain

_FILES = "CSV or text, .npy, .mat, .wfm, .trc or .tdms"
_CHANNEL = "a name or an index from 0 (name=1 or index=1 if that could be either)"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        raise SystemExit(2)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="pdfast",
        description="Tell partial discharges from noise in oscilloscope files.",
        epilog="example:\n  pdfast fit noise.csv -o site.model\n"
        "  pdfast detect site.model capture.csv -o events.csv --report report.html",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pdfast {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    demo = _command(commands, "demo", "try both methods on simulated recordings", "-o my-demo")
    demo.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        default="pdfast-demo",
        help="the folder for its files (default: %(default)s)",
    )

    fit = _command(
        commands, "fit", "train a detector on noise alone", "noise.trc -o site.model --trigger 0.01"
    )
    fit.add_argument(
        "files", metavar="NOISE", nargs="+", help=f"recordings with no discharge: {_FILES}"
    )
    _add_model_output(fit)
    _add_reading(fit, f"{_CHANNEL}; default 0")
    _add_cutting(fit)
    _add_false_alarm(fit, "0.01; on fixed windows 10 / n for n windows, and at most 0.01")

    recalibrate = _command(
        commands,
        "recalibrate",
        "move a detector's threshold to suit new noise",
        "site.model noise.trc -o moved.model",
    )
    recalibrate.add_argument("model", metavar="MODEL", help="a detector from fit")
    recalibrate.add_argument(
        "files", metavar="NOISE", nargs="+", help="recordings with no discharge"
    )
    _add_model_output(recalibrate)
    recalibrate.add_argument(
        "--force", action="store_true", help="move it even if that would blind the detector"
    )
    _add_reading(recalibrate, f"{_CHANNEL}; default: the model's, or else 0")
    _add_false_alarm(recalibrate, "the model's")

    train = _command(
        commands,
        "train",
        "train a classifier on labelled recordings",
        "--class noise=quiet.npy --class corona=needle.npy -o types.model",
    )
    train.add_argument(
        "--class",
        dest="classes",
        metavar="NAME=FILE",
        nargs="+",
        action="extend",
        required=True,
        help="a class and its files. Names that start with 'noise' count as noise",
    )
    _add_model_output(train)
    _add_reading(
        train,
        f"{_CHANNEL}, or C,C for the two loops of an antenna; "
        "default 0, or 0,1 for short frames of two channels",
    )
    _add_cutting(train)
    train.add_argument(
        "--pearson",
        action="store_true",
        help="with two loops, keep only the frequencies that correlate with the classes",
    )

    detect = _command(
        commands,
        "detect",
        "label every pulse, and give a verdict on each file",
        "site.model bay4.csv --sync CH2 -o events.csv --report report.html",
    )
    detect.add_argument("model", metavar="MODEL", help="a model from fit or train")
    detect.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
    detect.add_argument("-o", "--output", metavar="CSV", help="the events file: one row a pulse")
    detect.add_argument("--report", metavar="HTML", help="a report on one self-contained page")
    _add_reading(
        detect, f"{_CHANNEL}, or C,C for two loops; default: the model's, or else the first"
    )
    detect.add_argument(
        "--sync",
        metavar="C",
        help="the channel with the mains voltage, which gives each pulse a phase in degrees",
    )
    detect.add_argument(
        "--jobs", metavar="N", type=int, default=-1, help="files at once (default: one a core)"
    )
    detect.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address"
    )
    return parser


def _command(commands: Any, name: str, purpose: str, example: str) -> ArgumentParser:
    return commands.add_parser(
        name,
        help=purpose,
        description=f"{purpose.capitalize()}.",
        epilog=f"example:\n  pdfast {name} {example}",
        formatter_class=RawDescriptionHelpFormatter,
    )


def _add_model_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the model file to write"
    )


def _add_reading(parser: ArgumentParser, channel_help: str) -> None:
    parser.add_argument(
        "--fs",
        metavar="HZ",
        type=float,
        help="the sample rate in hertz, such as 200e6, for files that give none",
    )
    parser.add_argument("--channel", metavar="C", help=channel_help)
    parser.add_argument(
        "--layout",
        choices=("channels", "pulses"),
        help="whether a table holds channels, or one pulse a row",
    )


def _add_cutting(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--window",
        metavar="N",
        type=int,
        help="samples a pulse (default: 200, or the whole of a short frame or row)",
    )
    parser.add_argument(
        "--trigger",
        metavar="LEVEL",
        type=float,
        help="cut around each peak this far from the baseline, "
        "in volts or, for raw files, counts (default: fixed windows)",
    )


def _add_false_alarm(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--false-alarm",
        metavar="RATE",
        type=float,
        help=f"the share of noise to flag, from 0 to 1 (default: {default})",
    )
