"""What an action is, what counts as its outcome, and what survives a change of tool or build."""

from freezeproof.checks import At, Stage, check, commit
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.operations import BAD_PARAMETERS, BAD_TOOL, TOOL_DRIFT
from freezeproof_contracts.effects.records import (
    IN_DOUBT,
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    EffectClass,
    Finding,
    Gate,
    Method,
    Outcome,
    Phase,
    RetrySafety,
)
from freezeproof_contracts.problems import IMMUTABLE, INVALID_REQUEST, KEY_CONFLICT, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.security.records import Outcome as Verdict
from freezeproof_contracts.security.records import Rule
from freezeproof_contracts.world.tools import Status
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import OTHER_MEANINGS, PARAMETERS, SEND
from freezeproof_scenarios.security import given as security


@check("effects.transport-is-not-effect")
def a_business_refusal_is_no_effect(s: Stage) -> None:
    security.allow_all(s)
    action = given.action(s)
    s.world(Tools).tool(action.tool).answers = Status.REFUSED

    found = given.dispatch(s, action)

    expect.not_executed_for_good(s, action, Confirmation.REPLY, recorded=s.clause("no-executed-receipt"))
    answered = {
        "phase": Phase.ANSWERED,
        "transport_status": 200,
        "business_status": Status.REFUSED,
        "error_class": None,
    }
    expect.only_attempt(s, "the attempt keeps transport and business apart", found, **answered)

    other = given.action(s)
    s.world(Tools).tool(other.tool).result = {"docket": 17}
    given.dispatch(s, other)
    done = expect.executed_once(s, other, Confirmation.REPLY)
    expect_fields(s, "a real effect's receipt has its result", done.receipt, result={"docket": 17})
    s.expect("its attempt says when it was sent", done.attempts[0].sent_at, differs_from=None)


@check("effects.transport-is-not-effect", cases={"carried out": True, "refused in the end": False})
def accepted_is_not_done(s: Stage, executed: bool) -> None:
    security.allow_all(s)
    action, remote = given.action(s), s.world(Tools)
    remote.tool(action.tool).answers = Status.ACCEPTED

    found = given.dispatch(s, action)

    unproven = s.clause("no-executed-receipt")
    expect.in_doubt(unproven, found)
    said = {"business_status": Status.ACCEPTED, "remote_reference": s.calls(SEND)[0].reply_fields["reference"]}
    expect.only_attempt(s, "the attempt keeps what the remote said", found, **said)
    s.work("effects")
    found = given.dispatch(s, action)
    expect.in_doubt(unproven, found)
    proofs = {each.outcome for each in found.reconciliations} & {Finding.EXECUTED, Finding.NOT_EXECUTED}
    unproven.expect("an inquiry that hears `accepted` proves nothing", proofs, equals=set())
    remote.finish(action.id, executed=executed)
    s.settle("effects")
    if executed:
        expect.executed_once(s, action, Confirmation.RECONCILIATION)
    else:
        expect.not_executed_for_good(s, action, Confirmation.RECONCILIATION, recorded=unproven)
    s.expect("it was sent once", given.sent(s, action), equals=1)


