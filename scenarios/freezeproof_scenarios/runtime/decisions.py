"""What the controller does when a step does not simply succeed."""

from decimal import Decimal
from typing import Any

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.records import AgentRun, DecisionKind, FailureClass, RunState, StepState
from freezeproof_contracts.runtime.steps import Acceptance
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain.given import admission, draft, matter
from freezeproof_scenarios.effects.given import INQUIRY, SEND, approve, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    capability_step,
    claim_step,
    delegated_step,
    interrupt_step,
    model_step,
    tool_step,
)

_CHAT = call(Models).where(lambda each: each.operation == "chat")
_RETRIED = {1: StepState.RETRYABLE, 2: StepState.ACCEPTED}


def _decided(s: Stage, run: AgentRun) -> list[dict[str, object]]:
    return [{"step": each.step, "kind": made.kind} for each in given.steps(s, run) for made in each.decisions]


def _first_decision(s: Stage, run: AgentRun, name: str) -> dict[str, Any]:
    return next((dict(made) for each in given.steps(s, run, name) for made in each.decisions), {})


def _fail_until_retried(s: Stage, run: AgentRun, name: str) -> None:
    """The gateway has retries of its own, so the model stays down until the fault has reached the runtime."""
    with s.answer(_CHAT, 503):
        s.settle(*given.WORKERS, until=lambda: given.steps(s, run, name)[0].failure_class, rounds=30)


