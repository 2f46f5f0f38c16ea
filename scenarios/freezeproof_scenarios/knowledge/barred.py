"""Documents that are sealed, ordered purged or forbidden, while their text is still there."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    Reason,
    RetrievalOutcome,
)
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    findings,
    items_of,
    reasons,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, NOTICE, SURVEY
from freezeproof_scenarios.security import given as security_given
from freezeproof_scenarios.security import reading


@check("knowledge.barred-source")
def a_barred_document_is_neither_built_nor_retrieved(s: Stage) -> None:
    undeclared, unsent, unfound = map(s.clause, ("not-declared", "not-sent", "not-retrieved"))
    corpus, world = given.corpus(s, LEASE, SURVEY, NOTICE), s.world(Index)
    lease, survey, notice = corpus.ids
    serving = given.serving(s, corpus.matter_id)
    decision = given.readiness(s, corpus.matter_id)
    world.refuse()
    under_way = s.call(given.declaration(s, corpus.matter_id))
    s.work("knowledge")

    given.order_purge(s, survey)
    security_given.seal(s, notice)
    world.behave()
    s.settle("knowledge")

    sent = {each.batch.document_version_id for each in world.writes if each.batch.generation_id == under_way.id}
    unsent.expect("only the other document is written", sent, equals={lease})
    unsent.expect(
        "the items say why",
        {(item.document_version_id, item.failure) for item in items_of(s, under_way)},
        equals={(lease, None), (survey, SUBJECT_WITHHELD.code), (notice, SUBJECT_WITHHELD.code)},
    )

    s.require(
        "the index still holds them",
        {b.document_version_id for b in world.held(s.tenant, serving.id)} == set(corpus.ids),
    )
    omitted = dict.fromkeys((survey, notice), Reason.NO_RECALL)
    unfound.expect(
        "retrieval omits them",
        findings(s.call(given.retrieval(s, decision, "tenant"))),
        equals={"outcome": RetrievalOutcome.PARTIAL_COVERAGE, "sources": {lease}, "omitted": omitted},
    )
    unfound.expect("and so does readiness", reasons(given.readiness(s, corpus.matter_id).missing), equals=omitted)

    for barred in omitted:
        named = given.declaration(s, corpus.matter_id, document_version_ids=[lease, barred])
        undeclared.refused("a build cannot name a barred document", named, SUBJECT_WITHHELD)
    whole = s.call(given.declaration(s, corpus.matter_id))
    undeclared.expect("one of the whole matter leaves them out", whole.document_version_ids, equals=[lease])


@check("knowledge.reads-are-authorized")
def a_retrieval_is_read_only_by_those_who_may(s: Stage) -> None:
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    given.serving(s, corpus.matter_id)
    read = knowledge.retrieval(retrieval_id=given.search(s, corpus.matter_id, "deposit 押金").id)

    reading.expect_authorized(s, [read], matter_id=corpus.matter_id)

    def headed() -> set[str]:
        return {each.document_version_id for each in s.call(read).candidates if each.location.section}

    s = s.clause("headings")
    s.require("candidates of both documents have headings", headed() == set(corpus.ids))
    security_given.seal(s, corpus.ids[0])
    s.expect("a sealed document's headings are left out", headed(), equals={corpus.ids[1]})
    security_given.unseal(s, corpus.ids[0])
    given.forbid(s, corpus.ids[1])
    s.expect("and so are a forbidden one's", headed(), equals={corpus.ids[0]})
