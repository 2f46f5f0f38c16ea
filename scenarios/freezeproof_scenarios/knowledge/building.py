"""Work that is repeated, queued, killed, late or cancelled."""

from typing import Any

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.knowledge.operations import BAD_DOCUMENT
from freezeproof_contracts.knowledge.records import (
    GenerationState,
    ItemState,
    ProcessingItem,
    ProcessingSpec,
    Readiness,
    Reason,
    View,
)
from freezeproof_contracts.problems import BACKLOG_FULL, INVALID_REQUEST, KEY_CONFLICT, NOT_FOUND, WRONG_STATE
from freezeproof_contracts.world import index
from freezeproof_faults.world.index import Index
from freezeproof_scenarios._named_fields import expect_fields, fields_of
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.clauses import (
    coverage,
    expect_cannot_serve,
    expect_one_batch_each,
    expect_one_entry_each,
    expect_serves,
    expect_staged,
    expect_whole,
    items_of,
    pointer_of,
)
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE, LEASE, LEDGER, NOTICE, SURVEY

WRITE = call(index.write[View.KEYWORD])
_MOST_QUEUED = 50


@check("knowledge.item-identity")
def work_delivered_twice_is_one_item(s: Stage) -> None:
    one_item = s.clause("one-item")
    corpus, spec = given.corpus(s, CHINESE_LEASE, LEDGER), ProcessingSpec(chunk_size=300, revision="2")
    declaration = given.declaration(
        s,
        corpus.matter_id,
        document_version_ids=[*reversed(corpus.ids), *corpus.ids],
        views=[View.KEYWORD, View.GRAPH, View.KEYWORD],
        spec=spec,
    )
    declared = s.call(declaration)
    planned = sorted(item.id for item in items_of(s, declared))
    one_item.expect("a repeated declaration is the same generation", one_item.call(declaration).id, equals=declared.id)

    with s.answer(WRITE.after, 503, times=1):  # The index has the batch, and its writer cannot know that.
        s.settle("knowledge")

    items = items_of(s, declared)
    one_item.expect("there are no more items than at first", sorted(item.id for item in items), equals=planned)
    identities = {(item.document_version_id, item.view, item.locator.start) for item in items}
    one_item.expect("no two are the same piece of work", len(items), equals=len(identities))
    expect_one_batch_each(one_item, declared, items)
    expect_one_entry_each(s.clause("one-entry"), s.call(knowledge.manifest(generation_id=declared.id)), items)
    expect_fields(
        s,
        "the generation is as declared, with each document and view once",
        given.built(s, declared),
        matter_id=corpus.matter_id,
        profile=knowledge.DEFAULT_PROFILE,
        document_version_ids=sorted(corpus.ids),
        views=[View.GRAPH, View.KEYWORD],
        spec=spec,
    )
    expect_whole(s, declared, corpus.documents)


@check("knowledge.backlog-is-explicit", limits={"backlog": 2})
def builds_past_the_limit_are_refused(s: Stage) -> None:
    bounded = s.clause("refused")
    s.require(f"the backlog is limited to {_MOST_QUEUED} or fewer", 0 < s.limits.backlog <= _MOST_QUEUED)
    corpus = given.corpus(s, LEASE)
    accepted = [given.declaration(s, corpus.matter_id) for _ in range(s.limits.backlog)]
    queued = [s.call(each) for each in accepted]
    excess = given.declaration(s, corpus.matter_id)

    def expect_nothing_claimed(when: str) -> None:
        decision = given.readiness(s, corpus.matter_id)
        nothing = {"outcome": Readiness.BLOCKED, "covered": set(), "missing": {corpus.ids[0]: Reason.NOT_INDEXED}}
        s.clause("queued-is-not-ready").expect(
            f"readiness claims nothing that is {when}",
            coverage(decision) | {"generation_id": decision.generation_id},
            equals=nothing | {"generation_id": None},
        )

    problem = bounded.refused("a build past the limit is refused", excess, BACKLOG_FULL)
    s.clause("retry-hint").expect("the refusal has `retry_after_seconds`", problem.retry_after_seconds is not None)
    listed = [each.id for each in s.items(knowledge.generations(matter_id=corpus.matter_id))]
    bounded.expect("the refused build is not kept", listed, equals=[each.id for each in queued])
    expect_nothing_claimed("queued")
    s.world(Index).refuse()
    s.work("knowledge")
    bounded.refused("builds that have begun still count", excess, BACKLOG_FULL)
    expect_nothing_claimed("under way")

    s.expect("a build that was accepted still replays", s.call(accepted[0]).id, equals=queued[0].id)
    other = s.as_(tenant="tenant-b")
    other.call(given.declaration(other, given.corpus(other, LEASE).matter_id))
    s.world(Index).behave()
    for generation in queued:
        given.built(s, generation)
    given.built(s, s.call(excess))


