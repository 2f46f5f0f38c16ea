"""Checks a command of the manual as far as that can be done without running it."""

import re
import shlex
import subprocess
from fnmatch import filter as matching
from functools import cache

import typer.main
from _pytest.config import get_config

from commands import ROOT
from freezeproof import _pytest_plugin
from freezeproof._cli import app
from freezeproof._engine.catalogue import installed_contracts, installed_packs, installed_requirements

COMMAND_LINE = typer.main.get_command(app)
NOT_OURS = {
    "cosign": "CI does not install it",
    "curl": "it is named only for its option",
    "pip": "tests/suite/test_installed.py installs the wheel",
}


def words_of(line):
    words = shlex.split(line, comments=True)
    while re.match(r"[A-Z_]+=", words[0]):
        del words[0]
    return words


def check_command(line, folder, *, whole=True):
    """In a sentence, a command need not be `whole`: it may lack its arguments."""
    program, *arguments = words_of(line)
    if program == "freezeproof":
        _check_ours(arguments, folder, whole)
    elif program == "make":
        _check_make(arguments, folder)
    elif program.endswith("pytest"):
        _check_pytest(arguments)
    else:
        assert program in NOT_OURS, f"nothing checks `{line}`"


def _check_ours(arguments, folder, whole):
    command = COMMAND_LINE
    while arguments and hasattr(command, "commands"):
        assert arguments[0] in command.commands, f"there is no command {arguments[0]}"
        command, arguments = command.commands[arguments[0]], arguments[1:]
    if not arguments and not whole:
        return
    given = command.make_context(command.name, [{"N": "1"}.get(each, each) for each in arguments]).params
    known = {
        "id": [*installed_requirements(), *installed_contracts()],
        "only": installed_requirements() if command.name == "run" else None,
        "module": installed_contracts(),
        "require": installed_contracts(),
        "pack": installed_packs(),
    }
    for name, value in given.items():
        for each in [value] if isinstance(value, str) else value if isinstance(value, tuple | list) else ():
            assert not known.get(name) or each.isupper() or matching(known[name], each), f"{name} {each} is unknown"
    for path in (each for each in arguments if each.endswith(".toml") and "/" in each):
        assert any((base / path).exists() for base in (folder, ROOT / "reference_impl/alternates")), path


def _check_make(arguments, folder):
    """With `--question`, make exits with 2 for a target that it does not have. `MAKE` keeps it from nesting."""
    asked = subprocess.run(["make", "--question", "MAKE=true", *arguments], cwd=folder, capture_output=True, text=True)
    assert asked.returncode != 2, asked.stderr
    unknown = unknown_options(" ".join(arguments))
    assert not unknown, unknown


def unknown_options(text):
    return [each for each in re.findall(r"--[\w-]+", text) if each not in _options()]


@cache
def _options():
    """Those of the benchmarks are read from their source, since some need libraries that the tests do not have."""
    commands = [*COMMAND_LINE.commands.values(), *COMMAND_LINE.commands["contracts"].commands.values()]
    found = {name for each in commands for parameter in each.params for name in parameter.opts}
    for path in [*ROOT.glob("benchmarks/*/__main__.py"), ROOT / "reference_impl/freezeproof_reference/_command.py"]:
        for named, implied in re.findall(r'"(--[\w-]+)"|(\w+): Annotated', path.read_text("utf-8")):
            found.add(named or f"--{implied}")
    return found | {"--tx"}  # It is pytest-xdist's.


def _check_pytest(arguments):
    parser = get_config()._parser
    _pytest_plugin.pytest_addoption(parser)
    parser.addoption("--numprocesses", dest="numprocesses")
    given, unknown = parser.parse_known_and_unknown_args([re.sub("^-n$", "--numprocesses", each) for each in arguments])
    assert not unknown, unknown
    assert [each for each in given.file_or_dir if not (ROOT / each).exists()] == []
