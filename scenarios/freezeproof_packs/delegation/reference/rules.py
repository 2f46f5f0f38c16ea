"""The guards. None does any I/O."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from freezeproof_contracts.problems import INVALID_REQUEST
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Offer
from freezeproof_packs.delegation.contracts.operations import (
    FALSE_ORIGIN,
    HOST_OPTIONS,
    HOST_READS,
    MODEL_UNAVAILABLE,
    NO_PROVENANCE,
    NOT_ASSIGNED,
    NOT_LINKED,
    NOT_READ_ONLY,
    OUT_OF_SCOPE,
    OUTSIDE_GRANT,
    OWNER_ONLY,
    TOOL_UNAVAILABLE,
)
from freezeproof_packs.delegation.contracts.records import Action, Binding, Origin, Scope, evidence_faults, scope_faults
from freezeproof_packs.delegation.reference.store import EntryRow, ExecutionRow, GrantRow, ProjectRow, TaskRow

_HOST_READ = re.compile(rf"({'|'.join(HOST_READS)})( [0-9]+)?( ({'|'.join(HOST_OPTIONS)}) [\w,./][\w,./-]*)*", re.ASCII)


@dataclass(frozen=True)
class Post:
    """Where a worker stands. A caller that has none is a user, with the owner's rights."""

    execution: ExecutionRow
    task: TaskRow
    grant: GrantRow


class Rights(Protocol):
    @property
    def actions(self) -> Collection[Action]: ...
    @property
    def resources(self) -> Collection[str]: ...


def require_owner(post: Post | None) -> None:
    if post:
        raise OWNER_ONLY("a worker cannot do this")


def require_true_origin(post: Post | None, claimed: Origin) -> None:
    actual = Origin.WORKER if post else Origin.USER
    if claimed is not actual:
        raise FALSE_ORIGIN(f"the caller is a {actual}")


def require_action(grant: GrantRow, action: Action, repository_id: str | None = None) -> None:
    if action not in grant.actions:
        raise OUTSIDE_GRANT(f"the grant lacks {action}")
    if repository_id and repository_id not in grant.resources:
        raise OUTSIDE_GRANT(f"the grant lacks the repository {repository_id}")


def require_no_owner_rights(child: Rights) -> None:
    if Action.ADMINISTER in child.actions:
        raise OWNER_ONLY(f"no member may hold {Action.ADMINISTER}")


def require_within(parent: Rights, child: Rights) -> None:
    if more := {*child.actions} - {*parent.actions}:
        raise OUTSIDE_GRANT(f"the parent lacks {', '.join(sorted(more))}")
    if others := {*child.resources} - {*parent.resources}:
        raise OUTSIDE_GRANT(f"the parent lacks the repository {min(others)}")


def require_may_grant(post: Post, parent_id: str | None) -> None:
    if parent_id is None:
        raise OWNER_ONLY("a worker must name its own grant as the parent")
    if parent_id != post.grant.id:
        raise OUTSIDE_GRANT("a worker can hand on only its own grant")
    require_action(post.grant, Action.DISPATCH)


def require_may_dispatch(post: Post, task: TaskRow, grant: GrantRow) -> None:
    require_action(post.grant, Action.DISPATCH, task.repository_id)
    if grant.parent_id != post.grant.id:
        raise OUTSIDE_GRANT("a worker can spend only a child of its own grant")


def require_fit_to_work(member_id: str, task: TaskRow, grant: GrantRow) -> None:
    if member_id not in task.assignees:
        raise NOT_ASSIGNED("assign the task to the member first")
    if grant.member_id != member_id:
        raise OUTSIDE_GRANT("the grant is another member's")
    require_action(grant, Action.READ, task.repository_id)


def require_may_stop(post: Post, execution: ExecutionRow) -> None:
    require_action(post.grant, Action.STOP)
    if (execution.origin, execution.requested_by) != (Origin.WORKER, post.execution.id):
        raise OUTSIDE_GRANT("a worker can stop only what it dispatched")


def require_may_observe(post: Post, execution: ExecutionRow) -> None:
    require_action(post.grant, Action.OBSERVE)
    if (execution.origin, execution.requested_by) != (Origin.WORKER, post.execution.id):
        raise OUTSIDE_GRANT("a worker can observe only what it dispatched")


def require_read_only(command: str) -> None:
    """Options are listed too, since `--repo` or a URL would lead past the grant, and `--web` starts a program."""
    if not _HOST_READ.fullmatch(command):
        raise NOT_READ_ONLY(
            f"give one of {', '.join(HOST_READS)}; then a number, if any; then any of {', '.join(HOST_OPTIONS)}, "
            "each with a value"
        )


def repository_for(project: ProjectRow, asked: str | None) -> str:
    if asked not in (None, project.repository_id, *(project.linked_repository_ids or ())):
        raise NOT_LINKED("link the repository to the project first")
    return asked or project.repository_id


def available(binding: Binding, offer: Offer) -> Binding:
    """The binding to run under: this one, or none."""
    if binding.model not in offer.models:
        raise MODEL_UNAVAILABLE(f"{binding.engine} has no {binding.model}; wait for it, or rebind the member")
    if binding.tool not in offer.tools:
        raise TOOL_UNAVAILABLE(f"{binding.engine} has no {binding.tool}; wait for it, or rebind the member")
    return binding


def require_sound_entry(command: delegation.Remember) -> None:
    for name, fault in scope_faults(command.scope, command.member_id, command.project_id).items():
        raise INVALID_REQUEST(f"{name} {fault}")
    if not (command.source or "").strip():
        raise NO_PROVENANCE("give a source")
    for name, fault in evidence_faults(command.scope, command.evidence).items():
        raise (NO_PROVENANCE if command.scope is Scope.SELF_MODEL_CANDIDATE else INVALID_REQUEST)(f"{name} {fault}")


def require_own_work(member_id: str | None, evidence: Iterable[ExecutionRow]) -> None:
    if any(each.member_id != member_id for each in evidence):
        raise NO_PROVENANCE("the evidence must be the member's own executions")


def require_in_scope(post: Post, entry: EntryRow | delegation.Remember) -> None:
    if entry.member_id not in (None, post.execution.member_id) or entry.project_id not in (None, post.task.project_id):
        raise OUT_OF_SCOPE()


def is_reuse(execution: ExecutionRow, entry: EntryRow) -> bool:
    return execution.created_at > entry.created_at and execution.id not in (entry.requested_by, *entry.uses)


def require_plain_path(path: str) -> None:
    """Only a link can lead a path of plain names out of the worktree, and the worker looks for those."""
    if any(part.casefold() in ("", ".", "..", ".git") for part in path.split("/")):
        raise INVALID_REQUEST("a path must be relative, with no part that is empty, `.`, `..` or `.git`")