@check("knowledge.crash-after-provider-write")
def an_unrecorded_write_does_not_count(s: Stage) -> None:
    uncounted, completes = s.clause("unrecorded-does-not-count"), s.clause("build-completes")
    corpus = given.corpus(s, LEASE, CHINESE_LEASE)
    generation = s.call(given.declaration(s, corpus.matter_id))

    s.crash(lambda: s.work("knowledge"), WRITE.after)

    written = {write.batch.batch_id for write in s.world(Index).writes}
    s.window("the index has a batch whose receipt never reached knowledge", bool(written))
    done = {item.id for item in items_of(s, generation) if item.state is ItemState.DONE}
    uncounted.expect("that item does not count", len(written - done), at_least=1)
    uncounted.refused("there is no manifest yet", knowledge.manifest(generation_id=generation.id), NOT_FOUND)
    expect_cannot_serve(uncounted, generation)

    staged = expect_staged(completes, generation)
    items = [item for item in items_of(s, generation) if item.state is ItemState.DONE or item.id in written]
    expect_one_batch_each(s.clause("no-duplicate"), generation, items)
    if staged:
        expect_whole(completes, generation, corpus.documents)
        completes.call(given.activation(s, generation))
        expect_serves(completes, generation, corpus.documents)


@check(
    "knowledge.late-worker",
    cases=["receipt-after-the-other", "failure-after-the-other", "receipt-before-the-other"],
    limits={"max_attempts": 10},
)
def a_result_under_an_old_lease_is_refused(s: Stage, case: str) -> None:
    corpus = given.corpus(s, LEASE, SURVEY)
    (lease, survey), world = corpus.ids, s.world(Index)
    generation = s.call(given.declaration(s, corpus.matter_id))
    world.refuse(document=survey)  # Keeps the build open, so that only the lease stands in the late worker's way.
    contested = next(each.id for each in items_of(s, generation) if each.document_version_id == lease)
    its_write = WRITE.where(lambda exchange: exchange.fields["batch_id"] == contested).before

    def item() -> ProcessingItem:
        return next(each for each in items_of(s, generation) if each.id == contested)

    with s.hold(its_write) as late:
        first = s.start(lambda: s.work("knowledge", worker="late"))
        late.reached()
        held_under = item().fence
        s.advance(s.limits.lease_seconds + 1)
        with s.hold(its_write) as heir:
            second = s.start(lambda: s.work("knowledge", worker="heir"))
            heir.reached()
            if case.endswith("after-the-other"):
                heir.release()
                second.result()
            before = item()
            if case.startswith("failure"):
                world.refuse(document=lease)
            late.release()
            first.result()
            s.clause("result-refused").expect("the late result changes nothing", item(), equals=before)
    second.result()

    world.behave()
    given.built(s, generation)
    if late_receipt := late.calls[0].reply_fields.get("receipt_id"):
        entries = s.call(knowledge.manifest(generation_id=generation.id)).entries
        reached = [each for each in entries if each.receipt.receipt_id == late_receipt]
        s.clause("reaches-no-manifest").expect("it reaches no manifest", reached, equals=[])
    s.expect("the lease passed on under a higher fence", before.fence, at_least=held_under + 1)
    receipt = item().receipt
    s.expect(
        "the heir's receipt is kept", receipt and receipt.receipt_id, equals=heir.calls[0].reply_fields["receipt_id"]
    )
    expect_whole(s, generation, corpus.documents)


@check(
    "knowledge.cancelled-build",
    cases={"last-write-in-flight": WRITE, "validation-in-flight": call(index.inventory[View.KEYWORD])},
)
def a_build_cancelled_under_its_worker_never_serves(s: Stage, last_call: At) -> None:
    never, untouched = s.clause("never-serves"), s.clause("serving-untouched")
    corpus = given.corpus(s, LEASE)
    old = given.serving(s, corpus.matter_id)
    pointer = pointer_of(s, corpus.matter_id)
    new = s.call(given.declaration(s, corpus.matter_id))

    with s.hold(last_call.after, skip=len(items_of(s, new)) - 1 if last_call is WRITE else 0) as held:
        worker = s.start(lambda: s.work("knowledge"))
        held.reached()
        cancelling = s.start(knowledge.cancel(generation_id=new.id))
        cancelling.settle()
    worker.result()
    cancelled = s.succeeded(knowledge.cancel(generation_id=new.id), cancelling.result())
    s.settle("knowledge")

    untouched.expect("the pointer is untouched", pointer_of(s, corpus.matter_id), equals=pointer)
    untouched.expect("so is the serving generation", s.call(knowledge.generation(generation_id=old.id)), equals=old)
    expect_serves(untouched, old, corpus.documents)
    states = {"in the reply": cancelled.state, "afterwards": given.state_of(s, new)}
    never.expect("it is cancelled for good", states, equals=dict.fromkeys(states, GenerationState.CANCELLED))
    expect_cannot_serve(never, new)


