"""What the controller made of an attempt: its action's evaluation, a model's advice, and the step's acceptance."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.ids import ModelRequestId
from freezeproof_contracts.runtime.policies import Trigger
from freezeproof_contracts.runtime.steps import Acceptance
from freezeproof_contracts.values import Hash, Name, Shape, Text, Timestamp
from freezeproof_contracts.versions import V2, since


class ActionVerdict(StrEnum):
    SUCCEEDED = "succeeded"
    """It gave a result whose premises hold, and which meets the step's criteria."""
    UNMET = "unmet"
    """Its result lacks what the step's criteria ask for."""
    STALE = "stale"
    """A premise of its result had moved."""
    FAILED = "failed"
    """It gave no result, or one without the receipt that it needs."""
    WITHDRAWN = "withdrawn"
    """It was withdrawn before a result or a fault of it counted. What it did is in the step run's `effects`."""


@since(V2)
class ActionEvaluation(Shape):
    """The judgement of an attempt's action, by rule and with no model. It never changes."""

    id: Name = Field(description="The evaluation's id.")
    verdict: ActionVerdict = Field(description="What came of the action.")
    output_hash: Hash | None = Field(default=None, description="That of the result, if there is one.")
    unmet: list[Name] = Field(description="For `unmet`, the required fields that it lacks, and `citations` if too few.")


class ReflectionAdvice(StrEnum):
    """It can hold a result back, and never let one through."""

    PROCEED = "proceed"
    """The attempt ends as it would have with no reflection."""
    RETRY = "retry"
    """As a passing fault, within the step's attempts. After an effect or an admission it counts as `replan`."""
    REPLAN = "replan"
    """As a broken assumption."""
    ABSTAIN = "abstain"
    """The step fails as `insufficient_evidence`."""


@since(V2)
class Reflection(Shape):
    """A model's advice on one attempt."""

    triggers: list[Trigger] = Field(description="Those of the step's triggers that held.")
    model_request_id: ModelRequestId | None = Field(default=None, description="The request, unless it was refused.")
    advice: ReflectionAdvice | None = Field(
        default=None, description="Absent if no model gave a usable answer, which counts as `replan`."
    )
    reason: Text | None = Field(default=None, description="The model's reason.")


@since(V2)
class StepAcceptance(Shape):
    """Whether an attempt counts for its step. It never changes."""

    accepted: bool = Field(description="True exactly for a step run that is `accepted`.")
    policy: Acceptance = Field(description="The step's `acceptance`.")
    evaluation_id: Name = Field(description="The evaluation on which it rests. Only `succeeded` can be accepted.")
    decided_at: Timestamp = Field(description="When.")
