"""The engine. A worker leases a run's command, takes one step, and gives the command back.

The step is stored before it runs, runs outside any transaction, and is saved together with its artifact.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

from freezeproof_contracts.model_gateway.records import Failure
from freezeproof_contracts.problems import LEASE_LOST
from freezeproof_packs.pipeline.contracts.records import CommandState, EventKind, Status, StepState
from freezeproof_packs.pipeline.reference import analyses, policy, steps
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.model_calls import Outcome
from freezeproof_packs.pipeline.reference.runs import RunState, withdraw_moot_gates
from freezeproof_packs.pipeline.reference.steps import MODULES
from freezeproof_packs.pipeline.reference.store import CommandRow, StepRow
from freezeproof_reference.kit import Claim, Context


def take_step(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        book_id = db.get(CommandRow, claim.id).book_id
    with holding(ctx, book_id, claim) as (state, command):
        step = begin(state, command)
        if step is None:
            return
        given = MODULES[step.kind].build_input(state.ledger, step)
    outcome = steps.perform(ctx.acting_for(command.principal), state.run, step, given)
    with holding(ctx, book_id, claim) as (state, command):
        state.note_lapsed_lease()
        if state.active:
            finish(state, command, state.db.get(StepRow, step.id), outcome)


@contextmanager
def holding(ctx: Context, book_id: str, claim: Claim) -> Iterator[tuple[RunState, CommandRow]]:
    with ctx.write(book_id) as db:
        command = db.claimed(CommandRow, claim)
        if command.due_at is None:
            raise LEASE_LOST(f"the command is {command.state}")
        yield RunState(Ledger(ctx, db, book_id), command.run_id), command


def begin(state: RunState, command: CommandRow) -> StepRow | None:
    if command.state is CommandState.RUNNING:  # Its last worker never came back. A person decides whether to go on.
        state.halt(Status.INTERRUPTED, CommandState.INTERRUPTED)
        return None
    if state.run.takeover and state.run.inventory is None:
        take_inventory(state)
        return None
    step = next_step(state)
    if step is None:
        state.end_command(CommandState.DONE)
        return None
    step.state = StepState.RUNNING
    command.state, command.leased_until = CommandState.RUNNING, command.due_at
    return step


def take_inventory(state: RunState) -> None:
    state.run.inventory = [row.id for row in state.ledger.heads.values()]
    state.log(EventKind.INVENTORIED, state.run.id, f"{len(state.run.inventory)} artifacts")
    if state.run.directed and state.active:
        analyses.queue(state.db, run_id=state.run.id, principal=state.active.principal)
    state.end_command(CommandState.DONE)


def next_step(state: RunState) -> StepRow | None:
    if (unfinished := state.unfinished_step()) and not MODULES[unfinished.kind].recover(unfinished, state.plan()):
        state.end_step(unfinished, StepState.DISCARDED)
    plan = state.plan()
    state.ask(plan.questions)
    if unfinished := state.unfinished_step():
        return unfinished
    task = next(iter(state.tasks_for(plan)), None)
    if task is None:
        return None
    role = policy.routed_role(state.run.policy, task.kind)
    columns = {**asdict(task), "source_ids": list(task.source_ids), "role": role}
    step = state.latest_step = state.db.add(StepRow(run_id=state.run.id, state=StepState.RUNNING, **columns))
    state.log(EventKind.STEP_BEGAN, step.id, step.kind)
    return step


def finish(state: RunState, command: CommandRow, step: StepRow, outcome: Outcome) -> None:
    step.model_request_id = outcome.model_request_id or step.model_request_id
    wanted = is_still_wanted(state, step)
    if wanted and outcome.text is not None:
        outcome = fitted(state, step, outcome)
    if not wanted:
        state.end_step(step, StepState.DISCARDED)
    elif outcome.text is not None:
        save(state, step, outcome.text)
    elif outcome.failure:
        step.failure = outcome.failure
        state.end_step(step, StepState.FAILED)
        state.halt(Status.FAILED, CommandState.FAILED)
        return
    else:
        step.state = StepState.SUSPENDED
        give_back(state, command, state.ledger.ctx.limits.retry_seconds)
        return
    go_on(state, command)


def is_still_wanted(state: RunState, step: StepRow) -> bool:
    """A person may have changed what it read, or written its place, while the model was at work."""
    return MODULES[step.kind].recover(step, state.plan())


def fitted(state: RunState, step: StepRow, outcome: Outcome) -> Outcome:
    module = MODULES[step.kind]
    text = module.fit(state.ledger, outcome.text or "")
    if text is None or not module.validate(text):
        return replace(outcome, text=None, failure=Failure.INVALID_OUTPUT)
    return replace(outcome, text=text)


def save(state: RunState, step: StepRow, text: str) -> None:
    step.artifact_id = MODULES[step.kind].commit(state.ledger, step, text).id
    state.end_step(step, StepState.SUCCEEDED)
    withdraw_moot_gates(state.ledger)


def go_on(state: RunState, command: CommandRow) -> None:
    plan = state.plan()
    state.ask(plan.questions)
    if plan.tasks and not command.only_step:
        give_back(state, command, 0)
    else:
        state.end_command(CommandState.DONE)


def give_back(state: RunState, command: CommandRow, wait_seconds: int) -> None:
    command.state, command.leased_until = CommandState.QUEUED, None
    command.due_at = state.ledger.ctx.after(wait_seconds)