@check("knowledge.cancelled-build")
def cancelling_ends_waiting_work_and_spares_what_serves(s: Stage) -> None:
    never, untouched = s.clause("never-serves"), s.clause("serving-untouched")
    corpus, world = given.corpus(s, LEASE, SURVEY), s.world(Index)
    old = given.serving(s, corpus.matter_id)
    staged = given.staged(s, corpus.matter_id)
    world.refuse(document=corpus.ids[1])
    unfinished = s.call(given.declaration(s, corpus.matter_id))
    s.work("knowledge")

    for generation in (staged, unfinished, unfinished):
        cancelled = s.call(knowledge.cancel(generation_id=generation.id))
        never.expect("it is cancelled", cancelled.state, equals=GenerationState.CANCELLED)
    world.behave()
    written = len(world.writes)
    s.settle("knowledge")

    untouched.refused("the serving generation cannot be cancelled", knowledge.cancel(generation_id=old.id), WRONG_STATE)
    expect_whole(untouched, old, corpus.documents)
    expect_serves(untouched, old, corpus.documents)
    expect_cannot_serve(never, staged)
    expect_cannot_serve(never, unfinished)
    outdated = given.activation(s, staged).but(expected_activation_version=0)
    s.refused("its state is looked at before the pointer's version", outdated, WRONG_STATE)
    s.expect("no more is written", len(world.writes), equals=written)
    items, ends = items_of(s, unfinished), dict(zip(corpus.ids, (ItemState.DONE, ItemState.CANCELLED), strict=True))
    s.expect(
        "what was done stays done, and the rest is cancelled",
        {item.id: item.state for item in items},
        equals={item.id: ends[item.document_version_id] for item in items},
    )
    expect_serves(s, given.serving(s, corpus.matter_id), corpus.documents)


@check("knowledge.same-id-other-spec")
def a_key_names_one_spec_and_one_set_of_documents(s: Stage) -> None:
    conflict, unmixed = s.clause("conflict"), s.clause("nothing-mixed-in")
    corpus = given.corpus(s, LEASE, SURVEY)
    declaration = given.declaration(s, corpus.matter_id, document_version_ids=corpus.ids[:1])
    generation = s.call(declaration)
    changes: list[dict[str, Any]] = [
        {"spec": ProcessingSpec(chunk_size=20)},
        {"spec": ProcessingSpec(revision="2")},
        {"document_version_ids": corpus.ids},
        {"views": [View.GRAPH]},
        {"profile": "other"},
    ]

    for change in changes:
        conflict.refused("the same key with another spec is a conflict", declaration.but(**change), KEY_CONFLICT)
    staged = expect_staged(unmixed, generation)
    conflict.refused("also once it is built", declaration.but(**changes[0]), KEY_CONFLICT)

    fixed = ("id", "profile", "document_version_ids", "spec", "views")
    listed = [fields_of(each, *fixed) for each in s.items(knowledge.generations(matter_id=corpus.matter_id))]
    unmixed.expect("there is one generation, under the first spec", listed, equals=[fields_of(generation, *fixed)])
    if staged:
        expect_whole(unmixed, generation, corpus.documents[:1])
    renamed = s.call(declaration.but(idempotency_key=s.key(), **changes[0]))
    s.expect("under a new key the other spec is built apart", renamed.spec_hash, differs_from=generation.spec_hash)
    elsewhere = given.corpus(s, NOTICE)
    twin = s.call(declaration.but(matter_id=elsewhere.matter_id, document_version_ids=None))
    s.expect("in another matter the key is free", twin.document_version_ids, equals=elsewhere.ids)


@check("knowledge.same-id-other-spec")
def only_the_matters_current_documents_are_mixed_in(s: Stage) -> None:
    corpus, elsewhere = given.corpus(s, LEASE), given.corpus(s, SURVEY)
    replacement = given.document(s, corpus.matter_id, NOTICE, replacing=corpus.documents[0])
    declaration = given.declaration(s, corpus.matter_id)

    for what, id in {"made up": "no-such-version", "elsewhere": elsewhere.ids[0]}.items():
        named = declaration.but(document_version_ids=[replacement.id, id])
        s.refused(f"a document that is {what} is refused", named, BAD_DOCUMENT)
    unfit = (BAD_DOCUMENT, INVALID_REQUEST)  # The contract forbids these two, and names no cause for them.
    s.refused("so is one that was replaced", declaration.but(document_version_ids=corpus.ids), *unfit)
    s.refused("and a matter with none", declaration.but(matter_id=given.corpus(s).matter_id), *unfit)
    s.expect("the current one alone is taken", s.call(declaration).document_version_ids, equals=[replacement.id])
