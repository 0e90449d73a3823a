"""Everything that users are shown runs: docstrings, examples/, and the README's program."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np

import pdfast
from pdfast import simulate

ROOT = Path(__file__).parents[1]


def test_the_docstrings_examples_give_what_they_show():
    names = [module.name for module in pkgutil.walk_packages(pdfast.__path__, "pdfast.")]
    with warnings.catch_warnings(action="ignore"):  # Some readers' libraries warn on import.
        modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    results = [doctest.testmod(module) for module in modules]
    failed, attempted = np.sum(results, axis=0)
    assert (failed, attempted > 20) == (0, True)


def test_the_readmes_program_finds_the_discharges(python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    readme = (ROOT / "README.md").read_text("utf-8")
    program = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    assert "Partial discharge found" in python(program)


def test_the_acquisition_loop_raises_each_alarm_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "stream.history"), "0.75"])
    runpy.run_path(str(ROOT / "examples" / "acquisition_loop.py"), run_name="__main__")
    alarms = re.findall(r"(?m)^(\w+): Source (\d)", capsys.readouterr().out)
    assert alarms == [("new", "1"), ("new", "2"), ("growing", "2")]


def test_the_relevance_example_draws_its_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "picture.png")])
    runpy.run_path(str(ROOT / "examples" / "mirror_relevance.py"), run_name="__main__")
    assert re.search(r"explain 9\d%", capsys.readouterr().out)
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_every_public_name_and_method_has_a_docstring():
    modules = pdfast, pdfast.plots, simulate
    public = [getattr(module, name) for module in modules for name in module.__all__]
    members = [
        member
        for kind in public
        if isinstance(kind, type)
        for name, member in vars(kind).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    ]
    assert len(members) > 30
    assert [thing for thing in public + members if not thing.__doc__] == []


def test_each_layer_imports_only_those_before_it():
    layers = ["data", "io", "models", "acquire", "measure", "separate", "decide", "review"]
    layers += ["pipeline", "series", "plots", "report", "cli"]
    for index, layer in enumerate(layers):
        for path in Path(pdfast.__path__[0], layer).rglob("*.py"):
            imported = re.findall(r"(?m)^\s*from pdfast\.(\w+)", path.read_text("utf-8"))
            assert not set(imported) & set(layers[index + 1 :]), path
