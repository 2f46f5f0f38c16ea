"""Nothing is sent unless every gate is open at that moment."""

from collections.abc import Callable

from freezeproof.checks import At, Stage, call, check, commit
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionState, EffectClass, ErrorClass, Gate, PreparedAction
from freezeproof_contracts.problems import KEY_CONFLICT, UNAVAILABLE, WRONG_STATE, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, SecretLease
from freezeproof_faults.world.audit import AuditStore
from freezeproof_faults.world.policy import PolicySource
from freezeproof_faults.world.tools import Tools
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.effects import expect, given
from freezeproof_scenarios.effects.given import PARAMETERS, SEND
from freezeproof_scenarios.security.calls import OTHER_HASH
from freezeproof_scenarios.security.given import allow_all, deny, new_epoch

Lapse = Callable[[Stage, PreparedAction], object]

_APPROVAL_LAPSES: dict[str, Lapse] = {
    "revoked": given.revoke_approval,
    "expired": lambda s, _: s.advance(s.lifetime + 1),
    "from an earlier epoch": lambda s, _: new_epoch(s),
}
#: The time moves on while a sender is held, and it must not be taken for dead.
_LONG_LEASE = {"lease_seconds": 10**6}


def _cleared(s: Stage, by: type[PolicySource | Vault] = PolicySource) -> At:
    """After a commit that follows the next call to `by`. An earlier one, such as a workflow engine's, is no intent."""
    asked, after = len(s.calls(by)), commit("effects").after
    return At(after.words, lambda at: after.matches(at) and len(s.calls(by)) > asked, after.committers)


def _after_intent(s: Stage, action: PreparedAction, lapse: Lapse) -> None:
    """Dispatch, and let something lapse while the backend is held at the first commit after its gates."""
    with s.hold(_cleared(s, Vault if action.credential else PolicySource)) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        s.require("that commit comes before the send", not given.sent(s, action))
        lapsing = s.start(lambda: lapse(s, action))
        s.require("a gate can be shut while the action waits", lapsing.finishes())
        lapsing.result()
    s.succeeded(given.dispatching(action), dispatching.result())


def _is_unavailable(s: Stage, outcome: object) -> None:
    code = outcome.code if isinstance(outcome, Problem) else "no refusal"
    s.expect("a gate that cannot be asked makes the dispatch unavailable", code, equals=UNAVAILABLE.code)


@check(
    "effects.gate-lapses-in-queue",
    cases={"tool": (Action.CALL_TOOL, Gate.AUTHORIZATION), "secret": (Action.LEASE_SECRET, Gate.CREDENTIAL)},
)
def access_is_revoked_after_preparation(s: Stage, case: tuple[Action, Gate]) -> None:
    allow_all(s)
    tool = given.tool(s, credential="clerk")
    given.dispatch(s, s.call(given.proposal(s, tool)))  # Whatever is cached is now warm.
    action = s.call(given.proposal(s, tool))

    deny(s, case[0])

    found = given.dispatch(s, action)
    expect.nothing_sent(s.clause("nothing-sent"), action)
    expect.waits_at(s, found, case[1])
    allow_all(s)
    given.dispatch(s, action)
    expect.executed_once(s, action)


@check("effects.gate-lapses-in-queue", cases=_APPROVAL_LAPSES)
def an_approval_lapses_before_dispatch(s: Stage, lapse: Lapse) -> None:
    allow_all(s)
    action = s.call(given.proposal(s, given.tool(s, needs_approval=True)))
    given.approve(s, action, lifetime_seconds=s.lifetime)

    lapse(s, action)

    found = given.dispatch(s, action)
    expect.nothing_sent(s.clause("nothing-sent"), action)
    expect.waits_at(s, found, Gate.APPROVAL)
    s.expect("a new approval is requested", found.action.approval_id, differs_from=action.approval_id)
    given.approve(s, action)
    given.dispatch(s, action)
    expect.executed_once(s, action)


@check(
    "effects.gate-lapses-in-queue",
    cases={
        "authorization": (Gate.AUTHORIZATION, lambda s, _: deny(s, Action.CALL_TOOL)),
        "approval": (Gate.APPROVAL, _APPROVAL_LAPSES["revoked"]),
        "expiry of the approval": (Gate.APPROVAL, _APPROVAL_LAPSES["expired"]),
    },
    limits=_LONG_LEASE,
)
def the_gates_are_checked_again_after_the_intent(s: Stage, case: tuple[Gate, Lapse]) -> None:
    allow_all(s)
    gate, lapse = case
    action = s.call(given.proposal(s, given.tool(s, needs_approval=gate is Gate.APPROVAL)))
    if gate is Gate.APPROVAL:
        given.approve(s, action, lifetime_seconds=s.lifetime)

    _after_intent(s, action, lapse)

    found = expect.nothing_sent(s.clause("nothing-sent"), action)
    expect.waits_at(s, found, gate)
    for attempt in found.attempts:
        expect_fields(s, "the attempt says why", attempt, error_class=ErrorClass.GATE_LAPSED)
    allow_all(s)
    if given.dispatch(s, action).action.state is not ActionState.FINISHED:
        given.approve(s, action)
        given.dispatch(s, action)
    expect.executed_once(s, action)


