"""Undoing is a new action."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport, EffectClass, PreparedAction
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.audit import AuditStore
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.security import calls as asking
from freezeproof_scenarios.security.given import allow_all, deny
from freezeproof_scenarios.system._gates import expect_shut


@check("system.compensation-is-new")
def undoing_passes_every_gate_afresh(s: Stage) -> None:
    allow_all(s)
    guarded = {"effect_class": EffectClass.HIGH_RISK, "credential": "registry-key"}
    operations = [actions.operation(**guarded), actions.operation(name="withdraw", **guarded)]
    tool = s.call(effects.register_tool(tool="registry", version="1", operations=operations))
    old = s.call(actions.proposal(s, tool))
    old_approval = actions.approve(s, old)
    done = actions.dispatch(s, old)
    s.require("the first action is executed", done.action.effect == "executed")
    judged = s.clause("passes-all-gates")

    def expect_shut_at(gate: str, report: ActionReport) -> None:
        expect_shut(judged, f"it must pass the {gate} gate", gate, report)

    outdated = s.call(actions.proposal(s, tool, operation="withdraw", compensates=old.id))
    s.clause("names-the-old").expect("it names the old action", outdated.compensates, equals=old.id, by="effects")
    actions.approve(s, outdated)
    tool = s.call(effects.register_tool(tool="registry", version="2", operations=operations))
    expect_shut_at("tool_version", actions.dispatch(s, outdated))
    s.call(effects.cancel(action_id=outdated.id))
    new = s.call(actions.proposal(s, tool, operation="withdraw", compensates=old.id))

    judged.expect("it is a new action", new.id, differs_from=old.id, by="effects")
    reuse = asking.verify_approval(old_approval).but(action_id=new.id, action_hash=new.action_hash)
    judged.refused("the old approval does not cover it", reuse, security.APPROVAL_MISMATCH, by="security")
    expect_shut_at("approval", s.call(actions.dispatching(new).but(approval_id=old_approval.id)))
    deny(s, Action.CALL_TOOL)
    expect_shut_at("authorization", actions.dispatch(s, new))
    deny(s, Action.LEASE_SECRET)
    _approve_in_this_epoch(judged, new)
    expect_shut_at("credential", actions.dispatch(s, new))
    allow_all(s)
    _approve_in_this_epoch(judged, new)
    with s.answer(call(AuditStore).before, 503):
        s.attempt(actions.dispatching(new))
    judged.expect("it is not sent until it is on record", actions.sent(s, new), equals=0, by="effects")

    undone = actions.dispatch(s, new)

    s.work("effects")
    s.clause("receipt-unchanged").expect(
        "the old action and its receipt are unchanged", actions.report(s, old), equals=done, by="effects"
    )
    s.clause("names-the-old").expect(
        "it still names the old once it is done", undone.action.compensates, equals=old.id, by="effects"
    )
    receipt = undone.receipt and {"action_id": undone.receipt.action_id, "outcome": undone.receipt.outcome}
    judged.expect("it has its own receipt", receipt, equals={"action_id": new.id, "outcome": "executed"}, by="effects")
    acts = {"old": actions.applied(s, old), "new": actions.applied(s, new)}
    judged.expect("each acted once", acts, equals={"old": 1, "new": 1}, by="effects")
    for name in ("authorization_id", "approval_id", "audit_receipt_id", "secret_lease_id"):
        own = getattr(undone.attempts[-1], name) not in (None, getattr(done.attempts[-1], name))
        judged.expect(f"it has its own {name}", own, by="effects")


def _approve_in_this_epoch(s: Stage, action: PreparedAction) -> None:
    state = actions.dispatch(s, action).action.state
    s.expect("it waits for an approval of its own", state, equals="awaiting_approval", by="effects")
    if state == "awaiting_approval":
        actions.approve(s, action)
