"""Mistakes about how an execution ends, and about where its worker runs."""

import os
import subprocess
from contextlib import suppress
from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import State
from freezeproof_packs.delegation.reference import executions, processes, worktrees
from freezeproof_packs.delegation.reference.processes import Ending
from freezeproof_packs.delegation.reference.store import TEAM, ExecutionRow
from freezeproof_packs.delegation.reference.worktrees import Worktree
from freezeproof_reference.kit import Context

_ENDS = "delegation.executions-end-once"
_PLACE = "delegation.workplace-is-real"


@mutant(
    f"{_ENDS}/allowed-or-refused",
    replaces=executions.stop,
    violates="each operation is allowed or refused as the model says",
)
def a_late_stop_succeeds(original: Original, ctx: Context, request: delegation.Stop) -> Any:
    """An execution that has ended in any way counts as stopped, so a coordinator takes finished work for cancelled."""
    with suppress(Refusal):
        return original(ctx, request)
    return executions.status(ctx, delegation.OneExecution(execution_id=request.execution_id))


@mutant(
    f"{_ENDS}/agrees-with-model", replaces=executions.dispatch, violates="an execution that has ended never changes"
)
def a_retry_clears_the_failure(original: Original, ctx: Context, command: delegation.Dispatch) -> Any:
    """When a task is dispatched again, its failed executions are shown as stopped."""
    started = original(ctx, command)
    with ctx.write(TEAM) as db:
        for row in db.all(ExecutionRow, task_id=command.task_id, state=State.FAILED):
            row.state, row.failure = State.STOPPED, None
    return started


@mutant(
    f"{_ENDS}/agrees-with-model",
    replaces=executions.stop,
    violates="an execution has a process while it is running, and only then",
)
def a_stop_leaves_the_worker(original: Original, ctx: Context, request: delegation.Stop) -> Any:
    """The state is stored, and nothing is signalled."""
    executions.conclude(ctx, request.execution_id, Ending(State.STOPPED))
    return original(ctx, request)


@mutant(f"{_PLACE}/terminal", replaces=processes.open_terminal, violates="a script's standard error is a terminal")
def the_log_is_a_pipe(original: Original) -> tuple[int, int]:
    """The lines arrive all the same, but a program that wants a terminal finds none."""
    return os.pipe()


@mutant(
    f"{_PLACE}/git-worktree", replaces=Worktree.changes, violates="git shows the commit and the branch that were pushed"
)
def a_pushed_commit_is_not_gits(original: Original, worktree: Worktree) -> tuple[str, str]:
    """The id that the remote is told is a digest of the diff, as a backend without git would make it."""
    _, diff = original(worktree)
    return worktrees.digest(diff), diff


@mutant(
    f"{_PLACE}/git-worktree",
    replaces=Worktree.check_out,
    violates="another task's worktree is of the same repository, where that branch has the work",
)
def later_tasks_get_a_clone(original: Original, worktree: Worktree) -> None:
    """Tasks are kept apart by copies, so no one repository holds the project's work."""
    if not worktree.repository.exists():
        original(worktree)
    elif not worktree.folder.exists():
        clone = ["git", "clone", "--quiet", "--", str(worktree.repository), str(worktree.folder)]
        subprocess.run(clone, env=worktrees.environment(), check=True)
