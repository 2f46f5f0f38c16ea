"""What a readiness decision covers, and what it stops covering."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import BAD_DOCUMENT, NOT_READY, STALE_READINESS
from freezeproof_contracts.knowledge.records import Readiness, Reason, RetrievalOutcome, View
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    authorizations,
    coverage,
    expect_exact,
    findings,
    items_of,
    pointer_of,
    reasons,
    sources,
)
from freezeproof_scenarios.knowledge.texts import LEASE, NOTICE, SURVEY


@check("knowledge.partial-is-explained")
def a_partial_decision_lists_covered_and_missing(s: Stage) -> None:
    partial, lists, is_new = map(s.clause, ("partial", "lists-covered-and-missing", "narrower-scope-is-new"))
    corpus = given.corpus(s, LEASE, SURVEY, NOTICE)
    lease, survey, notice = corpus.ids
    generation = given.serving(s, corpus.matter_id, document_version_ids=[lease, notice])
    unindexed = given.readiness(s, corpus.matter_id)
    partial.expect("with a document not indexed, the decision is partial", unindexed.outcome, equals=Readiness.PARTIAL)
    given.forbid(s, notice)
    question = knowledge.decide_readiness(
        idempotency_key=s.key(),
        matter_id=corpus.matter_id,
        scope="all",
        required_views=[View.KEYWORD] * 2,
        purpose="audit",
    )

    wide = s.call(question)

    missing = {survey: Reason.NOT_INDEXED, notice: Reason.FORBIDDEN}
    partial.expect("so it is with one forbidden too", wide.outcome, equals=Readiness.PARTIAL)
    lists.expect(
        "it lists covered and missing",
        {"covered": wide.covered, "missing": reasons(wide.missing)},
        equals={"covered": [lease], "missing": missing},
    )
    found = s.call(given.retrieval(s, wide, "roof"))
    lists.expect(
        "finding nothing under it is partial coverage, and not a lack of evidence",
        findings(found),
        equals={"outcome": RetrievalOutcome.PARTIAL_COVERAGE, "sources": set(), "omitted": missing},
    )

    narrower = question.but(idempotency_key=s.key(), document_version_ids=[lease, lease])
    narrow = is_new.call(narrower)
    is_new.expect("a narrower scope gives a new decision", narrow.id, differs_from=wide.id)
    expect_fields(is_new, "which is ready", narrow, outcome=Readiness.READY, covered=[lease], whole_matter=False)
    alone = s.clause("first-left-alone")
    alone.expect("the first is left alone", alone.call(knowledge.readiness(readiness_id=wide.id)), equals=wide)
    alone.expect("and its key replays", alone.attempt(question), equals=wide)
    alone.refused("a narrower scope cannot take the old key", question.but(document_version_ids=[lease]), KEY_CONFLICT)

    expect_fields(
        s,
        "the decision names what it rests on",
        wide,
        matter_id=corpus.matter_id,
        principal=s.principal,
        scope="all",
        whole_matter=True,
        required_views=[View.KEYWORD],
        generation_id=generation.id,
    )
    asked = {"action": Action.READ, "principal": s.principal, "epoch": wide.security_epoch, "purpose": "audit"}
    s.expect(
        "and security's decision on each document, with their epoch",
        authorizations(s, wide.authorization_ids, *asked),
        equals={id: [asked] for id in corpus.ids},
    )
    expect_fields(s, "the retrieval says what it searched", found, searched=[lease], scope="all")
    verified = s.call(knowledge.verify_readiness(readiness_id=wide.id))
    s.expect("a partial decision can be relied on", verified, equals=wide)
    made_up = narrower.but(idempotency_key=s.key(), document_version_ids=[lease, "x"])
    s.refused("a scope cannot name a made-up document", made_up, BAD_DOCUMENT)


@check("knowledge.upload-is-not-ready")
def only_activation_makes_documents_ready(s: Stage) -> None:
    unready, unseen = s.clause("not-ready"), s.clause("not-retrieved")
    corpus = given.corpus(s, LEASE)

    def expect_not_ready(when: str) -> None:
        decision = given.readiness(s, corpus.matter_id)
        blocked = {"outcome": Readiness.BLOCKED, "covered": set(), "missing": {corpus.ids[0]: Reason.NOT_INDEXED}}
        unready.expect(f"readiness is blocked when {when}", coverage(decision), equals=blocked)
        unready.expect("and names no generation", decision.generation_id, equals=None)
        unready.refused("it cannot be relied on", knowledge.verify_readiness(readiness_id=decision.id), NOT_READY)
        unseen.refused("retrieval is refused", given.retrieval(s, decision, "deposit"), NOT_READY)
        pointer = pointer_of(s, corpus.matter_id)
        expect_fields(unready, "nothing is at the pointer", pointer, generation_id=None, activation_version=0)

    expect_not_ready("documents are only uploaded")
    first = given.staged(s, corpus.matter_id)
    expect_not_ready("a generation is only staged")
    s.call(given.activation(s, first))
    expect_exact(s, given.search(s, corpus.matter_id, "deposit"), first, corpus.documents)

    survey = given.document(s, corpus.matter_id, SURVEY)
    second = given.staged(s, corpus.matter_id)
    beside, missing = given.readiness(s, corpus.matter_id), {survey.id: Reason.NOT_INDEXED}
    unready.expect(
        "beside a serving generation, a staged one makes nothing ready",
        coverage(beside),
        equals={"outcome": Readiness.PARTIAL, "covered": set(corpus.ids), "missing": missing},
    )
    unseen.expect(
        "and retrieval does not see it",
        findings(s.call(given.retrieval(s, beside, "roof"))),
        equals={"outcome": RetrievalOutcome.PARTIAL_COVERAGE, "sources": set(), "omitted": missing},
    )
    alone = given.readiness(s, corpus.matter_id, document_version_ids=[survey.id])
    unseen.refused("a task on the new document alone is refused", given.retrieval(s, alone, "roof"), NOT_READY)
    s.call(given.activation(s, second))
    expect_exact(s, given.search(s, corpus.matter_id, "roof"), second, [survey])
    empty = given.readiness(s, given.corpus(s).matter_id)
    s.expect("a matter with no documents is never ready", empty.outcome, equals=Readiness.BLOCKED)


@check("knowledge.new-document-after-readiness", cases=["added", "replacing"])
def an_old_decision_does_not_cover_a_new_document(s: Stage, case: str) -> None:
    uncovered = s.clause("not-covered")
    corpus = given.corpus(s, LEASE, NOTICE)
    lease, notice = corpus.ids
    given.serving(s, corpus.matter_id)
    old = given.readiness(s, corpus.matter_id)
    named = {id: given.readiness(s, corpus.matter_id, document_version_ids=[id]) for id in corpus.ids}
    verify = knowledge.verify_readiness(readiness_id=old.id)
    s.expect("the decision is ready", old.outcome, equals=Readiness.READY)
    s.expect("and holds", s.call(verify), equals=old)

    replaced = {notice: Reason.NOT_CURRENT} if case == "replacing" else {}
    survey = given.document(s, corpus.matter_id, SURVEY, replacing=corpus.documents[1] if replaced else None)

    uncovered.expect("the old decision reads as before", s.call(knowledge.readiness(readiness_id=old.id)), equals=old)
    uncovered.refused("it can no longer be relied on for the whole matter", verify, STALE_READINESS)
    uncovered.expect(
        "a retrieval under it says that the new document is not covered",
        findings(s.call(given.retrieval(s, old, "tenant"))),
        equals={
            "outcome": RetrievalOutcome.PARTIAL_COVERAGE,
            "sources": {lease, notice} - set(replaced),
            "omitted": {survey.id: Reason.NOT_DECIDED, **replaced},
        },
    )
    for id in replaced:
        uncovered.refused(
            "nor can one that named the old version", verify.but(readiness_id=named[id].id), STALE_READINESS
        )
    still = s.call(verify.but(readiness_id=named[lease].id))
    s.expect("a scope that it did not join still holds", still, equals=named[lease])
    anew = given.readiness(s, corpus.matter_id, document_version_ids=[*corpus.ids, survey.id])
    s.expect("a new decision misses it", reasons(anew.missing), equals={survey.id: Reason.NOT_INDEXED, **replaced})

    given.serving(s, corpus.matter_id)
    uncovered.refused(
        "a generation that has it does not widen the old decision", given.retrieval(s, old, "roof"), STALE_READINESS
    )
    s.expect(
        "a new decision covers it",
        findings(given.search(s, corpus.matter_id, "roof")),
        equals={"outcome": RetrievalOutcome.FOUND, "sources": {survey.id}, "omitted": {}},
    )


@check("knowledge.graph-provider-down")
def keywords_stand_in_only_where_the_graph_is_not_required(s: Stage) -> None:
    stand_in, unready = s.clause("keywords-only-if-enough"), s.clause("otherwise-not-ready")
    corpus = given.corpus(s, LEASE, SURVEY)
    generation = given.serving(s, corpus.matter_id, views=given.TEXT_VIEWS)
    needing = given.readiness(s, corpus.matter_id, required_views=[View.KEYWORD, View.GRAPH])

    with s.cut(call(Index).where(lambda exchange: exchange.operation.startswith(View.GRAPH)).before):
        failed = s.call(given.retrieval(s, needing, "roof"))
        blocked = given.readiness(s, corpus.matter_id, required_views=given.TEXT_VIEWS)
        unready.expect(
            "readiness is blocked for a task that requires the graph",
            coverage(blocked),
            equals={
                "outcome": Readiness.BLOCKED,
                "covered": set(),
                "missing": dict.fromkeys(corpus.ids, Reason.VIEW_UNAVAILABLE),
            },
        )
        plain = given.search(stand_in, corpus.matter_id, "roof")

    down = {"views_unavailable": [View.GRAPH]}
    found = {"outcome": RetrievalOutcome.FOUND, "views_used": [View.KEYWORD], **down}
    expect_fields(stand_in, "keywords stand in for a task that does not require the graph, and say so", plain, **found)
    expect_exact(stand_in, plain, generation, corpus.documents)
    none = {"outcome": RetrievalOutcome.PROVIDER_FAILURE, "candidates": [], **down}
    expect_fields(stand_in, "they do not for one that does", failed, **none)

    earlier = len(s.calls(Index))
    mended = s.call(given.retrieval(s, needing, "roof", limit=100))
    hits = [hit for each in s.calls(Index)[earlier:] for hit in each.reply_fields.get("hits", [])]
    expect_exact(s, mended, generation, corpus.documents)
    s.expect(
        "once it is back, what either view finds is a candidate",
        {"outcome": mended.outcome, "views_used": sorted(mended.views_used), "sources": sources(mended)},
        equals={
            "outcome": RetrievalOutcome.FOUND,
            "views_used": sorted(given.TEXT_VIEWS),
            "sources": {hit["document_version_id"] for hit in hits},
        },
    )
    view_of = {item.id: item.view for item in items_of(s, generation)}
    views = sorted(view_of[id] for id in mended.candidates[0].lineage)
    s.expect("what both views put first comes first, with an item from each", views, equals=sorted(given.TEXT_VIEWS))
    one = s.call(given.retrieval(s, needing, "tenant Harbour roof rent", limit=1))
    s.expect("the limit holds for the views together", len(one.candidates), equals=1)
    s.expect("a decision's required views are sorted", needing.required_views, equals=[View.GRAPH, View.KEYWORD])

    given.serving(s, corpus.matter_id)
    unbuilt = given.readiness(s, corpus.matter_id, required_views=given.TEXT_VIEWS)
    unready.expect(
        "nor is a task ready whose graph was never built",
        reasons(unbuilt.missing),
        equals=dict.fromkeys(corpus.ids, Reason.VIEW_NOT_BUILT),
    )


__getattr__ = moved(__name__, retrieval_is_authorized_afresh="access", what_may_not_be_recalled_is_left_out="access")
