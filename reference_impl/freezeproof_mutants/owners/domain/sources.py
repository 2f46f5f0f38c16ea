"""Mistakes in sources, scopes and the record of where a version came from."""

from collections.abc import Collection, Sequence
from typing import Any

from freezeproof_contracts.domain.operations import AdmissionCommand, Citation, Draft
from freezeproof_contracts.domain.records import DependencyType, Kind, ObjectVersion
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import lineage, mutations, reading, rules, service
from freezeproof_reference.owners.domain.mutations import Admission
from freezeproof_reference.owners.domain.store import MatterRow, VersionRow


@mutant(
    "domain.sources-are-required/untraced-is-refused",
    replaces=rules.require_source,
    violates="a product with only a claim and a whole document is refused",
)
def any_link_is_a_source(original: Original, draft: Draft, supports: Sequence[VersionRow]) -> None:
    """A draft that rests on anything is taken to be traced."""
    if not supports:
        original(draft, supports)


@mutant(
    "domain.sources-are-required/traced-is-admitted",
    replaces=rules.require_source,
    violates="what is traced is admitted",
)
def only_a_citation_is_a_source(original: Original, draft: Draft, supports: Sequence[VersionRow]) -> None:
    """What a finding rests on is not looked at."""
    original(draft.model_copy(update={"rests_on": []}), [])


@mutant(
    "domain.sources-are-required/evidence-is-bound",
    replaces=mutations.bind,
    violates="a citation is bound to its place",
)
def only_products_are_bound(original: Original, admission: Admission, product: VersionRow, citation: Citation) -> None:
    """The citations of other kinds are accepted, and dropped."""
    if product.kind is Kind.WORK_PRODUCT:
        original(admission, product, citation)


@mutant(
    "domain.scope-bounds-admission/outside-is-refused",
    replaces=lineage.drawn_on_by,
    violates="a draft that indirectly rests on a document outside is refused",
)
def scope_covers_only_direct_links(original: Original, db: Unit, matter_id: str, version_ids: Collection[str]) -> Any:
    """Only the documents that a draft names itself are compared with the scope."""
    return set(version_ids)


@mutant(
    "domain.scope-bounds-admission/scope-is-fixed",
    replaces=rules.documents_in_scope,
    violates="the scope cannot be widened",
)
def each_command_states_its_own_scope(original: Original, command: AdmissionCommand, fixed_by: Any) -> Any:
    """The scope's name is only a label."""
    return original(command, None)


@mutant("domain.scope-bounds-admission/recorded", replaces=service.new_receipt, violates="its hash covers them")
def documents_are_left_out_of_the_hash(
    original: Original, ctx: Context, head: MatterRow, command: AdmissionCommand
) -> Any:
    """The list of hashed fields is still that of contract 1.0."""
    receipt = original(ctx, head, command.model_copy(update={"document_version_ids": None}))
    receipt.document_version_ids = command.document_version_ids
    return receipt


@mutant(
    "domain.origins-are-recorded/dependency-is-dated",
    replaces=reading.shown,
    violates="each dependency says when and by which admission it was made",
)
def a_link_is_as_old_as_its_version(
    original: Original, ctx: Context, stored: Sequence[ObjectVersion], closed: Any
) -> Any:
    """Dependencies have no time of their own, so evidence that came later seems to have been there from the start."""

    def dated(version: ObjectVersion) -> ObjectVersion:
        links = [each.model_copy(update={"created_at": version.created_at}) for each in version.dependencies]
        return version.model_copy(update={"dependencies": links})

    return original(ctx, [dated(each) for each in stored], closed)


@mutant("domain.origins-are-recorded/refs-are-no-links", replaces=mutations.write, violates="a ref makes no dependency")
def provenance_becomes_a_dependency(original: Original, admission: Admission, draft: Draft) -> Any:
    """Whatever retrieval turned up for a proposal is recorded as something that it rests on."""
    version = original(admission, draft)
    for source in filter(None, map(admission.version, admission.receipt.provenance)):
        admission.depend(version, source, DependencyType.DEPENDS_ON)
    return version


@mutant(
    "domain.origins-are-recorded/receipt-holds-no-text", replaces=mutations.write, violates="no receipt quotes any text"
)
def a_receipt_has_a_preview(original: Original, admission: Admission, draft: Draft) -> Any:
    """To help whoever reads a receipt, the start of each draft is added to its refs."""
    admission.receipt.provenance = [*admission.receipt.provenance, draft.text[:40]]
    return original(admission, draft)
