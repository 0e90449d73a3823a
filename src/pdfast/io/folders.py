"""Find the recordings in a folder."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from pdfast.io.dispatch import COMTRADE_SETTINGS, FORMATS, READERS
from pdfast.io.text.head import MAX_LINE, open_text

_TABLES = {".csv", ".tsv", ".txt", ".dat", ".lvm", ".asc", ".prn"}
# Most of these are refused with advice, which is better than passing over a capture in silence.
_OTHERS = {".bin", ".psdata", ".wdf", ".wvf", ".lsf", ".dso", ".xls", ".ods"}
_OWN_OUTPUT = ("pdfast-model ", "time_s,phase_deg,amplitude,score,label")
_TABLE_ROW = re.compile(r'(?m)^[\s,;|"]*+[-+]?\.?\d[-+\d.eE]*+"? *+(?:$|[,;|\t]|[-+]?\.?\d)')


def recordings_in(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Replace each folder by the recordings and files of pulses in it.

    Args:
        paths: files, which are kept as they are, folders, and patterns such as "*.csv". Folders
            within a folder are not searched.

    Returns:
        The paths. Those from a folder are in natural order, with "run2" before "run10". Hidden
        files, notes, a recording's companion files and pdfast's own output are left out.

    Raises:
        ValueError: a folder holds no recording, or a pattern matches nothing.
    """
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        if not os.path.lexists(path) and re.search(r"[*?]", path):
            # Windows' shells leave patterns to the program. A bracket is a part of a name there.
            if not (matches := sorted(glob.glob(path.replace("[", "[[]")), key=natural_order)):
                raise ValueError(f"{path}: no file has such a name")
            found += recordings_in(matches)
            continue
        if not os.path.isdir(path):
            found.append(path)
            continue
        names = {entry.name for entry in os.scandir(path) if entry.is_file()}
        folded = {name.casefold() for name in names}
        kept = [name for name in names if is_recording(Path(path, name), folded)]
        if not kept:
            raise ValueError(f"{path}: the folder holds no recording ({FORMATS})")
        found += [os.path.join(path, name) for name in sorted(kept, key=natural_order)]
    return found


def is_recording(file: Path, neighbours: set[str]) -> bool:
    """Whether the file may be a recording. `neighbours` are its folder's names, in lower case."""
    name, suffix = file.name.casefold(), file.suffix.casefold()
    # Excel locks a workbook with "~$name", and R&S writes the settings of "a.Wfm.csv" to "a.csv".
    is_companion = suffix == ".ph" or f"{name.removesuffix(suffix)}.wfm{suffix}" in neighbours
    if name.startswith((".", "~$")) or is_companion:
        return False
    try:
        if suffix not in _TABLES:
            return suffix in READERS or suffix in _OTHERS
        with open_text(file) as text:
            start = text.read(MAX_LINE if suffix == ".txt" else 64)
    except OSError:
        return True  # Reading it will give the cause.
    is_note = suffix == ".txt" and not _TABLE_ROW.search(start)
    return not (is_note or start.startswith(_OWN_OUTPUT))


def companions_of(file: Path) -> list[Path]:
    """The files beside a recording that its reader looks at."""
    settings = re.sub(r"(?i)\.wfm(?=\.\w+$)", "", file.name)
    suffixes = {".pd": (".PH", ".ph"), ".dat": COMTRADE_SETTINGS}
    beside = [file.with_suffix(suffix) for suffix in suffixes.get(file.suffix.casefold(), ())]
    beside += [file.with_name(settings)] * (settings != file.name)
    return [path for path in beside if path.is_file()][:1]


def natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name
