"""Takes a purged subject's text out of results, payloads and the citations of decisions."""

from collections.abc import Iterable

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import Removal
from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_reference.kit import Context, Handlers, Unit
from freezeproof_reference.owners.application import rules, states
from freezeproof_reference.owners.application.store import (
    INTAKE,
    DeliveryRow,
    ErasureRow,
    InvocationRow,
    PublicationRow,
)

handles = Handlers()


@handles(application.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(INTAKE) as db:
        # Whoever is storing a draft either ends before the search below, or waits and then sees the subject.
        unended = db.select(InvocationRow, InvocationRow.state.in_(states.MAY_PUBLISH))
        db.session.execute(unended.with_only_columns(InvocationRow.id).with_for_update())
        remember(db, command.subject)
        for invocation in db.all(InvocationRow, InvocationRow.result.is_not(None)):
            if rests_on(invocation, command.subject):
                erase_result(invocation)
                erase_payloads(db, invocation)
                for decision in db.all(PublicationRow, invocation_id=invocation.id):
                    decision.citations = rules.without_headings(decision.citations)
    return Erased(erased=ctx.scrub())


def remember(db: Unit, subject: str) -> None:
    if not db.find(ErasureRow, subject=subject):
        db.add(ErasureRow(subject=subject))


def any_erased(db: Unit, subjects: Iterable[str]) -> bool:
    return db.count(ErasureRow, ErasureRow.subject.in_(subjects)) > 0


def rests_on(invocation: InvocationRow, subject: str) -> bool:
    return invocation.result is not None and subject in rules.sources_of(invocation.result, invocation.covered)


def erase_result(invocation: InvocationRow) -> None:
    assert invocation.result
    invocation.result = rules.without_text(invocation.result, Removal.ERASED)


def erase_payloads(db: Unit, invocation: InvocationRow) -> None:
    for row in db.all(DeliveryRow, DeliveryRow.subject != Subject.INVALIDATION, invocation_id=invocation.id):
        row.payload, row.text_removed = rules.payload_without_text(row.payload, row.target), Removal.ERASED
