"""Mistakes in what a coordinator's command does."""

import json
import os
from typing import Any

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.operations import Role
from freezeproof_mutants import Original, mutant
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import Action, Execution, Origin, State
from freezeproof_packs.delegation.reference import executions, instructions, rules, service, worktrees
from freezeproof_packs.delegation.reference.processes import Ending
from freezeproof_packs.delegation.reference.rules import Post
from freezeproof_packs.delegation.reference.store import ExecutionRow, TaskRow
from freezeproof_reference.kit import Context, Unit

_ROW = "delegation.coordinator-uses-a-command"
_NO_KEY = "no variable holds the identity key or an owner's token"


@mutant(f"{_ROW}/acts-as-the-worker", replaces=service.new_grant, violates="what a script does names its worker")
def a_handed_grant_names_the_user(original: Original, ctx: Context, db: Unit, command: delegation.GiveGrant) -> Any:
    """A coordinator acts for the owner, so its grants are written in the owner's name."""
    grant = original(ctx, db, command)
    grant.origin = Origin.USER
    return grant


@mutant(
    f"{_ROW}/chooses-freely",
    replaces=executions.dispatch,
    violates="each member works on the task that the coordinator chose",
)
def tasks_are_taken_in_order(original: Original, ctx: Context, command: delegation.Dispatch) -> Any:
    """A fixed pipeline: a coordinator's dispatch goes to the member's oldest task that nobody has begun."""
    with ctx.read() as db:
        fresh = [each for each in db.all(TaskRow) if not db.count(ExecutionRow, task_id=each.id)]
    if command.origin is Origin.WORKER and fresh:
        command = command.model_copy(update={"task_id": fresh[0].id})
    return original(ctx, command)


@mutant(f"{_ROW}/watches-and-collects", replaces=executions.status, violates="and collects its result")
def status_gives_no_result(original: Original, ctx: Context, request: delegation.OneExecution) -> Any:
    """To keep the reply short, the result is left empty."""
    execution: Execution = original(ctx, request)
    return execution.model_copy(update={"result": execution.result and ""})


@mutant(f"{_ROW}/stops", replaces=executions.stop, violates="a coordinator stops what it dispatched")
def a_coordinator_only_marks_it_stopped(original: Original, ctx: Context, request: delegation.Stop) -> Any:
    """The state is stored, and the worker is trusted to notice."""
    executions.conclude(ctx, request.execution_id, Ending(State.STOPPED))
    return original(ctx, request)


@mutant(f"{_ROW}/same-grant", replaces=rules.require_may_observe, violates="it observes only what it dispatched")
def any_execution_may_be_observed(original: Original, post: Post, execution: ExecutionRow) -> None:
    """The list is filtered by who dispatched, but a read by id is not."""
    rules.require_action(post.grant, Action.OBSERVE)


@mutant(f"{_ROW}/script-needs-write", replaces=instructions.require_leave, violates="a reader runs no script")
def a_script_is_not_a_write(original: Original, post: Post, verb: str) -> None:
    """The new verb was not added to those that need a grant."""
    if verb != "run":
        original(post, verb)


@mutant(
    f"{_ROW}/no-other-way-in", replaces=worktrees.environment, violates="a script has none of the server's settings"
)
def workers_inherit_the_settings(original: Original) -> Any:
    """A worker is told where the server keeps its stores."""
    return original() | {"FREEZEPROOF_DATA_DIR": os.environ.get("FREEZEPROOF_DATA_DIR", "")}


@mutant(f"{_ROW}/no-other-way-in", replaces=worktrees.environment, violates=_NO_KEY)
def the_settings_go_under_another_name(original: Original) -> Any:
    """The command reads the server's configuration, which holds the key that signs tokens."""
    return original() | {"DELEGATION_CONFIG": os.environ["FREEZEPROOF_CONFIG"]}


@mutant(f"{_ROW}/no-other-way-in", replaces=worktrees.environment, violates=_NO_KEY)
def the_command_has_a_users_token(original: Original) -> Any:
    """The command signs in as a user, and is trusted to say which worker it acts for."""
    key = json.loads(os.environ["FREEZEPROOF_CONFIG"])["identity_key"]
    return original() | {"DELEGATION_TOKEN": Identity("workers", "command", frozenset(Role)).token(key)}
