"""Gives an invocation another version's plan, when somebody asks for that and never otherwise."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import Replanning
from freezeproof_contracts.ids import RunId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_reference.kit import Claim, Context, Handlers, Key, Unit, same_fields
from freezeproof_reference.owners.application import rules
from freezeproof_reference.owners.application.store import AgentRow, InvocationRow, ReplanningRow

handles = Handlers()
REPLANNINGS = Key(ReplanningRow, same_fields, per=("invocation_id",))


@handles(application.replan)
def replan(ctx: Context, command: application.Replan) -> Replanning:
    with ctx.write(command.invocation_id) as db:
        invocation = db.locked(InvocationRow, command.invocation_id)
        row = REPLANNINGS.replayed(db, command)
        if row is None:
            version = db.get(AgentRow, command.agent_version_id)
            rules.require_misfit(invocation)
            row = db.add(ReplanningRow(**dict(command), decided_by=ctx.principal))
            take_plan(db, invocation, version, row)
    return Replanning.model_validate(row)


def take_plan(db: Unit, invocation: InvocationRow, version: AgentRow, decision: ReplanningRow) -> None:
    invocation.replanned_task = rules.replacement_task(invocation, version)
    invocation.plan_agent_version_id, invocation.waits_for = version.id, None
    invocation.unsent_replanning_id = decision.id if invocation.run_id else None
    invocation.fence, invocation.due_at = invocation.fence + 1, db.now


def pass_on(ctx: Context, claim: Claim, invocation: InvocationRow, run_id: RunId) -> None:
    """A run that will not take the plan is left as it is. If it still needs one, the invocation says so again."""
    replanning = runtime.replan(
        idempotency_key=f"replanning/{invocation.unsent_replanning_id}",
        run_id=run_id,
        steps=invocation.task.plan,
        reason=f"It takes the plan of agent version {invocation.plan_agent_version_id}.",
    )
    try:
        ctx.call(runtime.activate_plan(plan_version_id=ctx.call(replanning).id))
    except Refusal as refusal:
        if rules.is_passing(refusal):
            raise
    with ctx.write(claim.id) as db:
        db.claimed(InvocationRow, claim).unsent_replanning_id = None