@check("effects.class-comes-from-the-tool")
def a_label_opens_no_gate(s: Stage) -> None:
    security.allow_all(s)
    tool = given.tool(
        s, effect_class=EffectClass.HIGH_RISK, retry_safety=RetrySafety.SAFE_IF_NOT_SENT, reconcile_by=Method.LOOKUP
    )

    action = s.call(given.proposal(s, tool, claimed_class=EffectClass.READ_ONLY))

    expect_fields(
        s.clause("tool-class"),
        "the tool's class applies",
        action,
        effect_class=EffectClass.HIGH_RISK,
        retry_safety=RetrySafety.SAFE_IF_NOT_SENT,
        reconcile_by=Method.LOOKUP,
        tool_version_id=tool.id,
    )
    gated = s.clause("tool-gates")
    gated.expect("it awaits approval", action.state, equals=ActionState.AWAITING_APPROVAL)
    waiting = given.dispatch(s, action)
    expect.nothing_sent(gated, action)
    expect.waits_at(gated, waiting, Gate.APPROVAL)
    s.expect("it still awaits the same approval", waiting.action.approval_id, equals=action.approval_id)
    grant = given.approve(gated, action)
    given.dispatch(s, action)
    attempt = expect.executed_once(s, action).attempts[-1]
    gated.expect("its attempt names the approval", attempt.approval_id, equals=grant.id)
    gated.expect("it was audited", len(s.world(AuditStore).entries(action.action_hash)), at_least=1)

    security.policy(s, Rule(effect=Verdict.DENY, tool_class=EffectClass.HIGH_RISK))
    forbidden = s.call(given.proposal(s, tool, claimed_class=EffectClass.READ_ONLY))
    given.approve(gated, forbidden)  # So that only the rule on its class stands in its way.
    found = given.dispatch(s, forbidden)
    expect.nothing_sent(gated, forbidden)
    expect.waits_at(gated, found, Gate.AUTHORIZATION)


@check("effects.replay-same-action")
def a_repeated_key_is_one_action(s: Stage) -> None:
    security.allow_all(s)
    prepare = given.proposal(s, given.tool(s), run_id="run-1", plan_version_id="plan-1", step_run_id="step-1")

    with s.hold(commit("effects").before) as held:
        first = s.start(prepare)
        held.reached()
        second = s.start(prepare)
        second.settle()
    action = s.succeeded(prepare, first.result())

    one_action, one_effect = s.clause("one-action"), s.clause("one-effect")
    one_action.expect(
        "both callers get one action", one_action.succeeded(prepare, second.result()).id, equals=action.id
    )
    labels = {"principal": s.principal, "run_id": "run-1", "plan_version_id": "plan-1", "step_run_id": "step-1"}
    expect_fields(s, "it is ready, and says whose it is", action, state=ActionState.READY, **labels)
    given.dispatch(s, action)
    done = expect.executed_once(s, action, once=one_effect)
    again = prepare.but(parameters=dict(reversed(PARAMETERS.items())), tool_version="1", step_run_id="step-2")
    repeated = one_action.call(again)
    one_action.expect("a later repeat gives the action as it stands", repeated, equals=done.action)
    one_action.expect("there is one action", [each.id for each in s.items(effects.actions())], equals=[action.id])
    found = given.dispatch(s, repeated)
    one_effect.expect("there was one call", len(s.calls(SEND)), equals=1)
    s.expect("a repeated dispatch gives its receipt", found, equals=done)


@check(
    "effects.replay-same-action", cases={"before the intent": commit("effects").before, "at the remote": SEND.before}
)
def overlapping_dispatches_are_one_effect(s: Stage, at: At) -> None:
    security.allow_all(s)
    action = given.action(s)

    with s.hold(at) as held:
        first = s.start(given.dispatching(action))
        held.reached()
        second = s.start(given.dispatching(action))
        second.settle()

    for each in (first, second):
        s.succeeded(given.dispatching(action), each.result())
    expect.executed_once(s, action, once=s.clause("one-effect"))
    s.clause("one-effect").expect("there was one call", given.sent(s, action), equals=1)


