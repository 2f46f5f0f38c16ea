"""Each writing operation of the delegation server, killed at every boundary."""

from typing import Any

from freezeproof.checks import Failures, Stage, Write, sweep
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.records import Execution, Kind, Scope, State
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import BINDING, COORDINATE, OTHER_BINDING, WORK


def _write(s: Stage, call: Call[Any], *kinds: Kind) -> Write:
    return Write(call, lambda: {kind.value: s.items(delegation.records(kind=kind)) for kind in kinds})


def _executions(s: Stage, lost_as: State) -> list[Execution]:
    """A kill may rightly lose an execution, so that reads as the state which it would otherwise have come to."""
    found = reads.every(s, Execution)
    return [each.model_copy(update={"state": lost_as}) if each.state is State.LOST else each for each in found]


def _dispatching(s: Stage) -> Call[Execution]:
    member = given.member(s)
    task = given.task(s, given.project(s), member)
    return given.dispatching(s, task, s.call(given.granting(s, member, WORK, task)))


def _open_project(s: Stage) -> Write:
    opening = delegation.open_project(idempotency_key=s.key(), title="The site", workspace="main", repository="site")
    return _write(s, opening, Kind.WORKSPACE, Kind.REPOSITORY, Kind.PROJECT)


def _link_repository(s: Stage) -> Write:
    linking = delegation.link_repository(project_id=given.project(s).id, repository="docs")
    return _write(s, linking, Kind.REPOSITORY, Kind.PROJECT)


def _enlist(s: Stage) -> Write:
    return _write(s, delegation.enlist(idempotency_key=s.key(), name="writer", **dict(BINDING)), Kind.MEMBER)


def _rebind(s: Stage) -> Write:
    return _write(s, delegation.rebind(member_id=given.member(s).id, **dict(OTHER_BINDING)), Kind.MEMBER)


def _open_task(s: Stage) -> Write:
    project, member = given.project(s), given.member(s)
    opening = delegation.open_task(
        idempotency_key=s.key(), project_id=project.id, brief="Revise the notes.", assignees=[member.id]
    )
    return _write(s, opening, Kind.TASK)


@since(V2)
def _open_task_in_a_linked_repository(s: Stage) -> Write:
    project = given.linked(s, given.project(s), "docs")
    opening = delegation.open_task(
        idempotency_key=s.key(),
        project_id=project.id,
        brief="Revise the notes.",
        assignees=[given.member(s).id],
        repository_id=(project.linked_repository_ids or [project.repository_id])[0],
    )
    return _write(s, opening, Kind.TASK)


def _assign(s: Stage) -> Write:
    task = given.task(s, given.project(s))
    return _write(s, delegation.assign(task_id=task.id, assignees=[given.member(s).id]), Kind.TASK)


def _grant(s: Stage) -> Write:
    member, project = given.member(s), given.project(s)
    parent = s.call(given.granting(s, member, COORDINATE, project))
    return _write(s, given.granting(s, member, WORK, project, parent=parent).but(purpose="To write."), Kind.GRANT)


def _dispatch(s: Stage) -> Write:
    def executions() -> object:
        return _executions(s, lost_as=State.RUNNING)

    return Write(_dispatching(s), executions, ending=executions)


def _stop(s: Stage) -> Write:
    def executions() -> object:
        return _executions(s, lost_as=State.STOPPED)

    return Write(delegation.stop(execution_id=s.call(_dispatching(s)).id), executions, repeat_refused=(WRONG_STATE,))


def _remember(s: Stage) -> Write:
    remembering = given.remembering(s, Scope.PERSONAL, given.member(s)).but(text="Short notes get read.")
    return _write(s, remembering, Kind.KNOWLEDGE)


@since(V2)
def _remember_a_candidate(s: Stage) -> Write:
    member = given.member(s)
    grant = s.call(given.granting(s, member, WORK, task := given.task(s, given.project(s), member)))
    return _write(s, given.guessing(s, member, s.call(given.dispatching(s, task, grant)).id), Kind.KNOWLEDGE)


@since(V2)
def _ask_host(s: Stage) -> Write:
    return _write(s, delegation.ask_host(repository_id=given.project(s).repository_id), Kind.REFUSAL)


def _import_all(s: Stage) -> Write:
    """Of an archive that is there already. An empty tenant with an export of its own takes the loss of every store."""
    given.member(s)
    return _write(s, delegation.import_all(archive=s.call(delegation.export_all())), Kind.MEMBER)


SWEEP = sweep(
    "delegation.recover",
    {
        delegation.open_project: _open_project,
        delegation.link_repository: _link_repository,
        delegation.enlist: _enlist,
        delegation.rebind: _rebind,
        delegation.open_task: _open_task,
        delegation.assign: _assign,
        delegation.grant: _grant,
        delegation.dispatch: _dispatch,
        delegation.stop: _stop,
        delegation.remember: _remember,
        delegation.import_all: _import_all,
    },
    failures=Failures(work={"a read of the host": _ask_host}),
    forms={delegation.open_task: [_open_task_in_a_linked_repository], delegation.remember: [_remember_a_candidate]},
)
