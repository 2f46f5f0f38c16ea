"""Which stored runs this build resumes. A run keeps, as its `schema_version`, the format in which it began."""

from freezeproof_contracts.runtime.graphs import NodeFate, NodeRule
from freezeproof_contracts.runtime.steps import DelegatedTask, PlannedTask
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.runtime.store import CheckpointRow, PlanRow, RunRow

FIRST = 1
_TASK_CLASSES = (*map(str, PlannedTask), "plan", "subgraph")
_LATER_NAMES = {"interrupt": "ask", "delegated": "outsource"}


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
    if run.schema_version not in readable(ctx, db):
        return False
    latest = db.find(CheckpointRow, run_id=run.id, number=run.checkpoints) if ctx.speaks(V2) else None
    return all(has_node(ctx, node) for node in (latest.nodes or [] if latest else []))


def node_for(ctx: Context, task_class: str) -> str:
    """The fixed graph has a node for each class of task."""
    return task_class if own(ctx) == FIRST else _LATER_NAMES.get(task_class, task_class)


def node_rules(ctx: Context) -> list[NodeRule]:
    """The rehearsal renames one node, and replaces another. The first build knows both names, for a rollback."""
    kept = [NodeRule(node=node_for(ctx, each), fate=NodeFate.KEPT) for each in _TASK_CLASSES]
    if own(ctx) == FIRST:
        return [*kept, *(NodeRule(node=later, fate=NodeFate.RENAMED, now=now) for now, later in _LATER_NAMES.items())]
    renamed = NodeRule(node="interrupt", fate=NodeFate.RENAMED, now=node_for(ctx, "interrupt"))
    return [*kept, renamed, NodeRule(node="delegated", fate=NodeFate.REMOVED)]


def has_node(ctx: Context, node: str) -> bool:
    return any(rule.node == node and rule.fate is not NodeFate.REMOVED for rule in node_rules(ctx))
