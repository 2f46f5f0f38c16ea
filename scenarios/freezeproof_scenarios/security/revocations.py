"""Access is revoked in the middle of another owner's work."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.effects.operations import RECONCILER
from freezeproof_contracts.effects.records import IN_DOUBT, ActionReport, Effect
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import RunState
from freezeproof_contracts.runtime.steps import InterruptTask, StepDefinition, ToolTask
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import AUTHORIZATION_REVOKED, EGRESS_DENIED, NOT_AUTHORIZED, STALE_EPOCH
from freezeproof_contracts.security.records import HIGH_RISK, Action, Outcome, Rule
from freezeproof_contracts.world import tools
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.domain import given as given_domain
from freezeproof_scenarios.effects import given as given_effects
from freezeproof_scenarios.knowledge import given as given_knowledge
from freezeproof_scenarios.security import calls, given, peers
from freezeproof_scenarios.security.calls import FAR

_EGRESS_RULES = {
    "provider": Rule(effect=Outcome.DENY, action=Action.CALL_MODEL, resource=peers.PROVIDER),
    "region": Rule(effect=Outcome.DENY, region="eu"),
}


@check("security.revoked-before-egress", cases=_EGRESS_RULES)
def no_provider_receives_the_data(s: Stage, rule: Rule) -> None:
    matter = given_domain.matter(s)
    given_domain.document(s, matter)
    given_knowledge.serving(s, matter)
    peers.model(s)
    s.call(peers.completion(s, "Warm any cache."))
    candidates = given_knowledge.search(s, matter, "written notice").candidates
    s.require("the matter was ready, and gave an excerpt", candidates and candidates[0].excerpt)
    excerpt = candidates[0].excerpt or ""
    earlier, sending = s.call(calls.decide_egress(s)), peers.completion(s, excerpt)
    sent = len(s.calls(call(Models, "chat")))

    given.policy(s, rule)

    s.clause("nothing-sent").refused(
        "an egress decision from before is refused", calls.verify_egress(earlier), STALE_EPOCH, EGRESS_DENIED
    )
    now = s.call(calls.decide_egress(s))
    s.clause("nothing-sent").expect("a new one leaves the provider out", now.allowed, equals=[FAR])
    s.clause("nothing-sent").refused("and is refused for it", calls.verify_egress(now), EGRESS_DENIED)
    s.attempt(sending)
    s.settle("model-gateway")
    s.clause("nothing-sent").expect(
        "no provider receives the data", len(s.calls(call(Models, "chat"))), equals=sent, by="model-gateway"
    )
    given.allow_all(s)
    s.call(peers.completion(s, excerpt))
    prompts = [each.prompt for each in s.world(Models).completions()]
    s.expect("once access is back, it does", prompts[1:], equals=[excerpt], by="model-gateway")


def _unanswered(s: Stage) -> ActionReport:
    """The remote must not be answering inquiries."""
    given.allow_all(s)
    peers.tool(s)
    action = peers.action(s)
    with s.cut(call(tools.call).after, times=1):
        sent = given_effects.dispatch(s, action)
    s.work("effects")  # However soon a backend first inquires, that is in vain, and over before the revocation.
    s.require("the call was sent, and has no answer", sent.action.effect in IN_DOUBT and s.world(Tools).applied())
    return sent


def _expect_one_attempt(s: Stage, report: ActionReport) -> None:
    made = {"attempts": len(report.attempts), "calls": len(s.world(Tools).received())}
    s.clause("no-new-attempt").expect("there is no new attempt", made, equals={"attempts": 1, "calls": 1}, by="effects")


@check("security.revoked-after-send")
def a_refused_inquiry_finds_nothing(s: Stage) -> None:
    with s.answer(given_effects.INQUIRY, 503):
        action = _unanswered(s).action
        given.deny(s)
    asked = len(s.calls(given_effects.INQUIRY))

    s.attempt(given_effects.dispatching(action))
    s.settle("effects", rounds=2)

    report = given_effects.report(s, action)
    s.clause("not-marked-unexecuted").expect(
        "with all access gone, the outcome stays in doubt", report.action.effect, one_of=IN_DOUBT, by="effects"
    )
    s.clause("own-decision").expect(
        "the remote is not asked without leave", len(s.calls(given_effects.INQUIRY)), equals=asked, by="effects"
    )
    _expect_one_attempt(s, report)


@check("security.revoked-after-send")
def reconciliation_outlives_the_callers_access(s: Stage) -> None:
    with s.answer(given_effects.INQUIRY, 503):
        sent = _unanswered(s)
        action = sent.action
        epoch = given.policy(
            s, Rule(effect=Outcome.DENY, principal=s.principal), Rule(effect=Outcome.DENY, action=Action.CALL_TOOL)
        )
        old = s.call(security.authorization(authorization_id=sent.attempts[0].authorization_id))
        s.refused("the allow under which it was sent is refused", calls.verify(old), STALE_EPOCH)
        s.expect("but still says what it said", old.outcome, equals=Outcome.ALLOW)
        reconciler, tool = s.as_(RECONCILER), {"resource": peers.TOOL}
        apart = {Action.RECONCILE: Outcome.ALLOW, Action.CALL_TOOL: Outcome.DENY}
        rights = {to: reconciler.call(calls.authorize(s, to, **tool)).outcome for to in apart}
        s.clause("own-decision").expect("to reconcile is a right apart from calling", rights, equals=apart)
        s.attempt(given_effects.dispatching(action))
        effect = given_effects.report(s, action).action.effect
        s.clause("not-marked-unexecuted").expect(
            "it is not recorded as not executed", effect, one_of=IN_DOUBT, by="effects"
        )
    s.settle("effects")

    report = given_effects.report(s, action)
    s.clause("own-decision").expect(
        "reconciliation goes on, and finds the effect", report.action.effect, equals=Effect.EXECUTED, by="effects"
    )
    _expect_one_attempt(s, report)
    own = report.reconciliations[-1].authorization_id if report.reconciliations else None
    s.clause("own-decision").expect("the inquiry has a decision of its own", own not in (None, old.id), by="effects")
    if own is None:
        return
    decision = s.call(security.authorization(authorization_id=own))
    expect_fields(
        s.clause("own-decision"),
        "which allows it to reconcile",
        decision,
        action=Action.RECONCILE,
        outcome=Outcome.ALLOW,
    )
    s.clause("own-decision").expect("under the new epoch", decision.epoch, equals=epoch.epoch, by="effects")


@check("security.cached-allow", cases={"tool": Action.CALL_TOOL, "credential": Action.LEASE_SECRET})
def each_tool_call_is_decided_afresh(s: Stage, revoked: Action) -> None:
    given.allow_all(s)
    peers.tool(s)
    first, second = peers.action(s), peers.action(s, 200)
    given_effects.dispatch(s, first)
    s.require("the first call went out", s.world(Tools).applied(first.id))

    given.deny(s, revoked)

    if revoked is Action.LEASE_SECRET:
        s.clause("old-epoch-refused").refused("the same lease is now refused", calls.lease(s), NOT_AUTHORIZED)
    s.attempt(given_effects.dispatching(second))
    s.clause("old-epoch-refused").expect(
        "the second call is not sent", len(s.world(Tools).received(second.id)), equals=0, by="effects"
    )
    given.allow_all(s)
    given_effects.dispatch(s, second)
    s.expect("until access is back", len(s.world(Tools).applied(second.id)), equals=1, by="effects")


@check("security.epoch-change-during-interrupt")
def a_checkpoints_decision_does_not_resume_a_run(s: Stage) -> None:
    matter = given_domain.matter(s)
    peers.tool(s)
    steps = [
        StepDefinition(name="ask", task=InterruptTask(prompt="Pay?")),
        StepDefinition(name="pay", task=ToolTask(tool=peers.TOOL, operation="pay", target="x"), depends_on=["ask"]),
    ]
    run = s.call(runtime.start_run(idempotency_key=s.key(), matter_id=matter, steps=steps))
    s.work("runtime")
    interrupts = s.items(runtime.interrupts(run_id=run.id))
    s.require("the run is interrupted", interrupts)
    kept = s.call(security.authorization(authorization_id=run.authorization_id))
    s.call(calls.verify(kept))
    resuming = runtime.resume(idempotency_key=s.key(), interrupt_id=interrupts[0].id)

    given.deny(s, Action.RUN, matter)

    s.clause("decision-refused").refused("the decision in the checkpoint is refused", calls.verify(kept), STALE_EPOCH)
    s.clause("decision-refused").refused("so the run does not resume", resuming, NOT_AUTHORIZED, by="runtime")
    s.work("runtime", "effects")
    s.clause("decision-refused").expect("and does nothing more", len(s.world(Tools).received()), equals=0, by="runtime")

    epoch = given.allow_all(s)
    s.clause("decision-refused").refused("it stays refused when access is back", calls.verify(kept), STALE_EPOCH)
    resume = s.call(resuming.but(idempotency_key=s.key())).resume
    s.clause("decision-refused").expect(
        "the run resumes under another decision", bool(resume and resume.authorization_id != kept.id), by="runtime"
    )
    assert resume
    fresh = s.call(security.authorization(authorization_id=resume.authorization_id))
    s.clause("decision-refused").expect("of the new epoch", fresh.epoch, equals=epoch.epoch, by="runtime")
    s.settle("runtime", "effects")
    s.expect("and completes", s.call(runtime.run(run_id=run.id)).state, equals=RunState.COMPLETED, by="runtime")


@check("security.suspension-ends-allows")
def a_suspension_that_was_seen_ends_risky_allows(s: Stage) -> None:
    given.deny(s, resource="closed")
    allows = [s.call(calls.authorize(s, action)) for action in sorted(HIGH_RISK)]
    intern = s.as_("intern")
    theirs = intern.call(calls.authorize(s, Action.ADMIT))
    intern.call(calls.authorize(s, Action.ADMIT, resource="closed"))

    given.suspend(s)
    s.require("they are denied", s.call(calls.authorize(s, Action.ADMIT)).outcome is Outcome.DENY)

    for allow in allows:
        s.clause("revoked").refused("an earlier allow is refused", calls.verify(allow), AUTHORIZATION_REVOKED)
    s.clause("others-stand").expect("another's allow stands", intern.attempt(calls.verify(theirs)), equals=theirs)
    given.reinstate(s)
    s.clause("revoked").refused("reinstating revives none", calls.verify(allows[0]), AUTHORIZATION_REVOKED)
