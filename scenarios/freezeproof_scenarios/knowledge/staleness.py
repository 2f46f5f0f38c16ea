"""A serving generation that is no longer fit to serve."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import (
    NOT_READY,
    STALE_READINESS,
)
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    KnowledgeGeneration,
    ProcessingSpec,
    Readiness,
    Reason,
    StaleReason,
)
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.activation import SMALL_CHUNKS
from freezeproof_scenarios.knowledge.clauses import (
    reasons,
)
from freezeproof_scenarios.knowledge.texts import LEASE, NOTICE, SURVEY
from freezeproof_scenarios.security import given as security_given


def _expect_stale(s: Stage, when: str, generation: KnowledgeGeneration, reason: StaleReason) -> None:
    now = s.call(knowledge.generation(generation_id=generation.id))
    expect_fields(s, f"it is stale {when}", now, state=GenerationState.STALE, stale_reason=reason)


@check("knowledge.goes-stale")
def a_generation_goes_stale_and_says_why(s: Stage) -> None:
    _as_its_documents_are_replaced(s)
    _when_strict(s.clause("strict"))
    _when_withdrawn(s.clause("revision-withdrawn"))

    generation = given.serving(s, given.corpus(s, LEASE).matter_id)
    s.world(Index).lose(s.world(Index).held(s.tenant, generation.id)[0])
    given.readiness(s, generation.matter_id)
    _expect_stale(s.clause("corruption-named"), "when its index is corrupt", generation, StaleReason.CORRUPT)


def _as_its_documents_are_replaced(s: Stage) -> None:
    corpus = given.corpus(s, LEASE, SURVEY)
    generation = given.serving(s, corpus.matter_id)

    given.document(s, corpus.matter_id, NOTICE, replacing=corpus.documents[1])
    s.clause("rest-serves").expect(
        "what is still current is served",
        {"covered": given.readiness(s, corpus.matter_id).covered, "state": given.state_of(s, generation)},
        equals={"covered": corpus.ids[:1], "state": GenerationState.SERVING},
    )

    given.document(s, corpus.matter_id, LEASE, replacing=corpus.documents[0])
    given.readiness(s, corpus.matter_id)
    _expect_stale(s.clause("sources-gone"), "when no document is left", generation, StaleReason.SOURCES_MOVED)


def _when_strict(s: Stage) -> None:
    for change in ("replaced", "added", "sealed"):
        corpus = given.corpus(s, LEASE, SURVEY)
        generation = given.serving(s, corpus.matter_id, strict=True)
        untouched = {"document_version_ids": corpus.ids[:1]}
        decision = given.readiness(s, corpus.matter_id, **untouched)
        s.expect("a strict generation serves while nothing moves", decision.outcome, equals=Readiness.READY)

        if change == "sealed":
            security_given.seal(s, corpus.ids[1])
        else:
            given.document(s, corpus.matter_id, NOTICE, replacing=corpus.documents[1] if change == "replaced" else None)

        s.refused("an earlier decision finds nothing more", given.retrieval(s, decision, "deposit"), STALE_READINESS)
        s.refused("and no longer holds", knowledge.verify_readiness(readiness_id=decision.id), STALE_READINESS)
        missing = reasons(given.readiness(s, corpus.matter_id, **untouched).missing)
        s.expect("a new one misses even the untouched document", missing, equals={corpus.ids[0]: Reason.OUTDATED})
        why = StaleReason.SOURCES_WITHHELD if change == "sealed" else StaleReason.SOURCES_MOVED
        _expect_stale(s, f"when a document is {change}", generation, why)


def _when_withdrawn(s: Stage) -> None:
    corpus = given.corpus(s, LEASE)
    generation = given.serving(s, corpus.matter_id, spec=ProcessingSpec(revision="flawed"))
    s.call(knowledge.set_profile(matter_id=corpus.matter_id, spec=SMALL_CHUNKS, withdrawn_revisions=["other"]))
    decision = given.readiness(s, corpus.matter_id)
    s.expect("a profile that only asks for a new spec lets it serve", decision.outcome, equals=Readiness.READY)

    s.call(knowledge.set_profile(matter_id=corpus.matter_id, withdrawn_revisions=["flawed"]))

    _expect_stale(s, "when its revision is withdrawn", generation, StaleReason.REVISION_WITHDRAWN)
    s.refused("it answers no more", given.retrieval(s, decision, "deposit"), STALE_READINESS, NOT_READY)
    missing = reasons(given.readiness(s, corpus.matter_id).missing)
    s.expect("its documents are outdated", missing, equals={corpus.ids[0]: Reason.OUTDATED})
