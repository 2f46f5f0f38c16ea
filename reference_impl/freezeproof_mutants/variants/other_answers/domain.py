"""Answers of the domain that its contract allows, and that the reference does not give."""

from fastapi import FastAPI

from freezeproof_contracts.domain.operations import BAD_DEPENDENCY, AdmissionCommand, Citation
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.domain import mutations, rules, service
from freezeproof_reference.owners.domain.store import DecisionRow, MatterRow, VersionRow


def apply(app: FastAPI) -> None:
    replace(service.commit_admission, _decision_of_another_matter_is_not_found)
    replace(rules.resolve_citation, _replaced_document_is_a_bad_dependency)
    replace(mutations.bind, _newest_binding_comes_first)


def _decision_of_another_matter_is_not_found(
    original: Original, ctx: Context, db: Unit, command: AdmissionCommand
) -> object:
    """Decisions are looked up within the matter, and `admit` declares `not_found` among its refusals."""
    rules.require_current_version(db.get(MatterRow, command.matter_id), command)
    offered = [db.find(DecisionRow, id=each) for each in command.human_decision_ids]
    if any(each and each.matter_id != command.matter_id for each in offered):
        raise NOT_FOUND("no such decision in this matter")
    return original(ctx, db, command)


def _replaced_document_is_a_bad_dependency(
    original: Original, citation: Citation, document: VersionRow | None
) -> object:
    """A product "rests on what it cites", and `bad_dependency` is for what "is not a current version"."""
    if document and document.validity is not Validity.CURRENT:
        raise BAD_DEPENDENCY()
    return original(citation, document)


def _newest_binding_comes_first(
    original: Original, admission: mutations.Admission, product: VersionRow, citation: Citation
) -> None:
    """A receipt names "The bindings created", in no stated order."""
    original(admission, product, citation)
    *earlier, newest = admission.receipt.citation_binding_ids
    admission.receipt.citation_binding_ids = [newest, *earlier]
