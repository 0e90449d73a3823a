"""What an engineer adds to a history: acknowledgements of alarms, and rulings on sources."""

from pdfast.decide.judgement import NATURES
from pdfast.series import pace, records
from pdfast.series.database import Database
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
    if alarm.cause in ("quiet", "loud", "calibration", "sync", "vanished"):
        # The change is accepted, so the captures from now on set what is usual.
        database.rows(
            "UPDATE channels SET usual_after = (SELECT max(id) FROM captures) WHERE name = ?",
            alarm.channel,
        )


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
