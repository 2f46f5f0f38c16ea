"""Each shipped pack, against its reference owner. `make release-check` runs all at freeze grade."""

import pytest

from commands import freezeproof, report_in, rows_in
from freezeproof._contracts.exporting import pack_named

pytestmark = pytest.mark.long


def run(name, grade, driver, folder, env=None):
    """Returns each module's readiness, having seen every row pass with the fault that it needs."""
    freezeproof("run", "--pack", name, "--grade", grade, "--jobs", 1, cwd=folder, env=env)

    pack, rows = pack_named(name), rows_in(folder / "evidence")
    assert {id: row["verdict"] for id, row in rows.items()} == {row.id: "PASS" for row in pack.requirements}
    for row in pack.requirements:
        assert row.needs in (None, *(fault["kind"] for fault in rows[row.id]["faults"])), row.id
    assert {fault["driver"] for row in rows.values() for fault in row["faults"] if fault["kind"] == "wire"} <= {driver}
    freezeproof("verify", "evidence", cwd=folder)
    return {each["name"]: each["readiness"] for each in report_in(folder / "evidence")["modules"]}


@pytest.mark.parametrize("name", [pytest.param("delegation", marks=pytest.mark.needs("git")), "pipeline", "research"])
def test_it_passes_at_quick_grade_with_no_services_and_the_gate_wants_more(tmp_path, name):
    nowhere = {"FREEZEPROOF_POSTGRES_BIN": str(tmp_path), "FREEZEPROOF_TOXIPROXY": str(tmp_path / "absent")}

    assert run(name, "quick", "relay", tmp_path, nowhere) == {name: "NOT_READY"}
    assert "quick grade" in freezeproof("gate", "evidence", cwd=tmp_path, status=1)


@pytest.mark.needs("postgres", "toxiproxy")
def test_one_is_ready_at_freeze_grade_and_the_gate_accepts_it(tmp_path):
    assert run("audit", "freeze", "toxiproxy", tmp_path) == {"audit": "READY"}
    assert "PASS audit" in freezeproof("gate", "evidence", cwd=tmp_path)
