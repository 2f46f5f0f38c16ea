"""Installed outside the checkout, it needs nothing from there."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest

from commands import ROOT, backend_file, rows_in

pytestmark = pytest.mark.slow
ROWS = ["domain.crash-before-commit", "security.revocation-survives-crash", "effects.known-not-sent", "domain.upgrade"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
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


@pytest.mark.needs("postgres", "toxiproxy")
def test_a_built_wheel_runs_at_freeze_grade(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    programs = install(next(tmp_path.glob("*.whl")), tmp_path / "a venv")
    templates = {path.relative_to(ROOT / "conformance") for path in ROOT.glob("conformance/*/_onramp/templates/**/*")}
    (site_packages,) = programs.parent.glob("lib/python*/site-packages")
    assert templates and [path for path in templates if not (site_packages / path).exists()] == []

    run(programs / "freezeproof", "run", "--grade", "freeze", *(f"--only={id}" for id in ROWS), cwd=tmp_path)

    assert {id: row["verdict"] for id, row in rows_in(tmp_path / "evidence").items()} == dict.fromkeys(ROWS, "PASS")


@pytest.mark.needs("git")
def test_a_git_url_gives_the_reference_as_a_plain_command(tmp_path):
    programs = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    file = backend_file(tmp_path, command=[str(programs / "freezeproof-reference")])

    run(programs / "freezeproof", "run", "--backend", file, "--only", "effects.known-not-sent", cwd=tmp_path)

    assert rows_in(tmp_path / "evidence")["effects.known-not-sent"]["verdict"] == "PASS"
