import json
import shutil

import pytest

from commands import ROOT, backend_file, rows_in
from in_process import freezeproof

pytestmark = pytest.mark.slow
ROW = "domain.model"


def test_a_failure_shrinks_to_its_few_steps_which_replay_runs_again(tmp_path):
    """Schemathesis 2504: the same seed gave another run. Replay takes the recorded steps, whatever the seed."""
    env = {"FREEZEPROOF_MUTANT": "domain/evidence-softens-stale"}
    file = backend_file(tmp_path, app="freezeproof_mutants.app:create_app", env=env)

    freezeproof("run", "--backend", file, "--only", ROW, "--jobs", 1, cwd=tmp_path, status=1)

    assert rows_in(tmp_path / "evidence")[ROW]["notes"][:3] == [
        "These steps failed again in 2 of 2 more runs.",
        "1. lose_support(0)",
        "2. add_evidence()",
    ]
    assert "3. " not in [note[:3] for note in rows_in(tmp_path / "evidence")[ROW]["notes"]]
    report = tmp_path / "evidence/report.json"
    report.write_text(json.dumps(json.loads(report.read_text()) | {"seed": 99}))
    output = freezeproof("replay", "evidence", ROW, "--backend", file, cwd=tmp_path, status=1)
    assert "still failing" in output
    assert "step 2: add_evidence()" in output
    assert "These steps failed again" not in output, "it searched afresh"


def test_a_failure_that_never_comes_again_stays_a_failure_with_its_history(tmp_path):
    """Hypothesis 4673: a flaky failure gave nothing to look at."""
    shutil.copy(ROOT / "tests/backends/flaky.py", tmp_path)
    file = backend_file(tmp_path, app="flaky:create_app")

    freezeproof("run", "--backend", file, "--only", ROW, "--jobs", 1, cwd=tmp_path, status=1)

    row = rows_in(tmp_path / "evidence")[ROW]
    assert (row["verdict"], row["notes"][0]) == ("FAIL", "These steps failed again in 0 of 2 more runs.")
    (history,) = (tmp_path / "evidence/histories").glob("*DomainModel*")
    assert {"body": "only this once"} in [event["data"] for event in json.loads(history.read_text())["events"]]
