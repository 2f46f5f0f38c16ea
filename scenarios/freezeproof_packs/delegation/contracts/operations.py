"""What a delegation server answers. A user's token has the owner's rights; a worker has only its execution's grant."""

from typing import Literal

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.values import Command, Count, Name, Page, PageQuery, Request, Shape
from freezeproof_contracts.versions import V2, added
from freezeproof_packs.delegation.contracts.records import (
    Action,
    AnyRecord,
    Binding,
    Execution,
    ExecutionId,
    Grant,
    GrantId,
    Kind,
    KnowledgeEntry,
    Member,
    MemberId,
    Origin,
    Project,
    ProjectId,
    Prose,
    RepositoryId,
    Scope,
    Task,
    TaskId,
)
from freezeproof_packs.delegation.contracts.remotes import HostOutput

OWNER_ONLY = Cause("owner_only", 403, "Only the owner may do this, and it cannot be granted")
OUTSIDE_GRANT = Cause("outside_grant", 403, "The grant does not reach this far")
FALSE_ORIGIN = Cause("false_origin", 403, "The caller is not what it says it is")
OUT_OF_SCOPE = Cause("out_of_scope", 403, "The knowledge belongs to another member or project")
NOT_READ_ONLY = Cause("not_read_only", 403, "The command is not among the reads that may be sent to the host")
#: Each refusal for one of these is stored as a `Refusal`, before it is answered.
RECORDED = (OWNER_ONLY, OUTSIDE_GRANT, FALSE_ORIGIN, OUT_OF_SCOPE, NOT_READ_ONLY)

MODEL_UNAVAILABLE = Cause("model_unavailable", 409, "The engine does not offer the bound model")
TOOL_UNAVAILABLE = Cause("tool_unavailable", 409, "The engine does not offer the bound tool")
NOT_ASSIGNED = Cause("not_assigned", 409, "The member is not among the task's assignees")
NO_PROVENANCE = Cause("no_provenance", 422, "Knowledge must say where it came from")
NOT_EMPTY = Cause("not_empty", 409, "The tenant already has other records")
BAD_ARCHIVE = Cause("bad_archive", 422, "The archive holds records that this server could not have made")
NOT_LINKED = Cause("not_linked", 409, "The repository is not one of the project's")
BAD_SKILL = Cause("bad_skill", 422, "A skill must be a SKILL.md in the Agent Skills format")

HOST_READS = (
    *("repo view", "issue list", "issue view", "pr list", "pr view", "pr checks", "pr diff", "run list", "run view"),
)
HOST_OPTIONS = ("--json", "--state", "--limit", "--head")

INPUT_HASH = HashSpec(
    "delegation.input",
    ("origin", "requested_by", "input"),
    {"origin": "user", "requested_by": "analyst", "input": {"idempotency_key": "key-1", "name": "审阅者"}},
)
"""`input` is the command, redacted, with its defaults filled in. Another caller's use of a key is other input."""


class OpenProject(Command):
    """A new project."""

    title: Name = Field(description="What people call it.")
    workspace: Name = Field(description="The name of its workspace, which is made if it is new.")
    repository: Name = Field(description="The name of its repository, which is made if it is new.")


class LinkRepository(Request):
    """Give a project a further repository. One that it has already changes nothing."""

    project_id: ProjectId = Field(description="The project.")
    repository: Name = Field(description="The name of the repository, which is made if it is new.")


class Enlist(Command, Binding):
    """A new member."""

    name: Name = Field(description="What people call it.")


class Rebind(Request, Binding):
    """Replace a member's binding, and add the old one to its history. The binding that it has changes nothing."""

    member_id: MemberId = Field(description="The member.")


class OpenTask(Command):
    """A new task."""

    project_id: ProjectId = Field(description="Its project.")
    brief: Prose = Field(description="What is to be done.")
    assignees: list[MemberId] = Field(max_length=100, description="Who may be dispatched on it.")
    repository_id: RepositoryId | None = added(
        V2, "Which of the project's repositories it works in. Absent: the project's `repository_id`."
    )


