"""Mistakes in rewrites, lineages and specs."""

from typing import Any

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge.operations import (
    Declare,
    Retrieve,
)
from freezeproof_contracts.knowledge.records import (
    Needs,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.knowledge import (
    fitness,
    fusion,
    generations,
    jobs,
    lineage,
    retrieval,
    rules,
)
from freezeproof_reference.owners.knowledge.store import (
    GenerationRow,
    ReadinessRow,
)


@mutant(
    "knowledge.query-rewrite/searched", replaces=retrieval.search_view, violates="what only a rewrite matches is found"
)
def rewrites_are_only_recorded(original: Original, ctx: Context, command: Retrieve, *rest: object) -> Any:
    """The rewrites are hashed, and never searched for."""
    return original(ctx, command.model_copy(update={"rewrites": None}), *rest)


@mutant(
    "knowledge.query-rewrite/scope-kept", replaces=retrieval.search, violates="the index is asked only about the scope"
)
def a_rewrite_searches_the_whole_generation(
    original: Original, ctx: Context, command: Retrieve, decision: ReadinessRow, documents: rules.Documents
) -> Any:
    """A rewritten query is treated as a new one, on all that the generation has."""
    if command.rewrites and decision.generation:
        decision.covered = decision.generation.document_version_ids
    return original(ctx, command, decision, documents)


@mutant(
    "knowledge.query-rewrite/lineage",
    replaces=lineage.of,
    violates="each match is a hit that the index gave at that place",
)
def every_match_is_put_down_to_the_query(
    original: Original, ctx: Context, generation: GenerationRow, place: fusion.Place, hits: Any
) -> Any:
    """The lineage forgets which wording found a hit."""
    trail = original(ctx, generation, place, hits)
    asked = {"query_hash": ctx.hash(TEXT_HASH, {"text": next(iter(hits))[1]})}
    trail.matches = [each.model_copy(update=asked) for each in trail.matches]
    return trail


@mutant(
    "knowledge.spec-explains-build/tools-count",
    replaces=generations.declare,
    violates="another tool cannot take the same key",
)
def the_toolchain_is_only_a_note(original: Original, ctx: Context, command: Declare) -> Any:
    """The tools are taken for a comment, and are no part of the spec's identity."""
    spec = command.spec.model_copy(update={"toolchain": None})
    return original(ctx, command.model_copy(update={"spec": spec}))


@mutant(
    "knowledge.spec-explains-build/views-described",
    replaces=jobs.describe,
    violates="the manifest describes each view as the index holds it",
)
def items_are_counted_as_chunks(original: Original, generation: GenerationRow, entries: list[Any]) -> Any:
    """A descriptor counts the batches of its view."""
    return [
        each.model_copy(update={"chunk_count": sum(e.view is each.view for e in entries)})
        for each in original(generation, entries)
    ]


@mutant("knowledge.spec-explains-build/needs", replaces=fitness.meets, violates="one that needs more is not")
def one_tool_meets_the_needs(original: Original, generation: GenerationRow, needs: Needs) -> Any:
    """Only the first of the tools that a task needs is looked for."""
    return original(generation, needs.model_copy(update={"tools": needs.tools[:1]}))


_cached: dict[tuple[str, str], Any] = {}


@mutant("knowledge.retrieval-strategy/not-reused", replaces=retrieval.search, violates="the other has one of each")
def the_cache_key_lacks_the_strategy(original: Original, ctx: Context, command: Retrieve, *more: Any) -> Any:
    """A query that repeats under one decision is answered as it first was."""
    first = _cached.setdefault((command.readiness_id, command.query), command.strategy)
    return original(ctx, command.model_copy(update={"strategy": first}), *more)


@mutant(
    "knowledge.retrieval-strategy/named", replaces=fusion.version_of, violates="each strategy has a version of its own"
)
def one_version_names_every_strategy(original: Original, strategy: Any) -> Any:
    """The version is that of the ranking code, whichever strategy was asked for."""
    return original(None)
