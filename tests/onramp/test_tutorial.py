"""Follows docs/tutorial.md as a reader would, with the page's own commands and code. The README quotes it."""

import re
import shlex

import pytest

from commands import ROOT, freezeproof, rows_in
from manual_pages import BLOCKS, assert_quoted

pytestmark = pytest.mark.slow


def test_the_tutorial_catches_a_duplicate_effect_and_fixes_it(tmp_path):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL | re.MULTILINE)
    operations, printed, verdicts = tmp_path / "adapter/operations.py", "", []

    for language, block in blocks:
        lines = block.splitlines(keepends=True)
        if language == "sh":
            printed = "".join(run(line, tmp_path) for line in lines)
            if "freezeproof run" in block:
                verdicts += [row["verdict"] for row in rows_in(tmp_path / "evidence").values()]
            if "# exits with 1" in block:
                (on_the_first_screen,) = (each for each in BLOCKS if (each.page, each.kind) == ("README.md", "text"))
                assert_quoted(on_the_first_screen.text, printed)
        elif language == "text":
            assert re.search(".*".join(re.escape(line.strip()) for line in lines), printed, re.DOTALL), printed
        elif language == "python":
            operations.write_text(f"{operations.read_text()}\n\n{block}")
        else:
            assert language == "diff"
            old, new = ("".join(line[1:] for line in lines if line[0] in marks) for marks in (" -", " +"))
            assert operations.read_text().count(old) == 1
            operations.write_text(operations.read_text().replace(old, new))

    assert verdicts == ["BLOCKED", "FAIL", "PASS"]


def run(line, folder):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "freezeproof"
    status = re.search(r"# exits with (\d)", line)
    one_job = ["--jobs", 1] if arguments[0] == "run" else []  # Each job would import the borrowed modules again.
    return freezeproof(*arguments, *one_job, cwd=folder, status=int(status[1]) if status else 0)
