"""Advice on what to do next. The owner lists the facts, a model judges them, and the owner keeps what is safe."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.values import Count, Name, Record, Shape
from freezeproof_contracts.versions import V2, since
from freezeproof_packs.pipeline.contracts.records import (
    AnalysisId,
    ArtifactId,
    CommandKind,
    NextAction,
    PipelineRunId,
    Place,
    Status,
    StepAt,
    StepId,
)

_MOST = 5000


class AnalysisState(StrEnum):
    QUEUED = "queued"
    DONE = "done"
    FAILED = "failed"


class Extent(StrEnum):
    WORDING = "wording"
    """The edit leaves the story as it was."""
    STORY = "story"
    """It changes what happens, or why."""


@since(V2)
class Workspace(Shape):
    """The facts about a run and its book, with no judgement. Notes are left out, and lists of places have no order."""

    id: PipelineRunId = Field(description="The run.")
    status: Status = Field(description="As in its progress.")
    missing: list[Place] = Field(description="The places that the run has yet to make, and that have no head.")
    stale: list[Place] = Field(description="The book's heads that are stale.")
    protected: list[Place] = Field(description="The book's heads that are protected.")
    recoverable: StepId | None = Field(
        default=None, description="If the run is paused, interrupted or failed, the step at which it stopped."
    )
    possible: list[StepAt] = Field(description="The steps that no gate stops, in the order in which workers take them.")
    commands: list[CommandKind] = Field(
        description="That of the run's `next_action`, if it has one, and then `cancel` unless the run is cancelled."
    )


@since(V2)
class Advice(Shape):
    """What the role `analyst` must answer. The last five fields matter only for an edit."""

    explanation: str = Field(max_length=2000, pattern=r"^[^\x00]*$", description="Why, for a person.")
    command: CommandKind | None = Field(default=None, description="The command to send, if any.")
    step: StepAt | None = Field(default=None, description="The step to take, if any.")
    extent: Extent = Field(default=Extent.STORY, description="How deep the edit goes.")
    affected: list[Place] = Field(default=[], max_length=_MOST, description="What a person should look at again.")
    lost_payoffs: list[Count] = Field(
        default=[], max_length=_MOST, description="The numbers of the payoffs whose foreshadowing the edit removed."
    )
    safe_to_continue: bool = Field(default=False, description="Whether the run may go on as it is.")
    requires_approval: bool = Field(default=False, description="Whether a person should decide first.")


class Impact(Shape):
    """What an edit touches, and the least that mends it."""

    extent: Extent = Field(description="As the model says.")
    affected: list[Place] = Field(
        description="Each once, in any order. Every stale head that depends on the edited place, notes aside, whatever "
        "the model says. The other heads that it names, but not the edited one; and for an edit within a chapter, only "
        "those of that chapter or a later one. "
        "And for each lost payoff, `payoffs` and the task sheet of the book's chapter that fulfils it."
    )
    lost_payoffs: list[Count] = Field(description="Those that the model names and the book's payoffs have, ascending.")
    repair_path: list[StepAt] = Field(
        description="The steps that make the stale places among `affected` again, as far as this run needs them. Each "
        "comes after those that make its inputs."
    )
    requires_approval: bool = Field(
        description="True if the model says so, if the path replaces protected text, or if the edit needs a "
        "`recompute` gate that has not been approved."
    )
    safe_to_continue: bool = Field(
        description="True only if the model says so, no approval is required and no payoff is lost."
    )


class Findings(Shape):
    """A model's advice, cut down to what the facts allowed when its answer was saved."""

    workspace: Workspace = Field(description="Those facts.")
    explanation: str = Field(max_length=2000, description="The model's own words.")
    recommended: NextAction = Field(
        description="The model's command and step, with the oldest open gate if the command is `approve` or `confirm`. "
        "If the model is overruled, the run's `next_action`."
    )
    overruled: bool = Field(
        description="Whether the model named a command that is not among `commands`, or none where the run's "
        "`next_action` has one, or a step that is not `possible`."
    )
    impact: Impact | None = Field(default=None, description="In the analysis of an edit.")


@since(V2)
class Analysis(Record):
    """A question about a run, which a worker puts to a model. It changes nothing in the run or the book."""

    id: AnalysisId = Field(description="The analysis's id.")
    run_id: PipelineRunId = Field(description="The run.")
    edit_id: ArtifactId | None = Field(default=None, description="The edit that it is about, if any.")
    state: AnalysisState = Field(description="`queued` until it ends. If its worker dies, another takes it up unasked.")
    findings: Findings | None = Field(default=None, description="Once it is done.")
    failure: Name | None = Field(
        default=None, description="A code for why it failed. No advice is made up in the model's place."
    )

    def disagreements(self) -> dict[str, str]:
        found = {}
        if (self.findings is None) == (self.state is AnalysisState.DONE):
            found["findings"] = "is present exactly when the analysis is done"
        if (self.failure is None) == (self.state is AnalysisState.FAILED):
            found["failure"] = "is present exactly when the analysis failed"
        return found
