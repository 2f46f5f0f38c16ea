"""Mistakes in what the domain records, and in what a change invalidates."""

from typing import Any

from freezeproof_contracts.domain.operations import (
    AdmissionCommand,
    Draft,
)
from freezeproof_contracts.domain.records import InvalidationCause, Kind, Validity
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import mutations, rules, service
from freezeproof_reference.owners.domain.mutations import Admission
from freezeproof_reference.owners.domain.store import InvalidationRow, MatterRow, VersionRow


@mutant(
    "domain.receipt-names-its-cause/carries-cause",
    "domain.receipt-names-its-cause/found-by-cause",
    replaces=service.new_receipt,
    violates="it carries the cause and decisions",
)
def receipt_forgets_the_step(original: Original, *args: Any) -> Any:
    """The receipt names the run, but not the step that drove the admission."""
    receipt = original(*args)
    receipt.step_run_id = None
    return receipt


@mutant(
    "domain.history-is-immutable/earlier-unchanged",
    replaces=mutations.supersede,
    violates="earlier ones read as before",
)
def revision_overwrites_the_text(
    original: Original, admission: Admission, version: VersionRow, causing: VersionRow, cause: InvalidationCause
) -> None:
    """Revising an object also updates its earlier version, so that old links show the new text."""
    version.text, version.content_hash = causing.text, causing.content_hash
    original(admission, version, causing, cause)


@mutant(
    "domain.history-is-immutable/new-record",
    "domain.history-is-immutable/rises-by-one",
    replaces=mutations.write,
    violates="each revision of a document is a new record",
)
def unchanged_text_is_no_revision(original: Original, admission: Admission, draft: Draft) -> Any:
    """Versions are stored by their content, so a revision with the text of the latest one gives that one back."""
    identity = {"matter_id": admission.receipt.matter_id, "kind": draft.kind, "logical_id": draft.logical_id}
    latest = admission.db.find(VersionRow, **identity)
    return latest if latest and latest.text == draft.text else original(admission, draft)


@mutant(
    "domain.invalidation-follows-dependencies/reaches-dependents",
    replaces=mutations.with_dependents,
    violates="added evidence reaches all its dependents",
)
def invalidation_stops_after_one_step(original: Original, db: Unit, versions: list[VersionRow]) -> list[VersionRow]:
    """Only direct dependents are invalidated."""
    return versions


@mutant(
    "domain.invalidation-follows-dependencies/rest-stays-current",
    replaces=mutations.invalidate,
    violates="added evidence leaves the rest current",
)
def every_product_is_invalidated(
    original: Original, admission: Admission, affected: list[VersionRow], *rest: Any
) -> None:
    """To be safe, whatever invalidates one version also invalidates each work product of the matter."""
    products = admission.db.all(VersionRow, matter_id=admission.receipt.matter_id, kind=Kind.WORK_PRODUCT)
    original(admission, affected and list(dict.fromkeys([*affected, *products])), *rest)


@mutant(
    "domain.invalidation-follows-dependencies/one-fact-each",
    replaces=mutations.with_dependents,
    violates="there is one fact for each cause and version",
)
def each_path_leaves_a_fact(original: Original, db: Unit, versions: list[VersionRow]) -> list[VersionRow]:
    """The walk keeps no set of what it has seen, so a version with two paths to the cause is invalidated twice."""
    found = list(versions)
    for version in found:
        found += mutations.dependents(db, version)
    return found


@mutant(
    "domain.model/agrees-with-model",
    replaces=rules.validity_after,
    violates="the backend agrees with the model at each step",
)
def evidence_softens_stale(original: Original, validity: Validity, cause: InvalidationCause) -> Any:
    """Added evidence sets review required, even on a version that was already stale."""
    return original(Validity.CURRENT, cause)


@mutant(
    "domain.revalidation-keeps-history/invalidation-kept",
    replaces=mutations.revalidate,
    violates="the invalidation stays readable",
)
def revalidation_erases_the_invalidation(original: Original, admission: Admission, version: VersionRow) -> None:
    """Confirming a product hides the facts that had made it stale, by pointing them at their cause."""
    original(admission, version)
    for fact in admission.db.all(InvalidationRow, affected_version_id=version.id):
        fact.affected_version_id = fact.causing_version_id


@mutant(
    "domain.revalidation-keeps-history/new-admission",
    replaces=service.commit_admission,
    violates="the domain version rises",
)
def revalidation_leaves_the_head(original: Original, ctx: Context, db: Unit, command: AdmissionCommand) -> Any:
    """A revalidation writes no version, so the matter's head is not moved for it."""
    receipt = original(ctx, db, command)
    if command.mutation.type == "revalidate":
        db.get(MatterRow, command.matter_id).domain_version = receipt.prior_domain_version
    return receipt


@mutant(
    "domain.model/allowed-or-refused",
    replaces=mutations.apply,
    violates="each operation is allowed or refused as the model says",
)
def any_version_may_be_revalidated(original: Original, admission: Admission, mutation: Any) -> Any:
    """A revalidation does not ask what state its version is in."""
    if mutation.type == "revalidate" and (version := admission.version(mutation.version_id)):
        mutations.revalidate(admission, version)
        return [version]
    return original(admission, mutation)
