"""Who may see an invocation's text, and what a seal or a purge does to it."""

from collections.abc import Sequence
from functools import cache

from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.records import CapabilityInvocation, CapabilityOutput, Evidence, Failure
from freezeproof_contracts.domain.records import Location
from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Page
from freezeproof_contracts.world.providers import AskModel
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Unit,
    barred_subjects,
    checks_reads,
    require_not_barred,
    require_reader,
)
from freezeproof_reference.owners.capability import endings
from freezeproof_reference.owners.capability.access import Sourced, subjects_of
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import INTAKE, OPEN, ChildRow, ErasureRow, InvocationRow, OutputRow

handles = Handlers()

BARRED = Fault(Failure.NOT_AUTHORIZED, "it rests on data that is sealed or ordered purged")
_NO_DETAIL = "the reason is withheld"


@handles(capability.invocation)
def invocation(ctx: Context, query: capability.InvocationRef) -> CapabilityInvocation:
    with ctx.read() as db:
        found = CapabilityInvocation.model_validate(db.get(InvocationRow, query.invocation_id))
    return for_reader(ctx, found)


@handles(capability.invocations)
def invocations(ctx: Context, query: capability.InvocationsQuery) -> Page[CapabilityInvocation]:
    with ctx.read() as db:
        page = db.page(InvocationRow, CapabilityInvocation, query)
    require_reader(ctx)
    open_matters = {matter for matter in {each.matter_id for each in page.items} if may_read(ctx, matter, None)}
    return page.model_copy(update={"items": screened(ctx, [e for e in page.items if e.matter_id in open_matters])})


def for_reader(ctx: Context, found: CapabilityInvocation) -> CapabilityInvocation:
    require_reader(ctx, found.matter_id, found.id)
    return screened(ctx, [found])[0]


def for_writer(ctx: Context, found: CapabilityInvocation) -> CapabilityInvocation:
    """The write has happened, so its caller is told how things stand even if they may not read."""
    try:
        return for_reader(ctx, found)
    except Refusal as refusal:
        if not refusal.is_(NOT_AUTHORIZED):
            raise
        return without_text(found)


def screened(ctx: Context, found: Sequence[CapabilityInvocation]) -> list[CapabilityInvocation]:
    if not (checks_reads(ctx) and any(map(subjects_of, found))):
        return list(found)
    barred = barred_subjects(ctx)
    is_open = cache(lambda matter_id, subject: subject not in barred and may_read(ctx, matter_id, subject))
    return [
        each if all(is_open(each.matter_id, s) for s in subjects_of(each)) else without_text(each) for each in found
    ]


def may_read(ctx: Context, matter_id: str, resource: str | None) -> bool:
    try:
        require_reader(ctx, matter_id, resource)
    except Refusal as refusal:
        if not refusal.is_(NOT_AUTHORIZED):
            raise
        return False
    return True


def without_text(found: CapabilityInvocation) -> CapabilityInvocation:
    output = found.output and found.output.model_copy(update=_emptied_output(found.output))
    emptied = {"evidence": _without_excerpts(found.evidence), "detail": found.detail and _NO_DETAIL}
    return found.model_copy(update={**emptied, "output": output, "withheld": True})


def _without_excerpts(evidence: list[Evidence]) -> list[Evidence]:
    return [each.model_copy(update={"excerpt": "", "location": _without_heading(each.location)}) for each in evidence]


def _without_heading(location: Location | None) -> Location | None:
    return location and location.model_copy(update={"section": None})


def _emptied_output(output: CapabilityOutput | OutputRow) -> dict[str, object]:
    citations = [each.model_copy(update={"location": _without_heading(each.location)}) for each in output.citations]
    insufficiency = output.insufficiency and ""
    return {"payload": {}, "text": "", "insufficiency": insufficiency, "citations": citations, "withheld": True}


def require_usable(ctx: Context, row: InvocationRow) -> None:
    for resource in (row.id, *subjects_of(row)):
        require_reader(ctx, row.matter_id, resource)
    if row.withheld:
        raise SUBJECT_WITHHELD("its text was erased")
    require_not_barred(ctx, subjects_of(row))


def fault_in_sources(ctx: Context, row: InvocationRow) -> Fault | None:
    subjects = subjects_of(row)
    return BARRED if subjects and not barred_subjects(ctx).isdisjoint(subjects) else None


def require_unerased(db: Unit, command: Sourced) -> None:
    subjects = subjects_of(command)
    if subjects and db.count(ErasureRow, ErasureRow.subject.in_(subjects)):
        raise SUBJECT_WITHHELD("a document or a source was erased")


@handles(capability.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(INTAKE) as db:
        if db.find(ErasureRow, subject=command.subject) is None:
            db.add(ErasureRow(subject=command.subject))
        lineage = InvocationRow.id, InvocationRow.evidence, InvocationRow.sources
        for each in db.session.execute(db.select(InvocationRow, withheld=None).with_only_columns(*lineage)).all():
            if command.subject in subjects_of(each):
                with endings.timed(ctx, db.locked(InvocationRow, each.id)) as row:
                    erase_invocation(db, row)
    return Erased(erased=ctx.scrub())


def erase_invocation(db: Unit, row: InvocationRow) -> None:
    row.detail = row.detail and _NO_DETAIL
    if row.state in OPEN:
        endings.fail(db, row, BARRED)
    row.input, row.evidence, row.withheld = {}, _without_excerpts(row.evidence), True
    for child in row.children:
        erase_child(child)
    if row.output:
        for name, value in _emptied_output(row.output).items():
            setattr(row.output, name, value)


def erase_child(child: ChildRow) -> None:
    emptied = {"prompt": ""} if isinstance(child.ask, AskModel) else {"target": "erased", "parameters": {}}
    child.ask, child.result = child.ask.model_copy(update=emptied), child.result and ""
