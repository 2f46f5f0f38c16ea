"""What the pipeline answers. No route runs a step: workers do, one step to a piece of work."""

from typing import Literal

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import BudgetId
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.values import Command, Count, Name, Page, PageQuery, Request
from freezeproof_contracts.versions import V2, added
from freezeproof_packs.pipeline.contracts.records import (
    MAX_CHAPTERS,
    Artifact,
    ArtifactId,
    ArtifactType,
    Book,
    BookId,
    Chapter,
    Content,
    Event,
    Gate,
    GateId,
    PipelineRunId,
    Place,
    Policy,
    Progress,
    Prose,
    RepairTicket,
    Run,
    RunCommand,
    StepAt,
    StepRun,
)

WRITER = "writer"
"""The model gateway's role for every step that produces prose."""
REVIEWER = "reviewer"
"""Its role for reviews, which are asked for with the schema of `Verdict`."""

BAD_PLACE = Cause("bad_place", 422, "The book has no such chapter, or no such place that a person may write")
VERSION_CONFLICT = Cause("version_conflict", 409, "The place has another head than the one expected")
CHAPTERS_TAKEN = Cause("chapters_taken", 409, "Another run, which has not been cancelled, has some of these chapters")
ALREADY_WRITTEN = Cause("already_written", 409, "Some of these chapters have text; take the book over instead")


_DIRECTED = """True: the book is written by the full method. Each place is then made by the step of its name, from the
places in brackets, which are its `dependencies`. The role is `writer` unless another is named.

Of the whole book: `contract` (premise); `promises` to the reader (contract); `outline` (contract); `world_rules`
(outline); `characters` (outline); `character_rules` (characters); `volumes` (outline, character_rules); `payoffs`
(volumes, promises), for which `plotter` answers with `Payoffs`; and the chapters' `titles` (volumes).

Of a chapter: `task_sheet` (volumes, payoffs, and its premise if it has one); `context` (task_sheet, character_rules,
world_rules); `draft` (context); `review` (draft, and its premise if it has one), for which `reviewer` answers with
`Audit`; `chapter` (draft, review), made by `commit`; `continuity` (chapter); `retention` (chapter), by `reviewer`; and
`state` (continuity, retention), which asks no model and is the continuity's text. Every third chapter also has a
`rolling_review` (the continuity of it and of the two before), by `reviewer`.

Two steps also read a place that they do not depend on, if it is there and not stale: `context` reads the continuity of
the chapter before, and `retention` reads the promises.

A chapter is finished once its state is there and not stale, and is planned backwards from that: a step whose input is
missing or stale needs the first such input, in the order above. A run also makes the titles, and the rolling reviews
of its chapters, whenever their inputs are there and not stale. It is `completed` when none of this is left. Of the
steps that could be taken, the next is one that a note asks for, or else the latest in the order above, with `repair`
just before `review`; and then that of the lowest chapter. Each chapter offers one step at most on the way to its state.

A person may write any of these places but `review`, `retention`, `state` and `rolling_review`."""


class Piece(Place):
    """A person's text for one place. It cannot be a review."""

    text: Prose = Field(description="The text.")


class OpenBook(Command):
    """A new book, with whatever has been written elsewhere. All of it is saved as protected artifacts."""

    title: Name = Field(description="Its title.")
    premise: Prose = Field(description="What the book is about.")
    chapter_premises: list[Prose] = Field(
        min_length=1, max_length=MAX_CHAPTERS, description="What each chapter is about, in order."
    )
    existing: list[Piece] = Field(
        default=[], max_length=3 * MAX_CHAPTERS + 2, description="In any order, and one for a place at most."
    )
    directed: bool | None = added(V2, _DIRECTED)


class Edit(Command, Piece):
    """A protected new version of a place. Every head that depends on the place, at any depth, becomes stale.

    To keep a stale text that a step wants to replace, save it again.
    """

    book_id: BookId = Field(description="The book.")
    expected_version: Count = Field(description="The version of the place's head, or 0 if it has none.")


class Start(Command):
    """A new run. A takeover only takes the inventory, and then offers the next step."""

    book_id: BookId = Field(description="The book.")
    kind: Literal["start", "takeover"] = Field(
        default="start", description="Only a takeover may have chapters that have a draft or a finished text."
    )
    budget_id: BudgetId = Field(description="The model gateway's budget that pays.")
    first_chapter: Chapter = Field(default=1, description="The first to write.")
    last_chapter: Chapter | None = Field(default=None, description="The last to write. Absent: the book's last.")
    approvals: list[ArtifactType] = Field(
        default=[], max_length=7, description="Types that a person approves before a step reads them."
    )
    policy: Policy | None = added(V2, "Absent: the default policy in a directed book, and none in any other.")


