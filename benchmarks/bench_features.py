"""Every feature through the call, the stream and the command, on a small and a large input."""

import json
import shutil
import subprocess
import sys
import timeit
from itertools import count

import numpy as np
import pytest
from feature_work import FEATURES, plain, recording_of, streamed
from markdown_table import duration

import pdfast

SIZES = 500_000, 20_000_000
HEADER = (
    "Feature",
    *(f"{way}, {size}" for size in ("small", "large") for way in ("Call", "Stream", "Command")),
)
FILES = 10


def best(function):
    return duration(min(timeit.repeat(function, number=1, repeat=4)))


def command(*words):
    return subprocess.check_output([sys.executable, "-m", "pdfast", *map(str, words)], text=True)


def save_setup(folder, options):
    for name in options.keys() & {"model", "pc_per_unit"}:
        pdfast.save(options[name], folder / name)
        options = options | {name: name}
    (folder / "setup.toml").write_text(
        "\n".join(f"{k} = {json.dumps(v)}" for k, v in options.items())
    )
    return "--setup", folder / "setup.toml"


def three_ways(folder, channels, options):
    recording, setup = recording_of(channels, options), save_setup(folder, options)
    np.savez(folder / "a.npz", **channels)
    verdict = pdfast.diagnose(recording, **options).verdict
    assert verdict.pd_present
    assert streamed(recording, options).verdict.outcome == verdict.outcome
    assert verdict.headline in command("diagnose", folder / "a.npz", *setup)
    return (
        best(lambda: pdfast.diagnose(recording, **options)),
        best(lambda: streamed(recording, options)),
        best(lambda: command("diagnose", folder / "a.npz", *setup)),
    )


@pytest.mark.parametrize("title", FEATURES)
def bench_feature(tables, tmp_path, title):
    times = [three_ways(tmp_path, *FEATURES[title](size)) for size in SIZES]
    tables[HEADER].append((title, *times[0], *times[1]))


def many_files(folder, size):
    """The times of a survey, and those of a history, which a stream can feed too."""
    (channels, options), numbers = plain(size), count()
    shutil.rmtree(files := folder / "files", ignore_errors=True)
    files.mkdir()
    for day in range(1, FILES + 1):
        np.savez(files / f"{day}", **channels, date=f"2026-01-{day:02}")
    recording, setup = recording_of(channels, options), save_setup(folder, options)

    def survey():
        assert pdfast.survey(pdfast.diagnose_files([files], **options))

    def history(diagnose):
        with pdfast.History(folder / f"{size}-{next(numbers)}") as kept:
            assert [a for d in range(1, FILES + 1) for a in kept.add(diagnose(), f"2026-01-{d:02}")]

    def watch():
        path = folder / f"{size}-{next(numbers)}"
        assert "Alarm" in command(
            "watch", files, "--history", path, "--once", "--settle", 0.01, *setup
        )

    return (best(survey), "", best(lambda: command("survey", files, *setup))), (
        best(lambda: history(lambda: pdfast.diagnose(recording, **options))),
        best(lambda: history(lambda: streamed(recording, options))),
        best(watch),
    )


def bench_many_files(tables, tmp_path):
    small, large = (many_files(tmp_path, size) for size in SIZES)
    for row, title in enumerate((f"A survey of {FILES} files", f"A history of {FILES} captures")):
        tables[HEADER].append((title, *small[row], *large[row]))