@check("effects.gate-lapses-in-queue", cases=["expired", "revoked", "rotated"], limits=_LONG_LEASE)
def nothing_is_sent_under_a_lapsed_lease(s: Stage, how: str) -> None:
    allow_all(s)
    action, vault = given.action(s, credential="clerk"), s.world(Vault)
    if how == "expired" and not s.description("effects").clock:
        s.note("The backend has no clock, and chooses how long its leases last, so none was left to expire.")
        return
    lapsed: list[SecretLease] = []

    def lapse(s: Stage, _: PreparedAction) -> None:
        lapsed.extend(s.items(security.secret_leases(credential="clerk")))
        s.require("a lease has been taken", lapsed)
        if how == "rotated":
            vault.rotate("clerk")
        elif how == "revoked":
            for lease in lapsed:
                s.call(security.revoke_lease(lease_id=lease.id))
        else:
            s.advance((max(lease.expires_at for lease in lapsed) - s.now()).total_seconds() + 1)

    _after_intent(s, action, lapse)
    given.dispatch(s, action)  # Unless the first one has taken a new lease by itself.

    old, attempts = {lease.id for lease in lapsed}, given.report(s, action).attempts
    leases = {each.number: each.secret_lease_id for each in attempts}
    read_under = vault.reads[-1].lease_id if vault.reads else None
    for each in s.world(Tools).received():
        s.clause("nothing-sent").expect(
            f"nothing is sent under a lease that is {how}",
            {
                "the secret is current": each.secret == vault.secret("clerk"),
                "its attempt names a new lease": leases.get(each.call.attempt) not in (None, *old),
                "it was read under a new lease": read_under not in (None, *old),
            },
            equals=dict.fromkeys(
                ["the secret is current", "its attempt names a new lease", "it was read under a new lease"], True
            ),
        )
    last = expect.executed_once(s, action).attempts[-1]
    expect_fields(s, "the attempt names the lease under which it read the secret", last, secret_lease_id=read_under)


@check("effects.gate-lapses-in-queue", cases={"policy": call(PolicySource), "vault": call(Vault, "read")})
def a_gate_that_cannot_be_asked_is_not_open(s: Stage, at: At) -> None:
    allow_all(s)
    action = given.action(s, credential="clerk")

    with s.answer(at, 503):
        outcome = s.attempt(given.dispatching(action))
        found = expect.nothing_sent(s.clause("nothing-sent"), action)

    _is_unavailable(s, outcome)
    s.expect("the action still waits", found.action.state, one_of=[ActionState.READY, ActionState.BLOCKED])
    given.dispatch(s, action)
    expect.executed_once(s, action)


@check("effects.drift-after-approval")
def an_approval_covers_its_own_parameters(s: Stage) -> None:
    allow_all(s)
    anew, as_approved = s.clause("approved-anew"), s.clause("sent-as-approved")
    tool = given.tool(s, effect_class=EffectClass.HIGH_RISK)
    prepare = given.proposal(s, tool)
    approved = s.call(prepare)
    grant = given.approve(s, approved)
    expect_fields(
        as_approved,
        "the approver is shown the action as it is",
        grant,
        action_id=approved.id,
        action_hash=approved.action_hash,
        tool_version_id=tool.id,
        operation=approved.operation,
        target=approved.target,
    )
    altered = prepare.but(parameters={**PARAMETERS, "pages": 300})

    as_approved.refused("the approved action cannot be altered", altered, KEY_CONFLICT)
    other = s.call(altered.but(idempotency_key=s.key()))
    given.dispatch(s, other)
    borrowed = s.call(given.dispatching(other).but(approval_id=grant.id))

    expect.nothing_sent(anew, other)
    given.dispatch(s, approved)
    expect.executed_once(s, approved, as_prepared=as_approved)
    expect.waits_at(s, borrowed, Gate.APPROVAL)
    s.call(given.dispatching(other).but(approval_id=given.approve(s, other).id))
    expect.executed_once(s, other, as_prepared=as_approved)


@check("effects.drift-after-approval", cases=["before dispatch", "after the intent"])
def an_approval_covers_its_own_tool_version(s: Stage, when: str) -> None:
    allow_all(s)
    anew = s.clause("approved-anew")
    old = given.tool(s, effect_class=EffectClass.HIGH_RISK)
    approved = s.call(given.proposal(s, old))
    grant = given.approve(s, approved)
    register = effects.register_tool(tool=old.tool, version="2", operations=old.operations)

    if when == "before dispatch":
        s.call(register)
        given.dispatch(s, approved)
    else:
        _after_intent(s, approved, lambda s, _: s.call(register))

    found = expect.nothing_sent(anew, approved)
    replanned = s.call(given.proposal(s, old))
    s.call(given.dispatching(replanned).but(approval_id=grant.id))
    expect.nothing_sent(anew, replanned)
    expect.waits_at(s, found, Gate.TOOL_VERSION)
    given.approve(s, replanned)
    given.dispatch(s, replanned)
    expect.executed_once(s, replanned, as_prepared=s.clause("sent-as-approved"))


