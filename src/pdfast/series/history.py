"""The history of one asset."""

from datetime import UTC, date, datetime, time
from typing import Self

from pdfast._atomic import FilePath
from pdfast.pipeline.result import Diagnosis
from pdfast.series import notes, pace, records
from pdfast.series.adding import add_capture, key_of
from pdfast.series.alarms import Alarm
from pdfast.series.database import Database
from pdfast.series.records import KnownSource


class History:
    """Follows each source of one asset from capture to capture, and raises alarms.

    It keeps figures and small patterns in one SQLite file, which is made if it does not exist.
    `len` gives the number of captures. Close it, or use it in a `with` block.

    Args:
        path: the file. One from a newer pdfast or another program is refused, and not changed.

    >>> import tempfile
    >>> from pdfast import diagnose, simulate
    >>> record = simulate.record(10**6, fs=5e6, discharges=90, kinds="corona")
    >>> diagnosis = diagnose(record.signal, fs=record.fs, sync=record.sync)
    >>> with tempfile.TemporaryDirectory() as folder, History(f"{folder}/bay4.history") as history:
    ...     [(alarm.kind, alarm.source_id) for alarm in history.add(diagnosis)]
    [('new', 1)]
    """

    def __init__(self, path: FilePath) -> None:
        self.database = Database(path)

    def add(self, diagnosis: Diagnosis, when: date | str | None = None) -> list[Alarm]:
        """Add a capture, whole or not at all, and give the alarms that it raises.

        Captures may come in any order. One that is there already changes nothing.

        Args:
            diagnosis: from `diagnose` or `Scanner.take`.
            when: when it was recorded, as a datetime or in ISO 8601; with no zone it counts as UTC.
                The default is the capture's own date or, if it has none, now.
        """
        if not isinstance(diagnosis, Diagnosis):
            raise ValueError(
                f"a history takes a Diagnosis, as diagnose gives, not {type(diagnosis).__name__}"
            )
        stated = diagnosis.pulses.acquisition.date if when is None else _checked_time(when)
        database, now = self.database, datetime.now(UTC)
        with database.transaction():
            if diagnosis.review and records.has_other_review(
                database, key_of(diagnosis, stated, now), diagnosis.review
            ):
                raise ValueError(
                    "the history has this capture already, and a review cannot change a stored "
                    "one: overrule its source with History.rule"
                )
            return add_capture(database, diagnosis, stated, now, "", is_sent=True)[1]

    def overdue(self) -> list[Alarm]:
        """Raise and give an alarm for each channel whose captures have stopped coming by now."""
        return pace.raise_overdue(self.database, is_sent=True)

    def acknowledge(self, alarm: Alarm | int, reason: str, *, engineer: str = "") -> None:
        """Say that an alarm has been dealt with, so that it no longer stands.

        Args:
            alarm: the alarm, or its id.
            reason, engineer: what was found or done, and by whom. Both are kept and shown.
        """
        id_ = alarm.id if isinstance(alarm, Alarm) else alarm
        with self.database.transaction():
            notes.acknowledge(self.database, id_, reason, engineer)

    def accept(self, reason: str, *, engineer: str = "") -> None:
        """Take the last capture's background, calibration, sync and pulses as the usual ones.

        Args:
            reason, engineer: why they have changed, and who says so. Both are kept and shown.
        """
        with self.database.transaction():
            notes.accept(self.database, reason, engineer)

    def rule(self, source_id: int, nature: str, reason: str, *, engineer: str = "") -> None:
        """Say what a source is. It still raises an alarm if it grows.

        Args:
            source_id: its id in this history.
            nature: "pd", "unclear" or "interference".
            reason, engineer: why, and who says so. Both are kept and shown.
        """
        with self.database.transaction():
            notes.rule(self.database, source_id, nature, reason, engineer)

    @property
    def sources(self) -> list[KnownSource]:
        """Every source that has been seen, in the order of their ids."""
        return records.known_sources(self.database)

    @property
    def alarms(self) -> list[Alarm]:
        """Every alarm, in the order in which they were raised."""
        return records.alarms(self.database)

    def close(self) -> None:
        """Let go of the file. All that was added is in it already."""
        self.database.close()

    def __len__(self) -> int:
        return self.database.rows("SELECT count(*) FROM captures")[0][0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _checked_time(when: object) -> datetime:
    if isinstance(when, date):
        return when if isinstance(when, datetime) else datetime.combine(when, time())
    try:
        if not isinstance(when, int | float):  # Its digits could pass for a date.
            return datetime.fromisoformat(str(when))
    except ValueError:
        pass
    raise ValueError(f"when must be a datetime, or text such as '2026-03-04 10:15', not {when!r}")
