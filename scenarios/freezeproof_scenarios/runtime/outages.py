"""The runtime's work under failed calls and outages."""

from collections.abc import Sequence
from dataclasses import replace

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, FailureClass, RunState, StepState
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_contracts.world import tools
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.capability.given import drafting, drafting_model
from freezeproof_scenarios.domain.given import matter
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import capability_step, claim_step, model_step, tool_step


def _starting(s: Stage, matter_id: MatterId, *plan: StepDefinition, waits_for: tuple[str, ...]) -> Write:
    starting = given.starting(s, matter_id, plan)
    return Write(starting, lambda: s.items(runtime.runs()), waits_for=waits_for, starts_work=True)


def _tool_then_model(s: Stage) -> Write:
    matter_id = matter(s)
    drafting_model(s)
    registry = tool(s)

    def runs_another() -> bool:
        other = given.started(s, tool_step("aside", tool(s)), input={"bystander": True})
        return given.settled(s, other).state is RunState.COMPLETED

    plan = (tool_step("file", registry), model_step("write", depends_on=["file"]))
    return replace(
        _starting(s, matter_id, *plan, waits_for=("effects", "model-gateway")),
        outage=call(Tools).where(lambda each: each.fields.get("tool") == registry.tool),
        bystander=runs_another,
    )


def _capability_then_admission(s: Stage) -> Write:
    matter_id = matter(s)
    drafting(s, model=False)
    plan = (capability_step("draft"), claim_step("claim", depends_on=["draft"]))
    return _starting(s, matter_id, *plan, waits_for=("capability",))


def _runs(s: Stage) -> list[AgentRun]:
    return [each for each in given.witness(s).items(runtime.runs()) if "bystander" not in each.input]


def _acts(s: Stage) -> list[str]:
    calls = (each.call for each in s.world(Tools).applied())
    return [each.target for each in calls if each.tenant == s.tenant and each.target != "aside"]


def _ending(s: Stage, write: Write) -> object:
    """A failure may rightly cost a step another attempt, and the run more checkpoints."""

    def of(run: AgentRun) -> object:
        outcome = run.outcome
        return {
            "state": run.state,
            "stop reason": run.stop_reason,
            "plans": [each.status for each in given.plans(s, run)],
            "accepted steps": sorted(each.step for each in given.steps(s, run) if each.state is StepState.ACCEPTED),
            "interrupts": [each.state for each in s.items(runtime.interrupts(run_id=run.id))],
            "outputs": outcome and sorted(outcome.outputs),
            "effects reported": outcome and sum(each.executed for each in outcome.effects),
            "admissions reported": outcome and len(outcome.admission_receipt_ids),
            "admissions": len(s.items(domain.receipts(matter_id=run.matter_id))),
        }

    return {"runs": {str(number): of(run) for number, run in enumerate(_runs(s), 1)}, "acts": _acts(s)}


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    runs, acts = _runs(s), _acts(s)
    if len(runs) != 1 or len(acts) > 1 or len(s.items(domain.receipts(matter_id=runs[0].matter_id))) > 1:
        return None
    run, spent = runs[0], len(failed) >= s.limits.max_attempts
    closed = s.calls(call(tools.close).where(lambda each: each.fields.get("tenant") == s.tenant))
    if run.state is RunState.PLANNING and (spent or (closed and not acts)):
        return "waiting for a new plan"
    if run.state is RunState.FAILED and run.stop_reason is FailureClass.ATTEMPTS_EXHAUSTED and spent:
        return "failed, with its attempts used up"
    if run.state is RunState.WAITING_FOR_RECONCILIATION and spent:
        return "waiting for a person's finding"
    return None


FAILURES = Failures(
    work={
        "a run of a tool and a model": _tool_then_model,
        "a run of a capability and an admission": _capability_then_admission,
    },
    ending=_ending,
    setback=_setback,
)
