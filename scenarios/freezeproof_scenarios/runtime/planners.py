"""A model proposes a plan, and the runtime decides whether it is one."""

import json
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import (
    FailureClass,
    PlanState,
    RunState,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    PlannedTask,
    PlanTask,
    Selector,
    StepDefinition,
)
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    claim_step,
    delegated_step,
    interrupt_step,
    tool_step,
)

_GOAL = "File the notice."


def _planner(max_attempts: int = 1, **changes: Any) -> StepDefinition:
    classes = [PlannedTask.TOOL, PlannedTask.INTERRUPT, PlannedTask.ADMIT]
    task = {"role": "planner", "goal": _GOAL, "task_classes": classes, "tools": ["registry"], "max_steps": 3, **changes}
    return StepDefinition(name="think", task=PlanTask(**task), max_attempts=max_attempts)


def _propose(s: Stage, *steps: StepDefinition) -> None:
    answer = {"steps": [each.model_dump(mode="json", exclude_none=True) for each in steps]}
    s.world(Models).script(text=json.dumps(answer), times=1)


@check("runtime.planner")
def a_faulty_plan_is_repaired_and_then_run(s: Stage) -> None:
    matter_id, filing = facts.matter(s), tool_step("file", tool(s, "registry"))
    models.model(s, roles=["planner"])
    _propose(s, interrupt_step("a", depends_on=["b"]), interrupt_step("b", depends_on=["a"]))
    _propose(s, filing)

    run = given.settled(s, given.started(s, _planner(2), matter_id=matter_id))

    attempts, prompts = given.steps(s, run, "think"), [each.prompt for each in s.world(Models).completions()]
    repaired, asked = s.clause("repaired"), s.clause("through-gateway")
    states = [each.state for each in attempts]
    repaired.expect("a faulty plan is tried again", states, equals=[StepState.RETRYABLE, StepState.ACCEPTED])
    repaired.expect(
        "the model is told what was wrong", bool(attempts[0].detail) and str(attempts[0].detail) in prompts[-1]
    )
    asked.expect("the model is given the goal", [_GOAL in each for each in prompts], equals=[True, True])
    requests = [fields_of(each, "id", "role", "budget_id") for each in s.items(gateway.requests(run_id=run.id))]
    own = [{"id": each.refs.model_request_id, "role": "planner", "budget_id": run.budget_id} for each in attempts]
    asked.expect("each attempt is a request of the gateway, on the run's budget", requests, equals=own)
    first, *_, second = plans = given.plans(s, run)
    made = {"number": 2, "previous_version_id": first.id, "steps": [filing], "planner_role": "planner"}
    expect_fields(
        s.clause("recorded"), "the plan names its planner", second, planner_step_run_id=attempts[-1].id, **made
    )
    times = [(bool(each.activated_at), bool(each.superseded_at)) for each in plans]
    s.clause("recorded").expect("each plan says when it began and ended", times, equals=[(True, True), (True, False)])
    repaired.expect("the sound plan is run", (run.state, given.acts(s)), equals=(RunState.COMPLETED, ["file"]))

    _propose(s, filing)
    held = given.settled(s, given.started(s, _planner(activate=False), matter_id=matter_id))
    draft = given.plans(s, held)[-1]
    seen = {"run": held.state, "plan": draft.status, "acts": len(given.acts(s))}
    waits = {"run": RunState.PLANNING, "plan": PlanState.DRAFT, "acts": 1}
    s.clause("draft-waits").expect("a plan that a person is to activate does nothing", seen, equals=waits)
    s.call(runtime.activate_plan(plan_version_id=draft.id))
    given.outcome(s, held)


@check("runtime.planner")
def what_is_no_plan_never_becomes_one(s: Stage) -> None:
    matter_id, registry = facts.matter(s), tool(s, "registry")
    models.model(s, roles=["planner"])
    unseen = claim_step("admit").model_copy(
        update={"inputs": {"content": Selector(step="ask"), "decision": Selector(step="review")}}
    )
    faults = {
        "validated": {
            "no steps": [],
            "an unknown dependency": [interrupt_step("a", depends_on=["b"])],
            "a review that sees nothing": [interrupt_step("ask"), interrupt_step("review", decision=True), unseen],
        },
        "bounded": {
            "another tool": [tool_step("wire", tool(s, "bank"))],
            "another task class": [delegated_step("outsource")],
            "another data class": [tool_step("file", registry, data_class="public")],
            "too many steps": [interrupt_step(name) for name in "abcd"],
        },
    }
    for clause, proposals in faults.items():
        for fault, steps in proposals.items():
            s.world(Models).script(text=json.dumps({"steps": [each.model_dump(mode="json") for each in steps]}))
            run = given.settled(s, given.started(s, _planner(), matter_id=matter_id))
            seen = {"plans": len(given.plans(s, run)), "stop": run.stop_reason, "acts": given.acts(s)}
            refused = {"plans": 1, "stop": FailureClass.ATTEMPTS_EXHAUSTED, "acts": []}
            s.clause(clause).expect(f"an answer with {fault} becomes no plan", seen, equals=refused)
