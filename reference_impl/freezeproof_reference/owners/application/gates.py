"""The questions put to security and the domain. Each is asked anew every time, and no answer is kept for later."""

from collections.abc import Iterable
from uuid import uuid4

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, AuthorizationDecision, Outcome
from freezeproof_reference.kit import Context, barred_subjects
from freezeproof_reference.owners.application.store import InvocationRow


def authorize(ctx: Context, invocation: InvocationRow, action: Action, resource: str) -> AuthorizationDecision:
    # A key derived from stored ids would, after a crash, replay an allow from before a revocation.
    return ctx.call(
        security.authorize(
            idempotency_key=uuid4().hex,
            action=action,
            resource=resource,
            matter_id=invocation.matter_id,
            data_class=invocation.agent.definition.security_profile,
        )
    )


def allows(decision: AuthorizationDecision) -> bool:
    return decision.outcome is Outcome.ALLOW


def cited_documents(citations: Iterable[Citation]) -> list[VersionId]:
    return list(dict.fromkeys(each.document_version_id for each in citations))


def may_publish(ctx: Context, invocation: InvocationRow, citations: list[Citation]) -> AuthorizationDecision:
    """The allow to publish, or the first deny: of that, or of reading what is cited."""
    decision = authorize(ctx, invocation, Action.PUBLISH, invocation.matter)
    reads = (authorize(ctx, invocation, Action.READ, document) for document in cited_documents(citations))
    return next((each for each in reads if not allows(each)), decision) if allows(decision) else decision


def all_current(ctx: Context, version_ids: Iterable[VersionId]) -> bool:
    return all(ctx.call(domain.version(version_id=each)).validity is Validity.CURRENT for each in version_ids)


def any_barred(ctx: Context, sources: Iterable[VersionId]) -> bool:
    return not barred_subjects(ctx).isdisjoint(sources)
