"""Who sees parameters and results, and what a seal or a purge does to them."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import (
    ActionReport,
    ActionState,
    Effect,
    Gate,
    Outcome,
    RetrySafety,
)
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.security import given as security
from freezeproof_scenarios.security.reading import READER, expect_authorized

_MARK = "quince-4711-marker"


def _expect_withheld(s: Stage, text: str, found: ActionReport) -> None:
    shown = {"withheld": found.action.withheld, "parameters": found.action.parameters}
    result = found.receipt and found.receipt.result
    s.expect(text, {**shown, "result": result}, equals={"withheld": True, "parameters": {}, "result": None})


@check("effects.reads-authorized")
def parameters_and_results_need_a_reader(s: Stage) -> None:
    security.allow_all(s)
    done, doubtful = given.action(s), given.action(s, retry_safety=RetrySafety.MANUAL_ONLY)
    given.dispatch(s, done)
    given.lose_answer(s, doubtful)
    s.settle("effects")
    reads = [effects.action(action_id=done.id), effects.actions()]

    expect_authorized(s, reads)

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


def _places_with_the_mark(s: Stage) -> list[str]:
    return [place for place, data in s.visible_stores().items() if _MARK.encode() in data]


@check("effects.source-barred")
def an_erasure_takes_the_text_and_leaves_the_facts(s: Stage) -> None:
    security.allow_all(s)
    source, tool = domain.document(s, domain.matter(s)).id, given.tool(s)
    calls = [given.proposal(s, tool, parameters={"text": _MARK}, sources=["other", source]) for _ in range(4)]
    done, waiting, in_flight = (s.call(each) for each in calls[:3])
    bystander = s.call(given.proposal(s, tool, sources=["other"]))
    given.dispatch(s, done)
    erased, stays, kept = s.clause("erased"), s.clause("stays-erased"), s.clause("outcome-kept")

    with s.hold(given.SEND.after) as held:
        sending = s.start(given.dispatching(in_flight))
        held.reached()
        s.require("the erasure is complete", s.eventually(lambda: s.call(effects.erase(subject=source)).erased))
        for action in (done, waiting, in_flight):
            _expect_withheld(erased, "the text is gone from each action", given.report(s, action))
        erased.expect("and from the stores", _places_with_the_mark(s), equals=[])
    sending.result()
    s.settle("effects")

    erased.expect("another action keeps its own", given.report(s, bystander).action, equals=bystander)
    _expect_withheld(stays, "a late result is not kept", given.report(s, in_flight))
    stays.refused("no new action is prepared with it", calls[3], SUBJECT_WITHHELD)
    stays.expect("the stores still lack it", _places_with_the_mark(s), equals=[])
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
