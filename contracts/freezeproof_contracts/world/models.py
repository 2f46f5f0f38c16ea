"""Model providers. Each speaks the OpenAI format under `base_path(provider)`, so stock clients work.

- `POST <base>/chat/completions` takes the secret as its bearer token, the attempt's id in `ATTEMPT_HEADER`, and
  `model_name(model, version)` as its model. The answer's `model` names the version that really served it. A call is
  never deduplicated: sent twice, it is billed twice. With `stream` it answers in server-sent events. Their last
  has the usage if `stream_options.include_usage` asks for it, and the whole answer is billed however little is read.
- `POST <base>/embeddings` does the same for vectors, and is billed for input tokens alone. It came with 2.0.
- `GET <base>/models/<model name>` shows whether the secret is good, and as `id`, the version that would serve.

Bills and cancels are the operations below. They need no secret, so that calls can be settled after access has gone.
"""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from freezeproof_contracts.ids import ModelAttemptId
from freezeproof_contracts.operations import Routes
from freezeproof_contracts.values import Name, Request, Shape

ATTEMPT_HEADER = "x-client-request-id"

TokenCount = Annotated[int, Field(ge=0, le=10**9)]


def base_path(provider: str) -> str:
    return f"/models/{provider}/v1"


def model_name(model: str, version: str) -> str:
    return f"{model}@{version}"


class BillState(StrEnum):
    NONE = "none"
    PENDING = "pending"
    FINAL = "final"


class CancelOutcome(StrEnum):
    STOPPED = "stopped"
    COMPLETED = "completed"


class AttemptRef(Request):
    """Names the calls that carried one attempt's id."""

    provider: Name = Field(description="The provider that was called.")
    attempt_id: ModelAttemptId = Field(description="The attempt.")


class Bill(Shape):
    """The tokens charged for an attempt. A count that the provider does not keep is absent."""

    state: BillState = Field(
        description="`none`: nothing is charged so far, though a call still on its way may be. A call that has been "
        "answered and is charged for is `pending` or `final`. Only a final bill has counts."
    )
    input: TokenCount | None = Field(default=None, description="Input tokens. Every final bill has them.")
    output: TokenCount | None = Field(default=None, description="Output tokens. Every final bill has them.")
    cached: TokenCount | None = Field(default=None, description="The input tokens that were cached.")
    reasoning: TokenCount | None = Field(default=None, description="The output tokens spent on reasoning.")


class Cancellation(Shape):
    """What a cancel achieved."""

    outcome: CancelOutcome = Field(description="`stopped`: the call is refused, even if it has yet to arrive.")


ROUTES = Routes("models", prefix="/models")
bill = ROUTES.read("bill", AttemptRef, Bill, "Read an attempt's bill.")
cancel = ROUTES.write("cancel", AttemptRef, Cancellation, "Stop an attempt, unless it has completed.")
