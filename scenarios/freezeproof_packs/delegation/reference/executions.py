"""Starts, attends and ends executions, so that one is stored as running only while it has a process."""

import logging
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import sqlalchemy as sa
from pydantic import ValidationError

from freezeproof_contracts.problems import BACKLOG_FULL, INVALID_REQUEST, UNAVAILABLE, WRONG_STATE, Refusal
from freezeproof_contracts.versions import V2
from freezeproof_contracts.wire import explain
from freezeproof_packs.delegation.contracts import engines
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Order, Outcome, Say
from freezeproof_packs.delegation.contracts.lifecycles import EXECUTION
from freezeproof_packs.delegation.contracts.records import Binding, Channel, Execution, State, binding_of
from freezeproof_packs.delegation.reference import instructions, knowledge, rules, skills
from freezeproof_packs.delegation.reference.callers import GuardedHandlers, as_worker, post_of, stamp, stamped_before
from freezeproof_packs.delegation.reference.processes import Ending, Supervisor, Worker
from freezeproof_packs.delegation.reference.redaction import KeyLines, scrub
from freezeproof_packs.delegation.reference.store import TEAM, ExecutionRow, GrantRow, MemberRow, TaskRow
from freezeproof_packs.delegation.reference.worktrees import Worktree
from freezeproof_reference.kit import Context, Host, Unit, require_transition

_log = logging.getLogger(__name__)
_MODULE = delegation.ROUTES.party
_MOST_WORKERS = 64
_DIED = Ending(State.FAILED, failure="worker_died")
handles = GuardedHandlers()


def supervisor_of(ctx: Context) -> Supervisor:
    return cast(Supervisor, ctx.process)


def recover(host: Host) -> None:
    supervisor = cast(Supervisor, host.processes[_MODULE])
    supervisor.take_over(host.data_dir / _MODULE)
    with host.across_tenants(_MODULE) as session:
        for row in session.scalars(sa.select(ExecutionRow).filter_by(state=State.RUNNING, server=supervisor.instance)):
            lose(row)


def lose(execution: ExecutionRow) -> None:
    execution.state = State.LOST


@handles(delegation.dispatch)
def dispatch(ctx: Context, command: delegation.Dispatch) -> Execution:
    with ctx.read() as db:
        if earlier := stamped_before(ctx, db, ExecutionRow, command):
            return Execution.model_validate(earlier)
        task, member = _admitted(ctx, db, command)
    binding = rules.available(binding_of(member), ctx.world(engines.offer(engine=member.engine)))
    with supervisor_of(ctx).dispatching:
        with ctx.read() as db:
            if earlier := stamped_before(ctx, db, ExecutionRow, command):
                return Execution.model_validate(earlier)
            _require_room(ctx, db, task)
        return _start(ctx, command, task, binding)


def _admitted(ctx: Context, db: Unit, command: delegation.Dispatch) -> tuple[TaskRow, MemberRow]:
    post, task = post_of(ctx, db), db.get(TaskRow, command.task_id)
    member, grant = db.get(MemberRow, command.member_id), db.get(GrantRow, command.grant_id)
    rules.require_true_origin(post, command.origin)
    if post:
        rules.require_may_dispatch(post, task, grant)
    rules.require_fit_to_work(member.id, task, grant)
    return task, member


def _require_room(ctx: Context, db: Unit, task: TaskRow) -> None:
    if running := db.find(ExecutionRow, task_id=task.id, state=State.RUNNING):
        raise WRONG_STATE(f"the execution {running.id} is running on this task; stop it first")
    most = min(ctx.limits.backlog, _MOST_WORKERS)
    if db.count(ExecutionRow, state=State.RUNNING) >= most:
        raise BACKLOG_FULL(f"a tenant may have at most {most} executions running")


