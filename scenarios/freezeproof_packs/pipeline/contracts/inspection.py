"""Progress in detail, for each chapter and for each step module. It is computed, and never stored or reported."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.values import Count, Name, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.pipeline.contracts.records import (
    ArtifactId,
    Chapter,
    ChapterSummary,
    CommandKind,
    Milestone,
    PipelineRunId,
    StepAt,
)


class ChapterProgress(Shape):
    """One line of the matrix."""

    chapter: Chapter = Field(description="The chapter.")
    done: list[Milestone] = Field(description="Its milestones that are done, in order.")
    evidence: list[ArtifactId] = Field(
        description="Its task sheet, context, draft, review, chapter, continuity and state, in that order, as far as "
        "they are there and not stale."
    )
    needs_repair: bool = Field(description="Whether it has a repair ticket that is not resolved.")


@since(V2)
class Matrix(Shape):
    """How far each of a run's chapters has come."""

    id: PipelineRunId = Field(description="The run.")
    summary: ChapterSummary = Field(description="The same as in the run's progress.")
    chapters: list[ChapterProgress] = Field(description="One for each of the run's chapters, in order.")


class Standing(StrEnum):
    """The first of these that is true."""

    COMPLETED = "completed"
    """The place that the module writes is there, and not stale."""
    RECOVERABLE = "recoverable"
    """The run is paused, interrupted or failed, and its latest step is this one, which was suspended or failed."""
    PARTIAL = "partial"
    """The run has begun this step, and is still at it."""
    NEEDS_PERSON = "needs_person"
    """Its inputs are there and not stale, and it could be taken but for a gate."""
    NOT_STARTED = "not_started"
    """Anything else."""


class StepProgress(StepAt):
    """How one step module stands."""

    standing: Standing = Field(description="What the evidence shows.")
    current: Count = Field(description="`total` if it is completed, or else how many inputs are there and not stale.")
    total: Count = Field(description="One more than the places that it is made from.")
    ratio: float = Field(ge=0, le=1, description="`current` over `total`.")
    label: Name = Field(description="A few words for a person, and none from any artifact.")
    evidence: list[ArtifactId] = Field(description="What it wrote if it is completed, or else those inputs.")
    command: CommandKind | None = Field(
        default=None,
        description="What moves it on. If it is recoverable, the run's `resume`, `recover` or `retry`; if it needs a "
        "person, `approve`; otherwise nothing.",
    )


@since(V2)
class Inspection(Shape):
    """The step modules of the whole book, or of one chapter."""

    id: PipelineRunId = Field(description="The run.")
    steps: list[StepProgress] = Field(
        description="One for each place that a step makes there, in any order; so `candidates` only in a book that has "
        "an idea. Steps that repair or revise are not listed."
    )
