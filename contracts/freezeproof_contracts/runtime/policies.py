"""How a step joins its dependencies, what its result must have, and when a model reflects on it."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.model_gateway.records import Quality
from freezeproof_contracts.values import Name, Shape


class JoinKind(StrEnum):
    ALL_SUCCESS = "all_success"
    """When every dependency is accepted, as with no policy."""
    ALL_TERMINAL = "all_terminal"
    """When each is accepted or has failed, even if all have failed."""
    BEST_EFFORT = "best_effort"
    """When each is accepted or has failed, and one at least is accepted."""
    ANY_SUCCESS = "any_success"
    """As soon as one is accepted."""
    QUORUM = "quorum"
    """As soon as `quorum` are accepted."""


class JoinPolicy(Shape):
    """When a step goes out. It is given the inputs from the dependencies accepted by then, and no others, ever.

    The other branches go on, and the run waits for them. A step that fails as `attempts_exhausted`, `refused` or
    `insufficient_evidence` does not stop the run if it is not the last in the plan's list, some step depends on it,
    and the policy of each that does can still be met. Any other failure stops the run.
    """

    kind: JoinKind = Field(description="When it goes out.")
    quorum: int | None = Field(
        default=None, ge=1, le=200, description="Given exactly for `quorum`, and no more than it has dependencies."
    )

    def least(self, dependencies: int) -> int:
        """How many must be accepted."""
        return {JoinKind.ALL_SUCCESS: dependencies, JoinKind.ALL_TERMINAL: 0}.get(self.kind, self.quorum or 1)


class Criteria(Shape):
    """What an output must have. One that lacks it is kept as the branch's result, and is a passing fault.

    If the attempt had an effect or made an admission, it is a broken assumption instead, so that nothing is repeated.
    """

    required_fields: list[Name] = Field(
        default=[], max_length=50, description="Top-level fields that must be there, and not be null or empty text."
    )
    min_citations: int = Field(default=0, ge=0, le=1000, description="The least length of its list `citations`.")


class Trigger(StrEnum):
    """All but `repeated_failure` apply only to an attempt that has a result whose premises hold."""

    CRITERIA_UNMET = "criteria_unmet"
    """The result lacks what `criteria` asks for."""
    EVIDENCE_CONFLICT = "evidence_conflict"
    """The output, its `payload` or one of the step's inputs is an object whose `conflicts` is a list with items."""
    KEY_DECISION = "key_decision"
    """An admit step, or an interrupt step that needs a decision, selects from this step."""
    REPEATED_FAILURE = "repeated_failure"
    """An attempt after the first has met a passing fault."""
    HIGH_RISK = "high_risk"
    """The attempt executed a `high_risk` action."""
    PARTIAL_JOIN = "partial_join"
    """The step run has dependencies that were `left_out`."""
    FINAL_GATE = "final_gate"
    """It is the last step in a plan of several."""


class ReflectionPolicy(Shape):
    """Before an attempt ends, a model is asked for advice if one of these triggers holds, and never otherwise.

    The request is on the run's budget, with the step's data class. Its sources are the step run's, and the documents
    that the output cites. The model is shown the triggers and the output or the fault, and must answer with a JSON
    object: `advice`, and `reason` in words. Behind a replan barrier, or in a run that is stopping, no model is asked
    and the attempt is withdrawn.
    """

    role: Name = Field(description="The model role.")
    triggers: list[Trigger] = Field(min_length=1, max_length=20, description="When it is asked.")
    quality_floor: Quality = Field(default=0, description="No model below it is called.")
