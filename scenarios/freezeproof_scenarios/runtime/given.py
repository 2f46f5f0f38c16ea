"""Set-up for checks that need plans or runs."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import Stage, call
from freezeproof_contracts.domain.records import Judgement, Kind
from freezeproof_contracts.effects.records import ToolVersion
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.graphs import Persistence, SubgraphVersion
from freezeproof_contracts.runtime.policies import Criteria
from freezeproof_contracts.runtime.records import (
    ENDED,
    AgentRun,
    Dispatch,
    Interrupt,
    InterruptState,
    PlanVersion,
    RunOutcome,
    RunState,
    StepRun,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    AdmitTask,
    CapabilityTask,
    DelegatedTask,
    InterruptTask,
    ModelTask,
    RetrieveTask,
    Selector,
    StepDefinition,
    SubgraphTask,
    ToolTask,
)
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.domain import given as domain

#: The owners whose background work a run may wait for.
WORKERS = ("runtime", "effects", "model-gateway", "capability")
#: A controller has its answer on whether a step may run, and has not acted on it.
ASKING_TO_RUN = call(security.authorize).where(lambda each: each.fields.get("action") == "run").after
CLAIM = "The notice period is sixty days."


def tool_step(name: str, tool: ToolVersion, *, pinned: bool = False, **fields: Any) -> StepDefinition:
    """Its target is its own name, so that the tool's ledger shows which step acted."""
    version = tool.id if pinned else None
    task = ToolTask(tool=tool.tool, operation=tool.operations[0].name, target=name, tool_version_id=version)
    return StepDefinition(name=name, task=task, **fields)


def model_step(name: str, role: str = "drafter", **fields: Any) -> StepDefinition:
    return StepDefinition(name=name, task=ModelTask(role=role, prompt=f"Write the {name}."), **fields)


def retrieve_step(name: str, query: str = "written notice", **fields: Any) -> StepDefinition:
    return StepDefinition(name=name, task=RetrieveTask(query=query), **fields)


def capability_step(name: str, *, evidence: str | None = None, **task: Any) -> StepDefinition:
    """For the capability that capability's own `drafting` sets up. `evidence` names a retrieve step."""
    usual = {"capability": "drafting", "task_class": "memo", "input": {"question": "How much notice is needed?"}}
    inputs = {"evidence": Selector(step=evidence)} if evidence else {}
    return StepDefinition(name=name, task=CapabilityTask(**{**usual, **task}), inputs=inputs)


def interrupt_step(name: str, *, decision: bool = False, **fields: Any) -> StepDefinition:
    return StepDefinition(name=name, task=InterruptTask(prompt=f"{name}?", needs_decision=decision), **fields)


def delegated_step(name: str, *, timeout: int | None = None, **fields: Any) -> StepDefinition:
    return StepDefinition(name=name, task=DelegatedTask(timeout_seconds=timeout), **fields)


def checked_step(name: str, max_attempts: int = 1, **fields: Any) -> StepDefinition:
    """A delegated step that fails when it is answered with an empty text. Since 2.0."""
    return delegated_step(name, criteria=Criteria(required_fields=["text"]), max_attempts=max_attempts, **fields)


def subgraph_step(name: str, called: SubgraphVersion, **fields: Any) -> StepDefinition:
    return StepDefinition(name=name, task=SubgraphTask(subgraph_version_id=called.id), **fields)


def claim_step(name: str, **fields: Any) -> StepDefinition:
    """Admits the text of the run's input as a claim, which needs no human decision."""
    task = AdmitTask(kind=Kind.CLAIM, logical_id=name)
    return StepDefinition(name=name, task=task, inputs={"content": Selector()}, **fields)


def work_product_plan() -> list[StepDefinition]:
    """Retrieve, draft, have a person decide, and admit."""
    return [
        retrieve_step("retrieve"),
        capability_step("draft", evidence="retrieve"),
        interrupt_step("review", decision=True, inputs={"text": Selector(step="draft", field="text")}),
        StepDefinition(
            name="admit",
            task=AdmitTask(logical_id="memo"),
            inputs={"content": Selector(step="draft"), "decision": Selector(step="review")},
        ),
    ]


def starting(s: Stage, matter_id: MatterId, steps: Sequence[StepDefinition], **fields: Any) -> Call[AgentRun]:
    usual = {"idempotency_key": s.key("run"), "matter_id": matter_id, "steps": list(steps), "input": {"text": CLAIM}}
    return runtime.start_run(**{**usual, **fields})


def started(s: Stage, *steps: StepDefinition, matter_id: MatterId | None = None, **fields: Any) -> AgentRun:
    """A run for which no work has been done, in a new matter unless one is given."""
    return s.call(starting(s, matter_id or domain.matter(s), steps, **fields))


def witness(s: Stage) -> Stage:
    """A caller who may read runs whatever the policy says."""
    return s.as_(roles=[Role.SERVICE]) if s.speaks(V2) else s


def reread(s: Stage, run: AgentRun) -> AgentRun:
    return witness(s).call(runtime.run(run_id=run.id))


def worked(s: Stage, run: AgentRun) -> AgentRun:
    """The run after the runtime alone has done all that is due now."""
    s.work("runtime")
    return reread(s, run)


