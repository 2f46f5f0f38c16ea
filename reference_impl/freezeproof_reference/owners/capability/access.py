"""What security and the domain must confirm before a capability is used."""

import uuid
from typing import Protocol

from freezeproof_contracts.capability.operations import BAD_EVIDENCE, STALE_EVIDENCE
from freezeproof_contracts.capability.records import Evidence
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, ObjectVersion, Validity
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.problems import NOT_FOUND, Refusal
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationDecision, Outcome
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.capability.store import InvocationRow, VersionRow


def authorize(
    ctx: Context, version: VersionRow, matter_id: MatterId, evidence: list[Evidence]
) -> AuthorizationDecision:
    """The allow to invoke comes first, so that any rise of the epoch since the reads were allowed outdates it."""

    def allow(action: Action, resource: str) -> AuthorizationDecision:
        decision = ctx.call(
            security.authorize(
                idempotency_key=uuid.uuid4().hex,
                action=action,
                resource=resource,
                matter_id=matter_id,
                data_class=version.definition.data_class,
            )
        )
        if decision.outcome is not Outcome.ALLOW:
            raise security.NOT_AUTHORIZED(f"security denied {action} on {resource}")
        return decision

    to_invoke = allow(Action.INVOKE_CAPABILITY, version.capability)
    for document_id in documents_of(evidence):
        allow(Action.READ, document_id)
    return to_invoke


def authorize_again(ctx: Context, row: InvocationRow) -> AuthorizationDecision:
    version = row.binding.version
    try:
        return ctx.call(
            security.verify_authorization(
                authorization_id=row.authorization_id, action=Action.INVOKE_CAPABILITY, resource=version.capability
            )
        )
    except Refusal as refusal:
        if not refusal.is_(*security.AUTHORIZATION_REFUSALS):
            raise
    return authorize(ctx, version, row.matter_id, row.evidence)


def check_evidence(ctx: Context, matter_id: MatterId, evidence: list[Evidence]) -> None:
    for document_id in documents_of(evidence):
        try:
            document = ctx.call(domain.version(version_id=document_id))
        except Refusal as refusal:
            raise BAD_EVIDENCE(f"there is no version {document_id}") if refusal.is_(NOT_FOUND) else refusal from None
        if (document.matter_id, document.kind) != (matter_id, Kind.DOCUMENT):
            raise BAD_EVIDENCE(f"{document_id} is not a document of this matter")
        require_current(document)
        for each in evidence:
            if each.document_version_id == document_id:
                require_excerpt(document, each)


def require_current(document: ObjectVersion) -> None:
    if document.validity is not Validity.CURRENT:
        raise STALE_EVIDENCE(f"{document.id} is {document.validity}")


def require_excerpt(document: ObjectVersion, evidence: Evidence) -> None:
    start, end = evidence.location.start, evidence.location.end
    if not start < end <= len(document.text) or document.text[start:end] != evidence.excerpt:
        raise BAD_EVIDENCE(f"the excerpt is not at {start} to {end} of {document.id}")


def documents_of(evidence: list[Evidence]) -> list[VersionId]:
    return list(dict.fromkeys(each.document_version_id for each in evidence))


class Sourced(Protocol):
    @property
    def evidence(self) -> list[Evidence]: ...

    @property
    def sources(self) -> list[VersionId] | None: ...


def subjects_of(invocation: Sourced) -> list[VersionId]:
    """Every version whose text a command or an invocation holds."""
    return list(dict.fromkeys([*documents_of(invocation.evidence), *(invocation.sources or ())]))
