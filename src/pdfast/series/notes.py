"""What an engineer adds to a history: notes on alarms, on sources and on changes."""

from pdfast.decide.judgement import NATURES
from pdfast.series import pace, records
from pdfast.series.database import Database
from pdfast.series.sensor import CHANGES, SOUND_CAPTURES
from pdfast.series.tracking import valid_text

_MOST_CHARACTERS = 2000


def acknowledge(database: Database, id_: int, reason: str, engineer: str) -> None:
    """Call it in a transaction."""
    if not (found := records.alarms(database, "alarms.id = ?", _id(id_, "an alarm"))):
        raise ValueError(f"the history has no alarm {id_}")
    [alarm] = found
    if alarm.acknowledged:
        raise ValueError(f"alarm {id_} has been acknowledged already: {alarm.acknowledged.reason}")
    database.insert("notes", None, int(id_), None, None, *_signed(reason, engineer))


def accept(database: Database, reason: str, engineer: str) -> None:
    """Makes each channel's last captures the usual ones, if they show a change."""
    signed, has_changed = _signed(reason, engineer), False
    query = "SELECT capture, fault FROM readings WHERE channel = ? ORDER BY capture DESC LIMIT ?"
    for [channel] in database.rows("SELECT id FROM channels"):
        last = database.rows(query, channel, SOUND_CAPTURES)
        if last and (fault := last[0][1]) in CHANGES:
            other = max((capture for capture, its in last if its != fault), default=0)
            first = min(capture for capture, _ in last if capture > other)
            database.rows("UPDATE channels SET usual_after = ? WHERE id = ?", first - 1, channel)
            database.rows(
                "UPDATE readings SET fault = NULL WHERE channel = ? AND capture >= ?",
                channel,
                first,
            )
            has_changed = True
    if not has_changed:
        raise ValueError(
            "the last capture shows no change of background, calibration, sync or pulses to accept"
        )
    database.insert("notes", None, None, None, None, *signed)


def rule(database: Database, source: int, nature: str, reason: str, engineer: str) -> None:
    """Call it in a transaction."""
    if nature not in NATURES:
        raise ValueError(f"a source's nature is one of {', '.join(NATURES)}, and not {nature!r}")
    if not (_id(source, "a source") and records.known_sources(database, int(source))):
        raise ValueError(f"the history has no source {source}")
    database.insert("notes", None, None, int(source), nature, *_signed(reason, engineer))
    if nature != "interference":
        database.rows("UPDATE sources SET is_announced = 1 WHERE id = ?", int(source))


def _id(value: object, of: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ValueError(f"the id of {of} is a whole number, and not {value!r}")
    return min(max(value.__index__(), 0), 2**62)


def _signed(reason: object, engineer: object) -> tuple[str, str, str]:
    if not (isinstance(reason, str) and reason.strip()):
        raise ValueError("give a reason, in words")
    if not isinstance(engineer, str):
        raise ValueError(f"engineer must be a name, and not {engineer!r}")
    if max(len(reason), len(engineer)) > _MOST_CHARACTERS:
        raise ValueError(f"a reason or a name has at most {_MOST_CHARACTERS:,} characters")
    return valid_text(reason), valid_text(engineer), pace.present().isoformat()
