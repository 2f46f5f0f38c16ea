"""Mistakes with processes and worktrees. Even these leave no process behind: a worker ends when its engine goes."""

import os
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import State
from freezeproof_packs.delegation.reference import executions, processes
from freezeproof_packs.delegation.reference.processes import Ending, Worker
from freezeproof_packs.delegation.reference.store import ExecutionRow
from freezeproof_packs.delegation.reference.worktrees import Worktree
from freezeproof_reference.kit import Context, Host


@mutant(
    "delegation.tasks-are-isolated/own-worktree",
    replaces=Worktree.check_out,
    violates="one task's file is not in the other's worktree",
)
def tasks_share_a_checkout(original: Original, worktree: Worktree) -> None:
    """A repository is checked out once, and each later task's folder is a link to that."""
    first = next((worktree.repository / "worktrees").glob("*"), None)
    if first is None:
        original(worktree)
    elif not worktree.folder.exists():
        worktree.folder.symlink_to(first.name)


@mutant(
    "delegation.tasks-are-isolated/stop-ends-group",
    replaces=Worker.kill,
    violates="so has the rest of its process group",
)
def stop_kills_only_the_leader(original: Original, worker: Worker) -> None:
    """The worker is killed, and its children are not."""
    _ABANDONED.append(worker)
    worker.process.kill()
    worker.process.wait()


_ABANDONED: list[Worker] = []
"""Were they collected, their pipes would close and end their groups after all."""


@mutant(
    "delegation.tasks-are-isolated/other-lives-on", replaces=executions.stop, violates="the other's processes live on"
)
def stop_ends_every_worker(original: Original, ctx: Context, request: delegation.Stop) -> Any:
    """Workers are stopped as one group."""
    stopped = original(ctx, request)
    for worker in list(executions.supervisor_of(ctx).workers.values()):
        worker.end(Ending(State.STOPPED))
    return stopped


@mutant(
    "delegation.recover/running-means-alive",
    replaces=executions.lose,
    violates="none is shown running without a live process",
)
def stored_state_is_believed(original: Original, execution: ExecutionRow) -> None:
    """After a restart, what was stored as running is still shown so."""


@mutant(
    "delegation.recover/running-means-alive",
    replaces=processes.spawn,
    violates="none that is shown ended has a process",
)
def workers_outlive_the_server(
    original: Original, folder: Path, lifeline: int, channel: int, lock: int, terminal: int
) -> Any:
    """A worker inherits both ends of its lifeline and not the lock, so it works on while its execution is lost."""
    reading, writing = os.pipe()
    return original(folder, reading, channel, writing, terminal)


@mutant(
    "delegation.recover/another-carries-on",
    replaces=Worktree.check_out,
    violates="another member carries on from the work so far",
)
def successor_starts_from_nothing(original: Original, worktree: Worktree) -> None:
    """Each execution gets a new branch, so the work before the crash is not there to carry on."""
    (worktree.repository / "refs" / "heads" / worktree.branch).unlink(missing_ok=True)
    original(worktree)


@mutant("delegation.recover/work-kept", replaces=executions.recover, violates="a result is kept")
def recovery_loses_finished_work(original: Original, host: Host) -> None:
    """Every execution of the dead server is marked lost, even one that had finished."""
    original(host)
    with host.across_tenants("delegation") as session:
        for row in session.scalars(sa.select(ExecutionRow).filter_by(state=State.FINISHED)):
            row.state, row.result = State.LOST, None
