"""The runtime's operations on runs and plans, and its reads."""

from collections.abc import Sequence

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.problems import BACKLOG_FULL, WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.operations import INVALID_PLAN, REPLAN_HASH, START_HASH
from freezeproof_contracts.runtime.records import (
    ENDED,
    PLAN_HASH,
    AgentRun,
    Compatibility,
    FailureClass,
    PlanState,
    PlanVersion,
    RunState,
)
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    same_hash,
)
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime import control, formats, gates, premises, rules
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import CheckpointRow, InterruptRow, PlanRow, RunRow, StepRow

handles = Handlers()
STARTS = Key(RunRow, same_hash(START_HASH, "command_hash"), per=("principal",))
REPLANS = Key(PlanRow, same_hash(REPLAN_HASH, "command_hash"), per=("run_id",))


@handles(runtime.start_run)
def start_run(ctx: Context, command: runtime.StartRun) -> AgentRun:
    with ctx.read() as db:
        if earlier := STARTS.replayed(db, command, principal=ctx.principal):
            return AgentRun.model_validate(earlier)
    require_runnable(ctx, command.steps)
    domain_version = domain_version_with(ctx, command.matter_id, command.document_version_ids)
    allow = gates.require_allow(ctx, command.matter_id)
    with ctx.write("start") as db:  # One lock for the tenant, since the backlog is counted under it.
        earlier = STARTS.replayed(db, command, principal=ctx.principal)
        return AgentRun.model_validate(earlier or create_run(ctx, db, command, allow, domain_version))


def require_runnable(ctx: Context, steps: Sequence[StepDefinition]) -> None:
    rules.require_sound_plan(steps)
    if ctx.speaks(V2):
        rules.require_reviewable(steps)


def domain_version_with(ctx: Context, matter_id: MatterId, documents: list[VersionId]) -> int:
    """The version is read first, so that a document which is replaced later always shows as a higher one."""
    version = ctx.call(domain.matter(matter_id=matter_id)).domain_version
    if documents and not premises.current_documents(ctx, matter_id).issuperset(documents):
        raise INVALID_PLAN("it names something that is not a current document version in this matter")
    return version


def require_room(ctx: Context, db: Unit) -> None:
    if db.count(RunRow, RunRow.state.not_in(sorted(ENDED))) >= ctx.limits.backlog:
        raise BACKLOG_FULL("too many runs have not ended", retry_after_seconds=ctx.limits.retry_seconds)


def create_run(
    ctx: Context, db: Unit, command: runtime.StartRun, allow: AuthorizationDecision, domain_version: int
) -> AgentRun:
    require_room(ctx, db)
    row = db.add(
        RunRow(
            **command.model_dump(exclude={"steps"}),
            command_hash=ctx.hash(START_HASH, command),
            state=RunState.CREATED,
            active_plan_version_id=new_id(),
            principal=ctx.principal,
            authorization_id=allow.id,
            security_epoch=allow.epoch,
            trace_id=ctx.trace.trace_id,
            due_at=db.now,
        )
    )
    row.schema_version = formats.own(ctx)
    plan = PlanRow(
        id=row.active_plan_version_id,
        run_id=row.id,
        number=1,
        status=PlanState.ACTIVATED,
        steps=command.steps,
        plan_hash=ctx.hash(PLAN_HASH, command),
        document_version_ids=command.document_version_ids,
        expected_domain_version=domain_version,
    )
    control.add_first_attempts(db, db.add(plan))
    return AgentRun.model_validate(row)


@handles(runtime.replan)
def replan(ctx: Context, command: runtime.Replan) -> PlanVersion:
    with ctx.read() as db:
        row = db.get(RunRow, command.run_id)
        if earlier := REPLANS.replayed(db, command):
            return PlanVersion.model_validate(earlier)
    require_runnable(ctx, command.steps)
    documents = row.document_version_ids if command.document_version_ids is None else command.document_version_ids
    domain_version = domain_version_with(ctx, row.matter_id, documents)
    gates.require_allow(ctx, row.matter_id)
    with ctx.write(row.id) as db:
        c = Control(ctx, db, db.get(RunRow, row.id))
        earlier = REPLANS.replayed(db, command)
        return PlanVersion.model_validate(earlier or draft_plan(c, command, documents, domain_version))


