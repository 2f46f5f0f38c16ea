"""The operations that came with 2.0: from an idea to a confirmed book, policies, analyses and detailed progress."""

from typing import Literal

from pydantic import Field

from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import BudgetId
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.values import Command, Page, Request
from freezeproof_contracts.versions import V2
from freezeproof_packs.pipeline.contracts import operations
from freezeproof_packs.pipeline.contracts.analysis import Analysis, Workspace
from freezeproof_packs.pipeline.contracts.inspection import Inspection, Matrix
from freezeproof_packs.pipeline.contracts.operations import BAD_PLACE, ROUTES, OfRun, RunRef
from freezeproof_packs.pipeline.contracts.records import (
    WHOLE_BOOK,
    ArtifactId,
    ArtifactType,
    Book,
    BookId,
    CandidateNumber,
    Chapter,
    ChapterOrBook,
    GateId,
    Policy,
    Prose,
    Run,
    RunCommand,
)

PROPOSER = "proposer"
"""The model gateway's role for candidates, which are asked for with the schema of `Candidates`."""
PLOTTER = "plotter"
"""Its role for `Payoffs`."""
ANALYST = "analyst"
"""Its role for `Advice`."""

NO_SUCH_CANDIDATE = Cause("no_such_candidate", 422, "The candidates have none of that number, or none was named")
NOT_PAYOFFS = Cause("not_payoffs", 422, "The text of `payoffs` must be JSON that fits `Payoffs`")


class Inspire(Command):
    """A new directed book and its run, from one sentence. The key is a book's key.

    The sentence is saved as the protected `idea`. The run's `start` command leads to one step, `candidates`, which
    reads it, and then to a `candidates` gate about the result. Nothing else is made until a candidate is confirmed,
    and until then a person may edit only the idea. The book's title is then any placeholder. The chapters have no
    premises of their own.
    """

    idea: Prose = Field(description="The sentence.")
    chapters: Chapter = Field(description="How many chapters the book will have. The run has them all.")
    budget_id: BudgetId = Field(description="The model gateway's budget that pays.")
    approvals: list[ArtifactType] = Field(default=[], max_length=22, description="As for `start`.")
    policy: Policy | None = Field(default=None, description="Absent: the default policy.")


class Revise(Command, RunRef):
    """Ask for another version of an artifact in a directed book. The run goes on, as after a `continue`.

    The words are saved as a protected `note`, at the artifact's chapter. It depends on that artifact alone, and is
    open until it is stale, as it is once the artifact has a new version. While it is open the step named by `kind`
    takes the place of whatever else that chapter needs, and a gate that this makes moot is withdrawn. The step reads
    the note and the artifact; but `candidates` reads the note and the idea, and the other kinds for candidates read
    all three.

    It is refused as `wrong_state` if the artifact is stale or no longer the head, if its chapter has an open note, or
    if it is candidates of which one has been confirmed.
    """

    artifact_id: ArtifactId = Field(
        description="The artifact. Another book's is not found. One that does not go with `kind`, or is in a chapter "
        "that is not the run's, is a `bad_place`."
    )
    kind: Literal[
        "candidates", "refine_candidates", "patch_candidate", "refine_titles", "repair_titles", "quality_repair"
    ] = Field(
        description="Of candidates: `candidates` begins afresh, and `refine_candidates` reworks them all. "
        "`patch_candidate` takes only the named one from the model's answer, and `refine_titles` only the titles; the "
        "step fails if the answer lacks one. Of the chapters' titles: `repair_titles`. Of a draft: `quality_repair`, "
        "which is not the automatic `repair` and does not use it up."
    )
    candidate: CandidateNumber | None = Field(default=None, description="Read only with `patch_candidate`.")
    note: Prose = Field(description="What should be different.")


class Confirm(Command, RunRef):
    """Pass a `candidates` gate. The candidate's title becomes the book's, and its premise the protected `premise`.

    The same run goes on to plan the book, unless it is paused, interrupted or failed.
    """

    gate_id: GateId = Field(description="Another run's is not found. One of another kind is `wrong_state`.")
    candidate: CandidateNumber = Field(description="Its number, among those that the gate is about.")


