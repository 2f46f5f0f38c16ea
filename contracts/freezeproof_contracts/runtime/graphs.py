"""Subgraphs, and the nodes of the fixed graph that a backend drives every plan through."""

from enum import StrEnum

from pydantic import Field

from freezeproof_contracts.runtime.steps import StepDefinition, SubgraphVersionId
from freezeproof_contracts.values import Count, Name, Record, Shape
from freezeproof_contracts.versions import V2, since


class Persistence(StrEnum):
    PER_INVOCATION = "per_invocation"
    """Each call begins afresh: its `memory` is the empty object."""
    PER_THREAD = "per_thread"
    """The calls of one run take turns. `memory` is the `outputs` of the last of them that completed, if any."""


@since(V2)
class SubgraphVersion(Record):
    """A plan that steps can call. It never changes, and no deployment changes how it remembers."""

    id: SubgraphVersionId = Field(description="The version's id.")
    name: Name = Field(description="The subgraph's name.")
    number: Count = Field(description="From 1, within the name.")
    steps: list[StepDefinition] = Field(description="Its plan.")
    persistence: Persistence = Field(description="What one call knows of those before it.")


class NodeFate(StrEnum):
    KEPT = "kept"
    """Runs go on from it, even if no new run reaches it."""
    RENAMED = "renamed"
    """Runs go on from the node `now`, and repeat nothing. Old checkpoints keep the old name."""
    REMOVED = "removed"
    """A run that stands there fails as `incompatible_build` when it would next move, and starts nothing."""


class NodeRule(Shape):
    """What a build does with a run whose latest checkpoint names a node."""

    node: Name = Field(description="The node's name, in this build or another.")
    fate: NodeFate = Field(description="What becomes of the run.")
    now: Name | None = Field(default=None, description="For `renamed`, a node that is `kept`.")
