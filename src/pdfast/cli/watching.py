"""The watch command."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pdfast
from pdfast._arguments import number
from pdfast._atomic import draft_for, is_stream
from pdfast.cli.arguments import companions, setups_of
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import complain, message_of, say
from pdfast.io import read
from pdfast.pipeline.files import diagnose_file
from pdfast.pipeline.result import Diagnosis
from pdfast.series import pace, records, taking
from pdfast.series.alarms import Alarm
from pdfast.series.arrivals import PATIENCE_S, Arrivals, Stamp, stamp_of
from pdfast.series.history import History
from pdfast.setup import Setup

_POLL_S, _IDLE = 0.5, 5  # A large folder is left alone for this many times as long as a look takes.
_STORED = (
    "The review applies only to the captures from now on: the history keeps no samples of earlier "
    "ones. To overrule a source in those, use pdfast history --rule."
)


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
    watcher = _Watcher(arguments, setup, settle_s, others)
    watcher.run()
    return int(watcher.has_failed or bool(watcher.troubles))


class _Watcher:
    def __init__(
        self, arguments: Namespace, setup: Setup, settle_s: float, others: list[str]
    ) -> None:
        self._arguments, self._setup = arguments, setup
        self._settle_s, self._others = settle_s, others
        self.has_failed = self._has_opened = False
        self.troubles: dict[str, str] = {}  # what is out of reach, and the last error
        self._shown: object = None  # the state of the history that the page shows

    def run(self) -> None:
        """The history is opened again after an error, which mends the link to a share."""
        started = time.monotonic()
        while True:
            try:
                if self._has_opened:
                    os.stat(self._arguments.history)  # A history that is away is not begun anew.
                with History(self._arguments.history) as history:
                    return self._watch(history)
            except BrokenPipeError:  # Nobody reads its alarms, so it must not seem to be watching.
                raise
            except OSError as error:
                is_busy = isinstance(error, TimeoutError)
                may_wait = is_busy and time.monotonic() < started + PATIENCE_S
                if not (may_wait if self._arguments.once else is_busy or self._has_opened):
                    raise
                self._complain("history", error)
                time.sleep(_POLL_S)

    def _watch(self, history: History) -> None:
        arguments, database, at_start = self._arguments, history.database, None
        if self._setup.review and len(history) and not self._has_opened:
            say(_STORED)
        self._has_opened, self._shown = True, None
        done = taking.taken_files(database)
        arrivals = Arrivals(arguments.folder, done, self._settle_s, self._others)
        while True:
            self._send_alarms(history)  # A kill may have come before they were sent.
            complete, began = list[tuple[str, Stamp]](), time.monotonic()
            with self._reaching("folder"):
                complete = arrivals.complete()
            pause = max(_POLL_S, _IDLE * (time.monotonic() - began))
            pause = min(_POLL_S, self._settle_s) if arguments.once else pause
            for name, stamp in complete:
                self._take(history, arrivals, name, stamp)
                self._send_alarms(history)
            # With --once, a file that is still being written is left for the next run.
            waiting = set(arrivals.waiting.items())
            at_start = waiting if at_start is None else at_start & waiting
            if not at_start or "folder" in self.troubles:
                pace.raise_overdue(database, is_sent=False)
                self._send_alarms(history)
                self._write_page(history)
                self.troubles.pop("history", None)
                if arguments.once:
                    for name in filter(arrivals.is_capture, arrivals.waiting):
                        say(f"{name} is still being written, and is left for the next run.")
                    return
            time.sleep(pause)

    @contextmanager
    def _reaching(self, what: str) -> Iterator[None]:
        """A network share may be offline for a while."""
        try:
            yield
            self.troubles.pop(what, None)
        except OSError as error:
            self._complain(what, error)

    def _complain(self, what: str, error: OSError) -> None:
        if self.troubles.get(what) != (message := message_of(error)):
            complain(message + ". Watching goes on" * (not self._arguments.once))
        self.troubles[what] = message

    def _take(self, history: History, arrivals: Arrivals, name: str, stamp: Stamp) -> None:
        path, copy, diagnosis = arrivals.folder / name, None, None
        with ExitStack() as stack:
            try:
                copy = stack.enter_context(taking.private_copy(path))
                if stamp.patience_s and (taking.has_stalled(copy) or arrivals.awaits_phases(name)):
                    say(f"{path}: It seems unfinished, and is left for later.")
                    return arrivals.again(name, stamp.patience_s)
                result = diagnose_file(str(copy), self._setup)
                diagnosis, fault = result.diagnosis, str(result.error)
            except OSError as error:
                fault = message_of(error).removeprefix(f"{path}: ")
            except Exception as error:  # One bad file must not end a watch that runs for months.
                fault = f"{type(error).__name__}: {error}"
            if stamp_of(str(path)) != stamp:
                return arrivals.again(name, 0)  # It changed or went away while it was read.
            if copy is None or diagnosis is None:
                self.has_failed = True
                complain(f"{path}: {fault}")
                if stamp.patience_s and not self._is_readable(copy):
                    return arrivals.again(name, stamp.patience_s)
                return taking.add_unreadable(history.database, name, stamp, fault)
            is_new = taking.add_file(
                history.database, arrivals.folder, name, stamp, copy, diagnosis
            )
        say(f"{path}: {_line(diagnosis) if is_new else 'The history has this capture already.'}")

    def _is_readable(self, copy: Path | None) -> bool:
        """A file that reads is finished, so its fault lies in what it holds."""
        setup = self._setup
        with suppress(Exception):
            if copy:
                read(copy, fs=setup.fs, layout=setup.layout, columns=setup.columns)
                return True
        return False

    def _send_alarms(self, history: History) -> None:
        """The history is locked meanwhile, so that another watcher does not send them too."""
        database, path, asset = history.database, self._arguments.json, self._setup.asset
        if records.alarms(database, "NOT is_sent"):
            with database.transaction():
                for alarm in records.alarms(database, "NOT is_sent"):
                    say(f"Alarm: {alarm.summary}")
                    print(_json_line(alarm, asset), flush=True)
                database.rows(
                    "UPDATE alarms SET is_sent = 1, is_unfiled = ? WHERE NOT is_sent", bool(path)
                )
        if path and records.alarms(database, "is_unfiled"):
            with self._reaching("alarms"), database.transaction():
                with open(path, "a", encoding="ascii") as file:
                    for alarm in records.alarms(database, "is_unfiled"):
                        print(_json_line(alarm, asset), file=file, flush=True)
                    if not is_stream(path):
                        os.fsync(file.fileno())
                database.rows("UPDATE alarms SET is_unfiled = 0 WHERE is_unfiled")
        sys.stdout.flush()

    def _write_page(self, history: History) -> None:
        if not (path := self._arguments.report):
            return
        now_s = pace.present().timestamp()
        late = [due.first_s < now_s for due in pace.dues(history.database, now_s)]
        if (state := (history.database.version(), late)) != self._shown:
            with self._reaching("page"):
                if not is_stream(path):
                    draft_for(path)  # It fails at once if the folder is away.
                pdfast.write_report(path, history, asset=self._setup.asset)
                self._shown = state


def _line(diagnosis: Diagnosis) -> str:
    test = diagnosis.acceptance
    return (f"{test.headline}: {test.reason}. " if test else "") + diagnosis.verdict.summary


def _json_line(alarm: Alarm, asset: str) -> str:
    words = {key: getattr(alarm, key) for key in ("kind", "source_id", "summary", "channel")}
    times = {"since": alarm.since.isoformat(), "when": alarm.when.isoformat()}
    return json.dumps({"schema": "pdfast-alarm", "id": alarm.id, "asset": asset} | words | times)
