"""The watch command."""

import json
import os
import sys
import time
from argparse import Namespace
from pathlib import Path

import pdfast
from pdfast._arguments import number
from pdfast._atomic import is_stream
from pdfast.cli.arguments import companions, setups_of
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import complain, message_of, say
from pdfast.pipeline.files import diagnose_file
from pdfast.pipeline.result import Diagnosis
from pdfast.series import records
from pdfast.series.alarms import Alarm
from pdfast.series.arrivals import Arrivals, Stamp, stamp_of
from pdfast.series.history import History
from pdfast.setup import Setup

_POLL_S = 0.5


def watch(arguments: Namespace) -> int:
    """Watch a folder. With --once, the exit status is 1 if any file could not be judged."""
    if not os.path.isdir(arguments.folder):
        raise ValueError(f"{arguments.folder} is not a folder")
    settle_s = number(arguments.settle, "--settle")
    outputs = {"report": arguments.report, "file of alarms": arguments.json}
    inputs = [arguments.history, *companions(arguments)]
    require_writable(outputs, inputs, arguments.overwrite)
    [setup] = setups_of(arguments, [""], None, for_many=True)
    if isinstance(setup.sync, str | os.PathLike) and os.path.isfile(setup.sync):
        raise ValueError("watch takes a channel as --sync: one file cannot serve every recording")
    others = [path for path in (*inputs, *outputs.values()) if path]
    with History(arguments.history) as history:
        watcher = _Watcher(arguments, history, setup)
        watcher.run(Arrivals(arguments.folder, history.database, settle_s, others))
    return int(watcher.has_failed)


class _Watcher:
    def __init__(self, arguments: Namespace, history: History, setup: Setup) -> None:
        self._arguments, self._history, self._setup = arguments, history, setup
        self.has_failed = False
        self._is_page_stale = True

    def run(self, arrivals: Arrivals) -> None:
        once, at_start, trouble = self._arguments.once, None, ""
        self._send_alarms()  # A kill may have come between adding a capture and sending them.
        while True:
            try:
                complete = arrivals.complete()
            except OSError as error:  # A network share may be offline for a while.
                if once:
                    raise
                if trouble != (trouble := message_of(error)):
                    complain(f"{trouble}. Watching goes on")
                time.sleep(_POLL_S)
                continue
            for path, stamp in complete:
                self._take(arrivals, path, stamp)
            # With --once, a file that is still being written is left for the next run.
            waiting = set(arrivals.waiting.items())
            at_start, trouble = waiting if at_start is None else at_start & waiting, ""
            if not at_start:
                self._write_page()
                if once:
                    for name in filter(arrivals.is_capture, arrivals.waiting):
                        say(f"{name} is still being written, and is left for the next run.")
                    return
            time.sleep(_POLL_S)

    def _take(self, arrivals: Arrivals, path: Path, stamp: Stamp) -> None:
        try:
            result = diagnose_file(str(path), self._setup)
            diagnosis, fault = result.diagnosis, result.error
        except Exception as error:  # One bad file must not end a watch that runs for months.
            diagnosis, fault = None, f"{type(error).__name__}: {error}"
        if stamp_of(path) != stamp:
            return  # It changed while it was read, and will come again.
        if diagnosis is None:
            self.has_failed = True
            complain(f"{path}: {fault}")
        elif arrivals.add(path, stamp, diagnosis):
            say(f"{path}: {_line(diagnosis)}")
            self._is_page_stale = True
        else:
            say(f"{path}: The history has this capture already.")
        self._send_alarms()

    def _send_alarms(self) -> None:
        database = self._history.database
        for id_, alarm in records.alarms(database, "NOT is_sent").items():
            line = _json_line(id_, alarm, self._setup.asset)
            say(f"Alarm: {alarm.summary}")
            print(line, flush=True)
            if path := self._arguments.json:
                with open(path, "a", encoding="ascii") as file:
                    print(line, file=file, flush=True)
                    if not is_stream(path):
                        os.fsync(file.fileno())
            database.rows("UPDATE alarms SET is_sent = 1 WHERE id = ?", id_)
        sys.stdout.flush()

    def _write_page(self) -> None:
        if self._arguments.report and self._is_page_stale:
            self._is_page_stale = False
            try:
                pdfast.write_report(self._arguments.report, self._history, asset=self._setup.asset)
            except OSError as error:  # The next capture tries again.
                self.has_failed = True
                complain(message_of(error))


def _line(diagnosis: Diagnosis) -> str:
    test = diagnosis.acceptance
    return (f"{test.headline}: {test.reason}. " if test else "") + diagnosis.verdict.summary


def _json_line(id_: int, alarm: Alarm, asset: str) -> str:
    times = {"since": alarm.since.isoformat(), "when": alarm.when.isoformat()}
    return json.dumps({"schema": "pdfast-alarm", "id": id_, "asset": asset} | vars(alarm) | times)
