"""The values in which step modules say what a chapter needs. Nothing here does I/O."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from freezeproof_packs.pipeline.contracts.records import ArtifactType, GateKind, Policy, StepAt, StepKind
from freezeproof_packs.pipeline.reference import layout
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.store import ArtifactRow, StepRow


class Question(NamedTuple):
    """What a gate asks."""

    kind: GateKind
    artifact_id: str


@dataclass(frozen=True)
class Task:
    """A step that could run now. Two are equal only if they read and replace the same versions."""

    kind: StepKind
    chapter: int
    source_ids: tuple[str, ...]
    replaces_id: str | None

    @classmethod
    def of(cls, step: StepRow) -> "Task":
        return cls(step.kind, step.chapter, tuple(step.source_ids), step.replaces_id)

    @property
    def at(self) -> StepAt:
        return StepAt(step=self.kind, chapter=self.chapter)


@dataclass(frozen=True)
class Facts:
    """All that decides what a run does next. Its earlier steps matter only to the policy."""

    heads: Heads
    chapters: range
    approvals: Collection[ArtifactType] = ()
    approved: Collection[Question] = ()
    repaired: Collection[int] = ()
    """The chapters that have had their automatic repair."""
    directed: bool = False
    policy: Policy | None = None
    model_calls: int = 0
    begun: Task | None = None

    def inputs(self, slot: Slot) -> tuple[Slot, ...]:
        return layout.inputs_in(self.heads, slot, self.directed)

    def fresh(self, slot: Slot) -> ArtifactRow | None:
        head = self.heads.get(slot)
        return head if head and not head.stale else None

    def allows(self, question: Question) -> bool:
        return question in self.approved


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    """The next one first."""
    questions: list[Question]
