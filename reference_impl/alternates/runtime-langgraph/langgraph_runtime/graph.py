"""The graph, in LangGraph's orchestrator-worker shape: `schedule` sends each step that may start to `act`."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from adapter_shell import Process
from adapter_shell.shelf import Shelf
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send, interrupt
from pydantic import ValidationError

from freezeproof_contracts.effects.records import PreparedAction
from freezeproof_contracts.problems import BACKLOG_FULL, Refusal
from freezeproof_contracts.runtime import steps as kinds
from freezeproof_contracts.runtime.records import (
    INPUT_HASH,
    OUTPUT_HASH,
    BranchResult,
    BranchState,
    ControllerLease,
    Dispatch,
    FailureClass,
    InputVersion,
    Interrupt,
    InterruptState,
    Premise,
    StepRun,
    StepState,
)
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from langgraph_runtime import tasks
from langgraph_runtime.runs import Answer, Run, definition, run_id_in, stamp
from langgraph_runtime.turn import Later, Setback, Turn, update_of
from langgraph_runtime.views import UNDER_WAY, UNSTARTED, can_start, halted

HALTED, TIMED_OUT = "halted", "timed out"
"""What an interrupt is resumed with when no answer is to come."""


class _Withdrawn(Exception):
    pass


class State(TypedDict):
    steps: Annotated[dict[str, Any], operator.or_]
    timers: Annotated[dict[str, float], operator.or_]
    """By step run, the time before which it is left alone. LangGraph has no durable sleep, so the worker wakes it."""


class Assignment(TypedDict):
    step: Any
    admissions: int
    halted: bool


@dataclass
class Context:
    process: Process
    shelf: Shelf
    tenant: str
    plan_id: str
    should_send: Callable[[Turn, PreparedAction], bool]
    lease: ControllerLease | None
    steps_of: Callable[[Run], list[StepRun]]

    def run(self) -> Run:
        return self.shelf.get(Run, self.tenant, run_id_in(self.plan_id))


def steps_in(state: State | dict[str, Any]) -> list[StepRun]:
    return [StepRun.model_validate(each) for each in state.get("steps", {}).values()]


def schedule(state: State, runtime: Runtime[Context]) -> Command[Any]:
    context, steps = runtime.context, steps_in(state)
    run, now = context.run(), context.process.now().timestamp()
    plan = run.plan(context.plan_id)
    stopping = halted(run, plan, steps)
    due = [each for each in steps if state["timers"].get(each.id, 0) <= now]
    ready = [each for each in due if each.state in UNSTARTED and not stopping and can_start(plan, each, steps)]
    held, changed, timers = _held_by(steps), [], {}
    # An earlier plan is another thread, which cannot wake this one when it lets a key go.
    earlier = context.steps_of(run) if ready and plan.number > 1 else []
    held_earlier = _held_by([each for each in earlier if each.plan_version_id != plan.id])
    for step in ready:
        turn, wanted = Turn(context.process, run, plan, step), definition(plan, step)
        keys = [*wanted.conflict_keys, *(["admit"] if isinstance(wanted.task, kinds.AdmitTask) else [])]
        if held_earlier.intersection(keys):
            timers[step.id] = now + context.process.config.limits.retry_seconds
        elif held.isdisjoint(keys):
            held.update(keys)
            _begin(turn, steps, keys, [each.step for each in ready], context.lease)
        else:
            turn.change(state=StepState.READY)
        changed.append(turn.step)
    sent = [each for each in (*due, *changed) if each.state in UNDER_WAY]
    shared = {"admissions": sum(each.refs.admission_receipt_id is not None for each in steps), "halted": stopping}
    sends = [Send("act", {"step": each.model_dump(mode="json"), **shared}) for each in sent]
    return Command(update={**update_of(*changed), "timers": timers}, goto=sends)


def _held_by(steps: list[StepRun]) -> set[str]:
    return {key for each in steps if each.state in UNDER_WAY and each.dispatch for key in each.dispatch.conflict_keys}


def _begin(turn: Turn, steps: list[StepRun], keys: list[str], ready: list[str], lease: ControllerLease | None) -> None:
    accepted = {each.step: each for each in steps if each.state is StepState.ACCEPTED}
    inputs = {}
    for name, selector in turn.definition.inputs.items():
        whole = (accepted[selector.step].output or {}) if selector.step else turn.run.command.input
        if selector.field is None or selector.field in whole:
            inputs[name] = whole[selector.field] if selector.field else whole
    versions = [
        InputVersion(step=name, step_run_id=accepted[name].id, output_hash=OUTPUT_HASH.of(accepted[name]))
        for name in turn.definition.dependencies
    ]
    dispatch = Dispatch(
        **stamp(turn.run.tenant, turn.step.id, turn.process.now()),
        plan_version_id=turn.plan.id,
        group=1 + max((each.dispatch.group for each in steps if each.dispatch), default=0),
        ready_snapshot=ready,
        conflict_keys=keys,
        branch=turn.step.step,
        fencing_token=lease.fencing_token if lease else 1,
        lease=lease,
        state=BranchState.IN_FLIGHT,
        differences=[],
    )
    hashed = INPUT_HASH.of({"inputs": inputs})
    turn.change(state=StepState.RUNNING, inputs=inputs, input_hash=hashed, input_versions=versions, dispatch=dispatch)


def act(state: Assignment, runtime: Runtime[Context]) -> dict[str, Any]:
    """LangGraph runs it again from the top after a crash, and after each `interrupt` in its superstep."""
    context = runtime.context
    run, step = context.run(), StepRun.model_validate(state["step"])
    turn = Turn(context.process, run, run.plan(step.id), step, state["admissions"])
    turn.branch(lease=context.lease)
    try:
        try:
            return _attempt(turn, context, state["halted"])
        except Setback as setback:
            return turn.set_back(setback)
    except _Withdrawn:
        return turn.end(StepState.WITHDRAWN)
    except Later as later:
        return turn.put_off(later)
    except Refusal:  # A peer could not answer, which decides nothing.
        return turn.put_off(Later())


def _attempt(turn: Turn, context: Context, stopping: bool) -> dict[str, Any]:
    allow = tasks.authorize(turn, Action.RUN)
    turn.note(authorization_id=allow.id, security_epoch=allow.epoch)
    if stopping or halted(context.run(), turn.plan, []):
        tasks.abandon(turn)
        raise _Withdrawn
    tasks.require_allow(allow)
    try:
        result = _perform(turn, context)
    except Refusal as refusal:
        if refusal.problem.status >= 500 or refusal.is_(BACKLOG_FULL):
            raise
        raise tasks.setback_for(refusal) from None
    except (LookupError, TypeError, AttributeError, ValidationError) as error:
        raise Setback(FailureClass.BROKEN_ASSUMPTION, "its inputs are not what its task needs") from error
    late = [Premise.PLAN] * context.run().replaced(turn.plan)
    differences = late + [Premise.INPUT] * (result.input_hash != turn.step.input_hash)
    turn.branch(result=result, differences=differences)
    if differences:
        return turn.end(StepState.WITHDRAWN if late else StepState.REPLAN_REQUIRED, BranchState.REJECTED_STALE)
    if isinstance(turn.definition.task, kinds.DelegatedTask) and turn.ask(security.epoch()).epoch != allow.epoch:
        turn.branch(differences=[Premise.EPOCH])
        return turn.end(StepState.REPLAN_REQUIRED, BranchState.REEVALUATE)
    if turn.definition.acceptance is kinds.Acceptance.ADMISSION and not turn.step.refs.admission_receipt_id:
        raise Setback(FailureClass.NO_RECEIPT, "the domain holds no such admission for this step run")
    if turn.definition.acceptance is kinds.Acceptance.CONFIRMATION:
        _ask(turn, context, "Accept this result?", result.output)
    return turn.end(StepState.ACCEPTED, BranchState.ACCEPTED, output=result.output, accepted_at=turn.process.now())


def _perform(turn: Turn, context: Context) -> BranchResult:
    if missing := turn.definition.inputs.keys() - turn.inputs.keys():
        raise Setback(FailureClass.BROKEN_ASSUMPTION, f"nothing was found for the input {min(missing)}")
    match task := turn.definition.task:
        case kinds.DelegatedTask():
            result = BranchResult.model_validate(_wait(turn))
            if result.admission_receipt_id and result.admission_receipt_id in tasks.own_receipts(turn):
                turn.note(admission_receipt_id=result.admission_receipt_id)
            return result
        case kinds.InterruptTask():
            proposal = f"proposal/{turn.step.id}" if task.needs_decision else None
            resume = _ask(turn, context, task.prompt, turn.inputs, proposal).resume
            turn.note(human_decision_id=resume.human_decision_id)
            decided = {"proposal": proposal, "human_decision_id": resume.human_decision_id} if proposal else {}
            output: tasks.Output = {"payload": resume.payload, **decided}
        case kinds.ToolTask():
            output = tasks.use_tool(turn, task, context.should_send)
        case kinds.ModelTask():
            output = tasks.ask_model(turn, task)
        case kinds.RetrieveTask():
            output = tasks.retrieve(turn, task)
        case kinds.CapabilityTask():
            output = tasks.use_capability(turn, task)
        case kinds.AdmitTask():
            output = tasks.admit(turn, task)
    assert turn.step.input_hash
    return BranchResult(output=output, output_hash=OUTPUT_HASH.of({"output": output}), input_hash=turn.step.input_hash)


def _wait(turn: Turn) -> Any:
    reply = interrupt(turn.step.id)
    if reply == HALTED:
        raise _Withdrawn
    if reply == TIMED_OUT:
        raise Setback(FailureClass.PASSING_FAULT, "no result came")
    return reply


def _ask(turn: Turn, context: Context, prompt: str, subject: dict[str, Any], proposal: str | None = None) -> Answer:
    step = turn.step
    question = Interrupt(
        **stamp(step.tenant, step.id, turn.process.now()),
        run_id=step.run_id,
        step_run_id=step.id,
        step=step.step,
        state=InterruptState.OPEN,
        prompt=prompt,
        subject=subject,
        proposal=proposal,
    )
    with context.shelf.editing(Run, step.tenant, step.run_id) as run:
        run.questions.setdefault(step.id, question)
    answer = Answer.model_validate(_wait(turn))
    with context.shelf.editing(Run, step.tenant, step.run_id) as run:
        run.answers.setdefault(step.id, answer)
    if answer.declined:
        raise Setback(FailureClass.DECLINED, "the human decision does not accept it")
    return answer


def builder() -> StateGraph[State, Context]:
    graph = StateGraph(State, Context)
    graph.add_node(schedule, destinations=("act",))
    graph.add_node(act, input_schema=Assignment)
    return graph.add_edge(START, "schedule").add_edge("act", "schedule")
