"""The model gateway's background work."""

from freezeproof_contracts.model_gateway.records import Tokens, UsageState
from freezeproof_contracts.world import models
from freezeproof_contracts.world.models import BillState
from freezeproof_reference.kit import Claim, Context
from freezeproof_reference.owners.model_gateway import accounts, attempts, rules
from freezeproof_reference.owners.model_gateway.store import LOCK, AttemptRow, UsageRow


def continue_request(ctx: Context, claim: Claim) -> None:
    """After a wait, or a crash. Each step sets when the request is next due, and is safe without the lease."""
    attempts.advance(ctx, claim.id)


def settle_usage(ctx: Context, claim: Claim) -> None:
    with ctx.read() as db:
        attempt = db.get(AttemptRow, db.get(UsageRow, claim.id).attempt_id)
    billed = billed_tokens(ctx, attempt) if is_open(attempt.usage) else None
    with ctx.write(LOCK) as db:
        usage = db.claimed(UsageRow, claim)
        if billed and is_open(usage):
            accounts.read_bill(db, usage, billed)
        usage.due_at = None if usage.state is UsageState.SETTLED else ctx.after(ctx.limits.retry_seconds)


def is_open(usage: UsageRow) -> bool:
    """A person may have settled it since this work was taken."""
    return usage.state is not UsageState.SETTLED


def billed_tokens(ctx: Context, attempt: AttemptRow) -> Tokens | None:
    """None while the provider cannot yet say."""
    could_arrive = rules.could_still_arrive(attempt, ctx.limits, ctx.now())  # Before asking: the reply may be slow.
    bill = ctx.world(models.bill(provider=attempt.provider, attempt_id=attempt.id))
    if bill.state is BillState.NONE:
        return None if could_arrive else accounts.NOTHING
    whole = bill.state is BillState.FINAL and bill.input is not None and bill.output is not None
    return Tokens.model_validate(bill) if whole else None
