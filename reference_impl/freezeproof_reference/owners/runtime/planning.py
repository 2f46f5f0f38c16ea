"""How a run gets its plans: the first, a draft behind the barrier, and that draft's activation."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.runtime.records import PLAN_HASH, PlanState
from freezeproof_contracts.runtime.steps import PlanTask, StepDefinition
from freezeproof_reference.owners.runtime import control
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import PlanRow, StepRow
from freezeproof_reference.owners.runtime.turns import Planned


def add_first_plan(c: Control, steps: Sequence[StepDefinition], **fields: Any) -> None:
    plan = PlanRow(
        id=c.run.active_plan_version_id,
        run_id=c.run.id,
        number=1,
        status=PlanState.ACTIVATED,
        steps=steps,
        plan_hash=c.ctx.hash(PLAN_HASH, {"steps": steps}),
        document_version_ids=c.run.document_version_ids,
        activated_at=c.stamp,
        **fields,
    )
    control.add_first_attempts(c.db, c.db.add(plan))


def add_draft(c: Control, steps: Sequence[StepDefinition], **fields: Any) -> PlanRow:
    draft = PlanRow(
        run_id=c.run.id,
        number=c.plan.number + 1,
        status=PlanState.DRAFT,
        steps=steps,
        plan_hash=c.ctx.hash(PLAN_HASH, {"steps": steps}),
        previous_version_id=c.plan.id,
        **fields,
    )
    c.db.add(draft)
    control.raise_barrier(c)
    return draft


def activate(c: Control, draft: PlanRow) -> None:
    c.plan.status, c.plan.superseded_at = PlanState.SUPERSEDED, c.stamp
    draft.status, draft.activated_at = PlanState.ACTIVATED, c.stamp
    c.plan, c.run.active_plan_version_id, c.run.barrier = draft, draft.id, False
    c.run.document_version_ids = draft.document_version_ids
    control.add_first_attempts(c.db, draft)


def adopt(c: Control, step: StepRow, planned: Planned) -> None:
    """Replan with what a plan step was given by its model."""
    task = c.definition(step).task
    assert isinstance(task, PlanTask)
    draft = add_draft(
        c,
        planned.steps,
        reason=f"{step.step} planned it",
        document_version_ids=c.plan.document_version_ids,
        expected_domain_version=planned.domain_version,
        planner_role=task.role,
        planner_step_run_id=step.id,
        sources=step.sources,
    )
    if task.activate:
        activate(c, draft)