class Assign(Request):
    """Replace a task's assignees. An execution that is running goes on."""

    task_id: TaskId = Field(description="The task.")
    assignees: list[MemberId] = Field(max_length=100, description="Who may be dispatched on it from now on.")


class GiveGrant(Command):
    """A new grant. A worker needs `dispatch`, and must name its own grant as the parent."""

    parent_id: GrantId | None = Field(default=None, description="The grant to narrow. Only the owner may name none.")
    member_id: MemberId = Field(description="Who is to hold it.")
    actions: list[Action] = Field(
        max_length=20,
        description="`read`: be dispatched, read the worktree and fetch. `write`: change the worktree. `push`: write "
        "to the remote. `dispatch`: give grants and dispatch. `observe`: read the executions that one dispatched, "
        "with their events and results. `stop`: stop them. `administer` is always refused.",
    )
    resources: list[RepositoryId] = Field(max_length=100, description="The repositories.")
    purpose: Prose = Field(default="", description="Why it is given.")


class Dispatch(Command):
    """Start a worker, in a process group of its own, in the task's worktree."""

    task_id: TaskId = Field(description="The task. It must have no running execution.")
    member_id: MemberId = Field(description="One of its assignees.")
    grant_id: GrantId = Field(
        description="A grant of that member's, with `read` on the task's repository. A worker needs `dispatch` "
        "there, and must name a child of its own grant."
    )
    origin: Origin = Field(description="What the caller says it is. A false claim is refused.")


class Stop(Request):
    """End an execution. A worker needs `stop`, and must have dispatched it."""

    execution_id: ExecutionId = Field(description="An execution that is running, or was stopped before.")


class OneExecution(Request):
    """Names an execution. A worker needs `observe`, and must have dispatched it."""

    execution_id: ExecutionId = Field(description="The execution.")


class AskHost(Request):
    """A read of the repositories' host. No grant widens what may be asked, and the owner may ask no more."""

    repository_id: RepositoryId = Field(description="The repository. A worker needs `read` on it.")
    command: Name = Field(
        default="repo view",
        description=f"Words with one space between them. The first two are one of: {', '.join(HOST_READS)}. A number "
        f"may follow. Then come any of the options {', '.join(HOST_OPTIONS)}, each with its value as the next word. A "
        "value is ASCII letters, digits and `_,./-`, and does not begin with `-`. Anything else is `not_read_only`.",
    )


class Remember(Command):
    """A new knowledge entry. A worker may write only what would reach itself."""

    scope: Scope = Field(description="Whom it is to reach.")
    member_id: MemberId | None = Field(default=None, description="For a personal entry, and no other, the member.")
    project_id: ProjectId | None = Field(default=None, description="For a project entry, and no other, the project.")
    text: Prose = Field(description="What was learned.")
    source: Name | None = Field(default=None, description="Where it was learned. Absent or blank, it is refused.")
    evidence: list[ExecutionId] | None = added(
        V2,
        "For a self-model candidate, and no other, the executions that suggest it. With none, or with one of another "
        "member's, it is refused as `no_provenance`.",
        max_length=100,
    )


class RecordsQuery(PageQuery):
    """A worker gets the knowledge that reaches it and, with `observe`, its own dispatches and their events."""

    kind: Kind = Field(description="Which records.")


class RecordPage(Page[AnyRecord]):
    """Part of the records of one kind, oldest first."""


class ExportAll(Request):
    """No input."""


class Archive(Shape):
    """Every record of a tenant, as they stood at one moment."""

    format: Literal["freezeproof.delegation-archive/1"] = Field(description="This layout.")
    records: list[AnyRecord] = Field(description="Within each kind, oldest first.")


class ImportAll(Request):
    """Store an archive with its ids and times. An execution that was running has no process here, and is lost."""

    archive: Archive = Field(description="An export of the same tenant. Sending it again changes nothing.")


class Imported(Shape):
    """The archive is stored, whole."""

    records: Count = Field(description="How many records it held.")


