"""The delegation server's tables. Each has the fields of its record, so an archive goes in as it came out."""

from typing import ClassVar

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from freezeproof_packs.delegation.contracts.records import Action, Channel, Kind, Origin, PastBinding, Scope, State
from freezeproof_reference.kit import Listed, json_of, owner_metadata

_RUNNING = text("state = 'running'")


class DelegationRow(Listed):
    __abstract__ = True
    metadata = owner_metadata()
    kind: ClassVar[str]


class AttributedRow(DelegationRow):
    __abstract__ = True

    origin: Mapped[Origin]
    requested_by: Mapped[str]


class CommandedRow(AttributedRow):
    __abstract__ = True

    idempotency_key: Mapped[str]
    input_hash: Mapped[str]


class BoundRow(CommandedRow):
    __abstract__ = True

    role: Mapped[str]
    engine: Mapped[str]
    model: Mapped[str]
    tool: Mapped[str]


class WorkspaceRow(DelegationRow):
    __tablename__ = "delegation_workspaces"
    __table_args__ = (UniqueConstraint("tenant", "name"),)
    kind = "workspace"

    name: Mapped[str]


class RepositoryRow(DelegationRow):
    __tablename__ = "delegation_repositories"
    __table_args__ = (UniqueConstraint("tenant", "name"),)
    kind = "repository"

    name: Mapped[str]


class ProjectRow(CommandedRow):
    __tablename__ = "delegation_projects"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)
    kind = "project"

    title: Mapped[str]
    workspace_id: Mapped[str] = mapped_column(ForeignKey(WorkspaceRow.id))
    repository_id: Mapped[str] = mapped_column(ForeignKey(RepositoryRow.id))
    linked_repository_ids: Mapped[list[str] | None] = json_of(list[str])


class MemberRow(BoundRow):
    __tablename__ = "delegation_members"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)
    kind = "member"

    name: Mapped[str]
    history: Mapped[list[PastBinding]] = json_of(list[PastBinding])


class TaskRow(CommandedRow):
    __tablename__ = "delegation_tasks"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"), UniqueConstraint("tenant", "work_location"))
    kind = "task"

    project_id: Mapped[str] = mapped_column(ForeignKey(ProjectRow.id))
    repository_id: Mapped[str] = mapped_column(ForeignKey(RepositoryRow.id))
    brief: Mapped[str]
    assignees: Mapped[list[str]] = json_of(list[str])
    work_location: Mapped[str]


class GrantRow(CommandedRow):
    __tablename__ = "delegation_grants"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)
    kind = "grant"

    parent_id: Mapped[str | None] = mapped_column(ForeignKey("delegation_grants.id"))
    member_id: Mapped[str] = mapped_column(ForeignKey(MemberRow.id))
    actions: Mapped[list[Action]] = json_of(list[Action])
    resources: Mapped[list[str]] = json_of(list[str])
    purpose: Mapped[str]


class ExecutionRow(BoundRow):
    __tablename__ = "delegation_executions"
    __table_args__ = (
        UniqueConstraint("tenant", "idempotency_key"),
        Index("uq_delegation_running", "task_id", unique=True, sqlite_where=_RUNNING, postgresql_where=_RUNNING),
        CheckConstraint("(state = 'finished') = (result IS NOT NULL)", name="result"),
        CheckConstraint("(state = 'failed') = (failure IS NOT NULL)", name="failure"),
    )
    kind = "execution"

    member_id: Mapped[str] = mapped_column(ForeignKey(MemberRow.id))
    task_id: Mapped[str] = mapped_column(ForeignKey(TaskRow.id))
    grant_id: Mapped[str] = mapped_column(ForeignKey(GrantRow.id))
    work_location: Mapped[str]
    state: Mapped[State]
    result: Mapped[str | None]
    failure: Mapped[str | None]
    server: Mapped[str | None]
    """The instance whose child the worker is. An imported execution has none."""


class EventRow(DelegationRow):
    __tablename__ = "delegation_events"
    kind = "event"

    execution_id: Mapped[str] = mapped_column(ForeignKey(ExecutionRow.id), index=True)
    channel: Mapped[Channel]
    text: Mapped[str]


class RefusalRow(AttributedRow):
    __tablename__ = "delegation_refusals"
    kind = "refusal"

    attempted: Mapped[str]
    idempotency_key: Mapped[str | None]
    code: Mapped[str]
    detail: Mapped[str]


class EntryRow(CommandedRow):
    __tablename__ = "delegation_knowledge"
    __table_args__ = (UniqueConstraint("tenant", "idempotency_key"),)
    kind = "knowledge"

    scope: Mapped[Scope]
    member_id: Mapped[str | None] = mapped_column(ForeignKey(MemberRow.id))
    project_id: Mapped[str | None] = mapped_column(ForeignKey(ProjectRow.id))
    text: Mapped[str]
    source: Mapped[str]
    uses: Mapped[list[str]] = json_of(list[str])
    evidence: Mapped[list[str] | None] = json_of(list[str])
    skill_name: Mapped[str | None]
    skill_description: Mapped[str | None]


TABLES: dict[Kind, type[DelegationRow]] = {
    Kind.WORKSPACE: WorkspaceRow,
    Kind.REPOSITORY: RepositoryRow,
    Kind.PROJECT: ProjectRow,
    Kind.MEMBER: MemberRow,
    Kind.TASK: TaskRow,
    Kind.GRANT: GrantRow,
    Kind.EXECUTION: ExecutionRow,
    Kind.EVENT: EventRow,
    Kind.REFUSAL: RefusalRow,
    Kind.KNOWLEDGE: EntryRow,
}
TEAM = "team"
"""The one lock that a tenant's writes take. They are short, and few."""
