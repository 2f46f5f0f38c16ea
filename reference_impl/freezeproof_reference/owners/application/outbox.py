"""Puts results and notices into the outbox, and records what consumers say of them."""

from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT, PAYLOAD_HASH, Payload, Subject
from freezeproof_contracts.application.lifecycles import DELIVERY, PUBLICATION
from freezeproof_contracts.application.operations import Acknowledge, InvalidationNoted, ProductValidity
from freezeproof_contracts.application.records import (
    AckObservation,
    Delivery,
    DeliveryState,
    HostContractState,
    Invocation,
    Observed,
    Target,
)
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import InvalidationFact, Kind
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_reference.kit import Context, Handlers, Key, Unit, require_transition
from freezeproof_reference.owners.application import reading, retiring, rules
from freezeproof_reference.owners.application.store import INTAKE, AckRow, DeliveryRow, InvocationRow, PublicationRow

handles = Handlers()
DELIVERIES = Key(DeliveryRow, lambda row, command: row.target == command.target, ("publication_id",), "command_key")
ACKNOWLEDGEMENTS = Key(AckRow, rules.says_the_same, per=("delivery_id",))


def queue(
    ctx: Context, db: Unit, publication: PublicationRow, payload: Payload, target: Target, key: str | None = None
) -> DeliveryRow:
    """The payload is fixed here, so that every attempt, by any build, sends the same."""
    contract = rules.host_contract(target.host_contract_version)
    sent = rules.as_sent(payload, contract)
    return db.add(
        DeliveryRow(
            **dict(target),
            subject=payload.subject,
            invocation_id=publication.invocation_id,
            publication_id=publication.id,
            version_id=payload.version_id,
            invalidation_id=payload.invalidation_id,
            principal=ctx.principal,
            command_key=key,
            payload_schema_version=contract.payload_schema_version,
            payload=sent,
            payload_hash=ctx.hash(PAYLOAD_HASH, {"payload": sent}),
            state=DeliveryState.PENDING,
            attempt_number=0,
            observation=Observed.UNKNOWN,
            due_at=db.now,
        )
    )


def queue_result(
    ctx: Context,
    db: Unit,
    invocation: InvocationRow,
    publication: PublicationRow,
    target: Target,
    key: str | None = None,
) -> DeliveryRow:
    assert invocation.result
    if invocation.result.text_removed:
        raise SUBJECT_WITHHELD("the result's text has been erased")
    payload = Payload(
        subject=Subject.WORK_PRODUCT if publication.version_id else Subject.PUBLICATION,
        publication_id=publication.id,
        version_id=publication.version_id,
        text=invocation.result.text,
        citations=publication.citations,
        missing_document_version_ids=publication.missing_document_version_ids,
    )
    return queue(ctx, db, publication, payload, target, key)


@handles(application.deliver)
def deliver(ctx: Context, command: application.Deliver) -> Delivery:
    reader = reading.Reader(ctx)
    if reader.is_checked:  # Security is asked first, so that its silence leaves no delivery behind a refusal.
        with ctx.read() as db:
            behind = db.get(InvocationRow, db.get(PublicationRow, command.publication_id).invocation_id)
        reading.removal(reader, Invocation.model_validate(behind))
    with ctx.write(INTAKE) as db:
        publication = db.get(PublicationRow, command.publication_id)
        row = DELIVERIES.replayed(db, command)
        if row is None:
            require_transition(PUBLICATION, publication.outcome, "deliver")
            invocation = db.get(InvocationRow, publication.invocation_id)
            rules.require_compatible(invocation.agent.definition, command.target.host_contract_version)
            rules.require_served(retiring.state_of(db, command.target.host_contract_version))
            row = queue_result(ctx, db, invocation, publication, command.target, command.idempotency_key)
    return reading.shown_deliveries(reader, [Delivery.model_validate(row)])[0]


@handles(application.note_invalidation)
def note_invalidation(ctx: Context, command: application.NoteInvalidation) -> InvalidationNoted:
    """A delivery queued after this needs no notice, since it is not sent unless the product is current."""
    fact = invalidation_fact(ctx, command)
    with ctx.write(INTAKE) as db:
        notices = db.all(DeliveryRow, invalidation_id=fact.id) or [
            queue_notice(ctx, db, fact, each) for each in consumers(db, fact)
        ]
    return InvalidationNoted(delivery_ids=[each.id for each in notices])


def invalidation_fact(ctx: Context, command: application.NoteInvalidation) -> InvalidationFact:
    for fact in ctx.items(domain.invalidations(matter_id=command.matter_id, affected_version_id=command.version_id)):
        if fact.id == command.invalidation_id:
            return fact
    raise NOT_FOUND("the domain has no such invalidation of that version")


def consumers(db: Unit, fact: InvalidationFact) -> list[DeliveryRow]:
    """For each host that has the product, or may yet get it, its latest delivery."""
    given = db.all(
        DeliveryRow,
        DeliveryRow.state != DeliveryState.FAILED,
        subject=Subject.WORK_PRODUCT,
        version_id=fact.affected_version_id,
    )
    return list({each.host: each for each in given}.values())


def queue_notice(ctx: Context, db: Unit, fact: InvalidationFact, given: DeliveryRow) -> DeliveryRow:
    payload = Payload(
        subject=Subject.INVALIDATION,
        publication_id=given.publication_id,
        version_id=fact.affected_version_id,
        invalidation_id=fact.id,
        cause=fact.cause,
    )
    target = Target(host=given.host, host_contract_version=version_for_notice(db, given))
    return queue(ctx, db, db.get(PublicationRow, given.publication_id), payload, target)


def version_for_notice(db: Unit, given: DeliveryRow) -> str:
    retired = retiring.state_of(db, given.host_contract_version) is HostContractState.RETIRED
    return CURRENT_HOST_CONTRACT if retired else given.host_contract_version


@handles(application.validity)
def validity(ctx: Context, query: application.ValidityQuery) -> ProductValidity:
    version = ctx.call(domain.version(version_id=query.version_id))
    if version.kind is not Kind.WORK_PRODUCT:
        raise NOT_FOUND("that version is no work product")
    reading.require_access(reading.Reader(ctx), version.matter_id, version.id)
    facts = ctx.items(domain.invalidations(matter_id=version.matter_id, affected_version_id=version.id))
    return ProductValidity(version_id=version.id, validity=version.validity, invalidation_ids=[f.id for f in facts])


@handles(application.acknowledge)
def acknowledge(ctx: Context, command: Acknowledge) -> AckObservation:
    with ctx.write(command.delivery_id) as db:
        delivered = db.get(DeliveryRow, command.delivery_id)
        row = ACKNOWLEDGEMENTS.replayed(db, command) or observe(ctx, db, delivered, command)
        return AckObservation.model_validate(row)


def observe(ctx: Context, db: Unit, delivered: DeliveryRow, command: Acknowledge) -> AckRow:
    require_transition(DELIVERY, delivered.state, "acknowledge")
    seen = rules.observed(delivered, command)
    if delivered.observation is not Observed.ACKNOWLEDGED:
        delivered.observation = seen
    raw_hash = None if command.raw is None else ctx.hash(TEXT_HASH, {"text": command.raw})
    return db.add(AckRow(**command.model_dump(exclude={"raw"}), observed=seen, raw_hash=raw_hash))


handles.page(application.acknowledgements, AckRow, within=DeliveryRow)