class RunRef(Request):
    """Names a run."""

    run_id: PipelineRunId = Field(description="The run.")


class Steer(Command, RunRef):
    """A command to a run that exists. The `run` lifecycle says in which status each is allowed."""

    kind: Literal["continue", "resume", "recover", "retry", "pause", "cancel"] = Field(
        description="`continue` is merged into the active command if there is one. `resume` follows a pause, `recover` "
        "a lease that ran out, and `retry` a failed step. `pause` and `cancel` take effect at once."
    )
    only_step: StepAt | None = added(
        V2,
        "With `continue`: take this step and no other. It must be among the workspace's `possible`, or the command is "
        "refused as `wrong_state`. It has no effect on a command that is merged, or of another kind. It is lifted if a "
        "command without it is merged into this one.",
    )


class Approve(Command, RunRef):
    """Approve one open gate. The run goes on, unless it is paused, interrupted or failed."""

    gate_id: GateId = Field(description="The gate. Another run's is not found.")


class ArtifactRef(Request):
    """Names an artifact."""

    artifact_id: ArtifactId = Field(description="The artifact.")


class OfBook(PageQuery):
    """A book's records."""

    book_id: BookId = Field(description="The book.")


class ArtifactsQuery(OfBook):
    """A book's artifacts."""

    head: bool | None = Field(default=None, description="Only the heads, or only the versions that were replaced.")


class OfRun(PageQuery, RunRef):
    """A run's records."""


BOOK_HASH = HashSpec(
    "pipeline.book",
    ("title", "premise", "chapter_premises", "existing", "directed"),
    {"title": "灯塔", "premise": "A light goes out.", "chapter_premises": ["The storm."], "existing": []},
    added={"directed": V2},
)
EDIT_HASH = HashSpec(
    "pipeline.edit",
    ("type", "chapter", "expected_version", "text"),
    {"type": "draft", "chapter": 1, "expected_version": 2, "text": "It rained.\n"},
)
_LATER = ("policy", "only_step", "artifact_id", "candidate", "note")
COMMAND_HASH = HashSpec(
    "pipeline.command",
    ("kind", "run_id", "gate_id", "budget_id", "first_chapter", "last_chapter", "approvals", *_LATER),
    {"idempotency_key": "not covered", "kind": "continue", "run_id": "run-1"},
    added=dict.fromkeys(_LATER, V2),
)

ROUTES = Routes("pipeline")
open_book = ROUTES.write("open_book", OpenBook, Book, "Open a book.", KEY_CONFLICT, BAD_PLACE)
edit = ROUTES.write("edit", Edit, Artifact, "Save a person's text.", KEY_CONFLICT, BAD_PLACE, VERSION_CONFLICT)
start = ROUTES.write(
    "start",
    Start,
    RunCommand,
    "Make a run, and queue its first command.",
    KEY_CONFLICT,
    BAD_PLACE,
    CHAPTERS_TAKEN,
    ALREADY_WRITTEN,
)
steer = ROUTES.write(
    "steer", Steer, RunCommand, "Send a run a command. A repeat returns it as it now stands.", KEY_CONFLICT, WRONG_STATE
)
approve = ROUTES.write("approve", Approve, RunCommand, "Approve a gate.", KEY_CONFLICT, WRONG_STATE, role=Role.APPROVER)
progress = ROUTES.read("progress", RunRef, Progress, "Read how a run stands, and what comes next.")
runs = ROUTES.read("runs", OfBook, Page[Run], "List a book's runs.")
commands = ROUTES.read("commands", OfRun, Page[RunCommand], "List a run's commands.")
steps = ROUTES.read("steps", OfRun, Page[StepRun], "List a run's steps.")
events = ROUTES.read("events", OfRun, Page[Event], "Read a run's log.")
gates = ROUTES.read("gates", OfRun, Page[Gate], "List a run's gates.")
tickets = ROUTES.read("tickets", OfBook, Page[RepairTicket], "List a book's repair tickets.")
artifacts = ROUTES.read("artifacts", ArtifactsQuery, Page[Artifact], "List a book's artifacts, without their text.")
content = ROUTES.read("content", ArtifactRef, Content, "Read an artifact's text. No other reply carries any.")
