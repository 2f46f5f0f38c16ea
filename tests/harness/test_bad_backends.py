import base64
import gzip
import re

import pytest

from commands import REFERENCE, backend_file, rows_in
from in_process import freezeproof, unruly

pytestmark = pytest.mark.slow
ROW = "domain.replay-same-input"


def run(file, *only, status):
    patterns = [f"--only={each}" for each in only or [ROW]]
    return freezeproof("run", "--backend", file, "--jobs", 1, *patterns, cwd=file.parent, status=status)


def everything_in(folder):
    """With the timelines that the page keeps packed."""
    text = "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
    packed = re.findall(r'data-history="([^"]+)"', text)
    assert packed
    unpacked = (gzip.decompress(base64.b64decode(each)).decode() for each in packed)
    return text + "".join(unpacked)


@pytest.mark.parametrize(
    ("manner", "keys", "reason"),
    [
        ("exits", {}, "exited before it listened"),
        ("deaf", {"startup_timeout": 5}, "did not listen"),
        ("mute", {}, "answered /control/describe with 200"),
        ("hangs", {"reply_timeout": 1}, "hung in domain.open_matter"),
        ("floods", {}, "the reply is longer than"),
    ],
)
def test_a_backend_that_gives_no_answer_is_blocked_with_the_end_of_its_output(tmp_path, manner, keys, reason):
    output = run(unruly(tmp_path, manner, **keys), status=3)

    row = rows_in(tmp_path / "evidence")[ROW]
    assert row["verdict"] == "BLOCKED"
    assert reason in row["reason"]
    assert "last words \\x1b[31m [redacted]" in output


def test_rubbish_fails_and_stays_inert_and_redacted(tmp_path, monkeypatch):
    """Schemathesis 1794: credentials appeared in reproduction commands."""
    monkeypatch.setenv("ACME_TOKEN", "kept-in-the-shell")
    output = run(unruly(tmp_path, "babbles", env={"ACME_API_KEY": "kept-in-the-file"}), status=1)

    shown = ("expected: a valid reply", "seen:", "[red]<script>", "steps", "last words", "freezeproof replay")
    assert all(part in output for part in shown)
    assert re.search(r"\| ::error::forged\n +\| \[redacted\] \[redacted\]", output)
    written = everything_in(tmp_path / "evidence")
    assert not re.findall(r"[\x1b\x9b]|\n::|eyJ\w+\.\w+\.|sk-a1a1|kept-in-the", output + written)
    assert not re.findall(r"(?:script>|script&gt;|31m) [0-9a-f]{64}", output + written), "the identity key"
    for page in ("report.html", "summary.md", "junit.xml"):
        assert "<script>alert" not in (tmp_path / "evidence" / page).read_text()


@pytest.mark.parametrize("manner", ["refuses", "agrees"])
def test_one_answer_to_everything_passes_no_row(tmp_path, manner):
    """openraft 1910: a run was valid although nothing succeeded. The other owners are borrowed, and so are sound."""
    run(unruly(tmp_path, manner, modules=["domain"]), "domain.*", status=1)

    assert {row["verdict"] for row in rows_in(tmp_path / "evidence").values()} <= {"FAIL", "BLOCKED"}


def test_an_operation_that_the_backend_lacks_blocks_the_row_as_unsupported(tmp_path):
    """MCP conformance 372: checks that could not run looked green."""
    output = run(unruly(tmp_path, "empty"), status=3)

    assert "unsupported: the backend does not offer security.epoch" in output
    assert rows_in(tmp_path / "evidence")[ROW]["verdict"] == "BLOCKED"


def test_a_known_row_changes_the_exit_status_and_nothing_else(tmp_path):
    run(unruly(tmp_path, "refuses", known={ROW: "not yet"}), status=0)
    assert rows_in(tmp_path / "evidence")[ROW]["verdict"] == "FAIL"

    assert "Remove it from [known]" in run(backend_file(tmp_path, app=REFERENCE, known={ROW: "not yet"}), status=1)


def test_unseen_commits_and_a_pretended_upgrade_are_blocked(tmp_path):
    (tmp_path / "hookless.py").write_text(
        "import os\nfrom freezeproof_reference import app\n\n"
        "def create_app():\n    del os.environ['FREEZEPROOF_COMMIT_HOOK_URL']\n    return app.create_app()\n"
    )
    hookless = "hookless:create_app"
    file = backend_file(tmp_path, app=hookless, upgrade={"from": hookless, "to": hookless})

    run(file, "domain.crash-before-commit", "domain.concurrent-admissions", "domain.upgrade", status=3)

    reasons = {id: row["reason"] for id, row in rows_in(tmp_path / "evidence").items()}
    assert "the file domain.sqlite3" in reasons["domain.crash-before-commit"]
    assert "was seen only afterwards" in reasons["domain.crash-before-commit"]
    assert "no commit of domain was visible" in reasons["domain.concurrent-admissions"]
    assert "both describe themselves" in reasons["domain.upgrade"]