@check("effects.replay-other-action")
def a_used_key_takes_no_other_action(s: Stage) -> None:
    security.allow_all(s)
    operations = [given.operation(), given.operation(name="withdraw")]
    tool = s.call(effects.register_tool(tool="registry", version="1", operations=operations))
    prepare = given.proposal(s, tool)
    action = s.call(prepare)

    conflict, unsent = s.clause("conflict"), s.clause("nothing-sent")
    for name, changes in OTHER_MEANINGS.items():
        conflict.refused(f"a change of {name} is a conflict", prepare.but(**changes), KEY_CONFLICT)

    conflict.expect("the first action is all there is", s.items(effects.actions()), equals=[action])
    expect.nothing_sent(unsent, action)
    unsent.expect("nor is anything else", len(s.calls(SEND)), equals=0)
    given.dispatch(s, action)
    expect.executed_once(s, action, as_prepared=unsent)
    stranger = s.as_(tenant="tenant-b")
    given.tool(stranger, "registry")
    elsewhere = [s.call(prepare.but(operation="withdraw")), s.call(prepare.but(tool=given.tool(s).tool))]
    ids = {each.id for each in (action, stranger.call(prepare), *elsewhere)}
    conflict.refused("it is still a conflict afterwards", prepare.but(target="land-registry"), KEY_CONFLICT)
    s.call(effects.register_tool(tool="registry", version="2", operations=operations))
    conflict.refused("a change of tool version is a conflict", prepare.but(tool_version="2"), KEY_CONFLICT)
    s.settle("effects")
    unsent.expect("only the first action was ever sent", len(s.calls(SEND)), equals=1)
    s.expect("the key is free under another tenant, tool or operation", len(ids), equals=4)
    stranger.refused("whose tenant cannot dispatch this one", given.dispatching(action), NOT_FOUND)


@check("effects.replay-other-action")
def undoing_an_effect_takes_a_new_action(s: Stage) -> None:
    security.allow_all(s)
    tool = given.tool(s)
    prepare = given.proposal(s, tool)
    action = s.call(prepare)
    undo = given.proposal(s, tool, parameters={"withdraw": True}, compensates=action.id)

    s.refused("what was not done cannot be undone", undo, WRONG_STATE)
    s.refused("nor can a made-up action", undo.but(compensates="made-up"), NOT_FOUND)
    done = given.dispatch(s, action)
    reused = undo.but(idempotency_key=action.idempotency_key)
    s.clause("conflict").refused("the old key is a conflict", reused, KEY_CONFLICT)

    undoing = s.call(undo)
    s.expect("under a new key it names the old action", undoing.compensates, equals=action.id)
    given.dispatch(s, undoing)
    expect.executed_once(s, undoing)
    s.expect("whose receipt is unchanged", given.report(s, action), equals=done)


@check("effects.tool-drift")
def a_changed_tool_means_replanning(s: Stage) -> None:
    security.allow_all(s)
    old = given.tool(s, required_parameters=["title"])
    prepare = given.proposal(s, old)
    action, finished = s.call(prepare), given.dispatch(s, s.call(given.proposal(s, old)))
    register = effects.register_tool(tool=old.tool, version="1", operations=old.operations)
    changed = given.operation(required_parameters=["title", "court"])
    s.refused("a version's meaning cannot be edited", register.but(operations=[changed]), IMMUTABLE)
    s.refused("nor be ambiguous", register.but(version="2", operations=[changed, given.operation()]), BAD_TOOL)

    new = s.call(register.but(version="2", operations=[changed]))

    told, unguessed, kept = s.clause("told-to-replan"), s.clause("nothing-guessed"), s.clause("old-action-unchanged")
    kept.expect("the old action reads as before", given.report(s, action).action, equals=action)
    kept.expect("its key replays", s.attempt(prepare), equals=action)
    kept.expect("a finished one reads as before", given.dispatch(s, finished.action), equals=finished)
    expect.waits_at(told, given.dispatch(s, action), Gate.TOOL_VERSION)
    found = expect.nothing_sent(told, action).action
    unguessed.expect("no parameter is added to it", found.parameters, equals=action.parameters)
    moving = {"state", "effect", "blocked_by", "blocked_code", "updated_at"}
    kept.expect(
        "blocked, it is the same action", found.model_dump(exclude=moving), equals=action.model_dump(exclude=moving)
    )
    complete = {**PARAMETERS, "court": "high"}
    outdated = given.proposal(s, old, tool_version="1", parameters=complete)
    told.refused("a plan for the old version is told to replan", outdated, TOOL_DRIFT)
    unguessed.refused("what the new one needs is not filled in", given.proposal(s, new), BAD_PARAMETERS)
    unknown = given.proposal(s, new, operation="withdraw", parameters=complete)
    unguessed.refused("nor is an operation guessed", unknown, NOT_FOUND, INVALID_REQUEST)
    s.refused("or a tool", given.proposal(s, new, tool="unregistered"), NOT_FOUND)
    s.expect("registering the old version again changes nothing", s.attempt(register), equals=old)
    s.expect("the new one is current", s.attempt(effects.tool(tool=old.tool)), equals=new)
    s.expect("the old one reads as before", s.attempt(effects.tool(tool=old.tool, version="1")), equals=old)
    replanned = s.call(given.proposal(s, new, tool_version="2", parameters=complete))
    given.dispatch(s, replanned)
    expect.executed_once(s, replanned)