ROUTES = Routes("delegation")
open_project = ROUTES.write("open_project", OpenProject, Project, "Open a project.", KEY_CONFLICT, OWNER_ONLY)
enlist = ROUTES.write("enlist", Enlist, Member, "Add a member to the team.", KEY_CONFLICT, OWNER_ONLY)
rebind = ROUTES.write("rebind", Rebind, Member, "Change a member's role, engine, model or tool.", OWNER_ONLY)
open_task = ROUTES.write("open_task", OpenTask, Task, "Open a task.", KEY_CONFLICT, OWNER_ONLY)
assign = ROUTES.write("assign", Assign, Task, "Give a task to members.", OWNER_ONLY)
grant = ROUTES.write("grant", GiveGrant, Grant, "Give a grant.", KEY_CONFLICT, OWNER_ONLY, OUTSIDE_GRANT)
dispatch = ROUTES.write(
    "dispatch",
    Dispatch,
    Execution,
    "Start an execution, with the member's binding as it now is, or not at all.",
    KEY_CONFLICT,
    FALSE_ORIGIN,
    OUTSIDE_GRANT,
    NOT_ASSIGNED,
    MODEL_UNAVAILABLE,
    TOOL_UNAVAILABLE,
    WRONG_STATE,
    BACKLOG_FULL,
)
stop = ROUTES.write(
    "stop", Stop, Execution, "Stop an execution. Its process group has ended by the reply.", OUTSIDE_GRANT, WRONG_STATE
)
remember = ROUTES.write(
    "remember", Remember, KnowledgeEntry, "Write down knowledge.", KEY_CONFLICT, NO_PROVENANCE, OUT_OF_SCOPE
)
records = ROUTES.read("records", RecordsQuery, RecordPage, "List the records of one kind.", OWNER_ONLY, OUTSIDE_GRANT)
export_all = ROUTES.read("export_all", ExportAll, Archive, "Export every record.", OWNER_ONLY)
import_all = ROUTES.write(
    "import_all", ImportAll, Imported, "Import an archive, all or none.", OWNER_ONLY, NOT_EMPTY, BAD_ARCHIVE
)
link_repository = ROUTES.write(
    "link_repository", LinkRepository, Project, "Link a repository to a project.", OWNER_ONLY, since=V2
)
status = ROUTES.read(
    "status", OneExecution, Execution, "Read an execution, with its result if it has one.", OUTSIDE_GRANT, since=V2
)
ask_host = ROUTES.read(
    "ask_host",
    AskHost,
    HostOutput,
    "Send a listed command to `remotes.host`, and give its output without secrets. A refusal for the command or the "
    "grant is stored as a `Refusal`, and the host hears nothing. Only this, `fetch` and `push` need the remote; each "
    "is `unavailable` while it cannot be reached.",
    NOT_READ_ONLY,
    OUTSIDE_GRANT,
    since=V2,
)

open_task.amend(V2, "It may name any repository that is linked to the project, and the task then has that.", NOT_LINKED)
remember.amend(
    V2,
    "Here and in every operation, secrets are removed as the schema `Redaction` says. The text of a skill is a "
    "SKILL.md, as agentskills.io specifies it: a line `---`, a YAML mapping, a line `---`, and Markdown. The mapping "
    "repeats no key, and each scalar in it is read as a string. `name` has 1 to 64 lower-case letters or digits of any "
    "script, with single hyphens between them. `description` has 1 to 1024 characters, and is not blank. If present, "
    "`compatibility` has 1 to 500, `license` and `allowed-tools` are strings, and `metadata` maps strings to strings. "
    "Other keys are allowed. The text is stored with LF for CRLF, and without a byte-order mark or blank lines at its "
    "start; all else stays as it was. A description that hides a secret behind an escape or a line break may be "
    "refused.",
    BAD_SKILL,
)
import_all.amend(
    V2,
    "It is `bad_archive` if a project has a repository twice, a task is in none of its project's repositories, a "
    "`skill_name` or `skill_description` is not that of the entry's SKILL.md, `evidence` is not what `remember` would "
    "take, or a link or evidence names a record that is not in the archive.",
)