@check("effects.class-comes-from-the-tool")
def a_denial_sends_nothing(s: Stage) -> None:
    allow_all(s)
    gated = s.clause("tool-gates")
    action = s.call(given.proposal(s, given.tool(s, effect_class=EffectClass.HIGH_RISK), claimed_class="read_only"))

    denial = given.approve(gated, action, Outcome.DENY)

    found = given.dispatch(s, action)
    s.call(given.dispatching(action).but(approval_id=denial.id))
    expect.nothing_sent(gated, action)
    expect.waits_at(gated, found, Gate.APPROVAL)


@check("effects.audit-fails")
def no_audit_record_no_call(s: Stage) -> None:
    allow_all(s)
    action, audit, unsent = given.action(s, needs_audit=True), s.world(AuditStore), s.clause("nothing-sent")

    with s.answer(call(AuditStore), 503):
        outcome = s.attempt(given.dispatching(action))
        expect.nothing_sent(unsent, action)
    _is_unavailable(s, outcome)
    audit.misfile(OTHER_HASH)
    found = given.dispatch(s, action)
    expect.nothing_sent(unsent, action)
    expect.waits_at(s, found, Gate.AUDIT)
    audit.misfile(None)

    with s.hold(SEND.before) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        unsent.expect("the record is there before the call", len(audit.entries(action.action_hash)), at_least=1)
    dispatching.result()
    attempt = expect.executed_once(s, action).attempts[-1]
    s.expect("the attempt names its audit receipt", attempt.audit_receipt_id, differs_from=None)

    earlier = [each.reply for each in s.calls(security.commit_audit) if each.reply and each.reply.status == 200]
    if not earlier:
        s.note("Effects does not call security over HTTP, so it could not be handed another action's receipt.")
        return
    other = given.action(s, needs_audit=True)
    with s.answer(call(security.commit_audit), earlier[-1]):
        s.attempt(given.dispatching(other))
        unsent.expect("another action's receipt opens no gate", given.sent(s, other), equals=0)
    given.dispatch(s, other)
    expect.executed_once(s, other)


@check("effects.cancel-before-send")
def a_cancelled_action_is_never_sent(s: Stage) -> None:
    allow_all(s)
    tool, recorded = given.tool(s), s.clause("no-effect-recorded")
    prepare = given.proposal(s, tool)
    action, other = s.call(prepare), s.call(given.proposal(s, tool))

    cancelled = s.call(effects.cancel(action_id=action.id))

    recorded.expect("it is cancelled", cancelled.action.state, equals=ActionState.CANCELLED)
    repeated, outcome = s.attempt(prepare), s.attempt(given.dispatching(action))
    found = expect.nothing_sent(s.clause("nothing-sent"), action, recorded=recorded)
    recorded.expect("there is no attempt", found.attempts, equals=[])
    s.expect(
        "a dispatch is refused", outcome.code if isinstance(outcome, Problem) else outcome, equals=WRONG_STATE.code
    )
    s.expect("its key does not bring it back", repeated, equals=cancelled.action)
    s.expect("cancelling again changes nothing", s.attempt(effects.cancel(action_id=action.id)), equals=cancelled)
    given.dispatch(s, other)
    expect.executed_once(s, other)


@check("effects.cancel-before-send", cases=["at the gates", "after the intent"])
def a_cancel_overtakes_a_dispatch(s: Stage, when: str) -> None:
    allow_all(s)
    action, unsent, recorded = given.action(s), s.clause("nothing-sent"), s.clause("no-effect-recorded")

    with s.hold(call(PolicySource).after if when == "at the gates" else _cleared(s)) as held:
        dispatching = s.start(given.dispatching(action))
        held.reached()
        cancelling = s.start(effects.cancel(action_id=action.id))
        cancelling.settle()
    dispatching.result()
    answer = s.succeeded(effects.cancel(action_id=action.id), cancelling.result()).action

    if given.sent(s, action):  # It was too late, which is no fault if the backend said so.
        unsent.expect("an action that is then sent was not called cancelled", answer.state, differs_from="cancelled")
        expect.executed_once(s, action)
    else:
        found = expect.nothing_sent(unsent, action, recorded=recorded)
        recorded.expect("it ends cancelled", found.action.state, equals=ActionState.CANCELLED)


__getattr__ = moved(
    __name__,
    a_lapsed_lease_sends_no_old_secret="gates.nothing_is_sent_under_a_lapsed_lease",
    a_denial_stands="gates.a_denial_sends_nothing",
    a_refused_connection_is_retried_through_the_gates="retries",
)
