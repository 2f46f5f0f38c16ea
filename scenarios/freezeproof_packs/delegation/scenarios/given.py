"""Set-up that the checks share."""

from collections.abc import Iterable

from freezeproof.checks import Stage
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import (
    Action,
    Binding,
    Execution,
    Grant,
    KnowledgeEntry,
    Member,
    Origin,
    Project,
    Scope,
    Task,
)
from freezeproof_packs.delegation.scenarios.workers import Worker

BINDING = Binding(role="writer", engine="local", model="small", tool="editor")
OTHER_BINDING = Binding(role="reviewer", engine="hosted", model="large", tool="shell")
WORK = (Action.READ, Action.WRITE)
COORDINATE = (*WORK, Action.DISPATCH, Action.OBSERVE, Action.STOP)
ALL_THAT_CAN_BE_GRANTED = (*COORDINATE, Action.PUSH)


def project(s: Stage, repository: str = "site") -> Project:
    title = s.key("project")
    return s.call(delegation.open_project(idempotency_key=title, title=title, workspace="main", repository=repository))


def member(s: Stage, name: str = "writer") -> Member:
    return s.call(delegation.enlist(idempotency_key=s.key(), name=name, **dict(BINDING)))


def task(s: Stage, project: Project, *assignees: Member, brief: str = "Revise the notes.") -> Task:
    ids = [each.id for each in assignees]
    return s.call(delegation.open_task(idempotency_key=s.key(), project_id=project.id, brief=brief, assignees=ids))


def granting(
    s: Stage, member: Member, actions: Iterable[Action], *on: Project | Task, parent: Grant | None = None
) -> Call[Grant]:
    return delegation.grant(
        idempotency_key=s.key(),
        parent_id=parent.id if parent else None,
        member_id=member.id,
        actions=list(actions),
        resources=[each.repository_id for each in on],
    )


def dispatching(s: Stage, task: Task, grant: Grant, origin: Origin = Origin.USER) -> Call[Execution]:
    return delegation.dispatch(
        idempotency_key=s.key(), task_id=task.id, member_id=grant.member_id, grant_id=grant.id, origin=origin
    )


def started(s: Stage, task: Task, grant: Grant) -> Worker:
    return Worker(s, s.call(dispatching(s, task, grant))).arrived()


def worker(s: Stage, task: Task, member: Member, actions: Iterable[Action] = WORK) -> Worker:
    return started(s, task, s.call(granting(s, member, actions, task)))


def remembering(s: Stage, scope: Scope, of: Member | Project | None = None) -> Call[KnowledgeEntry]:
    text = s.key(f"A {scope} lesson")
    return delegation.remember(
        idempotency_key=s.key(),
        scope=scope,
        member_id=of.id if isinstance(of, Member) else None,
        project_id=of.id if isinstance(of, Project) else None,
        text=skill_text(s, text) if scope is Scope.SKILL else text,
        source="the last review",
    )


def skill_text(s: Stage, body: str, name: str = "review-notes") -> str:
    """From 2.0 on a skill is a SKILL.md."""
    return f"---\nname: {name}\ndescription: How to review.\n---\n{body}\n" if s.speaks(V2, "delegation") else body


def teaching(s: Stage, text: str) -> Call[KnowledgeEntry]:
    return remembering(s, Scope.SKILL).but(text=text)


def guessing(s: Stage, member: Member, *evidence: str) -> Call[KnowledgeEntry]:
    return remembering(s, Scope.SELF_MODEL_CANDIDATE, member).but(evidence=list(evidence) or None)


def linked(s: Stage, project: Project, repository: str) -> Project:
    return s.call(delegation.link_repository(project_id=project.id, repository=repository))
