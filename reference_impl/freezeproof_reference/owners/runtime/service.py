"""The runtime's operations on runs and plans."""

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
    FailureClass,
    PlanState,
    PlanVersion,
    RunState,
)
from freezeproof_contracts.runtime.steps import StepDefinition, SubgraphTask
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
    Unit,
    require_not_barred,
    same_hash,
)
from freezeproof_reference.kit.store import new_id
from freezeproof_reference.owners.runtime import (
    control,
    erasure,
    formats,
    gates,
    lineage,
    planning,
    premises,
    reads,
    rules,
    subgraphs,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import PlanRow, RunRow

handles = Handlers()
STARTS = Key(RunRow, same_hash(START_HASH, "command_hash"), per=("principal",))
REPLANS = Key(PlanRow, same_hash(REPLAN_HASH, "command_hash"), per=("run_id",))


@handles(runtime.start_run)
def start_run(ctx: Context, command: runtime.StartRun) -> AgentRun:
    with ctx.read() as db:
        if not (earlier := STARTS.replayed(db, command, principal=ctx.principal)):
            require_runnable(ctx, db, command.steps)
    if earlier:
        replayed = AgentRun.model_validate(earlier)
        return reads.as_reply(ctx, replayed.matter_id, replayed) if replayed.outcome else replayed
    domain_version = domain_version_with(ctx, command.matter_id, command.document_version_ids)
    allow = gates.require_allow(ctx, command.matter_id)
    behind = erasure.behind(ctx, lineage.named_in(command.steps))
    require_not_barred(ctx, [*sources_named(command), *behind])
    with ctx.write(erasure.STARTING) as db:  # One lock for the tenant, since the backlog is counted under it.
        if earlier := STARTS.replayed(db, command, principal=ctx.principal):
            return AgentRun.model_validate(earlier)
        run = create_run(ctx, db, command, allow, domain_version)
        if behind:
            erasure.accept(Control(ctx, db, db.get(RunRow, run.id)), behind)
        return run


def sources_named(command: runtime.StartRun) -> list[VersionId]:
    return [*command.document_version_ids, *lineage.named_in(command.steps), *lineage.cited_in(command.input)]


def require_runnable(ctx: Context, db: Unit, steps: Sequence[StepDefinition]) -> None:
    rules.require_sound_plan(steps)
    if ctx.speaks(V2):
        rules.require_reviewable(steps)
    for step in steps:
        if isinstance(step.task, SubgraphTask):
            subgraphs.require_callable(db, step)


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
    c = Control(ctx, db, row)
    erasure.accept(c, sources_named(command))
    planning.add_first_plan(c, command.steps, expected_domain_version=domain_version)
    return AgentRun.model_validate(row)


@handles(runtime.replan)
def replan(ctx: Context, command: runtime.Replan) -> PlanVersion:
    with ctx.read() as db:
        row = db.get(RunRow, command.run_id)
        if earlier := REPLANS.replayed(db, command):
            return PlanVersion.model_validate(earlier)
        require_runnable(ctx, db, command.steps)
    documents = row.document_version_ids if command.document_version_ids is None else command.document_version_ids
    domain_version = domain_version_with(ctx, row.matter_id, documents)
    gates.require_allow(ctx, row.matter_id)
    behind = erasure.behind(ctx, lineage.named_in(command.steps))
    require_not_barred(ctx, [*documents, *behind])
    with ctx.write(row.root_id) as db:
        c = Control(ctx, db, db.get(RunRow, row.id))
        if not (earlier := REPLANS.replayed(db, command)):
            erasure.accept(c, behind)
        return PlanVersion.model_validate(earlier or draft_plan(c, command, documents, domain_version))


def draft_plan(c: Control, command: runtime.Replan, documents: list[VersionId], domain_version: int) -> PlanVersion:
    rules.require_going_on(c.run)
    rules.require_own_plan(c.run)
    if c.db.find(PlanRow, run_id=c.run.id, status=PlanState.DRAFT):
        raise WRONG_STATE("the run has a draft already; edit or activate that")
    erasure.accept(c, [*documents, *lineage.named_in(command.steps)])
    draft = planning.add_draft(
        c,
        command.steps,
        idempotency_key=command.idempotency_key,
        command_hash=c.ctx.hash(REPLAN_HASH, command),
        reason=command.reason,
        document_version_ids=documents,
        expected_domain_version=domain_version,
    )
    control.advance(c)
    return PlanVersion.model_validate(draft)


def run_to_plan_for(ctx: Context, plan_id: str) -> RunRow:
    with ctx.read() as db:
        row = db.get(RunRow, db.get(PlanRow, plan_id).run_id)
    gates.require_allow(ctx, row.matter_id)
    return row


@handles(runtime.edit_plan)
def edit_plan(ctx: Context, edit: runtime.EditPlan) -> PlanVersion:
    row = run_to_plan_for(ctx, edit.plan_version_id)
    behind = erasure.behind(ctx, lineage.named_in(edit.steps))
    require_not_barred(ctx, behind)
    with ctx.write(row.root_id) as db:
        c, plan = Control(ctx, db, db.get(RunRow, row.id)), db.get(PlanRow, edit.plan_version_id)
        rules.require_draft(plan)
        rules.require_going_on(c.run)
        require_runnable(ctx, db, edit.steps)
        if not PLAN_HASH.matches(plan.plan_hash, edit):
            erasure.accept(c, [*lineage.named_in(edit.steps), *behind])
            plan.steps, plan.plan_hash = edit.steps, ctx.hash(PLAN_HASH, edit)
            plan.planner_attempt += 1
            db.session.flush()
        return PlanVersion.model_validate(plan)


@handles(runtime.activate_plan)
def activate_plan(ctx: Context, ref: runtime.PlanRef) -> PlanVersion:
    row = run_to_plan_for(ctx, ref.plan_version_id)
    with ctx.write(row.root_id) as db:
        plan = db.get(PlanRow, ref.plan_version_id)
        if plan.status is PlanState.SUPERSEDED:
            raise WRONG_STATE("the plan is superseded; replan instead")
        if plan.status is PlanState.DRAFT:
            switch_to(ctx, db, plan)
        activated = PlanVersion.model_validate(plan)
    return reads.as_reply(ctx, row.matter_id, activated)


def switch_to(ctx: Context, db: Unit, plan: PlanRow) -> None:
    c = Control(ctx, db, db.get(RunRow, plan.run_id))
    rules.require_going_on(c.run)
    planning.activate(c, plan)
    control.advance(c)


@handles(runtime.cancel_run)
def cancel_run(ctx: Context, ref: runtime.RunRef) -> AgentRun:
    with ctx.read() as db:
        lock = db.get(RunRow, ref.run_id).root_id
    with ctx.write(lock) as db:
        c = Control(ctx, db, db.get(RunRow, ref.run_id))
        if c.run.stop_reason is not FailureClass.CANCELLED:
            rules.require_cancellable(c.run)
            control.stop(c, FailureClass.CANCELLED)
            control.advance(c)
        cancelled = AgentRun.model_validate(c.run)
    return reads.as_reply(ctx, cancelled.matter_id, cancelled)
