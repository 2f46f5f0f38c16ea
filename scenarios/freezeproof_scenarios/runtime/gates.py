"""What must hold before a step begins or is tried again, and what a model step demands of the gateway."""

from collections.abc import Callable
from functools import partial
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.policies import ReflectionPolicy, Trigger
from freezeproof_contracts.runtime.records import (
    AgentRun,
    Premise,
    RunState,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    ModelTask,
    PlannedTask,
    PlanTask,
    Selector,
    StepDefinition,
)
from freezeproof_faults.world.providers import Providers
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    capability_step,
    delegated_step,
    interrupt_step,
)


def _asking(name: str = "write", step: dict[str, Any] | None = None, **task: Any) -> StepDefinition:
    return StepDefinition(name=name, task=ModelTask(role=models.ROLE, prompt="Write it.", **task), **(step or {}))


@check("runtime.ready-gates", limits={"max_attempts": 1})
def a_step_that_lacks_something_reaches_nobody(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    matter_id = lease.matter_id
    drafting_model(s)
    drafting(s, model=False, quality_floor=40)

    def reached() -> int:
        return len(s.calls(models.chat())) + len(s.calls(Providers))

    def expect_no_call(clause: str, words: str, cause: Callable[[], AgentRun], *states: RunState) -> None:
        """Calls are counted from before the cause, since a backend may begin a step before it replies."""
        before = reached()
        state = given.settled(s, cause()).state
        s.clause(clause).expect(f"{words}, no provider is called", reached() - before, equals=0)
        s.clause(clause).expect(f"{words}, the run does not go on", state, one_of=states)

    start = partial(given.started, s, matter_id=matter_id)
    expect_no_call(
        "budget", "with too little budget", lambda: start(_asking(), budget_limit="0.000001"), RunState.FAILED
    )
    s.call(gateway.set_quota(quota_class="night", token_limit=1))
    rationed = _asking(quota_class="night")
    expect_no_call("quota", "with too little quota", lambda: start(rationed), RunState.FAILED, RunState.PLANNING)
    demanding = capability_step("draft", quality_floor=90)
    expect_no_call("eligibility", "with no eligible provider", lambda: start(demanding), RunState.PLANNING)

    def resume_after_a_revision() -> AgentRun:
        passed_on = _asking(step={"inputs": {"answer": Selector(step="ask")}})
        run = given.worked(s, start(interrupt_step("ask", sources=[lease.id]), passed_on))
        facts.document(s, matter_id, "Revised.")
        s.call(given.resuming(s, run))
        return run

    expect_no_call(
        "input-versions", "with an input from a replaced version", resume_after_a_revision, RunState.PLANNING
    )


@check("runtime.ready-gates", limits={"max_attempts": 1})
def a_share_holds_for_every_class_of_step(s: Stage) -> None:
    matter_id, held = facts.matter(s), s.clause("share")
    drafting(s, quality_floor=0)
    planning = PlanTask(role=models.ROLE, goal="Ask the client.", task_classes=[PlannedTask.INTERRUPT])
    reflecting = ReflectionPolicy(role=models.ROLE, triggers=[Trigger.EVIDENCE_CONFLICT])
    steps = {
        "a capability step": capability_step("work"),
        "a plan step": StepDefinition(name="work", task=planning),
        "a reflection": delegated_step("work", reflection=reflecting),
    }

    def calls_by(step: StepDefinition, share: str) -> int:
        before = len(models.sent(s))
        run = given.started(s, step.model_copy(update={"budget_share": share}), matter_id=matter_id)
        if step.reflection:
            given.answered(s, given.worked(s, run), "work", conflicts=["The annex says thirty days."])
        given.settled(s, run)
        return len(models.sent(s)) - before

    for what, step in steps.items():
        held.expect(f"with too small a share, {what} reaches no model", calls_by(step, "0.000001"), equals=0)
        held.expect(f"with enough, {what} does", calls_by(step, "1"), at_least=1)


@check("runtime.retry-keeps-premises")
def a_retry_is_only_for_a_plan_that_still_holds(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    waiting = delegated_step("write", timeout=s.lifetime, max_attempts=3)
    run = given.started(s, waiting, matter_id=lease.matter_id, document_version_ids=[lease.id])
    s.settle("runtime", until=lambda: given.states(s, run, "write").get(2) is StepState.RUNNING)
    first, second = given.steps(s, run)[:2]
    made = [(each.next_step_run_id, set(each.still_holds or [])) for each in first.decisions]
    s.clause("recorded").expect(
        "a retry names its new attempt, and what was found to hold",
        [{"next": id, "unchecked": {Premise.PLAN, Premise.INPUT, Premise.DOCUMENT} - held} for id, held in made],
        equals=[{"next": second.id, "unchecked": set()}],
    )

    facts.document(s, lease.matter_id, "Revised.")
    seen = {"run": given.settled(s, run).state, "attempts": given.states(s, run, "write")}
    replans = {"run": RunState.PLANNING, "attempts": {1: StepState.RETRYABLE, 2: StepState.REPLAN_REQUIRED}}
    s.clause("replans-if-moved").expect(
        "once a document is replaced, the same fault needs a replan", seen, equals=replans
    )


@check("runtime.model-steps-keep-their-floor", limits={"max_attempts": 2})
def a_weaker_model_never_stands_in(s: Stage) -> None:
    lease = facts.document(s, facts.matter(s))
    models.model(s, "strong", quality=90, preference=1)
    models.model(s, "weak", quality=40, preference=2)
    demanding = _asking(step={"max_attempts": 1}, quality_floor=80, prompt_version="memo-7")
    modest = _asking(step={"inputs": {"passage": Selector(step="quote")}})

    with s.answer(models.chat("strong"), 503):
        floored = given.settled(s, given.started(s, demanding, matter_id=lease.matter_id))
        s.require("the strong model was tried", "strong" in models.called(s))
        seen = {"weak calls": models.called(s).count("weak"), "completed": floored.state is RunState.COMPLETED}
        s.clause("no-weaker-fallback").expect(
            "a model below the floor is not called", seen, equals={"weak calls": 0, "completed": False}
        )
        free = given.worked(s, given.started(s, delegated_step("quote"), modest, matter_id=lease.matter_id))
        given.answered(s, free, "quote", citations=[facts.citation(lease).model_dump(mode="json", exclude_none=True)])
        s.require("with no floor, the weak model stands in", given.settled(s, free).state is RunState.COMPLETED)

    named, plain = (s.items(gateway.requests(run_id=run.id))[-1] for run in (floored, free))
    s.clause("prompt-version").expect(
        "the request has the step's prompt version", named.prompt_template_version, equals="memo-7"
    )
    s.clause("prompt-version").expect("or else one of the backend's", plain.prompt_template_version, differs_from=None)
    s.clause("sources").expect("the request names the documents in its text", plain.sources, equals=[lease.id])
