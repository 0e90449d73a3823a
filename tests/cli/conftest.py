import os
import shlex
from types import SimpleNamespace

import pytest

from pdfast.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        try:
            code = main(shlex.split(line.replace(os.sep, "/")))
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        assert status or not err
        return SimpleNamespace(out=out, err=err)

    return command
