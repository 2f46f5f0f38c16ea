"""What the pipeline stores, and the projection that screens read. Only `Content` carries an artifact's text."""

from enum import StrEnum
from typing import Annotated, NewType

from pydantic import Field

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import BudgetId, ModelRequestId
from freezeproof_contracts.values import Count, Hash, Name, Record, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, added, grew

BookId = NewType("BookId", Name)
PipelineRunId = NewType("PipelineRunId", Name)
CommandId = NewType("CommandId", Name)
StepId = NewType("StepId", Name)
EventId = NewType("EventId", Name)
ArtifactId = NewType("ArtifactId", Name)
GateId = NewType("GateId", Name)
TicketId = NewType("TicketId", Name)
AnalysisId = NewType("AnalysisId", Name)

MAX_CHAPTERS = 500
MAX_PROSE = 200_000
MAX_CANDIDATES = 5
WHOLE_BOOK = 0
"""The chapter number of what belongs to no chapter."""

Chapter = Annotated[int, Field(ge=1, le=MAX_CHAPTERS)]
ChapterOrBook = Annotated[int, Field(ge=WHOLE_BOOK, le=MAX_CHAPTERS)]
CandidateNumber = Annotated[int, Field(ge=1, le=MAX_CANDIDATES)]
Prose = Annotated[str, Field(min_length=1, max_length=MAX_PROSE, pattern=r"^[^\x00]*$")]


_PLAN = ("WORLD_RULES", "CHARACTERS", "CHARACTER_RULES", "PROMISES", "VOLUMES", "PAYOFFS", "TITLES")
_MADE_BY_STEPS = ("CANDIDATES", *_PLAN, "CONTEXT", "CONTINUITY", "RETENTION", "STATE", "ROLLING_REVIEW")
_REVISIONS = ("REFINE_CANDIDATES", "PATCH_CANDIDATE", "REFINE_TITLES", "REPAIR_TITLES", "QUALITY_REPAIR")


@grew(V2, "IDEA", "NOTE", *_MADE_BY_STEPS)
class ArtifactType(StrEnum):
    PREMISE = "premise"
    CONTRACT = "contract"
    OUTLINE = "outline"
    TASK_SHEET = "task_sheet"
    DRAFT = "draft"
    REVIEW = "review"
    CHAPTER = "chapter"
    IDEA = "idea"
    NOTE = "note"
    CANDIDATES = "candidates"
    WORLD_RULES = "world_rules"
    CHARACTERS = "characters"
    CHARACTER_RULES = "character_rules"
    PROMISES = "promises"
    VOLUMES = "volumes"
    PAYOFFS = "payoffs"
    TITLES = "titles"
    CONTEXT = "context"
    CONTINUITY = "continuity"
    RETENTION = "retention"
    STATE = "state"
    ROLLING_REVIEW = "rolling_review"


@grew(V2, *_MADE_BY_STEPS, *_REVISIONS)
class StepKind(StrEnum):
    """In order of nearness to a finished chapter. A repair is nearer than a draft, and is followed by a review."""

    CONTRACT = "contract"
    OUTLINE = "outline"
    TASK_SHEET = "task_sheet"
    DRAFT = "draft"
    REPAIR = "repair"
    REVIEW = "review"
    COMMIT = "commit"
    CANDIDATES = "candidates"
    WORLD_RULES = "world_rules"
    CHARACTERS = "characters"
    CHARACTER_RULES = "character_rules"
    PROMISES = "promises"
    VOLUMES = "volumes"
    PAYOFFS = "payoffs"
    TITLES = "titles"
    CONTEXT = "context"
    CONTINUITY = "continuity"
    RETENTION = "retention"
    STATE = "state"
    ROLLING_REVIEW = "rolling_review"
    REFINE_CANDIDATES = "refine_candidates"
    PATCH_CANDIDATE = "patch_candidate"
    REFINE_TITLES = "refine_titles"
    REPAIR_TITLES = "repair_titles"
    QUALITY_REPAIR = "quality_repair"


