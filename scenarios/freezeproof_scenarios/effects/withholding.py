"""Who sees parameters and results, and what a seal or a purge does to them."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import (
    ActionReport,
    ActionState,
    Effect,
    Gate,
    Outcome,
    PreparedAction,
    RetrySafety,
)
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action, Classification, Rule
from freezeproof_contracts.security.records import Outcome as Verdict
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.security import given as security
from freezeproof_scenarios.security.marks import places_with
from freezeproof_scenarios.security.reading import READER, expect_authorized

_MARK = "quince-4711-marker"


def _expect_withheld(s: Stage, text: str, found: ActionReport) -> None:
    shown = {"withheld": found.action.withheld, "parameters": found.action.parameters}
    result = found.receipt and found.receipt.result
    s.expect(text, {**shown, "result": result}, equals={"withheld": True, "parameters": {}, "result": None})


def _lease_and_memo(s: Stage, matter: MatterId) -> tuple[VersionId, VersionId]:
    """A document, and a work product that cites it."""
    lease = domain.document(s, matter)
    return lease.id, domain.work_product(s, lease).id


@check("effects.reads-authorized")
def parameters_and_results_need_a_reader(s: Stage) -> None:
    security.allow_all(s)
    matter = domain.matter(s)
    lease, memo = _lease_and_memo(s, matter)
    done = s.call(given.proposal(s, given.tool(s), matter_id=matter, sources=[memo]))
    doubtful = given.action(s, retry_safety=RetrySafety.MANUAL_ONLY)
    given.dispatch(s, done)
    given.lose_answer(s, doubtful)
    s.settle("effects")
    reads = [effects.action(action_id=done.id), effects.actions()]

    expect_authorized(s, reads, matter_id=matter)

    security.deny(s, Action.READ, lease)
    for read in reads:
        text = f"{read.operation.name} is refused when a document behind it is closed"
        s.clause("by-source").refused(text, read, NOT_AUTHORIZED)
    security.deny(s, Action.READ, done.tool)
    for read in reads:
        s.clause("denied").refused(f"{read.operation.name} is refused when its tool is closed", read, NOT_AUTHORIZED)
    s.clause("denied").expect("another tool's are read", len(s.items(effects.actions(tool=doubtful.tool))), equals=1)
    security.allow_all(s)
    security.suspend(s, READER)
    finding = effects.record_finding(
        idempotency_key=s.key(), action_id=doubtful.id, outcome=Outcome.EXECUTED, evidence="By phone."
    )
    for write in (given.dispatching(done), effects.cancel(action_id=done.id), finding):
        shown = s.as_(READER).call(write)
        _expect_withheld(s.clause("writes-show-nothing"), f"{write.operation.name} shows them no text", shown)
    s.expect("others still see all", given.dispatch(s, done).action.parameters, equals=given.PARAMETERS)


@check("effects.policy-binds-text")
def what_the_policy_keeps_from_tools_is_not_sent(s: Stage) -> None:
    matter, tool = domain.matter(s), given.tool(s)
    lease, memo = _lease_and_memo(s, matter)
    inside, elsewhere, doubtful = (
        s.call(given.proposal(s, tool, matter_id=each)) for each in (matter, domain.matter(s), matter)
    )
    quoting = s.call(given.proposal(s, tool, sources=[memo]))
    by_matter, by_class = s.clause("by-matter"), s.clause("by-class")

    with s.answer(given.INQUIRY, 503):
        given.lose_answer(s, doubtful)
        s.work("effects")
        security.policy(s, Rule(effect=Verdict.DENY, matter_id=matter))
    s.settle("effects")

    effect = given.report(s, doubtful).action.effect
    s.clause("still-reconciles").expect("what was in doubt is reconciled", effect, equals=Effect.EXECUTED)
    _expect_kept_back(by_matter, "a closed matter's action is not sent", inside)
    given.dispatch(s, elsewhere)
    by_matter.expect("another matter's is", given.sent(s, elsewhere), equals=1)

    rule = Rule(effect=Verdict.DENY, action=Action.CALL_TOOL, data_class="privileged")
    for classified, action in ((lease, quoting), (matter, inside)):
        security.policy(s, rule, classifications=[Classification(resource=classified, data_class="privileged")])
        _expect_kept_back(by_class, "classified text is not sent", action)
    given.dispatch(s, quoting)
    by_class.expect("it is once the class is another's", given.sent(s, quoting), equals=1)


def _expect_kept_back(s: Stage, text: str, action: PreparedAction) -> None:
    seen = {"blocked_by": given.dispatch(s, action).action.blocked_by, "sent": given.sent(s, action)}
    s.expect(text, seen, equals={"blocked_by": Gate.AUTHORIZATION, "sent": 0})


@check("effects.source-barred")
def a_seal_and_an_erasure_follow_derivation(s: Stage) -> None:
    matter, tool, s = domain.matter(s), given.tool(s), s.clause("follows-derivation")
    lease, memo = _lease_and_memo(s, matter)
    summary = domain.admitted(s, matter, domain.draft(Kind.CLAIM, "summary", rests_on=[memo]))[0].id
    letter = domain.admitted(s, matter, domain.evidence_against(memo))[0].id
    done, waiting, later = (given.proposal(s, tool, sources=[summary]) for _ in range(3))
    sent, unsent = s.call(done), s.call(waiting)

    security.seal(s, letter)
    given.dispatch(s, sent)
    s.expect("evidence that was added later bars nothing", given.sent(s, sent), equals=1)
    security.seal(s, lease)

    s.refused("no action is prepared with what draws on a sealed text", later, SUBJECT_WITHHELD)
    _expect_kept_back(s, "nor is one sent", unsent)
    _expect_withheld(s, "nor shown", s.call(effects.action(action_id=sent.id)))
    security.unseal(s, lease)
    s.require("the erasure is complete", s.eventually(lambda: s.call(effects.erase(subject=lease)).erased))
    _expect_withheld(s, "an erasure reaches it too", given.report(s, sent))
    s.refused("for good", later.but(idempotency_key=s.key()), SUBJECT_WITHHELD)


@check("effects.source-barred")
def a_sealed_text_is_neither_sent_nor_shown(s: Stage) -> None:
    security.allow_all(s)
    source, tool = domain.document(s, domain.matter(s)).id, given.tool(s)
    done, waiting = (s.call(given.proposal(s, tool, sources=["other", source])) for _ in range(2))
    before = given.dispatch(s, done)
    unsent, unseen = s.clause("not-sent"), s.clause("not-shown")

    security.seal(s, source)

    unsent.refused("no action is prepared with it", given.proposal(s, tool, sources=[source]), SUBJECT_WITHHELD)
    blocked = given.dispatch(s, waiting).action
    expect.nothing_sent(unsent, waiting)
    shut = {"blocked_by": Gate.AUTHORIZATION, "blocked_code": SUBJECT_WITHHELD.code}
    expect_fields(unsent, "the action is blocked, and says why", blocked, **shut)
    for call in (effects.action(action_id=done.id), given.dispatching(done)):
        _expect_withheld(unseen, f"{call.operation.name} shows no text", s.call(call))
    unseen.expect("nor does the list", [each.parameters for each in s.items(effects.actions())], equals=[{}, {}])
    security.unseal(s, source)
    s.expect("a seal erases nothing", s.call(effects.action(action_id=done.id)), equals=before)
    given.dispatch(s, waiting)
    expect.executed_once(s, waiting)


@check("effects.source-barred")
def an_erasure_takes_the_text_and_leaves_the_facts(s: Stage) -> None:
    security.allow_all(s)
    source, tool = domain.document(s, domain.matter(s)).id, given.tool(s)
    calls = [given.proposal(s, tool, parameters={"text": _MARK}, sources=["other", source]) for _ in range(4)]
    done, waiting, in_flight = (s.call(each) for each in calls[:3])
    bystander = s.call(given.proposal(s, tool, sources=["other"]))
    given.dispatch(s, done)
    erased, stays, kept = s.clause("erased"), s.clause("stays-erased"), s.clause("outcome-kept")
    stores = if_stores_show(s, _MARK, "out-of-stores")

    with s.hold(given.SEND.after) as held:
        sending = s.start(given.dispatching(in_flight))
        held.reached()
        s.require("the erasure is complete", s.eventually(lambda: s.call(effects.erase(subject=source)).erased))
        for action in (done, waiting, in_flight):
            _expect_withheld(erased, "the text is gone from each action", given.report(s, action))
        stores.expect("and from the stores", places_with(_MARK, s.visible_stores()), equals=[])
    sending.result()
    s.settle("effects")

    erased.expect("another action keeps its own", given.report(s, bystander).action, equals=bystander)
    _expect_withheld(stays, "a late result is not kept", given.report(s, in_flight))
    stays.refused("no new action is prepared with it", calls[3], SUBJECT_WITHHELD)
    stores.expect("the stores still lack it", places_with(_MARK, s.visible_stores()), equals=[])
    for action in (done, in_flight):
        found = given.report(s, action)
        facts = {"action_hash": action.action_hash, "outcome": Effect.EXECUTED}
        expect_fields(kept, "what was done has its receipt", found.receipt, **facts)
    repeated = s.attempt(calls[0])
    kept.expect("its key still finds it", repeated, equals=given.report(s, done).action)
    s.attempt(given.dispatching(waiting))
    s.expect(
        "what was waiting is cancelled", expect.nothing_sent(s, waiting).action.state, equals=ActionState.CANCELLED
    )
