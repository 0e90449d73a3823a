"""The history command."""

import os
from argparse import Namespace

import pdfast
from pdfast._units import date_text
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import say
from pdfast.series.history import History


def history(arguments: Namespace) -> None:
    if not os.path.exists(arguments.file):
        raise ValueError(f"{arguments.file}: there is no such history")
    if arguments.reason and not (
        arguments.acknowledge is not None or arguments.rule or arguments.accept
    ):
        raise ValueError("--reason goes with --acknowledge, --accept or --rule")
    require_writable({"report": arguments.report}, [arguments.file], arguments.overwrite)
    with History(arguments.file) as opened:
        signed = {"reason": arguments.reason, "engineer": arguments.engineer}
        if arguments.acknowledge is not None:
            opened.acknowledge(arguments.acknowledge, **signed)
        if arguments.accept:
            opened.accept(**signed)
        if arguments.rule:
            source, nature = arguments.rule
            opened.rule(int(source) if source.isdecimal() else source, nature.casefold(), **signed)
        _list(opened)
        if arguments.report:
            pdfast.write_report(arguments.report, opened, asset=arguments.asset)


def _list(opened: History) -> None:
    for source in opened.sources:
        if source.nature == "pd" or source.ruling:
            ruled = f", as ruled: {source.ruling.reason}" if source.ruling else ""
            seen = f"last seen on {date_text(source.last_seen)}"
            say(f"Source {source.id}, {seen}: {source.nature}{ruled}")
    standing = [alarm for alarm in opened.alarms if not alarm.acknowledged]
    for alarm in standing:
        say(f"Alarm {alarm.id} ({alarm.kind}): {alarm.summary}")
    if not standing:
        say("No alarm stands.")
