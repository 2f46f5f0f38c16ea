"""An index that refuses, drops or misreports what it is given."""

from collections.abc import Callable
from datetime import datetime
from itertools import pairwise

from freezeproof.checks import Stage, call, check
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.records import (
    Flaw,
    GenerationState,
    IndexManifest,
    ItemState,
    KnowledgeGeneration,
    ProcessingSpec,
    Readiness,
    View,
)
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    expect_cannot_serve,
    expect_serves,
    expect_staged,
    expect_whole,
    items_of,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, SURVEY

Lie = Callable[[Index, VersionId], None]
OTHER_HASH = TEXT_HASH.of({"text": "something else"})
OTHER_DOCUMENT = "another-version"


def expect_invalid(s: Stage, generation: KnowledgeGeneration) -> IndexManifest:
    """The contract does not say which invalid builds are partly built. One with no item done is not."""
    s.settle("knowledge")
    items = items_of(s, generation)
    done, failed = (sorted(i.id for i in items if i.state is end) for end in (ItemState.DONE, ItemState.FAILED))
    ends = [GenerationState.FAILED, *([GenerationState.PARTLY_BUILT] if done else [])]
    s.expect("the generation does not stage", given.state_of(s, generation), one_of=ends)
    manifest = s.call(knowledge.manifest(generation_id=generation.id))
    s.expect("the manifest fails validation", manifest.valid, equals=False)
    s.expect(
        "it lists the items that are done and those that failed",
        {"entries": sorted(e.item_id for e in manifest.entries), "failed_item_ids": sorted(manifest.failed_item_ids)},
        equals={"entries": done, "failed_item_ids": failed},
    )
    return manifest


def expect_flaws(s: Stage, generation: KnowledgeGeneration, manifest: IndexManifest, at: VersionId, flaw: Flaw) -> None:
    """Each item of that document has the flaw, unless the backend took a bad receipt for a failure and gave it up."""
    named = [
        fields_of(each, "batch_id", "flaw", "view")
        # Where the receipt names another document, the flaw may name either.
        | {"document_version_id": at if each.document_version_id == OTHER_DOCUMENT else each.document_version_id}
        for each in sorted(manifest.flaws, key=lambda each: each.batch_id)
    ]
    flawed = [
        {"batch_id": item.id, "flaw": Flaw.ITEM_FAILED if item.state is ItemState.FAILED else flaw}
        | fields_of(item, "view", "document_version_id")
        for item in sorted(items_of(s, generation), key=lambda item: item.id)
        if item.document_version_id == at
    ]
    s.expect("the manifest says what is wrong, and where", named, equals=flawed)


def writes_by_item(s: Stage) -> dict[str, list[datetime]]:
    """When each arrived, taken or not."""
    times: dict[str, list[datetime]] = {}
    for exchange in s.calls(index.write[View.KEYWORD]):
        times.setdefault(exchange.fields["batch_id"], []).append(exchange.arrived_at or s.now())
    return times


@check("knowledge.item-failure")
def a_failed_item_is_located_and_holds_the_build_back(s: Stage) -> None:
    held_back = s.clause("staged-only-after-retry")
    corpus = given.corpus(s, LEASE, SURVEY)
    lease, survey = corpus.ids
    s.world(Index).refuse(document=survey)
    generation = s.call(given.declaration(s, corpus.matter_id))
    planned = items_of(s, generation)

    s.work("knowledge")

    items, causes = items_of(s, generation), {lease: None, survey: index.UNPROCESSABLE.code}
    s.clause("located").expect(
        "the failure is located, with its cause",
        {item.id: item.failure for item in items},
        equals={item.id: causes[item.document_version_id] for item in planned},
    )
    held_back.expect(
        "the failed item waits for a retry, and the others are done",
        {item.id: item.state for item in items},
        equals={i.id: ItemState.DONE if i.document_version_id == lease else ItemState.RETRYING for i in planned},
    )
    held_back.expect("the generation does not stage", given.state_of(s, generation), equals=GenerationState.PROCESSING)
    held_back.refused("it has no manifest", knowledge.manifest(generation_id=generation.id), NOT_FOUND)
    expect_cannot_serve(held_back, generation)

    s.world(Index).behave()
    if not expect_staged(held_back, generation):
        return
    expect_whole(held_back, generation, corpus.documents)
    s.expect("a generation begins as declared", generation.state, equals=GenerationState.DECLARED)
    s.expect(
        "and its items as untried",
        {item.id: fields_of(item, "state", "attempts") for item in planned},
        equals={item.id: {"state": ItemState.PENDING, "attempts": 0} for item in planned},
    )
    attempts = {item.id: item.attempts for item in items_of(s, generation)}
    s.expect("each attempt is counted", attempts, equals={id: len(each) for id, each in writes_by_item(s).items()})


