"""The report reaches its reader whole, and never with more credit than its receipt gives."""

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.folder import MANIFEST, REPORT
from freezeproof_packs.audit.contracts.lifecycles import FAILED, PASSED, UNAUDITED, UNSAVED
from freezeproof_packs.audit.contracts.operations import Delivery, Failure, StopAfter
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import SOUND
from freezeproof_packs.audit.scenarios.studies import claim, of
from freezeproof_packs.audit.scenarios.workspace import Workspace

_LONG = SOUND.saying("The last words matter as much as the first. " * 1000 + "完。")
_PASSED = {None: True, Failure.AUDIT_FAILED: False}
"""What the receipt says, by what is disclosed. With any other failure there is none."""


def _disclosed(delivery: Delivery) -> dict[str, object]:
    return {
        "failure": delivery.disclosure and delivery.disclosure.failure,
        "passed": delivery.receipt and delivery.receipt.passed,
    }


def _expect_delivered(s: Stage, when: str, deliver: Call[Delivery], *failures: Failure | None) -> None:
    """None stands for a delivery that has nothing to disclose."""
    delivery = s.clause("report-returned").call(deliver)
    text = deliver.payload()["text"]
    s.clause("report-returned").expect(f"{when}, the whole report is returned", delivery.text, equals=text)
    allowed = [{"failure": each, "passed": _PASSED.get(each)} for each in failures]
    s.clause("failure-disclosed").expect(f"{when}, the reply says so", _disclosed(delivery), one_of=allowed)


@check("audit.report-comes-first")
def the_report_is_returned_whatever_fails(s: Stage) -> None:
    flawed, workspace = _LONG.with_claim("C2", scope=None), s.world(Workspace)
    failing, unlisted, folder, doubtful = (given.folder(s, each) for each in (flawed, _LONG, _LONG, _LONG))
    unlisted.put({MANIFEST: b"{"})

    _expect_delivered(s, "when the audit fails", failing.deliver, Failure.AUDIT_FAILED)
    _expect_delivered(s, "when a failed delivery is repeated", failing.deliver, Failure.AUDIT_FAILED)
    _expect_delivered(s, "when the manifest cannot be read", unlisted.deliver, Failure.AUDIT_FAILED)
    with s.cut(call(world.save).after):  # A backend may look, and find that it was saved.
        _expect_delivered(s, "when saving is in doubt", doubtful.deliver, Failure.NOT_SAVED, Failure.NOT_AUDITED, None)
    workspace.condition = "full"
    _expect_delivered(s, "when it cannot be saved", folder.deliver, Failure.NOT_SAVED)
    workspace.condition = "well"
    with s.cut(call(world.save).before):
        _expect_delivered(s, "when the workspace cannot be reached", folder.deliver, Failure.NOT_SAVED)
    unsaved = s.items(audit.reports(folder=folder.name))
    s.expect("it is on record as unsaved", [each.state for each in unsaved], equals=[UNSAVED])
    s.refused("an unsaved report cannot be audited", given.audit_again(s, unsaved[0].id), WRONG_STATE)

    workspace.condition = "unreadable"
    _expect_delivered(s, "when the audit cannot run", folder.deliver, Failure.NOT_AUDITED)

    workspace.condition = "well"
    s.refused("its key cannot bring another report", folder.deliver.but(text="Another."), KEY_CONFLICT)
    _expect_delivered(s, "with the causes gone", folder.deliver, None)
    s.expect("it is then saved, whole", folder.files() == _LONG.saved())
    s.expect("the failed report stays saved, and nothing is repaired", failing.files() == flawed.saved())
    states = [each.state for each in s.items(audit.reports(folder=failing.name))]
    s.expect("it is on record as failed", states, equals=[FAILED])


@check("audit.crash-before-receipt")
def a_saved_report_is_not_yet_audited(s: Stage) -> None:
    folder, workspace = given.folder(s, _LONG), s.world(Workspace)
    whole, uncredited = s.clause("report-whole"), s.clause("not-audited")

    s.crash(folder.deliver, at=call(world.save).after | commit("audit"))

    saved, receipts = folder.files().get(REPORT), s.items(audit.receipts())
    reports = s.items(audit.reports())
    whole.expect("what is saved is the whole report", saved in (None, _LONG.text.encode()))
    whole.expect("what is on record is the whole report", all(each.text == _LONG.text for each in reports))
    s.window("the report is saved, and the receipt is not", saved is not None and not receipts)
    states = [each.state for each in reports]
    if receipts:
        found = {"saved": saved is not None, "states": states}
        s.expect("a receipt is of a saved report, which it settles", found, equals={"saved": True, "states": [PASSED]})
    else:
        uncredited.expect("with no receipt, it does not count as audited", states, one_of=[[], [UNSAVED], [UNAUDITED]])
        workspace.condition = "unreadable"
        uncredited.expect(
            "a retry that cannot audit it says that it is not audited",
            _disclosed(s.call(folder.deliver)),
            equals={"failure": Failure.NOT_AUDITED, "passed": None},
        )
        workspace.condition = "well"

    receipt = folder.delivered()
    whole.expect("after a retry the whole report is saved", folder.files().get(REPORT) == _LONG.text.encode())
    s.expect("a retry ends with one receipt", s.items(audit.receipts()), equals=[receipt])
    s.expect("and with one report, which passes", [each.state for each in s.items(audit.reports())], equals=[PASSED])


@check("audit.saving-and-auditing-are-optional")
def no_more_is_done_than_was_asked(s: Stage) -> None:
    study, name = of(claim(grade="INSUFFICIENT", gap="No filing says so")), s.key("folder")
    folder = given.Folder(s, name, audit.deliver(idempotency_key=s.key(), folder=name, text=study.text))
    replied, saved, later = (s.clause(each) for each in ("reply-only", "saved-first", "audited-later"))

    def found(delivery: Delivery) -> dict[str, object]:
        s.settle("audit")
        states = [each.state for each in s.items(audit.reports()) if each.id == delivery.report_id]
        made = [*s.items(audit.receipts()), *s.items(audit.anchors())]
        return {"text": delivery.text, **_disclosed(delivery), "states": states, "made": made, "files": folder.files()}

    expected: dict[str, object] = {"text": study.text, "passed": None, "made": []}
    expected |= {"failure": Failure.NOT_SAVED, "states": [UNSAVED]}
    reply = replied.call(folder.deliver.but(idempotency_key=s.key(), stop_after=StopAfter.REPLY))
    replied.expect("a report that is only returned is not saved", found(reply), equals={**expected, "files": {}})
    replied.expect("and the workspace is not called", len(s.calls(Workspace)), equals=0)

    saving = folder.deliver.but(stop_after=StopAfter.SAVE)
    expected |= {"failure": Failure.NOT_AUDITED, "states": [UNAUDITED], "files": {REPORT: study.text.encode()}}
    saved.expect("in an empty folder, it is saved and not audited", found(saved.call(saving)), equals=expected)
    folder.put(study.files())
    repeat = saved.call(saving)
    saved.expect("a repeat does not audit it either", found(repeat), equals={**expected, "files": study.saved()})

    receipt = later.call(given.audit_again(s, s.items(audit.reports())[-1].id))
    later.expect("with its receipt there, it passes", given.named(receipt), equals=set())
    later.expect("a repeat of the delivery then has that result", later.call(saving).receipt, equals=receipt)
