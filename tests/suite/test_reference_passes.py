"""The catalogue against the reference: whole and by owner at quick grade, and a sample at freeze grade."""

import json

import jsonschema
import pytest

from commands import REFERENCE, REHEARSAL, ROLLBACK, ROOT, backend_file, freezeproof, report_in, rows_in
from freezeproof._engine.catalogue import checks_of
from freezeproof_contracts.catalogue import LATEST_CONTRACTS, LATEST_SYSTEM_REQUIREMENTS
from freezeproof_contracts.versions import LATEST, V1, includes
from freezeproof_scenarios import PACK

ROWS = {
    row.id: row
    for row in (*(row for each in LATEST_CONTRACTS for row in each.requirements), *LATEST_SYSTEM_REQUIREMENTS)
}
PUBLISHED = ROOT / "contracts/freezeproof_contracts/published" / V1
pytestmark = pytest.mark.long


def assert_passed_with_their_faults(folder, ids, driver):
    rows = rows_in(folder)
    assert {id: row["verdict"] for id, row in rows.items()} == dict.fromkeys(ids, "PASS")
    for id, row in rows.items():
        assert ROWS[id].needs in (None, *(fault["kind"] for fault in row["faults"])), id
    assert {fault["driver"] for row in rows.values() for fault in row["faults"] if fault["kind"] == "wire"} <= {driver}


def assert_that_the_laws_reached_every_operation(report):
    operations, tried = [each for contract in LATEST_CONTRACTS for each in contract.operations], {}
    for check in (check for row in report["requirements"] for check in row["checks"]):
        law = check["name"].partition(":")[2].rpartition("_of_")[0]
        tried.setdefault(law, set()).update(id for run in check["runs"] for id in run["tried"])

    assert tried["tenants"] == tried["roles"] == {each.id for each in operations}
    assert tried["values"] == {each.id for each in operations if each.writes}
    assert tried["keys"] == {e.id for e in operations if e.writes and "idempotency_key" in e.request.model_fields}
    assert tried["lists"] == {each.id for each in operations if "cursor" in each.request.model_fields}


def test_the_default_run_of_all_nine_modules_passes_whole(tmp_path):
    freezeproof("run", cwd=tmp_path)

    report = report_in(tmp_path / "evidence")
    assert_passed_with_their_faults(tmp_path / "evidence", ROWS.keys() - {"system.store-crash"}, "relay")
    assert (len(report["backend"]["claimed"]), report["backend"]["borrowed"]) == (9, [])
    assert [
        run["task"]
        for row in report["requirements"]
        for c in row["checks"]
        for run in c["runs"]
        if run["unseen_commits"]
    ] == []
    assert_that_the_laws_reached_every_operation(report)
    freezeproof("verify", tmp_path / "evidence")


@pytest.mark.needs("postgres", "toxiproxy")
def test_a_wire_fault_of_each_owner_passes_at_freeze_grade(tmp_path):
    """The whole catalogue at this grade would not fit in CI's time. `make release-check` runs it."""
    ids = {row.module: id for id, row in ROWS.items() if row.needs == "wire" and row.module != "system"}.values()

    freezeproof("run", "--grade", "freeze", "--jobs=1", *(f"--only={id}" for id in ids), "--out", tmp_path)

    report = report_in(tmp_path)
    assert_passed_with_their_faults(tmp_path, ids, "toxiproxy")
    assert report["bindings"]["services"].keys() == {"python", "postgresql", "toxiproxy"}
    jsonschema.validate(report, json.loads((PUBLISHED / "schemas/Report.json").read_text()))
    freezeproof("verify", tmp_path)


@pytest.mark.needs("postgres", "toxiproxy")
def test_one_owner_outlives_a_store_crash_at_freeze_grade(tmp_path):
    file = backend_file(tmp_path, app=REFERENCE, modules=["domain"], store="postgres", contract_version=LATEST)

    freezeproof("run", "--backend", file, "--grade", "freeze", "--jobs=1", "--only=system.store-crash", cwd=tmp_path)

    assert_passed_with_their_faults(tmp_path / "evidence", ["system.store-crash"], "toxiproxy")


def test_a_law_tries_no_value_that_came_after_the_backends_version(tmp_path):
    file = backend_file(tmp_path, app=REFERENCE, modules=["knowledge"])

    freezeproof("run", "--backend", file, "--jobs=1", "--only=system.key-namespaces", cwd=tmp_path)

    assert [each["contract_version"] for each in report_in(tmp_path / "evidence")["modules"]] == [V1]


def rows_to_try_alone(module):
    """Its own, and a share of those between owners. Over all nine, that is every row at quick grade."""
    shared = [row for row in LATEST_SYSTEM_REQUIREMENTS if row.id != "system.store-crash"]
    in_turn = {row.id for place, row in enumerate(shared) if row.owners[place % len(row.owners)] == module}
    return {id for id, row in ROWS.items() if row.module == module} | in_turn | {"system.protocol"}


def pytest_generate_tests(metafunc):
    """Unless it is to be whole, the owners take turns at the two versions."""
    if "module" in metafunc.fixturenames:
        pairs = [(each.name, version) for each in LATEST_CONTRACTS for version in (V1, LATEST)]
        in_turn = [pair for place, pair in enumerate(pairs) if place % 4 in (0, 3)]
        metafunc.parametrize(("module", "version"), pairs if metafunc.config.getoption("whole") else in_turn)


def test_an_owner_alone_gets_the_same_verdicts_with_no_services(tmp_path, module, version, pytestconfig):
    """The file for the first version has no key that asks for it, as those of the first release have none."""
    upgrade = {"from": REFERENCE, "to": REHEARSAL, "back": ROLLBACK}
    asks = {} if version == V1 else {"contract_version": version}
    file = backend_file(tmp_path, app=REFERENCE, modules=[module], **asks, upgrade=upgrade)
    nowhere = {"FREEZEPROOF_POSTGRES_BIN": str(tmp_path), "FREEZEPROOF_TOXIPROXY": str(tmp_path / "absent")}
    ids = {id for id in rows_to_try_alone(module) if includes(version, ROWS[id].since)}
    if not pytestconfig.getoption("whole"):
        scripted = {id for id in ids if not any(c.searches for c in checks_of([PACK], id))} - {"system.protocol"}
        ids = set(sorted(id for id in scripted if (ROWS[id].since or V1) == version)[::7])

    freezeproof("run", "--backend", file, "--jobs=1", *(f"--only={id}" for id in ids), cwd=tmp_path, env=nowhere)

    report = report_in(tmp_path / "evidence")
    assert_passed_with_their_faults(tmp_path / "evidence", ids, "relay")
    assert [(e["name"], e["contract_version"], e["readiness"]) for e in report["modules"]] == [
        (module, version, "NOT_READY")
    ]
    assert len(report["backend"]["borrowed"]) == len(LATEST_CONTRACTS) - 1
    assert {each.name for each in tmp_path.iterdir()} == {"backend.toml", "evidence"}
    freezeproof("verify", tmp_path / "evidence")
