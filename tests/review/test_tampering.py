"""`verify` against folders that were edited, with and without the digests made to fit."""

import json
from xml.etree import ElementTree

import pytest

from commands import report_in
from freezeproof._errors import BadEvidence
from freezeproof._evidence.attestation import statement
from freezeproof._evidence.digests import digest_of_file
from freezeproof._evidence.files import covered_files, read_report
from freezeproof._report.junit import junit
from freezeproof._review.verifying import verified

pytestmark = [pytest.mark.needs("toxiproxy"), pytest.mark.xdist_group("review")]


def history(folder):
    return next(folder.glob("histories/*after-commit*"))


def linked_outside(path):
    path.symlink_to(path.rename(path.parents[1] / "outside"))


DAMAGE = {
    "is missing": lambda folder: history(folder).unlink(),
    "attestation.json is missing": lambda folder: (folder / "attestation.json").unlink(),
    "does not have the digest": lambda folder: history(folder).write_text(history(folder).read_text()[:-9]),
    "not as Freezeproof writes it": lambda folder: (folder / "report.json").write_text('{"format": "freezeproof.rep'),
    "does not mention": lambda folder: (folder / "histories/extra.json").write_text("{}"),
    "through a link": lambda folder: linked_outside(folder / "histories"),
    "does not say what the report says": lambda folder: (folder / "attestation.json").write_text(
        (folder / "attestation.json").read_text().replace("FAILED", "PASSED")
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_named(project, cause):
    verified(project.folder / "bad")
    DAMAGE[cause](project.folder / "bad")
    with pytest.raises(BadEvidence, match=cause):
        verified(project.folder / "bad")


def forge(folder, change):
    report = report_in(folder)
    change(report)
    (folder / "report.json").write_text(json.dumps(report))
    forged = read_report(folder)
    digests = {name: digest_of_file(folder / name) for name in covered_files(forged)}
    (folder / "attestation.json").write_text(json.dumps(statement(forged, digests)))


def pass_every_run(report):
    for run in report["requirements"][0]["checks"][0]["runs"]:
        run.update(verdict="PASS", violation=None)


FORGERIES = {
    "its runs come to FAIL": lambda report: report["requirements"][0].update(verdict="PASS"),
    "its requirements do not": lambda report: report["modules"][0].update(readiness="READY"),
    "not Toxiproxy's": lambda report: report["bindings"]["services"].pop("toxiproxy"),
    "disagree about": pass_every_run,
    "does not mention": lambda report: report["requirements"].pop(0),
}


@pytest.mark.parametrize("cause", FORGERIES)
def test_fitting_the_digests_does_not_help(project, cause):
    forge(project.folder / "bad", FORGERIES[cause])
    with pytest.raises(BadEvidence, match=cause):
        verified(project.folder / "bad")


@pytest.mark.parametrize("page", ["summary.md", "junit.xml", "report.html"])
def test_nor_does_it_for_a_page_that_was_edited(project, page):
    project.edit(f"bad/{page}", "FAIL", "PASS")
    forge(project.folder / "bad", lambda report: None)
    assert f"{page} does not match report.json" in project("verify", "bad", status=1)


def test_a_failed_row_cannot_be_struck_from_its_modules_list(project):
    def strike(report):
        report["modules"][0].update(readiness="READY", obstacles=[], requirements=["acme-tally.distinct-keys"])

    forge(project.folder / "bad", strike)
    assert "does not list the requirements" in project("gate", "bad", status=1)


def test_blocked_is_never_passed_nor_green(tested):
    report = read_report(tested.folder / "good")
    rows = [report.requirements[0].model_copy(update={"verdict": type(report.requirements[0].verdict).BLOCKED})]
    blocked = report.model_copy(update={"requirements": rows})

    assert statement(report, {"report.json": "0"})["predicate"]["result"] == "PASSED"
    predicate = statement(blocked, {"report.json": "0"})["predicate"]
    assert (predicate["result"], predicate["passedTests"], predicate["warnedTests"]) == ("FAILED", [], [])
    assert ElementTree.fromstring(junit(blocked)).find(".//testcase/error").get("type") == "BLOCKED"
