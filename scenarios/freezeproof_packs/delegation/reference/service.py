"""The operations on projects, members, tasks and grants, and the one that lists any record."""

import uuid
from collections.abc import Iterable
from typing import TypeVar

import sqlalchemy as sa

from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.operations import OWNER_ONLY, RecordPage
from freezeproof_packs.delegation.contracts.records import (
    SHAPES,
    Action,
    Binding,
    Grant,
    Kind,
    Member,
    Origin,
    PastBinding,
    Project,
    Task,
    binding_of,
)
from freezeproof_packs.delegation.reference import knowledge, rules
from freezeproof_packs.delegation.reference.callers import GuardedHandlers, post_of, stamp, stamped_before
from freezeproof_packs.delegation.reference.rules import Post
from freezeproof_packs.delegation.reference.store import (
    TABLES,
    TEAM,
    EventRow,
    ExecutionRow,
    GrantRow,
    MemberRow,
    ProjectRow,
    RepositoryRow,
    TaskRow,
    WorkspaceRow,
)
from freezeproof_reference.kit import Context, Row, Unit

_Named = TypeVar("_Named", WorkspaceRow, RepositoryRow)
handles = GuardedHandlers()


@handles(delegation.open_project)
def open_project(ctx: Context, command: delegation.OpenProject) -> Project:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        row = stamped_before(ctx, db, ProjectRow, command) or db.add(
            ProjectRow(
                **stamp(ctx, command),
                title=command.title,
                workspace_id=_named(db, WorkspaceRow, command.workspace).id,
                repository_id=_named(db, RepositoryRow, command.repository).id,
            )
        )
    return Project.model_validate(row)


@handles(delegation.link_repository)
def link_repository(ctx: Context, request: delegation.LinkRepository) -> Project:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        project = db.get(ProjectRow, request.project_id)
        link(project, _named(db, RepositoryRow, request.repository).id)
    return Project.model_validate(project)


def link(project: ProjectRow, repository_id: str) -> None:
    linked = project.linked_repository_ids or []
    if repository_id not in (project.repository_id, *linked):
        project.linked_repository_ids = [*linked, repository_id]


def _named(db: Unit, table: type[_Named], name: str) -> _Named:
    return db.find(table, name=name) or db.add(table(name=name))


@handles(delegation.enlist)
def enlist(ctx: Context, command: delegation.Enlist) -> Member:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        row = stamped_before(ctx, db, MemberRow, command) or db.add(
            MemberRow(**dict(command) | stamp(ctx, command), history=[])
        )
    return Member.model_validate(row)


@handles(delegation.rebind)
def rebind(ctx: Context, request: delegation.Rebind) -> Member:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        member = db.get(MemberRow, request.member_id)
        if binding_of(member) != binding_of(request):
            replace_binding(db, member, binding_of(request))
    return Member.model_validate(member)


def replace_binding(db: Unit, member: MemberRow, binding: Binding) -> None:
    member.history = [*member.history, PastBinding(**dict(binding_of(member)), until=db.now)]
    for name, value in binding:
        setattr(member, name, value)


@handles(delegation.open_task)
def open_task(ctx: Context, command: delegation.OpenTask) -> Task:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        row = stamped_before(ctx, db, TaskRow, command) or db.add(
            TaskRow(
                **stamp(ctx, command),
                project_id=command.project_id,
                repository_id=rules.repository_for(db.get(ProjectRow, command.project_id), command.repository_id),
                brief=command.brief,
                assignees=_existing(db, MemberRow, command.assignees),
                work_location=f"worktree-{uuid.uuid4().hex}",
            )
        )
    return Task.model_validate(row)


@handles(delegation.assign)
def assign(ctx: Context, request: delegation.Assign) -> Task:
    with ctx.write(TEAM) as db:
        rules.require_owner(post_of(ctx, db))
        task = db.get(TaskRow, request.task_id)
        task.assignees = _existing(db, MemberRow, request.assignees)
    return Task.model_validate(task)


def _existing(db: Unit, table: type[Row], ids: Iterable[str]) -> list[str]:
    return [db.get(table, each).id for each in dict.fromkeys(ids)]


@handles(delegation.grant)
def grant(ctx: Context, command: delegation.GiveGrant) -> Grant:
    with ctx.write(TEAM) as db:
        row = stamped_before(ctx, db, GrantRow, command) or db.add(new_grant(ctx, db, command))
    return Grant.model_validate(row)


def new_grant(ctx: Context, db: Unit, command: delegation.GiveGrant) -> GrantRow:
    member, resources = db.get(MemberRow, command.member_id), _existing(db, RepositoryRow, command.resources)
    if post := post_of(ctx, db):
        rules.require_may_grant(post, command.parent_id)
    rules.require_no_owner_rights(command)
    if command.parent_id:
        rules.require_within(bounding_grant(db, command.parent_id), command)
    return GrantRow(
        **stamp(ctx, command),
        parent_id=command.parent_id,
        member_id=member.id,
        actions=list(dict.fromkeys(command.actions)),
        resources=resources,
        purpose=command.purpose,
    )


def bounding_grant(db: Unit, parent_id: str) -> GrantRow:
    """Grants never change, so what lies within its parent lies within the whole chain."""
    return db.get(GrantRow, parent_id)


@handles(delegation.records)
def records(ctx: Context, query: delegation.RecordsQuery) -> RecordPage:
    with ctx.read() as db:
        post = post_of(ctx, db)
        visible = [visible_to(post, query.kind)] if post else []
        page = db.page(TABLES[query.kind], SHAPES[query.kind], query, *visible)
    return RecordPage.model_validate(page)


def visible_to(post: Post, kind: Kind) -> sa.ColumnElement[bool]:
    if kind is Kind.KNOWLEDGE:
        return knowledge.reaching(post.execution.member_id, post.task.project_id)
    if kind not in (Kind.EXECUTION, Kind.EVENT):
        raise OWNER_ONLY(f"a worker cannot list the kind {kind}")
    rules.require_action(post.grant, Action.OBSERVE)
    dispatched = sa.and_(ExecutionRow.origin == Origin.WORKER, ExecutionRow.requested_by == post.execution.id)
    if kind is Kind.EXECUTION:
        return dispatched
    return EventRow.execution_id.in_(sa.select(ExecutionRow.id).where(dispatched))
