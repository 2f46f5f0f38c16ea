"""Shows invocations, decisions and deliveries with only the text that the caller may see now."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import Delivery, Invocation, PublicationDecision, Removal
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Role
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.values import Page
from freezeproof_reference.kit import Context, Handlers, barred_subjects, checks_reads, require_reader
from freezeproof_reference.owners.application import gates, rules
from freezeproof_reference.owners.application.store import DeliveryRow, InvocationRow, PublicationRow

handles = Handlers()


@dataclass
class Reader:
    """The caller of one call. Each question is put to security once, and no answer outlives the call."""

    ctx: Context
    _answers: dict[tuple[MatterId | None, str | None], bool] = field(default_factory=dict)

    @property
    def is_checked(self) -> bool:
        return checks_reads(self.ctx)

    @cached_property
    def barred(self) -> frozenset[str]:
        return barred_subjects(self.ctx)

    def may_read(self, matter_id: MatterId | None, resource: str | None = None) -> bool:
        if (matter_id, resource) not in self._answers:
            self._answers[matter_id, resource] = self._ask(matter_id, resource)
        return self._answers[matter_id, resource]

    def _ask(self, matter_id: MatterId | None, resource: str | None) -> bool:
        try:
            require_reader(self.ctx, matter_id, resource)
        except Refusal as refusal:
            if refusal.is_(security.NOT_AUTHORIZED):
                return False
            raise
        return True


def require_access(reader: Reader, matter_id: MatterId | None, resource: str | None = None) -> None:
    if not reader.may_read(matter_id, resource):
        raise security.NOT_AUTHORIZED("the caller may not read this")


def removal(reader: Reader, invocation: Invocation) -> Removal | None:
    """Why this caller may not see the text of its result."""
    result = invocation.result
    if result is None or result.text_removed is Removal.ERASED or not reader.is_checked:
        return None
    if is_sealed(reader, invocation):
        return Removal.SEALED
    if not may_read_grounds(reader, invocation):
        return Removal.NOT_AUTHORIZED
    return Removal.UNPUBLISHED if is_for_reviewers(reader, invocation) else None


def is_sealed(reader: Reader, invocation: Invocation) -> bool:
    assert invocation.result
    covered = set(invocation.scope.document_version_ids) - set(invocation.missing_document_version_ids)
    return not reader.barred.isdisjoint(rules.sources_of(invocation.result, covered))


def may_read_grounds(reader: Reader, invocation: Invocation) -> bool:
    assert invocation.result
    resources = {invocation.result.version_id, *gates.cited_documents(invocation.result.citations)}
    return all(reader.may_read(invocation.request.matter_id, each) for each in resources)


def is_for_reviewers(reader: Reader, invocation: Invocation) -> bool:
    return invocation.publication_id is None and Role.REVIEWER not in reader.ctx.identity.roles


def with_visible_result(reader: Reader, invocation: Invocation) -> Invocation:
    if invocation.result and (why := removal(reader, invocation)):
        return invocation.model_copy(update={"result": rules.without_text(invocation.result, why)})
    return invocation


def shown_invocation(reader: Reader, invocation: Invocation) -> Invocation:
    request = invocation.request
    if not reader.may_read(request.matter_id):
        unasked = request.normalised_input.model_copy(update={"question": ""})
        hidden = {"raw_input": {}, "normalised_input": unasked, "text_removed": Removal.NOT_AUTHORIZED}
        invocation = invocation.model_copy(update={"request": request.model_copy(update=hidden)})
    return with_visible_result(reader, invocation)


def shown_decisions(
    reader: Reader, row: InvocationRow, decisions: list[PublicationDecision]
) -> list[PublicationDecision]:
    has_headings = any(cited.location and cited.location.section for each in decisions for cited in each.citations)
    if not has_headings or removal(reader, Invocation.model_validate(row)) in (None, Removal.UNPUBLISHED):
        return decisions
    return [each.model_copy(update={"citations": rules.without_headings(each.citations)}) for each in decisions]


def shown_deliveries(reader: Reader, deliveries: Sequence[Delivery]) -> list[Delivery]:
    with_text = [each for each in deliveries if each.subject is not Subject.INVALIDATION and not each.text_removed]
    if not (reader.is_checked and with_text):
        return list(deliveries)
    with reader.ctx.read() as db:
        behind = db.all(InvocationRow, InvocationRow.id.in_({each.invocation_id for each in with_text}))
    why = {row.id: _erased(row) or removal(reader, Invocation.model_validate(row)) for row in behind}
    hidden = {each.id: _without_text(each, removed) for each in with_text if (removed := why[each.invocation_id])}
    return [hidden.get(each.id, each) for each in deliveries]


def _erased(row: InvocationRow) -> Removal | None:
    """It may have been since the deliveries were read."""
    return Removal.ERASED if row.result and row.result.text_removed is Removal.ERASED else None


def _without_text(delivery: Delivery, why: Removal) -> Delivery:
    payload = rules.payload_without_text(delivery.payload, delivery.target)
    return delivery.model_copy(update={"payload": payload, "text_removed": why})


@handles(application.invocation)
def invocation(ctx: Context, query: application.InvocationRef) -> Invocation:
    with ctx.read() as db:
        found = Invocation.model_validate(db.get(InvocationRow, query.invocation_id))
    require_access(reader := Reader(ctx), found.request.matter_id)
    return shown_invocation(reader, found)


@handles(application.invocations)
def invocations(ctx: Context, query: application.InvocationsQuery) -> Page[Invocation]:
    require_access(reader := Reader(ctx), query.matter_id)
    with ctx.read() as db:
        page = db.page(InvocationRow, Invocation, query)
    return Page(items=[shown_invocation(reader, each) for each in page.items], next_cursor=page.next_cursor)


@handles(application.publications)
def publications(ctx: Context, query: application.PublicationsQuery) -> Page[PublicationDecision]:
    with ctx.read() as db:
        row, page = db.get(InvocationRow, query.invocation_id), db.page(PublicationRow, PublicationDecision, query)
    return Page(items=shown_decisions(Reader(ctx), row, page.items), next_cursor=page.next_cursor)


@handles(application.delivery)
def delivery(ctx: Context, query: application.DeliveryRef) -> Delivery:
    with ctx.read() as db:
        found = Delivery.model_validate(db.get(DeliveryRow, query.delivery_id))
        matter_id = db.get(InvocationRow, found.invocation_id).matter_id
    require_access(reader := Reader(ctx), matter_id)
    return shown_deliveries(reader, [found])[0]


@handles(application.deliveries)
def deliveries(ctx: Context, query: application.DeliveriesQuery) -> Page[Delivery]:
    reader = Reader(ctx)
    with ctx.read() as db:
        page = db.page(DeliveryRow, Delivery, query)
        named = db.find(InvocationRow, id=query.invocation_id) if query.invocation_id and reader.is_checked else None
    require_access(reader, named.matter_id if named else None)
    return Page(items=shown_deliveries(reader, page.items), next_cursor=page.next_cursor)
