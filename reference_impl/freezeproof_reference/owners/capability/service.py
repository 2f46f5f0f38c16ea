"""The operations on invocations."""

from contextlib import suppress

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import INVOCATION_HASH, Invoke, OutputUse
from freezeproof_contracts.capability.records import Advice, CapabilityInvocation, CapabilityOutput, InvocationState
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.ids import EgressDecisionId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import BACKLOG_FULL, LEASE_LOST, WRONG_STATE, Refusal
from freezeproof_contracts.security.records import AuthorizationDecision
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import (
    Claim,
    Context,
    Handlers,
    Key,
    Unit,
    require_not_barred,
    same_hash,
)
from freezeproof_reference.owners.capability import (
    access,
    children,
    egress,
    endings,
    jobs,
    judging,
    rules,
    selection,
    withholding,
)
from freezeproof_reference.owners.capability.store import INTAKE, OPEN, BindingRow, EligibilityRow, InvocationRow

handles = Handlers()

_CALLER = "caller"
INVOCATIONS = Key(InvocationRow, same_hash(INVOCATION_HASH))


@handles(capability.invoke)
def invoke(ctx: Context, command: Invoke) -> CapabilityInvocation:
    with ctx.read() as db:
        earlier = INVOCATIONS.replayed(db, command)
    row = repeat(ctx, earlier) if earlier else begin(ctx, command)
    with ctx.read() as db:
        found = CapabilityInvocation.model_validate(db.get(InvocationRow, row.id))
    return withholding.for_writer(ctx, found)


def begin(ctx: Context, command: Invoke) -> InvocationRow:
    with ctx.read() as db:
        decisions = {each.binding_id: each for each in selection.ranked(db, command.requirement, command.binding_id)}
        bindings = [db.get(BindingRow, each) for each in decisions]
        tries = selection.earlier_tries(db, command, bindings[0].version_id) if ctx.speaks(V2) else []
    check_references(ctx, command)
    allow = access.authorize(ctx, bindings[0].version, command.matter_id, command.evidence)
    require_not_barred(ctx, access.subjects_of(command))
    access.check_evidence(ctx, command.matter_id, command.evidence)
    binding, egress_id = pick(ctx, command, bindings, tries)
    unsupported = judging.unsupported(binding.version.definition, command.input)
    with ctx.write(INTAKE) as db:
        if rival := INVOCATIONS.replayed(db, command):
            return rival
        require_room(ctx, db)
        withholding.require_unerased(db, command)
        row = new_invocation(ctx, command, binding, decisions[binding.id], allow)
        row.egress_decision_id = egress_id
        row.fallback_for = tries[-1].id if tries and tries[-1].binding_id != binding.id else None
        with endings.timed(ctx, db.add(row)):
            if unsupported:
                endings.turn_away(row, unsupported)
            elif shortfall := judging.shortfall(binding.version.definition, command.evidence):
                endings.fall_short(ctx, db, row, shortfall)
    if row.due_at:
        work_on(ctx, Claim(row.id, row.fence, _CALLER), just_authorized=True)
    return row


def pick(
    ctx: Context, command: Invoke, bindings: list[BindingRow], tries: list[InvocationRow]
) -> tuple[BindingRow, EgressDecisionId | None]:
    """The best that may have the data. One that has already failed this work comes last."""
    if not ctx.speaks(V2):
        return bindings[0], None
    failed = {each.binding_id for each in tries}
    return egress.first_allowed(ctx, sorted(bindings, key=lambda each: each.id in failed), command)


def check_references(ctx: Context, command: Invoke) -> None:
    if not command.evidence:  # Otherwise its documents name the matter.
        ctx.call(domain.matter(matter_id=command.matter_id))
    if command.budget_id:
        ctx.call(gateway.budget(budget_id=command.budget_id))


def require_room(ctx: Context, db: Unit) -> None:
    if db.count(InvocationRow, InvocationRow.state.in_(OPEN)) >= ctx.limits.backlog:
        raise BACKLOG_FULL("too many invocations are open", retry_after_seconds=ctx.limits.retry_seconds)