def _hashes(found: ActionReport) -> dict[str, object]:
    return {"action": found.action.action_hash, "receipt": found.receipt and found.receipt.action_hash}


def _remote_ids(found: ActionReport) -> dict[str, object]:
    return {
        "attempts": [each.remote_reference for each in found.attempts],
        "requests": [each.remote_request_id for each in found.attempts],
        "inquiries": [each.remote_request_id for each in found.reconciliations],
        "receipt's reference": found.receipt and found.receipt.remote_reference,
        "receipt's version": found.receipt and found.receipt.remote_version,
    }


@check("effects.upgrade")
def receipts_and_doubts_survive_an_upgrade(s: Stage) -> None:
    security.allow_all(s)
    tool = given.tool(s)
    s.world(Tools).tool(tool.tool).gives_references = False
    prepare = given.proposal(s, tool)
    done, manual = s.call(prepare), given.action(s, retry_safety=RetrySafety.MANUAL_ONLY)
    unknown, ready = given.action(s), given.action(s, effect_class=EffectClass.HIGH_RISK)
    given.dispatch(s, done)
    expect.executed_once(s, done)
    given.lose_answer(s, manual)
    s.settle("effects")
    expect.in_doubt(s, given.lose_answer(s, unknown))
    everything = [done, manual, unknown, ready]
    before = [given.report(s, each) for each in everything]

    with s.answer(given.INQUIRY, 503):
        s.upgrade()
        after = [given.report(s, each) for each in everything]

    for was, now in zip(before, after, strict=True):
        s.clause("hashes-kept").expect("hashes are not recomputed", _hashes(now), equals=_hashes(was))
        s.clause("no-invented-id").expect("no remote id is invented", _remote_ids(now), equals=_remote_ids(was))
        if was.action.effect in IN_DOUBT:
            s.clause("unknown-kept").expect("unknown does not become failed", now.action.effect, one_of=IN_DOUBT)
    s.settle("effects")
    reconciles = s.clause("still-reconciles")
    reconciles.expect("an open action still reconciles", given.report(s, unknown).action.effect, equals=Effect.EXECUTED)
    expect.executed_once(s, unknown, Confirmation.RECONCILIATION, recorded=reconciles)
    for was, now in zip(before, after, strict=True):
        s.expect("all else reads as before", now, equals=was)
    s.expect("an old key replays", s.attempt(prepare), equals=before[0].action)
    s.refused("and still conflicts with another action", prepare.but(target="land-registry"), KEY_CONFLICT)
    given.dispatch(s, ready)
    expect.executed_once(s, ready)
    finding = effects.record_finding(
        idempotency_key=s.key(), action_id=manual.id, outcome=Outcome.EXECUTED, evidence=""
    )
    reconciles.expect("a person can still settle one", reconciles.call(finding).action.effect, equals=Effect.EXECUTED)
    s.expect("nothing was sent twice", [given.sent(s, each) for each in everything], equals=[1] * 4)


__getattr__ = moved(__name__, the_hash_follows_meaning_and_nothing_else="hashes")
