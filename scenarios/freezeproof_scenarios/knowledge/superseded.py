"""Rolling back to a superseded generation, and retiring one."""

from datetime import timedelta
from functools import partial

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import (
    ACTIVATION_CONFLICT,
    INDEX_CORRUPT,
    ON_HOLD,
    SOURCES_MOVED,
)
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    KnowledgeGeneration,
    View,
)
from freezeproof_contracts.problems import WRONG_STATE, Cause
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.activation import SMALL_CHUNKS
from freezeproof_scenarios.knowledge.clauses import (
    expect_kept_out,
    expect_serves,
    items_of,
    places,
    pointer_of,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, NOTICE, SURVEY
from freezeproof_scenarios.security import given as security_given


@check("knowledge.rollback")
def the_previous_generation_serves_again(s: Stage) -> None:
    again, once = s.clause("serves-again"), s.clause("once")
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    matter = corpus.matter_id
    old = given.serving(s, matter)
    found = expect_serves(s, old, corpus.documents)
    new = given.serving(s, matter, spec=SMALL_CHUNKS)
    rollback = given.rollback(s, matter)

    s.lose_reply(rollback)

    moved = {"generation_id": old.id, "previous_generation_id": new.id, "activation_version": 3}
    expect_fields(again, "the pointer is back, at a higher version", pointer_of(s, matter), **moved)
    again.expect("it finds what it found before", expect_serves(again, old, corpus.documents), equals=found)
    again.expect("the other is superseded", given.state_of(s, new), equals=GenerationState.SUPERSEDED)
    expect_fields(once, "a retry returns that rollback", once.call(rollback), **moved, rolled_back=True)
    late = rollback.but(idempotency_key=s.key())
    expect_kept_out(once, "a second one from the same reading is a conflict", matter, late, ACTIVATION_CONFLICT)
    expect_fields(once, "the pointer moved once", pointer_of(s, matter), **moved)
    _expect_guarded(s.clause("guarded"))


def _expect_guarded(s: Stage) -> None:
    corpus, world = given.corpus(s, LEASE, SURVEY), s.world(Index)
    matter = corpus.matter_id
    old = given.serving(s, matter)

    def expect_refused(when: str, cause: Cause) -> None:
        expect_kept_out(s, f"there is no rollback {when}", matter, given.rollback(s, matter), cause)

    expect_refused("with no previous generation", WRONG_STATE)
    given.serving(s, matter, document_version_ids=corpus.ids[:1])
    security_given.seal(s, corpus.ids[1])
    expect_refused("to a sealed document", SUBJECT_WITHHELD)
    security_given.unseal(s, corpus.ids[1])
    lost = world.held(s.tenant, old.id)[0]
    world.lose(lost)
    expect_refused("to a damaged index", INDEX_CORRUPT)
    world.plant(lost)
    given.document(s, matter, NOTICE, replacing=corpus.documents[1])
    expect_refused("to a replaced document", SOURCES_MOVED)


@check("knowledge.provider-migration")
def a_provider_is_changed_by_a_new_generation(s: Stage) -> None:
    own, cited, emptied = map(s.clause, ("own-provider", "citations-stay", "retired-when-empty"))
    corpus, world = given.corpus(s, LEASE, CHINESE_LEASE), s.world(Index)
    old = given.serving(s, corpus.matter_id, views=given.TEXT_VIEWS)
    found = given.search(s, corpus.matter_id, "deposit 押金")
    product = given.product_citing(s, corpus.matter_id, found.candidates)

    def history() -> dict[str, object]:
        return {
            "versions": [s.call(domain.version(version_id=each)) for each in (product.id, *corpus.ids)],
            "retrieval": s.attempt(knowledge.retrieval(retrieval_id=found.id)),
            "manifest": s.attempt(knowledge.manifest(generation_id=old.id)),
            "items": {item.id: item for item in items_of(s, old)},
        }

    before = history()
    new = given.staged(s, corpus.matter_id, views=given.TEXT_VIEWS, provider="second")
    own.expect("the old provider serves meanwhile", expect_serves(own, old, corpus.documents), equals=places(found))
    s.call(given.activation(s, new))
    retire = knowledge.retire(generation_id=old.id)
    _expect_holds_respected(s.clause("hold-respected"), old)

    world.ignore_removals()
    emptied.expect("while its data stays it is only retiring", s.call(retire).state, equals=GenerationState.RETIRING)
    back = given.rollback(s, corpus.matter_id)
    expect_kept_out(s.clause("retiring-never-serves"), "it is not rolled back to", old.matter_id, back, WRONG_STATE)
    world.behave()
    emptied.expect("asked again, it is retired", s.call(retire).state, equals=GenerationState.RETIRED)
    emptied.expect("and nothing of it is held", _batches(s, old), equals=0)

    own.expect("the new provider finds the same", expect_serves(own, new, corpus.documents), equals=places(found))
    asked = {(each.fields["generation_id"], each.fields.get("provider") or "main") for each in s.calls(Index)}
    own.expect("each provider hears only of its own generation", asked, equals={(old.id, "main"), (new.id, "second")})
    cited.expect("what was cited, and how it was found, reads as before", history(), equals=before)


def _batches(s: Stage, generation: KnowledgeGeneration) -> int:
    return sum(len(s.world(Index).held(s.tenant, generation.id, view)) for view in View)


def _expect_holds_respected(s: Stage, old: KnowledgeGeneration) -> None:
    held, retire = _batches(s, old), knowledge.retire(generation_id=old.id)
    decide = partial(given.lifecycle_decision, s, old.document_version_ids[-1])

    decide(place_holds=["case-7"])
    s.refused("it is not retired under a legal hold", retire, ON_HOLD)
    decide(release_holds=["case-7"], retention_ends_at=s.now() + timedelta(seconds=s.lifetime))
    s.refused("nor while a document must be retained", retire, ON_HOLD)
    s.expect("and its data stays", _batches(s, old), equals=held)
    s.advance(s.lifetime + 1)