@check("knowledge.item-failure")
def an_item_that_always_fails_ends_the_build(s: Stage) -> None:
    located, held_back = s.clause("located"), s.clause("staged-only-after-retry")
    corpus = given.corpus(s, LEASE, SURVEY)
    survey = corpus.ids[1]
    s.world(Index).refuse(document=survey)
    generation = s.call(given.declaration(s, corpus.matter_id))

    manifest = expect_invalid(held_back, generation)

    expect_cannot_serve(held_back, generation)
    expect_flaws(located, generation, manifest, survey, Flaw.ITEM_FAILED)
    sent, most = writes_by_item(s), s.limits.max_attempts
    for item in [each for each in items_of(s, generation) if each.document_version_id == survey]:
        located.expect("the item keeps its cause", item.failure, equals=index.UNPROCESSABLE.code)
        times = sent.get(item.id, [])
        s.expect(
            "it was tried as often as the limit says",
            fields_of(item, "state", "attempts") | {"writes": len(times)},
            equals={"state": ItemState.FAILED, "attempts": most, "writes": most},
        )
        for earlier, later in pairwise(times):
            s.expect("after the retry wait", (later - earlier).total_seconds(), at_least=s.limits.retry_seconds)


@check("knowledge.partial-index-write")
def nothing_is_ready_when_the_index_refused_the_writes(s: Stage) -> None:
    fails, stays = s.clause("validation-fails"), s.clause("pointer-stays")
    corpus = given.corpus(s, LEASE)
    s.world(Index).refuse(index.READ_ONLY)
    generation = s.call(given.declaration(s, corpus.matter_id))

    expect_flaws(fails, generation, expect_invalid(fails, generation), corpus.ids[0], Flaw.ITEM_FAILED)

    stays.expect("readiness is blocked", given.readiness(s, corpus.matter_id).outcome, equals=Readiness.BLOCKED)
    expect_cannot_serve(stays, generation)
    s.expect("the items keep the cause", {i.failure for i in items_of(s, generation)}, equals={index.READ_ONLY.code})
    s.world(Index).behave()
    expect_serves(s, given.serving(s, corpus.matter_id), corpus.documents)


def expect_lie_is_found(s: Stage, lie: Lie, flaw: Flaw, *, pointer_clause: str) -> None:
    fails, stays = s.clause("validation-fails"), s.clause(pointer_clause)
    corpus, world = given.corpus(s, LEASE, CHINESE_LEASE), s.world(Index)
    old = given.serving(s, corpus.matter_id)
    lie(world, corpus.ids[1])
    fields = {"spec": ProcessingSpec(chunk_size=40), "views": given.TEXT_VIEWS}
    new = s.call(given.declaration(s, corpus.matter_id, **fields))

    expect_flaws(fails, new, expect_invalid(fails, new), corpus.ids[1], flaw)

    expect_serves(stays, old, corpus.documents)
    expect_cannot_serve(stays, new)
    world.behave()
    s.call(given.activation(s, given.staged(s, corpus.matter_id, **fields)))


@check(
    "knowledge.partial-index-write",
    cases={
        "batch-dropped": lambda world, id: world.keep_only(0, document=id),
        "chunks-dropped": lambda world, id: world.keep_only(-1, document=id),
        "short-receipt": lambda world, id: world.keep_only(-1, document=id, admit_it=True),
    },
)
def writes_that_were_answered_but_not_kept_fail_validation(s: Stage, lie: Lie) -> None:
    expect_lie_is_found(s, lie, Flaw.NOT_HELD, pointer_clause="pointer-stays")


@check(
    "knowledge.manifest-mismatch",
    cases={
        "other-document": ({"document_version_id": OTHER_DOCUMENT}, Flaw.OTHER_SOURCE),
        "other-content": ({"source_hash": OTHER_HASH}, Flaw.OTHER_SOURCE),
        "other-spec": ({"spec_hash": OTHER_HASH}, Flaw.OTHER_SPEC),
    },
)
def receipts_for_something_else_fail_validation(s: Stage, case: tuple[dict[str, str], Flaw]) -> None:
    fields, flaw = case
    expect_lie_is_found(
        s, lambda world, id: world.misreport(document=id, **fields), flaw, pointer_clause="validation-fails"
    )


@check("knowledge.manifest-mismatch")
def a_batch_from_another_source_fails_validation(s: Stage) -> None:
    fails = s.clause("validation-fails")
    corpus, world = given.corpus(s, LEASE), s.world(Index)
    generation = s.call(given.declaration(s, corpus.matter_id))
    stray = {"batch_id": "stray", "document_version_id": OTHER_DOCUMENT}

    with s.hold(call(index.write[View.KEYWORD]).after) as held:
        worker = s.start(lambda: s.work("knowledge"))
        held.reached()
        world.plant(world.writes[0].batch, View.KEYWORD, **stray)
    worker.result()

    flaws = [dict(each) for each in expect_invalid(fails, generation).flaws]
    fails.expect("the manifest names it", flaws, equals=[{"flaw": Flaw.UNEXPECTED, "view": View.KEYWORD, **stray}])
    expect_cannot_serve(fails, generation)
