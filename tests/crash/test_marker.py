import re
import subprocess
import sys

import pytest

from program_files import till, worker

TESTS = """
import pytest

@pytest.mark.crash_points("crash.toml", only="kill*call*", promises=False)
def test_own(crashed):
    assert crashed.query("SELECT count(*) FROM jobs WHERE state = %s", "done") == [(1,)]
    assert [call.path for call in crashed.applied("pay")] == ["/charges"]

@pytest.mark.crash_points("crash.toml", only="kill after call*")
def test_the_files(crashed):
    pass

def test_plain():
    pass
"""


def results(folder):
    (folder / "test_it.py").write_text(TESTS)
    done = subprocess.run([sys.executable, "-m", "pytest", "-v"], cwd=folder, capture_output=True, text=True)
    return dict(re.findall(r"^test_it.py::(.*) (PASSED|FAILED|ERROR) ", done.stdout, re.MULTILINE)), done.stdout


@pytest.mark.needs("postgres")
@pytest.mark.slow
def test_a_marked_test_runs_at_each_point_and_the_files_promises_must_hold_too(tmp_path):
    worker(tmp_path, "keyless", watch="SELECT state FROM jobs")

    found, printed = results(tmp_path)

    assert found == {
        "test_own[kill after call pay POST /charges]": "FAILED",
        "test_own[kill before call pay POST /charges]": "PASSED",
        "test_the_files[kill after call pay POST /charges]": "FAILED",
        "test_plain": "PASSED",
    }
    assert "broke same-effects: pay POST /charges was applied twice" in printed


def test_a_program_with_no_crash_point_is_an_error_and_no_skip(tmp_path):
    till(tmp_path, command=["true"])

    found, printed = results(tmp_path)

    assert found == {"test_own[unharmed]": "ERROR", "test_the_files[unharmed]": "ERROR", "test_plain": "PASSED"}
    assert "BLOCKED: the program has no crash point" in printed
