"""Asks the other owners whether what a result took for granted is still so."""

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind, Validity
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import GenerationState
from freezeproof_contracts.runtime.records import Premise
from freezeproof_contracts.security import operations as security
from freezeproof_reference.kit import Context, barred_subjects
from freezeproof_reference.owners.runtime.turns import Turn


def moved(turn: Turn) -> list[Premise]:
    """Those that every kind of task shares. Each task judges the version of what it called."""
    checks = {Premise.DOCUMENT: documents_moved, Premise.GENERATION: generation_moved, Premise.EPOCH: epoch_moved}
    return [premise for premise, has_moved in checks.items() if has_moved(turn)]


def documents_moved(turn: Turn) -> bool:
    documents, matter_id = turn.plan.document_version_ids, turn.run.matter_id
    if not documents:
        return False
    if turn.ctx.call(domain.matter(matter_id=matter_id)).domain_version == turn.plan.expected_domain_version:
        return False
    return not current_documents(turn.ctx, matter_id).issuperset(documents)


def current_documents(ctx: Context, matter_id: MatterId) -> set[VersionId]:
    documents = ctx.items(domain.versions(matter_id=matter_id, kind=Kind.DOCUMENT))
    return {document.id for document in documents if document.validity is Validity.CURRENT}


def generation_moved(turn: Turn) -> bool:
    if turn.refs.generation_id is None:
        return False
    generation = turn.ctx.call(knowledge.generation(generation_id=turn.refs.generation_id))
    return generation.state is not GenerationState.SERVING


def epoch_moved(turn: Turn) -> bool:
    return turn.ctx.call(security.epoch()).epoch != turn.refs.security_epoch


def sources_moved(turn: Turn) -> bool:
    if not turn.sources:
        return False
    versions = turn.ctx.items(domain.versions(matter_id=turn.run.matter_id))
    return not {each.id for each in versions if each.validity is Validity.CURRENT}.issuperset(turn.sources)


def is_barred(turn: Turn) -> bool:
    return bool(turn.drawn_on) and not turn.drawn_on.isdisjoint(barred_subjects(turn.ctx))
