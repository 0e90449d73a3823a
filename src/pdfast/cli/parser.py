"""The commands' arguments, and their help."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from pdfast import __version__
from pdfast.cli.terminal import complain

_FILES = "oscilloscope or PD instrument files, or folders of them"
_CHANNEL = "a name or an index from 0 (name=1 or index=1 if that could be either)"
_EVERY_CHANNEL = "may be repeated; default: every channel that is not a mains voltage"
_EXAMPLE = "capture.trc --sync voltage.trc --report report.html"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        raise SystemExit(2)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="pdfast",
        description="Tell partial discharges from noise in oscilloscope files.",
        epilog=f"example:\n  pdfast diagnose {_EXAMPLE}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pdfast {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add_command in (
        _diagnose,
        _survey,
        _watch,
        _history,
        _calibrate,
        _info,
        _fit,
        _detect,
        _recalibrate,
        _train,
        _demo,
    ):
        add_command(commands)
    return parser


def _diagnose(commands: Any) -> None:
    purpose = "find the sources in each capture and give a verdict, with no noise recording"
    _add_diagnosing(_command(commands, "diagnose", purpose, _EXAMPLE))


def _survey(commands: Any) -> None:
    purpose = "diagnose files from different places, and say which to open first"
    example = "panels --phase-offset 0,120,240 --report survey.html"
    _add_diagnosing(_command(commands, "survey", purpose, example))


def _add_diagnosing(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
    _add_reading(parser, _EVERY_CHANNEL)
    _add_cutting(parser, "auto")
    _add_judging(parser)
    _add_results(parser)


def _watch(commands: Any) -> None:
    purpose = "diagnose each new recording in a folder, follow its sources, and raise alarms"
    parser = _command(commands, "watch", purpose, "bay4 --history bay4.history --report bay4.html")
    parser.add_argument("folder", metavar="FOLDER", help="where one asset's recordings arrive")
    parser.add_argument(
        "--history", metavar="FILE", required=True, help="its history, which is made if need be"
    )
    parser.add_argument("--once", action="store_true", help="do what is there, and exit")
    parser.add_argument(
        "--settle",
        metavar="SECONDS",
        type=float,
        default=5,
        help="a file is complete once it has not changed for this long (default: %(default)s)",
    )
    parser.add_argument("--report", metavar="HTML", help="keep a page on the history up to date")
    parser.add_argument("--json", metavar="FILE", help="also add each alarm's JSON line to this")
    _add_reading(parser, _EVERY_CHANNEL)
    _add_repeated(parser, "--sync", "C", "the channel of the mains voltage, which gives the phases")
    _add_cutting(parser, "auto")
    _add_judging(parser)


def _history(commands: Any) -> None:
    purpose = "list the alarms that stand in a history, acknowledge one, or rule on a source"
    example = 'bay4.history --acknowledge 2 --reason "The lead was replaced."'
    parser = _command(commands, "history", purpose, example)
    parser.add_argument("file", metavar="FILE", help="the history")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--acknowledge", metavar="ID", type=int, help="an alarm, by its number")
    purpose = "take the last capture's background, calibration, sync and pulses as usual"
    action.add_argument("--accept", action="store_true", help=purpose)
    purpose = "say that a source is pd, unclear or interference"
    action.add_argument("--rule", metavar=("ID", "NATURE"), nargs=2, help=purpose)
    parser.add_argument("--reason", metavar="TEXT", default="", help="which each of those needs")
    parser.add_argument("--engineer", metavar="NAME", default="", help="who says so")
    parser.add_argument("--report", metavar="HTML", help="write the page on the history")
    parser.add_argument("--asset", metavar="TEXT", default="", help="the equipment, for that page")
    _add_overwrite(parser)


def _calibrate(commands: Any) -> None:
    example = "calibrator.trc --charge 10 -o L1.calibration"
    purpose = "save a calibration from a recording of a calibrator's pulses"
    parser = _command(commands, "calibrate", purpose, example)
    parser.add_argument("file", metavar="FILE", help="the recording")
    _add_charge(parser, is_required=True)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the file to write")
    _add_overwrite(parser)
    _add_reading(parser, "needed if the file has several sensors")
    purpose = "leave out interference under this height (default: auto)"
    parser.add_argument("--trigger", metavar="LEVEL", type=_trigger, default="auto", help=purpose)


def _info(commands: Any) -> None:
    parser = _command(
        commands, "info", "show what is in a recording, a model or a calibration", "capture.csv"
    )
    parser.add_argument("files", metavar="FILE", nargs="+", help=f"models, {_FILES}")
    _add_reading(parser, None)


def _fit(commands: Any) -> None:
    example = "noise.trc -o site.model --trigger auto"
    parser = _command(commands, "fit", "train a detector on noise alone", example)
    parser.add_argument("files", metavar="NOISE", nargs="+", help=f"with no discharge: {_FILES}")
    _add_model_output(parser)
    _add_reading(parser, "default: the first")
    _add_phases(parser)
    _add_cutting(parser, None)
    _add_false_alarm(parser, "0.01; on fixed windows 10 / n for n windows, and at most 0.01")
    parser.add_argument(
        "--keep-strays",
        action="store_true",
        help="learn the few pulses that are unlike the rest as noise, and set none aside",
    )


def _detect(commands: Any) -> None:
    purpose = "diagnose with a model, which also labels every pulse"
    example = "site.model bay4.csv --sync CH2 -o events.csv --report report.html"
    parser = _command(commands, "detect", purpose, example)
    parser.add_argument("model", metavar="MODEL", help="a model from fit or train")
    parser.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
    _add_reading(parser, "may be repeated, or C,C for two loops; default: the model's")
    _add_judging(parser)
    _add_results(parser)


def _recalibrate(commands: Any) -> None:
    purpose = "move a detector's threshold to suit new noise"
    parser = _command(commands, "recalibrate", purpose, "site.model noise.trc -o moved.model")
    parser.add_argument("model", metavar="MODEL", help="a detector from fit")
    parser.add_argument("files", metavar="NOISE", nargs="+", help="recordings with no discharge")
    _add_model_output(parser)
    parser.add_argument(
        "--force", action="store_true", help="move it even if that would blind the detector"
    )
    _add_reading(parser, "default: the model's")
    _add_false_alarm(parser, "the model's")


def _train(commands: Any) -> None:
    example = "--class noise=quiet.npy --class corona=needle.npy -o types.model"
    parser = _command(commands, "train", "train a classifier on labelled recordings", example)
    parser.add_argument(
        "--class",
        dest="classes",
        metavar="NAME=FILE",
        nargs="+",
        action="extend",
        required=True,
        help="a class, and its files or their folder",
    )
    _add_repeated(
        parser,
        "--pd-class",
        "NAME",
        "a class that is a discharge; may be repeated, and the others are then noise "
        "(default: by their names, such as noise, interference, pd or corona)",
    )
    parser.add_argument(
        "--patterns",
        action="store_true",
        help="learn kinds of discharge from whole phase-resolved patterns, one a file, for "
        "diagnose --kinds (default: if the files hold no waveforms)",
    )
    _add_model_output(parser)
    _add_reading(
        parser,
        "C,C for the two loops of an antenna; "
        "default: the first, or 0,1 for short frames of two channels",
    )
    _add_phases(parser)
    _add_cutting(parser, None)
    parser.add_argument(
        "--pearson",
        action="store_true",
        help="with two loops, keep only the frequencies that correlate with the classes",
    )


def _demo(commands: Any) -> None:
    parser = _command(commands, "demo", "try pdfast on simulated recordings", "-o my-demo")
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        default="pdfast-demo",
        help="the folder for its files (default: %(default)s)",
    )
    _add_overwrite(parser)


def _command(commands: Any, name: str, purpose: str, example: str) -> ArgumentParser:
    return commands.add_parser(
        name,
        help=purpose,
        description=f"{purpose.capitalize()}.",
        epilog=f"example:\n  pdfast {name} {example}",
        formatter_class=RawDescriptionHelpFormatter,
    )


def _add_repeated(parser: ArgumentParser, name: str, metavar: str, purpose: str) -> None:
    parser.add_argument(name, metavar=metavar, action="append", default=[], help=purpose)


def _add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let an output replace a file that pdfast did not write",
    )


def _add_model_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the model file to write"
    )
    _add_overwrite(parser)


def _add_reading(parser: ArgumentParser, channel_help: str | None) -> None:
    parser.add_argument(
        "--fs",
        metavar="HZ",
        type=float,
        help="the sample rate in hertz, such as 200e6, for files that give none",
    )
    if channel_help:
        _add_repeated(parser, "--channel", "C", f"{_CHANNEL}; {channel_help}")
    parser.add_argument(
        "--layout",
        choices=("channels", "pulses"),
        help="whether a table holds channels, or one pulse a row",
    )
    parser.add_argument(
        "--columns",
        metavar="NAME,...",
        help="name a table's columns, such as phase,amplitude or time_us,CH1; - leaves one out",
    )


def _add_phases(parser: ArgumentParser) -> None:
    _add_repeated(
        parser,
        "--sync",
        "C|FILE",
        "the mains voltage, which gives the phases: a channel, or a file for each recording",
    )
    _add_repeated(
        parser, "--phases", "FILE", "the phase in degrees of each row of a table of waveforms"
    )


def _trigger(text: str) -> float | str:
    try:
        return "auto" if text.casefold() == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"give auto or a level, not {text!r}") from None


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"give numbers with commas between them, not {text!r}") from None


def _pair(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _positions(text: str) -> dict[str, float]:
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        positions = {name.strip(): float(metres) for name, _, metres in parts if name.strip()}
    except ValueError:
        positions = {}
    if len(positions) < len(parts):
        raise ArgumentTypeError(
            f"give each channel once with its metres, as in S1=0,S2=18, not {text!r}"
        )
    return positions


def _window(text: str) -> int | str:
    try:
        return "auto" if text.casefold() == "auto" else int(text)
    except ValueError:
        raise ArgumentTypeError(f"give auto or a number of samples, not {text!r}") from None


def _add_cutting(parser: ArgumentParser, trigger: str | None) -> None:
    parser.add_argument(
        "--window",
        metavar="N",
        type=_window if trigger else int,
        help=f"samples a pulse (default: {'from the pulses, ' if trigger else '200, '}"
        "or the whole of a short frame or row)",
    )
    parser.add_argument(
        "--trigger",
        metavar="LEVEL",
        type=_trigger,
        help="auto finds what stands out from the background; a level takes each peak this far "
        f"from the baseline, in volts or counts (default: {trigger or 'fixed windows'})",
    )


def _add_judging(parser: ArgumentParser) -> None:
    for name, metavar, kind, purpose in (
        ("--setup", "TOML", str, "a file with any of these options; a flag overrides it"),
        ("--threads", "N", int, "for one capture (default: its share of the cores)"),
        ("--mains", "HZ", float, "with no sync, fold the pulses' times at this frequency"),
        (
            "--limit",
            "PC",
            float,
            "test against this limit: exit 0 to pass, 3 to fail, 4 if invalid",
        ),
        ("--test-voltage-v", "VOLTS", float, "the limit applies within 3%% of this RMS voltage"),
        ("--hold-s", "SECONDS", float, "which has to be held this long, after any pre-stress"),
        ("--allowed-pulses", "N", int, "under direct voltage, so many may be over the limit"),
        ("--voltage", "KIND", str.casefold, "ac, dc or impulse (default: what the sync shows)"),
        ("--loops", "C,C", _pair, "an antenna's two loops, which a discharge inside mirrors"),
        ("--divider", "RATIO", float, "the test voltage over the sync's"),
        ("--phase-offset", "DEG,...", _numbers, "how far each channel's voltage lags the sync"),
        ("--cable-m", "METRES", float, "the cable's length, to locate each source by its echo"),
        ("--joints-m", "M,...", _numbers, "its joints' distances from the near end"),
        ("--sensors-m", "C=M,...", _positions, "each sensor's position, to locate between them"),
        ("--wave-speed", "M/S", float, "of a pulse: for sensors, or a cable with no calibration"),
        ("--review", "TOML", str, "apply an engineer's edits, and put them in the report"),
        ("--kinds", "MODEL", str, "name the kinds of discharge with a model from train --patterns"),
    ):
        parser.add_argument(name, metavar=metavar, type=kind, help=purpose)
    _add_repeated(parser, "--gate", "C", "a noise sensor: what reaches it first is outside")
    each = "one for each channel"
    _add_repeated(parser, "--calibrator", "FILE", f"its recording, to give sizes in pC; {each}")
    _add_charge(parser, is_required=False)
    _add_repeated(parser, "--calibration", "FILE", f"in its place, one from calibrate; {each}")
    parser.add_argument("--asset", metavar="TEXT", help="the equipment, for the report")
    for name in ("--customer", "--serial-number", "--standard"):
        parser.add_argument(name, metavar="TEXT", help="for a test's certificate")
    _add_overwrite(parser)


def _add_charge(parser: ArgumentParser, *, is_required: bool) -> None:
    purpose = "the charge of the calibrator's pulses, in picocoulombs"
    parser.add_argument("--charge", metavar="PC", type=float, required=is_required, help=purpose)
    purpose = "in hertz, for charges (default: 100e3,500e3)"
    parser.add_argument("--band", metavar="LOW,HIGH", type=_numbers, help=purpose)


def _add_results(parser: ArgumentParser) -> None:
    """Add the options of the commands that take a list of files."""
    _add_phases(parser)
    for name, metavar, purpose in (
        ("--report", "HTML", "write a report on one self-contained page"),
        ("--json", "FILE", "write the verdicts, sources and magnitudes for other programs"),
        ("--explore", "HTML", "write a page of linked plots on one capture, to select pulses in"),
        ("--scheduler", "ADDRESS", "run on the Dask cluster at this address"),
    ):
        parser.add_argument(name, metavar=metavar, help=purpose)
    parser.add_argument("-o", "--output", metavar="CSV", help="write the events: one row a pulse")
    parser.add_argument(
        "--jobs", metavar="N", type=int, default=-1, help="files at once (default: one a core)"
    )


def _add_false_alarm(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--false-alarm",
        metavar="RATE",
        type=float,
        help=f"the share of noise to flag, from 0 to 1 (default: {default})",
    )
