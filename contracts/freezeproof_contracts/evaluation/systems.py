"""The systems that evaluation can run for itself, and how what they do becomes a sample."""

from typing import Annotated, Literal

from pydantic import Field

from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.values import JsonObject, Name, Seconds, Shape
from freezeproof_contracts.world.index import View

Cost = Annotated[str, Field(pattern=r"^[0-9]{1,12}(\.[0-9]{1,12})?$")]


class RuntimeSystem(Shape):
    """One run of the runtime for each case, and one case at a time. A crash starts no second run for a case.

    The run's `input` is `{"text": <the case's input>, "seed": <the seed>}`, its documents are the case's materials in
    the matter, and its `invocation_id` is `evaluation/<the evaluation run's id>`. If the configuration has a budget,
    the run's `budget_limit` is what the earlier cases have left of it.

    The sample has `failed` unless the run completed. Its `answer` is the `text` of the final step's output, and its
    `citations` are the documents in that output's `citations`. Its `evidence` is the documents that any step retrieved.
    Each executed action that is not read-only is an effect, named `<tool>/<operation>/<target>` and cut to 190
    characters; one with other parameters than the first of that name has `#2`, `#3` and so on added. `cost` is what the
    run's budget has spent, once nothing is reserved. `latency_ms` is from the run's creation to its end. `retries`
    counts the step runs that are no first attempt. `manual_seconds` is how long its interrupts were open, and is
    unknown if an action needed an approval. `models` has each model that answered on the run's budget, once.
    """

    type: Literal["runtime"] = Field(description="The kind of system.")
    matter_id: MatterId = Field(description="The matter in which it runs.")
    start: JsonObject = Field(
        description="The other fields of `runtime.start_run`, such as `steps`. They are part of the runtime profile."
    )
    timeout_seconds: Seconds = Field(
        default=3600,
        description="A run that is older, and has not ended, is cancelled. A cost that is still reserved then is "
        "unknown.",
    )


class SearchSystem(Shape):
    """One readiness decision and one retrieval of knowledge for each case, whose input is the query.

    The scope is the case's materials in the matter or, with none, the whole matter. The sample's `answer` is the
    excerpts, best first and joined by a blank line, and its `evidence` is their documents. It has `failed` if a view
    could not be reached or the index is corrupt. A decision that is blocked for any other cause gives no sample: the
    case is `system_refused`. `latency_ms` is the time of both calls, and `retries` and `manual_seconds` are 0.
    """

    type: Literal["search"] = Field(description="The kind of system.")
    matter_id: MatterId = Field(description="The matter that is searched.")
    profile: Name = Field(default="default", description="The serving pointer whose generation is searched.")
    views: list[View] = Field(default=[View.KEYWORD], min_length=1, max_length=8, description="The required views.")
    limit: int = Field(default=5, ge=1, le=100, description="The most candidates.")
    price: Cost = Field(description="The cost of one search. No owner meters an index, so this is the caller's word.")


System = Annotated[RuntimeSystem | SearchSystem, Field(discriminator="type")]
