"""Subgraphs: their registry, and the child run that a step starts for one."""

from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.bounds import call_fault, subgraph_fault
from freezeproof_contracts.runtime.graphs import Persistence, SubgraphVersion
from freezeproof_contracts.runtime.operations import INVALID_PLAN, SUBGRAPH_HASH
from freezeproof_contracts.runtime.records import RunState
from freezeproof_contracts.runtime.steps import MEMORY, StepDefinition, SubgraphTask
from freezeproof_reference.kit import Context, Handlers, Key, Unit, same_hash
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime import control, planning, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import Object, RunRow, StepRow, SubgraphRow

handles = Handlers()
REGISTRATIONS = Key(SubgraphRow, same_hash(SUBGRAPH_HASH, "command_hash"))
_INHERITED = ("matter_id", "agent_version_id", "budget_limit", "budget_id", "answer_policy", "principal", "trace_id")


@handles(runtime.register_subgraph)
def register_subgraph(ctx: Context, command: runtime.RegisterSubgraph) -> SubgraphVersion:
    with ctx.write("subgraphs") as db:
        if earlier := REGISTRATIONS.replayed(db, command):
            return SubgraphVersion.model_validate(earlier)
        rules.require_sound_plan(command.steps)
        if fault := subgraph_fault(command.steps):
            raise INVALID_PLAN(fault)
        number = db.count(SubgraphRow, name=command.name) + 1
        row = SubgraphRow(**dict(command), command_hash=ctx.hash(SUBGRAPH_HASH, command), number=number)
        return SubgraphVersion.model_validate(db.add(row))


def require_callable(db: Unit, caller: StepDefinition) -> None:
    assert isinstance(caller.task, SubgraphTask)
    called = db.find(SubgraphRow, id=caller.task.subgraph_version_id)
    if fault := call_fault(caller, called.steps) if called else f"{caller.name} calls an unknown subgraph":
        raise INVALID_PLAN(fault)


def start_child(c: Control, step: StepRow) -> RunRow | None:
    """None if its input would nest too deeply."""
    task = c.definition(step).task
    assert isinstance(task, SubgraphTask)
    called = c.db.get(SubgraphRow, task.subgraph_version_id)
    last = remembered_call(c, called)
    memory: Object = dict(last.outcome.outputs) if last and last.outcome else {}
    given = {**(step.inputs or {}), MEMORY: memory}
    if not rules.fits_the_contract(given):
        return None
    child = RunRow(
        **inheritance(c),
        idempotency_key=new_id(),
        command_hash=step.input_hash,
        document_version_ids=c.plan.document_version_ids,
        input=given,
        state=RunState.CREATED,
        active_plan_version_id=new_id(),
        authorization_id=step.refs.authorization_id,
        security_epoch=step.refs.security_epoch,
        parent_run_id=c.run.id,
        parent_step_run_id=step.id,
        subgraph_version_id=called.id,
    )
    below = Control(c.ctx, c.db, c.db.add(child))
    child.schema_version = c.run.schema_version
    remembered = c.db.get(StepRow, last.parent_step_run_id or "").sources if last else None
    sources = list(dict.fromkeys([*(step.sources or []), *(remembered or [])]))
    planning.add_first_plan(
        below, called.steps, expected_domain_version=c.plan.expected_domain_version, sources=sources
    )
    control.advance(below)
    return child


def inheritance(c: Control) -> dict[str, object]:
    return {name: getattr(c.run, name) for name in _INHERITED}


def remembered_call(c: Control, called: SubgraphRow) -> RunRow | None:
    if called.persistence is Persistence.PER_INVOCATION:
        return None
    return c.db.find(RunRow, parent_run_id=c.run.id, subgraph_version_id=called.id, state=RunState.COMPLETED)


handles.page(runtime.subgraphs, SubgraphRow, authorized=True)