@check("runtime.retry-replan-reconcile", limits={"max_attempts": 2})
def a_passing_fault_is_retried_where_it_fell(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    before = (claim_step("claim"), tool_step("file", tool(s), depends_on=["claim"]))
    run = given.started(s, *before, model_step("write", depends_on=["file"]), matter_id=matter_id)

    _fail_until_retried(s, run, "write")
    given.settled(s, run)

    retry, recorded = s.clause("retry"), s.clause("recorded")
    retry.expect("a passing fault leads to retry", given.states(s, run, "write"), equals=_RETRIED)
    earlier = {
        "effects": len(given.acts(s)),
        "admissions": len(s.items(domain.receipts(matter_id=matter_id))),
        **{f"attempts at {each.name}": len(given.steps(s, run, each.name)) for each in before},
    }
    retry.expect("the steps before it are not repeated", earlier, equals=dict.fromkeys(earlier, 1))
    retry.expect("effects is not asked to send again", len(s.calls(effects.dispatch)), at_most=1)
    recorded.expect("the retry is recorded", _decided(s, run), equals=[{"step": "write", "kind": DecisionKind.RETRY}])
    made = _first_decision(s, run, "write")
    why = {"failure_class": FailureClass.PASSING_FAULT, "attempts_left": 1}
    recorded.expect("with its reason", {name: made.get(name) for name in why}, equals=why)
    for name in ("budget_left", "backoff_seconds"):
        recorded.expect(f"and its {name}", made.get(name), differs_from=None)
    given.outcome(s, run)


@check("runtime.retry-replan-reconcile")
def a_broken_assumption_is_replanned_and_an_unknown_effect_reconciled(s: Stage) -> None:
    registry, recorded = tool(s), s.clause("recorded")
    run = given.started(s, tool_step("file", registry, pinned=True), interrupt_step("tell", depends_on=["file"]))
    changed = tool(s, registry.tool, version="2")

    stopped = {"run": given.settled(s, run).state, "attempts": given.states(s, run, "file")}
    wanted = {"run": RunState.PLANNING, "attempts": {1: StepState.REPLAN_REQUIRED}}
    s.clause("replan").expect("a broken assumption stops the plan", stopped, equals=wanted)
    recorded.expect("the replan is recorded", _decided(s, run), equals=[{"step": "file", "kind": DecisionKind.REPLAN}])
    made = _first_decision(s, run, "file")
    recorded.expect("with its assumption", bool(made.get("broken_assumption")))
    recorded.expect("and the steps affected", made.get("affected_steps"), equals=["file", "tell"])

    if stopped == wanted:
        given.replanned(s, run, tool_step("refile", changed, pinned=True))
    else:
        run = given.started(s, tool_step("refile", changed, pinned=True))
    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        waiting = given.worked(s, run)
    given.settled(s, run)
    reconcile = s.clause("reconcile")
    reconcile.expect("an unknown effect is waited for", waiting.state, equals=RunState.WAITING_FOR_RECONCILIATION)
    reconcile.expect("and accepted once it is known", given.states(s, run, "refile"), equals={1: StepState.ACCEPTED})
    reconcile.expect("the effect happened once", given.acts(s).count("refile"), equals=1)
    decided = [each for each in _decided(s, run) if each["step"] == "refile"]
    recorded.expect("the reconcile is recorded", decided, equals=[{"step": "refile", "kind": DecisionKind.RECONCILE}])
    actions = [each.id for each in s.items(effects.actions(run_id=run.id)) if each.target == "refile"]
    recorded.expect("with its action", _first_decision(s, run, "refile").get("action_id"), one_of=actions)
    given.outcome(s, run)


@check("runtime.sibling-not-repeated", limits={"max_attempts": 2})
def only_the_failed_branch_is_retried(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    run = given.started(s, tool_step("steady", tool(s)), model_step("flaky"), matter_id=matter_id)

    _fail_until_retried(s, run, "flaky")
    given.settled(s, run)

    s.clause("effect-once").expect("the other's effect happened once", given.acts(s), equals=["steady"])
    s.clause("effect-once").expect("from one attempt", len(given.steps(s, run, "steady")), equals=1)
    s.clause("effect-once").expect("effects is not asked to send it again", len(s.calls(effects.dispatch)), at_most=1)
    s.expect("one branch failed and was retried", given.states(s, run, "flaky"), equals=_RETRIED)
    outcome = given.outcome(s, run)
    s.expect("the effect is reported once", [each.executed for each in outcome.effects], equals=[True])


@check("runtime.bounded-retry", cases=["for a while", "for good", "to the backend's limit"], limits={"max_attempts": 2})
def retries_stop_and_are_paid_for(s: Stage, case: str) -> None:
    matter_id, models = matter(s), s.world(Models)
    recovers, own_limit = case == "for a while", None if case == "to the backend's limit" else 3
    drafting_model(s)
    models.script(status=500)  # The provider does the work, and bills it, before it fails.
    run = given.started(s, model_step("write", max_attempts=own_limit), matter_id=matter_id)

    s.settle(*given.WORKERS, until=lambda: given.steps(s, run)[0].failure_class, rounds=30)
    if recovers:
        models.script()
    given.settled(s, run)
    s.settle(*given.WORKERS)

    first, run, tries = run.active_plan_version_id, given.reread(s, run), given.steps(s, run)
    plans = {each.plan_version_id for each in tries} | {each.id for each in given.plans(s, run)}
    s.clause("same-plan").expect("they stay in one plan", plans, equals={first})
    last = own_limit or s.limits.max_attempts
    numbered = _RETRIED if recovers else {**dict.fromkeys(range(1, last), StepState.RETRYABLE), last: StepState.FAILED}
    limited, charged = s.clause("stops-at-limit"), s.clause("charged")
    limited.expect("retries stop at success or the limit", given.states(s, run, "write"), equals=numbered)
    limited.expect("the run ends there", run.state, equals=RunState.COMPLETED if recovers else RunState.FAILED)
    limited.expect("and says why", run.stop_reason, equals=None if recovers else FailureClass.ATTEMPTS_EXHAUSTED)
    requests = s.items(gateway.requests())
    paid_by = [{"step_run_id": each.step_run_id, "budget_id": each.budget_id} for each in requests]
    owed = [{"step_run_id": each.id, "budget_id": run.budget_id} for each in tries]
    charged.expect("each is charged to the run's budget", paid_by, equals=owed)
    s.require("the run has a budget, and was retried", run.budget_id and len(requests) > 1)
    assert run.budget_id
    costs = [Decimal(attempt.usage.cost or 0) for each in requests for attempt in each.attempts]
    paid = sum(map(bool, costs))
    charged.expect("every call was paid for", paid, equals=len(models.completions()), by="model-gateway")
    spent = Decimal(s.call(gateway.budget(budget_id=run.budget_id)).spent)
    charged.expect("and all of it counts against the budget", spent, equals=sum(costs), by="model-gateway")
    for retry in tries[0].decisions:
        waited = (requests[1].created_at - retry.created_at).total_seconds()
        s.expect("the backoff is kept", waited, at_least=retry.backoff_seconds or 0)


@check("runtime.bounded-retry")
def an_empty_budget_is_not_retried(s: Stage) -> None:
    matter_id = matter(s)
    drafting_model(s)
    poor = given.started(s, model_step("write"), matter_id=matter_id, budget_limit="0")
    rationed = given.started(s, model_step("write", budget_share="0"), matter_id=matter_id)
    for run in (poor, rationed):
        ended = {"stop_reason": given.settled(s, run).stop_reason, "attempts": given.states(s, run, "write")}
        spent = {"stop_reason": FailureClass.BUDGET_EXHAUSTED, "attempts": {1: StepState.FAILED}}
        s.clause("charged").expect("the run stops at its budget, or its step's share", ended, equals=spent)
    s.clause("charged").expect("no model was called", s.world(Models).completions(), equals=[])


def _expect_a_replan(s: Stage, run: AgentRun) -> None:
    replans = s.clause("replans")
    replans.expect("the run waits for a new plan", given.reread(s, run).state, equals=RunState.PLANNING)
    replans.expect("the step asks for one", given.step(s, run, "use").state, equals=StepState.REPLAN_REQUIRED)
    replans.expect("the decision is replan", _decided(s, run), equals=[{"step": "use", "kind": DecisionKind.REPLAN}])
    used = {"tool": given.acts(s), "capability": s.world(Providers).served()}
    replans.expect("the new meaning was not used", used, equals={"tool": [], "capability": []})
    s.clause("not-retried").expect("the step is not retried", len(given.steps(s, run, "use")), equals=1)


@check("runtime.drift-replans")
def a_tool_changes_while_its_step_awaits_approval(s: Stage) -> None:
    registry = tool(s, needs_approval=True)
    run = given.worked(s, given.started(s, tool_step("use", registry, pinned=True)))
    s.require("the step waits for approval", run.state is RunState.WAITING_FOR_APPROVAL)
    (action,) = s.items(effects.actions(run_id=run.id))

    approve(s, action)
    tool(s, registry.tool, version="2", needs_approval=True)
    given.settled(s, run)

    _expect_a_replan(s, run)


@check("runtime.drift-replans", cases=["tool", "capability"])
def a_change_of_meaning_is_not_retried(s: Stage, what: str) -> None:
    matter_id, registry = matter(s), tool(s)
    if what == "tool":
        planned = tool_step("use", registry, pinned=True)
    else:
        planned = capability_step("use", capability_version_id=drafting(s, model=False).version.id)
    plan = (interrupt_step("wait"), planned.model_copy(update={"depends_on": ["wait"]}))
    run = given.worked(s, given.started(s, *plan, matter_id=matter_id))
    if what == "tool":
        again = tool_step("use", tool(s, registry.tool, version="2"), pinned=True)
    else:
        again = capability_step("use", capability_version_id=drafting(s, model=False, meaning=2).version.id)

    s.call(given.resuming(s, run))
    s.settle(*given.WORKERS)

    _expect_a_replan(s, run)
    given.replanned(s, run, again)
    given.outcome(s, run)
    s.expect("a plan made for it uses it once", len(given.acts(s) or s.items(capability.invocations())), equals=1)


@check("runtime.no-receipt-no-completion")
def only_the_matching_receipt_completes_a_step(s: Stage) -> None:
    matter_id = matter(s)
    others = {
        "another step's receipt": "step_run_id",
        "another plan's receipt": "plan_version_id",
        "another run's receipt": "run_id",
    }
    for claim in ("no receipt", "a made-up receipt", *others, "its own"):
        needing = delegated_step("admit", acceptance=Acceptance.ADMISSION)
        run = given.worked(s, given.started(s, needing, matter_id=matter_id))
        attempt = given.step(s, run, "admit")
        receipt_id = None if claim == "no receipt" else "made-up"
        if claim not in ("no receipt", "a made-up receipt"):
            own = {"run_id": run.id, "plan_version_id": attempt.plan_version_id, "step_run_id": attempt.id}
            cause = {name: "another" if name == others.get(claim) else id for name, id in own.items()}
            receipt_id = s.call(admission(s, matter_id, draft(Kind.CLAIM, s.key()), **cause)).id
        before = s.call(domain.matter(matter_id=matter_id))

        s.call(given.reporting(s, attempt, "Admitted.", admission_receipt_id=receipt_id))
        run, attempt = given.settled(s, run), given.step(s, run, "admit")

        named = run.outcome.admission_receipt_ids if run.outcome else []
        if claim == "its own":
            seen = {"step": attempt.state, "run": run.state, "receipts": named}
            done = {"step": StepState.ACCEPTED, "run": RunState.COMPLETED, "receipts": [receipt_id]}
            s.expect("its own receipt completes it", seen, equals=done)
        else:
            step, whole = s.clause("step-not-accepted"), s.clause("run-not-completed")
            step.expect(f"with {claim}, the step is not accepted", attempt.state, differs_from=StepState.ACCEPTED)
            whole.expect(f"with {claim}, the run does not complete", run.state, differs_from=RunState.COMPLETED)
            whole.expect(f"with {claim}, it names no admission", named, equals=[])
        s.expect("a claim admits nothing", s.call(domain.matter(matter_id=matter_id)), equals=before)


__getattr__ = moved(
    __name__,
    three_setbacks_get_three_answers="decisions.a_broken_assumption_is_replanned_and_an_unknown_effect_reconciled",
)
