"""What each release wrote for its users still opens, whole. `tools/keep_formats.py` made the folders beside this."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from commands import REFERENCE, backend_file, report_in
from freezeproof._backend.deployment import BACKEND
from freezeproof._checks.check import Check
from freezeproof._checks.subject import Subject
from freezeproof._checks.trial import Trial
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice, at_version
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish
from freezeproof._evidence.files import read_history, read_report
from freezeproof._evidence.mutants import MutantReport
from freezeproof._evidence.runs import Grade, Task
from freezeproof_contracts.operations import Role
from freezeproof_faults.messages import HttpRequest
from in_process import freezeproof

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/backend.toml"))
CONTRACT_OF = {"0.1.0": "1.0", "0.2.0": "2.0"}
since_the_second = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name, indirect=True)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / request.param.name)
    for archive in folder.glob("*.zip"):
        shutil.unpack_archive(archive, archive.with_suffix(""))
    return folder


def within(new, old):
    """As much of `new` as `old` has fields for, since a later release may add some."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: within(new[name], old[name]) for name in old if name in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(within, new, old))
    return new


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0.1.0"


@pytest.mark.parametrize(
    ("release", "name"),
    [(folder, each.stem) for folder in RELEASES for each in sorted(folder.glob("evidence-*.zip"))],
    ids=lambda each: Path(each).name,
    indirect=["release"],
)
def test_evidence_verifies_and_reads_whole(release, name):
    folder = release / name

    freezeproof("verify", folder)

    report = read_report(folder)
    assert within(json.loads(report.to_json()), report_in(folder)) == report_in(folder)
    for run in report.runs:
        stored = json.loads((folder / run.task.history_file).read_text("utf-8"))
        assert within(read_history(folder, run).model_dump(mode="json", by_alias=True), stored) == stored


def test_a_recorded_failure_is_replayed(release, tmp_path):
    asks = {} if release.name == "0.1.0" else {"contract_version": CONTRACT_OF[release.name]}
    mended = backend_file(tmp_path, name="released", app=REFERENCE, sources=["backend.toml"], **asks)

    assert "fixed" in freezeproof("replay", release / "evidence-failed", "domain.model", "--backend", mended)


def test_the_status_file_and_the_backend_file_still_gate(release):
    printed = freezeproof("gate", "evidence-ready", cwd=release)

    assert "PASS audit" in printed
    assert "this is the evidence that was signed" in printed
    assert ("the entry is too old to record them" in printed) is (release.name == "0.1.0")
    assert "audit was frozen on this evidence" in freezeproof(
        "verify", "evidence-ready", "--status=freeze.toml", cwd=release
    )
    (release / "backend.toml").write_text((release / "backend.toml").read_text() + "# Changed.")
    assert "other sources" in freezeproof("gate", "evidence-ready", cwd=release, status=1)


@since_the_second
def test_a_waiver_is_read(release):
    assert "the waiver of audit.as-of/audit-fails excuses nothing" in freezeproof("gate", "evidence-ready", cwd=release)


@since_the_second
def test_a_report_of_mutants_reads_whole(release):
    stored = json.loads((release / "mutants.json").read_text("utf-8"))

    assert stored["mutants"]
    assert within(MutantReport.model_validate(stored).model_dump(mode="json", by_alias=True), stored) == stored


@since_the_second
@pytest.mark.slow
@pytest.mark.needs("postgres")
def test_a_programs_failure_is_replayed_from_its_file(release, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    printed = freezeproof(
        "replay", "evidence-crash", "shop.same-effects", "--program=crash.toml", cwd=release, status=1
    )

    assert "still failing" in printed
    assert "applied twice" in printed


def test_a_second_reviewer_joins_the_one_in_the_status_file(release):
    signing = ("--evidence=evidence-ready", "--backend=backend.toml", "--reviewer=Another", "--answer=No.")

    freezeproof("freeze", "audit", *signing, "--reviewers=2", cwd=release)

    assert "approved by The reviewer, Another" in freezeproof("gate", "evidence-ready", cwd=release)


def test_its_failure_is_told_in_todays_page(release):
    freezeproof("report", "evidence-failed", "--since=evidence-ready", cwd=release)

    assert 'id="failure-domain.model"' in (release / "review.html").read_text()


@pytest.mark.parametrize("store", ["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
@pytest.mark.slow
def test_the_references_stores_answer_as_they_did(release, store):
    backend = Backend.reference(Grade.FREEZE if store == "postgres" else Grade.QUICK)
    kept = sorted(release.glob(f"stores-*-{store}"))
    assert len(kept) >= 5

    with open_workspace(Grade.QUICK, postgres=store == "postgres") as workspace:
        for folder in kept:
            wish = Wish(backend, Choice(packs=(folder.name.split("-")[1],)), Grade.QUICK, 1)
            packs = at_version(wish.packs, CONTRACT_OF[release.name])
            check = Check(name="released", requirements=(), body=print)
            subject = Subject(spec=wish.spec, claimed=wish.expected_modules)
            with Trial(Task(check=check.name), check, subject, packs, workspace, wish.grade, 1).stage() as s:
                restart_on(s, folder)
                reads = json.loads((folder / "reads.json").read_text("utf-8"))
                assert "created_at" in str(reads), f"no read of {folder.name} holds a record"
                for each in reads:
                    token = s.as_(each["principal"], tenant=each["tenant"]).authorization(*Role)
                    reply = s.send(each["module"], HttpRequest("GET", each["path"], each["query"], token, b""))
                    assert within(json.loads(reply.body), each["reply"]) == each["reply"], each["path"]


def restart_on(s, kept):
    s.kill()
    stores = s._scene.deployment.nodes[BACKEND].stores
    shutil.rmtree(stores.folder)
    shutil.copytree(kept / "data", stores.folder)
    if stores.postgres:
        emptying = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"
        s._scene.deployment.nodes[BACKEND].relay.audit.execute(emptying + (kept / "postgres.sql").read_text("utf-8"))
    s.restart()
