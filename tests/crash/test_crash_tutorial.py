"""Follows docs/crash-tutorial.md as a reader would, with the page's own files and commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from commands import ROOT, freezeproof
from manual_pages import BLOCKS

BLOCK = re.compile(r"^(?:`([\w.]+)`[^\n]*\n\n)?```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@pytest.mark.long
@pytest.mark.needs("postgres")
def test_the_tutorial_finds_a_double_charge_and_fixes_it(tmp_path):
    env, printed, shown = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}, "", 0

    for name, language, block in BLOCK.findall((ROOT / "docs/crash-tutorial.md").read_text()):
        lines = block.splitlines(keepends=True)
        if name:
            (tmp_path / name).write_text(block)
        elif language == "sh":
            statuses = [int(line.partition("# exits with")[2] or 0) for line in lines]
            commands = [shlex.split(line, comments=True)[1:] for line in lines]
            printed = "".join(
                freezeproof(*c, status=s, cwd=tmp_path, env=env) for c, s in zip(commands, statuses, strict=True)
            )
        elif language == "text":
            assert [line for line in lines if " ".join(line.split()) not in " ".join(printed.split())] == []
            shown += 1
        else:
            old, new = ("".join(line[1:] for line in lines if line[0] in marks) for marks in (" -", " +"))
            (tmp_path / "worker.py").write_text((tmp_path / "worker.py").read_text().replace(old, new))

    assert shown == 2

    (marked,) = (each for each in BLOCKS if (each.page, each.kind) == ("docs/crash.md", "python"))
    (tmp_path / "test_shop.py").write_text(marked.text)
    pytest_run = [sys.executable, "-m", "pytest", "test_shop.py"]
    done = subprocess.run(pytest_run, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)
    assert (done.returncode, "1 passed" in done.stdout) == (0, True), done.stdout
