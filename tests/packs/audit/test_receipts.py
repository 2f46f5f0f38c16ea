import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import freezeproof
from commands import ROOT
from freezeproof_packs.audit.reference.command import main

PACK = ROOT / "scenarios/freezeproof_packs/audit"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(PACK / "example-receipt", tmp_path / "我的 report")


@pytest.fixture
def receipt(folder):
    return folder / "report.receipt.json"


@pytest.fixture
def audit(capsys):
    def audit(*arguments, status):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return audit


def change(receipt, **fields):
    receipt.write_text(json.dumps({**json.loads(receipt.read_text()), **fields}))


def test_the_readmes_example_prints_what_it_shows(tmp_path):
    (example,) = re.findall(r"```\w*\n(.*?)```", (PACK / "README.md").read_text(), re.S)
    commands = re.findall(r"^\$ (.*)\n", example, re.M)
    (tmp_path / "scenarios").symlink_to(ROOT / "scenarios")
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    ran = subprocess.run(["sh", "-c", "\n".join(commands)], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert (ran.stdout, ran.stderr, ran.returncode) == (re.sub(r"^\$ .*\n", "", example, flags=re.M), "", 1)


def test_the_example_fits_the_published_schemas(folder, receipt):
    assert list(freezeproof.validate("audit.ResanityReceipt", receipt)) == []
    assert list(freezeproof.validate("audit.ResanityHostReceipt", folder / "host.json")) == []


def test_a_receipt_saved_on_windows_under_another_name_is_read_beside_a_manifest(folder, receipt, audit):
    (folder / "收据 1.json").write_bytes(b"\xef\xbb\xbf\r\n" + receipt.read_bytes().replace(b"\n", b"\r\n"))
    (folder / "manifest.json").write_text("{")
    assert "PASSED" in audit(folder / "收据 1.json", status=0).out
    assert "unreadable: manifest.json" in audit(folder, status=1).out


def test_a_receipt_that_a_manifest_hides_is_warned_of(receipt, audit, tmp_path):
    both = shutil.copytree(PACK / "example", tmp_path / "both")
    assert audit(both, status=0).err == ""
    shutil.copy(receipt, both)
    assert "only manifest.json was audited; to audit report.receipt.json" in audit(both, status=0).err


def test_lenient_excuses_what_is_unbound_and_nothing_else(folder, receipt, audit):
    change(receipt, artifacts={})
    assert "unbound: prompt" in audit(folder, status=1).out
    said = audit(folder, "--lenient", "--json", status=0)
    assert (json.loads(said.out)["findings"], "warning: unbound: host_receipt" in said.err) == ([], True)

    change(receipt, budget={"tokens_total": {"limit": 9, "used": 1}})
    assert "usage_unproven: tokens_total" in audit(folder, "--lenient", status=1).out


def test_identity_gives_the_method_of_a_copy_that_lies_elsewhere(folder, receipt, audit, tmp_path):
    copy = shutil.copytree(folder / "method/canonical", tmp_path / "我的 skills")
    twin = shutil.copytree(copy, tmp_path / "twin")
    change(receipt, method=json.loads(audit(folder, "--identity", "core", "--host", copy, status=0).out))

    assert f"Method: the host copy, {copy}" in audit(folder, "--host", copy, status=0).out
    assert "method_mismatch: active_location" in audit(folder, "--host", twin, status=1).out

    (twin / "SKILL.md").write_text("Another method.")
    for arguments in (["core", "--host", str(twin)], ["anchors"], ["unknown"]):
        with pytest.raises(SystemExit, match="2"):
            main([str(folder), "--identity", *arguments])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"2026-04-02"', '"04/02/2026"', "sources.0.retrieved_at: give a date like 2026-03-31"),
        ('"2026-04-02"', '"86400"', "sources.0.retrieved_at: give a date like 2026-03-31"),
        ('"2026-04-02"', "86400", "sources.0.retrieved_at: Input should be a valid date"),
        ('"2026-04-02"', '"2026-02-30"', "sources.0.retrieved_at: day "),
        ('"sha256": "', '"sha256": "sha256:', "give the 64 lower-case hex digits"),
        ('"core"', '"formal audit"', "method.profile.name: give core, or some of"),
        ('"The regulator"', '" "', "sources.0.publisher: it may not be blank"),
        ('"C2"', '"C1"', "C1 is given more than once"),
        ('"temporal_mode"', '"mode"', "claims.0.temporal_mode: Field required"),
        ("audit-receipt.v2", "audit-receipt.v1", "schema_version: Input should be 'resanity.audit-receipt.v2'"),
        ("50000", "NaN", "budget.tokens_total.limit"),
        ('"example-host"', '"\\ud800"', "Invalid JSON"),
    ],
)
def test_a_bad_receipt_is_told_why(folder, receipt, audit, old, new, message):
    receipt.write_text(receipt.read_text().replace(old, new, 1))
    first, last = audit(folder, status=1).out.splitlines()
    assert (first.startswith("unreadable: report.receipt.json: "), message in first, last[:6]) == (True, True, "FAILED")


def test_a_log_whose_path_is_too_long_gets_a_message(folder, receipt, audit):
    host = json.loads((folder / "host.json").read_text())
    host["raw_session"]["path"] = "b" * 150
    (folder / ("a" * 150)).mkdir()
    (folder / ("a" * 150) / "host.json").write_text(json.dumps(host))
    change(receipt, artifacts={"host_receipt": {"path": f"{'a' * 150}/host.json", "sha256": "0" * 64}})
    assert "the path of its raw_session is too long" in audit(folder, status=1).out


def test_the_json_of_a_manifests_audit_has_the_fields_of_the_first_release(audit):
    published = json.loads((PACK / "published/1.0/schemas/audit/MethodIdentity.json").read_text())
    assert (
        json.loads(audit(PACK / "example", "--json", status=0).out)["method"].keys() == published["properties"].keys()
    )
