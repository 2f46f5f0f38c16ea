"""What a delegation server stores."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NewType

from pydantic import Field

from freezeproof_contracts.values import Hash, Name, Record, Shape, Timestamp
from freezeproof_contracts.versions import V2, added, grew

WorkspaceId = NewType("WorkspaceId", Name)
RepositoryId = NewType("RepositoryId", Name)
ProjectId = NewType("ProjectId", Name)
MemberId = NewType("MemberId", Name)
TaskId = NewType("TaskId", Name)
GrantId = NewType("GrantId", Name)
ExecutionId = NewType("ExecutionId", Name)
EventId = NewType("EventId", Name)
RefusalId = NewType("RefusalId", Name)
EntryId = NewType("EntryId", Name)

MAX_PROSE = 20_000
Prose = Annotated[str, Field(max_length=MAX_PROSE, pattern=r"^[^\x00]*$")]

SECRET_MARK = r"fp-secret-[A-Za-z0-9_-]*"
"""Whatever matches this, in any text, is replaced before the text is written anywhere."""


def _added(description: str) -> Any:
    """Left out while it is empty, so that an archive with nothing of 2.0 in it can go to a server that knows 1.0."""
    return added(V2, description, exclude_if=lambda value: value is None)


class Kind(StrEnum):
    """In an order in which each refers only to itself and to those before it."""

    WORKSPACE = "workspace"
    REPOSITORY = "repository"
    PROJECT = "project"
    MEMBER = "member"
    TASK = "task"
    GRANT = "grant"
    EXECUTION = "execution"
    EVENT = "event"
    REFUSAL = "refusal"
    KNOWLEDGE = "knowledge"


class Origin(StrEnum):
    USER = "user"
    WORKER = "worker"


class Action(StrEnum):
    READ = "read"
    WRITE = "write"
    PUSH = "push"
    DISPATCH = "dispatch"
    OBSERVE = "observe"
    STOP = "stop"
    ADMINISTER = "administer"


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    STOPPED = "stopped"
    LOST = "lost"


class Channel(StrEnum):
    NOTE = "note"
    LOG = "log"


@grew(V2, "SELF_MODEL_CANDIDATE")
class Scope(StrEnum):
    PERSONAL = "personal"
    PROJECT = "project"
    TEAM = "team"
    SKILL = "skill"
    SELF_MODEL_CANDIDATE = "self_model_candidate"
    """A guess about what a member is like. It is a kind of personal entry: it has a `member_id`, and reaches that
    member alone. It also has `evidence`. Nothing ever turns it into a fact."""


class Attributed(Record):
    """A record that says who asked for it. The server knows that from the token or the channel, never from a body."""

    origin: Origin = Field(description="Whether a user or a worker asked.")
    requested_by: Name = Field(description="The user's principal, or the id of the worker's execution.")


class Commanded(Attributed):
    """A record that a command made. It keeps the key, so that the key outlives an export."""

    idempotency_key: Name = Field(description="The command's key.")
    input_hash: Hash = Field(description="The `delegation.input` hash of the command.")


class Binding(Shape):
    """What a member works as, and with. None of it is the member's identity."""

    role: Name = Field(description="Its job in the team. A role gives no rights; only grants do.")
    engine: Name = Field(description="The engine that its workers take turns with.")
    model: Name = Field(description="That engine's model.")
    tool: Name = Field(description="That engine's tool.")


def binding_of(source: object) -> Binding:
    return Binding(**{name: getattr(source, name) for name in Binding.model_fields})


class PastBinding(Binding):
    """A binding that a member once had."""

    until: Timestamp = Field(description="When it was replaced.")


class Workspace(Record):
    """A group of projects."""

    kind: Literal["workspace"] = Field(description="The kind of record.")
    id: WorkspaceId = Field(description="The workspace.")
    name: Name = Field(description="Unique in the tenant.")


class Repository(Record):
    """A git repository. Several projects may share one."""

    kind: Literal["repository"] = Field(description="The kind of record.")
    id: RepositoryId = Field(description="The repository. Grants name it as a resource.")
    name: Name = Field(description="Unique in the tenant. The remote knows it by this.")


class Project(Commanded):
    """A body of work in one repository."""

    kind: Literal["project"] = Field(description="The kind of record.")
    id: ProjectId = Field(description="The project.")
    title: Name = Field(description="What people call it.")
    workspace_id: WorkspaceId = Field(description="Its workspace.")
    repository_id: RepositoryId = Field(description="Its repository.")
    linked_repository_ids: list[RepositoryId] | None = _added(
        "Its further repositories, each once, in the order in which they were linked. Absent or empty if it has none."
    )


class Member(Commanded, Binding):
    """A lasting identity. It is not a process, and outlives every binding and execution."""

    kind: Literal["member"] = Field(description="The kind of record.")
    id: MemberId = Field(description="The member.")
    name: Name = Field(description="What people call it.")
    history: list[PastBinding] = Field(description="Its earlier bindings, oldest first. It only grows.")


class Task(Commanded):
    """A piece of work. It outlives its executions, of which one at most is running."""

    kind: Literal["task"] = Field(description="The kind of record.")
    id: TaskId = Field(description="The task.")
    project_id: ProjectId = Field(description="Its project.")
    repository_id: RepositoryId = Field(description="That project's repository.")
    brief: Prose = Field(description="What is to be done.")
    assignees: list[MemberId] = Field(description="The members who may be dispatched on it.")
    work_location: Name = Field(description="Names its worktree, which no other task has.")


