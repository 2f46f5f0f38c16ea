"""Knowledge's guards and judgements. None does any I/O."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from freezeproof_contracts.config import Limits
from freezeproof_contracts.domain.records import ObjectVersion, Validity
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.operations import (
    ACTIVATION_CONFLICT,
    BAD_DOCUMENT,
    NOT_READY,
    OVER_QUOTA,
    STALE_READINESS,
    Activate,
    Declare,
    RollBack,
)
from freezeproof_contracts.knowledge.records import (
    BuildQuota,
    Flaw,
    Gap,
    GenerationState,
    ItemState,
    ManifestFlaw,
    Readiness,
    Reason,
    RetrievalOutcome,
    ServingPointer,
    View,
)
from freezeproof_contracts.problems import BACKLOG_FULL, INVALID_REQUEST
from freezeproof_contracts.world.index import Hit, Holding
from freezeproof_reference.owners.knowledge.store import ActivationRow, GenerationRow, ItemRow, ReadinessRow

Documents = Mapping[VersionId, ObjectVersion]
"""Every document version in one matter, current or not."""


def current(documents: Documents) -> list[VersionId]:
    return sorted(id for id, document in documents.items() if document.validity is not Validity.SUPERSEDED)


def scope_of(named: list[VersionId] | None, documents: Documents) -> list[VersionId]:
    if named is None:
        return current(documents)
    if not set(named) <= documents.keys():
        raise BAD_DOCUMENT("name only document versions of this matter")
    return sorted(set(named))


def require_indexable(chosen: list[VersionId], documents: Documents) -> None:
    if not chosen:
        raise BAD_DOCUMENT("the matter has no current document")
    if not set(chosen) <= set(current(documents)):
        raise BAD_DOCUMENT("a version that was replaced or withdrawn cannot be indexed")


def require_room(building: int, limits: Limits) -> None:
    if building >= limits.backlog:
        raise BACKLOG_FULL(f"{building} generations are being built", retry_after_seconds=limits.retry_seconds)


def require_embeddable(command: Declare) -> None:
    if View.VECTOR in command.views and not (command.spec.embedding and command.budget_id):
        raise INVALID_REQUEST("the vector view needs `spec.embedding` and `budget_id`")


def require_quota(quota: BuildQuota, characters: int, limits: Limits) -> None:
    if quota.max_characters is not None and quota.characters + characters > quota.max_characters:
        detail = f"it needs {characters} characters, and {quota.characters} of {quota.max_characters} are in use"
        raise OVER_QUOTA(detail, retry_after_seconds=limits.retry_seconds)


def is_same_rollback(earlier: ActivationRow, command: RollBack) -> bool:
    same_version = earlier.activation_version == command.expected_activation_version + 1
    return same_version and earlier.profile == command.profile and bool(earlier.rolled_back)


def is_same_activation(earlier: ActivationRow, command: Activate) -> bool:
    same_version = earlier.activation_version == command.expected_activation_version + 1
    return same_version and earlier.generation_id == command.generation_id


def require_expected_pointer(pointer: ServingPointer, command: Activate | RollBack) -> None:
    if command.expected_activation_version != pointer.activation_version:
        raise ACTIVATION_CONFLICT(
            f"expected version {command.expected_activation_version}; it is {pointer.activation_version}"
        )


def may_be_writing(item: ItemRow, one_lease_ago: datetime) -> bool:
    """Each lease raises the fence, and each result that is recorded raises the attempts."""
    return item.fence > item.attempts and item.updated_at > one_lease_ago


def state_after_failure(item: ItemRow, limits: Limits) -> ItemState:
    return ItemState.RETRYING if item.attempts < limits.max_attempts else ItemState.FAILED


def flaw_in_account(item: ItemRow, account: Holding | None) -> Flaw | None:
    """`account` is what the index says of the item's batch, in a receipt or in its inventory."""
    if account is None:
        return Flaw.NOT_HELD
    if (account.document_version_id, account.source_hash) != (item.document_version_id, item.source_hash):
        return Flaw.OTHER_SOURCE
    if account.spec_hash != item.spec_hash:
        return Flaw.OTHER_SPEC
    return None if (account.batch_id, account.digest) == (item.id, item.sent_digest) else Flaw.NOT_HELD