@grew(V2, "REVISE", "CONFIRM", "SET_POLICY")
class CommandKind(StrEnum):
    START = "start"
    TAKEOVER = "takeover"
    CONTINUE = "continue"
    RESUME = "resume"
    RECOVER = "recover"
    RETRY = "retry"
    APPROVE = "approve"
    PAUSE = "pause"
    CANCEL = "cancel"
    REVISE = "revise"
    CONFIRM = "confirm"
    SET_POLICY = "set_policy"


class CommandState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    MERGED = "merged"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class StepState(StrEnum):
    RUNNING = "running"
    SUSPENDED = "suspended"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    DISCARDED = "discarded"


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    READY = "ready"
    WAITING = "waiting"
    COMPLETED = "completed"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    CANCELLED = "cancelled"


@grew(V2, "CANDIDATES", "RECOMPUTE", "WIDE_RANGE", "MODEL_CALLS")
class GateKind(StrEnum):
    APPROVAL = "approval"
    OVERWRITE = "overwrite"
    FAILED_REVIEW = "failed_review"
    CANDIDATES = "candidates"
    RECOMPUTE = "recompute"
    WIDE_RANGE = "wide_range"
    MODEL_CALLS = "model_calls"


class GateState(StrEnum):
    OPEN = "open"
    APPROVED = "approved"
    WITHDRAWN = "withdrawn"


class TicketState(StrEnum):
    OPEN = "open"
    REPAIRED = "repaired"
    NEEDS_PERSON = "needs_person"
    RESOLVED = "resolved"


class EventKind(StrEnum):
    COMMAND_ACCEPTED = "command_accepted"
    COMMAND_ENDED = "command_ended"
    INVENTORIED = "inventoried"
    STEP_BEGAN = "step_began"
    STEP_ENDED = "step_ended"
    GATE_OPENED = "gate_opened"
    GATE_CLOSED = "gate_closed"


class Remedy(StrEnum):
    AUTOMATIC_REPAIR = "automatic_repair"
    """While the ticket is open."""
    REVIEW_AGAIN = "review_again"
    """While it is repaired."""
    EDIT_OR_ACCEPT = "edit_or_accept"
    """While it needs a person, who edits the draft, asks for a `quality_repair`, or approves the gate."""


class Milestone(StrEnum):
    """The stages of a chapter, in order. Each is done if what it names is there and not stale, or a later one is done.

    In a book that is not directed, the chapter's text completes them all.
    """

    TASK_SHEET_READY = "task_sheet_ready"
    """Its task sheet. Weight 1."""
    CONTEXT_READY = "context_ready"
    """Its context. Weight 1."""
    DRAFT_STARTED = "draft_started"
    """A `draft` step of this run that is running or suspended. Weight 1."""
    DRAFT_SAVED = "draft_saved"
    """Its draft. Weight 4."""
    REVIEWED = "reviewed"
    """Its review. Weight 2."""
    REPAIR_SETTLED = "repair_settled"
    """A review that passed, or whose failure a person has accepted. Weight 2."""
    CHAPTER_SAVED = "chapter_saved"
    """Its `chapter`. Weight 1."""
    CONTINUITY_SYNCED = "continuity_synced"
    """Its continuity. Weight 1."""
    STATE_COMMITTED = "state_committed"
    """Its state. Weight 1."""
    READABLE = "readable"
    """Its state, with no open note about its draft. The chapter is then finished. Weight 1."""


class StepAt(Shape):
    """A step module, at one chapter."""

    step: StepKind = Field(description="The module.")
    chapter: ChapterOrBook = Field(default=WHOLE_BOOK, description="The chapter, or 0 for a step of the whole book.")


class Route(Shape):
    """Which models serve one step module."""

    step: StepKind = Field(description="The module.")
    role: Name = Field(description="The model gateway's role to ask, in place of the usual one.")