def new_invocation(
    ctx: Context, command: Invoke, binding: BindingRow, decision: EligibilityRow, allow: AuthorizationDecision
) -> InvocationRow:
    """It is stored with its lease already taken, so a worker takes over only if this call dies."""
    return InvocationRow(
        **{name: value for name, value in command if name not in ("binding_id", "deadline_seconds")},
        input_hash=ctx.hash(INVOCATION_HASH, command),
        version_id=binding.version_id,
        binding_id=binding.id,
        eligibility_id=decision.id,
        provider=binding.provider,
        provider_version=binding.provider_version,
        principal=ctx.principal,
        authorization_id=allow.id,
        security_epoch=allow.epoch,
        deadline=ctx.after(command.deadline_seconds) if command.deadline_seconds else None,
        failed_attempts=0,
        state=InvocationState.RUNNING,
        detail="",
        advice=Advice.WAIT,
        due_at=ctx.after(ctx.limits.lease_seconds),
        fence=1,
        worker=_CALLER,
    )


def repeat(ctx: Context, row: InvocationRow) -> InvocationRow:
    access.authorize_again(ctx, row)
    if is_due(ctx, row) and (claim := take_over(ctx, row.id)):
        work_on(ctx, claim, just_authorized=row.principal == ctx.principal)
    return row


def is_due(ctx: Context, row: InvocationRow) -> bool:
    return row.due_at is not None and row.due_at <= ctx.now()


def take_over(ctx: Context, invocation_id: str) -> Claim | None:
    with ctx.write(invocation_id) as db:
        row = db.locked(InvocationRow, invocation_id)
        if not is_due(ctx, row):
            return None
        row.fence, row.worker, row.due_at = row.fence + 1, _CALLER, ctx.after(ctx.limits.lease_seconds)
    return Claim(row.id, row.fence, _CALLER)


def work_on(ctx: Context, claim: Claim, *, just_authorized: bool) -> None:
    """The invocation is stored, so a peer that fails now only leaves it open."""
    try:
        if just_authorized:
            jobs.carry_on(ctx, claim, None)
        else:
            jobs.resume(ctx, claim)
    except Refusal as refusal:
        if not refusal.is_(LEASE_LOST):
            with suppress(Refusal), jobs.holding(ctx, claim, claim.id) as (_, row):
                row.due_at = row.due_at and ctx.after(ctx.limits.retry_seconds)


@handles(capability.cancel)
def cancel(ctx: Context, command: capability.InvocationRef) -> CapabilityInvocation:
    with (
        ctx.write(command.invocation_id) as db,
        endings.timed(ctx, db.locked(InvocationRow, command.invocation_id)) as row,
    ):
        if row.state in OPEN:
            endings.end(row, InvocationState.CANCELLED, Advice.STOP, f"cancelled by {ctx.principal}")
    if row.due_at and row.unfinished_child:
        with suppress(Refusal):  # The row stays due, so a worker does this again, and stores the child's id.
            children.stop(ctx.acting_for(row.principal), row.unfinished_child)
    return withholding.for_writer(ctx, CapabilityInvocation.model_validate(row))


@handles(capability.use_output)
def use_output(ctx: Context, query: capability.InvocationRef) -> OutputUse:
    with ctx.read() as db:
        row = db.get(InvocationRow, query.invocation_id)
        active = selection.active_version(db, row.requirement.capability)
        eligible = not ctx.speaks(V2) or selection.still_eligible(db, row)
    require_success(row)
    allow = access.authorize_again(ctx, row)
    withholding.require_usable(ctx, row)
    rules.require_standing(eligible)
    rules.require_compatible(row.binding.version, active)
    require_current_documents(ctx, row)
    output = CapabilityOutput.model_validate(row.output)
    return OutputUse(output=output, authorization_id=allow.id, security_epoch=allow.epoch)


def require_success(row: InvocationRow) -> None:
    if row.state is not InvocationState.SUCCEEDED:
        raise WRONG_STATE(f"only a success has an output to use; this invocation's state is {row.state}")


def require_current_documents(ctx: Context, row: InvocationRow) -> None:
    for document_id in access.documents_of(row.evidence):
        access.require_current(ctx.call(domain.version(version_id=document_id)))
