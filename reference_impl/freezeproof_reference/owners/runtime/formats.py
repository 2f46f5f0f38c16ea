"""Which stored runs this build resumes. A run keeps, as its `schema_version`, the format in which it began."""

from freezeproof_contracts.runtime.steps import DelegatedTask
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.runtime.store import PlanRow, RunRow

FIRST = 1


def own(ctx: Context) -> int:
    return ctx.backend.build.checkpoint_format


def readable(ctx: Context, db: Unit) -> list[int]:
    """Only the rehearsal has a later format. It gives up the first for a tenant whose old runs use outside workers.

    That stands for a change which some stored runs cannot survive, so that stopping them is rehearsed too.
    """
    if own(ctx) == FIRST:
        return [FIRST]
    old = db.select(RunRow, schema_version=FIRST).with_only_columns(RunRow.id)
    steps = (step for plan in db.all(PlanRow, PlanRow.run_id.in_(old), number=1) for step in plan.steps)
    return [own(ctx)] if any(isinstance(step.task, DelegatedTask) for step in steps) else [FIRST, own(ctx)]


def can_resume(ctx: Context, db: Unit, run: RunRow) -> bool:
    return run.schema_version in readable(ctx, db)
