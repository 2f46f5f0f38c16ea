"""Erasing a document from the index and from knowledge's own store."""

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    View,
)
from freezeproof_contracts.operations import Role
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    expect_serves,
)
from freezeproof_scenarios.knowledge.texts import LEASE

_MARK = "Quillfeather"
_PRIVATE = f"Report\n\n1. {_MARK} matter\nThe tenant told {_MARK} of the deposit.\n\nThe tenant was ill.\n"


def _holding(s: Stage, document: str) -> int:
    return sum(batch.document_version_id == document for batch in s.world(Index).everything())


def _if_its_stores_show(s: Stage, corpus: given.Corpus, clause: str) -> Stage:
    """The domain has the document's words too, so the stores are tried with a name that only knowledge is given."""
    name = f"medlar-{s.key()}"
    s.call(knowledge.set_profile(matter_id=corpus.matter_id, profile=name))
    return if_stores_show(s, name, clause)


def _expect_no_copy(s: Stage, document: str) -> None:
    """The domain has the original, so it must be rid of it too."""
    s.require("the domain has erased it", s.call(domain.erase(subject=document)).erased)
    marked = [place for place, data in s.visible_stores().items() if _MARK.encode() in data]
    s.expect("no store holds its words", marked, equals=[])


def _erased(s: Stage, document: str) -> bool:
    """An owner may wait for leases to run out before it says so."""
    if s.call(knowledge.erase(subject=document)).erased:
        return True
    s.advance(s.limits.lease_seconds + 1)
    s.settle("knowledge")
    return s.call(knowledge.erase(subject=document)).erased


@check("knowledge.erase")
def an_erased_document_is_nowhere(s: Stage) -> None:
    emptied, rest = map(s.clause, ("index-emptied", "rest-serves"))
    corpus, world = given.corpus(s, _PRIVATE, LEASE), s.world(Index)
    private = corpus.ids[0]
    given.serving(s, corpus.matter_id, provider="second")
    s.call(knowledge.cancel(generation_id=given.staged(s, corpus.matter_id).id))
    serving = given.serving(s, corpus.matter_id, views=given.TEXT_VIEWS)
    found = given.search(s, corpus.matter_id, "deposit")
    s.require("a candidate has the marked heading", any(_MARK in (c.location.section or "") for c in found.candidates))
    no_copy = _if_its_stores_show(s, corpus, "no-copy")
    given.order_purge(s, private)

    world.ignore_removals()
    claimed = s.call(knowledge.erase(subject=private)).erased
    s.clause("not-claimed-early").expect("it is not erased while the index keeps it", claimed, equals=False)
    world.behave()

    emptied.expect("asked again, it is erased", _erased(s, private))
    emptied.expect("no batch of it is left", _holding(s, private), equals=0)
    read = s.as_(roles=[Role.SERVICE]).call(knowledge.retrieval(retrieval_id=found.id))
    no_copy.expect("not even a service reads its heading", _MARK not in read.model_dump_json())
    no_copy.expect("its candidates stay", [c.id for c in read.candidates], equals=[c.id for c in found.candidates])
    _expect_no_copy(no_copy, private)
    expect_serves(rest, serving, corpus.documents[1:])


@check("knowledge.erase")
def work_under_way_does_not_store_it_again(s: Stage) -> None:
    corpus = given.corpus(s, _PRIVATE)
    s = _if_its_stores_show(s, corpus, "late-work")
    private = corpus.ids[0]
    given.serving(s, corpus.matter_id)
    retrieval = given.retrieval(s, given.readiness(s, corpus.matter_id), "deposit")
    s.call(given.declaration(s, corpus.matter_id))

    with (
        s.hold(call(index.search[View.KEYWORD]).after) as search,
        s.hold(call(index.write[View.KEYWORD]).before) as write,
    ):
        late = s.start(retrieval)
        search.reached()
        worker = s.start(lambda: s.work("knowledge"))
        write.reached()
        given.order_purge(s, private)
        early = s.call(knowledge.erase(subject=private)).erased
        s.clause("not-claimed-early").expect("nor while a write of it is under a lease", early, equals=False)
        s.advance(s.limits.lease_seconds + 1)
        s.call(knowledge.erase(subject=private))
    worker.result()
    answer = late.result()
    s.settle("knowledge")

    s.expect("the late write is taken back", _holding(s, private), equals=0)
    s.expect("the late retrieval gives none of it", _MARK not in answer.model_dump_json())
    _expect_no_copy(s, private)
