"""Reviewers, their answers and objections, and waivers."""

import pytest

from commands import report_in, rows_in
from freezeproof import UsageError
from freezeproof._review.answers import objecting

pytestmark = [pytest.mark.slow, pytest.mark.needs("toxiproxy"), pytest.mark.xdist_group("review")]
CRASH = "acme-tally.crash"


def test_a_freeze_keeps_its_history_and_waits_for_all_its_reviewers(project):
    assert "1 of the 2 approvals" in project.freeze(
        "--answer=No.", "--reviewers=2", "--question", "5=Yes: a = b\nand c"
    )
    assert "1 of the 2 approvals" in project.freeze(reviewer=" FIRST ")
    assert project.entry["module_detail_freeze"] == "NOT_YET"

    assert "is FROZEN" in project.freeze(reviewer="第二")

    history = project.entry["history"]
    assert [(each["reviewer"], each["decision"]) for each in history] == [
        ("first", "approve"),
        ("FIRST", "approve"),
        ("第二", "approve"),
    ]
    assert history[0]["answers"] == {"5": "Yes: a = b\nand c", "9": "No."}
    assert "approved by FIRST, 第二" in project("gate", "good")
    project.edit("freeze.toml", "reviewers_needed = 2", "reviewers_needed = 3")
    assert "2 of the 3 approvals" in project("gate", "good", status=1)


def test_approvals_of_different_evidence_do_not_add_up(project):
    project.freeze("--answer=No.", "--reviewers=2")
    project("merge", "good", "--out", "another")

    assert "1 of the 2 approvals" in project.freeze(reviewer="second", evidence="another")


@pytest.mark.parametrize(
    "said",
    [
        ("--answer", "Yes, the lock is unnecessary"),
        ("--question", "4=No: the lock is too wide"),
        ("--object", "The lock"),
    ],
)
def test_an_objection_ends_a_freeze_and_closes_the_gate_until_its_author_approves(project, said):
    project.freeze()

    assert "second objects" in project.freeze(*said, reviewer="second", status=1)

    assert project.entry["module_detail_freeze"] == "NOT_YET"
    assert [each["decision"] for each in project.entry["history"]] == ["approve", "object"]
    assert "lock" in project("gate", "good", status=1)
    assert "second objected" in project.freeze(reviewer="third", status=1)
    project.edit("freeze.toml", "NOT_YET", "FROZEN")
    assert "second objected" in project("gate", "good", status=1)

    project.freeze(reviewer="second")
    project("gate", "good")


def test_one_may_object_to_what_is_not_ready(project):
    project.freeze("--object", "It counts twice", evidence="bad", status=1)

    assert project.entry["history"][0]["objection"] == "It counts twice"


@pytest.mark.parametrize(
    ("answer", "objects"),
    [
        ("Yes, the lock is unnecessary", True),
        (" **yes**", True),
        ("是的，锁是多余的", True),
        ("No lock is unnecessary", False),
        ("没有。", False),
        ("Yesterday we went through each lease, and all are needed", False),
        ("I found nothing unnecessary", False),
    ],
)
def test_the_ninth_answer_is_read_by_its_first_word(answer, objects):
    assert objecting({9: answer}) == ([9] if objects else [])


@pytest.mark.parametrize("answers", [{9: "The lock is unnecessary"}, {3: "Mostly"}])
def test_an_answer_that_could_be_mistaken_is_sent_back(answers):
    with pytest.raises(UsageError, match="with Yes or No"):
        objecting(answers)


def test_slips_in_a_sign_off_are_named_and_record_nothing(project):
    for said, cause in [
        (("--question", "10=Yes"), "N from 1 to 9"),
        (("--question", "1=Yes"), "question nine"),
        (("--answer", " "), "none may be empty"),
        (("--answer", "No \udcff"), "not UTF-8"),
        (("--answer", "No", "--question", "9=Yes"), "answered twice"),
    ]:
        assert cause in project.freeze(*said, status=2)
    assert not (project.folder / "freeze.toml").exists()


@pytest.mark.parametrize(
    "text",
    [
        'modules = { acme-tally = { module_detail_freeze = "NOT_YET", quality_proven = "no" } }',
        '[modules]\nacme-tally.module_detail_freeze = "NOT_YET"\nacme-tally.quality_proven = "no"',
        '[modules.acme-tally]\nmodule_detail_freeze = "NOT_YET"\nquality_proven = "no"\n'
        '[modules.domain]\nmodule_detail_freeze = "NOT_YET"',
    ],
)
def test_however_the_status_file_is_laid_out_nothing_in_it_is_lost(project, text):
    (project.folder / "freeze.toml").write_text(text)

    project.freeze()
    project.freeze(reviewer="second")

    assert (project.entry["quality_proven"], len(project.entry["history"])) == ("no", 2)
    project("gate", "good")


@pytest.mark.parametrize("covers", [CRASH, f"{CRASH}/counts-once"])
def test_a_waiver_opens_the_gate_until_it_lapses_and_changes_no_verdict(project, covers):
    project.break_backend()
    project.waive(covers)

    assert "is FROZEN with waivers" in project.freeze(evidence="bad")
    assert "READY with waivers" in project.run("later", "--grade", "freeze", status=1)

    printed = project("gate", "later")
    assert "PASS acme-tally with waivers" in printed
    assert f"{covers}, waived by the <i>lead until 2999-01-01: Soon." in printed
    assert rows_in(project.folder / "later")[CRASH]["verdict"] == "FAIL"
    assert report_in(project.folder / "later")["modules"][0]["readiness"] == "NOT_READY"
    assert all(
        "with waivers" in (project.folder / "later" / name).read_text() for name in ("summary.md", "report.html")
    )

    project.edit("freeze.toml", "2999-01-01", "2020-01-01")
    printed = project("gate", "later", status=1)
    assert f"the waiver of {covers}, owned by the <i>lead, lapsed after 2020-01-01" in printed
    assert f"{CRASH} is FAIL" in printed


def test_a_waiver_excuses_only_what_it_names(project):
    project.break_backend()
    project.waive(f"{CRASH}/readable")
    project.waive("acme-tally.distinct-keys")

    printed = project("gate", "bad", status=1)

    assert "readable excuses nothing: it does not cover all that the requirement lacks" in printed
    assert "distinct-keys excuses nothing: the requirement passes" in printed


def test_a_waived_row_must_still_be_run(project):
    project.waive(CRASH)
    project.run("without", "--grade", "freeze", "--only", "acme-tally.distinct-keys")

    assert "1 of its 2 requirements were not selected" in project("gate", "without", status=1)


def test_a_wrong_waiver_stops_a_run_only_if_its_file_was_asked_for(project):
    project.waive("acme-tally.crsh")

    assert "did you mean acme-tally.crash" in project.run("asked", "--status=freeze.toml", status=2)
    assert "No waiver is applied" in project("merge", "good", "--out", "unasked")