class Grant(Commanded):
    """What a member may do, and to what. It never changes."""

    kind: Literal["grant"] = Field(description="The kind of record.")
    id: GrantId = Field(description="The grant.")
    parent_id: GrantId | None = Field(default=None, description="The grant that it lies within. Absent: the owner's.")
    member_id: MemberId = Field(description="Who holds it.")
    actions: list[Action] = Field(description="What it allows. `administer` is the owner's alone, and is never here.")
    resources: list[RepositoryId] = Field(description="The repositories on which it allows them.")
    purpose: Prose = Field(description="Why it was given.")

    def disagreements(self) -> dict[str, str]:
        return {"actions": "hold the owner's rights"} if Action.ADMINISTER in self.actions else {}


class Execution(Commanded, Binding):
    """One worker process on one task, with the binding that its member had when it began."""

    kind: Literal["execution"] = Field(description="The kind of record.")
    id: ExecutionId = Field(description="The execution.")
    member_id: MemberId = Field(description="Whose work it is.")
    task_id: TaskId = Field(description="The task.")
    grant_id: GrantId = Field(description="All that its worker may do.")
    work_location: Name = Field(description="The task's worktree.")
    state: State = Field(
        description="`running` while its worker lives; in any other state none of its processes does. "
        "`lost`: it ended with its server."
    )
    result: Prose | None = Field(default=None, description="What it finished with.")
    failure: Name | None = Field(default=None, description="Why it failed: a problem's code, or `worker_died`.")

    def disagreements(self) -> dict[str, str]:
        due = {"result": State.FINISHED, "failure": State.FAILED}
        return {
            name: f"must be present exactly when the state is {state}"
            for name, state in due.items()
            if (getattr(self, name) is not None) != (self.state is state)
        }


class Event(Record):
    """Something that a worker said."""

    kind: Literal["event"] = Field(description="The kind of record.")
    id: EventId = Field(description="The event.")
    execution_id: ExecutionId = Field(description="Whose worker.")
    channel: Channel = Field(description="`note`: it told the server. `log`: a line that it printed.")
    text: Prose = Field(description="The words.")


class Refusal(Attributed):
    """An attempt to use more authority than the caller had."""

    kind: Literal["refusal"] = Field(description="The kind of record.")
    id: RefusalId = Field(description="The refusal.")
    attempted: Name = Field(description="The name of the operation, or the verb of the instruction.")
    idempotency_key: Name | None = Field(default=None, description="The refused command's key, which stays unspent.")
    code: Name = Field(description="The code with which it was refused.")
    detail: Prose = Field(description="What was lacking.")


class KnowledgeEntry(Commanded):
    """Something that the team has learned. Its provenance is `source`, `origin` and `requested_by`."""

    kind: Literal["knowledge"] = Field(description="The kind of record.")
    id: EntryId = Field(description="The entry.")
    scope: Scope = Field(description="Whom it reaches: one member, one project, or for `team` and `skill`, everyone.")
    member_id: MemberId | None = Field(default=None, description="For a personal entry, the member.")
    project_id: ProjectId | None = Field(default=None, description="For a project entry, the project.")
    text: Prose = Field(description="What was learned.")
    source: Name = Field(description="Where it was learned.")
    uses: list[ExecutionId] = Field(description="The executions that began after it was written, and used it.")
    evidence: list[ExecutionId] | None = _added("For a self-model candidate, the member's executions that suggest it.")
    skill_name: Name | None = _added("For a skill, the `name` in its SKILL.md. One that was stored under 1.0 has none.")
    skill_description: Prose | None = _added("With `skill_name`, the `description`, without white space around it.")

    def disagreements(self) -> dict[str, str]:
        return scope_faults(self.scope, self.member_id, self.project_id) | evidence_faults(self.scope, self.evidence)


def evidence_faults(scope: Scope, evidence: list[ExecutionId] | None) -> dict[str, str]:
    if bool(evidence) == (scope is Scope.SELF_MODEL_CANDIDATE):
        return {}
    return {"evidence": f"must name an execution exactly when the scope is {Scope.SELF_MODEL_CANDIDATE}"}


def scope_faults(scope: Scope, member_id: str | None, project_id: str | None) -> dict[str, str]:
    personal = scope if scope is Scope.SELF_MODEL_CANDIDATE else Scope.PERSONAL
    due = {"member_id": (member_id, personal), "project_id": (project_id, Scope.PROJECT)}
    return {
        name: f"must be present exactly when the scope is {own}"
        for name, (value, own) in due.items()
        if (value is not None) != (scope is own)
    }


AnyRecord = Annotated[
    Workspace | Repository | Project | Member | Task | Grant | Execution | Event | Refusal | KnowledgeEntry,
    Field(discriminator="kind"),
]
SHAPES: dict[Kind, type[Record]] = {
    Kind.WORKSPACE: Workspace,
    Kind.REPOSITORY: Repository,
    Kind.PROJECT: Project,
    Kind.MEMBER: Member,
    Kind.TASK: Task,
    Kind.GRANT: Grant,
    Kind.EXECUTION: Execution,
    Kind.EVENT: Event,
    Kind.REFUSAL: Refusal,
    Kind.KNOWLEDGE: KnowledgeEntry,
}