def _start(ctx: Context, command: delegation.Dispatch, task: TaskRow, binding: Binding) -> Execution:
    """The process exists before the record does, and gets its orders only afterwards."""
    supervisor, execution_id = supervisor_of(ctx), uuid.uuid4().hex
    own = as_worker(ctx, execution_id)
    worktree = Worktree.of(supervisor.home, ctx.tenant, task.repository_id, task.work_location)
    with ctx.read() as db:
        skill_files = knowledge.skill_files(db)
    try:
        worktree.check_out()
        skills.lay_out(worktree.skills, skill_files)
        worker = supervisor.start(execution_id, worktree.folder, partial(_keep_log, own, KeyLines()))
    except OSError as error:
        raise UNAVAILABLE(f"no worker could be started: {error.strerror}") from error
    try:
        with ctx.write(TEAM) as db:
            post_of(ctx, db)  # A coordinator that has been stopped meanwhile starts nothing.
            fields = dict(command) | dict(binding) | stamp(ctx, command) | {"work_location": task.work_location}
            row = db.add(ExecutionRow(**fields, id=execution_id, state=State.RUNNING, server=supervisor.instance))
            briefing = knowledge.briefing(db, row, task)
        url = ctx.world_url(engines.ROUTES.party) + engines.turn.path
        who = dict(binding) | {"execution_id": execution_id}
        told = briefing.model_dump(exclude_none=True)
        worker.begin({"url": url, "who": who, "briefing": told, "skills": str(worktree.skills)})
    except BaseException:
        worker.end(_DIED)  # The commit may have landed all the same; `_attend` finds out.
        raise
    finally:
        threading.Thread(target=_attend, args=(own, worker), daemon=True).start()
    return Execution.model_validate(row)


def _keep_log(ctx: Context, keys: KeyLines, line: str) -> None:
    line = keys.without_key(line) if ctx.speaks(V2) else line
    with suppress(Refusal, sa.exc.IntegrityError):  # The store is away, or the execution was never stored.
        instructions.record_event(ctx, Channel.LOG, line)


def _attend(ctx: Context, worker: Worker) -> None:
    """Answer a worker for as long as it lives, then store how it ended."""
    try:
        for message in worker.messages():
            worker.send(_answer(ctx, worker, message).model_dump(mode="json", exclude_none=True))
    except Exception:
        _log.exception("the worker of %s could not be answered, and is ended", ctx.principal)
    ending = worker.end(_DIED)
    while True:
        with suppress(Refusal), worker.concluding:
            conclude(ctx, ctx.principal, ending)
            break
        time.sleep(1)
    del supervisor_of(ctx).workers[ctx.principal]


def _answer(ctx: Context, worker: Worker, message: dict[str, Any]) -> Outcome:
    if "failure" in message:
        worker.end(failed_with(message["failure"]))
        return Outcome()
    try:
        instruction = Order.model_validate(message).instruction
        if isinstance(instruction, Say) and instruction.do == "finish":
            worker.end(finished_with(instruction.text, ctx.speaks(V2)))
            return Outcome()
        reply = instructions.follow(ctx, supervisor_of(ctx).home, instruction)
    except ValidationError as error:
        return Outcome(problem=INVALID_REQUEST(explain(error)).problem)
    except Refusal as refusal:
        return Outcome(problem=refusal.problem)
    return Outcome(reply=reply.model_dump(mode="json") if reply else None)


def finished_with(result: str, real: bool = False) -> Ending:
    return Ending(State.FINISHED, result=scrub(result, real))


def failed_with(code: object) -> Ending:
    declared = any(code == cause.code for cause in engines.turn.refusals)
    return Ending(State.FAILED, failure=str(code) if declared else UNAVAILABLE.code)


def conclude(ctx: Context, execution_id: str, ending: Ending) -> None:
    with ctx.write(TEAM) as db:
        if row := db.find(ExecutionRow, id=execution_id, state=State.RUNNING):
            for name, value in asdict(ending).items():
                setattr(row, name, value)


@handles(delegation.status)
def status(ctx: Context, request: delegation.OneExecution) -> Execution:
    with ctx.read() as db:
        row = db.get(ExecutionRow, request.execution_id)
        if post := post_of(ctx, db):
            rules.require_may_observe(post, row)
    return Execution.model_validate(row)


@handles(delegation.stop)
def stop(ctx: Context, request: delegation.Stop) -> Execution:
    worker = supervisor_of(ctx).workers.get(request.execution_id)  # It is listed until its end is stored.
    with ctx.read() as db:
        row = db.get(ExecutionRow, request.execution_id)
        if post := post_of(ctx, db):
            rules.require_may_stop(post, row)
    if row.state is State.RUNNING:
        if worker is None:
            raise UNAVAILABLE(f"its worker belongs to the server {row.server}; ask that one")
        with worker.concluding:
            conclude(ctx, row.id, worker.end(Ending(State.STOPPED)))
        with ctx.read() as db:
            row = db.get(ExecutionRow, row.id)
    require_transition(EXECUTION, row.state, "stop")
    return Execution.model_validate(row)
