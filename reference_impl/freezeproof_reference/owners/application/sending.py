"""Empties the outbox: straight to a host, which is asked before any repeat, or through effects, which reconciles."""

from dataclasses import asdict, dataclass, replace

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import DeliveryError, DeliveryState
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport, ActionState, Gate, Outcome
from freezeproof_contracts.ids import ActionId, AuthorizationId, MatterId, VersionId
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import hosts
from freezeproof_reference.kit import Claim, Context, Handlers, Unit, Unreachable
from freezeproof_reference.owners.application import gates, rules
from freezeproof_reference.owners.application.store import AttemptRow, DeliveryRow, InvocationRow, PublicationRow

handles = Handlers()


@dataclass(frozen=True)
class Grounds:
    """What the owners said just before an attempt."""

    authorization_id: AuthorizationId | None = None
    version_id: VersionId | None = None
    validity: Validity | None = None
    domain_version: int | None = None


@dataclass(frozen=True)
class Ending:
    """What one turn came to."""

    state: DeliveryState
    error: DeliveryError | None = None
    correlation: str | None = None
    again: bool = False


UNANSWERED = Ending(DeliveryState.OUTCOME_UNKNOWN, DeliveryError.NO_REPLY, again=True)
FOR_A_PERSON = replace(UNANSWERED, again=False)
NOT_TAKEN = Ending(DeliveryState.RETRYING, DeliveryError.UNREACHABLE, again=True)
TURNED_DOWN = Ending(DeliveryState.FAILED, DeliveryError.REFUSED)
WITHHELD = Ending(DeliveryState.FAILED, DeliveryError.SUBJECT_WITHHELD)