def draft_plan(c: Control, command: runtime.Replan, documents: list[VersionId], domain_version: int) -> PlanVersion:
    rules.require_going_on(c.run)
    if c.db.find(PlanRow, run_id=c.run.id, status=PlanState.DRAFT):
        raise WRONG_STATE("the run has a draft already; edit or activate that")
    draft = PlanRow(
        run_id=c.run.id,
        idempotency_key=command.idempotency_key,
        command_hash=c.ctx.hash(REPLAN_HASH, command),
        number=c.plan.number + 1,
        status=PlanState.DRAFT,
        steps=command.steps,
        plan_hash=c.ctx.hash(PLAN_HASH, command),
        previous_version_id=c.plan.id,
        reason=command.reason,
        document_version_ids=documents,
        expected_domain_version=domain_version,
    )
    c.db.add(draft)
    control.raise_barrier(c)
    control.advance(c)
    return PlanVersion.model_validate(draft)


def run_to_plan_for(ctx: Context, plan_id: str) -> RunRow:
    with ctx.read() as db:
        row = db.get(RunRow, db.get(PlanRow, plan_id).run_id)
    gates.require_allow(ctx, row.matter_id)
    return row


@handles(runtime.edit_plan)
def edit_plan(ctx: Context, edit: runtime.EditPlan) -> PlanVersion:
    with ctx.write(run_to_plan_for(ctx, edit.plan_version_id).id) as db:
        plan = db.get(PlanRow, edit.plan_version_id)
        rules.require_draft(plan)
        rules.require_going_on(db.get(RunRow, plan.run_id))
        require_runnable(ctx, edit.steps)
        if not PLAN_HASH.matches(plan.plan_hash, edit):
            plan.steps, plan.plan_hash = edit.steps, ctx.hash(PLAN_HASH, edit)
            plan.planner_attempt += 1
            db.session.flush()
        return PlanVersion.model_validate(plan)


@handles(runtime.activate_plan)
def activate_plan(ctx: Context, ref: runtime.PlanRef) -> PlanVersion:
    with ctx.write(run_to_plan_for(ctx, ref.plan_version_id).id) as db:
        plan = db.get(PlanRow, ref.plan_version_id)
        if plan.status is PlanState.SUPERSEDED:
            raise WRONG_STATE("the plan is superseded; replan instead")
        if plan.status is PlanState.DRAFT:
            switch_to(ctx, db, plan)
        return PlanVersion.model_validate(plan)


def switch_to(ctx: Context, db: Unit, plan: PlanRow) -> None:
    row = db.get(RunRow, plan.run_id)
    rules.require_going_on(row)
    db.get(PlanRow, row.active_plan_version_id).status = PlanState.SUPERSEDED
    plan.status = PlanState.ACTIVATED
    row.active_plan_version_id, row.document_version_ids, row.barrier = plan.id, plan.document_version_ids, False
    control.add_first_attempts(db, plan)
    control.advance(Control(ctx, db, row))


@handles(runtime.cancel_run)
def cancel_run(ctx: Context, ref: runtime.RunRef) -> AgentRun:
    with ctx.write(ref.run_id) as db:
        c = Control(ctx, db, db.get(RunRow, ref.run_id))
        if c.run.stop_reason is not FailureClass.CANCELLED:
            rules.require_cancellable(c.run)
            control.stop(c, FailureClass.CANCELLED)
            control.advance(c)
        return AgentRun.model_validate(c.run)


@handles(runtime.compatibility)
def compatibility(ctx: Context, query: runtime.CompatibilityQuery) -> Compatibility:
    with ctx.read() as db:
        return Compatibility(checkpoint_versions=formats.readable(ctx, db))


handles.read(runtime.run, RunRow)
handles.page(runtime.runs, RunRow)
handles.page(runtime.plans, PlanRow, within=RunRow)
handles.page(runtime.steps, StepRow, within=RunRow)
handles.page(runtime.interrupts, InterruptRow, within=RunRow)
handles.page(runtime.checkpoints, CheckpointRow, within=RunRow)