class Policy(Shape):
    """How much a run may do before it asks a person. A step that has begun is finished whatever the policy says.

    The limits are tried in the order of these fields, on steps that no other gate stops. An approval changes none.
    """

    max_recomputed: Count = Field(
        default=10,
        description="If more heads than this, notes aside, are stale through one edit, a step that would replace one "
        "of them waits at a `recompute` gate about that edit. A head counts for the latest edit that reached it.",
    )
    max_chapters: Count = Field(
        default=10,
        description="If more of the run's chapters than this are unfinished, every step of a chapter waits at one "
        "`wide_range` gate, about the book's premise. Steps of the whole book go on.",
    )
    max_model_calls: int = Field(
        default=100,
        ge=1,
        le=1_000_000,
        description="Once this many steps that ask a model have ended under a policy, in whatever state, the next "
        "waits at a `model_calls` gate, about the book's premise or else its idea. An approval restarts the count, "
        "and a new policy does not. An analysis is no step: it is not counted, and does not wait.",
    )
    routes: list[Route] = Field(default=[], max_length=50, description="For a module that is named twice, the first.")


class Book(Record):
    """What runs write. The artifacts are the book's, and outlast any run."""

    id: BookId = Field(description="The book's id.")
    title: Name = Field(description="Its title.")
    chapters: Chapter = Field(description="How many chapters it has.")
    directed: bool | None = added(V2, "Whether it is written by the full method: see `OpenBook.directed`.")


class Place(Shape):
    """Where in a book an artifact stands. Each place has its own line of versions."""

    type: ArtifactType = Field(description="What the artifact is.")
    chapter: ChapterOrBook = Field(default=WHOLE_BOOK, description="0 for the book's premise, contract and outline.")


class Dependency(Place):
    """An artifact that another was made from."""

    artifact_id: ArtifactId = Field(description="The version that was the head then.")


