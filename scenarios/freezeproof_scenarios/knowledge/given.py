"""Set-up for any check that needs an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.domain.records import Kind, ObjectVersion
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    Activation,
    Embedding,
    EvidenceCandidate,
    GenerationState,
    KnowledgeGeneration,
    ProcessingSpec,
    ReadinessDecision,
    Retrieval,
    View,
)
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.security.given import policy

TEXT_VIEWS = [View.KEYWORD, View.GRAPH]
"""Those that need no model."""


@dataclass(frozen=True)
class Corpus:
    """A matter and the documents with which it began."""

    matter_id: MatterId
    documents: list[ObjectVersion]

    @property
    def ids(self) -> list[VersionId]:
        return [document.id for document in self.documents]


def corpus(s: Stage, *texts: str) -> Corpus:
    """A new matter with these documents, admitted and not yet indexed."""
    matter_id = domain_given.matter(s)
    drafts = [domain_given.draft(Kind.DOCUMENT, s.key("document"), text) for text in texts]
    return Corpus(matter_id, domain_given.admitted(s, matter_id, *drafts) if drafts else [])


def document(s: Stage, matter_id: MatterId, text: str, *, replacing: ObjectVersion | None = None) -> ObjectVersion:
    return domain_given.document(s, matter_id, text, replacing.logical_id if replacing else s.key("document"))


def forbid(s: Stage, *documents: VersionId) -> None:
    """From now on, these documents and no others may not be read. The epoch rises."""
    policy(s, *(Rule(effect=Outcome.DENY, action=Action.READ, resource=each) for each in documents))


def lifecycle_decision(s: Stage, document: VersionId, **fields: Any) -> None:
    """One that lets the document be recalled."""
    fields = {"subject": document, "may_be_recalled": True, "reason": "The client asked", **fields}
    s.call(security.decide_lifecycle(idempotency_key=s.key(), **fields))


def order_purge(s: Stage, document: VersionId) -> None:
    """With recall left on, so that only the order itself bars the document. Since 2.0."""
    lifecycle_decision(s, document, must_be_purged=True)


def declaration(s: Stage, matter_id: MatterId, **fields: Any) -> Call[KnowledgeGeneration]:
    """Of all the matter's current documents, unless `fields` says otherwise."""
    return knowledge.declare(**{"idempotency_key": s.key("generation"), "matter_id": matter_id, **fields})


def state_of(s: Stage, generation: KnowledgeGeneration) -> GenerationState:
    return s.call(knowledge.generation(generation_id=generation.id)).state


def staged(s: Stage, matter_id: MatterId, **fields: Any) -> KnowledgeGeneration:
    return built(s, s.call(declaration(s, matter_id, **fields)))


def built(s: Stage, generation: KnowledgeGeneration) -> KnowledgeGeneration:
    s.settle("knowledge")
    generation = s.call(knowledge.generation(generation_id=generation.id))
    clause = "a build that nothing hinders is staged"
    s.expect(clause, generation.state, equals=GenerationState.STAGED, by="knowledge")
    return generation


def activation(s: Stage, generation: KnowledgeGeneration) -> Call[Activation]:
    """Expects the pointer as it is now."""
    pointer = s.call(knowledge.serving(matter_id=generation.matter_id, profile=generation.profile))
    return knowledge.activate(
        idempotency_key=s.key("activation"),
        generation_id=generation.id,
        expected_activation_version=pointer.activation_version,
    )


def serving(s: Stage, matter_id: MatterId, **fields: Any) -> KnowledgeGeneration:
    """A generation that is declared, built and activated."""
    generation = staged(s, matter_id, **fields)
    s.call(activation(s, generation))
    return s.call(knowledge.generation(generation_id=generation.id))


def rollback(s: Stage, matter_id: MatterId) -> Call[Activation]:
    """Expects the pointer as it is now. Since 2.0."""
    version = s.call(knowledge.serving(matter_id=matter_id)).activation_version
    return knowledge.roll_back(idempotency_key=s.key(), matter_id=matter_id, expected_activation_version=version)


def with_vectors(s: Stage, provider: str = "alpha") -> dict[str, Any]:
    """The fields of a declaration with the keyword and vector views, for a new model and budget. Since 2.0."""
    model = gateway_given.embedder(s, provider)
    space = Embedding(
        role=gateway_given.EMBEDDER, provider=provider, model=model.model, model_version=model.model_version
    )
    return {
        "views": [View.KEYWORD, View.VECTOR],
        "spec": ProcessingSpec(embedding=space),
        "budget_id": gateway_given.budget(s),
    }


def readiness(s: Stage, matter_id: MatterId, **fields: Any) -> ReadinessDecision:
    fields = {"idempotency_key": s.key("readiness"), "matter_id": matter_id, **fields}
    return s.call(knowledge.decide_readiness(**fields))


def retrieval(s: Stage, decision: ReadinessDecision, query: str, **fields: Any) -> Call[Retrieval]:
    fields = {"idempotency_key": s.key("retrieval"), "readiness_id": decision.id, "query": query, **fields}
    return knowledge.retrieve(**fields)


def search(s: Stage, matter_id: MatterId, query: str, **fields: Any) -> Retrieval:
    """A retrieval under a new readiness decision on the whole matter."""
    return s.call(retrieval(s, readiness(s, matter_id), query, **fields))


def citation(candidate: EvidenceCandidate) -> Citation:
    return Citation(
        document_version_id=candidate.document_version_id,
        location=candidate.location,
        excerpt_hash=candidate.excerpt_hash,
        lineage=candidate.id,
    )


def product_citing(s: Stage, matter_id: MatterId, candidates: Sequence[EvidenceCandidate]) -> ObjectVersion:
    """An admitted work product that cites each candidate."""
    draft = domain_given.draft(Kind.WORK_PRODUCT, s.key("memo"), citations=[citation(each) for each in candidates])
    return domain_given.admitted(s, matter_id, draft)[0]
