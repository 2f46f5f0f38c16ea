import multiprocessing
import os
import shutil
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import in_process
from commands import backend_file, freezeproof
from freezeproof._engine.catalogue import installed_packs


def with_the_projects_pack(folder, arguments, status):
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    installed_packs.cache_clear()
    return in_process.freezeproof(*arguments, status=status, cwd=folder)


class Project:
    """Somebody else's project, with a pack and a backend of its own, outside the checkout."""

    def __init__(self, folder):
        self.folder = folder
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        self.env = {"PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": "1"}

    @classmethod
    def create(cls, folder):
        shutil.copytree(Path(__file__).with_name("project"), folder)
        metadata = folder / "acme_pack-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-pack\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text("[freezeproof.packs]\nacme = acme_pack:PACK\n")
        backend_file(
            folder,
            name="acme <b>",
            command=[sys.executable, "server/main.py"],
            modules=["acme-tally"],
            sources=["server/**"],
        )
        return cls(folder)

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def __call__(self, *arguments, status=0):
        """What starts no backend runs in a fork of this process, which has the imports done."""
        if arguments[0] in ("run", "replay", "doctor", "crash"):
            return freezeproof(*arguments, status=status, cwd=self.folder, env=self.env)
        installed_packs()
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
            return fork.submit(with_the_projects_pack, self.folder, arguments, status).result()

    def freeze(self, *arguments, reviewer="first", evidence="good", status=0):
        said = arguments or ("--answer", "No.")
        options = ("--backend", "backend.toml", "--evidence", evidence, "--reviewer", reviewer)
        return self("freeze", "acme-tally", *options, *said, status=status)

    @property
    def entry(self):
        return tomllib.loads((self.folder / "freeze.toml").read_text())["modules"]["acme-tally"]

    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(f"\n{text}\n")

    def waive(self, covers, expires="2999-01-01"):
        self.append(
            "freeze.toml",
            f'[[waivers]]\ncovers = "{covers}"\nowner = "the <i>lead"\nreason = "Soon."\nexpires = {expires}',
        )

    def run(self, out, *arguments, status=0):
        return self("run", "--backend", "backend.toml", "--jobs", 1, "--out", out, *arguments, status=status)

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def break_backend(self):
        self.edit("server/main.py", "if key not in keys():", "if key:")

    def mend_backend(self):
        self.edit("server/main.py", "if key:", "if key not in keys():")


@pytest.fixture(scope="session")
def tested(tmp_path_factory):
    """With the evidence of a sound backend in `good`, and of a broken one in `bad`."""
    project = Project.create(tmp_path_factory.mktemp("review") / "a project")
    project.run("good", "--grade", "freeze")
    project.break_backend()
    project.run("bad", "--grade", "freeze", status=1)
    project.mend_backend()
    return project


@pytest.fixture
def project(tested, tmp_path):
    return tested.copy(tmp_path / "a project")