class Artifact(Record, Place):
    """One version of one place. Its text never changes; only `head` and `stale` do, and each of them once."""

    id: ArtifactId = Field(description="The artifact's id.")
    book_id: BookId = Field(description="The book.")
    version: Count = Field(description="From 1, within its place.")
    head: bool = Field(description="Whether it is the newest version of its place.")
    content_hash: Hash = Field(description="The `text` hash of its content.")
    step_id: StepId | None = Field(default=None, description="The step that produced it. Absent: a person did.")
    author: Name | None = Field(default=None, description="The person who wrote it, or brought it in.")
    dependencies: list[Dependency] = Field(
        description="The heads, as far as there were any, of these places. A contract: the book's premise. An outline: "
        "the contract. A task sheet: the outline and the chapter's premise. A draft, repaired or not: the task sheet. "
        "A review: the draft and the chapter's premise. A chapter: the draft and the review."
    )
    protected: bool = Field(description="A person wrote it, so no step replaces it without an approved gate.")
    stale: bool = Field(description="A place that it depends on, at any depth, changed while it was the head.")
    passed: bool | None = Field(default=None, description="Of a review, its verdict.")
    asks_for: StepKind | None = added(V2, "Of a note, the step that it asks for.")
    candidate: CandidateNumber | None = added(V2, "Of a note that asks for `patch_candidate`, which candidate.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.step_id is None) == (self.author is None):
            found["step_id"] = "is present exactly when there is no author"
        if (self.passed is None) == (self.type is ArtifactType.REVIEW):
            found["passed"] = "is present exactly in a review"
        return found


class Content(Shape):
    """An artifact's text."""

    artifact_id: ArtifactId = Field(description="The artifact.")
    text: Prose = Field(description="Exactly as it was saved.")
    content_hash: Hash = Field(description="Its `text` hash.")

    def is_whole(self) -> bool:
        return TEXT_HASH.matches(self.content_hash, self)


class Verdict(Shape):
    """What the reviewer's model must answer. A review's content is this, as JSON."""

    passed: bool = Field(description="Whether the draft may become the chapter.")
    findings: Text = Field(description="What a repair should put right.")


class Run(Record):
    """One job over some of a book's chapters. How it stands is in its `Progress`."""

    id: PipelineRunId = Field(description="The run's id.")
    book_id: BookId = Field(description="The book.")
    first_chapter: Chapter = Field(description="The first that it writes.")
    last_chapter: Chapter = Field(description="The last that it writes.")
    budget_id: BudgetId = Field(description="The model gateway's budget that pays.")
    approvals: list[ArtifactType] = Field(description="No step reads a version of these types until it is approved.")
    takeover: bool = Field(description="Whether a takeover began it.")
    inventory: list[ArtifactId] | None = Field(
        default=None, description="Of a takeover, once a worker has looked: every head that the book then had."
    )
    policy: Policy | None = added(V2, "Its limits on costly work. A run of a directed book always has one.")


class Lease(Shape):
    """A worker's hold on a command, for one step."""

    worker: Name = Field(description="The worker.")
    until: Timestamp = Field(description="`limits.lease_seconds` after it was taken. No result is saved from then on.")


class RunCommand(Record):
    """An intent. It is active while `queued` or `running`, and a run has one active command at most."""

    id: CommandId = Field(description="The command's id.")
    run_id: PipelineRunId = Field(description="The one run that it acts on.")
    kind: CommandKind = Field(description="What is asked.")
    principal: Name = Field(description="Who asked. Models are called for this principal.")
    gate_id: GateId | None = Field(default=None, description="The gate that it approves.")
    state: CommandState = Field(
        description="`running` only under a lease that has not run out, and `interrupted` once it has. `merged`: "
        "another was active, and does its work. `stopped`: by a pause or a cancel."
    )
    merged_into: CommandId | None = Field(default=None, description="The command that was active.")
    lease: Lease | None = Field(default=None, description="While it is running.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.lease is None) == (self.state is CommandState.RUNNING):
            found["lease"] = "is present exactly while the command is running"
        if (self.merged_into is None) == (self.state is CommandState.MERGED):
            found["merged_into"] = "is present exactly when the command was merged"
        return found


class StepRun(Record):
    """One step on one set of inputs. After a pause or a crash the same record is taken up again."""

    id: StepId = Field(description="The step's id.")
    run_id: PipelineRunId = Field(description="The run.")
    kind: StepKind = Field(description="The step module.")
    chapter: ChapterOrBook = Field(description="The chapter, or 0.")
    source_ids: list[ArtifactId] = Field(description="What it reads. The model is given the text of each, whole.")
    replaces_id: ArtifactId | None = Field(default=None, description="The head of the place that it writes.")
    state: StepState = Field(
        description="`suspended`: begun, with no worker on it now. `discarded`: the run was cancelled, or what the "
        "step reads or replaces changed meanwhile."
    )
    model_request_id: ModelRequestId | None = Field(default=None, description="Its request to the model gateway.")
    artifact_id: ArtifactId | None = Field(default=None, description="What it produced.")
    failure: Name | None = Field(default=None, description="A code for why it failed, such as the gateway's.")
    role: Name | None = added(V2, "The role that the policy's routes chose for it when it began, if they chose one.")

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.artifact_id is None) == (self.state is StepState.SUCCEEDED):
            found["artifact_id"] = "is present exactly when the step succeeded"
        if (self.failure is None) == (self.state is StepState.FAILED):
            found["failure"] = "is present exactly when the step failed"
        return found


class Event(Record):
    """One line of a run's log. Nothing is computed from it."""

    id: EventId = Field(description="The event's id.")
    run_id: PipelineRunId = Field(description="The run.")
    kind: EventKind = Field(description="What happened.")
    subject_id: Name = Field(description="The command, step, gate or run that it happened to.")
    summary: Name = Field(description="A few words for a person, and none from any artifact.")


class Gate(Record):
    """A question to a person about one version of one artifact. It stops only the chapters that need the answer."""

    id: GateId = Field(description="The gate's id.")
    run_id: PipelineRunId = Field(description="The run.")
    kind: GateKind = Field(
        description="`approval`: may steps read it? `overwrite`: may a step replace it? `failed_review`: may the draft "
        "be committed in spite of it?"
    )
    artifact_id: ArtifactId = Field(description="The version. An approval says nothing of any other.")
    state: GateState = Field(description="`withdrawn` once a new version or a cancel has made the question moot.")
    approved_by: Name | None = Field(default=None, description="Who approved it.")

    def disagreements(self) -> dict[str, str]:
        if (self.approved_by is None) == (self.state is GateState.APPROVED):
            return {"approved_by": "is present exactly when the gate was approved"}
        return {}


class RepairTicket(Record):
    """A chapter's failed reviews, from the first until the chapter is committed. It allows one automatic repair."""

    id: TicketId = Field(description="The ticket's id.")
    book_id: BookId = Field(description="The book. A ticket outlasts its run, so a takeover earns no second repair.")
    chapter: Chapter = Field(description="The chapter.")
    review_id: ArtifactId = Field(description="The latest failed review, whose content has the findings.")
    repair_id: ArtifactId | None = Field(default=None, description="The draft that the automatic repair produced.")
    state: TicketState = Field(description="`needs_person` once a review has failed after that repair.")
    affected_chapters: list[Chapter] | None = added(
        V2, "In a directed book: its own, and those of the book that the latest failed review names, ascending."
    )
    remedy: Remedy | None = added(V2, "In a directed book, what comes next, until the ticket is resolved.")
    risk_accepted: bool | None = added(V2, "In a directed book, true once a step has committed a draft that failed.")


class NextAction(Shape):
    """What to offer a person."""

    command: CommandKind | None = Field(default=None, description="The command that moves the run on, if one must.")
    gate_id: GateId | None = Field(default=None, description="With `approve`, the oldest open gate.")
    step: StepKind | None = Field(
        default=None,
        description="The step that a worker takes next. Each unfinished chapter needs the last step whose inputs are "
        "there and not stale. Of those that no gate stops, it is the nearest to a finished chapter, and then that "
        "of the lowest chapter.",
    )
    chapter: ChapterOrBook | None = Field(default=None, description="That step's chapter, or 0.")


class ChapterSummary(Shape):
    """A run's matrix in brief."""

    chapter: Chapter | None = Field(
        default=None, description="That of `next_action`'s step, if it has one; or else the first that is unfinished."
    )
    milestone: Milestone | None = Field(default=None, description="That chapter's first that is not done.")
    finished: Count = Field(description="How many chapters have every milestone done.")
    need_repair: Count = Field(description="How many have a repair ticket that is not resolved.")
    can_continue: list[Chapter] = Field(description="Those with a step of their own that no gate stops, ascending.")
    current: Count = Field(description="The weights of the milestones that are done, summed over the chapters.")
    total: Count = Field(description="15 for each chapter.")


class Progress(Shape):
    """The projection of a run, computed from its artifacts, gates and active command."""

    id: PipelineRunId = Field(description="The run.")
    status: Status = Field(
        description="`queued`, `running` and `interrupted` are as its command. With none active, it is `completed` if "
        "every chapter is there and not stale, `waiting` if all the rest stand at open gates, and otherwise `ready`."
    )
    current: Count = Field(
        description="Summed over its chapters: 3 for a chapter, or else 2 for a draft, or else 1 for a task sheet. "
        "Only heads that are not stale count. Nothing but a person's edit lowers it."
    )
    total: Count = Field(description="3 for each of its chapters.")
    evidence: list[ArtifactId] = Field(description="The artifacts that were counted, in order of chapter.")
    next_action: NextAction = Field(description="What comes next.")
    chapters: ChapterSummary | None = added(V2, "The summary of its matrix. It is always given.")
