"""What is imported is declared, what is declared is used, and other people's pytest pays nothing for our plugin."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from commands import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = [ROOT / each for each in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
REQUIRED = [Requirement(each) for each in PROJECT["project"]["dependencies"]]
NAMED_IN_TEXT = {"uvloop"}  # Uvicorn imports it if it is there.


def imported():
    """Each dotted name that the wheel's code takes from a library, with a file that does so."""
    for file in (file for package in PACKAGES for file in package.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                for each in node.names:
                    name = f"{node.module}.{each.name}" if isinstance(node, ast.ImportFrom) else each.name
                    if name.partition(".")[0] not in {*sys.stdlib_module_names, *(each.name for each in PACKAGES)}:
                        yield name, file


def providers():
    """By module, the requirement that installs it. Several may share a namespace, as OpenTelemetry's do."""
    return {
        ".".join([*file.parts[:-1], file.name.partition(".")[0]]).removesuffix(".__init__"): required.name
        for required in REQUIRED
        for file in distribution(required.name).files
        if file.suffix in (".py", ".so")
    }


def test_the_dependencies_are_exactly_what_is_imported():
    modules, used, undeclared = providers(), set(NAMED_IN_TEXT), {}
    for name, file in imported():
        while name and name not in modules:
            name, last = name.rpartition(".")[0], name
        if name:
            used.add(modules[name])
        else:
            undeclared[last] = file

    assert undeclared == {}
    assert used == {each.name for each in REQUIRED}


def test_each_has_a_lower_bound_and_a_pin_that_it_allows():
    pins = dict(line.split("==") for line in (ROOT / "constraints.txt").read_text().split())
    pins = {canonicalize_name(name): version for name, version in pins.items()}
    for each in REQUIRED:
        assert ">=" in {bound.operator for bound in each.specifier}, each
        assert pins[canonicalize_name(each.name)] in each.specifier, each


def test_the_plugin_loads_no_library_and_none_of_the_harness_until_it_is_asked():
    program = (
        "import sys, pytest; old = {*sys.modules}; import freezeproof._pytest_plugin; print(*{*sys.modules} - old)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout

    assert sorted(loaded.split()) == ["freezeproof", "freezeproof._errors", "freezeproof._pytest_plugin"]
