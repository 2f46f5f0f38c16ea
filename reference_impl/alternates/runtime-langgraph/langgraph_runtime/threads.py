"""Each plan is a LangGraph thread, kept by LangGraph's own SQLite checkpointer. This reads and drives them."""

import math
import sqlite3
import threading
from collections import defaultdict
from contextlib import suppress
from typing import Any

from adapter_shell import Process
from adapter_shell.shelf import Shelf
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, StateSnapshot

from freezeproof_contracts.control import Work, Worked
from freezeproof_contracts.effects.records import PreparedAction
from freezeproof_contracts.ids import RunId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE, Refusal
from freezeproof_contracts.runtime.records import ControllerLease, PlanState, PlanVersion, StepRun, Wait
from freezeproof_contracts.runtime.steps import DelegatedTask
from langgraph_runtime import views
from langgraph_runtime.graph import HALTED, TIMED_OUT, Context, builder, steps_in
from langgraph_runtime.runs import Answer, Run, definition, first_attempts
from langgraph_runtime.turn import Turn, update_of

_GRAPH = builder().compile()


class _Announcing(sqlite3.Connection):
    """Shows the checkpointer's commits to the harness."""

    process: Process

    def commit(self) -> None:
        if self.in_transaction:
            try:
                with self.process.announced("checkpoints"):
                    super().commit()
            finally:
                self.rollback()


class Threads:
    def __init__(self, process: Process, shelf: Shelf) -> None:
        self.process, self.shelf = process, shelf
        self.db = sqlite3.connect(process.data_dir / "langgraph.db", 600, check_same_thread=False, factory=_Announcing)
        self.db.process = process
        self.graph = _GRAPH.copy({"checkpointer": self.checkpointer()})
        self._in_use: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def checkpointer(self) -> SqliteSaver:
        return SqliteSaver(self.db)

    def steps(self, run: Run) -> list[StepRun]:
        return [
            step
            for plan in run.plans
            if plan.status is not PlanState.DRAFT
            for step in views.shown(run, plan, steps_in(self._snapshot(plan).values) or first_attempts(plan))
        ]

    def history(self, plan: PlanVersion) -> list[StateSnapshot]:
        return list(self.graph.get_state_history(_thread(plan)))

    def should_send(self, turn: Turn, action: PreparedAction) -> bool:
        """The call has the step's key, so it may be made again. Only a step that is known to be waiting does not."""
        return turn.step.waits_for is not Wait.RECONCILIATION

    def answer(self, run: Run, step_id: str, answer: Answer) -> str:
        """Resume the thread, with the interrupt's id only if it waits on several. Returns what was answered."""
        plan, value = run.plan(step_id), answer.model_dump(mode="json")
        with self._in_use[plan.id]:
            waiting = _waiting(self._snapshot(plan))
            if not waiting or (len(waiting) > 1 and step_id not in waiting) or views.halted(run, plan, []):
                raise WRONG_STATE("the run does not wait for this")
            resume = value if len(waiting) == 1 else {waiting[step_id]: value}
            self.invoke(plan, Command(resume=resume), interrupt_after=["act"])  # The rest is the worker's.
        answers = self.shelf.get(Run, run.tenant, run.id).answers
        return next((id for id, each in answers.items() if each == answer), step_id)

    def drive(self, run: Run, plan: PlanVersion, worker: str) -> float | None:
        """Run the thread until it ends or is interrupted. If another worker has it, say when that one's right ends."""
        if not self._in_use[plan.id].acquire(blocking=False):
            return math.inf
        try:
            self.go_on(run, plan)
        finally:
            self._in_use[plan.id].release()
        return None

    def go_on(self, run: Run, plan: PlanVersion, lease: ControllerLease | None = None) -> None:
        input, due = self._next(self.shelf.get(Run, run.tenant, run.id), plan)
        if due <= self.process.now().timestamp():
            self.invoke(plan, input, lease)

    def invoke(self, plan: PlanVersion, input: Any, lease: ControllerLease | None = None, **options: Any) -> None:
        context = Context(self.process, self.shelf, plan.tenant, plan.id, self.should_send, lease, self.steps)
        config = _thread(plan)
        config["configurable"] |= {"tenant": plan.tenant, "lease": lease}
        self.graph.invoke(input, config, context=context, durability="sync", **options)

    def work(self, work: Work) -> Worked:
        done, soonest, now = 0, math.inf, self.process.now().timestamp()
        for run in self.shelf.all(Run, work.tenant):
            for plan in (each for each in run.plans if each.status is not PlanState.DRAFT):
                due = self._next(run, plan)[1]
                if due <= now and done < work.max_steps:
                    due = self._start(run) or self.drive(run, plan, work.worker) or 0
                    done += not due
                soonest = min(soonest, due)
        wait = None if soonest == math.inf else max(0, soonest - now)
        return Worked(steps=done, more=wait == 0, next_due_seconds=wait)

    def _start(self, run: Run) -> float | None:
        """Open the run's budget, or say when to try again."""
        if run.budget_id:
            return None
        with suppress(Refusal):
            opening = gateway.open_budget(idempotency_key=run.id, limit=run.command.budget_limit, run_id=RunId(run.id))
            budget = self.process.peer(run.who, opening, trace_id=run.id)
            with self.shelf.editing(Run, run.tenant, run.id) as stored:
                stored.budget_id = budget.id
            return None
        return self.process.now().timestamp() + self.process.config.limits.retry_seconds

    def _next(self, run: Run, plan: PlanVersion) -> tuple[Any, float]:
        """The input with which the thread goes on, and from when."""
        snapshot = self._snapshot(plan)
        steps, waiting = steps_in(snapshot.values), _waiting(snapshot)
        stopping = views.halted(run, plan, steps)
        if not snapshot.tasks and not steps:
            return {**update_of(*first_attempts(plan)), "timers": {}}, math.inf if stopping else 0
        replies = {id: each.model_dump(mode="json") for id, each in (*run.answers.items(), *run.results.items())}
        ends = {each.id: 0 if stopping else _deadline(plan, each) for each in steps if each.id in waiting}
        over = {
            id: HALTED if stopping else TIMED_OUT for id, at in ends.items() if at <= self.process.now().timestamp()
        }
        if resume := {waiting[id]: reply for id, reply in (over | replies).items() if id in waiting}:
            return Command(resume=resume), 0
        if snapshot.tasks:
            return None, min(ends.values(), default=0) if len(waiting) == len(_unfinished(snapshot)) else 0
        live = views.UNDER_WAY if stopping else (*views.UNDER_WAY, *views.UNSTARTED)
        timers = snapshot.values["timers"]
        dues = [timers[each.id] for each in steps if each.id in timers and each.state in live and each.state != "ready"]
        return {"timers": {}}, min(dues, default=math.inf)

    def _snapshot(self, plan: PlanVersion) -> StateSnapshot:
        return self.graph.get_state(_thread(plan))


def _thread(plan: PlanVersion) -> RunnableConfig:
    return {"configurable": {"thread_id": plan.id}}


def _deadline(plan: PlanVersion, step: StepRun) -> float:
    task = definition(plan, step).task
    if isinstance(task, DelegatedTask) and task.timeout_seconds and step.dispatch:
        return step.dispatch.created_at.timestamp() + task.timeout_seconds
    return math.inf


def _unfinished(snapshot: StateSnapshot) -> list[Any]:
    return [task for task in snapshot.tasks if task.result is None]


def _waiting(snapshot: StateSnapshot) -> dict[str, str]:
    """By step run, LangGraph's id for the interrupt on which it waits."""
    return {each.value: each.id for task in _unfinished(snapshot) for each in task.interrupts}