class SetPolicy(Command, RunRef):
    """Replace a run's policy. The command is `done` at once, and starts no work. Moot gates are withdrawn.

    A gate that the new policy calls for may open at once, or when a worker comes to it.
    """

    policy: Policy = Field(description="The whole of the new policy.")


class Analyze(Command, RunRef):
    """Queue an analysis. It is no command of the run, so it is answered in any status and holds up no step.

    A worker asks the role `analyst`, once, from the run's budget. The prompt has the run's `Workspace` as JSON on a
    line of its own, and the question. For an edit it also has the whole of that text, of the version before it, and of
    the book's payoffs, as far as they exist.
    """

    edit_id: ArtifactId | None = Field(
        default=None,
        description="A version that a person wrote. Another book's is not found, and a step's is a `bad_place`.",
    )
    question: Prose | None = Field(default=None, description="What the person asks, in their own words.")


class BookRef(Request):
    """Names a book."""

    book_id: BookId = Field(description="The book.")


class InspectQuery(RunRef):
    """Names one of a run's chapters, or the whole book."""

    chapter: ChapterOrBook = Field(default=WHOLE_BOOK, description="The chapter, or 0. Another run's is a `bad_place`.")


IDEA_HASH = HashSpec(
    "pipeline.idea",
    ("idea", "chapters", "budget_id", "approvals", "policy"),
    {"idea": "A light goes out.", "chapters": 3, "budget_id": "budget-1", "approvals": []},
    since=V2,
)
ANALYSIS_HASH = HashSpec("pipeline.analysis", ("edit_id", "question"), {"question": "现在该做什么?"}, since=V2)

inspire = ROUTES.write("inspire", Inspire, Run, "Begin a book from one sentence.", KEY_CONFLICT, since=V2)
revise = ROUTES.write(
    "revise",
    Revise,
    RunCommand,
    "Ask for other candidates, titles or a better draft.",
    KEY_CONFLICT,
    WRONG_STATE,
    BAD_PLACE,
    NO_SUCH_CANDIDATE,
    since=V2,
)
confirm = ROUTES.write(
    "confirm",
    Confirm,
    RunCommand,
    "Choose a candidate.",
    KEY_CONFLICT,
    WRONG_STATE,
    NO_SUCH_CANDIDATE,
    role=Role.APPROVER,
    since=V2,
)
set_policy = ROUTES.write(
    "set_policy",
    SetPolicy,
    RunCommand,
    "Change a run's limits.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.APPROVER,
    since=V2,
)
analyze = ROUTES.write(
    "analyze", Analyze, Analysis, "Ask what to do next, or what an edit touches.", KEY_CONFLICT, BAD_PLACE, since=V2
)
analyses = ROUTES.read("analyses", OfRun, Page[Analysis], "List a run's analyses.", since=V2)
book = ROUTES.read("book", BookRef, Book, "Read a book.", since=V2)
workspace = ROUTES.read("workspace", RunRef, Workspace, "List what is missing, stale and possible.", since=V2)
matrix = ROUTES.read("matrix", RunRef, Matrix, "Read how far each chapter has come.", since=V2)
inspect = ROUTES.read("inspect", InspectQuery, Inspection, "Read how each step module stands.", BAD_PLACE, since=V2)

operations.open_book.amend(V2, "Only a directed book has the places that came with 2.0.", NOT_PAYOFFS)
operations.edit.amend(
    V2,
    "In a directed book, a change to a place of the whole book makes nothing stale in a chapter whose `chapter` is "
    "there and not stale. So a new plan applies to the chapters that are still to be written.",
    NOT_PAYOFFS,
)
operations.start.amend(V2, "With its inventory, the takeover of a directed book queues one analysis.")
operations.approve.amend(V2, "A `candidates` gate is refused as `wrong_state`: only `confirm` passes it.")
operations.steps.amend(
    V2,
    "A step saves its model's answer as it came, unless `Revise.kind` says otherwise; JSON may be laid out anew. An "
    "answer that is only white space fails the step.",
)
operations.events.amend(V2, "Events never change. The end of each step is logged, with the step as its subject.")
operations.progress.amend(
    V2,
    "At a `candidates` gate the command offered is `confirm`. `OpenBook.directed` says when a directed book's run is "
    "completed, and which step is next. A `quality_repair` lowers progress as an edit of the draft does.",
)