def send(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        delivery = db.get(DeliveryRow, claim.id)
    carry = through_effects if delivery.tool else straight_to_host
    settle(ctx, claim, carry(ctx.acting_for(delivery.principal), claim, delivery))


def clearance(ctx: Context, delivery: DeliveryRow) -> Grounds | DeliveryError:
    """What an attempt may rely on, or why a result may no longer leave although it was published."""
    if delivery.subject is Subject.INVALIDATION:
        return Grounds()
    with ctx.read() as db:
        invocation = db.get(InvocationRow, delivery.invocation_id)
        publication = db.get(PublicationRow, delivery.publication_id)
    if is_barred(ctx, invocation):
        return DeliveryError.SUBJECT_WITHHELD
    decision = gates.may_publish(ctx, invocation, publication.citations)
    if not gates.allows(decision):
        return DeliveryError.NOT_AUTHORIZED
    if not delivery.version_id:
        return Grounds(decision.id)
    matter = ctx.call(domain.matter(matter_id=invocation.matter)) if ctx.speaks(V2) else None
    if not gates.all_current(ctx, [delivery.version_id]):
        return DeliveryError.NOT_CURRENT
    return Grounds(decision.id, delivery.version_id, Validity.CURRENT, matter.domain_version if matter else None)


def is_barred(ctx: Context, invocation: InvocationRow) -> bool:
    assert invocation.result
    sources = rules.sources_of(invocation.result, invocation.covered)
    return bool(invocation.result.text_removed) or gates.any_barred(ctx, sources)


def begin_attempt(ctx: Context, claim: Claim, grounds: Grounds, action_id: ActionId | None = None) -> None:
    """Commits before anything leaves, so that after a crash nobody takes the delivery for unsent."""
    with ctx.write(claim.id) as db:
        row = db.claimed(DeliveryRow, claim)
        if row.text_removed:
            raise SUBJECT_WITHHELD("it was erased during this turn; the next one stops it")
        row.state, row.attempt_number, row.action_id = DeliveryState.IN_FLIGHT, row.attempt_number + 1, action_id
        if ctx.speaks(V2):
            record_attempt(db, row, grounds)


def record_attempt(db: Unit, delivery: DeliveryRow, grounds: Grounds) -> None:
    db.add(AttemptRow(delivery_id=delivery.id, number=delivery.attempt_number, **asdict(grounds)))


def settle(ctx: Context, claim: Claim, ending: Ending) -> None:
    with ctx.write(claim.id) as db:
        row = db.claimed(DeliveryRow, claim)
        row.state, row.last_error, row.remote_correlation = ending.state, ending.error, ending.correlation
        row.due_at = ctx.after(ctx.limits.retry_seconds) if ending.again else None


def straight_to_host(ctx: Context, claim: Claim, delivery: DeliveryRow) -> Ending:
    if ctx.speaks(V2) and rules.in_doubt(delivery.state) and (ending := ask_host(ctx, delivery)):
        return ending
    grounds = clearance(ctx, delivery)
    if isinstance(grounds, DeliveryError):
        return keeping_doubt(delivery, Ending(DeliveryState.FAILED, grounds))
    begin_attempt(ctx, claim, grounds)
    receive = hosts.receive(**dict(message(delivery))).but(attempt=attempt_number(ctx, delivery))
    try:
        return Ending(DeliveryState.SENT, correlation=ctx.world(receive).correlation)
    except Refusal as refusal:
        return keeping_doubt(delivery, after_refusal(refusal))


def attempt_number(ctx: Context, delivery: DeliveryRow) -> int | None:
    return delivery.attempt_number + 1 if ctx.speaks(V2) else None


def ask_host(ctx: Context, delivery: DeliveryRow) -> Ending | None:
    """None if another attempt can do no harm."""
    inquiry = hosts.inquire(
        tenant=ctx.tenant,
        host=delivery.host,
        idempotency_key=delivery.idempotency_key,
        attempts=delivery.attempt_number,
    )
    try:
        return after_account(delivery, ctx.world(inquiry))
    except Refusal as refusal:
        return UNANSWERED if rules.is_passing(refusal) else FOR_A_PERSON


def after_account(delivery: DeliveryRow, account: hosts.Account) -> Ending | None:
    if account.fate is hosts.Fate.APPLIED:
        return Ending(DeliveryState.SENT, correlation=account.correlation)
    if account.fate is hosts.Fate.NOT_APPLIED:
        delivery.state = DeliveryState.RETRYING  # For the rest of this turn there is no doubt to keep.
        return None
    return None if account.deduplicates else FOR_A_PERSON


def message(delivery: DeliveryRow) -> hosts.Message:
    return hosts.Message.model_validate(delivery)


def after_refusal(refusal: Refusal) -> Ending:
    if isinstance(refusal, Unreachable):
        return UNANSWERED if refusal.sent and refusal.status != 429 else NOT_TAKEN
    if refusal.problem.status >= 500:
        return UNANSWERED
    return NOT_TAKEN if rules.is_passing(refusal) else TURNED_DOWN


def keeping_doubt(delivery: DeliveryRow, ending: Ending) -> Ending:
    """That this turn sent nothing does not show that an earlier attempt never arrived."""
    return replace(ending, state=DeliveryState.OUTCOME_UNKNOWN) if rules.in_doubt(delivery.state) else ending


def through_effects(ctx: Context, claim: Claim, delivery: DeliveryRow) -> Ending:
    if delivery.action_id:
        report = ctx.call(effects.action(action_id=delivery.action_id))
        if report.action.state in (ActionState.ATTEMPTING, ActionState.FINISHED, ActionState.CANCELLED):
            return after_report(report)
    grounds = clearance(ctx, delivery)
    if isinstance(grounds, DeliveryError):
        return withdraw(ctx, delivery, grounds)
    try:
        action_id = delivery.action_id or prepare(ctx, delivery)
    except Refusal as refusal:
        return WITHHELD if refusal.is_(SUBJECT_WITHHELD) else NOT_TAKEN if rules.is_passing(refusal) else TURNED_DOWN
    begin_attempt(ctx, claim, grounds, action_id)
    try:
        return after_report(ctx.call(effects.dispatch(action_id=action_id)))
    except Refusal:
        return UNANSWERED  # Only effects knows whether it sent anything, and the next turn asks it.


def withdraw(ctx: Context, delivery: DeliveryRow, error: DeliveryError) -> Ending:
    """A stalled worker may still dispatch the action, so it has failed only once effects has cancelled it."""
    if delivery.action_id:
        report = ctx.call(effects.cancel(action_id=delivery.action_id))
        if report.action.state is not ActionState.CANCELLED:
            return after_report(report)
    return Ending(DeliveryState.FAILED, error)


def prepare(ctx: Context, delivery: DeliveryRow) -> ActionId:
    assert delivery.tool
    return ctx.call(
        effects.prepare(
            idempotency_key=delivery.idempotency_key,
            tool=delivery.tool,
            operation="deliver",
            target=delivery.host,
            parameters=delivery.payload,
            sources=sources_of(ctx, delivery) if ctx.speaks(V2) else None,
            matter_id=matter_of(ctx, delivery) if ctx.speaks(V2) else None,
        )
    ).id


def matter_of(ctx: Context, delivery: DeliveryRow) -> MatterId:
    with ctx.read() as db:
        return db.get(InvocationRow, delivery.invocation_id).matter


def sources_of(ctx: Context, delivery: DeliveryRow) -> list[VersionId]:
    with ctx.read() as db:
        invocation = db.get(InvocationRow, delivery.invocation_id)
    assert invocation.result
    return rules.sources_of(invocation.result, invocation.covered)


def after_report(report: ActionReport) -> Ending:
    action, receipt = report.action, report.receipt
    if receipt and receipt.outcome is Outcome.EXECUTED:
        return Ending(DeliveryState.SENT, correlation=receipt.remote_reference)
    if action.withheld and action.state is ActionState.CANCELLED:
        return WITHHELD
    if receipt or action.state is ActionState.CANCELLED or action.blocked_by is Gate.TOOL_VERSION:
        return TURNED_DOWN
    if action.state is ActionState.ATTEMPTING:
        return UNANSWERED
    return NOT_TAKEN if action.state is ActionState.READY else replace(NOT_TAKEN, error=DeliveryError.NOT_AUTHORIZED)


handles.page(application.attempts, AttemptRow, within=DeliveryRow)
