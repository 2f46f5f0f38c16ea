"""What keeps a staged generation from being switched in."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import (
    INDEX_CORRUPT,
    PROFILE_UNMET,
    SOURCES_MOVED,
)
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    KnowledgeGeneration,
    View,
)
from freezeproof_contracts.problems import WRONG_STATE, Cause
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.index import Index
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.activation import SMALL_CHUNKS
from freezeproof_scenarios.knowledge.clauses import (
    expect_kept_out,
    expect_serves,
    pointer_of,
)
from freezeproof_scenarios.knowledge.texts import LEASE, NOTICE, SURVEY
from freezeproof_scenarios.security import given as security_given


@check("knowledge.activation-guards")
def only_a_fit_generation_is_switched_in(s: Stage) -> None:
    """Each guard gets a matter of its own, so that one which fails spoils no other."""
    for guard in (_moved, _barred, _lacking_a_view, _under_another_spec, _for_a_stranger):
        corpus = given.corpus(s, LEASE, SURVEY)
        guard(s, corpus, given.staged(s, corpus.matter_id))

    generation = given.staged(s, given.corpus(s, LEASE).matter_id)
    dated, pointer = s.clause("dated"), knowledge.serving(matter_id=generation.matter_id)
    dated.expect("a pointer that never moved has no time", s.call(pointer).activated_at, equals=None)
    activation = s.call(given.activation(s, generation))
    when = activation.activated_at
    dated.expect("the activation is dated, after the build", when is not None and when >= generation.created_at)
    dated.expect("the pointer has that time", s.call(pointer).activated_at, equals=when)


def _expect_refused(s: Stage, when: str, generation: KnowledgeGeneration, cause: Cause) -> None:
    expect_kept_out(s, f"it is not switched in {when}", generation.matter_id, given.activation(s, generation), cause)


def _moved(s: Stage, corpus: given.Corpus, generation: KnowledgeGeneration) -> None:
    s = s.clause("sources-moved")
    strict, lenient = given.staged(s, corpus.matter_id, strict=True), given.staged(s, corpus.matter_id)
    given.document(s, corpus.matter_id, NOTICE)
    _expect_refused(s, "if it is strict and a document has joined", strict, SOURCES_MOVED)
    s.call(given.activation(s, lenient))
    given.document(s, corpus.matter_id, NOTICE, replacing=corpus.documents[1])
    _expect_refused(s, "once a document is replaced", generation, SOURCES_MOVED)


def _barred(s: Stage, corpus: given.Corpus, generation: KnowledgeGeneration) -> None:
    s, other = s.clause("sources-barred"), given.staged(s, corpus.matter_id)
    security_given.seal(s, corpus.ids[1])
    _expect_refused(s, "while a document is sealed", generation, SUBJECT_WITHHELD)
    security_given.unseal(s, corpus.ids[1])
    _expect_switched_in(s, generation)
    given.order_purge(s, corpus.ids[0])
    _expect_refused(s, "once a document is ordered purged", other, SUBJECT_WITHHELD)


def _lacking_a_view(s: Stage, corpus: given.Corpus, generation: KnowledgeGeneration) -> None:
    s = s.clause("views-required")
    s.call(knowledge.set_profile(matter_id=corpus.matter_id, required_views=given.TEXT_VIEWS))
    _expect_refused(s, "without a view that the profile requires", generation, PROFILE_UNMET)
    s.call(knowledge.set_profile(matter_id=corpus.matter_id, required_views=[View.KEYWORD]))
    s.call(knowledge.set_profile(matter_id=corpus.matter_id, profile="other", required_views=given.TEXT_VIEWS))
    _expect_switched_in(s, generation)


def _under_another_spec(s: Stage, corpus: given.Corpus, generation: KnowledgeGeneration) -> None:
    s, asking = s.clause("spec-drifted"), knowledge.set_profile(matter_id=corpus.matter_id)
    s.call(asking.but(spec=SMALL_CHUNKS))
    _expect_refused(s, "while the profile asks for another spec", generation, PROFILE_UNMET)
    s.call(asking.but(withdrawn_revisions=[generation.spec.revision]))
    _expect_refused(s, "while its revision is withdrawn", generation, PROFILE_UNMET)
    s.call(asking.but(spec=generation.spec, withdrawn_revisions=["0"]))
    _expect_switched_in(s, generation)


def _for_a_stranger(s: Stage, corpus: given.Corpus, generation: KnowledgeGeneration) -> None:
    s = s.clause("authorized")
    security_given.suspend(s, "stranger")
    stranger = s.as_("stranger")
    stranger.refused("it is not switched in for a suspended principal", given.activation(s, generation), NOT_AUTHORIZED)
    stranger.refused("who cannot declare either", given.declaration(s, corpus.matter_id), NOT_AUTHORIZED)
    outsider = s.as_("outsider")
    closed = Rule(effect=Outcome.DENY, principal=outsider.principal, action=Action.READ, matter_id=corpus.matter_id)
    security_given.policy(s, closed)
    outsider.refused("nor for one to whom its matter is closed", given.activation(s, generation), NOT_AUTHORIZED)
    outsider.refused("who cannot declare in that matter", given.declaration(s, corpus.matter_id), NOT_AUTHORIZED)
    _expect_switched_in(s, generation)


def _expect_switched_in(s: Stage, generation: KnowledgeGeneration) -> None:
    s.attempt(given.activation(s, generation))
    s.expect("it is once the cause is gone", pointer_of(s, generation.matter_id).generation_id, equals=generation.id)


@check("knowledge.crash-after-manifest")
def a_stored_manifest_is_checked_again(s: Stage) -> None:
    unseen, again = s.clause("unseen"), s.clause("checked-again")
    corpus, world = given.corpus(s, LEASE), s.world(Index)
    old = given.serving(s, corpus.matter_id)
    new = given.staged(s, corpus.matter_id, spec=SMALL_CHUNKS, views=given.TEXT_VIEWS)

    s.kill()
    s.restart()
    s.settle("knowledge")

    unseen.expect("it is still staged", given.state_of(s, new), equals=GenerationState.STAGED)
    expect_serves(unseen, old, corpus.documents)
    sound, before = given.staged(s, corpus.matter_id), pointer_of(s, corpus.matter_id)
    manifest, lost = s.call(knowledge.manifest(generation_id=new.id)), world.held(s.tenant, new.id, View.GRAPH)[0]
    world.lose(lost, View.GRAPH)
    # A worker may have found the loss already.
    causes = [INDEX_CORRUPT] if s.description("knowledge").workers_pausable else [INDEX_CORRUPT, WRONG_STATE]
    again.refused("it is not switched in while the index lacks a batch", given.activation(s, new), *causes)
    again.expect("and the pointer has not moved", pointer_of(s, corpus.matter_id), equals=before)

    s.settle("knowledge")
    fails = s.clause("then-fails")
    fails.expect("the damaged generation fails", given.state_of(s, new), equals=GenerationState.FAILED)
    fails.expect("its manifest is as it was", s.call(knowledge.manifest(generation_id=new.id)), equals=manifest)
    world.plant(lost, View.GRAPH)
    _expect_refused(fails, "even once the batch is back", new, WRONG_STATE)
    _expect_switched_in(again, sound)