def flaw_in_item(item: ItemRow, holding: Holding | None) -> Flaw | None:
    if item.state is not ItemState.DONE:
        return Flaw.ITEM_FAILED
    return flaw_in_account(item, item.receipt) or flaw_in_account(item, holding)


def flaws(items: Sequence[ItemRow], view: View, holdings: Sequence[Holding]) -> list[ManifestFlaw]:
    """How one view differs from the generation's items."""
    held = {each.batch_id: each for each in holdings}
    found = [
        (flaw_in_item(item, held.pop(item.id, None)), item.document_version_id, item.id)
        for item in items
        if item.view is view
    ]
    found += [(Flaw.UNEXPECTED, each.document_version_id, each.batch_id) for each in held.values()]
    return [
        ManifestFlaw(flaw=flaw, view=view, document_version_id=document, batch_id=batch)
        for flaw, document, batch in found
        if flaw
    ]


def state_after_validation(items: Sequence[ItemRow], valid: bool) -> GenerationState:
    if valid:
        return GenerationState.STAGED
    some_of_each = {item.state for item in items} == {ItemState.DONE, ItemState.FAILED}
    return GenerationState.PARTLY_BUILT if some_of_each else GenerationState.FAILED


def reason_unserved(document: VersionId, generation: GenerationRow | None, trouble: Reason | None) -> Reason | None:
    """`trouble` is what keeps the whole generation from serving the task."""
    if generation is None or document not in generation.document_version_ids:
        return Reason.NOT_INDEXED
    return trouble


def gaps(reasons: Mapping[VersionId, Reason | None]) -> list[Gap]:
    return [Gap(document_version_id=id, reason=reason) for id, reason in sorted(reasons.items()) if reason]


def require_not_blocked(decision: ReadinessRow) -> GenerationRow:
    if decision.outcome is Readiness.BLOCKED or decision.generation is None:
        raise NOT_READY("it covers no document")
    return decision.generation


def require_still_serving(generation: GenerationRow) -> None:
    if generation.state is not GenerationState.SERVING:
        raise STALE_READINESS(f"its generation is {generation.state}")


def joined_since(decision: ReadinessRow, documents: Documents) -> list[VersionId]:
    """The documents that are in the decision's scope now, and were not then."""
    if not decision.whole_matter:
        return []
    return sorted(set(current(documents)) - set(decision.document_version_ids))


def require_same_documents(decision: ReadinessRow, documents: Documents, withheld: Collection[str]) -> None:
    if joined_since(decision, documents):
        raise STALE_READINESS("a document has joined its scope")
    if not set(decision.covered) <= set(current(documents)).difference(withheld):
        raise STALE_READINESS("a document that it covers was replaced or withdrawn, or may not be recalled")


def require_same_epoch(decision: ReadinessRow, epoch: int) -> None:
    if decision.security_epoch != epoch:
        raise STALE_READINESS(f"it is from epoch {decision.security_epoch}; it is now {epoch}")


def is_genuine(hit: Hit, searched: Documents) -> bool:
    document = searched.get(hit.document_version_id)
    if document is None or not hit.start < hit.end <= len(document.text):
        return False
    return document.text[hit.start : hit.end] == hit.text


def outcome_of(failed: bool, omitted: list[Gap], found: int, wanted: int) -> RetrievalOutcome:
    if failed:
        return RetrievalOutcome.PROVIDER_FAILURE
    if omitted:
        return RetrievalOutcome.PARTIAL_COVERAGE
    if not found:
        return RetrievalOutcome.NO_EVIDENCE
    return RetrievalOutcome.TOO_LITTLE if found < wanted else RetrievalOutcome.FOUND
