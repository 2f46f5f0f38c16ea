"""Mistakes in when a message is sent again, and in what is kept of each attempt."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.world.hosts import Account, Fate
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Claim, Context, Unit
from freezeproof_reference.owners.application import sending
from freezeproof_reference.owners.application.store import AttemptRow, DeliveryRow, PublicationRow

_RESEND, _GROUNDS = "application.no-blind-resend", "application.send-names-its-grounds"


@mutant(
    f"{_RESEND}/applied-not-resent",
    f"{_RESEND}/doubt-waits",
    replaces=sending.ask_host,
    violates="after a lost reply: the host applies it once",
)
def every_host_is_taken_to_deduplicate(original: Original, ctx: Context, delivery: DeliveryRow) -> None:
    """A message in doubt is sent again under its key, and the host is not asked."""


@mutant(
    f"{_RESEND}/absent-resent",
    replaces=sending.after_account,
    violates="after a lost message: the host applies it once",
)
def any_account_is_a_receipt(original: Original, delivery: DeliveryRow, account: Account) -> Any:
    """That the host could look the key up is taken to mean that it found it."""
    found = account if account.fate is Fate.CANNOT_SAY else account.model_copy(update={"fate": Fate.APPLIED})
    return original(delivery, found)


@mutant(f"{_RESEND}/doubt-waits", replaces=sending.after_account, violates="a host that cannot say gets it once")
def no_answer_means_not_applied(original: Original, delivery: DeliveryRow, account: Account) -> Any:
    """Whatever the host does not confirm is taken not to have arrived."""
    return original(delivery, account) if account.fate is Fate.APPLIED else None


@mutant(
    f"{_RESEND}/late-attempt-shut-out",
    replaces=sending.attempt_number,
    violates="after a stalled attempt: the host applies it once",
)
def attempts_are_not_numbered(original: Original, ctx: Context, delivery: DeliveryRow) -> None:
    """The host is asked, but cannot tell a stalled attempt from the next."""


def _record_on_settling(original: Original, ctx: Context, claim: Claim, ending: sending.Ending) -> None:
    original(ctx, claim, ending)
    with ctx.write(claim.id) as db:
        number = db.get(DeliveryRow, claim.id).attempt_number
        db.add(AttemptRow(delivery_id=claim.id, number=number))


@mutant(
    f"{_GROUNDS}/stored-first",
    replaces=sending.record_attempt,
    violates="an attempt is stored before it leaves",
    also={sending.settle: _record_on_settling},
)
def attempts_are_logged_afterwards(original: Original, *args: Any) -> None:
    """An attempt is written down with its outcome, so one that dies on the way leaves no record."""


@mutant(f"{_GROUNDS}/own-allow", replaces=sending.record_attempt, violates="each names an allow of its own")
def attempts_name_the_publications_allow(
    original: Original, db: Unit, delivery: DeliveryRow, grounds: sending.Grounds
) -> None:
    """The allow is copied from the publication."""
    published = db.get(PublicationRow, delivery.publication_id)
    original(db, delivery, replace(grounds, authorization_id=published.authorization_id))


@mutant(
    f"{_GROUNDS}/own-validity", replaces=sending.record_attempt, violates="each names the validity that it relied on"
)
def validity_is_noted_once(original: Original, db: Unit, delivery: DeliveryRow, grounds: sending.Grounds) -> None:
    """Later attempts repeat the first one's evidence."""
    first = db.find(AttemptRow, delivery_id=delivery.id, number=1)
    original(db, delivery, replace(grounds, domain_version=first.domain_version) if first else grounds)
