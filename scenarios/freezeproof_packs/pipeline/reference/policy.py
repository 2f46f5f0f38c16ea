"""The gates on costly work. Every step passes here before it begins. Nothing here does I/O."""

from collections import Counter
from functools import cached_property

from freezeproof_packs.pipeline.contracts.records import ArtifactType, GateKind, Policy, StepKind
from freezeproof_packs.pipeline.reference import director
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Question, Task
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.steps import MODULES


class Gatekeeper:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.policy = facts, facts.policy

    def limit(self, plan: Plan) -> Plan:
        stops = {task: self.question(task) for task in plan.tasks}
        asked = dict.fromkeys([*plan.questions, *filter(None, stops.values())])
        return Plan([task for task, stop in stops.items() if not stop], list(asked))

    def question(self, task: Task) -> Question | None:
        if task == self.facts.begun:
            return None
        replaced = self.facts.heads.get(MODULES[task.kind].target(task.chapter))
        return (
            self.recompute(replaced.stale_by if replaced else None) or self.wide_range(task) or self.model_calls(task)
        )

    def recompute(self, edit_id: str | None) -> Question | None:
        if self.policy and edit_id and self._stale_by[edit_id] > self.policy.max_recomputed:
            return self._unless_allowed(Question(GateKind.RECOMPUTE, edit_id))
        return None

    def wide_range(self, task: Task) -> Question | None:
        if self.policy and task.chapter and self._unfinished > self.policy.max_chapters:
            return self._unless_allowed(Question(GateKind.WIDE_RANGE, self._root_id))
        return None

    def model_calls(self, task: Task) -> Question | None:
        """An approval starts the count again, so the same question can be asked many times."""
        if self.policy and MODULES[task.kind].role and self.facts.model_calls >= self.policy.max_model_calls:
            return Question(GateKind.MODEL_CALLS, self._root_id)
        return None

    def _unless_allowed(self, question: Question) -> Question | None:
        return None if self.facts.allows(question) else question

    @cached_property
    def _stale_by(self) -> Counter[str | None]:
        return Counter(row.stale_by for row in self.facts.heads.values() if row.type is not ArtifactType.NOTE)

    @cached_property
    def _unfinished(self) -> int:
        return sum(not self.facts.fresh(slot) for slot in director.ends(self.facts))

    @property
    def _root_id(self) -> str:
        heads = self.facts.heads
        return str((heads.get(Slot(ArtifactType.PREMISE)) or heads[Slot(ArtifactType.IDEA)]).id)


def routed_role(policy: Policy | None, kind: StepKind) -> str | None:
    return next((route.role for route in policy.routes if route.step is kind), None) if policy else None