def settled(s: Stage, run: AgentRun) -> AgentRun:
    """The run once it has ended or needs a person or a planner. The clock moves if it has to."""
    resting = {*ENDED, RunState.WAITING_FOR_INPUT, RunState.PLANNING}
    s.settle(*WORKERS, until=lambda: reread(s, run).state in resting, rounds=30)
    return reread(s, run)


def outcome(s: Stage, run: AgentRun, state: RunState = RunState.COMPLETED) -> RunOutcome:
    run = settled(s, run)
    s.expect(f"the run ends as {state}", run.state, equals=state, by="runtime")
    assert run.outcome
    return run.outcome


def steps(s: Stage, run: AgentRun, name: str | None = None) -> list[StepRun]:
    return [each for each in witness(s).items(runtime.steps(run_id=run.id)) if name in (None, each.step)]


def step(s: Stage, run: AgentRun, name: str) -> StepRun:
    """The latest attempt at the step."""
    found = steps(s, run, name)
    s.expect(f"the step {name} has a step run", len(found), at_least=1, by="runtime")
    return found[-1]


def states(s: Stage, run: AgentRun, name: str) -> dict[int, StepState]:
    """By attempt, in a run that has had one plan."""
    return {each.attempt: each.state for each in steps(s, run, name)}


def branch(s: Stage, attempt: StepRun) -> Dispatch:
    s.expect(f"the step {attempt.step} was dispatched", attempt.dispatch, differs_from=None, by="runtime")
    assert attempt.dispatch
    return attempt.dispatch


def plans(s: Stage, run: AgentRun) -> list[PlanVersion]:
    return witness(s).items(runtime.plans(run_id=run.id))


def open_interrupt(s: Stage, run: AgentRun) -> Interrupt:
    found = [each for each in witness(s).items(runtime.interrupts(run_id=run.id)) if each.state is InterruptState.OPEN]
    s.expect("the run has one open interrupt", len(found), equals=1, by="runtime")
    return found[0]


def resuming(s: Stage, run: AgentRun, judgement: Judgement = Judgement.ACCEPT, **fields: Any) -> Call[Interrupt]:
    """The answer to the open interrupt, with a human decision if it needs one. It is not sent."""
    asked = open_interrupt(s, run)
    judged = asked.content_hash
    decision = domain.decision(s, run.matter_id, asked.proposal, judgement, on=judged).id if asked.proposal else None
    return runtime.resume(idempotency_key=s.key(), interrupt_id=asked.id, human_decision_id=decision).but(**fields)


def replanning(s: Stage, run: AgentRun, *new_steps: StepDefinition) -> Call[PlanVersion]:
    return runtime.replan(idempotency_key=s.key(), run_id=run.id, steps=list(new_steps), reason="The facts changed.")


def replanned(s: Stage, run: AgentRun, *new_steps: StepDefinition) -> PlanVersion:
    return s.call(runtime.activate_plan(plan_version_id=s.call(replanning(s, run, *new_steps)).id))


def reporting(s: Stage, attempt: StepRun, text: str = "Done.", **fields: Any) -> Call[StepRun]:
    """An outside worker's result for a delegated step that has begun."""
    token = branch(s, attempt).fencing_token
    s.expect("a step that has begun has a token and inputs", None not in (token, attempt.input_hash), by="runtime")
    assert token is not None and attempt.input_hash
    return runtime.report_result(
        step_run_id=attempt.id, fencing_token=token, input_hash=attempt.input_hash, output={"text": text}
    ).but(**fields)


def answered(s: Stage, run: AgentRun, name: str, text: str = "Done.", **more: Any) -> StepRun:
    """The latest attempt at a delegated step, once this output has been reported and judged."""
    attempt = step(s, run, name)
    s.call(reporting(s, attempt, output={"text": text, **more}))
    s.work("runtime")
    return next(each for each in steps(s, run, name) if each.id == attempt.id)


def registering(
    s: Stage, *plan: StepDefinition, persistence: Persistence = Persistence.PER_INVOCATION, name: str = "specialist"
) -> Call[SubgraphVersion]:
    return runtime.register_subgraph(idempotency_key=s.key(), name=name, steps=list(plan), persistence=persistence)


def subgraph(s: Stage, *plan: StepDefinition, persistence: Persistence = Persistence.PER_INVOCATION) -> SubgraphVersion:
    return s.as_("designer").call(registering(s, *plan, persistence=persistence))


def children(s: Stage, run: AgentRun) -> list[AgentRun]:
    return [each for each in witness(s).items(runtime.runs(matter_id=run.matter_id)) if each.parent_run_id == run.id]


def records(s: Stage, run: AgentRun) -> list[AgentRun | PlanVersion | StepRun | Interrupt]:
    """All that may hold the run's text, as this caller is shown it."""
    lists: list[Call[Any]] = [each(run_id=run.id) for each in (runtime.plans, runtime.steps, runtime.interrupts)]
    found = [record for each in lists for record in s.items(each)]
    return [s.call(runtime.run(run_id=run.id)), *found]


def outlast_leases(s: Stage) -> None:
    s.advance(s.limits.lease_seconds + s.limits.retry_seconds)


def acts(s: Stage) -> list[str]:
    """The tool steps that really had an effect, in order."""
    return [each.call.target for each in s.world(Tools).applied()]
