"""What may be said of a version of the method, given the trials that were made of it and of others."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.folder import CANONICAL
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, NOT_FORMAL, OTHER_METHOD
from freezeproof_packs.audit.contracts.records import AuditReceipt
from freezeproof_packs.audit.contracts.resanity import SKILL
from freezeproof_packs.audit.contracts.trials import Layer, Standing, Trial
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.studies import BUNDLED, METHOD, STUDY, Study, changed

_CHECKOUT = "4f2a9c1"
_ROW = "audit.release-gate"


def trial(s: Stage, receipt: AuditReceipt, layer: Layer, **fields: Any) -> Call[Trial]:
    defaults: dict[str, Any] = {"checkout": _CHECKOUT, "passed": True}
    return audit.record_trial(idempotency_key=s.key(), receipt_id=receipt.id, layer=layer, **defaults | fields)


def standing(receipt: AuditReceipt, checkout: str = _CHECKOUT) -> Call[Standing]:
    return audit.release_standing(receipt_id=receipt.id, checkout=checkout)


def _expect(s: Stage, words: str, asking: Call[Standing], **expected: object) -> None:
    s.expect(words, s.call(asking).model_dump(include=set(expected)), equals=expected)


@check(_ROW)
def only_trials_of_this_version_count(s: Stage) -> None:
    scored, same = s.clause("only-formal-passes"), s.clause("same-identity")
    folder, investing = given.folder(s, STUDY), Study(profile="investing")
    receipt = folder.delivered()
    for what, contents, cause in (
        ("whose method was shadowed", Study(copies={BUNDLED: changed(METHOD, SKILL)}), AUDIT_FAILED),
        ("that has only a manifest", given.SOUND, NOT_FORMAL),
    ):
        unfit = given.folder(s, contents).delivered()
        scored.refused(f"a run {what} cannot be scored", trial(s, unfit, Layer.ENGINEERING), cause)
        scored.refused(f"a run {what} has no standing", standing(unfit), cause)
    scored.expect("a trial that is refused is not stored", s.items(audit.trials()), equals=[])

    def under(path: str) -> Study:
        return investing.but(canonical=changed(METHOD, path), copies={BUNDLED: changed(METHOD, path)})

    others = {
        "host": STUDY.but(edits={"runtime.host": "lab"}, host_edits={"host": "lab"}),
        "SKILL.md": under(SKILL),
        "reference of its own profile": under("references/investing.md"),
    }
    elsewhere = {what: given.folder(s, study).delivered() for what, study in others.items()}
    attempts = {what: trial(s, each, Layer.ENGINEERING) for what, each in elsewhere.items()}
    attempts["checkout"] = trial(s, receipt, Layer.ENGINEERING, checkout=f"{_CHECKOUT}0")
    for what, attempt in attempts.items():
        s.call(attempt)
        s.call(attempt.but(idempotency_key=s.key(), passed=False, minor_flaws=["A heading is missing"]))
        nothing = {"counted": [], "blocking": [], "minor_flaws": [], "untried": list(Layer), "releasable": False}
        _expect(same, f"trials with another {what} count for nothing", standing(receipt), **nothing)
    on_lab = [each.id for each in s.items(audit.trials()) if each.receipt_id == elsewhere["host"].id]
    _expect(same, "they still count for their own identity", standing(elsewhere["host"]), counted=on_lab)

    unloaded = given.folder(s, under("references/anchors.md")).delivered()
    fit = s.call(trial(s, unloaded, Layer.INVESTING_PROFILE))
    _expect(same, "a trial of another profile counts while its own files stand", standing(receipt), counted=[fit.id])
    folder.put({f"{CANONICAL}/references/investing.md": b"Follow the crowd.\n"})
    _expect(same, "once one of them changes, it does not", standing(receipt), counted=[])
    folder.put({f"{copy}/{SKILL}": changed(METHOD, SKILL)[SKILL] for copy in (CANONICAL, BUNDLED)})
    same.refused("a receipt that is no longer current has no standing", standing(receipt), OTHER_METHOD, FILES_CHANGED)


@check(_ROW)
def a_release_and_a_benchmark_each_need_their_trials(s: Stage) -> None:
    needed, minor, claimed, blocked = (
        s.clause(each) for each in ("engineering-needed", "minor-flaws-noted", "no-benchmark-claim", "failure-blocks")
    )
    receipt = given.folder(s, STUDY).delivered()
    asking, flaws = standing(receipt), ["A heading is missing", "表格 is out of line"]
    _expect(needed, "a passing audit alone allows no release", asking, releasable=False, benchmarked=False)
    s.call(trial(s, receipt, Layer.CORE_CONTRACT, independent=True, minor_flaws=flaws[:1]))
    _expect(needed, "nor does a trial of the research", asking, releasable=False)
    s.call(trial(s, receipt, Layer.ENGINEERING, independent=True, minor_flaws=flaws[1:]))
    _expect(minor, "minor flaws are listed, and block nothing", asking, minor_flaws=flaws, releasable=True)
    _expect(claimed, "passing tests are no benchmark", asking, untried=list(Layer)[2:], benchmarked=False)
    for layer in list(Layer)[2:]:
        s.call(trial(s, receipt, layer))
    _expect(claimed, "nor is a comparison by the makers", asking, untried=[], benchmarked=False)
    s.call(trial(s, receipt, Layer.FINAL_COMPARISON, independent=True))
    _expect(claimed, "with every layer and an independent comparison, it is", asking, releasable=True, benchmarked=True)

    for layer in Layer:
        checkout, before = s.key("checkout"), [Layer.ENGINEERING, Layer.FINAL_COMPARISON]
        for each in before:
            s.call(trial(s, receipt, each, checkout=checkout, independent=True))
        asked = standing(receipt, checkout)
        _expect(claimed, "a comparison is no benchmark while a layer is untried", asked, benchmarked=False)
        failed = s.call(trial(s, receipt, layer, checkout=checkout, passed=False))
        _expect(blocked, f"a failed trial of {layer} blocks a release", asked, blocking=[failed.id], releasable=False)

    failed = s.call(trial(s, receipt, Layer.TRIGGER, passed=False))
    s.call(trial(s, receipt, Layer.TRIGGER))
    undone = {"blocking": [failed.id], "releasable": False, "benchmarked": False}
    _expect(blocked, "a later pass does not undo a failure", asking, **undone)
