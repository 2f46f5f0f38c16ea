"""Installed outside the checkout, it needs nothing from there, and no newer library than it asks for."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from functools import partial

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from commands import REFERENCE, ROOT, backend_file, rows_in
from freezeproof_contracts.versions import LATEST

pytestmark = pytest.mark.slow
ROWS = ["domain.crash-before-commit", "effects.known-not-sent", "evaluation.provider-migration", "domain.upgrade"]


def run(*command, env=(), status=0, **options):
    own = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")}
    done = subprocess.run(
        list(map(str, command)), env=dict(env) | own, capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def install(source, folder):
    """The dependencies are this environment's. Its `.pth` files, which lead to the checkout, are not read."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--ignore-installed", source)
    (site_packages,) = folder.glob("lib/python*/site-packages")
    libraries = {sysconfig.get_path("purelib"), os.fspath(pytest.__path__[0].removesuffix("/pytest"))}
    (site_packages / "dependencies.pth").write_text("\n".join(libraries))
    assert run(python, "-c", "import freezeproof; print(freezeproof.__file__)", cwd=folder).startswith(str(folder))
    return folder / "bin"


def uv(*arguments):
    """It reads none of pip's settings, so it is told of pip's index, unless it has its own."""
    settings = dict(re.findall(r"(\S+)='(.*)'", run(sys.executable, "-m", "pip", "config", "list")))
    env = {
        variable: settings[key]
        for name, variable in (("index-url", "UV_DEFAULT_INDEX"), ("cert", "SSL_CERT_FILE"))
        for key in (f"global.{name}", f"install.{name}", f":env:.{name}")
        if key in settings
    }
    return run(sys.executable, "-m", "uv", *arguments, env=env)


def install_oldest(folder):
    """The wheel, with each dependency at its lower bound. A bound that cannot be installed has never been tried."""
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    (wheel,), python = folder.glob("*.whl"), folder / "a venv/bin/python"
    venv.create(folder / "a venv", symlinks=True)
    uv("pip", "install", "--python", python, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml", wheel)
    listed = json.loads(uv("pip", "list", "--python", python, "--format", "json"))
    installed = {canonicalize_name(each["name"]): Version(each["version"]) for each in listed}
    required = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    bounds = {
        canonicalize_name(each.name): Version(bound.version)
        for each in required
        for bound in each.specifier
        if bound.operator == ">="
    }
    assert {name: installed[name] for name in bounds} == bounds
    return python.parent


@pytest.mark.needs("postgres", "toxiproxy")
def test_a_built_wheel_works_with_the_oldest_libraries_that_it_allows(tmp_path):
    programs = install_oldest(tmp_path)
    here = partial(run, cwd=tmp_path)
    templates = {path.relative_to(ROOT / "conformance") for path in ROOT.glob("conformance/*/_onramp/templates/**/*")}
    (site_packages,) = programs.parent.glob("lib/python*/site-packages")
    assert templates and [path for path in templates if not (site_packages / path).exists()] == []

    assert str(tmp_path) in here(programs / "python", ROOT / "tests/suite/touch_libraries.py")
    for command in programs.glob("freezeproof*"):
        assert "usage" in here(command, "--help").lower()
    assert "PASSED" in here(programs / "freezeproof-audit", ROOT / "scenarios/freezeproof_packs/audit/example")

    here(programs / "freezeproof", "contracts", "export", "exported")
    assert texts_in(tmp_path / "exported") == texts_in(ROOT / "contracts/freezeproof_contracts/published" / LATEST)

    here(programs / "freezeproof", "run", "--grade", "freeze", *(f"--only={id}" for id in ROWS))
    assert {id: row["verdict"] for id, row in rows_in(tmp_path / "evidence").items()} == dict.fromkeys(ROWS, "PASS")
    assert ROWS[0] in (tmp_path / "evidence/report.html").read_text()

    # Generated input and a generated walk. Their requirements' other checks are left out, so the run is BLOCKED.
    file = backend_file(tmp_path, app=REFERENCE, modules=["effects"], contract_version=LATEST)
    generated = ("--check=generated_calls_*", "--check=RetirementModel", "--out=generated")
    here(programs / "freezeproof", "run", "--backend", file, *generated, status=3)
    checks = [check for row in rows_in(tmp_path / "generated").values() for check in row["checks"] if check["runs"]]
    assert {check["name"].partition(":")[0] for check in checks} == {"system.protocol", "effects.model"}
    assert {each["verdict"] for check in checks for each in check["runs"]} == {"PASS"}

    assert "1 passed" in here(programs / "pytest", "--freezeproof", "--freezeproof-only=domain.replay-same-input")


def texts_in(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.json")}


@pytest.mark.needs("git")
def test_a_git_url_gives_the_reference_as_a_plain_command(tmp_path):
    programs = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    file = backend_file(tmp_path, command=[str(programs / "freezeproof-reference")])

    run(programs / "freezeproof", "run", "--backend", file, "--only", "effects.known-not-sent", cwd=tmp_path)

    assert rows_in(tmp_path / "evidence")["effects.known-not-sent"]["verdict"] == "PASS"
