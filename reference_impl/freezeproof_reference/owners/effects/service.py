"""The operations of effects."""

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.operations import ActionProposal
from freezeproof_contracts.effects.records import (
    ACTION_HASH,
    ActionReport,
    ActionState,
    Confirmation,
    Effect,
    Finding,
    Method,
    PreparedAction,
    ToolVersion,
)
from freezeproof_contracts.problems import BACKLOG_FULL
from freezeproof_contracts.world.tools import Particulars
from freezeproof_reference.kit import Context, Handlers, Key, Unit, with_all_they_draw_on
from freezeproof_reference.owners.effects import adapters, gates, rules, sending, transitions, withholding
from freezeproof_reference.owners.effects.store import (
    ActionRow,
    AttemptRow,
    ReconciliationRow,
    ToolRow,
    latest_attempt,
    report,
)

handles = Handlers()
ACTIONS = Key(ActionRow, rules.is_same_action, per=("tool", "operation"))
FINDINGS = Key(ReconciliationRow, rules.is_same_finding, per=("action_id",))


@handles(effects.register_tool)
def register_tool(ctx: Context, command: effects.RegisterTool) -> ToolVersion:
    rules.require_distinct_operations(command)
    with ctx.write(f"tool/{command.tool}") as db:
        if row := db.find(ToolRow, tool=command.tool, version=command.version):
            rules.require_same_meaning(row, command)
        return adapters.shown(ctx, db, row or db.add(ToolRow(**dict(command))))


@handles(effects.prepare)
def prepare(ctx: Context, proposal: ActionProposal) -> PreparedAction:
    draws_on = with_all_they_draw_on(ctx, proposal.sources)
    closed = withholding.barred(ctx, draws_on)
    with ctx.write(withholding.INTAKE) as db:
        row = ACTIONS.replayed(db, proposal)
        if row is None:
            withholding.require_storable(db, draws_on, closed)
            row = new_action(ctx, db, proposal)
            row.draws_on = draws_on
            db.add(row)
    if row.state is ActionState.PREPARED:
        row = await_approval(ctx, row)
    return PreparedAction.model_validate(row)


def new_action(ctx: Context, db: Unit, proposal: ActionProposal) -> ActionRow:
    current = adapters.tool_row(db, proposal.tool)
    rules.require_planned_version(current, proposal.tool_version)
    rules.require_in_service(current)
    operation = rules.operation_of(current, proposal)
    rules.require_parameters(operation, proposal)
    if proposal.compensates:
        rules.require_executed(db.get(ActionRow, proposal.compensates))
    fields = {**proposal.model_dump(exclude={"claimed_class"}), "tool_version": current.version}
    return ActionRow(
        **fields,
        principal=ctx.principal,
        tool_version_id=current.id,
        action_hash=ctx.hash(ACTION_HASH, fields),
        effect_class=operation.effect_class,
        retry_safety=operation.retry_safety,
        reconcile_by=operation.reconcile_by,
        needs_approval=rules.needs_approval(operation),
        needs_audit=rules.needs_audit(operation),
        credential=operation.credential,
        state=ActionState.PREPARED if rules.needs_approval(operation) else ActionState.READY,
        effect=Effect.UNCONFIRMED,
        cancel_requested=False,
    )


def await_approval(ctx: Context, row: ActionRow) -> ActionRow:
    """If the process dies in here, a repeat or a dispatch asks again under the same key."""
    approval_id = gates.request_approval(ctx, row)
    with ctx.write(row.id) as db:
        row = db.locked(ActionRow, row.id)
        if row.state is ActionState.PREPARED:
            row.state, row.approval_id = ActionState.AWAITING_APPROVAL, approval_id
        return row


@handles(effects.dispatch)
def dispatch(ctx: Context, command: effects.Dispatch) -> ActionReport:
    return withholding.for_writer(ctx, try_to_send(ctx, command))


def try_to_send(ctx: Context, command: effects.Dispatch) -> ActionReport:
    with ctx.read() as db:
        row = db.get(ActionRow, command.action_id)
        rules.require_not_cancelled(row)
        if not rules.may_send(row, db.all(AttemptRow, action_id=row.id)):
            return report(db, row)
        require_room(ctx, db, row)
    if attempted := sending.try_once(ctx, row, command.approval_id):
        return attempted
    with ctx.read() as db:
        return report(db, db.get(ActionRow, row.id))


def require_room(ctx: Context, db: Unit, row: ActionRow) -> None:
    if db.count(ActionRow, ActionRow.id != row.id, state=ActionState.ATTEMPTING) >= ctx.limits.backlog:
        raise BACKLOG_FULL("too many outcomes are in doubt", retry_after_seconds=ctx.limits.retry_seconds)


@handles(effects.cancel)
def cancel(ctx: Context, command: effects.ActionRef) -> ActionReport:
    with ctx.write(command.action_id) as db:
        row = db.locked(ActionRow, command.action_id)
        call_off(db, row)
        found = report(db, row)
    return withholding.for_writer(ctx, found)


def call_off(db: Unit, row: ActionRow) -> None:
    transitions.call_off(row)


@handles(effects.record_finding)
def record_finding(ctx: Context, command: effects.RecordFinding) -> ActionReport:
    return withholding.for_writer(ctx, store_finding(ctx, command))


def store_finding(ctx: Context, command: effects.RecordFinding) -> ActionReport:
    with ctx.write(command.action_id) as db:
        row = db.locked(ActionRow, command.action_id)
        if FINDINGS.replayed(db, command, manual_actor=ctx.principal):
            return report(db, row)
        rules.require_manual(row)
        db.add(
            ReconciliationRow(
                **command.model_dump(exclude={"outcome"}),
                outcome=Finding(command.outcome),
                attempt_id=latest_attempt(db, row).id,
                method=Method.MANUAL,
                manual_actor=ctx.principal,
            )
        )
        found = Particulars(reference=command.remote_reference)
        transitions.finish(db, row, command.outcome, Confirmation.PERSON, found)
        return report(db, row)
