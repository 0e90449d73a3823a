"""The calibrate command."""

from argparse import Namespace

from pdfast.cli.arguments import channels, file_options
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import say
from pdfast.pipeline.calibrator import calibrations_for
from pdfast.pipeline.saving import save
from pdfast.setup import Setup


def calibrate(arguments: Namespace) -> None:
    require_writable({"calibration": arguments.output}, [arguments.file], arguments.overwrite)
    setup = Setup(channel=channels(arguments), **file_options(arguments))
    [calibration] = calibrations_for(
        setup, arguments.file, arguments.charge, arguments.band, arguments.trigger
    )
    save(calibration, arguments.output)
    for name, value in calibration.description().items():
        say(f"{name}: {value}")
    say(f"Wrote {arguments.output}")
