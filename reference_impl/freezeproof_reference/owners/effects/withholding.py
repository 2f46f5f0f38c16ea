"""Who may see an action's parameters and result, and what a seal or a purge does to them."""

from collections.abc import Sequence

from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.effects.records import ActionReport, PreparedAction
from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.values import Page
from freezeproof_reference.kit import Context, Handlers, Unit, barred_subjects, checks_reads, require_reader
from freezeproof_reference.owners.effects import transitions
from freezeproof_reference.owners.effects.store import ActionRow, ErasureRow, ReceiptRow, report

handles = Handlers()

INTAKE = "intake"
"""One lock for a tenant's preparations and erasures, so that no new action slips past an erasure."""


@handles(effects.action)
def action(ctx: Context, query: effects.ActionRef) -> ActionReport:
    with ctx.read() as db:
        found = report(db, db.get(ActionRow, query.action_id))
    return for_reader(ctx, found)


@handles(effects.actions)
def actions(ctx: Context, query: effects.ActionsQuery) -> Page[PreparedAction]:
    with ctx.read() as db:
        page = db.page(ActionRow, PreparedAction, query)
    hidden = hidden_from_reader(ctx, page.items)
    return page.model_copy(update={"items": [emptied(each) if each.id in hidden else each for each in page.items]})


def hidden_from_reader(ctx: Context, found: Sequence[PreparedAction]) -> set[str]:
    """The ids of those that draw on what is barred. It refuses a caller who may not read them all."""
    if not checks_reads(ctx):
        return set()
    for matter_id, resource in dict.fromkeys(question for each in found for question in read_questions(each)):
        require_reader(ctx, matter_id, resource)
    closed = barred(ctx, [source for each in found for source in each.draws_on or ()])
    return {each.id for each in found if closed.intersection(each.draws_on or ())}


def read_questions(shown: PreparedAction) -> list[tuple[str | None, str]]:
    """Each matter and resource that its reader must be allowed."""
    return [(shown.matter_id, resource) for resource in (shown.tool, *(shown.draws_on or ()))]


def for_reader(ctx: Context, found: ActionReport) -> ActionReport:
    return without_text(found) if hidden_from_reader(ctx, [found.action]) else found


def for_writer(ctx: Context, found: ActionReport) -> ActionReport:
    """The write has happened, so its caller is told how things stand even if they may not read."""
    try:
        return for_reader(ctx, found)
    except Refusal as refusal:
        if not refusal.is_(security.NOT_AUTHORIZED):
            raise
        return without_text(found)


def without_text(found: ActionReport) -> ActionReport:
    receipt = found.receipt and found.receipt.model_copy(update={"result": None})
    return found.model_copy(update={"action": emptied(found.action), "receipt": receipt})


def emptied(shown: PreparedAction) -> PreparedAction:
    return shown.model_copy(update={"parameters": {}, "withheld": True})


def barred(ctx: Context, sources: Sequence[str] | None) -> set[str]:
    return set(sources) & barred_subjects(ctx) if sources else set()


def require_storable(db: Unit, sources: Sequence[str] | None, closed: set[str]) -> None:
    if closed or (sources and db.count(ErasureRow, ErasureRow.subject.in_(sources))):
        raise security.SUBJECT_WITHHELD("a source is sealed, ordered purged or erased")


@handles(effects.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(INTAKE) as db:
        if db.find(ErasureRow, subject=command.subject) is None:
            db.add(ErasureRow(subject=command.subject))
        labelled = db.select(ActionRow, ActionRow.draws_on.is_not(None), withheld=None)
        lineages = labelled.with_only_columns(ActionRow.id, ActionRow.draws_on)
        for action_id, draws_on in db.session.execute(lineages).all():
            if command.subject in draws_on:
                erase_action(db, db.locked(ActionRow, action_id))
    return Erased(erased=ctx.scrub())


def erase_action(db: Unit, row: ActionRow) -> None:
    transitions.call_off(row)
    row.parameters, row.withheld = {}, True
    for receipt in db.all(ReceiptRow, action_id=row.id):
        receipt.result = None
